"""The larger operators with dynamic sizes, 0 and 1 among them, between guard pages, against onnx.reference."""

import numpy as np
import onnx
import pytest
from control_cases import parse
from library import CallError, compile_model
from onnx.reference import ReferenceEvaluator
from running import needs_codegen, needs_onnx

pytestmark = [needs_codegen, needs_onnx]
RNG = np.random.default_rng(0)
# Each case's inputs are sized by these names.
SIZES = [{"b": 2, "n": 5, "m": 7}, {"b": 1, "n": 1, "m": 1}, {"b": 3, "n": 19, "m": 2}, {"b": 0, "n": 3, "m": 4}]

# Integer inputs are 0 or 1.
CASES = {
    "attention": """g (float[b,4,n,6] q, float[b,2,m,6] k, float[b,2,m,5] v, float[n,m] mask, float[2,3] table,
        int64[b,n] at) => (plain, causal, turned) {
      plain = Attention <softcap = 2.0> (q, k, v, mask) causal = Attention <is_causal = 1> (q, k, v)
      sines = Sin(table) turned = RotaryEmbedding(q, table, sines, at) }""",
    "products": """g (float[b,n,3] x, float[b,3,m] y, float[b,n,n] s, float[4,3] w) => (e, trace, dense, sums) {
      e = Einsum <equation = "bij,bjk,lj->blki"> (x, y, w) trace = Einsum <equation = "...ii->...i"> (s)
      dense = Gemm <transB = 1, alpha = 0.5> (x, w) sums = LogCumSumExp <axis = 1> (x) }""",
    "scans": """g (float[b,n,4] q, float[b,n,2] k, float[b,n,3] v, float[b,n,1] rate, float[b,m,m] s) => (y, state, d) {
      beta = Sigmoid(rate) decay = Log(beta) key = Tanh(k) d = Det(s)
      y, state = LinearAttention <q_num_heads = 2, kv_num_heads = 1> (q, key, v, , decay, beta) }""",
    "sampling": """g (float[b,3,n,m] x, float[b,m,2,2] grid) => (linear, nearest, cubic) {
      linear = GridSample(x, grid) nearest = GridSample <mode = "nearest", padding_mode = "border"> (x, grid)
      cubic = GridSample <mode = "cubic"> (x, grid) }""",
    "arrangements": """g (float[b,n,m] x, int64[b] lengths, int64[n,m] i) => (crop, eye, back, bits, product)
        <int64[2] shape = {4, 3}, int64 axis = {1}> {
      crop = CenterCropPad <axes = [1, 2]> (x, shape) eye = EyeLike <k = 1> (i) product = CumProd(x, axis)
      back = ReverseSequence <batch_axis = 0, time_axis = 1> (x, lengths)
      others = BitwiseNot(i) bits = BitwiseXor(others, axis) }""",
    "signals": """g (float[b,n,2] x, float[b,3,m] y, float[3,1,4] w) => (spectrum, out, state) {
      spectrum = DFT(x) out, state = CausalConvWithState(y, w) }""",
}


def make_feeds(model, sizes):
    feeds = {}
    for info in model.graph.input:
        shape = [sizes.get(size.dim_param, size.dim_value) for size in info.type.tensor_type.shape.dim]
        is_float = info.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        feeds[info.name] = RNG.normal(size=shape).astype(np.float32) if is_float else RNG.integers(0, 2, shape)
    return feeds


def build(text, folder):
    model = parse(text, opset=29)
    onnx.save(model, folder / "m.onnx")
    return model, compile_model(folder / "m.onnx", threads=2)


@pytest.mark.parametrize("name", CASES)
def test_one_library_serves_every_size(name, tmp_path):
    model, library = build(CASES[name], tmp_path)
    for sizes in SIZES:
        # The reference takes no empty batch, so that is cut from a full one.
        feeds = make_feeds(model, sizes | {"b": sizes["b"] or 11})
        expected = ReferenceEvaluator(model).run(None, feeds)
        inputs, expected = ([x[:0] if len(x) == 11 else x for x in side] for side in (feeds.values(), expected))
        for info, want, got in zip(model.graph.output, expected, library(*inputs), strict=True):
            np.testing.assert_allclose(got, want, 1e-4, 1e-4, err_msg=f"{info.name} at {sizes}", strict=True)


def test_unpooling_puts_each_maximum_back(tmp_path):
    _, library = build(
        """g (float[b,3,n,m] x, int64 shift) => (y) {
      peaks, at = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x) moved = Add(at, shift)
      y = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2]> (peaks, moved) }""",
        tmp_path,
    )
    for b, n, m in (2, 3, 10), (0, 2, 2), (1, 1, 1):
        x = RNG.normal(size=(b, 3, n, 2, m, 2)).astype(np.float32)
        want = np.where(x == x.max((3, 5), keepdims=True), x, 0)
        x, want = (value.reshape(b, 3, 2 * n, 2 * m) for value in (x, want))
        np.testing.assert_array_equal(library(x, 0)[0], want, strict=True)
    with pytest.raises(CallError, match="out of range"):
        library(x, 4)
