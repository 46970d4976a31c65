// Weights, scales and initial values that cannot be evaluated. Each function must stay as it is.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse=explain -o %t.after 2> %t.remarks
// RUN: diff %t.before %t.after
// RUN: FileCheck %s < %t.remarks

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!open = tensor<?x2xf32>
!sparse = tensor<2x2xf32, "sparse">
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#i = affine_map<(i) -> (i)>
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#map_i_i = {indexing_maps = [#i, #i], iterator_types = ["parallel"]}
#map_ij_ij = {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_ij_ij = {indexing_maps = [#ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}

func.func @unknown_weights(%x: !m) -> !m {
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #map_ij_ij ins(%positive : !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.cos %a : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.matmul ins(%x, %0 : !m, !m) outs(%zeros : !m) -> !m
  %2 = arith.mulf %1, %signed : !m
  return %2 : !m
}

func.func @unknown_scale(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #map_ij_ij ins(%positive : !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.cos %a : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = arith.mulf %1, %0 : !m
  return %2 : !m
}

func.func @encoded_scale(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<2.0> : !sparse
  %1 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij ins(%1, %0 : !m, !sparse) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @second_result(%x: !m) -> !m {
  %one = arith.constant 1.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %pair:2 = linalg.generic #map_ij_ij_ij ins(%signed : !m) outs(%zeros, %zeros : !m, !m) {
  ^bb0(%a: f32, %first: f32, %second: f32):
    linalg.yield %a, %one : f32, f32
  } -> (!m, !m)
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %pair#1 : !m
  return %1 : !m
}

func.func @cast_from_no_rank(%input: tensor<*xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tensor.cast %input : tensor<*xf32> to !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}floats of a known rank
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%0 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @element_before_the_tensor(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant -1 : index
  %1 = tensor.extract %s[%0] : !v
  %2 = linalg.fill ins(%1 : f32) outs(%zeros : !m) -> !m
  %3 = linalg.matmul ins(%x, %w : !m, !m) outs(%2 : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}a slice is out of range
  %4 = linalg.generic #map_ij_j_ij ins(%3, %s : !m, !v) outs(%3 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %4 : !m
}

func.func @element_past_the_tensor(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant 2 : index
  %1 = tensor.extract %s[%0] : !v
  %2 = linalg.fill ins(%1 : f32) outs(%zeros : !m) -> !m
  %3 = linalg.matmul ins(%x, %w : !m, !m) outs(%2 : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}a slice is out of range
  %4 = linalg.generic #map_ij_j_ij ins(%3, %s : !m, !v) outs(%3 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %4 : !m
}

