// Each of linalg's named convolutions takes a scale and a shift along its own channels, on both sides.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %s | FileCheck %s

// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_0 = affine_map<(i) -> (0)>
#i = affine_map<(i) -> (i)>
#_00 = affine_map<(i, j) -> (0, 0)>
#ij = affine_map<(i, j) -> (i, j)>
#_000 = affine_map<(i, j, k) -> (0, 0, 0)>
#_00k = affine_map<(i, j, k) -> (0, 0, k)>
#_0j0 = affine_map<(i, j, k) -> (0, j, 0)>
#ijk = affine_map<(i, j, k) -> (i, j, k)>
#_000l = affine_map<(i, j, k, l) -> (0, 0, 0, l)>
#_0j00 = affine_map<(i, j, k, l) -> (0, j, 0, 0)>
#ijkl = affine_map<(i, j, k, l) -> (i, j, k, l)>
#_0000m = affine_map<(i, j, k, l, m) -> (0, 0, 0, 0, m)>
#_000lm = affine_map<(i, j, k, l, m) -> (0, 0, 0, l, m)>
#_0j000 = affine_map<(i, j, k, l, m) -> (0, j, 0, 0, 0)>
#_0jk00 = affine_map<(i, j, k, l, m) -> (0, j, k, 0, 0)>
#ijklm = affine_map<(i, j, k, l, m) -> (i, j, k, l, m)>
#map_i_0_0_i = {indexing_maps = [#i, #_0, #_0, #i], iterator_types = ["parallel"]}
#map_ij_00_00_ij = {indexing_maps = [#ij, #_00, #_00, #ij], iterator_types = ["parallel", "parallel"]}
#map_ijk_000_000_ijk = {indexing_maps = [#ijk, #_000, #_000, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_00k_00k_ijk = {indexing_maps = [#ijk, #_00k, #_00k, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_0j0_0j0_ijk = {indexing_maps = [#ijk, #_0j0, #_0j0, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijkl_000l_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_0j00_0j00_ijkl = {indexing_maps = [#ijkl, #_0j00, #_0j00, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0000m_0000m_ijklm = {indexing_maps = [#ijklm, #_0000m, #_0000m, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_000lm_000lm_ijklm = {indexing_maps = [#ijklm, #_000lm, #_000lm, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0j000_0j000_ijklm = {indexing_maps = [#ijklm, #_0j000, #_0j000, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0jk00_0jk00_ijklm = {indexing_maps = [#ijklm, #_0jk00, #_0jk00, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}

// CHECK-LABEL: @conv_1d_ncw_fcw:
// CHECK-NEXT: linalg.conv_1d_ncw_fcw
// CHECK-NEXT: return
func.func @conv_1d_ncw_fcw(%x: tensor<2x3x5xf32>) -> tensor<2x4x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %empty = tensor.empty() : tensor<2x3x5xf32>
  %0 = linalg.generic #map_ijk_0j0_0j0_ijk
      ins(%x, %scale, %offset : tensor<2x3x5xf32>, tensor<1x3x1xf32>, tensor<1x3x1xf32>)
      outs(%empty : tensor<2x3x5xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x5xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3x2xf32>
  %empty2 = tensor.empty() : tensor<2x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4x4xf32>) dimensions = [0, 2]
  %1 = linalg.conv_1d_ncw_fcw ins(%0, %w : tensor<2x3x5xf32>, tensor<4x3x2xf32>)
      outs(%bias : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4x1xf32>
  %2 = linalg.generic #map_ijk_0j0_0j0_ijk
      ins(%1, %scale2, %offset2 : tensor<2x4x4xf32>, tensor<1x4x1xf32>, tensor<1x4x1xf32>)
      outs(%empty2 : tensor<2x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4xf32>
  return %2 : tensor<2x4x4xf32>
}

// CHECK-LABEL: @conv_1d_nwc_wcf:
// CHECK-NEXT: linalg.conv_1d_nwc_wcf
// CHECK-NEXT: return
func.func @conv_1d_nwc_wcf(%x: tensor<2x5x3xf32>) -> tensor<2x4x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %empty = tensor.empty() : tensor<2x5x3xf32>
  %0 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%x, %scale, %offset : tensor<2x5x3xf32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>)
      outs(%empty : tensor<2x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<2x3x4xf32>
  %empty2 = tensor.empty() : tensor<2x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4x4xf32>) dimensions = [0, 1]
  %1 = linalg.conv_1d_nwc_wcf ins(%0, %w : tensor<2x5x3xf32>, tensor<2x3x4xf32>)
      outs(%bias : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x4xf32>
  %2 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%1, %scale2, %offset2 : tensor<2x4x4xf32>, tensor<1x1x4xf32>, tensor<1x1x4xf32>)
      outs(%empty2 : tensor<2x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4xf32>
  return %2 : tensor<2x4x4xf32>
}

