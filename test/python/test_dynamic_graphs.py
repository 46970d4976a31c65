"""One library gives ONNX Runtime's results at every size. NN_DYNAMIC_SEEDS sets the seeds, as COUNT or FIRST:END."""

import re

import numpy as np
import onnx
import pytest
from dynamic_graphs import CHANNELS, LAST, Graph, make_model
from library import CallError, compile_model
from onnx_support import evaluate, refuse, succeed
from running import needs_codegen, needs_onnx, seeds

pytestmark = [needs_codegen, needs_onnx]


def build(model, folder):
    onnx.save(model, folder / "model.onnx")
    return compile_model(folder / "model.onnx", threads=2)


def compare(model, library, *inputs):
    inputs = [np.asarray(value) for value in inputs]
    expected = evaluate(model, {info.name: value for info, value in zip(model.graph.input, inputs, strict=True)})
    for info, want, got in zip(model.graph.output, expected, library(*inputs), strict=True):
        where = f"{info.name} for inputs of {[value.shape for value in inputs]}"
        limit = 1e-4 * np.abs(want.astype(float)).max(initial=1)
        np.testing.assert_allclose(got, want, rtol=0, atol=limit, strict=True, err_msg=where)


@pytest.mark.parametrize("takes_empty", [True, False])
@pytest.mark.parametrize("seed", seeds("NN_DYNAMIC_SEEDS", 2))
def test_random_graphs(seed, takes_empty, tmp_path):
    model = make_model(seed, takes_empty)
    library = build(model, tmp_path)
    rng = np.random.default_rng(seed)
    sizes = [(2, 9, 20), (1, 1, 1), (3, 2, 3), (1, 17, 1), (1, 4, 35), tuple(rng.integers(1, 9, 3))]
    if takes_empty:
        sizes += [(0, 3, 2), (2, 0, 5), (1, 3, 0), (0, 0, 0), (2, 5, 4)]
    for n, h, w in sizes:
        shapes = (n, CHANNELS, h, w), (rng.choice([1, h]), rng.choice([1, w]))
        compare(model, library, *(rng.normal(size=shape).astype(np.float32) for shape in shapes))


def make_image(g):
    return g.input(1, 1, 1, names=("a", "b", "c"), name="x")


def make_list(g, name, *values):
    return g.input(value=np.int64(values), name=name)


X = np.random.default_rng(0).normal(size=(4, 3, 6)).astype(np.float32)


def test_axes_as_inputs(tmp_path):
    g = Graph()
    x, axes = make_image(g), make_list(g, "axes", 0, 0)
    first = g.op("Gather", axes, 0)
    wide = g.op("Unsqueeze", x, axes)
    kinds = "ReduceMax", "ReduceMean", "ReduceL2", "ReduceLogSumExp"
    model = g.model(
        wide,
        g.op("Squeeze", wide, axes),
        *(g.op(kind, x, axes, keepdims=index % 2) for index, kind in enumerate(kinds)),
        g.op("CumSum", x, first, reverse=1),
        g.op("Slice", x, [1, -1], [LAST, -100], axes, [2, -1]),
        g.op("Pad", x, [1, -1, 2, 3], "", axes),
    )
    library = build(model, tmp_path)
    for listed in [0, 1], [2, 0], [-1, 1], [1, -3]:
        compare(model, library, X, listed)
    for listed in [0, 0], [5, 1], [0, -(2**63)]:
        with pytest.raises(CallError, match="input 'axes'"):
            library(X, listed)


def test_sizes_as_inputs(tmp_path):
    g = Graph()
    x = make_image(g)
    shape, bounds, counts = (
        make_list(g, "shape", 1, 1, 1),
        make_list(g, "bounds", 0, 1, 1),
        make_list(g, "counts", 1, 1, 1),
    )
    start, end, step = (g.op("Gather", bounds, index) for index in range(3))
    model = g.model(
        g.op("Reshape", x, shape),
        g.op("Slice", x, g.sizes(start), g.sizes(end), [2], g.sizes(step)),
        g.op("Range", start, end, step),
        g.op("Range", g.real(start), g.real(end), g.op("Mul", g.real(step), g.constant(0.75))),
        g.op("Tile", x, counts),
        g.op("Pad", x, g.op("Concat", counts, g.op("Sub", counts, 1), axis=0), mode="edge"),
        g.op("ConstantOfShape", counts),
        g.op("OneHot", [[0, -1], [2, 7]], g.op("Add", g.op("Gather", counts, 0), 1), g.constant([-2, 3]), axis=1),
    )
    library = build(model, tmp_path)
    good = [[6, 2, 6], [1, 5, 2], [2, 1, 3]]
    compare(model, library, X, *good)
    compare(model, library, X, [0, -1, 2], [-2, -50, -3], [1, 2, 1])
    compare(model, library, X, [-1, 0, 1], [4, 2, 1], [0, 1, 2])
    bad = [(0, [5, 2, 6]), (0, [-1, -1, 6]), (0, [-1, 5, 1]), (0, [2**32, 2**32, -1]), (0, [-2, -6, 6])]
    bad += [(1, [0, 3, 0]), (1, [0, 2**62, 1]), (2, [1, -3, 1]), (2, [2**31, 2**31, 4])]
    for position, value in bad:
        with pytest.raises(CallError, match=r"'(x|shape|bounds|counts)'"):
            library(X, *good[:position], value, *good[position + 1 :])
    compare(model, library, X, *good)


