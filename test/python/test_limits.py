"""Small files that ask for too much get a refusal that names the culprit, also within 4 GB."""

import os
import resource
import signal
import subprocess

import numpy as np
import onnx
import pytest
from onnx_support import BIN, Net, fold_and_compare, needs_onnx, refuse, succeed
from running import configured, needs_codegen

pytestmark = [needs_onnx, needs_codegen]

# AddressSanitizer reserves terabytes, and has a stack check of its own.
SANITIZED = configured("NN_ENABLE_SANITIZERS", False)
needs_plain_build = pytest.mark.skipif(SANITIZED, reason="needs a build without sanitizers")

FOLD, RUN, COMPILE = ["nn-fold"], ["nn-run", "--threads=1"], ["nn-compile", "-o", "m.o"]
VECTOR = "tensor<4xf32>"
FOUR = "p = Constant<value = float[4] {1, 2, 3, 4}>() "


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cap():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def ints(name, *values):
    return f"{name} = Constant<value_ints = {list(values)}>() "


def splat(name, *shape):
    return ints(f"{name}_shape", *shape) + f"{name} = ConstantOfShape<value = float[1] {{0.5}}>({name}_shape) "


def save(shape, body):
    text = f'<ir_version: 8, opset_import: ["" : 17]> g (float{shape} x) => (float[] y) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    return "m.onnx"


def write(text):
    with open("m.mlir", "w") as file:
        file.write(text)
    return "m.mlir"


PADDED = splat("w", 4, 4, 1, 1) + "c = Conv<pads = [50000, 50000, 50000, 50000]>(x, w) d = Conv(c, w) "


@pytest.mark.parametrize(
    ("command", "shape", "body", "words"),
    [
        (FOLD, [1] * 33, "y = Relu(x)", ["'x' has rank 33", "limit is 32"]),
        (COMPILE, [1], splat("y", 1 << 30, 1 << 30), ["'y'", "2^40"]),
        (COMPILE, [1, 4, 65537, 65537], splat("w", 4, 4, 65537, 65537) + "y = Conv(x, w)", ["'w'", "2000 MiB"]),
        (RUN, [1, 4, 8, 8], PADDED + "y = GlobalMaxPool(d)", ["at 'c'", "MiB of memory"]),
        (RUN, [1], FOUR + ints("n", 1 << 35) + "y = Tile(p, n)", ["'y'", "float32 137438953472", "MiB of memory"]),
        (RUN, [1 << 18, 1 << 18], "y = ReduceMax(x)", ["'x'", "MiB of memory"]),
    ],
    ids=["rank", "elements", "weights", "arena", "output", "input"],
)
def test_large_tensors(command, shape, body, words):
    message = refuse(*command, save(shape, body), preexec_fn=cap)
    assert all(word in message for word in ["m.onnx: error", *words]), message
    assert os.listdir() == ["m.onnx"]


def test_more_than_the_machine_has():
    assert "MiB of memory" in refuse(*RUN, save([1 << 19, 1 << 19], "y = Neg(x)"))


@needs_plain_build
def test_more_than_ulimit_allows():
    assert "MiB of memory" in refuse(*RUN, save([1 << 29], "y = Neg(x)"), preexec_fn=cap)


def test_a_long_row_compiles():
    succeed(*COMPILE, save([1, 2, 1 << 36], splat("w", 2, 2, 3) + "y = Conv<pads = [1, 1]>(x, w)"), preexec_fn=cap)


def test_constants_share_one_budget():
    """Each bias takes 2^23 steps, which alone is within the limit."""
    body = FOUR + splat("w", 4, 4, 1, 1) + ints("n", 1 << 21, 4) + "x0 = Relu(x) "
    for i in range(100):
        body += f"e{i} = Expand(p, n) b{i} = ReduceMean<axes = [0], keepdims = 0>(e{i}) c{i} = Conv(x{i}, w, b{i}) "
        body += f"n{i} = BatchNormalization(c{i}, p, p, p, p) x{i + 1} = Tanh(n{i}) "
    report = succeed(*FOLD, save([1, 4, 1, 1], body + "y = Relu(x100)"), preexec_fn=cap).decode()
    assert "conv-bn" in report and "other constants have left" in report and "turned off" not in report


def test_splat_weights_share_one_limit():
    """Each weight stands for 64 MiB. Only the last scale is along the channels, so only that could fold."""
    data, weights, text = "tensor<1x4096x2xf32>", "tensor<4096x4096x1xf32>", ""
    for i in range(17):
        scale, values = ("tensor<2xf32>", "[2.0, 3.0]") if i < 16 else ("tensor<f32>", "2.0")
        text += f"""%w{i} = nn.constant dense<0.5> : {weights}
        %s{i} = nn.constant dense<{values}> : {scale}
        %c{i} = nn.conv %x{i}, %w{i} : ({data}, {weights}) -> {data}
        %x{i + 1} = nn.mul %c{i}, %s{i} : ({data}, {scale}) -> {data}\n"""
    path = write(f"func.func @main(%x0: {data}) -> {data} {{ {text} return %x17 : {data} }}")
    assert succeed("nn-opt", "--nn-fuse-binary", path, preexec_fn=cap).count(b"nn.mul") == 17


def test_large_constants_share_one_limit():
    net = Net()
    x, mask = net.input(1, 1024, 1024), net.weights(1024, 1024)
    outputs = [net.node("Mul", x, mask) for _ in range(8)]
    onnx.save(net.model(*outputs, net.node("Mul", net.node("Mul", x, mask), mask)), "m.onnx")
    succeed(*FOLD, "m.onnx", "-o", "m.onnx", "--only=binary", preexec_fn=cap)
    assert len(onnx.load("m.onnx").graph.node) == 10


