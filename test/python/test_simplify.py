"""nn-fold --simplify on small models, against ONNX Runtime."""

from collections import Counter

import numpy as np
import onnx
import pytest
from dynamic_graphs import CHANNELS, make_model
from onnx import TensorProto
from onnx_support import Net, assert_equivalent, count_operators, evaluate, fold, fold_and_compare, needs_onnx
from random_graphs import make_graph
from running import seeds
from test_fold_random import compare

pytestmark = needs_onnx


def simplify(net, outputs, folder, *flags):
    """The operators that remain. The result must also pass --verify, as a whole."""
    left, report = fold_and_compare(net, outputs, folder, "--simplify", "--verify", *flags)
    assert report["verification"]["complete"]
    return left


def linear(net, x, width):
    return net.node("Add", net.node("MatMul", x, net.weights(net.shape(x)[-1], width)), net.weights(width))


# Constants


def test_weight_norm(tmp_path):
    net = Net()
    v = net.weights(6, 4, 5)
    weights = net.node("Mul", v, net.node("Div", net.scales(1, 1, 5), net.node("ReduceL2", v, axes=[0, 1])))
    assert simplify(net, [net.node("Conv", net.input(2, 4, 12), weights)], tmp_path) == {"Conv": 1}


def test_table_of_positions_and_mask(tmp_path):
    net = Net()
    angles = net.node("Mul", net.weights(12, 1), net.weights(12))
    table = net.node("Trilu", net.node("Sin", angles))
    assert simplify(net, [net.node("Max", net.input(12, 12), table)], tmp_path) == {"Max": 1}


@pytest.mark.parametrize("kind", ["Tile", "Cast"])
def test_constant_that_would_swell_the_file(kind, tmp_path):
    net = Net()
    if kind == "Tile":
        table = net.node("Tile", net.node("Neg", net.weights(1, 200)), net.ints([200, 1]))
    else:
        table = net.node("Cast", net.constant(net.rng.normal(size=(200, 200)), np.float16), to=TensorProto.FLOAT)
    assert simplify(net, [net.node("Max", net.input(200, 200), table)], tmp_path) == {kind: 1, "Max": 1}
    assert (tmp_path / "out.onnx").stat().st_size <= (tmp_path / "in.onnx").stat().st_size + 100


@pytest.mark.parametrize(("change", "stored"), [(0, 1), (1e-3, 2)])
def test_equal_weights(change, stored, tmp_path):
    net = Net()
    values = net.rng.normal(size=(9, 8))
    copy = values.copy()
    copy[-1, -1] += change
    simplify(net, [net.node("MatMul", net.input(2, 9), net.constant(w)) for w in (values, copy)], tmp_path)
    assert len(onnx.load(tmp_path / "out.onnx").graph.initializer) == stored


# Nodes that are equal, dead or do nothing


def test_equal_comparisons_of_one_module(tmp_path):
    """--verify must not take the third for the second, once that has gone."""
    net = Net()
    x, y = net.input(3, 5), net.input(3, 5)
    tests = [net.node("Greater", net.node("Tanh", z), net.constant(0.1)) for z in (x, x, y)]
    for node in net.graph.node:
        node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value="['', 'block', 'gt']")
    picks = [net.node("Where", test, x, y) for test in tests]
    assert simplify(net, picks, tmp_path) == {"Tanh": 2, "Greater": 2, "Where": 2, "Identity": 1}


NO_OPS = {
    "Identity": lambda net, x: net.node("Identity", x),
    "Dropout": lambda net, x: net.node("Dropout", x, results=2)[0],
    "Cast": lambda net, x: net.node("Cast", x, to=TensorProto.FLOAT),
    "Add": lambda net, x: net.node("Add", net.constant(np.zeros(4)), x),
    "Pow": lambda net, x: net.node("Pow", x, net.constant(1)),
    "Tile": lambda net, x: net.node("Tile", x, net.ints([1, 1, 1])),
    "Where": lambda net, x: net.node("Where", net.constant(False, bool), net.weights(4), x),
    "Expand": lambda net, x: net.node("Expand", x, net.node("Shape", x), shape=net.shape(x)),
    "Squeeze": lambda net, x: net.node("Squeeze", net.node("Unsqueeze", x, net.ints([0])), net.ints([0])),
    "dead": lambda net, x: (net.node("Exp", x), x)[1],
}


@pytest.mark.parametrize("name", NO_OPS)
def test_no_op(name, tmp_path):
    net = Net()
    y = NO_OPS[name](net, net.node("Sin", net.input(2, 3, 4, names=["batch", "length"])))
    assert simplify(net, [net.node("Cos", y)], tmp_path) == {"Sin": 1, "Cos": 1}


