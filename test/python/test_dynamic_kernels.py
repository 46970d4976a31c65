"""Each kernel on dynamic sizes, between guard pages, against the plain loops that upstream MLIR makes."""

import itertools

import numpy as np
import pytest
from library import CallError, compile_model
from linalg_text import Function
from running import needs_codegen, tool

MINUS_INFINITY = "0xFF800000"
# Empty, below a tile or a vector, just around them, and several of them.
LENGTHS = [0, 1, 2, 3, 4, 5, 7, 8, 11, 12, 13, 15, 16, 17, 19, 24, 31, 33, 50, 67]

pytestmark = needs_codegen


def direct(f):
    x = f.conv(f.dynamic_input("n", 3, "h", "w"), 21, (5, 5), stride=2)
    yield f.conv(x, 5, (3, 2), dilation=2, pads=([1, 3], [4, 1]))
    yield f.conv(f.relu(x), 43, stride=2)
    yield f.conv(f.dynamic_input("h", 5, "w"), 11, (7,), dilation=5)


def few_rows(f):
    x = f.dynamic_input("w", 37)
    for filters in (5, 64, 107, 200):
        yield f.matmul(x, f.constant(37, filters))
    yield f.matmul(f.sigmoid(x), f.constant(37, 150))
    yield f.matmul(f.dynamic_input("other", 1100), f.constant(1100, 91))
    yield f.transpose(f.conv(f.dynamic_input("n", 70, "other"), 83, (1,)), 2, 0, 1)


def narrow_layers(f):
    yield f.conv(f.conv(f.dynamic_input("n", 3, "h", "w"), 35), 3, (3, 3))
    yield f.conv(f.dynamic_input("n", 3, "w", 45), 67, (7, 7), stride=2)


def winograd(f):
    x = f.conv(f.dynamic_input("n", 3, "h", "w"), 35)
    yield f.binary("addf", f.relu(f.conv(x, 35, (3, 3))), x)


def winograd_windows(f):
    x = f.dynamic_input("n", 67, "h", "w")
    yield f.conv(x, 75, (3, 3), stride=2)
    yield f.conv(f.dynamic_input("h", 67, "w"), 35, (5,))


def sparse(f):
    x = f.relu(f.conv(f.dynamic_input("n", 3, "h", "w"), 67))
    yield f.conv(x, 61)
    yield f.conv(x, 75, (3, 2), stride=2, dilation=2, pads=([1, 3], [4, 1]))


def strassen(f):
    x = f.conv(f.dynamic_input("n", 3, "h", "w"), 252, (3, 3))
    yield f.binary("addf", f.conv(x, 252), x)
    yield f.conv(f.conv(x, 404, stride=2), 380)


def window(f):
    x = f.dynamic_input("n", 20, "h", "w")
    yield f.conv(x, 20, (3, 5), groups=20)
    yield f.conv(x, 20, (3, 3), groups=20, stride=2)
    yield f.pool("maximumf", x, (3, 3), stride=2, literal=MINUS_INFINITY)
    yield f.pool("addf", x, (2, 3), pads=([1, 0], [0, 2]))


def attention(f):
    queries, keys = f.dynamic_input("n", "h", 6), f.dynamic_input("n", "w", 6)
    scores = f.matmul(queries, f.transpose(keys, 0, 2, 1))
    shifted = f.binary("subf", scores, f.reduce("maximumf", scores, (2,), MINUS_INFINITY))
    powers = f.map("%r = math.exp %a : f32", shifted)
    yield f.matmul(f.binary("divf", powers, f.reduce("addf", powers, (2,))), f.dynamic_input("n", "w", 19))
    yield f.reduce("addf", scores, (1,), "1.5")


def chains(f):
    x = f.dynamic_input("n", "h", "w")
    powers = f.map("%r = math.exp %a : f32", f.binary("subf", x, f.reduce("maximumf", x, (2,), MINUS_INFINITY)))
    yield f.binary("divf", powers, f.reduce("addf", powers, (2,)))
    yield f.reduce("addf", f.dynamic_input(12, "h", "w"), (0, 1, 2))


