"""The command lines of nn-run and nn-compile, and the files that they take."""

import subprocess

import numpy as np
import onnx
import pytest
from running import BIN, needs_codegen, needs_onnx, nn_run, tool

pytestmark = needs_codegen

NEGATE = """func.func @main(%x: tensor<?x3xf32> {nn.name = "x"}) -> (tensor<?x3xf32> {nn.name = "y"}) {
  %y = nn.neg %x : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.mlir").write_text(NEGATE)
    np.save("x.npy", X)


def fails(name, *arguments):
    result = tool(name, *arguments)
    assert result.returncode == 1, result.stderr
    return result.stderr


def save_onnx(path, graph, **options):
    header = '<ir_version: 10, opset_import: ["" : 20, "custom" : 1]> '
    onnx.save(onnx.parser.parse_model(header + graph), path, **options)
    return path


@pytest.mark.parametrize(
    ("array", "version"), [(X, (2, 0)), (X, (3, 0)), (np.asfortranarray(X), (1, 0)), (X.astype(">f4"), (1, 0))]
)
def test_npy_forms(array, version):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    assert tool("nn-run", "m.mlir", "--input", "x=in.npy", "--output", "y=y.npy").returncode == 0
    assert np.array_equal(np.load("y.npy"), -X)


def test_bad_inputs(tmp_path):
    np.save("wrong.npy", np.zeros((2, 4)))
    assert "float64 2x4, but input 'x' is float32 ?x3" in fails("nn-run", "m.mlir", "--input=wrong.npy")
    (tmp_path / "short.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-4])
    assert "holds 20 bytes of data" in fails("nn-run", "m.mlir", "--input=short.npy")
    assert "not a .npy file" in fails("nn-run", "m.mlir", "--input=m.mlir")
    assert "cannot read 'missing.onnx'" in fails("nn-run", "missing.onnx")


def test_byte_order_mark_and_line_ends(tmp_path):
    path = tmp_path / "modèle 1.MLIR"
    path.write_bytes(b"\xef\xbb\xbf" + NEGATE.replace("\n", "\r\n").encode())
    assert np.array_equal(nn_run(path, [X], 1)[0], -X)


def test_standard_streams(tmp_path):
    (tmp_path / "link").symlink_to("/proc/self/fd/1")
    for name in "-", "link":
        with open("y.npy", "wb") as output:
            command = [BIN / "nn-run", "-", "--input=x.npy", f"--output={name}"]
            subprocess.run(command, input=NEGATE.encode(), stdout=output, check=True)
        assert np.array_equal(np.load("y.npy"), -X)
    assert (tmp_path / "link").is_symlink()


def test_dynamic_sizes():
    assert "dimension 0; fix its sizes, as in --input-shape x=1x3" in fails("nn-run", "m.mlir")
    for spelling in "x=5x3", "x=5,3", "5x3":
        assert "y: float32 5x3" in tool("nn-run", "m.mlir", "--input-shape", spelling).stdout
    assert "the inputs are 'x'" in fails("nn-run", "m.mlir", "--input-shape=z=5x3")


def test_outputs_never_replace_the_model(tmp_path):
    assert "would replace" in fails("nn-run", "m.mlir", "--input=x.npy", "--output=y=m.mlir")
    assert "would replace" in fails("nn-compile", "m.mlir", "--input-shape=1x3", "-o", "m.mlir")
    assert (tmp_path / "m.mlir").read_text() == NEGATE


@needs_onnx
def test_outputs_never_replace_the_weights(tmp_path):
    model = onnx.load(save_onnx("m.onnx", "g (float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(X, "w"))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    assert "would replace" in fails("nn-run", "m.onnx", "--output=weights")
    assert (tmp_path / "weights").read_bytes() == X.tobytes()


@needs_onnx
def test_unsupported_operators_are_listed_at_once(tmp_path):
    body = "{ a = custom.Foo(x) b = Relu(a) c = custom.Bar(b) d = custom.Bar(x) y = Add(c, d) }"
    message = fails("nn-run", save_onnx(tmp_path / "m.onnx", "g (float[2, 2] x) => (float y) " + body))
    assert "custom.Foo (1 node" in message
    assert "custom.Bar (2 nodes" in message
    assert "Relu" not in message


@needs_onnx
def test_named_dimension_and_half_precision(tmp_path):
    body = "{ a = Mul(x, x) b = Div(a, x) y = Abs(b) }"
    path = save_onnx(tmp_path / "m.onnx", "g (float16[batch] x) => (float16[batch] y) " + body)
    assert "dimension 0 ('batch')" in fails("nn-run", path)
    # The square overflows in f16.
    assert nn_run(path, [np.float16([-1000, 3])], 1)[0].tolist() == [1000, 3]


@needs_onnx
def test_interpolated_integers(tmp_path):
    body = '{ s = Constant<value_floats = [1.0, 2.0]>() y = Resize<mode = "linear">(x, , s) }'
    path = save_onnx(tmp_path / "m.onnx", "g (uint8[1, 2] x) => (uint8[1, 4] y) " + body)
    assert nn_run(path, [np.uint8([[200, 255]])], 1)[0].tolist() == [[200, 214, 241, 255]]


def test_empty_input_of_stored_ir(tmp_path):
    model = tmp_path / "softmax.mlir"
    model.write_text("""func.func @main(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
      %y = nn.softmax %x axes = [1] : (tensor<?x3xf32>) -> tensor<?x3xf32>
      return %y : tensor<?x3xf32>
    }""")
    [y] = nn_run(model, [np.zeros((0, 3), np.float32)], 1)
    assert y.shape == (0, 3)
