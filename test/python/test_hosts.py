"""The plugin in stock mlir-opt, on linalg and TOSA: what is left, and that the results are the same."""

import os
import re

import numpy as np
import pytest
from host_text import RELU, Linalg, Tosa, fold_and_run

CASES = {}
UNCHANGED = object()
SCAFFOLDING = {"broadcast", "const", "const_shape", "dim", "empty", "fill", "yield"}
SCALE_SHIFT = "%p = arith.mulf %a, %b : f32\n %q = arith.addf %p, %c : f32\n"


def case(dialect, left, name=None, dynamic=False):
    """`left` lists the ops that must remain, besides scaffolding; a generic counts as its body's ops."""

    def add(build):
        CASES[f"{dialect.__name__.lower()}_{name or build.__name__}{'_dynamic' * dynamic}"] = (
            dialect,
            dynamic,
            build,
            left,
        )
        return build

    return add


def list_ops(text):
    found = re.findall(r"(?:= \"?|^ *)(?:linalg|tosa|tensor|arith|math|nn|cf)\.(\w+)", text, re.MULTILINE)
    return " ".join(op for op in found if op not in SCAFFOLDING | {"constant", "generic"})


def image(f, channels=3):
    return f.input(2, 5, 6, channels)


# Every layout. The letters are those of the op's name, with the result's last.

SIZES = {"n": 2, "c": 3, "f": 4, "g": 5, "m": 2, "d": 3, "h": 4, "w": 5}
LAYOUTS = {
    "conv_1d_ncw_fcw": "nfw",
    "conv_1d_nwc_wcf": "nwf",
    "conv_2d_nchw_fchw": "nfhw",
    "conv_2d_nhwc_fhwc": "nhwf",
    "conv_2d_nhwc_hwcf": "nhwf",
    "conv_2d_ngchw_fgchw": "ngfhw",
    "conv_2d_ngchw_gfchw": "ngfhw",
    "conv_2d_nhwgc_gfhwc": "nhwgf",
    "conv_3d_ncdhw_fcdhw": "nfdhw",
    "conv_3d_ndhwc_dhwcf": "ndhwf",
    "depthwise_conv_1d_ncw_cw": "ncw",
    "depthwise_conv_1d_nwc_wc": "nwc",
    "depthwise_conv_1d_nwc_wcm": "nwcm",
    "depthwise_conv_2d_nchw_chw": "nchw",
    "depthwise_conv_2d_nhwc_hwc": "nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nhwcm",
    "depthwise_conv_3d_ncdhw_cdhw": "ncdhw",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwcm",
}
TRANSPOSED_MAPS = ", ".join(f"affine_map<(i, j, k) -> ({indices})>" for indices in ["k, i", "j, k", "i, j"])
TRANSPOSED = f"indexing_maps = [{TRANSPOSED_MAPS}]"
PRODUCTS = {
    "matmul": ("matmul", "nc", "cf", "nf"),
    "matmul_left": ("matmul", "fc", "cn", "fn"),
    "matmul_transposed": (f"matmul {TRANSPOSED}", "cn", "fc", "nf"),
    "contract": (f"contract {TRANSPOSED}", "cn", "fc", "nf"),
    "batch_matmul": ("batch_matmul", "gnc", "gcf", "gnf"),
    "vecmat": ("vecmat", "c", "cf", "f"),
    "matvec": ("matvec", "fc", "c", "f"),
}


def between_affines(op, lhs, rhs, result):
    def build(f):
        def shape(letters, spatial):
            return [spatial(SIZES[letter]) if letter in "dhw" else SIZES[letter] for letter in letters]

        def affine(x, letters):
            sizes = [size if letter in "cfgm" else 1 for letter, size in zip(letters, x.shape, strict=True)]
            return f.generic(SCALE_SHIFT.replace("%q", "%r"), x, f.constant(*sizes), f.constant(*sizes))

        data, weights = (rhs, lhs) if "f" in lhs else (lhs, rhs)
        x = affine(f.input(*shape(data, lambda size: size)), data)
        operands = [x, f.constant(*shape(weights, lambda _: 2))]
        out = f.empty(shape(result, lambda size: size - 1), x)
        channels = [axis for axis, letter in enumerate(result) if letter in "cfgm"]
        init = f.broadcast(out, *channels) if len(result) > 1 else f.fill("0.5", out)
        return affine(f.structured(op, operands[:: -1 if "f" in lhs else 1], init), result)

    return build


