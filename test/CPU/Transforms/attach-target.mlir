// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx512 --verify-diagnostics | FileCheck %s
// RUN: nn-opt %s --cpu-attach-target='cpu=neon entry-only' --symbol-dce | FileCheck %s --check-prefix=ENTRY --implicit-check-not=func.func

// CHECK: func.func private @model({{.*}} attributes {cpu.target = #cpu.target<lanes = 16, registers = 32, l2 = 1048576, triple = "x86_64-{{.*}}", cpu = "x86-64-v4", tune = "x86-64-v4">}
// ENTRY: func.func private @model
func.func private @model(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @helper(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// Only a model calls it, so it will be inlined.
// CHECK: func.func private @helper(%arg0: tensor<4xf32>) -> tensor<4xf32> {
// ENTRY: func.func private @helper
func.func private @helper(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// CHECK: func.func @chosen({{.*}} attributes {cpu.target = #cpu.target<lanes = 4, registers = 8>}
func.func @chosen(%x: tensor<4xf32>) -> tensor<4xf32> attributes {cpu.target = #cpu.target<lanes = 4, registers = 8>} {
  return %x : tensor<4xf32>
}

// CHECK: func.func @dynamic({{.*}} attributes {cpu.target
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// CHECK: func.func @scalar(%arg0: tensor<4xf32>, %arg1: f32) -> tensor<4xf32> {
// expected-warning @+1 {{@scalar gets plain loops}}
func.func @scalar(%x: tensor<4xf32>, %value: f32) -> tensor<4xf32> {
  %y = linalg.fill ins(%value : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK: func.func @main(%arg0: tensor<4xf32>) {
// ENTRY: func.func @main({{.*}} #cpu.target<lanes = 4, registers = 32, triple = "aarch64-
func.func @main(%x: tensor<4xf32>) {
  %y = call @model(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
