// Each of linalg's depthwise convolutions takes a scale and a shift along its own channels, on both sides.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %s | FileCheck %s

// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_00k = affine_map<(i, j, k) -> (0, 0, k)>
#_0j0 = affine_map<(i, j, k) -> (0, j, 0)>
#ijk = affine_map<(i, j, k) -> (i, j, k)>
#_000l = affine_map<(i, j, k, l) -> (0, 0, 0, l)>
#_00kl = affine_map<(i, j, k, l) -> (0, 0, k, l)>
#_0j00 = affine_map<(i, j, k, l) -> (0, j, 0, 0)>
#ijkl = affine_map<(i, j, k, l) -> (i, j, k, l)>
#_0000m = affine_map<(i, j, k, l, m) -> (0, 0, 0, 0, m)>
#_000lm = affine_map<(i, j, k, l, m) -> (0, 0, 0, l, m)>
#_0j000 = affine_map<(i, j, k, l, m) -> (0, j, 0, 0, 0)>
#ijklm = affine_map<(i, j, k, l, m) -> (i, j, k, l, m)>
#_0000mn = affine_map<(i, j, k, l, m, n) -> (0, 0, 0, 0, m, n)>
#ijklmn = affine_map<(i, j, k, l, m, n) -> (i, j, k, l, m, n)>
#map_ijk_00k_00k_ijk = {indexing_maps = [#ijk, #_00k, #_00k, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_0j0_0j0_ijk = {indexing_maps = [#ijk, #_0j0, #_0j0, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijkl_000l_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_00kl_00kl_ijkl = {indexing_maps = [#ijkl, #_00kl, #_00kl, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_0j00_0j00_ijkl = {indexing_maps = [#ijkl, #_0j00, #_0j00, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0000m_0000m_ijklm = {indexing_maps = [#ijklm, #_0000m, #_0000m, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_000lm_000lm_ijklm = {indexing_maps = [#ijklm, #_000lm, #_000lm, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklm_0j000_0j000_ijklm = {indexing_maps = [#ijklm, #_0j000, #_0j000, #ijklm],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
#map_ijklmn_0000mn_0000mn_ijklmn = {indexing_maps = [#ijklmn, #_0000mn, #_0000mn, #ijklmn],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "parallel"]}

