"""TOSA's own ops and settings: what is left, and that the results are the same."""

import numpy as np
import pytest
from host_cases import UNCHANGED, Cases, image
from host_text import Tosa

case = Cases()


@case(Tosa, "conv3d")
def conv3d(f):
    window = {"pad": [0] * 6, "stride": [1, 1, 1], "dilation": [1, 1, 1]}
    x = f.batch_norm(f.input(1, 3, 3, 4, 2))
    return f.batch_norm(f.convolve("conv3d", x, f.constant(3, 2, 1, 2, 2), 3, (1, 2, 3, 3, 3), **window))


@case(Tosa, "depthwise_conv2d")
def depthwise(f):
    window = {"pad": [0] * 4, "stride": [1, 2], "dilation": [1, 1]}
    x = f.batch_norm(image(f))
    return f.batch_norm(f.convolve("depthwise_conv2d", x, f.constant(2, 2, 3, 2), 6, (2, 4, 3, 6), **window))


@case(Tosa, "add transpose_conv2d")
def transposed_takes_no_shift_in(f):
    x = f.batch_norm(image(f))
    window = {"out_pad": [0] * 4, "stride": [2, 2]}
    return f.batch_norm(f.convolve("transpose_conv2d", x, f.constant(4, 3, 3, 3), 4, (2, 11, 13, 4), **window))


@case(Tosa, "conv2d")
def one_bias_for_all(f):
    return f.batch_norm(f.conv(image(f), 4, biases=1))


@case(Tosa, "matmul add")
def matmul(f):
    return f.batch_norm(f.matmul(f.input(2, 5, 3), f.constant(2, 3, 4)))


@case(Tosa, "matmul add")
def matmul_between_norms(f):
    return f.batch_norm(f.matmul(f.constant(1, 4, 3), f.batch_norm(f.input(1, 3, 5), 1)), 1)


@case(Tosa, "matmul add")
def matmul_as_subtrahend(f):
    y = f.matmul(f.input(1, 5, 3), f.constant(1, 3, 4))
    return f.binary("sub", f.along(y, 2), y)


@case(Tosa, "conv2d")
def negation(f):
    return f.op("negate", [f.conv(image(f), 4), f.zero(), f.zero()])


@case(Tosa, "conv2d reshape")
def computed_weights(f):
    half = f.op("reverse", [f.transpose(f.constant(3, 2, 1, 1), 1, 2, 3, 0)], settings="axis = 3 : i32")
    weights = f.op("concat", [half, f.slice(f.constant(2, 1, 1, 5), 1, 3)], (4, 1, 1, 3), "axis = 0 : i32")
    window = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    y = f.convolve("conv2d", image(f), weights, 4, (2, 5, 6, 4), **window)
    return f.batch_norm(f.op("reshape", [y, [2, 30, 4]], (2, 30, 4)))


@case(Tosa, UNCHANGED)
def relu6(f):
    y = f.relu(f.conv(image(f), 4), "0.5")
    return f.binary("mul", y, f.along(y, 3, True))


@case(Tosa, UNCHANGED)
def constant_stretches_the_data(f):
    return f.binary("mul", f.conv(image(f), 1), f.constant(1, 1, 1, 4))


@case(Tosa, "conv2d reduce_sum add")
def sum_takes_no_shift(f):
    return f.batch_norm(f.op("reduce_sum", [f.conv(image(f), 4)], (2, 1, 6, 4), "axis = 1 : i32"))


@case(Tosa, "transpose_conv2d")
def output_padding_takes_the_bias(f):
    window = {"out_pad": [1, 2, 0, 1], "stride": [2, 1]}
    return f.batch_norm(f.convolve("transpose_conv2d", image(f), f.constant(4, 2, 2, 3), 1, (2, 13, 8, 4), **window))


@case(Tosa, "conv2d")
def strided_branches_with_uneven_pads(f):
    x, window = image(f), {"stride": [2, 2], "dilation": [1, 1]}
    wide = f.convolve("conv2d", x, f.constant(4, 3, 3, 3), 4, (2, 3, 3, 4), pad=[2, 0, 0, 1], **window)
    narrow = f.convolve("conv2d", x, f.constant(4, 1, 2, 3), 1, (2, 3, 3, 4), pad=[0] * 4, **window)
    return f.binary("add", f.batch_norm(wide), narrow)


@case(Tosa, "conv2d")
def branch_with_a_depth_multiplier(f):
    x, window = image(f), {"pad": [1] * 4, "stride": [1, 1], "dilation": [1, 1]}
    y = f.convolve("depthwise_conv2d", x, f.constant(3, 3, 3, 2), 6, (2, 5, 6, 6), **window)
    return f.binary("add", f.batch_norm(y), f.conv(x, 6, 3))


@case(Tosa, "conv2d avg_pool2d")
def average_leaves_out_the_padding(f):
    return f.batch_norm(f.pool("sum", f.conv(image(f), 4)))


def resized(mode):
    def build(f):
        operands = [f.conv(image(f), 4), [4, 2, 4, 2], [-1, -1], [1, 1]]
        return f.batch_norm(f.op("resize", operands, (2, 10, 12, 4), f"mode = {mode}"))

    return build


for mode in ["BILINEAR", "NEAREST_NEIGHBOR"]:
    case(Tosa, "conv2d resize", mode.lower())(resized(mode))


@case(Tosa, "conv2d reduce_min reverse")
def minimum_and_reversal(f):
    y = f.op("reduce_min", [f.conv(image(f), 4)], (2, 1, 6, 4), "axis = 1 : i32, nan_mode = IGNORE")
    return f.batch_norm(f.op("reverse", [y], settings="axis = 2 : i32"), positive=True)


@case(Tosa, UNCHANGED)
def reversed_channels(f):
    y = f.op("reverse", [f.conv(image(f), 4)], settings="axis = 3 : i32")
    return f.binary("mul", y, f.along(y, 3))


@case(Tosa, "conv2d maximum")
def relu_as_a_maximum(f):
    y = f.binary("maximum", f.given([[[[0]]]]), f.conv(image(f), 4))
    return f.binary("mul", y, f.along(y, 3, True))


@case(Tosa, UNCHANGED)
def relu_stretches_the_data_at_run_time(f):
    y, zeros, one = f.conv(image(f), 4), f.given(np.zeros((1, 1, 1, 4))), f.emit("arith.constant 1 : index")
    some = "tensor<2x5x6x?xf32>"
    part = f.emit(f"tensor.extract_slice {y.name}[0, 0, 0, 0] [2, 5, 6, {one.name}] [1, 1, 1, 1] : {y.type} to {some}")
    y = f.emit(f"tosa.maximum {part.name}, {zeros.name} : ({some}, {zeros.type}) -> TYPE", y.shape)
    return f.binary("mul", y, f.along(y, 3, True))


@pytest.mark.parametrize("name", case.recipes)
def test_case(name):
    case.check(name)
