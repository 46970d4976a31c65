// An op that reads only a shape passes nothing on, so the other operand of the sum must take the shift.
//
// REQUIRES: onnx
// RUN: nn-opt --nn-propagate-affine %s | FileCheck %s

// CHECK: nn.add
// CHECK-NEXT: return
!m = tensor<1x2xf32>
!w = tensor<2x2xf32>
func.func @f(%x: !m) -> !m {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !w
  %k = nn.constant dense<[[2.0, -3.0]]> : !m
  %0 = nn.dense %x, %w : (!m, !w) -> !m
  %1 = nn.opaque "Shape" (%0) : (!m) -> !m
  %2 = nn.dense %x, %w : (!m, !w) -> !m
  %3 = nn.add %1, %2 : (!m, !m) -> !m
  %4 = nn.sub %3, %k : (!m, !m) -> !m
  return %4 : !m
}
