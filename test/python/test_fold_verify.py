"""nn-fold --verify: what it evaluates, the inputs that it chooses, and the wrong folds that it must catch."""

import json
import os

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx_support import Net, evaluate, fold, needs_onnx, refuse, succeed

pytestmark = needs_onnx


def verify(model, folder, *flags):
    """The verdict on nn-fold's own output, which must pass with nothing left out."""
    _, report = fold(model, folder, "--verify", *flags)
    verdict = report["verification"]
    assert report["folds"]
    assert verdict["passed"]
    assert (verdict["unchecked"], verdict["not_evaluated"]) == ([], {})
    return verdict


def judge(source, folded, folder):
    """The verdict on any pair of models."""
    paths = folder / "source.onnx", folder / "folded.onnx"
    for model, path in zip((source, folded), paths, strict=True):
        onnx.save(model, path)
    return json.loads(succeed("nn-test-verify", *paths))["verification"]


def assert_catches_a_wrong_weight(model, folder):
    folded, _ = fold(model, folder)
    old = {tensor.SerializeToString() for tensor in model.graph.initializer}
    new = [tensor for tensor in folded.graph.initializer if tensor.SerializeToString() not in old]
    tensor = max(new, key=lambda tensor: np.prod(tensor.dims))
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) * np.float32(1.05), tensor.name))
    verdict = judge(model, folded, folder)
    assert not verdict["passed"]
    assert verdict["largest_error"] > verdict["tolerance"]


def conv_norm(net, x, channels=4):
    return net.norm(net.conv(x, channels, kernel=1))


def gru_weights(net):
    return net.weights(1, 6, 6), net.weights(1, 6, 2)


WINDOW = {"kernel_shape": [2, 1], "strides": [2, 1]}
BETWEEN = {
    "Sin": lambda net, y: net.node("Sin", y),
    "Softplus": lambda net, y: net.node("Softplus", y),
    "LRN": lambda net, y: net.node("LRN", y, size=3),
    "DepthToSpace": lambda net, y: net.node("DepthToSpace", y, blocksize=2),
    "CumSum": lambda net, y: net.node("CumSum", y, net.ints(2)),
    "Trilu": lambda net, y: net.node("Trilu", y),
    "Softmax": lambda net, y: net.node("Softmax", y, axis=1),
    "Round": lambda net, y: net.node("Round", net.node("Mul", y, net.constant(1e5))),
    "TopK": lambda net, y: net.node("TopK", y, net.ints([2]), results=2)[0],
    "Where": lambda net, y: net.node("Where", net.node("Less", y, net.constant(0.1)), y, net.constant(3)),
    "Einsum": lambda net, y: net.node("Einsum", y, net.weights(5, 2), equation="nchw,wv->nchv", shape=[2, 4, 6, 2]),
    "GridSample": lambda net, y: net.node("GridSample", y, net.node("Slice", y, *map(net.ints, ([0], [2], [3])))),
    "RandomNormalLike": lambda net, y: net.node("Add", y, net.node("RandomNormalLike", y)),
    "MaxUnpool": lambda net, y: net.node(
        "MaxUnpool", *net.node("MaxPool", y, results=2, **WINDOW), shape=[2, 4, 6, 5], **WINDOW
    ),
    "GRU": lambda net, y: net.node(
        "Transpose",
        net.node("GRU", net.node("ReduceMax", y, axes=[3], keepdims=0), *gru_weights(net), hidden_size=2),
        perm=[0, 2, 1, 3],
    ),
    "SplitToSequence": lambda net, y: net.node(
        "ConcatFromSequence", net.node("SplitToSequence", y, axis=3), axis=2, shape=[2, 4, 30, 1]
    ),
    "QuantizeLinear": lambda net, y: net.node(
        "DequantizeLinear", net.node("QuantizeLinear", y, net.constant(0.02)), net.constant(0.02)
    ),
}


@pytest.mark.parametrize("kind", BETWEEN)
def test_evaluates_what_compiles(kind, tmp_path):
    net = Net()
    y = BETWEEN[kind](net, conv_norm(net, net.input(2, 3, 6, 5, names=("n",))))
    model = net.model(conv_norm(net, y, 5))
    assert verify(model, tmp_path)["largest_error"] < 1e-5
    assert_catches_a_wrong_weight(model, tmp_path)


