"""Runs the check of the layers on a small project that has some of our folders."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "utils" / "lint" / "check_layers.py"
FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(small C)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        add_library(Engine lib/Fold/Engine/Engine.c)
        add_library(Dialect lib/Dialect/Ops.c)
        add_library(Reader lib/Target/ONNX/Reader.c)
        add_library(Driver lib/Driver/Driver.c)
        add_library(Forwarder INTERFACE)
        target_link_libraries(Dialect PUBLIC Engine)
        target_link_libraries(Reader PRIVATE Dialect protobuf)
        target_link_libraries(Driver PUBLIC Reader)
        target_link_libraries(Forwarder INTERFACE Driver)
    """,
    "include/nn/Dialect/Ops.h": "",
    "include/nn/Dialect/Ops.td": 'include "nn/Interfaces/Interfaces.td"',
    "include/nn/Interfaces/Interfaces.td": 'include "mlir/IR/OpBase.td"',
    "include/nn/Target/ONNX.h": '#include "nn/Dialect/Ops.h"',
    "lib/Dialect/Ops.c": '#include "nn/Dialect/Ops.h.inc"',
    "lib/Driver/Driver.c": '#include "nn/Target/ONNX.h"',
    "lib/Fold/Engine/Engine.c": "#include <math.h>",
    "lib/Hosts/Tosa/Tosa.h": "",
    "lib/Target/ONNX/Model.h": "#include <onnx/onnx_pb.h>",
    "lib/Target/ONNX/Reader.c": '#include "Target/ONNX/Model.h"',
}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    """Checks the project with one more line in one file, and returns the errors."""
    root = tmp_path_factory.mktemp("layers")

    def write(name, text):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")

    def run(name, line):
        write(name, FILES.get(name, "") + "\n" + line)
        result = subprocess.run(
            [sys.executable, SCRIPT, root / "build", "--root", root], capture_output=True, text=True
        )
        write(name, FILES[name]) if name in FILES else (root / name).unlink()
        assert result.returncode == (1 if result.stderr else 0)
        return result.stderr.splitlines()

    for name, text in FILES.items():
        write(name, text)
    subprocess.run(["cmake", "-G", "Ninja", "-S", root, "-B", root / "build"], check=True, capture_output=True)
    return run


def test_the_order_is_kept(check):
    assert check("lib/Driver/Driver.c", '#include "Hosts/Tosa/Tosa.h"') == []


@pytest.mark.parametrize(
    ("file", "line", "error"),
    [
        ("lib/Fold/Engine/Engine.c", '#include "nn/Dialect/Ops.h"', "Fold/Engine may not include nn/Dialect/Ops.h"),
        ("lib/Fold/Engine/Engine.c", "#include <nn/Dialect/Ops.h.inc>", "which is in Dialect"),
        ("lib/Fold/Engine/Engine.c", '#include "mlir/Dialect/Tosa/IR/TosaOps.h"', "may know no dialect"),
        ("lib/Dialect/Ops.c", '#include "nn/Target/ONNX.h"', "which is in Target/ONNX"),
        ("lib/Dialect/Ops.c", '#include "../Hosts/Tosa/Tosa.h"', "which is in Hosts/Tosa"),
        ("lib/Hosts/Linalg/Linalg.h", '#include "Hosts/Tosa/Tosa.h"', "Hosts/Linalg may not include"),
        ("include/nn/Interfaces/Interfaces.td", 'include "nn/Dialect/Ops.td"', "Interfaces may not include"),
        ("lib/Driver/Driver.c", "#include <google/protobuf/message.h>", "brings in protobuf"),
        ("lib/Driver/Driver.c", '#include "Target/ONNX/Model.h"', "brings in protobuf"),
    ],
)
def test_a_bad_include(check, file, line, error):
    [found] = check(file, line)
    assert found.startswith(f"error: {file}:2: ")
    assert error in found


@pytest.mark.parametrize("file", ["lib/New/New.h", "lib/Hosts/New/New.h", "include/nn/New/New.h"])
def test_a_folder_that_is_not_in_the_table(check, file):
    assert check(file, "") == [f"error: {file}: its folder is not in the table of layers"]


@pytest.mark.parametrize(
    ("link", "error"),
    [
        ("Engine PUBLIC Dialect", "Engine, in Fold/Engine, may not link Dialect, which is in Dialect"),
        ("Dialect INTERFACE Driver", "Dialect, in Dialect, may not link Driver, which is in Driver"),
        ("Dialect PRIVATE Forwarder", "Dialect, in Dialect, may not link Driver, which is in Driver"),
        ("Dialect PRIVATE $<$<BOOL:ON>:Reader>", "Dialect, in Dialect, may not link Reader, which is in Target/ONNX"),
        ("Driver PRIVATE onnx_proto", "Driver links onnx_proto, but only Target/ONNX may see protobuf"),
    ],
)
def test_a_bad_link(check, link, error):
    assert check("CMakeLists.txt", f"target_link_libraries({link})") == [f"error: {error}"]
