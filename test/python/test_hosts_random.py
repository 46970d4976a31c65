"""Random graphs in linalg and TOSA keep their results."""

import os

import pytest
from host_cases import build_all, fused, image
from host_text import RELU, TOSA_TO_LINALG, Linalg, Tosa


def grow(f):
    """A random graph of layers that keep the image's size."""
    values = [image(f)]

    def pick():
        return values[max(0, len(values) - f.random.geometric(0.6))]

    def alike(x):
        others = [y for y in values if y.shape == x.shape]
        return others[f.random.integers(len(others))]

    def arithmetic(x):
        axis = f.random.choice([3, 3, 3, 2])
        return f.binary(f.random.choice(["add", "sub", "mul"]), x, f.along(x, axis, f.random.random() < 0.7))

    layers = [
        lambda x: f.conv(x, int(f.random.choice([3, 4])), int(f.random.choice([1, 3]))),
        lambda x: f.conv(x, x.shape[3]),
        lambda x: f.batch_norm(x, positive=f.random.random() < 0.7),
        lambda x: f.batch_norm(x, positive=True),
        arithmetic,
        f.relu,
        lambda x: f.pool(f.random.choice(["max", "sum"]), x),
        lambda x: f.binary(f.random.choice(["add", "add", "sub", "mul"]), x, alike(x)),
        lambda x: f.slice(f.concat(x, pick()), 2, 3),
    ]
    if isinstance(f, Linalg):
        layers += [
            lambda x: f.conv(pick(), x.shape[3], init=x),
            lambda x: fused(f, RELU.replace("%a", "%q"), y=x, out=alike(x)),
            lambda x: fused(f, "%r = arith.addf %q, %d : f32", alike(x), y=x),
        ]
    for _ in range(f.random.integers(3, 9)):
        values.append(layers[f.random.integers(len(layers))](pick()))
    return f.conv(values[-1], 2)


# For a longer run: NN_HOST_GRAPHS=300 NN_HOST_SEED=1000 pytest test_hosts_random.py
FIRST_SEED = int(os.environ.get("NN_HOST_SEED", "0"))
GRAPHS = {
    f"seed{FIRST_SEED + i}": (Tosa if i % 3 == 0 else Linalg, i % 6 == 1, grow)
    for i in range(int(os.environ.get("NN_HOST_GRAPHS", "30")))
}


@pytest.fixture(scope="module", params=["", TOSA_TO_LINALG], ids=["as_written", "lowered"])
def graphs(request):
    """Lowered, the TOSA graphs show linalg as MLIR itself spells it."""
    return build_all(GRAPHS, FIRST_SEED, request.param)


@pytest.mark.parametrize("name", GRAPHS)
def test_random_graph(graphs, name):
    graphs[name].check_results()


def test_random_graphs_do_fold(graphs):
    assert sum(folded.after != folded.before for folded in graphs.values()) > len(graphs) / 2
