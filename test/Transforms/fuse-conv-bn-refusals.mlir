// Each batch norm stays, and says why. The IR is left exactly as it was.
//
// RUN: nn-opt --fuse-conv-bn=explain --verify-diagnostics %s > %t.after
// RUN: nn-opt %s 2> /dev/null | diff - %t.after
// RUN: nn-opt --nn-fuse %s 2> /dev/null | diff - %t.after

!x = tensor<1x2x3xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x3xf32>
!c = tensor<3xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#v = dense<[4.0, 0.25, 1.0]> : !c

func.func @another_user(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{batch norm stays: the value that would change is also read by nn.tanh}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  // expected-note @below {{this op is in the way}}
  %2 = nn.tanh %0 : (!y) -> !y
  return %1, %2 : !y, !y
}

func.func @returned(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{the result of nn.conv is returned}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %0, %1 : !y, !y
}

func.func @captured_by_a_region(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{is also read by nn.opaque}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Loop" () : () -> !y bodies {
    // expected-note @below {{in the way}}
    %3 = nn.opaque "Erf" (%0) : (!y) -> !y
    nn.yield %3 : !y
  }
  return %1, %2 : !y, !y
}

func.func @parameters_not_constant(%x: !x, %open: !w, %vector: !c) -> (!y, !y, !y) {
  %w = nn.constant #w
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %open : (!x, !w) -> !y
  // expected-remark @below {{the weight of nn.conv is not constant}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  // expected-note @below {{in the way}}
  %2 = nn.conv %x, %w, %vector : (!x, !w, !c) -> !y
  // expected-remark @below {{the bias of nn.conv is not constant}}
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  %4 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{the gamma of nn.batch_norm is not constant}}
  %5 = nn.batch_norm %4 mean = %v variance = %v gamma = %vector : (!y, !c, !c, !c) -> !y
  return %1, %3, %5 : !y, !y, !y
}

func.func @another_axis_of_the_same_length(%x: !x) -> !y {
  %w = nn.constant #w
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{varies along axis 2, which does not hold the channels of nn.conv}}
  %1 = nn.batch_norm %0 mean = %v variance = %v axis = 2 : (!y, !c, !c) -> !y
  return %1 : !y
}

func.func @activation(%x: !x) -> !y {
  %w = nn.constant #w
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w activation = relu6 : (!x, !w) -> !y
  // expected-remark @below {{nothing can cross the activation of nn.conv}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1 : !y
}

func.func @not_finite(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %nan = nn.constant dense<0x7FC00000> : !w
  %v = nn.constant #v
  %zero = nn.constant dense<[1.0, 0.0, 1.0]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{would be infinite or NaN in channel 1}}
  %1 = nn.batch_norm %0 mean = %v variance = %zero epsilon = 0.0 : (!y, !c, !c) -> !y
  // expected-note @below {{in the way}}
  %2 = nn.conv %x, %nan : (!x, !w) -> !y
  // expected-remark @below {{the weights of nn.conv would be infinite or NaN}}
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1, %3 : !y, !y
}

!hx = tensor<1x2x3xf16>
!hw = tensor<3x2x1xf16>
!hy = tensor<1x3x3xf16>
func.func @half_range(%x: !hx) -> (!hy, !hy, !hy) {
  %w = nn.constant dense<300.0> : !hw
  %v = nn.constant #v
  %large = nn.constant dense<[1.0, 1.0, 1.0e5]> : !c
  %tiny = nn.constant dense<[1.0, 1.0e-9, 1.0]> : !c
  %factor = nn.constant dense<[1.0, 1.0, 300.0]> : !c
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (!hx, !hw) -> !hy
  // expected-remark @below {{the weights of nn.conv would overflow f16}}
  %1 = nn.batch_norm %0 mean = %v variance = %v gamma = %factor : (!hy, !c, !c, !c) -> !hy
  // expected-note @below {{in the way}}
  %2 = nn.conv %x, %w : (!hx, !hw) -> !hy
  // expected-remark @below {{a parameter of nn.conv would overflow f16 in channel 2}}
  %3 = nn.batch_norm %2 mean = %large variance = %v : (!hy, !c, !c) -> !hy
  // expected-note @below {{in the way}}
  %4 = nn.conv %x, %w : (!hx, !hw) -> !hy
  // expected-remark @below {{a channel of nn.conv would lose its weights to f16 underflow}}
  %5 = nn.batch_norm %4 mean = %v variance = %v gamma = %tiny : (!hy, !c, !c, !c) -> !hy
  return %1, %3, %5 : !hy, !hy, !hy
}

func.func @all_weights_underflow(%x: !x) -> !y {
  %w = nn.constant dense<1.0e-20> : !w
  %v = nn.constant #v
  %g = nn.constant dense<1.0e-20> : !c
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{all weights of nn.conv would underflow f32}}
  %1 = nn.batch_norm %0 mean = %v variance = %v gamma = %g : (!y, !c, !c, !c) -> !y
  return %1 : !y
}

func.func @huge_splat(%x: tensor<1x100000000x3xf32>) -> !y {
  %w = nn.constant dense<1.0> : tensor<3x100000000x1xf32>
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (tensor<1x100000000x3xf32>, tensor<3x100000000x1xf32>) -> !y
  // expected-remark @below {{the weights of nn.conv have an unsupported type or size}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1 : !y
}

func.func @large_splat(%x: tensor<1x1000000x9xf32>) -> !y {
  %w = nn.constant dense<1.0> : tensor<3x1000000x7xf32>
  %v = nn.constant #v
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %w : (tensor<1x1000000x9xf32>, tensor<3x1000000x7xf32>) -> !y
  // expected-remark @below {{are stored compactly, and would take much more room once folded}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1 : !y
}
