// The types and layers that the linalg tests share, written as front ends write them. Images are NHWC, and 2x5x6 unless
// a name says otherwise. fold-and-run.py inlines the layers, and gives each copy weights of its own.

!c2 = tensor<2x5x6x2xf32>
!c3 = tensor<2x5x6x3xf32>
!c4 = tensor<2x5x6x4xf32>
!c6 = tensor<2x5x6x6xf32>
!dynamic3 = tensor<?x5x6x3xf32>
!dynamic4 = tensor<?x5x6x4xf32>
!vector3 = tensor<1x1x1x3xf32>
!vector4 = tensor<1x1x1x4xf32>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_0j = affine_map<(i, j) -> (0, j)>
#ij = affine_map<(i, j) -> (i, j)>
#_000l = affine_map<(i, j, k, l) -> (0, 0, 0, l)>
#_0j00 = affine_map<(i, j, k, l) -> (0, j, 0, 0)>
#ijkl = affine_map<(i, j, k, l) -> (i, j, k, l)>
#map_ij_0j_ij = {indexing_maps = [#ij, #_0j, #ij], iterator_types = ["parallel", "parallel"]}
#map_ijkl_000l_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_000l_000l_ijkl_ijkl = {indexing_maps = [#ijkl, #_000l, #_000l, #ijkl, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_000l_ijkl = {indexing_maps = [#ijkl, #_000l, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_0j00_ijkl = {indexing_maps = [#ijkl, #_0j00, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_ijkl = {indexing_maps = [#ijkl, #ijkl], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#map_ijkl_ijkl_ijkl = {indexing_maps = [#ijkl, #ijkl, #ijkl],
    iterator_types = ["parallel", "parallel", "parallel", "parallel"]}

func.func private @batch_norm_2x4(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %mean = arith.constant dense_resource<random> : tensor<1x4xf32>
  %empty = tensor.empty() : tensor<2x4xf32>
  %0 = linalg.generic #map_ij_0j_ij ins(%x, %mean : tensor<2x4xf32>, tensor<1x4xf32>) outs(%empty : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  %variance = arith.constant dense_resource<positive> : tensor<1x4xf32>
  %1 = call @rsqrt_1x4(%variance) : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %2 = linalg.generic #map_ij_0j_ij ins(%0, %1 : tensor<2x4xf32>, tensor<1x4xf32>) outs(%empty : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  %gamma = arith.constant dense_resource<random> : tensor<1x4xf32>
  %3 = linalg.generic #map_ij_0j_ij ins(%2, %gamma : tensor<2x4xf32>, tensor<1x4xf32>) outs(%empty : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  %beta = arith.constant dense_resource<random> : tensor<1x4xf32>
  %4 = linalg.generic #map_ij_0j_ij ins(%3, %beta : tensor<2x4xf32>, tensor<1x4xf32>) outs(%empty : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %4 : tensor<2x4xf32>
}

