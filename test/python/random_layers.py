"""Random ONNX graphs with odd sizes. ONNX Runtime runs each node as it is added."""

from dataclasses import dataclass

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper

SMOOTH = "Relu Sigmoid Tanh Softplus Softsign HardSwish HardSigmoid Elu Selu Erf LeakyRelu Abs Neg Sin Mish Gelu"
REDUCTIONS = "ReduceMean ReduceSum ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp"
# These round nothing, so comparing or sorting their results gives one right answer.
EXACT = "Relu Abs Neg Transpose Reshape Concat Split Slice Pad Gather GatherElements GatherND Expand Tile MaxPool "
EXACT += "Where Max Min Clip DepthToSpace SpaceToDepth ReduceMax ReduceMin TopK ArgMax ArgMin Cast Less Greater"


@dataclass
class Value:
    name: str
    data: np.ndarray
    exact: bool = True

    @property
    def shape(self):
        return self.data.shape

    def info(self):
        return helper.make_tensor_value_info(self.name, helper.np_dtype_to_tensor_dtype(self.data.dtype), self.shape)


class Unfit(Exception):
    """The layer does not suit its input."""


class Graph:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.opset = self.pick(13, 17, 18, 20, 21)
        self.nodes, self.initializers, self.inputs, self.count = [], [], [], 0
        spatial = [self.pick(3, 4, 5, 7, 8, 9, 13, 17, 22, 31) for _ in range(self.pick(1, 2, 2, 2, 2, 3))]
        self.values = [self.input(self.pick(1, 1, 2, 3), self.channels(), *spatial[:2], *[3] * (len(spatial) - 2))]
        wanted = self.pick(2, 4, 6, 9, 12)
        while len(self.values) <= wanted:
            self.add_layer()
        others = [value for value in self.values[1:-1] if self.rng.random() < 0.2]
        self.outputs = [self.values[-1], *others]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def channels(self):
        return self.pick(1, 2, 3, 4, 6, 8, 12, 15, 16, 17, 24, 32, 35, 48, 64, 70)

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def normal(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def input(self, *shape):
        self.inputs.append(Value(self.fresh(), self.normal(*shape)))
        return self.inputs[-1]

    def model(self, nodes=None, inputs=None, outputs=None):
        graph = helper.make_graph(
            nodes or self.nodes,
            "random",
            [value.info() for value in inputs or self.inputs],
            outputs or [value.info() for value in self.outputs],
            [] if nodes else self.initializers,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)

    def node(self, kind, *operands, results=1, **attributes):
        """Operands are values, constants, or None."""
        values = [x if x is None or isinstance(x, Value) else self.constant(x) for x in operands]
        names = [self.fresh() for _ in range(results)]
        node = helper.make_node(kind, [x.name if x else "" for x in values], names, **attributes)
        given = list({x.name: x for x in values if x}.values())
        model = self.model([node], given, [helper.make_empty_tensor_value_info(name) for name in names])
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            data = ort.InferenceSession(model.SerializeToString(), options).run(None, {x.name: x.data for x in given})
        except Exception as error:
            raise Unfit from error
        if not all(0 < array.size < 100_000 for array in data):
            raise Unfit
        self.nodes.append(node)
        exact = kind in EXACT.split() and all(x.exact for x in given)
        outputs = [Value(name, array, exact) for name, array in zip(names, data, strict=True)]
        return outputs[0] if results == 1 else outputs

    def constant(self, data):
        value = Value(self.fresh(), np.asarray(data))
        self.initializers.append(numpy_helper.from_array(value.data, value.name))
        return value

    def add_layer(self):
        layers = [self.conv] * 7 + [self.activation, self.arithmetic] * 3 + [self.batch_norm, self.pool] * 2
        layers += [self.conv_transpose, self.concat, self.cut, self.pad, self.resize, self.rearrange, self.product]
        layers += [self.normalize, self.reduce, self.gather, self.choose]
        marks = [(items, len(items)) for items in (self.nodes, self.initializers, self.inputs)]
        try:
            value = self.pick(*layers)(self.pick(*[self.values[-1]] * 4, self.pick(*self.values)))
            # Errors are measured against the largest value, so that must stay near 1.
            if not 0.1 < np.abs(value.data).max() < 100:
                raise Unfit
            self.values.append(value)
        except Unfit:
            for items, length in marks:
                del items[length:]

    def axis(self, x):
        return int(self.rng.integers(-x.data.ndim, x.data.ndim))

    def window(self, x, kernels):
        """The attributes of a window on `x`."""
        if not 3 <= x.data.ndim <= 5:
            raise Unfit
        square = self.pick(*kernels)
        kernel = [self.pick(square, square, square, self.pick(*kernels)) for _ in x.shape[2:]]
        stride, dilation = self.pick(1, 1, 1, 2, 2, 3), self.pick(1, 1, 1, 1, 2)
        pads = self.pick(*[[k // 2 for k in kernel * 2]] * 2, [int(self.rng.integers(k)) for k in kernel * 2])
        count = len(kernel)
        return {"kernel_shape": kernel, "strides": [stride] * count, "dilations": [dilation] * count, "pads": pads}

    def filter(self, x, kernel):
        """The groups, and weights whose axes are group, output, input and kernel."""
        channels = x.shape[1]
        groups = self.pick(1, 1, 1, channels, self.pick(*(g for g in range(1, channels + 1) if channels % g == 0)))
        outputs = self.channels() if groups == 1 else self.pick(1, 1, 2, 3, channels // groups)
        weights = self.normal(groups, outputs, channels // groups, *kernel)
        return groups, weights / np.float32(np.sqrt(weights[0, 0].size))

    def conv(self, x):
        window = self.window(x, (1, 1, 2, 3, 3, 3, 5, 7))
        groups, weights = self.filter(x, window["kernel_shape"])
        weights = weights.reshape(-1, *weights.shape[2:])
        if window["dilations"][0] == 1 and self.rng.random() < 0.15:
            del window["pads"]
            window["auto_pad"] = self.pick("SAME_UPPER", "SAME_LOWER", "VALID")
        return self.node("Conv", x, weights, self.pick(None, self.normal(len(weights))), group=groups, **window)

    def conv_transpose(self, x):
        window = self.window(x, (1, 2, 3, 4))
        groups, weights = self.filter(x, window["kernel_shape"])
        bias = self.pick(None, self.normal(groups * weights.shape[1]))
        weights = weights.swapaxes(1, 2).reshape(x.shape[1], weights.shape[1], *weights.shape[3:])
        extra = [int(self.rng.integers(stride)) for stride in window["strides"]]
        return self.node("ConvTranspose", x, weights, bias, group=groups, output_padding=extra, **window)

    def pool(self, x):
        window = self.window(x, (2, 3, 5))
        del window["dilations"]
        if any(kernel > size for kernel, size in zip(window["kernel_shape"], x.shape[2:], strict=True)):
            return self.node(self.pick("GlobalAveragePool", "GlobalMaxPool"), x)
        if self.pick(False, True):
            return self.node("MaxPool", x, ceil_mode=self.pick(0, 1), **window)
        # ONNX Runtime's divisor for a counted window that is rounded up depends on the opset.
        return self.node("AveragePool", x, **{self.pick("ceil_mode", "count_include_pad"): self.pick(0, 1)}, **window)

    def batch_norm(self, x):
        if x.data.ndim < 2:
            raise Unfit
        gamma, beta, mean, variance = self.normal(4, x.shape[1])
        return self.node("BatchNormalization", x, gamma, beta, mean, abs(variance) + 0.5)

    def activation(self, x):
        return self.pick(
            lambda: self.node("Relu", x),
            lambda: self.node(self.pick(*SMOOTH.split()), x),
            lambda: self.node(self.pick(*SMOOTH.split()), x),
            lambda: self.node("Mul", x, self.node("Sigmoid", x)),
            lambda: self.node("Clip", x, np.float32(self.pick(0, -1, -0.3)), self.pick(None, np.float32(6))),
            lambda: self.node("PRelu", x, self.normal(*self.broadcast_shape(x))),
            lambda: self.node("Pow", self.node("Abs", x), np.float32(self.pick(2, 3, 1.5))),
        )()

    def broadcast_shape(self, x):
        some = [self.pick(1, size) for size in x.shape][self.rng.integers(x.data.ndim) :]
        return self.pick([], some, [*x.shape[1:2], *[1] * (x.data.ndim - 2)])

    def peer(self, x):
        """A value that broadcasts to `x`."""
        same = [value for value in self.values if value.shape == x.shape]
        return self.pick(
            lambda: self.pick(*same),
            lambda: self.pick(*same),
            lambda: self.constant(self.normal(*self.broadcast_shape(x))),
            lambda: self.input(*self.broadcast_shape(x)),
            lambda: self.node("Sigmoid", self.node("GlobalAveragePool", x)),
        )()

    def arithmetic(self, x):
        if self.rng.random() < 0.1:
            return self.node("Div", x, self.node("Add", self.node("Abs", self.peer(x)), np.float32(0.5)))
        operands = [x, self.peer(x)][:: self.pick(1, -1)]
        return self.node(self.pick("Add", "Add", "Sub", "Mul", "Max", "Min"), *operands)

    def concat(self, x):
        axis = self.pick(min(1, x.data.ndim - 1), self.axis(x) % x.data.ndim)
        rest = x.shape[:axis], x.shape[axis + 1 :], x.data.ndim
        fits = [v for v in self.values if (v.shape[:axis], v.shape[axis + 1 :], v.data.ndim) == rest]
        parts = [x, *(self.pick(*fits) for _ in range(self.pick(1, 1, 2)))]
        return self.node("Concat", *parts[:: self.pick(1, -1)], axis=axis)

    def cut(self, x):
        axis = self.axis(x)
        first, second = (int(place) for place in self.rng.integers(-x.shape[axis], x.shape[axis] + 1, 2))
        if self.pick(False, True):
            return self.node("Slice", x, [first], [second], [axis], [self.pick(1, 1, 2, 3, -1, -2)])
        return self.pick(*self.node("Split", x, [abs(first), x.shape[axis] - abs(first)], axis=axis, results=2))

    def pad(self, x):
        mode = self.pick("constant", "constant", "reflect", "edge")
        pads = self.rng.integers(-1 if mode == "constant" else 0, 3, (2, x.data.ndim))
        pads[:, :2] *= mode == "constant" and self.pick(0, 0, 1)
        if (abs(pads).sum(0) >= x.shape).any():
            raise Unfit
        return self.node("Pad", x, pads.ravel(), np.float32(self.pick(0, 0, 0.5)), mode=mode)

    def resize(self, x):
        if x.data.ndim != 4:
            raise Unfit
        attributes = {
            "mode": self.pick("nearest", "linear", "cubic"),
            "nearest_mode": self.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
            "coordinate_transformation_mode": self.pick(
                "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"
            ),
        }
        if self.pick(False, True):
            scales = np.float32([1, 1, self.pick(2, 2, 3, 0.5, 1.5), self.pick(2, 2, 0.75, 1)])
            return self.node("Resize", x, None, scales, **attributes)
        return self.node("Resize", x, None, None, [*x.shape[:2], *self.rng.integers(2, 30, 2)], **attributes)

    def rearrange(self, x):
        axis = self.axis(x) % x.data.ndim
        return self.pick(
            lambda: self.node("Transpose", x, perm=self.rng.permutation(x.data.ndim).tolist()),
            lambda: self.node("Reshape", x, [*x.shape[:axis], -1]),
            lambda: self.node("Reshape", x, self.rng.permutation(x.shape)),
            lambda: self.node("Expand", x, [self.pick(1, 3) if size == 1 else 1 for size in x.shape]),
            lambda: self.node("Tile", x, [self.pick(1, 1, 2) for _ in x.shape]),
            lambda: self.node("DepthToSpace", x, blocksize=2, mode=self.pick("DCR", "CRD")),
            lambda: self.node("SpaceToDepth", x, blocksize=2),
            lambda: self.shuffle(x),
        )()

    def shuffle(self, x):
        groups = self.node("Reshape", x, [x.shape[0], self.pick(2, 3), -1, *x.shape[2:]])
        return self.node("Reshape", self.node("Transpose", groups, perm=[0, 2, 1, *range(3, x.data.ndim + 1)]), x.shape)

    def product(self, x):
        depth, columns = x.shape[-1], self.channels()
        if x.data.ndim == 2 and self.pick(False, True):
            weights = self.normal(columns, depth) / np.float32(depth**0.5)
            return self.node("Gemm", x, weights, self.normal(columns), transB=1, alpha=self.pick(1.0, 1.0, 0.5))
        if self.pick(False, True):
            return self.node("MatMul", x, self.normal(depth, columns) / np.float32(depth**0.5))
        other = self.input(*(self.pick(size, size, 1) for size in x.shape[:-2]), depth, columns)
        return self.node("Mul", self.node("MatMul", x, other), np.float32(depth**-0.5))

    def normalize(self, x):
        axis = self.axis(x)
        return self.pick(
            lambda: self.node(self.pick("Softmax", "LogSoftmax"), x, axis=axis),
            lambda: self.node("LayerNormalization", x, *self.normal(2, *x.shape[axis:]), axis=axis, epsilon=0.1),
            lambda: self.node("InstanceNormalization", x, *self.normal(2, *x.shape[1:2]), epsilon=0.1),
        )()

    def reduce(self, x):
        kind = self.pick(*REDUCTIONS.split())
        axes = sorted({self.axis(x) % x.data.ndim for _ in range(2)})
        keep = int(len(axes) == x.data.ndim or self.pick(0, 1))
        if self.opset >= 18 or kind == "ReduceSum":
            return self.node(kind, x, axes, keepdims=keep)
        return self.node(kind, x, axes=axes, keepdims=keep)

    def gather(self, x):
        axis = self.axis(x)
        size = x.shape[axis]
        places = np.stack([self.rng.integers(extent, size=5) for extent in x.shape[: self.pick(1, 2)]], -1)
        return self.pick(
            lambda: self.node("Gather", x, self.rng.integers(-size, size, self.pick(1, 4, (2, 3))), axis=axis),
            lambda: self.node("GatherElements", x, self.rng.integers(-size, size, x.shape), axis=axis),
            lambda: self.node("GatherND", x, places),
        )()

    def choose(self, x):
        axis = self.axis(x)
        if not x.exact:
            return self.node("TopK", x, [min(x.shape[axis], 3)], axis=axis, results=2)[0]
        if self.pick(False, True):
            mask = self.node(self.pick("Less", "Greater"), x, self.normal(*self.broadcast_shape(x)))
            return self.node("Where", mask, x, self.peer(x))
        places = self.pick(
            lambda: self.node(self.pick("ArgMax", "ArgMin"), x, axis=axis, select_last_index=self.pick(0, 1)),
            lambda: self.node("TopK", x, [min(x.shape[axis], 4)], axis=axis, largest=self.pick(0, 1), results=2)[1],
        )()
        return self.node("Cast", places, to=TensorProto.FLOAT)
