"""Folds and exports where an opset, an element type or a runtime has rules of its own."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_support import (
    Net,
    assert_equivalent,
    count_operators,
    evaluate,
    fold,
    fold_and_compare,
    needs_onnx,
    refuse,
    succeed,
)
from running import needs_codegen, nn_run

pytestmark = needs_onnx


def fuse_as_ir(model, folder):
    onnx.save(model, folder / "in.onnx")
    succeed("nn-translate", "--import-onnx", folder / "in.onnx", "-o", folder / "in.mlir")
    succeed("nn-opt", "--nn-fuse", folder / "in.mlir", "-o", folder / "out.mlir")
    succeed("nn-translate", "--export-onnx", folder / "out.mlir", "-o", folder / "out.onnx")
    return onnx.load(folder / "out.onnx")


ROUTES = pytest.mark.parametrize("route", [lambda *given: fold(*given)[0], fuse_as_ir], ids=["nn-fold", "nn-opt"])


@ROUTES
@pytest.mark.parametrize("form", ["pad", "branch", "activation", "unnamed bias"])
def test_same_padding_that_would_be_negative_stays_automatic(form, route, tmp_path):
    """ONNX Runtime crops there, so explicit pads of 0 would move the windows."""
    net = Net()
    x, window = net.input(1, 3, 8, 8), {"auto_pad": "SAME_UPPER", "strides": [4, 4]}
    if form == "pad":
        x = net.node("Pad", x, lists={"pads": [0, 0, 2, 2, 0, 0, 2, 2]})
    y = net.norm(net.node("Conv", x, net.weights(5, 3, 1, 1), *[""] * (form == "unnamed bias"), **window))
    if form == "branch":
        y = net.node("Add", y, net.conv(x, 5, strides=[4, 4]))
    folded = route(model := net.model(net.node("Relu", y) if form == "activation" else y), tmp_path)
    assert "BatchNormalization" not in count_operators(folded)
    assert_equivalent(model, folded, net.feeds)


@pytest.mark.parametrize(("opset", "norms"), [(17, 1), (19, 0)])
def test_passes_know_of_a_disputed_divisor(opset, norms, tmp_path):
    net = Net(opset=opset)
    settings = {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    model = net.model(net.norm(net.node("AveragePool", net.conv(net.input(1, 3, 7, 7), 4), **settings)))
    folded = fuse_as_ir(model, tmp_path)
    assert count_operators(folded).get("BatchNormalization", 0) == norms
    assert_equivalent(model, folded, net.feeds)


@pytest.mark.parametrize("settings", [{"strides": [3]}, {"strides": [2], "output_padding": [1]}])
def test_a_transposed_convolution_with_uneven_same_padding(settings, tmp_path):
    net = Net()
    y = net.node("ConvTranspose", net.input(1, 3, 4), net.weights(3, 5, 2), auto_pad="SAME_UPPER", **settings)
    assert fold_and_compare(net, [net.norm(y)], tmp_path)[0] == {"ConvTranspose": 1}


def test_a_sum_may_broadcast_along_a_dynamic_axis(tmp_path):
    net = Net()
    y = net.node("Sum", net.input(1, 4), net.input(3, 4, names=["n"]), net.input(3, 4, names=["n"]))
    fold_and_compare(net, [net.node("Shape", y)], tmp_path)


def restate_in_opset_7(model):
    """Checks that each node keeps to the broadcasting of opset 6, which ONNX Runtime cannot run."""
    model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    graph, model.opset_import[0].version = model.graph, 7
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    shapes |= {
        v.name: [size.dim_value for size in v.type.tensor_type.shape.dim] for v in (*graph.input, *graph.value_info)
    }
    nodes = list(graph.node)
    del graph.node[:]
    for node in nodes:
        if node.op_type in ("Add", "Sub", "Mul", "Div"):
            given = {attribute.name: attribute.i for attribute in node.attribute}
            whole, part = (shapes[name] for name in node.input)
            axis = given.get("axis", len(whole) - len(part))
            assert whole == part or (given["broadcast"] and whole[axis : axis + len(part)] == part)
            aligned = np.array(part + [1] * (len(whole) - axis - len(part)), np.int64)
            name = node.output[0] + ".operand"
            graph.initializer.append(numpy_helper.from_array(aligned, name + ".shape"))
            graph.node.append(helper.make_node("Reshape", [node.input[1], name + ".shape"], [name]))
            node = helper.make_node(node.op_type, [node.input[0], name], node.output)
        graph.node.append(node)
    return model


@pytest.mark.parametrize(("opset", "kind"), [(6, "Sum"), (7, "Sum"), (6, "Add"), (6, "Sub")])
@pytest.mark.parametrize("varying", [(1, 3, 1, 1), (1, 3, 1, 5)])
def test_a_new_constant_broadcasts_as_its_opset_allows(opset, kind, varying, tmp_path):
    net, shape = Net(opset=opset), (2, 3, 4, 5)
    y = net.node("Tanh", net.input(*shape))
    for step in (kind, "Add"):
        constant = net.constant(np.broadcast_to(net.rng.normal(size=varying), shape))
        y = net.node(step, constant, y)
    folded, report = fold(model := net.model(y), tmp_path)
    assert report["changed"]
    onnx.checker.check_model(folded, full_check=True)
    if opset == 6:
        model, folded = restate_in_opset_7(model), restate_in_opset_7(folded)
    assert_equivalent(model, folded, net.feeds)


@needs_codegen
def test_opset_6_broadcasts_along_its_axis_when_the_rank_is_known_late(tmp_path):
    net = Net(opset=6)
    x = net.input(2, 3, 3)
    branches = {name: net.subgraph() for name in ("then_branch", "else_branch")}
    for (name, body), kind in zip(branches.items(), ("Neg", "Flatten"), strict=True):
        branches[name] = body.finish(body.node(kind, x))
    y = net.node("If", net.constant(True, bool), shape=[2, 3, 3], **branches)
    y = net.node("Add", y, net.constant([1, 2, 3]), broadcast=1, axis=1, shape=[2, 3, 3])
    onnx.save(net.model(y), tmp_path / "m.onnx")
    (actual,) = nn_run(tmp_path / "m.onnx", net.feeds.values(), 1)
    np.testing.assert_allclose(actual, np.float32([[1], [2], [3]]) - net.feeds[x])


@needs_codegen
def test_a_beta_of_zero_hides_the_bias(tmp_path):
    net = Net()
    model = net.model(net.node("Gemm", net.input(2, 3), net.weights(3, 2), net.constant([np.nan, np.inf]), beta=0.0))
    onnx.save(model, tmp_path / "m.onnx")
    np.testing.assert_allclose(
        nn_run(tmp_path / "m.onnx", net.feeds.values(), 1), evaluate(model, net.feeds), atol=1e-6
    )


def test_a_subgraph_of_an_old_model_gets_no_integer_constant_node(tmp_path):
    net = Net(opset=8)
    x, body = net.input(2, 3), net.subgraph()
    branch = body.finish(body.node("Reshape", x, body.node("Shape", x), shape=[2, 3]))
    y = net.node("If", net.input(value=True), then_branch=branch, else_branch=branch, shape=[2, 3])
    folded, _ = fold(model := net.model(y, ir_version=3), tmp_path)
    assert "Shape" not in count_operators(folded)
    assert_equivalent(model, folded, net.feeds)


def test_a_clip_with_its_default_written_out_is_a_relu(tmp_path):
    net = Net(opset=9)
    y = net.node("Clip", net.conv(net.input(2, 3, 6, 6), 4), min=0.0, max=float(np.finfo(np.float32).max))
    y = net.node("Mul", y, net.scales(4, 1, 1, signed=False))
    assert "Mul" not in fold_and_compare(net, [y], tmp_path)[0]


@pytest.mark.parametrize("known", [True, False])
def test_an_attribute_from_a_later_opset_stops_folds_and_shape_rules(known, tmp_path):
    net = Net(opset=99)
    y = net.node("ReduceMax", net.conv(net.input(2, 3, 6, 6), 4), net.ints([2]), keepdims=1)
    net.graph.node[-1].attribute[0].name = "keepdims" if known else "window"
    left = count_operators(fold(net.model(net.node("Mul", y, net.constant(2)), net.node("Shape", y)), tmp_path)[0])
    assert left.keys() == {"Conv", "ReduceMax"} | (set() if known else {"Mul", "Shape"})


@pytest.mark.parametrize("opset", [13, 18])
def test_weight_normalization(opset, tmp_path):
    net = Net(opset=opset)
    v = net.weights(128, 96, 3, 3)
    direction = net.node("Div", v, net.node("ReduceL2", v, lists={"axes": [1, 2, 3]}))
    y = net.node("Conv", net.input(1, 96, 4, 4), net.node("Mul", direction, net.scales(128, 1, 1, 1)))
    assert fold_and_compare(net, [net.norm(y)], tmp_path, "--verify")[0] == {"Conv": 1}


def test_the_reason_names_what_cannot_be_evaluated(tmp_path):
    net = Net()
    weights = net.node("Neg", net.node("Hardmax", net.weights(4, 3, 3, 3)))
    _, report = fold_and_compare(net, [net.norm(net.node("Conv", net.input(1, 3, 4, 4), weights))], tmp_path)
    assert "the weight comes from Hardmax 'Hardmax_v1', which cannot be evaluated" in report["leftovers"][0]["reason"]


def make_two_inputs():
    net = Net()
    x, y = net.input(2, 3, names=["n", "?"], name="x"), net.input(2, 3, names=["n"], name="y")
    return net, net.model(net.node("Add", x, y))


def test_a_shape_fixes_every_dimension_of_its_name(tmp_path):
    net, model = make_two_inputs()
    folded, _ = fold(model, tmp_path, "--input-shape", "x=2x3")
    assert [size.dim_value for size in folded.graph.input[1].type.tensor_type.shape.dim] == [2, 3]
    assert_equivalent(model, folded, net.feeds)
    fold(model, tmp_path, "--input-shape", "x=2x3", "--input-shape", "y=1x3")


@needs_codegen
def test_one_shape_is_enough_to_compile(tmp_path):
    onnx.save(make_two_inputs()[1], tmp_path / "m.onnx")
    succeed("nn-translate", "--import-onnx", tmp_path / "m.onnx", "-o", tmp_path / "m.mlir")
    for name in ("m.onnx", "m.mlir"):
        for flags, is_static in [([], False), (["--input-shape", "x=2x3"], True)]:
            succeed("nn-compile", tmp_path / name, *flags, "-o", tmp_path / "m.o")
            assert ("NN_MODEL_INPUT1_SHAPE" in (tmp_path / "m.h").read_text()) == is_static


def write_op(op, element, opset=None):
    tensor, attributes = f"tensor<1x1x1x{element}>", f"attributes {{onnx.opset = {opset}}}" if opset else ""
    operands = ", ".join([tensor] * op.count("%x"))
    body = f"%y = {op} : ({operands}) -> {tensor} return %y : {tensor}"
    return f"func.func @main(%x: {tensor}) -> {tensor} {attributes} {{ {body} }}".encode()


@pytest.mark.parametrize(
    ("op", "element", "since"),
    [
        ("nn.conv %x, %x", "bf16", 22),
        ("nn.leaky_relu %x alpha = 0.5", "bf16", 16),
        ("nn.mul %x, %x", "bf16", 13),
        ("nn.add %x, %x", "i8", 14),
        ("nn.matmul %x, %x", "i32", 9),
        ("nn.max_pool %x kernel = [1]", "ui8", 12),
        ("nn.matmul %x, %x", "i8", None),
    ],
)
def test_an_exported_op_has_a_type_that_its_opset_allows(op, element, since, tmp_path):
    arguments = "nn-translate", "--export-onnx", "-", "-o", tmp_path / "m.onnx"
    if since is None:
        assert f"does not take {element}" in refuse(*arguments, input=write_op(op, element))
        return
    assert f"needs opset {since}" in refuse(*arguments, input=write_op(op, element, since - 1))
    for opset in (since, None):
        succeed(*arguments, input=write_op(op, element, opset))
        onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
