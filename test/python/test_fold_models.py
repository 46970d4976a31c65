"""nn-fold loses nothing, and reads models the way that exporters write them."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_support import (
    Net,
    all_graphs,
    assert_equivalent,
    count_operators,
    evaluate,
    fold,
    fold_and_compare,
    needs_onnx,
    refuse,
    succeed,
)

pytestmark = needs_onnx


def conv_norm(net, names=()):
    return net.norm(net.conv(net.input(2, 3, 6, 7, names=names, name="x"), 5))


def through_mlir(model, folder, suffix=".mlir"):
    onnx.save(model, folder / "in.onnx")
    succeed("nn-translate", "--import-onnx", folder / "in.onnx", "-o", folder / f"model{suffix}")
    succeed("nn-translate", "--export-onnx", folder / f"model{suffix}", "-o", folder / "out.onnx")
    return onnx.load(folder / "out.onnx")


def annotate(message, text):
    message.doc_string = f"about {text}"
    message.metadata_props.add(key="note", value=f'"{text}" \\ größe\n')


def make_annotated_model():
    """Many kinds of node and tensor, none of which folds, with notes on everything."""
    net = Net(opset=21)
    x = net.input(2, 4, 6, 6, names=("2*batch + 1", None, "層"), name='in "put" %0')
    y = net.node("Clip", net.conv(x, 6, auto_pad="SAME_UPPER"), net.constant(0), net.constant(6))
    y = net.node("Pad", y, net.ints([1, 2]), "", net.ints([-1]), mode="wrap")
    y = net.node("Slice", y, net.constant([1], np.int32), net.constant([-1], np.int32))
    first, second = net.node("Split", y, results=2, axis=-3, num_outputs=2)
    y = net.node("Unsqueeze", net.node("Flatten", net.node("Identity", first)), net.ints([-1]))
    level = net.node("Constant", value=numpy_helper.from_array(np.float32(0.1), "level"))
    y = net.node("DequantizeLinear", net.node("QuantizeLinear", y, level), level)
    net.node("Tanh", second)
    words = net.node("Custom", "", x, shape=[2], domain="org.example", words=["a", "b"], rates=[0.5, np.inf], n=-3)
    net.graph.node[-1].attribute.append(helper.make_attribute("kind", net.types[x]))
    net.graph.node[-1].attribute.sort(
        key=lambda attribute: attribute.name
    )  # their order means nothing, and is not kept
    net.graph.node[-1].attribute[0].doc_string = "about an attribute"
    twice = net.node("Twice", second, shape=net.shape(second), domain="org.local")
    net.graph.initializer.extend(
        [
            helper.make_tensor("strings", TensorProto.STRING, [2], [b"a", b""]),
            helper.make_tensor("nibbles", TensorProto.INT4, [3], b"\x21\x03", raw=True),
            numpy_helper.from_array(np.zeros((0, 3), np.float32), "empty"),
            numpy_helper.from_array(np.arange(100) % 3 == 0, "flags"),
        ]
    )
    values, indices = numpy_helper.from_array(np.float32([2]), "sparse"), numpy_helper.from_array(np.int64([1]))
    net.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    model = net.model(y, words, twice, x)
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    model.functions.append(
        helper.make_function("org.local", "Twice", ["a"], ["b"], body, [helper.make_opsetid("", 21)])
    )
    model.graph.value_info.append(helper.make_tensor_value_info(second, TensorProto.FLOAT, ["n", 3, None, 9]))
    graph = model.graph
    for index, message in enumerate(
        [model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output, *graph.value_info]
    ):
        annotate(message, f"part {index}")
    model.producer_name, model.model_version, model.domain = "test", 7, "org.example"
    onnx.checker.check_model(model)
    return model


@pytest.mark.parametrize("route", ["fold", ".mlir", ".mlirbc"])
def test_an_untouched_model_comes_out_equal(route, tmp_path):
    model = make_annotated_model()
    result = fold(model, tmp_path)[0] if route == "fold" else through_mlir(model, tmp_path, route)
    assert result == model


def test_a_fold_keeps_names_and_notes(tmp_path):
    net = Net()
    normed = conv_norm(net, ("batch",))
    model = onnx.shape_inference.infer_shapes(net.model(net.node("Relu", normed)))
    conv, _, relu = model.graph.node
    annotate(conv, "conv")
    folded, _ = fold(model, tmp_path)
    assert folded.graph.node[1] == relu
    conv.input[1:], conv.output[:] = folded.graph.node[0].input[1:], [normed]
    assert folded.graph.node[0] == conv
    assert [info.name for info in folded.graph.value_info] == [normed]
    assert (folded.graph.input, folded.graph.output) == (model.graph.input, model.graph.output)
    assert len(folded.graph.initializer) == 2


def test_a_layer_with_run_time_weights_takes_the_name_of_its_shift(tmp_path):
    net = Net()
    layer = net.node("Conv", net.input(1, 2, 4, 4), net.input(3, 2, 1, 1), net.weights(3))
    shifted = net.node("Sub", layer, net.weights(3, 1, 1))
    model = net.model(net.node("Tanh", shifted))
    folded, _ = fold(model, tmp_path)
    assert_equivalent(model, folded, net.feeds)
    assert [list(node.output) for node in folded.graph.node if node.op_type == "Conv"] == [[shifted]]


def test_branches_merge_where_only_one_knew_the_width_of_its_input(tmp_path):
    net = Net()
    x = net.input(2, 5, names=("rows", "columns"))
    first, second = (net.node("Gemm", value, net.weights(5, 3), net.weights(3)) for value in (x, net.norm(x)))
    assert fold_and_compare(net, [net.node("Add", first, second)], tmp_path)[0] == {"Gemm": 1}


def test_three_shifts_cancel_in_a_sum(tmp_path):
    """In floats, they leave a rounding error."""
    net = Net()
    x = net.input(1, 12, 3, 3)
    shifted = net.node("Add", x, net.weights(12, 1, 1))
    scaled = net.node("Mul", net.node("Mul", shifted, net.scales(12, 1, 1)), net.scales(12, 1, 1))
    total = net.node("Sum", scaled, net.conv(net.input(1, 5, 3, 3), 12, 1), shifted)
    assert fold_and_compare(net, [total], tmp_path)[0] == {"Mul": 1, "Conv": 1, "Sum": 1}


def test_new_names_are_unique_in_the_whole_model(tmp_path):
    net = Net()
    y = conv_norm(net)
    stem, bodies = net.graph.node[0].name, {}
    for key, suffix in (("then_branch", "_weight"), ("else_branch", "_bias")):
        inner = net.subgraph()
        bodies[key] = inner.finish(inner.node("Max", y, inner.constant(0.5, name=stem + suffix)))
    model = net.model(net.node("If", net.input(value=True), shape=net.shape(y), **bodies))
    folded, _ = fold(model, tmp_path)
    names = [tensor.name for graph in all_graphs(folded.graph) for tensor in graph.initializer]
    assert len(set(names)) == len(names) == 4
    assert {stem + "_weight", stem + "_bias"} == set(names[2:])
    assert_equivalent(model, folded, net.feeds)


def test_outputs_that_become_one_tensor_or_an_input(tmp_path):
    net = Net()
    x = net.input(2, 3, 4, 5)
    y = net.conv(x, 4)
    outputs = [y, net.node("Mul", y, net.constant(1)), net.node("Add", x, net.constant(0)), y]
    folded, _ = fold(model := net.model(*outputs), tmp_path)
    assert [output.name for output in folded.graph.output] == outputs
    assert_equivalent(model, folded, net.feeds)


@pytest.mark.parametrize("opset", [7, 9, 11, 13, 14, 15, 18, 21, 24])
def test_output_is_valid_in_every_opset(opset, tmp_path):
    net = Net(opset=opset)
    x = net.node("Pad", net.norm(net.norm(net.input(2, 3, 5, 6))), lists={"pads": [0, 0, 1, 0, 0, 0, 2, 1]})
    y = net.node("Flatten", net.node("Tanh", net.norm(net.conv(x, 4))))
    y = net.norm(net.node("MatMul", y, net.weights(net.shape(y)[1], 7)))
    left, _ = fold_and_compare(net, [y], tmp_path)
    assert left == {"BatchNormalization": 1, "Conv": 1, "Tanh": 1, "Flatten": 1, "Gemm": 1}


def test_opset_6_broadcasts_along_its_axis(tmp_path):
    def build(opset):
        net = Net(opset=opset)
        x = net.input(2, 4, 6, 6)

        def per_channel(kind, value):
            if opset > 6:
                return net.node(kind, value, net.scales(4, 1, 1))
            return net.node(kind, value, net.scales(4), broadcast=1, axis=1, shape=net.shape(value))

        y = per_channel("Add", per_channel("Mul", net.norm(net.conv(x, 4))))
        y = per_channel("Sub", per_channel("Mul", per_channel("Mul", net.node("Tanh", y))))
        return net, net.model(y)

    folded, _ = fold(build(6)[1], tmp_path)
    onnx.checker.check_model(folded)
    assert count_operators(folded) == {"Conv": 1, "Tanh": 1, "Mul": 1, "Sub": 1}
    # ONNX Runtime has no arithmetic of opset 6, so the result is restated in opset 7.
    stored = {tensor.name: tensor for tensor in folded.graph.initializer}
    for node in folded.graph.node[2:]:
        assert {a.name: a.i for a in node.attribute} == {"axis": 1, "broadcast": 1}
        assert stored[node.input[1]].dims == [4]
        stored[node.input[1]].dims.extend([1, 1])
        del node.attribute[:]
    folded.opset_import[0].version = 7
    net, modern = build(7)
    assert_equivalent(modern, folded, net.feeds)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("storage", ["list", "node", "identities"])
def test_constants_in_any_storage(storage, dtype, tmp_path):
    net = Net(dtype=dtype)
    y = conv_norm(net)
    tensors, nodes = list(net.graph.initializer), list(net.graph.node)
    del net.graph.initializer[:], net.graph.node[:]
    for tensor in tensors:
        name = tensor.name
        if storage == "list":
            values = numpy_helper.to_array(tensor).ravel()
            net.graph.initializer.append(helper.make_tensor(name, tensor.data_type, tensor.dims, values))
        elif storage == "node":
            net.graph.node.append(helper.make_node("Constant", [], [name], value=tensor))
        else:
            tensor.name += "a"
            net.graph.initializer.append(tensor)
            net.graph.node.extend(helper.make_node("Identity", [name + a], [name + b]) for a, b in ("ab", ("b", "")))
    net.graph.node.extend(nodes)
    assert fold_and_compare(net, [y], tmp_path)[0] == {"Conv": 1}


def test_parameters_from_nodes(tmp_path):
    net = Net()
    y = net.conv(net.input(2, 3, 6, 7), 5)
    count = net.node("Slice", net.node("Shape", y), lists={"starts": [1], "ends": [2]})
    y = net.norm(y, net.node("ConstantOfShape", count, value=numpy_helper.from_array(np.float32([-2])), shape=[5]))
    shift = net.node("Unsqueeze", net.node("Constant", value_floats=[1.0, 2, 3, 4, 5]), net.ints([1, 2]))
    y = net.node("Mul", net.node("Add", y, shift), net.node("Constant", value_float=3.0))
    assert fold_and_compare(net, [y], tmp_path)[0] == {"Conv": 1}


@pytest.mark.parametrize("form", ["splat", "dequantized", "cast"])
def test_compact_weights_stay_compact(form, tmp_path):
    net = Net()
    shape = [128, 96, 3, 3]
    if form == "splat":
        value = numpy_helper.from_array(np.float32([0.01]))
        weights = net.node("ConstantOfShape", net.ints(shape), value=value, shape=shape)
    else:
        stored, scale = net.constant(net.rng.integers(-99, 99, shape), np.int8), net.constant(0.01)
        if form == "cast":
            weights = net.node("Mul", net.node("Cast", stored, to=TensorProto.FLOAT), scale)
        else:
            weights = net.node("DequantizeLinear", stored, scale)
    fold_and_compare(net, [net.norm(net.node("Conv", net.input(1, 96, 4, 4), weights))], tmp_path)
    assert (tmp_path / "out.onnx").stat().st_size < 1.1 * (tmp_path / "in.onnx").stat().st_size


@pytest.mark.parametrize("form", ["shared", "half"])
def test_large_weights_are_not_copied_or_widened(form, tmp_path):
    net = Net()
    y, weights = net.input(2, 600), net.weights(600, 600)
    if form == "half":
        net.graph.initializer.pop()
        weights = net.node("Cast", net.constant(net.rng.normal(size=(600, 600)), np.float16), to=TensorProto.FLOAT)
    for _ in range(3 if form == "shared" else 1):
        y = net.node("Tanh", net.norm(net.node("Gemm", y, weights)))
    _, report = fold_and_compare(net, [y], tmp_path)
    assert (tmp_path / "out.onnx").stat().st_size < 1.1 * (tmp_path / "in.onnx").stat().st_size
    assert "much larger" in report["leftovers"][0]["reason"]


def list_initializers_as_inputs(net):
    net.graph.input.extend(helper.make_value_info(name, net.types[name]) for name in net.stored)


def test_before_ir_version_4_initializers_are_constant_inputs(tmp_path):
    net = Net(opset=8)
    y = net.conv(net.node("Tanh", conv_norm(net)), 2)
    list_initializers_as_inputs(net)
    folded, _ = fold(model := net.model(y, ir_version=3), tmp_path)
    assert count_operators(folded) == {"Conv": 2, "Tanh": 1}
    assert {info.name for info in folded.graph.input} == {"x", *(tensor.name for tensor in folded.graph.initializer)}
    assert_equivalent(model, folded, net.feeds)


def test_overridable_initializers_fold_only_when_frozen(tmp_path):
    net = Net()
    y = conv_norm(net)
    list_initializers_as_inputs(net)
    model = net.model(y)
    folded, report = fold(model, tmp_path)
    assert folded == model
    assert "--freeze-initializers" in report["hints"][0]
    folded, report = fold(model, tmp_path, "--freeze-initializers")
    assert (count_operators(folded), report["hints"]) == ({"Conv": 1}, [])
    assert [info.name for info in folded.graph.input] == ["x"]
    assert_equivalent(model, folded, net.feeds)


@pytest.mark.parametrize("opset", [29, 99])
def test_a_gemm_of_a_later_opset_may_have_a_batch(opset, tmp_path):
    net = Net(opset=opset)
    model = net.model(net.node("Gemm", net.input(2, 3, 4), net.weights(4, 5), shape=[2, 3, 5]))
    assert fold(model, tmp_path)[0] == model


@pytest.mark.parametrize(("opset", "size", "norms"), [(17, 7, 1), (17, 8, 0), (19, 7, 0)])
def test_no_shift_crosses_a_pool_on_which_runtimes_disagree(opset, size, norms, tmp_path):
    net = Net(opset=opset)
    settings = {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    y = net.norm(net.node("AveragePool", net.conv(net.input(1, 3, size, size), 4), **settings))
    left, report = fold_and_compare(net, [y], tmp_path)
    assert left.get("BatchNormalization", 0) == norms
    assert all("runtimes disagree" in entry["reason"] for entry in report["leftovers"])


def test_nodes_in_any_order(tmp_path):
    net = Net()
    model = net.model(net.node("Relu", conv_norm(net)))
    model.graph.node.reverse()
    assert_equivalent(model, fold(model, tmp_path)[0], net.feeds)


@pytest.mark.parametrize("kind", ["Loop", "Scan"])
def test_folds_inside_a_body_that_captures_a_value(kind, tmp_path):
    net = Net()
    outer = net.conv(net.input(2, 3, 6, 6), 4)
    body = net.subgraph()
    counters = [body.input(value=np.int64(0)), body.input(value=True)] if kind == "Loop" else []
    state = body.input(2, 4, 4, 4)
    extra = body.input(2, 4, 4, 4) if kind == "Scan" else outer
    inner = body.node("Max", body.norm(body.conv(state, 4, pads=[1] * 4)), outer, extra)
    graph = body.finish(*(body.node("Identity", name) for name in counters[1:]), inner)
    if kind == "Loop":
        y = net.node("Loop", net.ints(3), net.constant(True, bool), net.norm(outer), body=graph, shape=[2, 4, 4, 4])
    else:
        inputs = net.norm(outer), net.input(3, 2, 4, 4, 4)
        y = net.node("Scan", *inputs, body=graph, num_scan_inputs=1, shape=[2, 4, 4, 4])
    left, report = fold_and_compare(net, [y], tmp_path, "--verify")
    assert (left["BatchNormalization"], left["Conv"]) == (1, 2)
    assert report["verification"]["complete"]
    source = onnx.load(tmp_path / "in.onnx")
    assert through_mlir(source, tmp_path) == source


def test_channels_are_followed_through_shape_arithmetic(tmp_path):
    """x.view(n, -1), where n is another tensor's batch size."""
    net = Net()
    x = net.input(2, 3, 5, 5, names=("batch",))
    batch = net.node("Unsqueeze", net.node("Gather", net.node("Shape", x), net.ints(0)), net.ints([0]))
    target = net.node("Concat", batch, net.ints([-1]), axis=0)
    y = net.node("Reshape", net.node("GlobalAveragePool", net.conv(x, 6)), target, shape=[2, 6])
    net.feeds[x] = net.rng.normal(size=(7, 3, 5, 5)).astype(np.float32)
    assert "BatchNormalization" not in fold_and_compare(net, [net.norm(y)], tmp_path)[0]


def test_stale_declared_sizes_do_not_become_constants(tmp_path):
    net = Net()
    y = net.node("LpPool", conv_norm(net), kernel_shape=[2, 2])
    model = onnx.shape_inference.infer_shapes(net.model(net.node("Shape", y)))
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    feeds = {"x": np.ones((2, 3, 9, 7), np.float32)}
    assert evaluate(fold(model, tmp_path)[0], feeds)[0].tolist() == [2, 5, 6, 4]


def test_input_shape(tmp_path):
    net = Net()
    model = net.model(conv_norm(net, ("batch", None, "height")))
    folded, _ = fold(model, tmp_path, "--input-shape", "x=4x3x9x7")
    for info, sizes in ((folded.graph.input[0], [4, 3, 9, 7]), (folded.graph.output[0], [4, 5, 7, 5])):
        assert [size.dim_value for size in info.type.tensor_type.shape.dim] == sizes
    for shape, message in (("y=1x3x9x7", "no input 'y'"), ("1x4x9x7", "is ?x3x?x7"), ("x=1x3x2x7", "too small")):
        assert message in refuse("nn-fold", tmp_path / "in.onnx", "--input-shape", shape)