def test_wide_graphs(tmp_path):
    net = Net()
    x = net.conv(net.input(1, 3, 2, 2), 2, 1)
    parts = [net.conv(net.norm(x), 1, 1) for _ in range(300)]
    stuck = net.norm(net.node("Tanh", x))
    y = net.conv(net.node("Concat", stuck, *parts, axis=1), 3, 1)
    operators, report = fold_and_compare(net, [y], tmp_path)
    assert operators["BatchNormalization"] == 1
    assert "more operands than the limit of 256" in str(report)


def test_a_huge_sum_merges_around_a_misfit(tmp_path):
    net = Net()
    x = net.input(1, 3, 4, 4)
    total = net.conv(x, 2, 3, dilations=[50, 50], pads=[50] * 4)
    for _ in range(70):
        total = net.node("Add", total, net.conv(x, 2, 3, pads=[1] * 4))
    assert fold_and_compare(net, [total], tmp_path)[0] == {"Conv": 2, "Add": 1}


def test_low_rank_updates_are_computed_before_the_run():
    net = Net()
    x = net.input(1, 1024)
    for _ in range(2):
        update = net.node("MatMul", net.weights(1024, 20), net.weights(20, 1024))
        x = net.node("MatMul", x, net.node("Add", net.weights(1024, 1024), update))
    onnx.save(net.model(x), "m.onnx")
    lowered = succeed(
        "nn-opt",
        "--convert-nn-to-linalg",
        "--mlir-elide-resource-strings-if-larger=8",
        input=succeed("nn-translate", "--import-onnx", "--emit-bytecode", "m.onnx"),
    )
    assert lowered.count(b"linalg.matmul") == 2


def test_a_long_range_is_computed():
    body = "a = Constant<value_int = 3>() b = Constant<value_int = 700001>() y = Range(a, b, a)"
    succeed(*RUN, save([1], body), "--output=y.npy")
    assert np.array_equal(np.load("y.npy"), np.arange(3, 700001, 3))


@needs_plain_build
@pytest.mark.parametrize("command", [["nn-opt"], ["nn-translate", "--export-onnx"], RUN, COMPILE])
@pytest.mark.parametrize(
    "text",
    ["module {\n" * 50000 + "}\n" * 50000, "module attributes {a.b = " + "[" * 500000, "!a = " + "tuple<" * 500000],
    ids=["regions", "attributes", "types"],
)
def test_nested_brackets(command, text):
    assert "m.mlir: error: the IR is nested too deeply" in refuse(*command, write(text), preexec_fn=cap)
    assert os.listdir() == ["m.mlir"]


def test_a_crash_that_the_input_did_not_cause_is_reported_as_a_bug():
    os.mkfifo("m.mlir")
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    with subprocess.Popen([BIN / "nn-opt", "m.mlir"], stderr=subprocess.PIPE, env=environment) as process:
        with open("m.mlir", "w"):
            process.send_signal(signal.SIGSEGV)
        assert b"This is a bug in nn-mlir" in process.communicate()[1]
    assert process.returncode == -signal.SIGSEGV


@pytest.mark.parametrize("command", [["nn-opt"], RUN])
def test_a_typo_that_crashes_a_parser_of_mlir(command):
    op = f"linalg.transpose ins(%x : {VECTOR}) outs(%x : {VECTOR}) permutation = [x]"
    message = refuse(*command, write(f"func.func @main(%x: {VECTOR}) {{\n%0 = {op}\nreturn }}"))
    assert "m.mlir" in message and "error" in message and "Stack dump" not in message


def test_deep_attributes_that_fit_the_stack():
    deep = "[" * 500 + "]" * 500
    assert deep.encode() in succeed("nn-opt", write(f"module attributes {{a.deep = {deep}}} {{}}"))


@needs_plain_build
def test_nested_aliases():
    text = "#a0 = [1]\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(200000))
    message = refuse("nn-opt", write(text + "module attributes {a.b = #a200000} {}"), "-o", "out", preexec_fn=cap)
    assert "m.mlir: error: the IR is nested too deeply" in message
    assert os.listdir() == ["m.mlir"]


@pytest.mark.parametrize(("depth", "calls", "words"), [(257, 1, "limit of 256"), (40, 2, "limit of 2^20 ops")])
def test_nested_calls(depth, calls, words):
    text = f"func.func private @f0(%x: {VECTOR}) -> {VECTOR} {{ return %x : {VECTOR} }}\n"
    for i in range(depth):
        text += f"func.func {'private' * (i + 1 < depth)} @f{i + 1}(%0: {VECTOR}) -> {VECTOR} {{\n"
        text += "".join(f"%{j + 1} = call @f{i}(%{j}) : ({VECTOR}) -> {VECTOR}\n" for j in range(calls))
        text += f"return %{calls} : {VECTOR} }}\n"
    assert words in refuse(*COMPILE, write(text), preexec_fn=cap)


@pytest.mark.parametrize(("shape", "words"), [((1 << 39,), "holds 0 bytes"), ((1 << 39, 1 << 39), "too large")])
def test_npy_header_without_data(shape, words):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array_header_2_0(file, {"descr": "<f4", "fortran_order": True, "shape": shape})
    assert words in refuse(*RUN, save([4], "y = Relu(x)"), "--input=x.npy", preexec_fn=cap)


@needs_plain_build
def test_many_threads_fit():
    assert b"y: float32 4" in succeed("nn-run", save([4], "y = Relu(x)"), "--threads=600", preexec_fn=cap)