def movement(f):
    x, y = f.dynamic_input("n", 7, "h", "w"), f.dynamic_input("n", 7, "h", "other")
    joined = f.concat(3, f.relu(x), y, x)
    yield f.conv(f.slice(joined, 3, x.shape[3], y.shape[3]), 9)
    yield f.slice(f.pad(joined, [0, 1, 0, 2], [0, 0, 3, 1], "2.5"), 3, 1, (joined.shape[3] + 3) // 2, step=2)
    gate = f.sigmoid(f.reduce("addf", x, (2, 3)))
    yield f.transpose(f.merge_axes(f.conv(f.binary("mulf", x, gate), 18), 2), 2, 0, 1)
    yield f.map(
        "%j = linalg.index 1 : index\n%i = arith.index_cast %j : index to i32\n%r = arith.sitofp %i : i32 to f32", x
    )


def build(case, tmp_path, *flags, **options):
    f = Function()
    f.results = list(case(f))
    (tmp_path / "kernels.mlir").write_text(f.text())
    return f, compile_model(tmp_path / "kernels.mlir", "--no-fuse", *flags, **options)


@pytest.mark.parametrize(
    "case",
    [
        direct,
        few_rows,
        narrow_layers,
        winograd,
        winograd_windows,
        sparse,
        strassen,
        window,
        attention,
        chains,
        movement,
    ],
    ids=lambda case: case.__name__,
)
def test_one_library_serves_every_size(case, tmp_path):
    f, model = build(case, tmp_path, threads=2)
    (tmp_path / "plain.mlir").write_text(f.text(plain_loops=True))
    plain = compile_model(tmp_path / "plain.mlir", "--no-fuse", guards=False)
    heights = itertools.cycle([3, 1, 6, 14, 2, 0, 9])
    batches = itertools.cycle([1, 2, 1, 3, 1, 1, 1, 1, 0, 1, 1])
    for width in [*LENGTHS, *reversed(LENGTHS), 1100]:
        sizes = {"n": next(batches), "h": next(heights), "w": width, "other": width % 5}
        feeds = f.make_feeds(**sizes)
        for number, (got, want) in enumerate(zip(model(*feeds), plain(*feeds), strict=True)):
            tolerance = 2e-5 * np.abs(want).max(initial=1)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, strict=True, err_msg=f"{number} at {sizes}")


def test_dynamic_sizes_keep_the_kernels_and_their_fusions():
    f = Function()
    f.results = list(winograd(f))
    steps = tool("nn-opt", "--nn-cpu-plan=cpu=avx2", "-o", "/dev/null", input=f.text()).stdout.splitlines()
    assert [step.split()[0] for step in steps[:2]] == ["matmul", "winograd"]
    assert steps[1].endswith("out: addf maximumf addf")


@pytest.mark.parametrize(
    ("case", "kernel"),
    [
        (narrow_layers, "direct 4x3"),
        (narrow_layers, "21 to 67"),
        (sparse, "sparse"),
        (strassen, "strassen S(2)"),
        (chains, "chained"),
    ],
)
def test_cases_reach_their_kernels(case, kernel):
    f = Function()
    f.results = list(case(f))
    assert kernel in tool("nn-opt", "--nn-cpu-plan=cpu=avx2", "-o", "/dev/null", input=f.text()).stdout


def test_sizes_that_do_not_fit_are_errors(tmp_path):
    def case(f):
        x = f.dynamic_input("n", 3, "w")
        yield f.binary("addf", x, f.dynamic_input("n", 3, "other"))
        yield f.conv(x, 4, (5,), pads=([0], [0]))
        yield f.slice(x, 0, 1, 1)

    f, model = build(case, tmp_path)
    good = f.make_feeds(n=2, w=6, other=6)
    for feeds, message in [
        ([good[0], good[1][:1]], "dimension 0 of input 'input1' differs from dimension 0 of input 'input0'"),
        (f.make_feeds(n=2, w=6, other=5), r"linalg.generic in line \d+ disagree"),
        (f.make_feeds(n=2, w=3, other=3), "one would be negative"),
        (f.make_feeds(n=1, w=6, other=6), "tensor.extract_slice .* reach past the end"),
    ]:
        with pytest.raises(CallError, match=message):
            model(*feeds)
        np.testing.assert_array_equal(model(*good)[0], good[0] + good[1])
