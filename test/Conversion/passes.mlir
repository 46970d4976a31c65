// RUN: nn-opt %s --nn-widen-floats | FileCheck %s --check-prefix=WIDE
// RUN: nn-opt %s --nn-evaluate-constants | FileCheck %s --check-prefix=VALUE
// RUN: not nn-opt %s --convert-nn-to-linalg 2>&1 | FileCheck %s --check-prefix=ERROR

// WIDE-LABEL: @half
// WIDE-NEXT: nn.cast {{.*}} -> tensor<2xf32>
// WIDE-NEXT: nn.relu {{.*}} -> tensor<2xf32>
// WIDE-NEXT: nn.sqrt {{.*}} -> tensor<2xf32>
// WIDE-NEXT: nn.cast {{.*}} -> tensor<2xf16>
func.func @half(%x: tensor<2xf16>) -> tensor<2xf16> {
  %r = nn.relu %x : (tensor<2xf16>) -> tensor<2xf16>
  %y = nn.sqrt %r : (tensor<2xf16>) -> tensor<2xf16>
  return %y : tensor<2xf16>
}

// A cast to the same type rounds nothing.
// WIDE-LABEL: @same_type
// WIDE-NOT: -> tensor<2xf16>
// WIDE: nn.sqrt
func.func @same_type(%h: tensor<2xf16>) {
  %r = nn.relu %h : (tensor<2xf16>) -> tensor<2xf16>
  %c = nn.cast %r : (tensor<2xf16>) -> tensor<2xf16>
  %y = nn.sqrt %c : (tensor<2xf16>) -> tensor<2xf16>
  return
}

// VALUE-LABEL: @growth
// VALUE: nn.constant dense_resource<{{.*}}> : tensor<100x2xf32>
// VALUE: nn.broadcast {{.*}} -> tensor<1000000000x2xf32>
func.func @growth() -> (tensor<100x2xf32>, tensor<1000000000x2xf32>) {
  %c = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %some = nn.broadcast %c shape = [100, 2] : (tensor<2xf32>) -> tensor<100x2xf32>
  %many = nn.broadcast %c shape = [1000000000, 2] : (tensor<2xf32>) -> tensor<1000000000x2xf32>
  return %some, %many : tensor<100x2xf32>, tensor<1000000000x2xf32>
}

// ERROR: these operators cannot be compiled:
// ERROR-NEXT: Mystery (1 node)
func.func @opaque(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = nn.opaque "Mystery" (%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
