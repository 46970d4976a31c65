// RUN: nn-opt %s --canonicalize | FileCheck %s
// RUN: nn-compare %s --passes=canonicalize

!m = tensor<2x3xf32>
!d = tensor<?x3xf32>
!any = tensor<?x?xf32>
!s = tensor<f32>
!i = tensor<2x3xi8>

// CHECK-LABEL: @no_ops
// CHECK-NEXT: return %arg0
func.func @no_ops(%x: !d) -> !d {
  %0 = nn.identity %x : (!d) -> !d
  %1 = nn.reshape %0 shape = [-1, 3] : (!d) -> !d
  %2 = nn.transpose %1 permutation = [0, 1] : (!d) -> !d
  %3 = nn.cast %2 : (!d) -> !d
  %4 = nn.slice %3 axes = [0, 1] starts = [0, -3] ends = [9223372036854775807, 3] : (!d) -> !d
  %5 = nn.pad %4 pads = [0, 0, 0, 0] mode = reflect : (!d) -> !d
  %6 = nn.broadcast %5 shape = [1, 3] : (!d) -> !d
  %7 = nn.concat %6 axis = 0 : (!d) -> !d
  %8 = nn.split %7 axis = 1 sizes = [3] : (!d) -> !d
  %9 = nn.add_n %8 : (!d) -> !d
  %10 = nn.combine max %9, %9 : (!d, !d) -> !d
  return %10 : !d
}

// Each keeps the type, but not the value.
// CHECK-LABEL: @only_look_like_no_ops
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.broadcast
// CHECK-NEXT: nn.add_n
// CHECK-NEXT: nn.combine
func.func @only_look_like_no_ops(%x: !any, %m: !m) -> (!any, !any, !any, !m, !any, !m, !m) {
  %0 = nn.reshape %x shape = [1, -1] : (!any) -> !any
  %1 = nn.transpose %x permutation = [1, 0] : (!any) -> !any
  %2 = nn.slice %x axes = [0] starts = [0] ends = [1] : (!any) -> !any
  %3 = nn.slice %m axes = [1] starts = [-1] ends = [-4] steps = [-1] : (!m) -> !m
  %4 = nn.broadcast %2 shape = [4, 1] : (!any) -> !any
  %5 = nn.add_n %m activation = relu : (!m) -> !m
  %6 = nn.combine rem %m, %m : (!m, !m) -> !m
  return %0, %1, %2, %3, %4, %5, %6 : !any, !any, !any, !m, !any, !m, !m
}

// CHECK-LABEL: @neutral
// CHECK-NEXT: return %arg0, %arg1
func.func @neutral(%x: !d, %i: !i) -> (!d, !i) {
  %one = nn.constant dense<1.0> : tensor<3xf32>
  %zero = arith.constant dense<0.0> : !s
  %minus_zero = nn.constant dense<-0.0> : !s
  %0 = nn.mul %one, %x : (tensor<3xf32>, !d) -> !d
  %1 = nn.div %0, %one : (!d, tensor<3xf32>) -> !d
  %2 = nn.sub %1, %zero : (!d, !s) -> !d
  %3 = nn.add %2, %minus_zero : (!d, !s) -> !d
  %none = nn.constant dense<0> : !i
  %j = nn.add %i, %none : (!i, !i) -> !i
  return %3, %j : !d, !i
}

// The reciprocals turn the sign of a zero into that of an infinity, which nn-compare sees.
// CHECK-LABEL: @special_values
// CHECK: nn.add
// CHECK: nn.sub
// CHECK-NOT: nn.{{add|sub|mul|neg}}
// CHECK: return
!four = tensor<4xf32>
func.func @special_values() -> (!four, !four, !four) {
  %x = nn.constant dense<[-0.0, 0.0, 0xFF800000, 0x7FC00000]> : !four
  %zero = nn.constant dense<0.0> : !s
  %minus_zero = nn.constant dense<-0.0> : !s
  %one = nn.constant dense<1.0> : !s
  %stays0 = nn.add %x, %zero : (!four, !s) -> !four
  %stays1 = nn.sub %x, %minus_zero : (!four, !s) -> !four
  %0 = nn.add %minus_zero, %x : (!s, !four) -> !four
  %1 = nn.sub %0, %zero : (!four, !s) -> !four
  %2 = nn.mul %1, %one : (!four, !s) -> !four
  %3 = nn.neg %2 : (!four) -> !four
  %4 = nn.neg %3 : (!four) -> !four
  %a = nn.reciprocal %stays0 : (!four) -> !four
  %b = nn.reciprocal %stays1 : (!four) -> !four
  %c = nn.reciprocal %4 : (!four) -> !four
  return %a, %b, %c : !four, !four, !four
}