func.func private @batch_norm_2x4x5x6_dynamic(%x: tensor<?x4x5x6xf32>) -> tensor<?x4x5x6xf32> {
  %mean = arith.constant dense_resource<random> : tensor<1x4x1x1xf32>
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x4x5x6xf32>
  %empty = tensor.empty(%batch) : tensor<?x4x5x6xf32>
  %0 = linalg.generic #map_ijkl_0j00_ijkl ins(%x, %mean : tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>)
      outs(%empty : tensor<?x4x5x6xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x4x5x6xf32>
  %variance = arith.constant dense_resource<positive> : tensor<1x4x1x1xf32>
  %1 = call @rsqrt_1x4x1x1(%variance) : (tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
  %batch2 = tensor.dim %0, %c0 : tensor<?x4x5x6xf32>
  %empty2 = tensor.empty(%batch2) : tensor<?x4x5x6xf32>
  %2 = linalg.generic #map_ijkl_0j00_ijkl ins(%0, %1 : tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>)
      outs(%empty2 : tensor<?x4x5x6xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x4x5x6xf32>
  %gamma = arith.constant dense_resource<random> : tensor<1x4x1x1xf32>
  %batch3 = tensor.dim %2, %c0 : tensor<?x4x5x6xf32>
  %empty3 = tensor.empty(%batch3) : tensor<?x4x5x6xf32>
  %3 = linalg.generic #map_ijkl_0j00_ijkl ins(%2, %gamma : tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>)
      outs(%empty3 : tensor<?x4x5x6xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x4x5x6xf32>
  %beta = arith.constant dense_resource<random> : tensor<1x4x1x1xf32>
  %batch4 = tensor.dim %3, %c0 : tensor<?x4x5x6xf32>
  %empty4 = tensor.empty(%batch4) : tensor<?x4x5x6xf32>
  %4 = linalg.generic #map_ijkl_0j00_ijkl ins(%3, %beta : tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>)
      outs(%empty4 : tensor<?x4x5x6xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x4x5x6xf32>
  return %4 : tensor<?x4x5x6xf32>
}

func.func private @batch_norm_2x8x3x3_dynamic(%x: tensor<?x8x3x3xf32>) -> tensor<?x8x3x3xf32> {
  %mean = arith.constant dense_resource<random> : tensor<1x8x1x1xf32>
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x8x3x3xf32>
  %empty = tensor.empty(%batch) : tensor<?x8x3x3xf32>
  %0 = linalg.generic #map_ijkl_0j00_ijkl ins(%x, %mean : tensor<?x8x3x3xf32>, tensor<1x8x1x1xf32>)
      outs(%empty : tensor<?x8x3x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x8x3x3xf32>
  %variance = arith.constant dense_resource<positive> : tensor<1x8x1x1xf32>
  %1 = call @rsqrt_1x8x1x1(%variance) : (tensor<1x8x1x1xf32>) -> tensor<1x8x1x1xf32>
  %batch2 = tensor.dim %0, %c0 : tensor<?x8x3x3xf32>
  %empty2 = tensor.empty(%batch2) : tensor<?x8x3x3xf32>
  %2 = linalg.generic #map_ijkl_0j00_ijkl ins(%0, %1 : tensor<?x8x3x3xf32>, tensor<1x8x1x1xf32>)
      outs(%empty2 : tensor<?x8x3x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x8x3x3xf32>
  %gamma = arith.constant dense_resource<random> : tensor<1x8x1x1xf32>
  %batch3 = tensor.dim %2, %c0 : tensor<?x8x3x3xf32>
  %empty3 = tensor.empty(%batch3) : tensor<?x8x3x3xf32>
  %3 = linalg.generic #map_ijkl_0j00_ijkl ins(%2, %gamma : tensor<?x8x3x3xf32>, tensor<1x8x1x1xf32>)
      outs(%empty3 : tensor<?x8x3x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x8x3x3xf32>
  %beta = arith.constant dense_resource<random> : tensor<1x8x1x1xf32>
  %batch4 = tensor.dim %3, %c0 : tensor<?x8x3x3xf32>
  %empty4 = tensor.empty(%batch4) : tensor<?x8x3x3xf32>
  %4 = linalg.generic #map_ijkl_0j00_ijkl ins(%3, %beta : tensor<?x8x3x3xf32>, tensor<1x8x1x1xf32>)
      outs(%empty4 : tensor<?x8x3x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<?x8x3x3xf32>
  return %4 : tensor<?x8x3x3xf32>
}

func.func private @batch_norm_c3(%x: !c3) -> !c3 {
  %mean = arith.constant dense_resource<random> : !vector3
  %empty = tensor.empty() : !c3
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %variance = arith.constant dense_resource<positive> : !vector3
  %1 = call @rsqrt_1x1x1x3(%variance) : (!vector3) -> !vector3
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %gamma = arith.constant dense_resource<random> : !vector3
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %beta = arith.constant dense_resource<random> : !vector3
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  return %4 : !c3
}

func.func private @batch_norm_c4(%x: !c4) -> !c4 {
  %mean = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %variance = arith.constant dense_resource<positive> : !vector4
  %1 = call @rsqrt_1x1x1x4(%variance) : (!vector4) -> !vector4
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %gamma = arith.constant dense_resource<random> : !vector4
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %beta = arith.constant dense_resource<random> : !vector4
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  return %4 : !c4
}

func.func private @batch_norm_c4_dynamic(%x: !dynamic4) -> !dynamic4 {
  %mean = arith.constant dense_resource<random> : !vector4
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : !dynamic4
  %empty = tensor.empty(%batch) : !dynamic4
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : !dynamic4, !vector4) outs(%empty : !dynamic4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !dynamic4
  %variance = arith.constant dense_resource<positive> : !vector4
  %1 = call @rsqrt_1x1x1x4(%variance) : (!vector4) -> !vector4
  %batch2 = tensor.dim %0, %c0 : !dynamic4
  %empty2 = tensor.empty(%batch2) : !dynamic4
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : !dynamic4, !vector4) outs(%empty2 : !dynamic4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !dynamic4
  %gamma = arith.constant dense_resource<random> : !vector4
  %batch3 = tensor.dim %2, %c0 : !dynamic4
  %empty3 = tensor.empty(%batch3) : !dynamic4
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : !dynamic4, !vector4) outs(%empty3 : !dynamic4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !dynamic4
  %beta = arith.constant dense_resource<random> : !vector4
  %batch4 = tensor.dim %3, %c0 : !dynamic4
  %empty4 = tensor.empty(%batch4) : !dynamic4
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : !dynamic4, !vector4) outs(%empty4 : !dynamic4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !dynamic4
  return %4 : !dynamic4
}

func.func private @batch_norm_c5(%x: tensor<2x5x6x5xf32>) -> tensor<2x5x6x5xf32> {
  %mean = arith.constant dense_resource<random> : tensor<1x1x1x5xf32>
  %empty = tensor.empty() : tensor<2x5x6x5xf32>
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : tensor<2x5x6x5xf32>, tensor<1x1x1x5xf32>)
      outs(%empty : tensor<2x5x6x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x5x6x5xf32>
  %variance = arith.constant dense_resource<positive> : tensor<1x1x1x5xf32>
  %1 = call @rsqrt_1x1x1x5(%variance) : (tensor<1x1x1x5xf32>) -> tensor<1x1x1x5xf32>
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : tensor<2x5x6x5xf32>, tensor<1x1x1x5xf32>)
      outs(%empty : tensor<2x5x6x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x5x6x5xf32>
  %gamma = arith.constant dense_resource<random> : tensor<1x1x1x5xf32>
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : tensor<2x5x6x5xf32>, tensor<1x1x1x5xf32>)
      outs(%empty : tensor<2x5x6x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x5x6x5xf32>
  %beta = arith.constant dense_resource<random> : tensor<1x1x1x5xf32>
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : tensor<2x5x6x5xf32>, tensor<1x1x1x5xf32>)
      outs(%empty : tensor<2x5x6x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x5x6x5xf32>
  return %4 : tensor<2x5x6x5xf32>
}

func.func private @batch_norm_c6(%x: !c6) -> !c6 {
  %mean = arith.constant dense_resource<random> : tensor<1x1x1x6xf32>
  %empty = tensor.empty() : !c6
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : !c6, tensor<1x1x1x6xf32>) outs(%empty : !c6) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !c6
  %variance = arith.constant dense_resource<positive> : tensor<1x1x1x6xf32>
  %1 = call @rsqrt_1x1x1x6(%variance) : (tensor<1x1x1x6xf32>) -> tensor<1x1x1x6xf32>
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : !c6, tensor<1x1x1x6xf32>) outs(%empty : !c6) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c6
  %gamma = arith.constant dense_resource<random> : tensor<1x1x1x6xf32>
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : !c6, tensor<1x1x1x6xf32>) outs(%empty : !c6) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c6
  %beta = arith.constant dense_resource<random> : tensor<1x1x1x6xf32>
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : !c6, tensor<1x1x1x6xf32>) outs(%empty : !c6) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c6
  return %4 : !c6
}

func.func private @conv1x1_2_to_4(%x: !c2) -> !c4 {
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x2x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c2, tensor<1x1x2x4xf32>)
      outs(%bias : !c4) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_2(%x: !c3) -> !c2 {
  %empty = tensor.empty() : !c2
  %vector = arith.constant dense_resource<random> : tensor<2xf32>
  %bias = linalg.broadcast ins(%vector : tensor<2xf32>) outs(%empty : !c2) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x2xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x2xf32>)
      outs(%bias : !c2) -> !c2
  return %0 : !c2
}

func.func private @conv1x1_3_to_3(%x: !c3) -> !c3 {
  %empty = tensor.empty() : !c3
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty : !c3) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x3xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x3xf32>)
      outs(%bias : !c3) -> !c3
  return %0 : !c3
}

func.func private @conv1x1_3_to_4(%x: !c3) -> !c4 {
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x4xf32>)
      outs(%bias : !c4) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_4_dynamic(%x: !dynamic3) -> !dynamic4 {
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : !dynamic3
  %empty = tensor.empty(%batch) : !dynamic4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !dynamic4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !dynamic3, tensor<1x1x3x4xf32>)
      outs(%bias : !dynamic4) -> !dynamic4
  return %0 : !dynamic4
}

func.func private @conv1x1_3_to_4_on_2x1x1(%x: tensor<2x1x1x3xf32>) -> tensor<2x1x1x4xf32> {
  %empty = tensor.empty() : tensor<2x1x1x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x1x1x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x1x1x3xf32>, tensor<1x1x3x4xf32>) outs(%bias : tensor<2x1x1x4xf32>) -> tensor<2x1x1x4xf32>
  return %0 : tensor<2x1x1x4xf32>
}