@pytest.mark.parametrize("then_first", [False, True])
def test_goes_on_with_the_branch_that_is_taken(then_first, tmp_path):
    net = Net()
    x = net.input(2, 3, 4, 4)
    branches = {}
    for name in "then_branch", "else_branch":
        branch = net.subgraph()
        branches[name] = branch.finish(conv_norm(branch, x))
    y = net.node("If", net.input(value=np.array(True)), shape=[2, 4, 4, 4], **branches)
    net.graph.node[-1].attribute.sort(key=lambda attribute: attribute.name, reverse=then_first)
    assert verify(net.model(conv_norm(net, y)), tmp_path)["compared"] == 3


def test_goes_on_with_what_a_loop_carries(tmp_path):
    net = Net()
    body = net.subgraph()
    body.input(value=np.int64(0))
    go_on = body.node("Identity", body.input(value=True))
    graph = body.finish(go_on, conv_norm(body, body.input(2, 4, 3, 5)))
    start = net.ints(3), net.constant(True, bool), net.input(2, 4, 3, 5)
    y = conv_norm(net, net.node("Loop", *start, body=graph, shape=[2, 4, 3, 5]))
    model = net.model(net.node("Add", y, net.weights(3, 5)))
    assert verify(model, tmp_path)["compared"] == 2
    assert_catches_a_wrong_weight(model, tmp_path)


def test_a_batch_size_that_a_constant_fixes(tmp_path):
    net = Net()
    y = conv_norm(net, net.input(4, 3, 2, 2, names=("n",), name="x"))
    model = net.model(net.node("Reshape", y, net.ints([4, 16])))
    assert verify(model, tmp_path)["chosen_shapes"] == {"x": [4, 3, 2, 2]}


def test_sizes_at_which_a_window_fits(tmp_path):
    """As in a text recognizer. The computed reshape is not understood until the sizes are fixed."""
    net = Net(opset=11)
    y = net.norm(net.conv(net.input(1, 3, 48, 64, names=("n", None, "h", "w"), name="x"), 4, 1, strides=[16, 16]))
    y = conv_norm(net, net.node("AveragePool", y, kernel_shape=[3, 2], strides=[3, 2]))
    target = net.node("Cast", net.node("Cast", net.node("Shape", y), to=6), to=7)
    model = net.model(net.node("Reshape", y, target, shape=[1, 4, 1, 2]))
    assert verify(model, tmp_path)["chosen_shapes"] == {"x": [2, 3, 48, 48]}
    assert_catches_a_wrong_weight(model, tmp_path)


def test_tokens_segments_and_a_mask(tmp_path):
    """As in BERT: the table of segments has two rows, and a mask above 1 would overflow."""
    net = Net()
    tokens, segments, mask = (net.input(names=("n", "length"), value=np.zeros((2, 5), np.int64)) for _ in range(3))
    y = net.node("Add", net.node("Gather", net.weights(50, 6), tokens), net.node("Gather", net.weights(2, 6), segments))
    y = net.node("Mul", net.node("MatMul", y, net.weights(6, 6)), net.scales(6))
    hidden = net.node("Sub", net.constant(1), net.node("Cast", net.node("Unsqueeze", mask, lists={"axes": [1]}), to=1))
    scores = net.node("MatMul", y, net.node("Transpose", y, perm=[0, 2, 1]))
    scores = net.node("Add", scores, net.node("Mul", hidden, net.constant(np.finfo(np.float32).min)))
    model = net.model(net.node("MatMul", net.node("Softmax", scores), y))
    verify(model, tmp_path)
    assert_catches_a_wrong_weight(model, tmp_path)


def test_a_mask_of_minus_infinity_leaves_nothing_unchecked(tmp_path):
    net = Net()
    scores = net.node("Add", conv_norm(net, net.input(2, 3, 4, 4)), net.constant(np.triu(np.full((4, 4), -np.inf), 1)))
    model = net.model(net.node("Softmax", scores))
    verify(model, tmp_path)
    assert_catches_a_wrong_weight(model, tmp_path)


def test_computed_indices_stay_in_their_table(tmp_path):
    net = Net()
    index = net.node("Add", net.input(value=np.zeros((2, 5), np.int64)), net.ints(2))
    y = net.node("MatMul", net.node("Gather", net.weights(3, 6), index), net.weights(6, 4))
    verify(net.model(net.node("Mul", y, net.scales(4))), tmp_path)


def test_positive_inputs_if_others_give_nan(tmp_path):
    net = Net()
    verify(net.model(conv_norm(net, net.node("Log", net.input(2, 3, 4, 4)))), tmp_path)