// An activation, a constant that is not all ones, one that may broadcast, and the wrong side.
// CHECK-LABEL: @not_neutral
// CHECK-COUNT-3: nn.mul
// CHECK-NEXT: nn.div
func.func @not_neutral(%x: !d, %m: !m) -> (!m, !m, !d, !m) {
  %ones = nn.constant dense<1.0> : !m
  %some = nn.constant dense<[1.0, 1.0, -2.0]> : tensor<3xf32>
  %row = nn.slice %x axes = [0] starts = [0] ends = [1] : (!d) -> !d
  %0 = nn.mul %m, %ones activation = relu : (!m, !m) -> !m
  %1 = nn.mul %m, %some : (!m, tensor<3xf32>) -> !m
  %2 = nn.mul %row, %ones : (!d, !m) -> !d
  %3 = nn.div %ones, %m : (!m, !m) -> !m
  return %0, %1, %2, %3 : !m, !m, !d, !m
}

// CHECK-LABEL: @idempotent
// CHECK-NEXT: nn.add {{.*}} relu6
// CHECK-NEXT: nn.relu_n1_to_1
// CHECK-NEXT: nn.relu %
// CHECK-NEXT: nn.relu6
// CHECK-NEXT: nn.apply floor
// CHECK-NEXT: nn.apply abs
// CHECK-NEXT: return
func.func @idempotent(%x: !m) -> (!m, !m, !m) {
  %0 = nn.add %x, %x activation = relu6 : (!m, !m) -> !m
  %1 = nn.relu6 %0 : (!m) -> !m
  %a = nn.relu %1 : (!m) -> !m
  %2 = nn.relu_n1_to_1 %x : (!m) -> !m
  %3 = nn.relu_n1_to_1 %2 : (!m) -> !m
  %4 = nn.relu %3 : (!m) -> !m
  %5 = nn.relu %4 : (!m) -> !m
  %b = nn.relu6 %5 : (!m) -> !m
  %6 = nn.apply floor %x : (!m) -> !m
  %7 = nn.apply round %6 : (!m) -> !m
  %8 = nn.apply abs %7 : (!m) -> !m
  %c = nn.apply abs %8 : (!m) -> !m
  return %a, %b, %c : !m, !m, !m
}

// CHECK-LABEL: @chains
// CHECK-NEXT: nn.transpose %arg0 permutation = [2, 1, 0]
// CHECK-NEXT: nn.reshape %arg0 shape = [0, 6, -1]
// CHECK-NEXT: nn.broadcast %arg1 shape = [5, 4, 2, 3]
// CHECK-NEXT: nn.pad %arg1 pads = [1, 2, 3, 1] value = 2.0
// CHECK-NEXT: nn.pad %arg1 pads = [1, 2, 3, 1] mode = edge
// CHECK-NEXT: return {{.*}}, %arg1 :
!t = tensor<?x?x?xf32>
func.func @chains(%x: tensor<?x3x4xf32>, %m: !m) -> (!t, !t, tensor<5x4x2x3xf32>, !any, !any, !m) {
  %0 = nn.transpose %x permutation = [1, 2, 0] : (tensor<?x3x4xf32>) -> !t
  %a = nn.transpose %0 permutation = [1, 0, 2] : (!t) -> !t
  %1 = nn.reshape %x shape = [0, 6, 2, 1] : (tensor<?x3x4xf32>) -> tensor<?x6x2x1xf32>
  %b = nn.reshape %1 shape = [0, 0, -1] : (tensor<?x6x2x1xf32>) -> !t
  %2 = nn.broadcast %m shape = [4, 1, 3] : (!m) -> !t
  %c = nn.broadcast %2 shape = [5, 1, 2, 1] : (!t) -> tensor<5x4x2x3xf32>
  %3 = nn.pad %m pads = [1, 0, 2, 0] value = 2.0 : (!m) -> !any
  %d = nn.pad %3 pads = [0, 2, 1, 1] value = 2.0 : (!any) -> !any
  %4 = nn.pad %m pads = [1, 0, 2, 0] mode = edge : (!m) -> !any
  %e = nn.pad %4 pads = [0, 2, 1, 1] mode = edge : (!any) -> !any
  %5 = nn.identity %m : (!m) -> tensor<*xf32>
  %f = nn.identity %5 : (tensor<*xf32>) -> !m
  return %a, %b, %c, %d, %e, %f : !t, !t, tensor<5x4x2x3xf32>, !any, !any, !m
}

// CHECK-LABEL: @slices
// CHECK-NEXT: nn.slice %arg0 axes = [0, 1] starts = [1, 4] ends = [9, 11] steps = [1, 6]
// CHECK-NEXT: nn.slice %arg0 axes = [1] starts = [6] ends = [-13] steps = [-2]
// CHECK-NEXT: nn.slice %arg0 axes = [1] starts = [0] ends = [0] :
// CHECK-NEXT: return
!wide = tensor<?x12xf32>
func.func @slices(%x: !wide) -> (!any, !any, !any) {
  %0 = nn.slice %x axes = [0, 1] starts = [1, 2] ends = [9, 12] steps = [1, 2] : (!wide) -> !any
  %a = nn.slice %0 axes = [1] starts = [1] ends = [99] steps = [3] : (!any) -> !any
  %1 = nn.slice %x axes = [1] starts = [0] ends = [7] : (!wide) -> !any
  %b = nn.slice %1 axes = [1] starts = [-1] ends = [-99] steps = [-2] : (!any) -> !any
  %c = nn.slice %1 axes = [1] starts = [8] ends = [10] : (!any) -> !any
  return %a, %b, %c : !any, !any, !any
}

