"""The C interface and nn-run, on a model whose sizes are known only at run time."""

import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from library import CallError, Model, Tensor, compile_model
from running import needs_codegen, needs_onnx, nn_run, tool

pytestmark = [needs_codegen, needs_onnx]

RANDOM = np.random.default_rng(0)
W = RANDOM.integers(-3, 4, (8, 12)).astype(np.float32)
GRAPH = """<ir_version: 8, opset_import: ["": 17]>
g (float[rows, 8] x, float[rows, 1] bias, float[?, 12] keys) => (float[rows, 12] y, float[rows, ?] scores) {
  product = MatMul(x, w)
  y = Add(product, bias)
  turned = Transpose(keys)
  scores = MatMul(y, turned)
}"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    model, path = onnx.parser.parse_model(GRAPH), tmp_path_factory.mktemp("dynamic") / "m.onnx"
    model.graph.initializer.append(onnx.numpy_helper.from_array(W, "w"))
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def model(source):
    return compile_model(source, threads=2)


def make_inputs(rows, keys):
    return [RANDOM.integers(-3, 4, shape).astype(np.float32) for shape in [(rows, 8), (rows, 1), (keys, 12)]]


def check(run, rows, keys):
    x, bias, keys = inputs = make_inputs(rows, keys)
    y, scores = run(*inputs)
    assert np.array_equal(y, x @ W + bias) and np.array_equal(scores, y @ keys.T)


def test_signature_and_header(model):
    shapes = [tensor["shape"] for side in ("inputs", "outputs") for tensor in model.signature[side]]
    assert shapes == [["rows", 8], ["rows", 1], [None, 12], ["rows", 12], ["rows", None]]
    header = model.path.with_suffix(".h")
    subprocess.run(["c++", "-fsyntax-only", "-Wall", "-Werror", "-x", "c++", header], check=True)
    assert 'input 0: "x", float32 ["rows", 8]' in header.read_text()
    assert not re.search("_run|NUM_INPUTS", header.read_text()) and not hasattr(model.library, "nn_model_run")


def test_sizes_change_between_calls(model):
    for rows, keys in (3, 5), (0, 4), (200, 131), (1, 1), (7, 0), (0, 0):
        check(model, rows, keys)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(-1, 8), (2, 1), (2, 12)], "input 'x' is -1x8, but a size cannot be negative"),
        ([(2, 8), (2, 1), (1 << 62, 12)], r"input 'keys' is \d+x12, which is over the limit of 2\^40 bytes"),
        ([(2, 8), (3, 1), (2, 12)], "'bias'"),
        ([(1 << 21, 8), (1 << 21, 1), (1 << 21, 12)], "'scores' is 2097152x2097152, which is over the limit"),
        ([(1 << 19, 8), (1 << 19, 1), (1 << 19, 12)], "not enough memory"),
    ],
)
def test_impossible_sizes_leave_the_handle_usable(model, shapes, message):
    data = np.zeros(12 << 21, np.float32)
    with pytest.raises(CallError, match=message):
        model.call(*(Tensor.of(data, shape) for shape in shapes))
    check(model, 4, 3)


def test_memory_stays_flat(model):
    plain, data = Model(model.path, guards=False), np.ones(300 * 12, np.float32)
    call, outputs = plain.function("call"), (Tensor * 2)()
    inputs = (Tensor * 3)(*(Tensor.of(data, (0, width)) for width in (8, 1, 12)))

    def measure(sizes):
        for rows, keys in sizes:
            inputs[0].shape[0], inputs[1].shape[0], inputs[2].shape[0] = rows, rows, keys
            assert call(plain.handle, inputs, outputs) == 0
        return int(Path("/proc/self/statm").read_text().split()[0]) * ctypes.CDLL(None).getpagesize()

    sizes = RANDOM.integers(0, 300, (10000, 2)).tolist()
    before = measure([(300, 300), *sizes[:500]])
    # Outputs that leaked would take 900 MB.
    assert measure(sizes) - before < 2 << 20


def test_nn_run_runs_the_dynamic_code(source):
    check(lambda *inputs: nn_run(source, inputs, 2, "--typical-shape=x=64x8"), 5, 3)
    printed = tool("nn-run", source, "--typical-shape=x=6x8,bias=6x1,keys=9x12")
    assert "y: float32 6x12" in printed.stdout and "scores: float32 6x9" in printed.stdout
    files = []
    for index, array in enumerate([*make_inputs(2, 2)[:1], *make_inputs(3, 2)[1:]]):
        np.save(source.with_name(f"{index}.npy"), array)
        files.append(f"--input={source.with_name(f'{index}.npy')}")
    failed = tool("nn-run", source, "--dynamic", *files)
    assert failed.returncode == 1 and re.search("m.onnx: error: .*'bias'", failed.stderr)
