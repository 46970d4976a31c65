"""Attention in the forms that exporters write. It must be one kernel, and match NumPy in f64."""

import re

import numpy as np
import onnx
import pytest
from library import CallError, compile_model
from onnx_support import Net, evaluate, needs_onnx
from processors import run_portably, run_under_qemu, succeed
from running import needs_codegen

pytestmark = [needs_codegen, needs_onnx]

BATCH, HEADS, QUERIES, KEYS, DEPTH, WIDTH = 2, 6, 21, 139, 15, 19


def softmax(scores):
    with np.errstate(invalid="ignore"):
        powers = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
        return powers / powers.sum(-1, keepdims=True)


class Attention:
    """Each form returns its output, and sets `formula`. The scores are large, as those of trained models are."""

    def __init__(self, dynamic=False, opset=17):
        self.net, self.dynamic, self.shapes = Net(opset=opset), dynamic, {}

    def input(self, *shape, scale=1.0):
        sizes = {"batch": BATCH, "queries": QUERIES, "keys": KEYS}
        value = scale * self.net.rng.normal(size=[sizes.get(size, size) for size in shape])
        labels = [size if self.dynamic and size in sizes else None for size in shape]
        name = self.net.input(value=value.astype(np.float32), names=labels)
        self.shapes[name] = shape, scale
        return name

    def operands(self, key_heads=HEADS):
        q = self.input("batch", HEADS, "queries", DEPTH, scale=3)
        return q, self.input("batch", key_heads, "keys", DEPTH), self.input("batch", key_heads, "keys", WIDTH)

    def scores(self, q, k):
        return self.net.node("MatMul", q, self.net.node("Transpose", k, perm=[0, 1, 3, 2]))

    def padded_batch(self):
        """As BERT has it, with the heads inside each token."""
        node = self.net.node
        sides = [("queries", DEPTH), ("keys", DEPTH), ("keys", WIDTH)]
        q, k, v = (node("Transpose", self.input("batch", n, HEADS, d), perm=[0, 2, 1, 3]) for n, d in sides)
        scaled = node("Div", self.scores(q, k), self.net.constant(-0.25))
        weights = node("Softmax", node("Add", scaled, self.input("batch", 1, 1, "keys", scale=30)))

        def formula(q, k, v, mask):
            return np.einsum("bhqk,bkhe->bqhe", softmax(np.einsum("bqhd,bkhd->bhqk", q, k) * -4 + mask), v)

        self.formula = formula
        return node("Transpose", node("MatMul", weights, v), perm=[0, 2, 1, 3])

    def masked_rows(self, guarded=False):
        """The first keys of some queries are masked, and all keys of others."""
        node, constant = self.net.node, self.net.constant
        q, k, v = self.operands()
        hidden = node("Greater", self.input(1, 1, "queries", 1, scale=2), self.input("batch", 1, 1, "keys"))
        weights = node("Softmax", node("Where", hidden, constant(-np.inf), self.scores(q, k)))
        if guarded:
            weights = node("Where", node("IsNaN", weights), constant(0), weights)

        def formula(q, k, v, rows, columns):
            weights = softmax(np.where(rows > columns, -np.inf, q @ k.swapaxes(2, 3)))
            return (np.nan_to_num(weights) if guarded else weights) @ v

        self.formula = formula
        self.net.feeds[list(self.shapes)[3]][0, 0, 3] = 100
        return node("MatMul", weights, v)

    def masked_rows_that_give_zero(self):
        return self.masked_rows(guarded=True)

    def capped_with_a_bias_and_an_activation(self):
        node = self.net.node
        q, k, v = self.operands()
        capped = node("Mul", node("Tanh", self.scores(q, k)), self.net.constant(20))
        weights = node("Softmax", node("Add", capped, self.input(HEADS, "queries", "keys")))
        self.formula = lambda q, k, v, bias: np.maximum(softmax(20 * np.tanh(q @ k.swapaxes(2, 3)) + bias) @ v, 0)
        return node("Relu", node("MatMul", weights, v))

    def channels_first(self):
        """As detectors have it: the probabilities are the right operand."""
        node = self.net.node
        q, k, v = (self.input("batch", HEADS, *shape) for shape in [(DEPTH, "queries"), (DEPTH, "keys"), (3, "keys")])
        weights = node("Softmax", node("MatMul", node("Transpose", q, perm=[0, 1, 3, 2]), k))
        self.formula = lambda q, k, v: v @ softmax(q.swapaxes(2, 3) @ k).swapaxes(2, 3)
        return node("MatMul", v, node("Transpose", weights, perm=[0, 1, 3, 2]))

    def causal_operator_with_grouped_heads(self):
        self.net.opset = 23

        def formula(q, k, v):
            scores = q @ k.repeat(3, 1).swapaxes(2, 3) / np.sqrt(DEPTH)
            return softmax(np.where(np.tri(*scores.shape[2:]), scores, -np.inf)) @ v.repeat(3, 1)

        self.formula = formula
        return self.net.node("Attention", *self.operands(key_heads=HEADS // 3), is_causal=1)

    def save(self, folder, *outputs):
        onnx.save(self.net.model(*outputs), folder / "model.onnx")
        return folder / "model.onnx"

    def check(self, outputs, feeds):
        want = self.formula(*(feed.astype(np.float64) for feed in feeds)).astype(np.float32)
        np.testing.assert_allclose(outputs[0], want, rtol=0, atol=5e-5, strict=True)


FORMS = [
    Attention.padded_batch,
    Attention.masked_rows,
    Attention.masked_rows_that_give_zero,
    Attention.capped_with_a_bias_and_an_activation,
    Attention.channels_first,
    Attention.causal_operator_with_grouped_heads,
]
each_form = pytest.mark.parametrize("form", FORMS, ids=lambda form: form.__name__)


def plan(source):
    text = succeed("nn-translate", "--import-onnx", source)
    return succeed("nn-opt", "--nn-linalg-pipeline", "--nn-cpu-plan=cpu=avx2", "-o", "/dev/null", input=text)


def assert_fused(source):
    kinds = [line.split()[0] for line in plan(source).splitlines()]
    assert kinds.count("attention") == 1
    assert "matmul" not in kinds


@each_form
def test_static_sizes(form, tmp_path):
    model = Attention()
    source, feeds = model.save(tmp_path, form(model)), list(model.net.feeds.values())
    assert_fused(source)
    model.check(compile_model(source, threads=2)(*feeds), feeds)


@each_form
def test_one_library_serves_every_size(form, tmp_path):
    model = Attention(dynamic=True)
    source = model.save(tmp_path, form(model))
    assert_fused(source)
    library = compile_model(source, threads=2)
    few_queries = [(1, 1, 1), (2, 3, 5), (2, 1, 19), (1, 2, 257), (1, 1, 1030), (1, 1, 0)]
    for batch, queries, keys in [*few_queries, (1, 7, 128), (3, 9, 13), (1, 300, 257), (1, 17, 0), (1, 0, 4)]:
        sizes = {"batch": batch, "queries": queries, "keys": keys}
        feeds = [
            (scale * model.net.rng.normal(size=[sizes.get(size, size) for size in shape])).astype(np.float32)
            for shape, scale in model.shapes.values()
        ]
        model.check(library(*feeds), feeds)


@pytest.mark.parametrize(("operand", "axis"), [(2, 1), (3, 3)], ids=["values", "mask"])
def test_length_with_a_name_of_its_own(operand, axis, tmp_path):
    """Exporters cannot always tell that the keys, the values and the mask are equally long."""
    model = Attention(dynamic=True)
    output = model.padded_batch()
    model.net.graph.input[operand].type.tensor_type.shape.dim[axis].dim_param = "other"
    source, feeds = model.save(tmp_path, output), list(model.net.feeds.values())
    assert_fused(source)
    library = compile_model(source)
    model.check(library(*feeds), feeds)
    if operand == 3:
        feeds[3] = feeds[3][..., :1].copy()
        model.check(library(*feeds), feeds)
    with pytest.raises(CallError, match=r"disagree|differs"):
        library(*feeds[:2], feeds[2][:, 1:].copy(), feeds[3])


def test_other_processors(tmp_path):
    model = Attention()
    source, feeds = model.save(tmp_path, model.padded_batch()), list(model.net.feeds.values())
    like = [np.empty((BATCH, QUERIES, HEADS, WIDTH), np.float32)]
    model.check(run_portably(source, "cpu=avx512", feeds, like), feeds)
    model.check(run_under_qemu(source, feeds, like), feeds)


@pytest.mark.parametrize("form", [Attention.masked_rows, Attention.masked_rows_that_give_zero])
def test_nan_reaches_what_it_would(form, tmp_path):
    model = Attention(dynamic=True)
    source, feeds = model.save(tmp_path, form(model)), list(model.net.feeds.values())
    feeds[0][0, 1, 2, 3] = feeds[1][1, 2, 100, 0] = feeds[2][1, 4, 130, 7] = np.nan
    library = compile_model(source)
    model.check(library(*feeds), feeds)
    feeds[0], feeds[3] = feeds[0][:, :, 1:4].copy(), feeds[3][:, :, 1:4].copy()
    model.check(library(*feeds), feeds)


@pytest.mark.parametrize("depth", [12, 64, 80])
def test_steps_of_a_language_model(depth, tmp_path):
    """As PyTorch exports them: the cache grows and is returned, and each of its heads is repeated."""
    net = Net()
    node, names = net.node, [None, None, "new"]
    q = node("Transpose", net.input(1, 5, 6, depth, names=[None, "new"]), perm=[0, 2, 1, 3])
    caches, repeated = [], []
    for _ in range(2):
        past = net.input(1, 2, 9, depth, names=[None, None, "past"])
        caches.append(node("Concat", past, node("Tanh", net.input(1, 2, 5, depth, names=names)), axis=2))
        wide = node("Expand", node("Unsqueeze", caches[-1], net.ints([2])), net.ints([1, 2, 3, 1, depth]))
        repeated.append(node("Reshape", wide, net.ints([1, 6, -1, depth])))
    keys = node("Mul", node("Transpose", repeated[0], perm=[0, 1, 3, 2]), net.constant(-0.6))
    output = node("MatMul", node("Softmax", node("MatMul", q, keys)), repeated[1])
    source = tmp_path / "model.onnx"
    onnx.save(net.model(output, *caches), source)
    kinds = [re.match(r"\w+", line)[0] for line in plan(source).splitlines()]
    assert [kinds.count(kind) for kind in ("attention", "elementwise", "copy")] == [1, 2, 2]

    library = compile_model(source, threads=2)
    state = [np.empty((1, 2, 0, depth), np.float32)] * 2
    for count in (3, 1, 250, 1, 2, 1, 5):
        q, k, v = (net.rng.normal(size=(1, heads, count, depth)).astype(np.float32) for heads in (6, 2, 2))
        values = [q.swapaxes(1, 2).copy(), state[0], k, state[1], v]
        want = evaluate(source, dict(zip(net.feeds, values, strict=True)))
        got = library(*values)
        for mine, theirs in zip(got, want, strict=True):
            np.testing.assert_allclose(mine, theirs, rtol=0, atol=2e-5, strict=True)
        state = [cache.copy() for cache in got[1:]]


def test_memory_is_linear_in_the_length(tmp_path):
    model = Attention()
    q, k, v = (model.input(1, 2, 100_000, 8) for _ in range(3))
    source = model.save(tmp_path, model.net.node("MatMul", model.net.node("Softmax", model.scores(q, k)), v))
    assert all(int(number) < 1 << 24 for number in re.findall(r"\d+", plan(source)))


@pytest.mark.parametrize("reason", ["probabilities are read", "scores are read", "other axis", "shifted", "squared"])
def test_other_formulas_keep_their_kernels(reason, tmp_path):
    model = Attention()
    node = model.net.node
    q, k, v = model.operands()
    scores = model.scores(q, k)
    weights = node("Softmax", scores, axis=2 if reason == "other axis" else 3)
    if reason in ("shifted", "squared"):
        weights = (
            node("Add", weights, model.net.constant(0.5)) if reason == "shifted" else node("Mul", weights, weights)
        )
    others = {"probabilities are read": [weights], "scores are read": [scores]}.get(reason, [])
    source = model.save(tmp_path, node("MatMul", weights, v), *others)
    assert "attention" not in plan(source)
    for got, want in zip(
        compile_model(source)(*model.net.feeds.values()), evaluate(source, model.net.feeds), strict=True
    ):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4)
