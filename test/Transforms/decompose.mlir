// RUN: nn-opt %s --nn-decompose | FileCheck %s
// RUN: nn-compare %s --passes=nn-decompose

// CHECK-LABEL: @softmax
// CHECK-NEXT: %[[PEAK:.*]] = nn.reduce max %arg0 axes = [1] keep_dims
// CHECK-NEXT: %[[LOW:.*]] = nn.sub %arg0, %[[PEAK]]
// CHECK-NEXT: %[[POWER:.*]] = nn.apply exp %[[LOW]]
// CHECK: %[[SUM:.*]] = nn.reduce sum %[[POWER]] axes = [1] keep_dims
// CHECK: %[[INVERSE:.*]] = nn.div %{{.*}}, %[[SUM]]
// CHECK-NEXT: %[[Y:.*]] = nn.mul %[[POWER]], %[[INVERSE]]
// CHECK-NEXT: return %[[Y]] : tensor<?x10xf32>
func.func @softmax(%x: tensor<?x10xf32>) -> tensor<?x10xf32> {
  %y = nn.softmax %x axes = [1] : (tensor<?x10xf32>) -> tensor<?x10xf32>
  return %y : tensor<?x10xf32>
}

// The last axes become one, and the declared type stays.
// CHECK-LABEL: @one_row
// CHECK-NEXT: nn.reshape %arg0 shape = [2, 12]
// CHECK: nn.apply log1p
// CHECK: nn.reshape {{.*}} shape = [2, 3, 4]
// CHECK-NEXT: nn.identity {{.*}} -> tensor<?x3x4xf32>
func.func @one_row(%x: tensor<2x3x4xf32>) -> tensor<?x3x4xf32> {
  %y = nn.log_softmax %x axes = [1, 2] : (tensor<2x3x4xf32>) -> tensor<?x3x4xf32>
  return %y : tensor<?x3x4xf32>
}

// CHECK-LABEL: @short_floats
// CHECK-NEXT: %[[WIDE:.*]] = nn.cast %arg0 {{.*}} -> tensor<2x8xf32>
// CHECK-NEXT: nn.mean %[[WIDE]] axes = [1] keep_dims
// CHECK: nn.sqrt {{.*}} -> tensor<2x1xf32>
// CHECK: %[[Y:.*]] = nn.cast {{.*}} -> tensor<2x8xf16>
// CHECK-NEXT: return %[[Y]]
func.func @short_floats(%x: tensor<2x8xf16>, %p: tensor<8xf16>) -> tensor<2x8xf16> {
  %y = nn.layer_norm %x, %p, %p axis = 1 : (tensor<2x8xf16>, tensor<8xf16>, tensor<8xf16>) -> tensor<2x8xf16>
  return %y : tensor<2x8xf16>
}

// CHECK-LABEL: @upsampling
// CHECK-NEXT: nn.reshape %arg0 shape = [1, 3, 4, 1]
// CHECK-NEXT: nn.broadcast
// CHECK-NEXT: nn.reshape {{.*}} shape = [1, 3, 8]
// CHECK-NEXT: return
func.func @upsampling(%x: tensor<1x3x4xf32>) -> tensor<1x3x8xf32> {
  %y = nn.resize %x axes = [1, 2] scales = [1.0, 2.0] : (tensor<1x3x4xf32>) -> tensor<1x3x8xf32>
  return %y : tensor<1x3x8xf32>
}

// Output 9 lies at 6.5.
// CHECK-LABEL: @tie
// CHECK-NEXT: %[[PLACES:.*]] = nn.constant dense<[0, 1, 1, 2, 3, 4, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 12, 13]>
// CHECK-NEXT: nn.gather %arg0, %[[PLACES]] axis = 0
func.func @tie(%x: tensor<14xf32>) -> tensor<19xf32> {
  %y = nn.resize %x axes = [0] sizes = [19] : (tensor<14xf32>) -> tensor<19xf32>
  return %y : tensor<19xf32>
}

// The scale is a little more than a third.
// CHECK-LABEL: @a_third
// CHECK-NEXT: nn.constant dense<[0, 3, 6]>
func.func @a_third(%x: tensor<9xf32>) -> tensor<3xf32> {
  %y = nn.resize %x axes = [0] coordinates = asymmetric nearest = floor scales = [0.33333334]
      : (tensor<9xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @short_quotient
// CHECK: %[[WIDE:.*]] = nn.div {{.*}} -> tensor<500xf32>
// CHECK-NEXT: nn.cast %[[WIDE]] {{.*}} -> tensor<500xf16>
// CHECK: nn.apply round
func.func @short_quotient(%x: tensor<500xf16>) -> tensor<500xi16> {
  %scale = nn.constant dense<0.003> : tensor<f16>
  %y = nn.quantize %x, %scale : (tensor<500xf16>, tensor<f16>) -> tensor<500xi16>
  return %y : tensor<500xi16>
}