func.func private @conv1x1_3_to_4_on_2x20x20(%x: tensor<2x20x20x3xf32>) -> tensor<2x20x20x4xf32> {
  %empty = tensor.empty() : tensor<2x20x20x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x20x20x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x20x20x3xf32>, tensor<1x1x3x4xf32>)
      outs(%bias : tensor<2x20x20x4xf32>) -> tensor<2x20x20x4xf32>
  return %0 : tensor<2x20x20x4xf32>
}

func.func private @conv1x1_3_to_4_on_2x4x4(%x: tensor<2x4x4x3xf32>) -> tensor<2x4x4x4xf32> {
  %empty = tensor.empty() : tensor<2x4x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x4x4x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x4x4x3xf32>, tensor<1x1x3x4xf32>) outs(%bias : tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xf32>
  return %0 : tensor<2x4x4x4xf32>
}

func.func private @conv1x1_3_to_4_on_2x7x6(%x: tensor<2x7x6x3xf32>) -> tensor<2x7x6x4xf32> {
  %empty = tensor.empty() : tensor<2x7x6x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x7x6x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x7x6x3xf32>, tensor<1x1x3x4xf32>) outs(%bias : tensor<2x7x6x4xf32>) -> tensor<2x7x6x4xf32>
  return %0 : tensor<2x7x6x4xf32>
}

