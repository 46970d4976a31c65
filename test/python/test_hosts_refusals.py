"""Elementwise bodies and constants of hosts that come close to ones that fold, and must stay as they are."""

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
    product,
    scale,
)

case = Refusals()

# Elementwise bodies and maps.

PLUS = "%r = arith.addf %a, %b"
INDEX = "%{0} = linalg.index {1} : index; %{0}n = arith.index_cast %{0} : index to i64"
PLACE = f"{INDEX.format('i', 0)}; {INDEX.format('j', 1)}; %t = arith.addi %in, %jn : i64"
BY_PLACE = f"{PLACE}; %f = arith.sitofp %t : i64 to f32; %r = arith.mulf %a, %f"


def after_product(name, body, operands="%0(i, j) %s(j) %y(i, j)", shape="2x2"):
    case(name, product("%x"), generic(body, operands, shape))


def in_the_way(name, body, operands="%0(i, j) %s(j) %y(i, j)"):
    """A positive scale cannot cross the op to reach the products %0 and %1."""
    case(name, product("%x"), product("%y"), generic(body, operands), scale("%2", "%positive"))


after_product("one_row", TIMES, "%0(0, j) %s(j) %y(i, j)")
after_product("reversed_columns", TIMES, "%0(i, j) %s(1 - j) %y(i, j)")
after_product("result_keeps_the_last_row", TIMES, "%0(i, j) %s(j) %vector(j)", "2")
after_product("there_and_back", "%p = arith.extf %a : f32 to f64; %r = arith.truncf %p : f64 to f32")
after_product("half_an_fma", "%r = math.fma %a, %b, %c", "%0(i, j) %s(j) %y(i, j) %y(i, j)")
after_product("sigmoid", "%p = arith.negf %a; %r = math.exp %p")
after_product(
    "unknown_float", "%p = arith.extf %b : f32 to f80; %q = arith.truncf %p : f80 to f32; %r = arith.mulf %a, %q"
)
after_product("maximum_of_nan", "%m = arith.constant 0x7FC00000; %p = arith.maximumf %b, %m; %r = arith.mulf %a, %p")
after_product(
    "integer_wraps",
    "%k = arith.constant 65537 : i32; %p = arith.muli %k, %k : i32; %q = arith.sitofp %p : i32 to f32; "
    "%r = arith.mulf %a, %q",
)
after_product(
    "negative_index", "%k = arith.constant -1 : index; %p = tensor.extract %s[%k] : %s^; %r = arith.mulf %a, %p"
)
after_product(
    "region_reads_the_data",
    "%p = arith.mulf %a, %b; %q = scf.execute_region -> f32 { scf.yield %a : f32 }; %r = arith.addf %p, %q",
)
after_product("vector_in_the_body", "%q = vector.broadcast %b : f32 to vector<2xf32>; " + TIMES)
after_product("effect_with_a_result", "%q = func.call @log(%a) : (f32) -> f32; " + TIMES)
case("input_passed_twice", product("%x"), generic(TIMES + "; %q = math.exp %c", "%0(i, j) %s(j) %0(i, j) %y(i, j)"))
case("transposed_input", generic(TIMES, "%x(j, i) %s(j) %y(i, j)"), product("%w", "%0"))
case("broadcast_input", generic(TIMES, "%row(0, j) %s(j) %y(i, j)"), product("%0"))
case("tail", generic("%p = arith.mulf %a, %b; %r = math.exp %p", "%x(i, j) %s(j) %y(i, j)"), product("%0"))
case(
    "broadcast_along_the_channels",
    constant("1.0", "2x1"),
    product("%x", "%0", "%0", "2x1"),
    generic("%p = arith.mulf %a, %b; %r = arith.addf %p, %b", "%1(i, 0) %s(j) %y(i, j)"),
)
HALF = [given("2x2xf16"), constant("1.0", "2x2xf16"), product("%0", "%1", "%1", "2x2xf16")]
WIDEN = "%r = arith.extf %a : f16 to f32"
case("widens", *HALF, generic("%p = arith.extf %a : f16 to f32; %r = arith.mulf %p, %b", "%2(i, j) %s(j) %y(i, j)"))
case("only_widens", *HALF, generic(WIDEN, "%2(i, j) %y(i, j)"), scale("%3", "%positive"))
for name, shape in {"dynamic": "?x2", "large": "100000x100000", "overflowing": "4294967296x4294967296"}.items():
    case(f"scale_for_each_{name}_place", given(shape), generic(BY_PLACE, "%0(i, j) %0(i, j)", shape))

