"""Folds inside a model's own functions."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_support import Net, assert_equivalent, fold, needs_onnx

pytestmark = needs_onnx
SHAPE = (2, 3, 5, 6)
OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]


def define(name, body, result, passed=()):
    """The function of a net's nodes. The initializers that are not `passed` become nodes."""
    kept = [tensor for tensor in body.graph.initializer if tensor.name not in passed]
    nodes = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in kept]
    inputs = [body.graph.input[0].name, *passed]
    return helper.make_function("local", name, inputs, [result], [*nodes, *body.graph.node], OPSETS)


def block(passes_weights=False):
    """A function with a convolution and a batch norm, and the values of its further arguments."""
    body = Net(seed=1)
    result = body.node("Relu", body.norm(body.conv(body.input(*SHAPE), 4, 1)))
    passed = list(body.stored) if passes_weights else []
    return define("Block", body, result, passed), [onnx.numpy_helper.to_array(body.stored[name]) for name in passed]


def call(net, name, x, values=()):
    shape = [net.shape(x)[0], 4, *net.shape(x)[2:]]
    return net.node(name, x, *map(net.constant, values), domain="local", shape=shape)


def fold_functions(net, outputs, functions, folder, *flags):
    model = net.model(*outputs)
    model.functions.extend(functions)
    folded, report = fold(model, folder, *flags)
    assert_equivalent(model, folded, net.feeds)
    return folded, report


def test_weights_inside_and_calls_of_two_sizes(tmp_path):
    net = Net()
    outputs = [call(net, "Block", net.input(*shape)) for shape in (SHAPE, (1, 3, 7, 4))]
    folded, report = fold_functions(net, outputs, [block()[0]], tmp_path, "--verify")
    assert [node.op_type for node in folded.functions[0].node] == ["Constant", "Constant", "Conv", "Relu"]
    assert folded.graph.node == net.graph.node
    assert (report["before"]["BatchNormalization"], report["after"]["BatchNormalization"]) == (1, 0)
    assert report["verification"]["complete"]
    assert 0 < report["verification"]["largest_error"] < 1e-5


def test_weights_that_the_only_call_passes_through_another_function(tmp_path):
    inner, values = block(passes_weights=True)
    body = Net()
    outer = define("Outer", body, call(body, "Block", body.input(*SHAPE), values), list(body.stored))
    net = Net()
    folded, _ = fold_functions(net, [call(net, "Outer", net.input(*SHAPE), values)], [inner, outer], tmp_path)
    assert [len(function.input) for function in folded.functions] == [1, 1]
    assert not folded.graph.initializer


def test_weights_that_no_fold_touches_stay_arguments(tmp_path):
    body = Net()
    y = body.conv(body.node("Tanh", body.norm(body.conv(body.input(*SHAPE), 5, 1))), 4, 1)
    values = [onnx.numpy_helper.to_array(tensor) for tensor in body.stored.values()]
    net = Net()
    function = define("Block", body, y, list(body.stored))
    folded, _ = fold_functions(net, [call(net, "Block", net.input(*SHAPE), values)], [function], tmp_path)
    assert folded.functions[0].input == [function.input[0], *function.input[-2:]]
    assert [list(tensor.dims) for tensor in folded.graph.initializer] == [[4, 5, 1, 1], [4]]


def test_calls_with_different_weights(tmp_path):
    function, values = block(passes_weights=True)
    net = Net()
    x = net.input(*SHAPE)
    outputs = [call(net, "Block", x, values), call(net, "Block", x, [np.abs(value) for value in values])]
    folded, report = fold_functions(net, outputs, [function], tmp_path)
    assert folded.functions[0] == function
    assert "is not constant" in report["leftovers"][0]["reason"]


@pytest.mark.parametrize("obstacle", ["set its attributes", "leave out inputs", "is unused"])
def test_functions_that_stay(obstacle, tmp_path):
    function, _ = block()
    net = Net()
    x = net.input(*SHAPE)
    y = net.node("Relu", x) if obstacle == "is unused" else call(net, "Block", x)
    if obstacle == "leave out inputs":
        function.input.append("optional")
    if obstacle == "set its attributes":
        function.attribute.append("epsilon")
        function.node[-2].attribute.add(name="epsilon", ref_attr_name="epsilon", type=onnx.AttributeProto.FLOAT)
        net.graph.node[0].attribute.append(helper.make_attribute("epsilon", 0.5))
    folded, report = fold_functions(net, [y], [function], tmp_path)
    assert folded.functions[0] == function
    assert obstacle in report["leftovers"][0]["reason"]
