module {
  func.func @convolutions(%arg0: tensor<1x4x6x6xf32>, %arg1: tensor<1x6x6x4xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4x2x3x3xf32>, %arg4: tensor<4x3x3x2xf32>, %arg5: tensor<3x3x2x4xf32>, %arg6: tensor<3x3x4x2xf32>, %arg7: tensor<1x3x3x8xf32>) -> (tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) {
    %0 = nn.conv %arg0, %arg3, %arg2 groups = 2 strides = [2, 1] dilations = [1, 2] pads = [0, 1, 2, 3] rounding = ceil activation = relu : (tensor<1x4x6x6xf32>, tensor<4x2x3x3xf32>, tensor<4xf32>) -> tensor<?x?x?x?xf32>
    %1 = nn.conv %arg1, %arg4 layout = channels_last filter_layout = ohwi groups = 2 padding = valid activation = relu6 : (tensor<1x6x6x4xf32>, tensor<4x3x3x2xf32>) -> tensor<?x?x?x?xf32>
    %2 = nn.conv %arg1, %arg5 layout = channels_last filter_layout = hwio groups = 2 padding = same_upper activation = relu_n1_to_1 : (tensor<1x6x6x4xf32>, tensor<3x3x2x4xf32>) -> tensor<?x?x?x?xf32>
    %3 = nn.conv %arg1, %arg6 layout = channels_last filter_layout = hwim padding = same_lower activation = tanh : (tensor<1x6x6x4xf32>, tensor<3x3x4x2xf32>) -> tensor<?x?x?x?xf32>
    %4 = nn.conv %arg1, %arg7 layout = channels_last filter_layout = "1hwo" : (tensor<1x6x6x4xf32>, tensor<1x3x3x8xf32>) -> tensor<?x?x?x?xf32>
    %5 = nn.conv_transpose %arg0, %arg3, %arg2 groups = 2 strides = [2, 3] dilations = [1, 2] pads = [1, 0, 0, 1] output_padding = [1, 2] activation = relu : (tensor<1x4x6x6xf32>, tensor<4x2x3x3xf32>, tensor<4xf32>) -> tensor<?x?x?x?xf32>
    %6 = nn.conv_transpose %arg1, %arg5 layout = channels_last filter_layout = hwoi padding = same_upper : (tensor<1x6x6x4xf32>, tensor<3x3x2x4xf32>) -> tensor<?x?x?x?xf32>
    return %0, %1, %2, %3, %4, %5, %6 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>
  }
  func.func @layers(%arg0: tensor<1x4x6x6xf32>, %arg1: tensor<1x6x6x4xf32>, %arg2: tensor<4x4xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4x2xf16>, %arg5: tensor<4xf64>) -> (tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x2xf16>, tensor<1x4x6x6xf32>, tensor<?x?x?x?xf32>) {
    %0 = nn.max_pool %arg1 kernel = [2, 3] layout = channels_last strides = [2, 2] dilations = [1, 2] pads = [1, 0, 0, 1] rounding = onnx : (tensor<1x6x6x4xf32>) -> tensor<?x?x?x?xf32>
    %1 = nn.avg_pool %arg0 kernel = [2, 2] strides = [2, 2] dilations = [1, 2] pads = [1, 1, 0, 0] rounding = ceil count_padding : (tensor<1x4x6x6xf32>) -> tensor<?x?x?x?xf32>
    %2 = nn.avg_pool %arg1 kernel = [2, 2] layout = channels_last padding = same_lower : (tensor<1x6x6x4xf32>) -> tensor<?x?x?x?xf32>
    %3 = nn.mean %arg0 axes = [2, 3] keep_dims : (tensor<1x4x6x6xf32>) -> tensor<?x?x?x?xf32>
    %4 = nn.matmul %arg2, %arg2 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = nn.dense %arg2, %arg2, %arg3 alpha = 5.000000e-01 beta = -2.000000e+00 activation = tanh transpose_input transpose_weights : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %6 = nn.batch_norm %arg4 mean = %arg3 variance = %arg3 gamma = %arg5 beta = %arg5 axis = 0 epsilon = 1.000000e-03 rescale_factor = 2.000000e+00 : (tensor<4x2xf16>, tensor<4xf32>, tensor<4xf32>, tensor<4xf64>, tensor<4xf64>) -> tensor<4x2xf16>
    %7 = nn.batch_norm %arg0 mean = %arg3 variance = %arg3 : (tensor<1x4x6x6xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x6x6xf32>
    return %0, %1, %3, %4, %5, %6, %7, %2 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x2xf16>, tensor<1x4x6x6xf32>, tensor<?x?x?x?xf32>
  }
  func.func @elementwise(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>) -> tensor<4x4xbf16> {
    %0 = nn.add %arg0, %arg1 activation = relu : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %1 = nn.sub %arg1, %0 activation = relu6 : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = nn.mul %1, %arg1 activation = tanh : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %3 = nn.div %2, %arg1 activation = relu_n1_to_1 : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %4 = nn.bias_add %3, %arg1 layout = channels_last : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %5 = nn.add_n %4, %arg0, %arg0 bias = %arg1 layout = channels_last activation = relu : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %6 = nn.relu %5 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %7 = nn.relu6 %6 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %8 = nn.relu_n1_to_1 %7 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %9 = nn.tanh %8 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %10 = nn.sqrt %9 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %11 = nn.rsqrt %10 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %12 = nn.reciprocal %11 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %13 = nn.neg %12 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %14 = nn.leaky_relu %13 alpha = 2.500000e-01 : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %15 = nn.cast %14 : (tensor<4x4xf32>) -> tensor<4x4xbf16>
    return %15 : tensor<4x4xbf16>
  }
  func.func @data(%arg0: tensor<4x4xf32> {nn.name = "input"}) -> (tensor<*xf32> {nn.name = "output"}, tensor<2xui8>) {
    %0 = nn.constant dense<[1, 255]> : tensor<2xui8>
    %1 = nn.constant dense_resource<weights> : tensor<2xf32>
    %2 = nn.transpose %arg0 permutation = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = nn.reshape %2 shape = [-1] : (tensor<4x4xf32>) -> tensor<?xf32>
    %4 = nn.concat %3, %1 axis = 0 : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
    %5:2 = nn.split %4 axis = 0 sizes = [15, 3] : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
    %6 = nn.slice %5#0 axes = [0] starts = [-1] ends = [2] steps = [-2] : (tensor<?xf32>) -> tensor<?xf32>
    %7 = nn.pad %6 pads = [1, 2] value = 5.000000e-01 : (tensor<?xf32>) -> tensor<?xf32>
    %8 = nn.pad %7 pads = [1, 0] mode = reflect : (tensor<?xf32>) -> tensor<?xf32>
    %9 = nn.pad %8 pads = [0, 1] mode = edge : (tensor<?xf32>) -> tensor<?xf32>
    %10 = nn.pad %9 pads = [1, 1] mode = wrap : (tensor<?xf32>) -> tensor<?xf32>
    %11 = nn.opaque "Custom" domain "org.example" (%10) with {level = 3 : i64} : (tensor<?xf32>) -> tensor<?xf32> bodies {
      nn.yield %10 : tensor<?xf32>
    }
    %12 = nn.identity %11 : (tensor<?xf32>) -> tensor<*xf32>
    return %12, %0 : tensor<*xf32>, tensor<2xui8>
  }
  func.func @general(%arg0: tensor<4xf32>, %arg1: tensor<2xi64>) {
    %0 = nn.apply abs %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %1 = nn.apply floor %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %2 = nn.apply ceil %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %3 = nn.apply round %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %4 = nn.apply exp %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %5 = nn.apply log %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %6 = nn.apply log1p %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %7 = nn.apply erf %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %8 = nn.apply sigmoid %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %9 = nn.apply sin %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %10 = nn.apply cos %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %11 = nn.apply tan %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %12 = nn.apply asin %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %13 = nn.apply acos %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %14 = nn.apply atan %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %15 = nn.apply sinh %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %16 = nn.apply cosh %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %17 = nn.combine min %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %18 = nn.combine max %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %19 = nn.combine pow %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %20 = nn.combine rem %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %21 = nn.compare eq %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %22 = nn.compare ne %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %23 = nn.compare lt %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %24 = nn.compare le %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %25 = nn.select %24, %arg0, %arg0 : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %26 = nn.reduce sum %arg0 axes = [0] keep_dims : (tensor<4xf32>) -> tensor<1xf32>
    %27 = nn.reduce product %arg0 axes = [0] keep_dims : (tensor<4xf32>) -> tensor<1xf32>
    %28 = nn.reduce min %arg0 axes = [0] keep_dims : (tensor<4xf32>) -> tensor<1xf32>
    %29 = nn.reduce max %arg0 axes = [0] keep_dims : (tensor<4xf32>) -> tensor<1xf32>
    %30 = nn.broadcast %arg0 shape = [4, 4] : (tensor<4xf32>) -> tensor<4x4xf32>
    %31 = nn.gather %arg0, %arg1 axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
    %values, %indices = nn.top_k %arg0 axis = 0 k = 2 smallest : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi64>)
    return
  }
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F00000040"
    }
  }
#-}

