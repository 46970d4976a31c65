"""Random int8 layers with extreme weights, zero points and odd sizes. Their sums must match NumPy's bit for bit."""

import itertools
import subprocess

import numpy as np
import onnx
import pytest
from library import compile_model
from onnx_support import Net, needs_onnx
from processors import FLAGS, X86, run_on_x86, run_portably, run_under_qemu, succeed
from running import needs_codegen, seeds

pytestmark = [needs_codegen, needs_onnx]


def draw_bytes(rng, shape, dtype):
    """Often nothing but the ends of the range, whose pairs saturate an i16."""
    limits = np.iinfo(dtype)
    if rng.random() < 0.5:
        return rng.choice([limits.min, limits.max], shape, p=rng.permutation([0.1, 0.9])).astype(dtype)
    return rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


def draw_weights(rng, shape, dtype):
    """Sometimes as a quantizer leaves them: small but for a few, so that most of their sums fit into an i16."""
    weights = draw_bytes(rng, shape, dtype)
    if rng.random() < 0.5:
        return weights
    small = rng.integers(-rng.choice([20, 55]), 30, shape) + 128 * (dtype == np.uint8)
    return np.where(rng.random(shape) < 0.004, weights, small).astype(dtype)


def convolve(x, w, groups, strides, dilations, pads):
    axes = x.ndim - 2
    x = np.pad(x, [(0, 0), (0, 0), *zip(pads[:axes], pads[axes:], strict=True)])
    reaches = [(k - 1) * d + 1 for k, d in zip(w.shape[2:], dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(x, reaches, range(2, x.ndim))
    windows = windows[..., *(slice(None, None, step) for step in (*strides, *dilations))]
    sizes = windows.shape[2 : 2 + axes]
    windows = windows.reshape(len(x), groups, w.shape[1], np.prod(sizes), np.prod(w.shape[2:]))
    filters = w.reshape(groups, len(w) // groups, w.shape[1], -1)
    return np.einsum("ngcpk,gfck->ngfp", windows, filters).reshape(len(x), len(w), *sizes)


class Layers:
    """A model of independent layers. Each has its input's shape for a given length, and its own formula."""

    def __init__(self, seed, dynamic):
        self.net, self.dynamic = Net(seed), dynamic
        self.rng = self.net.rng
        self.shapes, self.formulas, self.outputs = {}, [], []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def operands(self, shape, varies, weight_shape, zero_shape):
        """The names of the input, the weights and their zero points, and what gives both less their zero points."""
        rng, net = self.rng, self.net
        input_type, weight_type = self.pick(np.uint8, np.uint8, np.int8), self.pick(np.int8, np.int8, np.uint8)
        names = ["length" if self.dynamic and axis == varies else None for axis in range(len(shape))]
        x = net.input(value=draw_bytes(rng, shape, input_type), names=names)
        self.shapes[x] = lambda length: [length if name else size for name, size in zip(names, shape, strict=True)]
        weights = draw_weights(rng, weight_shape, weight_type)
        input_zero = draw_bytes(rng, (), input_type) * input_type(rng.random() < 0.6)
        weight_zero = draw_bytes(rng, self.pick((), zero_shape), weight_type) * weight_type(rng.random() < 0.4)
        stored = [net.constant(value, value.dtype) for value in (weights, input_zero, weight_zero)]
        centered = weights.astype(np.int64) - weight_zero.reshape(-1, *[1] * (weights.ndim - 1) * (weights.ndim > 2))
        return [x, *stored], lambda feeds: (feeds[x].astype(np.int64) - input_zero, centered)

    def conv(self, groups, channels, filters, kernel):
        axes = len(kernel)
        strides, dilations = ([self.pick(1, 1, 2) for _ in kernel] for _ in range(2))
        pads = [self.pick(0, (k - 1) * d // 2, 2) for _ in range(2) for k, d in zip(kernel, dilations, strict=True)]
        pads[axes - 1] = max(pads[axes - 1], (kernel[-1] - 1) * dilations[-1] - pads[-1])
        sizes = [(k - 1) * d + int(self.rng.integers(1, 4)) for k, d in zip(kernel, dilations, strict=True)]
        shape = [self.pick(1, 2), groups * channels, *sizes[:-1], self.pick(5, 13, 29)]
        inputs, center = self.operands(shape, axes + 1, (groups * filters, channels, *kernel), groups * filters)
        settings = {"group": groups, "strides": strides, "dilations": dilations, "pads": pads}
        self.outputs.append(self.net.node("ConvInteger", *inputs, **settings))
        self.formulas.append(lambda feeds: convolve(*center(feeds), groups, strides, dilations, pads))

    def matmul(self, rows, depth, columns):
        inputs, center = self.operands([*rows, depth], len(rows) - 1, (depth, columns), columns)
        self.outputs.append(self.net.node("MatMulInteger", *inputs))
        self.formulas.append(lambda feeds: np.matmul(*center(feeds)))

    def expect(self, feeds):
        return [formula(feeds).astype(np.int32) for formula in self.formulas]


def build(seed, folder, dynamic=False):
    layers = Layers(seed, dynamic)
    pick = layers.pick
    layers.conv(1, pick(1, 2, 3), pick(8, 19, 35), (3, pick(3, 5)))
    layers.conv(1, pick(5, 6, 7, 16, 33), pick(4, 17, 40), pick((3, 3), (2, 3), (5,)))
    layers.conv(1, pick(9, 24, 67), pick(3, 21, 70), (1, 1))
    layers.conv(pick(5, 19, 32), 1, pick(1, 1, 2), pick((3, 3), (5, 5), (7,)))
    layers.conv(pick(2, 3), pick(2, 4, 8, 11), pick(2, 4, 8, 13), (3, 3))
    layers.conv(pick(1, 2), pick(64, 97, 132), pick(16, 43), pick((3, 3), (3, 3), (3,)))
    layers.matmul(pick((1,), (23,)), pick(64, 132, 520), pick(4, 45))
    layers.matmul(pick((1,), (7,), (2, 13)), pick(1, 30, 131, 1027), pick(1, 9, 50))
    onnx.save(layers.net.model(*layers.outputs), folder / "model.onnx")
    return layers, folder / "model.onnx"


def check(outputs, expected):
    for number, (got, want) in enumerate(zip(outputs, expected, strict=True)):
        np.testing.assert_array_equal(got, want, strict=True, err_msg=f"layer {number}")


@pytest.fixture(params=seeds("NN_INTEGER_SEEDS", 2))
def problem(request, tmp_path):
    layers, source = build(request.param, tmp_path)
    return source, list(layers.net.feeds.values()), layers.expect(layers.net.feeds)


@pytest.mark.parametrize("cpu", [name for name in X86 if "bf16" not in name])
def test_x86(problem, cpu):
    source, feeds, expected = problem
    check(run_on_x86(source, cpu, feeds), expected)


@pytest.mark.parametrize("cpu", ["neon", "neon+dotprod", "neon+i8mm"])
def test_arm(problem, cpu):
    source, feeds, expected = problem
    check(run_under_qemu(source, feeds, expected, f"--cpu={cpu}"), expected)


@pytest.mark.parametrize("cpu", ["avx2+vnni", "avx512", "avx512+vnni"])
def test_tiles_and_packing_of_other_processors(problem, cpu):
    source, feeds, expected = problem
    check(run_portably(source, f"cpu={cpu}", feeds, expected), expected)


@pytest.mark.parametrize("seed", seeds("NN_INTEGER_SEEDS", 3))
def test_one_library_serves_every_size(seed, tmp_path):
    layers, source = build(100 + seed, tmp_path, dynamic=True)
    model = compile_model(source, threads=2)
    for length in [1, 2, 5, 6, 7, 12, 13, 31, 3]:
        types = (value.dtype for value in layers.net.feeds.values())
        pairs = zip(layers.shapes.items(), types, strict=True)
        feeds = {name: draw_bytes(layers.rng, shape(length), dtype) for (name, shape), dtype in pairs}
        check(model(*feeds.values()), layers.expect(feeds))


def test_reference_evaluator(problem, tmp_path):
    """With constant inputs, the pipeline evaluates the layers instead of compiling them."""
    source, feeds, expected = problem
    model = onnx.load(source)
    pairs = zip(feeds, model.graph.input, strict=True)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(feed, info.name) for feed, info in pairs)
    del model.graph.input[:]
    onnx.save(model, source)
    text = succeed("nn-opt", "--nn-linalg-pipeline", input=succeed("nn-translate", "--import-onnx", source))
    assert "arith.muli" not in text
    check(compile_model(source)(), expected)


@pytest.mark.parametrize(
    ("cpu", "instruction"), [("avx2", "vpmaddwd"), ("avx2+vnni", "vpdpbusd"), ("cascadelake", "vpdpbusd")]
)
def test_instructions(tmp_path, cpu, instruction):
    _, source = build(0, tmp_path)
    succeed("nn-compile", source, f"--cpu={cpu}", "--target=x86_64-linux-gnu", "-o", tmp_path / "model.o")
    code = subprocess.check_output(["llvm-objdump-22", "-d", tmp_path / "model.o"], text=True)
    assert instruction in code
    assert "vpdpbusds" not in code


def make_hard_layer(rng, kind):
    """The weights, and the settings of their convolution."""
    if kind.startswith("span"):
        shape, bound = ((27, 260, 1, 1), 64) if kind == "span = 1" else ((38, 100, 2, 1), 32)
        weights = rng.choice([-bound, bound], shape)
        for place in rng.integers(shape, size=(2, 4)):
            weights[place[0], place[1] : place[1] + 8] = rng.choice([-128, 127])
        return weights, {"group": 1 + (kind == "span = 2"), "strides": [3, 3]}
    # With 129 channels, the sums outgrow the 26 bits that the largest patch leaves.
    channels = 129 if kind == "height = 2" else 111
    weights = rng.choice([-128, 127], (43, channels, 3, 3))
    weights[:2] = np.reshape([-128, 127], (2, 1, 1, 1))
    return weights, {"group": 1, "strides": [1, 1]}


@pytest.mark.parametrize("kind", ["span = 1", "span = 2", "height = 4, width = 4", "height = 2"])
def test_narrow_sums_are_exact_at_their_limits(tmp_path, kind):
    net = Net()
    weights, settings = make_hard_layer(net.rng, kind)
    data = net.rng.choice([0, 255], (3, weights.shape[1] * settings["group"], 22, 23)).astype(np.uint8)
    data[0], data[1] = 255, data[1, 0]
    pads, source = [1, 0, 0, 0], tmp_path / "model.onnx"
    sums = net.node("ConvInteger", net.input(value=data), net.constant(weights, np.int8), pads=pads, **settings)
    onnx.save(net.model(sums), source)
    passes = ["--cpu-attach-target=cpu=avx2", "--convert-linalg-to-cpu", "--cpu-prepare-dot-products"]
    text = succeed("nn-translate", "--import-onnx", source)
    assert kind in succeed("nn-opt", "--nn-linalg-pipeline", *passes, "--cpu-select-schedule", input=text)
    expected = [convolve(data.astype(np.int64), weights, *settings.values(), [1, 1], pads).astype(np.int32)]
    check(run_portably(source, "cpu=avx512", [data], expected), expected)
    for cpu in ("avx2", "avx512"):
        if X86[cpu] <= FLAGS:
            check(run_on_x86(source, cpu, [data]), expected)


@pytest.mark.parametrize(("channels", "kernel", "stride"), [(3, (7, 7), 2), (1, (3, 4), 1), (3, (5,), 6)])
def test_taps_of_a_first_layer_share_steps(tmp_path, channels, kernel, stride):
    net = Net()
    weights = net.rng.choice([-128, 127], (19, channels, *kernel))
    data = draw_bytes(net.rng, (2, channels, *[23] * len(kernel)), np.uint8)
    ones, strides = [1] * len(kernel), [stride] * len(kernel)
    inputs = net.input(value=data), net.constant(weights, np.int8), net.constant(7, np.uint8)
    onnx.save(net.model(net.node("ConvInteger", *inputs, strides=strides, pads=ones * 2)), tmp_path / "model.onnx")
    expected = convolve(data.astype(np.int64) - 7, weights, 1, strides, ones, ones * 2)
    check(compile_model(tmp_path / "model.onnx")(data), [expected.astype(np.int32)])


@pytest.mark.parametrize("zero", [np.uint8(0), np.uint8(121), np.int8(-3)])
def test_quantizers_round_to_even_and_clamp(tmp_path, zero):
    net = Net()
    data = np.concatenate([np.arange(-300, 300, 0.25), [1e10, -1e10, np.inf, -np.inf, np.nan]]).astype(np.float32)
    parameters = net.constant(1), net.constant(zero, zero.dtype)
    steps = net.node("QuantizeLinear", net.input(value=data), *parameters)
    onnx.save(net.model(steps, net.node("DequantizeLinear", steps, *parameters)), tmp_path / "model.onnx")
    limits = np.iinfo(zero.dtype)
    levels = np.nan_to_num(np.clip(np.round(data) + zero, limits.min, limits.max))
    expected = [levels.astype(zero.dtype), levels - zero]
    check(compile_model(tmp_path / "model.onnx")(data), expected)
    check(run_under_qemu(tmp_path / "model.onnx", [data], expected), expected)


def test_arm_library_refuses_a_processor_without_its_instructions(tmp_path):
    layers, source = build(0, tmp_path)
    feeds, expected = list(layers.net.feeds.values()), layers.expect(layers.net.feeds)
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run_under_qemu(source, feeds, expected, "--cpu=neon+dotprod", emulated="cortex-a53")
    assert failure.value.returncode == 1


@pytest.mark.parametrize(("mode", "stride"), list(itertools.product(["SAME_UPPER", "SAME_LOWER"], [1, 2])))
def test_same_padding_holds_the_zero_point(tmp_path, mode, stride):
    net = Net()
    weights = draw_bytes(net.rng, (5, 6, 4), np.int8)
    x = net.input(value=np.zeros((1, 6, 9), np.uint8), names=[None, None, "length"])
    inputs = x, net.constant(weights, np.int8), net.constant(201, np.uint8)
    onnx.save(net.model(net.node("ConvInteger", *inputs, auto_pad=mode, strides=[stride])), tmp_path / "model.onnx")
    model = compile_model(tmp_path / "model.onnx")
    for length in [1, 8, 9, 30]:
        data = draw_bytes(net.rng, (1, 6, length), np.uint8)
        total = (-(-length // stride) - 1) * stride + 4 - length
        pads = [total // 2, total - total // 2][:: 1 if mode == "SAME_UPPER" else -1]
        expected = convolve(data.astype(np.int64) - 201, weights.astype(np.int64), 1, [stride], [1], pads)
        check(model(data), [expected.astype(np.int32)])
