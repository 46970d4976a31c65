"""Without StableHLO's library nothing verifies its ops. One that is malformed takes no part in a fold."""

import pytest
from running import tool

BODY = """({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %r = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%r) : (tensor<f32>) -> () })"""
RAW = """raw input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1],
    kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0],
    output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]"""
WINDOW = """feature_group_count = 1, batch_group_count = 1, window_strides = array<i64: 1>,
    lhs_dilation = array<i64: 1>, rhs_dilation = array<i64: 1>, padding = dense<0> : tensor<1x2xi64>,
    window_reversal = array<i1: false>"""

# Ops that absorb a scale, or let it pass to the layer that gives %y.
VALID = {
    "convolution": f"""(%x, %k) <{{dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, {WINDOW}}}>
        : (!x, tensor<1x3x3xf32>) -> !x""",
    "convolution raw": f"""(%x, %k) <{{dimension_numbers = #stablehlo.conv<{RAW}>, {WINDOW}}}>
        : (!x, tensor<1x3x3xf32>) -> !x""",
    "dot_general": """(%x, %w) <{dot_dimension_numbers =
        #stablehlo.dot<lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>}> : (!x, !w) -> !x""",
    "batch_norm_inference": """(%x, %v, %v, %v, %v) <{epsilon = 0.5 : f32, feature_index = 2}>
        : (!x, !v, !v, !v, !v) -> !x""",
    "abs": "(%y) : (!x) -> !x",
    "clamp": "(%zero, %y, %infinity) : (tensor<f32>, !x, tensor<f32>) -> !x",
    "transpose": "(%y) <{permutation = array<i64: 1, 0, 2>}> : (!x) -> tensor<4x2x3xf32>",
    "broadcast_in_dim": "(%y) <{broadcast_dimensions = array<i64: 1, 2, 3>}> : (!x) -> tensor<5x2x4x3xf32>",
    "reshape": "(%y) : (!x) -> tensor<8x3xf32>",
    "concatenate": "(%y, %y) <{dimension = 1}> : (!x, !x) -> tensor<2x8x3xf32>",
    "slice": """(%y) <{start_indices = array<i64: 0, 1, 0>, limit_indices = array<i64: 2, 4, 3>,
        strides = array<i64: 1, 2, 1>}> : (!x) -> tensor<2x2x3xf32>""",
    "reverse": "(%y) <{dimensions = array<i64: 1>}> : (!x) -> !x",
    "pad": """(%y, %zero) <{edge_padding_low = array<i64: 0, 1, 0>, edge_padding_high = array<i64: 0, 0, 0>,
        interior_padding = array<i64: 0, 0, 0>}> : (!x, tensor<f32>) -> tensor<2x5x3xf32>""",
    "reduce": f"(%y, %zero) <{{dimensions = array<i64: 1>}}> {BODY} : (!x, tensor<f32>) -> tensor<2x3xf32>",
    "reduce_window": f"""(%y, %zero) <{{window_dimensions = array<i64: 1, 2, 1>}}> {BODY}
        : (!x, tensor<f32>) -> tensor<2x3x3xf32>""",
}

