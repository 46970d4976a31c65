// An affine stays where an op on its way does not let it pass. The IR is left as it was.
//
// RUN: nn-opt --nn-propagate-affine=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep remark: %t.remarks | FileCheck %s --implicit-check-not=remark:

!y = tensor<2x3x3xf32>
!open = tensor<2x?x3xf32>
!u = tensor<3x3x1xf32>
!c = tensor<3xf32>
#u = dense<[[[0.5], [2.0], [-1.0]], [[3.0], [-0.25], [1.5]], [[1.0], [4.0], [-2.0]]]> : !u
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 16.0]> : !c

func.func @activations(%y: !y) -> (!y, !y, !y) {
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  %0 = nn.conv %y, %u : (!y, !u) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  // CHECK: remark: {{.*}} the scale is negative in channel 1, so it cannot cross nn.relu
  %2 = nn.batch_norm %1 mean = %none variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  %3 = nn.conv %y, %u : (!y, !u) -> !y
  %4 = nn.conv %y, %u : (!y, !u) -> !y
  %5 = nn.add %3, %4 activation = relu6 : (!y, !y) -> !y
  // CHECK: remark: {{.*}} nothing can cross the activation of nn.add
  %6 = nn.batch_norm %5 mean = %none variance = %v : (!y, !c, !c) -> !y
  // CHECK: remark: {{.*}} forward, a shift cannot cross nn.relu
  %7 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %8 = nn.relu %7 : (!y) -> !y
  %9 = nn.conv %8, %u : (!y, !u) -> !y
  return %2, %6, %9 : !y, !y, !y
}

func.func @types(%y: !y, %half: tensor<2x3x3xf16>, %any: tensor<*xf32>) -> (!y, !y, tensor<*xf32>) {
  %v = nn.constant #v
  %u = nn.constant dense<1.0> : tensor<3x3x1xf16>
  %0 = nn.conv %half, %u : (tensor<2x3x3xf16>, tensor<3x3x1xf16>) -> tensor<2x3x3xf16>
  %1 = nn.cast %0 : (tensor<2x3x3xf16>) -> !y
  // CHECK: remark: {{.*}} nn.cast changes the type, and with it the rounding
  %2 = nn.batch_norm %1 mean = %v variance = %v : (!y, !c, !c) -> !y
  %3 = nn.identity %any : (tensor<*xf32>) -> !y
  // CHECK: remark: {{.*}} backward, the rank is unknown at nn.identity
  %4 = nn.batch_norm %3 mean = %v variance = %v : (!y, !c, !c) -> !y
  // CHECK: remark: {{.*}} forward, the rank is unknown at nn.identity
  %5 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %6 = nn.identity %5 : (!y) -> tensor<*xf32>
  return %2, %4, %6 : !y, !y, tensor<*xf32>
}

!part = tensor<2x2x3xf32>
!four = tensor<2x4x3xf32>
func.func @dynamic_channels(%y: !y, %open: !open) -> (!y, !part, !open, !four, !open) {
  %v = nn.constant #v
  %a = nn.constant #a
  %0:2 = nn.split %open axis = 1 sizes = [3, 2] : (!open) -> (!y, !part)
  // CHECK: remark: {{.*}} backward, the channels of nn.split have a dynamic size
  %1 = nn.batch_norm %0#0 mean = %a variance = %v : (!y, !c, !c) -> !y
  // CHECK: remark: {{.*}} forward, the channels of nn.slice have a dynamic size
  %2 = nn.batch_norm %open mean = %a variance = %v : (!open, !c, !c) -> !open
  %3 = nn.slice %2 axes = [1] starts = [-2] ends = [9] : (!open) -> !part
  // CHECK: remark: {{.*}} forward, the channels of nn.slice have a dynamic size
  %4 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %5 = nn.slice %4 axes = [1] starts = [0] ends = [2] : (!y) -> !open
  // The split takes more channels than the batch norm has.
  // CHECK: remark: {{.*}} forward, nn.split mixes values
  %6 = nn.batch_norm %open mean = %a variance = %v : (!open, !c, !c) -> !open
  %7 = nn.split %6 axis = 1 sizes = [4] : (!open) -> !four
  // CHECK: remark: {{.*}} forward, the channels of nn.concat have a dynamic size
  %8 = nn.batch_norm %y mean = %a variance = %v : (!y, !c, !c) -> !y
  %9 = nn.concat %8, %open axis = 1 : (!y, !open) -> !open
  return %1, %3, %5, %7, %9 : !y, !part, !open, !four, !open
}

