"""The C interface of a compiled model, as a program or a service uses it. test/Runtime has the runtime alone."""

import ctypes
import os
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from library import CallError, Model, Tensor, compile_model
from linalg_text import Function
from running import configured, needs_codegen, needs_onnx, nn_run, tool

pytestmark = needs_codegen

RANDOM = np.random.default_rng(0)
X, W = (RANDOM.integers(-2, 3, shape).astype(np.float32) for shape in [(96, 80), (80, 80)])
FLAG = np.array(True)
LAYERS = """!x = tensor<96x80xf32>
!w = tensor<80x80xf32>
func.func @main(%x: !x {nn.name = "x"}, %w: !w {nn.name = "w\\1B\\FF"}, %flag: tensor<i1>, %none: tensor<0xui8>)
    -> (!x {nn.name = "y"}, tensor<i1>, tensor<0xui8>) attributes {nn.metadata = {"a\\22" = "b\\0A"}} {
  %a = nn.matmul %x, %w : (!x, !w) -> !x
  %b = nn.matmul %a, %w : (!x, !w) -> !x
  return %b, %flag, %none : !x, tensor<i1>, tensor<0xui8>
}"""
ARGUMENTS = X, W, FLAG, np.zeros(0, np.uint8)


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    source = tmp_path_factory.mktemp("interface") / "layers.mlir"
    source.write_text(LAYERS)
    return compile_model(source, threads=3)


def check(model):
    y, flag, none = model(*ARGUMENTS)
    assert np.array_equal(y, X @ W @ W) and flag.shape == () and flag and none.shape == (0,)
    assert model.error() == ""


def test_signature(layers):
    assert layers.signature["inputs"] == [
        {"name": "x", "type": 1, "dtype": "float32", "shape": [96, 80]},
        {"name": "w\x1b\ufffd", "type": 1, "dtype": "float32", "shape": [80, 80]},
        {"name": "input2", "type": 9, "dtype": "bool", "shape": []},
        {"name": "input3", "type": 2, "dtype": "uint8", "shape": [0]},
    ]
    assert [output["name"] for output in layers.signature["outputs"]] == ["y", "output1", "output2"]
    assert layers.signature["metadata"] == {'a"': "b\n"}


@pytest.mark.parametrize(
    ("index", "fields", "message"),
    [
        (0, {"type": 7}, "input 'x' has type 7 (int64), but must have type 1 (float32)"),
        (0, {"type": -1}, "input 'x' has type -1, but must have type 1 (float32)"),
        (0, {"rank": 1 << 30}, "input 'x' has rank 1073741824, but must have rank 2"),
        (2, {"rank": -1}, "input 'input2' has rank -1, but must have rank 0"),
        (0, {"shape": None}, "the shape of input 'x' is a null pointer"),
        (0, {"shape": (ctypes.c_int64 * 2)(96, 81)}, "input 'x' is 96x81, but dimension 1 must be 80"),
        (1, {"data": None}, r"input 'w\x1b\xff' is a null pointer"),
    ],
)
def test_a_wrong_input_leaves_the_handle_usable(layers, index, fields, message):
    tensors = [Tensor.of(array) for array in ARGUMENTS]
    for name, value in fields.items():
        setattr(tensors[index], name, value)
    with pytest.raises(CallError, match=f"^{re.escape(message)}$"):
        layers.call(*tensors)
    check(layers)


def test_null_pointers(layers):
    inputs, outputs = (Tensor * 4)(*map(Tensor.of, ARGUMENTS)), (Tensor * 3)()
    call, run = layers.function("call"), layers.function("run")
    assert call(None, inputs, outputs) and run(None, None, None)
    assert layers.function("error", ctypes.c_char_p)(None) == b"the handle is null"
    assert call(layers.handle, None, outputs) and layers.error() == "input 'x' is a null pointer"
    assert call(layers.handle, inputs, None) and layers.error() == "output 'y' is a null pointer"
    assert run(layers.handle, None, None) and layers.error() == "input 'x' is a null pointer"
    # A scalar needs no shape, and an empty tensor no data.
    inputs[2].shape = inputs[3].data = None
    assert call(layers.handle, inputs, outputs) == 0
    assert not layers.function("create", ctypes.c_void_p)(-1)
    layers.function("destroy", None)(None)


def test_an_output_may_be_the_next_input(layers):
    tensors = [Tensor.of(array) for array in (X, np.roll(np.eye(80, dtype=np.float32), 1, 1), *ARGUMENTS[2:])]
    for _ in range(3):
        tensors[0] = layers.call(*tensors)[0]
    assert np.array_equal(tensors[0].copy(), np.roll(X, 6, 1))