@pytest.mark.parametrize(("kind", "value"), [("Add", 0), ("Pow", 1), ("Expand", None)])
def test_neutral_operand_that_broadcasts(kind, value, tmp_path):
    net = Net()
    other = net.ints([3, 4]) if value is None else net.constant(np.full((3, 4), value))
    assert simplify(net, [net.node(kind, net.input(1, 4, names=["batch"]), other)], tmp_path) == {kind: 1}


def test_dropout_that_trains_and_random_numbers(tmp_path):
    net = Net()
    x, rate, training = net.input(2, 3), net.constant(0.5), net.constant(True, bool)
    outputs = [net.node("Dropout", x, rate, training) for _ in range(2)]
    outputs += [net.node("RandomUniformLike", x) for _ in range(2)]
    folded, _ = fold(net.model(*outputs), tmp_path, "--simplify")
    assert count_operators(folded) == {"Dropout": 2, "RandomUniformLike": 2}


def test_kept_tensor(tmp_path):
    net = Net()
    x = net.input(2, 3)
    first, second = net.node("Tanh", x), net.node("Tanh", x)
    simplify(net, [net.node("Sin", first)], tmp_path, f"--keep={second}")
    assert second in [name for node in onnx.load(tmp_path / "out.onnx").graph.node for name in node.output]


@pytest.mark.parametrize("condition", [False, True])
def test_constant_branch(condition, tmp_path):
    """The branches differ in rank, so the batch norm folds only once one is chosen."""
    net = Net()
    x, branches = net.input(2, 4, 6, 6), [net.subgraph(), net.subgraph()]
    taken, other = branches[0].conv(x, 5), branches[1].node("Flatten", x)
    graphs = [branches[0].finish(taken), branches[1].finish(other)][:: 1 if condition else -1]
    test = net.node("Less", net.constant(not condition), net.constant(0.5))
    y = net.node("If", test, then_branch=graphs[0], else_branch=graphs[1], shape=[2, 5, 4, 4])
    assert simplify(net, [net.node("Relu", net.norm(y))], tmp_path) == {"Conv": 1, "Relu": 1}


# Shapes


def view(net, x, *sizes, **attributes):
    """A size is a number, or a tensor with the axes whose sizes multiply to it."""
    parts, shape = [], []
    for size in sizes:
        if isinstance(size, int):
            parts.append(net.ints([size]))
            shape.append(size)
            continue
        source, *axes = size
        factors = [net.node("Gather", net.node("Shape", source), net.ints(axis)) for axis in axes]
        product = factors[0] if len(axes) == 1 else net.node("Mul", *factors)
        parts.append(net.node("Unsqueeze", product, net.ints([0])))
        shape.append(int(np.prod([net.shape(source)[axis] for axis in axes])))
    result = np.empty(net.shape(x)).reshape(shape).shape
    return net.node("Reshape", x, net.node("Concat", *parts, axis=0), shape=result, **attributes)


VIEWS = {
    "heads": (lambda x: [(x, 0), (x, 1), -1, 2], True),
    "rows": (lambda x: [(x, 0, 1), 6], True),
    "swapped": (lambda x: [(x, 1), (x, 0), 6], False),
    # With an empty batch, [0, -1, 3, 2] would not say what the length is.
    "moved": (lambda x: [(x, 0), 3, 2, (x, 1)], False),
}


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize("name", VIEWS)
def test_view(name, allowzero, tmp_path):
    sizes, is_constant = VIEWS[name]
    net = Net()
    x = net.input(2, 5, 6, names=["batch", "length"])
    left = simplify(net, [view(net, net.node("Tanh", x), *sizes(x), allowzero=allowzero)], tmp_path)
    assert left.get("Shape", 0) == (not is_constant)
    for shape in (1, 1, 6), (3, 7, 6), *[(0, 4, 6)] * (name == "moved"):
        feeds = {x: net.rng.normal(size=shape).astype(np.float32)}
        np.testing.assert_array_equal(
            *(evaluate(tmp_path / f"{end}.onnx", feeds)[0] for end in ("in", "out")), strict=True
        )


def test_sizes_are_computed_once(tmp_path):
    net = Net()
    x = net.input(2, 5, 6, names=["batch", "length"])
    views = [view(net, y, (y, 1), (y, 0), 6) for y in (net.node("Sin", x), net.node("Cos", x))]
    left = simplify(net, views, tmp_path)
    assert (left["Shape"], left["Concat"], left["Reshape"]) == (1, 1, 2)


