// Ops whose lowering computes with sizes. test/python/test_chains.py has the windows.
// RUN: %S/Inputs/run-stock.sh %s
// RUN: %if codegen %{ nn-compare %s --compiled %}

!x = tensor<?x3x?xf32>

func.func @moves(%x: !x) -> (tensor<?x?xf32>, tensor<?x1x3x?xf32>, !x, !x, tensor<?x1x?xf32>, tensor<?x4x?xf32>) {
  %flat = nn.reshape %x shape = [0, -1] : (!x) -> tensor<?x?xf32>
  %wide = nn.reshape %x shape = [0, 1, 3, -1] : (!x) -> tensor<?x1x3x?xf32>
  %odd = nn.slice %x axes = [2] starts = [1] ends = [-2] steps = [2] : (!x) -> !x
  %back = nn.slice %x axes = [2] starts = [-2] ends = [-100] steps = [-3] : (!x) -> !x
  %a, %b = nn.split %x axis = 1 sizes = [1, 2] : (!x) -> (tensor<?x1x?xf32>, tensor<?x2x?xf32>)
  %both = nn.concat %x, %a axis = 1 : (!x, tensor<?x1x?xf32>) -> tensor<?x4x?xf32>
  return %flat, %wide, %odd, %back, %a, %both
      : tensor<?x?xf32>, tensor<?x1x3x?xf32>, !x, !x, tensor<?x1x?xf32>, tensor<?x4x?xf32>
}

// A dynamic size that turns out to be 1 broadcasts.
func.func @broadcast(%x: !x, %b: tensor<2x3x1xf32>, %m: tensor<1x5x3xf32>) -> (!x, tensor<?x5x?xf32>) {
  %d = nn.identity %b : (tensor<2x3x1xf32>) -> !x
  %y = nn.sub %x, %d : (!x, !x) -> !x
  %e = nn.identity %m : (tensor<1x5x3xf32>) -> tensor<?x5x3xf32>
  %p = nn.matmul %e, %x : (tensor<?x5x3xf32>, !x) -> tensor<?x5x?xf32>
  return %y, %p : !x, tensor<?x5x?xf32>
}

func.func @dense(%x: tensor<4x?xf32>, %w: tensor<4x5xf32>, %b: tensor<1x1xf32>) -> tensor<?x5xf32> {
  %y = nn.dense %x, %w, %b alpha = -0.5 beta = 3.0 activation = tanh transpose_input
      : (tensor<4x?xf32>, tensor<4x5xf32>, tensor<1x1xf32>) -> tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}

func.func @picks(%x: !x, %i: tensor<?xi32>) -> (!x, tensor<?x3x1xf32>, tensor<?x3x4xi64>, !x) {
  %g = nn.gather %x, %i axis = 2 : (!x, tensor<?xi32>) -> !x
  %m = nn.mean %x axes = [2] keep_dims : (!x) -> tensor<?x3x1xf32>
  %r = nn.relu %x : (!x) -> !x
  %v, %k = nn.top_k %r axis = 2 k = 4 smallest : (!x) -> (tensor<?x3x4xf32>, tensor<?x3x4xi64>)
  %c = nn.constant dense<[1.0, -2.0, 3.0]> : tensor<3xf32>
  %s = nn.add_n %x, %r bias = %c : (!x, !x, tensor<3xf32>) -> !x
  return %g, %m, %k, %s : !x, tensor<?x3x1xf32>, tensor<?x3x4xi64>, !x
}

// The divisors include 0 and -1, and the floats lie outside the integers' range.
!i = tensor<?x40xi8>
!u = tensor<?x40xui8>
!f = tensor<?x40xf32>
func.func @integers(%a: !i, %b: !i, %u: !u, %f: !f) -> (!i, !i, !u, !i, !u) {
  %three = nn.constant dense<3> : tensor<i8>
  %d = nn.sub %b, %three : (!i, tensor<i8>) -> !i
  %q = nn.div %a, %d : (!i, !i) -> !i
  %r = nn.combine rem %a, %d : (!i, !i) -> !i
  %large = nn.constant dense<200.0> : tensor<f32>
  %g = nn.mul %f, %large : (!f, tensor<f32>) -> !f
  %v = nn.cast %g : (!f) -> !u
  %s = nn.cast %g : (!f) -> !i
  %m = nn.combine max %u, %v : (!u, !u) -> !u
  %t = nn.div %u, %v : (!u, !u) -> !u
  return %q, %r, %m, %s, %t : !i, !i, !u, !i, !u
}

func.func @empty_window(%x: tensor<?x1x?xf16>) -> tensor<?x1x?xf16> {
  %y = nn.max_pool %x kernel = [2] pads = [3, 0] : (tensor<?x1x?xf16>) -> tensor<?x1x?xf16>
  return %y : tensor<?x1x?xf16>
}

// Too many to unroll.
func.func @long_top_k(%x: tensor<?x600xf32>) -> tensor<?x513xi64> {
  %v, %i = nn.top_k %x axis = 1 k = 513 : (tensor<?x600xf32>) -> (tensor<?x513xf32>, tensor<?x513xi64>)
  return %i : tensor<?x513xi64>
}