for op, result in LAYOUTS.items():
    case(Linalg, op, op)(between_affines(op, *op.split("_")[-2:], result))
for name, (op, *letters) in PRODUCTS.items():
    case(Linalg, op.split()[0], name)(between_affines(op, *letters))


@case(Tosa, "conv3d")
def conv3d(f):
    window = {"pad": [0] * 6, "stride": [1, 1, 1], "dilation": [1, 1, 1]}
    x = f.batch_norm(f.input(1, 3, 3, 4, 2))
    return f.batch_norm(f.convolve("conv3d", x, f.constant(3, 2, 1, 2, 2), 3, (1, 2, 3, 3, 3), **window))


@case(Tosa, "depthwise_conv2d")
def depthwise(f):
    window = {"pad": [0] * 4, "stride": [1, 2], "dilation": [1, 1]}
    x = f.batch_norm(image(f))
    return f.batch_norm(f.convolve("depthwise_conv2d", x, f.constant(2, 2, 3, 2), 6, (2, 4, 3, 6), **window))


@case(Tosa, "add transpose_conv2d")
def transposed_takes_no_shift_in(f):
    x = f.batch_norm(image(f))
    window = {"out_pad": [0] * 4, "stride": [2, 2]}
    return f.batch_norm(f.convolve("transpose_conv2d", x, f.constant(4, 3, 3, 3), 4, (2, 11, 13, 4), **window))


@case(Tosa, "conv2d")
def one_bias_for_all(f):
    return f.batch_norm(f.conv(image(f), 4, biases=1))


@case(Tosa, "matmul add")
def matmul(f):
    return f.batch_norm(f.matmul(f.input(2, 5, 3), f.constant(2, 3, 4)))


@case(Tosa, "matmul add")
def matmul_between_norms(f):
    return f.batch_norm(f.matmul(f.constant(1, 4, 3), f.batch_norm(f.input(1, 3, 5), 1)), 1)


@case(Tosa, "matmul add")
def matmul_as_subtrahend(f):
    y = f.matmul(f.input(1, 5, 3), f.constant(1, 3, 4))
    return f.binary("sub", f.along(y, 2), y)


@case(Tosa, "conv2d")
def negation(f):
    return f.op("negate", [f.conv(image(f), 4), f.zero(), f.zero()])


@case(Tosa, "conv2d reshape")
def computed_weights(f):
    half = f.op("reverse", [f.transpose(f.constant(3, 2, 1, 1), 1, 2, 3, 0)], settings="axis = 3 : i32")
    weights = f.op("concat", [half, f.slice(f.constant(2, 1, 1, 5), 1, 3)], (4, 1, 1, 3), "axis = 0 : i32")
    window = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    y = f.convolve("conv2d", image(f), weights, 4, (2, 5, 6, 4), **window)
    return f.batch_norm(f.op("reshape", [y, [2, 30, 4]], (2, 30, 4)))


@case(Tosa, UNCHANGED)
def relu6(f):
    y = f.relu(f.conv(image(f), 4), "0.5")
    return f.binary("mul", y, f.along(y, 3, True))


@case(Tosa, UNCHANGED)
def constant_stretches_the_data(f):
    return f.binary("mul", f.conv(image(f), 1), f.constant(1, 1, 1, 4))


@case(Tosa, "conv2d reduce_sum add")
def sum_takes_no_shift(f):
    return f.batch_norm(f.op("reduce_sum", [f.conv(image(f), 4)], (2, 1, 6, 4), "axis = 1 : i32"))


# What both dialects share.

