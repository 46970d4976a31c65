// An affine stays where the layer or the affine that it reaches cannot absorb it. The IR is left as it was.
//
// RUN: nn-opt --nn-propagate-affine=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep remark: %t.remarks | FileCheck %s --implicit-check-not=remark:

!y = tensor<2x3x3xf32>
!m = tensor<3x3xf32>
!u = tensor<3x3x1xf32>
!c = tensor<3xf32>
!k = tensor<3x1xf32>
!open = tensor<?xf32>
#u = dense<[[[0.5], [2.0], [-1.0]], [[3.0], [-0.25], [1.5]], [[1.0], [4.0], [-2.0]]]> : !u
#m = dense<[[0.5, 2.0, -1.0], [3.0, -0.25, 1.5], [1.0, 4.0, -2.0]]> : !m
#a = dense<[1.0, -2.0, 0.5]> : !c
#k = dense<[[1.0], [-2.0], [0.5]]> : !k
#v = dense<[4.0, 0.25, 16.0]> : !c

!q = tensor<2x3x?xf32>
func.func @input_of_a_conv(%y: !y, %q: !q) -> (!y, !q, !q, !q) {
  %u = nn.constant #u
  %wide = nn.constant dense<1.0> : tensor<3x3x2xf32>
  %v = nn.constant #v
  // CHECK: remark: {{.*}} forward, the scale or shift varies along axis 2, which does not hold the channels of nn.conv
  %0 = nn.batch_norm %y mean = %v variance = %v axis = 2 : (!y, !c, !c) -> !y
  %1 = nn.conv %0, %u : (!y, !u) -> !y
  // CHECK: remark: {{.*}} forward, a shift cannot enter nn.conv, because it pads
  %2 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %3 = nn.conv %2, %u pads = [1, 0] : (!y, !u) -> !q
  // These two pad for some sizes only.
  // CHECK: remark: {{.*}} forward, a shift cannot enter nn.conv, because it pads
  %4 = nn.batch_norm %q mean = %v variance = %v : (!q, !c, !c) -> !q
  %5 = nn.conv %4, %wide strides = [2] padding = same_upper : (!q, tensor<3x3x2xf32>) -> !q
  // CHECK: remark: {{.*}} forward, a shift cannot enter nn.conv, because it pads
  %6 = nn.batch_norm %q mean = %v variance = %v : (!q, !c, !c) -> !q
  %7 = nn.conv %6, %wide strides = [2] rounding = ceil : (!q, tensor<3x3x2xf32>) -> !q
  return %1, %3, %5, %7 : !y, !q, !q, !q
}

!h = tensor<2x3x3xf16>
func.func @parameters_of_a_conv(%y: !y, %h: !h) -> (!y, !y, !h) {
  %u = nn.constant #u
  %v = nn.constant #v
  %nan = nn.constant dense<[1.0, 0x7FC00000, 1.0]> : !c
  %0 = nn.conv %y, %u, %nan : (!y, !u, !c) -> !y
  // CHECK: remark: {{.*}} backward, the scale or shift of nn.conv would be infinite or NaN in channel 1
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  %two = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %short = nn.identity %two : (tensor<2xf32>) -> !open
  %2 = nn.conv %y, %u, %short : (!y, !u, !open) -> !y
  // CHECK: remark: {{.*}} backward, the bias of nn.conv has the wrong length
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  %none = nn.constant dense<0.0> : !c
  %tiny = nn.constant dense<[1.0, 1.0e-7, 1.0]> : !c
  %ones = nn.constant dense<1.0> : tensor<3x3x1xf16>
  // CHECK: remark: {{.*}} forward, a channel of nn.conv would lose its weights to f16 underflow
  %4 = nn.batch_norm %h mean = %none variance = %v gamma = %tiny : (!h, !c, !c, !c) -> !h
  %5 = nn.conv %4, %ones : (!h, tensor<3x3x1xf16>) -> !h
  return %1, %3, %5 : !y, !y, !h
}