// CHECK-LABEL: @conv_2d_nchw_fchw:
// CHECK-NEXT: linalg.conv_2d_nchw_fchw
// CHECK-NEXT: return
func.func @conv_2d_nchw_fchw(%x: tensor<2x3x4x5xf32>) -> tensor<2x4x3x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %empty = tensor.empty() : tensor<2x3x4x5xf32>
  %0 = linalg.generic #map_ijkl_0j00_0j00_ijkl
      ins(%x, %scale, %offset : tensor<2x3x4x5xf32>, tensor<1x3x1x1xf32>, tensor<1x3x1x1xf32>)
      outs(%empty : tensor<2x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x4x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4x3x4xf32>) dimensions = [0, 2, 3]
  %1 = linalg.conv_2d_nchw_fchw ins(%0, %w : tensor<2x3x4x5xf32>, tensor<4x3x2x2xf32>)
      outs(%bias : tensor<2x4x3x4xf32>) -> tensor<2x4x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4x1x1xf32>
  %2 = linalg.generic #map_ijkl_0j00_0j00_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x4x3x4xf32>, tensor<1x4x1x1xf32>, tensor<1x4x1x1xf32>)
      outs(%empty2 : tensor<2x4x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3x4xf32>
  return %2 : tensor<2x4x3x4xf32>
}

// CHECK-LABEL: @conv_2d_nhwc_fhwc:
// CHECK-NEXT: linalg.conv_2d_nhwc_fhwc
// CHECK-NEXT: return
func.func @conv_2d_nhwc_fhwc(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %empty = tensor.empty() : tensor<2x4x5x3xf32>
  %0 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%x, %scale, %offset : tensor<2x4x5x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty : tensor<2x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<4x2x2x3xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x3x4x4xf32>) dimensions = [0, 1, 2]
  %1 = linalg.conv_2d_nhwc_fhwc ins(%0, %w : tensor<2x4x5x3xf32>, tensor<4x2x2x3xf32>)
      outs(%bias : tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x4xf32>
  %2 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x3x4x4xf32>, tensor<1x1x1x4xf32>, tensor<1x1x1x4xf32>)
      outs(%empty2 : tensor<2x3x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x4xf32>
  return %2 : tensor<2x3x4x4xf32>
}

// CHECK-LABEL: @conv_2d_nhwc_hwcf:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @conv_2d_nhwc_hwcf(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %empty = tensor.empty() : tensor<2x4x5x3xf32>
  %0 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%x, %scale, %offset : tensor<2x4x5x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty : tensor<2x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<2x2x3x4xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x3x4x4xf32>) dimensions = [0, 1, 2]
  %1 = linalg.conv_2d_nhwc_hwcf ins(%0, %w : tensor<2x4x5x3xf32>, tensor<2x2x3x4xf32>)
      outs(%bias : tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x4xf32>
  %2 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x3x4x4xf32>, tensor<1x1x1x4xf32>, tensor<1x1x1x4xf32>)
      outs(%empty2 : tensor<2x3x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x4xf32>
  return %2 : tensor<2x3x4x4xf32>
}

// CHECK-LABEL: @conv_2d_ngchw_fgchw:
// CHECK-NEXT: linalg.conv_2d_ngchw_fgchw
// CHECK-NEXT: return
func.func @conv_2d_ngchw_fgchw(%x: tensor<2x5x3x4x5xf32>) -> tensor<2x5x4x3x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x5x3x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x5x3x1x1xf32>
  %empty = tensor.empty() : tensor<2x5x3x4x5xf32>
  %0 = linalg.generic #map_ijklm_0jk00_0jk00_ijklm
      ins(%x, %scale, %offset : tensor<2x5x3x4x5xf32>, tensor<1x5x3x1x1xf32>, tensor<1x5x3x1x1xf32>)
      outs(%empty : tensor<2x5x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<4x5x3x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x5x4x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<2x5x4x3x4xf32>) dimensions = [0, 3, 4]
  %1 = linalg.conv_2d_ngchw_fgchw ins(%0, %w : tensor<2x5x3x4x5xf32>, tensor<4x5x3x2x2xf32>)
      outs(%bias : tensor<2x5x4x3x4xf32>) -> tensor<2x5x4x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x5x4x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x5x4x1x1xf32>
  %2 = linalg.generic #map_ijklm_0jk00_0jk00_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x5x4x3x4xf32>, tensor<1x5x4x1x1xf32>, tensor<1x5x4x1x1xf32>)
      outs(%empty2 : tensor<2x5x4x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x5x4x3x4xf32>
  return %2 : tensor<2x5x4x3x4xf32>
}

