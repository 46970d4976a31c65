"""Layers, reductions and pads of hosts that come close to ones that fold, and must stay as they are."""

from host_snippets import (
    ENCODED,
    LINEAR,
    TIMES,
    Refusals,
    add,
    cast,
    constant,
    generic,
    given,
    named,
    norm,
    op,
    pad,
    product,
    scale,
    sizes,
    tosa,
)

case = Refusals()

# Products whose body or maps fit no layer.

MAC = "%p = arith.mulf %a, %b; %r = arith.addf %out, %p"
PLAIN = "%x(i, k) %w(k, j) %zeros(i, j)"
for name, body, operands in [
    ("of_a_function", "%q = math.exp %a; %p = arith.mulf %q, %b; %r = arith.addf %out, %p", PLAIN),
    ("of_the_input_with_itself", "%p = arith.mulf %a, %a; %r = arith.addf %out, %p", PLAIN),
    ("is_a_sum", "%p = arith.addf %a, %b; %r = arith.addf %out, %p", PLAIN),
    ("is_no_sum", "%r = arith.negf %out", PLAIN),
    ("asserts", '%t = arith.cmpf olt, %out, %one; cf.assert %t, ""; ' + MAC, PLAIN),
    ("has_a_third_input", MAC, "%x(i, k) %w(k, j) %w(i, j) %positive(i, j)"),
    ("with_reversed_weights", MAC, "%x(i, k) %w(k, 1 - j) %zeros(i, j)"),
    ("with_a_diagonal", MAC, "%cube(i, k, j) %ones(k, j, j) %zeros(i, j)"),
    ("writes_a_diagonal", MAC, "%x(j, k) %w(k, j) %zeros(j, j)"),
    ("sums_the_input_too", MAC, "%cube(i, l, k) %w(k, j) %zeros(i, j)"),
]:
    case(f"product_{name}", generic(body, operands, reduce="kl"), op("arith.negf %0 : TYPE"))
case(
    "product_slides_with_the_output",
    given("2x3"),
    generic(MAC, "%0(i, k + j) %w(k, j) %zeros(i, j)", reduce="k"),
    scale("%1"),
)
for name, operands in {
    "input": "%cube(i, k, g) %ones(g, k, j) %ones(i, g, j)",
    "result": "%cube(i, g, k) %ones(g, k, j) %ones(i, j, g)",
}.items():
    case(f"groups_last_in_the_{name}", generic(MAC, operands, "2x2x2", "k"), op("arith.negf %0 : TYPE", "2x2x2"))
case(
    "product_reduces_nothing",
    named("vecmat", "%vector, %w", "%s", "2"),
    generic(MAC, "%vector(j) %s(j) %0(j)", "2"),
    op("arith.negf %1 : TYPE", "2"),
)
case(
    "product_with_a_scalar",
    given("f32"),
    generic(MAC, "%0() %w(k, j) %s(j)", "2", "k"),
    op("arith.negf %1 : TYPE", "2"),
)
case("unknown_generic", generic("%r = math.exp %a", "%x(i, j) %y(i, j)"), norm("%0"), why="generic can neither")

# Products that add to a tensor.

case("shift_into_a_product_with_an_addend", add("%x"), product("%0", init="%y"))
case("scale_into_the_addend", scale("%x"), product("%y", init="%0"))
case("addend_is_the_input", product("%x"), product("%0", init="%0"), scale("%1"))
case(
    "addend_takes_what_the_weights_cannot",
    product("%w", "%x"),
    product("%y", init="%0"),
    generic(TIMES, "%1(i, j) %s(i) %y(i, j)"),
)

# Branches without a window that could be widened.


def branches(name, ops, shape):
    """The last two of `ops` are added."""
    case(f"branches_{name}", *ops, add(f"%{len(ops) - 2}", f"%{len(ops) - 1}", shape))


def conv(x, weights, init, shape="1x2x2"):
    return named("conv_1d_nwc_wcf", f"{x}, {weights}", init, shape)


