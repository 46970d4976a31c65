"""The columns of nn-run --profile. Each test compares printed figures with each other, so no speed matters."""

import re
from typing import NamedTuple

import numpy as np
import onnx
import pytest
from onnx_support import Net, succeed
from running import needs_codegen, needs_onnx

pytestmark = [needs_codegen, needs_onnx]


class Row(NamedTuple):
    ms: float
    gflops: float
    peak: str
    limit: str

    @property
    def flops(self):
        return 1e6 * self.ms * self.gflops


class Profile:
    def __init__(self, folder, model, feeds, *flags):
        onnx.save(model, folder / "model.onnx")
        for name, value in feeds.items():
            np.save(folder / f"{name}.npy", value)
        inputs = [f"--input={folder / name}.npy" for name in feeds]
        self.text = succeed("nn-run", folder / "model.onnx", "--profile", "--threads=1", *inputs, *flags).decode()
        assert re.search(r"^ +ms +GFLOP/s +share +peak +of +kernel$", self.text, re.MULTILINE)

    def row(self, kernel):
        [(ms, gflops, peak, limit)] = re.findall(
            rf"^ *(\S+) +(\S+) +\S+% +(\S+) (\S+) +{kernel}", self.text, re.MULTILINE
        )
        return Row(float(ms), float(gflops), peak.rstrip("%"), limit)

    def check_flops(self, kernel, expected):
        row = self.row(kernel)
        assert row.flops == pytest.approx(expected, rel=0.01, abs=1e6 * (0.05 * row.ms + 0.00005 * row.gflops))

    def check_share(self, kernel, kind, products=1.0):
        """`products` is the part of the direct algorithm's that the kernel needs."""
        row, peak = (
            self.row(kernel),
            float(re.search(rf"^peak GFLOP/s on .* {kind} ([\d.]+)", self.text, re.MULTILINE)[1]),
        )
        assert row.limit == "fma"
        assert float(row.peak) == pytest.approx(100 * products * row.gflops / peak, rel=0.02, abs=1)


def test_products_are_held_to_the_peak_and_copies_to_the_bandwidth(tmp_path):
    net = Net()
    product = net.node("MatMul", net.input(256, 512), net.weights(512, 384))
    layer = net.conv(net.conv(net.input(1, 64, 48, 48), 64, 1), 64, pads=[1] * 4)
    model = net.model(product, layer, net.node("Transpose", net.input(1024, 1024)))
    profile = Profile(tmp_path, model, net.feeds)
    profile.check_share(r"matmul \S+ 256,", "f32")
    height, width = map(int, re.search(r"winograd F\((\d)x(\d)\)", profile.text).groups())
    profile.check_share("winograd", "f32", (height + 2) * (width + 2) / (9 * height * width))
    copy = profile.row("copy: 1024x1024")
    bandwidth = float(re.search(r"^peak GB/s:.* ([\d.]+) in 8 MiB", profile.text, re.MULTILINE)[1])
    assert copy.limit == "memory"
    assert float(copy.peak) == pytest.approx(100 * (8 << 20) / (1e6 * copy.ms) / bandwidth, rel=0.02, abs=1)


def test_integers_have_their_own_peak(tmp_path):
    net = Net()
    x = net.input(value=net.rng.integers(0, 256, (256, 512), np.uint8))
    y = net.node("MatMulInteger", x, net.constant(net.rng.integers(-128, 128, (512, 384)), np.int8))
    profile = Profile(tmp_path, net.model(y), net.feeds, "--threads=2")
    assert "peak GFLOP/s on 2 threads:" in profile.text
    profile.check_share("i8 matmul", r"i\S+")


def test_sizes_are_those_of_the_run(tmp_path):
    net = Net()
    x = net.input(700, 256, names=["rows"], name="x")
    model = net.model(net.node("MatMul", x, net.weights(256, 320)))
    Profile(tmp_path, model, net.feeds, "--typical-shape=x=5x256").check_flops("matmul", 2 * 700 * 256 * 320)


def test_sizes_may_depend_on_data(tmp_path):
    net = Net()
    x, mask = net.input(900, 256), net.input(value=np.arange(900) % 3 == 0)
    kept = net.node("Compress", x, mask, axis=0, shape=[300, 256])
    model = net.model(net.node("MatMul", kept, net.weights(256, 320)))
    Profile(tmp_path, model, net.feeds, "--dynamic").check_flops("matmul", 2 * 300 * 256 * 320)


@pytest.mark.parametrize("turns", [0, 7])
def test_each_turn_of_a_loop_counts(tmp_path, turns):
    net = Net()
    body = net.subgraph()
    _, goes_on, state = body.input(value=np.int64(0)), body.input(value=True), body.input(128, 256)
    graph = body.finish(body.node("Identity", goes_on), body.node("MatMul", state, body.weights(256, 256)))
    y = net.node("Loop", net.input(value=np.int64(turns)), "", net.input(128, 256), body=graph, shape=[128, 256])
    profile = Profile(tmp_path, net.model(y), net.feeds, "--dynamic")
    profile.check_flops("matmul", turns * 2 * 128 * 256 * 256)
    assert (profile.row("matmul").peak == "-") == (turns == 0)
