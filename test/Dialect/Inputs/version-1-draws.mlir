module {
  func.func @draws() -> tensor<i64> {
    %0 = nn.next_draw : tensor<i64>
    return %0 : tensor<i64>
  }
}