func.func private @conv1x1_3_to_4_on_2x7x8(%x: tensor<2x7x8x3xf32>) -> tensor<2x7x8x4xf32> {
  %empty = tensor.empty() : tensor<2x7x8x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x7x8x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<2x7x8x3xf32>, tensor<1x1x3x4xf32>) outs(%bias : tensor<2x7x8x4xf32>) -> tensor<2x7x8x4xf32>
  return %0 : tensor<2x7x8x4xf32>
}

func.func private @conv1x1_3_to_4_on_4x4x4(%x: tensor<4x4x4x3xf32>) -> tensor<4x4x4x4xf32> {
  %empty = tensor.empty() : tensor<4x4x4x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<4x4x4x4xf32>) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%x, %w : tensor<4x4x4x3xf32>, tensor<1x1x3x4xf32>) outs(%bias : tensor<4x4x4x4xf32>) -> tensor<4x4x4x4xf32>
  return %0 : tensor<4x4x4x4xf32>
}

func.func private @conv1x1_3_to_4_onto(%x: !c3, %init: !c4) -> !c4 {
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x4xf32>)
      outs(%init : !c4) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_4_onto_dynamic(%x: !dynamic3, %init: !dynamic4) -> !dynamic4 {
  %w = arith.constant dense_resource<random> : tensor<1x1x3x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !dynamic3, tensor<1x1x3x4xf32>)
      outs(%init : !dynamic4) -> !dynamic4
  return %0 : !dynamic4
}

func.func private @conv1x1_3_to_5_onto(%x: !c3, %init: tensor<2x5x6x5xf32>) -> tensor<2x5x6x5xf32> {
  %w = arith.constant dense_resource<random> : tensor<1x1x3x5xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x5xf32>)
      outs(%init : tensor<2x5x6x5xf32>) -> tensor<2x5x6x5xf32>
  return %0 : tensor<2x5x6x5xf32>
}

