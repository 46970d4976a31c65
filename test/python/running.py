"""Runs models through nn-run."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

BIN = Path(os.environ.get("NN_BIN", "build/bin")).resolve()
# The passes between the conversion to the cpu dialect and the choice of schedules.
FUSION = [
    "--cpu-find-attention",
    "--cpu-forward-keys",
    "--cpu-prepare-dot-products",
    "--cpu-merge-taps",
    "--cpu-fuse",
    "--cpu-combine-quantizers",
    "--cpu-elide-copies",
    "--cpu-pad-rows",
    "--cpu-split-reductions",
    "--cpu-mark-sparse-inputs",
]


def configured(option, default):
    """A CMake option of the build under test. Installed tools have no cache, and are held to the default."""
    cache = BIN.parent / "CMakeCache.txt"
    setting = re.search(rf"^{option}:\w+=(.*)$", cache.read_text() if cache.exists() else "", re.MULTILINE)
    return setting[1].upper() in ("1", "ON", "TRUE", "YES", "Y") if setting else default


# Only the configuration leaves a test out. A tool or a data file that is missing fails it.
needs_codegen = pytest.mark.skipif(not configured("NN_ENABLE_CODEGEN", True), reason="NN_ENABLE_CODEGEN is off")
needs_onnx = pytest.mark.skipif(not configured("NN_ENABLE_ONNX", True), reason="NN_ENABLE_ONNX is off")


def tool(name, *arguments, **options):
    return subprocess.run([BIN / name, *map(str, arguments)], capture_output=True, text=True, **options)


def nn_run(model, inputs, output_count, *flags):
    """The model's outputs. The .npy files go beside it."""
    arguments = list(flags)
    for index, value in enumerate(inputs):
        np.save(model.with_suffix(f".in{index}.npy"), value)
        arguments += ["--input", model.with_suffix(f".in{index}.npy")]
    outputs = [model.with_suffix(f".out{index}.npy") for index in range(output_count)]
    result = tool("nn-run", model, *arguments, *(f"--output={path}" for path in outputs))
    assert result.returncode == 0, f"{model}: {result.stderr}"
    return [np.load(path) for path in outputs]


def seeds(variable, default):
    """From the environment, as COUNT or FIRST:END."""
    return range(*map(int, os.environ.get(variable, str(default)).split(":")))
