"""Branches, loops, sequences, functions, recurrent layers and searches, against ONNX Runtime."""

import re

import numpy as np
import onnx
import pytest
from control_cases import CASES, CONSTANTS, SQUEEZE, parse, x
from library import CallError, compile_model
from onnx import numpy_helper
from onnx_support import evaluate, needs_onnx, refuse, succeed
from running import needs_codegen, nn_run

pytestmark = [needs_codegen, needs_onnx]


def save(model, folder):
    onnx.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def assert_agrees(model, inputs, outputs):
    expected = evaluate(model, {info.name: value for info, value in zip(model.graph.input, inputs, strict=True)})
    for info, want, got in zip(model.graph.output, expected, outputs, strict=True):
        np.testing.assert_allclose(got, want, 1e-4 * (want.dtype.kind == "f"), 1e-5, err_msg=info.name, strict=True)


FAULTS = {
    "only_one_rank_can_run": ([x(2, 3, 2)], "takes a branch that cannot run"),
    "top_k": ([x(2, 3), [4]], "k is negative, or above"),
    "sequences": ([x(2, 5), 3, [2, 3]], "position in input 'at' is outside"),
    "sequences_of_any_length": ([x(2, 5), 2, 1], "position in input 'at' is outside"),
    "scatters": ([x(2, 2, 2), [[0, 2]], x(1, 2), [[[0], [0]]], x(1, 2, 1)], "index in input 'at' is out of range"),
    "lstm": ([x(2, 1, 3), np.int32([3]), x(1, 1)], "length in input 'lengths' is out of range"),
}


@pytest.mark.parametrize("name", CASES)
def test_one_library_serves_every_call(name, tmp_path):
    model, calls = CASES[name]
    library = compile_model(save(model, tmp_path))
    if name in FAULTS:
        with pytest.raises(CallError, match=FAULTS[name][1]):
            library(*FAULTS[name][0])
    for inputs in calls:
        assert_agrees(model, inputs, library(*inputs))


@pytest.mark.parametrize("name", CASES)
def test_reference_evaluator(name, tmp_path):
    """With constant inputs, nothing is left to run."""
    model, calls = CASES[name]
    inputs, frozen = calls[min(1, len(calls) - 1)], onnx.ModelProto()
    frozen.CopyFrom(model)
    for info, value in zip(model.graph.input, inputs, strict=True):
        frozen.graph.initializer.append(numpy_helper.from_array(value, info.name))
    del frozen.graph.input[:]
    imported = succeed("nn-translate", "--import-onnx", "--inline-functions", save(frozen, tmp_path))
    text = succeed("nn-opt", "--convert-onnx-to-nn", "--nn-evaluate-constants", input=imported)
    assert set(re.findall(rb"= nn\.(\w+)", text)) <= {b"constant", b"identity"}
    (tmp_path / "m.mlir").write_bytes(text)
    assert_agrees(model, inputs, nn_run(tmp_path / "m.mlir", [], len(model.graph.output), "--threads=1"))


def test_loops_without_an_iteration(tmp_path):
    library = compile_model(save(CASES["counted_loop"][0], tmp_path))
    state, grown, states, numbers = library(-1, np.float32([[3, 4]]))
    assert (state.tolist(), grown.tolist(), len(states), numbers.shape) == ([[3, 4]], [[1, 2]], 0, (0,))


def test_slices_must_keep_their_sizes(tmp_path):
    model = parse("""g (int64 count) => (y) <int64 zero = {0}, int64 one = {1}> {
      y = Loop (count, ) <body = b (int64 i, bool c) => (bool d, int64[?] r) {
        d = Identity(c) r = Range(zero, i, one) }> }""")
    model.graph.node[0].input.extend([""] * (2 - len(model.graph.node[0].input)))
    library = compile_model(save(model, tmp_path))
    with pytest.raises(CallError, match="slices differ in shape"):
        library(2)
    assert library(1)[0].shape == (1, 0)


def test_one_error_names_every_obstacle(tmp_path):
    model = parse(f"""g (float[n,3,m] x, bool c, int64 count) => (y, z, list, w2, a) {CONSTANTS} {{
      unknown = local.First(x)
      y = If (c) <then_branch = t1 () => (p1) {{ p1 = local.Second(unknown) }},
                  else_branch = e1 () => (q1) {{ q1 = local.Known(x) }}>
      z = Loop (count, c, unknown) <body = b (i, d, u) => (d, v) {{ v = local.Fourth(u) }}>
      list = SequenceConstruct(x, x) rows = SplitToSequence(x) rest = SequenceErase(rows) w2 = SequenceLength(rest)
      {SQUEEZE} }}
    <domain: "local", opset_import: ["": 21, "local": 1]> Known (x) => (y) {{ y = local.Third(x) }}""")
    message = refuse("nn-compile", save(model, tmp_path), "-o", tmp_path / "m.so")
    assert message.count("error:") == 1
    for name in "First", "Second", "Third", "Fourth":
        assert f"local.{name} (1 node" in message
    for text in "SequenceErase: the length of its sequence", "If: its branches give other ranks", "is a sequence":
        assert text in message


def chain(count, body):
    """A model that calls the first of `count` functions. `body` calls the function NEXT."""
    head = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    functions = [f"{head} F{i} (x) => (y) {{ {body.replace('NEXT', f'local.F{i + 1}')} }}" for i in range(count)]
    return f"g (float[2] x) => (y) {{ y = local.F0(x) }} {' '.join(functions)} {head} F{count} (x) => (y)"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (chain(2, "y = NEXT(x)") + "{ y = local.F1(x) }", "function 'F1' calls itself"),
        (chain(200, "y = NEXT(x)") + "{ y = Neg(x) }", "nested deeper than the limit"),
        (chain(40, f"{'t' * 9999} = NEXT(x) y = NEXT({'t' * 9999})") + "{ y = Neg(x) }", "limit of 256 MiB"),
        (chain(1, "y = NEXT(x, x)") + "{ y = Neg(x) }", "more inputs or outputs than its function"),
        (chain(0, "").replace("21", "11") + "{ y = Softmax(x) }", "means something else"),
    ],
    ids=["recursion", "depth", "size", "arity", "opset"],
)
def test_functions_that_cannot_be_inlined(text, error, tmp_path):
    assert error in refuse("nn-compile", save(parse(text), tmp_path), "-o", tmp_path / "m.so")
