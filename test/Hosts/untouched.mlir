// Nothing here may fold, and the IR must come out as it went in.
// RUN: %respell %s > %t.mlir
// RUN: nn-opt %t.mlir -o %t.before
// RUN: nn-opt %t.mlir --nn-fuse -o %t.after
// RUN: diff %t.before %t.after

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#scale = {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
!m = tensor<2x2xf32>

// The canonicalizer would fold, merge or erase each of these.
func.func @unrelated(%x: f32, %t: !m) -> (f32, i32, !m) {
  %unused = tensor.empty() : !m
  %one = arith.constant 1.0 : f32
  %again = arith.constant 1.0 : f32
  %same = arith.mulf %x, %one : f32
  %sum = arith.addf %same, %again : f32
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  %k = arith.constant dense<2.0> : !m
  %0 = linalg.mul ins(%t, %k : !m, !m) outs(%t : !m) -> !m
  %1 = linalg.add ins(%0, %k : !m, !m) outs(%t : !m) -> !m
  %2 = linalg.transpose ins(%1 : !m) outs(%t : !m) permutation = [1, 0]
  %3 = linalg.transpose ins(%2 : !m) outs(%t : !m) permutation = [1, 0]
  return %sum, %four, %3 : f32, i32, !m
}

func.func @assertion_fails(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %zero = arith.constant 0.0 : f32
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic #scale ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %fine = arith.cmpf ogt, %b, %zero : f32
    cf.assert %fine, "negative"
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @assertion_on_the_data(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic #scale ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %fine = arith.cmpf ogt, %a, %b : f32
    cf.assert %fine, "too small"
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func private @log(f32)
func.func @body_has_an_effect(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic #scale ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    func.call @log(%b) : (f32) -> ()
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @body_rounds_the_data(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic #scale ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %narrow = arith.truncf %a : f32 to f16
    %wide = arith.extf %narrow : f16 to f32
    %r = arith.mulf %wide, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @divides_by_zero(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[[2.0, 0.0], [2.0, 0.0]]> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = arith.divf %0, %s : !m
  return %1 : !m
}

func.func @reads_one_row(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, #column, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @reads_the_diagonal(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, i)>, #column, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @looks_out_of_range(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.generic #scale ins(%0, %s : !m, tensor<2xf32>) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %j = linalg.index 1 : index
    %far = arith.addi %j, %j : index
    %k = tensor.extract %s[%far] : tensor<2xf32>
    %r = arith.mulf %a, %k : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @product_takes_a_maximum(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<-2.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                                        affine_map<(i, j, k) -> (i, j)>],
                       iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !m, !m) outs(%w : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.maximumf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

func.func @weights_are_an_argument(%x: !m, %w: !m) -> !m {
  %s = arith.constant dense<2.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%s : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

func.func @weights_are_quantized(%x: !m) -> !m {
  %q = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %w = arith.sitofp %q : tensor<2x2xi8> to !m
  %s = arith.constant dense<2.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%s : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

func.func @weights_are_elided(%x: !m) -> !m {
  %w = arith.constant dense_resource<__elided__> : !m
  %s = arith.constant dense<2.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%s : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

// A few bytes of IR must not ask for gigabytes.
func.func @weights_are_huge(%x: tensor<1x65536xf32>) -> tensor<1x65536xf32> {
  %empty = tensor.empty() : tensor<65536x65536xf32>
  %w = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<65536x65536xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = arith.addi %i, %j : index
    %n = arith.index_cast %k : index to i32
    %r = arith.sitofp %n : i32 to f32
    linalg.yield %r : f32
  } -> tensor<65536x65536xf32>
  %s = arith.constant dense<2.0> : tensor<1x65536xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<1x65536xf32>, tensor<65536x65536xf32>)
      outs(%s : tensor<1x65536xf32>) -> tensor<1x65536xf32>
  %1 = arith.mulf %0, %s : tensor<1x65536xf32>
  return %1 : tensor<1x65536xf32>
}

func.func @integers(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %s = arith.constant dense<2> : tensor<2x2xi32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x2xi32>, tensor<2x2xi32>) outs(%s : tensor<2x2xi32>) -> tensor<2x2xi32>
  %1 = arith.muli %0, %s : tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

func.func @zero_points_on_floats(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<2.0> : !m
  %zp = arith.constant 3 : i32
  %0 = linalg.quantized_matmul ins(%x, %w, %zp, %zp : !m, !m, i32, i32) outs(%s : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

func.func @memrefs(%x: memref<2x2xf32>, %w: memref<2x2xf32>, %y: memref<2x2xf32>) {
  linalg.matmul ins(%x, %w : memref<2x2xf32>, memref<2x2xf32>) outs(%y : memref<2x2xf32>)
  linalg.mul ins(%y, %w : memref<2x2xf32>, memref<2x2xf32>) outs(%y : memref<2x2xf32>)
  return
}

func.func @packed(%x: tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %s = arith.constant dense<2.0> : tensor<1x1x2x2xf32>
  %0 = linalg.mmt4d ins(%x, %s : tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>)
      outs(%s : tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>
  %1 = arith.mulf %0, %s : tensor<1x1x2x2xf32>
  return %1 : tensor<1x1x2x2xf32>
}

func.func @tosa_quantized(%x: tensor<1x2x2xi8>) -> tensor<1x2x2xi32> {
  %w = "tosa.const"() <{values = dense<3> : tensor<1x2x2xi8>}> : () -> tensor<1x2x2xi8>
  %zp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %s = "tosa.const"() <{values = dense<2> : tensor<1x1x1xi32>}> : () -> tensor<1x1x1xi32>
  %0 = tosa.matmul %x, %w, %zp, %zp
      : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  %1 = tosa.mul %0, %s, %zp : (tensor<1x2x2xi32>, tensor<1x1x1xi32>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return %1 : tensor<1x2x2xi32>
}

func.func @tosa_zero_point_is_an_argument(%x: tensor<1x2x2xf32>, %zp: tensor<1xf32>) -> tensor<1x2x2xf32> {
  %w = "tosa.const"() <{values = dense<3.0> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %0 = tosa.matmul %x, %w, %zp, %zp
      : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %1 = arith.mulf %0, %w : tensor<1x2x2xf32>
  return %1 : tensor<1x2x2xf32>
}

func.func @tosa_bias_is_an_argument(%x: tensor<1x1x1x1xf32>, %bias: tensor<1xf32>) -> tensor<1x1x1x1xf32> {
  %w = "tosa.const"() <{values = dense<3.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %bias, %zp, %zp
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  %1 = arith.mulf %0, %w : tensor<1x1x1x1xf32>
  return %1 : tensor<1x1x1x1xf32>
}

// The batch could be 1, and would then be stretched.
func.func @tosa_may_broadcast(%x: tensor<?x2xf32>, %y: tensor<*xf32>) -> (tensor<3x2xf32>, tensor<*xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<3x2xf32>}> : () -> tensor<3x2xf32>
  %0 = tosa.add %x, %zero : (tensor<?x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %1 = tosa.add %y, %zero : (tensor<*xf32>, tensor<3x2xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<*xf32>
}

// New weights would be rounded to f16, in a model that is otherwise good to f32.
func.func @tosa_narrow_weights(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %w = "tosa.const"() <{values = dense<3.0> : tensor<1x2x2xf16>}> : () -> tensor<1x2x2xf16>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %wzp = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %s = arith.constant dense<0.1> : tensor<1x2x2xf32>
  %0 = tosa.matmul %x, %w, %zp, %wzp
      : (tensor<1x2x2xf32>, tensor<1x2x2xf16>, tensor<1xf32>, tensor<1xf16>) -> tensor<1x2x2xf32>
  %1 = arith.mulf %0, %s : tensor<1x2x2xf32>
  return %1 : tensor<1x2x2xf32>
}

func.func @tosa_unsigned_wraps(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %negative = arith.constant dense<-1> : tensor<2x2xi32>
  %wrapped = tosa.cast %negative : (tensor<2x2xi32>) -> tensor<2x2xui32>
  %s = tosa.cast %wrapped : (tensor<2x2xui32>) -> !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

// TOSA forbids the ops in the next three functions, but MLIR's verifier lets them through.
func.func @tosa_identity_changes_the_type(%x: !m) -> !m {
  %half = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %w = tosa.identity %half : (tensor<2x2xf16>) -> !m
  %s = arith.constant dense<0.1> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%s : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

!pixel = tensor<1x1x1x2xf32>
func.func @tosa_pool_adds_channels(%x: !pixel) -> tensor<1x1x1x5xf32> {
  %s = arith.constant dense<[[[[2.0, 3.0]]]]> : !pixel
  %w = arith.constant dense<1.0> : tensor<1x1x7x5xf32>
  %init = arith.constant dense<1.0> : tensor<1x1x1x5xf32>
  %0 = arith.mulf %x, %s : !pixel
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!pixel) -> tensor<1x1x1x5xf32>
  %2 = tensor.concat dim(3) %1, %x : (tensor<1x1x1x5xf32>, !pixel) -> tensor<1x1x1x7xf32>
  %3 = linalg.conv_2d_nhwc_hwcf ins(%2, %w : tensor<1x1x1x7xf32>, tensor<1x1x7x5xf32>)
      outs(%init : tensor<1x1x1x5xf32>) -> tensor<1x1x1x5xf32>
  return %3 : tensor<1x1x1x5xf32>
}

!half = tensor<1x1x1x1xf16>
func.func @tosa_resize_changes_the_type(%x: tensor<1x1x1x1xf32>) -> !half {
  %s = arith.constant dense<0.125> : tensor<1x1x1x1xf32>
  %w = arith.constant dense<3.0> : !half
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = arith.mulf %x, %s : tensor<1x1x1x1xf32>
  %1 = tosa.resize %0, %scale, %none, %none {mode = BILINEAR}
      : (tensor<1x1x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !half
  %2 = linalg.conv_2d_nhwc_hwcf ins(%1, %w : !half, !half) outs(%w : !half) -> !half
  return %2 : !half
}