func.func @huge_broadcast(%input: tensor<2x1000000000xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = tensor.empty() : tensor<1000000000x2xf32>
  %1 = linalg.broadcast ins(%s : !v) outs(%0 : tensor<1000000000x2xf32>) dimensions = [0]
  %2 = linalg.matmul ins(%input, %1 : tensor<2x1000000000xf32>, tensor<1000000000x2xf32>) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}too much memory
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @huge_slice(%input: tensor<2x1000000000xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<1.0> : tensor<1000000000x2xf32>
  %1 = tensor.extract_slice %0[0, 0] [1000000000, 2] [1, 1] : tensor<1000000000x2xf32> to tensor<1000000000x2xf32>
  %2 = linalg.matmul ins(%input, %1 : tensor<2x1000000000xf32>, tensor<1000000000x2xf32>) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}too much memory
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @huge_concat(%input: tensor<2x1000000000xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<1.0> : tensor<1000000000x1xf32>
  %1 = tensor.concat dim(1) %0, %0 : (tensor<1000000000x1xf32>, tensor<1000000000x1xf32>) -> tensor<1000000000x2xf32>
  %2 = linalg.matmul ins(%input, %1 : tensor<2x1000000000xf32>, tensor<1000000000x2xf32>) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}too much memory
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @empty_constant(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<> : tensor<0x2xf32>
  %1 = tensor.concat dim(0) %0, %w : (tensor<0x2xf32>, !m) -> !m
  %2 = linalg.matmul ins(%x, %1 : !m, !m) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}it is empty
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @empty_slice(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = tensor.extract_slice %w[0, 0] [0, 2] [1, 1] : !m to tensor<0x2xf32>
  %1 = tensor.concat dim(0) %0, %w : (tensor<0x2xf32>, !m) -> !m
  %2 = linalg.matmul ins(%x, %1 : !m, !m) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}it is empty
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @deep_and_dynamic(%open: !open) -> !open {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %open, %c0 : !open
  %room = tensor.empty(%n) : !open
  %filled = linalg.fill ins(%one : f32) outs(%room : !open) -> !open
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.addf %filled, %filled : !open
  %1 = arith.addf %0, %0 : !open  %2 = arith.addf %1, %1 : !open  %3 = arith.addf %2, %2 : !open
  %4 = arith.addf %3, %3 : !open  %5 = arith.addf %4, %4 : !open  %6 = arith.addf %5, %5 : !open
  %7 = arith.addf %6, %6 : !open  %8 = arith.addf %7, %7 : !open  %9 = arith.addf %8, %8 : !open
  %10 = arith.addf %9, %9 : !open  %11 = arith.addf %10, %10 : !open  %12 = arith.addf %11, %11 : !open
  %13 = arith.addf %12, %12 : !open  %14 = arith.addf %13, %13 : !open  %15 = arith.addf %14, %14 : !open
  %16 = arith.addf %15, %15 : !open  %17 = arith.addf %16, %16 : !open  %18 = arith.addf %17, %17 : !open
  %19 = arith.addf %18, %18 : !open  %20 = arith.addf %19, %19 : !open  %21 = arith.addf %20, %20 : !open
  %22 = arith.addf %21, %21 : !open  %23 = arith.addf %22, %22 : !open  %24 = arith.addf %23, %23 : !open
  %25 = arith.addf %24, %24 : !open  %26 = arith.addf %25, %25 : !open  %27 = arith.addf %26, %26 : !open
  %28 = arith.addf %27, %27 : !open  %29 = arith.addf %28, %28 : !open  %30 = arith.addf %29, %29 : !open
  %31 = arith.addf %30, %30 : !open  %32 = arith.addf %31, %31 : !open  %33 = arith.addf %32, %32 : !open
  %34 = arith.addf %33, %33 : !open  %35 = arith.addf %34, %34 : !open  %36 = arith.addf %35, %35 : !open
  %37 = arith.addf %36, %36 : !open  %38 = arith.addf %37, %37 : !open  %39 = arith.addf %38, %38 : !open
  %40 = arith.addf %39, %39 : !open  %41 = arith.addf %40, %40 : !open  %42 = arith.addf %41, %41 : !open
  %43 = arith.addf %42, %42 : !open  %44 = arith.addf %43, %43 : !open  %45 = arith.addf %44, %44 : !open
  %46 = arith.addf %45, %45 : !open  %47 = arith.addf %46, %46 : !open  %48 = arith.addf %47, %47 : !open
  %49 = arith.addf %48, %48 : !open
  %50 = arith.addf %49, %49 : !open
  %51 = linalg.matmul ins(%open, %w : !open, !m) outs(%filled : !open) -> !open
  %52 = arith.maxnumf %50, %51 : !open
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}arith.maxnumf can neither absorb a scale or shift nor let one pass
  %53 = linalg.generic #map_ij_j_ij ins(%52, %s : !open, !v) outs(%52 : !open) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !open
  return %53 : !open
}

