"""Random graphs of nn ops as text, built to tempt the folds that look across the graph.

Values are shared, paths rejoin, activations are fused, and scales are negative, zero or tiny.
"""

import math

import numpy as np

BATCH = 7  # No other size is a multiple of it, so a dynamic batch can be recognized in any shape.


class Graph:
    def __init__(self, seed):
        self.rng, self.lines, self.shapes, self.unused = np.random.default_rng(seed), [], {}, []
        self.dynamic = self.pick(False, False, True)
        self.positive = self.pick(False, True)
        self.last = self.pick(False, True)
        self.layout = "layout = channels_" + ("last" if self.last else "first")
        self.channel, self.width = (2, 1) if self.last else (1, 2)
        self.shapes["%x"] = self.make_shape(self.pick(2, 4), self.pick(4, 6))
        self.values = [self.conv("%x")]
        steps = [self.affine] * 6 + [self.conv, self.sum, self.branches] * 2
        steps += [self.rectify, self.pool, self.pad, self.concat, self.cut, self.shuffle, self.tokens, self.product]
        for _ in range(self.rng.integers(3, 14)):
            self.values.append(self.pick(*steps)(self.choose()))
        self.results = [self.pick(lambda v: v, self.conv, self.conv, self.head)(v) for v in list(self.unused)]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def choose(self):
        return self.pick(self.values[-1], self.values[-1], self.pick(*self.values))

    def make_shape(self, channels, width):
        return (BATCH, width, channels) if self.last else (BATCH, channels, width)

    def sizes(self, x):
        return self.shapes[x][self.channel], self.shapes[x][self.width]

    def type(self, shape):
        return "tensor<" + "".join("?x" if self.dynamic and n % BATCH == 0 else f"{n}x" for n in shape) + "f32>"

    def define(self, text, shape):
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name} = nn.{text}")
        self.shapes[name] = tuple(shape)
        return name

    def constant(self, value):
        data = np.asarray(value, "<f4")
        return self.define(f'constant dense<"0x{data.tobytes().hex()}"> : {self.type(data.shape)}', data.shape)

    def op(self, template, operands, shape=None, activated=False):
        shape = shape or self.shapes[operands[0]]
        text = template.format(*operands)
        if activated:
            text += " activation = " + self.pick(*["none"] * 10, "relu", "relu", "relu6")
        types = ", ".join(self.type(self.shapes[v]) for v in operands)
        self.unused = [v for v in self.unused if v not in operands]
        self.unused.append(self.define(f"{text} : ({types}) -> {self.type(shape)}", shape))
        return self.unused[-1]

    def scales(self, count, awkward=True):
        values = self.rng.uniform(0.5, 1.5, count) * (1 if self.positive else self.rng.choice([-1, 1], count))
        if awkward and count > 1 and self.rng.random() < 0.15:
            values[0] = self.pick(0, 1e-20, 1e-6, 1e-3)
        return values

    def affine(self, x, axis=None):
        shape = self.shapes[x]
        axis = axis if axis is not None else self.pick(*[self.channel] * 9, self.width)
        count, kind = shape[axis], self.pick("batch_norm", "batch_norm", "batch_norm", "add", "sub", "mul", "div")
        if kind == "batch_norm":
            vectors = [self.rng.normal(size=count), self.rng.uniform(0.5, 2, count), self.scales(count)]
            operands = [x, *map(self.constant, [*vectors, self.rng.normal(size=count)])]
            return self.op(
                f"batch_norm {{}} mean = {{}} variance = {{}} gamma = {{}} beta = {{}} axis = {axis}", operands
            )
        values = self.scales(self.pick(count, count, 1), awkward=kind == "mul")
        operands = [x, self.constant(values.reshape(-1, *[1] * (len(shape) - 1 - axis)))]
        swapped = kind != "div" and self.pick(False, True)
        return self.op(kind + " {}, {}", operands[::-1] if swapped else operands, shape, activated=True)

    def conv(self, x, outputs=None, stride=1):
        inputs, width = self.sizes(x)
        outputs = outputs or self.pick(2, 4, 6)
        groups = self.pick(1, *(g for g in (2, 3, inputs) if inputs % g == outputs % g == 0))
        kernel, dilation = self.pick(1, 1, 2, 3), self.pick(1, 1, 2)
        reach = (kernel - 1) * dilation
        begin = self.pick(reach // 2, reach // 2, 0, reach)
        weights = self.rng.normal(size=(outputs, inputs // groups, kernel))
        layout, axes = self.pick(("oihw", (0, 1, 2)), ("ohwi", (0, 2, 1)), ("hwio", (2, 1, 0)))
        operands = [x, self.constant(weights.transpose(axes) / math.sqrt(weights[0].size))]
        operands += [self.constant(self.rng.normal(size=outputs))] * self.pick(0, 1)
        text = f"conv {', '.join(['{}'] * len(operands))} {self.layout} filter_layout = {layout} groups = {groups}"
        text += f" strides = [{stride}] dilations = [{dilation}] pads = [{begin}, {reach - begin}]"
        return self.op(text, operands, self.make_shape(outputs, math.ceil(width / stride)), activated=True)

    def partner(self, x):
        """Another value of the same shape, perhaps x itself."""
        old = self.pick(*(v for v in self.values if self.shapes[v] == self.shapes[x]))
        return self.pick(lambda: old, lambda: self.conv(old, self.sizes(x)[0]))()

    def add_up(self, terms):
        while len(terms) > 1:
            self.rng.shuffle(terms)
            # x - x is exactly zero, beside which any rounding error looks infinite.
            kind = self.pick("add", "add", "sub" if terms[0] != terms[1] else "add", "add_n")
            count = min(3, len(terms)) if kind == "add_n" else 2
            terms = [self.op(f"{kind} {', '.join(['{}'] * count)}", terms[:count], activated=True), *terms[count:]]
            terms[0] = self.pick(*[lambda v: v] * 4, self.affine)(terms[0])
        return terms[0]

    def sum(self, x):
        return self.add_up([x, self.partner(x)])

    def product(self, x):
        return self.op("mul {}, {}", [x, self.op("tanh {}", [self.partner(x)])])

    def branches(self, x):
        stride = self.pick(1, 1, 2)
        terms = [self.conv(x, self.sizes(x)[0], stride) for _ in range(self.pick(1, 2, 3))]
        terms += [x, self.partner(x)][: self.pick(0, 1, 2)] if stride == 1 else []
        return self.add_up([self.pick(lambda v: v, self.affine)(term) for term in terms])

    def rectify(self, x):
        return self.op(self.pick("relu {}", "relu {}", "leaky_relu {} alpha = 0.1", "neg {}", "tanh {}"), [x])

    def pool(self, x):
        kind = self.pick(
            "max_pool {} kernel = [3]", "avg_pool {} kernel = [3]", "avg_pool {} kernel = [3] count_padding"
        )
        return self.op(f"{kind} {self.layout} pads = [1, 1]", [x])

    def pad(self, x):
        channels, width = self.sizes(x)
        if (width + 2) % BATCH == 0:
            return x
        pads = [int(axis == self.width) for axis in range(3)] * 2
        mode = self.pick("constant", "edge")
        return self.op(f"pad {{}} pads = {pads} mode = {mode}", [x], self.make_shape(channels, width + 2))

    def concat(self, x):
        other = self.pick(*(v for v in self.values if self.sizes(v)[1] == self.sizes(x)[1]))
        other = self.pick(lambda v: v, self.conv)(other)
        channels = self.sizes(x)[0] + self.sizes(other)[0]
        if channels % BATCH == 0 or channels > 20:
            return other
        return self.op(
            f"concat {{}}, {{}} axis = {self.channel}", [x, other], self.make_shape(channels, self.sizes(x)[1])
        )

    def cut(self, x):
        channels, width = self.sizes(x)
        if channels % 2:
            return x
        half = channels // 2
        for start, end, step in self.pick([(0, half, 1), (half, channels, 1)], [(0, channels, 2), (-1, 0, -2)]):
            text = f"slice {{}} axes = [{self.channel}] starts = [{start}] ends = [{end}] steps = [{step}]"
            self.values.append(self.op(text, [x], self.make_shape(half, width)))
        return self.values[-1]

    def reshape(self, x, shape):
        sizes = [-1 if n % BATCH == 0 else n for n in shape]
        return self.op(f"reshape {{}} shape = {sizes}", [x], shape)

    def transpose(self, x, *axes):
        return self.op(f"transpose {{}} permutation = {list(axes)}", [x], [self.shapes[x][a] for a in axes])

    def shuffle(self, x):
        shape, channels = self.shapes[x], self.sizes(x)[0]
        if channels % 2:
            return x
        split = self.reshape(x, (*shape[: self.channel], 2, channels // 2, *shape[self.channel + 1 :]))
        return self.reshape(self.transpose(split, *((0, 1, 3, 2) if self.last else (0, 2, 1, 3))), shape)

    def tokens(self, x):
        """A product on the last axis, and an affine on the flattened result."""
        y = x if self.last else self.transpose(x, 0, 2, 1)
        shape = self.shapes[y]
        y = self.op("matmul {}, {}", [y, self.constant(self.rng.normal(size=(shape[2], shape[2])) / 2)])
        y = self.reshape(self.affine(self.reshape(y, (BATCH * shape[1], shape[2])), axis=1), shape)
        return y if self.last else self.transpose(y, 0, 2, 1)

    def head(self, x):
        channels, width = self.sizes(x)
        if self.pick(False, True):
            x = self.op(f"mean {{}} axes = [{self.width}]", [x], (BATCH, channels))
        else:
            x = self.reshape(x, (BATCH, channels * width))
        weights = self.constant(self.rng.normal(size=(3, self.shapes[x][1])) / 3)
        return self.op("dense {}, {} transpose_weights alpha = -0.5", [x, weights], (BATCH, 3))

    def function(self, name):
        types = ", ".join(self.type(self.shapes[v]) for v in self.results)
        body = "\n  ".join([*self.lines, f"return {', '.join(self.results)} : {types}"])
        return f"func.func @{name}(%x: {self.type(self.shapes['%x'])}) -> ({types}) {{\n  {body}\n}}\n"
