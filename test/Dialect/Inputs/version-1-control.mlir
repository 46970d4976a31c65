!row = tensor<3xf32>
!n = tensor<i64>
!c = tensor<i1>
func.func @control(%n: !n, %c: !c, %h: !row, %x: tensor<?x3xf32>) {
  %a = nn.if %c : (!c) -> !row { nn.give %h : !row } else { nn.give %h : !row }
  %b:2 = nn.loop %n, %c, %h : (!n, !c, !row) -> (!row, tensor<?xi64>) {
  ^bb0(%i: !n, %s: !row):
    nn.give %c, %s, %i : !c, !row, !n
  }
  %d = nn.scan %h, %x states = 1 reverse : (!row, tensor<?x3xf32>) -> !row {
  ^bb0(%s: !row, %r: !row):
    nn.give %r : !row
  }
  return
}
func.func @selections(%x: tensor<9x4xf32>, %i: tensor<9x1xi64>, %u: tensor<9x1xf32>, %n: !n, %f: tensor<f32>, %b: tensor<1x4x4xf32>) {
  %0 = nn.non_zero %x : (tensor<9x4xf32>) -> tensor<2x?xi64>
  %1:3 = nn.unique %x : (tensor<9x4xf32>) -> (tensor<?xi64>, tensor<9xi64>, tensor<?xi64>)
  %2 = nn.non_max_suppression %b, %b, %n, %f, %f : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, !n, tensor<f32>, tensor<f32>) -> tensor<?x3xi64>
  %3:2 = nn.dynamic_top_k %x, %n axis = 1 smallest : (tensor<9x4xf32>, !n) -> (tensor<9x?xf32>, tensor<9x?xi64>)
  %4 = nn.scatter %x, %i, %x : (tensor<9x4xf32>, tensor<9x1xi64>, tensor<9x4xf32>) -> tensor<9x4xf32>
  %5 = nn.scatter %x, %i, %u axis = 1 reduction = sum : (tensor<9x4xf32>, tensor<9x1xi64>, tensor<9x1xf32>) -> tensor<9x4xf32>
  return
}