for dialect, conv, relu, add, mul, pad, max_pool in [
    (Linalg, "conv_2d_nhwc_hwcf", "maximumf", "addf", "mulf", "pad ", "pad pooling_nhwc_max"),
    (Tosa, "conv2d", "clamp", "add", "mul", "", "max_pool2d"),
]:

    @case(dialect, f"{pad}{conv} transpose", dynamic=True)
    def behind_transpose(f):
        return f.batch_norm(f.transpose(f.conv(image(f), 4, 3), 0, 3, 1, 2), 1)

    @case(dialect, f"{conv} {relu} {max_pool}")
    def positive_scale_crosses(f):
        y = f.pool("max", f.relu(f.conv(image(f), 4)))
        return f.binary("mul", y, f.along(y, 3, True))

    @case(dialect, f"{conv} {max_pool}")
    def shift_crosses_max_pool(f):
        return f.batch_norm(f.pool("max", f.conv(image(f), 4)), positive=True)

    @case(dialect, f"{conv} {conv} concat")
    def concat(f):
        return f.batch_norm(f.concat(f.conv(image(f), 2), f.conv(image(f), 4)))

    @case(dialect, f"{conv} {conv} {add}")
    def sum_of_convs(f):
        return f.batch_norm(f.binary("add", f.conv(image(f), 4), f.conv(image(f, 2), 4)))

    @case(dialect, f"{pad}{conv}", dynamic=dialect is Tosa)
    def branches(f):
        x = image(f)
        wide, narrow = f.batch_norm(f.conv(x, 3, 3)), f.batch_norm(f.conv(x, 3))
        return f.binary("add", f.binary("add", wide, narrow), f.batch_norm(x))

    @case(dialect, f"{pad}{conv}")
    def dilated_branches(f):
        x = image(f)
        return f.binary("sub", f.conv(x, 4, 5), f.conv(x, 4, 3, dilation=2))

    @case(dialect, UNCHANGED)
    def negative_scale_after_relu(f):
        return f.binary("mul", f.relu(f.conv(image(f), 2)), f.given([[[[1.5, -2]]]]))

    @case(dialect, UNCHANGED)
    def negative_scale_after_max_pool(f):
        return f.binary("mul", f.pool("max", f.conv(image(f), 2)), f.given([[[[1.5, -2]]]]))

    @case(dialect, UNCHANGED)
    def shift_before_padding(f):
        x = image(f)
        return f.conv(f.binary("add", x, f.along(x, 3)), 4, 3)

    @case(dialect, UNCHANGED)
    def scale_before_padding_with_ones(f):
        x = image(f)
        return f.conv(f.pad(f.binary("mul", x, f.along(x, 3)), 1, "1.0"), 4)

    @case(dialect, UNCHANGED)
    def scale_along_width(f):
        y = f.conv(image(f), 6)
        return f.binary("mul", y, f.along(y, 2))

    @case(dialect, UNCHANGED)
    def scale_is_an_argument(f):
        return f.binary("mul", f.conv(image(f), 4), f.input(1, 1, 1, 4))

    @case(dialect, UNCHANGED)
    def result_is_returned(f):
        y = f.conv(image(f), 4)
        return [y, f.binary("mul", y, f.along(y, 3))]

    @case(dialect, f"{conv} {conv} {mul}")
    def gate(f):
        y = f.binary("mul", f.conv(image(f), 4), f.conv(f.input(2, 1, 1, 3), 4))
        return f.binary("mul", y, f.along(y, 3))


# The ways of linalg.

CONV = "conv_2d_nhwc_hwcf"


def fused(f, tail, *others, y=None, **options):
    """A scale and a shift give %q, of which `tail` makes %r."""
    y = y or f.conv(image(f), 4)
    return f.generic(SCALE_SHIFT + tail, y, f.along(y, 3), f.along(y, 3), *others, **options)


@case(Linalg, CONV)
def result_is_also_the_destination(f):
    y = f.conv(image(f), 4)
    return f.binary("add", f.binary("mul", y, f.along(y, 3), out=y), f.along(y, 3), out=y)


