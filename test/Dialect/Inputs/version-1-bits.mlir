module {
  func.func @bits(%arg0: tensor<2x?xi32>, %arg1: tensor<1xi32>) -> tensor<2x?xf32> {
    %0 = nn.bit_and %arg0, %arg1 : (tensor<2x?xi32>, tensor<1xi32>) -> tensor<2x?xi32>
    %1 = nn.bit_or %0, %arg1 : (tensor<2x?xi32>, tensor<1xi32>) -> tensor<2x?xi32>
    %2 = nn.bit_xor %1, %arg1 : (tensor<2x?xi32>, tensor<1xi32>) -> tensor<2x?xi32>
    %3 = nn.shift_left %2, %arg1 : (tensor<2x?xi32>, tensor<1xi32>) -> tensor<2x?xi32>
    %4 = nn.shift_right %3, %arg1 : (tensor<2x?xi32>, tensor<1xi32>) -> tensor<2x?xi32>
    %5 = nn.bitcast %4 : (tensor<2x?xi32>) -> tensor<2x?xf32>
    return %5 : tensor<2x?xf32>
  }
}

