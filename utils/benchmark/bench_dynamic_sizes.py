#!/usr/bin/env python3
"""Times a library for every size against one that is compiled for a single size, on one thread.

Each MODEL.onnx is fed with each MODEL.*.npz beside it, whose arrays are named after its inputs.
It needs the nn_mlir package, as in PYTHONPATH=build/python.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import nn_mlir
import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
TURNS, SECONDS_PER_TURN = 9, 0.03


def compile_library(compiler: Path, model: Path, library: Path, flags: list[str]) -> tuple[Any, float, float]:
    """The loaded library, and the seconds and MiB that compiling took. A child's peak is at least its parent's."""
    process = subprocess.Popen([compiler, model, "-o", library, *flags])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"error: {model} does not compile")
    options = nn_mlir.SessionOptions()
    options.intra_op_num_threads = 1
    return nn_mlir.InferenceSession(library, options), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def take_turn(session: Any, feeds: Feeds) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_TURN:
        start = time.thread_time()
        session.run(None, feeds)
        times.append(time.thread_time() - start)
    return statistics.median(times)


def compare(compiler: Path, model: Path, scratch: Path) -> list[float]:
    """Prints the model's row, and returns its ratios. A model with static sizes has none."""
    dynamic, seconds, mebibytes = compile_library(compiler, model, scratch / "dynamic.so", [])
    is_static = all(isinstance(size, int) for value in dynamic.get_inputs() for size in value.shape)
    ratios = []
    for path in [] if is_static else sorted(model.parent.glob(f"{model.stem}.*.npz")):
        feeds = dict(np.load(path))
        flags = [f"--input-shape={name}={'x'.join(map(str, a.shape))}" for name, a in feeds.items() if a.ndim]
        fixed, _, _ = compile_library(compiler, model, scratch / f"{path.stem}.so", flags)
        ratios.append(statistics.median(take_turn(dynamic, feeds) / take_turn(fixed, feeds) for _ in range(TURNS)))
    text = ", ".join(f"{ratio:.2f}" for ratio in ratios) or "static"
    print(f"| {model.stem} | {text} | {seconds:.1f} | {mebibytes:.0f} |", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--tools", type=Path, default=Path("build/bin"))
    args = parser.parse_args()
    print("| Model | Time over that for a fixed size | Seconds to compile | MiB, at most |\n| --- | --- | --: | --: |")
    means = []
    for model in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            if ratios := compare(args.tools / "nn-compile", model, Path(scratch)):
                means.append(statistics.geometric_mean(ratios))
    if means:
        print(f"\nGeometric mean over {len(means)} models with dynamic sizes: {statistics.geometric_mean(means):.2f}")


if __name__ == "__main__":
    main()
