// An opaque operator's value is that of the nn ops that it converts to, where runtimes agree on it.
// REQUIRES: onnx
// RUN: nn-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s

!x = tensor<1x2xf32>
!c = tensor<2xf32>
!i = tensor<2xi64>

// The mean is sigmoid(0), so the bias is -0.5.
// CHECK-LABEL: @evaluated
// CHECK: dense<-5.000000e-01> : tensor<2xf32>
// CHECK-NOT: nn.batch_norm
func.func @evaluated(%x: !x) -> !x {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %zero = nn.constant dense<0.0> : !c
  %mean = nn.opaque "Sigmoid" (%zero) : (!c) -> !c
  %one = nn.opaque "Exp" (%zero) : (!c) -> !c
  %0 = nn.dense %x, %w : (!x, tensor<2x2xf32>) -> !x
  %1 = nn.batch_norm %0 mean = %mean variance = %one epsilon = 0.0 : (!x, !c, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @refused
func.func @refused(%x: !x) -> (!x, !x, !x, !x, !x) {
  %v = nn.constant dense<[1.0, 2.0]> : !c
  %i = nn.constant dense<[0, 2]> : !i
  %past = nn.opaque "Gather" (%v, %i) : (!c, !i) -> !c
  // expected-remark @below {{is out of range for an axis of 2}}
  %0 = nn.batch_norm %x mean = %past variance = %v : (!x, !c, !c) -> !x

  %base = nn.constant dense<[3, 2]> : !i
  %exponent = nn.constant dense<[39, 1]> : !i
  %power = nn.opaque "Pow" (%base, %exponent) : (!i, !i) -> !i
  %large = nn.cast %power : (!i) -> !c
  // expected-remark @below {{its integers are too large to compute with}}
  %1 = nn.batch_norm %x mean = %large variance = %v : (!x, !c, !c) -> !x

  %three = nn.constant dense<1.0> : tensor<3xf32>
  %wrong = nn.opaque "Erf" (%three) : (tensor<3xf32>) -> !c
  // expected-remark @below {{its inputs do not fit its result's type}}
  %2 = nn.batch_norm %x mean = %wrong variance = %v : (!x, !c, !c) -> !x

  %odd = nn.opaque "Gelu" (%v) with {approximate = "roughly"} : (!c) -> !c
  // expected-remark @below {{'approximate' cannot be 'roughly'}}
  %3 = nn.batch_norm %x mean = %odd variance = %v : (!x, !c, !c) -> !x

  %open = nn.opaque "Erf" (%v) : (!c) -> tensor<?xf32>
  // expected-remark @below {{the shape of its result is not known}}
  %4 = nn.batch_norm %x mean = %open variance = %v : (!x, tensor<?xf32>, !c) -> !x
  return %0, %1, %2, %3, %4 : !x, !x, !x, !x, !x
}
