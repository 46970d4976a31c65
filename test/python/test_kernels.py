"""Each kernel and fusion, at odd sizes, against the plain loops that upstream MLIR makes."""

import ctypes
import functools
import math
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest
from linalg_text import DTYPES, Function
from processors import run_under_qemu
from running import BIN, FUSION, needs_codegen, tool

COMPILER = BIN / "nn-compile"
MINUS_INFINITY = "0xFF800000"

pytestmark = needs_codegen


def direct(f):
    image = f.input(2, 3, 13, 23)
    x = f.conv(image, 21, (5, 5), stride=2)
    yield f.conv(x, 5, (3, 2), dilation=2, pads=([0, 3], [4, 1]))
    yield f.conv(x, 43, stride=2)
    yield f.conv(x, 57, (3, 3), groups=3)
    yield f.conv(x, 19, (3, 3), stride=2, variable=True)
    yield f.conv(f.input(1, 5, 61), 11, (7,), stride=3)
    yield f.conv(f.input(1, 2, 4, 5, 6), 9, (3, 3, 3))
    yield f.conv(f.input(1, 3, 2, 2), 1, (1, 1), pads=([2, 2], [2, 50]))


def few_filters(f):
    x = f.conv(f.input(2, 3, 9, 23), 35)
    yield f.sigmoid(f.conv(x, 3, (3, 3)))
    yield f.conv(x, 1, (5, 4), stride=2, dilation=2)
    yield f.conv(f.conv(x, 64), 10, (3, 3), groups=2)
    yield f.matmul(f.relu(f.input(13, 1301)), f.constant(1301, 2))


def few_channels(f):
    yield f.relu(f.conv(f.input(2, 3, 61, 67), 67, (7, 7), stride=2))
    yield f.conv(f.input(1, 4, 59, 50), 40, (5, 6), stride=2, pads=([0, 5], [3, 0]))
    yield f.conv(f.relu(f.input(1, 3, 40, 37)), 33, (5, 5), pads=([2, 0], [2, 9]))


def matmul(f):
    yield f.matmul(f.input(1, 67), f.constant(67, 101))
    yield f.matmul(f.input(37, 290), f.constant(290, 131))
    yield f.matmul(f.constant(7, 9), f.input(9, 26))
    yield f.matmul(f.input(3, 17, 6), f.transpose(f.input(3, 29, 6), 0, 2, 1))
    yield f.matmul(f.input(11, 35), f.input(35, 1))
    yield f.matmul(f.relu(f.input(53, 131)), f.input(131, 75))
    yield f.matmul(f.input(1, 45), f.transpose(f.input(23, 45), 1, 0))


def winograd(f):
    x = f.conv(f.input(2, 3, 19, 26), 35)
    yield f.binary("addf", f.relu(f.conv(x, 35, (3, 3))), x)
    yield f.conv(x, 52, (3, 3), pads=([0, 2], [1, 0]))
    yield f.conv(f.slice(x, 2, 3, 2), 40, (3, 3))
    yield f.conv(f.input(1, 51, 15, 11), 57, (3, 3), groups=3)
    yield f.conv(f.input(1, 24, 12, 23), 24, (3, 3), groups=3)


def winograd_windows(f):
    image, signal = f.input(1, 67, 29, 37), f.input(2, 67, 211)
    for window, settings in [((5, 5), {}), ((3, 3), {"stride": 2}), ((7, 1), {})]:
        yield f.conv(image, 75, window, **settings)
    for taps, settings in [(2, {}), (3, {}), (5, {}), (7, {}), (5, {"stride": 2})]:
        yield f.relu(f.conv(signal, 75, (taps,), **settings))
    yield f.conv(signal, 75, (3,), dilation=9)


def sparse(f):
    x = f.relu(f.conv(f.input(2, 3, 7, 9), 67))
    yield f.conv(x, 61)
    yield f.binary("addf", f.silu(f.conv(x, 131, (3, 3), stride=2)), f.input(2, 131, 4, 5))
    yield f.conv(x, 75, (3, 2), dilation=2, pads=([0, 3], [4, 1]))
    yield f.conv(f.binary("mulf", x, f.input(2, 67, 1, 1)), 83)
    yield f.matmul(f.relu(f.input(211, 290)), f.constant(290, 131))


def strassen(f):
    x = f.conv(f.input(2, 3, 13, 15), 300, (3, 3))
    yield f.binary("addf", f.silu(f.conv(x, 300)), x)
    yield f.conv(f.binary("mulf", x, f.input(2, 300, 1, 1)), 214)
    yield f.conv(f.conv(f.input(1, 3, 49, 61), 404, (2, 2)), 396, stride=2)


