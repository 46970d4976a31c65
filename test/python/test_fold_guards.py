"""ONNX nodes that look like ones that fold, but mean something else or something that runtimes disagree on."""

import numpy as np
import onnx
import pytest
from onnx_support import Net, count_operators, fold, fold_and_compare, needs_onnx, succeed

pytestmark = needs_onnx


def test_a_slope_that_is_also_the_data_is_not_scaled(tmp_path):
    net = Net()
    y = net.conv(net.input(1, 2, 5, 5), 3)
    scaled = net.node("Mul", net.node("PRelu", y, y), net.scales(3, 1, 1, signed=False))
    assert fold_and_compare(net, [scaled], tmp_path)[0] == {"Conv": 1, "PRelu": 1, "Mul": 1}


def test_the_mask_of_a_dropout_does_not_follow_the_data(tmp_path):
    net = Net(opset=9)  # The mask has the data's type.
    results = net.node("Dropout", net.norm(net.input(1, 3, 4, 4)), results=2, shape=[1, 3, 4, 4])
    left, _ = fold_and_compare(net, [net.conv(y, 2, 1) for y in results], tmp_path)
    assert left["BatchNormalization"] == 1


def test_reading_the_shape_of_a_changed_value_stops_nothing(tmp_path):
    net = Net()
    y = net.conv(net.input(1, 2, 5, 5, names=["n"]), 3)
    assert fold_and_compare(net, [net.norm(y), net.node("Shape", y)], tmp_path)[0] == {"Conv": 1, "Shape": 1}


def test_a_clip_without_a_maximum_is_a_relu(tmp_path):
    net = Net()
    y = net.node("Clip", net.conv(net.input(1, 2, 5, 5), 3), net.constant(0))
    scaled = net.node("Mul", y, net.scales(3, 1, 1, signed=False))
    assert fold_and_compare(net, [scaled], tmp_path)[0] == {"Conv": 1, "Clip": 1}


def test_a_node_of_another_domain_is_no_marker(tmp_path):
    net = Net()
    held = net.node("Hold", net.input(2, 3), shape=[2, 3], domain="org.example")
    assert count_operators(fold(net.model(net.node("Relu", held)), tmp_path)[0]) == {"Hold": 1, "Relu": 1}


def ints(*values):
    return np.array(values, np.int64)


def node(why, kind, *inputs, opset=17, **attributes):
    """An input is an array, which is constant, or the sizes of a graph input, perhaps followed by its type."""
    return pytest.param(why, kind, inputs, opset, attributes, id=f"{kind}: {why}")


