"""Writes the layers of random graphs in linalg and TOSA, as front ends do."""

from dataclasses import dataclass

import numpy as np

RELU = "%zero = arith.constant 0.0 : f32\n %r = arith.maximumf %a, %zero : f32"


@dataclass
class Value:
    name: str
    shape: tuple
    dynamic: bool = False  # Whether the type leaves the first size open.

    @property
    def type(self):
        sizes = ["?" if self.dynamic and axis == 0 else str(size) for axis, size in enumerate(self.shape)]
        return f"tensor<{'x'.join([*sizes, 'f32'])}>"


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def literal(array):
    return f'dense<"0x{np.asarray(array, np.float32).tobytes().hex()}">'


class Function:
    def __init__(self, seed, dynamic=False):
        self.random = np.random.default_rng(seed)
        self.dynamic = dynamic
        self.inputs, self.lines = [], []

    def emit(self, text, shape=(), dynamic=False):
        """In `text`, TYPE stands for the type of the result."""
        value = Value(f"%v{len(self.lines)}", tuple(shape), dynamic)
        self.lines.append(f"{value.name} = {text.replace('TYPE', value.type)}")
        return value

    def input(self, *shape):
        self.inputs.append(Value(f"%x{len(self.inputs)}", shape, self.dynamic))
        return self.inputs[-1]

    def draw(self, shape, positive=False):
        signs = 1 if positive else self.random.choice([-1, 1], shape)
        return self.random.uniform(0.5, 1.5, shape) * signs

    def constant(self, *shape, positive=False, factor=1):
        return self.given(self.draw(shape, positive) * factor)

    def along(self, x, axis, positive=False):
        """A constant of the rank of `x` that varies along one axis."""
        axis %= len(x.shape)
        return self.constant(*(size if i == axis else 1 for i, size in enumerate(x.shape)), positive=positive)

    def batch_norm(self, x, axis=-1, positive=False):
        x = self.binary("sub", x, self.along(x, axis))
        x = self.binary("mul", x, self.rsqrt(self.along(x, axis, True)))
        x = self.binary("mul", x, self.along(x, axis, positive))
        return self.binary("add", x, self.along(x, axis))

    def write(self, name, result):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.inputs)
        body = "\n".join([*self.lines, f"return {result.name} : {result.type}"])
        return f"func.func @{name}({arguments}) -> {result.type} {{\n{body}\n}}\n"