def before_a_norm(net, place):
    """A tensor with two channels. The second is 5.3 for the model's feeds."""
    x = net.rng.uniform(0, 2, (1, 2, 8, 8)).astype(np.float16)
    x[:, 1] = 5.3
    y = net.input(value=x, name="x")
    return y if place == "input" else net.node(place, y, name="first")


@pytest.mark.parametrize("place", ["input", "Relu", "Abs"])
def test_catches_cancellation_in_a_dead_channel(place, tmp_path):
    """Without its mean, the norm has a scale of 411 and a bias of -2178, which f16 cannot cancel."""
    gamma, beta, mean, variance = np.float16([[1.1, 1.3], [0.2, 0.3], [1, 5.3], [0.3, 0]]).astype(float)
    scale = gamma / np.sqrt(variance + 1e-5)
    models = []
    for parameters in (gamma, beta, mean, variance), (scale, beta - mean * scale, [0, 0], [1, 1]):
        net = Net(dtype=np.float16)
        models.append(
            net.model(net.node("BatchNormalization", before_a_norm(net, place), *map(net.constant, parameters)))
        )
    right, wrong = (evaluate(model, net.feeds)[0] for model in models)
    assert abs(right - wrong).max() > 0.2
    verdict = judge(*models, tmp_path)
    assert (verdict["passed"], verdict["probed"]) == (False, 1)
    assert judge(models[0], models[0], tmp_path)["largest_error"] == 0


def test_catches_cancellation_for_raw_pixels(tmp_path):
    """The norm's input is gone, so the model's must be fitted. Near 0, the error is lost in a huge result."""
    weights = np.float32([[1, 2, 1], [-1, 3, 2]]).reshape(2, 3, 1, 1)
    mean, variance = weights.sum((1, 2, 3)) * 200, np.float32([6, 14])
    net = Net()
    y = net.node("Conv", net.input(1, 3, 8, 8, name="x"), net.constant(weights))
    source = net.model(net.node("BatchNormalization", y, *map(net.constant, ([1, 1], [0, 0], mean, variance))))
    assert verify(source, tmp_path)["largest_error"] < 1e-4
    folded, _ = fold(source, tmp_path)
    bias = next(tensor for tensor in folded.graph.initializer if len(tensor.dims) == 1)
    bias.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(bias) + np.float32(0.1), bias.name))
    assert judge(source, folded, tmp_path)["largest_error"] > 0.02


def test_a_folded_model_that_cannot_run_fails(tmp_path):
    models = []
    for rows in 2, 3:
        net = Net()
        x = net.input(rows, 4, names=("n",), name="x")
        models.append(net.model(net.node("Add", net.node("Tanh", x), net.weights(rows, 4))))
    verdict = judge(*models, tmp_path)
    assert (verdict["passed"], verdict["largest_error"]) == (False, None)


def test_fails_if_it_could_check_nothing_that_changed(tmp_path):
    net = Net()
    x = net.input(2, 3, 4, 4, name="x")
    never_valid = net.node("Sqrt", net.node("Sub", net.node("Tanh", x), net.constant(0.999)))
    onnx.save(net.model(net.node("Neg", x), conv_norm(net, never_valid)), tmp_path / "in.onnx")
    error = refuse("nn-fold", tmp_path / "in.onnx", "--verify", "-o", tmp_path / "out.onnx")
    assert "could check nothing that changed" in error
    assert "--verify-input" in error
    assert os.listdir(tmp_path) == ["in.onnx"]
    # With nothing changed, there is nothing to check.
    succeed("nn-fold", tmp_path / "in.onnx", "--verify", "--only=pad")
    np.save(tmp_path / "x.npy", net.feeds[x] + 10)
    verify(onnx.load(tmp_path / "in.onnx"), tmp_path, "--verify-input", tmp_path / "x.npy")


def test_fails_if_no_sizes_fit(tmp_path):
    net = Net()
    y = net.node("Flatten", conv_norm(net, net.input(1, 3, 5, 7, names=(None, None, "h", "w"))))
    onnx.save(net.model(net.node("MatMul", y, net.weights(4 * 5 * 7, 2))), tmp_path / "in.onnx")
    assert "--input-shape" in refuse("nn-fold", tmp_path / "in.onnx", "--verify")
    verify(onnx.load(tmp_path / "in.onnx"), tmp_path, "--input-shape=1x3x5x7")
