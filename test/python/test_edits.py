"""--input-value, --outputs and the checks of --typical-shape."""

import numpy as np
import onnx
import onnx.reference
import pytest
from library import compile_model
from running import needs_codegen, needs_onnx, nn_run, tool

pytestmark = needs_onnx

X = np.float32([[1, -2, 3], [-4, 5, -6]])
GRAPH = """g (float[2, 3] x, int64 sr, float[n] scales, int64[2] shape, bool flag, float[2, 3] other)
    => (float[a, b] y, float[2, 3] z) {
  rate = Cast<to = 1>(sr)
  sum = Add(x, rate)
  scaled = Mul(sum, scales)
  y = Reshape(scaled, shape)
  z = If<then_branch = t () => (float[2, 3] p) { p = Neg(sum) },
         else_branch = e () => (float[2, 3] q) { q = custom.Unknown(other) }>(flag)
}"""
VALUES = ["--input-value=sr=16000", "--input-value=scales=0.5,-1,2e0", "--input-value", "shape=[3, -1]"]
Y = ((X + 16000) * np.float32([0.5, -1, 2])).reshape(3, 2)


def save(path, graph=GRAPH, version=8):
    header = f'<ir_version: {version}, opset_import: ["": 13, "custom": 1]>'
    onnx.save(onnx.parser.parse_model(header + graph), path)
    return path


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "m.onnx")


def fold(source, *flags):
    result = tool("nn-fold", source, "-o", source.with_name("out.onnx"), *flags)
    assert result.returncode == 0, result.stderr
    model = onnx.load(source.with_name("out.onnx"))
    onnx.checker.check_model(model, full_check=True)
    return model, [[value.name for value in side] for side in (model.graph.input, model.graph.output)]


@pytest.mark.parametrize("version", [3, 8])
def test_fold(tmp_path, version):
    model, (inputs, outputs) = fold(save(tmp_path / "m.onnx", version=version), *VALUES, "--outputs=y,sum", "--verify")
    constants = {tensor.name for tensor in model.graph.initializer} if version < 4 else set()
    assert [name for name in inputs if name not in constants] == ["x"] and outputs == ["y", "sum"]
    y, total = onnx.reference.ReferenceEvaluator(model).run(None, {"x": X})
    assert np.array_equal(y, Y) and np.array_equal(total, X + 16000)


def test_a_subgraph_keeps_what_it_reads(source):
    assert fold(source, "--outputs=z")[1] == [["x", "sr", "flag", "other"], ["z"]]


def test_names_may_hold_commas_and_equals_signs(tmp_path):
    model = onnx.load(save(tmp_path / "m.onnx", "g (float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }"))
    model.graph.input[1].name = model.graph.node[0].input[1] = "w=1"
    model.graph.output[0].name = model.graph.node[0].output[0] = "a,b"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([5, 5]), "w=1"))
    onnx.save(model, tmp_path / "m.onnx")
    model, names = fold(tmp_path / "m.onnx", "--input-value=w=1=-inf", "--outputs=a,b", "--outputs=x")
    assert names == [["x"], ["a,b", "x"]]
    assert [onnx.numpy_helper.to_array(tensor).tolist() for tensor in model.graph.initializer] == [[-np.inf] * 2]


@needs_codegen
@pytest.mark.parametrize("form", [".onnx", ".mlir"])
def test_compile_and_run(source, form):
    if form == ".mlir":
        tool("nn-translate", "--import-onnx", source, "-o", source.with_suffix(form), check=True)
        source = source.with_suffix(form)
    model = compile_model(source, *VALUES, "--outputs=sum,y")
    assert [tensor["name"] for tensor in model.signature["inputs"] + model.signature["outputs"]] == ["x", "sum", "y"]
    total, y = model(X)
    assert np.array_equal(y, Y) and np.array_equal(total, X + 16000)
    assert np.array_equal(nn_run(source, [X], 1, "--input-value=sr=-3", "--outputs=sum")[0], X - 3)


@needs_codegen
def test_unnamed_tensors_keep_their_numbers(tmp_path):
    t = "tensor<2x3xf32>"
    (tmp_path / "m.mlir").write_text(f"""func.func @main(%a: {t}, %b: {t}, %c: {t}) -> ({t}, {t}) {{
      %y = arith.negf %a : {t}
      %z = arith.subf %b, %c : {t}
      return %y, %z : {t}, {t}
    }}""")
    model = compile_model(tmp_path / "m.mlir", "--input-value=input1=2", "--outputs=output1")
    assert [model.signature[side][0]["name"] for side in ("inputs", "outputs")] == ["input2", "output1"]
    assert np.array_equal(model(X)[0], 2 - X)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--input-value=rate=1", "names 'rate', but the inputs are 'x', 'sr', 'scales', 'shape', 'flag', 'other'"),
        ("--input-value=16000", "takes a name and numbers"),
        ("--input-value=sr=1 --input-value=sr=2", "names 'sr' twice"),
        ("--input-value=sr=", "i64, cannot hold ''"),
        ("--input-value=sr=1.5", "i64, cannot hold '1.5'"),
        ("--input-value=sr=9223372036854775808", "i64, cannot hold"),
        ("--input-value=flag=2", "i1, cannot hold '2'"),
        ("--input-value=scales=1e39", "f32, cannot hold '1e39'"),
        ("--input-value=scales=1,two", "f32, cannot hold 'two'"),
        ("--input-value=shape=1,2,3", "for 'shape', but it has 2 elements"),
        ("--outputs=y,p", "names 'p', but the tensors are 'x', 'sr', 'scales', 'shape', 'flag', 'other', 'rate'"),
        ("--outputs=y,y", "names 'y' twice"),
    ],
)
def test_mistakes(source, flags, words):
    result = tool("nn-fold", source, *flags.split())
    assert result.returncode == 1 and "m.onnx: error" in result.stderr and words in result.stderr


def test_a_large_model_offers_similar_names(tmp_path):
    body = " ".join(f"t{i + 1} = Relu(t{i})" for i in range(200)) + " logits = Neg(t200) y = Abs(logits)"
    result = tool("nn-fold", save(tmp_path / "m.onnx", f"g (float t0) => (float y) {{ {body} }}"), "--outputs=logist")
    assert "of the 203 tensors, the most similar are 'logits', " in result.stderr and len(result.stderr) < 600


@needs_codegen
@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("z=3", "names 'z', but the inputs are 'x', 'sr'"),
        ("scales=0", "takes a name and positive sizes"),
        ("scales=3x1", "gives 3x1 for 'scales'"),
        ("x=2x4", "gives 2x4 for 'x', which is 2x3"),
    ],
)
def test_wrong_typical_shapes(source, value, words):
    result = tool("nn-compile", source, "-o", source.with_suffix(".o"), "--typical-shape", value)
    assert result.returncode == 1 and f"--typical-shape {words}" in result.stderr
