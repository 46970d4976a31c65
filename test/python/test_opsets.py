"""Each operator that the tools understand, in each version of its schema, against ONNX Runtime or onnx.reference.

The nodes of one opset share a model. NN_THOROUGH=1 also runs them through compiled code.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache

import numpy as np
import onnx
import pytest
from onnx import TensorProto, defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_support import evaluate, fold, needs_onnx, succeed
from opset_cases import CASES
from running import needs_codegen, nn_run

pytestmark = needs_onnx
OLDEST, NEWEST = 6, 29
# In test_control_flow.py and test_generators.py.
TESTED_ELSEWHERE = r"If|Loop|Scan|Optional.*|Sequence.*|.*(From|To)Sequence|Random.*|Bernoulli|Multinomial"
TESTED_ELSEWHERE += r"|QLinear.*|.*Integer|DynamicQuantizeLinear"


def as_input(value):
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def make_node(schema, prefix, inputs, named, results):
    """The node and the values of its inputs, or None if this version does not allow the case."""
    formals = [formal.name for formal in schema.inputs]
    variadic = formals and schema.inputs[-1].option == defs.OpSchema.FormalParameterOption.Variadic
    values = dict(enumerate(inputs))
    values |= {formals.index(key): as_input(value) for key, value in named.items() if key in formals}
    attributes = {key: value for key, value in named.items() if key not in formals}
    if attributes.keys() - schema.attributes.keys() or (len(inputs) > len(formals) and not variadic):
        return None
    for index, value in values.items():
        element = TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(value.dtype)).lower()
        if f"tensor({element})" not in schema.inputs[min(index, len(formals) - 1)].types:
            return None
    if any(isinstance(value, np.generic) for value in attributes.values()):
        return None
    names = [f"{prefix}.in{i}" if i in values else "" for i in range(max(values, default=-1) + 1)]
    node = helper.make_node(schema.name, names, [f"{prefix}.out{i}" for i in range(results)])
    for key, value in attributes.items():
        node.attribute.append(helper.make_attribute(key, value, attr_type=int(schema.attributes[key].type)))
    return node, {names[index]: np.asarray(value) for index, value in values.items()}


def describe(values):
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for name, value in values.items()
    ]


def make_model(opset, nodes, outputs, inputs=None, constants=None):
    stored = [numpy_helper.from_array(value, name) for name, value in (constants or {}).items()]
    graph = helper.make_graph(nodes, "main", describe(inputs or {}), outputs, stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def judge(opset, node, values):
    """ONNX Runtime lacks some types and versions. Before opset 7 it still beats onnx.reference, which counts pads."""
    outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
    for version in sorted({opset, max(opset, 7)}):
        with suppress(Exception):
            return evaluate(make_model(version, [node], outputs, values), values)
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(make_model(opset, [node], outputs, values)).run(None, values)


@cache
def find_schemas():
    """By the first opset that we read in which each is in force."""
    found = defaultdict(dict)
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda schema: schema.since_version):
        if not schema.domain and schema.since_version <= NEWEST:
            found[max(schema.since_version, OLDEST)][schema.name] = schema
    return found


@cache
def collect(opset):
    """The nodes, their inputs and their results."""
    nodes, given, expected = [], {}, {}
    for index, (kind, inputs, named, opsets, results, same_as) in enumerate(CASES):
        schema = find_schemas()[opset].get(kind)
        if schema is None or schema.deprecated or opset not in opsets:
            continue
        if made := make_node(schema, f"{kind}{index}", inputs, named, results):
            node, values = made
            nodes.append(node)
            given |= values
            outputs = [same_as(*inputs)] if same_as else judge(opset, node, values)
            expected |= zip(node.output, map(np.asarray, outputs), strict=True)
    return nodes, given, expected


OPSETS = [opset for opset in range(OLDEST, NEWEST + 1) if any(case[0] in find_schemas()[opset] for case in CASES)]


def assert_runs(path, inputs, expected):
    wrong = []
    for (name, want), got in zip(expected.items(), nn_run(path, inputs, len(expected), "--threads=1"), strict=True):
        tolerance = 1e-3 if want.dtype == np.float16 else 1e-5
        same_type = (got.shape, got.dtype) == (want.shape, want.dtype)
        if not same_type or not np.allclose(got, want, tolerance * (want.dtype.kind == "f"), tolerance, True):
            wrong.append(f"{name}: {got!r}, not {want!r}")
    assert not wrong, "\n".join(wrong)


@needs_codegen
def test_every_version_has_a_case():
    listed = set(re.findall(r"^\| (\w+)", succeed("nn-compile", "--list-operators").decode(), re.MULTILINE))
    listed = {kind for kind in listed if not re.fullmatch(TESTED_ELSEWHERE, kind)}
    for opset, schemas in find_schemas().items():
        wanted = {kind for kind, schema in schemas.items() if kind in listed and not schema.deprecated}
        assert wanted <= {node.op_type for node in collect(opset)[0]}, opset


@needs_codegen
@pytest.mark.parametrize("opset", OPSETS)
def test_results(opset, tmp_path):
    nodes, given, expected = collect(opset)
    onnx.save(make_model(opset, nodes, describe(expected), constants=given), tmp_path / "m.onnx")
    assert_runs(tmp_path / "m.onnx", [], expected)
    if os.environ.get("NN_THOROUGH"):
        onnx.save(make_model(opset, nodes, describe(expected), inputs=given), tmp_path / "m.onnx")
        assert_runs(tmp_path / "m.onnx", given.values(), expected)


@needs_codegen
@pytest.mark.parametrize("opset", OPSETS)
def test_ops_that_forget_their_source_are_written_validly(opset, tmp_path):
    nodes, given, expected = collect(opset)
    onnx.save(make_model(opset, nodes, describe(expected), constants=given), tmp_path / "m.onnx")
    text = succeed("nn-translate", "--import-onnx", tmp_path / "m.onnx", "-o", "-")
    (tmp_path / "m.mlir").write_bytes(text.replace(b"onnx.op = ", b"was.op = "))
    succeed("nn-translate", "--export-onnx", tmp_path / "m.mlir", "-o", tmp_path / "out.onnx")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    assert_runs(tmp_path / "out.onnx", [], expected)


@pytest.mark.parametrize("opset", OPSETS)
def test_what_the_importer_computes_is_true(opset, tmp_path):
    """Shapes and small integer tensors become constants, so each result is also read as those."""
    nodes, given, expected = collect(opset)
    nodes, probes, given = list(nodes), {}, dict(given)
    for name, value in expected.items():
        nodes.append(helper.make_node("Shape", [name], [f"{name}.shape"]))
        probes[f"{name}.shape"] = np.array(value.shape, np.int64)
        if value.dtype.kind != "f":
            probes[name] = value
        elif value.dtype == np.float32:
            # The cast saturates, and makes 0 of NaN.
            given[f"{name}.unit"] = np.full(value.shape, 2.0**-12, np.float32)
            nodes.append(helper.make_node("Div", [name, f"{name}.unit"], [f"{name}.scaled"]))
            nodes.append(helper.make_node("Cast", [f"{name}.scaled"], [f"{name}.digits"], to=TensorProto.INT32))
            digits = np.nan_to_num(value).astype(np.float64).clip(-(2**19), 2**19 - 2**-12) * 2**12
            probes[f"{name}.digits"] = np.asarray(digits).astype(np.int32)
    folded, _ = fold(make_model(opset, nodes, describe(probes), constants=given), tmp_path)
    found = [tensor for tensor in folded.graph.initializer if tensor.name in probes]
    assert len(found) >= len(expected) // 2
    for tensor in found:
        got, want = (value.astype(np.int64) for value in (numpy_helper.to_array(tensor), probes[tensor.name]))
        np.testing.assert_allclose(got, want, 0, tensor.name.endswith(".digits"), err_msg=tensor.name, strict=True)
