// A dense layer and a ReLU on any number of rows, for docs/codegen.md.
func.func @model(%x: tensor<?x2xf32>) -> tensor<?x4xf32> {
  %w = nn.constant dense<[[1.0, -4.0, 0.5, 3.0], [2.0, 6.0, -1.0, 0.0]]> : tensor<2x4xf32>
  %product = nn.matmul %x, %w : (tensor<?x2xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
  %y = nn.relu %product : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
