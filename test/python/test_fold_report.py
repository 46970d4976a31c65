"""nn-fold's report, its choice of folds, and --verify."""

import os
import pty

import numpy as np
import onnx
import pytest
from onnx_support import Net, evaluate, fold, fold_and_compare, needs_onnx, refuse, run_tool, succeed

pytestmark = needs_onnx


def text_report(model, folder, *flags):
    onnx.save(model, folder / "in.onnx")
    return succeed("nn-fold", folder / "in.onnx", *flags).decode()


def test_table_and_grouped_reasons(tmp_path):
    net = Net()
    y = net.norm(net.conv(net.input(2, 3, 6, 7), 4))
    for block in range(3):
        y = net.norm(net.node("Tanh", y))
        scopes = ["", "blocks", f"blocks.{block}.bn", "batch_norm_1"]
        net.graph.node[-1].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=str(scopes))
    y = net.node("Add", net.node("Mul", net.node("Sin", y), net.scales(4, 1, 1), name="scale"), net.scales(4, 1, 1))
    model = net.model(y)
    text = text_report(model, tmp_path)
    assert ["BatchNormalization", "4", "3"] in [line.split() for line in text.splitlines()]
    assert "Batch norms that stay (3):\n  2 x " in text
    assert "blocks.0.bn, blocks.1.bn\n" in text
    assert "Mul and Add pairs that stay (1):" in text

    _, report = fold(model, tmp_path)
    assert (report["before"]["BatchNormalization"], report["after"]["BatchNormalization"]) == (4, 3)
    assert report["folds"] == {"conv-bn": 1}
    assert [(entry["kind"], entry["name"]) for entry in report["leftovers"]] == [
        *(("batch_norm", f"blocks.{block}.bn") for block in range(3)),
        ("mul_add", "scale"),
    ]
    assert f"Tanh '{model.graph.node[2].name}'" in report["leftovers"][0]["reason"]


def test_says_when_nothing_changes(tmp_path):
    net = Net()
    text = text_report(net.model(net.conv(net.input(1, 2, 4, 4), 3)), tmp_path)
    assert "Nothing changed" in text
    assert "Exporters often fold" in text


def test_reasons(tmp_path):
    net = Net()
    x = net.input(2, 3, 8, 8)
    pooled = net.node("MaxPool", net.conv(x, 4), kernel_shape=[2, 2], name="pool1")
    unknown = net.node("Mystery", x, domain="org.example", shape=[2, 3, 8, 8])
    apart = net.node("Add", net.conv(x, 4, kernel=1, strides=[7, 7]), net.conv(x, 4, kernel=2, strides=[4, 4]))
    outputs = net.norm(pooled), net.norm(unknown), net.norm(x, training_mode=1, results=3)[0], apart
    _, report = fold(net.model(*outputs), tmp_path)
    reasons = {entry["kind"]: [] for entry in report["leftovers"]}
    for entry in report["leftovers"]:
        reasons[entry["kind"]].append(entry["reason"])
    negative, untyped, training = reasons["batch_norm"]
    assert "negative in channel 1" in negative
    assert "MaxPool 'pool1'" in negative
    assert "unknown" in untyped
    assert "training mode" in training
    assert "stride" in reasons["branches"][0]


def make_pad_conv_norm():
    net = Net()
    padded = net.node("Pad", net.input(2, 3, 5, 5), lists={"pads": [0, 0, 1, 1] * 2})
    conv = net.conv(padded, 4)
    normed = net.norm(conv)
    return net, conv, normed, net.node("Mul", normed, net.scales(4, 1, 1))


@pytest.mark.parametrize(
    ("flag", "left"),
    [
        ("--only=pad", {"Conv", "BatchNormalization", "Mul"}),
        ("--only=conv-bn,binary", {"Pad", "Conv"}),
        ("--skip=pad", {"Pad", "Conv"}),
        ("--skip=conv-bn", {"Conv", "BatchNormalization"}),
    ],
)
def test_only_and_skip(flag, left, tmp_path):
    net, _, _, y = make_pad_conv_norm()
    assert set(fold_and_compare(net, [y], tmp_path, flag)[0]) == left


