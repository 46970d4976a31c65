"""linalg's named convolutions, products and pools: each takes or passes affines along its own channels."""

import pytest
from host_cases import SCALE_SHIFT, Cases
from host_text import Linalg

case = Cases()


# The letters are those of the op's name, with the result's last.

SIZES = {"b": 3, "n": 2, "c": 3, "f": 4, "g": 5, "m": 2, "d": 3, "h": 4, "w": 5}
LAYOUTS = {
    "conv_1d_ncw_fcw": "nfw",
    "conv_1d_nwc_wcf": "nwf",
    "conv_2d_nchw_fchw": "nfhw",
    "conv_2d_nhwc_fhwc": "nhwf",
    "conv_2d_nhwc_hwcf": "nhwf",
    "conv_2d_ngchw_fgchw": "ngfhw",
    "conv_2d_ngchw_gfchw": "ngfhw",
    "conv_2d_nhwgc_gfhwc": "nhwgf",
    "conv_3d_ncdhw_fcdhw": "nfdhw",
    "conv_3d_ndhwc_dhwcf": "ndhwf",
    "depthwise_conv_1d_ncw_cw": "ncw",
    "depthwise_conv_1d_nwc_wc": "nwc",
    "depthwise_conv_1d_nwc_wcm": "nwcm",
    "depthwise_conv_2d_nchw_chw": "nchw",
    "depthwise_conv_2d_nhwc_hwc": "nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nhwcm",
    "depthwise_conv_3d_ncdhw_cdhw": "ncdhw",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwcm",
}
TRANSPOSED_MAPS = ", ".join(f"affine_map<(i, j, k) -> ({indices})>" for indices in ["k, i", "j, k", "i, j"])
TRANSPOSED = f"indexing_maps = [{TRANSPOSED_MAPS}]"
PRODUCTS = {
    "matmul": ("matmul", "nc", "cf", "nf"),
    "matmul_left": ("matmul", "fc", "cn", "fn"),
    "matmul_transposed": (f"matmul {TRANSPOSED}", "cn", "fc", "nf"),
    "contract": (f"contract {TRANSPOSED}", "cn", "fc", "nf"),
    "batch_matmul": ("batch_matmul", "gnc", "gcf", "gnf"),
    "batch_vecmat": ("batch_vecmat", "gc", "gcf", "gf"),
    "batch_matvec": ("batch_matvec", "gfc", "gc", "gf"),
    "batch_reduce_matmul": ("batch_reduce_matmul", "bnc", "bcf", "nf"),
    "vecmat": ("vecmat", "c", "cf", "f"),
    "matvec": ("matvec", "fc", "c", "f"),
}


def between_affines(op, lhs, rhs, result):
    def build(f):
        def shape(letters, spatial):
            return [spatial(SIZES[letter]) if letter in "dhw" else SIZES[letter] for letter in letters]

        def affine(x, letters):
            sizes = [size if letter in "cfgm" else 1 for letter, size in zip(letters, x.shape, strict=True)]
            return f.generic(SCALE_SHIFT.replace("%q", "%r"), x, f.constant(*sizes), f.constant(*sizes))

        data, weights = (rhs, lhs) if "f" in lhs else (lhs, rhs)
        x = affine(f.input(*shape(data, lambda size: size)), data)
        operands = [x, f.constant(*shape(weights, lambda _: 2))]
        out = f.empty(shape(result, lambda size: size - 1), x)
        channels = [axis for axis, letter in enumerate(result) if letter in "cfgm"]
        init = f.broadcast(out, *channels) if len(result) > 1 else f.fill("0.5", out)
        return affine(f.structured(op, operands[:: -1 if "f" in lhs else 1], init), result)

    return build


for op, result in LAYOUTS.items():
    case(Linalg, op, op)(between_affines(op, *op.split("_")[-2:], result))
for name, (op, *letters) in PRODUCTS.items():
    case(Linalg, op.split()[0], name)(between_affines(op, *letters))


@case(Linalg, "mulf batch_reduce_matmul")
def scale_along_the_summed_batch(f):
    x = f.input(3, 2, 3)
    x = f.binary("mul", x, f.along(x, 0))
    return f.structured("batch_reduce_matmul", [x, f.constant(3, 3, 4)], f.fill("0.5", f.empty((2, 4), x)))


def uniform(op, data, weights, result):
    def build(f):
        x = f.input(*data)
        x = f.generic(SCALE_SHIFT.replace("%q", "%r"), x, *(f.constant(*[1] * len(data)) for _ in "st"))
        return f.structured(op, [x, f.constant(*weights)], f.fill("0.5", f.empty(result, x)))

    return build


for op, *shapes in [
    ("dot", [3], [3], []),
    ("conv_1d", [4], [2], [3]),
    ("conv_2d", [4, 3], [2, 3], [3, 1]),
    ("conv_3d", [3, 3, 2], [2, 1, 2], [2, 3, 1]),
]:
    case(Linalg, op, op)(uniform(op, *shapes))


def pooled(op):
    def build(f):
        letters = op.split("_")[1]
        last = letters.endswith("c")
        x = f.input(*(SIZES[letter] for letter in letters))
        spatial = [SIZES[letter] - 1 for letter in letters if letter in "dhw"]
        shape = [2, *spatial, 3] if last else [2, 3, *spatial]
        loops = [f"d{axis}" for axis in range(len(shape))]
        channel = loops[-1 if last else 1]
        maps = [[loop.replace(channel, f"d{len(shape)}") for loop in loops], [f"d{len(shape)}", channel], loops]
        body = "%p = arith.mulf %a, %b : f32\n %r = arith.addf %out, %p : f32"
        out, kinds = f.fill("0.5", f.empty(x.shape, x)), ["parallel"] * len(shape) + ["reduction"]
        y = f.generic(body, x, f.constant(3, 3), out=out, maps=maps, loops=kinds)
        neutral = {"sum": "0.0", "max": "0xFF800000", "min": "0x7F800000"}[op.split("_")[2]]
        window = f.emit("tensor.empty() : TYPE", [2] * len(spatial))
        y = f.structured(op, [y, window], f.fill(neutral, f.empty(shape, x)))
        axis = -1 if last else 1
        return f.binary("mul", y, f.along(y, axis)) if op.endswith("sum") else f.batch_norm(y, axis, positive=True)

    return build


for letters in ["ncw", "nwc", "nchw", "nhwc", "ndhwc"]:
    for kind in ["sum", "max"] + ["min"] * letters.endswith("c"):
        op = f"pooling_{letters}_{kind}"
        case(Linalg, f"mulf addf {op}", op)(pooled(op))


@pytest.mark.parametrize("name", case.recipes)
def test_case(name):
    case.check(name)
