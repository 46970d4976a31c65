// Each op infers its result types, whether it declares more or less.
// RUN: nn-test-host %s --test-infer-types --verify-diagnostics | FileCheck %s

!any2 = tensor<?x?xf32>
!any3 = tensor<?x?x?xf32>

func.func @less(%x: tensor<?x4x9xf32>, %w: tensor<6x2x3xf32>, %m: tensor<2x3xf32>, %v: tensor<3xf32>) {
  // expected-remark @below {{'tensor<?x6x4xf32>'}}
  %conv = nn.conv %x, %w groups = 2 strides = [2] : (tensor<?x4x9xf32>, tensor<6x2x3xf32>) -> !any3
  // expected-remark @below {{'tensor<?x1x9xf32>', 'tensor<?x3x9xf32>'}}
  %parts:2 = nn.split %x axis = 1 sizes = [1, 3] : (tensor<?x4x9xf32>) -> (!any3, !any3)
  // expected-remark @below {{'tensor<2x1xf32>', 'tensor<2x1xi64>'}}
  %top:2 = nn.top_k %m axis = 1 k = 1 : (tensor<2x3xf32>) -> (!any2, tensor<?x?xi64>)
  // expected-remark @below {{'tensor<2x3xi1>'}}
  %less = nn.compare lt %m, %v : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x?xi1>
  // expected-remark @below {{'tensor<2x3xf32>'}}
  %pick = nn.select %less, %v, %v : (tensor<2x?xi1>, tensor<3xf32>, tensor<3xf32>) -> !any2
  // expected-remark @below {{'tensor<2x3xf32>'}}
  %same = nn.identity %m : (tensor<2x3xf32>) -> tensor<*xf32>
  // The pass builds these two without result types.
  // CHECK: nn.add {{.*}} -> tensor<2x3xf32>
  // CHECK-NEXT: nn.transpose {{.*}} -> tensor<3x2xf32>
  // expected-remark @below {{'tensor<2xf32>'}}
  %product = nn.matmul %m, %v : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<?xf32>
  return
}

func.func @more(%x: tensor<?x?xf16>, %p: tensor<3xf32>) {
  // expected-remark @below {{'tensor<?x3xf16>'}}
  %norm = nn.batch_norm %x mean = %p variance = %p
      : (tensor<?x?xf16>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf16>
  // expected-remark @below {{'tensor<?x?xf16>'}}
  %relu = nn.relu %x : (tensor<?x?xf16>) -> tensor<2x3xf16>
  return
}
