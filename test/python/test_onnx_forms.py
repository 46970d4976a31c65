"""The ways in which a model may store a tensor or name an operator."""

import numpy as np
import onnx
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx_support import BIN, Net, assert_equivalent, count_operators, evaluate, fold, needs_onnx, refuse
from running import needs_codegen, nn_run

pytestmark = needs_onnx

TYPES = {name: code for name, code in TensorProto.DataType.items() if code != TensorProto.UNDEFINED}
COMPUTED = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE"


def make_tensors(type_name):
    """Five values, which leave packed types a byte half full, as a typed list and as raw bytes."""
    code = TYPES[type_name]
    if code == TensorProto.STRING:
        return [helper.make_tensor("STRING.list", code, [5], [b"", b"a", b"\xc3\xa9", b"b", b"c"])]
    values = np.array([1, 2, 1, 1, 2] if "U" in type_name[0] or "E8M0" in type_name else [1, -2, 0, -1, 1])
    values = values.astype(helper.tensor_dtype_to_np_dtype(code))
    listed = helper.make_tensor(f"{type_name}.list", code, [5], values)
    return [listed, numpy_helper.from_array(values, f"{type_name}.raw")]


def store(tensors, as_nodes):
    nodes = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in tensors if as_nodes]
    outputs = [helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims) for tensor in tensors]
    graph = helper.make_graph(nodes, "main", [], outputs, [] if as_nodes else tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])


@pytest.mark.parametrize("as_nodes", [False, True])
def test_every_type_keeps_its_values_in_every_field(as_nodes, tmp_path):
    tensors = [tensor for name in TYPES for tensor in make_tensors(name)]
    graph = fold(store(tensors, as_nodes), tmp_path)[0].graph
    written = {tensor.name: tensor for tensor in (*graph.initializer, *(node.attribute[0].t for node in graph.node))}
    for tensor in tensors:
        np.testing.assert_array_equal(
            *map(numpy_helper.to_array, (written[tensor.name], tensor)), tensor.name, strict=True
        )


@needs_codegen
def test_every_type_is_read_as_its_numbers(tmp_path):
    tensors = [tensor for name in COMPUTED.split() for tensor in make_tensors(name)]
    model = store(tensors, as_nodes=False)
    for output in model.graph.output:
        model.graph.node.append(helper.make_node("Cast", [output.name], [output.name + ".f"], to=TensorProto.FLOAT))
        output.name, output.type.tensor_type.elem_type = output.name + ".f", TensorProto.FLOAT
    onnx.save(model, tmp_path / "m.onnx")
    expected = [numpy_helper.to_array(tensor).astype(np.float32) for tensor in tensors]
    np.testing.assert_array_equal(nn_run(tmp_path / "m.onnx", [], len(tensors)), expected)


def make_sparse(net, name, coordinates, as_node):
    """Stores the initializer `name` as its positive elements."""
    dense = numpy_helper.to_array(net.stored[name])
    net.graph.initializer.remove(net.stored[name])
    places = np.argwhere(dense > 0) if coordinates else np.flatnonzero(dense > 0)
    values = numpy_helper.from_array(dense[dense > 0], name)
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(places, "places"), dense.shape)
    if as_node:
        net.graph.node.insert(0, helper.make_node("Constant", [], [name], sparse_value=sparse))
    else:
        net.graph.sparse_initializer.append(sparse)


@pytest.mark.parametrize("as_node", [False, True])
@pytest.mark.parametrize("coordinates", [False, True])
def test_sparse_weights_stay_sparse(coordinates, as_node, tmp_path):
    net = Net()
    y = net.norm(net.conv(net.node("Tanh", net.norm(net.conv(net.input(1, 3, 6, 6), 4))), 5))
    make_sparse(net, net.graph.node[0].input[1], coordinates, as_node)
    folded, report = fold(model := net.model(y), tmp_path)
    assert folded.graph.sparse_initializer == model.graph.sparse_initializer
    assert count_operators(folded) == {"Conv": 2, "Tanh": 1, "BatchNormalization": 1}
    assert "it reads a sparse tensor" in report["leftovers"][0]["reason"]
    if (BIN / "nn-compile").exists():
        assert "a sparse tensor (1 node" in refuse("nn-compile", tmp_path / "in.onnx", "-o", tmp_path / "m.o")
    np.testing.assert_allclose(evaluate(folded, net.feeds), evaluate(model, net.feeds), atol=1e-5)


