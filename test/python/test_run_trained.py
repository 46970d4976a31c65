"""Random graphs with trained-like statistics through nn-run, with and without folds, against the original in f64.

NN_TRAINED_MODELS=200, or a range such as 40:41, chooses the models. A failure leaves its model and inputs behind.
"""

import shutil

import numpy as np
import onnx
import pytest
from ml_dtypes import bfloat16
from oracle import Oracle
from random_trained import TrainedNet, join, list_types
from running import needs_codegen, needs_onnx, seeds, tool

GRAPHS = 12  # in each model; the first has a large tensor

pytestmark = [needs_codegen, needs_onnx, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


def check(nets, folder, *flags):
    model, feeds = join(nets)
    # nn-run takes an input that has a default for a constant.
    for default in [tensor for tensor in model.graph.initializer if tensor.name in feeds]:
        model.graph.initializer.remove(default)
    onnx.save(model, folder / "model.onnx")
    for name, value in feeds.items():
        np.save(folder / f"{name}.npy", value.astype(np.float32) if value.dtype == bfloat16 else value)
    arguments = [f"--input={name}={name}.npy" for name in feeds]
    arguments += [f"--output={output.name}={output.name}.out.npy" for output in model.graph.output]
    result = tool("nn-run", "model.onnx", *flags, *arguments, cwd=folder)
    assert result.returncode == 0, result.stderr
    complaints = [
        oracle.complain(name, np.load(folder / f"{name}.out.npy").astype(oracle.net.dtype))
        for oracle in map(Oracle, nets)
        for name in oracle.net.outputs
    ]
    assert not any(complaints), "\n".join([*filter(None, complaints), str(folder)])
    shutil.rmtree(folder)


@pytest.mark.parametrize("flags", [[], ["--no-fuse"]], ids=["folded", "unfolded"])
@pytest.mark.parametrize("index", seeds("NN_TRAINED_MODELS", 4))
def test_model(index, flags, tmp_path):
    opset, first = (22, 17, 13)[index % 3], index * GRAPHS
    nets = [TrainedNet(first, opset, [np.float16 if index % 4 == 3 else np.float32], large=True)]
    nets += [TrainedNet(seed, opset, list_types(opset)) for seed in range(first + 1, first + GRAPHS)]
    check(nets, tmp_path, f"--threads={1 + index % 3}", *flags)


def test_large_tensors(tmp_path):
    """Few of them need a careful sum, so there are many."""
    check([TrainedNet(seed, 17, [np.float32], large=True) for seed in range(1, 11)], tmp_path)
