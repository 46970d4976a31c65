"""Nearest Resize between all small sizes, against the specification's formulas in exact fractions."""

import math
import re
from fractions import Fraction

import pytest
from onnx_support import succeed

HALF = Fraction(1, 2)
PLACES = {
    "half_pixel": lambda x, inputs, outputs: (x + HALF) * inputs / outputs - HALF,
    "half_pixel_symmetric": lambda x, inputs, outputs: (x + HALF) * inputs / outputs - HALF,
    "pytorch_half_pixel": lambda x, inputs, outputs: (x + HALF) * inputs / outputs - HALF if outputs > 1 else 0,
    "align_corners": lambda x, inputs, outputs: Fraction(x * (inputs - 1), max(outputs - 1, 1)),
    "asymmetric": lambda x, inputs, outputs: Fraction(x * inputs, outputs),
}
ROUNDINGS = {
    "round_prefer_floor": lambda place: math.ceil(place - HALF),
    "round_prefer_ceil": lambda place: math.floor(place + HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}
PAIRS = [(inputs, outputs) for inputs in range(2, 33) for outputs in range(1, 33) if inputs != outputs]


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("coordinates", PLACES)
def test_nearest(coordinates, rounding):
    text = "".join(
        f"""func.func @f{inputs}_{outputs}() -> tensor<{outputs}xi8> {{
          %x = nn.constant dense<{list(range(inputs))}> : tensor<{inputs}xi8>
          %y = nn.resize %x axes = [0] coordinates = {coordinates} nearest = {rounding} sizes = [{outputs}]
              : (tensor<{inputs}xi8>) -> tensor<{outputs}xi8>
          return %y : tensor<{outputs}xi8>
        }}"""
        for inputs, outputs in PAIRS
    )
    lowered = succeed("nn-opt", "--nn-decompose", "--nn-evaluate-constants", input=text.encode()).decode()
    for (inputs, outputs), found in zip(PAIRS, re.findall(r"dense<\[?(.*?)\]?>", lowered), strict=True):
        places = (ROUNDINGS[rounding](PLACES[coordinates](x, inputs, outputs)) for x in range(outputs))
        expected = [min(max(place, 0), inputs - 1) for place in places]
        assert [int(place) for place in found.split(",")] == (expected if len(set(expected)) > 1 else expected[:1])
