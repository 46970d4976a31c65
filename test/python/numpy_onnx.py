"""The ONNX operators of the random graphs, in plain NumPy. They compute in the type of their operands.

A parameter has the name of ONNX's attribute and the place of its input, so one function serves every opset.
"""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import as_strided
from onnx import helper, numpy_helper


def along_channels(values, x):
    return values.reshape(-1, *[1] * (x.ndim - 2))


def split_padding(totals, auto_pad):
    """The pads before all axes, and then those after them."""
    small, large = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return small + large if auto_pad == "SAME_UPPER" else large + small


def windows(x, kernel, fill, beyond=None, strides=None, dilations=None, pads=None, auto_pad="NOTSET", ceil_mode=0):
    """A view with the axes batch, channel, taps and places. `fill` is the padding, and `beyond` lies past that."""
    rank, sizes = len(kernel), x.shape[2:]
    strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    if auto_pad.startswith("SAME"):
        totals = [max(0, (n - 1) // s * s + span - n) for n, s, span in zip(sizes, strides, spans, strict=True)]
        pads = split_padding(totals, auto_pad)
    places, whole, padded, inner = [], [], [], []
    for n, stride, span, before, after in zip(sizes, strides, spans, pads[:rank], pads[rank:], strict=True):
        room = before + n + after - span
        if room < 0:
            raise ValueError("the window does not fit")
        last = room // stride
        last += bool(ceil_mode and room % stride and (last + 1) * stride < before + n)
        places.append(last + 1)
        whole.append(max(room, last * stride) + span)
        padded.append(slice(room + span))
        inner.append(slice(before, before + n))
    if tuple(whole) != sizes:
        source, x = x, np.full((*x.shape[:2], *whole), fill if beyond is None else beyond, x.dtype)
        x[..., *padded] = fill
        x[..., *inner] = source
    steps = [step * factor for step, factor in zip(x.strides[2:] * 2, [*dilations, *strides], strict=True)]
    return as_strided(x, (*x.shape[:2], *kernel, *places), (*x.strides[:2], *steps))


def conv(x, w, bias=None, group=1, kernel_shape=None, **window):
    taps = windows(x, w.shape[2:], 0, **window)
    places = taps.shape[x.ndim :]
    y = w.reshape(group, len(w) // group, -1) @ taps.reshape(len(x), group, -1, math.prod(places))
    y = y.reshape(len(x), len(w), *places)
    return y if bias is None else y + along_channels(bias, y)


def conv_transpose(x, w, bias=None, group=1, kernel_shape=None, auto_pad="NOTSET", **window):
    sizes, kernel, rank = x.shape[2:], w.shape[2:], x.ndim - 2
    strides, dilations = window.get("strides", [1] * rank), window.get("dilations", [1] * rank)
    pads, extra = window.get("pads", [0] * 2 * rank), window.get("output_padding", [0] * rank)
    axes = list(zip(sizes, strides, dilations, strict=True))
    whole = [(n - 1) * s + (k - 1) * d + 1 + e for (n, s, d), k, e in zip(axes, kernel, extra, strict=True)]
    if auto_pad.startswith("SAME"):
        pads = split_padding([size - n * s for size, (n, s, _) in zip(whole, axes, strict=True)], auto_pad)
    depth = len(w) // group
    terms = w.reshape(group, depth, -1).swapaxes(1, 2) @ x.reshape(len(x), group, depth, -1)
    terms = terms.reshape(len(x), -1, *kernel, *sizes)
    y = np.zeros((*terms.shape[:2], *whole), x.dtype)
    for tap in np.ndindex(kernel):
        reached = (slice(t * d, t * d + (n - 1) * s + 1, s) for t, (n, s, d) in zip(tap, axes, strict=True))
        y[..., *reached] += terms[:, :, *tap]
    y = y[..., *(slice(pads[i], whole[i] - pads[rank + i]) for i in range(rank))]
    return y if bias is None else y + along_channels(bias, y)


def spatial(x):
    return tuple(range(2, x.ndim))


def max_pool(x, kernel_shape, **window):
    return windows(x, kernel_shape, -np.inf, **window).max(spatial(x))


def average_pool(x, kernel_shape, count_include_pad=0, **window):
    counts = windows(np.ones_like(x[:1, :1]), kernel_shape, count_include_pad, 0, **window).sum(spatial(x))
    return windows(x, kernel_shape, 0, **window).sum(spatial(x)) / counts


def batch_norm(x, gamma, beta, mean, variance, epsilon=1e-5, momentum=None):
    scale = gamma / np.sqrt(variance + float(np.float32(epsilon)))
    return (x - along_channels(mean, x)) * along_channels(scale, x) + along_channels(beta, x)


def instance_norm(x, gamma, beta, epsilon=1e-5):
    normal = (x - x.mean(spatial(x), keepdims=True)) / np.sqrt(x.var(spatial(x), keepdims=True) + epsilon)
    return normal * along_channels(gamma, x) + along_channels(beta, x)


def gemm(a, b, c=None, alpha=1.0, beta=1.0, transA=0, transB=0):
    y = alpha * ((a.T if transA else a) @ (b.T if transB else b))
    return y if c is None or beta == 0 else y + beta * c


def reduction(function):
    def reduce(x, axes=None, keepdims=1):
        return function(x, None if axes is None else tuple(axes), keepdims=bool(keepdims))

    return reduce


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def pad(x, pads, value=0, mode="constant"):
    pairs = list(zip(pads[: x.ndim], pads[x.ndim :], strict=True))
    x = x[*(slice(max(-a, 0), n - max(-b, 0)) for n, (a, b) in zip(x.shape, pairs, strict=True))]
    return np.pad(x, np.maximum(pairs, 0), mode, **({"constant_values": value} if mode == "constant" else {}))


def strided_slice(x, starts, ends, axes=None, steps=None):
    index = [slice(None)] * x.ndim
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        index[i if axes is None else axes[i]] = slice(start, end, None if steps is None else steps[i])
    return x[*index]


def reshape(x, shape, allowzero=0):
    return x.reshape([x.shape[axis] if size == 0 and not allowzero else size for axis, size in enumerate(shape)])


OPERATORS = {
    "Abs": np.abs,
    "Add": np.add,
    "AveragePool": average_pool,
    "BatchNormalization": batch_norm,
    "Cast": lambda x, to: x.astype(helper.tensor_dtype_to_np_dtype(to)),
    "Clip": lambda x, low=None, high=None: np.clip(x, low, high),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Constant": lambda value: numpy_helper.to_array(value),
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "DequantizeLinear": lambda x, scale: x * scale,
    "Div": np.divide,
    "Dropout": lambda x: x,
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "Gemm": gemm,
    "GlobalAveragePool": lambda x: x.mean(spatial(x), keepdims=True),
    "GlobalMaxPool": lambda x: x.max(spatial(x), keepdims=True),
    "Identity": lambda x: x,
    "InstanceNormalization": instance_norm,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x < 0, x * float(np.float32(alpha)), x),
    "MatMul": np.matmul,
    "Max": lambda *terms: functools.reduce(np.maximum, terms),
    "MaxPool": max_pool,
    "Mean": lambda *terms: sum(terms) / len(terms),
    "Min": lambda *terms: functools.reduce(np.minimum, terms),
    "Mul": np.multiply,
    "Neg": np.negative,
    "PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
    "Pad": pad,
    "ReduceMax": reduction(np.max),
    "ReduceMean": reduction(np.mean),
    "ReduceMin": reduction(np.min),
    "ReduceSum": reduction(np.sum),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": reshape,
    "Shape": lambda x: np.array(x.shape),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Slice": strided_slice,
    "Softmax": softmax,
    "Split": lambda x, split, axis=0: np.split(x, np.cumsum(split)[:-1], axis),
    "Squeeze": lambda x, axes: x.squeeze(tuple(axes)),
    "Sub": np.subtract,
    "Sum": lambda *terms: sum(terms),
    "Tanh": np.tanh,
    "Transpose": lambda x, perm=None: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
}

# These only choose among their operands' elements, or list sizes.
MOVES = {
    "Abs",
    "Cast",
    "Clip",
    "Concat",
    "Constant",
    "Dropout",
    "Flatten",
    "Gather",
    "GlobalMaxPool",
    "Identity",
    "Max",
}
MOVES |= {"MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape", "Shape", "Slice", "Split"}
MOVES |= {"Squeeze", "Transpose", "Unsqueeze"}


def is_float(values):
    return values.dtype.kind not in "iub"


def apply(kind, operands, attributes):
    """The list of results."""
    results = OPERATORS[kind](*operands, **attributes)
    return results if isinstance(results, list) else [np.asarray(results)]


def read_attributes(node):
    values = ((attribute.name, helper.get_attribute_value(attribute)) for attribute in node.attribute)
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values}
