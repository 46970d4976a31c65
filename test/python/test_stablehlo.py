"""What JAX writes folds and keeps its results, or stays with a reason."""

import jax
import numpy as np
import pytest
from jax import lax
from jax import numpy as jnp
from jax_graphs import fold_and_compare, list_ops, norm_op, optimize, write

IMAGE = (2, 5, 6, 3)
BORDER = ((0, 0), (1, 1), (2, 0), (0, 0))


def after(middle, positive=False):
    """A layer, `middle`, and a batch norm that must go back through it."""
    return lambda f, x: f.batch_norm(middle(f, f.conv(x, 4)), positive=positive)


def scale_after(middle, positive=True):
    def build(f, x):
        y = middle(f, f.conv(x, 4))
        return y * f.along(y, -1, positive)

    return build


def before(layer):
    return lambda f, x: layer(f, f.batch_norm(x))


def repvgg(f, x):
    return f.relu(f.batch_norm(f.conv(x, 3, 3)) + f.batch_norm(f.conv(x, 3)) + f.batch_norm(x))


def computed_weights(f, x):
    w = jnp.flip(jnp.concatenate([f.constant(2, 6), f.constant(3, 6)]), 0)[1:, ::2].T
    w = jnp.where(w > 0, jnp.tanh(w), jnp.exp(w) - jnp.log(jnp.abs(w) ** 1.5)) / jnp.sqrt(lax.logistic(-w))
    return f.batch_norm(x @ w.astype(jnp.float16).astype(jnp.float32))


def norm_in_a_call(f, x):
    return f.in_a_call(lambda y: f.relu(f.batch_norm(y)), f.conv(x, 4))


def layer_in_a_call(f, x):
    return f.batch_norm(f.in_a_call(lambda y: f.conv(y, 4), x))


def through_the_batch(f, x):
    y = f.conv(x.reshape(2, 5, 3, 2, 3).transpose(3, 0, 1, 2, 4).reshape(4, 5, 3, 3), 4, 3)
    return y.reshape(2, 2, 5, 3, 4).transpose(1, 2, 3, 0, 4).reshape(2, 5, 6, 4)


def attention(f, x):
    return lax.dot_general(f.dense(x, 3), x, (([3], [3]), ([0, 1], [0, 1]))) / 3


# Each with the ops that are left.
LAYER = "convolution add"
FOLDS = {
    "chain": (after(lambda f, y: y), LAYER),
    "norm_op": (lambda f, x: f.norm_op(f.conv(x, 4, 3)), LAYER),
    "divide_and_negate": (lambda f, x: f.constant(4) - (-f.conv(x, 4)) / f.constant(4), LAYER),
    "groups": (lambda f, x: f.batch_norm(f.conv(x, 6, 3, groups=3, rhs_dilation=(2, 1))), LAYER),
    "transposed": (lambda f, x: f.batch_norm(f.conv(x, 4, 3, padding=[(2, 2)] * 2, lhs_dilation=(2, 2))), LAYER),
    "dense": (lambda f, x: f.batch_norm(f.dense(x, 4)), "dot_general add"),
    "computed_weights": (computed_weights, "dot_general add"),
    "before_convolution": (before(lambda f, x: f.conv(x, 4, 3, padding="VALID")), "add convolution"),
    "before_dense": (lambda f, x: f.dense(f.norm_op(x), 4), "dot_general add"),
    "into_norm_op": (lambda f, x: f.norm_op(jnp.tanh(x)) * f.constant(3) + f.constant(3), "tanh batch_norm_inference"),
    "two_chains": (lambda f, x: f.batch_norm(f.batch_norm(x) / f.constant(3)), "add multiply"),
    "relu": (scale_after(lambda f, y: f.relu(y)), "convolution relu"),
    "minimum": (scale_after(lambda f, y: jnp.minimum(y, 0)), "convolution minimum"),
    "clamp": (scale_after(lambda f, y: lax.clamp(0.0, y, np.inf)), "convolution clamp"),
    "abs": (scale_after(lambda f, y: jnp.abs(y)), "convolution abs"),
    "max_pool": (after(lambda f, y: f.pool("max", y), positive=True), "convolution reduce_window add"),
    "min_pool": (after(lambda f, y: f.pool("min", y), positive=True), "convolution reduce_window add"),
    "average_pool": (after(lambda f, y: f.pool("sum", y, "VALID") / 9), "convolution reduce_window add"),
    "padded_sum_pool": (scale_after(lambda f, y: f.pool("sum", y), positive=False), "convolution reduce_window"),
    "mean": (after(lambda f, y: y.mean((1, 2))), "convolution reduce add"),
    "max": (after(lambda f, y: y.max(1), positive=True), "convolution reduce add"),
    "transpose": (lambda f, x: f.batch_norm(f.conv(x, 4).transpose(0, 3, 1, 2), 1), "convolution transpose add"),
    "reshape": (after(lambda f, y: y.reshape(-1, 30, 4)), "convolution reshape add"),
    "slice": (after(lambda f, y: lax.slice_in_dim(y, 1, 4, 2, axis=3)), "convolution slice add"),
    "reverse": (after(lambda f, y: lax.rev(y, [1, 2])), "convolution reverse add"),
    "pad": (scale_after(lambda f, y: jnp.pad(y, BORDER), positive=False), "convolution _pad"),
    "concatenate": (
        lambda f, x: f.batch_norm(f.concat(f.conv(x, 2), f.conv(x, 4))),
        "convolution convolution concatenate add",
    ),
    "product": (
        scale_after(lambda f, y: y * jnp.tanh(f.x[..., :1]), False),
        "convolution slice tanh broadcast_in_dim multiply",
    ),
    "branches": (repvgg, f"{LAYER} relu"),
    "dilated_branches": (lambda f, x: f.conv(x, 4, 3, rhs_dilation=(2, 2)) - f.conv(x, 4), "convolution"),
    "attention": (attention, "dot_general dot_general"),
    "reversed_inputs": (lambda f, x: f.conv(lax.rev(x, [3]), 4, 3), "convolution"),
    "reversed_channels": (after(lambda f, y: lax.rev(y, [3])), "convolution reverse add"),
    "crop": (lambda f, x: lax.slice(f.conv(x, 4, 3), (0, 1, 0, 0), (2, 5, 5, 4)), "convolution"),
    "space_to_batch": (through_the_batch, "convolution"),
    "norm_in_a_call": (norm_in_a_call, f"{LAYER} maximum"),
    "layer_in_a_call": (layer_in_a_call, LAYER),
}


