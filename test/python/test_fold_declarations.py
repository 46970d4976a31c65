"""What a model declares about its tensors: which of it is a fact, and that nn-fold's output stays valid."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx_support import Net, count_operators, evaluate, fold, needs_onnx, succeed

pytestmark = needs_onnx

FEEDS = {"x": np.float32([1, 0, 0, 0]), "k": np.int64([1]), "c": np.array(False)}
INPUTS = "float[4] x, int64[1] k, bool c"


def parse(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 17, "custom": 1]>' + text)


@pytest.mark.parametrize(
    ("declared", "nodes"),
    [
        ("int64[1,3] n", "n = NonZero(x)"),
        ("int64[1,3] n", "m = NonZero(x) n = Abs(m)"),
        ("float[3] n", "n = Unique(x)"),
        ("float[3] n", "m = Cast <to = 9> (x) n = Compress(x, m)"),
        ("float[3] n", "n, i = TopK(x, k)"),
        ("float[3] n", "n = Slice(x, zero, k)"),
        ("float[3] n", "n = ConstantOfShape(k)"),
        ("float[12] n", "n = Tile(x, k)"),
        ("float[3,4] n", "s = Concat <axis = 0> (k, k) n = Expand(x, s)"),
        ("int64[3] n", "a = Squeeze(zero) b = Squeeze(k) n = Range(a, b, b)"),
        ("int64[3] n", "m = NonZero(x) n = Squeeze(m)"),
        (
            "int64[3,3] n, int64[3] a = {1,1,4}, int64[3] b = {1,1,1}",
            "p = Reshape(x, a) q = ReduceMax(p) n = NonMaxSuppression(p, q, k)",
        ),
        (
            "float[3] n",
            "n = If <then_branch = t () => (a) { a = Neg(x) }, else_branch = e () => (b) { b = Unique(x) }> (c)",
        ),
        (
            "float[4] n",
            "n = If <then_branch = t () => (a) { a = Neg(x) },"
            " else_branch = e () => (b) { b = Unsqueeze(x, zero) }> (c)",
        ),
        (
            "float[3,4] n",
            "t = Squeeze(k) n = Loop <body = b (int64 i, bool go) => (bool on, float[4] row) "
            "{ on = Identity(go) row = Neg(x) }> (t, )",
        ),
    ],
)
def test_sizes_that_depend_on_data_are_no_facts(declared, nodes, tmp_path):
    nodes = nodes.replace("(t, )", '(t, "")') + " s0 = Shape(n) rank = Shape(s0) y = Concat <axis = 0> (s0, rank)"
    model = parse(f"g ({INPUTS}) => (int64[m] y) <int64[1] zero = {{0}}, {declared}> {{ {nodes} }}")
    folded, _ = fold(model, tmp_path)
    # ONNX Runtime believes the declaration too.
    for each in (model, folded):
        each.graph.ClearField("value_info")
    assert evaluate(folded, FEEDS)[0].tolist() == evaluate(model, FEEDS)[0].tolist()


def test_sizes_in_the_body_of_a_scan_over_found_elements(tmp_path):
    model = parse("""g (float[4] x) => (int64[1,1] y) { n = NonZero(x)
        y = Scan <num_scan_inputs = 1, body = b (int64[3] row) => (int64[1] size) { size = Shape(row) }> (n) }""")
    assert count_operators(fold(model, tmp_path)[0])["Shape"] == 1


@pytest.mark.parametrize(("node", "left"), [("custom.Select(x)", 1), ("LpPool <kernel_shape = [2]> (x)", 0)])
def test_sizes_count_only_after_an_operator_that_is_known_to_fix_them(node, left, tmp_path):
    model = parse(f"g (float[1,1,4] x) => (int64[3] y) <float[1,1,3] n> {{ n = {node} y = Shape(n) }}")
    assert count_operators(fold(model, tmp_path)[0]).get("Shape", 0) == left


@pytest.mark.parametrize(
    "graph",
    [
        # Outputs without a type, which become constants.
        """(int64[1] y) { y = If <then_branch = t () => (a) { a = Shape(x) },
                                  else_branch = e () => (b) { b = Identity(k) }> (c) }""",
        """(int64[1] y) { y = If <then_branch = t () => (int64[] a) { a = Shape(x) },
                                  else_branch = e () => (b) { b = Shape(k) }> (c) }""",
        """(int64[n,1] y) <bool yes = {1}> { t = Squeeze(k)
            y = Loop <body = b (int64 i, bool go) => (on, size) { on = Identity(yes) size = Shape(x) }> (t, yes) }""",
        # Stale sizes that inference finds only once the target is a constant.
        "(float[3] y) { s = Shape(x) t = Abs(s) y = Reshape(x, t) }",
        "(float[n] y) <float[3] r> { s = Shape(x) t = Abs(s) r = Reshape(x, t) y = Neg(r) }",
        """(float[n] y) { s = Shape(x) t = Abs(s)
            y = If <then_branch = t () => (float[3] a) { a = Reshape(x, t) },
                    else_branch = e () => (b) { b = Neg(x) }> (c) }""",
    ],
    ids=range(6),
)
def test_the_output_passes_the_full_check(graph, tmp_path):
    model = parse(f"g ({INPUTS}) => {graph}")
    onnx.checker.check_model(model, full_check=True)
    folded, report = fold(model, tmp_path)
    assert report["changed"]
    onnx.checker.check_model(folded, full_check=True)
    assert np.array_equal(evaluate(folded, FEEDS)[0], evaluate(model, FEEDS)[0])


@pytest.mark.parametrize(
    "nodes",
    [
        "m = Mul(n, rate) y = Range(zero, m, one)",
        "m = If <then_branch = t () => (a) { a = Identity(n) }, else_branch = e () => (b) { b = Identity(k) }> (yes)"
        " y = Range(zero, m, one)",
        "y = HannWindow(n)",
        "y = HammingWindow(n)",
        "y = BlackmanWindow(n)",
        "y = MelWeightMatrix(one, n, rate, low, high)",
        "y = DFT(signal, n)",
        'm = Div(n, n) y = DFT(signal, "", m)',
        "m = Expand(n, row) y = Pad(signal, m)",
    ],
    ids=range(9),
)
def test_parameters_get_the_rank_that_inference_demands_of_constants(nodes, tmp_path):
    """ONNX Runtime takes a vector for a scalar, but only while it does not know the value."""
    model = parse(f"""g (float[4] x, int64[1] k, bool c) => (float[?] out)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 rate = {{8000}}, float low = {{0}}, float high = {{2000}},
         int64[3] column = {{1, 4, 1}}, int64[2] row = {{1, 6}}, int64[1] flat = {{-1}}> {{
        s = Shape(x) n = Abs(s) size = Size(x) yes = Greater(size, one) signal = Reshape(x, column) {nodes}
        real = Cast <to = 1> (y) out = Reshape(real, flat) }}""")
    model.opset_import[0].version = 20
    onnx.checker.check_model(model, full_check=True)
    folded, _ = fold(model, tmp_path)
    onnx.checker.check_model(folded, full_check=True)
    assert np.array_equal(evaluate(folded, FEEDS)[0], evaluate(model, FEEDS)[0])
    onnxruntime.InferenceSession(folded.SerializeToString())  # which also replaces an If by a branch


@pytest.mark.parametrize("kind", ["sparse initializer", "sparse constant", "sizes of a split"])
def test_what_the_checker_reads_stays_out_of_the_data_file(kind, tmp_path):
    net = Net()
    x = net.node("Add", net.input(600), net.weights(600))
    parts = numpy_helper.from_array(np.ones(600, np.float32), "sparse"), numpy_helper.from_array(np.arange(600))
    sparse = helper.make_sparse_tensor(*parts, [1000])
    if kind == "sparse initializer":
        net.graph.sparse_initializer.append(sparse)
        y = net.node("Use", x, "sparse", domain="custom", shape=[600])
    elif kind == "sparse constant":
        y = net.node("Constant", sparse_value=sparse, shape=[1000])
    else:
        sizes = net.node("Constant", value=numpy_helper.from_array(np.ones(600, np.int64)))
        y = net.node("Split", x, sizes, results=600, shape=[1])[-1]
    onnx.save(net.model(x, y), tmp_path / "in.onnx", save_as_external_data=True)
    onnx.checker.check_model(tmp_path / "in.onnx", full_check=True)
    succeed("nn-fold", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx.data").stat().st_size == 2400
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
