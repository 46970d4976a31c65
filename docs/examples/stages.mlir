// The model that docs/architecture.md and docs/codegen.md follow: a 1x1 convolution, a batch norm, a
// sigmoid as nn-translate imports it from ONNX, and a mean over the pixels. @main runs it on one image.
func.func @model(%x: tensor<1x2x4x4xf32>) -> tensor<1x4xf32> attributes {onnx.opset = 21 : i64} {
  %w = nn.constant dense<[[[[1.0]], [[2.0]]], [[[-4.0]], [[6.0]]], [[[0.5]], [[-1.0]]], [[[3.0]], [[0.0]]]]> : tensor<4x2x1x1xf32>
  %mean = nn.constant dense<[1.0, 2.0, -1.0, 0.0]> : tensor<4xf32>
  %variance = nn.constant dense<[0.75, 3.75, 0.0, 0.75]> : tensor<4xf32>
  %gamma = nn.constant dense<[2.0, -1.0, 1.5, 1.0]> : tensor<4xf32>
  %beta = nn.constant dense<[0.5, -1.0, 2.0, -3.0]> : tensor<4xf32>
  %conv = nn.conv %x, %w : (tensor<1x2x4x4xf32>, tensor<4x2x1x1xf32>) -> tensor<1x4x4x4xf32>
  %norm = nn.batch_norm %conv mean = %mean variance = %variance gamma = %gamma beta = %beta epsilon = 0.25
      : (tensor<1x4x4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
  %gate = nn.opaque "Sigmoid"(%norm) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %y = nn.mean %gate axes = [2, 3] : (tensor<1x4x4x4xf32>) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %ones = arith.constant dense<1.0> : tensor<1x2x4x4xf32>
  %y = call @model(%ones) : (tensor<1x2x4x4xf32>) -> tensor<1x4xf32>
  %any = tensor.cast %y : tensor<1x4xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
