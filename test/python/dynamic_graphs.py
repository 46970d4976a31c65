"""Random ONNX graphs whose batch, height and width are dynamic, with shape arithmetic as exporters write it.

A step takes an image of CHANNELS channels and gives another, so that any can follow any.
"""

import numpy as np
from onnx import TensorProto, helper
from onnx_support import Net

CHANNELS = 6
LAST = 2**63 - 1


class Graph(Net):
    """Infers no types: the sizes are open."""

    def __init__(self, seed=0, opset=19):
        super().__init__(seed, opset)

    def op(self, kind, *inputs, **attributes):
        """A list or an integer among the inputs is a constant of int64."""
        return self.node(kind, *(x if isinstance(x, str) else self.ints(x) for x in inputs), shape=(), **attributes)

    def size(self, x, axis):
        return self.op("Gather", self.op("Shape", x), axis)

    def sizes(self, *entries):
        return self.op("Concat", *(self.op("Unsqueeze", size, [0]) for size in entries), axis=0)

    def real(self, x):
        return self.op("Cast", x, to=TensorProto.FLOAT)

    def whole(self, x):
        return self.op("Cast", x, to=TensorProto.INT64)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def model(self, *outputs):
        self.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in outputs)
        return super().model()


# Steps that take empty images too.


def split_channels(g, x):
    n, h, w = (g.size(x, axis) for axis in (0, 2, 3))
    heads = g.op("Reshape", x, g.sizes(n, 2, 3, h, w), allowzero=1)
    return g.op("Reshape", g.op("Transpose", heads, perm=[0, 2, 1, 3, 4]), g.op("Shape", x), allowzero=1)


def swap_sizes(g, x):
    return g.op("Reshape", x, g.op("Gather", g.op("Shape", x), [0, 1, 3, 2]), allowzero=1)


def add_positions(g, x):
    steps = g.op("Range", 1, g.op("Add", g.op("Mul", g.size(x, 3), 2), 1), 2)
    return g.op("Add", x, g.op("Sin", g.real(steps)))


def add_table(g, x):
    return g.op("Add", x, g.op("Slice", g.weights(1, 4096), [0], g.sizes(g.size(x, 3)), [1]))


def expand_as_torch(g, x):
    shape = g.sizes(g.size(x, 0), -1, g.size(x, 2), 1)
    ones = g.op("ConstantOfShape", g.op("Shape", shape), value=helper.make_tensor("", TensorProto.INT64, [1], [1]))
    shape = g.op("Where", g.op("Equal", shape, g.op("Mul", ones, -1)), ones, shape)
    return g.op("Mul", x, g.op("Expand", g.scales(CHANNELS, 1, 1), shape))


def halve(g, x):
    axis = g.pick(2, 3)
    return g.op("Slice", x, g.sizes(g.op("Div", g.size(x, axis), 2)), [LAST], [axis])


def walk_back(g, x):
    return g.op("Slice", x, g.sizes(g.op("Sub", g.size(x, 2), 1)), [-LAST], [2], [g.pick(-1, -2)])


def pad_to_multiple(g, x):
    rest = g.op("Mod", g.op("Neg", g.size(x, 3)), 4)
    return g.op("Pad", x, g.sizes(0, 0, 1, 0, 0, 0, 0, rest), g.constant(-0.5))


def tile_by_batch(g, x):
    return g.op("Tile", x, g.sizes(1, 1, g.op("Max", g.op("Min", g.size(x, 0), 2), 1), g.pick(1, 2)))


def join(g, x):
    return g.op("Concat", x, g.op("Tanh", x), axis=g.pick(0, 2, 3))


def triangle(g, x):
    return g.op("Trilu", x, g.op("Sub", g.size(x, 0), 2), upper=g.pick(0, 1))


def running_sum(g, x):
    return g.op("CumSum", x, g.pick(0, 1, 2, -1), exclusive=g.pick(0, 1), reverse=g.pick(0, 1))


def scale_by_size(g, x):
    return g.op("Div", x, g.op("Sqrt", g.real(g.op("Add", g.op("Size", x), 1))))


def add_sums(g, x):
    return g.op("Add", x, g.op("Tanh", g.op("ReduceSum", x, g.pick([2], [0, 3], [1, 2]))))


def squeeze_again(g, x):
    return g.op("Squeeze", g.op("Neg", g.op("Unsqueeze", x, [0, 3])), [0, 3])


def split_in_two(g, x):
    third = g.op("Div", g.size(x, 3), 3)
    parts = g.op("Split", x, g.sizes(third, g.op("Sub", g.size(x, 3), third)), axis=3, results=2)
    return g.op("Concat", *reversed(parts), axis=3)


def mirror_by_indices(g, x):
    places = g.op("Range", -1, g.op("Sub", -1, g.size(x, 3)), -1)
    return g.op("GatherElements", x, g.op("Expand", places, g.op("Shape", x)), axis=3)


ANY_SIZE = [split_channels, swap_sizes, add_positions, add_table, expand_as_torch, halve, walk_back, pad_to_multiple]
ANY_SIZE += [tile_by_batch, join, triangle, running_sum, scale_by_size, add_sums, squeeze_again, split_in_two]
ANY_SIZE += [mirror_by_indices]