@case(Linalg, f"{CONV} exp")
def destination_of_an_unknown_op(f):
    y = f.conv(image(f), 4)
    return f.generic("%r = math.exp %a : f32", f.batch_norm(y), out=y)


@case(Linalg, CONV)
def in_place(f):
    y = f.conv(image(f), 4)
    return f.generic("%r = arith.mulf %out, %a : f32", f.along(y, 3), out=y)


@case(Linalg, f"{CONV} {CONV} {CONV}", dynamic=True)
def shared_init(f):
    x = image(f)
    init = f.broadcast(f.empty((2, 5, 6, 4), x), 3)
    return [f.batch_norm(f.conv(x, 4, init=init)), f.conv(x, 4, init=init), f.batch_norm(f.conv(x, 4, init=init))]


@case(Linalg, CONV)
def init_varies_everywhere(f):
    return f.batch_norm(f.conv(image(f), 4, init=f.constant(2, 5, 6, 4)))


@case(Linalg, CONV)
def init_varies_along_height(f):
    x = image(f)
    return f.batch_norm(f.conv(x, 5, init=f.broadcast(f.empty((2, 5, 6, 5), x), 1)))


@case(Linalg, f"{CONV} {CONV}")
def init_is_a_conv(f):
    return f.batch_norm(f.conv(image(f), 4, init=f.conv(image(f, 2), 4)))


@case(Linalg, f"{CONV} mulf addf")
def init_is_a_residual(f):
    return f.batch_norm(f.conv(image(f), 4, init=image(f, 4)))


@case(Linalg, f"{CONV} {CONV} mulf addf")
def init_is_the_input(f):
    x = f.conv(image(f), 4)
    return f.batch_norm(f.conv(x, 4, init=x))


@case(Linalg, f"{CONV} maximumf", dynamic=True)
def fused_relu(f):
    return fused(f, RELU.replace("%a", "%q"))


@case(Linalg, f"{CONV} addf maximumf")
def fused_residual(f):
    return fused(f, "%s = arith.addf %q, %d : f32\n" + RELU.replace("%a", "%s"), image(f, 4))


@case(Linalg, f"{CONV} tanh mulf")
def fused_gate(f):
    return fused(f, "%s = math.tanh %q : f32\n %r = arith.mulf %s, %q : f32")


@case(Linalg, UNCHANGED)
def input_used_beside_the_affine(f):
    return fused(f, "%r = arith.mulf %q, %a : f32")


@case(Linalg, UNCHANGED)
def input_passed_twice(f):
    y = f.conv(image(f), 4)
    return fused(f, "%r = arith.mulf %q, %d : f32", y, y=y)


@case(Linalg, UNCHANGED)
def divides_by_the_data(f):
    y = f.generic("%r = math.exp %a : f32", f.conv(image(f), 4))
    return f.conv(f.generic("%r = arith.divf %b, %a : f32", y, f.along(y, 3)), 2)


@case(Linalg, UNCHANGED)
def sigmoid(f):
    body = """%n = arith.negf %a : f32
        %e = math.exp %n : f32
        %t = arith.addf %e, %b : f32
        %r = arith.divf %b, %t : f32"""
    return f.generic(body, f.conv(image(f), 4), f.given(np.ones((1, 1, 1, 1))))


def permuted(axis):
    def build(f):
        y = f.conv(f.input(2, 4, 4, 3), 4)
        same = ["d0", "d1", "d2", "d3"]
        maps = [["d0", "d2", "d3", "d1"], [f"d{axis}"], same]
        return f.binary("mul", y, f.constant(4), maps=maps)

    return build


case(Linalg, f"{CONV} transpose", "permuted_input")(permuted(1))
case(Linalg, UNCHANGED, "permuted_input_along_width")(permuted(3))


@case(Linalg, CONV)
def permuted_loops(f):
    order = ["d3", "d1", "d0", "d2"]
    return f.binary("sub", f.conv(f.input(4, 4, 4, 3), 4), f.constant(4), maps=[order, ["d2"], order])


