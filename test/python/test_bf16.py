"""--precision=bf16 rounds the inputs and weights of products, and nothing else."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from library import compile_model
from onnx_support import Net, evaluate, needs_onnx
from processors import FLAGS, run_on_x86, run_portably, run_under_qemu, succeed
from running import needs_codegen, tool

pytestmark = [needs_codegen, needs_onnx]


def to_bf16(array):
    return array.astype(ml_dtypes.bfloat16).astype(np.float32)


@pytest.fixture
def problem(tmp_path):
    """The model, its inputs, and its outputs in f32 after those and the weights are rounded."""
    net = Net()
    x, rows = net.input(1, 19, 7, 11), net.input(2, 5, 67)
    layers = net.conv(x, 21, 1), net.conv(x, 9, 3, strides=[2, 2], pads=[1] * 4), net.conv(x, 35, 2)
    model = net.model(*layers, net.node("MatMul", rows, net.weights(67, 50)))
    onnx.save(model, tmp_path / "model.onnx")
    for tensor in model.graph.initializer:
        if len(tensor.dims) > 1:
            tensor.CopyFrom(onnx.numpy_helper.from_array(to_bf16(onnx.numpy_helper.to_array(tensor)), tensor.name))
    expected = evaluate(model, {name: to_bf16(value) for name, value in net.feeds.items()})
    return tmp_path / "model.onnx", list(net.feeds.values()), expected


def check(outputs, expected):
    for got, want in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=3e-5)


def test_x86(problem):
    source, feeds, expected = problem
    check(run_on_x86(source, "avx512+bf16", feeds, "--precision=bf16"), expected)


def test_arm(problem):
    source, feeds, expected = problem
    check(run_under_qemu(source, feeds, expected, "--cpu=neon+bf16", "--precision=bf16"), expected)


def test_tiles_and_packing_of_avx512(problem):
    source, feeds, expected = problem
    check(run_portably(source, "cpu=avx512+bf16 bf16", feeds, expected), expected)


def test_it_is_never_the_default(problem, tmp_path):
    for flags, named in [([], False), (["--precision=bf16"], True)]:
        succeed("nn-compile", problem[0], "--cpu=avx512+bf16", "-o", tmp_path / "model.o", *flags)
        assert ("x86-64-v4+bf16" in (tmp_path / "model.h").read_text()) == named


def test_other_processors_say_so_and_stay_in_f32(problem, tmp_path):
    source, feeds, _ = problem
    done = tool("nn-compile", source, "--cpu=x86-64", "--precision=bf16", "-o", tmp_path / "model.so")
    assert done.returncode == 0
    assert "has no instructions for bf16, so the model stays in f32" in done.stderr
    asked, plain = (compile_model(source, "--cpu=x86-64", *flags) for flags in (["--precision=bf16"], []))
    np.testing.assert_equal(asked(*feeds), plain(*feeds))


def test_compare_precision(problem):
    lines = [line for line in succeed("nn-run", problem[0], "--compare-precision").splitlines() if "differs" in line]
    percents = [float(line.split("which is ")[1].split("%")[0]) for line in lines]
    assert len(percents) == 4
    assert all(0.01 < percent < 2 if FLAGS & {"avx512_bf16", "bf16"} else percent == 0 for percent in percents)
