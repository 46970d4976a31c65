// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-find-attention -o %t
// RUN: FileCheck %s < %t
// RUN: nn-opt %t --cpu-fuse --cpu-select-schedule | FileCheck %s --check-prefix=SCHEDULE

// The keys are read where they are, without the copy that a matmul needs. The mask is the same for all heads.
// CHECK-NOT:  cpu.contraction
// CHECK:      cpu.attention {{ *}}[3, 20] keys {{ *}}30 depth 12 width 10 query {
// CHECK-NEXT:   cpu.load %in{{.*}} <sizes [3, 20, 12] strides [240, 12, 1]>
// CHECK:      } score {
// CHECK-NEXT: ^bb0(%[[PRODUCT:.*]]: f32):
// CHECK-NEXT:   %[[BIAS:.*]] = cpu.load %in{{.*}} <sizes [3, 30, 20] strides [0, 1, 30]>
// CHECK-NEXT:   arith.addf %[[PRODUCT]], %[[BIAS]]
// CHECK:      } key {
// CHECK-NEXT:   cpu.load %in{{.*}} <sizes [3, 30, 12] strides [360, 12, 1]>
// CHECK:      } value {
// CHECK-NEXT:   cpu.load %in{{.*}} <sizes [3, 30, 10] strides [300, 10, 1]>
// CHECK:      ^bb0(%[[SUM:.*]]: f32, %{{.*}}: f32):
// CHECK:        arith.divf %[[SUM]]
// CHECK-NOT:  cpu.reduce

// SCHEDULE: schedule #cpu.online<rows = {{[0-9]+}}, vectors = {{[0-9]+}}, lanes = 8, keys = {{[0-9]+}}, block = 8>
func.func @masked(%q: tensor<3x20x12xf32>, %k: tensor<3x30x12xf32>, %v: tensor<3x30x10xf32>, %mask: tensor<20x30xf32>)
    -> tensor<3x20x10xf32> {
  %flipped = tensor.empty() : tensor<3x12x30xf32>
  %keys = linalg.transpose ins(%k : tensor<3x30x12xf32>) outs(%flipped : tensor<3x12x30xf32>) permutation = [0, 2, 1]
  %zeros = arith.constant dense<0.0> : tensor<3x20x30xf32>
  %products = linalg.batch_matmul ins(%q, %keys : tensor<3x20x12xf32>, tensor<3x12x30xf32>)
      outs(%zeros : tensor<3x20x30xf32>) -> tensor<3x20x30xf32>
  %masks = linalg.broadcast ins(%mask : tensor<20x30xf32>) outs(%zeros : tensor<3x20x30xf32>) dimensions = [0]
  %scores = arith.addf %products, %masks : tensor<3x20x30xf32>
  %weights = linalg.softmax dimension(2) ins(%scores : tensor<3x20x30xf32>) outs(%zeros : tensor<3x20x30xf32>)
      -> tensor<3x20x30xf32>
  %start = arith.constant dense<0.0> : tensor<3x20x10xf32>
  %y = linalg.batch_matmul ins(%weights, %v : tensor<3x20x30xf32>, tensor<3x30x10xf32>)
      outs(%start : tensor<3x20x10xf32>) -> tensor<3x20x10xf32>
  return %y : tensor<3x20x10xf32>
}