!around = tensor<?x3x?xf32>
!long = tensor<3x2147483648xf32>
func.func @reshapes(%y: !y, %around: !around, %long: tensor<2147483648x3xf32>) -> (!around, !y, !long) {
  %v = nn.constant #v
  %0 = nn.reshape %y shape = [2, 3, 3] : (!y) -> !around
  // CHECK: remark: {{.*}} backward, the dynamic sizes of nn.reshape hide
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!around, !c, !c) -> !around
  %2 = nn.reshape %around shape = [2, 3, 3] : (!around) -> !y
  // CHECK: remark: {{.*}} backward, the dynamic sizes of nn.reshape hide
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  // Each element of the operand would be a channel of its own.
  %4 = nn.reshape %long shape = [3, -1] : (tensor<2147483648x3xf32>) -> !long
  // CHECK: remark: {{.*}} backward, nn.reshape mixes values
  %5 = nn.batch_norm %4 mean = %v variance = %v axis = 0 : (!long, !c, !c) -> !long
  return %1, %3, %5 : !around, !y, !long
}

func.func @pool_over_the_channels(%y: !y) -> !y {
  %v = nn.constant #v
  // CHECK: remark: {{.*}} forward, nn.avg_pool mixes values
  %0 = nn.batch_norm %y mean = %v variance = %v axis = 2 : (!y, !c, !c) -> !y
  %1 = nn.avg_pool %0 kernel = [3] pads = [1, 1] : (!y) -> !y
  return %1 : !y
}

func.func @operands_of_sums_and_products(%y: !y, %row: !c) -> (!y, !y, tensor<4x3x3xf32>) {
  %u = nn.constant #u
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  // CHECK: remark: {{.*}} forward, an operand of nn.mul is broadcast along the channels
  %0 = nn.batch_norm %row mean = %none variance = %v axis = 0 : (!c, !c, !c) -> !c
  %1 = nn.mul %0, %y : (!c, !y) -> !y
  // CHECK: remark: {{.*}} forward, the operands of nn.add would need different scales
  %2 = nn.batch_norm %y mean = %none variance = %v : (!y, !c, !c) -> !y
  %3 = nn.mul %2, %2 : (!y, !y) -> !y
  %4 = nn.add %2, %3 : (!y, !y) -> !y
  %5 = nn.conv %4, %u : (!y, !u) -> !y
  %k = nn.constant dense<1.0> : !y
  %6 = nn.conv %y, %u : (!y, !u) -> !y
  %7 = nn.concat %k, %6 axis = 0 : (!y, !y) -> tensor<4x3x3xf32>
  // CHECK: remark: {{.*}} backward, nn.concat reads a constant
  %8 = nn.batch_norm %7 mean = %v variance = %v : (tensor<4x3x3xf32>, !c, !c) -> tensor<4x3x3xf32>
  return %1, %5, %8 : !y, !y, tensor<4x3x3xf32>
}

// A value meets its own transpose.
func.func @different_axes(%y: !y) -> (!y, !y, tensor<4x3x3xf32>, !y) {
  %u = nn.constant #u
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  // CHECK: remark: {{.*}} forward, constants that vary along different axes meet at nn.mul
  %0 = nn.batch_norm %y mean = %none variance = %v : (!y, !c, !c) -> !y
  %1 = nn.transpose %0 permutation = [0, 2, 1] : (!y) -> !y
  %2 = nn.mul %0, %1 : (!y, !y) -> !y
  // CHECK: remark: {{.*}} forward, constants that vary along different axes meet at nn.add_n
  %3 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %4 = nn.transpose %3 permutation = [0, 2, 1] : (!y) -> !y
  %5 = nn.add_n %3, %4, %y : (!y, !y, !y) -> !y
  // CHECK: remark: {{.*}} forward, the scale or shift varies along axis 0, which does not hold the channels of nn.conv
  %6 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %7 = nn.transpose %6 permutation = [0, 2, 1] : (!y) -> !y
  %8 = nn.concat %6, %7 axis = 0 : (!y, !y) -> tensor<4x3x3xf32>
  %9 = nn.conv %8, %u : (tensor<4x3x3xf32>, !u) -> tensor<4x3x3xf32>
  %10 = nn.conv %y, %u : (!y, !u) -> !y
  %11 = nn.transpose %10 permutation = [0, 2, 1] : (!y) -> !y
  %12 = nn.add %10, %11 : (!y, !y) -> !y
  %first = nn.constant dense<[4.0, 1.0, 1.0]> : !c
  // CHECK: remark: {{.*}} backward, paths that meet at nn.transpose would need different changes
  %13 = nn.batch_norm %12 mean = %none variance = %first epsilon = 0.0 : (!y, !c, !c) -> !y
  return %2, %5, %9, %13 : !y, !y, tensor<4x3x3xf32>, !y
}

