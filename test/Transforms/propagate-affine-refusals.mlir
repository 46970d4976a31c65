// Each batch norm stays, and says why. The IR is left exactly as it was.
//
// RUN: nn-opt --nn-propagate-affine=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep remark: %t.remarks | FileCheck %s

!x = tensor<2x2x4xf32>
!y = tensor<2x3x4xf32>
!w = tensor<3x2x1xf32>
!u = tensor<2x3x1xf32>
!c = tensor<3xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#u = dense<[[[0.5], [2.0], [-1.0]], [[3.0], [-0.25], [1.5]]]> : !u
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 1.5]> : !c

func.func @signs_and_shifts(%x: !x) -> (!y, !y, !y, !y) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  %zero = nn.constant dense<[1.0, 1.0, 0.0]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.max_pool %0 kernel = [1] : (!y) -> !y loc("pool1")
  // CHECK: backward, the scale is negative in channel 1, so it cannot cross nn.max_pool 'pool1'
  // CHECK-SAME: forward, the result of nn.batch_norm is returned
  %2 = nn.batch_norm %1 mean = %a variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  %3 = nn.conv %x, %w : (!x, !w) -> !y
  %4 = nn.relu %3 : (!y) -> !y
  // CHECK: a shift cannot cross nn.relu, because it bends at zero
  %5 = nn.batch_norm %4 mean = %a variance = %v : (!y, !c, !c) -> !y
  %6 = nn.conv %x, %w activation = relu : (!x, !w) -> !y
  // CHECK: the scale is zero in channel 2, so it cannot cross the activation of nn.conv
  %7 = nn.batch_norm %6 mean = %none variance = %v gamma = %zero : (!y, !c, !c, !c) -> !y
  %8 = nn.conv %x, %w : (!x, !w) -> !y
  %9 = nn.relu6 %8 : (!y) -> !y
  // CHECK: nn.relu6 can neither absorb a scale or shift nor let one pass
  %10 = nn.batch_norm %9 mean = %none variance = %v : (!y, !c, !c) -> !y
  return %2, %5, %7, %10 : !y, !y, !y, !y
}

!p = tensor<2x3x?xf32>
func.func @padding_before(%x: !x) -> (!p, !p, !p, !p, !p) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.avg_pool %0 kernel = [3] pads = [1, 1] count_padding : (!y) -> !p
  // CHECK: a shift cannot cross nn.avg_pool, because it counts the padding
  %2 = nn.batch_norm %1 mean = %a variance = %v : (!p, !c, !c) -> !p
  %3 = nn.avg_pool %0 kernel = [2] strides = [2] pads = [0, 1] rounding = ceil : (!y) -> !p
  // CHECK: a shift cannot cross nn.avg_pool, because a window can lie wholly in the padding
  %4 = nn.batch_norm %3 mean = %a variance = %v : (!p, !c, !c) -> !p
  %5 = nn.max_pool %0 kernel = [2] dilations = [5] pads = [1, 1] : (!y) -> !p
  // CHECK: a window of nn.max_pool can lie wholly in the padding
  %6 = nn.batch_norm %5 mean = %a variance = %v : (!p, !c, !c) -> !p
  %7 = nn.pad %0 pads = [0, 0, 1, 0, 0, 1] : (!y) -> !p
  // CHECK: a shift cannot cross nn.pad, because it pads with zeros
  %8 = nn.batch_norm %7 mean = %a variance = %v : (!p, !c, !c) -> !p
  %9 = nn.pad %0 pads = [0, 0, 1, 0, 0, 1] value = 1.0 : (!y) -> !p
  // CHECK: nn.pad pads with a value other than zero
  %10 = nn.batch_norm %9 mean = %a variance = %v : (!p, !c, !c) -> !p
  return %2, %4, %6, %8, %10 : !p, !p, !p, !p, !p
}

!q = tensor<2x2x?xf32>
func.func @padding_after(%y: !y) -> (!q, !q, !q, !q) {
  %u = nn.constant #u
  %w = nn.constant #w
  %wide = nn.constant dense<1.0> : tensor<2x3x3xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  // CHECK: backward, nn.batch_norm reads an input of the graph
  // CHECK-SAME: forward, a shift cannot enter nn.conv, because it pads its input with zeros
  %0 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %1 = nn.conv %0, %wide padding = same_upper : (!y, tensor<2x3x3xf32>) -> !q
  // CHECK: forward, a shift cannot enter nn.conv, because it pads its input with zeros
  %2 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %3 = nn.conv %2, %u strides = [2] rounding = ceil : (!y, !u) -> !q
  // CHECK: a shift cannot enter nn.conv_transpose, because its outputs gather different numbers of taps
  %4 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %5 = nn.conv_transpose %4, %w strides = [2] : (!y, !w) -> !q
  %far = nn.constant dense<[1.0, 1.0e4, 1.0]> : !c
  // CHECK: the shift is too large in channel 1 for nn.conv to absorb accurately in f32
  %6 = nn.batch_norm %y mean = %far variance = %v : (!y, !c, !c) -> !y
  %7 = nn.conv %6, %u : (!y, !u) -> !q
  return %1, %3, %5, %7 : !q, !q, !q, !q
}