def test_runs_on_one_handle_take_turns(layers):
    model = Model(layers.path, threads=2, guards=False)

    def run(factor):
        inputs, outputs = [X * np.float32(factor), W, FLAG, X], [np.empty_like(X), FLAG.copy(), X]
        tables = [(ctypes.c_void_p * 4)(*(array.ctypes.data for array in side)) for side in (inputs, outputs)]
        assert model.function("run")(model.handle, *tables) == 0
        return outputs[0] / factor

    with ThreadPoolExecutor(4) as pool:
        assert (np.array([*pool.map(run, range(1, 100))]) == X @ W @ W).all()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_of_fork_runs_the_model(layers):
    check(layers)
    expected = X @ W @ W
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = not np.array_equal(layers(*ARGUMENTS)[0], expected) or len(os.listdir("/proc/self/task")) != 3
            layers.close()
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_only_the_c_library_is_needed(layers):
    dynamic = subprocess.check_output(["readelf", "-d", layers.path], text=True)
    assert {*re.findall(r"Shared library: \[(\w+)", dynamic)} <= {"libc", "libm", "libpthread"}


CALLER = """#include "%(name)s.h"
float %(name)s(void) {
  float x[] = {1, 2, 3}, y;
  int64_t shape[] = {3};
  nn_tensor in = {x, shape, 1, 1}, out;
  nn_model *model = nn_model_create(2);
  y = !model || nn_model_call(model, &in, &out) ? -1 : ((float *)out.data)[2];
  nn_model_destroy(model);
  return y;
}"""
MAIN = '#include <stdio.h>\nfloat a(void), b(void);\nint main(void) { printf("%g %g", a(), b()); }'


def compile_unary(name, op, suffix, *flags):
    t = "tensor<3xf32>"
    text = f"func.func @main(%x: {t}) -> {t} {{ %y = arith.{op} %x, %x : {t} return %y : {t} }}"
    assert tool("nn-compile", "-", "-o", name + suffix, *flags, input=text).returncode == 0
    with open(f"{name}.c", "w") as file:
        file.write(CALLER % {"name": name})


@pytest.mark.parametrize("suffix", [".so", ".o"])
def test_two_models_without_names_run_their_own_code(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    compile_unary("a", "addf", suffix)
    compile_unary("b", "mulf", suffix)
    (tmp_path / "main.c").write_text(MAIN)
    build = f"cc -std=c99 -Wall -Werror main.c a.c b.c a{suffix} b{suffix} -lm -pthread -Wl,-rpath,{tmp_path}"
    subprocess.run(build.split(), check=True)
    assert subprocess.check_output("./a.out") == b"6 9"
    if suffix == ".o":
        both = subprocess.run(["cc", "-fsyntax-only", "-include", "a.h", "b.c"], capture_output=True, text=True)
        assert both.returncode and "--name" in both.stderr
        return
    first, second = Model(tmp_path / "a.so"), Model(tmp_path / "b.so")
    assert second.function("call")(first.handle, None, None)
    assert first.error() == "the handle belongs to another model"
    # A library can be replaced under its program.
    compile_unary("b", "subf", suffix)
    assert subprocess.check_output("./a.out") == b"6 0"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_other_processors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(MAIN.replace("b()", "0.0"))
    for cpu, compiler, emulator, printed in [
        ("avx2", "cc", ["qemu-x86_64", "-cpu", "qemu64"], b"-1 0"),
        ("avx512", "cc", ["qemu-x86_64", "-cpu", "Haswell"], b"-1 0"),
        ("neon", "aarch64-linux-gnu-gcc", ["qemu-aarch64"], b"6 0"),
    ]:
        compile_unary("a", "addf", ".o", f"--cpu={cpu}")
        subprocess.run([compiler, "-static", "main.c", "a.c", "a.o", "-lm"], check=True)
        assert subprocess.check_output([*emulator, "a.out"], stderr=subprocess.DEVNULL) == printed


@pytest.mark.skipif(not configured("NN_ENABLE_LLD", True), reason="NN_ENABLE_LLD is off")
def test_no_toolchain_is_needed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "100%").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.setenv("TMPDIR", "100%")
        compile_unary("a", "addf", ".so", "--cpu=neon")
        compile_unary("b", "mulf", ".so")
    assert not os.listdir("100%")
    assert b"Linker: " in (tmp_path / "b.so").read_bytes()
    assert Model(tmp_path / "b.so")(np.float32([1, 2, 3]))[0].tolist() == [1, 4, 9]
    (tmp_path / "main.c").write_text(MAIN.replace("b()", "0.0"))
    subprocess.run(["aarch64-linux-gnu-gcc", "main.c", "a.c", "a.so", f"-Wl,-rpath,{tmp_path}"], check=True)
    assert subprocess.check_output(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "a.out"]) == b"6 0"