func.func @dense_layers(%x: !m, %empty: tensor<3x0xf32>) -> (!m, !m, !m, !m) {
  %m = nn.constant #m
  %v = nn.constant #v
  %0 = nn.dense %x, %m activation = relu6 : (!m, !m) -> !m
  // CHECK: remark: {{.*}} backward, nothing can cross the activation of nn.dense
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!m, !c, !c) -> !m
  // The bias varies along the rows, but the weights cannot.
  %2 = nn.dense %x, %m, %m : (!m, !m, !m) -> !m
  // CHECK: remark: {{.*}} backward, the scale or shift varies along axis 0
  %3 = nn.batch_norm %2 mean = %v variance = %v axis = 0 : (!m, !c, !c) -> !m
  %open = nn.identity %m : (!m) -> tensor<?x3xf32>
  %4 = nn.dense %x, %open : (!m, tensor<?x3xf32>) -> !m
  // CHECK: remark: {{.*}} backward, the weights of nn.dense have a dynamic shape
  %5 = nn.batch_norm %4 mean = %v variance = %v : (!m, !c, !c) -> !m
  %nothing = nn.constant dense<> : tensor<0x3xf32>
  %6 = nn.dense %empty, %nothing : (tensor<3x0xf32>, tensor<0x3xf32>) -> !m
  // CHECK: remark: {{.*}} backward, the weights of nn.dense have an unsupported type or size
  %7 = nn.batch_norm %6 mean = %v variance = %v : (!m, !c, !c) -> !m
  return %1, %3, %5, %7 : !m, !m, !m, !m
}

func.func @matrix_products(%x: !m, %row: !c, %y: !y) -> (!m, !c, !c, !m, !y) {
  %m = nn.constant #m
  %v = nn.constant #v
  %0 = nn.matmul %x, %x : (!m, !m) -> !m
  // CHECK: remark: {{.*}} backward, a shift cannot cross nn.matmul, because neither of its operands is constant
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!m, !c, !c) -> !m
  %2 = nn.matmul %x, %v : (!m, !c) -> !c
  // CHECK: remark: {{.*}} backward, nn.matmul has a vector operand or dynamic weights
  %3 = nn.batch_norm %2 mean = %v variance = %v axis = 0 : (!c, !c, !c) -> !c
  %4 = nn.matmul %row, %m : (!c, !m) -> !c
  // CHECK: remark: {{.*}} backward, nn.matmul has a vector operand or dynamic weights
  %5 = nn.batch_norm %4 mean = %v variance = %v axis = 0 : (!c, !c, !c) -> !c
  %open = nn.identity %m : (!m) -> tensor<?x3xf32>
  %6 = nn.matmul %x, %open : (!m, tensor<?x3xf32>) -> !m
  // CHECK: remark: {{.*}} backward, nn.matmul has a vector operand or dynamic weights
  %7 = nn.batch_norm %6 mean = %v variance = %v : (!m, !c, !c) -> !m
  %stack = nn.constant dense<1.0> : !y
  // CHECK: remark: {{.*}} forward, a shift cannot enter nn.matmul, because it has several weight matrices
  %8 = nn.batch_norm %y mean = %v variance = %v axis = 2 : (!y, !c, !c) -> !y
  %9 = nn.matmul %8, %stack : (!y, !y) -> !y
  return %1, %3, %5, %7, %9 : !m, !c, !c, !m, !y
}

// The matmul has no bias, and no add after it stands in for one. Arithmetic gets no remark.
func.func @shift_would_stay_an_addition(%y: !y) -> (!y, !y, !y, !y) {
  %m = nn.constant #m
  %a = nn.constant #a
  %k = nn.constant #k
  %0 = nn.add %y, %a : (!y, !c) -> !y
  %1 = nn.matmul %0, %m : (!y, !m) -> !y
  %2 = nn.add %1, %a : (!y, !c) -> !y
  %3 = nn.sub %1, %a : (!y, !c) -> !y
  %4 = nn.add %y, %a : (!y, !c) -> !y
  %5 = nn.matmul %4, %m : (!y, !m) -> !y
  %6 = nn.mul %5, %a : (!y, !c) -> !y
  %7 = nn.add %y, %a : (!y, !c) -> !y
  %8 = nn.matmul %7, %m : (!y, !m) -> !y
  %9 = nn.add %8, %k : (!y, !k) -> !y
  return %2, %3, %6, %9 : !y, !y, !y, !y
}