// CHECK-LABEL: @conv_2d_ngchw_gfchw:
// CHECK-NEXT: linalg.conv_2d_ngchw_gfchw
// CHECK-NEXT: return
func.func @conv_2d_ngchw_gfchw(%x: tensor<2x5x3x4x5xf32>) -> tensor<2x5x4x3x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x5x3x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x5x3x1x1xf32>
  %empty = tensor.empty() : tensor<2x5x3x4x5xf32>
  %0 = linalg.generic #map_ijklm_0jk00_0jk00_ijklm
      ins(%x, %scale, %offset : tensor<2x5x3x4x5xf32>, tensor<1x5x3x1x1xf32>, tensor<1x5x3x1x1xf32>)
      outs(%empty : tensor<2x5x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x5x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<5x4x3x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x5x4x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<2x5x4x3x4xf32>) dimensions = [0, 3, 4]
  %1 = linalg.conv_2d_ngchw_gfchw ins(%0, %w : tensor<2x5x3x4x5xf32>, tensor<5x4x3x2x2xf32>)
      outs(%bias : tensor<2x5x4x3x4xf32>) -> tensor<2x5x4x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x5x4x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x5x4x1x1xf32>
  %2 = linalg.generic #map_ijklm_0jk00_0jk00_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x5x4x3x4xf32>, tensor<1x5x4x1x1xf32>, tensor<1x5x4x1x1xf32>)
      outs(%empty2 : tensor<2x5x4x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x5x4x3x4xf32>
  return %2 : tensor<2x5x4x3x4xf32>
}

// CHECK-LABEL: @conv_2d_nhwgc_gfhwc:
// CHECK-NEXT: linalg.conv_2d_nhwgc_gfhwc
// CHECK-NEXT: return
func.func @conv_2d_nhwgc_gfhwc(%x: tensor<2x4x5x5x3xf32>) -> tensor<2x3x4x5x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x1x5x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x5x3xf32>
  %empty = tensor.empty() : tensor<2x4x5x5x3xf32>
  %0 = linalg.generic #map_ijklm_000lm_000lm_ijklm
      ins(%x, %scale, %offset : tensor<2x4x5x5x3xf32>, tensor<1x1x1x5x3xf32>, tensor<1x1x1x5x3xf32>)
      outs(%empty : tensor<2x4x5x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x5x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<5x4x2x2x3xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x5x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<2x3x4x5x4xf32>) dimensions = [0, 1, 2]
  %1 = linalg.conv_2d_nhwgc_gfhwc ins(%0, %w : tensor<2x4x5x5x3xf32>, tensor<5x4x2x2x3xf32>)
      outs(%bias : tensor<2x3x4x5x4xf32>) -> tensor<2x3x4x5x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x5x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x5x4xf32>
  %2 = linalg.generic #map_ijklm_000lm_000lm_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x3x4x5x4xf32>, tensor<1x1x1x5x4xf32>, tensor<1x1x1x5x4xf32>)
      outs(%empty2 : tensor<2x3x4x5x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5x4xf32>
  return %2 : tensor<2x3x4x5x4xf32>
}

// CHECK-LABEL: @conv_3d_ncdhw_fcdhw:
// CHECK-NEXT: linalg.conv_3d_ncdhw_fcdhw
// CHECK-NEXT: return
func.func @conv_3d_ncdhw_fcdhw(%x: tensor<2x3x3x4x5xf32>) -> tensor<2x4x2x3x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x3x1x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3x1x1x1xf32>
  %empty = tensor.empty() : tensor<2x3x3x4x5xf32>
  %0 = linalg.generic #map_ijklm_0j000_0j000_ijklm
      ins(%x, %scale, %offset : tensor<2x3x3x4x5xf32>, tensor<1x3x1x1x1xf32>, tensor<1x3x1x1x1xf32>)
      outs(%empty : tensor<2x3x3x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x3x4x5xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3x2x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x4x2x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4x2x3x4xf32>) dimensions = [0, 2, 3, 4]
  %1 = linalg.conv_3d_ncdhw_fcdhw ins(%0, %w : tensor<2x3x3x4x5xf32>, tensor<4x3x2x2x2xf32>)
      outs(%bias : tensor<2x4x2x3x4xf32>) -> tensor<2x4x2x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4x1x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4x1x1x1xf32>
  %2 = linalg.generic #map_ijklm_0j000_0j000_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x4x2x3x4xf32>, tensor<1x4x1x1x1xf32>, tensor<1x4x1x1x1xf32>)
      outs(%empty2 : tensor<2x4x2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x2x3x4xf32>
  return %2 : tensor<2x4x2x3x4xf32>
}

