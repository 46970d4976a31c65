"""Random ONNX graphs through nn-run, against ONNX Runtime.

NN_RUN_GRAPHS=2000, or a range such as 40:41, chooses the seeds. A failure leaves its model and inputs behind.
"""

import shutil

import numpy as np
import onnx
import pytest
from random_layers import Graph
from running import needs_codegen, needs_onnx, nn_run, seeds

pytestmark = [needs_codegen, needs_onnx]


@pytest.mark.parametrize("seed", seeds("NN_RUN_GRAPHS", 40))
def test_graph(seed, tmp_path):
    graph, path = Graph(seed), tmp_path / f"seed{seed}.onnx"
    onnx.save(graph.model(), path)
    flags = [f"--threads={graph.pick(1, 2, 3)}", *graph.pick([], [], [], ["--no-fuse"])]
    outputs = nn_run(path, [value.data for value in graph.inputs], len(graph.outputs), *flags)
    for want, got in zip(graph.outputs, outputs, strict=True):
        where = f"seed {seed}, output {want.name}: nn-run {path} {' '.join(flags)}"
        assert got.shape == want.shape, where
        error = np.abs(got - want.data).max() / max(1, np.abs(want.data).max())
        assert error <= 1e-4, where
    shutil.rmtree(tmp_path)