func.func @affines_on_other_axes(%y: !y) -> (!y, !y) {
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.add %y, %a : (!y, !c) -> !y
  // CHECK: remark: {{.*}} backward, constants that vary along different axes meet at nn.add
  // CHECK-SAME: forward, constants that vary along different axes meet at nn.sub
  %1 = nn.batch_norm %0 mean = %a variance = %v : (!y, !c, !c) -> !y
  %2 = nn.sub %1, %a : (!y, !c) -> !y
  %3 = nn.conv %y, %u : (!y, !u) -> !y
  %4 = nn.neg %3 : (!y) -> !y
  %5 = nn.transpose %4 permutation = [0, 2, 1] : (!y) -> !y
  %6 = nn.add %3, %5 : (!y, !y) -> !y
  // CHECK: remark: {{.*}} backward, constants that vary along different axes meet at nn.neg
  %7 = nn.batch_norm %6 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %2, %7 : !y, !y
}

func.func @affines_with_activations(%y: !y) -> (!y, !y, !y) {
  %k = nn.constant #k
  %v = nn.constant #v
  %none = nn.constant dense<0.0> : !c
  %one = nn.constant dense<1.0> : tensor<f32>
  %0 = nn.mul %y, %k activation = relu6 : (!y, !k) -> !y
  // CHECK: remark: {{.*}} backward, nothing can cross the activation of nn.mul
  %1 = nn.batch_norm %0 mean = %none variance = %v : (!y, !c, !c) -> !y
  // CHECK: remark: {{.*}} forward, a shift cannot cross the activation of nn.mul
  %2 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %3 = nn.mul %2, %k activation = relu : (!y, !k) -> !y
  %4 = nn.add %y, %one activation = relu : (!y, tensor<f32>) -> !y
  // CHECK: remark: {{.*}} backward, the constant of nn.add cannot be rescaled
  // CHECK-SAME: forward, the constant of nn.sub cannot be rescaled
  %5 = nn.batch_norm %4 mean = %none variance = %v : (!y, !c, !c) -> !y
  %6 = nn.sub %5, %one : (!y, tensor<f32>) -> !y
  return %1, %3, %6 : !y, !y, !y
}

func.func @affines_would_lose_digits(%y: !y) -> (!y, !y, !y) {
  %u = nn.constant #u
  %k = nn.constant #k
  %v = nn.constant #v
  %zero = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %0 = nn.conv %y, %u : (!y, !u) -> !y
  %1 = nn.mul %0, %zero : (!y, !k) -> !y
  // CHECK: remark: {{.*}} backward, the scale is too close to zero in channel 1 for nn.mul to undo it
  %2 = nn.batch_norm %1 mean = %v variance = %v : (!y, !c, !c) -> !y
  %far = nn.constant dense<[1.0, 1.0e4, 1.0]> : !c
  // CHECK: remark: {{.*}} forward, the shift is too large in channel 1 for nn.add to absorb accurately
  %3 = nn.batch_norm %y mean = %far variance = %v : (!y, !c, !c) -> !y
  %4 = nn.add %3, %k : (!y, !k) -> !y
  %small = nn.constant dense<1.0e-4> : !c
  // CHECK: remark: {{.*}} forward, the bias of nn.add would have to cancel too large a shift
  %5 = nn.batch_norm %y mean = %v variance = %v gamma = %small : (!y, !c, !c, !c) -> !y
  %6 = nn.add %5, %k : (!y, !k) -> !y
  return %2, %4, %6 : !y, !y, !y
}

