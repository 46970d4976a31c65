"""The judge of the trained-like graphs: its operators are ONNX's, and it tells wrong folds from right ones."""

import numpy as np
import pytest
from numpy_onnx import OPERATORS, read_attributes
from onnx_support import evaluate
from oracle import Oracle, evaluate_graph, in_f64, widen
from random_trained import TrainedNet, join
from test_fold_random import expose, list_results

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on the special values


def test_operators_agree_with_onnx_runtime():
    """Node by node, on the same operands, since a whole graph may be ill-conditioned."""
    seen = set()
    for opset in 11, 13, 18, 22:
        nets = [TrainedNet(seed, opset, [np.float32]) for seed in range(opset * 1000, opset * 1000 + 250)]
        # ONNX Runtime's maxima drop NaN.
        nets = [net for net in nets if not net.has_special_values]
        model, values = join(nets)
        model.graph.ClearField("output")
        names = list_results(model)
        values |= dict(zip(names, evaluate(expose(model, names), values), strict=True))
        values = {name: value for net in nets for name, value in net.stored.items()} | values
        for node in model.graph.node:
            operands = [widen(values[name]) for name in node.input]
            results = in_f64(node.op_type, operands, read_attributes(node))
            # Its norms multiply before they subtract the mean.
            scale = 316 * np.abs(operands[1]).max() if node.op_type.endswith("Normalization") else 1
            for name, got in zip(node.output, results, strict=False):
                limit = 1e-5 * np.abs(got).max() + 1e-6 * scale * np.abs(operands[:1]).max(initial=1)
                assert got.shape == values[name].shape, node
                assert np.abs(got - values[name]).max() <= limit, node
            seen.add(node.op_type)
    assert seen == set(OPERATORS)


class Given(TrainedNet):
    """Starts empty."""

    def populate(self, large):
        pass


def judge(net, want, got):
    return Oracle(net).complain(want, evaluate_graph(net.graph, net.feeds)[got])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_dead_channel_must_keep_its_mean(dtype):
    net = Given(0, 17, [dtype])
    mean = float(dtype(5.3 if dtype == np.float16 else 53.1))
    values = net.rng.normal(size=(1, 2, 8, 8))
    values[:, 1] = mean
    x = net.input(value=values.astype(dtype))

    def norm(*parameters):
        return net.node("BatchNormalization", x, *map(net.constant, parameters))

    scaled = net.node("Mul", norm([1, 1], [0, 0], [0, mean], [1, 0]), net.constant([[[1.1]], [[1.3]]]))
    original = net.node("Add", scaled, net.constant([[[0.2]], [[0.3]]]))
    assert not judge(net, original, norm([1.1, 1.3], [0.2, 0.3], [0, mean], [1, 0]))
    scale = 1.3 / np.sqrt(1e-5)
    assert "is off by" in judge(net, original, norm([1.1, scale], [0.2, 0.3 - scale * mean], [0, 0], [1, 1]))


def test_cancellation_in_the_original_is_no_fault():
    """An edge filter on a bright page: rounding its weights again costs far more than the floor."""
    net = Given(0, 17, [np.float16])
    x = net.input(value=net.rng.integers(253, 256, (16, 3)).astype(np.float16))
    weights = np.array([[1.0], [-3.0], [2.0]])
    original = net.node("Mul", net.node("MatMul", x, net.constant(weights)), net.constant(0.7))
    folded = net.node("MatMul", x, net.constant(weights * 0.7))
    oracle = Oracle(net)
    assert not oracle.complain(original, evaluate_graph(net.graph, net.feeds)[folded])
    assert oracle.trials
    assert "is off by" in judge(net, original, net.node("Neg", folded))


def test_a_mean_does_not_even_out_the_errors_of_a_dead_channel():
    """The original rounds 410.8 in each element alike. The fold rounds terms of that size too."""
    net = Given(0, 17, [np.float32])
    x = net.input(value=np.full((1, 1, 50, 50), 1.3, np.float32))
    scaled = net.node("Mul", x, net.constant(316))
    original = net.node("GlobalAveragePool", net.node("Sub", scaled, net.constant(410.8)))
    want = net.exact[original]
    assert not Oracle(net).complain(original, np.float32(want + 2e-5))
    net = Given(0, 17, [np.float32])
    x = net.input(value=np.full((1, 1, 50, 50), 1.3, np.float32))
    exact = net.node("GlobalAveragePool", net.node("Mul", net.node("Sub", x, net.constant(1.3)), net.constant(316)))
    assert Oracle(net).complain(exact, np.float32(net.exact[exact] + 2e-5))


@pytest.mark.parametrize(("level", "is_right"), [(25, True), (25000, False)])
def test_a_mean_that_cancels_allows_only_a_moderate_shift(level, is_right):
    net = Given(0, 17, [np.float32])
    values = (net.rng.normal(size=(1, 4, 3, 4)) + level).astype(np.float32)
    x, mean = net.input(value=values), net.constant(values.mean((2, 3), keepdims=True) + 1e-5)
    original = net.node("GlobalAveragePool", net.node("Sub", x, mean))
    assert (not judge(net, original, net.node("Sub", net.node("GlobalAveragePool", x), mean))) == is_right


def test_a_nan_may_go_only_where_rounding_decides_on_it():
    net = Given(0, 17, [np.float16])
    net.has_special_values, net.traits = True, {"NaN"}
    x = net.input(value=np.float16([[1, 1]]))
    # The first element is -2^-12, which f16 makes 0.
    near_zero = net.node("Sub", net.node("Sub", x, net.constant([2**-12, 0.5])), net.constant(1))
    y = net.node("PRelu", near_zero, net.constant([np.nan]))
    assert not judge(net, y, y)
    assert "loses a NaN" in Oracle(net).complain(y, np.float16([[0, 0]]))


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_special_values_stay_where_they_are(special):
    net = Given(0, 17, [np.float32])
    net.has_special_values, net.traits = True, {"NaN" if np.isnan(special) else "infinity"}
    x = net.input(value=np.float32([[special, 1], [2, 3]]))
    assert not judge(net, x, net.node("Identity", x))
    assert "is off by nan" in judge(net, x, net.node("MatMul", x, net.constant(np.eye(2))))
    assert Oracle(net).complain(x, np.float32([[0, 1], [2, 3]]))
