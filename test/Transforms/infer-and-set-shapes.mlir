// RUN: split-file %s %t

// RUN: nn-opt %t/static.mlir --nn-set-input-shapes='shapes=4x3x17x?,b=4x5x4x?' --nn-infer-shapes \
// RUN:   | FileCheck %s --check-prefix=RESIZED
// RESIZED: @main({{.*}}) -> tensor<4x5x4x?xf32>
// RESIZED: nn.conv {{.*}} -> tensor<4x5x7x?xf32>
// RESIZED: nn.batch_norm {{.*}} -> tensor<4x5x7x?xf32>
// RESIZED: nn.avg_pool {{.*}} -> tensor<4x5x4x?xf32>

// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=1x4x9x9 2>&1 | FileCheck %s --check-prefix=CHANNELS
// CHANNELS: 'nn.conv' op input has 4 channels, but the filter takes 3
// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=1x3x17x9 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// UNEQUAL: 'nn.add_n' op inputs differ in shape: 1x5x4x2 and 1x5x2x2
// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=1x3x9x4 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: 'nn.conv' op input size 4 along axis 3 is too small for an effective kernel of 5: the output size would be 0
// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=1x3x9 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: the input is 'tensor<1x3x9x9xf32>', which does not have rank 3
// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=1x3xx9 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: in '1x3xx9': expected a shape such as
// RUN: not nn-opt %t/static.mlir --nn-set-input-shapes=shapes=c=1 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: in 'c=1': @main has no such input

//--- static.mlir
!c = tensor<5xf32>
!y = tensor<1x5x2x2xf32>
func.func @main(%x: tensor<1x3x9x9xf32>, %other: !y {nn.name = "b"}) -> !y {
  %w = nn.constant dense<1.0> : tensor<5x3x3x3xf32>
  %v = nn.constant dense<1.0> : !c
  %0 = nn.conv %x, %w strides = [2, 2] dilations = [2, 2]
      : (tensor<1x3x9x9xf32>, tensor<5x3x3x3xf32>) -> tensor<1x5x3x3xf32>
  %1 = nn.batch_norm %0 mean = %v variance = %v : (tensor<1x5x3x3xf32>, !c, !c) -> tensor<1x5x3x3xf32>
  %2 = nn.avg_pool %1 kernel = [2, 2] strides = [2, 2] rounding = ceil : (tensor<1x5x3x3xf32>) -> !y
  %3 = nn.add_n %2, %other : (!y, !y) -> !y
  return %3 : !y
}

//--- dynamic.mlir
// RUN: nn-opt %t/dynamic.mlir --nn-infer-shapes | FileCheck %s --check-prefix=INFERRED
// RUN: not nn-opt %t/dynamic.mlir --nn-set-input-shapes=shapes=1 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: found 3 functions to change
// RUN: not nn-opt %t/dynamic.mlir --nn-set-input-shapes='shapes=3 function=called' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CALLED
// CALLED: cannot change the inputs of @called
!any = tensor<?x?x?xf32>
!v = tensor<?xf32>

// A conv rounds either way; a declared size that cannot be inferred stays.
// INFERRED: @windows({{.*}}) -> (tensor<?x3x2xf32>, tensor<7x3x3xf32>, tensor<?x2x11xf32>, tensor<?x2x6xf32>)
func.func @windows(%x: tensor<?x2x6xf32>, %w: tensor<3x2x3xf32>) -> (!any, tensor<7x?x?xf32>, !any, !any) {
  %0 = nn.conv %x, %w strides = [2] : (tensor<?x2x6xf32>, tensor<3x2x3xf32>) -> !any
  %1 = nn.conv %x, %w strides = [2] rounding = ceil : (tensor<?x2x6xf32>, tensor<3x2x3xf32>) -> tensor<7x?x?xf32>
  %2 = nn.conv_transpose %0, %w strides = [8] output_padding = [1] pads = [1, 0] : (!any, tensor<3x2x3xf32>) -> !any
  %3 = nn.conv_transpose %0, %w strides = [3] padding = same_upper : (!any, tensor<3x2x3xf32>) -> !any
  return %0, %1, %2, %3 : !any, tensor<7x?x?xf32>, !any, !any
}

// Callers and other dialects go on seeing the old types.
// INFERRED: @called({{.*}}) -> tensor<?xf32>
// INFERRED: nn.relu {{.*}} -> tensor<4xf32>
// INFERRED: nn.identity {{.*}} -> tensor<?xf32>
func.func @called(%x: tensor<4xf32>) -> !v {
  %0 = nn.relu %x : (tensor<4xf32>) -> !v
  return %0 : !v
}
// INFERRED: @caller
// INFERRED: %[[OLD:.*]] = nn.identity
// INFERRED: arith.addf %{{.*}}, %[[OLD]]
func.func @caller(%x: tensor<4xf32>) -> !v {
  %0 = call @called(%x) : (tensor<4xf32>) -> !v
  %1 = nn.tanh %x : (tensor<4xf32>) -> !v
  %2 = arith.addf %0, %1 : !v
  return %2 : !v
}
