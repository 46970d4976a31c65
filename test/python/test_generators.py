"""The random generators: their distributions, and which draws repeat. All draws are fixed, so no test is flaky."""

import math

import numpy as np
import onnx
from control_cases import parse
from library import Model, compile_model
from onnx_support import count_operators, fold, needs_onnx, refuse
from running import needs_codegen

pytestmark = [needs_codegen, needs_onnx]
COUNT = 40000
# Kolmogorov and Smirnov's distance, which one sample in a thousand exceeds.
DISTANCE = 1.95 / math.sqrt(COUNT)
NOISE = "g (float[n] x) => (y) { y = RandomNormalLike <seed = 1.0> (x) }"


def build(text, folder, **options):
    onnx.save(parse(text), folder / "m.onnx")
    return compile_model(folder / "m.onnx", **options)


def assert_uniform(values):
    assert np.abs(np.sort(values.ravel()) - (np.arange(COUNT) + 0.5) / COUNT).max() < DISTANCE


def normal_to_uniform(values):
    return np.vectorize(math.erfc)(-values.astype(float) / math.sqrt(2)) / 2


def test_distributions(tmp_path):
    library = build(
        f"""g (float[n,m] x, double[b,4] logits) => (u, d, h, normal, wide, coins, classes) {{
          u = RandomUniformLike <low = -3.0, high = 5.0> (x)
          d = RandomUniform <shape = [{COUNT}], dtype = 11, seed = 2.0> ()
          h = RandomUniformLike <dtype = 10> (x)
          normal = RandomNormalLike <mean = 7.0, scale = 0.5> (x)
          wide = RandomNormal <shape = [2, {COUNT // 2}], dtype = 11> ()
          coins = Bernoulli <dtype = 9> (x)
          classes = Multinomial <sample_size = {COUNT}, dtype = 7> (logits) }}""",
        tmp_path,
    )
    chances, shares = np.float32([0, 0.1, 0.75, 1]), np.array([[0.2, 0, 0.5, 0.3], [0, 0.9, 0.1, 0]])
    with np.errstate(divide="ignore"):
        outputs = library(np.tile(chances, (COUNT // 4, 1)), np.log(shares) + 1000)
    u, d, h, normal, wide, coins, classes = outputs
    assert [y.dtype for y in outputs] == ["f4", "f8", "f2", "f4", "f8", "?", "i8"]
    samples = [(u + 3) / 8, d, h, normal_to_uniform((normal - 7) * 2), normal_to_uniform(wide)]
    for sample in samples:
        assert_uniform(sample)
    assert h.max() < 1
    samples += [np.roll(sample, 1) for sample in samples]
    assert np.abs(np.corrcoef([sample.ravel() for sample in samples]) - np.eye(10)).max() < 0.02
    np.testing.assert_allclose(coins.mean(0), chances, rtol=0.1)
    np.testing.assert_allclose([np.bincount(row, minlength=4) / COUNT for row in classes], shares, rtol=0.05)
    assert library(np.zeros((0, 3), np.float32), np.zeros((0, 4)))[-1].shape == (0, COUNT)


def test_a_handle_repeats_the_calls_of_another(tmp_path):
    x = np.zeros(COUNT, np.float32)
    library = build(NOISE, tmp_path)
    first, second = library(x)[0], library(x)[0]
    assert (first != second).mean() > 0.99
    other = Model(library.path, threads=3)
    np.testing.assert_array_equal([other(x)[0], other(x)[0]], [first, second])
    assert (build(NOISE.replace("1.0", "2.0"), tmp_path)(x)[0] != first).mean() > 0.99


def test_each_iteration_draws_anew(tmp_path):
    text = """g (int64 count, bool yes) => (y) { y = Loop (count, yes) <body = b (int64 i, bool c) => (bool d, r) {
      d = Identity(c) r = RandomUniform <shape = [2], seed = 1.0> () }> }"""
    assert_uniform(build(text, tmp_path)(COUNT // 2, True)[0])


def test_folding_keeps_each_generator(tmp_path):
    model = parse("""g () => (float[3] y) <float[3] p = {0.1, 0.5, 0.9}> {
      a = RandomUniform <shape = [3]> () b = RandomUniform <shape = [3]> () c = Bernoulli(p) y = Sum(a, b, c) }""")
    left = count_operators(fold(model, tmp_path, "--simplify", "--verify")[0])
    assert (left["RandomUniform"], left["Bernoulli"]) == (2, 1)


def test_refusals(tmp_path):
    model = parse("""g (int32[2,3] i, float[3] x) => (a, b, c, d) {
      a = RandomUniformLike(i) b = RandomNormal() c = RandomUniform <shape = [-2]> () d = Multinomial(x) }""")
    onnx.save(model, tmp_path / "m.onnx")
    message = refuse("nn-compile", tmp_path / "m.onnx", "-o", tmp_path / "m.o")
    for text in "RandomUniformLike: its result must hold floats", "needs a 'shape'", "RandomUniform:", "Multinomial:":
        assert text in message
