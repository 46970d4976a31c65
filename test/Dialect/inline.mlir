// RUN: nn-opt %s --inline | FileCheck %s

!t = tensor<2xf32>

func.func private @layer(%x: !t) -> !t {
  %c = nn.constant dense<[2.0, -3.0]> : !t
  %y = nn.mul %x, %c activation = relu : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: @twice
// CHECK-NEXT: %[[C:.*]] = nn.constant
// CHECK-NEXT: %[[Y:.*]] = nn.mul %arg0, %[[C]]
// CHECK-NEXT: %[[Z:.*]] = nn.mul %[[Y]], %[[C]]
// CHECK-NEXT: return %[[Z]]
func.func @twice(%x: !t) -> !t {
  %y = call @layer(%x) : (!t) -> !t
  %z = call @layer(%y) : (!t) -> !t
  return %z : !t
}

func.func private @loop(%x: !t) -> !t {
  %y = nn.opaque "Loop" (%x) : (!t) -> !t bodies {
  ^bb0(%state: !t):
    %next = func.call @layer(%state) : (!t) -> !t
    %sum = nn.add %next, %x : (!t, !t) -> !t
    nn.yield %sum : !t
  }
  return %y : !t
}

// A region moves along, and reads the caller's values. The call in it is inlined too. An opaque op may
// have effects, so the unused one stays.
// CHECK-LABEL: @regions
// CHECK: %[[X:.*]] = nn.tanh
// CHECK-NEXT: %[[Y:.*]] = nn.opaque "Loop" (%[[X]])
// CHECK-NEXT: ^bb0(%[[STATE:.*]]: tensor<2xf32>):
// CHECK-NEXT: %[[NEXT:.*]] = nn.mul %[[STATE]]
// CHECK-NEXT: %[[SUM:.*]] = nn.add %[[NEXT]], %[[X]]
// CHECK-NEXT: nn.yield %[[SUM]]
// CHECK: nn.opaque "Loop" (%arg0)
// CHECK: return %[[Y]]
func.func @regions(%a: !t) -> !t {
  %x = nn.tanh %a : (!t) -> !t
  %y = call @loop(%x) : (!t) -> !t
  %unused = call @loop(%a) : (!t) -> !t
  return %y : !t
}

func.func private @branches(%x: !t, %flag: i1) -> !t {
  cf.cond_br %flag, ^changed, ^same
^changed:
  %y = nn.tanh %x : (!t) -> !t
  return %y : !t
^same:
  return %x : !t
}

// A region of nn.opaque has one block.
// CHECK-LABEL: @several_blocks
// CHECK: nn.opaque "If"
// CHECK-NEXT: func.call @branches
func.func @several_blocks(%x: !t, %flag: i1) -> !t {
  %y = nn.opaque "If" () : () -> !t bodies {
    %z = func.call @branches(%x, %flag) : (!t, i1) -> !t
    nn.yield %z : !t
  }
  return %y : !t
}