BOTH = "%0(i, j) %1(i, j) %y(i, j)"
DOUBLINGS = "; ".join(f"%t{i + 1} = arith.addf %t{i}, %t{i}" for i in range(50))
in_the_way("exponential", "%r = math.exp %a")
in_the_way("copy_of_one_row", "%r = math.absf %a", "%0(0, j) %y(i, j)")
in_the_way("asserts_on_the_data", '%t = arith.cmpf olt, %a, %one; cf.assert %t, ""; %r = math.absf %a')
in_the_way("unknown_bound", "%p = math.cos %zero; %r = arith.maximumf %a, %p")
case(
    "one_bound_is_zero",
    product("%x"),
    constant("[0.0, 1.0]", "2"),
    generic("%r = arith.maximumf %a, %b", "%0(i, j) %1(j) %y(i, j)"),
    scale("%2", "%positive"),
)
in_the_way(
    "bound_from_limits",
    "%q = math.absf %a; %m = arith.constant 0x7F800000; %p = arith.minimumf %m, %m; %r = arith.maximumf %q, %p",
)
in_the_way("sum_with_a_transpose", PLUS, "%0(i, j) %1(j, i) %y(i, j)")
in_the_way("sum_with_one_row", PLUS, "%0(i, j) %1(0, j) %y(i, j)")
in_the_way(
    "sum_with_a_function",
    "%p = arith.addf %a, %b; %q = math.exp %one; %q2 = math.cos %q; %r = arith.addf %p, %q2",
    BOTH,
)
in_the_way("sum_with_an_activation", "%p = arith.addf %a, %b; %r = math.tanh %p", BOTH)
in_the_way("sum_doubled_often", f"%t0 = arith.addf %a, %b; {DOUBLINGS}; %r = math.tanh %t50", BOTH)
case(
    "sum_with_a_vector",
    product("%x"),
    named("matvec", "%y, %s", "%s", "2"),
    generic(PLUS, "%0(i, j) %1(i) %y(i, j)"),
    op("arith.negf %2 : TYPE"),
)
# The product could cancel the shift in the sum.
for name, factor in {"its_operand": "%a", "another_input": "%q"}.items():
    body = f"%q = math.absf %c; %p = arith.addf %a, %b; %r = arith.mulf %p, {factor}"
    case(f"sum_times_{name}", add("%x"), product("%y"), generic(body, "%0(i, j) %1(i, j) %y(i, j) %y(i, j)"))
case(
    "rectified_sum_of_branches",
    product("%x"),
    generic("%p = arith.addf %a, %b; %r = math.absf %p", "%0(i, j) %x(i, j) %y(i, j)"),
)

# Other users of the value that would change.

for name, body, operands in [
    ("reads_its_destination", "%r = math.exp %out", "%0(i, j)"),
    ("overwrites_the_diagonal", "%r = math.exp %a", "%vector(i) %0(i, i)"),
    ("ignores_an_input", "%r = math.exp %b", "%0(i, j) %y(i, j) %y(i, j)"),
]:
    case(f"user_{name}", product("%x"), scale("%0"), generic(body, operands), op("arith.maxnumf %1, %2 : TYPE"))

# Constants that cannot be evaluated.

COSINE = generic("%r = math.cos %a", "%positive(i, j) %zeros(i, j)")
case("unknown_weights", COSINE, product("%x", "%0"), scale("%1"))
case("unknown_scale", COSINE, product("%x"), scale("%1", "%0"))
case("encoded_scale", constant("2.0", ENCODED), product("%x"), generic(TIMES, "%1(i, j) %0(i, j) %y(i, j)"))
PAIR = """tensor.empty() : TYPE
    %pair:2 = linalg.generic {indexing_maps = [MAP, MAP, MAP], iterator_types = ["parallel", "parallel"]}
        ins(%signed : TYPE) outs(%zeros, %zeros : TYPE, TYPE) {
    ^bb0(%a: f32, %first: f32, %second: f32):
      linalg.yield %a, %one : f32, f32
    } -> (TYPE, TYPE)""".replace("MAP", "affine_map<(i, j) -> (i, j)>")
