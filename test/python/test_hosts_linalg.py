"""linalg's initial values, bodies and maps: what is left, and that the results are the same."""

import numpy as np
import pytest
from host_cases import CONV, UNCHANGED, Cases, fused, image
from host_text import RELU, Linalg

case = Cases()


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


def pooled_over(filler, kind="max"):
    def build(f):
        y = f.conv(image(f), 4)
        padded, window = f.pad(y, 1, filler), f.emit("tensor.empty() : TYPE", (3, 3))
        out = f.fill(LOWEST if kind == "max" else LOWEST[1:], f.empty(y.shape, y))
        y = f.structured(f"pooling_nhwc_{kind}", [padded, window], out)
        return f.binary("mul", y, f.given([[[[0.5, 0.25, 0.75, 0.125]]]]))

    return build


LOWEST = "-3.40282347E+38"
case(Linalg, f"{CONV} pad pooling_nhwc_max", "max_pool_as_tosa_lowers_it")(pooled_over(LOWEST))
case(Linalg, f"{CONV} pad pooling_nhwc_min", "min_pool_over_the_largest")(pooled_over(LOWEST[1:], "min"))
case(Linalg, UNCHANGED, "min_pool_picks_the_padding")(pooled_over(LOWEST, "min"))
case(Linalg, UNCHANGED, "max_pool_may_pick_the_padding")(pooled_over("-0.5"))


@case(Linalg, UNCHANGED)
def sum_that_reads_an_operand_again(f):
    a, b = f.conv(image(f), 4), f.conv(image(f, 2), 4)
    y = f.generic("%s = arith.addf %a, %b : f32\n %r = arith.mulf %s, %a : f32", f.relu(a), b)
    return f.binary("mul", y, f.along(y, 3, True))


@case(Linalg, CONV)
def fma_rounds_once(f):
    """The square of %b needs 25 bits, and only the last is left."""
    body = "%e = math.fma %b, %b, %c : f32\n %s = arith.mulf %e, %d : f32\n %r = arith.mulf %a, %s : f32"
    constants = (f.given([[[[value]]]]) for value in [1 + 2**-12, -1 - 2**-11, -(2**25)])
    return f.generic(body, f.conv(image(f), 4), *constants)


@case(Linalg, UNCHANGED)
def booleans_wrap(f):
    body = """%no = arith.constant false
        %yes = arith.constant true
        %wrapped = arith.subi %no, %yes : i1
        %same = arith.cmpi eq, %wrapped, %yes : i1
        %s = arith.select %same, %b, %c : f32
        %r = arith.mulf %a, %s : f32"""
    y = f.conv(image(f), 4)
    return f.generic(body, y, f.along(y, 3), f.along(y, 3))


@case(Linalg, UNCHANGED)
def half_weights_for_float_data(f):
    x, stored = f.input(2, 3), "tensor<3x4xf16>"
    weights = f.emit(f"arith.constant dense<{f.draw((3, 4)).tolist()}> : {stored}")
    init = f.fill("0.5", f.empty((2, 4), x))
    operands = f"ins({x.name}, {weights.name} : {x.type}, {stored}) outs({init.name} : TYPE)"
    y = f.emit(f"linalg.matmul {operands} -> TYPE", init.shape)
    return f.binary("mul", y, f.along(y, 1))


@case(Linalg, CONV)
def elementwise_with_maps(f):
    y = f.conv(f.input(4, 4, 4, 3), 4)
    maps = ", ".join(f"affine_map<(i, j, k, l) -> ({axes})>" for axes in ["j", "i, k, l, j", "i, k, l, j"])
    op = f"elementwise kind=#linalg.elementwise_kind<sub> indexing_maps = [{maps}]"
    return f.structured(op, [f.constant(4), y], f.empty(y.shape, y))


@case(Linalg, UNCHANGED)
def padding_depends_on_the_place(f):
    x = image(f)
    x = f.binary("mul", x, f.along(x, 3))
    region = """{ ^bb0(%i: index, %j: index, %k: index, %l: index):
        %n = arith.index_cast %j : index to i32
        %r = arith.sitofp %n : i32 to f32
        tensor.yield %r : f32 }"""
    pads = "low[0, 1, 0, 0] high[0, 1, 0, 0]"
    return f.conv(f.emit(f"tensor.pad {x.name} {pads} {region} : {x.type} to TYPE", (2, 7, 6, 3)), 4)


@pytest.mark.parametrize("name", case.recipes)
def test_case(name):
    case.check(name)
