"""Writes linalg on tensors as text, for the code generator's tests."""

import json
import math
from dataclasses import dataclass

import numpy as np

DTYPES = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i1": np.bool_,
    "i8": np.int8,
    "i32": np.int32,
    "i64": np.int64,
}


class Size:
    """A dynamic size: an index value of `function`, whose operators add ops."""

    def __init__(self, function, text):
        self.function, self.name = function, f"%s{len(function.lines)}"
        function.lines.append(f"{self.name} = {text}")

    def __repr__(self):
        return self.name

    def apply(self, op, other):
        other = other if isinstance(other, Size) else Size(self.function, f"arith.constant {other} : index")
        return Size(self.function, f"arith.{op} {self}, {other} : index")

    def __add__(self, other):
        return self if other == 0 else self.apply("addi", other)

    def __mul__(self, other):
        return self if other == 1 else self.apply("muli", other)

    def __sub__(self, other):
        return self.apply("subi", other)

    def __floordiv__(self, other):
        return self.apply("floordivsi", other)

    __radd__, __rmul__ = __add__, __mul__


def broadcast_shapes(shapes):
    rank = max(map(len, shapes))
    columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
    return [next((size for size in column if size != 1), 1) for column in columns]


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    element: str = "f32"

    @property
    def type(self):
        return "tensor<" + "".join("?x" if isinstance(n, Size) else f"{n}x" for n in self.shape) + self.element + ">"


def typed(values):
    return ", ".join(v.name for v in values) + " : " + ", ".join(v.type for v in values)


def dims(count):
    return [f"d{i}" for i in range(count)]