func.func private @conv1x1_3_to_6(%x: !c3) -> !c6 {
  %empty = tensor.empty() : !c6
  %vector = arith.constant dense_resource<random> : tensor<6xf32>
  %bias = linalg.broadcast ins(%vector : tensor<6xf32>) outs(%empty : !c6) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x3x6xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c3, tensor<1x1x3x6xf32>)
      outs(%bias : !c6) -> !c6
  return %0 : !c6
}

func.func private @conv1x1_4_to_2(%x: !c4) -> !c2 {
  %empty = tensor.empty() : !c2
  %vector = arith.constant dense_resource<random> : tensor<2xf32>
  %bias = linalg.broadcast ins(%vector : tensor<2xf32>) outs(%empty : !c2) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<1x1x4x2xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c4, tensor<1x1x4x2xf32>)
      outs(%bias : !c2) -> !c2
  return %0 : !c2
}

func.func private @conv1x1_4_to_4_onto(%x: !c4, %init: !c4) -> !c4 {
  %w = arith.constant dense_resource<random> : tensor<1x1x4x4xf32>
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>} ins(%x, %w : !c4, tensor<1x1x4x4xf32>)
      outs(%init : !c4) -> !c4
  return %0 : !c4
}

func.func private @conv3x3_3_to_3(%x: !c3) -> !c3 {
  %value = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c3 to tensor<2x7x8x3xf32>
  %empty = tensor.empty() : !c3
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty : !c3) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<3x3x3x3xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%0, %w : tensor<2x7x8x3xf32>, tensor<3x3x3x3xf32>) outs(%bias : !c3) -> !c3
  return %1 : !c3
}

func.func private @conv3x3_3_to_4(%x: !c3) -> !c4 {
  %value = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c3 to tensor<2x7x8x3xf32>
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<3x3x3x4xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%0, %w : tensor<2x7x8x3xf32>, tensor<3x3x3x4xf32>) outs(%bias : !c4) -> !c4
  return %1 : !c4
}

func.func private @conv3x3_3_to_4_dilated(%x: !c3) -> !c4 {
  %value = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 2, 2, 0] high[0, 2, 2, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c3 to tensor<2x9x10x3xf32>
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<3x3x3x4xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<2> : tensor<2xi64>}
      ins(%0, %w : tensor<2x9x10x3xf32>, tensor<3x3x3x4xf32>) outs(%bias : !c4) -> !c4
  return %1 : !c4
}

func.func private @conv3x3_3_to_4_dynamic(%x: !dynamic3) -> !dynamic4 {
  %value = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !dynamic3 to tensor<?x7x8x3xf32>
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %0, %c0 : tensor<?x7x8x3xf32>
  %empty = tensor.empty(%batch) : !dynamic4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !dynamic4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<3x3x3x4xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%0, %w : tensor<?x7x8x3xf32>, tensor<3x3x3x4xf32>) outs(%bias : !dynamic4) -> !dynamic4
  return %1 : !dynamic4
}

func.func private @conv5x5_3_to_4(%x: !c3) -> !c4 {
  %value = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 2, 2, 0] high[0, 2, 2, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c3 to tensor<2x9x10x3xf32>
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %w = arith.constant dense_resource<random> : tensor<5x5x3x4xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>}
      ins(%0, %w : tensor<2x9x10x3xf32>, tensor<5x5x3x4xf32>) outs(%bias : !c4) -> !c4
  return %1 : !c4
}

func.func private @max_pool_c2(%x: !c2) -> !c2 {
  %empty = tensor.empty() : !c2
  %value = arith.constant 0xFF800000 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : !c2) -> !c2
  %window = tensor.empty() : tensor<3x3xf32>
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c2 to tensor<2x7x8x2xf32>
  %1 = linalg.pooling_nhwc_max ins(%0, %window : tensor<2x7x8x2xf32>, tensor<3x3xf32>) outs(%init : !c2) -> !c2
  return %1 : !c2
}

func.func private @max_pool_c4(%x: !c4) -> !c4 {
  %empty = tensor.empty() : !c4
  %value = arith.constant 0xFF800000 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : !c4) -> !c4
  %window = tensor.empty() : tensor<3x3xf32>
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %1 = linalg.pooling_nhwc_max ins(%0, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  return %1 : !c4
}

func.func private @mul_channels_c4(%x: !c4, %s: !vector4) -> !c4 {
  %empty = tensor.empty() : !c4
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %s : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  return %0 : !c4
}

