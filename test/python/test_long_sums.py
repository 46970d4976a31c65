"""Sums of any length are within 1e-5 of the f64 result, in each kernel.

Equal terms are the worst case: every addition then rounds the same way.
"""

import numpy as np
import pytest
from linalg_text import Function
from running import needs_codegen
from test_kernels import call, compile_text

pytestmark = needs_codegen


def page(f, *shape):
    """Each index of the second axis has a grey of its own, but for a few marks."""
    data = np.broadcast_to(f.rng.uniform(0.5, 2, (shape[1], *[1] * (len(shape) - 2))), shape).copy()
    data.flat[f.rng.integers(data.size, size=20)] = -3
    return f.input(*shape, data=data), f.feeds[-1].astype(np.float64)


def reductions(f):
    for shape, axes in [((1, 3, 700, 1001), (2, 3)), ((1, 5, 130), (2,)), ((900, 3, 47), (0, 2)), ((300001, 19), (0,))]:
        x, data = page(f, *shape)
        yield f.reduce("addf", x, axes, "1.5"), 1.5 + data.sum(axes, keepdims=True)
    x, data = page(f, 500, 9, 400)
    yield f.reduce("subf", x, (0, 2), "1.5"), 1.5 - data.sum((0, 2), keepdims=True)
    yield f.reduce("addf", f.binary("mulf", x, x), (0, 2)), (data * data).sum((0, 2), keepdims=True)


def matmuls(f):
    for depth in (512, 513, 8191, 100003):
        x, data = page(f, depth, 7)
        w, weights = page(f, depth, 21)
        yield f.matmul(f.transpose(x, 1, 0), w), 0.5 + data.T @ weights


def convolutions(f):
    for channels, size, window, stride in [(700, 5, 3, 2), (70, 9, 7, 1), (2, 70, 65, 3), (2100, 6, 3, 1)]:
        x, data = page(f, 1, channels, size, size)
        f.constant = lambda *shape, **_: f.splat("0.25", shape)  # The bias.
        y = f.conv(x, 5, (window, window), stride=stride, variable=True)
        scales = f.rng.uniform(0.5, 2, (1, 5, 1, 1)).astype(np.float32)
        f.feeds[-1][:] = scales[..., None]
        yield y, 0.25 + scales * sum_windows(data.sum(1, keepdims=True), window, stride)


def pools(f):
    x, data = page(f, 1, 20, 402, 33)
    sums = np.lib.stride_tricks.sliding_window_view(data, (400, 31), (2, 3)).sum((4, 5))
    yield f.pool("addf", x, (400, 31), pads=([0, 0], [0, 0])), sums


def sum_windows(data, window, stride):
    padded = np.pad(data, [(0, 0), (0, 0), *[(window // 2, window // 2)] * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window, window), (2, 3))
    return windows[:, :, ::stride, ::stride].sum((4, 5))


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
@pytest.mark.parametrize("case", [reductions, matmuls, convolutions, pools])
def test_long_sums(case, cpu, tmp_path):
    f = Function()
    f.results, expected = zip(*case(f), strict=True)
    outputs = call(compile_text(f.text(), tmp_path / "model.so", f"--cpu={cpu}"), f, 2)
    for number, (got, want) in enumerate(zip(outputs, expected, strict=True)):
        np.testing.assert_allclose(got, want, rtol=1e-5, err_msg=f"result {number}")
