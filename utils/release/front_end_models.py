"""Classifiers in Flax, PyTorch and Keras, with seeded weights.

Each batch norm has the statistics of its real input, a shift, and scales of both signs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
CLASSES = 1000


def draw_images(*shape: int) -> Array:
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def draw_scales(random: np.random.Generator, count: int) -> Array:
    return np.asarray(random.uniform(0.5, 1.5, count) * random.choice([-1, 1], count), np.float32)


def draw_shifts(random: np.random.Generator, count: int) -> Array:
    return random.normal(0, 0.5, count).astype(np.float32)


def resnet50(x: Any, layer: Callable[..., Any]) -> Any:
    from flax import linen

    x = linen.max_pool(linen.relu(layer(x, 64, 7, 2)), (3, 3), (2, 2), "SAME")
    for stage, blocks in enumerate([3, 4, 6, 3]):
        for block in range(blocks):
            width, stride = 64 << stage, 2 if stage and not block else 1
            y = linen.relu(layer(linen.relu(layer(x, width)), width, 3, stride))
            x = linen.relu(layer(y, 4 * width) + (x if block else layer(x, 4 * width, 1, stride)))
    return x


def mobilenet_v2(x: Any, layer: Callable[..., Any]) -> Any:
    from flax import linen

    x = linen.relu6(layer(x, 32, 3, 2))
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (width, blocks, stride) in enumerate(stages):
        for block in range(blocks):
            y = linen.relu6(layer(x, 6 * x.shape[-1])) if stage else x
            y = layer(linen.relu6(layer(y, y.shape[-1], 3, 1 if block else stride, y.shape[-1])), width)
            x = x + y if block else y
    return linen.relu6(layer(x, 1280))


BODIES = {"resnet50": resnet50, "mobilenet_v2": mobilenet_v2}


def make_flax(name: str, size: int) -> Callable[[Array], Any]:
    """The function that runs the model on images with their channels last."""
    import jax
    from flax import linen

    def classify(_: Any, x: Any, training: bool) -> Any:
        def layer(x: Any, width: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> Any:
            x = linen.Conv(width, (kernel, kernel), stride, feature_group_count=groups, use_bias=False)(x)
            return linen.BatchNorm(use_running_average=not training, momentum=0)(x)

        return linen.Dense(CLASSES)(BODIES[name](x, layer).mean((1, 2)))

    random = np.random.default_rng(0)

    def draw(path: Any, like: Any) -> Array:
        if like.ndim > 1:
            return np.asarray(random.normal(0, np.prod(like.shape[:-1]) ** -0.5, like.shape), np.float32)
        return (draw_scales if path[-1].key == "scale" else draw_shifts)(random, like.size)

    model = type("Classifier", (linen.Module,), {"__call__": linen.compact(classify)})()
    batch = draw_images(4, size, size, 3)
    variables = jax.tree.map_with_path(draw, jax.eval_shape(lambda: model.init(jax.random.key(0), batch, False)))
    _, statistics = jax.jit(lambda given, x: model.apply(given, x, True, mutable="batch_stats"))(variables, batch)
    return lambda image: model.apply(variables | statistics, image, False)


def make_torch(name: str, size: int) -> Any:
    import torch
    import torchvision

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    model = torchvision.models.get_model(name).requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.copy_(torch.from_numpy(draw_scales(random, layer.num_features)))
            layer.bias.copy_(torch.from_numpy(draw_shifts(random, layer.num_features)))
    model(torch.from_numpy(draw_images(4, 3, size, size)))
    return model.eval()


def make_keras(size: int) -> Any:
    """TFLite's converter folds a batch norm right after a layer, so these come after a ReLU or a pool."""
    import keras

    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)

    def normalize(x: Any) -> Any:
        layer = keras.layers.BatchNormalization(momentum=0)
        y = layer(x)
        layer.gamma.assign(draw_scales(random, x.shape[-1]))
        layer.beta.assign(draw_shifts(random, x.shape[-1]))
        return y

    x = image = keras.Input((size, size, 3), batch_size=1)
    for width in (16, 24, 40):
        x = normalize(keras.layers.Conv2D(width, 3, activation="relu")(x))
        x = normalize(keras.layers.AveragePooling2D(2)(keras.layers.DepthwiseConv2D(3)(x)))
    model = keras.Model(image, keras.layers.Dense(CLASSES)(keras.layers.GlobalAveragePooling2D()(x)))
    model(draw_images(1, size, size, 3), training=True)
    return model
