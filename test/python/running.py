"""Runs models through nn-run."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

BIN = Path(os.environ.get("NN_BIN", "build/bin")).resolve()

needs_codegen = pytest.mark.skipif(not (BIN / "nn-run").exists(), reason="needs the code generator")
needs_onnx = pytest.mark.skipif(not (BIN / "nn-translate").exists(), reason="needs the ONNX reader")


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