def test_sizes_of_two_inputs_may_differ(tmp_path):
    net = Net()
    x, y = net.input(1, 4, names=["batch"]), net.input(3, 4, names=["batch"])
    assert "Expand" in simplify(net, [net.node("Expand", x, net.node("Shape", y), shape=[3, 4])], tmp_path)


def test_expand_as_pytorch_writes_it(tmp_path):
    net = Net()
    x = net.input(2, 4, names=["batch"])
    sizes = net.node("Concat", net.node("Shape", x, end=1), net.ints([-1]), axis=0)
    sizes = net.node("Where", net.node("Equal", sizes, net.ints([-1, -1])), net.ints([1, 1]), sizes)
    assert simplify(net, [net.node("Sin", net.node("Expand", x, sizes, shape=[2, 4]))], tmp_path) == {"Sin": 1}


def test_unsqueezes_still_take_an_empty_batch(tmp_path):
    net = Net()
    x = net.input(2, 5, names=["batch", "length"])
    simplify(net, [net.node("Unsqueeze", net.node("Unsqueeze", x, net.ints([1])), net.ints([1]))], tmp_path)
    assert evaluate(tmp_path / "out.onnx", {x: np.zeros((0, 3), np.float32)})[0].shape == (0, 1, 1, 3)


@pytest.mark.parametrize("kind", ["ReduceMean", "ReduceSum"])
@pytest.mark.parametrize("axis", [1, 2])
def test_reduction_gets_its_axis_back(kind, axis, tmp_path):
    net = Net()
    y = net.node(kind, net.input(2, 3, 4, names=["batch"]), lists={"axes": [1]}, keepdims=0)
    assert ("Unsqueeze" in simplify(net, [net.node("Unsqueeze", y, net.ints([axis]))], tmp_path)) == (axis != 1)


@pytest.mark.parametrize("result", [0, 1, 2])
def test_sizes_after_a_recurrent_layer(result, tmp_path):
    net = Net()
    x = net.input(5, 3, 4, names=["length", "batch"])
    weights = net.weights(2, 24, 4), net.weights(2, 24, 6)
    y = net.node("LSTM", x, *weights, results=3, hidden_size=6, direction="bidirectional")[result]
    sizes = [(y, 0), (y, 1)] if result else [(x, 0), (y, 1), (x, 1)]
    assert simplify(net, [view(net, y, *sizes, -1, 2)], tmp_path) == {"LSTM": 1, "Reshape": 1}


def test_indices_of_a_pool_with_some_dynamic_sizes(tmp_path):
    net = Net()
    x = net.input(1, 2, 4, 5, names=[None, None, "height"])
    assert simplify(net, net.node("MaxPool", x, results=2, kernel_shape=[2, 2]), tmp_path) == {"MaxPool": 1}


def test_transposes_cancel_across_no_ops(tmp_path):
    net = Net()
    y = net.node("Dropout", net.node("Transpose", net.node("Sin", net.input(2, 3, 4)), perm=[1, 2, 0]))
    assert simplify(net, [net.node("Transpose", y, perm=[2, 0, 1])], tmp_path) == {"Sin": 1}


def test_channels_last_block(tmp_path):
    net = Net()
    y = net.node("Transpose", net.conv(net.input(1, 3, 6, 7), 4), perm=[0, 2, 3, 1])
    y = net.node("PRelu", net.node("Mul", y, net.node("Sigmoid", y)), net.scales(4))
    y = net.conv(net.node("Transpose", y, perm=[0, 3, 1, 2]), 5)
    assert simplify(net, [y], tmp_path) == {"Conv": 2, "Sigmoid": 1, "Mul": 1, "PRelu": 1}


# Layers


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((2, 5, 8), {"MatMul": 1, "Add": 1, "Split": 1}),
        ((5, 8), {"Gemm": 1, "Split": 1}),
        ((2, 500, 8), {"MatMul": 3, "Add": 3}),
    ],
)
def test_projections(shape, expected, tmp_path):
    net = Net()
    x = net.input(*shape)
    assert simplify(net, [linear(net, x, width) for width in (12, 4, 3)], tmp_path) == expected


def test_neighbours_in_a_concat(tmp_path):
    net = Net()
    x = net.input(2, 4, 6, 6)
    parts = [net.conv(x, 3, 1), net.conv(x, 5, 1), x, net.conv(x, 2, pads=[1] * 4), net.conv(x, 7, pads=[1] * 4)]
    assert simplify(net, [net.node("Concat", *parts, axis=1)], tmp_path) == {"Conv": 2, "Concat": 1}