def transposes(f):
    x = f.input(3, 70, 21)
    yield f.transpose(x, 2, 0, 1)
    yield f.binary("subf", f.transpose(x, 0, 2, 1), f.input(3, 21, 70))
    for element in ("i1", "i8", "f16", "i64"):
        yield f.transpose(f.input(19, 35, element=element), 1, 0)


def window(f):
    x = f.input(2, 20, 9, 31)
    yield f.conv(x, 20, (3, 3), groups=20)
    yield f.conv(x, 20, (3, 11), groups=20, stride=2)
    yield f.conv(x, 40, (3, 3), groups=20, dilation=2)
    yield f.conv(x, 20, (3, 3), groups=5, variable=True)
    yield f.conv(f.input(1, 24, 7, 15), 24, (3, 3), groups=3)
    yield f.conv(f.input(1, 3, 40), 3, (5,), groups=3)
    yield f.pool("maximumf", x, (3, 3), stride=2, literal=MINUS_INFINITY)
    yield f.pool("maximumf", x, (2, 2), literal="0.5")
    yield f.pool("addf", x, (2, 3), pads=([1, 0], [0, 2]))


def reductions(f):
    x = f.input(3, 5, 77)
    for axes in [(0,), (1,), (2,), (0, 2), (0, 1, 2)]:
        yield f.reduce("addf", x, axes, "1.5")
    yield f.reduce("subf", x, (2,))
    shifted = f.binary("subf", x, f.reduce("maximumf", x, (2,), MINUS_INFINITY))
    powers = f.map("%r = math.exp %a : f32", shifted)
    yield f.binary("divf", powers, f.reduce("addf", powers, (2,)))
    yield f.reduce("addf", f.binary("mulf", x, f.input(5, 1)), (2,))


def chains(f):
    x = f.input(3, 41, 77)
    centered = f.binary("subf", x, f.reduce("maximumf", x, (2,), MINUS_INFINITY))
    powers = f.map("%r = math.exp %a : f32", centered)
    yield f.binary("divf", powers, f.reduce("addf", powers, (2,)))
    y = f.input(99, 99)
    yield f.binary("subf", y, f.transpose(f.reduce("addf", y, (1,)), 1, 0))
    yield f.reduce("maximumf", f.input(2, 60, 1003), (1, 2), "1.5")


def fusions(f):
    x = f.silu(f.conv(f.input(1, 3, 9, 11), 22, (3, 3)))
    gate = f.sigmoid(f.conv(f.relu(f.conv(f.reduce("addf", x, (2, 3)), 5)), 22))
    y = f.binary("addf", f.conv(f.binary("mulf", x, gate), 22), f.conv(x, 22, (3, 3), groups=22))
    yield f.binary("addf", f.conv(f.relu(f.batch_norm(y)), 22), y)
    yield f.binary("mulf", f.conv(y, 9), f.constant(9, 9, 11))


def concatenations(f):
    features = [f.conv(f.input(2, 3, 5, 7), 18)]
    for filters in (7, 13, 12):
        features.append(f.conv(f.relu(f.batch_norm(f.concat(1, *features))), filters))
    x = f.concat(1, *features)
    yield x
    left, right = f.slice(x, 1, 0, 25), f.slice(x, 1, 25, 25)
    joined = f.concat(1, left, f.relu(f.conv(right, 25)))
    shuffled = f.merge_axes(f.transpose(f.split_axis(joined, 1, [2, 25]), 0, 2, 1, 3, 4), 1)
    yield f.conv(f.slice(shuffled, 1, 1, 16, step=3), 6)
    yield f.silu(f.concat(1, f.conv(left, 4), f.conv(right, 9)))
    yield f.concat(3, features[1], features[1])
    yield f.pad(f.reshape(features[2], [26, 35]), [1, 0], [2, 3], "2.5")


def element_types(f):
    for element in ("f16", "f64"):
        a, b = f.input(5, 11, element=element), f.input(11, element=element)
        yield f.map(f"%m = arith.mulf %a, %b : {element}\n%r = math.erf %m : {element}", a, b)
    yield f.matmul(f.input(5, 7, element="f64"), f.input(7, 3, element="f64"))
    yield f.map(
        "%n = arith.truncf %a : f32 to bf16\n%m = arith.mulf %n, %n : bf16\n%r = arith.extf %m : bf16 to f32",
        f.input(13),
    )
    for element in ("i8", "i32", "i64"):
        yield f.reduce("addi", f.binary("muli", *[f.input(9, 21, element=element)] * 2), (1,), "3")
    for name, start in ("minsi", "99"), ("minui", "-1"), ("andi", "-2"), ("ori", "256"):
        yield f.reduce(
            name,
            f.map("%r = arith.ori %a, %b : i32", *(f.input(*shape, element="i32") for shape in ((3, 21), (3, 1)))),
            (1,),
            start,
        )
    yield f.reduce("andi", f.input(3, 21, element="i1", data=np.arange(-20, 43).reshape(3, 21) ** 2), (1,), "true")
    mask = f.map("%r = arith.cmpf olt, %a, %b : f32", f.input(4, 19), f.input(19), element="i1")
    yield mask
    yield f.map("%r = arith.select %c, %a, %b : f32", f.input(4, 19), f.input(), f.input(4, 1, element="i1"))


