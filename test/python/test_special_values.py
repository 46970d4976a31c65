"""Operators at the ends of their ranges, against their definitions in f64 or in Python's integers.

The nodes of a group share a model. It runs compiled, with its inputs given, and evaluated, with them as constants.
"""

import itertools
import math

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from running import needs_codegen, needs_onnx, nn_run

pytestmark = [needs_onnx, needs_codegen]
INF, NAN = np.inf, np.nan
FLOATS = np.float16, np.float32, np.float64
TOLERANCES = {np.float16: 1e-3, np.float32: 2e-6, np.float64: 1e-14}
erfc = np.vectorize(math.erfc)


class Nodes:
    def __init__(self):
        self.nodes, self.data, self.parameters, self.expected = [], {}, {}, {}

    def add(self, kind, data, want, parameters=(), rtol=None, atol=0, signed_zeros=False, **attributes):
        """`parameters` are the further inputs that are always constant."""
        name = f"{kind}{len(self.nodes)}"
        names = [f"{name}.in{i}" for i in range(len(data))]
        self.data |= zip(names, map(np.asarray, data), strict=True)
        for value in parameters:
            names.append("" if value is None else f"{name}.in{len(names)}")
            if value is not None:
                self.parameters[names[-1]] = np.asarray(value)
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        self.expected[name] = np.asarray(want), rtol, atol, signed_zeros

    def add_formula(self, kind, x, formula, parameters=(), **settings):
        self.add(kind, [x], np.asarray(formula(x.astype(np.float64))).astype(x.dtype), parameters, **settings)

    def run(self, path, compiled):
        inputs, constants = (self.data, self.parameters) if compiled else ({}, self.data | self.parameters)
        graph = helper.make_graph(
            self.nodes,
            "main",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
                for name, value in inputs.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in self.expected],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 28)], ir_version=10), path)
        return nn_run(path, inputs.values(), len(self.expected), "--threads=1", "--no-winograd")


def find_difference(got, want, rtol, atol, signed_zeros):
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"{got.dtype}{got.shape}, not {want.dtype}{want.shape}"
    bad = got != want
    if want.dtype.kind == "f":
        rtol = TOLERANCES[want.dtype.type] if rtol is None else rtol
        # Subnormal results have few digits, and the compiled exp gives 0 for them.
        floor = np.finfo(want.dtype).smallest_subnormal if want.dtype == np.float16 else np.finfo(want.dtype).tiny
        bad = ~np.isclose(got.astype(np.float64), want.astype(np.float64), rtol, atol + float(floor), equal_nan=True)
        bad |= signed_zeros & (want == 0) & (np.signbit(got) != np.signbit(want))
    return f"{want.dtype} at {np.argwhere(bad)[:4].tolist()}: {got[bad][:4]}, not {want[bad][:4]}" if bad.any() else ""


def span(dtype):
    sizes = [0, 1e-30, 1e-10, 1e-7, 1e-4, 0.01, 0.3, 1, 1.001, 2.9, 5, 20, 80, 300, 1e4, 3e8, 1e20, 1e200]
    sizes = np.array([*sizes, np.finfo(dtype).max, INF]).astype(dtype)
    return np.concatenate([sizes, -sizes, np.array([NAN], dtype)])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def functions(n):
    for dtype in FLOATS:
        x = span(dtype)
        for kind, formula in {"Asinh": np.arcsinh, "Atanh": np.arctanh, "Sinh": np.sinh, "Tanh": np.tanh}.items():
            n.add_formula(kind, x, formula, signed_zeros=kind == "Asinh")
        for kind, formula in {"Acosh": np.arccosh, "Cosh": np.cosh, "Sign": np.sign, "Sigmoid": sigmoid}.items():
            n.add_formula(kind, x, formula)
        n.add_formula("Acosh", 1 + np.finfo(dtype).eps * np.arange(9, dtype=dtype), np.arccosh)
        n.add_formula("Erf", x, np.vectorize(math.erf))


