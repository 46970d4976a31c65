"""Writes functions in linalg and TOSA as front ends do, and runs them with stock MLIR."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from running import BIN

PLUGIN = BIN.parent / "lib" / "NNPlugin.so"
LLVM = Path(subprocess.check_output(["llvm-config-22", "--prefix"], text=True).strip())
TOSA_TO_LINALG = (
    "func.func(tosa-optional-decompositions,canonicalize,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith,tosa-to-tensor)"
)
LOWER = (
    f"builtin.module({TOSA_TO_LINALG},convert-elementwise-to-linalg,canonicalize,"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts)"
)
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
        self.inputs, self.lines, self.results = [], [], []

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

    def write(self, name):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.inputs)
        body = "\n".join([*self.lines, f"return {names(self.results)} : {types(self.results)}"])
        return f"func.func @{name}({arguments}) -> ({types(self.results)}) {{\n{body}\n}}\n"

    def write_call(self, name):
        """Calls the function on seeded inputs, and prints its results."""
        random, lines = np.random.default_rng(0), []
        for x in self.inputs:
            static = Value("", x.shape).type
            lines.append(f"{x.name}{name}_ = arith.constant {literal(random.normal(size=x.shape))} : {static}")
            lines.append(f"{x.name}{name} = tensor.cast {x.name}{name}_ : {static} to {x.type}")
        arguments = ", ".join(x.name + name for x in self.inputs)
        signature = f"({types(self.inputs)}) -> ({types(self.results)})"
        lines.append(f"%{name}:{len(self.results)} = call @{name}({arguments}) : {signature}")
        for i, y in enumerate(self.results):
            lines.append(f"%{name}.{i} = tensor.cast %{name}#{i} : {y.type} to tensor<*xf32>")
            lines.append(f"call @printMemrefF32(%{name}.{i}) : (tensor<*xf32>) -> ()")
        return "\n".join(lines)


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

    def generic(self, body, *ins, out=None, maps=None, loops=None):
        """`body` computes %r from %a, %b, ... and %out. Sizes of 1 broadcast, unless there are `maps`."""
        out = out or self.empty(ins[0].shape, ins[0])
        loops = loops or ["parallel"] * len(out.shape)
        maps = maps or [
            [f"d{axis}" if size == out.shape[axis] else "0" for axis, size in enumerate(x.shape)] for x in [*ins, out]
        ]
        dims = ", ".join(f"d{axis}" for axis in range(len(loops)))
        spelled = ", ".join(f"affine_map<({dims}) -> ({', '.join(indices)})>" for indices in maps)
        arguments = ", ".join(f"%{name}: f32" for name in [*"abcdef"[: len(ins)], "out"])
        settings = f"{{indexing_maps = [{spelled}], iterator_types = {loops}}}".replace("'", '"')
        region = f"{{\n^bb0({arguments}):\n {body}\n linalg.yield %r : f32\n}} -> TYPE"
        return self.structured(f"generic {settings}", ins, out, region)

    def binary(self, op, x, y, **options):
        return self.generic(f"%r = arith.{op}f %a, %b : f32", x, y, **options)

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

    def conv(self, x, outputs, kernel=1, padded=True, dilation=1, init=None):
        reach = (kernel - 1) * dilation
        x = self.pad(x, reach // 2) if padded and reach else x
        n, h, w, c = x.shape
        init = init or self.broadcast(self.empty((n, h - reach, w - reach, outputs), x), 3)
        weights = self.constant(kernel, kernel, c, outputs, factor=1 / kernel / c**0.5)
        return self.structured(
            f"conv_2d_nhwc_hwcf {{dilations = dense<{dilation}> : tensor<2xi64>}}", [x, weights], init
        )

    def pool(self, kind, x, init=None):
        neutral = "0xFF800000" if kind == "max" else "0.0"
        out = self.fill(init or neutral, self.empty(x.shape, x))
        window = self.emit("tensor.empty() : TYPE", (3, 3))
        return self.structured(f"pooling_nhwc_{kind}", [self.pad(x, 1, neutral), window], out)

    def transpose(self, x, *order):
        out = self.empty([x.shape[axis] for axis in order], x)
        return self.structured("transpose", [x], out, f"permutation = {list(order)}")

    def concat(self, x, y):
        shape = (*x.shape[:3], x.shape[3] + y.shape[3])
        return self.emit(f"tensor.concat dim(3) {names([x, y])} : ({types([x, y])}) -> TYPE", shape, x.dynamic)

    def slice(self, x, start, count):
        shape = (*x.shape[:3], count)
        sizes = ", ".join([self.batch(x) if x.dynamic else str(shape[0]), *map(str, shape[1:])])
        text = f"tensor.extract_slice {x.name}[0, 0, 0, {start}] [{sizes}] [1, 1, 1, 1] : {x.type} to TYPE"
        return self.emit(text, shape, x.dynamic)

    def collapse(self, x, *groups):
        shape = [int(np.prod([x.shape[axis] for axis in group])) for group in groups]
        return self.emit(f"tensor.collapse_shape {x.name} {list(groups)} : {x.type} into TYPE", shape, x.dynamic)


def dense_array(values):
    return f"array<i64: {', '.join(map(str, values))}>"


class Tosa(Function):
    def given(self, array):
        return self.emit(f'"tosa.const"() <{{values = {literal(array)} : TYPE}}> : () -> TYPE', np.shape(array))

    def op(self, name, operands, shape=None, settings=""):
        """An operand may be a list of sizes, or the number 0 for a shift."""
        spelled = []
        for x in operands:
            if isinstance(x, Value):
                spelled.append((x.name, x.type))
            elif x == 0:
                zero = self.emit('"tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>')
                spelled.append((zero.name, "tensor<1xi8>"))
            else:
                kind = f"!tosa.shape<{len(x)}>"
                sizes = self.emit(f"tosa.const_shape {{values = dense<{x}> : tensor<{len(x)}xindex>}} : () -> {kind}")
                spelled.append((sizes.name, kind))
        arguments, kinds = (", ".join(column) for column in zip(*spelled, strict=True))
        dynamic = any(x.dynamic for x in operands if isinstance(x, Value))
        text = f"tosa.{name} {arguments} {{{settings}}} : ({kinds}) -> TYPE"
        return self.emit(text, shape or operands[0].shape, dynamic)

    def zero(self):
        return self.given([0])

    def binary(self, op, x, y):
        return self.op(op, [x, y, 0] if op == "mul" else [x, y], np.broadcast_shapes(x.shape, y.shape))

    def rsqrt(self, x):
        return self.op("rsqrt", [x])

    def relu(self, x, high="3.40282347E+38"):
        return self.op("clamp", [x], settings=f"min_val = 0.0 : f32, max_val = {high} : f32")

    def convolve(self, name, x, weights, biases, shape, **settings):
        spelled = "".join(f", {key} = {dense_array(values)}" for key, values in settings.items())
        return self.op(
            name, [x, weights, self.constant(biases), self.zero(), self.zero()], shape, "acc_type = f32" + spelled
        )

    def conv(self, x, outputs, kernel=1, padded=True, dilation=1, biases=None):
        n, h, w, c = x.shape
        reach = (kernel - 1) * dilation
        pad = reach // 2 if padded else 0
        shape = (n, h + 2 * pad - reach, w + 2 * pad - reach, outputs)
        weights = self.constant(outputs, kernel, kernel, c, factor=1 / kernel / c**0.5)
        window = {"pad": [pad] * 4, "stride": [1, 1], "dilation": [dilation] * 2}
        return self.convolve("conv2d", x, weights, biases or outputs, shape, **window)

    def matmul(self, x, y):
        return self.op("matmul", [x, y, self.zero(), self.zero()], (*x.shape[:2], y.shape[2]))

    def pad(self, x, size, text="0.0"):
        n, h, w, c = x.shape
        operands = [x, [0, 0, size, size, size, size, 0, 0], self.given([float(text)])]
        return self.op("pad", operands, (n, h + 2 * size, w + 2 * size, c))

    def pool(self, kind, x):
        window = "kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>"
        if kind == "max":
            return self.op("max_pool2d", [x], settings=window)
        return self.op("avg_pool2d", [x, self.zero(), self.zero()], settings=window + ", acc_type = f32")

    def transpose(self, x, *order):
        settings = "perms = " + dense_array(order).replace("i64", "i32")
        return self.op("transpose", [x], [x.shape[axis] for axis in order], settings)

    def concat(self, x, y):
        return self.op("concat", [x, y], (*x.shape[:3], x.shape[3] + y.shape[3]), "axis = 3 : i32")

    def slice(self, x, start, count):
        shape = [*x.shape[:3], count]
        return self.op("slice", [x, [0, 0, 0, start], shape], shape)


def run_tool(name, text, *flags):
    # A build with sanitizers has a launcher for mlir-opt.
    program = next(path for path in (BIN / name, LLVM / "bin" / name) if path.exists())
    done = subprocess.run([program, *flags], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def execute(module):
    libraries = ",".join(str(LLVM / "lib" / f"libmlir_{n}runner_utils.so") for n in ("", "c_"))
    lowered = run_tool("mlir-opt", module, f"--pass-pipeline={LOWER}")
    printed = run_tool("mlir-runner", lowered, "--entry-point-result=void", "-O0", f"--shared-libs={libraries}")
    return [
        np.array(re.findall(r"[^\s,\[\]]+", part.split("data =")[1]), float) for part in printed.split("Unranked")[1:]
    ]


@dataclass
class Folded:
    before: str
    after: str
    expected: list
    actual: list

    def check_results(self):
        for expected, actual in zip(self.expected, self.actual, strict=True):
            assert np.isfinite(expected).all()
            np.testing.assert_allclose(actual, expected, rtol=0, atol=5e-5 * np.abs(expected).max(initial=1))


def fold_and_run(functions, prepare=""):
    """Takes them all at once, since starting the tools is what costs. The passes in `prepare` run first."""
    calls = "\n".join(function.write_call(name) for name, function in functions.items())
    module = "".join(function.write(name) for name, function in functions.items())
    module += f"func.func private @printMemrefF32(tensor<*xf32>)\nfunc.func @main() {{\n{calls}\nreturn\n}}"
    if prepare:
        module = run_tool("mlir-opt", module, f"--pass-pipeline=builtin.module({prepare})")
    loads = [f"--load-{kind}-plugin={PLUGIN}" for kind in ("dialect", "pass")]
    texts = [
        run_tool("mlir-opt", module, *loads, "--mlir-print-local-scope", f"--pass-pipeline=builtin.module({passes})")
        for passes in ("", "nn-fuse")
    ]
    before, after = (dict(re.findall(r"func.func @(\w+)(.*?)\n  }\n", text, re.DOTALL)) for text in texts)
    results = [iter(execute(text)) for text in texts]
    return {
        name: Folded(before[name], after[name], *([next(each) for _ in function.results] for each in results))
        for name, function in functions.items()
    }