def indexing(f):
    table, rows = f.input(6, 19), f.input(11, 1, element="i64", data=f.rng.integers(6, size=(11, 1)))
    lookup = "%i = arith.index_cast %a : i64 to index\n%j = linalg.index 1 : index\n%r = tensor.extract"
    yield f.map(f"{lookup} {table.name}[%i, %j] : {table.type}", rows, element="f32", shape=(11, 19))
    wide = f.transpose(rows, 1, 0)
    yield f.map(f"{lookup} {table.name}[%i, %j] : {table.type}", wide, element="f32", shape=(2, 11))
    yield f.map("%j = linalg.index 1 : index\n%r = arith.index_cast %j : index to i32", element="i32", shape=(3, 9, 2))
    init = f.op("tensor.empty() : $T", (12, 19))
    yield f.relu(f.generic("", [table], [["d0 floordiv 2", "18 - d1"], ["d0", "d1"]], init, 2))
    yield f.conv(f.input(1, 3, 6, 7), 5, (3, 3))  # a tuned kernel beside plain loops
    part = f.relu(f.input(2, 9))
    yield f.op(f"tensor.insert_slice {part.name} into {table.name}[1, 1] [2, 9] [3, 2] : {part.type} into $T", (6, 19))
    yield f.op(
        f"scf.execute_region -> $T {{\n%t = arith.addf {part.name}, {part.name} : $T\nscf.yield %t : $T\n}}", part.shape
    )


CASES = [direct, matmul, winograd, winograd_windows, window, reductions, fusions, concatenations]
CASES += [few_filters, few_channels, sparse, strassen, chains, transposes, element_types, indexing]


def build(case):
    f = Function()
    f.results = list(case(f))
    return f


def compile_text(text, output, *flags):
    source = output.with_suffix(".mlir")
    source.write_text(text)
    subprocess.run([COMPILER, source, "-o", output, "--no-fuse", *flags], check=True)
    return output


def call(path, f, threads):
    """Returns the results, or None if this processor cannot run the library."""
    library = ctypes.CDLL(str(path))
    library.nn_model_create.restype = ctypes.c_void_p
    model = ctypes.c_void_p(library.nn_model_create(threads))
    if not model:
        return None
    outputs = [np.full(v.shape, 77, DTYPES[v.element]) for v in f.results]
    tables = [(ctypes.c_void_p * len(arrays))(*(a.ctypes.data for a in arrays)) for arrays in (f.feeds, outputs)]
    assert library.nn_model_run(model, *tables) == 0
    library.nn_model_destroy(model)
    return outputs


def check(outputs, expected, slack=1):
    for number, (got, want) in enumerate(zip(outputs, expected, strict=True)):
        tolerance = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-13}.get(want.dtype.name, 0)
        scale = np.abs(want.astype(np.float64)).max()
        assert np.isfinite(scale)
        np.testing.assert_allclose(
            got * 1, want * 1, rtol=0, atol=slack * tolerance * scale, err_msg=f"result {number}"
        )


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case.__name__)
def problem(request, tmp_path_factory):
    f = build(request.param)
    library = compile_text(f.text(plain_loops=True), tmp_path_factory.mktemp("plain") / "plain.so")
    return f, call(library, f, 1)


def test_host(problem, tmp_path):
    f, expected = problem
    library = compile_text(f.text(), tmp_path / "model.so")
    for threads in (1, 3):
        check(call(library, f, threads), expected)


@pytest.mark.parametrize(
    ("case", "kernel", "count"),
    [
        (few_channels, "winograd", 3),
        (winograd_windows, "winograd", 8),
        (sparse, "sparse", 5),
        (strassen, "strassen", 3),
        (chains, "chained", 3),
    ],
)
def test_cases_reach_their_kernels(case, kernel, count):
    plan = tool("nn-opt", "--nn-cpu-plan=cpu=avx2", "-o", "/dev/null", input=build(case).text()).stdout
    assert plan.count(kernel) == count


