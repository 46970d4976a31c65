// Each of linalg's pools lets a scale pass along its own channels, and those that pick an element a shift too.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %s | FileCheck %s

// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_00k = affine_map<(i, j, k) -> (0, 0, k)>
#_0j0 = affine_map<(i, j, k) -> (0, j, 0)>
#ijk = affine_map<(i, j, k) -> (i, j, k)>
#_000l = affine_map<(i, j, k, l) -> (0, 0, 0, l)>
#_0j00 = affine_map<(i, j, k, l) -> (0, j, 0, 0)>
#ijk_of_ijkl = affine_map<(i, j, k, l) -> (i, j, k)>
#ijkl = affine_map<(i, j, k, l) -> (i, j, k, l)>
#ijl_of_ijkl = affine_map<(i, j, k, l) -> (i, j, l)>
#ilk_of_ijkl = affine_map<(i, j, k, l) -> (i, l, k)>
#lj_of_ijkl = affine_map<(i, j, k, l) -> (l, j)>
#lk_of_ijkl = affine_map<(i, j, k, l) -> (l, k)>
#_0000m = affine_map<(i, j, k, l, m) -> (0, 0, 0, 0, m)>
#ijkl_of_ijklm = affine_map<(i, j, k, l, m) -> (i, j, k, l)>
#ijklm = affine_map<(i, j, k, l, m) -> (i, j, k, l, m)>
#ijkm_of_ijklm = affine_map<(i, j, k, l, m) -> (i, j, k, m)>
#imkl_of_ijklm = affine_map<(i, j, k, l, m) -> (i, m, k, l)>
#mj_of_ijklm = affine_map<(i, j, k, l, m) -> (m, j)>
#ml_of_ijklm = affine_map<(i, j, k, l, m) -> (m, l)>
#ijklm_of_ijklmn = affine_map<(i, j, k, l, m, n) -> (i, j, k, l, m)>
#ijkln_of_ijklmn = affine_map<(i, j, k, l, m, n) -> (i, j, k, l, n)>
#nm_of_ijklmn = affine_map<(i, j, k, l, m, n) -> (n, m)>
#map_ijk_00k_00k_ijk = {indexing_maps = [#ijk, #_00k, #_00k, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_00k_ijk = {indexing_maps = [#ijk, #_00k, #ijk], iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_0j0_0j0_ijk = {indexing_maps = [#ijk, #_0j0, #_0j0, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_0j0_ijk = {indexing_maps = [#ijk, #_0j0, #ijk], iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijkl_000l_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_0j00_0j00_ijkl = {indexing_maps = [#ijkl, #_0j00, #_0j00, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_0j00_ijkl = {indexing_maps = [#ijkl, #_0j00, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0000m_0000m_ijklm = {indexing_maps = [#ijklm, #_0000m, #_0000m, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0000m_ijklm = {indexing_maps = [#ijklm, #_0000m, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#reduce_ijkln_nm_ijklm = {indexing_maps = [#ijkln_of_ijklmn, #nm_of_ijklmn, #ijklm_of_ijklmn],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction"]}
#reduce_ijkm_ml_ijkl = {indexing_maps = [#ijkm_of_ijklm, #ml_of_ijklm, #ijkl_of_ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
#reduce_ijl_lk_ijk = {indexing_maps = [#ijl_of_ijkl, #lk_of_ijkl, #ijk_of_ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
#reduce_ilk_lj_ijk = {indexing_maps = [#ilk_of_ijkl, #lj_of_ijkl, #ijk_of_ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
#reduce_imkl_mj_ijkl = {indexing_maps = [#imkl_of_ijklm, #mj_of_ijklm, #ijkl_of_ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}

