"""Models with control flow, sequences, functions and searches, in ONNX's text form, and inputs for each."""

import numpy as np
import onnx.parser

RNG = np.random.default_rng(0)
CASES = {}


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> {text}')


def case(name, text, *calls):
    """Each of `calls` has the model's inputs. The outputs that `text` declares need no types."""
    CASES[name] = parse(text), [[np.asarray(value) for value in call] for call in calls]


def x(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def few(*shape, dtype=np.int64):
    """With many equal elements."""
    return RNG.integers(-3, 4, shape).astype(dtype)


case(
    "branches",
    """g (float[n,3] x, bool[1] c, uint8[n] u) => (y, v, z) <float[3] w = {2, -3, 0.5}, float zero = {0}> {
      y, v = If (c) <then_branch = a () => (p, q) { p = Concat <axis = 0> (x, x) q = Identity(u) },
                     else_branch = b () => (r, s) { r = Mul(x, w) s = Add(u, u) }>
      total = ReduceSum <keepdims = 0> (y)
      positive = Greater(total, zero)
      z = If (positive) <then_branch = d () => (t) { t = Relu(y) }, else_branch = e () => (o) {
        o = If (c) <then_branch = f () => (m) { m = Neg(y) }, else_branch = h () => (k) { k = Abs(x) }> }> }""",
    *[(x(n, 3), [c], few(n, dtype=np.uint8)) for n in (0, 1, 4, 5) for c in (True, False)],
)

SQUEEZE = """s = Shape <start = 2> (x) fits = Equal(s, one)
  a = If (fits) <then_branch = t () => (p) { p = Squeeze(x, two) }, else_branch = e () => (q) { q = Identity(x) }>"""
CONSTANTS = "<int64[1] one = {1}, int64[1] two = {2}, float[3,2] w = {1, -2, 3, 4, 0.5, -6}>"
case(
    "ranks_agree_later",
    f"""g (float[n,3,m] x) => (y) {CONSTANTS} {{
      {SQUEEZE} b = Relu(a) c = Exp(b) d = Neg(c) f = Flatten(d) y = Tanh(f) }}""",
    [x(2, 3, 1)],
    [x(2, 3, 4)],
)
case(
    "only_one_rank_can_run",
    f"g (float[n,3,m] x) => (y) {CONSTANTS} {{ {SQUEEZE} b = Relu(a) c = Exp(b) d = Neg(c) y = Gemm(d, w) }}",
    [x(2, 3, 1)],
)
case(
    "counted_loop",
    """g (int64 count, float[n,2] x) => (state, grown, states, numbers) <float[2,2] w = {0.5, -1, 2, 0.25}> {
      first = Constant <value = float[1,2] {1, 2}> ()
      state, grown, states, numbers = Loop (count, , x, first) <body = b (
          int64 i, bool c, float[?,2] s, float[?,2] l) => (bool d, float[?,2] t, float[?,2] m, float[?,2] o, int64 j) {
        d = Identity(c) p = MatMul(s, w) t = Tanh(p) m = Concat <axis = 0> (l, t) o = Neg(t) j = Mul(i, i) }> }""",
    *[(count, x(n, 2)) for count, n in [(3, 2), (1, 1), (40, 5), (2, 0)]],
)
case(
    "conditional_loop",
    """g (float limit, float[n] x, int64 count) => (last, all, other) <float step = {1.5}, bool yes = {1}> {
      last, all = Loop (, yes, x) <body = b (int64 i, bool c, float[?] s) => (bool d, float[?] t, float[?] o) {
        t = Add(s, step) top = ReduceMax <keepdims = 0> (t) d = Less(top, limit) o = Identity(s) }>
      starts = Greater(limit, step)
      other = Loop (count, starts, x) <body = e (int64 k, bool f, float[?] u) => (bool h, float[?] v) {
        w = Loop (k, , u) <body = inner (int64 j, bool l, float[?] p) => (bool m, float[?] q) {
          m = Identity(l) q = Add(p, step) }>
        v = Identity(w) low = ReduceMin <keepdims = 0> (w) h = Less(low, limit) }> }""",
    *[(np.float32(limit), x(n), count) for limit, n, count in [(-9, 2, 4), (6, 3, 2), (200, 1, 99), (24, 4, 0)]],
)
case(
    "scan",
    """g (float[b,2] h, float[b,n,2] x, float[n,b] v) => (last, ys, zs) <int64[1] one = {1}> {
      last, ys, zs = Scan (h, x, v) <num_scan_inputs = 2, scan_input_axes = [-2, 0], scan_input_directions = [1, 0],
          scan_output_axes = [2, 0], scan_output_directions = [0, 1],
          body = s (float[?,2] a, float[?,2] r, float[?] k) => (float[?,2] t, float[?,2] y, float[?] z) {
        column = Unsqueeze(k, one) p = Mul(a, column) t = Add(p, r) y = Tanh(t) z = Neg(k) }> }""",
    *[(x(b, 2), x(b, n, 2), x(n, b)) for b, n in [(1, 1), (3, 5)]],
)
case(
    "sequences",
    """g (float[n,5] x, int64 at, int64[2] sizes) => (joined, stacked, picked, length, built, mapped, has)
        <int64 two = {2}, int64 minus = {-1}, int64 zero = {0}, bool yes = {1}> {
      parts = SplitToSequence <axis = 1> (x, two)
      rest = SequenceErase(parts, zero) square = Mul(x, x) more = SequenceInsert(rest, square, minus)
      joined = ConcatFromSequence <axis = -1> (more)
      picked = SequenceAt(more, at) length = SequenceLength(more)
      columns = SplitToSequence <axis = 1, keepdims = 0> (x)
      stacked = ConcatFromSequence <axis = 0, new_axis = 1> (columns)
      empty = SequenceEmpty()
      list = Loop (two, yes, empty) <body = b (int64 i, bool c, seq(float[?]) s) => (bool d, seq(float[?]) t) {
        d = Identity(c) column = SequenceAt(columns, i) power = Exp(column) t = SequenceInsert(s, power) }>
      built = ConcatFromSequence <axis = 0> (list)
      halves = SplitToSequence <axis = 1> (x, sizes)
      longer = SequenceMap (halves, x) <body = m (float[?,?] p, float[?,?] q) => (float[?,?] r) {
        r = Concat <axis = 1> (q, p) }>
      maybe = Optional(longer) has = OptionalHasElement(maybe) held = OptionalGetElement(maybe)
      mapped = ConcatFromSequence <axis = 1> (held) }""",
    *[(x(n, 5), at, [cut, 5 - cut]) for n, at, cut in [(1, 0, 1), (3, 1, 4), (2, -1, 2), (2, -3, 3)]],
)
case(
    "sequences_of_any_length",
    """g (float[n,m] x, int64 at, int64 step) => (stacked, joined, last, length, chunk, chunks, turned)
        <bool yes = {1}, int64 one = {1}> {
      rows = SplitToSequence <keepdims = 0> (x, one) count = SequenceLength(rows) empty = SequenceEmpty()
      first = SequenceAt(rows, at)
      sums, last, signs = Loop (count, yes, empty, first, empty) <body = b (
          int64 i, bool c, seq(float[?]) s, float[?] h, seq(float[?]) u) => (
          bool d, seq(float[?]) t, float[?] k, seq(float[?]) v) {
        d = Identity(c) row = SequenceAt(rows, i) k = Add(h, row) t = SequenceInsert(s, k)
        sign = Sign(k) v = SequenceInsert(u, sign) }>
      stacked = ConcatFromSequence <axis = -1, new_axis = 1> (sums)
      joined = ConcatFromSequence <axis = 0> (signs) length = SequenceLength(signs)
      pieces = SplitToSequence <axis = 1> (x, step) chunk = SequenceAt(pieces, at) chunks = SequenceLength(pieces)
      columns = SplitToSequence <axis = -1> (x) turned = ConcatFromSequence <axis = 0> (columns) }""",
    *[(x(n, m), at, step) for n, m, at, step in [(1, 1, 0, 1), (4, 7, -1, 3), (9, 5, 1, 2), (2, 3, -1, 8)]],
)
case(
    "functions",
    """g (float[n,3] x, bool c) => (y, z, w) <float low = {-0.25}> {
      y = local.Outer <slope = 0.3> (x, c) z = local.Inner(x) w = local.Inner <alpha = 2.0> (y, low) }
    <domain: "local", opset_import: ["": 21, "local": 1]>
    Outer <slope> (x, c) => (y) {
      t = local.Inner <alpha: float = @slope> (x)
      y = If (c) <then_branch = a () => (float[?,3] p) { p = Elu <alpha: float = @slope> (t) },
                  else_branch = b () => (float[?,3] q) { q = Neg(t) }> }
    <domain: "local", opset_import: ["": 21]>
    Inner <alpha: float = 0.7, shift: tensor = float[3] {1, -2, 0.5}> (x, low) => (y) {
      k = Constant <value: tensor = @shift> () s = Add(x, k) t = LeakyRelu <alpha: float = @alpha> (s)
      y = Clip(t, low) }""",
    (x(2, 3), True),
    (x(5, 3), False),
)
case(
    "searches",
    """g (int64[n,m] x, bool[k] c) => (places, kept, flat, u, first, inverse, counts, rows, a, b, d) {
      places = NonZero(x) kept = Compress <axis = 1> (x, c) flat = Compress(x, c)
      f = Cast <to = 1> (x) u, first, inverse, counts = Unique <sorted = 0> (f)
      signs = Sign(x) rows, a, b, d = Unique <axis = 0> (signs) }""",
    *[(few(n, m), few(k) > 0) for n, m, k in [(1, 1, 1), (40, 2, 2), (3, 9, 7), (17, 3, 0)]],
    (np.zeros((2, 2), np.int64), [False, False]),
)
case(
    "top_k",
    """g (float[n,m] x, int64[1] k) => (a, i, b, j, c, l, d, o) <int64[1] two = {2}> {
      a, i = TopK(x, k) w = Cast <to = 7> (x) b, j = TopK <largest = 0> (w, k)
      s = Cast <to = 6> (x) c, l = TopK <axis = 0, largest = 0> (s, two) f = Cast <to = 11> (x) d, o = TopK(f, k) }""",
    *[(few(n, m, dtype=np.float32), [k]) for n, m, k in [(2, 1, 1), (3, 9, 0), (2, 9, 9), (5, 100, 7)]],
    (x(2, 3000), [300]),
)
case(
    "suppression",
    """g (float[b,n,4] boxes, float[b,c,n] scores, int64[1] limit, float[1] overlap, float[1] least) => (y, z) {
      y = NonMaxSuppression(boxes, scores, limit, overlap, least)
      z = NonMaxSuppression <center_point_box = 1> (boxes, scores, limit, overlap) }""",
    *[
        (x(b, n, 4), x(b, c, n).round(1), [limit], np.float32([overlap]), np.float32([-0.5]))
        for b, c, n, limit, overlap in [
            (1, 1, 1, 1, 0),
            (2, 3, 200, 2**62, 0.1),
            (1, 2, 500, 300, 0.6),
            (1, 2, 50, 4, 0.3),
            (1, 1, 9, 0, 1),
        ]
    ],
)
case(
    "scatters",
    """g (float[n,m,2] x, int64[k,2] at, float[k,2] rows, int64[j,m,1] places, float[j,m,1] values) => (a, b, c, d) {
      a = ScatterND <reduction = "add"> (x, at, rows) b = ScatterND <reduction = "max"> (x, at, rows)
      c = ScatterElements(x, places, values) d = ScatterElements <reduction = "mul"> (x, places, values) }""",
    *[(x(n, m, 2), few(k, 2), x(k, 2), few(j, m, 1), x(j, m, 1)) for n, m, k, j in [(4, 5, 9, 6), (7, 4, 1, 1)]],
)
case(
    "scattered_slices",
    """g (float[n,5,3,13] x, int64[2,4,1] planes, float[2,4,5,3,13] a, int64[6,2] at, float[6,3,13] b) => (y, z) {
      y = ScatterND(x, planes, a) z = ScatterND(x, at, b) }""",
    *[(x(n, 5, 3, 13), few(2, 4, 1), x(2, 4, 5, 3, 13), few(6, 2), x(6, 3, 13)) for n in (4, 9)],
)
case(
    "first_of_long_rows",
    """g (float[n,m] x, float[2,70] y) => (a, i, j, k) <int64[1] one = {1}> {
      a, i = TopK(x, one) j = ArgMin <axis = 1> (x) k = ArgMax <axis = -1, select_last_index = 1> (y) }""",
    *[(few(n, m, dtype=np.float32), few(2, 70, dtype=np.float32)) for n, m in [(1, 1), (3, 7), (20, 8), (2, 301)]],
    (np.full((2, 9), -np.inf, np.float32), np.full((2, 70), np.inf, np.float32)),
)


def recurrent(name, *layers):
    """Each layer is an operator, its hidden size, its attributes and its optional inputs. They share `x`."""
    nodes, outputs, stored = [], [], {}
    for index, (kind, hidden, attributes, optional) in enumerate(layers):
        sides, width = 1 + ("bidirectional" in attributes), hidden * {"LSTM": 4, "GRU": 3, "RNN": 1}[kind]
        shapes = {"w": (width, 3), "r": (width, hidden), "b": (2 * width,), "p": (3 * hidden,), "s": (1, hidden)}
        stored |= {f"{key}{index}": x(sides, *shape) for key, shape in shapes.items()}
        nodes.append(f"h{index} = Mul(s{index}, start) c{index} = Cos(h{index})")
        inputs = ["lengths" if key == "l" else f"{key}{index}" for key in "blhcp"]
        inputs = ", ".join(value * (key in optional) for key, value in zip("blhcp", inputs, strict=True)).rstrip(", ")
        results = [f"{key}{index}" for key in "yuv"[: 2 + (kind == "LSTM")]]
        outputs += results
        nodes.append(
            f"{', '.join(results)} = {kind} <hidden_size = {hidden}{attributes and ', '}{attributes}> "
            f"(x, w{index}, r{index}{inputs and ', '}{inputs})"
        )
    case(
        name,
        f"g (float[t,b,3] x, int32[b] lengths, float[b,1] start) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}",
        *[(x(max(each), len(each), 3), np.int32(each), x(len(each), 1)) for each in [[1], [6, 0, 2], [3, 3]]],
    )
    CASES[name][0].graph.initializer.extend(onnx.numpy_helper.from_array(v, key) for key, v in stored.items())


BOTH, BACK = 'direction = "bidirectional"', 'direction = "reverse"'
recurrent(
    "lstm",
    ("LSTM", 5, "", ""),
    ("LSTM", 4, f"{BOTH}, clip = 0.8", "blhcp"),
    (
        "LSTM",
        2,
        f'{BACK}, input_forget = 1, activations = ["HardSigmoid", "Softsign", "ScaledTanh"], '
        "activation_alpha = [0.3, 1.5], activation_beta = [0.4, 0.7]",
        "bh",
    ),
)
recurrent(
    "gru_and_rnn",
    ("GRU", 5, f"{BOTH}, linear_before_reset = 1", "blh"),
    ("GRU", 4, 'clip = 1.1, activations = ["Sigmoid", "LeakyRelu"], activation_alpha = [0.2]', "bh"),
    ("RNN", 2, f'{BOTH}, activations = ["Relu", "Tanh"]', "blh"),
)
