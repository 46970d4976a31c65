// StableHLO that must stay as it is. The reasons to refuse are in test/python/test_stablehlo*.py.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse -o %t.after
// RUN: diff %t.before %t.after
// RUN: FileCheck %s < %t.after

!m = tensor<2x3xf32>

// In that order, -0 is less than 0.
// CHECK-LABEL: @total_order_is_not_evaluated
// CHECK: "stablehlo.compare"
// CHECK: "stablehlo.multiply"
func.func @total_order_is_not_evaluated(%x: tensor<2x2xf32>) -> !m {
  %w = "stablehlo.constant"() <{value = dense<2.0> : !m}> : () -> !m
  %less = "stablehlo.constant"() <{value = dense<-0.0> : !m}> : () -> !m
  %more = "stablehlo.constant"() <{value = dense<0.0> : !m}> : () -> !m
  %0 = "stablehlo.compare"(%less, %more) <{comparison_direction = #stablehlo<comparison_direction LT>,
      compare_type = #stablehlo<comparison_type TOTALORDER>}> : (!m, !m) -> tensor<2x3xi1>
  %1 = "stablehlo.select"(%0, %w, %more) : (tensor<2x3xi1>, !m, !m) -> !m
  %2 = "stablehlo.dot"(%x, %1) : (tensor<2x2xf32>, !m) -> !m
  %3 = "stablehlo.multiply"(%2, %w) : (!m, !m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @other_ops_are_carried_along
// CHECK-NEXT: "stablehlo.after_all"() : () -> !stablehlo.token
// CHECK-NEXT: "chlo.erf"(%arg0) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>}
// CHECK-NEXT: "stablehlo.custom_call"
func.func @other_ops_are_carried_along(%x: !m) -> !m {
  %token = "stablehlo.after_all"() : () -> !stablehlo.token
  %0 = "chlo.erf"(%x) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>} : (!m) -> !m
  %1 = "stablehlo.custom_call"(%0) <{call_target_name = "log", has_side_effect = true}> : (!m) -> !m
  return %0 : !m
}
