"""Seeded random ONNX graphs with the statistics of trained networks, in f32, f16 and bf16.

Each node is evaluated in f64 as it is added, so a batch norm gets the mean and variance of its real input. The steps
are those of random_graphs.py, and a few more that make the channels differ as they do after training.
"""

import functools
import itertools
import math
import random

import numpy as np
import onnx
import random_graphs as steps
from ml_dtypes import bfloat16
from numpy_onnx import along_channels, is_float
from onnx import helper
from onnx_support import LIST_BECAME_INPUT
from oracle import in_f64, largest, widen
from random_net import STEPS, RandomNet

Unfit = onnx.shape_inference.InferenceError  # on which `grow` takes a step back


def trained_layer(net, x):
    """A layer whose filters differ widely, and the norm that evens them out."""
    _, channels, *spatial = net.shape(x)
    outputs, kernel = net.pick(channels, channels, 2, 3, 5), net.pick(1, 3)
    weights = net.rng.normal(size=(outputs, channels, *[kernel] * len(spatial)))
    weights *= 10 ** net.rng.uniform(-1, 0.5, (outputs, *[1] * (weights.ndim - 1))) / math.sqrt(weights[0].size)
    bias, channel = net.rng.normal(size=outputs), net.pick(*range(outputs))
    trait = net.pick(None, None, "dead channel", "tiny variance", "large mean")
    if trait == "large mean":
        bias[channel] *= net.pick(30, 300)
    elif trait:
        weights[channel] *= net.pick(0, 1e-12) if trait == "dead channel" else net.pick(1e-2, 1e-3, 1e-4)
    net.traits.add(trait)
    operands = x, net.constant(weights), *[net.constant(bias)] * net.chance(0.7)
    if spatial:
        y = net.node("Conv", *operands, pads=[kernel // 2] * 2 * len(spatial))
    else:
        y = net.node("Gemm", *operands, transB=1)
    return normalize(net, net.node("Relu", y) if net.chance(0.2) else y)


def normalize(net, x):
    """A batch norm, in one of the ways that exporters write it."""
    form = net.pick("op", "op", "op", "op and scale", "subtract and divide", "multiply and add")
    if form.startswith("op"):
        y = net.norm(x)
        return y if form == "op" else steps.scale_or_shift(net, steps.scale_or_shift(net, y))
    mean, variance = (along_channels(values, net.exact[x]) for values in net.measure(x))
    spread = np.sqrt(variance + 1e-5)
    if form == "subtract and divide":
        y = net.node("Div", net.node("Sub", x, net.constant(mean)), net.constant(spread))
    else:
        y = net.node("Add", net.node("Mul", x, net.constant(1 / spread)), net.constant(-mean / spread))
    return net.note_usual_size(y, 1.0)


def long_sum(net, x):
    channels = net.shape(x)[1]
    return net.pick(
        lambda: net.node("GlobalAveragePool", x),
        lambda: net.node("ReduceMean", x, lists={"axes": list(range(net.pick(0, 2), len(net.shape(x))))}),
        lambda: net.node("InstanceNormalization", x, net.weights(channels), net.weights(channels)),
    )()


def softmax(net, x):
    return net.node("Softmax", x, axis=-1)


NOT_EVALUATED = steps.other_layer, steps.resize, steps.condition, steps.loop
NOT_EVALUATED += steps.sample_norm, steps.depth_and_space, steps.quantized_conv
TRAINED_STEPS = [entry for entry in STEPS if entry[0] not in NOT_EVALUATED]
TRAINED_STEPS += [(trained_layer, 25, (2, 3, 4, 5)), (normalize, 12, (2, 3, 4, 5))]
TRAINED_STEPS += [(long_sum, 2, steps.SPATIAL), (softmax, 1, (2, 3, 4))]
LARGE_STEPS = trained_layer, normalize, steps.conv, steps.pool, steps.activation, steps.scale_or_shift


@functools.cache
def list_steps(rank, among):
    """The steps that fit, and their cumulative weights."""
    usable = [entry for entry in TRAINED_STEPS if rank in entry[2] and (not among or entry[0] in among)]
    return [entry[0] for entry in usable], list(itertools.accumulate(entry[1] for entry in usable))


class TrainedNet(RandomNet):
    """Its names start with its seed, so that many graphs can share a model. `exact` has every tensor in f64."""

    most_elements = 3000

    def __init__(self, seed, opset, dtypes=(np.float32, np.float16), large=False):
        self.seed, self.choices = seed, random.Random(seed)  # far quicker than NumPy for one number
        super().__init__(seed)
        self.opset, self.dtype = opset, self.pick(*dtypes)
        self.exact, self.usual_sizes, self.traits, self.has_special_values = {}, {}, set(), False
        self.populate(large)

    def populate(self, large):
        if large:
            self.grow_large()
        else:
            spatial = self.some(self.pick(0, 1, 2, 2, 2, 2, 2, 3), 3, 4, 5, 6)
            batch = self.pick(1, 2) if spatial else self.pick(1, 4, 16)
            self.grow(self.start(batch, self.pick(1, 2, 3, 4, 6), *spatial), self.pick(1, 2, 3, 4, 5, 6))
        read = {name for node in self.graph.node for name in node.input}
        self.outputs = [value for value in dict.fromkeys(self.values) if value not in read or self.chance(0.04)]
        self.outputs = self.outputs or self.values[-1:]
        code = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        for name in self.outputs:
            self.graph.output.append(helper.make_tensor_value_info(name, code, [None] * self.exact[name].ndim))
        self.traits.discard(None)

    def grow_large(self):
        self.most_elements = 1 << 23
        self.traits.add("large tensor")
        # Equal terms all round the same way, so a white page is the hardest to sum.
        shape = 1, self.pick(1, 3), self.pick(255, 512, 768), self.pick(384, 1024)
        x = self.start(*shape, trait=self.pick("white page", None))
        try:
            for _ in range(self.pick(0, 1, 2)):
                self.values.append(self.choose_step(x, LARGE_STEPS)(self, x) or x)
                x = self.values[-1]
            self.values.append(long_sum(self, x))
        except Unfit:
            self.values.append(self.node("Identity", x))

    def start(self, *shape, trait=None):
        """The input. One that is far from standard goes through a norm first, as it does in a trained network."""
        values, channel = self.rng.normal(size=shape), self.pick(*range(shape[1]))
        trait = trait or self.pick(
            None, None, None, "raw pixels", "white page", "dead channel", "tiny variance", "large mean"
        )
        if trait in ("raw pixels", "white page"):
            values = np.clip(np.round(values * 60 + (120 if trait == "raw pixels" else 350)), 0, 255)
        elif trait == "large mean":
            values[:, channel] += self.pick(-20, 100, 1000)
        elif trait:
            values[:, channel] *= 0 if trait == "dead channel" else self.pick(1e-2, 1e-3)
            values[:, channel] += self.pick(0, 0.1, 1, 5) * self.rng.normal()
        self.traits.add(trait)
        names = self.pick((), (), (), ("batch",), ("batch", None, "height", "width"))
        x = self.input(value=self.add_special_values(values, 0.12).astype(self.dtype), names=names)
        try:
            self.values.append(self.pick(normalize, normalize, trained_layer)(self, x) if trait else x)
        except Unfit:
            del self.graph.node[:]
            self.values.append(x)
        return self.values[0]

    def add_special_values(self, values, probability):
        if self.chance(probability):
            trait, choices = self.pick(("infinity", (np.inf, -np.inf)), ("NaN", (np.nan,)), ("zeros", (0.0, -0.0)))
            for _ in range(min(values.size // 2 + 1, 20) if trait == "zeros" else self.pick(1, 1, 2)):
                values.flat[self.choices.randrange(values.size)] = self.pick(*choices)
            self.traits.add(trait)
            self.has_special_values |= trait != "zeros"
        return values

    def pick(self, *choices):
        return choices[int(self.choices.random() * len(choices))]

    def chance(self, probability):
        return self.choices.random() < probability

    def choose_step(self, x, among=None):
        usable, weights = list_steps(self.exact[x].ndim, among)
        return self.choices.choices(usable, cum_weights=weights)[0] if usable else lambda *_: None

    def shape(self, name):
        return list(self.exact[name].shape)

    def define(self, values):
        name = f"s{self.seed}_{len(self.exact)}"
        self.exact[name] = values
        return name

    def input(self, *shape, names=(), value=None):
        value = self.rng.normal(size=shape).astype(self.dtype) if value is None else value
        name = self.define(widen(value))
        labels = itertools.chain(names, itertools.repeat(None))
        sizes = [f"s{self.seed}_{label}" if label else size for size, label in zip(value.shape, labels, strict=False)]
        self.graph.input.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), sizes)
        )
        self.feeds[name] = value
        return name

    def constant(self, value, dtype=None):
        """One that overflows its type makes the step unfit."""
        given, value = np.asarray(value), np.asarray(value).astype(dtype or self.dtype)
        if value.dtype == np.float16 and largest(given) > 65504:
            raise Unfit
        name = self.define(widen(value))
        self.stored[name] = value
        code = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.graph.initializer.add(name=name, data_type=code, dims=value.shape, raw_data=value.tobytes())
        return name

    def weights(self, *shape):
        if math.prod(shape) > self.most_elements:
            raise Unfit
        return super().weights(*shape)

    def awkward(self, *shape, divisor=False):
        if divisor or self.chance(0.97):
            return super().awkward(*shape, divisor=divisor)
        return self.constant(self.add_special_values(np.array(self.rng.normal(size=shape)), 1))

    def node(self, kind, *inputs, results=1, shape=None, lists=None, **attributes):
        inputs = list(inputs)
        for key, values in (lists or {}).items():
            if self.opset < LIST_BECAME_INPUT.get(kind, 18):
                attributes[key] = values
            else:
                inputs.append(self.ints(values))
        operands = [self.exact[name] for name in inputs]
        try:
            made = in_f64(kind, operands, attributes)
        except (ValueError, IndexError) as error:
            raise Unfit from error
        if kind == "PRelu" and made[0].shape != operands[0].shape:
            raise Unfit
        for values in filter(is_float, made):
            if not 0 < values.size < self.most_elements:
                raise Unfit
            # A trained network keeps clear of overflow.
            size = largest(values) if self.has_special_values else np.abs(values).max()
            if not size < (8000 if self.dtype == np.float16 else 1e8):
                raise Unfit
        outputs = [self.define(values) for values in made]
        outputs += [f"{outputs[0]}_indices"] * (results - len(made))
        node = self.graph.node.add(op_type=kind, name=f"{kind}_{outputs[0]}", input=inputs, output=outputs)
        for key, value in attributes.items():
            if isinstance(value, list):
                node.attribute.add(name=key, type=onnx.AttributeProto.INTS, ints=value)
            else:
                node.attribute.append(helper.make_attribute(key, value))
        return outputs[0] if results == 1 else outputs

    def measure(self, x):
        """The mean and variance of each channel, as training would have recorded them."""
        values = self.exact[x]
        if values.ndim < 2:
            raise Unfit
        rows = values.swapaxes(0, 1).reshape(values.shape[1], -1)
        finite = np.isfinite(rows)
        counts, rows = np.maximum(finite.sum(1), 1), np.where(finite, rows, 0)
        mean = rows.sum(1) / counts
        variance = ((rows - mean[:, None]) ** 2 * finite).sum(1) / counts
        if has_few := rows.shape[1] < 4:  # too few to show a spread
            variance += mean**2
        if has_few or self.chance(0.5):  # the input is one batch of many
            mean = mean + np.sqrt(variance) * self.rng.uniform(-0.3, 0.3, len(mean))
        return mean, variance

    def norm(self, x, gamma=None, **attributes):
        mean, variance = self.measure(x)
        beta = self.rng.normal(size=len(mean)) * self.pick(0, 0.1, 0.5, 0.5, 2)
        if gamma is None:
            values = self.rng.uniform(0.2, 2, len(mean))
            trait = self.pick(None, None, None, "negative gamma", "gamma near 0")
            values[self.pick(*range(len(mean)))] *= {None: 1, "negative gamma": -1}.get(trait) or self.pick(
                0, 1e-2, -1e-3, 1e-5, 1e-8
            )
            self.traits.add(trait)
            gamma = self.constant(values)
        y = self.node("BatchNormalization", x, gamma, *map(self.constant, (beta, mean, variance)), **attributes)
        return self.note_usual_size(y, largest(self.exact[gamma]))

    def note_usual_size(self, y, size):
        """Records the size that a norm's result usually has, if `y` is far below it."""
        if largest(self.exact[y]) < size / 2:
            self.usual_sizes[y] = size
        return y


def list_types(opset):
    """ONNX has convolutions in bf16 from opset 22."""
    return (np.float32, np.float16, bfloat16) if opset >= 22 else (np.float32, np.float16)


def join(nets):
    """One model that holds these graphs side by side, and its inputs."""
    model = onnx.ModelProto(ir_version=10, opset_import=[helper.make_opsetid("", nets[0].opset)])
    for net in nets:
        model.graph.MergeFrom(net.graph)
    return model, {name: value for net in nets for name, value in net.feeds.items()}
