// The decomposition of each composite op gives the values of its reference evaluation.
// RUN: nn-compare %s --passes=nn-decompose %if codegen %{ --compiled %}
// RUN: %S/Inputs/run-stock.sh %s
// RUN: %S/Inputs/run-stock.sh %s nn-test-host --test-lower

!x = tensor<?x6x?x3xf32>
!c = tensor<6xf32>

func.func @softmax(%x: !x) -> (!x, !x, !x, !x) {
  %0 = nn.softmax %x axes = [3] : (!x) -> !x
  %1 = nn.softmax %x axes = [2, 0] : (!x) -> !x
  %2 = nn.log_softmax %x axes = [1] : (!x) -> !x
  %3 = nn.log_softmax %x axes = [2, 3] : (!x) -> !x
  return %0, %1, %2, %3 : !x, !x, !x, !x
}

func.func @norms(%x: !x, %scale: !c, %bias: !c, %two: tensor<2xf32>, %last: tensor<3xf32>,
                 %wide: tensor<6x1x3xf64>) -> (!x, !x, !x, !x, !x, !x) {
  %0 = nn.layer_norm %x, %last axis = 3 epsilon = 0.1 : (!x, tensor<3xf32>) -> !x
  %1 = nn.layer_norm %x, %wide, %last axis = 1 : (!x, tensor<6x1x3xf64>, tensor<3xf32>) -> !x
  %2 = nn.rms_norm %x, %last axis = 2 epsilon = 0.5 : (!x, tensor<3xf32>) -> !x
  %3 = nn.instance_norm %x, %scale, %bias epsilon = 0.5 : (!x, !c, !c) -> !x
  %4 = nn.group_norm %x, %scale, %bias groups = 2 : (!x, !c, !c) -> !x
  %5 = nn.group_norm %x, %two, %two groups = 2 : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  return %0, %1, %2, %3, %4, %5 : !x, !x, !x, !x, !x, !x
}

!any = tensor<?x?x?x?xf32>
func.func @resize(%x: !x) -> (!any, !any, !any, !any, !any) {
  %0 = nn.resize %x axes = [2, 3] scales = [3.0, 2.0] : (!x) -> !any
  %1 = nn.resize %x axes = [1, 3] mode = linear coordinates = align_corners sizes = [4, 7] : (!x) -> !any
  %2 = nn.resize %x axes = [1] mode = cubic scales = [0.6] cubic_coefficient = -0.5 antialias exclude_outside : (!x) -> !any
  %3 = nn.resize %x axes = [3, 1] mode = linear aspect_ratio = not_larger sizes = [5, 5] : (!x) -> !any
  %4 = nn.resize %x axes = [1] coordinates = tf_crop_and_resize sizes = [5] roi = [0.3, 1.4] extrapolation = 9.0 : (!x) -> !any
  return %0, %1, %2, %3, %4 : !any, !any, !any, !any, !any
}

func.func @resize_integers(%x: tensor<2x5xui8>) -> (tensor<2x10xui8>, tensor<2x7xui8>) {
  %0 = nn.resize %x axes = [1] mode = linear scales = [2.0] : (tensor<2x5xui8>) -> tensor<2x10xui8>
  %1 = nn.resize %x axes = [1] sizes = [7] : (tensor<2x5xui8>) -> tensor<2x7xui8>
  return %0, %1 : tensor<2x10xui8>, tensor<2x7xui8>
}

// The small scales saturate.
func.func @quantization(%x: tensor<?x3x4xf32>, %q: tensor<?x3x4xui8>)
    -> (tensor<?x3x4xi8>, tensor<?x3x4xui8>, tensor<?x3x4xf32>, tensor<?x3x4xf32>) {
  %one = nn.constant dense<0.005> : tensor<1xf32>
  %scales = nn.constant dense<[0.5, -0.25, 0.01]> : tensor<3xf32>
  %signed = nn.constant dense<[3, -5, 100]> : tensor<3xi8>
  %unsigned = nn.constant dense<[3, 128, 255]> : tensor<3xui8>
  %0 = nn.quantize %x, %scales, %signed : (tensor<?x3x4xf32>, tensor<3xf32>, tensor<3xi8>) -> tensor<?x3x4xi8>
  %1 = nn.quantize %x, %one axis = 7 : (tensor<?x3x4xf32>, tensor<1xf32>) -> tensor<?x3x4xui8>
  %2 = nn.dequantize %q, %scales, %unsigned : (tensor<?x3x4xui8>, tensor<3xf32>, tensor<3xui8>) -> tensor<?x3x4xf32>
  %3 = nn.dequantize %q, %one : (tensor<?x3x4xui8>, tensor<1xf32>) -> tensor<?x3x4xf32>
  return %0, %1, %2, %3 : tensor<?x3x4xi8>, tensor<?x3x4xui8>, tensor<?x3x4xf32>, tensor<?x3x4xf32>
}
