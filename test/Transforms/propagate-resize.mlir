// RUN: nn-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s
// RUN: nn-compare %s --passes=nn-fuse

!x = tensor<?x2x4xf32>
!y = tensor<?x3x4xf32>
!z = tensor<?x3x6xf32>
!c = tensor<3xf32>

// CHECK-LABEL: @crosses
// CHECK: %[[CONV:.*]] = nn.conv
// CHECK-NEXT: %[[Y:.*]] = nn.resize %[[CONV]]
// CHECK-NEXT: return %[[Y]]
func.func @crosses(%x: !x) -> !z {
  %w = nn.constant dense<[[[1.0], [2.0]], [[-3.0], [0.5]], [[0.25], [4.0]]]> : tensor<3x2x1xf32>
  %m = nn.constant dense<[1.0, -2.0, 3.0]> : !c
  %v = nn.constant dense<[0.5, 2.0, 4.0]> : !c
  %0 = nn.conv %x, %w : (!x, tensor<3x2x1xf32>) -> !y
  %1 = nn.resize %0 axes = [0, 1, 2] mode = cubic scales = [1.0, 1.0, 1.5] : (!y) -> !z
  %2 = nn.batch_norm %1 mean = %m variance = %v gamma = %m : (!z, !c, !c, !c) -> !z
  return %2 : !z
}

// The channels are resampled, though their number stays.
// CHECK-LABEL: @mixes_channels
// CHECK: nn.batch_norm
func.func @mixes_channels(%x: !x) -> !y {
  %w = nn.constant dense<0.5> : tensor<3x2x1xf32>
  %v = nn.constant dense<[0.5, 2.0, 4.0]> : !c
  %0 = nn.conv %x, %w : (!x, tensor<3x2x1xf32>) -> !y
  // expected-note @below {{in the way}}
  %1 = nn.resize %0 axes = [1] mode = linear scales = [1.2] : (!y) -> !y
  // expected-remark @below {{nn.resize mixes values}}
  %2 = nn.batch_norm %1 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %2 : !y
}

// CHECK-LABEL: @extrapolates
// CHECK: nn.batch_norm
func.func @extrapolates(%x: !x) -> !z {
  %w = nn.constant dense<0.5> : tensor<3x2x1xf32>
  %v = nn.constant dense<[0.5, 2.0, 4.0]> : !c
  %0 = nn.conv %x, %w : (!x, tensor<3x2x1xf32>) -> !y
  // expected-note @below {{in the way}}
  %1 = nn.resize %0 axes = [2] coordinates = tf_crop_and_resize sizes = [6] roi = [0.0, 2.0] : (!y) -> !z
  // expected-remark @below {{nn.resize may move the samples of every axis}}
  %2 = nn.batch_norm %1 mean = %v variance = %v : (!z, !c, !c) -> !z
  return %2 : !z
}