IMAGE, OPEN, FILTER, VECTORS = (1, 3, 4, 4), ("n", 3, "h", 4), (3, 3, 1, 1), [(3,)] * 4
NODES = [
    node("lists an axis twice", "ReduceMean", IMAGE, axes=[2, -2]),
    node("broadcasts its inputs", "Sum", IMAGE, IMAGE, (1, 3, 1, 1)),
    node("lacks its result's type", "Cast", IMAGE, to=onnx.TensorProto.STRING),
    node("'broadcast' is unknown", "Add", IMAGE, IMAGE, broadcast=1),
    node("more inputs than are known", "Relu", IMAGE, IMAGE),
    node("does not model it on this type", "Relu", (3, np.int32)),
    node("does not model it on this type", "Add", (3, np.bool), (3, np.bool)),
    node("inputs differ in type", "Add", (3,), (3, np.float16)),
    node("both pads and auto_pad", "Conv", IMAGE, FILTER, pads=[1] * 4, auto_pad="VALID"),
    node("more than three spatial axes", "Conv", (*IMAGE, 1, 1), (*FILTER, 1, 1)),
    node("shape of its weights is dynamic", "Conv", IMAGE, ("f", 3, 1, 1)),
    node("padding depends on a dynamic size", "ConvTranspose", OPEN, FILTER, output_shape=[4, 4]),
    node(
        "disagree on its output's size", "MaxPool", IMAGE, kernel_shape=[2, 2], dilations=[2, 2], auto_pad="SAME_UPPER"
    ),
    node(
        "disagree on its output's size",
        "MaxPool",
        IMAGE,
        kernel_shape=[3, 3],
        strides=[2, 2],
        auto_pad="VALID",
        ceil_mode=1,
    ),
    node("training mode", "BatchNormalization", IMAGE, *VECTORS, training_mode=1),
    node("training mode", "BatchNormalization", IMAGE, *VECTORS, opset=6),
    node("no channel axis", "BatchNormalization", (3,), *[(1,)] * 4),
    node("statistics for each position", "BatchNormalization", IMAGE, *[IMAGE[1:]] * 4, opset=7, spatial=0),
    node("epsilon is negative or not finite", "BatchNormalization", IMAGE, *VECTORS, epsilon=np.inf),
    node("epsilon is negative or not finite", "BatchNormalization", IMAGE, *VECTORS, epsilon=-1.0),
    node("no spatial axis", "GlobalAveragePool", (2, 3)),
    node("result is empty", "Reshape", OPEN, ints(0, 3, 4), allowzero=1),
    node("input is empty", "Flatten", (0, 3, 4), axis=2),
    node("moves several dynamic sizes", "Flatten", OPEN, axis=2),
    node("empty list of axes", "Squeeze", IMAGE, ints()),
    node("depends on dynamic sizes", "Squeeze", OPEN),
    node("rank is past the limit", "Unsqueeze", (3,), np.arange(33)),
    node("splits a dynamic size", "Split", OPEN, results=2),
    node("more parts than its input can fill", "Split", (5,), opset=18, results=4, num_outputs=4),
    node("disagree on where it ends", "Slice", (5,), ints(3), ints(2**31 - 1), ints(0), ints(-1)),
    node("disagree on where it ends", "Slice", (5,), ints(3), ints(2**63 - 1), ints(0), ints(-1)),
    node("disagree on its output's size", "Resize", (10,), np.float32([0.7]), opset=10),
    node("'scales' is not constant", "Resize", (10,), (1,), opset=10),
    node("'roi' is not constant", "Resize", (10,), (2,), np.float32([2])),
    node("neither scales nor sizes", "Resize", (10,)),
    node("'mode' cannot be 'quintic'", "Resize", (10,), np.float32([2]), opset=10, mode="quintic"),
    node("an axis repeats", "Resize", (10,), np.float32([]), np.float32([2, 2]), opset=18, axes=[0, -1]),
    node("out of range for rank 1", "Softmax", (10,), opset=9),
    node("no channel axis", "GroupNormalization", (3,), (3,), (3,), opset=21, num_groups=1),
    node("length that its opset asks for", "GroupNormalization", IMAGE, (3,), (3,), opset=18, num_groups=1),
    node("more than one output", "LayerNormalization", IMAGE, (4,), results=3),
    node("quantized in blocks", "DequantizeLinear", (2, 4, np.int8), (2, 2), opset=21, block_size=2),
    node("divides in another type", "QuantizeLinear", (3, np.int32), np.float32([2])),
    node("lacks its result's type", "QuantizeLinear", (3,), np.float32([2]), opset=21, output_dtype=22),
    node("crops its input", "Pad", (5,), ints(-1, 0)),
    node("not a constant scalar", "Pad", (5,), ints(1, 0), np.float32([0, 1])),
    node("too many digits", "Pad", (5, np.int64), ints(1, 0), ints(2**53 + 1)),
]


def add_input(net, given):
    if isinstance(given, np.ndarray):
        return net.constant(given, given.dtype)
    *sizes, dtype = given if isinstance(given[-1], type) else (*given, np.float32)
    name = net.declare([])
    net.graph.input.append(
        onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), sizes)
    )
    return name


@pytest.mark.parametrize(("why", "kind", "inputs", "opset", "attributes"), NODES)
def test_a_node_stays_opaque(why, kind, inputs, opset, attributes, tmp_path):
    net = Net(opset=opset)
    net.node(kind, *(add_input(net, given) for given in inputs), shape=[], **attributes)
    model = net.model()
    model.graph.output.add(name=model.graph.node[0].output[0])
    onnx.save(model, tmp_path / "in.onnx")
    text = succeed("nn-translate", "--import-onnx", tmp_path / "in.onnx").decode()
    assert why in next(line for line in text.splitlines() if f'nn.opaque "{kind}"' in line)
