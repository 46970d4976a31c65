"""What ONNX Runtime's quantizer writes, in each of its forms, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from library import compile_model
from onnx_support import Net, count_operators, evaluate, needs_onnx, refuse
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from processors import succeed
from running import needs_codegen

pytestmark = [needs_codegen, needs_onnx]


def classifier():
    net = Net(3)
    image = net.input(2, 3, 17, 21, names=["batch"])
    x = net.node("Relu", net.conv(image, 20, pads=[1] * 4))
    x = net.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    y = net.node("LeakyRelu", net.node("Conv", x, net.weights(20, 1, 3, 3), group=20, pads=[1] * 4), alpha=0.2)
    gate = net.node("Sigmoid", net.conv(net.node("GlobalAveragePool", y), 20, 1))
    x = net.node("Add", x, net.conv(net.node("Mul", y, gate), 20, pads=[1] * 4))
    x = net.node("Concat", x, net.conv(x, 7, 1), axis=1)
    features = net.node("AveragePool", x, kernel_shape=[3, 3], strides=[3, 3])
    scores = net.node("Gemm", net.node("Flatten", features), net.weights(11, 243), net.weights(11), transB=1)
    return net, net.model(features, net.node("Softmax", net.node("MatMul", scores, net.weights(11, 6))))


def encoder():
    net = Net(4)
    x = net.input(9, 1, 24, names=["length"])
    y = net.node("Relu", net.node("Add", net.node("MatMul", x, net.weights(24, 35)), net.weights(35)))
    weights = net.weights(2, 32, 35), net.weights(2, 32, 8), net.weights(2, 64)
    states = net.node("LSTM", y, *weights, hidden_size=8, direction="bidirectional")
    return net, net.model(y, states, net.conv(net.node("Transpose", x, perm=[1, 2, 0]), 5, pads=[1, 1]))


def quantize_statically(net, model, path, **options):
    class Reader(quantization.CalibrationDataReader):
        feeds = iter([net.feeds])

        def get_next(self):
            return next(self.feeds, None)

    onnx.save(model, path.with_name("float.onnx"))
    # Seven bits keep ONNX Runtime's own sums from saturating.
    quantization.quantize_static(path.with_name("float.onnx"), path, Reader(), reduce_range=True, **options)


def list_kernels(path):
    text = succeed("nn-translate", "--import-onnx", path)
    plan = succeed("nn-opt", "--nn-linalg-pipeline", "--nn-cpu-plan=cpu=avx2", "-o", "/dev/null", input=text)
    return [line.split(":")[0] for line in plan.splitlines()]


def check(path, net):
    """Where a value lies next to a tie, the two may round differently, and a few outputs move by a step or two."""
    library = compile_model(path, threads=2)
    for count in [None, 1]:
        feeds = {name: value[:count] for name, value in net.feeds.items()}
        for got, want in zip(library(*feeds.values()), evaluate(path, feeds), strict=True):
            assert got.shape == want.shape
            errors = np.abs(got - want) / np.abs(want).max()
            assert errors.max() < 0.025
            assert np.median(errors) < 1e-5


@pytest.mark.parametrize(
    ("form", "activations", "weights", "per_channel"),
    [
        (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QInt8, True),
        (QuantFormat.QDQ, QuantType.QInt8, QuantType.QInt8, False),
        (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QUInt8, False),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QInt8, True),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QUInt8, False),
        (QuantFormat.QOperator, QuantType.QInt8, QuantType.QInt8, True),
    ],
)
def test_static_quantization(tmp_path, form, activations, weights, per_channel):
    net, model = classifier()
    path = tmp_path / "model.onnx"
    options = {"quant_format": form, "activation_type": activations, "weight_type": weights}
    quantize_statically(net, model, path, per_channel=per_channel, **options)
    if form == QuantFormat.QOperator:
        kinds = [
            "Add",
            "AveragePool",
            "Concat",
            "Conv",
            "GlobalAveragePool",
            "LeakyRelu",
            "MatMul",
            "Mul",
            "Sigmoid",
            "Softmax",
        ]
        assert {"QGemm", *(f"QLinear{kind}" for kind in kinds)} <= set(count_operators(onnx.load(path)))
    check(path, net)
    layers = [
        name
        for name in list_kernels(path)
        if any(kind in name for kind in ("matmul", "direct", "winograd", "depthwise"))
    ]
    assert len(layers) >= 7
    assert all(name.startswith("i8 ") for name in layers)


@pytest.mark.parametrize(("weights", "per_channel"), [(QuantType.QInt8, True), (QuantType.QUInt8, False)])
def test_dynamic_quantization(tmp_path, weights, per_channel):
    net, model = encoder()
    onnx.save(model, tmp_path / "float.onnx")
    path = tmp_path / "model.onnx"
    kinds = ["MatMul", "LSTM", *["Conv"] * (weights == QuantType.QUInt8)]
    options = {"weight_type": weights, "per_channel": per_channel, "reduce_range": True}
    quantization.quantize_dynamic(tmp_path / "float.onnx", path, kinds, **options)
    assert {"DynamicQuantizeLinear", "MatMulInteger", "DynamicQuantizeLSTM"} <= set(count_operators(onnx.load(path)))
    check(path, net)


def test_fused_operators_of_onnx_runtime(tmp_path):
    net = Net(5)
    x = net.input(3, 7, 19, names=["batch"])
    weights, zeros = (net.constant(net.rng.integers(-60, 60, shape), np.int8) for shape in [(19, 10), 10])
    scales, bias = net.scales(10, signed=False), net.weights(10)
    contrib = {"domain": "com.microsoft", "shape": (3, 7, 10)}
    first = net.node("DynamicQuantizeMatMul", x, weights, scales, zeros, bias, **contrib)
    bytes_, scale, zero = net.node("DynamicQuantizeLinear", x, results=3)
    second = net.node("MatMulIntegerToFloat", bytes_, weights, scale, scales, zero, zeros, bias, **contrib)
    chosen = net.node("Less", x, net.constant(0.3))
    other = net.constant(net.rng.integers(0, 256, 19), np.uint8), net.constant(0.02), net.constant(9, np.uint8)
    contrib["shape"] = (3, 7, 19)
    mixed = net.node("QLinearWhere", chosen, bytes_, net.constant(0.013), other[2], *other, *other[1:], **contrib)
    model = net.model(first, second, net.node("DequantizeLinear", mixed, *other[1:], **contrib))
    onnx.save(model, tmp_path / "model.onnx")
    check(tmp_path / "model.onnx", net)


def test_weights_and_tables_stay_bytes(tmp_path):
    net = Net()
    table, weights = (net.constant(net.rng.integers(-127, 128, (1000, 1000)), np.int8) for _ in range(2))
    scale = net.constant(0.01)
    rows = net.node("Gather", net.node("DequantizeLinear", table, scale), net.input(value=np.array([3, 999])))
    weights = net.node("DequantizeLinear", weights, net.scales(1000), axis=0)
    path = tmp_path / "model.onnx"
    onnx.save(net.model(net.node("MatMul", rows, net.node("Transpose", weights))), path)
    library = compile_model(path)
    assert library.path.stat().st_size < 1.1 * path.stat().st_size
    np.testing.assert_allclose(library(*net.feeds.values())[0], evaluate(path, net.feeds)[0], atol=0.01)


@pytest.mark.parametrize(
    ("zero", "message"),
    [(np.zeros(3, np.int8), "do not fit"), (np.zeros(5, np.uint8), "input 3 differs in type from its tensor")],
)
def test_zero_point_that_does_not_fit(tmp_path, zero, message):
    net = Net()
    x, weights = net.input(value=np.ones((2, 4), np.uint8)), net.constant(np.ones((4, 5)), np.int8)
    y = net.node("MatMulInteger", x, weights, "", net.constant(zero, zero.dtype), shape=(2, 5), name="product")
    model = net.model(y)
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.INT32
    onnx.save(model, tmp_path / "model.onnx")
    error = refuse("nn-compile", tmp_path / "model.onnx", "-o", tmp_path / "model.so")
    assert "MatMulInteger" in error
    assert message in error


@pytest.mark.parametrize("route", ["identity", "reshape", "clip", "pad", "split", "table", "columns"])
def test_bytes_pass_through_moves(tmp_path, route):
    net = Net()
    scale, zero, scales = net.constant(0.03), net.constant(101, np.uint8), net.scales(300)
    x = net.node("DequantizeLinear", net.node("QuantizeLinear", net.input(4, 1000), scale, zero), scale, zero)
    stored = net.constant(net.rng.integers(-127, 128, (1000, 300)), np.int8)
    if route == "clip":
        stored = net.node("QuantizeLinear", net.weights(1000, 300), scale, net.constant(0, np.int8))
        stored = net.node("Clip", stored, net.constant(-3, np.int8), net.constant(127, np.int8))
    zeros = net.constant(net.rng.integers(-9, 9, 300), np.int8)
    weights = net.node("DequantizeLinear", stored, scales, zeros)
    if route == "identity":
        weights = net.node("Identity", weights)
    elif route == "reshape":
        weights = net.node("Reshape", net.node("Reshape", weights, net.ints([10, 100, 300])), net.ints([1000, 300]))
    elif route == "pad":
        x = net.node("Pad", x, net.ints([1, 0, 2, 0]))
    elif route == "split":
        x = net.node("Split", x, net.ints([1, 3]), results=2)[1]
    if route in ("table", "columns"):
        y = net.node("Gather", weights, net.input(value=np.array([[3, -1], [299, 0]])), axis=int(route == "table"))
    else:
        y = net.node("MatMul", x, weights)
    path = tmp_path / "model.onnx"
    onnx.save(net.model(y), path)
    library, want = compile_model(path), evaluate(path, net.feeds)[0]
    assert library.path.stat().st_size < 500_000
    np.testing.assert_allclose(library(*net.feeds.values())[0], want, atol=1e-5 * np.abs(want).max())
