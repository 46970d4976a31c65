"""An attribute of the wrong type is an error, for each attribute that ONNX gives an operator that compiles."""

import re

import onnx
import pytest
from onnx import AttributeProto, defs, helper
from onnx_support import needs_onnx, refuse, run_tool, succeed
from running import needs_codegen

pytestmark = [needs_onnx, needs_codegen]
# The operators of the older sets are never interpreted, and strings and sparse tensors are never read.
OLDEST, UNREAD = 6, {"consumed_inputs", "sparse_value", "value_string", "value_strings"}
WRONG = {
    AttributeProto.INT: ("1.0 : f32", "an integer"),
    AttributeProto.FLOAT: ("2 : i64", "a float"),
    AttributeProto.STRING: ("2 : i64", "a string"),
    AttributeProto.INTS: ("2 : i64", "a list of integers"),
    AttributeProto.FLOATS: ("array<i64: 2>", "a list of floats"),
    AttributeProto.STRINGS: ("2 : i64", "a list of strings"),
    AttributeProto.TYPE_PROTO: ("2 : i64", "a type"),
    AttributeProto.TENSOR: ("1.0 : f32", "a tensor"),
    AttributeProto.GRAPH: ("2 : i64", "a graph"),
}


def test_every_attribute():
    kinds = re.findall(r"^\| (\w+)", succeed("nn-compile", "--list-operators").decode(), re.MULTILINE)
    cases = {
        (kind, name): (opset, *WRONG[int(attribute.type)])
        for kind in kinds
        for opset in range(OLDEST, defs.onnx_opset_version() + 1)
        if defs.has(kind, opset)
        for name, attribute in defs.get_schema(kind, opset).attributes.items()
        if name not in UNREAD
    }
    assert len(cases) > 200
    text = "".join(
        f"""func.func @{kind}_{name}(%x: tensor<2xf32>) -> tensor<2xf32> attributes {{onnx.opset = {opset}}} {{
          %y = "nn.opaque"(%x) <{{kind = "{kind}", settings = {{{name} = {value}}}}}>
              : (tensor<2xf32>) -> tensor<2xf32> loc("{kind}.{name}")
          return %y : tensor<2xf32>
        }}"""
        for (kind, name), (opset, value, _) in cases.items()
    )
    errors = refuse("nn-opt", "--convert-onnx-to-nn", input=text.encode())
    for (kind, name), (_, _, description) in cases.items():
        assert f"{kind}: attribute '{name}' must be {description} (1 node, '{kind}.{name}')" in errors


def save(path, kind, inputs, **attributes):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2]) for name in "xy")
    graph = helper.make_graph([helper.make_node(kind, inputs, ["y"], "culprit", **attributes)], "main", [x], [y])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10), path)
    return path


@pytest.mark.parametrize("tool", ["nn-run", "nn-fold"])
@pytest.mark.parametrize(
    ("kind", "inputs", "name", "value"),
    [("Elu", ["x"], "alpha", 2), ("ReduceMax", ["x"], "keepdims", 0.0), ("Constant", [], "value_float", 2)],
)
def test_tools_name_the_node(tool, kind, inputs, name, value, tmp_path):
    message = refuse(tool, save(tmp_path / "m.onnx", kind, inputs, **{name: value}))
    assert "culprit" in message
    assert f"attribute '{name}' must be" in message


def test_unknown_operator_may_use_a_name_otherwise(tmp_path):
    assert run_tool("nn-fold", save(tmp_path / "m.onnx", "ImageScaler", ["x"], bias=[1.0, 2.0])).returncode == 0