def activations(n):
    alpha, gamma = 1.67326319217681884765625, 1.05070102214813232421875
    for dtype in FLOATS:
        x = span(dtype)
        n.add_formula("Elu", x, lambda x: np.where(x < 0, 2 * np.expm1(x), x), alpha=2.0)
        n.add_formula("Selu", x, lambda x: gamma * np.where(x < 0, alpha * np.expm1(x), x))
        n.add_formula("Celu", x, lambda x: np.where(x < 0, 4 * np.expm1(x / 4), x), alpha=4.0)
        n.add_formula("Celu", x, lambda x: np.where(x < 0, -4 * np.expm1(x / -4), x), alpha=-4.0)
        n.add_formula("Softplus", x, lambda x: np.logaddexp(x, 0))
        n.add_formula("Mish", x, lambda x: x * np.tanh(np.logaddexp(x, 0)))
        n.add_formula("Swish", x, lambda x: x * sigmoid(x))
        n.add_formula("HardSwish", np.array([-3, -2.5, 1e-4, 3, 6e4], dtype), lambda x: x * np.clip(x / 6 + 0.5, 0, 1))
        n.add_formula(
            "Gelu",
            x,
            lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
            rtol=4 * TOLERANCES[dtype],
            approximate="tanh",
        )
        # 1 + erf has an absolute error, which must not grow with x.
        n.add_formula("Gelu", x, lambda x: x / 2 * erfc(-x / math.sqrt(2)), atol=1e-15 if dtype == np.float64 else 1e-6)


def arithmetic(n):
    for dtype in FLOATS:
        values = [0.0, -0.0, 3, -3, 6, -6, 7.5, -7.5, INF, -INF, NAN]
        a, b = np.array(list(itertools.product(values, values)), dtype).T
        n.add("Mod", [a, b], np.mod(a, b), signed_zeros=True)
        n.add("Mod", [a, b], np.fmod(a, b), signed_zeros=True, fmod=1)
        n.add("Pow", [a, b], np.power(a.astype(np.float64), b).astype(dtype), signed_zeros=True)
        n.add("Max", [a, b], np.maximum(a, b))
        n.add("Min", [a, b], np.minimum(a, b))
    n.add("Mean", [np.float16([6e4, 1])] * 3, np.float16([6e4, 1]))


