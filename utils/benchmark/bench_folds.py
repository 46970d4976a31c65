#!/usr/bin/env python3
"""Measures nn-fold beside ONNX Runtime's offline optimizer, onnxslim and onnxsim.

    bench_folds.py remains DIR      what is left of each model in DIR, which export_model.py fills
    bench_folds.py cost MODEL       the time and the peak memory of the whole process
    bench_folds.py large            the same for nn-fold on a generated 3 GB model

Needs onnx and onnxruntime. onnxslim and onnxsim take part if they are installed.
"""

import argparse
import importlib.util
import math
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

# The basic level is the highest whose output is still standard ONNX.
OPTIMIZE_WITH_ONNXRUNTIME = """
import sys, onnxruntime as ort
options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = sys.argv[2]
ort.InferenceSession(sys.argv[1], options)
"""

# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def list_commands(nn_fold: Path, source: Path, target: Path) -> dict[str, list[str]]:
    files = [str(source), str(target)]
    commands = {
        "nn-fold": [str(nn_fold), files[0], "-o", files[1]],
        "ONNX Runtime": [sys.executable, "-c", OPTIMIZE_WITH_ONNXRUNTIME, *files],
    }
    for name in ("onnxslim", "onnxsim"):
        if importlib.util.find_spec(name):
            commands[name] = [sys.executable, "-m", name, *files]
    return commands


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds and MiB."""
    output = subprocess.run([sys.executable, "-S", "-c", MEASURE, *command], check=True, stdout=subprocess.PIPE)
    seconds, memory = map(float, output.stdout.split())
    return seconds, memory


def print_row(*cells: object, heading: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    if heading:
        print("|---" * len(cells) + "|")


def count_layers(path: Path) -> tuple[int, int]:
    counts = Counter(node.op_type for node in onnx.load(path, load_external_data=False).graph.node)
    return counts["BatchNormalization"], counts["Conv"]


def show_remains(args: argparse.Namespace, scratch: Path) -> None:
    target = scratch / "out.onnx"
    print("Batch norms / convolutions\n")
    print_row("Model", "Source", *list_commands(args.nn_fold, target, target), heading=True)
    rows = []
    for source in sorted(args.folder.glob("*.onnx")):
        row = [count_layers(source)]
        for command in list_commands(args.nn_fold, source, target).values():
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            row.append(count_layers(target))
        rows.append(row)
        print_row(source.stem, *(f"{norms} / {convs}" for norms, convs in row))
    print_row("Total", *(f"{norms} / {convs}" for norms, convs in np.sum(rows, axis=0)))


def show_cost(args: argparse.Namespace, scratch: Path) -> None:
    target = scratch / "out.onnx"
    commands = list_commands(args.nn_fold, args.model, target) | {"cp": ["cp", str(args.model), str(target)]}
    print_row("Tool", "Time (s)", "Peak memory (MiB)", heading=True)
    for name, command in commands.items():
        runs = []
        for _ in range(args.repeat):
            target.unlink(missing_ok=True)
            runs.append(measure(command))
        seconds, memory = np.median(runs, axis=0)
        print_row(name, f"{seconds:.2f}", f"{memory:.0f}")


def write_large_model(path: Path, size: float) -> int:
    """A chain of Conv, BatchNormalization and Relu, in which every weight must be rewritten. Returns its bytes."""
    rng, channels = np.random.default_rng(0), 1024
    weights = rng.standard_normal((channels, channels, 3, 3), np.float32) / 96
    graph = onnx.GraphProto(name="large")
    layers, location = math.ceil(size / weights.nbytes), f"{path.name}.data"
    with path.with_name(location).open("wb") as data:
        for i in range(layers):
            tensor = graph.initializer.add(name=f"w{i}", data_type=onnx.TensorProto.FLOAT, dims=weights.shape)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (("location", location), ("offset", data.tell()), ("length", weights.nbytes)):
                tensor.external_data.add(key=key, value=str(value))
            data.write(weights.data)
            parameters = [f"{role}{i}" for role in ("gamma", "beta", "mean", "variance")]
            for name in parameters:
                graph.initializer.append(numpy_helper.from_array(0.5 + rng.random(channels, np.float32), name))
            graph.node.append(helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"conv{i}"], pads=[1] * 4))
            graph.node.append(helper.make_node("BatchNormalization", [f"conv{i}", *parameters], [f"norm{i}"]))
            graph.node.append(helper.make_node("Relu", [f"norm{i}"], [f"x{i + 1}"]))
    for ends, name in ((graph.input, "x0"), (graph.output, f"x{layers}")):
        ends.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, channels, 4, 4]))
    path.write_bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString())
    return int(layers * weights.nbytes)


def show_large(args: argparse.Namespace, scratch: Path) -> None:
    source, target = scratch / "large.onnx", scratch / "out.onnx"
    size = write_large_model(source, args.gigabytes * 1e9) / 2**20
    seconds, memory = measure(list_commands(args.nn_fold, source, target)["nn-fold"])
    print(f"{size:.0f} MiB of weights: {seconds:.1f} s, {memory:.0f} MiB at the peak, {memory / size:.2f} times")
    print(f"batch norms: {count_layers(source)[0]} before, {count_layers(target)[0]} after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nn-fold", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/nn-fold")
    modes = parser.add_subparsers(required=True)
    remains, cost, large = (modes.add_parser(name) for name in ("remains", "cost", "large"))
    remains.add_argument("folder", type=Path)
    cost.add_argument("model", type=Path)
    cost.add_argument("--repeat", type=int, default=3, help="runs of each tool, of which the median counts")
    large.add_argument("--gigabytes", type=float, default=3)
    for mode, show in ((remains, show_remains), (cost, show_cost), (large, show_large)):
        mode.set_defaults(show=show)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.show(args, Path(scratch))


if __name__ == "__main__":
    main()
