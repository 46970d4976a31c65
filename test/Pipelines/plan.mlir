// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --nn-cpu-plan=cpu=avx2 -o /dev/null | FileCheck %s
// RUN: nn-opt %s --split-input-file --nn-cpu-plan='cpu=avx512 winograd=false' -o /dev/null | FileCheck %s --check-prefix=WIDE

// Padding, bias, residual and ReLU all join the convolution, which writes the
// output itself.
// CHECK:      winograd F(4x4) 6x16: 24x24, 48 to 32, window 3x3; out: addf addf maximumf
// CHECK-NEXT: arena: 0 bytes
// WIDE:       direct 12x32: 24x24, 48 to 32, window 3x3; out: addf maximumf
func.func @main(%x: tensor<1x24x24x48xf32>, %bias: tensor<32xf32>, %skip: tensor<1x24x24x32xf32>) -> tensor<1x24x24x32xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<1x24x24x32xf32>
  %w = arith.constant dense<-0.5> : tensor<3x3x48x32xf32>
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %v: index, %c: index):
    tensor.yield %zero : f32
  } : tensor<1x24x24x48xf32> to tensor<1x26x26x48xf32>
  %init = linalg.broadcast ins(%bias : tensor<32xf32>) outs(%zeros : tensor<1x24x24x32xf32>) dimensions = [0, 1, 2]
  %conv = linalg.conv_2d_nhwc_hwcf ins(%padded, %w : tensor<1x26x26x48xf32>, tensor<3x3x48x32xf32>)
      outs(%init : tensor<1x24x24x32xf32>) -> tensor<1x24x24x32xf32>
  %sum = arith.addf %conv, %skip : tensor<1x24x24x32xf32>
  %relu = arith.maximumf %sum, %zeros : tensor<1x24x24x32xf32>
  return %relu : tensor<1x24x24x32xf32>
}

// -----

// An operand of a concatenation is computed in place although it has another
// user, and the activation after it becomes the next matmul's prologue.
// CHECK:      matmul {{.*}}: 50, 7 to 24{{$}}
// CHECK-NEXT: matmul {{.*}}: 50, 24 to 16{{$}}
// CHECK-NEXT: matmul {{.*}}: 50, 40 to 24; in: exp{{$}}
// CHECK-NEXT: reduce: 40 over 50; in: addf
// CHECK-NEXT: arena: 8064 bytes
func.func @main(%x: tensor<50x7xf32>, %u: tensor<7x24xf32>, %v: tensor<24x16xf32>, %w: tensor<40x24xf32>)
    -> (tensor<50x24xf32>, tensor<40xf32>) {
  %zeros24 = arith.constant dense<0.0> : tensor<50x24xf32>
  %zeros16 = arith.constant dense<0.0> : tensor<50x16xf32>
  %zeros = arith.constant dense<0.0> : tensor<40xf32>
  %a = linalg.matmul ins(%x, %u : tensor<50x7xf32>, tensor<7x24xf32>) outs(%zeros24 : tensor<50x24xf32>) -> tensor<50x24xf32>
  %b = linalg.matmul ins(%a, %v : tensor<50x24xf32>, tensor<24x16xf32>) outs(%zeros16 : tensor<50x16xf32>) -> tensor<50x16xf32>
  %both = tensor.concat dim(1) %a, %b : (tensor<50x24xf32>, tensor<50x16xf32>) -> tensor<50x40xf32>
  %exp = math.exp %both : tensor<50x40xf32>
  %c = linalg.matmul ins(%exp, %w : tensor<50x40xf32>, tensor<40x24xf32>) outs(%zeros24 : tensor<50x24xf32>) -> tensor<50x24xf32>
  %sums = linalg.reduce { arith.addf } ins(%both : tensor<50x40xf32>) outs(%zeros : tensor<40xf32>) dimensions = [0]
  return %c, %sums : tensor<50x24xf32>, tensor<40xf32>
}

// -----

// Channels move last once, and stay there until the output.
// CHECK:      copy: 9x9x20
// CHECK-NEXT: depthwise 7x8: 7x7, 20 to 20, window 3x3
// CHECK-NEXT: pool 6x8: 6x6, 20 to 20, window 2x2
// CHECK-NEXT: copy: 20x6x6
func.func @main(%x: tensor<1x20x9x9xf32>) -> tensor<1x20x6x6xf32> {
  %w = arith.constant dense<0.5> : tensor<20x3x3xf32>
  %bias = arith.constant dense<0.0> : tensor<1x20x7x7xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<1x20x6x6xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %conv = linalg.depthwise_conv_2d_nchw_chw ins(%x, %w : tensor<1x20x9x9xf32>, tensor<20x3x3xf32>)
      outs(%bias : tensor<1x20x7x7xf32>) -> tensor<1x20x7x7xf32>
  %pool = linalg.pooling_nchw_max ins(%conv, %window : tensor<1x20x7x7xf32>, tensor<2x2xf32>)
      outs(%lowest : tensor<1x20x6x6xf32>) -> tensor<1x20x6x6xf32>
  return %pool : tensor<1x20x6x6xf32>
}

// -----

// Only the op without a kernel is left to plain loops.
// CHECK:      loops for tensor.insert
// CHECK-NEXT: elementwise: ?; out: sqrt
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %changed = tensor.insert %one into %x[%first] : tensor<?xf32>
  %root = math.sqrt %changed : tensor<?xf32>
  return %root : tensor<?xf32>
}
