#!/usr/bin/env python3
"""Runs each tool on generated models of two sizes, ten times apart, to show that time and memory stay linear.

Each cell gives the larger model's CPU time, and then its time and its peak memory as multiples of the smaller
model's. The time that the tool takes on a model of one block is taken off both first. A dash means that
this leaves the smaller model less than 10 ms. Needs onnx.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# In this order, since the import writes what the next two read.
TOOLS = {
    "import": "nn-translate --import-onnx m.onnx -o m.mlir",
    "export": "nn-translate --export-onnx m.mlir -o out",
    "nn-opt": "nn-opt --nn-fuse m.mlir -o out",
    "nn-fold": "nn-fold m.onnx -o out",
    "nn-compile": "nn-compile m.onnx -o out.so",
    "nn-run": "nn-run m.onnx --threads=1",
}

# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


class Net:
    """A graph on tensors of 4 channels, unless it is told otherwise."""

    def __init__(self, channels: int = 4, outer: "Net | None" = None) -> None:
        self.rng: np.random.Generator = outer.rng if outer else np.random.default_rng(0)
        self.numbers: itertools.count[int] = outer.numbers if outer else itertools.count()
        self.channels = channels
        self.graph = onnx.GraphProto(name="graph")

    def name(self) -> str:
        return f"v{next(self.numbers)}"

    def input(self) -> str:
        info = helper.make_tensor_value_info(self.name(), onnx.TensorProto.FLOAT, [1, self.channels, 8, 8])
        self.graph.input.append(info)
        return str(info.name)

    def constant(self, value: Any) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), self.name()))
        return str(self.graph.initializer[-1].name)

    def uniform(self, low: float, high: float, *shape: int) -> str:
        return self.constant(self.rng.random(shape, np.float32) * np.float32(high - low) + np.float32(low))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.graph.node.append(helper.make_node(kind, inputs, [self.name()], **attributes))
        return str(self.graph.node[-1].output[0])

    def conv(self, x: str, kernel: int = 3, inputs: int = 0, outputs: int = 0) -> str:
        weights = self.uniform(-0.01, 0.01, outputs or self.channels, inputs or self.channels, kernel, kernel)
        return self.op("Conv", x, weights, pads=[kernel // 2] * 4)

    def norm(self, x: str, channels: int = 0, signed: bool = False) -> str:
        n = channels or self.channels
        gamma = self.rng.uniform(0.99, 1.01, n) * (self.rng.choice([-1, 1], n) if signed else 1)
        rest = self.uniform(0, 0.1, n), self.uniform(0, 0.1, n), self.uniform(0.99, 1.01, n)
        return self.op("BatchNormalization", x, self.constant(gamma.astype(np.float32)), *rest)

    def finish(self, outputs: list[str]) -> onnx.GraphProto:
        self.graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs)
        return self.graph


# Each takes an empty graph and a number of blocks, and gives the outputs.
Builder = Callable[[Net, int], list[str]]


def chain(block: Callable[[Net, str], str], returned: bool = False) -> Builder:
    def build(net: Net, blocks: int) -> list[str]:
        x = net.conv(net.input())
        for _ in range(blocks):
            x = block(net, x)
        return [x if returned else net.conv(x)]

    return build


def layer(net: Net, x: str) -> str:
    return net.op("Relu", net.norm(net.conv(x)))


def wide_layers(net: Net, blocks: int) -> list[str]:
    net.channels = max(4, round((blocks * 160) ** 0.5))
    return chain(layer)(net, 8)


def shared_weights(net: Net, blocks: int) -> list[str]:
    weights = net.uniform(-0.1, 0.1, 4, 4, 1, 1)
    return chain(lambda net, x: net.op("Relu", net.norm(net.op("Conv", x, weights))))(net, blocks)


def different_layers(net: Net, blocks: int) -> list[str]:
    x, channels = net.input(), 4
    for i in range(max(1, blocks // 20)):
        outputs = 8 + i % 23 + i // 23 % 2 * (i // 23)
        x, channels = net.op("Relu", net.norm(net.conv(x, 1, channels, outputs), outputs)), outputs
    return [x]


def dense_blocks(net: Net, blocks: int) -> list[str]:
    x, parts = "", [net.input()]
    for _ in range(blocks):
        x = net.norm(net.op("Concat", *parts, axis=1), 4 * len(parts))
        x = net.conv(net.op("Relu", x), 1, 4 * len(parts))
        parts = [*parts, x] if len(parts) < 8 else [x]
    return [x]


def fan(join: Callable[[Net, list[str]], list[str]], branch: Callable[[Net, str], str]) -> Builder:
    def build(net: Net, blocks: int) -> list[str]:
        x = net.conv(net.input())
        return join(net, [branch(net, x) for _ in range(blocks)])

    return build


def add_up(net: Net, terms: list[str]) -> list[str]:
    total = terms[0]
    for term in terms[1:]:
        total = net.op("Add", total, term)
    return [total]


def conditional(net: Net, x: str) -> str:
    taken, other = Net(outer=net), Net(outer=net)
    branches = {"then_branch": taken.finish([layer(taken, x)]), "else_branch": other.finish([other.op("Neg", x)])}
    return net.op("If", net.constant(True), **branches)


def beside(link: Callable[[Net, str], str], side: Callable[[Net, str], str]) -> Builder:
    """A chain of `link`, with an output that `side` computes from each of its values."""

    def build(net: Net, blocks: int) -> list[str]:
        x, outputs = net.conv(net.input()), []
        for _ in range(blocks):
            x = link(net, x)
            outputs.append(side(net, x))
        return [*outputs, x]

    return build


def pairs(join: Callable[[Net, list[str]], list[str]], far_apart: bool) -> Builder:
    def build(net: Net, blocks: int) -> list[str]:
        inputs = [net.input() for _ in range(blocks)]
        branches = [[net.conv(x, 3), net.conv(x, 1)] for x in inputs]
        return join(net, list(itertools.chain(*(zip(*branches, strict=True) if far_apart else branches))))

    return build


def add_at_once(net: Net, terms: list[str]) -> list[str]:
    return [net.op("Sum", *terms)]


def residual(kinds: list[str], signed: bool) -> Callable[[Net, str], str]:
    """Every batch norm touches one running sum, so a careless planner would walk the whole chain for each."""

    def block(net: Net, total: str) -> str:
        x = total
        for kind in kinds:
            if kind in ("bn", "conv"):
                x = net.norm(x, signed=signed) if kind == "bn" else net.conv(x)
            else:
                x = net.op("Add", total, x) if kind == "add" else net.op(kind.title(), x)
        return x

    return block


MODELS: dict[str, Builder] = {
    "layers": chain(layer),
    "weights": wide_layers,
    "shared weights": shared_weights,
    "different layers": different_layers,
    "refusals": chain(lambda net, x: net.norm(net.op("Tanh", x)), returned=True),
    "arithmetic": chain(lambda net, x: net.op("Div", x, net.uniform(0.99, 1.01, 4, 1, 1))),
    "dense blocks": dense_blocks,
    "branches": fan(add_up, lambda net, x: net.norm(net.conv(x))),
    "fan into sum": fan(add_at_once, lambda net, x: net.op("Tanh", net.norm(x))),
    "fan into concat": fan(lambda net, xs: [net.op("Concat", *xs, axis=1)], layer),
    "norms into concat": fan(
        lambda net, xs: [net.op("Tanh", net.op("Concat", *xs, axis=1))], lambda net, x: net.norm(net.op("Tanh", x))
    ),
    "inputs and outputs": lambda net, blocks: [layer(net, net.input()) for _ in range(blocks)],
    "subgraphs": chain(conditional),
    "pairs in a chain of sums": pairs(add_up, far_apart=False),
    "pairs far apart": pairs(add_up, far_apart=True),
    "pairs in one sum": pairs(add_at_once, far_apart=False),
    "scales beside ReLUs": beside(
        lambda net, x: net.op("Relu", x), lambda net, x: net.op("Mul", x, net.uniform(0.99, 1.01, 4, 1, 1))
    ),
    "convolutions beside pads": beside(
        lambda net, x: net.op("Pad", x, net.constant([0, 0, 0, 0, 0, 0, 0, 1])), lambda net, x: net.conv(x, 1)
    ),
}
RESIDUALS = ["bn relu conv add", "bn tanh conv add", "bn conv tanh add", "bn conv relu add"]
RESIDUALS += ["conv relu conv add bn", "conv add bn"]
for steps, signed, returned in itertools.product(RESIDUALS, (False, True), (False, True)):
    MODELS[f"residual {steps}" + ", signed" * signed + ", returned" * returned] = chain(
        residual(steps.split(), signed), returned
    )


def write_model(build: Builder, blocks: int, path: Path) -> None:
    net = Net()
    graph = net.finish(build(net, blocks))
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def measure(tool: str, folder: Path, args: argparse.Namespace, repeat: int) -> tuple[float, float]:
    """The least CPU time and peak memory of some runs."""
    program, *arguments = TOOLS[tool].split()
    if args.instructions:
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts", "--quiet"]
        subprocess.run(
            [*counter, args.bin.resolve() / program, *arguments], cwd=folder, capture_output=True, check=True
        )
        return float((folder / "counts").read_text().split()[-1]), 1
    command = [sys.executable, "-Sc", MEASURE, args.bin.resolve() / program, *arguments]
    runs = [subprocess.check_output(command, cwd=folder).split() for _ in range(repeat)]
    return min(float(run[0]) for run in runs), min(float(run[1]) for run in runs)


def compare(build: Builder, folder: Path, args: argparse.Namespace) -> list[str]:
    costs = []
    for blocks, repeat in (1, 2), (args.blocks // 10, 2), (args.blocks, 1):
        write_model(build, blocks, folder / "m.onnx")
        if "import" not in args.tools and {"export", "nn-opt"} & set(args.tools):
            measure("import", folder, args, 1)
        costs.append([measure(tool, folder, args, repeat * args.repeat) for tool in args.tools])
    cells = []
    for least, small, large in zip(*costs, strict=True):
        if args.instructions:
            cells.append(f"{(large[0] - least[0]) / (small[0] - least[0]):.1f}")
            continue
        ratio = f"{(large[0] - least[0]) / (small[0] - least[0]):.0f}" if small[0] - least[0] > 0.01 else "-"
        cells.append(f"{large[0]:.2f} s, {ratio}, {large[1] / small[1]:.1f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin")
    parser.add_argument("--blocks", type=int, default=2000, help="in the larger model")
    parser.add_argument("--models", default="", help="a regular expression that picks models by name")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--repeat", type=int, default=1, help="multiplies the runs, of which the best counts")
    parser.add_argument("--instructions", action="store_true", help="only the ratio of instructions; needs valgrind")
    args = parser.parse_args()
    args.tools = [tool for tool in TOOLS if tool in args.tools]
    print("| Model | " + " | ".join(args.tools) + " |\n" + "|---" * (1 + len(args.tools)) + "|")
    for name, build in MODELS.items():
        if re.search(args.models, name):
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {name} | " + " | ".join(compare(build, Path(folder), args)) + " |", flush=True)


if __name__ == "__main__":
    main()