def long_integers(n):
    top, odd = 2**63 - 1, 2**60 + 1
    powers = [(3, 39), (-3, 39), (7, 22), (odd, 1), (top, 1), (-2, 63), (0, 0), (0, 5), (-1, odd), (-1, odd + 1)]
    base, exponent = np.array(powers).T
    n.add("Pow", [base, exponent], [x**y if abs(x) > 1 else x ** min(y, 2 + y % 2) for x, y in powers])
    n.add("Pow", [[-1, 1, 2], [-3, -3, -1]], [-1, 1, 0])
    n.add("Pow", [[3, 16, 5], np.float32([39, 0.5, 1.5])], [3**39, 4, 11])
    rows = [[odd, odd + 2, odd + 4], [top, top, top], [-odd, -odd, -odd - 2], [6, -1, 0], [-6, 1, 0], [2, 2, 2]]
    n.add("ReduceMean", [rows], [odd + 2, top, -odd, 1, -1, 2], [[1]], keepdims=0)
    n.add("Shrink", [[odd, -odd, 1]], [odd - 2, 2 - odd, 0], bias=2.0, lambd=1.5)
    x = np.array([odd, -odd, top, -top - 1, 0, 2**32])
    n.add("Sign", [x], np.sign(x))
    n.add("Abs", [x], np.abs(x))
    n.add("Mod", [x, -7], x % -7)
    n.add("Div", [x[:3], 3], [odd // 3, -(odd // 3), top // 3])
    n.add("Clip", [x], x.clip(-odd + 1, odd + 2), [-odd + 1, odd + 2])
    n.add("Clip", [x], x)
    n.add("Equal", [x, odd + 1], x == odd + 1)
    n.add("ArgMax", [[odd, odd + 1, odd]], [1])
    n.add("CumSum", [[odd, 1, 1]], [odd, odd + 1, odd + 2], [0])
    n.add("Pad", [[1]], [odd, 1], [[1, 0], odd])
    n.add("Cast", [x], x != 0, to=TensorProto.BOOL)
    n.add("Cast", [x], x.astype(np.uint64), to=TensorProto.UINT64)
    n.add("Cast", [x], x.astype(np.int32), to=TensorProto.INT32)
    n.add("Cast", [np.uint64([2**64 - 1])], np.float32([2**64]), to=TensorProto.FLOAT)
    # Just past a tie, by less than an f64 can tell.
    near_tie, above = 2**60 + 2**36 + 1, 2**60 + 2**37
    n.add("Cast", [[near_tie, -near_tie, 3]], np.float32([above, -above, 3]), rtol=0, to=TensorProto.FLOAT)
    n.add("Cast", [np.float32([NAN, INF, -1e30, -2.9])], [0, top, -top - 1, -2], to=TensorProto.INT64)
    for bounds in (odd, odd + 5, 1), (odd + 6, odd, -4), (-top, top, 2**62), (top, -top, -top - 1), (odd + 1, odd, 1):
        n.add("Range", [], np.array(range(*bounds), np.int64), bounds)


def reductions(n):
    for dtype in FLOATS:
        large, small = np.finfo(dtype).max / 8, np.finfo(dtype).tiny * 8
        x = np.array([[3, -4], [large, large], [small, -small], [0, 0], [INF, 1], [NAN, 1], [large, 1]], dtype)
        lengths = np.hypot(*x.astype(np.float64).T)[:, None]
        n.add("ReduceL2", [x], lengths.astype(dtype), [[1]])
        n.add("ReduceL2", [x], lengths[:, 0].astype(dtype), [[1]], keepdims=0)
        n.add("LpNormalization", [x], (x / np.where(lengths == 0, 1, lengths)).astype(dtype))
        x = np.array([[0, -9], [-30, 0], [large, large], [-INF, -INF], [INF, 1], [NAN, 1], [-INF, 2]], dtype)
        n.add_formula("ReduceLogSumExp", x, lambda x: np.logaddexp(*x.T), [[1]], keepdims=0)
        n.add_formula("LogSoftmax", x[[0, 1, 2, 6]], lambda x: -np.logaddexp(0, x[:, ::-1] - x))
        x = np.ones((3, 37), dtype)
        x[0, 0], x[1, 20], x[2, 36] = NAN, NAN, NAN
        for kind in "ReduceMax", "ReduceMin":
            n.add(kind, [x], np.full((3, 1), NAN, dtype), [[1]])
        for kind in "ArgMax", "ArgMin":
            n.add(kind, [x], [0, 20, 36], axis=1, keepdims=0)
    n.add_formula("Softmax", np.zeros(2**17, np.float16), lambda x: x + 2.0**-17, rtol=0)
    for dtype in np.float16, np.float32:
        n.add_formula("CumSum", np.full(2**17, 0.1, dtype), np.cumsum, [0])


def norms_at_large_means(n):
    noise = np.random.default_rng(0).normal(size=(2, 3, 40))
    x = (noise * [[0.01], [1], [0]] + [[1000], [-2], [255.3]]).astype(np.float32)
    gamma, beta, mean, variance = np.float32([[2, -1, 3], [0.3, 0.2, -0.1], [1000, -2, 255.3], [1e-4, 1, 0]])
    scale = gamma / np.sqrt(variance.astype(np.float64) + np.float32(1e-5))
    n.add_formula(
        "BatchNormalization",
        x,
        lambda x: (x - mean[:, None]) * scale[:, None] + beta[:, None],
        [gamma, beta, mean, variance],
        atol=1e-6,
    )

    def normalize(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    # The mean is rounded to f32, as the elements are.
    x = (noise + 1000).astype(np.float32)
    n.add_formula("LayerNormalization", x, normalize, [np.ones(40, np.float32)], atol=3e-4)
    n.add_formula("InstanceNormalization", x, normalize, [np.ones(3, np.float32), np.zeros(3, np.float32)], atol=3e-4)


def quantization(n):
    for dtype, precision in itertools.product([np.float16, np.float32], [None, np.float16, np.float32]):
        scale, division = dtype(1.1), precision or dtype
        x = np.append((np.arange(-130, 130) + 0.5) * scale, [INF, -INF]).astype(dtype)
        want = (np.rint(x.astype(division) / division(scale)).astype(np.float64) + 3).clip(-128, 127).astype(np.int8)
        given = {"precision": helper.np_dtype_to_tensor_dtype(np.dtype(precision))} if precision else {}
        n.add("QuantizeLinear", [x], want, [scale, np.int8(3)], **given)


def movement(n):
    empty = np.zeros((3, 0), np.float32)
    n.add("Reshape", [empty], np.zeros((3, 0, 7), np.float32), [[0, 0, 7]])
    n.add("Reshape", [empty], np.zeros((3, 0), np.float32), [[0, -1]])
    n.add("Reshape", [empty], np.zeros((0, 5), np.float32), [[0, 5]], allowzero=1)
    corners = {"coordinate_transformation_mode": "align_corners"}
    x = np.float32([1, 3, INF, 5])
    n.add("Resize", [x], np.float32([1, 2, 3, INF, INF, INF, 5]), [None, None, [7]], mode="linear", **corners)
    x = np.float32([1, INF, 3, -INF, INF])
    n.add("Resize", [x], x[::2], [None, None, [3]], mode="cubic", **corners)
    n.add("Resize", [np.full(7, 2047, np.float16)], np.full(23, 2047, np.float16), [None, None, [23]], 0, mode="cubic")


def spread(x, weights, bias, strides, dilations, pads, output_padding, group):
    """Adds each tap's products where they belong, so that no other product is made."""
    sizes, kernel = np.array(x.shape[2:]), np.array(weights.shape[2:])
    whole = (sizes - 1) * strides + (kernel - 1) * dilations + 1 + output_padding
    y = np.zeros((len(x), len(bias), *whole)) + bias.reshape(-1, *[1] * len(sizes))
    for channel, output, *tap in np.ndindex(weights.shape):
        starts = np.multiply(tap, dilations)
        places = map(slice, starts, starts + (sizes - 1) * strides + 1, strides)
        target = channel // (len(weights) // group) * weights.shape[1] + output
        y[:, target, *places] += x[:, channel].astype(np.float64) * weights[channel, output, *tap]
    return y[:, :, *map(slice, pads[: len(sizes)], whole - pads[len(sizes) :])].astype(x.dtype)


def transposed_convolutions(n):
    rng = np.random.default_rng(0)
    for kernel, strides, dilations, pads, output_padding, group in [
        ([3, 3], [2, 2], [1, 1], [1, 1, 1, 1], [1, 1], 1),
        ([4, 5], [2, 3], [1, 1], [3, 4, 0, 1], [0, 2], 2),
        ([1, 2], [2, 3], [1, 1], [0, 0, 0, 0], [1, 0], 1),
        ([3, 3], [2, 1], [2, 2], [2, 0, 5, 1], [0, 0], 4),
        ([5], [3], [2], [7, 6], [0], 1),
        ([4], [6], [4], [0, 0], [3], 2),
        ([3, 2, 3], [2, 2, 2], [1, 1, 1], [0, 1, 0, 1, 0, 0], [0, 0, 0], 1),
    ]:
        x = rng.normal(size=(2, 4, *[5, 4, 3][: len(kernel)])).astype(np.float32)
        x[0, 1, *[2] * len(kernel)] = INF
        x[1, 2, *[1] * len(kernel)] = NAN
        weights = rng.normal(size=(4, 3, *kernel)).astype(np.float32)
        if len(kernel) == 1:
            weights[0, 0, 1] = INF
        bias = rng.normal(size=3 * group).astype(np.float32)
        settings = {"strides": strides, "dilations": dilations, "pads": pads, "output_padding": output_padding}
        want = spread(x, weights, bias, group=group, **settings)
        n.add("ConvTranspose", [x], want, [weights, bias], atol=1e-5, group=group, **settings)


GROUPS = [functions, activations, arithmetic, long_integers, reductions, norms_at_large_means, quantization, movement]
GROUPS += [transposed_convolutions]


@pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "evaluated"])
@pytest.mark.parametrize("group", GROUPS)
def test_values(group, compiled, tmp_path):
    nodes = Nodes()
    with np.errstate(all="ignore"):
        group(nodes)
        results = zip(nodes.expected.items(), nodes.run(tmp_path / "m.onnx", compiled), strict=True)
        wrong = [f"{name}: {why}" for (name, want), got in results if (why := find_difference(got, *want))]
    assert not wrong, "\n".join(wrong)
