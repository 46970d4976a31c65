// Caffe writes a batch norm as two layers. BatchNorm holds sums and the factor
// that turns them into a mean and a variance; Scale holds gamma and beta.
//
//   nn-opt --nn-fuse caffe_bn_scale.mlir
//
// leaves one convolution with the weights [3, -2] and the bias [-0.5, -9].
!y = tensor<1x2x3x3xf32>
func.func @main(%x: tensor<1x1x3x3xf32>) -> !y {
  %w = nn.constant dense<[[[[2.0]]], [[[-1.0]]]]> : tensor<2x1x1x1xf32>
  %b = nn.constant dense<[1.0, 0.0]> : tensor<2xf32>
  %mean = nn.constant dense<[4.0, 8.0]> : tensor<2xf32>
  %variance = nn.constant dense<[8.0, 32.0]> : tensor<2xf32>
  %gamma = nn.constant dense<[[[3.0]], [[8.0]]]> : tensor<2x1x1xf32>
  %beta = nn.constant dense<[[[1.0]], [[-1.0]]]> : tensor<2x1x1xf32>
  %conv = nn.conv %x, %w, %b : (tensor<1x1x3x3xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>) -> !y
  %norm = nn.batch_norm %conv mean = %mean variance = %variance epsilon = 0.0 rescale_factor = 2.0
      : (!y, tensor<2xf32>, tensor<2xf32>) -> !y
  %scaled = nn.mul %norm, %gamma : (!y, tensor<2x1x1xf32>) -> !y
  %y = nn.add %scaled, %beta : (!y, tensor<2x1x1xf32>) -> !y
  return %y : !y
}