@pytest.mark.parametrize("name", FOLDS)
def test_folds(name):
    build, left = FOLDS[name]
    folded, _ = fold_and_compare(write(build, IMAGE), IMAGE)
    assert list_ops(folded) == left


@pytest.mark.parametrize(
    "name", ["chain", "norm_op", "before_dense", "relu", "max_pool", "mean", "branches", "layer_in_a_call"]
)
def test_folds_with_a_dynamic_batch(name):
    build, left = FOLDS[name]
    folded, _ = fold_and_compare(write(build, IMAGE, dynamic=True), IMAGE)
    # The whole model is now in one small call. If only inlining lets it fold, the ReLU is inlined with it.
    assert list_ops(folded).replace("maximum", "relu") == left


@pytest.mark.parametrize("name", ["chain", "norm_op", "dense", "transpose", "concatenate", "norm_in_a_call"])
def test_fuse_conv_bn(name):
    build, left = FOLDS[name]
    folded, remarks = fold_and_compare(write(build, IMAGE), IMAGE, "--fuse-conv-bn")
    assert (list_ops(folded), remarks) == (left, [])


@pytest.mark.parametrize("name", ["max_pool", "before_convolution"])
def test_fuse_conv_bn_leaves_distant_norms(name):
    module = write(FOLDS[name][0], IMAGE)
    folded, remarks = optimize(module, "--fuse-conv-bn=explain")
    assert folded == optimize(module)[0]
    assert len(remarks) == 1


def stuck_after(middle, positive=False):
    """Like `after`, but no part of the batch norm can move alone."""
    return lambda f, x: f.norm_op(middle(f, f.conv(x, 4)), positive=positive)


def stuck_before(layer):
    return lambda f, x: layer(f, f.norm_op(x))


def pool_from(init, step, padding="VALID"):
    return lambda f, y: lax.reduce_window(y, np.float32(init), step, (1, 2, 2, 1), (1, 1, 1, 1), padding)


def contract(spec, *shape, **options):
    return lambda f, x: f.norm_op(jnp.einsum(spec, x, f.constant(*shape), **options))


def scattered_outputs(f, x):
    return f.norm_op(lax.dot_general(x, f.constant(2, 3, 4), (([3], [1]), ([], []))))


def batch_after_outputs(f, x):
    return f.norm_op(lax.dot_general(x, f.constant(5, 2, 3, 4), (([3], [2]), ([0, 1], [1, 0]))))


