// populateFoldAffinePatterns on linalg and TOSA.
//
// RUN: nn-test-folds %s --test-patterns=sets=affine | FileCheck %s --implicit-check-not='{{nn\.|linalg.generic|tosa.mul|tosa.add}}'

!x = tensor<4x2xf32>
!w = tensor<2x3xf32>
!y = tensor<4x3xf32>
!c = tensor<3xf32>
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

// The product lies outside the loop that holds the affine.
// CHECK-LABEL: @linalg
// CHECK-DAG: %[[W:.*]] = arith.constant dense<{{.}}[2.000000e+00, -1.000000e+00, 1.200000e+01], [-8.000000e+00, -2.500000e+00, -2.400000e+01]]>
// CHECK-DAG: %[[B:.*]] = arith.constant dense<[3.000000e+00, -2.500000e+00, 4.500000e+00]>
// CHECK: %[[INIT:.*]] = linalg.broadcast ins(%[[B]]
// CHECK: %[[Y:.*]] = linalg.matmul ins(%arg0, %[[W]] : {{.*}}) outs(%[[INIT]]
// CHECK: linalg.add ins(%[[Y]],
func.func @linalg(%x: !x, %start: !y, %n: index) -> !y {
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [-4.0, 5.0, -6.0]]> : !w
  %s = arith.constant dense<[2.0, -0.5, 4.0]> : !c
  %t = arith.constant dense<[1.0, -2.0, 0.5]> : !c
  %ones = arith.constant dense<1.0> : !y
  %step = arith.constant 1 : index
  %empty = tensor.empty() : !y
  %0 = linalg.matmul ins(%x, %w : !x, !w) outs(%ones : !y) -> !y
  %sum = scf.for %i = %step to %n step %step iter_args(%partial = %start) -> !y {
    %1 = linalg.generic {indexing_maps = [#all, #column, #column, #all], iterator_types = ["parallel", "parallel"]}
        ins(%0, %s, %t : !y, !c, !c) outs(%empty : !y) {
    ^bb0(%a: f32, %scale: f32, %shift: f32, %out: f32):
      %p = arith.mulf %a, %scale : f32
      %q = arith.addf %p, %shift : f32
      linalg.yield %q : f32
    } -> !y
    %2 = linalg.add ins(%1, %partial : !y, !y) outs(%empty : !y) -> !y
    scf.yield %2 : !y
  }
  return %sum : !y
}

!image = tensor<1x4x4x2xf32>
!filter = tensor<3x1x1x2xf32>
!result = tensor<1x4x4x3xf32>
!k = tensor<1x1x1x3xf32>
!zero = tensor<1xf32>

// CHECK-LABEL: @tosa
// CHECK-DAG: %[[W:.*]] = "tosa.const"() {{.*}}[2.000000e+00, 4.000000e+00]{{.*}}[-1.500000e+00, 2.000000e+00]{{.*}}[2.000000e+01, -2.400000e+01]
// CHECK-DAG: %[[B:.*]] = "tosa.const"() {{.*}}dense<[4.000000e+00, 5.000000e-01, 6.000000e+00]>
// CHECK: %[[Y:.*]] = tosa.conv2d %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @tosa(%x: !image) -> !result {
  %w = "tosa.const"() {values = dense<[[[[1.0, 2.0]]], [[[3.0, -4.0]]], [[[5.0, -6.0]]]]> : !filter} : () -> !filter
  %b = "tosa.const"() {values = dense<[1.0, -2.0, 0.5]> : !c} : () -> !c
  %k = "tosa.const"() {values = dense<[[[[2.0, -0.5, 4.0]]]]> : !k} : () -> !k
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %b, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!image, !filter, !c, !zero, !zero) -> !result
  %1 = tosa.mul %0, %k, %shift : (!result, !k, tensor<1xi8>) -> !result
  %2 = tosa.add %1, %k : (!result, !k) -> !result
  return %2 : !result
}
