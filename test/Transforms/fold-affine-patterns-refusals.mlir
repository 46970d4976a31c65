// Where populateFoldAffinePatterns does not match, it gives the driver a reason, and leaves the IR as it was.
//
// RUN: nn-test-folds %s --test-patterns='sets=affine walk explain' --verify-diagnostics > %t.after
// RUN: nn-opt %s | diff - %t.after

!x = tensor<1x2x4xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x4xf32>
!k = tensor<3x1xf32>

func.func @refusals(%x: !x, %variable: !w, %factor: !k) -> (!y, !y, !y, !y, !y, !y, !y, !y) {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
  %k = nn.constant dense<[[2.0], [0.5], [4.0]]> : !k

  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{the other operand of nn.mul is not constant}}
  %no_affine = nn.mul %0, %factor : (!y, !k) -> !y

  %1 = nn.conv %x, %variable : (!x, !w) -> !y
  // expected-remark @below {{the weight of nn.conv is not constant}}
  %no_weights = nn.mul %1, %k : (!y, !k) -> !y

  %2 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{the result of nn.conv is returned, so it cannot change}}
  %shared = nn.mul %2, %k : (!y, !k) -> !y

  %3 = nn.conv %x, %w activation = relu : (!x, !w) -> !y
  // expected-remark @below {{nn.conv already has an activation}}
  %activated = nn.mul %3, %k : (!y, !k) -> !y

  // --nn-propagate-affine would cross the ReLU.
  %4 = nn.conv %x, %w : (!x, !w) -> !y
  %5 = nn.relu %4 : (!y) -> !y
  // expected-remark @below {{the input comes from nn.relu, which has no weights}}
  %distant = nn.mul %5, %k : (!y, !k) -> !y

  %row = nn.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %6 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{varies along axis 2, which does not hold the channels of nn.conv}}
  %wrong_axis = nn.mul %6, %row : (!y, tensor<4xf32>) -> !y

  %huge = nn.constant dense<1.0e38> : tensor<f32>
  %7 = nn.conv %x, %w : (!x, !w) -> !y
  // expected-remark @below {{the weights of nn.conv would overflow f32}}
  %overflow = nn.mul %7, %huge : (!y, tensor<f32>) -> !y

  return %no_affine, %no_weights, %shared, %2, %activated, %distant, %wrong_axis, %overflow
      : !y, !y, !y, !y, !y, !y, !y, !y
}
