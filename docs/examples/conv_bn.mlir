// A convolution without a bias, and a batch norm after it.
//
//   nn-opt --fuse-conv-bn conv_bn.mlir
//
// scales each filter by s = gamma / sqrt(variance + epsilon) = [2, -0.5, 3], and
// gives the convolution the bias beta - mean * s = [-1.5, 0, 5].
func.func @main(%x: tensor<1x2x4x4xf32>) -> tensor<1x3x4x4xf32> {
  %w = nn.constant dense<[[[[1.0]], [[2.0]]], [[[-4.0]], [[6.0]]], [[[0.5]], [[-1.0]]]]> : tensor<3x2x1x1xf32>
  %mean = nn.constant dense<[1.0, 2.0, -1.0]> : tensor<3xf32>
  %variance = nn.constant dense<[0.75, 3.75, 0.0]> : tensor<3xf32>
  %gamma = nn.constant dense<[2.0, -1.0, 1.5]> : tensor<3xf32>
  %beta = nn.constant dense<[0.5, -1.0, 2.0]> : tensor<3xf32>
  %conv = nn.conv %x, %w : (tensor<1x2x4x4xf32>, tensor<3x2x1x1xf32>) -> tensor<1x3x4x4xf32>
  %y = nn.batch_norm %conv mean = %mean variance = %variance gamma = %gamma beta = %beta epsilon = 0.25
      : (tensor<1x3x4x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x3x4x4xf32>
  return %y : tensor<1x3x4x4xf32>
}
