module {
  func.func @sizes(%arg0: tensor<?x3xf32>, %arg1: tensor<2xi64>, %arg2: tensor<f32>, %arg3: tensor<?xi1>) -> tensor<?x?xf32> {
    %0 = nn.size %arg0 axis = 0 : tensor<?x3xf32>
    %1 = nn.extract %arg1 index = 1 : (tensor<2xi64>) -> tensor<i64>
    %2 = nn.from_elements %0, %1 : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %3 = nn.iota %0 : tensor<?xi64>
    %4 = nn.dynamic_reshape %arg0 shape = [%1, %0] : (tensor<?x3xf32>) -> tensor<?x?xf32>
    %5 = nn.dynamic_broadcast %4 shape = [%0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
    %6 = nn.dynamic_slice %5 axis = 1 start = %0 count = %1 step = %1 : (tensor<?x?xf32>) -> tensor<?x?xf32>
    %7 = nn.dynamic_pad %6, %arg2 pads = [%0, %1, %0, %1] mode = edge : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
    %8 = nn.accumulate %7 axis = 1 product : (tensor<?x?xf32>) -> tensor<?x?xf32>
    nn.assert %arg3, "it does not hold" : tensor<?xi1>
    return %7 : tensor<?x?xf32>
  }
}