def test_ir_survives_text_between_any_two_passes(problem):
    """And what one pass leaves verifies, since the next process parses it."""

    def optimize(text, *passes):
        done = tool("nn-opt", *passes, input=text)
        assert done.returncode == 0, done.stderr
        return done.stdout

    passes = [
        "--cpu-attach-target=cpu=avx2 entry-only",
        "--convert-linalg-to-cpu",
        *FUSION,
        "--cpu-select-schedule",
        "--cpu-chain-rows",
        "--cpu-pack-weights",
        "--cpu-plan-arena",
        "--cpu-insert-barriers",
        "--convert-elementwise-to-linalg",
        "--cpu-bufferize",
        "--convert-cpu-to-vector",
    ]
    text = problem[0].text()
    assert functools.reduce(optimize, passes, text) == optimize(text, *passes)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 host")
@pytest.mark.parametrize("cpu", ["avx2", "avx512"])
def test_x86(problem, tmp_path, cpu):
    """A processor without the instructions must refuse to create the model."""
    f, expected = problem
    flags = Path("/proc/cpuinfo").read_text().split()
    if cpu == "avx2" and "avx512vl" not in flags:
        pytest.skip("the host's own code is AVX2 at best")
    outputs = call(compile_text(f.text(), tmp_path / "model.so", f"--cpu={cpu}"), f, 2)
    assert (outputs is not None) == ({"avx2": "avx2", "avx512": "avx512vl"}[cpu] in flags)
    if outputs is not None:
        check(outputs, expected)


def test_neon(problem, tmp_path):
    f, expected = problem
    (tmp_path / "model.mlir").write_text(f.text())
    check(run_under_qemu(tmp_path / "model.mlir", f.feeds, expected, "--no-fuse"), expected)


@pytest.mark.parametrize(
    ("name", "function", "limit"),
    [
        ("exp", np.exp, 86),
        ("erf", np.vectorize(math.erf), 6),
        ("tanh", np.tanh, 12),
        ("log", np.log, 5),
        ("log1p", np.log1p, 3),
        ("sin", np.sin, 400),
        ("cos", np.cos, 400),
        ("atan", np.arctan, 5),
        ("asin", np.arcsin, 1),
        ("acos", np.arccos, 1),
    ],
)
def test_vector_math(tmp_path, name, function, limit):
    special = [0, -0.0, -1, 88.7, 88.8, -200, np.inf, -np.inf, np.nan, *(np.arange(1, 999) * np.pi / 2)]
    magnitudes = np.geomspace(1e-44 if name == "log" else 1e-30, 3e38, 4001)
    x = np.concatenate([np.linspace(-limit, limit, 20001), special, magnitudes, -magnitudes]).astype(np.float32)
    f = Function()
    f.results = [f.map(f"%r = math.{name} %a : f32", f.input(x.size, data=x))]
    (got,) = call(compile_text(f.text(), tmp_path / "model.so"), f, 1)
    with np.errstate(all="ignore"):
        want = function(x.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(got, want, rtol=5e-7, atol=2e-38 * (name == "exp"))
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def test_sigmoid(tmp_path):
    x = np.float32([*np.linspace(-100, 100, 200001), 1e-30, -3e38, 3e38, -np.inf, np.inf, np.nan])
    f = Function()
    f.results = [f.sigmoid(f.input(x.size, data=x))]
    (got,) = call(compile_text(f.text(), tmp_path / "model.so"), f, 1)
    with np.errstate(over="ignore"):
        want = 1 / (1 + np.exp(-x.astype(np.float64)))
    np.testing.assert_allclose(got[x > -20], want[x > -20], rtol=1e-6)
    np.testing.assert_allclose(got, want, rtol=2e-6, atol=1e-37)
    assert got[x == 0] == 0.5 and (got[x > 18] == 1).all() and (got[x < -90] == 0).all()


def test_remainder_is_exact(tmp_path):
    f = Function()
    special = [0, -0.0, 1, -3, 0.1, 1e-44, 3e38, np.inf, np.nan]
    data = np.concatenate([special, f.rng.normal(size=200) * 10 ** f.rng.uniform(-5, 5, 200)])
    f.results = [f.binary("remf", f.input(data.size, 1, data=data[:, None]), f.input(data.size, data=data))]
    (got,) = call(compile_text(f.text(), tmp_path / "model.so"), f, 1)
    with np.errstate(invalid="ignore"):
        want = np.fmod(*f.feeds)
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def test_nan_survives_relu_and_max_pool(tmp_path):
    data = np.ones((1, 9, 4, 4))
    data[0, 3, 1, 2] = np.nan
    f = Function()
    x = f.relu(f.input(*data.shape, data=data))
    f.results = [f.pool("maximumf", x, (2, 2), stride=2, pads=([0, 0], [0, 0]), literal=MINUS_INFINITY)]
    (got,) = call(compile_text(f.text(), tmp_path / "model.so"), f, 1)
    assert np.argwhere(np.isnan(got)).tolist() == [[0, 3, 0, 1]]