def test_code_that_needs_libgcc_gets_a_c_compiler(tmp_path):
    f = Function()
    body = "%w = arith.fptosi %a : f32 to i128\n%v = arith.muli %w, %w : i128\n%r = arith.sitofp %v : i128 to f32"
    f.results = [f.map(body, f.input(1))]
    (tmp_path / "m.mlir").write_text(f.text())
    assert compile_model(tmp_path / "m.mlir")(np.float32([2**40]))[0] == 2.0**80


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_narrow_floats_without_instructions_for_them(tmp_path):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        exact = np.sort(halves.astype(np.float64))
        ties = np.append((exact[1:] + exact[:-1]) / 2, [65520, -65520, 1e-300, 1e300])
        doubles = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
        floats = doubles.astype(np.float32)
        expected = [halves.astype(np.float32), floats.astype(np.float16), doubles.astype(np.float16)]
    h, n = f"tensor<{halves.size}x", f"tensor<{doubles.size}x"
    (tmp_path / "m.mlir").write_text(f"""func.func @main(%h: {h}f16>, %f: {n}f32>, %d: {n}f64>, %t: tensor<2xf64>)
        -> ({h}f32>, {n}f16>, {n}f16>, tensor<2xbf16>) {{
      %0 = arith.extf %h : {h}f16> to {h}f32>
      %1 = arith.truncf %f : {n}f32> to {n}f16>
      %2 = arith.truncf %d : {n}f64> to {n}f16>
      %3 = arith.truncf %t : tensor<2xf64> to tensor<2xbf16>
      return %0, %1, %2, %3 : {h}f32>, {n}f16>, {n}f16>, tensor<2xbf16>
    }}""")
    model = compile_model(tmp_path / "m.mlir", "--cpu=x86-64")
    *results, brain = model(halves, floats, doubles, 1 + 2.0**-8 + np.array([0, 2.0**-40]))
    for got, want in zip(results, expected, strict=True):
        assert np.array_equal(got, want, equal_nan=True) and np.array_equal(np.signbit(got), np.signbit(want))
    assert brain.view(np.uint16).tolist() == [0x3F80, 0x3F81]


@needs_onnx
def test_every_type_has_its_onnx_number(tmp_path):
    names = ["float", "uint8", "int8", "uint16", "int16", "int32", "int64", "bool", "float16", "double", "uint32"]
    names += ["uint64", "bfloat16"]
    inputs, outputs = (", ".join(f"{name}[2] {side}_{name}" for name in names) for side in "xy")
    body = " ".join(f"y_{name} = Identity(x_{name})" for name in names)
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g ({inputs}) => ({outputs}) {{ {body} }}')
    onnx.helper.set_model_props(model, {"labels": "猫\ndog", "": "nameless"})
    onnx.save(model, tmp_path / "m.onnx")
    compiled = compile_model(tmp_path / "m.onnx")
    numbers = [value.type.tensor_type.elem_type for value in model.graph.input]
    for side in "inputs", "outputs":
        assert [tensor["type"] for tensor in compiled.signature[side]] == numbers
    assert compiled.signature["metadata"] == {"labels": "猫\ndog"}
    arrays = [np.array([1, 0], onnx.helper.tensor_dtype_to_np_dtype(number)) for number in numbers[:-1]]
    arrays.append(np.uint16([0x3F80, 0xC000]).view("V2"))
    for got, want in zip(compiled(*arrays), arrays, strict=True):
        assert got.dtype == want.dtype and got.tobytes() == want.tobytes()


@needs_onnx
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
def test_one_library_for_many_processors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, weights = (RANDOM.integers(-9, 9, shape).astype(np.float32) for shape in [(8192, 32), (32, 70)])
    graph = "g (int64[5] x) => (float[5, 70] y) { e = Gather(table, x) y = MatMul(e, w) }"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, [table, weights], ["table", "w"]))
    onnx.save(model, "m.onnx")
    x = np.int64([8191, 0, 77, 4000, 77])
    expected = table[x] @ weights
    compiled = compile_model(tmp_path / "m.onnx", "--cpu=avx2,x86-64,avx512")
    assert np.array_equal(compiled(x)[0], expected)
    assert np.array_equal(nn_run(tmp_path / "m.onnx", [x], 1, "--cpu=x86-64,avx512")[0], expected)
    assert table.nbytes < compiled.path.stat().st_size < 1.2 * table.nbytes

    subprocess.run(["cc", Path(__file__).parents[1] / "Target/Object/Inputs/pipe.c", compiled.path], check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    for cpu, has_fma in ("qemu64", False), ("Haswell", True):
        command = f"qemu-x86_64 -cpu {cpu} -d in_asm -D log a.out 1 {x.nbytes} {expected.nbytes}".split()
        assert subprocess.check_output(command, input=x.tobytes(), stderr=subprocess.DEVNULL) == expected.tobytes()
        assert ("vfmadd" in Path("log").read_text()) == has_fma

    for cpus, words in [
        ("avx2,neon", "only for x86-64"),
        ("avx2,haswell", "'avx2' and 'haswell' have the same instructions"),
        ("avx2,", "has an empty name"),
    ]:
        result = tool("nn-compile", "m.onnx", "-o", "m.o", f"--cpu={cpus}")
        assert result.returncode == 1 and words in result.stderr