# Steps that need a pixel at least, and leave one.


def convolve(g, x):
    groups = g.pick(1, 2, CHANNELS)
    border = g.pick({"pads": [1] * 4}, {"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"})
    weights = g.weights(CHANNELS, CHANNELS // groups, 3, 3)
    y = g.op("Conv", x, weights, g.weights(CHANNELS), group=groups, strides=[g.pick(1, 2), g.pick(1, 2)], **border)
    statistics = g.scales(CHANNELS), g.weights(CHANNELS), g.weights(CHANNELS), g.scales(CHANNELS, signed=False)
    return g.op("LeakyRelu", g.op("BatchNormalization", y, *statistics))


def deconvolve(g, x):
    kernel = g.pick(2, 3, 4)
    weights = g.weights(CHANNELS, CHANNELS, kernel, kernel)
    return g.op("ConvTranspose", x, weights, g.weights(CHANNELS), strides=[2, g.pick(1, 2)], pads=[0, 1, 1, 0])


def pool(g, x):
    kind, more = g.pick(("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1}))
    return g.op(kind, x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, ceil_mode=g.pick(0, 1, 1), **more)


def excite(g, x):
    return g.op("Mul", x, g.op("Sigmoid", g.op(g.pick("GlobalAveragePool", "GlobalMaxPool"), x)))


def attend(g, x):
    n, area = g.size(x, 0), g.op("ReduceProd", g.op("Shape", x, start=2), keepdims=0)
    tokens = g.op("Transpose", g.op("Reshape", x, [0, 0, -1]), perm=[0, 2, 1])
    tokens = g.op("LayerNormalization", tokens, g.scales(CHANNELS), g.weights(CHANNELS))
    heads = g.op("Reshape", g.op("MatMul", tokens, g.weights(CHANNELS, CHANNELS)), g.sizes(n, area, -1, 3))
    rows, columns = (g.op("Transpose", heads, perm=perm) for perm in ([0, 2, 1, 3], [0, 2, 3, 1]))
    mixed = g.op("MatMul", g.op("Softmax", g.op("MatMul", rows, columns)), rows)
    return g.op("Reshape", g.op("Transpose", mixed, perm=[0, 1, 3, 2]), g.op("Shape", x))


def normalize(g, x):
    return g.op("InstanceNormalization", x, g.scales(CHANNELS), g.weights(CHANNELS), epsilon=0.1)


def upsample(g, x):
    sizes = g.op("Mul", g.op("Shape", x), [1, 1, 2, g.pick(1, 3)])
    return g.op("Resize", x, "", "", sizes, coordinate_transformation_mode="asymmetric", nearest_mode="floor")


def resize_by_scales(g, x):
    scales = g.constant([1, 1, g.pick(1.5, 2), g.pick(1.25, 1.75)])
    mode = g.pick("half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric")
    return g.op("Resize", x, "", scales, mode=g.pick("linear", "cubic"), coordinate_transformation_mode=mode)


def resize_to_sizes(g, x):
    spatial = g.op("Ceil", g.op("Mul", g.real(g.op("Shape", x, start=2)), g.constant([0.6, 1.3])))
    sizes = g.op("Concat", g.op("Shape", x, end=2), g.pick(g.whole(spatial), [5, 7]), axis=0)
    return g.op("Resize", x, "", "", sizes, mode="linear", coordinate_transformation_mode="pytorch_half_pixel")


def extend(g, x):
    return g.op("Pad", x, g.sizes(0, 0, g.size(x, 0), 0, 0, 0, 0, 1), mode="edge")


def last_row(g, x):
    return g.op("Sub", x, g.op("Unsqueeze", g.op("Gather", x, g.op("Sub", g.size(x, 2), 1), axis=2), [2]))


def shuffle_pixels(g, x):
    return g.op("DepthToSpace", g.op("Tile", x, [1, 4, 1, 1]), blocksize=2, mode=g.pick("DCR", "CRD"))


def flatten_again(g, x):
    return g.op("Reshape", g.op("LogSoftmax", g.op("Flatten", x, axis=g.pick(1, 2, 3))), g.op("Shape", x))


NOT_EMPTY = [convolve, convolve, deconvolve, pool, pool, excite, normalize, upsample, resize_by_scales]
NOT_EMPTY += [resize_to_sizes, extend, last_row, shuffle_pixels, flatten_again]


def make_model(seed, takes_empty):
    """Chains of three steps, which use each step of their kind. The second input may be broadcast."""
    g = Graph(seed)
    x = g.input(1, CHANNELS, 1, 1, names=("n", None, "h", "w"))
    x = g.op("Add", x, g.input(1, 1, names=("rows", "columns")))
    steps = list(g.rng.permutation(np.array(ANY_SIZE if takes_empty else NOT_EMPTY)))
    outputs = [] if takes_empty else [attend(g, x)]
    while steps:
        y = x
        for step in steps[:3]:
            y = step(g, y)
        outputs.append(y)
        del steps[:3]
    return g.model(*outputs)
