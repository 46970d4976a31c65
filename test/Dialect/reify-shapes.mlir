// The sizes of results resolve to arithmetic on the sizes of the arguments, so the ops die.
// RUN: nn-opt %s --resolve-shaped-type-result-dims --canonicalize -o %t
// RUN: FileCheck %s --implicit-check-not=nn. < %t
// With the sizes of @main, that arithmetic folds to numbers.
// RUN: nn-opt %t --inline | FileCheck %s --check-prefix=VALUE

!v = tensor<?xf32>
!m = tensor<?x?xf32>
!t = tensor<?x?x?xf32>

// CHECK-LABEL: @conv
// CHECK: %[[WIDTH:.*]] = tensor.dim %arg0, %c2
// CHECK: %[[ROOM:.*]] = arith.addi %[[WIDTH]], %c-1
// CHECK: %[[LAST:.*]] = arith.floordivsi %[[ROOM]], %c2
// CHECK: %[[COUNT:.*]] = arith.addi %[[LAST]], %c1
// CHECK: return %c5, %[[COUNT]]
func.func @conv(%x: !t, %w: tensor<5x3x3xf32>) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %y = nn.conv %x, %w strides = [2] pads = [1, 1] : (!t, tensor<5x3x3xf32>) -> !t
  %channels = tensor.dim %y, %c1 : !t
  %width = tensor.dim %y, %c2 : !t
  return %channels, %width : index, index
}

func.func @windows(%x: !t, %w: tensor<3x5x3xf32>) -> (index, index, index, index) {
  %c2 = arith.constant 2 : index
  %up = nn.conv_transpose %x, %w strides = [2] : (!t, tensor<3x5x3xf32>) -> !t
  %ceil = nn.max_pool %x kernel = [2] strides = [4] pads = [0, 1] rounding = ceil : (!t) -> !t
  %onnx = nn.max_pool %x kernel = [2] strides = [4] pads = [0, 1] rounding = onnx : (!t) -> !t
  %same = nn.avg_pool %x kernel = [3] strides = [2] padding = same_upper : (!t) -> !t
  %0 = tensor.dim %up, %c2 : !t
  %1 = tensor.dim %ceil, %c2 : !t
  %2 = tensor.dim %onnx, %c2 : !t
  %3 = tensor.dim %same, %c2 : !t
  return %0, %1, %2, %3 : index, index, index, index
}

func.func @moves(%x: !t, %m: !m) -> (index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %joined = nn.concat %x, %x, %x axis = 2 : (!t, !t, !t) -> !t
  %flat = nn.reshape %joined shape = [0, 9, -1] : (!t) -> !t
  %back = nn.slice %x axes = [2] starts = [-2] ends = [0] steps = [-2] : (!t) -> !t
  %padded = nn.pad %x pads = [0, 0, 2, 0, 0, 4] : (!t) -> !t
  %turned = nn.transpose %padded permutation = [2, 0, 1] : (!t) -> !t
  %parts:2 = nn.split %x axis = 1 sizes = [1, 2] : (!t) -> (!t, !t)
  %i = nn.cast %m : (!m) -> tensor<?x?xi32>
  %row = nn.reduce max %x axes = [0, 1] : (!t) -> !v
  %picked = nn.gather %row, %i axis = 0 : (!v, tensor<?x?xi32>) -> !m
  %0 = tensor.dim %joined, %c2 : !t
  %1 = tensor.dim %flat, %c2 : !t
  %2 = tensor.dim %back, %c2 : !t
  %3 = tensor.dim %turned, %c0 : !t
  %4 = tensor.dim %parts#1, %c2 : !t
  %5 = tensor.dim %picked, %c1 : !m
  return %0, %1, %2, %3, %4, %5 : index, index, index, index, index, index
}

// The first size of %column turns out to be 1, and broadcasts.
func.func @products(%x: !t, %m: !m) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %product = nn.matmul %x, %m : (!t, !m) -> !t
  %dense = nn.dense %m, %m transpose_input : (!m, !m) -> !m
  %column = nn.slice %x axes = [0] starts = [0] ends = [1] : (!t) -> !t
  %sum = nn.add %column, %x : (!t, !t) -> !t
  %unranked = tensor.cast %x : !t to tensor<*xf32>
  %ranked = nn.identity %unranked : (tensor<*xf32>) -> !t
  %0 = tensor.dim %product, %c2 : !t
  %1 = tensor.dim %dense, %c0 : !m
  %2 = tensor.dim %sum, %c0 : !t
  %3 = tensor.dim %ranked, %c2 : !t
  return %0, %1, %2, %3 : index, index, index, index
}

// VALUE-LABEL: @main
// VALUE: return %c5, %c6, %c23, %c4, %c3, %c6, %c33, %c11, %c5, %c17, %c11, %c7, %c7, %c7, %c2, %c11 :
func.func @main(%a: tensor<2x3x11xf32>, %b: tensor<11x7xf32>, %w: tensor<5x3x3xf32>, %u: tensor<3x5x3xf32>)
    -> (index, index, index, index, index, index, index, index, index, index, index, index, index, index, index, index) {
  %x = tensor.cast %a : tensor<2x3x11xf32> to !t
  %m = tensor.cast %b : tensor<11x7xf32> to !m
  %0:2 = call @conv(%x, %w) : (!t, tensor<5x3x3xf32>) -> (index, index)
  %1:4 = call @windows(%x, %u) : (!t, tensor<3x5x3xf32>) -> (index, index, index, index)
  %2:6 = call @moves(%x, %m) : (!t, !m) -> (index, index, index, index, index, index)
  %3:4 = call @products(%x, %m) : (!t, !m) -> (index, index, index, index)
  return %0#0, %0#1, %1#0, %1#1, %1#2, %1#3, %2#0, %2#1, %2#2, %2#3, %2#4, %2#5, %3#0, %3#1, %3#2, %3#3
      : index, index, index, index, index, index, index, index, index, index, index, index, index, index, index, index
}
