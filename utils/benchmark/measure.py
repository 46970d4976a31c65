#!/usr/bin/env python3
"""Measures latency, peak memory and compile time beside other engines, and checks each result.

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

import numpy as np
from engines import ENGINES, Array, open_session

# The engines take short turns, so that a change in the machine's speed hits them all alike.
ROUNDS, TURN_SECONDS = 5, 0.08
# Deep networks amplify rounding. This catches an engine that is wrong or drops to 16 bits.
TOLERANCE = 1e-2

Run = Callable[[], object]
# Called in the worker's process. Gives what to time, and the seconds that loading took.
Load = Callable[[], tuple[Run, float]]


def read_memory(field: str) -> float:
    """In MiB."""
    match = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) / 1024


def load_and_check(engine: str, path: Path, threads: int, x: Array, expected: Array) -> tuple[Run, float]:
    start = time.perf_counter()
    infer = ENGINES[engine].load(path, threads, expected.shape)
    seconds = time.perf_counter() - start
    error = np.abs(infer(x) - expected).max() / np.abs(expected).max()
    if not error <= TOLERANCE:
        raise RuntimeError(f"{engine} is off by {error:.1e} of the largest output")
    return partial(infer, x), seconds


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
        self.times: list[float] = []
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
        self.times += times
        self.signal(signal.SIGSTOP)
        return float(statistics.median(times))


def measure(model: Path, engines: list[str], thread_counts: list[int], tools: Path) -> dict[str, dict[str, float]]:
    """Returns the figures for each "ENGINE/THREADS"."""
    session = open_session(model, 1)
    x = np.random.default_rng(0).normal(size=session.get_inputs()[0].shape).astype(np.float32)
    expected = session.run(None, {session.get_inputs()[0].name: x})[0]
    workers: dict[str, tuple[Worker, float]] = {}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        for engine in engines:
            start = time.perf_counter()
            path = ENGINES[engine].prepare(model, Path(scratch), tools)
            seconds = time.perf_counter() - start
            for threads in thread_counts:
                worker = Worker(partial(load_and_check, engine, path, threads, x, expected))
                cleanup.callback(worker.process.kill)
                workers[f"{engine}/{threads}"] = worker, seconds
        for worker, _ in list(workers.values()) * ROUNDS:
            worker.take_turn()
    return {
        key: {"ms": statistics.median(w.times) * 1e3, "MiB": w.memory, "compile_s": seconds + w.load_seconds}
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
        figures = results[model.stem] = measure(model, engines, args.threads, args.tools)
        print(model.stem, *(f"{key} {row['ms']:.2f} ms" for key, row in figures.items()), sep=", ", flush=True)
        args.results.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
