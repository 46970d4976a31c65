// A generic that subtracts a mean still does so once it has absorbed a scale.
// RUN: nn-opt --nn-fuse %s | FileCheck %s

!x = tensor<4x2xf16>
!c = tensor<2xf16>
#all = affine_map<(i, j) -> (i, j)>
#channel = affine_map<(i, j) -> (j)>

// (x - 5.3) * 316 * 1.5, with no shift left to cancel.
// CHECK-DAG: %[[MEAN:.*]] = arith.constant dense<[1.000000e+00, 5.300780e+00]>
// CHECK-DAG: %[[SCALE:.*]] = arith.constant dense<[-1.000000e+00, 4.740000e+02]>
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[MEAN]], %[[SCALE]] :
// CHECK: arith.subf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: linalg.yield
// CHECK-NOT: linalg.generic
func.func @dead_channel(%x: !x) -> !x {
  %mean = arith.constant dense<[1.0, 5.3]> : !c
  %scale = arith.constant dense<[2.0, 316.0]> : !c
  %gamma = arith.constant dense<[-0.5, 1.5]> : !c
  %empty = tensor.empty() : !x
  %0 = linalg.generic {indexing_maps = [#all, #channel, #channel, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %mean, %scale : !x, !c, !c) outs(%empty : !x) {
  ^bb0(%a: f16, %m: f16, %s: f16, %out: f16):
    %p = arith.subf %a, %m : f16
    %q = arith.mulf %p, %s : f16
    linalg.yield %q : f16
  } -> !x
  %1 = linalg.generic {indexing_maps = [#all, #channel, #all], iterator_types = ["parallel", "parallel"]}
      ins(%0, %gamma : !x, !c) outs(%empty : !x) {
  ^bb0(%a: f16, %g: f16, %out: f16):
    %p = arith.mulf %a, %g : f16
    linalg.yield %p : f16
  } -> !x
  return %1 : !x
}
