"""The plugin in stock mlir-opt, on what linalg and TOSA share: what is left, and that the results are the same."""

import pytest
from host_cases import UNCHANGED, Cases, image
from host_text import Linalg, Tosa

case = Cases()


for dialect, conv, relu, add, mul, pad, max_pool in [
    (Linalg, "conv_2d_nhwc_hwcf", "maximumf", "addf", "mulf", "pad ", "pad pooling_nhwc_max"),
    (Tosa, "conv2d", "clamp", "add", "mul", "", "max_pool2d"),
]:

    @case(dialect, f"{pad}{conv} transpose", dynamic=True)
    def behind_transpose(f):
        return f.batch_norm(f.transpose(f.conv(image(f), 4, 3), 0, 3, 1, 2), 1)

    @case(dialect, f"{conv} {relu} {max_pool}")
    def positive_scale_crosses(f):
        y = f.pool("max", f.relu(f.conv(image(f), 4)))
        return f.binary("mul", y, f.along(y, 3, True))

    @case(dialect, f"{conv} {max_pool}")
    def shift_crosses_max_pool(f):
        return f.batch_norm(f.pool("max", f.conv(image(f), 4)), positive=True)

    @case(dialect, f"{conv} {conv} concat")
    def concat(f):
        return f.batch_norm(f.concat(f.conv(image(f), 2), f.conv(image(f), 4)))

    @case(dialect, f"{conv} {conv} {add}")
    def sum_of_convs(f):
        return f.batch_norm(f.binary("add", f.conv(image(f), 4), f.conv(image(f, 2), 4)))

    @case(dialect, f"{pad}{conv}", dynamic=dialect is Tosa)
    def branches(f):
        x = image(f)
        wide, narrow = f.batch_norm(f.conv(x, 3, 3)), f.batch_norm(f.conv(x, 3))
        return f.binary("add", f.binary("add", wide, narrow), f.batch_norm(x))

    @case(dialect, f"{pad}{conv}")
    def dilated_branches(f):
        x = image(f)
        return f.binary("sub", f.conv(x, 4, 5), f.conv(x, 4, 3, dilation=2))

    @case(dialect, UNCHANGED)
    def negative_scale_after_relu(f):
        return f.binary("mul", f.relu(f.conv(image(f), 2)), f.given([[[[1.5, -2]]]]))

    @case(dialect, UNCHANGED)
    def negative_scale_after_max_pool(f):
        return f.binary("mul", f.pool("max", f.conv(image(f), 2)), f.given([[[[1.5, -2]]]]))

    @case(dialect, UNCHANGED)
    def shift_before_padding(f):
        x = image(f)
        return f.conv(f.binary("add", x, f.along(x, 3)), 4, 3)

    @case(dialect, UNCHANGED)
    def scale_before_padding_with_ones(f):
        x = image(f)
        return f.conv(f.pad(f.binary("mul", x, f.along(x, 3)), 1, "1.0"), 4)

    @case(dialect, UNCHANGED)
    def scale_along_width(f):
        y = f.conv(image(f), 6)
        return f.binary("mul", y, f.along(y, 2))

    @case(dialect, UNCHANGED)
    def scale_is_an_argument(f):
        return f.binary("mul", f.conv(image(f), 4), f.input(1, 1, 1, 4))

    @case(dialect, UNCHANGED)
    def result_is_returned(f):
        y = f.conv(image(f), 4)
        return [y, f.binary("mul", y, f.along(y, 3))]

    @case(dialect, f"{conv} {conv} {mul}")
    def gate(f):
        y = f.binary("mul", f.conv(image(f), 4), f.conv(f.input(2, 1, 1, 3), 4))
        return f.binary("mul", y, f.along(y, 3))


@pytest.mark.parametrize("name", case.recipes)
def test_case(name):
    case.check(name)
