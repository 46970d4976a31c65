module {
  func.func @composites(%arg0: tensor<2x6x4xf32>, %arg1: tensor<6xf32>, %arg2: tensor<4xf32>, %arg3: tensor<2x6x4xi8>, %arg4: tensor<4xi8>) {
    %0 = nn.softmax %arg0 axes = [1, 2] : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
    %1 = nn.log_softmax %arg0 axes = [0] : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
    %2 = nn.layer_norm %arg0, %arg2, %arg2 axis = 2 epsilon = 5.000000e-01 : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
    %3 = nn.layer_norm %arg0, %arg2 axis = 1 : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
    %4 = nn.rms_norm %arg0, %arg2 axis = 2 epsilon = 2.500000e-01 : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
    %5 = nn.group_norm %arg0, %arg1, %arg1 groups = 3 epsilon = 5.000000e-01 : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
    %6 = nn.instance_norm %arg0, %arg1, %arg1 epsilon = 5.000000e-01 : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
    %7 = nn.resize %arg0 axes = [2] scales = [2.000000e+00] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %8 = nn.resize %arg0 axes = [1, 2] mode = linear coordinates = half_pixel_symmetric aspect_ratio = not_larger sizes = [3, 3] antialias : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %9 = nn.resize %arg0 axes = [1, 2] mode = cubic coordinates = pytorch_half_pixel aspect_ratio = not_smaller sizes = [3, 3] cubic_coefficient = -5.000000e-01 exclude_outside : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %10 = nn.resize %arg0 axes = [2] coordinates = align_corners nearest = round_prefer_ceil sizes = [7] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %11 = nn.resize %arg0 axes = [2] coordinates = asymmetric nearest = ceil_if_shrinking scales = [5.000000e-01] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %12 = nn.resize %arg0 axes = [2] coordinates = tf_half_pixel_for_nn nearest = floor scales = [1.500000e+00] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %13 = nn.resize %arg0 axes = [2] coordinates = tf_crop_and_resize nearest = ceil sizes = [7] roi = [2.500000e-01, 1.500000e+00] extrapolation = 2.000000e+00 : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
    %14 = nn.quantize %arg0, %arg2, %arg4 axis = 2 : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<4xi8>) -> tensor<2x6x4xi8>
    %15 = nn.quantize %arg0, %arg1 : (tensor<2x6x4xf32>, tensor<6xf32>) -> tensor<2x6x4xi8>
    %16 = nn.dequantize %arg3, %arg2, %arg4 axis = 2 : (tensor<2x6x4xi8>, tensor<4xf32>, tensor<4xi8>) -> tensor<2x6x4xf32>
    %17 = nn.dequantize %arg3, %arg1 : (tensor<2x6x4xi8>, tensor<6xf32>) -> tensor<2x6x4xf32>
    return
  }
}

