"""The folds across the graph, on seeded random graphs of nn ops.

NN_GRAPHS=5000, or a range such as 40:41, chooses the seeds. A failure names its function, @seedN.
"""

import pytest
from random_nn_graphs import Graph
from running import seeds, tool


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    path = tmp_path_factory.mktemp("graphs") / "graphs.mlir"
    path.write_text("".join(Graph(seed).function(f"seed{seed}") for seed in seeds("NN_GRAPHS", 400)))
    return path


@pytest.mark.parametrize("passes", ["nn-fuse", "nn-propagate-affine", "nn-merge-branches"])
def test_results_stay(graphs, passes):
    result = tool("nn-compare", graphs, f"--passes={passes}")
    assert result.returncode == 0, result.stderr


def test_less_work_and_nothing_left_for_a_second_run(graphs):
    once = tool("nn-opt", graphs, "--nn-fuse")
    assert once.returncode == 0, once.stderr
    for op in "nn.batch_norm", "nn.conv":
        assert once.stdout.count(op) < graphs.read_text().count(op)
    twice = tool("nn-opt", "--nn-fuse", input=once.stdout)
    functions = zip(once.stdout.split("func.func"), twice.stdout.split("func.func"), strict=True)
    assert not [first.split("(")[0] for first, second in functions if first != second]
