"""ONNX's own test models, from Debian's libonnx-testdata, through nn-fold."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_support import count_operators, evaluate, fold, needs_onnx

DATA = Path(os.environ.get("NN_ONNX_TESTDATA", "/usr/share/libonnx-testdata/data"))
CASES = sorted(path.parent for path in DATA.glob("*/*/model.onnx"))

pytestmark = needs_onnx


@pytest.fixture(autouse=True)
def require_cases():
    assert CASES, f"no models in {DATA}: install libonnx-testdata"


def load_feeds(case, model):
    stored = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for index, info in enumerate(info for info in model.graph.input if info.name not in stored):
        data = (case / "test_data_set_0" / f"input_{index}.pb").read_bytes()
        if info.type.HasField("tensor_type"):
            feeds[info.name] = numpy_helper.to_array(onnx.TensorProto.FromString(data))
        elif info.type.HasField("sequence_type"):
            feeds[info.name] = numpy_helper.to_list(onnx.SequenceProto.FromString(data))
        else:
            feeds[info.name] = numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    return feeds


def try_to(function, *arguments):
    """The result in a list, or an empty list if the judge rejects the source model."""
    try:
        return [function(*arguments)]
    except Exception:
        return []


def assert_same(expected, actual):
    if isinstance(expected, list):
        for want, got in zip(expected, actual, strict=True):
            assert_same(want, got)
    elif expected is not None and expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def check_all(check, cases, folder):
    def attempt(case):
        place = folder / case.parent.name / case.name
        place.mkdir(parents=True)
        try:
            return check(case, place)
        except Exception as failure:
            return f"{case.name}: {str(failure)[:300]}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(attempt, cases))
    failures = [result for result in results if isinstance(result, str)]
    assert not failures, "\n".join(failures)
    return sum(results)


def survives(case, folder):
    model = onnx.load(case / "model.onnx")
    if not try_to(onnx.checker.check_model, model):
        return False
    folded, _ = fold(model, folder)
    if folded != model:
        onnx.checker.check_model(folded)
        assert (folded.graph.output, folded.opset_import) == (model.graph.output, model.opset_import)
        feeds = load_feeds(case, model)
        for expected in try_to(evaluate, model, feeds):
            assert_same(expected, evaluate(folded, feeds))
    return True


def test_every_valid_model_survives(tmp_path):
    assert check_all(survives, CASES, tmp_path) > 0.95 * len(CASES)


def has_true_shapes(case, folder):
    """With constant inputs, a result's shape and a small integer result become constants. They must be right."""
    model = onnx.load(case / "model.onnx")
    feeds, graph = load_feeds(case, model), model.graph
    if not all(info.type.HasField("tensor_type") for info in (*graph.input, *graph.output)):
        return False
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in feeds.items())
    names = [output.name for output in graph.output]
    graph.node.extend(helper.make_node("Shape", [name], [f"{name}.shape"]) for name in names)
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.output.extend(onnx.ValueInfoProto(name=name + suffix) for name in names for suffix in (".shape", ""))
    model.ir_version = max(model.ir_version, 4)
    for expected in try_to(evaluate, model, {}):
        folded, _ = fold(model, folder)
        assert_same(expected, evaluate(folded, {}))
        return "Shape" not in count_operators(folded)
    return False


def test_inferred_shapes_are_true(tmp_path):
    """A sample of the single-node cases. NN_THOROUGH=1 takes all."""
    unsure = ("expanded", "training_dropout", "bernoulli")  # repeats, and random results
    cases = [case for case in CASES if case.parent.name == "node" and not any(word in case.name for word in unsure)]
    cases = cases[:: 1 if os.environ.get("NN_THOROUGH") else 5]
    assert check_all(has_true_shapes, cases, tmp_path) > len(cases) / 2