@pytest.mark.parametrize("on_nodes", [False, True])
def test_the_default_domain_may_be_written_out(on_nodes, tmp_path):
    net = Net()
    model = net.model(net.norm(net.conv(net.input(1, 3, 6, 6), 4)))
    for entry in (*model.opset_import, *(model.graph.node if on_nodes else [])):
        entry.domain = "ai.onnx"
    folded, _ = fold(model, tmp_path)
    assert (count_operators(folded), folded.opset_import) == ({"Conv": 1}, model.opset_import)
    assert folded.graph.node[0].domain == model.graph.node[0].domain
    np.testing.assert_allclose(evaluate(folded, net.feeds), evaluate(model, net.feeds), atol=1e-5)


def test_another_domain_may_reuse_a_standard_name(tmp_path):
    """The function has its own opset, and takes an attribute from its caller."""
    net = Net()
    slope = helper.make_node("LeakyRelu", ["x"], ["y"])
    slope.attribute.append(helper.make_attribute_ref("alpha", AttributeProto.FLOAT, ref_attr_name="epsilon"))
    opsets = [helper.make_opsetid("", 16)]
    function = helper.make_function("mine", "BatchNormalization", list("xabcd"), ["y"], [slope], opsets, ["epsilon"])
    y = net.norm(net.conv(net.input(1, 3, 6, 6), 4), epsilon=0.25)
    net.graph.node[-1].domain = "mine"
    model = net.model(net.norm(net.conv(y, 5)))
    model.functions.append(function)
    folded, report = fold(model, tmp_path)
    assert (folded.functions, folded.graph.node[1]) == (model.functions, model.graph.node[1])
    assert [entry["reason"] for entry in report["leftovers"]] == ["it belongs to another domain"]
    assert_equivalent(model, folded, net.feeds)


def test_an_attribute_with_a_tensor_that_its_type_does_not_call_for(tmp_path):
    net = Net()
    model = net.model(net.node("Relu", net.input(2)))
    stray = numpy_helper.from_array(np.float32([1]), "stray")
    model.graph.node[0].attribute.add(name="extra", type=AttributeProto.INT, i=3, t=stray)
    folded, _ = fold(fold(model, tmp_path)[0], tmp_path)
    assert list(folded.graph.node[0].attribute) == [helper.make_attribute("extra", 3)]


@pytest.mark.parametrize("shapes", [([3], [2, 3]), ([4, 1, 1], [2, 3])])
def test_a_broadcast_that_opset_6_forbids_passes_through(shapes, tmp_path):
    net = Net(opset=6)
    model = net.model(
        net.node("Mul", net.input(*shapes[0]), net.weights(*shapes[1]), shape=np.broadcast_shapes(*shapes))
    )
    assert fold(model, tmp_path)[0].graph.node == model.graph.node


def test_an_input_keeps_a_type_that_its_conv_does_not_take(tmp_path):
    net = Net()
    model = net.model(net.conv(net.input(1, 2, 4, 4), 3))
    model.graph.input[0].type.CopyFrom(helper.make_tensor_type_proto(TensorProto.FLOAT8E4M3FN, [1, 2, 4]))
    assert fold(model, tmp_path)[0].graph.input == model.graph.input


def test_a_constant_whose_attribute_has_the_wrong_type(tmp_path):
    net = Net()
    onnx.save(net.model(net.node("Constant", value_float=2, shape=[])), tmp_path / "in.onnx")
    assert "value_float" in refuse("nn-fold", tmp_path / "in.onnx")


def test_an_empty_default_can_be_verified(tmp_path):
    net = Net()
    y = net.norm(net.conv(net.input(1, 2, 4, 4), 3))
    net.graph.initializer.append(numpy_helper.from_array(np.zeros(0, np.float32), net.input(0)))
    assert fold(net.model(y), tmp_path, "--verify")[1]["folds"] == {"conv-bn": 1}