branches("of_lower_rank", [named("matvec", "%x, %s", "%s", "2")] * 2, "2")
branches(
    "swap_axes",
    [generic(MAC, f"%cube({axes}, k) %w(k, j) %ones(g, i, j)", "2x2x2", "k") for axes in ("g, i", "i, g")],
    "2x2x2",
)
branches(
    "skip_rows",
    [given("4x2"), *(generic(MAC, f"%0(2 * i + {row}, k) %w(k, j) %zeros(i, j)", reduce="k") for row in (0, 1))],
    "2x2",
)
branches(
    "are_generic_convs",
    [
        given("5x2"),
        *(generic(MAC, f"%0({step} * i + t, k) %ones(t, k, j) %zeros(i, j)", reduce="kt") for step in (1, 2)),
    ],
    "2x2",
)
branches("without_channels", [given("3"), *[named("conv_1d", "%0, %s", "%s", "2")] * 2], "2")
branches("of_dynamic_size", [given("1x?x2"), constant("0.0", "1x2x2"), *[conv("%0", "%ones", "%1")] * 2], "1x2x2")
for name, filler in {
    "ones": "tensor.yield %one : f32",
    "places": "%k = arith.index_cast %i1 : index to i32\n%r = arith.sitofp %k : i32 to f32\ntensor.yield %r : f32",
}.items():
    ops = [given("1x2x2"), constant("1.0", "1x2x2"), pad("%0", [0, 1, 0], [0, 0, 0], "1x3x2", filler)]
    branches(f"padded_with_{name}", [*ops, conv("%2", "%ones", "%1"), conv("%0", "%1", "%1")], "1x2x2")
branches(
    "with_padded_rows",
    [pad("%row", [1, 0], [0, 0], "2x2"), pad("%row", [0, 0], [1, 0], "2x2"), product("%0"), product("%1")],
    "2x2",
)

# Reductions, pads and slices.

for name, kind, init, change in [
    ("product", "mulf", "0.0", scale("%2", "%3", "2")),
    ("negative_scale_after_maximum", "maximumf", "0xFF800000", scale("%2", "%s", "2")),
    ("shift_after_sum", "addf", "0.0", add("%2", "%s", "2")),
    ("shift_after_maximum_with_zero", "maximumf", "0.0", add("%2", "%s", "2")),
    ("sum_from_the_lowest_value", "addf", "0xFF7FFFFF", scale("%2", "%3", "2")),
    ("maximum_with_a_floor", "maximumf", "1.0", scale("%2", "%3", "2")),
    ("sum_from_zero_in_one_channel", "addf", "[0.0, 1.0]", scale("%2", "%3", "2")),
]:
    reduced = generic(f"%r = arith.{kind} %out, %a", "%0(i, j) %1(j)", "2", "i")
    case(f"reduction_{name}", product("%x"), constant(init, "2"), reduced, constant("[2.0, 3.0]", "2"), change)
case(
    "reduction_to_nothing",
    given("2x0"),
    constant("", "0"),
    generic("%r = arith.addf %out, %a", "%0(i, j) %1(j)", "0", "i"),
    generic(LINEAR, "%2(i) %2(i)", "0"),
    why="the initial value",
)
case(
    "reduction_of_integers",
    norm("%x"),
    constant("1", "2xi32"),
    generic("%r = arith.addi %out, %b : i32", "%0(i, j) %1(i) %1(j)", "2xi32", "i"),
    why="generic can neither",
)
case(
    "division_keeps_a_sum_in_range",
    given("2x4096xf16"),
    constant("4096.0", "2x4096xf16"),
    op("arith.divf %0, %1 : TYPE", "2x4096xf16"),
    constant("0.0", "2xf16"),
    generic("%r = arith.addf %out, %a : f16", "%2(i, j) %3(i)", "2xf16", "j"),
    constant("1.0", "2x2xf16"),
    named("vecmat", "%4, %5", "%3", "2xf16"),
)
for name, filler, change in [
    ("zeros", "0.0", add("%row", "%0", "1x2")),
    ("ones", "1.0", scale("%row", "%0", "1x2")),
    ("infinity", "0xFF800000", scale("%row", "%0", "1x2")),
]:
    body = f"%k = arith.constant {filler} : f32\ntensor.yield %k : f32"
    case(
        f"padded_with_{name}",
        constant("[[2.0, -3.0]]", "1x2"),
        change,
        pad("%1", [1, 0], [0, 0], "2x2", body),
        product("%2"),
    )
LOWEST = "%k = arith.constant 0xFF7FFFFF : f32\ntensor.yield %k : f32"
for name, body, operands, loops in [
    ("elementwise_maximum", "%r = arith.maximumf %out, %a", "%1(i, j) %y(i, j)", ""),
    ("maximum_of_another_input", "%r = arith.maximumf %out, %b", "%1(i, j) %y(i, j) %s(j)", "i"),
    ("sum", "%r = arith.addf %out, %a", "%1(i, j) %s(j)", "i"),
]:
    user = generic(body, operands, "2" if loops else "2x2", loops)
    case(
        f"lowest_value_before_{name}",
        norm("%row", "1x2"),
        pad("%0", [1, 0], [0, 0], "2x2", LOWEST),
        user,
        why="pads with a value other than zero",
    )
