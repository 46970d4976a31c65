// RUN: nn-opt --nn-resolve-batch-norm %s | FileCheck %s --implicit-check-not=nn.batch_norm
// RUN: nn-compare --passes=nn-resolve-batch-norm %s
// RUN: nn-opt --nn-fuse %s | FileCheck %s --check-prefix=FUSE --implicit-check-not=nn.mul
// FUSE: nn.batch_norm

!y = tensor<?x3x4xf32>
!c = tensor<3xf32>

// CHECK-LABEL: @constant
// CHECK-NEXT: %[[S:.*]] = nn.constant
// CHECK-SAME{LITERAL}: dense<[[5.000000e-01], [-4.000000e+00], [5.000000e-01]]> : tensor<3x1xf32>
// CHECK-NEXT: %[[SCALED:.*]] = nn.mul %arg0, %[[S]]
// CHECK-NEXT: %[[T:.*]] = nn.constant
// CHECK-SAME{LITERAL}: dense<[[3.500000e+00], [-7.750000e+00], [7.500000e-01]]>
// CHECK-NEXT: nn.add %[[SCALED]], %[[T]]
func.func @constant(%x: !y) -> !y {
  %a = nn.constant dense<[1.0, -2.0, 0.5]> : !c
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %0 = nn.batch_norm %x mean = %a variance = %v gamma = %a beta = %v epsilon = 0.0 : (!y, !c, !c, !c, !c) -> !y
  return %0 : !y
}

// CHECK-LABEL: @refuses_a_parameter_that_is_not_constant
// CHECK: nn.batch_norm
func.func @refuses_a_parameter_that_is_not_constant(%x: !y, %mean: !c) -> !y {
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %0 = nn.batch_norm %x mean = %mean variance = %v : (!y, !c, !c) -> !y
  return %0 : !y
}

// A shift of 1000 would cancel most of the product, so the mean goes first. f16
// holds 1000 of it, and the shift makes up for the rest.
!h = tensor<2x3xf16>
// CHECK-LABEL: @subtracts_a_large_mean
// CHECK-NEXT: %[[M:.*]] = nn.constant dense<1.000000e+03>
// CHECK-NEXT: %[[CENTERED:.*]] = nn.sub %arg0, %[[M]]
// CHECK: nn.mul %[[CENTERED]]
// CHECK-NEXT: nn.constant dense<-1.250000e-01>
func.func @subtracts_a_large_mean(%x: !h) -> !h {
  %one = nn.constant dense<1.0> : !c
  %far = nn.constant dense<1000.125> : !c
  %0 = nn.batch_norm %x mean = %far variance = %one : (!h, !c, !c) -> !h
  return %0 : !h
}

// The first scale would underflow f16, and the second mean would overflow it.
// CHECK-LABEL: @refuses_what_f16_cannot_hold
// CHECK-COUNT-2: nn.batch_norm
func.func @refuses_what_f16_cannot_hold(%x: !h) -> (!h, !h) {
  %one = nn.constant dense<1.0> : !c
  %huge = nn.constant dense<1.0e10> : !c
  %far = nn.constant dense<1.0e5> : !c
  %0 = nn.batch_norm %x mean = %one variance = %huge : (!h, !c, !c) -> !h
  %1 = nn.batch_norm %x mean = %far variance = %one : (!h, !c, !c) -> !h
  return %0, %1 : !h, !h
}