// CHECK-LABEL: @conv_3d_ndhwc_dhwcf:
// CHECK-NEXT: linalg.conv_3d_ndhwc_dhwcf
// CHECK-NEXT: return
func.func @conv_3d_ndhwc_dhwcf(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %empty = tensor.empty() : tensor<2x3x4x5x3xf32>
  %0 = linalg.generic #map_ijklm_0000m_0000m_ijklm
      ins(%x, %scale, %offset : tensor<2x3x4x5x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1x1x1x1x3xf32>)
      outs(%empty : tensor<2x3x4x5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<2x2x2x3x4xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x2x3x4x4xf32>) dimensions = [0, 1, 2, 3]
  %1 = linalg.conv_3d_ndhwc_dhwcf ins(%0, %w : tensor<2x3x4x5x3xf32>, tensor<2x2x2x3x4xf32>)
      outs(%bias : tensor<2x2x3x4x4xf32>) -> tensor<2x2x3x4x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x1x4xf32>
  %2 = linalg.generic #map_ijklm_0000m_0000m_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x2x3x4x4xf32>, tensor<1x1x1x1x4xf32>, tensor<1x1x1x1x4xf32>)
      outs(%empty2 : tensor<2x2x3x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x4xf32>
  return %2 : tensor<2x2x3x4x4xf32>
}

// CHECK-LABEL: @conv_1d:
// CHECK-NEXT: linalg.conv_1d
// CHECK-NEXT: return
func.func @conv_1d(%x: tensor<4xf32>) -> tensor<3xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %0 = linalg.generic #map_i_0_0_i ins(%x, %scale, %offset : tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
      outs(%empty : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  %param = arith.constant dense_resource<random> : tensor<2xf32>
  %empty2 = tensor.empty() : tensor<3xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<3xf32>) -> tensor<3xf32>
  %1 = linalg.conv_1d ins(%0, %param : tensor<4xf32>, tensor<2xf32>) outs(%init : tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @conv_2d:
// CHECK-NEXT: linalg.conv_2d
// CHECK-NEXT: return
func.func @conv_2d(%x: tensor<4x3xf32>) -> tensor<3x1xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1xf32>
  %empty = tensor.empty() : tensor<4x3xf32>
  %0 = linalg.generic #map_ij_00_00_ij ins(%x, %scale, %offset : tensor<4x3xf32>, tensor<1x1xf32>, tensor<1x1xf32>)
      outs(%empty : tensor<4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<4x3xf32>
  %w = arith.constant dense_resource<random> : tensor<2x3xf32>
  %empty2 = tensor.empty() : tensor<3x1xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<3x1xf32>) -> tensor<3x1xf32>
  %1 = linalg.conv_2d ins(%0, %w : tensor<4x3xf32>, tensor<2x3xf32>) outs(%init : tensor<3x1xf32>) -> tensor<3x1xf32>
  return %1 : tensor<3x1xf32>
}

// CHECK-LABEL: @conv_3d:
// CHECK-NEXT: linalg.conv_3d
// CHECK-NEXT: return
func.func @conv_3d(%x: tensor<3x3x2xf32>) -> tensor<2x3x1xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x1xf32>
  %empty = tensor.empty() : tensor<3x3x2xf32>
  %0 = linalg.generic #map_ijk_000_000_ijk
      ins(%x, %scale, %offset : tensor<3x3x2xf32>, tensor<1x1x1xf32>, tensor<1x1x1xf32>)
      outs(%empty : tensor<3x3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3x3x2xf32>
  %w = arith.constant dense_resource<random> : tensor<2x1x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x1xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
  %1 = linalg.conv_3d ins(%0, %w : tensor<3x3x2xf32>, tensor<2x1x2xf32>)
      outs(%init : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
  return %1 : tensor<2x3x1xf32>
}
