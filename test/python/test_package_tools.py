"""fold, fold_mlir, compile, the commands and the backend of the Python package."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx_support import assert_equivalent, count_operators, evaluate
from package import FOLDER, assert_close, make_image, make_model, nn_mlir, run_python
from package import cache as cache
from running import tool
from test_manual import DOCS, ROOT, blocks, export_small_repvgg

FEED = {"x": make_image()}
LINALG = (DOCS / "examples" / "linalg_bn.mlir").read_text()


@pytest.mark.parametrize("form", ["proto", "bytes", "str", "path"])
def test_fold_takes_each_form(form):
    model = make_model()
    data = model.SerializeToString()
    Path("-m.onnx").write_bytes(data)
    result = nn_mlir.fold({"proto": model, "bytes": data, "str": "-m.onnx", "path": Path("-m.onnx")}[form])
    assert model.SerializeToString() == data and os.listdir() == ["-m.onnx"]
    assert count_operators(result.model) == {"Conv": 1, "Relu": 1, "GlobalAveragePool": 1}
    assert result.report["before"]["BatchNormalization"] == 1 and result.report["files"] == []
    assert onnx.load_from_string(result.data) == result.model
    assert_equivalent(model, result.model, FEED)


def test_a_path_is_never_a_file_of_flags():
    Path("m.onnx").write_text("--help")
    onnx.save(make_model(), "@m.onnx")
    assert nn_mlir.fold("@m.onnx").report["changed"]


def test_fold_with_external_data():
    onnx.save(make_model(), "m.onnx", save_as_external_data=True, size_threshold=0)
    written = nn_mlir.fold("m.onnx", "out.onnx")
    assert written.report["files"][0] == "out.onnx"
    for result in written, nn_mlir.fold("m.onnx"):
        assert_equivalent(make_model(), result.model, FEED)


def test_fold_options():
    result = nn_mlir.fold(make_model(), verify_input=FEED, outputs=["y"], input_shape={"x": (2, 3, 6, 7)})
    assert result.report["verification"]["passed"] and count_operators(result.model) == {"Conv": 1, "Relu": 1}
    assert result.model.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 2
    assert nn_mlir.fold(make_model(), verify=True).report["verification"]["passed"]
    assert not nn_mlir.fold(make_model(), only=["pad", "merge-branches"], keep=None).report["changed"]


def test_fold_simplifies_on_request():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 17]>
        g (float[3] x) => (float[3] y) { a = Tanh(x) b = Tanh(x) y = Mul(a, b) }""")
    assert count_operators(nn_mlir.fold(model).model)["Tanh"] == 2
    assert count_operators(nn_mlir.fold(model, simplify=True).model)["Tanh"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn_mlir.fold("absent.onnx"), "absent.onnx"),
        (lambda: nn_mlir.fold("a\0b"), "null byte"),
        (lambda: nn_mlir.fold(7), "not int"),
        (lambda: nn_mlir.fold(make_model().SerializeToString()[:200], "old"), "<model>"),
        (lambda: nn_mlir.fold(make_model(), "old", verify_tolerance=1e-12), "nothing was written"),
        (lambda: nn_mlir.fold(make_model(), "no/folder.onnx"), "no/folder.onnx"),
        (lambda: nn_mlir.fold(make_model(), skipped=["pad"]), "no option 'skipped'; the options are .*skip"),
        (lambda: nn_mlir.fold(make_model(), input_shape=(1, 3)), "input_shape must be a dict"),
        (lambda: nn_mlir.compile(make_model(), "old", cpu="z80"), "z80"),
        (lambda: nn_mlir.compile(make_model(), None), "NoneType"),
        (lambda: nn_mlir.fold_mlir("func.func @f("), "<model>:1:"),
        (lambda: nn_mlir.fold_mlir("module {" * 100_000), "nested too deeply"),
        (lambda: nn_mlir.fold_mlir(None), "not NoneType"),
    ],
)
def test_failures_name_their_cause(call, message):
    Path("old").write_text("kept")
    with pytest.raises(nn_mlir.Error, match=message):
        call()
    assert os.listdir() == ["old"] and Path("old").read_text() == "kept"


def test_fold_mlir():
    folded = nn_mlir.fold_mlir(LINALG)
    assert "math.rsqrt" in LINALG and "math.rsqrt" not in folded and '"linalg.conv_2d' in folded
    generic = tool("nn-opt", "--mlir-print-op-generic", input=LINALG).stdout
    operation = SimpleNamespace(get_asm=lambda print_generic_op_form: print_generic_op_form and generic)
    assert nn_mlir.fold_mlir(SimpleNamespace(operation=operation)) == nn_mlir.fold_mlir(operation) == folded


def test_fold_mlir_explains():
    text = tool("nn-translate", "--import-onnx", write_lone_norm()).stdout
    with pytest.warns(UserWarning, match="remark"):
        assert '"nn.batch_norm"' in nn_mlir.fold_mlir(text, explain=True)


