"""Random graphs, for the ways in which layouts, fusions and views combine.

NN_RANDOM_LINALG=FIRST:END chooses other seeds, for a longer run.
"""

import math
import os

import pytest
from linalg_text import Function
from running import needs_codegen
from test_kernels import MINUS_INFINITY, call, check, compile_text

pytestmark = needs_codegen
SEEDS = range(*map(int, os.environ.get("NN_RANDOM_LINALG", "0:8").split(":")))


class RandomGraph:
    """Each `add_` method takes a tensor of rank 4, and makes one or returns None."""

    def __init__(self, seed):
        self.f = Function(seed)
        shape = [self.pick(1, 1, 2), self.between(1, 40), self.between(1, 14), self.between(1, 19)]
        self.values = [self.f.input(*shape)]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        steps += [self.add_conv, self.add_activation, self.add_binary]
        while len(self.values) < 14:
            value = self.pick(*steps)(self.pick(self.values[-1], self.values[-1], self.pick(*self.values)))
            if value and math.prod(value.shape) < 40_000:
                self.values.append(value)
        self.f.results = [self.values[-1], self.values[-2], self.pick(*self.values)]

    def pick(self, *choices):
        return choices[self.f.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.f.rng.integers(low, high + 1))

    def divisor(self, number):
        return self.pick(*(d for d in range(1, number + 1) if number % d == 0))

    def partner(self, x, free_axis=None):
        def fits(v):
            return all(a == b or i == free_axis for i, (a, b) in enumerate(zip(v.shape, x.shape, strict=True)))

        return self.pick(*filter(fits, self.values))

    def add_conv(self, x):
        groups = self.pick(1, 1, 1, x.shape[1], self.divisor(x.shape[1]))
        filters = self.between(1, 40) if groups == 1 else self.pick(x.shape[1] // groups, 1, 2, 4, 9)
        window = self.pick((1, 1), (1, 1), (3, 3), (3, 3), (self.between(1, 5), self.between(1, 9)))
        dilation = self.pick(1, 1, 1, 2)
        pads = self.pick(None, None, [[self.between(0, 3) for _ in window] for _ in "lh"])
        if pads and any(
            n + lo + hi <= dilation * (k - 1) for n, lo, hi, k in zip(x.shape[2:], *pads, window, strict=True)
        ):
            return None
        variable = x.shape[1] < 8 and self.pick(False, True)
        settings = {"groups": groups, "stride": self.pick(1, 1, 1, 2, 3), "dilation": dilation, "pads": pads}
        return self.f.conv(x, groups * filters, window, variable=variable, **settings)

    def add_pool(self, x):
        name, literal = self.pick(("addf", "0.0"), ("maximumf", MINUS_INFINITY))
        return self.f.pool(name, x, (self.between(1, 3), 3), stride=self.pick(1, 2), literal=literal)

    def add_activation(self, x):
        return self.pick(self.f.relu, self.f.silu, self.f.batch_norm)(x)

    def add_binary(self, x):
        return self.f.binary("addf", x, self.pick(self.partner(x), self.f.batch_norm(self.partner(x))))

    def add_gate(self, x):
        axes = self.pick((2, 3), (1,), (3,), (0, 2))
        return self.f.binary("mulf", x, self.f.sigmoid(self.f.reduce("maximumf", x, axes, MINUS_INFINITY)))

    def add_concat(self, x):
        axis = self.pick(1, 1, 1, 0, 2, 3)
        parts = [x, *(self.partner(x, axis) for _ in range(self.between(1, 2)))]
        return self.f.concat(axis, *self.pick(parts, parts[::-1]))

    def add_slice(self, x):
        axis, step = self.pick(1, 1, 2, 3), self.pick(1, 1, 2)
        start = self.between(0, x.shape[axis] // 2)
        most = (x.shape[axis] - 1 - start) // step + 1
        return self.f.slice(x, axis, start, self.between((most + 1) // 2, most), step)

    def add_shuffle(self, x):
        groups = self.divisor(x.shape[1])
        split = self.f.split_axis(x, 1, [groups, x.shape[1] // groups])
        return self.f.merge_axes(self.f.transpose(split, 0, 2, 1, 3, 4), 1)

    def add_transpose(self, x):
        return self.f.transpose(x, 0, *(int(axis) for axis in self.f.rng.permutation([1, 2, 3])))

    def add_reshape(self, x):
        axis = self.between(1, 2)
        merged = self.f.merge_axes(x, axis)
        outer = self.divisor(merged.shape[axis])
        return self.f.split_axis(merged, axis, [outer, merged.shape[axis] // outer])

    def add_pad(self, x):
        return self.f.pad(x, *([0, *(self.between(0, 2) for _ in range(3))] for _ in "lh"), self.pick("0.0", "0.5"))

    def add_attention(self, x):
        a, b = self.f.merge_axes(self.f.sigmoid(x), 0), self.f.merge_axes(self.partner(x, 2), 0)
        return self.f.split_axis(self.f.matmul(a, self.f.transpose(b, 0, 2, 1)), 0, list(x.shape[:2]))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed, tmp_path):
    f = RandomGraph(seed).f
    expected = call(compile_text(f.text(plain_loops=True), tmp_path / "plain.so"), f, 1)
    check(call(compile_text(f.text(), tmp_path / "model.so"), f, 2), expected, slack=20)