# Each replaces a text in one of those, or several that "|" separates.
MISTAKES = [
    ("convolution", "dimension_numbers", "numbers"),
    ("convolution", "[b, 0, f]x", "[b, 0, 0]x"),
    ("convolution", "[0, i, o]", "[7, i, o]"),
    ("convolution", "->[b, 0, f]", "->[b, f]"),
    ("convolution", "[0, i, o]", "[i, 0, o]"),
    ("convolution", "(%x, %k)|tensor<1x3x3xf32>", "(%x, %w)|!w"),
    ("convolution", "(%x, %k)|(!x,", "(%w, %k)|(!w,"),
    ("convolution", "(%x, %k)|(!x,", "(%k)|("),
    ("convolution", "feature_group_count = 1", "feature_group_count = 0"),
    ("convolution", "feature_group_count = 1", "feature_group_count = 2"),
    ("convolution", "feature_group_count = 1", "feature_group_count = 3"),
    ("convolution", "batch_group_count = 1", "batch_group_count = 1.0"),
    ("convolution", "strides = array<i64: 1>", "strides = array<i64: 0>"),
    ("convolution", "strides = array<i64: 1>", "strides = array<i64: 4294967296>"),
    ("convolution", "strides = array<i64: 1>", "strides = [1]"),
    ("convolution", "lhs_dilation = array<i64: 1>", "lhs_dilation = array<i64>"),
    ("convolution", "rhs_dilation = array<i64: 1>", "rhs_dilation = array<i64: 1, 1>"),
    ("convolution", "tensor<1x2xi64>", "tensor<1000000000000x2xi64>"),
    ("convolution", "array<i1: false>", "array<i1>"),
    ("convolution raw", "input_feature_dimension = 2", "input_feature_dimension = -1"),
    ("convolution raw", "output_batch_dimension", "input_batch_dimension"),
    ("dot_general", "dot_dimension_numbers", "numbers"),
    ("dot_general", "[2]", "[3]"),
    ("dot_general", "[2]", "[1]"),
    ("dot_general", "[0]", "[0, 1]"),
    ("dot_general", "[0]", "[0], lhs_batching_dimensions = [0]"),
    ("dot_general", "-> !x", "-> !w"),
    ("dot_general", "%w)|!w)", "%narrow)|tensor<3x3xf16>)"),  # Well formed, but of fewer digits than the data.
    ("dot_general", "(%x, %w)|(!x,", "(%unranked, %w)|(tensor<*xf32>,"),
    ("batch_norm_inference", "feature_index = 2", "feature_index = 3"),
    ("batch_norm_inference", "feature_index = 2", "feature_index = 1"),
    ("batch_norm_inference", "feature_index", "index"),
    ("batch_norm_inference", "0.5 : f32", "1"),
    ("batch_norm_inference", ", %v)|, !v)", ")|)"),
    ("batch_norm_inference", "-> !x", "-> !w"),
    ("abs", "-> !x", "-> !w"),
    ("abs", "(%y) : (!x)", "(%y, %y) : (!x, !x)"),
    ("clamp", "%zero,|(tensor<f32>,", "%v,|(!v,"),
    ("transpose", "1, 0, 2", "1, 1, 2"),
    ("transpose", "1, 0, 2", "1, 0"),
    ("transpose", "1, 0, 2", "0, 1, 2"),
    ("broadcast_in_dim", "1, 2, 3", "1, 2, 4"),
    ("broadcast_in_dim", "1, 2, 3", "0, 2, 3"),
    ("broadcast_in_dim", "1, 2, 3", "2, 3"),
    ("broadcast_in_dim", "broadcast_dimensions", "dims"),
    ("reshape", "8x3", "9x3"),
    ("reshape", "8x3", "?x3"),
    ("concatenate", "dimension = 1", "dimension = 3"),
    ("concatenate", "dimension = 1", "dimension = 0"),
    ("concatenate", "dimension", "axis"),
    ("concatenate", "2x8x3", "2x9x3"),
    ("concatenate", "2x8x3", "8x3"),
    ("concatenate", "(%y, %y)|(!x, !x)", "()|()"),
    ("slice", "0, 1, 0", "0, 2, 0"),
    ("slice", "0, 1, 0", "0, -1, 0"),
    ("slice", "0, 1, 0", "0, 1"),
    ("slice", "1, 2, 1", "1, 0, 1"),
    ("slice", "strides", "steps"),
    ("reverse", "i64: 1", "i64: 3"),
    ("reverse", "dimensions", "dims"),
    ("reverse", "-> !x", "-> !w"),
    ("pad", "0, 1, 0", "0, 1"),
    ("pad", "0, 1, 0", "1, 0, 0"),
    ("pad", "2x5x3", "5x3"),
    ("pad", "(%y, %zero)|, tensor<f32>)", "(%y)|)"),
    ("reduce", "i64: 1", "i64: 1, 1"),
    ("reduce", "i64: 1", "i64: 0"),
    ("reduce", "i64: 1", "i64: 0, 1"),
    ("reduce", BODY, ""),
    ("reduce", 'return"(%r)', 'return"(%a)'),
    ("reduce", "stablehlo.return", "stablehlo.yield"),
    ("reduce", "%b: tensor<f32>", "%b: tensor<f32>, %c: tensor<f32>"),
    ("reduce_window", "1, 2, 1", "2, 1"),
    ("reduce_window", "1, 2, 1", "1, 1, 1"),
    ("reduce_window", "}>", ", base_dilations = array<i64: 1>}>"),
]


def write_module(name, op):
    result = op.rpartition("-> ")[2]
    axis = {"!x": 2, "!w": 1}.get(result, result.count("x") - 1)
    return f"""
    !x = tensor<2x4x3xf32>
    !w = tensor<3x3xf32>
    !v = tensor<3xf32>
    func.func @main(%x: !x, %unranked: tensor<*xf32>) -> {result} {{
      %zero = arith.constant dense<0.0> : tensor<f32>
      %infinity = arith.constant dense<0x7F800000> : tensor<f32>
      %v = arith.constant dense<[2.0, 3.0, 5.0]> : !v
      %none = arith.constant dense<0.0> : !v
      %w = arith.constant dense<1.5> : !w
      %narrow = arith.constant dense<1.5> : tensor<3x3xf16>
      %k = arith.constant dense<1.5> : tensor<1x3x3xf32>
      %y = "stablehlo.dot_general"{VALID["dot_general"]}
      %0 = "stablehlo.{name.split()[0]}"{op}
      %1 = "stablehlo.batch_norm_inference"(%0, %v, %none, %none, %v) <{{epsilon = 0.25 : f32,
          feature_index = {axis}}}> : ({result}, !v, !v, !v, !v) -> {result}
      return %1 : {result}
    }}"""


def fold(name, op):
    """Whether the last batch norm stays, and the remarks."""
    done = tool("nn-opt", "--nn-fuse=explain", input=write_module(name, op), timeout=60)
    assert done.returncode == 0, done.stderr
    return "epsilon = 2.500000e-01" in done.stdout, done.stderr


@pytest.mark.parametrize("name", VALID)
def test_valid_ops_fold(name):
    stays, remarks = fold(name, VALID[name])
    assert not stays, remarks


@pytest.mark.parametrize(("name", "right", "wrong"), MISTAKES, ids=lambda text: text[:24])
def test_malformed_ops_stay(name, right, wrong):
    op = VALID[name]
    for old, new in zip(right.split("|"), wrong.split("|"), strict=True):
        assert old in op
        op = op.replace(old, new, 1)
    stays, remarks = fold(name, op)
    assert stays
    assert "batch norm stays" in remarks
    assert f"stablehlo.{name.split()[0]}" in remarks
