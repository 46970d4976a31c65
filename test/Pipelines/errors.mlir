// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --nn-cpu-plan --verify-diagnostics

// expected-error @+1 {{'image' is 'tensor<*xf32>', but must}}
func.func @main(%x: tensor<*xf32> {nn.name = "image"}) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

// -----

// expected-error @+1 {{expected one public function, or one named @main, but found 2}}
module {
  func.func @first() { return }
  func.func @second() { return }
}

// -----

func.func private @elsewhere(tensor<3xf32>) -> tensor<3xf32>
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{@elsewhere is external or recursive}}
  %y = call @elsewhere(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

func.func @main() -> tensor<3xf32> {
  // expected-error @+1 {{cannot be read}}
  %c = arith.constant dense_resource<__elided__> : tensor<3xf32>
  return %c : tensor<3xf32>
}

// -----

func.func @main() -> tensor<1000000x1000000xf32> {
  // expected-error @+1 {{over the limit of 1 TiB for a tensor}}
  %huge = tensor.empty() : tensor<1000000x1000000xf32>
  return %huge : tensor<1000000x1000000xf32>
}

// -----

// expected-error @+1 {{has a cpu.program already, but compiling for the runtime starts from linalg}}
module {
  cpu.program private @program ins() outs() target <lanes = 8, registers = 16> {}
  func.func @main() { return }
}