// CHECK-LABEL: @depthwise_conv_1d_ncw_cw:
// CHECK-NEXT: linalg.depthwise_conv_1d_ncw_cw
// CHECK-NEXT: return
func.func @depthwise_conv_1d_ncw_cw(%x: tensor<2x3x5xf32>) -> tensor<2x3x4xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<3x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x3x4xf32>) dimensions = [0, 2]
  %1 = linalg.depthwise_conv_1d_ncw_cw ins(%0, %w : tensor<2x3x5xf32>, tensor<3x2xf32>)
      outs(%bias : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x3x1xf32>
  %2 = linalg.generic #map_ijk_0j0_0j0_ijk
      ins(%1, %scale2, %offset2 : tensor<2x3x4xf32>, tensor<1x3x1xf32>, tensor<1x3x1xf32>)
      outs(%empty2 : tensor<2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @depthwise_conv_1d_nwc_wc:
// CHECK-NEXT: linalg.depthwise_conv_1d_nwc_wc
// CHECK-NEXT: return
func.func @depthwise_conv_1d_nwc_wc(%x: tensor<2x5x3xf32>) -> tensor<2x4x3xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x3xf32>
  %empty2 = tensor.empty() : tensor<2x4x3xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x4x3xf32>) dimensions = [0, 1]
  %1 = linalg.depthwise_conv_1d_nwc_wc ins(%0, %w : tensor<2x5x3xf32>, tensor<2x3xf32>)
      outs(%bias : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %2 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%1, %scale2, %offset2 : tensor<2x4x3xf32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>)
      outs(%empty2 : tensor<2x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}

// CHECK-LABEL: @depthwise_conv_1d_nwc_wcm:
// CHECK-NEXT: linalg.depthwise_conv_1d_nwc_wcm
// CHECK-NEXT: return
func.func @depthwise_conv_1d_nwc_wcm(%x: tensor<2x5x3xf32>) -> tensor<2x4x3x2xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x3x2xf32>
  %empty2 = tensor.empty() : tensor<2x4x3x2xf32>
  %vector = arith.constant dense_resource<random> : tensor<3x2xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3x2xf32>) outs(%empty2 : tensor<2x4x3x2xf32>) dimensions = [0, 1]
  %1 = linalg.depthwise_conv_1d_nwc_wcm ins(%0, %w : tensor<2x5x3xf32>, tensor<2x3x2xf32>)
      outs(%bias : tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x3x2xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x3x2xf32>
  %2 = linalg.generic #map_ijkl_00kl_00kl_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x4x3x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>)
      outs(%empty2 : tensor<2x4x3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4x3x2xf32>
  return %2 : tensor<2x4x3x2xf32>
}

// CHECK-LABEL: @depthwise_conv_2d_nchw_chw:
// CHECK-NEXT: linalg.depthwise_conv_2d_nchw_chw
// CHECK-NEXT: return
func.func @depthwise_conv_2d_nchw_chw(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x3x4xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<3x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x3x3x4xf32>) dimensions = [0, 2, 3]
  %1 = linalg.depthwise_conv_2d_nchw_chw ins(%0, %w : tensor<2x3x4x5xf32>, tensor<3x2x2xf32>)
      outs(%bias : tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x3x1x1xf32>
  %2 = linalg.generic #map_ijkl_0j00_0j00_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x3x3x4xf32>, tensor<1x3x1x1xf32>, tensor<1x3x1x1xf32>)
      outs(%empty2 : tensor<2x3x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x3x4xf32>
  return %2 : tensor<2x3x3x4xf32>
}

// CHECK-LABEL: @depthwise_conv_2d_nhwc_hwc:
// CHECK-NEXT: linalg.depthwise_conv_2d_nhwc_hwc
// CHECK-NEXT: return
func.func @depthwise_conv_2d_nhwc_hwc(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x3xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x2x3xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x3xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x3x4x3xf32>) dimensions = [0, 1, 2]
  %1 = linalg.depthwise_conv_2d_nhwc_hwc ins(%0, %w : tensor<2x4x5x3xf32>, tensor<2x2x3xf32>)
      outs(%bias : tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x3xf32>
  %2 = linalg.generic #map_ijkl_000l_000l_ijkl
      ins(%1, %scale2, %offset2 : tensor<2x3x4x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>)
      outs(%empty2 : tensor<2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x3xf32>
  return %2 : tensor<2x3x4x3xf32>
}

// CHECK-LABEL: @depthwise_conv_2d_nhwc_hwcm:
// CHECK-NEXT: linalg.depthwise_conv_2d_nhwc_hwcm
// CHECK-NEXT: return
func.func @depthwise_conv_2d_nhwc_hwcm(%x: tensor<2x4x5x3xf32>) -> tensor<2x3x4x3x2xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x2x3x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4x3x2xf32>
  %vector = arith.constant dense_resource<random> : tensor<3x2xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3x2xf32>) outs(%empty2 : tensor<2x3x4x3x2xf32>) dimensions = [0, 1, 2]
  %1 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%0, %w : tensor<2x4x5x3xf32>, tensor<2x2x3x2xf32>)
      outs(%bias : tensor<2x3x4x3x2xf32>) -> tensor<2x3x4x3x2xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x3x2xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x3x2xf32>
  %2 = linalg.generic #map_ijklm_000lm_000lm_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x3x4x3x2xf32>, tensor<1x1x1x3x2xf32>, tensor<1x1x1x3x2xf32>)
      outs(%empty2 : tensor<2x3x4x3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x4x3x2xf32>
  return %2 : tensor<2x3x4x3x2xf32>
}

// CHECK-LABEL: @depthwise_conv_3d_ncdhw_cdhw:
// CHECK-NEXT: linalg.depthwise_conv_3d_ncdhw_cdhw
// CHECK-NEXT: return
func.func @depthwise_conv_3d_ncdhw_cdhw(%x: tensor<2x3x3x4x5xf32>) -> tensor<2x3x2x3x4xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<3x2x2x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x2x3x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x3x2x3x4xf32>) dimensions = [0, 2, 3, 4]
  %1 = linalg.depthwise_conv_3d_ncdhw_cdhw ins(%0, %w : tensor<2x3x3x4x5xf32>, tensor<3x2x2x2xf32>)
      outs(%bias : tensor<2x3x2x3x4xf32>) -> tensor<2x3x2x3x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x3x1x1x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x3x1x1x1xf32>
  %2 = linalg.generic #map_ijklm_0j000_0j000_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x3x2x3x4xf32>, tensor<1x3x1x1x1xf32>, tensor<1x3x1x1x1xf32>)
      outs(%empty2 : tensor<2x3x2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3x2x3x4xf32>
  return %2 : tensor<2x3x2x3x4xf32>
}