// CHECK-LABEL: @pooling_ncw_sum:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_ncw_sum
// CHECK-NEXT: return
func.func @pooling_ncw_sum(%x: tensor<2x3x5xf32>) -> tensor<2x3x4xf32> {
  %empty = tensor.empty() : tensor<2x3x5xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ilk_lj_ijk ins(%x, %w : tensor<2x3x5xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x5xf32>
  %window = tensor.empty() : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4xf32>
  %value2 = arith.constant 0.0 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %1 = linalg.pooling_ncw_sum ins(%0, %window : tensor<2x3x5xf32>, tensor<2xf32>)
      outs(%init2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %param = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %2 = linalg.generic #map_ijk_0j0_ijk ins(%1, %param : tensor<2x3x4xf32>, tensor<1x3x1xf32>)
      outs(%empty2 : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @pooling_ncw_max:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_ncw_max
// CHECK-NEXT: return
func.func @pooling_ncw_max(%x: tensor<2x3x5xf32>) -> tensor<2x3x4xf32> {
  %empty = tensor.empty() : tensor<2x3x5xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ilk_lj_ijk ins(%x, %w : tensor<2x3x5xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x5xf32>
  %window = tensor.empty() : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %1 = linalg.pooling_ncw_max ins(%0, %window : tensor<2x3x5xf32>, tensor<2xf32>)
      outs(%init2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x3x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %2 = linalg.generic #map_ijk_0j0_0j0_ijk
      ins(%1, %scale, %offset : tensor<2x3x4xf32>, tensor<1x3x1xf32>, tensor<1x3x1xf32>)
      outs(%empty2 : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @pooling_nwc_sum:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nwc_sum
// CHECK-NEXT: return
func.func @pooling_nwc_sum(%x: tensor<2x5x3xf32>) -> tensor<2x4x3xf32> {
  %empty = tensor.empty() : tensor<2x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x5x3xf32>) -> tensor<2x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijl_lk_ijk ins(%x, %w : tensor<2x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3xf32>
  %window = tensor.empty() : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<2x4x3xf32>
  %value2 = arith.constant 0.0 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %1 = linalg.pooling_nwc_sum ins(%0, %window : tensor<2x5x3xf32>, tensor<2xf32>)
      outs(%init2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %param = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %2 = linalg.generic #map_ijk_00k_ijk ins(%1, %param : tensor<2x4x3xf32>, tensor<1x1x3xf32>)
      outs(%empty2 : tensor<2x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}

// CHECK-LABEL: @pooling_nwc_max:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nwc_max
// CHECK-NEXT: return
func.func @pooling_nwc_max(%x: tensor<2x5x3xf32>) -> tensor<2x4x3xf32> {
  %empty = tensor.empty() : tensor<2x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x5x3xf32>) -> tensor<2x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijl_lk_ijk ins(%x, %w : tensor<2x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3xf32>
  %window = tensor.empty() : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<2x4x3xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %1 = linalg.pooling_nwc_max ins(%0, %window : tensor<2x5x3xf32>, tensor<2xf32>)
      outs(%init2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %2 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%1, %scale, %offset : tensor<2x4x3xf32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>)
      outs(%empty2 : tensor<2x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}

// CHECK-LABEL: @pooling_nwc_min:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nwc_min
// CHECK-NEXT: return
func.func @pooling_nwc_min(%x: tensor<2x5x3xf32>) -> tensor<2x4x3xf32> {
  %empty = tensor.empty() : tensor<2x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x5x3xf32>) -> tensor<2x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijl_lk_ijk ins(%x, %w : tensor<2x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3xf32>
  %window = tensor.empty() : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<2x4x3xf32>
  %value2 = arith.constant 0x7F800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %1 = linalg.pooling_nwc_min ins(%0, %window : tensor<2x5x3xf32>, tensor<2xf32>)
      outs(%init2 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %2 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%1, %scale, %offset : tensor<2x4x3xf32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>)
      outs(%empty2 : tensor<2x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}

// CHECK-LABEL: @pooling_nchw_sum:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nchw_sum
// CHECK-NEXT: return
func.func @pooling_nchw_sum(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x3x4xf32> {
  %empty = tensor.empty() : tensor<2x3x4x5xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_imkl_mj_ijkl ins(%x, %w : tensor<2x3x4x5xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x3x4xf32>
  %value2 = arith.constant 0.0 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %1 = linalg.pooling_nchw_sum ins(%0, %window : tensor<2x3x4x5xf32>, tensor<2x2xf32>)
      outs(%init2 : tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %param = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %2 = linalg.generic #map_ijkl_0j00_ijkl ins(%1, %param : tensor<2x3x3x4xf32>, tensor<1x3x1x1xf32>)
      outs(%empty2 : tensor<2x3x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x3x3x4xf32>
  return %2 : tensor<2x3x3x4xf32>
}

// CHECK-LABEL: @pooling_nchw_max:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nchw_max
// CHECK-NEXT: return
func.func @pooling_nchw_max(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x3x4xf32> {
  %empty = tensor.empty() : tensor<2x3x4x5xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_imkl_mj_ijkl ins(%x, %w : tensor<2x3x4x5xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x3x4xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %1 = linalg.pooling_nchw_max ins(%0, %window : tensor<2x3x4x5xf32>, tensor<2x2xf32>)
      outs(%init2 : tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x3x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %2 = linalg.generic #map_ijkl_0j00_0j00_ijkl
      ins(%1, %scale, %offset : tensor<2x3x3x4xf32>, tensor<1x3x1x1xf32>, tensor<1x3x1x1xf32>)
      outs(%empty2 : tensor<2x3x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x3x4xf32>
  return %2 : tensor<2x3x3x4xf32>
}

// CHECK-LABEL: @pooling_nhwc_sum:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nhwc_sum
// CHECK-NEXT: return
func.func @pooling_nhwc_sum(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x4x5x3xf32>) -> tensor<2x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkm_ml_ijkl ins(%x, %w : tensor<2x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x3xf32>
  %value2 = arith.constant 0.0 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %1 = linalg.pooling_nhwc_sum ins(%0, %window : tensor<2x4x5x3xf32>, tensor<2x2xf32>)
      outs(%init2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %param = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%1, %param : tensor<2x3x4x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty2 : tensor<2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x3xf32>
  return %2 : tensor<2x3x4x3xf32>
}

// CHECK-LABEL: @pooling_nhwc_max:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nhwc_max
// CHECK-NEXT: return
func.func @pooling_nhwc_max(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x4x5x3xf32>) -> tensor<2x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkm_ml_ijkl ins(%x, %w : tensor<2x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x3xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %1 = linalg.pooling_nhwc_max ins(%0, %window : tensor<2x4x5x3xf32>, tensor<2x2xf32>)
      outs(%init2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %2 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%1, %scale, %offset : tensor<2x3x4x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty2 : tensor<2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x3xf32>
  return %2 : tensor<2x3x4x3xf32>
}

// CHECK-LABEL: @pooling_nhwc_min:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_nhwc_min
// CHECK-NEXT: return
func.func @pooling_nhwc_min(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x4x5x3xf32>) -> tensor<2x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkm_ml_ijkl ins(%x, %w : tensor<2x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x3xf32>
  %value2 = arith.constant 0x7F800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %1 = linalg.pooling_nhwc_min ins(%0, %window : tensor<2x4x5x3xf32>, tensor<2x2xf32>)
      outs(%init2 : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %2 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%1, %scale, %offset : tensor<2x3x4x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty2 : tensor<2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x3xf32>
  return %2 : tensor<2x3x4x3xf32>
}

// CHECK-LABEL: @pooling_ndhwc_sum:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_ndhwc_sum
// CHECK-NEXT: return
func.func @pooling_ndhwc_sum(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x3x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x4x5x3xf32>) -> tensor<2x3x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkln_nm_ijklm ins(%x, %w : tensor<2x3x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x3xf32>
  %value2 = arith.constant 0.0 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %1 = linalg.pooling_ndhwc_sum ins(%0, %window : tensor<2x3x4x5x3xf32>, tensor<2x2x2xf32>)
      outs(%init2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %param = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %2 = linalg.generic #map_ijklm_0000m_ijklm ins(%1, %param : tensor<2x2x3x4x3xf32>, tensor<1x1x1x1x3xf32>)
      outs(%empty2 : tensor<2x2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x3xf32>
  return %2 : tensor<2x2x3x4x3xf32>
}

// CHECK-LABEL: @pooling_ndhwc_max:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_ndhwc_max
// CHECK-NEXT: return
func.func @pooling_ndhwc_max(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x3x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x4x5x3xf32>) -> tensor<2x3x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkln_nm_ijklm ins(%x, %w : tensor<2x3x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x3xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %1 = linalg.pooling_ndhwc_max ins(%0, %window : tensor<2x3x4x5x3xf32>, tensor<2x2x2xf32>)
      outs(%init2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %2 = linalg.generic #map_ijklm_0000m_0000m_ijklm
      ins(%1, %scale, %offset : tensor<2x2x3x4x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1x1x1x1x3xf32>)
      outs(%empty2 : tensor<2x2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x3xf32>
  return %2 : tensor<2x2x3x4x3xf32>
}

// CHECK-LABEL: @pooling_ndhwc_min:
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.pooling_ndhwc_min
// CHECK-NEXT: return
func.func @pooling_ndhwc_min(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x3xf32> {
  %empty = tensor.empty() : tensor<2x3x4x5x3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x3x4x5x3xf32>) -> tensor<2x3x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3xf32>
  %0 = linalg.generic #reduce_ijkln_nm_ijklm ins(%x, %w : tensor<2x3x4x5x3xf32>, tensor<3x3xf32>)
      outs(%init : tensor<2x3x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5x3xf32>
  %window = tensor.empty() : tensor<2x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x3xf32>
  %value2 = arith.constant 0x7F800000 : f32
  %init2 = linalg.fill ins(%value2 : f32) outs(%empty2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %1 = linalg.pooling_ndhwc_min ins(%0, %window : tensor<2x3x4x5x3xf32>, tensor<2x2x2xf32>)
      outs(%init2 : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %scale = arith.constant dense_resource<positive> : tensor<1x1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %2 = linalg.generic #map_ijklm_0000m_0000m_ijklm
      ins(%1, %scale, %offset : tensor<2x2x3x4x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1x1x1x1x3xf32>)
      outs(%empty2 : tensor<2x2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x3xf32>
  return %2 : tensor<2x2x3x4x3xf32>
}