func.func @varies_along_a_dynamic_axis(%open: !open) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %open, %c0 : !open
  %room = tensor.empty(%n) : !open
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.broadcast ins(%s : !v) outs(%room : !open) dimensions = [0]
  %1 = tensor.collapse_shape %0 [[0, 1]] : !open into tensor<?xf32>
  %2 = linalg.matvec ins(%open, %s : !open, !v) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}varies along a dynamic axis
  %3 = linalg.generic #map_i_i ins(%2 : tensor<?xf32>) outs(%2 : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %two = arith.constant 2.0 : f32
    %p = arith.mulf %a, %two : f32
    %r = arith.addf %p, %two : f32
    linalg.yield %r : f32
  } -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

func.func @empty_cast(%input: tensor<2x0xf32>) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<> : tensor<0x2xf32>
  %1 = tensor.cast %0 : tensor<0x2xf32> to tensor<0x2xf32>
  %2 = linalg.matmul ins(%input, %1 : tensor<2x0xf32>, tensor<0x2xf32>) outs(%zeros : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}it is empty
  %3 = linalg.generic #map_ij_j_ij ins(%2, %s : !m, !v) outs(%2 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}

func.func @collapsed_size_overflows(%open: !open) -> tensor<?xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tensor.empty() : tensor<4611686018427387904x2xf32>
  %1 = linalg.broadcast ins(%s : !v) outs(%0 : tensor<4611686018427387904x2xf32>) dimensions = [0]
  %2 = tensor.collapse_shape %1 [[0, 1]] : tensor<4611686018427387904x2xf32> into tensor<?xf32>
  %3 = linalg.matvec ins(%open, %s : !open, !v) outs(%2 : tensor<?xf32>) -> tensor<?xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}too much memory
  %4 = linalg.generic #map_i_i ins(%3 : tensor<?xf32>) outs(%3 : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %two = arith.constant 2.0 : f32
    %p = arith.mulf %a, %two : f32
    %r = arith.addf %p, %two : f32
    linalg.yield %r : f32
  } -> tensor<?xf32>
  return %4 : tensor<?xf32>
}

func.func @bias_of_another_length(%vector: !v) -> tensor<?xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %1 = tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
  %2 = linalg.vecmat ins(%vector, %w : !v, !m) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}unsupported shape
  %3 = linalg.generic {indexing_maps = [affine_map<(j) -> (j)>, affine_map<(j) -> (j)>, affine_map<(j) -> (j)>],
      iterator_types = ["parallel"]} ins(%2, %s : tensor<?xf32>, !v) outs(%2 : tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

func.func @init_of_another_length(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %1 = tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<?xf32>) outs(%zeros : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.absf %a : f32
    linalg.yield %r : f32
  } -> !m
  %3 = linalg.matmul ins(%x, %w : !m, !m) outs(%2 : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}zero or at odds
  %4 = linalg.generic #map_ij_j_ij ins(%3, %s : !m, !v) outs(%3 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %4 : !m
}

func.func @casts_change_the_size(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %1 = tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
  %2 = tensor.cast %1 : tensor<?xf32> to tensor<4xf32>
  %3 = tensor.expand_shape %2 [[0, 1]] output_shape [2, 2] : tensor<4xf32> into !m
  %4 = linalg.matmul ins(%x, %w : !m, !m) outs(%3 : !m) -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}its sizes are at odds
  %5 = linalg.generic #map_ij_j_ij ins(%4, %s : !m, !v) outs(%4 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %5 : !m
}

func.func @reshaped_integers(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<2> : tensor<2x2xi32>
  %1 = tensor.cast %0 : tensor<2x2xi32> to tensor<?x2xi32>
  %2 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %3 = linalg.generic #map_ij_ij_ij ins(%2, %1 : !m, tensor<?x2xi32>) outs(%y : !m) {
  ^bb0(%a: f32, %b: i32, %out: f32):
    %p = arith.sitofp %b : i32 to f32
    %r = arith.mulf %a, %p : f32
    linalg.yield %r : f32
  } -> !m
  return %3 : !m
}
