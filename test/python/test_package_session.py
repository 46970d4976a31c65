"""nn_mlir.InferenceSession, beside ONNX Runtime's."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_support import evaluate
from package import assert_close, make_image, make_model, nn_mlir, run_python
from package import cache as cache

X = make_image()


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')


@pytest.fixture(scope="module", params=[True, False], ids=["dynamic", "static"])
def library(request, tmp_path_factory):
    return nn_mlir.compile(make_model(dynamic=request.param), tmp_path_factory.mktemp("library") / "m.so")


def test_describes_the_model_as_onnx_runtime_does():
    model = parse("g (float[n, 3, ?] x, bool b) => (double[n, 3, ?] y, bool c) { y = Cast <to = 11> (x) c = Not(b) }")
    model.producer_name, model.domain, model.doc_string, model.graph.doc_string = "maker", "org", "猫", "graph"
    model.model_version = 12
    onnx.helper.set_model_props(model, {"labels": "cat\ndog"})
    ours, theirs = nn_mlir.InferenceSession(model), onnxruntime.InferenceSession(model.SerializeToString())
    pairs = zip(ours.get_inputs() + ours.get_outputs(), theirs.get_inputs() + theirs.get_outputs(), strict=True)
    for our, their in pairs:
        assert (our.name, our.type, our.shape) == (their.name, their.type, their.shape)
    for name, value in vars(ours.get_modelmeta()).items():
        assert value == getattr(theirs.get_modelmeta(), name)
    assert ours.get_providers() == ["CPUExecutionProvider"]


def test_takes_any_strides_and_returns_arrays_of_its_own(library):
    session, expected = nn_mlir.InferenceSession(library), evaluate(make_model(), {"x": X})
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    forms = [X, np.asfortranarray(X), np.repeat(X, 2, 3)[..., ::2], X[::-1].copy()[::-1], unaligned, X.astype(">f4")]
    results = [session.run(None, {"x": form}) for form in [*forms, X.tolist()]]
    assert_close(session.run(["mean", "y"], {"x": X}), expected[::-1])
    session.run([], {"x": -X})
    del session
    for outputs in results:
        assert_close(outputs, expected)
        assert all(output.flags.owndata and output.flags.writeable for output in outputs)


@pytest.mark.parametrize("length", ["n", "50000"])
def test_memory_of_large_results_is_reused_only_when_nothing_refers_to_it(length):
    session = nn_mlir.InferenceSession(parse(f"g (float[{length}] x) => (float[{length}] y) {{ y = Neg(x) }}"))

    def run(number):
        return session.run(None, {"x": np.full(50000, number, np.float32)})[0]

    held = [run(0), run(1)[7:], memoryview(run(2)), run(3).reshape(500, 100).T, run(4)]
    address = run(5).ctypes.data
    occupied = [np.empty(1 << 18, np.uint8) for _ in range(4)]
    held.append(run(5))
    assert held[-1].ctypes.data == address
    assert not any(np.shares_memory(held[-1], other) for other in occupied)
    session = None
    for number, result in enumerate(held):
        np.testing.assert_array_equal(result, -number)
    assert held[0].flags.writeable


@pytest.mark.parametrize(
    ("outputs", "feed", "message"),
    [
        (None, {}, "no value is given for input 'x'"),
        (None, {"x": X, "z": X}, "no input 'z'; the inputs are 'x'"),
        (None, [X], "input_feed must be a dict"),
        (None, {"x": X.astype(float)}, "'x' has type float64, but must have type float32"),
        (None, {"x": None}, "'x' has type object"),
        (None, {"x": [[1.0], []]}, "'x' is not an array"),
        (None, {"x": X[0]}, "'x' has rank 3"),
        (None, {"x": X[:, :2]}, "'x' is 2x2x6x7, but dimension 1 must be 3"),
        (["z"], {"x": X}, "no output 'z'; the outputs are 'y', 'mean'"),
        ("y", {"x": X}, "must be a list"),
    ],
)
def test_mistakes_are_named(library, outputs, feed, message):
    session = nn_mlir.InferenceSession(library)
    with pytest.raises(nn_mlir.Error, match=message):
        session.run(outputs, feed)
    assert_close(session.run(None, {"x": X}), evaluate(make_model(), {"x": X}))


def test_types_scalars_and_empty_tensors():
    session = nn_mlir.InferenceSession(
        parse("""g (bfloat16[n] x, int8 i) => (bfloat16[n] y, float16 z, int64[1, ?] where) {
            y = Identity(x)  z = Cast <to = 10> (i)  f = Cast <to = 1> (x)  where = NonZero(f) }""")
    )
    for values in [0, 1.5, -2], []:
        x = np.array(values, ml_dtypes.bfloat16)
        expected = [x, np.array(-7, np.float16), np.array(np.nonzero(values), np.int64)]
        for ours, theirs in zip(session.run(None, {"x": x, "i": -7}), expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    for lossy in 300, 1.5:
        with pytest.raises(nn_mlir.Error, match="'i' has type"):
            session.run(None, {"x": x, "i": lossy})


def test_options_reach_the_compiler():
    model = parse("g (float[n] x, float[2] s, bool b) => (float[2] y) { y = Where(b, s, x) }")
    session = nn_mlir.InferenceSession(model, input_value={"s": [0.1, -3], "b": True}, input_shape={"x": [2]})
    assert [(value.name, value.shape) for value in session.get_inputs()] == [("x", [2])]
    assert_close(session.run(None, {"x": [5, 6]}), [np.float32([0.1, -3])])


@pytest.mark.parametrize("make_options", [nn_mlir.SessionOptions, onnxruntime.SessionOptions])
def test_thread_count(library, make_options):
    options = make_options()
    options.intra_op_num_threads = 4
    before = set(os.listdir("/proc/self/task"))
    session = nn_mlir.InferenceSession(library, options, [("CPUExecutionProvider", {})])
    assert len(set(os.listdir("/proc/self/task")) - before) == 3
    assert_close(session.run(None, {"x": X}), evaluate(make_model(), {"x": X}))


def test_bad_arguments(library):
    with pytest.raises(nn_mlir.Error, match="intra_op_num_threads"):
        nn_mlir.InferenceSession(library, nn_mlir.SessionOptions(-1))
    with pytest.raises(nn_mlir.Error, match="already compiled"):
        nn_mlir.InferenceSession(library, no_fuse=True)
    with pytest.warns(UserWarning, match="runs on the CPU"):
        nn_mlir.InferenceSession(library, providers=["CUDAExecutionProvider"])
    Path("cut.so").write_bytes(library.read_bytes()[:-4000])
    for path, message in [("cut.so", "cut short"), (nn_mlir._runtime.__file__, "not a shared"), ("no.so", "no.so")]:
        with pytest.raises(nn_mlir.Error, match=message):
            nn_mlir.InferenceSession(path)


def test_a_replaced_library_is_loaded_anew():
    sessions = [nn_mlir.InferenceSession(nn_mlir.compile(make_model(seed), "m.so")) for seed in (0, 1)]
    for seed, session in enumerate(sessions):
        assert_close(session.run(None, {"x": X}), evaluate(make_model(seed), {"x": X}))


def test_threads_share_a_session(library):
    session = nn_mlir.InferenceSession(library, nn_mlir.SessionOptions(2))
    is_dynamic = session.get_inputs()[0].shape[0] == "batch"
    feeds = [{"x": make_image(1 + k, 50 * k + 1) if is_dynamic else X * k} for k in range(6)]
    expected = [evaluate(make_model(), feed) for feed in feeds]
    with ThreadPoolExecutor(4) as pool:
        for k, outputs in enumerate(pool.map(lambda feed: session.run(None, feed), feeds * 30)):
            assert_close(outputs, expected[k % 6])


def test_other_threads_run_during_a_call():
    """The model waits for a write to its input, which only another thread can make."""
    session = nn_mlir.InferenceSession(
        parse("""g (int64[2] flags, int64 limit) => (int64 turns) <bool yes = {1}, int64 zero = {0}> {
            turns = Loop(limit, yes, zero) <body = b (int64 i, bool c, int64 n) => (bool more, int64 m) {
                two = Constant <value = int64 {2}> ()  k = Mod(i, two)  flag = Gather(flags, k)
                more = Equal(flag, zero)  m = Identity(i) }> }""")
    )
    flags, limit = np.zeros(2, np.int64), 10**10
    setter = threading.Thread(target=lambda: (time.sleep(0.05), flags.fill(1)))
    setter.start()
    assert session.run(None, {"flags": flags, "limit": limit})[0] < limit - 1
    setter.join()


def test_fork_and_exit_during_calls(library):
    run_python(f"""if True:
        import os, threading, warnings, numpy, nn_mlir
        warnings.simplefilter("ignore", DeprecationWarning)
        session = nn_mlir.InferenceSession({str(library)!r}, nn_mlir.SessionOptions(2))
        feed = {{"x": numpy.ones((2, 3, 6, 7), "f")}}
        expected = session.run(None, feed)[0]
        def work():
            while True:
                session.run(None, feed)
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(10):
            if os.fork() == 0:
                os._exit(int((session.run(None, feed)[0] != expected).any()))
            assert os.wait()[1] == 0
        """)
