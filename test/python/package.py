"""The package nn_mlir of the build under test, and a model for it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from onnx_support import Net
from running import BIN, configured

if not configured("NN_ENABLE_PYTHON", False):
    pytest.skip("NN_ENABLE_PYTHON is off", allow_module_level=True)
FOLDER = BIN.parent / "python"
sys.path.insert(0, str(FOLDER))

import nn_mlir as nn_mlir  # noqa: E402


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Each test has its own, and runs in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("NN_CACHE_MB", raising=False)
    return tmp_path / "cache"


def make_model(seed=0, dynamic=True):
    """From x, which is batch x 3 x height x 7, to the outputs y and mean."""
    net = Net(seed)
    x = net.input(2, 3, 6, 7, names=["batch", None, "height"] if dynamic else [], name="x")
    y = net.node("Relu", net.norm(net.conv(x, 5, pads=[1] * 4)))
    net.graph.node[-1].output[0] = y = net.declare(net.shape(y), "y")
    mean = net.node("GlobalAveragePool", y)
    net.graph.node[-1].output[0] = net.declare(net.shape(mean), "mean")
    return net.model("y", "mean")


def make_image(batch=2, height=6):
    return np.random.default_rng([batch, height]).normal(size=(batch, 3, height, 7)).astype(np.float32)


def assert_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-5, strict=True)


def start_python(code, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
    return subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(FOLDER)}, **settings)


def run_python(code):
    """What it prints. It must end well, and without a message."""
    process = start_python(code)
    output, log = process.communicate(timeout=120)
    assert (process.returncode, log) == (0, "")
    return output
