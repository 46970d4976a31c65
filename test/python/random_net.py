"""A graph that grows by seeded random steps. random_graphs.py has the steps."""

import math

import numpy as np
import onnx
from onnx_support import Net

STEPS = []


def step(weight, ranks=(2, 3, 4, 5)):
    """Registers a way to extend a graph from one tensor. It returns a tensor, a list of them, or None."""

    def register(function):
        STEPS.append((function, weight, ranks))
        return function

    return register


class RandomNet(Net):
    most_elements = 20000

    def __init__(self, seed, outer=None):
        super().__init__(seed, outer=outer)
        self.values = list(outer.values) if outer else []
        self.shared = dict(outer.shared) if outer else {}
        self.depth = outer.depth + 1 if outer else 0
        if not outer:
            self.opset = self.pick(7, 9, 11, 13, 15, 17, 17, 18, 20, 22, 24)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, count, *choices):
        return [self.pick(*choices) for _ in range(count)]

    def weights(self, *shape):
        """Often a tensor that is in use already, and sometimes one that a node provides."""
        if shape in self.shared and self.chance(0.25):
            return self.shared[shape]
        values = (self.rng.normal(size=shape) / np.sqrt(math.prod(shape[1:]))).astype(self.dtype)
        self.shared[shape] = self.provide(values) if self.chance(0.15) else self.constant(values)
        return self.shared[shape]

    def provide(self, values):
        """The name of a tensor with about these values, which is no plain initializer."""
        way = self.pick("transpose", "identity", "node", "cast", "reshape", "dequantize", "input", "default")
        if way == "transpose":
            return self.node("Transpose", self.constant(values.T))
        if way == "node":
            return self.node("Constant", value=onnx.numpy_helper.from_array(values))
        if way == "cast":
            code = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
            return self.node("Cast", self.constant(values, self.pick(np.float16, np.float64)), to=code)
        if way == "reshape":
            return self.node("Reshape", self.constant(values.ravel()), self.ints(values.shape))
        if way == "dequantize" and self.opset >= (10 if self.dtype == np.float32 else 19):
            return self.node("DequantizeLinear", self.constant(values * 20, np.int8), self.constant(0.05))
        if way in ("input", "default") and self.depth == 0:
            name = self.input(value=values)
            if way == "default":  # which the feed overrides
                self.graph.initializer.append(onnx.numpy_helper.from_array(-values, name))
            return name
        return self.node("Identity", self.constant(values))

    def awkward(self, *shape, divisor=False):
        values = np.array(self.rng.uniform(0.5, 1.5, shape))
        if self.chance(0.4):
            values *= self.rng.choice([-1, 1], shape)
        if self.chance(0.25):
            specials = (1, 1e-3, 30) if divisor else (0, 1e-20, -1e-20, 1e-7, 1e-3, 1, 30)
            values.flat[self.rng.integers(values.size)] = self.pick(*specials)
        return self.constant(values)

    def like(self, x, ignored_axis=None):
        """A tensor with the shape of `x`, which may be `x` itself."""

        def sizes(name):
            return [size if axis != ignored_axis else 0 for axis, size in enumerate(self.shape(name))]

        return self.pick(*(value for value in self.values if sizes(value) == sizes(x)), x)

    def window(self, x, kernel, dilated):
        axes = len(kernel)
        settings = {"strides": self.some(axes, 1, 1, 1, 2)}
        if self.chance(0.15):
            return settings | {"auto_pad": self.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
        if dilated and self.chance(0.2):
            settings["dilations"] = self.some(axes, 1, 2)
        if self.chance(0.5):
            settings["pads"] = [int(self.rng.integers(size)) for size in kernel * 2]
        return settings

    def choose_step(self, x, among=None):
        fits = [(function, weight) for function, weight, ranks in STEPS if len(self.shape(x)) in ranks]
        usable = [(function, weight) for function, weight in fits if not among or function in among]
        if not usable:
            return lambda *_: None
        weights = np.array([weight for _, weight in usable])
        return usable[self.rng.choice(len(usable), p=weights / weights.sum())][0]

    def grow(self, x, count):
        for _ in range(count):
            source = x if self.chance(0.75) else self.pick(*self.values)
            function = self.choose_step(source)
            size = len(self.graph.node)
            try:
                made = function(self, source) or []
            except onnx.shape_inference.InferenceError:
                made = []
            made = [made] if isinstance(made, str) else made
            if made and all(min(self.shape(v)) > 0 and math.prod(self.shape(v)) < self.most_elements for v in made):
                self.values += made
                x = self.pick(*made)
            else:
                del self.graph.node[size:]
                alive = {name for node in self.graph.node for name in node.output} | {*self.stored, *self.feeds}
                self.shared = {shape: name for shape, name in self.shared.items() if name in alive}
        return x