def test_keep(tmp_path):
    net, conv, normed, y = make_pad_conv_norm()
    model = net.model(y)
    for name, left in ((conv, ["Conv", "BatchNormalization"]), (normed, ["Conv", "Mul"])):
        folded, _ = fold(model, tmp_path, "--keep", name)
        assert [node.op_type for node in folded.graph.node] == left
        assert folded.graph.output == model.graph.output
        source = onnx.load(tmp_path / "in.onnx")
        for each in (source, folded):
            each.graph.output.add(name=name)
        np.testing.assert_allclose(evaluate(folded, net.feeds)[1], evaluate(source, net.feeds)[1], atol=1e-5)
    assert "no tensor 'ghost'" in refuse("nn-fold", tmp_path / "in.onnx", "--keep=ghost")
    assert "the folds are conv-bn" in refuse("nn-fold", tmp_path / "in.onnx", "--only=ghost")


def test_for_quantization(tmp_path):
    net = Net()
    shared = net.conv(net.input(2, 3, 6, 7), 4)
    model = net.model(net.node("Tanh", net.norm(shared)), net.conv(shared, 5))
    _, report = fold(model, tmp_path)
    assert report["after"]["BatchNormalization"] == 0
    assert "--for-quantization" in report["hints"][0]
    assert "int8" in text_report(model, tmp_path).splitlines()[0]
    folded, report = fold(model, tmp_path, "--for-quantization")
    assert (folded, report["hints"]) == (model, [])
    assert "quantiz" in report["leftovers"][0]["reason"]


def test_verify_steps_over_unknown_operators(tmp_path):
    net = Net()
    y = net.node("Mystery", net.norm(net.conv(net.input(2, 3, 6, 7), 4)), domain="org.example", shape=[2, 4, 4, 5])
    model = net.model(net.norm(net.conv(y, 5)))
    plain, _ = fold(model, tmp_path)
    folded, report = fold(model, tmp_path, "--verify")
    verdict = report["verification"]
    assert folded == plain
    assert (verdict["compared"], verdict["not_evaluated"], verdict["unchecked"]) == (2, {"Mystery": 1}, [])
    assert 0 < verdict["largest_error"] < 1e-5


def test_verify_finds_sizes_that_fit(tmp_path):
    net = Net()
    y = net.node("Flatten", net.norm(net.conv(net.input(2, 3, 11, 11, names=("n", "c", "h", "w"), name="x"), 4)))
    model = net.model(net.node("MatMul", y, net.weights(4 * 9 * 9, 5)))
    assert "x=2x3x11x11" in text_report(model, tmp_path, "--verify", "-o", tmp_path / "verified.onnx")
    assert onnx.load(tmp_path / "verified.onnx") == fold(model, tmp_path)[0]


def test_verify_input_and_nan(tmp_path):
    net = Net()
    x = net.input(2, 3, 6, 7, names=("n",), name="x")
    root = net.node("Sqrt", net.node("Sub", x, net.constant([2, 2, 2, 2, -2, -2, -2])))
    model = net.model(net.norm(net.conv(root, 4)))
    verdict = fold(model, tmp_path, "--verify")[1]["verification"]
    assert (verdict["compared"], verdict["complete"]) == (1, False)
    assert "values are NaN" in verdict["unchecked"][0]

    np.save(tmp_path / "x.npy", np.abs(net.feeds[x][:1]) + 2)
    for given in (f"x={tmp_path / 'x.npy'}", tmp_path / "x.npy"):
        verdict = fold(model, tmp_path, "--verify-input", given)[1]["verification"]
        assert (verdict["compared"], verdict["unchecked"], verdict["chosen_shapes"]) == (1, [], {})
    np.save(tmp_path / "x.npy", np.ones((1, 3, 6, 7)))
    error = refuse("nn-fold", tmp_path / "in.onnx", "--verify-input", tmp_path / "x.npy")
    assert "float32 ?x3x6x7" in error
    assert "float64 1x3x6x7" in error


def test_verify_writes_nothing_when_the_error_is_too_large(tmp_path):
    net, _, _, y = make_pad_conv_norm()
    onnx.save(net.model(y), tmp_path / "in.onnx")
    error = refuse("nn-fold", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", "--verify-tolerance=1e-12")
    assert "nothing was written" in error
    assert os.listdir(tmp_path) == ["in.onnx"]


def test_progress_shows_only_on_a_terminal(tmp_path):
    net, _, _, y = make_pad_conv_norm()
    onnx.save(net.model(y), tmp_path / "in.onnx")
    assert run_tool("nn-fold", tmp_path / "in.onnx", "--verify").stderr == b""
    screen, terminal = pty.openpty()
    run_tool("nn-fold", tmp_path / "in.onnx", "--verify", capture_output=False, stderr=terminal)
    os.close(terminal)
    assert b"Verifying" in os.read(screen, 1000)
    os.close(screen)