// A dynamic axis that both slice, a copy of a size that is left over, and borders that differ.
// CHECK-LABEL: @chains_that_stay
// CHECK-COUNT-2: nn.slice
// CHECK-COUNT-2: nn.reshape
// CHECK-COUNT-5: nn.pad
func.func @chains_that_stay(%x: !d, %m: !m) -> (!d, !t, !any, !any, !any) {
  %0 = nn.slice %x axes = [0] starts = [1] ends = [99] : (!d) -> !d
  %a = nn.slice %0 axes = [0] starts = [0] ends = [-1] : (!d) -> !d
  %1 = nn.reshape %x shape = [3, -1] : (!d) -> !any
  %b = nn.reshape %1 shape = [1, 0, 3] : (!any) -> !t
  %2 = nn.pad %m pads = [0, 1, 0, 1] : (!m) -> !any
  %c = nn.pad %2 pads = [0, 1, 0, 1] value = -0.0 : (!any) -> !any
  %3 = nn.pad %m pads = [0, 1, 0, 1] mode = reflect : (!m) -> !any
  %d = nn.pad %3 pads = [0, 1, 0, 1] mode = reflect : (!any) -> !any
  %e = nn.pad %3 pads = [0, 1, 0, 1] mode = edge : (!any) -> !any
  return %a, %b, %c, %d, %e : !d, !t, !any, !any, !any
}

// CHECK-LABEL: @widening_casts
// CHECK-NEXT: nn.cast %arg1 : (tensor<2x3xi8>) -> tensor<2x3xf32>
// CHECK-NEXT: return %arg0
func.func @widening_casts(%x: !m, %i: !i) -> (!m, !m) {
  %0 = nn.cast %x : (!m) -> tensor<2x3xf64>
  %a = nn.cast %0 : (tensor<2x3xf64>) -> !m
  %1 = nn.cast %i : (!i) -> tensor<2x3xi32>
  %b = nn.cast %1 : (tensor<2x3xi32>) -> !m
  return %a, %b : !m, !m
}

// The first cast rounds, drops the sign, or makes the second one saturate.
// CHECK-LABEL: @lossy_casts
// CHECK-COUNT-6: nn.cast
func.func @lossy_casts(%x: !m, %i: !i) -> (!m, !m, tensor<2x3xui8>) {
  %0 = nn.cast %x : (!m) -> tensor<2x3xf16>
  %a = nn.cast %0 : (tensor<2x3xf16>) -> !m
  %1 = nn.cast %i : (!i) -> tensor<2x3xui16>
  %b = nn.cast %1 : (tensor<2x3xui16>) -> !m
  %2 = nn.cast %i : (!i) -> !m
  %c = nn.cast %2 : (!m) -> tensor<2x3xui8>
  return %a, %b, %c : !m, !m, tensor<2x3xui8>
}

// Small constants and splats fold, also unsigned ones. Others are not copied.
// CHECK-LABEL: @constants
// CHECK-DAG{LITERAL}: nn.constant dense<[[1], [200]]> : tensor<2x1xui8>
// CHECK-DAG: nn.constant dense<2.000000e+00> : tensor<30x20xf32>
// CHECK-DAG: %[[WEIGHTS:.*]] = nn.constant dense_resource<weights>
// CHECK: nn.reshape %[[WEIGHTS]]
// CHECK-NEXT: nn.reshape {{.*}} -> tensor<5x13xi8>
// CHECK-NEXT: return
func.func @constants() -> (tensor<2x1xui8>, tensor<30x20xf32>, tensor<2x1xf32>, tensor<5x13xi8>) {
  %small = nn.constant dense<[1, 200]> : tensor<2xui8>
  %a = nn.reshape %small shape = [2, 1] : (tensor<2xui8>) -> tensor<2x1xui8>
  %splat = nn.constant dense<2.0> : tensor<20x30xf32>
  %b = nn.transpose %splat permutation = [1, 0] : (tensor<20x30xf32>) -> tensor<30x20xf32>
  %weights = nn.constant dense_resource<weights> : tensor<2xf32>
  %c = nn.reshape %weights shape = [2, 1] : (tensor<2xf32>) -> tensor<2x1xf32>
  %large = nn.constant dense<"0x0102030405060708090A0B0C0D0102030405060708090A0B0C0D0102030405060708090A0B0C0D0102030405060708090A0B0C0D0102030405060708090A0B0C0D"> : tensor<65xi8>
  %d = nn.reshape %large shape = [5, 13] : (tensor<65xi8>) -> tensor<5x13xi8>
  return %a, %b, %c, %d : tensor<2x1xui8>, tensor<30x20xf32>, tensor<2x1xf32>, tensor<5x13xi8>
}

{-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}
