#!/usr/bin/env python3
"""Measures latency, peak memory and compile time beside other engines, and checks each result.

MODEL.onnx gets the inputs in each MODEL.*.npz beside it in turn, or else random ones of its fixed shapes.
The figures are added to a JSON file, which report.py turns into tables and a chart.
"""

import argparse
import json
import multiprocessing
import os
import re
import signal
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypedDict

import numpy as np
from engines import ENGINES, OURS, Array, Feeds, open_session

# The engines take short turns, so that a change in the machine's speed hits them all alike.
ROUNDS, TURN_SECONDS = 7, 0.06
# Deep networks amplify rounding. This catches an engine that is wrong or drops to 16 bits.
TOLERANCE = 1e-2
# A rounding that flips moves a whole step, and the runtimes' sums may saturate.
QUANTIZED_TOLERANCE = 0.3

Run = Callable[[], object]
# Called in the worker's process. Gives what to time, and the seconds that loading took.
Load = Callable[[], tuple[Run, float]]


class Figures(TypedDict):
    # The median seconds for all inputs, in each turn.
    turns: list[float]
    mebibytes: float
    start_seconds: float


def read_memory(field: str) -> float:
    """In MiB."""
    match = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) / 1024


def load_and_check(
    engine: str, path: Path, threads: int, samples: list[tuple[Feeds, Array]], tolerance: float
) -> tuple[Run, float]:
    start = time.perf_counter()
    infer = ENGINES[engine].load(path, threads)
    seconds = time.perf_counter() - start
    for feeds, expected in samples:
        # A detector that finds nothing gives numbers next to 0.
        error = np.abs(infer(feeds)[0] - expected).max() / max(np.abs(expected).max(), 0.1)
        if not error <= tolerance:
            raise SystemExit(f"{engine} is off by {error:.1e} of the largest output")
    return lambda: [infer(feeds) for feeds, _ in samples], seconds


def serve(pipe: Connection, load: Load) -> None:
    memory = read_memory("VmRSS")
    run, seconds = load()
    pipe.send(seconds)
    while pipe.recv():
        times: list[float] = []
        while sum(times) < TURN_SECONDS:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        pipe.send((times, read_memory("VmHWM") - memory))


class Worker:
    """One engine in its own process. It is stopped between turns, since idle threads spin."""

    def __init__(self, load: Load) -> None:
        self.pipe, other = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(target=serve, args=(other, load))
        self.process.start()
        other.close()
        self.load_seconds: float = self.pipe.recv()
        self.turns: list[float] = []
        self.memory = 0.0
        self.signal(signal.SIGSTOP)

    def signal(self, number: int) -> None:
        assert self.process.pid
        os.kill(self.process.pid, number)

    def take_turn(self) -> float:
        """Returns the median of this turn, in seconds."""
        self.signal(signal.SIGCONT)
        self.pipe.send(True)
        times, self.memory = self.pipe.recv()
        self.turns.append(statistics.median(times))
        self.signal(signal.SIGSTOP)
        return self.turns[-1]


def make_samples(model: Path) -> list[tuple[Feeds, Array]]:
    """Each with ONNX Runtime's first output."""
    session, rng = open_session(model, 1), np.random.default_rng(0)
    all_feeds = [dict(np.load(path)) for path in sorted(model.parent.glob(f"{model.stem}.*.npz"))]
    if not all_feeds:
        all_feeds = [{value.name: rng.normal(size=value.shape).astype(np.float32) for value in session.get_inputs()}]
    return [(feeds, session.run(None, feeds)[0]) for feeds in all_feeds]


def measure(model: Path, engines: list[str], thread_counts: list[int], tools: Path) -> dict[str, Figures]:
    """Returns the figures for each "ENGINE/THREADS". Another engine that cannot run the model has none."""
    import onnx

    samples = make_samples(model)
    nodes = onnx.load(model, load_external_data=False).graph.node
    tolerance = QUANTIZED_TOLERANCE if any("Quantize" in node.op_type for node in nodes) else TOLERANCE
    workers: dict[str, tuple[Worker, float]] = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        for engine in engines:
            start = time.perf_counter()
            path = ENGINES[engine].prepare(model, Path(scratch), tools)
            seconds = time.perf_counter() - start
            for threads in thread_counts:
                try:
                    worker = Worker(partial(load_and_check, engine, path, threads, samples, tolerance))
                except EOFError:
                    if engine == OURS:
                        raise
                    break
                cleanup.callback(worker.process.kill)
                workers[f"{engine}/{threads}"] = worker, seconds
        for worker, _ in list(workers.values()) * ROUNDS:
            worker.take_turn()
    return {
        key: Figures(turns=w.turns, mebibytes=w.memory, start_seconds=seconds + w.load_seconds)
        for key, (w, seconds) in workers.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.onnx")
    parser.add_argument("--results", type=Path, default=Path("build/benchmark/results.json"))
    parser.add_argument("--tools", type=Path, default=Path("build/bin"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=[name for name in ENGINES if name != "IREE"])
    parser.add_argument("--iree", nargs="*", default=[], metavar="NAME", help="add IREE for models that end so")
    args = parser.parse_args()

    results = json.loads(args.results.read_text()) if args.results.exists() else {}
    args.results.parent.mkdir(parents=True, exist_ok=True)
    for model in args.models:
        engines = args.engines + ["IREE"] * model.stem.endswith(tuple(args.iree))
        figures = results[f"{model.parent.name}/{model.stem}"] = measure(model, engines, args.threads, args.tools)
        times = (f"{key} {statistics.median(row['turns']) * 1e3:.2f} ms" for key, row in figures.items())
        print(model.stem, *times, sep=", ", flush=True)
        args.results.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