def write_lone_norm():
    model = make_model()
    model.graph.node[0].CopyFrom(onnx.helper.make_node("Tanh", ["x"], model.graph.node[0].output))
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 5
    onnx.save(model, "norm.onnx")
    return "norm.onnx"


def test_compile_needs_no_toolchain(monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = nn_mlir.compile(make_model(), "net.so", name="net", cpu=["x86-64", "avx2", "avx512"])
    assert "net_create" in Path("net.h").read_text()
    assert_close(nn_mlir.InferenceSession(path).run(None, FEED), evaluate(make_model(), FEED))


def run_command(name, *arguments):
    """As the script that pip makes from pyproject.toml does."""
    module, function = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"][name].split(":")
    command = [sys.executable, "-c", f"from {module} import {function}; {function}()", *arguments]
    return subprocess.run(command, env={"PYTHONPATH": str(FOLDER)}, capture_output=True, text=True, check=False)


def test_commands():
    onnx.save(make_model(), "m.onnx")
    np.save("x.npy", FEED["x"])
    for line in [
        "nn-fold m.onnx -o folded.onnx --verify",
        "nn-translate --import-onnx m.onnx -o m.mlir",
        "nn-opt --fuse-conv-bn --cse m.mlir -o folded.mlir",
        "nn-compile folded.onnx --target aarch64-linux-gnu -o arm.so",
        "nn-run folded.mlir --input x.npy --output y.npy --output mean.npy",
    ]:
        done = run_command(*line.split())
        assert done.returncode == 0, done.stderr
    assert_close([np.load("y.npy"), np.load("mean.npy")], evaluate(make_model(), FEED))
    done = run_command("nn-fold", "absent.onnx")
    assert done.returncode == 1 and done.stderr.startswith("nn-fold: error: cannot read 'absent.onnx'")


def test_the_interpreter_stays_as_it_was():
    onnx.save(make_model(), "m.onnx")
    run_python("""if True:
        import sys
        def handled():
            return [line for line in open("/proc/self/status") if line.startswith(("SigCgt", "SigIgn", "SigBlk"))]
        import threading
        threading.Thread(target=int).start()  # With its first thread, glibc takes a signal for itself.
        before = handled()
        sys.modules["onnx"] = None
        import nn_mlir
        assert "numpy" not in sys.modules
        nn_mlir.InferenceSession(nn_mlir.fold("m.onnx").data).run(None, {"x": [[[[0.5] * 7]] * 3]})
        assert handled() == before and "LLVM" not in open("/proc/self/maps").read()
        """)


def test_backend():
    backend = nn_mlir.backend
    assert backend.supports_device("CPU") and not backend.supports_device("CUDA")
    outputs = backend.prepare(make_model()).run([FEED["x"]])
    assert_close([outputs["y"], outputs[1]], evaluate(make_model(), FEED))
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    for axis in 0, 1:
        node = onnx.helper.make_node("ReduceSum", ["x", "axes"], ["y"], keepdims=0)
        assert_close(backend.run_node(node, [x, np.array([axis])]), [x.sum(axis)])
    with pytest.raises(nn_mlir.Error, match="Mystery"):
        backend.run_node(onnx.helper.make_node("Mystery", ["x"], ["y"]), [x])


def test_tutorial(tmp_path, monkeypatch):
    scores = export_small_repvgg(tmp_path / "tutorial")
    monkeypatch.chdir("tutorial")
    printed = run_python((DOCS / "examples" / "tutorial" / "deploy.py").read_text())
    assert printed.splitlines() == ["{'merge-branches': 4}", f"class {scores.argmax()}"]


def test_examples_in_the_manual(tmp_path, monkeypatch):
    export_small_repvgg(tmp_path / "manual")
    monkeypatch.chdir("manual")
    Path("repvgg.onnx").rename("model.onnx")
    start = f"import numpy, nn_mlir\nimage = numpy.load('image.npy')\nmodule = {LINALG!r}\n"
    run_python(start + "".join(blocks("../README.md", "python") + blocks("python.md", "python")))


def test_compile_tunes_into_a_file(tmp_path):
    source, file = Path(__file__).parents[2] / "docs/examples/conv_bn.mlir", tmp_path / "own.tuning"
    tuned = nn_mlir.compile(source, tmp_path / "model.so", tune=True, tune_seconds=1, tuning=file).read_bytes()
    assert file.read_text().startswith("nn-mlir tuning")
    assert nn_mlir.compile(source, tmp_path / "model.so", tuning=file).read_bytes() == tuned


@pytest.mark.parametrize(("name", "options"), [("nn-fold", "FoldOptions"), ("nn-compile", "CompileOptions")])
def test_options_are_the_flags(name, options):
    offered = {flag.replace("-", "_") for flag in re.findall(r"^  --([a-z-]+)", tool(name, "--help").stdout, re.M)}
    offered -= {"help", "help_list", "version", "report", "list_operators", "print_data_files"}
    offered -= {"simplify", "verify", "verify_input"}
    assert offered == set(getattr(nn_mlir._options, options).__annotations__)
