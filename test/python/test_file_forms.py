"""Files as people have them give what the clean ones do, in every tool."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_support import Net, needs_onnx, refuse, succeed
from running import needs_codegen

pytestmark = [needs_onnx, needs_codegen]

ODD = "-1 modèle 'a' \"b\" 100%, $x=\\"
# Each reads IN and writes OUT.
READ_ONNX = ["nn-fold IN -o OUT --single-file", "nn-translate --import-onnx IN -o OUT"]
READ_MLIR = ["nn-opt --nn-fuse IN -o OUT", "nn-translate --export-onnx --single-file IN -o OUT"]
READ_BOTH = ["nn-run IN --threads=1 --input=x.npy --output OUT", "nn-compile IN -o OUT"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir(ODD)
    monkeypatch.setenv("TMPDIR", str(tmp_path / ODD))
    net = Net()
    model = net.model(net.norm(net.conv(net.input(1, 12, 2, 3, name="x"), 8, 1)))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="é w.bin", size_threshold=0)
    np.save("x.npy", net.feeds["x"])


def run(command, source, target="out.o", **settings):
    """What `command` writes."""
    printed = succeed(*({"IN": source, "OUT": target}.get(word, word) for word in command.split()), **settings)
    return printed if target == "-" else read(target)


def read(path):
    with open(path, "rb") as file:
        return file.read()


@pytest.mark.parametrize("command", READ_ONNX + READ_BOTH)
def test_onnx(command):
    clean = run(command, "m.onnx")
    os.makedirs("cache/blobs")
    os.makedirs(f"cache/snapshots/{ODD}")
    for name, link, digest in ("m.onnx", "M.ONNX", "1f3a"), ("é w.bin", "é w.bin", "9c0d"):
        shutil.copy(name, f"cache/blobs/{digest}")
        os.symlink(f"../../blobs/{digest}", f"cache/snapshots/{ODD}/{link}")
    assert run(command, f"cache/snapshots/{ODD}/M.ONNX", f"{ODD}/{'long' * 55}{ODD}.o") == clean
    assert run(command, "-", "out.o" if "compile" in command else "-", input=read("m.onnx")) == clean


@pytest.mark.parametrize("command", READ_MLIR + READ_BOTH)
def test_mlir(command):
    text = "// café {{\n" + run(READ_ONNX[1], "m.onnx", "m.mlir").decode()
    clean = run(command, "m.mlir")
    windows = text.replace("\n", "\r\n")
    with open(f"{ODD}/M.MLIR", "wb") as file:
        file.write(windows.encode("utf-8-sig"))
    assert run(command, f"./{ODD}/M.MLIR") == clean
    assert run(command, "-", "out.o" if "compile" in command else "-", input=windows.encode("utf-16")) == clean


def test_other_encodings_of_mlir():
    text = "module attributes {a.b = 1} {}\n"
    clean = succeed("nn-opt", input=text.encode())
    assert succeed("nn-opt", input=f"\ufeff{text}".encode("utf-16-be")) == clean
    assert "<stdin>:1:1: error" in refuse("nn-opt", input=text.encode("utf-16")[:-1])


def test_npy():
    x, clean = np.load("x.npy"), run(READ_BOTH[0], "m.onnx")
    for array, version in (np.asfortranarray(x), 2), (x.astype(">f4"), 3), (np.asfortranarray(x.astype(">f4")), 1):
        with open(f"{ODD}.NPY", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        assert succeed("nn-run", "m.onnx", "--threads=1", "--input", f"{ODD}.NPY", "--output=-") == clean
    succeed("nn-fold", "m.onnx", f"--verify-input=x={ODD}.NPY")
    succeed("nn-fold", "m.onnx", "--verify-input=-", input=read(f"{ODD}.NPY"))


@pytest.mark.parametrize("command", ["nn-run m.onnx --input=y.npy", "nn-fold m.onnx --verify-input=y.npy"])
@pytest.mark.parametrize(
    ("dtype", "shape", "words"),
    [
        ("f4", (12, 2), "float32 12x2"),
        (">i8", (1, 12, 2, 3), "int64 1x12x2x3"),
        ("c8", (2, 3), "complex64 2x3"),
        ("f4,i4", (5,), "records 5"),
    ],
)
def test_npy_of_another_type_or_shape(command, dtype, shape, words):
    np.save("y.npy", np.zeros(shape, dtype))
    message = refuse(*command.split())
    assert words in message and "float32 1x12x2x3" in message


def test_libraries_with_odd_and_similar_names():
    net = Net()
    onnx.save(net.model(net.node("Neg", net.input(5))), "five.onnx")
    succeed("nn-compile", "m.onnx", "-o", f"{ODD}.so", "--name=a", "--threads=1")
    succeed("nn-compile", "five.onnx", "-o", "upper.o", "--name=A", "--threads=1")
    assert not any(name.startswith("nn-") for name in os.listdir(ODD))
    os.rename(f"{ODD}.h", "lower.h")
    compiler = shutil.which("cc") or "clang-22"
    for first, second in ("lower.h", "upper.h"), ("upper.h", "lower.h"):
        source = f"""#include "{first}"\n#include "{second}"
        _Static_assert(a_INPUT0_ELEMENTS == 72 && A_INPUT0_ELEMENTS == 5, "");
        int main(void) {{ return !a_create(1) || !A_create(1); }}"""
        command = [compiler, "-Werror", "-I.", "-xc", "-", "-xnone", "upper.o", f"./{ODD}.so", "-o", "main"]
        subprocess.run(command, input=source.encode(), env=os.environ | {"TMPDIR": "."}, check=True)
    subprocess.run(["./main"], env={"LD_LIBRARY_PATH": "."}, check=True)


def test_nn_opt_writes_through_a_link():
    Path("target").write_text("old")
    os.symlink("target", "link")
    succeed("nn-opt", "-o", "link", input=b"module {}")
    assert os.path.islink("link") and b"module" in read("target")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_replaced_file_keeps_its_owner_and_mode():
    Path("out").touch(0o640)
    os.chown("out", 1234, 5678)
    succeed("nn-fold", "m.onnx", "-o", "out")
    status = os.stat("out")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640) and status.st_size > 0


def test_other_users_cannot_read_the_weights_while_they_are_linked():
    os.mkdir("work")
    Path("linker").write_text(f'#!/bin/sh\n{shutil.which("cc") or "clang-22"} "$@" && stat -c %a work/* > modes\n')
    os.chmod("linker", 0o755)
    succeed("nn-compile", "m.onnx", "-o", "m.so", env=os.environ | {"NN_CC": "./linker", "TMPDIR": "work"}, umask=0o022)
    assert set(read("modes").split()) == {b"600", b"700"}
    assert os.stat("m.so").st_mode & 0o044
