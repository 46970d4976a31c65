"""The kernels that leave out products: those of zeros, and those that Strassen's algorithm saves."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from library import compile_model
from onnx_support import Net, succeed
from processors import run_under_qemu
from running import FUSION, needs_codegen, needs_onnx

pytestmark = [needs_codegen, needs_onnx]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(net, *outputs):
    onnx.save(net.model(*outputs), "m.onnx")
    imported = succeed("nn-translate", "--import-onnx", "m.onnx")
    succeed("nn-opt", "--nn-linalg-pipeline", "-o", "m.mlir", input=imported)


def put_channels_last(x):
    return np.ascontiguousarray(x.transpose(0, 2, 3, 1))


def save_layer(x, weights, bias, relu=False, windowed=True):
    net = Net()
    image = net.input(value=put_channels_last(x))
    image = net.node("Transpose", image, perm=[0, 3, 1, 2])
    if windowed:
        # The windows overlap, but their weights change no number.
        channels = x.shape[1]
        window = net.constant(np.tile([0, 1, 0], (channels, 1, 1, 1)))
        image = net.node("Conv", image, window, group=channels, pads=[0, 1, 0, 1])
    image = net.node("Relu", image) if relu else image
    save(net, net.node("Conv", image, net.constant(weights[:, :, None, None]), net.constant(bias)))


def get_kernels(options="cpu=avx2"):
    plan = succeed("nn-opt", "m.mlir", f"--nn-cpu-plan={options}", "-o", os.devnull).decode()
    return re.findall(r"^(sparse|strassen S\(\d\)|matmul|direct|winograd)", plan, re.MULTILINE)


def force(schedule, cpu="native"):
    """Writes m.tuning, with this schedule for each contraction."""
    passes = [f"--cpu-attach-target=entry-only cpu={cpu}", "--convert-linalg-to-cpu", *FUSION]
    lines = succeed("nn-opt", "m.mlir", *passes, "--cpu-print-candidates", "-o", os.devnull).decode().splitlines()
    keys = {line.rpartition(" | ")[0] for line in lines if "| contraction" in line}
    Path("m.tuning").write_text("nn-mlir tuning 1\n" + "".join(f"{key} | #cpu.{schedule}\n" for key in keys))
    return get_kernels(f"cpu={cpu} tuning=m.tuning")


def run(x, threads=2):
    return compile_model(Path("m.onnx"), "--tuning=m.tuning", threads=threads)(put_channels_last(x))[0]


def make_layer(channels, filters, pixels=(2, 5, 7)):
    rng = np.random.default_rng(0)
    shapes = (pixels[0], channels, *pixels[1:]), (filters, channels), (filters,)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


def multiply(x, weights, bias):
    return np.einsum("fc,nchw->nfhw", np.float64(weights), np.float64(x)) + bias[:, None, None]


SPARSE = [
    "sparse<vectors = 3, lanes = 8, channels = 64, block = 9>",
    "sparse<vectors = 2, lanes = 16, channels = 48, block = 70>",
    "sparse<vectors = 13, lanes = 4, channels = 4>",
]
STRASSEN = [
    "strassen<levels = 1, rows = 4, vectors = 2, lanes = 8, block = 2, sweep = 2>",
    "strassen<levels = 1, rows = 3, vectors = 1, lanes = 16>",
    "strassen<levels = 2, rows = 5, vectors = 2, lanes = 4, block = 2, sweep = 3>",
    "strassen<levels = 2, rows = 2, vectors = 1, lanes = 16, block = 3>",
]


@pytest.mark.parametrize("cpu", ["native", "neon"])
@pytest.mark.parametrize("schedule", SPARSE + STRASSEN)
def test_schedules_compute_the_product(schedule, cpu):
    x, weights, bias = make_layer(132, 108)
    x[0, :, 1], x[1, :, 2] = -1, 1  # Pixels with only zeros, and without any.
    save_layer(x, weights, bias, relu=True)
    assert force(schedule, cpu)[0].startswith(schedule.partition("<")[0])
    want = multiply(np.maximum(x, 0), weights, bias).astype(np.float32)
    if cpu == "neon":
        (got,) = run_under_qemu(Path("m.onnx").resolve(), [put_channels_last(x)], [want], "--tuning=m.tuning")
    else:
        got = run(x)
    np.testing.assert_allclose(got, want, atol=2e-6 * np.abs(want).max())


@pytest.mark.parametrize("schedule", [SPARSE[0], STRASSEN[2]])
def test_threads_do_not_change_a_bit(schedule):
    x, weights, bias = make_layer(132, 108, (3, 21, 23))
    save_layer(x, weights, bias, relu=True)
    assert force(schedule) != ["matmul"]
    np.testing.assert_array_equal(run(x, threads=1), run(x, threads=3))


def test_what_is_not_finite_is_no_zero():
    x, weights, bias = make_layer(132, 108)
    x[0, 5, 0, 0], x[0, 131, 1, 1], x[1, 64, 2, 2] = np.nan, np.inf, 1e-42
    weights[:, 64] *= 1e37
    x[:, 64][x[:, 64] > 1e-40] = 0
    save_layer(x, weights, bias, relu=True, windowed=False)
    assert force(SPARSE[0]) == ["sparse"]
    np.testing.assert_allclose(run(x), multiply(np.maximum(x, 0), weights, bias), atol=1e-4)


def test_an_infinite_weight_meets_the_zeros_too():
    x, weights, bias = make_layer(132, 108)
    save_layer(x, weights, bias, relu=True)
    assert get_kernels() == ["sparse"]
    weights[3, 7] = np.inf
    save_layer(x, weights, bias, relu=True)
    assert get_kernels() == force(SPARSE[0]) == ["matmul"]
    np.testing.assert_array_equal(np.isnan(run(x)[:, 3]), x[:, 7] <= 0)


@pytest.mark.parametrize("schedule", [STRASSEN[0], STRASSEN[2]])
def test_strassen_keeps_the_digits_of_each_filter(schedule):
    """Channels and filters differ by 12 digits, as after folding a batch norm, and some are pruned."""
    x, weights, bias = make_layer(132, 108)
    rng = np.random.default_rng(1)
    channels, filters = (np.float32(10 ** rng.uniform(-6, 6, n)) for n in (132, 108))
    x, weights, bias = x / channels[:, None, None], weights * channels * filters[:, None], bias * filters
    weights[5], weights[:, 9], x[:, 9] = 0, 0, 1e20
    save_layer(x, weights, bias)
    assert force(schedule)[0].startswith("strassen")
    got, want = run(x), multiply(x, weights, bias)
    errors = np.abs(got - want).max((0, 2, 3)) / np.abs(want).max((0, 2, 3))
    assert errors.max() < 3e-6 and errors[5] == 0


def test_strassen_keeps_the_samples_of_a_batch_apart():
    x, weights, bias = make_layer(256, 256, (3, 15, 15))
    save_layer(x, weights, bias)
    assert get_kernels()[0].startswith("strassen") and get_kernels("cpu=avx2 winograd=false") == ["matmul"]
    assert force(STRASSEN[2]) == ["strassen S(2)"]
    before = run(x)
    x[1] = np.nan
    np.testing.assert_array_equal(run(x)[::2], before[::2])


def test_strassen_keeps_rows_and_points_apart():
    save_layer(*make_layer(256, 256, (3, 15, 15)), windowed=False)
    assert get_kernels() == force(STRASSEN[0]) == ["matmul"]
    net = Net()
    save(net, net.node("MatMul", net.input(3, 225, 256), net.weights(256, 256)))
    assert get_kernels() == force(STRASSEN[0]) == ["matmul"]


@pytest.mark.parametrize("change", ["selection", "block", "outlier", "infinity", "nan"])
def test_strassen_leaves_weights_that_it_should_not_mix(change):
    x, weights, bias = make_layer(256, 256, (3, 15, 15))
    place, value = {
        "selection": (np.s_[7], np.eye(256)[3]),
        "block": (np.s_[:16, :16], 0),
        "outlier": (np.s_[7, 3], 300),
        "infinity": (np.s_[7, 3], np.inf),
        "nan": (np.s_[7, 3], np.nan),
    }[change]
    weights[place] = value
    save_layer(x, weights, bias)
    assert get_kernels() == force(STRASSEN[0]) == ["matmul"]
