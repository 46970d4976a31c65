// Nothing here may change.
//
// RUN: nn-opt %s -o %t
// RUN: nn-opt --nn-simplify %s | diff %t -

!x = tensor<2x3xf32>
!t = tensor<3x2xf32>
!s = tensor<3x3xf32>

func.func @operands_in_another_order(%a: !x, %b: !x) -> (!x, !x) {
  %0 = nn.sub %a, %b : (!x, !x) -> !x
  %1 = nn.sub %b, %a : (!x, !x) -> !x
  return %0, %1 : !x, !x
}

func.func @unknown_operators_may_have_effects(%a: !x) -> (!x, !x) {
  %0 = nn.opaque "Next" domain "custom" (%a) : (!x) -> !x
  %1 = nn.opaque "Next" domain "custom" (%a) : (!x) -> !x
  %2 = nn.opaque "Next" domain "custom" (%a) : (!x) -> !x
  return %0, %1 : !x, !x
}

func.func @constant_would_swell() -> tensor<4096x2xf32> {
  %c = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = nn.broadcast %c shape = [4096, 2] : (tensor<2xf32>) -> tensor<4096x2xf32>
  return %0 : tensor<4096x2xf32>
}

func.func @operand_is_not_transposed(%a: !x, %b: !t) -> !x {
  %0 = nn.transpose %a permutation = [1, 0] : (!x) -> !t
  %1 = nn.add %0, %b : (!t, !t) -> !t
  %2 = nn.transpose %1 permutation = [1, 0] : (!t) -> !x
  return %2 : !x
}

func.func @result_is_read_as_it_is(%a: !x) -> (!x, !t) {
  %0 = nn.transpose %a permutation = [1, 0] : (!x) -> !t
  %1 = nn.tanh %0 : (!t) -> !t
  %2 = nn.transpose %1 permutation = [1, 0] : (!t) -> !x
  return %2, %1 : !x, !t
}

func.func @value_meets_its_own_transpose(%a: !s) -> !s {
  %0 = nn.transpose %a permutation = [1, 0] : (!s) -> !s
  %1 = nn.tanh %0 : (!s) -> !s
  %2 = nn.transpose %1 permutation = [1, 0] : (!s) -> !s
  %3 = nn.sub %1, %2 : (!s, !s) -> !s
  %4 = nn.transpose %3 permutation = [1, 0] : (!s) -> !s
  return %4 : !s
}

!c = tensor<2x2x2xf32>
func.func @operands_are_transposed_differently(%a: !c) -> !c {
  %0 = nn.transpose %a permutation = [1, 2, 0] : (!c) -> !c
  %1 = nn.transpose %a permutation = [2, 0, 1] : (!c) -> !c
  %2 = nn.add %0, %1 : (!c, !c) -> !c
  %3 = nn.transpose %2 permutation = [2, 0, 1] : (!c) -> !c
  return %3 : !c
}

func.func @transpose_moves_data(%a: !x) -> tensor<6xf32> {
  %0 = nn.transpose %a permutation = [1, 0] : (!x) -> !t
  %1 = nn.reshape %0 shape = [6] : (!t) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

func.func @parts_are_swapped(%a: !x) -> !x {
  %0:2 = nn.split %a axis = 1 sizes = [1, 2] : (!x) -> (tensor<2x1xf32>, tensor<2x2xf32>)
  %1 = nn.concat %0#1, %0#0 axis = 1 : (tensor<2x2xf32>, tensor<2x1xf32>) -> !x
  return %1 : !x
}

!image = tensor<1x2x5xf32>
!w = tensor<1x2x1xf32>
!one = tensor<1x1x5xf32>

func.func @activations_differ(%x: !image) -> !image {
  %v = nn.constant dense<[[[1.0], [-2.0]]]> : !w
  %w = nn.constant dense<[[[3.0], [0.5]]]> : !w
  %0 = nn.conv %x, %v : (!image, !w) -> !one
  %1 = nn.conv %x, %w : (!image, !w) -> !one
  %2 = nn.tanh %0 : (!one) -> !one
  %3 = nn.relu %1 : (!one) -> !one
  %4 = nn.concat %2, %3 axis = 1 : (!one, !one) -> !image
  return %4 : !image
}

func.func @windows_differ(%x: !image) -> tensor<1x2x6xf32> {
  %v = nn.constant dense<[[[1.0], [-2.0]]]> : !w
  %w = nn.constant dense<[[[3.0], [0.5]]]> : !w
  %0 = nn.conv %x, %v pads = [1, 0] : (!image, !w) -> tensor<1x1x6xf32>
  %1 = nn.conv %x, %w pads = [0, 1] : (!image, !w) -> tensor<1x1x6xf32>
  %2 = nn.concat %0, %1 axis = 1 : (tensor<1x1x6xf32>, tensor<1x1x6xf32>) -> tensor<1x2x6xf32>
  return %2 : tensor<1x2x6xf32>
}

func.func @grouped(%x: !image) -> tensor<1x4x5xf32> {
  %v = nn.constant dense<[[[1.0]], [[-2.0]]]> : tensor<2x1x1xf32>
  %w = nn.constant dense<[[[3.0]], [[0.5]]]> : tensor<2x1x1xf32>
  %0 = nn.conv %x, %v groups = 2 : (!image, tensor<2x1x1xf32>) -> !image
  %1 = nn.conv %x, %w groups = 2 : (!image, tensor<2x1x1xf32>) -> !image
  %2 = nn.concat %0, %1 axis = 1 : (!image, !image) -> tensor<1x4x5xf32>
  return %2 : tensor<1x4x5xf32>
}

func.func @joined_along_another_axis(%x: !image) -> tensor<1x1x10xf32> {
  %v = nn.constant dense<[[[1.0], [-2.0]]]> : !w
  %w = nn.constant dense<[[[3.0], [0.5]]]> : !w
  %0 = nn.conv %x, %v : (!image, !w) -> !one
  %1 = nn.conv %x, %w : (!image, !w) -> !one
  %2 = nn.concat %0, %1 axis = 2 : (!one, !one) -> tensor<1x1x10xf32>
  return %2 : tensor<1x1x10xf32>
}

!long = tensor<1x1x4096xf32>
func.func @split_would_copy_much(%x: tensor<1x2x4096xf32>) -> (!long, !long, !long) {
  %u = nn.constant dense<[[[1.0], [-2.0]]]> : !w
  %v = nn.constant dense<[[[3.0], [0.5]]]> : !w
  %w = nn.constant dense<[[[4.0], [1.5]]]> : !w
  %0 = nn.conv %x, %u : (tensor<1x2x4096xf32>, !w) -> !long
  %1 = nn.conv %x, %v : (tensor<1x2x4096xf32>, !w) -> !long
  %2 = nn.conv %x, %w : (tensor<1x2x4096xf32>, !w) -> !long
  return %0, %1, %2 : !long, !long, !long
}
