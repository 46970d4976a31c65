"""Nearest Resize between all sizes up to 64, against the specification's formulas in exact fractions."""

import re

import numpy as np
import pytest
from onnx_support import succeed

# The numerator and the denominator of the place that output x reads.
PLACES = {
    "half_pixel": lambda x, inputs, outputs: ((2 * x + 1) * inputs - outputs, 2 * outputs),
    "half_pixel_symmetric": lambda x, inputs, outputs: ((2 * x + 1) * inputs - outputs, 2 * outputs),
    "pytorch_half_pixel": lambda x, inputs, outputs: (((2 * x + 1) * inputs - outputs) * (outputs > 1), 2 * outputs),
    "align_corners": lambda x, inputs, outputs: (x * (inputs - 1), max(outputs - 1, 1)),
    "asymmetric": lambda x, inputs, outputs: (x * inputs, outputs),
    "tf_half_pixel_for_nn": lambda x, inputs, outputs: ((2 * x + 1) * inputs, 2 * outputs),
    # For the region from 1/4 to 1.
    "tf_crop_and_resize": lambda x, inputs, outputs: (
        ((outputs - 1 + 3 * x) * (inputs - 1), 4 * (outputs - 1)) if outputs > 1 else (x + 5 * (inputs - 1), 8)
    ),
}
ROUNDINGS = {
    "round_prefer_floor": lambda top, bottom: -((bottom - 2 * top) // (2 * bottom)),
    "round_prefer_ceil": lambda top, bottom: (2 * top + bottom) // (2 * bottom),
    "floor": lambda top, bottom: top // bottom,
    "ceil": lambda top, bottom: -(-top // bottom),
}
SIZES = range(1, 65)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("coordinates", PLACES)
def test_nearest(coordinates, rounding):
    """One function for each input size joins the results for all other sizes."""
    region = "roi = [0.25, 1.0]" if coordinates == "tf_crop_and_resize" else ""
    text, expected = "", []
    for inputs in SIZES[1:]:
        sizes = [outputs for outputs in SIZES if outputs != inputs]
        text += f"""func.func @from{inputs}() -> tensor<{sum(sizes)}xi8> {{
          %x = nn.constant dense<{list(range(inputs))}> : tensor<{inputs}xi8>"""
        for outputs in sizes:
            text += f"""
          %{outputs} = nn.resize %x axes = [0] coordinates = {coordinates} nearest = {rounding} {region}
              sizes = [{outputs}] : (tensor<{inputs}xi8>) -> tensor<{outputs}xi8>"""
        text += f"""
          %y = nn.concat {", ".join(f"%{outputs}" for outputs in sizes)} axis = 0
              : ({", ".join(f"tensor<{outputs}xi8>" for outputs in sizes)}) -> tensor<{sum(sizes)}xi8>
          return %y : tensor<{sum(sizes)}xi8>
        }}"""
        places = [ROUNDINGS[rounding](*PLACES[coordinates](np.arange(size), inputs, size)) for size in sizes]
        expected.append(np.concatenate(places).clip(0, inputs - 1))
    lowered = succeed("nn-opt", "--nn-decompose", "--nn-evaluate-constants", input=text.encode()).decode()
    # A resource starts with four bytes of alignment.
    resources = dict(re.findall(r'(\w+): "0x\w{8}(\w*)"', lowered))
    for name, want in zip(re.findall(r"dense_resource<(\w+)>", lowered), expected, strict=True):
        np.testing.assert_array_equal(list(bytes.fromhex(resources[name])), want)