func.func @batch_norms_that_are_no_affine(%y: !y) -> (!y, !y, !y) {
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %k = nn.constant dense<1.0> : !y
  // CHECK: remark: batch norm stays: the input of nn.batch_norm is itself a constant
  %0 = nn.batch_norm %k mean = %a variance = %v : (!y, !c, !c) -> !y
  %1 = nn.conv %0, %u : (!y, !u) -> !y
  // CHECK: remark: batch norm stays: the scale or shift of nn.batch_norm would be infinite or NaN in channel 1
  %2 = nn.batch_norm %y mean = %a variance = %a : (!y, !c, !c) -> !y
  %two = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %short = nn.identity %two : (tensor<2xf32>) -> !open
  // CHECK: remark: batch norm stays: the parameters of nn.batch_norm differ in length
  %3 = nn.batch_norm %y mean = %a variance = %short : (!y, !c, !open) -> !y
  return %1, %2, %3 : !y, !y, !y
}

!many = tensor<3x4194305x1xf32>
!each = tensor<4194305xf32>
!grid = tensor<2049x2049x3xf32>
func.func @too_many_channels(%many: !many, %few: tensor<3x1x1xf32>, %grid: !grid) -> (!many, !many, !many, !grid) {
  %v = nn.constant #v
  %each = nn.constant dense<1.0> : !each
  // CHECK: remark: batch norm stays: nn.batch_norm has too many channels
  %0 = nn.batch_norm %many mean = %each variance = %each : (!many, !each, !each) -> !many
  %1 = nn.bias_add %many, %each : (!many, !each) -> !many
  // CHECK: remark: {{.*}} backward, nn.bias_add has too many channels
  %2 = nn.batch_norm %1 mean = %v variance = %v axis = 0 : (!many, !c, !c) -> !many
  %w = nn.constant dense<1.0> : tensor<4194305x1x1xf32>
  %3 = nn.conv %few, %w : (tensor<3x1x1xf32>, tensor<4194305x1x1xf32>) -> !many
  // CHECK: remark: {{.*}} backward, nn.conv has too many channels
  %4 = nn.batch_norm %3 mean = %v variance = %v axis = 0 : (!many, !c, !c) -> !many
  %corner = nn.constant dense<2.0> : tensor<1x1x1xf32>
  %plane = nn.pad %corner pads = [0, 0, 0, 2048, 2048, 0] value = 1.0 : (tensor<1x1x1xf32>) -> tensor<2049x2049x1xf32>
  %5 = nn.div %grid, %plane : (!grid, tensor<2049x2049x1xf32>) -> !grid
  // CHECK: remark: {{.*}} backward, in nn.div, the constant is too large to be per channel
  %6 = nn.batch_norm %5 mean = %v variance = %v axis = 2 : (!grid, !c, !c) -> !grid
  return %0, %2, %4, %6 : !many, !many, !many, !grid
}

// With a scale for each column, the bias would have an element for each place.
!wide = tensor<3x4194304xf32>
func.func @bias_would_be_too_large(%x: !k) -> !wide {
  %k = nn.constant #k
  %v = nn.constant #v
  %w = nn.constant dense<1.0> : tensor<1x4194304xf32>
  %0 = nn.dense %x, %w, %k : (!k, tensor<1x4194304xf32>, !k) -> !wide
  // CHECK: remark: {{.*}} backward, the bias of nn.dense has an unsupported shape
  %1 = nn.batch_norm %0 mean = %v variance = %v axis = 0 : (!wide, !c, !c) -> !wide
  return %1 : !wide
}

// Neither op need be a function of constants, so the reason does not blame the evaluator.
func.func @parameters_from_elsewhere(%y: !y) -> (!y, !y) {
  %v = nn.constant #v
  %0 = nn.opaque "RandomNormal" () : () -> !c
  // CHECK: remark: {{.*}} the mean of nn.batch_norm is not constant
  %1 = nn.batch_norm %y mean = %0 variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Loop" (%v) : (!c) -> !c bodies {
    nn.yield %0 : !c
  }
  // CHECK: remark: {{.*}} the mean of nn.batch_norm is not constant
  %3 = nn.batch_norm %y mean = %2 variance = %v : (!y, !c, !c) -> !y
  return %1, %3 : !y, !y
}
