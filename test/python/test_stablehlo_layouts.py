"""StableHLO's layers fold under random dimension numbers, groups, strides and dilations."""

import numpy as np
import pytest
from jax import lax
from jax_graphs import fold_and_compare, list_ops, write
from running import seeds

SEEDS = seeds("NN_LAYOUTS", 12)


def arrange(sizes, axes):
    """The shape that has each of `sizes` at its axis."""
    return tuple(int(sizes[index]) for index in np.argsort(axes))


@pytest.mark.parametrize("seed", SEEDS)
def test_convolution(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 3))
    image, kernel, result = (tuple(map(int, random.permutation(count + 2))) for _ in range(3))
    groups, batch_groups = [(1, 1), (2, 1), (4, 1), (1, 2)][random.integers(4)]
    shape = arrange([2, 4, *[6, 5][:count]], image)
    pads = random.integers(-1, 2, (count, 2)) * random.integers(2)
    spacing = random.integers(1, 3, count) ** (random.random() < 0.3)
    strides, dilations, taps = random.integers(1, 3, (3, count)).tolist()

    def build(f, x):
        weights = f.constant(*arrange([8, 4 // groups, *taps], kernel))
        numbers = lax.ConvDimensionNumbers(image, kernel, result)
        window = strides, pads.tolist(), spacing.tolist(), dilations
        y = lax.conv_general_dilated(f.norm_op(x, image[1]), weights, *window, numbers, groups, batch_groups)
        return f.batch_norm(y, result[1])

    folded, _ = fold_and_compare(write(build, shape, seed), shape)
    adds_zeros = (pads > 0).any() or (spacing > 1).any()
    assert list_ops(folded) == "batch_norm_inference " * int(adds_zeros) + "convolution add"


@pytest.mark.parametrize("seed", SEEDS)
def test_branches(seed):
    """All sizes are equal, so each branch fits the sum however it names its axes."""
    random = np.random.default_rng(seed)
    shape, common = (4, 4, 4, 4), tuple(map(int, random.permutation(4)))

    def branch(f, x):
        image, result = (common if random.random() < 0.7 else tuple(map(int, random.permutation(4))) for _ in range(2))
        kernel, groups = tuple(map(int, random.permutation(4))), int(random.choice([1, 1, 2, 4]))
        weights = f.constant(*arrange([4, 4 // groups, *random.choice([1, 2, 3], 2)], kernel))
        numbers = lax.ConvDimensionNumbers(image, kernel, result)
        dilations = random.choice([1, 1, 2], 2).tolist()
        return f.batch_norm(
            lax.conv_general_dilated(x, weights, (1, 1), "SAME", None, dilations, numbers, groups), result[1]
        )

    fold_and_compare(write(lambda f, x: branch(f, x) + branch(f, x) - branch(f, x) + x, shape, seed), shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_product(seed):
    random = np.random.default_rng(seed)
    batch, contracted, rows, columns = random.integers([0, 1, 0, 1], 3)
    # Equal sizes let an axis be taken for another without an error.
    paired = random.integers(2, 4, batch + contracted).tolist()
    data_axes, weight_axes = (random.permutation(batch + contracted + free).tolist() for free in (rows, columns))
    shape = arrange(paired + [3] * rows, data_axes)
    sides = slice(None, None, random.choice([1, -1]))

    def build(f, x):
        weights = f.constant(*arrange(paired + [3] * columns, weight_axes))
        pairs = [
            (data_axes[part], weight_axes[part])[sides] for part in (slice(batch, batch + contracted), slice(batch))
        ]
        y = lax.dot_general(*(f.norm_op(x, int(random.integers(x.ndim))), weights)[sides], pairs)
        return f.norm_op(y, int(random.integers(y.ndim)))

    folded, remarks = fold_and_compare(write(build, shape, seed), shape)
    assert list_ops(folded).count("batch_norm_inference") == len(remarks)