@case(Linalg, CONV)
def named_ops(f):
    y = f.conv(image(f), 4)
    out = f.empty(y.shape, y)
    for op in ["sub", "div", "elementwise kind=#linalg.elementwise_kind<mul>", "add"]:
        y = f.structured(op, [y, f.structured("exp", [f.broadcast(out, 3)], out)], out)
    return f.structured("map { arith.mulf }", [f.broadcast(out, 3), f.structured("negf", [y], out)], out, "")


@case(Linalg, CONV)
def named_ops_before(f):
    x = image(f)
    out = f.empty(x.shape, x)
    for op in ["sub", "mul", "add"]:
        x = f.structured(op, [x, f.broadcast(out, 3)], out)
    return f.conv(x, 4)


@case(Linalg, CONV)
def too_large_to_expand(f):
    y = f.conv(f.input(2, 20, 20, 3), 4)
    out = f.empty(y.shape, y)
    return f.structured("mul", [y, f.structured("add", [f.broadcast(out, 3), f.fill("2.0", out)], out)], out)


@case(Linalg, CONV, dynamic=True)
def arith_on_tensors(f):
    y = f.conv(image(f), 4)
    for op in ["mulf", "subf", "divf"]:
        y = f.emit(f"arith.{op} {y.name}, {f.broadcast(f.empty(y.shape, y), 3).name} : TYPE", y.shape, y.dynamic)
    return y


@case(Linalg, CONV)
def looks_up_its_scale(f):
    table = f.constant(4)
    body = f"%i = linalg.index 3 : index\n %s = tensor.extract {table.name}[%i] : {table.type}\n"
    return f.generic(body + "%r = math.fma %a, %s, %s : f32", f.conv(image(f), 4))


@case(Linalg, "mulf addf")
def generic_product(f):
    maps = [["d0", "d2"], ["d1", "d2"], ["d0", "d1"]]
    x, loops = f.input(2, 3), ["parallel", "parallel", "reduction"]
    body = "%p = arith.mulf %b, %a : f32\n %r = arith.addf %out, %p : f32"
    return f.batch_norm(
        f.generic(body, x, f.constant(4, 3), out=f.fill("0.5", f.empty((2, 4), x)), maps=maps, loops=loops)
    )


@case(Linalg, "conv_2d_ngchw_gfchw collapse_shape", dynamic=True)
def groups_behind_reshapes(f):
    x = f.input(2, 2, 3, 4, 4)
    flat = f.broadcast(f.empty((2, 8, 3, 3), x), 1)
    sizes = f"[{f.batch(x)}, 2, 4, 3, 3]"
    text = f"tensor.expand_shape {flat.name} [[0], [1, 2], [3], [4]] output_shape {sizes} : {flat.type} into TYPE"
    y = f.structured("conv_2d_ngchw_gfchw", [x, f.constant(2, 4, 3, 2, 2)], f.emit(text, (2, 2, 4, 3, 3), True))
    return f.batch_norm(f.collapse(y, [0], [1, 2], [3], [4]), 1)


RELUS = {
    "cmpf select": """%z = arith.constant 0.0 : f32
        %t = arith.cmpf ugt, %a, %z : f32
        %r = arith.select %t, %a, %z : f32""",
    "mulf maxnumf": "%k = arith.constant 0.1 : f32\n %t = arith.mulf %a, %k : f32\n %r = arith.maxnumf %t, %a : f32",
    "absf": "%r = math.absf %a : f32",
}


def scaled_after(body):
    def build(f):
        y = f.generic(body, f.conv(image(f), 4))
        return f.binary("mul", y, f.along(y, 3, True))

    return build


for ops, body in RELUS.items():
    case(Linalg, f"{CONV} {ops}", "relu_" + ops.replace(" ", "_"))(scaled_after(body))
case(Linalg, UNCHANGED, "threshold")(scaled_after(RELUS["cmpf select"].replace("0.0", "0.5")))
case(Linalg, UNCHANGED, "square")(scaled_after("%r = arith.mulf %a, %a : f32"))


