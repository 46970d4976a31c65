// What applyFolds tells its caller, through the callbacks and the report.
//
// RUN: nn-test-folds %s --test-apply-folds -o /dev/null | FileCheck %s --match-full-lines --implicit-check-not='{{[a-z]}}'
// CHECK: changed nn.conv 'first'
// CHECK: erased nn.batch_norm
// CHECK: changed nn.conv 'first'
// CHECK: erased nn.mul
// Both folds meet in one write.
// CHECK: wrote 1 of 1
// CHECK: changed nn.conv 'first'
// CHECK: erased nn.relu
// CHECK: applied conv-bn 1
// CHECK: applied binary 1
// CHECK: applied activation 1
// CHECK: shared 0
// CHECK: left nn.batch_norm 'last': backward, a shift cannot cross the activation of nn.conv 'first'
// CHECK: left nn.batch_norm 'last': forward, the result of nn.batch_norm 'last' is returned, so it cannot change

// RUN: nn-test-folds %s --test-apply-folds=skip=conv-bn,binary,bn-scale,propagate-affine -o /dev/null \
// RUN:   | FileCheck %s --check-prefix=SKIP --implicit-check-not=wrote
// SKIP: left nn.batch_norm 'norm': the conv-bn fold is turned off

!x = tensor<1x2x4xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x4xf32>
!c = tensor<3xf32>

func.func @main(%x: !x) -> !y {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
  %b = nn.constant dense<[1.0, -2.0, 0.5]> : !c
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %k = nn.constant dense<[[2.0], [-0.5], [4.0]]> : tensor<3x1xf32>
  %0 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y loc("first")
  %1 = nn.batch_norm %0 mean = %b variance = %v gamma = %b : (!y, !c, !c, !c) -> !y loc("norm")
  %2 = nn.mul %1, %k : (!y, tensor<3x1xf32>) -> !y
  %3 = nn.relu %2 : (!y) -> !y
  %4 = nn.batch_norm %3 mean = %b variance = %v : (!y, !c, !c) -> !y loc("last")
  return %4 : !y
}
