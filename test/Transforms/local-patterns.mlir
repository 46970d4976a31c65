// The other populate functions of Patterns.h, under the greedy driver: each alone, and all in one set.
//
// RUN: nn-test-folds %s --test-patterns=sets=pad | FileCheck %s --check-prefix=PAD --implicit-check-not=nn.pad
// RUN: nn-test-folds %s --test-patterns=sets=bias-add | FileCheck %s --check-prefix=BIAS --implicit-check-not=nn.bias_add
// RUN: nn-test-folds %s --test-patterns=sets=bias-add,add-sub | FileCheck %s --check-prefix=SUB --implicit-check-not=nn.sub
// RUN: nn-test-folds %s --test-patterns=sets=activation | FileCheck %s --check-prefix=RELU --implicit-check-not=nn.relu
// RUN: nn-test-folds %s --test-patterns=sets=resolve | FileCheck %s --check-prefix=RESOLVE --implicit-check-not=nn.batch_norm
// RUN: nn-test-folds %s --test-patterns=sets=affine,pad,bias-add,add-sub,activation,resolve \
// RUN:   | FileCheck %s --check-prefix=ALL --implicit-check-not='nn.{{pad|bias_add|sub|relu|batch_norm}}'
// RUN: nn-compare %s --passes='test-patterns{sets=affine,pad,bias-add,add-sub,activation,resolve}'

// PAD: nn.conv %arg0, {{.*}} pads = [1, 1]

// BIAS: %[[B:.*]] = nn.constant dense<[2.000000e+00, -4.000000e+00, 1.000000e+00]>
// BIAS: nn.conv {{.*}}, %[[B]]

// SUB: %[[B:.*]] = nn.constant dense<[0.000000e+00, -3.500000e+00, -3.000000e+00]>
// SUB: nn.conv {{.*}}, %[[B]]

// RELU: nn.sub {{.*}} activation = relu

// RESOLVE: %[[SCALED:.*]] = nn.mul
// RESOLVE: nn.add %[[SCALED]]

// ALL: %[[Y:.*]] = nn.conv %arg0, %arg1, {{.*}} pads = [1, 1] activation = relu
// ALL-NEXT: %[[SCALED:.*]] = nn.mul %[[Y]]
// ALL-NEXT: nn.add %[[SCALED]]

!x = tensor<1x2x4xf32>
!padded = tensor<1x2x6xf32>
!w = tensor<3x2x3xf32>
!y = tensor<1x3x4xf32>
!c = tensor<3xf32>

func.func @block(%x: !x, %w: !w) -> !y {
  %b = nn.constant dense<[1.0, -2.0, 0.5]> : !c
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %k = nn.constant dense<[[2.0], [-0.5], [4.0]]> : tensor<3x1xf32>
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 1] : (!x) -> !padded
  %1 = nn.conv %0, %w, %b : (!padded, !w, !c) -> !y
  %2 = nn.bias_add %1, %b : (!y, !c) -> !y
  %3 = nn.sub %2, %k : (!y, tensor<3x1xf32>) -> !y
  %4 = nn.relu %3 : (!y) -> !y
  %5 = nn.batch_norm %4 mean = %b variance = %v gamma = %b : (!y, !c, !c, !c) -> !y
  return %5 : !y
}
