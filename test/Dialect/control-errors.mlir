// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @ranks(%c: tensor<i1>, %a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{has branches that give ('tensor<2xf32>') and ('tensor<f32>')}}
  %y = nn.if %c : (tensor<i1>) -> tensor<2xf32> { nn.give %a : tensor<2xf32> } else { nn.give %b : tensor<f32> }
  return
}

// -----

func.func @sizes(%c: tensor<i1>, %a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{has the results ('tensor<2xf32>'), which cannot be ('tensor<3xf32>')}}
  %y = nn.if %c : (tensor<i1>) -> tensor<2xf32> { nn.give %a : tensor<2xf32> } else { nn.give %b : tensor<3xf32> }
  return
}

// -----

func.func @no_condition(%n: tensor<i64>, %c: tensor<i1>) {
  // expected-error @+1 {{gives the condition (), which cannot be ('tensor<i1>')}}
  nn.loop %n, %c : (tensor<i64>, tensor<i1>) -> () {
  ^bb0(%i: tensor<i64>):
    nn.give
  }
  return
}

// -----

func.func @state(%h: tensor<2xf32>, %x: tensor<5x3xf32>) {
  // expected-error @+1 {{gives the states ('tensor<3xf32>'), which cannot be ('tensor<2xf32>')}}
  %y = nn.scan %h, %x states = 1 : (tensor<2xf32>, tensor<5x3xf32>) -> tensor<2xf32> {
  ^bb0(%state: tensor<2xf32>, %row: tensor<3xf32>):
    nn.give %row : tensor<3xf32>
  }
  return
}

// -----

func.func @nothing_to_scan(%h: tensor<2xf32>) {
  // expected-error @+1 {{needs an operand to scan}}
  %y = nn.scan %h states = 1 : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%state: tensor<2xf32>):
    nn.give %state : tensor<2xf32>
  }
  return
}

// -----

func.func @updates(%x: tensor<4x2xf32>, %i: tensor<5x1xi64>, %u: tensor<5x3xf32>) {
  // expected-error @+1 {{needs updates of 5x2, but got 5x3}}
  %y = nn.scatter %x, %i, %u : (tensor<4x2xf32>, tensor<5x1xi64>, tensor<5x3xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @boxes(%boxes: tensor<1x9x4xf32>, %scores: tensor<1x2x8xf32>, %n: tensor<i64>, %overlap: tensor<f32>) {
  // expected-error @+1 {{cannot have boxes of 1x9x4 with scores of 1x2x8}}
  %y = nn.non_max_suppression %boxes, %scores, %n, %overlap
      : (tensor<1x9x4xf32>, tensor<1x2x8xf32>, tensor<i64>, tensor<f32>) -> tensor<?x3xi64>
  return
}
