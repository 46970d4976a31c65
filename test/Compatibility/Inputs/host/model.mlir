// A shift before the convolution and a scale after it both go into it. The filter
// becomes [[[2, -2, 1.5]], [[8, -5, 3]]], and the bias [12, -8, 5].
func.func @main(%x: tensor<3x1xf32>) -> tensor<2x3xf32> {
  %one = arith.constant dense<1.0> : tensor<3x1xf32>
  %filter = arith.constant dense<[[[1.0, 2.0, 3.0]], [[4.0, 5.0, 6.0]]]> : tensor<2x1x3xf32>
  %bias = arith.constant dense<1.0> : tensor<3xf32>
  %scale = arith.constant dense<[[2.0, -1.0, 0.5], [2.0, -1.0, 0.5]]> : tensor<2x3xf32>
  %0 = arith.addf %x, %one : tensor<3x1xf32>
  %1 = toy.conv %0, %filter, %bias
      : (tensor<3x1xf32>, tensor<2x1x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %2 = arith.mulf %1, %scale : tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}
