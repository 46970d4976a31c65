"""Judges results against the original graph in f64.

The error of a tensor is its largest difference from the f64 result. It may be at most

    MULTIPLE * the original's own error + FLOORS[type] * the tensor's largest value + RESOLUTION.

One evaluation of the original can be lucky, so its own error is the largest of several: one in its own types, and
TRIALS in which each result that the type cannot hold, and each weight of a layer or batch norm, is off by up to one
rounding. No fold can avoid rounding those weights again. Inputs, means, biases and exact results stay exact, so that
a fold gets no credit for a cancellation that the original does not have. Equal elements of a result round alike, so
a mean over a dead channel does not even out their errors. A tensor of which the original gets no digit right is not
judged.

The floor stands for the bits that the manual lets a fold spend, but it vanishes where the terms of a mean cancel. So
a tensor may also be off by what it comes to if each mean is off by POOL_ERROR of its largest term.
"""

import functools

import numpy as np
from ml_dtypes import bfloat16, finfo
from numpy_onnx import MOVES, apply, is_float, read_attributes
from onnx import numpy_helper

MULTIPLE = 8
TRIALS = 8
FLOORS = {np.float32: 1e-4, np.float16: 8e-3, bfloat16: 5e-2}
RESOLUTION = 1e-10  # f64 rounds too, and a few norms of dead channels magnify that
POOL_ERROR = 64 * 2.0**-24  # one rounding to f32 of the largest shift that may cross a mean
MEANS = {"AveragePool", "GlobalAveragePool", "ReduceMean"}
WEIGHTED = {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization"}


def widen(values):
    return values.astype(np.float64) if is_float(values) else values


def run_nodes(nodes, values, compute):
    """Adds the results of `nodes` to `values`. The indices of a max pool are left out."""
    for node in nodes:
        operands = [values[name] if name else None for name in node.input]
        values.update(zip(node.output, compute(node.op_type, operands, read_attributes(node)), strict=False))
    return values


def in_own_types(kind, operands, attributes):
    """As runtimes do it: a node on a narrow type computes in f32, and rounds its result."""
    narrow = [x.dtype for x in operands if x is not None and x.dtype.type in (np.float16, bfloat16)]
    if not narrow or kind in ("Cast", "Shape"):
        return apply(kind, operands, attributes)
    operands = [x.astype(np.float32) if x is not None and is_float(x) else x for x in operands]
    return [result.astype(narrow[0]) for result in apply(kind, operands, attributes)]


def without_zero_taps(kind, operands, attributes):
    """The same, but a convolution's weights of zero carry no infinity or NaN along."""
    if kind != "Conv":
        return in_own_types(kind, operands, attributes)
    x, weights, *bias = operands
    special = ~np.isfinite(x)
    (reached,) = apply(kind, [special.astype(np.float32), (weights != 0).astype(np.float32)], attributes)
    (y,) = in_own_types(kind, [np.where(special, np.zeros_like(x), x), weights, *bias], attributes)
    y[reached > 0] = np.nan
    return [y]


def in_f64(kind, operands, attributes):
    return [widen(result) for result in apply(kind, operands, attributes)]


def with_shifted_means(kind, operands, attributes):
    results = in_f64(kind, operands, attributes)
    return [results[0] + POOL_ERROR * largest(operands[0])] if kind in MEANS else results


def evaluate_graph(graph, feeds, compute=in_own_types):
    """Every tensor, in the graph's own types."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    return run_nodes(graph.node, stored | feeds, compute)


def largest(values):
    return np.abs(values[np.isfinite(values)]).max(initial=0)


class Oracle:
    """For one TrainedNet. It evaluates the original again only where the floor alone does not settle a tensor."""

    def __init__(self, net):
        self.net, self.rng, self.trials = net, None, []
        self.has_meaningless_tensor = False

    def jitter(self, values):
        return values * (1 + float(finfo(self.net.dtype).eps) / 2 * self.rng.uniform(-1, 1, values.shape))

    def jitter_alike(self, values):
        distinct, places = np.unique(values, return_inverse=True)
        return self.jitter(distinct)[places].reshape(values.shape)

    def with_rounding_errors(self, kind, operands, attributes):
        if kind in WEIGHTED:
            operands = [operands[0], self.jitter(operands[1]), *operands[2:]]
        results = in_f64(kind, operands, attributes)
        # A result that is only moved has been rounded already.
        if kind in MOVES:
            return results
        return [np.where(widen(y.astype(self.net.dtype)) == y, y, self.jitter_alike(y)) for y in results]

    def run_trial(self):
        values = dict(self.net.exact)
        for node in self.net.graph.node:
            run_nodes([node], values, self.with_rounding_errors)
            # A norm whose channels are all dead gives about 0. Its rounding errors are those of its usual results.
            if (name := node.output[0]) in self.net.usual_sizes:
                usual = np.full(values[name].shape, self.net.usual_sizes[name])
                values[name] = values[name] + self.jitter(usual) - usual
        return values

    def own_results(self):
        """The evaluations of the original, each made when it is first needed."""
        net = self.net
        for i in range(1 + TRIALS):
            if i == len(self.trials) == 0:
                self.rng = np.random.default_rng(0)
                self.trials.append(run_nodes(net.graph.node, net.stored | net.feeds, in_own_types))
            elif i == len(self.trials):
                self.trials.append(self.run_trial())
            yield self.trials[i]

    @functools.cached_property
    def with_nan_for_infinity(self):
        net = self.net
        sources = {name: widen(x) for name, x in (net.stored | net.feeds).items()}
        marked = {name: np.where(np.isinf(x), np.nan, x) for name, x in sources.items() if is_float(x)}
        return run_nodes(net.graph.node, sources | marked, in_f64)

    def loses_special_values(self, name, got, reached):
        if "infinity" not in self.net.traits:
            # Rounding can decide whether a NaN is read at all, as with the slope of a PReLU.
            lost = reached & ~np.isnan(got)
            return lost.any() and np.all([lost & np.isnan(widen(own[name])) for own in self.own_results()], 0).any()
        # Inf * a + Inf * b can be NaN where Inf * (a + b) is not, and a ReLU or a pool then makes any number of it.
        # So only an infinity that the original has, however it rounds, must not become a number.
        lost = np.isinf(self.net.exact[name]) & np.isfinite(got)
        return lost.any() and np.all([lost & np.isinf(widen(own[name])) for own in self.own_results()], 0).any()

    def complain(self, name, got):
        """What is wrong with `got` as the tensor `name`, if anything."""
        want = self.net.exact[name]
        if got.shape != want.shape or (is_float(want) and got.dtype != self.net.dtype):
            return f"{name} is {got.dtype}{list(got.shape)}, and its shape should be {list(want.shape)}"
        got, judged = widen(got), ...
        if self.net.has_special_values:
            judged = ~np.isnan(self.with_nan_for_infinity[name])
            if self.loses_special_values(name, got, ~judged):
                return f"{name} loses a NaN or an infinity"
        want = want[judged]
        error, size = np.abs(got[judged] - want).max(initial=0), np.abs(want).max(initial=0)
        floor = FLOORS[self.net.dtype] * size + RESOLUTION
        if error <= floor:
            return None
        own = 0
        for results in self.own_results():
            own = max(own, np.nan_to_num(np.abs(widen(results[name])[judged] - want).max(), nan=np.inf, posinf=np.inf))
            if error <= MULTIPLE * own + floor:
                return None
        shifted = run_nodes(self.net.graph.node, dict(self.net.exact), with_shifted_means)[name][judged]
        if error <= MULTIPLE * own + floor + largest(shifted - want):
            return None
        if own > size:
            self.has_meaningless_tensor = True
            return None
        return f"{name} is off by {error:.2g}, and the original by {own:.2g}; its largest value is {size:.2g}"
