module {
  func.func @control(%arg0: tensor<i64>, %arg1: tensor<i1>, %arg2: tensor<3xf32>, %arg3: tensor<?x3xf32>) {
    %0 = nn.if %arg1 : (tensor<i1>) -> tensor<3xf32> {
      nn.give %arg2 : tensor<3xf32>
    } else {
      nn.give %arg2 : tensor<3xf32>
    }
    %1:2 = nn.loop %arg0, %arg1, %arg2 : (tensor<i64>, tensor<i1>, tensor<3xf32>) -> (tensor<3xf32>, tensor<?xi64>) {
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<3xf32>):
      nn.give %arg1, %arg5, %arg4 : tensor<i1>, tensor<3xf32>, tensor<i64>
    }
    %2 = nn.scan %arg2, %arg3 states = 1 reverse : (tensor<3xf32>, tensor<?x3xf32>) -> tensor<3xf32> {
    ^bb0(%arg4: tensor<3xf32>, %arg5: tensor<3xf32>):
      nn.give %arg5 : tensor<3xf32>
    }
    return
  }
  func.func @selections(%arg0: tensor<9x4xf32>, %arg1: tensor<9x1xi64>, %arg2: tensor<9x1xf32>, %arg3: tensor<i64>, %arg4: tensor<f32>, %arg5: tensor<1x4x4xf32>) {
    %0 = nn.non_zero %arg0 : (tensor<9x4xf32>) -> tensor<2x?xi64>
    %first, %inverse, %counts = nn.unique %arg0 : (tensor<9x4xf32>) -> (tensor<?xi64>, tensor<9xi64>, tensor<?xi64>)
    %1 = nn.non_max_suppression %arg5, %arg5, %arg3, %arg4, %arg4 : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<i64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
    %values, %indices = nn.dynamic_top_k %arg0, %arg3 axis = 1 smallest : (tensor<9x4xf32>, tensor<i64>) -> (tensor<9x?xf32>, tensor<9x?xi64>)
    %2 = nn.scatter %arg0, %arg1, %arg0 : (tensor<9x4xf32>, tensor<9x1xi64>, tensor<9x4xf32>) -> tensor<9x4xf32>
    %3 = nn.scatter %arg0, %arg1, %arg2 axis = 1 reduction = sum : (tensor<9x4xf32>, tensor<9x1xi64>, tensor<9x1xf32>) -> tensor<9x4xf32>
    return
  }
}

