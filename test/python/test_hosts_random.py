"""Random graphs in linalg, TOSA and StableHLO keep their results."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from host_text import RELU, Linalg, Tosa
from jax_graphs import Jax, fold_and_compare, list_ops, write
from running import BIN

IMAGE = (2, 5, 6, 3)
FOLD_AND_RUN = Path(__file__).parents[1] / "Hosts" / "Inputs" / "fold-and-run.py"


def fused(f, tail, y, *others, **options):
    """One op in which a scale and a shift of `y` give %q, of which `tail` makes %r."""
    body = "%p = arith.mulf %a, %b : f32\n %q = arith.addf %p, %c : f32\n" + tail
    return f.generic(body, y, f.along(y, 3), f.along(y, 3), *others, **options)


def grow(f):
    """A random graph of layers that keep the image's size."""
    values = [f.input(*IMAGE)]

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
            lambda x: fused(f, RELU.replace("%a", "%q"), x, out=alike(x)),
            lambda x: fused(f, "%r = arith.addf %q, %d : f32", x, alike(x)),
        ]
    if isinstance(f, Jax):
        layers += [
            lambda x: f.norm_op(x, positive=f.random.random() < 0.7),
            lambda x: f.conv(x, x.shape[3], 3, groups=x.shape[3], rhs_dilation=(1, 2)),
            lambda x: f.dense(x, 4),
            lambda x: x / f.along(x, 3),
            lambda x: x - x.mean((1, 2), keepdims=True),
            lambda x: f.in_a_call(layers[f.random.integers(7)], x),
        ]
    for _ in range(f.random.integers(3, 9)):
        values.append(layers[f.random.integers(len(layers))](pick()))
    return f.conv(values[-1], 2)


# For a longer run: NN_HOST_GRAPHS=300 NN_HOST_SEED=1000 pytest test_hosts_random.py
FIRST_SEED = int(os.environ.get("NN_HOST_SEED", "0"))
GRAPHS = int(os.environ.get("NN_HOST_GRAPHS", "30"))


def write_graph(i):
    f = (Tosa if i % 3 == 0 else Linalg)(FIRST_SEED + i, dynamic=i % 6 == 1)
    return f.write(f"seed{FIRST_SEED + i}", grow(f))


@pytest.mark.parametrize("flags", [[], ["--lower-tosa"]], ids=["as_written", "lowered"])
def test_random_graphs(tmp_path, flags):
    """They run all at once, since starting the tools is what costs."""
    module = tmp_path / "graphs.mlir"
    module.write_text("".join(map(write_graph, range(GRAPHS))))
    # A build with sanitizers has a launcher for mlir-opt.
    llvm = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
    environment = os.environ | {"PATH": os.pathsep.join([str(BIN), llvm, os.environ["PATH"]])}
    command = [sys.executable, FOLD_AND_RUN, BIN.parent / "lib" / "NNPlugin.so", module, *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]
    assert done.stdout.count("@seed") == GRAPHS
    assert done.stdout.count("unchanged") < GRAPHS / 2


def test_random_stablehlo():
    shrunk = 0
    for seed in range(FIRST_SEED, FIRST_SEED + GRAPHS):
        print("seed", seed)
        module = write(lambda f, _: grow(f), IMAGE, seed, dynamic=seed % 4 == 1)
        folded, _ = fold_and_compare(module, IMAGE)
        shrunk += len(list_ops(folded).split()) < len(list_ops(module).split())
    assert shrunk > GRAPHS / 3
