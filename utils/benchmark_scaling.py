#!/usr/bin/env python3
"""Times `nn-opt --nn-fuse` on residual chains of two lengths, to show that time stays linear.

In each chain every batch norm touches one running sum, so a careless planner would walk
the whole chain for each of them.
"""

import argparse
import random
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

CHANNELS = 4


class Chain:
    """Writes the body of one function on tensors of a single type."""

    def __init__(self, mixed_signs: bool) -> None:
        self.random = random.Random(0)
        self.mixed_signs = mixed_signs
        self.lines: list[str] = []

    def add(self, text: str) -> str:
        self.lines.append(f"  %{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def vector(self, low: float, high: float, signed: bool = False) -> str:
        signs = [-1, 1] if signed else [1]
        values = [self.random.uniform(low, high) * self.random.choice(signs) for _ in range(CHANNELS)]
        return self.add(f"nn.constant dense<[{', '.join(f'{v:.4f}' for v in values)}]> : !c")

    def conv(self, x: str) -> str:
        weights = self.add("nn.constant dense<0.01> : !w")
        return self.add(f"nn.conv {x}, {weights} pads = [1, 1] : (!t, !w) -> !t")

    def norm(self, x: str) -> str:
        mean, variance, gamma = self.vector(0, 0.2), self.vector(0.9, 1.1), self.vector(0.9, 1.1, self.mixed_signs)
        return self.add(
            f"nn.batch_norm {x} mean = {mean} variance = {variance} gamma = {gamma} : (!t, !c, !c, !c) -> !t"
        )

    def op(self, name: str, *operands: str) -> str:
        return self.add(f"nn.{name} {', '.join(operands)} : ({', '.join(['!t'] * len(operands))}) -> !t")


Block = Callable[[Chain, str], str]
BLOCKS: dict[str, Block] = {
    "s + conv(relu(bn(s)))": lambda c, s: c.op("add", s, c.conv(c.op("relu", c.norm(s)))),
    "s + conv(tanh(bn(s)))": lambda c, s: c.op("add", s, c.conv(c.op("tanh", c.norm(s)))),
    "s + tanh(conv(bn(s)))": lambda c, s: c.op("add", s, c.op("tanh", c.conv(c.norm(s)))),
    "s + relu(conv(bn(s)))": lambda c, s: c.op("add", s, c.op("relu", c.conv(c.norm(s)))),
    "bn(s + conv(relu(conv(s))))": lambda c, s: c.norm(c.op("add", s, c.conv(c.op("relu", c.conv(s))))),
    "bn(s + conv(s))": lambda c, s: c.norm(c.op("add", s, c.conv(s))),
}


def write_chain(block: Block, length: int, mixed_signs: bool, returns_sum: bool) -> str:
    chain = Chain(mixed_signs)
    total = chain.conv("%x")
    for _ in range(length):
        total = block(chain, total)
    result = total if returns_sum else chain.conv(total)
    return "\n".join(
        [
            f"!t = tensor<1x{CHANNELS}x8xf32>",
            f"!w = tensor<{CHANNELS}x{CHANNELS}x3xf32>",
            f"!c = tensor<{CHANNELS}xf32>",
            "func.func @main(%x: !t) -> !t {",
            *chain.lines,
            f"  return {result} : !t",
            "}",
        ]
    )


def fuse(nn_opt: Path, text: str) -> tuple[float, int]:
    """Returns the seconds that the pass took, and the batch norms left."""
    done = subprocess.run(
        [nn_opt, "--nn-fuse", "--mlir-timing"], input=text, capture_output=True, text=True, check=True
    )
    timing = re.search(r"([0-9.]+) \([ 0-9.]+%\) +NNFuse", done.stderr)
    assert timing, done.stderr
    return float(timing[1]), done.stdout.count("nn.batch_norm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nn-opt", type=Path, default=Path("build/bin/nn-opt"))
    parser.add_argument("--blocks", type=int, nargs=2, default=[500, 5000])
    args = parser.parse_args()
    short, long = args.blocks
    print(f"{'block':30}{'gammas':10}{'sum':10}{short:>9}{long:>9}   ratio  norms left")
    for name, block in BLOCKS.items():
        for mixed in (False, True):
            for returned in (False, True):
                (first, _), (second, left) = (
                    fuse(args.nn_opt, write_chain(block, length, mixed, returned)) for length in args.blocks
                )
                print(
                    f"{name:30}{'mixed' if mixed else 'positive':10}{'returned' if returned else 'read':10}"
                    f"{first:7.2f} s{second:7.2f} s{second / first:8.1f}{left:12}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
