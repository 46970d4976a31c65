"""Seeded random ONNX graphs, made of everything that the folds touch."""

import numpy as np
import onnx
from random_net import RandomNet, step

SPATIAL = (3, 4, 5)


@step(14, SPATIAL)
def conv(net, x):
    _, channels, *spatial = net.shape(x)
    group = net.pick(1, 1, *(n for n in range(1, channels + 1) if channels % n == 0))
    outputs = net.pick(channels, group * net.pick(1, 2, 3))
    kernel = [net.pick(1, 1, min(size, 2), min(size, 3)) for size in spatial]
    settings = net.window(x, kernel, dilated=True)
    if any((k - 1) * d >= size for k, d, size in zip(kernel, settings.get("dilations", ()), spatial, strict=False)):
        return None
    bias = [net.weights(outputs)] if net.chance(0.6) else []
    return net.node("Conv", x, net.weights(outputs, channels // group, *kernel), *bias, group=group, **settings)


@step(2, SPATIAL)
def conv_transpose(net, x):
    _, channels, *spatial = net.shape(x)
    group, outputs, kernel = net.pick(1, channels), net.pick(1, 2, 3), net.some(len(spatial), 2, 3)
    bias = [net.weights(outputs * group)] if net.chance(0.5) else []
    weights = net.weights(channels, outputs, *kernel)
    settings = net.window(x, kernel, dilated=True)
    if "auto_pad" not in settings:
        settings["output_padding"] = [net.pick(0, stride - 1) for stride in settings["strides"]]
    return net.node("ConvTranspose", x, weights, *bias, group=group, **settings)


@step(16)
def norm(net, x):
    return net.norm(x, net.awkward(net.shape(x)[1]), **net.pick({}, {"epsilon": 0.01}))


@step(12)
def arithmetic(net, x):
    sizes, kind = net.shape(x), net.pick("Add", "Sub", "Mul", "Mul", "Div")
    axes = net.pick([1], [1], [1], [1], [], [len(sizes) - 1], net.some(2, *range(len(sizes))))
    shape = [size if axis in axes else 1 for axis, size in enumerate(sizes)]
    if net.chance(0.06):  # the constant widens the result
        shape = [2 if size == 1 else n for size, n in zip(sizes, shape, strict=True)] if 1 in sizes else [1, *shape]
        if len(shape) > 5:
            return None
    while shape[:1] == [1] and net.chance(0.6):
        shape.pop(0)
    if kind == "Div" and net.chance(0.1):
        return net.node(kind, net.awkward(*shape), net.node("Add", net.node("Abs", x), net.constant(0.5)))
    constant = net.awkward(*shape, divisor=kind == "Div")
    return net.node(kind, *((constant, x) if kind != "Div" and net.chance(0.3) else (x, constant)))


@step(9)
def activation(net, x):
    kind = net.pick("Relu", "Relu", "Relu", "LeakyRelu", "PRelu", "Clip", "Tanh", "Sigmoid", "Abs", "Neg")
    if kind == "PRelu":
        return net.node(kind, x, net.awkward(*[net.shape(x)[1]] + [1] * (len(net.shape(x)) - 2)))
    if kind == "Clip":
        bounds = net.pick((0.0, 6.0), (-1.0, 1.0), (0.0,), (0.5,))
        if net.opset < 11:
            return net.node(kind, x, **dict(zip(("min", "max"), bounds, strict=False)))
        return net.node(kind, x, *map(net.constant, bounds))
    return net.node(kind, x, **({"alpha": net.pick(0.1, -0.5, 2.0)} if kind == "LeakyRelu" else {}))


@step(3)
def scale_or_shift(net, x):
    """Only one of the two, since the refusal of a shift would hide that of a negative scale."""
    shape = net.shape(x)[1], *[1] * (len(net.shape(x)) - 2)
    kind = net.pick("Mul", "Mul", "Add")
    return net.node(kind, x, net.constant(net.rng.uniform(net.pick(-1.5, 0.5), 1.5, shape) * net.pick(1, 1, 1, 100)))


@step(1)
def pass_on(net, x):
    if net.opset < 10 and net.chance(0.5):
        return net.node("Add", *net.node("Dropout", x, results=2, shape=net.shape(x)))
    return net.node(net.pick("Identity", "Dropout"), x)


@step(5, SPATIAL)
def pool(net, x):
    kind, kernel = net.pick("MaxPool", "AveragePool"), [min(size, net.pick(2, 3)) for size in net.shape(x)[2:]]
    settings = net.window(x, kernel, dilated=net.opset >= 19 and min(net.shape(x)[2:]) >= 5)
    # Before opset 22, ONNX's shape inference and ONNX Runtime disagree on a last window that starts in the padding.
    if net.opset >= (22 if "pads" in settings else 10) and "auto_pad" not in settings and min(kernel) > 1:
        settings["ceil_mode"] = net.pick(0, 1)
    if kind == "AveragePool":
        settings["count_include_pad"] = net.pick(0, 1)
    elif net.opset >= 8 and net.chance(0.1):
        return net.node(kind, x, kernel_shape=kernel, results=2, **settings)[0]
    return net.node(kind, x, kernel_shape=kernel, **settings)


@step(2, SPATIAL)
def reduce(net, x):
    if net.chance(0.4):
        return net.node(net.pick("GlobalAveragePool", "GlobalMaxPool"), x)
    kind = net.pick("ReduceMean", "ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin")
    axis = net.pick(*range(len(net.shape(x))), *([-1] if net.opset >= 11 else []))
    return net.node(kind, x, lists={"axes": [axis]}, keepdims=net.pick(0, 1))


@step(8)
def combine(net, x):
    kind = net.pick("Add", "Add", "Add", "Add", "Sub", "Mul", "Sum", net.pick("Mean", "Max", "Min"))
    others = [net.like(x) for _ in range(2 if kind == "Sum" else 1)]
    if kind == "Sum" and net.opset >= 8 and net.chance(0.3):
        others[1] = net.awkward(net.shape(x)[1], *[1] * (len(net.shape(x)) - 2))
    return net.node(kind, x, *others)


@step(2)
def broadcast(net, x):
    """Combines `x` with its mean along an axis, whose size 1 the model may leave open."""
    axis = net.pick(1, *range(len(net.shape(x))))
    thin = net.node("ReduceMean", net.like(x), lists={"axes": [axis]})
    if net.depth == 0 and net.chance(0.4):
        thin = net.input(*net.shape(thin), names=[None] * axis + [f"size_{thin}"])
    operands = x, net.pick(norm, arithmetic, lambda _, value: value)(net, thin) or thin
    return net.node(net.pick("Add", "Sub", "Mul"), *operands[:: net.pick(1, -1)])


@step(2)
def as_parameter(net, x):
    """An activation where weights are expected."""
    other, sizes = net.like(x), net.shape(x)
    if net.chance(0.3):
        return net.node("PRelu", other, x)
    if net.chance(0.5) and len(sizes) > 2:
        return net.node("Conv", other, x)
    order = [*range(len(sizes) - 2), len(sizes) - 1, len(sizes) - 2]
    return net.node("MatMul", other, net.node("Transpose", x, perm=order))


@step(2, (4,))
def other_layer(net, x):
    """Operators that resemble those which an affine can cross."""
    channels = net.shape(x)[1]
    return net.pick(
        lambda: net.node("Softmax", x, axis=1),
        lambda: net.node("InstanceNormalization", x, net.weights(channels), net.weights(channels), epsilon=0.1),
        lambda: net.node("LpPool", x, kernel_shape=[1, 1], p=2),
        lambda: net.node("Tile", x, net.ints(net.some(4, 1, 1, 2))),
        lambda: channels % 4 == 0 and net.node("DepthToSpace", x, blocksize=2),
        lambda: all(size % 2 == 0 for size in net.shape(x)[2:]) and net.node("SpaceToDepth", x, blocksize=2),
        lambda: net.node("Cast", net.node("Cast", x, to=onnx.TensorProto.DOUBLE), to=onnx.TensorProto.FLOAT),
        lambda: net.node("Max", x, net.constant(np.zeros(net.shape(x)))),
    )()


@step(1, SPATIAL)
def squeeze_and_excite(net, x):
    gate = net.conv(net.node("GlobalAveragePool", x), net.pick(1, net.shape(x)[1]), kernel=1)
    return net.node(net.pick("Mul", "Add"), x, gate)


@step(6, SPATIAL)
def branches(net, x):
    _, channels, *spatial = net.shape(x)
    stride = net.pick(1, 1, 1, 2)
    terms = []
    for _ in range(net.pick(2, 2, 3, 4)):
        term = x
        if stride > 1 or net.chance(0.75):
            group = net.pick(1, 1, channels)
            kernel, dilations = net.some(len(spatial), 1, 2, 3, 3), net.some(len(spatial), 1, 1, 1, 2)
            reach = [(k - 1) * d for k, d in zip(kernel, dilations, strict=True)]
            before = [net.pick(r // 2, r // 2, r // 2, r // 2, 0, r) for r in reach]
            pads = before + [r - b for r, b in zip(reach, before, strict=True)]
            settings = {"group": group, "pads": pads, "dilations": dilations, "strides": [stride] * len(spatial)}
            term = net.node("Conv", x, net.weights(channels, channels // group, *kernel), **settings)
        if stride == 1 and net.chance(0.08):
            weights, pads = net.weights(channels, channels, *[3] * len(spatial)), [1] * 2 * len(spatial)
            term = net.node("ConvTranspose", x, weights, pads=pads)
        if stride == 1 and net.chance(0.08):
            term = net.node("Transpose", x, perm=[0, 1, *range(2, 2 + len(spatial))[::-1]])
        terms.append(net.pick(norm, norm, arithmetic, lambda _, value: value)(net, term) or term)
    total = terms[0]
    for term in terms[1:]:
        total = net.node(net.pick("Add", "Add", "Sub"), *net.pick((total, term), (term, total)))
    return [total] * 8 + terms[:1] if net.chance(0.2) else total


@step(4)
def concat(net, x):
    axis = net.pick(1, 1, 1, *range(len(net.shape(x))))
    return net.node("Concat", x, *(net.like(x, axis) for _ in range(net.pick(1, 2))), axis=axis)


@step(1, (2, 3))
def prepend_token(net, x):
    return net.node("Concat", net.weights(net.shape(x)[0], 1, *net.shape(x)[2:]), x, axis=1)


@step(4)
def cut(net, x):
    axis = net.pick(1, 1, *range(len(net.shape(x))))
    size = net.shape(x)[axis]
    middle = int(net.rng.integers(size))
    if net.chance(0.4):
        return net.node("Split", x, results=2, axis=axis, lists={"split": [middle, size - middle]})
    if net.chance(0.2):
        indices = net.some(2, *range(size)) if len(net.shape(x)) == 2 or net.chance(0.5) else middle
        return net.node("Gather", x, net.ints(indices), axis=axis)
    lists = {"starts": [middle], "ends": [net.pick(size, -1, 2**31)], "axes": [axis]}
    if net.opset >= 10 and net.chance(0.4):
        lists |= net.pick({"steps": [2]}, {"steps": [-1], "ends": [-size - 1]})
    return net.node("Slice", x, lists=lists)


@step(3, SPATIAL)
def pad(net, x):
    sizes, mode = net.shape(x), net.pick("constant", "constant", "constant", "edge", "reflect")
    first = net.pick(1, 2, 2, 2)
    pads = [net.pick(0, 1) if axis >= first and size > 1 else 0 for axis, size in list(enumerate(sizes)) * 2]
    if mode == "constant" and net.chance(0.15):
        pads[-1] = -1
    if net.opset >= 19 and net.chance(0.1):
        mode, pads = "wrap", [abs(amount) for amount in pads]
    fill = net.pick(0.0, 0.0, 0.0, 1.5)
    if net.opset < 11:
        padded = net.node("Pad", x, pads=pads, mode=mode, value=fill)
    else:
        padded = net.node("Pad", x, net.ints(pads), *[net.constant(fill)] * net.chance(0.6), mode=mode)
    if min(net.shape(padded)) <= 0:
        return None
    # Left to chance, a pad is seldom right before a convolution.
    return (net.chance(0.5) and conv(net, padded)) or padded


@step(1, (4,))
def resize(net, x):
    if net.opset < 13:
        return None
    scales = net.constant([1, 1, net.pick(1, 2), net.pick(0.5, 1.5, 2)])
    return net.node("Resize", x, "", scales, mode=net.pick("nearest", "linear", "cubic"))


@step(3)
def transpose(net, x):
    order = net.rng.permutation(len(net.shape(x))).tolist()
    moved = net.node("Transpose", x, perm=order)
    if net.chance(0.5):
        return moved
    changed = net.pick(norm, arithmetic)(net, moved)
    if not changed or len(net.shape(changed)) != len(order):
        return changed
    return net.node("Transpose", changed, perm=np.argsort(order).tolist())


@step(4)
def reshape(net, x):
    batch, channels, *rest = sizes = net.shape(x)
    kind = net.pick("flatten", "sandwich", "tokens", "view", "shuffle", "unit")
    if kind == "flatten":
        return net.node("Flatten", x, axis=net.pick(1, 1, len(sizes) - 1))
    if kind == "sandwich":
        flat = norm(net, net.node("Flatten", x, axis=len(sizes) - 1))
        return net.node("Reshape", flat, net.node("Shape", x), shape=sizes)
    if kind == "tokens":
        return net.node("Reshape", x, net.ints([0, channels, -1]))
    if kind == "view":
        size = net.node("Gather", net.node("Shape", net.like(x, 1)), net.ints(0))
        target = net.node("Concat", net.node("Unsqueeze", size, lists={"axes": [0]}), net.ints([-1]), axis=0)
        return net.node("Reshape", x, target, shape=[batch, np.prod(sizes[1:])])
    if kind == "shuffle" and channels % 2 == 0:
        halves = net.node("Reshape", x, net.ints([0, 2, channels // 2, -1]))
        return net.node("Reshape", net.node("Transpose", halves, perm=[0, 2, 1, 3]), net.ints([0, channels, *rest]))
    if rest and 1 in sizes:
        return net.node("Squeeze", x, lists={"axes": [sizes.index(1)]})
    return net.node("Unsqueeze", x, lists={"axes": [net.pick(1, 2, len(sizes))]}) if len(sizes) < 5 else None


@step(4)
def matmul(net, x):
    *batch, rows, columns = net.shape(x)
    if net.chance(0.2):
        return net.node("MatMul", net.weights(net.pick(rows, 3), rows), x)
    if batch and net.chance(0.1):
        return net.node("MatMul", x, net.weights(columns))
    stack = batch[-1:] if net.chance(0.15) else []
    return net.node("MatMul", x, net.weights(*stack, columns, net.pick(columns, 3, 5)))


@step(14, (2,))
def gemm(net, x):
    settings = {"transA": net.pick(0, 0, 0, 1), "transB": net.pick(0, 1)}
    settings |= net.pick({}, {}, {"alpha": -0.5, "beta": 2.0}, {"beta": 0.0})
    rows, inner = net.shape(x)[:: -1 if settings["transA"] else 1]
    columns = net.pick(min(inner, 8), 3, 5)
    weights = net.weights(*(inner, columns)[:: -1 if settings["transB"] else 1])
    if net.chance(0.1):
        return net.node("Gemm", net.weights(3, net.shape(x)[0]), x, net.weights(3, 1), alpha=2.0)
    bias = net.pick((columns,), (columns,), (1,), (1, columns), (rows, columns), (rows, 1))
    return net.node(
        "Gemm", x, weights, *([net.weights(*bias)] if net.opset < 11 or net.chance(0.7) else []), **settings
    )


@step(7)
def tangle(net, x):
    """A sum whose terms may feed one another, and may come twice."""
    _, channels, *spatial = net.shape(x)

    def layer(value):
        if not spatial:
            return net.node("Gemm", value, net.weights(channels, channels), net.weights(channels))
        return net.conv(value, channels, kernel := net.pick(1, 3), pads=[kernel // 2] * 2 * len(spatial))

    values, makers = [x], [layer] * 3 + [lambda value: norm(net, value), lambda value: net.node("Identity", value)]
    if is_dense := net.chance(0.5):
        makers += [lambda value: net.node(net.pick("Add", "Add", "Sub", "Mul"), value, net.pick(*values))] * 2
        makers += [lambda value: net.node("Relu", value), lambda value: scale_or_shift(net, value)]
    for _ in range(net.pick(2, 3, 4, 5) * (1 + is_dense)):
        values.append(net.pick(*makers)(net.pick(*values)))
    read = {name for node in net.graph.node for name in node.input}
    terms = [value for value in values if value not in read or net.chance(0.2 if is_dense else 0.8)]
    terms += net.some(net.pick(0, 0, 1), *values)
    net.rng.shuffle(terms)
    while len(terms) > 1:
        kind = net.pick("Add", "Add", "Sub", "Sum")
        count = net.pick(3, 4, 8) if kind == "Sum" else 2
        total, terms = net.node(kind, *terms[:count]), terms[count:]
        terms.insert(net.rng.integers(len(terms) + 1), norm(net, total) if net.chance(0.15) else total)
    return terms[0]


@step(5, (2,))
def dense_branches(net, x):
    rows, columns = net.shape(x)
    terms = [
        lambda: net.node("Gemm", x, net.weights(columns, columns), net.weights(columns), transB=net.pick(0, 1)),
        lambda: net.node("MatMul", x, net.weights(columns, columns)),
        lambda: net.node("MatMul", net.weights(rows, rows), x),
        lambda: net.node("Gemm", x, net.weights(rows, columns), net.weights(columns), transA=1),
        lambda: norm(net, x),
    ]
    return net.node(net.pick("Add", "Sub"), net.pick(*terms)(), net.pick(*terms)())


@step(25)
def obstacle(net, x):
    """One op between a layer and an affine, so that the op alone decides on the fold."""
    between = activation, pass_on, pool, reduce, combine, broadcast, as_parameter, other_layer, concat, cut, pad, resize
    row = [(conv, conv_transpose, gemm), (net.pick(*between, activation, pool, reshape),), (scale_or_shift, arithmetic)]
    for among in row[:: net.pick(1, -1)]:
        x = net.choose_step(x, among)(net, x)
        if not isinstance(x, str) or min(net.shape(x), default=0) <= 0:
            return None
    return x


@step(1)
def condition(net, x):
    if net.depth > 0:
        return None
    bodies = {}
    for key in ("then_branch", "else_branch"):
        inner = RandomNet(None, outer=net)
        result = inner.grow(x, net.pick(1, 3))
        if inner.shape(result) != net.shape(x):
            result = norm(inner, x)
        bodies[key] = inner.finish(inner.node("Identity", result))
    return net.node("If", net.input(value=net.chance(0.5)), shape=net.shape(x), **bodies)


@step(1)
def loop(net, x):
    if net.depth > 0 or net.opset < 11:
        return None
    inner = RandomNet(None, outer=net)
    inner.input(value=np.int64(0))
    going, carried = inner.input(value=True), inner.input(*net.shape(x))
    inner.graph.input[-1].type.tensor_type.shape.dim[0].Clear()
    inner.values.append(carried)
    result = inner.grow(carried, net.pick(1, 3))
    if inner.shape(result) != net.shape(x):
        result = norm(inner, carried)
    body = inner.finish(inner.node("Identity", going), inner.node("Add", result, x))
    return net.node("Loop", net.ints(2), net.constant(True, bool), x, shape=net.shape(x), body=body)


@step(3)
def multiples(net, x):
    def term():
        return net.pick(lambda *_: x, lambda *_: x, norm, scale_or_shift, lambda *_: net.node("Neg", x))(net, x) or x

    total = net.node(net.pick("Add", "Add", "Sub"), term(), term())
    if net.chance(0.2):
        return net.node("Sum", term(), net.like(x), total)
    return net.node("Add", total, term()) if net.chance(0.3) else total


@step(3)
def sample_norm(net, x):
    sizes = net.shape(x)
    if len(sizes) > 2 and np.prod(sizes[2:]) > 3 and net.chance(0.5):
        y = net.node("InstanceNormalization", x, net.scales(sizes[1]), net.weights(sizes[1]), epsilon=0.1)
    elif net.opset >= 23 and net.chance(0.5):
        y = net.node("RMSNormalization", x, net.scales(sizes[-1]), epsilon=0.1)
    elif net.opset >= 17:
        bias = [net.weights(*sizes[1:])] if net.chance(0.6) else []
        y = net.node("LayerNormalization", x, net.scales(*sizes[1:]), *bias, axis=1, epsilon=0.1)
    else:
        return None
    return net.pick(norm, arithmetic)(net, y)


@step(3)
def attend(net, x):
    rank = len(net.shape(x))
    keys = net.node("Transpose", net.like(x), perm=[*range(rank - 2), rank - 1, rank - 2])
    queries = net.node("MatMul", x, net.weights(*net.shape(x)[-1:] * 2))
    return arithmetic(net, net.node("MatMul", queries, keys))


@step(3, SPATIAL)
def permute_channels(net, x):
    channels = net.shape(x)[1]
    if net.chance(0.5):
        y = net.node("Gather", x, net.ints(net.rng.permutation(channels)), axis=1)
    elif channels > 1:
        parts = net.node("Split", x, results=2, axis=1, lists={"split": [1, channels - 1]})
        y = net.node("Concat", *parts[::-1], axis=1)
    else:
        return None
    return conv(net, (net.chance(0.5) and net.pick(norm, scale_or_shift)(net, y)) or y)


@step(3, (4,))
def depth_and_space(net, x):
    _, channels, height, width = net.shape(x)
    if channels % 4 == 0 and net.chance(0.7):
        mode = {"mode": net.pick("DCR", "CRD")} if net.opset >= 11 else {}
        return net.node("DepthToSpace", x, blocksize=2, **mode)
    if height % 2 or width % 2:
        return None
    if net.chance(0.5):
        return net.node("SpaceToDepth", x, blocksize=2)

    def through_batch(kind, value):
        moved = net.node(kind, net.node("Transpose", value, perm=[1, 0, 2, 3]), blocksize=2)
        return net.node("Transpose", moved, perm=[1, 0, 2, 3])

    y = conv(net, through_batch("SpaceToDepth", x))
    return y and through_batch("DepthToSpace", y)


@step(3, SPATIAL)
def crop(net, x):
    y = net.pick(conv, conv_transpose)(net, x)
    axis = net.pick(*range(2, len(net.shape(x))))
    return y and net.node("Slice", y, lists={"starts": [net.pick(0, 1)], "ends": [net.pick(-1, 2**40)], "axes": [axis]})


@step(3, SPATIAL)
def quantized_conv(net, x):
    if net.opset < 13:
        return None
    shape = (3, net.shape(x)[1], *[1] * (len(net.shape(x)) - 2))
    count = net.pick((), (3,), (3,))
    steps = net.constant(net.rng.uniform(0.005, 0.02, count)), net.constant(np.full(count, net.pick(0, 5)), np.int8)
    # The floats lie well between two steps, so that the noise of the test cannot round them another way.
    integers = net.rng.integers(-128, 128, shape)
    stored = net.constant(integers, np.int8)
    if net.chance(0.4):
        scales = onnx.numpy_helper.to_array(net.stored[steps[0]]).reshape(-1, *[1] * (len(shape) - 1))
        stored = net.node("QuantizeLinear", net.constant((integers + 0.3) * scales), *steps, axis=0)
    y = net.node("Conv", x, net.node("DequantizeLinear", stored, *steps, axis=0))
    return net.pick(norm, arithmetic)(net, y)


def make_graph(seed):
    """A model, and inputs for it."""
    net = RandomNet(seed)
    spatial = net.some(net.pick(0, 1, 2, 2, 2, 2, 2, 3), 4, 5, 6, 7)
    names = net.pick((), (), (), ("batch",), ("batch", None, "height", "width"))
    net.values.append(net.input(net.pick(1, 2, 4), net.pick(1, 2, 3, 4, 6), *spatial, names=names))
    net.grow(net.values[0], int(net.rng.integers(2, 20)))
    read = {name for node in net.graph.node for name in node.input}
    outputs = [value for value in dict.fromkeys(net.values) if value not in read or net.chance(0.04)]
    return net.model(*outputs or net.values[-1:]), net.feeds
