// RUN: nn-opt %s --convert-nn-to-linalg | FileCheck %s --implicit-check-not=' nn.'
// RUN: %S/Inputs/run-stock.sh %s
// RUN: %if codegen %{ nn-compare %s --compiled %}
// RUN: nn-compare %s --passes=nn-infer-shapes,nn-decompose,nn-evaluate-constants,nn-fuse

!row = tensor<3xf32>
!rows = tensor<?x3xf32>
!truth = tensor<i1>

// CHECK-LABEL: @branch
// CHECK: scf.if {{.*}} -> (tensor<?xf32>)
func.func @branch(%x: !row, %a: tensor<f32>, %b: tensor<f32>) -> tensor<?xf32> {
  %c = nn.compare lt %a, %b : (tensor<f32>, tensor<f32>) -> !truth
  %y = nn.if %c : (!truth) -> tensor<?xf32> {
    %p = nn.softmax %x axes = [0] : (!row) -> !row
    nn.give %p : !row
  } else {
    %twice = nn.concat %x, %x axis = 0 : (!row, !row) -> tensor<6xf32>
    nn.give %twice : tensor<6xf32>
  }
  return %y : tensor<?xf32>
}

// The stack has its size before the loop, and nothing is copied to grow it.
// CHECK-LABEL: @scan
// CHECK-NOT: scf.if
// CHECK: scf.for
// CHECK: linalg.vecmat
// CHECK-NOT: scf.if
// CHECK: return
func.func @scan(%h: !row, %x: !rows, %w: tensor<3x3xf32>) -> (!row, !rows) {
  %last, %all = nn.scan %h, %x states = 1 reverse : (!row, !rows) -> (!row, !rows) {
  ^bb0(%state: !row, %row: !row):
    %p = nn.matmul %state, %w : (!row, tensor<3x3xf32>) -> !row
    %sum = nn.add %p, %row : (!row, !row) -> !row
    %next = nn.tanh %sum : (!row) -> !row
    nn.give %next, %next : !row, !row
  }
  return %last, %all : !row, !rows
}

// CHECK-LABEL: @growing_state
// CHECK-NOT: scf.while
// CHECK: scf.for
func.func @growing_state(%x: tensor<2xui8>) -> (tensor<?xui8>, tensor<3xi64>) {
  %count = nn.constant dense<3> : tensor<i64>
  %true = nn.constant dense<true> : !truth
  %y, %numbers = nn.loop %count, %true, %x : (tensor<i64>, !truth, tensor<2xui8>) -> (tensor<?xui8>, tensor<3xi64>) {
  ^bb0(%i: tensor<i64>, %state: tensor<?xui8>):
    %next = nn.concat %state, %x axis = 0 : (tensor<?xui8>, tensor<2xui8>) -> tensor<?xui8>
    nn.give %true, %next, %i : !truth, tensor<?xui8>, tensor<i64>
  }
  return %y, %numbers : tensor<?xui8>, tensor<3xi64>
}

// Its 41 slices make the stack grow twice.
// CHECK-LABEL: @growing_stack
// CHECK: scf.while
// CHECK: scf.for
func.func @growing_stack(%x: tensor<?xf32>) -> tensor<?x?xf32> {
  %count = nn.constant dense<1000> : tensor<i64>
  %last = nn.constant dense<40> : tensor<i64>
  %true = nn.constant dense<true> : !truth
  %y, %all = nn.loop %count, %true, %x : (tensor<i64>, !truth, tensor<?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
  ^bb0(%i: tensor<i64>, %state: tensor<?xf32>):
    %next = nn.add %state, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %more = nn.compare lt %i, %last : (tensor<i64>, tensor<i64>) -> !truth
    nn.give %more, %next, %state : !truth, tensor<?xf32>, tensor<?xf32>
  }
  return %all : tensor<?x?xf32>
}