func.func @mixed_channels(%x: !x, %open: tensor<?x2x?xf32>) -> (tensor<4x3x2xf32>, !y, tensor<?x3x?xf32>) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.reshape %0 shape = [4, 3, 2] : (!y) -> tensor<4x3x2xf32>
  // CHECK: the scale or shift varies along axis 2, which does not hold the channels of nn.conv
  %2 = nn.batch_norm %1 mean = %a variance = %v : (tensor<4x3x2xf32>, !c, !c) -> tensor<4x3x2xf32>
  %3 = nn.conv %x, %w : (!x, !w) -> !y
  %4 = nn.avg_pool %3 kernel = [1] layout = channels_last : (!y) -> !y
  // CHECK: nn.avg_pool mixes values that have different scales or shifts
  %5 = nn.batch_norm %4 mean = %a variance = %v : (!y, !c, !c) -> !y
  %6 = nn.conv %open, %w : (tensor<?x2x?xf32>, !w) -> tensor<?x3x?xf32>
  %7 = nn.reshape %6 shape = [-1, 3, 2] : (tensor<?x3x?xf32>) -> tensor<?x3x?xf32>
  // CHECK: the dynamic sizes of nn.reshape hide where the channels go
  %8 = nn.batch_norm %7 mean = %a variance = %v : (tensor<?x3x?xf32>, !c, !c) -> tensor<?x3x?xf32>
  return %2, %5, %8 : tensor<4x3x2xf32>, !y, tensor<?x3x?xf32>
}

func.func @sums_and_products(%x: !x) -> (!y, !y, !y, !y) {
  %w = nn.constant #w
  %one = nn.constant dense<1.0> : tensor<1x2x1xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.conv %x, %one : (!x, tensor<1x2x1xf32>) -> tensor<2x1x4xf32>
  %2 = nn.add %0, %1 : (!y, tensor<2x1x4xf32>) -> !y
  // CHECK: an operand of nn.add is broadcast along the channels
  %3 = nn.batch_norm %2 mean = %a variance = %v : (!y, !c, !c) -> !y
  %4 = nn.conv %x, %w : (!x, !w) -> !y
  %copy = nn.identity %4 : (!y) -> !y
  %5 = nn.add %4, %copy : (!y, !y) -> !y
  // CHECK: paths that meet at nn.identity would need different changes
  %6 = nn.batch_norm %5 mean = %a variance = %v : (!y, !c, !c) -> !y
  %7 = nn.conv %x, %w : (!x, !w) -> !y
  %8 = nn.conv %x, %w : (!x, !w) -> !y
  %9 = nn.mul %7, %8 : (!y, !y) -> !y
  // CHECK: a shift cannot cross nn.mul, because it multiplies
  %10 = nn.batch_norm %9 mean = %a variance = %v : (!y, !c, !c) -> !y
  %11 = nn.conv %x, %w : (!x, !w) -> !y
  %12 = nn.add_n %11 bias = %a : (!y, !c) -> !y
  // CHECK: nn.add_n has a bias of its own
  %13 = nn.batch_norm %12 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %3, %6, %10, %13 : !y, !y, !y, !y
}

// In each, an unpadded conv could undo the change if that were accurate.
func.func @cannot_be_undone(%x: !x) -> (!y, !y, !y, !x) {
  %w = nn.constant #w
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %zero = nn.constant dense<[1.0, 0.0, 1.0]> : !c
  %small = nn.constant dense<[1.0, 1.0, 1.0e-3]> : !c
  %huge = nn.constant dense<[1.0e12, 1.0, 1.0]> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.conv %0, %u : (!y, !u) -> !x
  // CHECK: the scale is too close to zero in channel 1 for nn.conv to undo it
  %2 = nn.batch_norm %0 mean = %a variance = %v gamma = %zero : (!y, !c, !c, !c) -> !y
  // CHECK: the shift is too large beside the scale in channel 2 for nn.conv to undo it accurately
  %3 = nn.batch_norm %0 mean = %a variance = %v gamma = %small beta = %a : (!y, !c, !c, !c, !c) -> !y
  // CHECK: the scale is so large in channel 0 that the input of nn.conv could overflow f32
  %4 = nn.batch_norm %0 mean = %a variance = %v gamma = %huge : (!y, !c, !c, !c) -> !y
  return %2, %3, %4, %1 : !y, !y, !y, !x
}

// The offset is below 2, but the statistics say that the input is about 0.003.
func.func @small_activations(%x: !x) -> (!y, !x) {
  %w = nn.constant #w
  %u = nn.constant #u
  %a = nn.constant #a
  %small = nn.constant dense<[1.0, 1.0, 1.0e-3]> : !c
  %narrow = nn.constant dense<1.0e-6> : !c
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.conv %0, %u : (!y, !u) -> !x
  // CHECK: the shift is too large beside the scale in channel 2 for nn.conv to undo it accurately
  %2 = nn.batch_norm %0 mean = %narrow variance = %narrow gamma = %small beta = %a : (!y, !c, !c, !c, !c) -> !y
  return %2, %1 : !y, !x
}