// CHECK-LABEL: @depthwise_conv_3d_ndhwc_dhwc:
// CHECK-NEXT: linalg.depthwise_conv_3d_ndhwc_dhwc
// CHECK-NEXT: return
func.func @depthwise_conv_3d_ndhwc_dhwc(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x3xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x2x2x3xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x3xf32>
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty2 : tensor<2x2x3x4x3xf32>) dimensions = [0, 1, 2, 3]
  %1 = linalg.depthwise_conv_3d_ndhwc_dhwc ins(%0, %w : tensor<2x3x4x5x3xf32>, tensor<2x2x2x3xf32>)
      outs(%bias : tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x1x3xf32>
  %2 = linalg.generic #map_ijklm_0000m_0000m_ijklm
      ins(%1, %scale2, %offset2 : tensor<2x2x3x4x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1x1x1x1x3xf32>)
      outs(%empty2 : tensor<2x2x3x4x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x3xf32>
  return %2 : tensor<2x2x3x4x3xf32>
}

// CHECK-LABEL: @depthwise_conv_3d_ndhwc_dhwcm:
// CHECK-NEXT: linalg.depthwise_conv_3d_ndhwc_dhwcm
// CHECK-NEXT: return
func.func @depthwise_conv_3d_ndhwc_dhwcm(%x: tensor<2x3x4x5x3xf32>) -> tensor<2x2x3x4x3x2xf32> {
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
  %w = arith.constant dense_resource<random> : tensor<2x2x2x3x2xf32>
  %empty2 = tensor.empty() : tensor<2x2x3x4x3x2xf32>
  %vector = arith.constant dense_resource<random> : tensor<3x2xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3x2xf32>)
      outs(%empty2 : tensor<2x2x3x4x3x2xf32>) dimensions = [0, 1, 2, 3]
  %1 = linalg.depthwise_conv_3d_ndhwc_dhwcm ins(%0, %w : tensor<2x3x4x5x3xf32>, tensor<2x2x2x3x2xf32>)
      outs(%bias : tensor<2x2x3x4x3x2xf32>) -> tensor<2x2x3x4x3x2xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x1x1x1x3x2xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x1x1x1x3x2xf32>
  %2 = linalg.generic #map_ijklmn_0000mn_0000mn_ijklmn
      ins(%1, %scale2, %offset2 : tensor<2x2x3x4x3x2xf32>, tensor<1x1x1x1x3x2xf32>, tensor<1x1x1x1x3x2xf32>)
      outs(%empty2 : tensor<2x2x3x4x3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2x3x4x3x2xf32>
  return %2 : tensor<2x2x3x4x3x2xf32>
}
