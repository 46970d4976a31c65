// TOSA ops that come close to ones that fold. Each function must stay as it is.
// RUN: %respell %s > %t.mlir
// RUN: nn-opt %t.mlir -o %t.before
// RUN: nn-opt %t.mlir --nn-fuse=explain -o %t.after 2> %t.remarks
// RUN: diff %t.before %t.after
// RUN: FileCheck %t.mlir < %t.remarks

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!row = tensor<1x2xf32>
!cube = tensor<2x2x2xf32>
!open = tensor<?x2xf32>
!sparse = tensor<2x2xf32, "sparse">
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#gij = affine_map<(g, i, j) -> (g, i, j)>
#j_of_gij = affine_map<(g, i, j) -> (j)>
#gjik_of_gijk = affine_map<(g, i, j, k) -> (g, j, i, k)>
#j_of_gijk = affine_map<(g, i, j, k) -> (j)>
#map_gij_j_gij = {indexing_maps = [#gij, #j_of_gij, #gij], iterator_types = ["parallel", "parallel", "parallel"]}
#map_gjik_j_gjik = {indexing_maps = [#gjik_of_gijk, #j_of_gijk, #gjik_of_gijk],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}

func.func @tosa_may_stretch_the_data(%open: !open) -> !open {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %open, %c0 : !open
  %room = tensor.empty(%n) : !open
  %filled = linalg.fill ins(%one : f32) outs(%room : !open) -> !open
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %0 = linalg.matmul ins(%open, %w : !open, !m) outs(%filled : !open) -> !open
  %1 = tosa.add %0, %filled : (!open, !open) -> !open
  return %1 : !open
}

func.func @tosa_may_stretch_the_result(%row: !row) -> !open {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %0 = arith.constant dense<1.0> : !row
  %1 = linalg.matmul ins(%row, %w : !row, !m) outs(%0 : !row) -> !row
  %2 = tosa.add %1, %0 : (!row, !row) -> !open
  return %2 : !open
}

func.func @tosa_encoded_result(%x: !m) -> !sparse {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = tosa.add %0, %signed : (!m, !m) -> !sparse
  return %1 : !sparse
}

func.func @tosa_encoded_shift(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<2.0> : !sparse
  %1 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = tosa.add %1, %0 : (!m, !sparse) -> !m
  return %2 : !m
}

func.func @tosa_pool_drops_channels(%input: tensor<1x2x1x3xf32>) -> tensor<1x2x1x2xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tosa.max_pool2d %input {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x3xf32>) -> tensor<1x2x1x2xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}changes the type or the size
  %1 = linalg.generic {indexing_maps = [affine_map<(g, i, j, k) -> (g, i, k, j)>, affine_map<(g, i, j, k) -> (j)>,
      affine_map<(g, i, j, k) -> (g, i, k, j)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %s : tensor<1x2x1x2xf32>, !v) outs(%0 : tensor<1x2x1x2xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x2x1x2xf32>
  return %1 : tensor<1x2x1x2xf32>
}

func.func @tosa_op_without_a_result(%x: !m, %input: tensor<1xi1>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}is returned
  %0 = linalg.generic #map_ij_j_ij ins(%x, %s : !m, !v) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  %1 = tosa.cond_if %input : tensor<1xi1> -> !m { tosa.yield %0 : !m } else { tosa.yield %0 : !m }
  return %1 : !m
}

func.func @tosa_identity_changes_the_rank(%input: tensor<2x2x1xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tosa.identity %input : (tensor<2x2x1xf32>) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}identity can neither
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%0 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @tosa_shifts_a_product(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<3> : tensor<2x2xi32>
  %1 = arith.constant dense<1> : tensor<1xi8>
  %2 = tosa.mul %0, %0, %1 : (tensor<2x2xi32>, tensor<2x2xi32>, tensor<1xi8>) -> tensor<2x2xi32>
  %3 = tosa.cast %2 : (tensor<2x2xi32>) -> !m
  %4 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %5 = arith.mulf %4, %3 : !m
  return %5 : !m
}

func.func @tosa_matmul_with_encoded_result(%input: !cube) -> !cube {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<0.0> : !cube
  %1 = arith.constant dense<0.0> : tensor<1xf32>
  %2 = tosa.matmul %input, %0, %1, %1 : (!cube, !cube, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x2xf32, "sparse">
  %3 = tensor.cast %2 : tensor<2x2x2xf32, "sparse"> to !cube
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}is quantized, or has no known rank
  %4 = linalg.generic #map_gij_j_gij ins(%3, %s : !cube, !v) outs(%3 : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !cube
  return %4 : !cube
}

func.func @tosa_matmul_with_integers(%input: tensor<2x2x2xi8>) -> !cube {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<0> : tensor<2x2x2xi8>
  %1 = arith.constant dense<0> : tensor<1xi8>
  %2 = tosa.matmul %input, %0, %1, %1 : (tensor<2x2x2xi8>, tensor<2x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> !cube
  %3 = tensor.cast %2 : !cube to !cube
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}is quantized, or has no known rank
  %4 = linalg.generic #map_gij_j_gij ins(%3, %s : !cube, !v) outs(%3 : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !cube
  return %4 : !cube
}

