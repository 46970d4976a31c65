module {
  func.func @integers(%arg0: tensor<?x4x8x8xui8>, %arg1: tensor<6x2x3x3xi8>, %arg2: tensor<8x5xi8>) -> (tensor<?x6x3x8xi32>, tensor<?x6x8x8xi32>, tensor<?x4x8x5xi32>) {
    %0 = nn.integer_conv %arg0, %arg1 groups = 2 strides = [2, 1] dilations = [2, 1] pads = [1, 1, 1, 1] : (tensor<?x4x8x8xui8>, tensor<6x2x3x3xi8>) -> tensor<?x6x3x8xi32>
    %1 = nn.integer_conv %arg0, %arg1 groups = 2 padding = same_upper : (tensor<?x4x8x8xui8>, tensor<6x2x3x3xi8>) -> tensor<?x6x8x8xi32>
    %2 = nn.integer_matmul %arg0, %arg2 : (tensor<?x4x8x8xui8>, tensor<8x5xi8>) -> tensor<?x4x8x5xi32>
    return %0, %1, %2 : tensor<?x6x3x8xi32>, tensor<?x6x8x8xi32>, tensor<?x4x8x5xi32>
  }
}