@case(Linalg, f"{CONV} pad pooling_nhwc_sum mulf addf")
def sum_pool_takes_no_shift(f):
    return f.batch_norm(f.pool("sum", f.conv(image(f), 4)))


@case(Linalg, UNCHANGED)
def pool_with_a_floor(f):
    y = f.pool("max", f.conv(image(f), 4), init="1.0")
    return f.binary("mul", y, f.along(y, 3, True))


@case(Linalg, UNCHANGED)
def sum_that_reads_an_operand_again(f):
    a, b = f.conv(image(f), 4), f.conv(image(f, 2), 4)
    y = f.generic("%s = arith.addf %a, %b : f32\n %r = arith.mulf %s, %a : f32", f.relu(a), b)
    return f.binary("mul", y, f.along(y, 3, True))


def grow(f):
    """A random graph of layers that keep the image's size."""
    values = [image(f)]

    def pick():
        return values[max(0, len(values) - f.random.geometric(0.6))]

    def alike(x):
        others = [y for y in values if y.shape == x.shape]
        return others[f.random.integers(len(others))]

    def arithmetic(x):
        axis = f.random.choice([3, 3, 3, 2])
        return f.binary(f.random.choice(["add", "sub", "mul"]), x, f.along(x, axis, f.random.random() < 0.7))

    layers = [
        lambda x: f.conv(x, int(f.random.choice([3, 4])), int(f.random.choice([1, 3]))),
        lambda x: f.conv(x, x.shape[3]),
        lambda x: f.batch_norm(x, positive=f.random.random() < 0.7),
        lambda x: f.batch_norm(x, positive=True),
        arithmetic,
        f.relu,
        lambda x: f.pool(f.random.choice(["max", "sum"]), x),
        lambda x: f.binary(f.random.choice(["add", "add", "sub", "mul"]), x, alike(x)),
        lambda x: f.slice(f.concat(x, pick()), 2, 3),
    ]
    if isinstance(f, Linalg):
        layers += [
            lambda x: f.conv(pick(), x.shape[3], init=x),
            lambda x: fused(f, RELU.replace("%a", "%q"), y=x, out=alike(x)),
            lambda x: fused(f, "%r = arith.addf %q, %d : f32", alike(x), y=x),
        ]
    for _ in range(f.random.integers(3, 9)):
        values.append(layers[f.random.integers(len(layers))](pick()))
    return f.conv(values[-1], 2)


def build_all(recipes):
    functions = {}
    for seed, (name, (dialect, dynamic, build, *_)) in enumerate(recipes.items(), FIRST_SEED):
        f = functions[name] = dialect(seed, dynamic)
        results = build(f)
        f.results = results if isinstance(results, list) else [results]
    return fold_and_run(functions)


# For a longer run: NN_HOST_GRAPHS=300 NN_HOST_SEED=1000 pytest test_hosts.py -k random
FIRST_SEED = int(os.environ.get("NN_HOST_SEED", "0"))
GRAPHS = {
    f"seed{FIRST_SEED + i}": (Tosa if i % 3 == 0 else Linalg, i % 6 == 1, grow)
    for i in range(int(os.environ.get("NN_HOST_GRAPHS", "30")))
}


@pytest.fixture(scope="module")
def cases():
    return build_all(CASES)


@pytest.fixture(scope="module")
def graphs():
    return build_all(GRAPHS)


@pytest.mark.parametrize("name", CASES)
def test_case(cases, name):
    folded, left = cases[name], CASES[name][-1]
    folded.check_results()
    if left is UNCHANGED:
        assert folded.after == folded.before
    else:
        assert list_ops(folded.after) == left


@pytest.mark.parametrize("name", GRAPHS)
def test_random_graph(graphs, name):
    graphs[name].check_results()


def test_random_graphs_do_fold(graphs):
    assert sum(folded.after != folded.before for folded in graphs.values()) > len(graphs) / 2
