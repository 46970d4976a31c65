"""Constants that a fold would write out in far more room than the file gives them."""

import numpy as np
import pytest
from onnx_support import Net, fold_and_compare, needs_onnx

pytestmark = needs_onnx


def tiled(net, shape, repeats):
    sizes = [size * count for size, count in zip(shape, repeats, strict=True)]
    return net.node("Tile", net.weights(*shape), net.ints(repeats), shape=sizes)


def get_growth(folder):
    return (folder / "out.onnx").stat().st_size - (folder / "in.onnx").stat().st_size


@pytest.mark.parametrize(("repeats", "norms"), [(2, 0), (64, 1)])
def test_a_tiled_table_absorbs_a_norm_only_if_it_is_small(repeats, norms, tmp_path):
    net = Net()
    y = net.conv(net.input(1, 2, 2 * repeats, 2 * repeats), 3, 1)
    y = net.norm(net.node("Add", y, tiled(net, [1, 3, 2, 2], [1, 1, repeats, repeats])))
    left, report = fold_and_compare(net, [y], tmp_path)
    assert left.get("BatchNormalization", 0) == norms
    assert ("much more room" in str(report)) == bool(norms)
    assert get_growth(tmp_path) < 1024


def test_a_tiled_bias_is_not_written_out(tmp_path):
    net = Net()
    y = net.node("Gemm", net.input(8192, 2), net.weights(2, 3), tiled(net, [2, 3], [4096, 1]))
    assert fold_and_compare(net, [net.norm(y)], tmp_path)[0]["BatchNormalization"] == 1
    assert get_growth(tmp_path) < 1024


def test_a_shift_makes_no_long_bias_for_weights_that_are_an_input(tmp_path):
    net = Net()
    y = net.node("Gemm", net.input(2, 2), net.input(2, 16384))
    y = net.node("Add", y, tiled(net, [1, 2], [1, 8192]))
    assert fold_and_compare(net, [y], tmp_path)[0]["Add"] == 1
    assert get_growth(tmp_path) < 1024


def test_copies_of_a_shared_table_are_limited_together(tmp_path):
    net = Net()
    x, table = net.input(32, 64), net.weights(32, 64)
    outputs = [net.node("Add", net.node("Add", x, table), net.constant(np.float32(i + 1))) for i in range(100)]
    assert 100 < fold_and_compare(net, outputs, tmp_path)[0]["Add"] < 200
    assert get_growth(tmp_path) < 300_000
