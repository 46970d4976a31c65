"""Random chains of nn ops as text, with their values worked out in NumPy from the ops' documentation."""

import itertools
import math

import numpy as np

ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "relu_n1_to_1": lambda x: np.clip(x, -1, 1),
    "tanh": np.tanh,
}
ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}


def store_filter(weights, layout):
    """Lays out weights whose axes are group, output, input and kernel."""
    groups, outputs, inputs, *kernel = weights.shape
    by_output = weights.reshape(groups * outputs, inputs, *kernel)
    by_input = weights.swapaxes(1, 2).reshape(groups * inputs, outputs, *kernel)
    taps = range(2, by_output.ndim)
    return {
        "oihw": by_output,
        "ohwi": by_output.transpose(0, *taps, 1),
        "hwio": by_output.transpose(*taps, 1, 0),
        '"1hwo"': by_output.transpose(1, *taps, 0),
        "iohw": by_input,
        "hwoi": by_input.transpose(*taps, 1, 0),
        "hwim": by_input.transpose(*taps, 0, 1),
    }[layout]


class Axis:
    """A window on one axis. `pairs[tap]` lists the (input, output) positions that the tap connects."""

    def __init__(self, chain, size, padding, rounding, transposed=False):
        self.kernel, self.stride, self.dilation = chain.pick(1, 2, 3), chain.pick(1, 1, 2, 3), chain.pick(1, 1, 2)
        self.extra = chain.pick(0, self.stride - 1) if transposed else 0
        self.begin, self.end = (chain.pick(0, 1, 3), chain.pick(0, 1, 2)) if padding == "explicit" else (0, 0)
        extent = (self.kernel - 1) * self.dilation + 1
        if padding.startswith("same"):
            self.outputs = size * self.stride if transposed else math.ceil(size / self.stride)
            needed = (self.outputs - 1) * self.stride + extent - size
            total = max(0, extent + self.extra - self.stride if transposed else needed)
            self.begin = total // 2 if padding == "same_upper" else total - total // 2
            self.end = total - self.begin
        elif transposed:
            self.outputs = (size - 1) * self.stride + extent + self.extra - self.begin - self.end
        else:
            steps = (size + self.begin + self.end - extent) / self.stride
            self.outputs = 1 + (math.floor(steps) if rounding == "floor" else math.ceil(steps))
            self.outputs -= rounding == "onnx" and (self.outputs - 1) * self.stride >= size + self.begin
        near, far = (size, self.outputs) if transposed else (self.outputs, size)
        self.reach = np.arange(max(near, 0)) * self.stride - self.begin + self.dilation * np.c_[: self.kernel]
        inside = [np.flatnonzero((row >= 0) & (row < far)) for row in self.reach]
        self.pairs = [(i, row[i]) if transposed else (row[i], i) for row, i in zip(self.reach, inside, strict=True)]


def taps(axes):
    """Each tap, with the index of the inputs that it reads and of the outputs that it adds to."""
    for tap in itertools.product(*(range(axis.kernel) for axis in axes)):
        source, target = zip(*(axis.pairs[t] for axis, t in zip(axes, tap, strict=True)), strict=True)
        yield tap, (..., *np.ix_(*source)), (..., *np.ix_(*target))