func.func @paths_that_rejoin(%y: !y) -> (!y, !y) {
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %y, %u : (!y, !u) -> !y
  // CHECK: remark: {{.*}} the change would come back to nn.batch_norm by another path
  %1 = nn.batch_norm %0 mean = %a variance = %v : (!y, !c, !c) -> !y
  %2 = nn.add %0, %1 : (!y, !y) -> !y
  %3 = nn.conv %2, %u : (!y, !u) -> !y
  %4 = nn.conv %y, %u : (!y, !u) -> !y
  %5 = nn.neg %4 : (!y) -> !y
  %6 = nn.sub %4, %5 : (!y, !y) -> !y
  // CHECK: remark: {{.*}} backward, paths that meet at nn.neg would need different changes
  %7 = nn.batch_norm %6 mean = %a variance = %v epsilon = 0.0 : (!y, !c, !c) -> !y
  return %3, %7 : !y, !y
}

func.func @zero_cannot_be_undone(%y: !y) -> (!y, !y, !y) {
  %u = nn.constant #u
  %v = nn.constant #v
  %zero = nn.constant dense<[1.0, 0.0, 1.0]> : !c
  // The other operand of the sum would have to be divided by it.
  // CHECK: remark: {{.*}} forward, the scale is too close to zero in channel 1 for nn.conv to undo it
  %0 = nn.batch_norm %y mean = %v variance = %v gamma = %zero : (!y, !c, !c, !c) -> !y
  %1 = nn.conv %y, %u : (!y, !u) -> !y
  %2 = nn.add %0, %1 : (!y, !y) -> !y
  %3 = nn.conv %2, %u : (!y, !u) -> !y
  %4 = nn.conv %y, %u : (!y, !u) -> !y
  // CHECK: remark: {{.*}} backward, the scale is too close to zero in channel 1 for nn.identity to undo it
  %5 = nn.batch_norm %4 mean = %v variance = %v gamma = %zero : (!y, !c, !c, !c) -> !y
  %6 = nn.identity %4 : (!y) -> !y
  %7 = nn.conv %6, %u : (!y, !u) -> !y
  return %3, %5, %7 : !y, !y, !y
}

// The only open route sends the shift back alone, as shift / scale, which would swamp the data.
func.func @shift_is_large_beside_the_scale(%y: !y) -> !y {
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %tiny = nn.constant dense<-1.0e-4> : !c
  %0 = nn.conv %y, %u : (!y, !u) -> !y
  %1 = nn.max_pool %0 kernel = [1] : (!y) -> !y
  // CHECK: remark: batch norm stays
  %2 = nn.batch_norm %1 mean = %a variance = %v gamma = %tiny beta = %a : (!y, !c, !c, !c, !c) -> !y
  %3 = nn.conv %2, %u strides = [2] pads = [1, 1] : (!y, !u) -> !y
  return %3 : !y
}

!h = tensor<2x3x3xf16>
!d = tensor<2x3x3xf64>
func.func @squares_leave_the_range(%h: !h, %d: !d) -> (!h, !d) {
  %u = nn.constant dense<0.01> : tensor<3x3x1xf16>
  %none = nn.constant dense<0.0> : !c
  %narrow = nn.constant dense<1.0e-6> : !c
  // The input is about 0.001, so its own square would be subnormal.
  // CHECK: remark: {{.*}} forward, the scale is so large that without it nn.mul could underflow f16
  %0 = nn.batch_norm %h mean = %none variance = %narrow epsilon = 0.0 : (!h, !c, !c) -> !h
  %1 = nn.mul %0, %0 : (!h, !h) -> !h
  %2 = nn.conv %1, %u : (!h, tensor<3x3x1xf16>) -> !h
  %huge = nn.constant dense<1.0e200> : tensor<3xf64>
  // CHECK: remark: {{.*}} forward, the scale or shift of nn.mul would be infinite or NaN
  %3 = nn.batch_norm %d mean = %none variance = %narrow gamma = %huge : (!d, !c, !c, tensor<3xf64>) -> !d
  %4 = nn.mul %3, %3 : (!d, !d) -> !d
  return %2, %4 : !h, !d
}