def test_resize_by_inputs(tmp_path):
    g = Graph()
    x = g.input(1, 2, 1, 1, names=(None, None, "h", "w"))
    sizes, scales, roi = make_list(g, "sizes", 1, 1), g.input(2), g.input(4)
    forms = [
        {"mode": "nearest", "nearest_mode": "round_prefer_ceil"},
        {"mode": "linear", "antialias": 1},
        {"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5},
    ]
    crop = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    model = g.model(
        *(g.op("Resize", x, "", "", sizes, axes=[2, 3], **form) for form in forms),
        *(g.op("Resize", x, "", scales, axes=[2, 3], **form) for form in forms),
        g.op("Resize", x, "", "", sizes, axes=[2, 3], mode="linear", keep_aspect_ratio_policy="not_larger"),
        g.op("Resize", x, roi, "", sizes, axes=[2, 3], **crop),
    )
    library = build(model, tmp_path)
    region = np.float32([0.125, -0.25, 0.75, 1.125])
    for shape, wanted, factors in [((8, 12), [3, 5], [0.5, 0.3]), ((3, 5), [7, 16], [2.5, 1 / 3])]:
        image = g.rng.normal(size=(1, 2, *shape)).astype(np.float32)
        compare(model, library, image, wanted, np.float32(factors), region)


@pytest.mark.parametrize("rows", [None, "rows"])
def test_indices_out_of_range(rows, tmp_path):
    g = Graph()
    table = g.input(5, 3, names=(rows,), name="table")
    names = "tokens", "places", "points"
    tokens, places, points = (g.input(value=np.zeros((2, 2), np.int64), name=name) for name in names)
    model = g.model(
        g.op("Gather", table, g.op("Cast", tokens, to=onnx.TensorProto.INT32)),
        g.op("GatherElements", table, places),
        g.op("GatherND", table, points),
    )
    library = build(model, tmp_path)
    good = [g.feeds["table"], *[np.int64([[4, -3], [-5, 2]])] * 3]
    for position, name in enumerate(names, 1):
        for index in 5, -6, 250000:
            with pytest.raises(CallError, match=f"an index in input '{name}' is out of range"):
                library(*good[:position], np.int64([[0, 1], [index, 0]]), *good[position + 1 :])
        compare(model, library, *good)
    if rows:
        with pytest.raises(CallError, match=r"input '(table|tokens|places|points)'"):
            library(np.zeros((0, 3), np.float32), *good[1:])


def test_constant_index_out_of_range(tmp_path):
    g = Graph()
    onnx.save(g.model(g.op("Gather", g.input(5, 3), g.constant([1, -6], np.int64, "picks"))), tmp_path / "m.onnx")
    message = refuse("nn-compile", tmp_path / "m.onnx", "-o", tmp_path / "m.o")
    assert "index -6 in tensor 'picks' is out of range for an axis of 5" in message


def test_sizes_that_do_not_fit(tmp_path):
    g = Graph()
    x, y = make_image(g), g.input(1, 1, names=("d", "e"), name="y")
    model = g.model(g.op("Add", x, y), g.op("Squeeze", y, [0]), g.op("Reshape", x, [0, -1, 2]))
    library = build(model, tmp_path)
    for shape, other, message in [
        ((2, 3, 4), (1, 3), "cannot broadcast input '[xy]'"),
        ((2, 3, 4), (3, 4), "input 'y' a shape with another number"),
        ((2, 3, 3), (1, 3), "input 'x' a shape with another number"),
    ]:
        with pytest.raises(CallError, match=message):
            library(np.ones(shape, np.float32), np.ones(other, np.float32))
    compare(model, library, X, X[0, :1])


def test_shape_arithmetic_leaves_no_kernel(tmp_path):
    onnx.save(make_model(0, takes_empty=False), tmp_path / "model.onnx")
    source = succeed("nn-translate", "--import-onnx", tmp_path / "model.onnx")
    text = succeed("nn-opt", "--nn-linalg-pipeline", input=source).decode()
    assert "linalg.conv" in text
    assert not re.findall(r"outs\(%\w+ : tensor<(\dx)?i(1|32|64)>", text)
