// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-inline-calls --verify-diagnostics | FileCheck %s

#target = #cpu.target<lanes = 8, registers = 16>
func.func private @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.tanh %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @outer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = call @inner(%y) : (tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}
// CHECK-LABEL: func.func @model
// CHECK-NEXT:    %0 = math.tanh %arg0
// CHECK-NEXT:    %1 = math.tanh %0
// CHECK-NEXT:    return %1
func.func @model(%x: tensor<4xf32>) -> tensor<4xf32> attributes {cpu.target = #target} {
  %y = call @outer(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
// CHECK-LABEL: func.func @caller
// CHECK-NEXT:    call @model
func.func @caller(%x: tensor<4xf32>) {
  %y = call @model(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func private @back() {
  // expected-error @+1 {{@forth is external or recursive}}
  call @forth() : () -> ()
  return
}
func.func @forth() attributes {cpu.target = #cpu.target<lanes = 8, registers = 16>} {
  call @back() : () -> ()
  return
}

// -----

func.func private @kept() attributes {no_inline} {
  return
}
func.func @model() attributes {cpu.target = #cpu.target<lanes = 8, registers = 16>} {
  // expected-error @+1 {{@kept cannot be inlined}}
  call @kept() : () -> ()
  return
}
