// RUN: nn-opt --nn-fuse='for-quantization explain' --verify-diagnostics %s | FileCheck %s
// RUN: nn-opt --nn-fuse %s | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=nn.batch_norm

!x = tensor<2x2x4xf32>
!y = tensor<2x3x4xf32>
!c = tensor<3xf32>

// CHECK: nn.batch_norm
// DEFAULT-COUNT-2: nn.conv
func.func @shared(%x: !x) -> (!y, !x) {
  %w = nn.constant dense<1.0> : tensor<3x2x1xf32>
  %u = nn.constant dense<1.0> : tensor<2x3x1xf32>
  %v = nn.constant dense<[4.0, 0.25, 1.5]> : !c
  %0 = nn.conv %x, %w : (!x, tensor<3x2x1xf32>) -> !y
  // expected-remark @below {{it would rescale a value that nn.conv also reads, which is bad for quantization}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  // expected-note @below {{in the way}}
  %2 = nn.conv %0, %u : (!y, tensor<2x3x1xf32>) -> !x
  return %1, %2 : !y, !x
}
