// TFLite's arithmetic ops can carry an activation.
//
//   nn-opt --nn-fuse tflite_add_sub.mlir
//
// leaves one convolution with the bias [8, 17] and relu6.
!y = tensor<1x3x3x2xf32>
func.func @main(%x: tensor<1x3x3x3xf32>) -> !y {
  %w = nn.constant dense<[[[[4.0, -3.0, 2.0]]], [[[-9.0, 8.0, 7.0]]]]> : tensor<2x1x1x3xf32>
  %b = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %plus = nn.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %minus = nn.constant dense<[3.0, 5.0]> : tensor<2xf32>
  %conv = nn.conv %x, %w, %b layout = channels_last filter_layout = ohwi
      : (tensor<1x3x3x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>) -> !y
  %sum = nn.add %conv, %plus : (!y, tensor<2xf32>) -> !y
  %y = nn.sub %sum, %minus activation = relu6 : (!y, tensor<2xf32>) -> !y
  return %y : !y
}