# Norms and activations


def norm(net, x, centred=True, axes=(-1,), power=2, inverts=False):
    def mean(y):
        return net.node("ReduceMean", y, lists={"axes": list(axes)})

    shape = [size if axis - len(net.shape(x)) in axes else 1 for axis, size in enumerate(net.shape(x))]
    y = net.node("Sub", x, mean(x)) if centred else x
    root = net.node("Sqrt", net.node("Add", mean(net.node("Pow", y, net.constant(power))), net.constant(0.01)))
    y = net.node("Mul", y, net.node("Reciprocal", root)) if inverts else net.node("Div", y, root)
    y = net.node("Mul", net.scales(*shape), y)
    return net.node("Add", y, net.weights(*shape)) if centred else y


def gelu(net, x, order=0, tanh=False, half=0.5, root=2**0.5):
    if tanh:
        cubic = net.node("Add", x, net.node("Mul", net.node("Pow", x, net.constant(3)), net.constant(0.044715)))
        curve = net.node("Tanh", net.node("Mul", net.constant(root / np.pi**0.5), cubic))
    else:
        curve = net.node("Erf", net.node("Div", x, net.constant(root)))
    a, b, c = np.roll([x, net.node("Add", curve, net.constant(1)), net.constant(half)], order).tolist()
    return net.node("Mul", net.node("Mul", a, b), c)


def hard_swish(net, x, shift=3):
    gate = net.node("Clip", net.node("Add", x, net.constant(shift)), net.constant(0), net.constant(6))
    return net.node("Div", net.node("Mul", x, gate), net.constant(6))


@pytest.mark.parametrize(
    ("operator", "opset", "build", "settings"),
    [
        ("LayerNormalization", 17, norm, {}),
        ("LayerNormalization", 18, norm, {"axes": (-2, -1), "inverts": True}),
        ("RMSNormalization", 23, norm, {"centred": False, "inverts": True}),
        *(("Gelu", 20, gelu, {"order": order, "tanh": tanh}) for order in range(3) for tanh in (False, True)),
        ("HardSwish", 14, hard_swish, {}),
    ],
)
def test_one_operator(operator, opset, build, settings, tmp_path):
    net = Net(opset=opset)
    assert simplify(net, [build(net, net.input(2, 5, 8, names=["batch"]), **settings)], tmp_path) == {operator: 1}


@pytest.mark.parametrize(
    ("dtype", "build", "settings"),
    [
        (np.float32, norm, {"axes": (-2,)}),
        (np.float32, norm, {"power": 4}),
        (np.float64, norm, {}),
        (np.float32, gelu, {"half": 0.51}),
        (np.float32, gelu, {"root": 1.41}),
        (np.float32, gelu, {"root": 1.41, "tanh": True}),
        (np.float32, hard_swish, {"shift": 2}),
    ],
)
def test_lookalike(dtype, build, settings, tmp_path):
    net = Net(opset=23, dtype=dtype)
    left = simplify(net, [build(net, net.input(2, 5, 8), **settings)], tmp_path)
    assert not {"LayerNormalization", "RMSNormalization", "Gelu", "HardSwish"} & set(left)


@pytest.mark.parametrize("flags", [(), ("--simplify",)])
@pytest.mark.parametrize(
    ("build", "settings"), [(norm, {}), (norm, {"centred": False}), (gelu, {}), (gelu, {"order": 1, "tanh": True})]
)
def test_folds_keep_what_runtimes_fuse(build, settings, flags, tmp_path):
    net = Net(opset=13)
    y = linear(net, build(net, linear(net, net.input(2, 5, 8), 6), **settings), 4)
    expected = Counter(node.op_type for node in net.graph.node)
    assert fold_and_compare(net, [y], tmp_path, *flags)[0] == expected


def test_report_says_why_a_norm_keeps_its_scale(tmp_path):
    net = Net(opset=13)
    _, report = fold_and_compare(net, [linear(net, norm(net, net.input(2, 5, 8)), 4)], tmp_path)
    assert ["norms and GELUs (1)" in hint for hint in report["hints"]] == [True]


@pytest.mark.parametrize(("has_other_reader", "left"), [(False, 0), (True, 1)])
def test_recent_norm_folds_only_wholly(has_other_reader, left, tmp_path):
    net = Net(opset=17)
    y = norm(net, net.input(2, 5, 8))
    outputs = [linear(net, y, 4), *([net.node("Sin", y)] if has_other_reader else [])]
    assert fold_and_compare(net, outputs, tmp_path)[0].get("Mul", 0) == left