class Linalg(Function):
    def given(self, array):
        return self.emit(f"arith.constant {literal(array)} : TYPE", np.shape(array))

    def scalar(self, text):
        return self.emit(f"arith.constant {text} : f32").name

    def batch(self, x):
        return self.emit(f"tensor.dim {x.name}, {self.emit('arith.constant 0 : index').name} : {x.type}").name

    def empty(self, shape, like):
        return self.emit(f"tensor.empty({self.batch(like) if like.dynamic else ''}) : TYPE", shape, like.dynamic)

    def structured(self, op, ins, out, suffix="-> TYPE"):
        inputs = f"ins({names(ins)} : {types(ins)})" if ins else ""
        return self.emit(f"linalg.{op} {inputs} outs({out.name} : TYPE) {suffix}", out.shape, out.dynamic)

    def fill(self, text, out):
        return self.structured(f"fill ins({self.scalar(text)} : f32)", [], out)

    def broadcast(self, out, *axes):
        """Fills `out` with a new constant that varies along `axes`."""
        others = [axis for axis in range(len(out.shape)) if axis not in axes]
        vector = self.constant(*(out.shape[axis] for axis in axes))
        return self.structured("broadcast", [vector], out, f"dimensions = {others}")

    def generic(self, body, *ins, out=None):
        """`body` computes %r from %a, %b, ... and %out. Sizes of 1 broadcast."""
        out = out or self.empty(ins[0].shape, ins[0])
        indices = [
            ", ".join(f"d{axis}" if size == out.shape[axis] else "0" for axis, size in enumerate(x.shape))
            for x in [*ins, out]
        ]
        maps = ", ".join(f"affine_map<({indices[-1]}) -> ({each})>" for each in indices)
        loops = ", ".join(['"parallel"'] * len(out.shape))
        arguments = ", ".join(f"%{name}: f32" for name in [*"abcdef"[: len(ins)], "out"])
        region = f"{{\n^bb0({arguments}):\n {body}\n linalg.yield %r : f32\n}} -> TYPE"
        return self.structured(f"generic {{indexing_maps = [{maps}], iterator_types = [{loops}]}}", ins, out, region)

    def binary(self, op, x, y):
        return self.generic(f"%r = arith.{op}f %a, %b : f32", x, y)

    def rsqrt(self, x):
        body = """%tiny = arith.constant 1.0e-2 : f64
            %epsilon = arith.truncf %tiny : f64 to f32
            %sum = arith.addf %a, %epsilon : f32
            %root = math.sqrt %sum : f32
            %zero = arith.constant 0.0 : f32
            %one = arith.constant 1.0 : f32
            %fine = arith.cmpf one, %root, %zero : f32
            cf.assert %fine, "division by zero"
            %r = arith.divf %one, %root : f32"""
        return self.generic(body, x)

    def relu(self, x):
        return self.generic(RELU, x)

    def pad(self, x, size, text="0.0"):
        pads = [0, size, size, 0]
        region = f"{{\n^bb0(%i: index, %j: index, %k: index, %l: index):\n tensor.yield {self.scalar(text)} : f32\n}}"
        shape = [own + 2 * extra for own, extra in zip(x.shape, pads, strict=True)]
        return self.emit(f"tensor.pad {x.name} low{pads} high{pads} {region} : {x.type} to TYPE", shape, x.dynamic)

    def conv(self, x, outputs, kernel=1, init=None):
        n, h, w, c = x.shape
        x = self.pad(x, kernel // 2) if kernel > 1 else x
        init = init or self.broadcast(self.empty((n, h, w, outputs), x), 3)
        weights = self.constant(kernel, kernel, c, outputs, factor=1 / kernel / c**0.5)
        return self.structured("conv_2d_nhwc_hwcf", [x, weights], init)

    def pool(self, kind, x):
        neutral = "0xFF800000" if kind == "max" else "0.0"
        out = self.fill(neutral, self.empty(x.shape, x))
        window = self.emit("tensor.empty() : TYPE", (3, 3))
        return self.structured(f"pooling_nhwc_{kind}", [self.pad(x, 1, neutral), window], out)

    def concat(self, x, y):
        shape = (*x.shape[:3], x.shape[3] + y.shape[3])
        return self.emit(f"tensor.concat dim(3) {names([x, y])} : ({types([x, y])}) -> TYPE", shape, x.dynamic)

    def slice(self, x, start, count):
        shape = (*x.shape[:3], count)
        sizes = ", ".join([self.batch(x) if x.dynamic else str(shape[0]), *map(str, shape[1:])])
        text = f"tensor.extract_slice {x.name}[0, 0, 0, {start}] [{sizes}] [1, 1, 1, 1] : {x.type} to TYPE"
        return self.emit(text, shape, x.dynamic)


class Tosa(Function):
    def given(self, array):
        return self.emit(f'"tosa.const"() <{{values = {literal(array)} : TYPE}}> : () -> TYPE', np.shape(array))

    def op(self, name, operands, shape=None, settings=""):
        """An operand may be a list of sizes, or the number 0 for a shift."""
        typed = []
        for x in operands:
            if isinstance(x, Value):
                typed.append((x.name, x.type))
            elif x == 0:
                zero = self.emit('"tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>')
                typed.append((zero.name, "tensor<1xi8>"))
            else:
                kind = f"!tosa.shape<{len(x)}>"
                sizes = self.emit(f"tosa.const_shape {{values = dense<{x}> : tensor<{len(x)}xindex>}} : () -> {kind}")
                typed.append((sizes.name, kind))
        arguments, kinds = (", ".join(column) for column in zip(*typed, strict=True))
        dynamic = any(x.dynamic for x in operands if isinstance(x, Value))
        text = f"tosa.{name} {arguments} {{{settings}}} : ({kinds}) -> TYPE"
        return self.emit(text, shape or operands[0].shape, dynamic)

    def zero(self):
        return self.given([0])

    def binary(self, op, x, y):
        return self.op(op, [x, y, 0] if op == "mul" else [x, y], np.broadcast_shapes(x.shape, y.shape))

    def rsqrt(self, x):
        return self.op("rsqrt", [x])

    def relu(self, x):
        return self.op("clamp", [x], settings="min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32")

    def conv(self, x, outputs, kernel=1):
        c, pad = x.shape[3], kernel // 2
        weights = self.constant(outputs, kernel, kernel, c, factor=1 / kernel / c**0.5)
        operands = [x, weights, self.constant(outputs), self.zero(), self.zero()]
        window = f"pad = array<i64: {pad}, {pad}, {pad}, {pad}>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>"
        return self.op("conv2d", operands, (*x.shape[:3], outputs), window + ", acc_type = f32")

    def pool(self, kind, x):
        window = "kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>"
        if kind == "max":
            return self.op("max_pool2d", [x], settings=window)
        return self.op("avg_pool2d", [x, self.zero(), self.zero()], settings=window + ", acc_type = f32")

    def concat(self, x, y):
        return self.op("concat", [x, y], (*x.shape[:3], x.shape[3] + y.shape[3]), "axis = 3 : i32")

    def slice(self, x, start, count):
        shape = [*x.shape[:3], count]
        return self.op("slice", [x, [0, 0, 0, start], shape], shape)