func.func private @positive_batch_norm_c4(%x: !c4) -> !c4 {
  %mean = arith.constant dense_resource<random> : !vector4
  %empty = tensor.empty() : !c4
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %mean : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %variance = arith.constant dense_resource<positive> : !vector4
  %1 = call @rsqrt_1x1x1x4(%variance) : (!vector4) -> !vector4
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %1 : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %gamma = arith.constant dense_resource<positive> : !vector4
  %3 = linalg.generic #map_ijkl_000l_ijkl ins(%2, %gamma : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %beta = arith.constant dense_resource<random> : !vector4
  %4 = linalg.generic #map_ijkl_000l_ijkl ins(%3, %beta : !c4, !vector4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  return %4 : !c4
}

func.func private @relu_c2(%x: !c2) -> !c2 {
  %empty = tensor.empty() : !c2
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : !c2) outs(%empty : !c2) {
  ^bb0(%a: f32, %out: f32):
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %zero : f32
    linalg.yield %r : f32
  } -> !c2
  return %0 : !c2
}

func.func private @relu_c4(%x: !c4) -> !c4 {
  %empty = tensor.empty() : !c4
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %out: f32):
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %zero : f32
    linalg.yield %r : f32
  } -> !c4
  return %0 : !c4
}

func.func private @rsqrt_1x1x1x3(%x: !vector3) -> !vector3 {
  %empty = tensor.empty() : !vector3
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : !vector3) outs(%empty : !vector3) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> !vector3
  return %0 : !vector3
}

func.func private @rsqrt_1x1x1x4(%x: !vector4) -> !vector4 {
  %empty = tensor.empty() : !vector4
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : !vector4) outs(%empty : !vector4) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> !vector4
  return %0 : !vector4
}

func.func private @rsqrt_1x1x1x5(%x: tensor<1x1x1x5xf32>) -> tensor<1x1x1x5xf32> {
  %empty = tensor.empty() : tensor<1x1x1x5xf32>
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : tensor<1x1x1x5xf32>) outs(%empty : tensor<1x1x1x5xf32>) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> tensor<1x1x1x5xf32>
  return %0 : tensor<1x1x1x5xf32>
}

func.func private @rsqrt_1x1x1x6(%x: tensor<1x1x1x6xf32>) -> tensor<1x1x1x6xf32> {
  %empty = tensor.empty() : tensor<1x1x1x6xf32>
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : tensor<1x1x1x6xf32>) outs(%empty : tensor<1x1x1x6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> tensor<1x1x1x6xf32>
  return %0 : tensor<1x1x1x6xf32>
}

func.func private @rsqrt_1x4(%x: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %empty = tensor.empty() : tensor<1x4xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<1x4xf32>) outs(%empty : tensor<1x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}

func.func private @rsqrt_1x4x1x1(%x: tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32> {
  %empty = tensor.empty() : tensor<1x4x1x1xf32>
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : tensor<1x4x1x1xf32>) outs(%empty : tensor<1x4x1x1xf32>) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> tensor<1x4x1x1xf32>
  return %0 : tensor<1x4x1x1xf32>
}

func.func private @rsqrt_1x8x1x1(%x: tensor<1x8x1x1xf32>) -> tensor<1x8x1x1xf32> {
  %empty = tensor.empty() : tensor<1x8x1x1xf32>
  %0 = linalg.generic #map_ijkl_ijkl ins(%x : tensor<1x8x1x1xf32>) outs(%empty : tensor<1x8x1x1xf32>) {
  ^bb0(%a: f32, %out: f32):
    %tiny = arith.constant 1.0e-2 : f64
    %epsilon = arith.truncf %tiny : f64 to f32
    %sum = arith.addf %a, %epsilon : f32
    %root = math.sqrt %sum : f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %fine = arith.cmpf one, %root, %zero : f32
    cf.assert %fine, "division by zero"
    %r = arith.divf %one, %root : f32
    linalg.yield %r : f32
  } -> tensor<1x8x1x1xf32>
  return %0 : tensor<1x8x1x1xf32>
}

func.func private @sum_pool_c4(%x: !c4) -> !c4 {
  %empty = tensor.empty() : !c4
  %value = arith.constant 0.0 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : !c4) -> !c4
  %window = tensor.empty() : tensor<3x3xf32>
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %1 = linalg.pooling_nhwc_sum ins(%0, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  return %1 : !c4
}
