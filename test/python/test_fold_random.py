"""Random graphs through nn-fold, against ONNX Runtime.

pytest runs a quick slice. For a long run, or for one seed:

    python test/python/test_fold_random.py --first 0 --count 20000 --keep failures
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx_support import all_graphs, evaluate, fold, needs_onnx
from random_graphs import make_graph

FLAGS = [(), (), (), (), ("--for-quantization",), ("--skip=merge-branches",), ("--only=propagate-affine",)]


def list_results(model):
    """All but the indices of max pools, where one rounding can decide a tie."""
    return [name for node in model.graph.node for name in node.output[: 1 if node.op_type == "MaxPool" else None]]


def expose(model, names):
    """`model`, with these tensors as further outputs."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return exposed


def measure_noise(model, feeds, expected):
    """How far each output moves when the weights and inputs move by a rounding error."""
    rng, noise = np.random.default_rng(0), [0.0] * len(expected)

    def nudge(values):
        if values.dtype != np.float32 or np.all(values * 2 == np.round(values * 2)):  # bounds and scales of Resize
            return values
        return (values * (1 + 2e-7 * rng.uniform(-1, 1, values.shape))).astype(np.float32)

    for _ in range(4):
        copy = expose(model, [])
        for tensor in (tensor for graph in all_graphs(copy.graph) for tensor in graph.initializer):
            tensor.CopyFrom(numpy_helper.from_array(nudge(numpy_helper.to_array(tensor)), tensor.name))
        moved = evaluate(copy, {name: nudge(value) for name, value in feeds.items()})
        noise = [max(n, np.abs(a - b).max()) for n, a, b in zip(noise, expected, moved, strict=True)]
    return noise


def compare(model, folded, feeds):
    """A tensor that keeps its name must keep its values too, so all of those are compared."""
    names = [output.name for output in model.graph.output]
    inner = sorted(set(list_results(model)) & set(list_results(folded)) - set(names))
    model, folded = expose(model, inner), expose(folded, inner)
    expected, noise = evaluate(model, feeds), None
    for i, (name, want, got) in enumerate(zip(names + inner, expected, evaluate(folded, feeds), strict=True)):
        assert (want.shape, want.dtype) == (got.shape, got.dtype), f"{name} changed its type"
        error, limit = np.abs(got - want).max(), 1e-4 * np.abs(want).max() + 1e-35
        if not error <= limit:
            noise = noise or measure_noise(model, feeds, expected)
            assert error <= 20 * noise[i], f"{name} is off by {error:.2g}; its largest value is {limit * 1e4:.2g}"


def check_seed(seed, folder):
    """The folds that applied. None if ONNX Runtime itself cannot run the graph."""
    model, feeds = make_graph(seed)
    try:
        onnx.checker.check_model(model)
        if not all(np.isfinite(result).all() for result in evaluate(model, feeds)):
            return None
    except Exception:
        return None
    flags = FLAGS[seed % len(FLAGS)]
    folded, report = fold(model, folder, *flags)
    onnx.checker.check_model(folded)
    assert (folded.graph.input, folded.graph.output) == (model.graph.input, model.graph.output)
    compare(model, folded, feeds)
    explained = sum(leftover["kind"] == "batch_norm" and leftover["reason"] != "" for leftover in report["leftovers"])
    assert explained == report["after"].get("BatchNormalization", 0), "a batch norm stays without a reason"

    (folder / "again").mkdir(exist_ok=True)
    again, second = fold(folded, folder / "again", *flags)
    assert not second["folds"], f"a second run folds more: {second['folds']}"
    assert again == folded, "a second run writes another model"
    return report["folds"]


def check_seeds(seeds, keep):
    """Counts of what happened. Each failure is printed, and leaves its files in keep/SEED."""
    counts = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                folds = check_seed(seed, Path(scratch))
                counts.update({"skipped": 1} if folds is None else {"passed": 1, **folds})
            except Exception as failure:
                counts["failed"] += 1
                shutil.copytree(scratch, keep / str(seed), dirs_exist_ok=True)
                print(f"seed {seed} {' '.join(FLAGS[seed % len(FLAGS)])}: {failure} ({keep / str(seed)})", flush=True)
    return counts


@needs_onnx
def test_random_graphs(tmp_path):
    counts = check_seeds(range(120), tmp_path)
    assert not counts["failed"]
    assert counts["passed"] > 100
    for name in ("conv-bn", "bn-scale", "binary", "pad", "merge-branches", "propagate-affine", "permutation"):
        assert counts[name] > 0, f"no graph tried {name}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, default=Path("build/failures"), help="where failing models go")
    args = parser.parse_args()
    totals = check_seeds(range(args.first, args.first + args.count), args.keep)
    print(dict(totals))
    sys.exit(totals["failed"] > 0)