def narrow_layer(f, x):
    y = x.astype(jnp.bfloat16) @ f.constant(3, 4).astype(jnp.bfloat16)
    return f.norm_op(y.astype(jnp.float32))


def integer_layer(f, x):
    y = lax.dot_general(x.astype(np.int8), np.ones((3, 4), np.int8), (([3], [0]), ([], [])), None, np.float32)
    return f.norm_op(y)


def second_user(f, x):
    y = f.conv(x, 4)
    return f.norm_op(y), y


def scale_from_data(f, x):
    return norm_op.bind(f.conv(x, 3), x[0, 0, 0], *(f.constant(3, positive=True) for _ in range(3)), axis=3)


LEAST = np.finfo(np.float32).min
WIDE_BORDER = ((0, 0), (2, 0), (0, 0), (0, 0))
REFUSALS = {
    "padding": (stuck_before(lambda f, x: f.conv(x, 4, 3)), "pads its input with zeros"),
    "input_dilation": (
        stuck_before(lambda f, x: f.conv(x, 4, 2, padding=[(0, 0)] * 2, lhs_dilation=(2, 1))),
        "different numbers of taps",
    ),
    "algorithm": (contract("nhwc,co->nhwo", 3, 4, precision="BF16_BF16_F32"), "by an algorithm of its own"),
    "scattered_outputs": (scattered_outputs, "have an unsupported layout"),
    "batch_in_another_order": (batch_after_outputs, "have an unsupported layout"),
    "weights_from_data": (lambda f, x: f.norm_op(x @ x[0, 0, :3]), "neither of its operands is constant"),
    "scale_from_data": (scale_from_data, "gamma of stablehlo.batch_norm_inference is not constant"),
    "narrow_layer": (narrow_layer, "converts bf16 to f32"),
    "integer_layer": (integer_layer, "is quantized"),
    "second_user": (second_user, "convolution is returned"),
    "other_axis": (lambda f, x: f.norm_op(f.conv(x, 4), 2), "axis"),
    "shift_at_relu": (stuck_after(lambda f, y: f.relu(y), positive=True), "shift"),
    "relu6": (stuck_after(lambda f, y: jax.nn.relu6(y), positive=True), "func.call can neither"),
    "negative_scale_at_max_pool": (stuck_after(lambda f, y: f.pool("max", y)), "scale is negative"),
    "shift_at_padded_sum": (stuck_after(lambda f, y: f.pool("sum", y)), "pads with zeros"),
    "shift_at_holes": (
        stuck_after(lambda f, y: f.pool("sum", y, [(0, 0)] * 4, base_dilation=(1, 2, 1, 1))),
        "pads with zeros",
    ),
    "pool_over_channels": (stuck_after(lambda f, y: f.pool("sum", y, "VALID", (1, 1, 1, 2))), "mixes values"),
    "initial_value": (stuck_after(pool_from(1, lax.max), positive=True), "initial value"),
    "empty_window": (stuck_after(pool_from(LEAST, lax.max, WIDE_BORDER), positive=True), "initial value"),
    "product_pool": (stuck_after(pool_from(1, lax.mul)), "is no sum, maximum or minimum"),
    "longer_body": (stuck_after(pool_from(0, lambda a, b: a + b * b)), "is no sum, maximum or minimum"),
    "body_ignores_argument": (stuck_after(pool_from(0, lambda a, b: a + a)), "is no sum, maximum or minimum"),
    "shift_at_pad": (stuck_after(lambda f, y: jnp.pad(y, BORDER)), "pads with zeros"),
    "interior_pad": (stuck_after(lambda f, y: lax.pad(y, 0.0, [(0, 0, 0), (0, 0, 1), (0, 0, 0), (0, 0, 0)])), "zeros"),
    "pad_value": (stuck_after(lambda f, y: jnp.pad(y, BORDER, constant_values=2)), "other than zero"),
    "unknown_op": (stuck_after(lambda f, y: jnp.sin(y)), "stablehlo.sine"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(name):
    build, reason = REFUSALS[name]
    module = write(build, IMAGE)
    folded, remarks = optimize(module, "--nn-fuse=explain")
    assert folded == optimize(module)[0]
    assert len(remarks) == 1
    assert reason in remarks[0]


def test_a_shift_stays_at_a_sum_of_unknown_length():
    module = write(stuck_after(lambda f, y: y.sum(0)), IMAGE, dynamic=True)
    _, [remark] = fold_and_compare(module, IMAGE)
    assert "unknown number of elements" in remark
