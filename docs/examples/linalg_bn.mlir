// A batch norm and a ReLU in one generic, after a convolution. The filter becomes
// [2, -3] and the bias [-1, 7]; the generic keeps only its ReLU.
#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>
func.func @main(%x: tensor<1x1x4x4xf32>) -> tensor<1x2x4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %filter = arith.constant dense<[[[[4.0]]], [[[3.0]]]]> : tensor<2x1x1x1xf32>
  %mean = arith.constant dense<[2.0, 7.0]> : tensor<2xf32>
  %variance = arith.constant dense<[4.0, 1.0]> : tensor<2xf32>
  %gamma = arith.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<1x2x4x4xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
  %conv = linalg.conv_2d_nchw_fchw ins(%x, %filter : tensor<1x1x4x4xf32>, tensor<2x1x1x1xf32>)
      outs(%init : tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #channel, #channel, #channel, #all],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%conv, %mean, %variance, %gamma
          : tensor<1x2x4x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      outs(%empty : tensor<1x2x4x4xf32>) {
  ^bb0(%a: f32, %m: f32, %v: f32, %g: f32, %out: f32):
    %0 = arith.subf %a, %m : f32
    %1 = math.rsqrt %v : f32
    %2 = arith.mulf %0, %1 : f32
    %3 = arith.mulf %2, %g : f32
    %4 = arith.maximumf %3, %zero : f32
    linalg.yield %4 : f32
  } -> tensor<1x2x4x4xf32>
  return %y : tensor<1x2x4x4xf32>
}
