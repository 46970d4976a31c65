// Frameworks disagree on how many windows fit.
//
//   nn-opt --nn-infer-shapes pool_rounding.mlir
//
// gives 3x3 rounding down, 4x4 rounding up, and 3x3 by ONNX's rule, which drops
// the fourth window because it starts in the padding.
!x = tensor<1x1x5x5xf32>
!y = tensor<?x?x?x?xf32>
func.func @main(%x: !x) -> (!y, !y, !y) {
  %down = nn.max_pool %x kernel = [2, 2] strides = [2, 2] pads = [1, 1, 1, 1] rounding = floor : (!x) -> !y
  %up = nn.max_pool %x kernel = [2, 2] strides = [2, 2] pads = [1, 1, 1, 1] rounding = ceil : (!x) -> !y
  %onnx = nn.max_pool %x kernel = [2, 2] strides = [2, 2] pads = [1, 1, 1, 1] rounding = onnx : (!x) -> !y
  return %down, %up, %onnx : !y, !y, !y
}
