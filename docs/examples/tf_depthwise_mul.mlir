// TensorFlow's depthwise filter is HWIM: input i gives the outputs i * M + m.
//
//   nn-opt --nn-fuse tf_depthwise_mul.mlir
//
// turns the filter [[1, 2], [3, 4]] into [[10, 40], [90, 160]].
!y = tensor<1x3x3x4xf32>
func.func @main(%x: tensor<1x3x3x2xf32>) -> !y {
  %w = nn.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>
  %factor = nn.constant dense<[10.0, 20.0, 30.0, 40.0]> : tensor<4xf32>
  %conv = nn.conv %x, %w layout = channels_last filter_layout = hwim padding = same_upper
      : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> !y
  %y = nn.mul %conv, %factor : (!y, tensor<4xf32>) -> !y
  return %y : !y
}
