// What the body of a linalg.generic may hold.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/linalg-layers.mlir %s | FileCheck %s

// CHECK-LABEL: @fused_relu_dynamic:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: return
func.func @fused_relu_dynamic(%x: !dynamic3) -> !dynamic4 {
  %0 = call @conv1x1_3_to_4_dynamic(%x) : (!dynamic3) -> !dynamic4
  %scale = arith.constant dense_resource<random> : !vector4
  %offset = arith.constant dense_resource<random> : !vector4
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %0, %c0 : !dynamic4
  %empty = tensor.empty(%batch) : !dynamic4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl ins(%0, %scale, %offset : !dynamic4, !vector4, !vector4)
      outs(%empty : !dynamic4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = arith.addf %p, %c : f32
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %q, %zero : f32
    linalg.yield %r : f32
  } -> !dynamic4
  return %1 : !dynamic4
}

// CHECK-LABEL: @fused_residual:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: return
func.func @fused_residual(%x: !c4, %x2: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x2) : (!c3) -> !c4
  %scale = arith.constant dense_resource<random> : !vector4
  %offset = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl_ijkl ins(%0, %scale, %offset, %x : !c4, !vector4, !vector4, !c4)
      outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = arith.addf %p, %c : f32
    %s = arith.addf %q, %d : f32
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %s, %zero : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @fused_gate:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: math.tanh
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @fused_gate(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %scale = arith.constant dense_resource<random> : !vector4
  %offset = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl ins(%0, %scale, %offset : !c4, !vector4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = arith.addf %p, %c : f32
    %s = math.tanh %q : f32
    %r = arith.mulf %s, %q : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @input_used_beside_the_affine:
// CHECK-NEXT: unchanged
func.func @input_used_beside_the_affine(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %scale = arith.constant dense_resource<random> : !vector4
  %offset = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl ins(%0, %scale, %offset : !c4, !vector4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = arith.addf %p, %c : f32
    %r = arith.mulf %q, %a : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @input_passed_twice:
// CHECK-NEXT: unchanged
func.func @input_passed_twice(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %scale = arith.constant dense_resource<random> : !vector4
  %offset = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl_ijkl ins(%0, %scale, %offset, %0 : !c4, !vector4, !vector4, !c4)
      outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = arith.addf %p, %c : f32
    %r = arith.mulf %q, %d : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @divides_by_the_data:
// CHECK-NEXT: unchanged
func.func @divides_by_the_data(%x: !c3) -> !c2 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%1, %param : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.divf %b, %a : f32
    linalg.yield %r : f32
  } -> !c4
  %3 = call @conv1x1_4_to_2(%2) : (!c4) -> !c2
  return %3 : !c2
}

// CHECK-LABEL: @sigmoid:
// CHECK-NEXT: unchanged
func.func @sigmoid(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense<1.0> : tensor<1x1x1x1xf32>
  %empty = tensor.empty() : !c4
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
      affine_map<(i, j, k, l) -> (0, 0, 0, 0)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%0, %param : !c4, tensor<1x1x1x1xf32>)
      outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %n = arith.negf %a : f32
    %e = math.exp %n : f32
    %t = arith.addf %e, %b : f32
    %r = arith.divf %b, %t : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @looks_up_its_scale:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @looks_up_its_scale(%x: !c3) -> !c4 {
  %param = arith.constant dense_resource<random> : tensor<4xf32>
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 3 : index
    %s = tensor.extract %param[%i] : tensor<4xf32>
    %r = math.fma %a, %s, %s : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @generic_product:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @generic_product(%x: tensor<2x3xf32>) -> tensor<2x4xf32> {
  %w = arith.constant dense_resource<random> : tensor<4x3xf32>
  %empty = tensor.empty() : tensor<2x4xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x4xf32>) -> tensor<2x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<2x3xf32>, tensor<4x3xf32>) outs(%init : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %b, %a : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  %1 = call @batch_norm_2x4(%0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @relu_cmpf_select:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.cmpf
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @relu_cmpf_select(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %z = arith.constant 0.0 : f32
    %t = arith.cmpf ugt, %a, %z : f32
    %r = arith.select %t, %a, %z : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %2 = call @mul_channels_c4(%1, %param) : (!c4, !vector4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @relu_mulf_maxnumf:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.maxnumf
// CHECK-NEXT: return
func.func @relu_mulf_maxnumf(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %k = arith.constant 0.1 : f32
    %t = arith.mulf %a, %k : f32
    %r = arith.maxnumf %t, %a : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %2 = call @mul_channels_c4(%1, %param) : (!c4, !vector4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @relu_absf:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: math.absf
// CHECK-NEXT: return
func.func @relu_absf(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %r = math.absf %a : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %2 = call @mul_channels_c4(%1, %param) : (!c4, !vector4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @threshold:
// CHECK-NEXT: unchanged
func.func @threshold(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %z = arith.constant 0.5 : f32
    %t = arith.cmpf ugt, %a, %z : f32
    %r = arith.select %t, %a, %z : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %2 = call @mul_channels_c4(%1, %param) : (!c4, !vector4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @square:
// CHECK-NEXT: unchanged
func.func @square(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_ijkl ins(%0 : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.mulf %a, %a : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %2 = call @mul_channels_c4(%1, %param) : (!c4, !vector4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @sum_that_reads_an_operand_again:
// CHECK-NEXT: unchanged
func.func @sum_that_reads_an_operand_again(%x: !c3, %x2: !c2) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_2_to_4(%x2) : (!c2) -> !c4
  %2 = call @relu_c4(%0) : (!c4) -> !c4
  %empty = tensor.empty() : !c4
  %3 = linalg.generic #map_ijkl_ijkl_ijkl ins(%2, %1 : !c4, !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %s = arith.addf %a, %b : f32
    %r = arith.mulf %s, %a : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %4 = call @mul_channels_c4(%3, %param) : (!c4, !vector4) -> !c4
  return %4 : !c4
}

// The square of %b needs 25 bits, and only the last is left.
// CHECK-LABEL: @fma_rounds_once:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @fma_rounds_once(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense<1.000244140625> : tensor<1x1x1x1xf32>
  %param2 = arith.constant dense<-1.00048828125> : tensor<1x1x1x1xf32>
  %param3 = arith.constant dense<-33554432.0> : tensor<1x1x1x1xf32>
  %empty = tensor.empty() : !c4
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
      affine_map<(i, j, k, l) -> (0, 0, 0, 0)>, affine_map<(i, j, k, l) -> (0, 0, 0, 0)>,
      affine_map<(i, j, k, l) -> (0, 0, 0, 0)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %param, %param2, %param3 : !c4, tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>)
      outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %out: f32):
    %e = math.fma %b, %b, %c : f32
    %s = arith.mulf %e, %d : f32
    %r = arith.mulf %a, %s : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @booleans_wrap:
// CHECK-NEXT: unchanged
func.func @booleans_wrap(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %param2 = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %1 = linalg.generic #map_ijkl_000l_000l_ijkl ins(%0, %param, %param2 : !c4, !vector4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %no = arith.constant false
    %yes = arith.constant true
    %wrapped = arith.subi %no, %yes : i1
    %same = arith.cmpi eq, %wrapped, %yes : i1
    %s = arith.select %same, %b, %c : f32
    %r = arith.mulf %a, %s : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}