func.func @tosa_matmul_with_narrow_floats(%input: tensor<2x2x2xf8E5M2>) -> !cube {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<0.0> : tensor<2x2x2xf8E5M2>
  %1 = arith.constant dense<0.0> : tensor<1xf8E5M2>
  %2 = tosa.matmul %input, %0, %1, %1
      : (tensor<2x2x2xf8E5M2>, tensor<2x2x2xf8E5M2>, tensor<1xf8E5M2>, tensor<1xf8E5M2>) -> !cube
  %3 = tensor.cast %2 : !cube to !cube
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}is quantized, or has no known rank
  %4 = linalg.generic #map_gij_j_gij ins(%3, %s : !cube, !v) outs(%3 : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !cube
  return %4 : !cube
}

func.func @tosa_matmul_without_a_rank(%cube: !cube) -> tensor<*xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %ones = arith.constant dense<1.0> : !cube
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}matmul can neither
  %0 = linalg.generic #map_gij_j_gij ins(%cube, %s : !cube, !v) outs(%cube : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !cube
  %1 = tosa.matmul %0, %ones, %zp, %zp : (!cube, !cube, tensor<1xf32>, tensor<1xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

func.func @tosa_conv_with_other_inputs(%input: tensor<1x2x1x3xf32>) -> tensor<1x2x1x2xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  %0 = arith.constant dense<1.0> : tensor<2x1x1x2xf32>
  %1 = arith.constant dense<1.0> : !v
  %2 = tosa.conv2d %input, %0, %1, %zp, %zp
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x3xf32>, tensor<2x1x1x2xf32>, !v, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x2xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}do not fit its channels
  %3 = linalg.generic #map_gjik_j_gjik ins(%2, %s : tensor<1x2x1x2xf32>, !v) outs(%2 : tensor<1x2x1x2xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x2x1x2xf32>
  return %3 : tensor<1x2x1x2xf32>
}

func.func @tosa_conv_with_other_outputs(%input: tensor<1x2x1x2xf32>) -> tensor<1x2x1x3xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  %0 = arith.constant dense<1.0> : tensor<2x1x1x2xf32>
  %1 = arith.constant dense<1.0> : tensor<1xf32>
  %2 = tosa.conv2d %input, %0, %1, %zp, %zp
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x3xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}do not fit its channels
  %3 = linalg.generic #map_gjik_j_gjik ins(%2, %s : tensor<1x2x1x3xf32>, !v) outs(%2 : tensor<1x2x1x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x2x1x3xf32>
  return %3 : tensor<1x2x1x3xf32>
}

func.func @tosa_conv_with_other_bias(%input: tensor<1x2x1x2xf32>) -> tensor<1x2x1x?xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  %0 = arith.constant dense<1.0> : tensor<2x1x1x2xf32>
  %1 = arith.constant dense<1.0> : tensor<3xf32>
  %2 = tosa.conv2d %input, %0, %1, %zp, %zp
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x2xf32>, tensor<2x1x1x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1x?xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}unsupported length
  %3 = linalg.generic #map_gjik_j_gjik ins(%2, %s : tensor<1x2x1x?xf32>, !v) outs(%2 : tensor<1x2x1x?xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x2x1x?xf32>
  return %3 : tensor<1x2x1x?xf32>
}

func.func @tosa_conv_with_too_many_outputs(%input: tensor<1x2x1x2xf32>) -> tensor<1x2x1x?xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  %0 = arith.constant dense<1.0> : tensor<4194305x1x1x2xf32>
  %1 = arith.constant dense<1.0> : tensor<1xf32>
  %2 = tosa.conv2d %input, %0, %1, %zp, %zp
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1x2xf32>, tensor<4194305x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x2x1x?xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}unsupported length
  %3 = linalg.generic #map_gjik_j_gjik ins(%2, %s : tensor<1x2x1x?xf32>, !v) outs(%2 : tensor<1x2x1x?xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x2x1x?xf32>
  return %3 : tensor<1x2x1x?xf32>
}

func.func @tosa_slice_at_a_computed_start(%x: !m) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.add_shape %0, %0 : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %2 = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.slice %x, %1, %2 : (!m, !tosa.shape<2>, !tosa.shape<2>) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}start of tosa.slice is not constant
  %4 = linalg.generic #map_ij_j_ij ins(%3, %s : !m, !v) outs(%3 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %4 : !m
}

func.func @tosa_slice_without_a_rank(%x: !m) -> tensor<*xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}start of tosa.slice
  %0 = linalg.generic #map_ij_j_ij ins(%x, %s : !m, !v) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  %1 = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.slice %0, %1, %2 : (!m, !tosa.shape<2>, !tosa.shape<2>) -> tensor<*xf32>
  return %3 : tensor<*xf32>
}
