"""ONNX's own test cases, for every operator that nn-compile lists.

Each runs twice: through compiled code, and with constant inputs, which leaves all the work to the
reference evaluator. Cases of one opset share a model, since starting the compiler takes most of the time.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import compose, helper, numpy_helper
from running import needs_codegen, needs_onnx, nn_run, tool

DATA = Path("/usr/share/libonnx-testdata/data")
pytestmark = [needs_codegen, needs_onnx]

# Cases past the limits in docs/operators.md, and what the error says.
REFUSED = {
    r"test_batchnorm_.*_training_mode": "training mode",
    r"test_training_dropout(_default)?(_mask)?": "training mode",
    r"test_scan_sum": "opset 8 is too old",
}
# These store bf16 as truncated uint16, divide by a fractional length, or count indices in another shape than the
# output's. Later ONNX releases do none of that.
OUTDATED = r".*BFLOAT16.*|test_resize_downsample_scales_.*_align_corners|test_maxunpool_export_with_output_shape"
# These expect the very numbers that NumPy drew when the case was written.
RANDOM = r"test_bernoulli.*"
GROUP_SIZE = 60


class Case:
    def __init__(self, folder):
        self.name, self.folder = folder.name, folder
        self.model = onnx.load(folder / "model.onnx")
        self.refusal = next((text for pattern, text in REFUSED.items() if re.fullmatch(pattern, self.name)), None)

    def load(self, role):
        paths = sorted((self.folder / "test_data_set_0").glob(f"{role}_*.pb"))
        return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]

    def matches(self, operators):
        graph = self.model.graph
        types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
        return (
            all(node.op_type in operators and not node.domain for node in graph.node)
            and not types & {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}
            and not re.fullmatch(f"{OUTDATED}|{RANDOM}", self.name)
        )


@cache
def find_cases():
    operators = set(re.findall(r"^\| (\w+)", tool("nn-compile", "--list-operators").stdout, re.MULTILINE))
    cases = [Case(path.parent) for path in sorted(DATA.glob("*/*/model.onnx"))]
    assert cases, f"no models in {DATA}: install libonnx-testdata"
    return [case for case in cases if case.matches(operators)]


def make_groups():
    by_opset = defaultdict(list)
    for case in find_cases():
        if not case.refusal:
            by_opset[case.model.opset_import[0].version].append(case)
    for opset, cases in by_opset.items():
        for start in range(0, len(cases), GROUP_SIZE):
            yield opset, cases[start : start + GROUP_SIZE]


def merge(cases, opset, constant):
    """One model for all the cases, and its inputs."""
    merged, inputs = helper.make_graph([], "merged", [], []), []
    for index, case in enumerate(cases):
        graph = compose.add_prefix_graph(case.model.graph, f"{index}/")
        stored = {tensor.name for tensor in graph.initializer}
        for value, data in zip((v for v in graph.input if v.name not in stored), case.load("input"), strict=True):
            if constant:
                merged.initializer.append(numpy_helper.from_array(data, value.name))
            else:
                merged.input.append(value)
                inputs.append(data)
        merged.node.extend(graph.node)
        merged.initializer.extend(graph.initializer)
        merged.output.extend(graph.output)
    return helper.make_model(merged, opset_imports=[helper.make_opsetid("", opset)]), inputs


@pytest.mark.parametrize("constant", [False, True], ids=["compiled", "evaluated"])
def test_results(constant, tmp_path):
    assert len(find_cases()) > 800
    wrong = []
    for opset, cases in make_groups():
        model, inputs = merge(cases, opset, constant)
        onnx.save(model, tmp_path / "model.onnx")
        expected = [(case.name, value) for case in cases for value in case.load("output")]
        outputs = nn_run(tmp_path / "model.onnx", inputs, len(expected), "--threads=1")
        for (name, want), got in zip(expected, outputs, strict=True):
            same_type = (got.shape, got.dtype) == (want.shape, want.dtype)
            if not same_type or not np.allclose(got, want, rtol=1e-3, atol=1e-6, equal_nan=True):
                wrong.append(name)
    assert not wrong


def test_refusals(tmp_path):
    for case in find_cases():
        if case.refusal:
            result = tool("nn-compile", case.folder / "model.onnx", "-o", tmp_path / "model.o")
            assert result.returncode == 1, case.name
            assert re.search(f"{case.refusal}|'training_mode' is not constant", result.stderr), case.name
