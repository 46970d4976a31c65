// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @axis(%x: tensor<?xf32>) {
  // expected-error @below {{axis 1 is out of range for rank 1}}
  %0 = nn.size %x axis = 1 : tensor<?xf32>
  return
}

// -----

func.func @element(%x: tensor<2x2xi64>) {
  // expected-error @below {{finds no element 4 in 2x2}}
  %0 = nn.extract %x index = 4 : (tensor<2x2xi64>) -> tensor<i64>
  return
}

// -----

func.func @too_few(%n: tensor<i64>) {
  // expected-error @below {{cannot fill 2 with 1 elements}}
  %0 = nn.from_elements %n : (tensor<i64>) -> tensor<2xi64>
  return
}

// -----

func.func @negative() {
  %n = nn.constant dense<-3> : tensor<i64>
  // expected-error @below {{cannot have the size -3}}
  %0 = nn.iota %n : tensor<?xi64>
  return
}

// -----

func.func @count(%x: tensor<6xf32>) {
  %n = nn.constant dense<2> : tensor<i64>
  // expected-error @below {{cannot reshape 6 to 2x2}}
  %0 = nn.dynamic_reshape %x shape = [%n, %n] : (tensor<6xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @past_the_end(%x: tensor<4xf32>) {
  %n = nn.constant dense<2> : tensor<i64>
  // expected-error @below {{cannot take 2 elements from 2 on, in steps of 2, from an axis of 4}}
  %0 = nn.dynamic_slice %x axis = 0 start = %n count = %n step = %n : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pads(%x: tensor<4xf32>, %v: tensor<f32>, %n: tensor<i64>) {
  // expected-error @below {{pads has 1 values, but needs 2}}
  %0 = nn.dynamic_pad %x, %v pads = [%n] : (tensor<4xf32>, tensor<f32>) -> tensor<?xf32>
  return
}