// One element is a reduction, and more take a heap.
// CHECK-LABEL: @top_k
// CHECK: linalg.generic {{.*}}"reduction"
// CHECK: scf.while
func.func @top_k(%x: tensor<2x40xf16>, %u: tensor<9x2xui32>)
    -> (tensor<2x1xi64>, tensor<2x7xf16>, tensor<2x7xi64>, tensor<4x2xi64>) {
  %best, %at = nn.top_k %x axis = 1 k = 1 : (tensor<2x40xf16>) -> (tensor<2x1xf16>, tensor<2x1xi64>)
  // Half of the roots are NaN.
  %root = nn.sqrt %x : (tensor<2x40xf16>) -> tensor<2x40xf16>
  %v, %i = nn.top_k %root axis = 1 k = 7 smallest : (tensor<2x40xf16>) -> (tensor<2x7xf16>, tensor<2x7xi64>)
  %three = nn.constant dense<3> : tensor<ui32>
  %wrapped = nn.sub %u, %three : (tensor<9x2xui32>, tensor<ui32>) -> tensor<9x2xui32>
  %w, %j = nn.top_k %wrapped axis = 0 k = 4 : (tensor<9x2xui32>) -> (tensor<4x2xui32>, tensor<4x2xi64>)
  return %at, %v, %i, %j : tensor<2x1xi64>, tensor<2x7xf16>, tensor<2x7xi64>, tensor<4x2xi64>
}

// CHECK-LABEL: @searches
func.func @searches(%x: tensor<20x2xf32>, %boxes: tensor<2x30x4xf32>, %scores: tensor<2x3x30xf32>)
    -> (tensor<2x?xi64>, tensor<?xi64>, tensor<20xi64>, tensor<?xi64>, tensor<?x3xi64>) {
  %whole = nn.apply round %x : (tensor<20x2xf32>) -> tensor<20x2xf32>
  %root = nn.sqrt %whole : (tensor<20x2xf32>) -> tensor<20x2xf32>
  %places = nn.non_zero %root : (tensor<20x2xf32>) -> tensor<2x?xi64>
  %first, %inverse, %counts = nn.unique %root : (tensor<20x2xf32>) -> (tensor<?xi64>, tensor<20xi64>, tensor<?xi64>)
  %shift = nn.constant dense<[0.0, 0.0, 3.0, 3.0]> : tensor<4xf32>
  %corners = nn.add %boxes, %shift : (tensor<2x30x4xf32>, tensor<4xf32>) -> tensor<2x30x4xf32>
  %limit = nn.constant dense<9> : tensor<i64>
  %part = nn.constant dense<0.2> : tensor<f32>
  %picks = nn.non_max_suppression %corners, %scores, %limit, %part, %part
      : (tensor<2x30x4xf32>, tensor<2x3x30xf32>, tensor<i64>, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  return %places, %first, %inverse, %counts, %picks
      : tensor<2x?xi64>, tensor<?xi64>, tensor<20xi64>, tensor<?xi64>, tensor<?x3xi64>
}

// Updates that are out of range are dropped.
// CHECK-LABEL: @scatters
func.func @scatters(%x: tensor<4x2xf32>, %u: tensor<5x2xf32>) -> (tensor<4x2xf32>, tensor<4x2xf32>) {
  %rows = nn.constant dense<[[1], [-4], [4], [1], [-5]]> : tensor<5x1xi32>
  %a = nn.scatter %x, %rows, %u : (tensor<4x2xf32>, tensor<5x1xi32>, tensor<5x2xf32>) -> tensor<4x2xf32>
  %places = nn.constant dense<[[1, 0], [1, 9], [-1, 0], [3, 2], [-9, 0]]> : tensor<5x2xi64>
  %b = nn.scatter %x, %places, %u axis = 0 reduction = min
      : (tensor<4x2xf32>, tensor<5x2xi64>, tensor<5x2xf32>) -> tensor<4x2xf32>
  return %a, %b : tensor<4x2xf32>, tensor<4x2xf32>
}
