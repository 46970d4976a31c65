#!/usr/bin/env python3
"""Times models in ONNX Runtime and OpenVINO, as they are and after `nn-fold --simplify` and onnxslim.

    bench_simplify.py MODEL.onnx ...

Prints two Markdown tables: the nodes that each tool leaves with the time that it takes, and each engine's latency.
The inputs are MODEL.0.npz if that exists, and else seeded floats, with 1 for each dynamic size. The exit code is 1 if
a model runs more than 3% slower after nn-fold. Needs onnx, onnxruntime, openvino and onnxslim.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from bench_folds import list_commands, measure, print_row
from engines import open_request, open_session
from measure import Run, Worker

ENGINES, TOOLS = ("ONNX Runtime", "OpenVINO"), ("nn-fold", "onnxslim")
SLOWEST = 1.03


def count_nodes(graph: onnx.GraphProto) -> int:
    inner = sum(count_nodes(a.g) for node in graph.node for a in node.attribute if a.HasField("g"))
    return inner + sum(node.op_type not in ("Constant", "Identity") for node in graph.node)


def read_inputs(model: Path) -> dict[str, Any]:
    if (stored := model.with_suffix(".0.npz")).exists():
        return dict(np.load(stored))
    graph, rng = onnx.load(model, load_external_data=False).graph, np.random.default_rng(0)
    weights = {tensor.name for tensor in graph.initializer}
    return {
        info.name: rng.standard_normal([max(d.dim_value, 1) for d in info.type.tensor_type.shape.dim], np.float32)
        for info in graph.input
        if info.name not in weights
    }


def load(engine: str, path: Path, threads: int, inputs: dict[str, Any]) -> tuple[Run, float]:
    start = time.perf_counter()
    if engine == "OpenVINO":
        run = partial(open_request(path, threads).infer, inputs)
    else:
        run = partial(open_session(path, threads).run, None, inputs)
    seconds = time.perf_counter() - start
    run()
    return run, seconds


def time_engine(engine: str, paths: list[Path], args: argparse.Namespace) -> list[list[float]]:
    """The seconds of each turn for each file, and none for a file that the engine cannot run."""
    inputs = read_inputs(paths[0])
    turns: list[list[float]] = [[] for _ in paths]
    with ExitStack() as cleanup:
        workers = []
        for path, times in zip(paths, turns, strict=True):
            try:
                worker = Worker(partial(load, engine, path, args.threads, inputs))
            except EOFError:
                continue  # The worker has printed why.
            cleanup.callback(worker.process.kill)
            workers.append((worker, times))
        for worker, times in workers * args.rounds:
            times.append(worker.take_turn())
    return turns


def get_ratio(after: list[float], before: list[float]) -> float:
    """Each turn is compared with its neighbour, so a drift in the machine's speed cancels."""
    return statistics.median(new / old for new, old in zip(after, before, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.onnx")
    parser.add_argument("--nn-fold", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/nn-fold")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10, help="the turns that each file gets in each engine")
    args = parser.parse_args()

    costs, slower = [], []
    print_row("Model", *(cell for engine in ENGINES for cell in (f"{engine} (ms)", *TOOLS)), heading=True)
    for model in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            paths, seconds = [model], []
            for tool in TOOLS:
                paths.append(Path(scratch, f"{tool}.onnx"))
                command = list_commands(args.nn_fold, model, paths[-1])[tool] + ["--simplify"] * (tool == "nn-fold")
                seconds.append(measure(command)[0])
            nodes = [count_nodes(onnx.load(path, load_external_data=False).graph) for path in paths]
            costs.append([model.stem, *nodes, *(f"{value:.2f}" for value in seconds)])
            cells = []
            for engine in ENGINES:
                before, *after = time_engine(engine, paths, args)
                cells.append(f"{statistics.median(before) * 1e3:.2f}" if before else "fails")
                cells += [f"{get_ratio(times, before) - 1:+.1%}" if before and times else "fails" for times in after]
                if before and (not after[0] or get_ratio(after[0], before) > SLOWEST):
                    slower.append(f"{model.stem} in {engine}")
        print_row(model.stem, *cells)

    print()
    print_row("Model", "Nodes", *TOOLS, *(f"{tool} (s)" for tool in TOOLS), heading=True)
    for row in costs:
        print_row(*row)
    if slower:
        print("\nSlower after nn-fold:", ", ".join(slower))
    return int(bool(slower))


if __name__ == "__main__":
    sys.exit(main())
