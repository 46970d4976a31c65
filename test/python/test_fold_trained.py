"""Random graphs with trained-like statistics through nn-fold, against the original in f64. oracle.py has the criterion.

pytest runs a quick slice. For a long run, or for one seed:

    OPENBLAS_NUM_THREADS=1 python test/python/test_fold_trained.py --first 0 --count 20000 --keep failures
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_support import fold, needs_onnx
from oracle import Oracle, evaluate_graph, without_zero_taps
from random_trained import TrainedNet, join, list_types

# So many seeds in a row share a model, and thus an opset and the flags. A seed gives the same graph in any range.
BATCH = 100
OPSETS = [22, 17, 13, 24, 11, 18, 22, 15, 20]
FLAGS = [(), (), (), (), ("--for-quantization",), ("--skip=merge-branches",), ("--only=propagate-affine",)]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on the special values


def make_net(seed):
    opset = OPSETS[seed // BATCH % len(OPSETS)]
    return TrainedNet(seed, opset, list_types(opset), large=seed % 1999 == 50)


def get_flags(seed):
    return FLAGS[seed // BATCH % len(FLAGS)]


def find_complaint(oracle, names, results):
    return next(filter(None, (oracle.complain(name, results[name]) for name in names)), None)


def check_together(nets, folder, counts):
    """Folds the graphs in one model. Returns a complaint for each seed with a wrong result."""
    model, feeds = join(nets)
    folded, report = fold(model, folder, *get_flags(nets[0].seed))
    onnx.checker.check_model(folded, full_check=True)
    assert (folded.graph.input, folded.graph.output) == (model.graph.input, model.graph.output)
    results, complaints = evaluate_graph(folded.graph, feeds), {}
    counts["folds"].update(report["folds"])
    counts["nodes"].update(before=len(model.graph.node), after=len(folded.graph.node))
    for net in nets:
        # A tensor that keeps its name must keep its values too.
        names = [name for node in net.graph.node for name in node.output if name in results]
        oracle = Oracle(net)
        complaint = find_complaint(oracle, names, results)
        if complaint and net.has_special_values and "merge-branches" in report["folds"]:
            # As the manual says, a merged kernel has zeros where no branch had a tap, and 0 * Inf is NaN.
            spared = evaluate_graph(folded.graph, feeds, without_zero_taps)
            for name in names:
                spread = np.isnan(results[name]) & np.isfinite(net.exact[name])
                results[name] = np.where(spread, spared[name], results[name])
            complaint = find_complaint(oracle, names, results)
            counts["graphs"]["excused for a NaN from a merged kernel's zeros"] += not complaint
        if complaint:
            complaints[net.seed] = complaint
        counts["types"][np.dtype(net.dtype).name] += 1
        counts["values"].update(net.traits)
        counts["operators"].update(node.op_type for node in net.graph.node)
        counts["graphs"].update({"checked": 1, "past the floor": int(bool(oracle.trials))})
        counts["graphs"]["excused as the original has no right digit"] += oracle.has_meaningless_tensor
    return complaints


def check_alone(net, folder):
    """The complaint, if any. The model, the folded one and the inputs stay in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "inputs.npz", **{name: value.astype(np.float32) for name, value in net.feeds.items()})
    try:
        return check_together([net], folder, defaultdict(Counter)).get(net.seed)
    except Exception as failure:
        return repr(failure)


def check_batch(seeds, scratch, keep, counts):
    nets = [make_net(seed) for seed in seeds]
    try:
        complaints = check_together(nets, scratch, counts)
        suspects = [net for net in nets if net.seed in complaints]
    except Exception as failure:
        complaints, suspects = {seeds[0]: repr(failure)}, nets
    failures = []
    for net in suspects:
        folder = keep / str(net.seed)
        if complaint := check_alone(net, folder):
            failures.append(
                f"seed {net.seed} {np.dtype(net.dtype)} {' '.join(get_flags(net.seed))}: {complaint} ({folder})"
            )
            complaints.pop(seeds[0] if suspects is nets else net.seed, None)
        else:
            shutil.rmtree(folder)
    for complaint in complaints.values():
        folder = shutil.copytree(scratch, keep / f"{seeds[0]}-{seeds[-1]}", dirs_exist_ok=True)
        failures.append(f"seeds {seeds[0]} to {seeds[-1]}, only together: {complaint} ({folder})")
    return failures


def check_seeds(seeds, keep):
    """Counts of what was covered. Each failure is printed, and leaves its files in keep/SEED."""
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        for _, batch in itertools.groupby(seeds, lambda seed: seed // BATCH):
            failures = check_batch(list(batch), Path(scratch), keep, counts)
            counts["graphs"]["failed"] += len(failures)
            for failure in failures:
                print(failure, flush=True)
    return counts


@needs_onnx
def test_trained_graphs(tmp_path):
    counts = check_seeds(range(1000), tmp_path)
    assert not counts["graphs"]["failed"]
    assert counts["graphs"]["checked"] == 1000
    for name in ("conv-bn", "bn-scale", "binary", "pad", "merge-branches", "propagate-affine"):
        assert counts["folds"][name] > 0, f"no graph tried {name}"
    assert len(counts["types"]) == 3
    assert {"dead channel", "raw pixels", "infinity", "NaN", "large tensor"} < set(counts["values"])


@needs_onnx
def test_rare_graphs(tmp_path):
    """Each needs a guard, or a rule of the oracle, that about one graph in 10,000 does."""
    seeds = [26349, 37736, 37834, 52257, 52717, 53188, 102886, 106122, 115371, 117583, 124097, 130570, 134421]
    seeds += [135580, 152956, 11081, 21724, 26018, 82951, 88602, 91364, 134406, 153097, 154461]
    seeds += [163517]
    assert check_seeds(seeds, tmp_path)["graphs"]["failed"] == 0


@needs_onnx
def test_sharing_a_model_costs_no_fold(tmp_path):
    """Some limits on folds are for a whole file."""
    nets = [make_net(seed) for seed in range(BATCH, 2 * BATCH)]
    together = fold(join(nets)[0], tmp_path)[1]["folds"]
    apart = (Counter(fold(join(nets[i : i + 10])[0], tmp_path)[1]["folds"]) for i in range(0, BATCH, 10))
    assert together == sum(apart, Counter())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, default=Path("build/failures"), help="where failing models go")
    args = parser.parse_args()
    totals = check_seeds(range(args.first, args.first + args.count), args.keep)
    for title, counter in totals.items():
        print(f"{title}: {', '.join(f'{count} {name}' for name, count in counter.most_common())}")
    sys.exit(totals["graphs"]["failed"] > 0)
