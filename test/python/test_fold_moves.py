"""Folds of and across ONNX's operators that only move data, and the first convolution of an image."""

import functools

import numpy as np
import pytest
from onnx_support import Net, fold, fold_and_compare, needs_onnx
from test_fold_random import compare

pytestmark = needs_onnx
DYNAMIC = ("batch", None, "height", "width")


def list_reasons(report):
    return " ".join(leftover["reason"] for leftover in report["leftovers"])


@pytest.mark.parametrize("names", [(), DYNAMIC])
@pytest.mark.parametrize("mode", ["DCR", "CRD"])
def test_norms_cross_depth_and_space(mode, names, tmp_path):
    net = Net()
    x = net.input(2, 3, 6, 9, names=names)
    up = net.norm(net.node("DepthToSpace", net.conv(x, 18), blocksize=3, mode=mode))
    down = net.conv(net.node("SpaceToDepth", net.norm(x), blocksize=3), 5, 1)
    left, _ = fold_and_compare(net, [up, down], tmp_path)
    assert left == {"Conv": 2, "DepthToSpace": 1, "SpaceToDepth": 1}


def test_a_norm_that_differs_within_a_block_stays(tmp_path):
    net = Net()
    blocks = net.node("SpaceToDepth", net.conv(net.input(2, 3, 6, 8, names=DYNAMIC), 5), blocksize=2)
    left, report = fold_and_compare(net, [net.norm(blocks)], tmp_path)
    assert left["BatchNormalization"] == 1
    assert "mixes values" in list_reasons(report)


def through_batch(net, kind, x, block):
    moved = net.node(kind, net.node("Transpose", x, perm=[1, 0, 2, 3]), blocksize=block)
    return net.node("Transpose", moved, perm=[1, 0, 2, 3])


@pytest.mark.parametrize("names", [(), ("batch",)])
def test_space_to_batch_with_its_pad_and_crop(names, tmp_path):
    net = Net()
    x = net.node("Pad", net.input(2, 3, 7, 8, names=names), lists={"pads": [0, 0, 3, 3, 0, 0, 5, 4]})
    y = through_batch(net, "DepthToSpace", net.norm(net.conv(through_batch(net, "SpaceToDepth", x, 3), 4)), 3)
    y = net.node("Slice", y, lists={"starts": [0, 0], "ends": [7, 8], "axes": [2, 3]})
    left, report = fold_and_compare(net, [y], tmp_path)
    assert (left, report["folds"]) == ({"Conv": 1}, {"conv-bn": 1, "pad": 2, "dilation": 1})


def test_a_pad_that_crops(tmp_path):
    net = Net()
    y = net.node("ConvTranspose", net.input(2, 3, 4, 5), net.weights(3, 2, 4, 4), strides=[2, 2])
    y = net.node("Pad", y, lists={"pads": [0, 0, -1, 0, 0, 0, -2, -1]})
    assert fold_and_compare(net, [net.norm(y)], tmp_path)[0] == {"ConvTranspose": 1}


def test_opset_6_cannot_count_padding(tmp_path):
    net = Net(opset=6)
    x = net.node("Pad", net.input(2, 3, 4, 5), pads=[0, 0, 1, 1, 0, 0, 1, 1])
    _, report = fold(net.model(net.node("AveragePool", x, kernel_shape=[3, 3])), tmp_path)
    assert not report["changed"]
    assert "cannot count padding" in list_reasons(report)


def test_a_slope_for_each_channel_keeps_a_permutation(tmp_path):
    net = Net()
    x = net.node("Gather", net.input(2, 3, 4, 5), net.ints([2, 0, 1]), axis=1)
    left, report = fold_and_compare(net, [net.conv(net.node("PRelu", x, net.scales(3, 1, 1)), 4)], tmp_path)
    assert left["Gather"] == 1
    assert report["leftovers"][0]["kind"] == "rearrangement"


@pytest.mark.parametrize(
    ("channels", "mean", "before", "stays"),
    [(3, 120, None, False), (3, 300, None, True), (5, 120, None, True), (3, 120, "Abs", True)],
)
def test_only_the_mean_of_pixels_may_be_large(channels, mean, before, stays, tmp_path):
    net = Net()
    x = net.input(value=net.rng.uniform(0, 255, (2, channels, 6, 7)).astype(np.float32))
    x = net.node(before, x) if before else x
    y = net.conv(net.node("Sub", x, net.constant(mean + net.rng.uniform(-9, 9, (channels, 1, 1)))), 4)
    assert ("Sub" in fold_and_compare(net, [y], tmp_path)[0]) == stays


@pytest.mark.parametrize("kind", ["Sum", "Add"])
def test_many_pairs_of_branches_in_one_sum(kind, tmp_path):
    net = Net()
    inputs = [net.input(1, 2, 3, 3) for _ in range(70)]
    terms = [net.conv(x, 3, size, pads=[size // 2] * 4) for size in (3, 1) for x in inputs]
    total = net.node("Sum", *terms) if kind == "Sum" else functools.reduce(functools.partial(net.node, "Add"), terms)
    model = net.model(total)
    folded, report = fold(model, tmp_path)
    assert report["after"]["Conv"] == 70
    compare(model, folded, net.feeds)


def test_a_convolution_beside_each_pad_of_a_long_chain(tmp_path):
    net = Net()
    values = [net.input(1, 2, 3, 3)]
    for index in range(20):
        values.append(net.node("Pad", values[-1], lists={"pads": [0, 0, index % 2, 0, 0, 0, 0, index % 3]}))
    left, _ = fold_and_compare(net, [net.conv(x, 3) for x in reversed(values)] + [values[11]], tmp_path)
    assert left == {"Conv": 21, "Pad": 1}