def test_reciprocal_becomes_the_division_that_runtimes_match(tmp_path):
    net = Net(opset=17)
    left = simplify(net, [norm(net, net.input(2, 5, 8), centred=False, inverts=True)], tmp_path)
    assert left == {"Pow": 1, "ReduceMean": 1, "Add": 1, "Sqrt": 1, "Div": 1, "Mul": 1}


def test_nothing_goes_without_the_flag(tmp_path):
    net = Net(opset=20)
    x = net.input(2, 5, 8)
    model = net.model(net.node("Identity", gelu(net, x)), net.node("Sin", x), net.node("Sin", x))
    folded, _ = fold(model, tmp_path)
    assert_equivalent(model, folded, net.feeds)
    assert count_operators(folded) == count_operators(model)


# Random graphs


@pytest.mark.parametrize("seed", seeds("NN_SIMPLIFY_GRAPHS", 40))
def test_random_graph(seed, tmp_path):
    model, feeds = make_graph(seed)
    try:
        onnx.checker.check_model(model)
        is_valid = all(np.isfinite(result).all() for result in evaluate(model, feeds))
    except Exception:
        is_valid = False
    if not is_valid:
        pytest.skip("ONNX Runtime cannot run the graph")
    folded, _ = fold(model, tmp_path, "--simplify")
    onnx.checker.check_model(folded)
    assert (folded.graph.input, folded.graph.output) == (model.graph.input, model.graph.output)
    compare(model, folded, feeds)


@pytest.mark.parametrize("takes_empty", [True, False])
@pytest.mark.parametrize("seed", seeds("NN_SIMPLIFY_DYNAMIC", 3))
def test_random_dynamic_graph(seed, takes_empty, tmp_path):
    model, rng = make_model(seed, takes_empty), np.random.default_rng(seed)
    folded, report = fold(model, tmp_path, "--simplify")
    assert sum(report["after"].values()) < sum(report["before"].values())
    for n, h, w in [(2, 9, 20), (1, 1, 1), (3, 2, 3), *[(0, 3, 2), (2, 0, 5), (1, 3, 0)] * takes_empty]:
        shapes = (n, CHANNELS, h, w), (rng.choice([1, h]), rng.choice([1, w]))
        feeds = {
            info.name: rng.standard_normal(shape, np.float32)
            for info, shape in zip(model.graph.input, shapes, strict=True)
        }
        for want, got in zip(evaluate(model, feeds), evaluate(folded, feeds), strict=True):
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max(initial=1), strict=True)


@pytest.mark.parametrize(
    ("sizes", "widths", "order", "convs"),
    [
        ([3, 3], [5, 5], [0, 1], 1),
        ([2, 4], [5, 5], [0, 1], 2),
        ([3, 3], [5, 4], [0, 1], 2),
        ([3, 3], [5, 5], [1, 0], 2),
    ],
)
def test_parts_of_a_split_become_groups(sizes, widths, order, convs, tmp_path):
    net = Net()
    parts = net.node("Split", net.input(2, 6, 7, 9), net.ints(sizes), axis=1, results=2)
    joined = net.node("Concat", *(net.node("Relu", net.conv(parts[i], widths[i])) for i in order), axis=1)
    assert simplify(net, [joined], tmp_path)["Conv"] == convs


# Sizes that only look equal


@pytest.mark.parametrize("kind", ["ConvInteger", "MatMulInteger"])
def test_sizes_behind_an_integer_layer(kind, tmp_path):
    net = Net()
    x = net.input(value=np.ones((2, 3, 4, 6), np.uint8), names=["n", None, "h", "w"])
    if kind == "ConvInteger":
        y = net.node(kind, x, net.constant(np.ones((2, 3, 3, 3)), np.uint8))
    else:
        y = net.node(kind, x, net.input(value=np.ones((6, 2), np.uint8), names=["w", "columns"]))
    assert simplify(net, [net.node("Concat", net.node("Shape", x), net.node("Shape", y), axis=0)], tmp_path)[kind] == 1


def test_size_that_is_zero_in_a_reshape(tmp_path):
    """There it stands for the input's own size."""
    net = Net()
    x, empty = net.input(2, 4, names=["n"]), net.input(0, 4, names=["m"])
    target = net.node("Concat", net.node("Shape", empty, end=1), net.ints([-1]), axis=0)
    sizes = net.node("Shape", net.node("Reshape", x, target, shape=(2, 4)), end=1)
    assert fold_and_compare(net, [sizes], tmp_path, "--simplify")[0]["Reshape"] == 1
