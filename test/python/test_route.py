"""Models that go by hand through nn-translate and nn-opt, and are then run."""

import re

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_support import Net, evaluate, succeed
from random_layers import Graph
from running import needs_codegen, needs_onnx, nn_run, seeds
from test_opsets import OPSETS, assert_runs, collect, describe, make_model

pytestmark = [needs_codegen, needs_onnx]


def take_route(model, folder, *passes):
    onnx.save(model, folder / "m.onnx")
    succeed("nn-translate", "--import-onnx", folder / "m.onnx", "-o", folder / "imported.mlir")
    succeed("nn-opt", folder / "imported.mlir", *passes, "-o", folder / "m.mlir")
    return folder / "m.mlir"


def assert_lowers(model, feeds, folder, tolerance=1e-4):
    lowered = take_route(model, folder, "--fuse-conv-bn", "--convert-nn-to-linalg")
    assert not re.search(r"= nn\.", lowered.read_text().replace("nn.name", ""))
    expected = evaluate(model, feeds)
    for want, got in zip(expected, nn_run(lowered, feeds.values(), len(expected)), strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * max(1, np.abs(want).max()), strict=True)


@pytest.mark.parametrize("seed", seeds("NN_ROUTE_GRAPHS", 12))
def test_random_graph(seed, tmp_path):
    graph = Graph(seed)
    assert_lowers(graph.model(), {value.name: value.data for value in graph.inputs}, tmp_path)


@pytest.mark.parametrize("opset", OPSETS)
def test_every_operator(opset, tmp_path):
    nodes, given, expected = collect(opset)
    model = make_model(opset, nodes, describe(expected), constants=given)
    assert_runs(take_route(model, tmp_path, "--convert-nn-to-linalg"), [], expected)


def attention(net):
    x = net.node("LayerNormalization", net.input(2, 5, 8), net.scales(8), net.weights(8))
    sizes = net.node("Concat", net.node("Shape", x, end=2), net.ints([2, 4]), axis=0)
    heads = net.node("Transpose", net.node("Reshape", x, sizes, shape=[2, 5, 2, 4]), perm=[0, 2, 1, 3])
    scores = net.node("MatMul", heads, net.node("Transpose", heads, perm=[0, 1, 3, 2]))
    return net.node("Erf", net.node("MatMul", net.node("Softmax", scores), heads))


def detector(net):
    x = net.norm(net.conv(net.input(1, 3, 6, 6), 4))
    x = net.node("Resize", net.node("HardSwish", x), "", net.constant([1, 1, 2, 2], np.float32), mode="linear")
    return net.node("TopK", net.node("Flatten", net.node("Sigmoid", x)), net.ints([3]), results=2)[0]


def quantized(net):
    step, zero = net.constant(0.125), net.constant(3, np.int8)
    x = net.node("DequantizeLinear", net.node("QuantizeLinear", net.input(1, 3, 5, 5), step, zero), step, zero)
    stored = net.constant(net.rng.integers(-9, 9, (4, 3, 3, 3)), np.int8)
    return net.norm(net.node("Conv", x, net.node("DequantizeLinear", stored, net.scales(4), axis=0)))


def constant_condition(net):
    x, branches = net.input(2, 3), {}
    for name, kind in (("then_branch", "Softplus"), ("else_branch", "Softmax")):
        body = net.subgraph()
        branches[name] = body.finish(body.node(kind, x))
    return net.node("If", net.node("Greater", net.node("Size", x), net.ints(7)), shape=[2, 3], **branches)


def initializers_as_inputs(net):
    y = net.node("Reshape", net.node("Sigmoid", net.conv(net.input(1, 3, 5, 5), 4)), net.ints([4, -1]))
    for tensor in net.graph.initializer:
        net.graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    return y


@pytest.mark.parametrize(
    ("build", "dtype"),
    [(build, np.float32) for build in (attention, detector, quantized, constant_condition, initializers_as_inputs)]
    + [(attention, np.float16), (detector, np.float16)],
)
def test_kind_of_model(build, dtype, tmp_path):
    net = Net(dtype=dtype)
    assert_lowers(net.model(build(net)), net.feeds, tmp_path, 1e-2 if dtype == np.float16 else 1e-5)


# With every size of the first input dynamic, some case of each of these needs one.
NEEDS_SIZES = "AveragePool ConstantOfShape ConvTranspose DFT MaxPool STFT Squeeze"


def make_dynamic(opset, left_out=()):
    """The model of an opset's cases, in which no size of a first input is known."""
    nodes, given, expected = collect(opset)
    nodes = [node for node in nodes if node.input and given[node.input[0]].size and node.op_type not in left_out]
    inputs = {node.input[0]: given[node.input[0]] for node in nodes}
    constants = {name: given[name] for node in nodes for name in node.input[1:] if name}
    expected = {name: expected[name] for node in nodes for name in node.output}
    model = make_model(opset, nodes, [onnx.ValueInfoProto(name=name) for name in expected], inputs, constants)
    for info in model.graph.input:
        for size in info.type.tensor_type.shape.dim:
            size.Clear()
    return model, inputs, expected


@pytest.mark.parametrize("opset", OPSETS)
def test_operators_convert_on_dynamic_sizes(opset, tmp_path):
    model, inputs, expected = make_dynamic(opset, NEEDS_SIZES.split())
    take_route(model, tmp_path, "--convert-nn-to-linalg")
    assert_runs(take_route(model, tmp_path, "--convert-onnx-to-nn", "--nn-decompose"), inputs.values(), expected)


@pytest.mark.parametrize("opset", OPSETS)
def test_imported_types_are_true_on_dynamic_sizes(opset, tmp_path):
    model, _, expected = make_dynamic(opset)
    text = take_route(model, tmp_path).read_text()
    types = re.split(r", ", re.search(r"^    return .* : (.*)$", text, re.MULTILINE)[1])
    for (name, value), found in zip(expected.items(), types, strict=True):
        assert found != "none", name
        *sizes, element = found.removeprefix("tensor<").removesuffix(">").split("x")
        kind = {"f": "f", "i": "i", "u": "ui", "b": "i"}[value.dtype.kind]
        assert element == f"{kind}{1 if value.dtype == bool else 8 * value.itemsize}", name
        if sizes != ["*"]:
            assert all(size in ("?", str(true)) for size, true in zip(sizes, value.shape, strict=True)), name