class Function:
    """Each method adds ops, and returns their result. Images are channels first."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.lines, self.arguments, self.feeds, self.results = [], [], [], []
        self.named_sizes, self.declared_shapes = {}, []

    def op(self, text, shape, element="f32"):
        """In `text`, $T stands for the result's type."""
        value = Value(f"%v{len(self.lines)}", tuple(n if isinstance(n, Size) else int(n) for n in shape), element)
        self.lines.append(f"{value.name} = {text.replace('$T', value.type)}")
        return value

    def input(self, *shape, element="f32", data=None):
        if data is None:
            data = self.rng.normal(size=shape) * (1 if element[0] == "f" else 20)
        self.feeds.append(np.array(data > 0 if element == "i1" else data, DTYPES[element]))
        self.arguments.append(Value(f"%in{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def dynamic_input(self, *shape):
        """A string names a dynamic size. It has no feed until `make_feeds`."""
        name = f"%in{len(self.arguments)}"
        self.declared_shapes.append(shape)
        sizes = [self.size(f"arith.constant {i} : index") if isinstance(n, str) else n for i, n in enumerate(shape)]
        kind = Value(name, tuple(sizes)).type
        for axis, label in enumerate(shape):
            if isinstance(label, str):
                sizes[axis] = self.named_sizes.setdefault(
                    label, self.size(f"tensor.dim {name}, {sizes[axis]} : {kind}")
                )
        self.arguments.append(Value(name, tuple(sizes)))
        return self.arguments[-1]

    def make_feeds(self, **sizes):
        shapes = [[sizes.get(n, n) for n in shape] for shape in self.declared_shapes]
        return [self.rng.normal(size=shape).astype(np.float32) for shape in shapes]

    def size(self, text):
        return Size(self, text)

    def empty(self, shape, element="f32"):
        return self.op(f"tensor.empty({', '.join(str(n) for n in shape if isinstance(n, Size))}) : $T", shape, element)

    def constant(self, *shape, scale=1.0):
        data = (self.rng.normal(size=shape) * scale).astype(np.float32)
        return self.op(f'arith.constant dense<"0x{data.tobytes().hex()}"> : $T', shape)

    def splat(self, literal, shape, element="f32"):
        if any(isinstance(n, Size) for n in shape):
            return self.map(f"%r = arith.constant {literal} : {element}", element=element, shape=shape)
        return self.op(f"arith.constant dense<{literal}> : $T", shape, element)

    def named(self, name, inputs, init, attributes=""):
        text = f"linalg.{name} {attributes} ins({typed(inputs)}) outs({typed([init])}) -> $T"
        return self.op(text, init.shape, init.element)

    def generic(self, body, inputs, maps, init, loops):
        """`maps` ends with that of `init`. `body` computes %r from %a, %b, ... and %out; none yields %a."""
        header = ", ".join(dims(loops))
        affine = ", ".join(f"affine_map<({header}) -> ({', '.join(m)})>" for m in maps)
        kinds = ", ".join('"parallel"' if d in maps[-1] else '"reduction"' for d in dims(loops))
        scalars = [f"%{name}: {v.element}" for name, v in zip("abcdef", inputs, strict=False)]
        return self.op(
            f"linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}} "
            f"{f'ins({typed(inputs)})' if inputs else ''} outs({typed([init])}) {{\n"
            f"^bb0({', '.join([*scalars, f'%out: {init.element}'])}):\n{body}\n"
            f"linalg.yield {'%r' if body else '%a'} : {init.element}\n}} -> $T",
            init.shape,
            init.element,
        )

    def map(self, body, *inputs, element=None, shape=None):
        """Broadcasts as NumPy does."""
        shape = shape or broadcast_shapes([v.shape for v in inputs])
        loops = dims(len(shape))
        maps = []
        for value in inputs:
            skipped = len(shape) - len(value.shape)
            pairs = zip(loops[skipped:], value.shape, shape[skipped:], strict=True)
            maps.append(["0" if own == 1 != full else loop for loop, own, full in pairs])
        init = self.empty(shape, element or inputs[0].element)
        return self.generic(body, inputs, [*maps, loops], init, len(shape))

    def binary(self, name, a, b):
        return self.map(f"%r = arith.{name} %a, %b : {a.element}", a, b)

    def relu(self, x):
        return self.map("%z = arith.constant 0.0 : f32\n%r = arith.maximumf %a, %z : f32", x)

    def sigmoid(self, x):
        return self.map(
            "%one = arith.constant 1.0 : f32\n%n = arith.negf %a : f32\n%e = math.exp %n : f32\n"
            "%s = arith.addf %e, %one : f32\n%r = arith.divf %one, %s : f32",
            x,
        )

    def silu(self, x):
        return self.binary("mulf", x, self.sigmoid(x))

    def batch_norm(self, x):
        shape = (x.shape[1], *[1] * (len(x.shape) - 2))
        return self.binary("addf", self.binary("mulf", x, self.constant(*shape)), self.constant(*shape))

    def reduce(self, name, x, axes, start="0.0"):
        """Keeps the reduced axes, with extent 1."""
        loops = dims(len(x.shape))
        init = self.splat(start, [n for i, n in enumerate(x.shape) if i not in axes], x.element)
        kept = [d for i, d in enumerate(loops) if i not in axes]
        result = self.generic(f"%r = arith.{name} %out, %a : {x.element}", [x], [loops, kept], init, len(loops))
        return self.reshape(result, [1 if i in axes else n for i, n in enumerate(x.shape)])

    def reshape(self, x, shape):
        def regroup(value):
            return str([list(range(len(value)))])

        if not x.shape:
            return self.op(f"tensor.expand_shape {x.name} [] output_shape {shape} : {x.type} into $T", shape, x.element)
        if len(x.shape) > 1:
            text = f"tensor.collapse_shape {x.name} {regroup(x.shape)} : {x.type} into $T"
            x = self.op(text, [math.prod(x.shape)], x.element)
        return self.split_axis(x, 0, shape) if len(shape) > 1 else x

    def split_axis(self, x, axis, extents):
        shape = [*x.shape[:axis], *extents, *x.shape[axis + 1 :]]
        groups = self.grouping(len(shape), axis, len(extents))
        text = f"tensor.expand_shape {x.name} {groups} output_shape {shape} : {x.type} into $T"
        return self.op(text, shape, x.element)

    def merge_axes(self, x, axis, count=2):
        shape = [*x.shape[:axis], math.prod(x.shape[axis : axis + count]), *x.shape[axis + count :]]
        groups = self.grouping(len(x.shape), axis, count)
        return self.op(f"tensor.collapse_shape {x.name} {groups} : {x.type} into $T", shape, x.element)

    @staticmethod
    def grouping(rank, axis, count):
        singles = [[i] for i in range(rank)]
        return [*singles[:axis], list(range(axis, axis + count)), *singles[axis + count :]]

    def transpose(self, x, *order):
        init = self.empty([x.shape[i] for i in order], x.element)
        text = f"linalg.transpose ins({typed([x])}) outs({typed([init])}) permutation = {list(order)}"
        return self.op(text, init.shape, x.element)

    def slice(self, x, axis, start, extent, step=1):
        def at_axis(own, others):
            return [own if i == axis else other for i, other in enumerate(others)]

        rank = len(x.shape)
        shape = at_axis(extent, x.shape)
        where = f"{at_axis(start, [0] * rank)} {shape} {at_axis(step, [1] * rank)}"
        return self.op(f"tensor.extract_slice {x.name}{where} : {x.type} to $T", shape, x.element)

    def concat(self, axis, *parts):
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        names, types = typed(parts).split(" : ")
        return self.op(f"tensor.concat dim({axis}) {names} : ({types}) -> $T", shape, parts[0].element)

    def pad(self, x, low, high, literal="0.0"):
        if not any(low) and not any(high):
            return x
        indices = ", ".join(f"%{d}: index" for d in dims(len(low)))
        return self.op(
            f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({indices}):\n"
            f"%p = arith.constant {literal} : f32\ntensor.yield %p : f32\n}} : {x.type} to $T",
            [n + (before + after) for n, before, after in zip(x.shape, low, high, strict=True)],
        )

    def slide(self, x, window, stride, dilation, pads, literal):
        """Returns the padded image, the output's extents, and the image's indices.

        Loop 0 is the batch, the next are the output's axes, and then come the taps.
        """
        rank = len(window)
        low, high = pads or ([dilation * (k // 2) for k in window],) * 2
        x = self.pad(x, [0, 0, *low], [0, 0, *high], literal)
        outputs = [(n - dilation * (k - 1) - 1) // stride + 1 for n, k in zip(x.shape[2:], window, strict=True)]
        return x, outputs, [f"d{1 + i} * {stride} + d{1 + rank + i} * {dilation}" for i in range(rank)]

    def conv(self, x, filters, window=(1, 1), *, groups=1, stride=1, dilation=1, pads=None, variable=False):
        rank, channels = len(window), x.shape[1] // groups
        x, outputs, indices = self.slide(x, window, stride, dilation, pads, "0.0")
        shape = (groups, filters // groups, channels, *window)
        weights = self.input(*shape) if variable else self.constant(*shape, scale=math.prod(shape[2:]) ** -0.5)
        full = (x.shape[0], *shape[:2], *outputs)
        init = self.map("", self.constant(*shape[:2], *[1] * rank), shape=full)
        batch, *loops, group, filter_, channel = dims(2 * rank + 4)
        maps = [
            [batch, group, channel, *indices],
            [group, filter_, channel, *loops[rank:]],
            [batch, group, filter_, *loops[:rank]],
        ]
        body = "%m = arith.mulf %a, %b : f32\n%r = arith.addf %out, %m : f32"
        inputs = [self.split_axis(x, 1, [groups, channels]), weights]
        return self.merge_axes(self.generic(body, inputs, maps, init, 2 * rank + 4), 1)

    def pool(self, name, x, window, *, stride=1, pads=None, literal="0.0"):
        rank = len(window)
        x, outputs, indices = self.slide(x, window, stride, 1, pads, literal)
        batch, *loops, channel = dims(2 * rank + 2)
        maps = [[batch, channel, *indices], loops[rank:], [batch, channel, *loops[:rank]]]
        inputs = [x, self.empty(window)]
        init = self.splat(literal, [*x.shape[:2], *outputs])
        return self.generic(f"%r = arith.{name} %out, %a : f32", inputs, maps, init, 2 * rank + 2)

    def matmul(self, a, b):
        init = self.splat("0.5", [*a.shape[:-1], b.shape[-1]], a.element)
        return self.named("matmul" if len(a.shape) == 2 else "batch_matmul", [a, b], init)

    def text(self, *, plain_loops=False):
        """With `plain_loops`, the ops hide in a region, where only upstream's passes lower them."""
        body, results = "\n".join(self.lines), typed(self.results)
        types = results.split(" : ")[1]
        if plain_loops:
            count = len(self.results)
            body = f"%all:{count} = scf.execute_region -> ({types}) no_inline {{\n{body}\nscf.yield {results}\n}}"
            results = ", ".join(f"%all#{i}" for i in range(count)) + " : " + types
        arguments = [f"{v.name}: {v.type}" for v in self.arguments]
        for number, shape in enumerate(self.declared_shapes):
            names = json.dumps([n if isinstance(n, str) else "" for n in shape])
            arguments[number] += f" {{onnx.dim_names = {names}}}"
        arguments = ", ".join(arguments)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {results}\n}}\n"
