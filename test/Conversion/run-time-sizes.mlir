// The ops with sizes for operands give what the reference gives, and their arithmetic is scalar.
// RUN: %S/Inputs/run-stock.sh %s
// RUN: nn-opt %s --convert-nn-to-linalg --cse | FileCheck %s

!n = tensor<i64>
!x = tensor<?x3x?xf32>

// CHECK-LABEL: func @arithmetic
// CHECK-NOT: linalg
// CHECK: arith.muli
// CHECK-NOT: linalg
// CHECK: tensor.from_elements %{{.*}}, %{{.*}} : tensor<2xi64>
func.func @arithmetic(%x: !x, %list: tensor<2x2xi64>) -> tensor<2xi64> {
  %b = nn.size %x axis = 0 : !x
  %w = nn.size %x axis = 2 : !x
  %k = nn.extract %list index = 2 : (tensor<2x2xi64>) -> !n
  %area = nn.mul %b, %w : (!n, !n) -> !n
  %more = nn.add %area, %k : (!n, !n) -> !n
  %both = nn.from_elements %b, %more : (!n, !n) -> tensor<2xi64>
  return %both : tensor<2xi64>
}

// CHECK-LABEL: func @moves
// The reshape keeps the number of elements at every size.
// CHECK-NOT: cf.assert
// CHECK: tensor.reshape
// CHECK: tensor.extract_slice
// CHECK: cf.assert {{.*}} "nn.dynamic_slice reads past the end of input 0"
// CHECK: tensor.pad
// CHECK: cf.assert {{.*}} "nn.dynamic_pad reads from axis 2 of input 0, which is empty"
func.func @moves(%x: !x, %fill: tensor<f32>) -> (tensor<?x?x3xf32>, !x, !x, !x, !x, tensor<?xi64>, tensor<?x?x3x?xf32>) {
  %zero = nn.constant dense<0> : !n
  %one = nn.constant dense<1> : !n
  %back = nn.constant dense<-2> : !n
  %three = nn.constant dense<3> : !n
  %b = nn.size %x axis = 0 : !x
  %w = nn.size %x axis = 2 : !x
  %last = nn.sub %w, %one : (!n, !n) -> !n
  %third = nn.div %w, %three : (!n, !n) -> !n
  %turned = nn.dynamic_reshape %x shape = [%w, %b, %three] : (!x) -> tensor<?x?x3xf32>
  %part = nn.dynamic_slice %x axis = 2 start = %b count = %third step = %one : (!x) -> !x
  %mirror = nn.dynamic_slice %x axis = 2 start = %last count = %third step = %back : (!x) -> !x
  %filled = nn.dynamic_pad %x, %fill pads = [%zero, %zero, %b, %one, %zero, %third] : (!x, tensor<f32>) -> !x
  %wrapped = nn.dynamic_pad %x, %fill pads = [%zero, %zero, %w, %zero, %zero, %b] mode = reflect : (!x, tensor<f32>) -> !x
  %steps = nn.iota %w : tensor<?xi64>
  %wide = nn.dynamic_broadcast %x shape = [%third, %one, %three, %w] : (!x) -> tensor<?x?x3x?xf32>
  return %turned, %part, %mirror, %filled, %wrapped, %steps, %wide
      : tensor<?x?x3xf32>, !x, !x, !x, !x, tensor<?xi64>, tensor<?x?x3x?xf32>
}

// CHECK-LABEL: func @checked
// CHECK: linalg.reduce { arith.andi }
// CHECK: cf.assert {{.*}} "too large"
func.func @checked(%i: tensor<?xi64>) -> tensor<?xi64> {
  %limit = nn.constant dense<100> : !n
  %fits = nn.compare lt %i, %limit : (tensor<?xi64>, !n) -> tensor<?xi1>
  nn.assert %fits, "too large" : tensor<?xi1>
  return %i : tensor<?xi64>
}

// Sizes with one name, and those that follow from them, are equal.
// CHECK-LABEL: func @equal_sizes
// CHECK-NOT: cf.assert
// CHECK-NOT: tensor.extract
func.func @equal_sizes(%x: !x {onnx.dim_names = ["n", "", "w"]}, %y: !x {onnx.dim_names = ["n", "", "w"]}) -> !x {
  %wide = nn.pad %y pads = [0, 0, 1, 0, 0, 1] : (!x) -> !x
  %pooled = nn.max_pool %wide kernel = [3] : (!x) -> !x
  %sum = nn.add %x, %pooled : (!x, !x) -> !x
  return %sum : !x
}

// CHECK-LABEL: func @open_sizes
// CHECK: arith.maxui
// CHECK: cf.assert {{.*}} "nn.add cannot broadcast input 'a'"
// CHECK: arith.select
// CHECK: tensor.extract
// CHECK: cf.assert {{.*}} "nn.add cannot broadcast input 'b'"
func.func @open_sizes(%x: tensor<?xf32> {nn.name = "a"}, %y: tensor<?xf32> {nn.name = "b"}) -> tensor<?xf32> {
  %sum = nn.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}

// CHECK-LABEL: func @running
// CHECK: scf.for
func.func @running(%x: !x, %i: tensor<?xui8>) -> (!x, !x, tensor<?xui8>) {
  %sums = nn.accumulate %x axis = 2 : (!x) -> !x
  %products = nn.accumulate %x axis = 1 product : (!x) -> !x
  %wrapped = nn.accumulate %i axis = 0 : (tensor<?xui8>) -> tensor<?xui8>
  return %sums, %products, %wrapped : !x, !x, tensor<?xui8>
}

// A whole factor repeats elements, with no gather and no check.
// CHECK-LABEL: func @repeated
// CHECK-NOT: {{cf.assert|tensor.extract |tensor.reshape}}
// CHECK: return
func.func @repeated(%x: tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32> {
  %y = nn.resize %x axes = [2, 3] scales = [2.0, 3.0] : (tensor<?x3x?x?xf32>) -> tensor<?x3x?x?xf32>
  return %y : tensor<?x3x?x?xf32>
}

func.func @resampled(%x: !x) -> (!x, !x, tensor<?x3x4xf32>, !x, !x, tensor<?x?x?xf32>) {
  %a = nn.resize %x axes = [2] scales = [0.3333333333] nearest = floor coordinates = asymmetric : (!x) -> !x
  %b = nn.resize %x axes = [0, 2] scales = [1.5, 0.5] mode = cubic exclude_outside : (!x) -> !x
  %c = nn.resize %x axes = [2] sizes = [4] mode = linear antialias : (!x) -> tensor<?x3x4xf32>
  %d = nn.resize %x axes = [2] scales = [1.7] mode = linear coordinates = half_pixel_symmetric : (!x) -> !x
  %e = nn.resize %x axes = [2] scales = [2.0] roi = [-0.2, 0.9] coordinates = tf_crop_and_resize extrapolation = 7.0 : (!x) -> !x
  %f = nn.resize %x axes = [1, 2] sizes = [5, 7] aspect_ratio = not_smaller mode = linear : (!x) -> tensor<?x?x?xf32>
  return %a, %b, %c, %d, %e, %f : !x, !x, tensor<?x3x4xf32>, !x, !x, tensor<?x?x?xf32>
}