class Chain:
    """`value` is the last op's result, with its channels first whatever the layout is."""

    def __init__(self, seed, element=None, dynamic=False):
        self.rng, self.lines, self.dynamic = np.random.default_rng(seed), [], dynamic
        self.element = element or self.pick("f32", "f32", "f32", "f64", "f16", "bf16")
        self.last = self.pick(False, True)
        self.layout = "layout = channels_" + ("last" if self.last else "first")
        self.groups = self.pick(1, 1, 2, 3, 5)
        channels = self.groups * self.pick(1, 1, 2, 3)
        spatial = self.rng.integers(4, 9, self.pick(1, 2, 2, 2, 3))
        self.input = self.value = self.numbers(self.pick(1, 2), channels, *spatial)
        self.name = "%x"
        self.input_type = self.type = self.describe(self.value)
        self.add_steps()
        self.pick(self.conv, self.conv, self.conv_transpose)()
        self.add_steps()
        self.pick(self.pool, self.conv, self.activation, self.batch_norm)()

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def numbers(self, *shape):
        """From 0.5 to 2 in magnitude, and exact in every float type."""
        return self.rng.integers(8, 32, shape) / 16 * self.rng.choice([-1, 1], shape)

    def place(self, value):
        return np.moveaxis(value, 1, -1) if self.last else value

    def describe(self, value):
        sizes = ["?" if self.dynamic and axis != 1 else size for axis, size in enumerate(value.shape)]
        sizes = [sizes[0], *sizes[2:], sizes[1]] if self.last else sizes
        return f"tensor<{'x'.join(map(str, sizes))}x{self.element}>"

    def literal(self, value, element=None):
        kind = "tensor<" + "".join(f"{size}x" for size in value.shape) + f"{element or self.element}>"
        text = np.array2string(value, separator=",", threshold=value.size, formatter={"float": "{:.16e}".format})
        return f"nn.constant dense<{''.join(text.split())}> : {kind}", kind

    def constant(self, value, element=None):
        text, kind = self.literal(value, element)
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}", kind

    def emit(self, template, value, *constants, first=False, activated=False):
        operands = [*constants, (self.name, self.type)] if first else [(self.name, self.type), *constants]
        names, kinds = zip(*operands, strict=True)
        if activated:
            activation = self.pick("none", "none", "none", "none", *ACTIVATIONS)
            template, value = f"{template} activation = {activation}", ACTIVATIONS[activation](value)
        self.name, self.type, self.value = f"%{len(self.lines)}", self.describe(value), value
        self.lines.append(f"{self.name} = nn.{template.format(*names)} : ({', '.join(kinds)}) -> {self.type}")

    def per_channel(self, vector):
        return vector.reshape(1, -1, *[1] * (self.value.ndim - 2))

    def add_steps(self):
        for _ in range(self.pick(0, 1, 2, 3)):
            steps = [self.batch_norm, self.arithmetic] * 3 + [self.bias_add, self.add_n, self.pad, self.activation]
            self.pick(*steps)()

    def activation(self):
        name = self.pick(*list(ACTIVATIONS)[1:])
        self.emit(name + " {}", ACTIVATIONS[name](self.value))

    def arithmetic(self):
        name, first = self.pick(*ARITHMETIC), self.pick(False, True)
        first &= name != "div"
        other = self.pick(self.numbers(), *[self.per_channel(self.numbers(self.value.shape[1]))] * 2)
        value = ARITHMETIC[name](*((other, self.value) if first else (self.value, other)))
        stored = self.place(other)[0] if other.ndim else np.array(other)
        self.emit(name + " {}, {}", value, self.constant(stored), first=first, activated=True)

    def bias_add(self):
        bias = self.numbers(self.value.shape[1])
        self.emit("bias_add {}, {} " + self.layout, self.value + self.per_channel(bias), self.constant(bias))

    def add_n(self):
        bias = self.per_channel(self.numbers(self.value.shape[1]))
        if not self.dynamic and self.pick(False, True):
            bias = self.numbers(1, *self.value.shape[1:])
        operands = (self.name, self.type), self.constant(self.place(bias).ravel())
        self.emit("add_n {}, {} bias = {} " + self.layout, 2 * self.value + bias, *operands, activated=True)

    def batch_norm(self):
        mean, variance, gamma, beta = self.numbers(4, self.value.shape[1])
        variance, factor = abs(variance), self.pick(1.0, 1.0, 2.0)
        value = (self.value - self.per_channel(mean / factor)) / self.per_channel(np.sqrt(variance / factor + 0.01))
        text, parameters = "batch_norm {} mean = {} variance = {}", [mean, variance]
        for name, vector, apply in ("gamma", gamma, np.multiply), ("beta", beta, np.add):
            if self.pick(True, True, False):
                text, value = text + f" {name} = {{}}", apply(value, self.per_channel(vector))
                parameters.append(vector)
        axis, element = self.value.ndim - 1 if self.last else 1, self.pick(self.element, "f32")
        text += f" axis = {axis} epsilon = 0.01 rescale_factor = {factor}"
        self.emit(text, value, *(self.constant(vector, element) for vector in parameters))

    def pad(self):
        amounts = self.rng.integers(0, 3, (self.value.ndim, 2))
        amounts[:2] = 0
        mode = self.pick("constant", "constant", "constant", "reflect", "edge", "wrap")
        stored = np.roll(amounts, -1, axis=0) if self.last else amounts
        self.emit(f"pad {{}} pads = {stored.T.ravel().tolist()} mode = {mode}", np.pad(self.value, amounts, mode))

    def window(self, rounding, transposed=False):
        padding = self.pick("explicit", "explicit", "valid", "same_upper", "same_lower")
        axes = []
        for size in self.value.shape[2:]:
            while (axis := Axis(self, size, padding, rounding, transposed)).outputs < 1:
                pass
            axes.append(axis)
        text = f" {self.layout} strides = {[a.stride for a in axes]} dilations = {[a.dilation for a in axes]}"
        text += f" output_padding = {[a.extra for a in axes]}" if transposed else f" rounding = {rounding}"
        pads = [a.begin for a in axes] + [a.end for a in axes]
        return axes, text + (f" pads = {pads}" if padding == "explicit" else f" padding = {padding}")

    def conv_transpose(self):
        self.conv(transposed=True)

    def conv(self, transposed=False):
        axes, settings = self.window(self.pick("floor", "floor", "ceil"), transposed)
        batch, channels, *spatial = self.value.shape
        shape = self.groups, self.pick(1, 2, 3), channels // self.groups, *(axis.kernel for axis in axes)
        weights = self.numbers(*shape) / 2 ** round(math.log2(math.prod(shape[2:])) / 2)
        layouts = ["oihw", "ohwi", "hwio", "iohw", "hwoi"] + ["hwim", '"1hwo"'] * 2 * (shape[2] == 1)
        layout = self.pick(*layouts)

        grouped = self.value.reshape(batch, self.groups, -1, *spatial)
        value = np.zeros((batch, *shape[:2], *(axis.outputs for axis in axes)))
        for tap, source, target in taps(axes):
            value[target] += np.einsum("ngi...,goi->ngo...", grouped[source], weights[(..., *tap)])
        value = value.reshape(batch, -1, *value.shape[3:])
        operands = [self.constant(store_filter(weights, layout))]
        if self.pick(True, True, False):
            bias = self.numbers(value.shape[1])
            value, operands = value + self.per_channel(bias), [*operands, self.constant(bias)]
        text = ("conv_transpose {}" if transposed else "conv {}") + ", {}" * len(operands) + settings
        self.emit(f"{text} filter_layout = {layout} groups = {self.groups}", value, *operands, activated=True)

    def pool(self):
        axes, settings = self.window(self.pick("floor", "ceil", "onnx"))
        settings = f" {{}} kernel = {[axis.kernel for axis in axes]}{settings}"
        total = np.zeros((*self.value.shape[:2], *(axis.outputs for axis in axes)))
        count, peak = total.copy(), total - np.inf
        for _, source, target in taps(axes):
            total[target] += self.value[source]
            count[target] += 1
            peak[target] = np.maximum(peak[target], self.value[source])
        if self.pick(False, True):
            # The lowest finite value of an empty window would hide every other error.
            self.emit("max_pool" + settings, peak)
            self.emit("relu {}", np.maximum(peak, 0))
        elif self.pick(False, True):
            counts = [(a.reach < size + a.end).sum(0) for a, size in zip(axes, self.value.shape[2:], strict=True)]
            self.emit("avg_pool" + settings + " count_padding", total / np.maximum(math.prod(np.ix_(*counts)), 1))
        else:
            self.emit("avg_pool" + settings, total / np.maximum(count, 1))

    def function(self, name):
        body = [*self.lines, f"return {self.name} : {self.type}"]
        return f"func.func @{name}(%x: {self.input_type}) -> {self.type} {{\n  " + "\n  ".join(body) + "\n}\n"

    def error_function(self, name):
        """A function of constants alone that gives the largest difference from NumPy's result."""
        kind, scalar = self.type, f"tensor<{self.element}>"
        body = [
            f"%x = {self.literal(self.place(self.input))[0]}",
            *self.lines,
            f"%want = {self.literal(self.place(self.value))[0]}",
            f"%d = nn.sub {self.name}, %want : ({kind}, {kind}) -> {kind}",
            f"%a = nn.apply abs %d : ({kind}) -> {kind}",
            f"%e = nn.reduce max %a axes = {list(range(self.value.ndim))} : ({kind}) -> {scalar}",
            f"return %e : {scalar}",
        ]
        return f"func.func @{name}() -> {scalar} {{\n  " + "\n  ".join(body) + "\n}\n"