case("second_result", op(PAIR), product("%x"), scale("%1", "%pair#1"))
case("cast_from_no_rank", given("*"), cast("%0", "2x2"), norm("%1"), why="floats of a known rank")
for name, index in {"before": -1, "past": 2}.items():
    case(
        f"element_{name}_the_tensor",
        op(f"arith.constant {index} : index", "index"),
        op("tensor.extract %s[%0] : %s^", "f32"),
        named("fill", "%1", "%zeros"),
        product("%x", init="%2"),
        norm("%3"),
        why="a slice is out of range",
    )
TALL = "1000000000x2"
for name, ops in {
    "broadcast": [
        op("tensor.empty() : TYPE", TALL),
        op("linalg.broadcast ins(%s : %s^) outs(%0 : TYPE) dimensions = [0]", TALL),
    ],
    "slice": [constant("1.0", TALL), op("tensor.extract_slice %0[0, 0] [1000000000, 2] [1, 1] : TYPE to TYPE", TALL)],
    "concat": [constant("1.0", "1000000000x1"), op("tensor.concat dim(1) %0, %0 : (%0^, %0^) -> TYPE", TALL)],
}.items():
    case(f"huge_{name}", *ops, given("2x1000000000"), product("%2", "%1"), norm("%3"), why="too much memory")
for name, nothing in {
    "constant": constant("", "0x2"),
    "slice": op("tensor.extract_slice %w[0, 0] [0, 2] [1, 1] : %w^ to TYPE", "0x2"),
}.items():
    joined = op("tensor.concat dim(0) %0, %w : (%0^, %w^) -> TYPE")
    case(f"empty_{name}", nothing, joined, product("%x", "%1"), norm("%2"), why="it is empty")
case(
    "deep_and_dynamic",
    add("%filled", "%filled", "?x2"),
    *(add(f"%{i}", f"%{i}", "?x2") for i in range(50)),
    product("%open", init="%filled", shape="?x2"),
    op("arith.maxnumf %50, %51 : TYPE", "?x2"),
    norm("%52", "?x2"),
)
case(
    "varies_along_a_dynamic_axis",
    op("linalg.broadcast ins(%s : %s^) outs(%room : TYPE) dimensions = [0]", "?x2"),
    op("tensor.collapse_shape %0 [[0, 1]] : %0^ into TYPE", "?"),
    named("matvec", "%open, %s", "%1", "?"),
    generic(LINEAR, "%2(i) %2(i)", "?"),
    why="varies along a dynamic axis",
)
case(
    "empty_cast",
    constant("", "0x2"),
    cast("%0", "0x2"),
    given("2x0"),
    product("%2", "%1"),
    norm("%3"),
    why="it is empty",
)
HALF_OF_ALL = f"{2**62}x2"
case(
    "collapsed_size_overflows",
    op("tensor.empty() : TYPE", HALF_OF_ALL),
    op("linalg.broadcast ins(%s : %s^) outs(%0 : TYPE) dimensions = [0]", HALF_OF_ALL),
    op("tensor.collapse_shape %1 [[0, 1]] : %1^ into TYPE", "?"),
    named("matvec", "%open, %s", "%2", "?"),
    generic(LINEAR, "%3(i) %3(i)", "?"),
    why="too much memory",
)
THREE = [constant("[1.0, 2.0, 3.0]", "3"), cast("%0", "?")]
case(
    "bias_of_another_length",
    *THREE,
    named("vecmat", "%vector, %w", "%1", "?"),
    norm("%2", "?", "j"),
    why="unsupported shape",
)
case(
    "init_of_another_length",
    *THREE,
    generic("%r = math.absf %a", "%1(j) %zeros(i, j)"),
    product("%x", init="%2"),
    norm("%3"),
    why="zero or at odds",
)
case(
    "casts_change_the_size",
    *THREE,
    cast("%1", "4"),
    op("tensor.expand_shape %2 [[0, 1]] output_shape [2, 2] : %2^ into TYPE"),
    product("%x", init="%3"),
    norm("%4"),
    why="its sizes are at odds",
)
case(
    "reshaped_integers",
    constant("2", "2x2xi32"),
    cast("%0", "?x2xi32"),
    product("%x"),
    generic("%p = arith.sitofp %b : i32 to f32; %r = arith.mulf %a, %p", "%2(i, j) %1(i, j) %y(i, j)"),
)


def test_nothing_folds():
    case.check()