// f16 has little range: the operands of the difference could overflow.
!h = tensor<2x3x4xf16>
func.func @half_range(%x: tensor<2x2x4xf16>, %y: tensor<2x2x4xf16>) -> !h {
  %w = nn.constant dense<1.0> : tensor<3x2x1xf16>
  %a = nn.constant #a
  %narrow = nn.constant dense<1.0e-4> : !c
  %0 = nn.conv %x, %w : (tensor<2x2x4xf16>, tensor<3x2x1xf16>) -> !h
  %1 = nn.conv %y, %w : (tensor<2x2x4xf16>, tensor<3x2x1xf16>) -> !h
  %2 = nn.sub %0, %1 : (!h, !h) -> !h
  // CHECK: the scale is so large in channel 0 that the input of nn.sub could overflow f16
  %3 = nn.batch_norm %2 mean = %a variance = %narrow : (!h, !c, !c) -> !h
  return %3 : !h
}

// The add would be scaled on both sides, so its one constant would have to be too.
func.func @scalar_between_scaled_values(%x: !x) -> !y {
  %w = nn.constant #w
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  %far = nn.constant dense<100.0> : tensor<f32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.add %0, %far activation = relu : (!y, tensor<f32>) -> !y
  %2 = nn.add %0, %1 : (!y, !y) -> !y
  // CHECK: the constant of nn.add cannot be rescaled channel by channel
  %3 = nn.batch_norm %2 mean = %none variance = %v : (!y, !c, !c) -> !y
  return %3 : !y
}

// Moving the shift would only move the addition.
func.func @no_gain(%x: tensor<2x4x2xf32>) -> !y {
  %w = nn.constant dense<1.0> : tensor<2x3xf32>
  %a = nn.constant #a
  %one = nn.constant dense<1.0> : !c
  %0 = nn.matmul %x, %w : (tensor<2x4x2xf32>, tensor<2x3xf32>) -> tensor<2x4x3xf32>
  %1 = nn.transpose %0 permutation = [0, 2, 1] : (tensor<2x4x3xf32>) -> !y
  // CHECK: nn.matmul has no bias, so the shift would stay an addition
  %2 = nn.batch_norm %1 mean = %a variance = %one epsilon = 0.0 : (!y, !c, !c) -> !y
  return %2 : !y
}

func.func @mul_and_add(%y: !y) -> !y {
  %k = nn.constant dense<[[2.0], [0.5], [3.0]]> : tensor<3x1xf32>
  // CHECK: mul and add stay: backward, nn.mul reads an input of the graph
  %0 = nn.mul %y, %k : (!y, tensor<3x1xf32>) -> !y
  %1 = nn.add %0, %k : (!y, tensor<3x1xf32>) -> !y
  return %1 : !y
}

// Arithmetic that is no pair of a mul and an add gets no remark, but the IR is compared.

// Alone, the division could enter the conv, and then the shift would look small.
func.func @scale_waits_for_its_shift(%y: !y) -> !x {
  %u = nn.constant #u
  %mean = nn.constant dense<2.0> : tensor<f32>
  %deviation = nn.constant dense<0.01> : tensor<f32>
  %0 = nn.sub %y, %mean : (!y, tensor<f32>) -> !y
  %1 = nn.div %0, %deviation : (!y, tensor<f32>) -> !y
  %2 = nn.conv %1, %u : (!y, !u) -> !x
  return %2 : !x
}

func.func @bias_would_cancel_too_much(%y: !y) -> !x {
  %u = nn.constant dense<1000.0> : !u
  %mean = nn.constant dense<2.0> : tensor<f32>
  %0 = nn.sub %y, %mean : (!y, tensor<f32>) -> !y
  %1 = nn.conv %0, %u : (!y, !u) -> !x
  return %1 : !x
}

// The weights say that the shared value is about 1e-4, which adding 1 would swamp.
func.func @small_weights(%x: !x) -> (!y, !x) {
  %w = nn.constant dense<1.0e-4> : !w
  %u = nn.constant #u
  %one = nn.constant dense<1.0> : tensor<f32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.add %0, %one : (!y, tensor<f32>) -> !y
  %2 = nn.conv %0, %u : (!y, !u) -> !x
  return %1, %2 : !y, !x
}

// The division is there to keep the square within f16.
func.func @square_would_overflow(%x: !h) -> tensor<2x2x4xf16> {
  %u = nn.constant dense<1.0> : tensor<2x3x1xf16>
  %k = nn.constant dense<64.0> : tensor<f16>
  %0 = nn.div %x, %k : (!h, tensor<f16>) -> !h
  %1 = nn.mul %0, %0 : (!h, !h) -> !h
  %2 = nn.conv %1, %u : (!h, tensor<2x3x1xf16>) -> tensor<2x2x4xf16>
  return %2 : tensor<2x2x4xf16>
}

func.func @dead_code(%x: !x) {
  %w = nn.constant #w
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  // CHECK: its result is unused
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return
}
