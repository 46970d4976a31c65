"""A short way to write small host functions of any type, which need not be able to run.

A function is a list of ops. Their results are %0, %1 and so on, and the last one is returned. Every function has the
same arguments and constants. A shape such as "2x2" is a tensor of f32.
"""

import re

from running import tool

ARGUMENTS = {"x": "2x2", "y": "2x2", "row": "1x2", "column": "2x1", "vector": "2", "cube": "2x2x2", "open": "?x2"}
CONSTANTS = {
    "w": ("[[1.0, 2.0], [3.0, -4.0]]", "2x2"),
    "s": ("[2.0, -3.0]", "2"),
    "ones": ("1.0", "2x2x2"),
    "signed": ("[[2.0, -3.0], [2.0, -3.0]]", "2x2"),
    "positive": ("[[2.0, 3.0], [2.0, 3.0]]", "2x2"),
    "zeros": ("0.0", "2x2"),
    "zp": ("0.0", "1"),
}
ENCODED = '2x2xf32, "sparse"'
TIMES = "%r = arith.mulf %a, %b"
LINEAR = "%two = arith.constant 2.0; %p = arith.mulf %a, %two; %r = arith.addf %p, %two"
PRELUDE = """%zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %c0 = arith.constant 0 : index
    %n = tensor.dim %open, %c0 : tensor<?x2xf32>
    %room = tensor.empty(%n) : tensor<?x2xf32>
    %filled = linalg.fill ins(%one : f32) outs(%room : tensor<?x2xf32>) -> tensor<?x2xf32>"""


def op(text, shape="2x2"):
    """In `text`, TYPE is the result's type, `%name^` is the type of %name, and `%name$` its element type."""
    return text, shape


def spell(shape):
    if shape[0] == "!" or shape in ("f32", "index"):
        return shape
    sizes, comma, encoding = shape.partition(",")
    return f"tensor<{sizes}{'' if re.search('[fi]', sizes) else 'xf32'}{comma}{encoding}>"


def given(shape):
    return op('nn.opaque "Input" () : () -> TYPE', shape)


def constant(values, shape="2x2"):
    return op(f"arith.constant dense<{values}> : TYPE", shape)


def typed(names):
    return f"{names} : {re.sub(r'(%[a-z0-9]+)', lambda name: name[0] + '^', names)}"


def named(kind, ins, out, shape="2x2"):
    return op(f"linalg.{kind} ins({typed(ins)}) outs({typed(out)}) -> TYPE", shape)


def product(x, weights="%w", init="%zeros", shape="2x2"):
    return named("matmul", f"{x}, {weights}", init, shape)


def scale(x, factor="%signed", shape="2x2"):
    return op(f"arith.mulf {x}, {factor} : TYPE", shape)


def add(x, addend="%signed", shape="2x2"):
    return op(f"arith.addf {x}, {addend} : TYPE", shape)


def cast(x, shape):
    return op(f"tensor.cast {typed(x)} to TYPE", shape)


def tosa(kind, operands, shape="2x2", settings=""):
    return op(f"tosa.{kind} {operands} {{{settings}}} : ({typed(operands).split(' : ')[1]}) -> TYPE", shape)


def sizes(*values):
    kind = f"!tosa.shape<{len(values)}>"
    return op(f"tosa.const_shape {{values = dense<{list(values)}> : tensor<{len(values)}xindex>}} : () -> TYPE", kind)


def pad(x, low, high, shape, body="tensor.yield %zero : f32"):
    indices = ", ".join(f"%i{axis}: index" for axis in range(len(low)))
    return op(f"tensor.pad {x} low{low} high{high} {{ ^bb0({indices}):\n{body} }} : {x}^ to TYPE", shape)


def generic(body, operands, shape="2x2", reduce=""):
    """`operands` is like "%x(i, j) %s(j) %y(i, j)": the inputs %a, %b, ... of `body`, and then %out. It gives %r."""
    names, indices = zip(*re.findall(r"(%\w+)\((.*?)\)", operands), strict=True)
    loops = sorted(set(re.findall("[a-z]", "".join(indices))))
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({each})>" for each in indices)
    kinds = ", ".join('"reduction"' if loop in reduce else '"parallel"' for loop in loops)
    elements = [f"%{own}: {name}$" for own, name in zip([*"abc"[: len(names) - 1], "out"], names, strict=True)]
    inputs = f"ins({typed(', '.join(names[:-1]))})" if names[:-1] else ""
    lines = "\n".join(line if ":" in line or "cf." in line else f"{line} : f32" for line in body.split("; "))
    head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {inputs} outs({typed(names[-1])})"
    return op(f"{head} {{ ^bb0({', '.join(elements)}):\n{lines}\nlinalg.yield %r : {names[-1]}$ }} -> TYPE", shape)


def norm(x, shape="2x2", axes="i, j", along="%s(j)"):
    """A scale and a shift in one op, which gets a remark."""
    return generic("%p = arith.mulf %a, %b; %r = arith.addf %p, %b", f"{x}({axes}) {along} {x}({axes})", shape)


def write(name, ops):
    shapes = {f"%{name}": shape for name, shape in ARGUMENTS.items()}
    shapes |= {"%zero": "f32", "%one": "f32", "%room": "?x2", "%filled": "?x2"}
    lines = [PRELUDE]
    for result, (text, shape) in [*((key, constant(*value)) for key, value in CONSTANTS.items()), *enumerate(ops)]:
        shapes[f"%{result}"] = shape
        text = re.sub(r"(%\w+)\^", lambda match: spell(shapes[match[1]]), text)
        text = re.sub(r"(%\w+)\$", lambda match: re.search(r"[fi]\d+", spell(shapes[match[1]]))[0], text)
        lines.append(f"%{result} = {text.replace('TYPE', spell(shape))}")
    arguments = ", ".join(f"%{name}: {spell(shape)}" for name, shape in ARGUMENTS.items())
    body = "\n".join([*lines, f"return %{result} : {spell(shape)}"])
    return f"func.func @{name}({arguments}) -> {spell(shape)} {{\n{body}\n}}\n"


class Refusals:
    """Functions in which nothing may fold. They share one run of the tool, since starting it is what costs."""

    def __init__(self):
        self.texts, self.reasons = {}, {}

    def __call__(self, name, *ops, why=""):
        """`why` is a part of a remark that the function must get."""
        assert name not in self.texts
        self.texts[name], self.reasons[name] = write(name, ops), why

    def check(self):
        module = "".join(self.texts.values()) + "func.func private @log(f32) -> f32\n"
        runs = [
            tool("nn-opt", "--mlir-print-local-scope", *flags, input=module) for flags in ([], ["--nn-fuse=explain"])
        ]
        assert [done.returncode for done in runs] == [0, 0], runs[1].stderr
        old, new = (dict(re.findall(r"func.func @(\w+)(.*?)\n  }\n", done.stdout, re.DOTALL)) for done in runs)
        changed = [name for name in self.texts if old[name] != new[name]]
        assert not changed, f"something folds in {changed}"

        owners = [name for name, text in self.texts.items() for _ in text.splitlines()]
        remarks = dict.fromkeys(self.texts, "")
        for line, remark in re.findall(r"<stdin>:(\d+):\d+: remark: (.*)", runs[1].stderr):
            remarks[owners[int(line) - 1]] += remark
        unexpected = {name: remarks[name] for name, why in self.reasons.items() if why not in remarks[name]}
        assert not unexpected, f"other reasons are given: {unexpected}"
