// Batch norms whose parameters are unknown, or of another type. Each stays as it is, and gets one remark.
// RUN: nn-opt %s --allow-unregistered-dialect -o %t.before
// RUN: nn-opt %s --allow-unregistered-dialect --nn-fuse=explain 2> %t.remarks | diff - %t.before
// RUN: FileCheck %s --implicit-check-not=remark: < %t.remarks
// RUN: nn-opt %s --allow-unregistered-dialect --fuse-conv-bn=explain 2> %t.remarks | diff - %t.before
// RUN: FileCheck %s --implicit-check-not=remark: < %t.remarks

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!narrow = tensor<2x2xbf16>
#ij = affine_map<(i, j) -> (i, j)>
#j = affine_map<(i, j) -> (j)>
#per_channel = {indexing_maps = [#ij, #j, #ij], iterator_types = ["parallel", "parallel"]}

func.func private @layer_and_norm(%x: !m, %s: !v) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #per_channel ins(%0, %s : !m, !v) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from argument 1, and is not constant
func.func @argument(%x: !m, %s: !v) -> !m {
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from ml_program.global_load, whose value is not known
ml_program.global private mutable @mutable(dense<[2.0, -3.0]> : !v) : !v
func.func @mutable_global(%x: !m) -> !m {
  %s = ml_program.global_load @mutable : !v
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from memref.get_global, whose value is not known
memref.global "private" @buffer : memref<2xf32> = dense<[2.0, -3.0]>
func.func @mutable_buffer(%x: !m) -> !m {
  %buffer = memref.get_global @buffer : memref<2xf32>
  %s = bufferization.to_tensor %buffer : memref<2xf32> to !v
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from util.global.load, whose value is not known
"util.global"() <{sym_name = "external", initial_value = #flow.parameter.named<"model"::"s"> : !v}> : () -> ()
func.func @parameter_file(%x: !m) -> !m {
  %s = "util.global.load"() <{global = @external}> : () -> !v
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from util.global.load, whose value is not known
"util.global"() <{sym_name = "variable", is_mutable, initial_value = dense<[2.0, -3.0]> : !v}> : () -> ()
func.func @mutable_in_iree(%x: !m) -> !m {
  %s = "util.global.load"() <{global = @variable}> : () -> !v
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: a parameter comes from util.global.load, whose value is not known
"util.global"() <{sym_name = "stored", initial_value = dense<[2.0, -3.0]> : !v}> : () -> ()
"util.initializer"() ({
  %ones = arith.constant dense<1.0> : !v
  "util.global.store"(%ones) <{global = @stored}> : (!v) -> ()
}) : () -> ()
func.func @set_by_an_initializer(%x: !m) -> !m {
  %s = "util.global.load"() <{global = @stored}> : () -> !v
  %0 = call @layer_and_norm(%x, %s) : (!m, !v) -> !m
  return %0 : !m
}

// CHECK: remark: batch norm stays: {{.*}}linalg.generic converts bf16 to f32
func.func @conversion_inside_the_norm(%x: !narrow, %room: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !narrow
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !narrow
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.matmul ins(%x, %w : !narrow, !narrow) outs(%zeros : !narrow) -> !narrow
  %1 = linalg.generic #per_channel ins(%0, %s : !narrow, !v) outs(%room : !m) {
  ^bb0(%a: bf16, %b: f32, %out: f32):
    %wide = arith.extf %a : bf16 to f32
    %p = arith.mulf %wide, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

// CHECK: remark: {{.*}}arith.extf converts bf16 to f32
func.func @conversion_before_the_norm(%x: !narrow) -> !m {
  %zeros = arith.constant dense<0.0> : !narrow
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !narrow
  %s = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %0 = linalg.matmul ins(%x, %w : !narrow, !narrow) outs(%zeros : !narrow) -> !narrow
  %1 = arith.extf %0 : !narrow to !m
  %2 = arith.mulf %1, %s : !m
  %3 = arith.addf %2, %s : !m
  return %3 : !m
}