case(
    "padded_integers",
    given("1x2xi32"),
    pad("%0", [1, 0], [0, 0], "2x2xi32", "%k = arith.constant 7 : i32\ntensor.yield %k : i32"),
    constant("0", "2xi32"),
    generic("%r = arith.addi %out, %a : i32", "%1(i, j) %2(j)", "2xi32", "i"),
)
case(
    "inserted_with_a_lower_rank",
    scale("%vector", "%s", "2"),
    op("tensor.insert_slice %0 into %zeros[0, 0] [1, 2] [1, 1] : %0^ into TYPE"),
    norm("%1"),
    why="insert_slice can neither",
)
case(
    "slice_at_a_dynamic_offset",
    given("2x5"),
    op("tensor.extract_slice %0[0, %n] [2, 2] [1, 1] : %0^ to TYPE"),
    norm("%1"),
    why="have a dynamic size",
)

# TOSA.

WINDOW = "acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
case("tosa_may_stretch_the_data", product("%open", init="%filled", shape="?x2"), tosa("add", "%0, %filled", "?x2"))
case(
    "tosa_may_stretch_the_result",
    constant("1.0", "1x2"),
    product("%row", init="%0", shape="1x2"),
    tosa("add", "%1, %0", "?x2"),
)
case("tosa_encoded_result", product("%x"), tosa("add", "%0, %signed", ENCODED))
case("tosa_encoded_shift", constant("2.0", ENCODED), product("%x"), tosa("add", "%1, %0"))
POOL = "kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
case(
    "tosa_pool_drops_channels",
    given("1x2x1x3"),
    tosa("max_pool2d", "%0", "1x2x1x2", POOL),
    norm("%1", "1x2x1x2", "g, i, k, j"),
    why="changes the type or the size",
)
YIELDS = "tosa.cond_if %0 : %0^ -> TYPE { tosa.yield %1 : TYPE } else { tosa.yield %1 : TYPE }"
case("tosa_op_without_a_result", given("1xi1"), norm("%x"), op(YIELDS), why="is returned")
case("tosa_identity_changes_the_rank", given("2x2x1"), tosa("identity", "%0"), norm("%1"), why="identity can neither")
case(
    "tosa_shifts_a_product",
    constant("3", "2x2xi32"),
    constant("1", "1xi8"),
    tosa("mul", "%0, %0, %1", "2x2xi32"),
    tosa("cast", "%2"),
    product("%x"),
    scale("%4", "%3"),
)
for name, data, result in [
    ("encoded_result", "xf32", '2x2x2xf32, "sparse"'),
    ("integers", "xi8", "2x2x2"),
    ("narrow_floats", "xf8E5M2", "2x2x2"),
]:
    value = "0" if "i8" in data else "0.0"
    ops = [given("2x2x2" + data), constant(value, "2x2x2" + data), constant(value, "1" + data)]
    ops += [tosa("matmul", "%0, %1, %2, %2", result), cast("%3", "2x2x2"), norm("%4", "2x2x2", "g, i, j")]
    case(f"tosa_matmul_with_{name}", *ops, why="is quantized, or has no known rank")
case(
    "tosa_matmul_without_a_rank",
    norm("%cube", "2x2x2", "g, i, j"),
    tosa("matmul", "%0, %ones, %zp, %zp", "*"),
    why="matmul can neither",
)
for name, data, weights, bias, result, why in [
    ("other_inputs", "1x2x1x3", "2x1x1x2", "2", "1x2x1x2", "do not fit its channels"),
    ("other_outputs", "1x2x1x2", "2x1x1x2", "1", "1x2x1x3", "do not fit its channels"),
    ("other_bias", "1x2x1x2", "2x1x1x2", "3", "1x2x1x?", "unsupported length"),
    ("too_many_outputs", "1x2x1x2", "4194305x1x1x2", "1", "1x2x1x?", "unsupported length"),
]:
    ops = [
        given(data),
        constant("1.0", weights),
        constant("1.0", bias),
        tosa("conv2d", "%0, %1, %2, %zp, %zp", result, WINDOW),
    ]
    case(f"tosa_conv_with_{name}", *ops, norm("%3", result, "g, j, i, k"), why=why)
COMPUTED = [sizes(0, 0), tosa("add_shape", "%0, %0", "!tosa.shape<2>")]
case(
    "tosa_slice_at_a_computed_start",
    *COMPUTED,
    sizes(2, 2),
    tosa("slice", "%x, %1, %2"),
    norm("%3"),
    why="start of tosa.slice is not constant",
)
case(
    "tosa_slice_without_a_rank",
    norm("%x"),
    sizes(0, 0),
    sizes(2, 2),
    tosa("slice", "%0, %1, %2", "*"),
    why="start of tosa.slice",
)


def test_nothing_folds():
    case.check()
