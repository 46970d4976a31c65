#!/usr/bin/env python3
"""Measures how folding changes the error of ONNX Runtime's static int8 quantization.

The subjects are small blocks with seeded weights, whose batch norms spread the channels' ranges as training does.
The error is the norm of the difference from the float model's output, over the norm of that output.
"""

import argparse
import logging
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_static

SHAPE = (4, 16, 16, 16)
VARIANTS = {
    "Adjacent folds only": ["--only=conv-bn"],
    "`--for-quantization`": ["--for-quantization"],
    "All folds": [],
}


class Block:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.graph = onnx.GraphProto(name="block")

    def add(self, kind: str, inputs: list[str], *arrays: NDArray[Any], **attributes: Any) -> str:
        output = f"t{len(self.graph.node)}"
        names = [f"{output}.{index}" for index in range(len(arrays))]
        self.graph.initializer.extend(map(numpy_helper.from_array, (a.astype(np.float32) for a in arrays), names))
        self.graph.node.append(helper.make_node(kind, inputs + names, [output], output, **attributes))
        return output

    def conv(self, x: str, kernel: int) -> str:
        weights = self.rng.normal(size=(SHAPE[1], SHAPE[1], kernel, kernel)) / np.sqrt(SHAPE[1] * kernel**2)
        return self.add("Conv", [x], weights, pads=[kernel // 2] * 4)

    def norm(self, x: str) -> str:
        gamma = np.exp(self.rng.uniform(np.log(0.05), np.log(2), SHAPE[1]))
        beta, mean = self.rng.normal(0, 0.3, (2, SHAPE[1]))
        return self.add("BatchNormalization", [x], gamma, beta, mean, self.rng.uniform(0.5, 2, SHAPE[1]))

    def save(self, output: str, path: Path) -> None:
        for ends, name in ((self.graph.input, "x"), (self.graph.output, output)):
            ends.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE))
        onnx.save(helper.make_model(self.graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def pre_activation(block: Block) -> str:
    """A batch norm and a shortcut convolution read the same value."""
    shared = block.conv("x", 3)
    return block.add("Add", [block.conv(block.add("Relu", [block.norm(shared)]), 3), block.conv(shared, 1)])


def parallel_branches(block: Block) -> str:
    """Two RepVGG blocks."""
    x = "x"
    for _ in range(2):
        convs = block.add("Add", [block.norm(block.conv(x, 3)), block.norm(block.conv(x, 1))])
        x = block.add("Relu", [block.add("Add", [convs, block.norm(x)])])
    return x


class Batches:
    """The calibration data, in the form that quantize_static reads."""

    def __init__(self, images: NDArray[Any]) -> None:
        self.feeds = ({"x": image} for image in images)

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self.feeds, None)


def run(model: Path, image: NDArray[Any]) -> Any:
    """Unoptimized, since the fused int8 kernels saturate on some CPUs."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(model), options).run(None, {"x": image})[0]


def measure(source: Path, command: list[str], per_channel: bool) -> float:
    folded, quantized = source.with_name("folded.onnx"), source.with_name("int8.onnx")
    subprocess.run([*command, source, "-o", folded], check=True, stdout=subprocess.DEVNULL)
    images = np.random.default_rng(0).standard_normal((9, *SHAPE), np.float32)
    quantize_static(folded, quantized, Batches(images[1:]), per_channel=per_channel)
    expected = run(source, images[0])
    return float(np.linalg.norm(run(quantized, images[0]) - expected) / np.linalg.norm(expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nn-fold", default=str(Path(__file__).resolve().parents[2] / "build/bin/nn-fold"))
    parser.add_argument("--seeds", type=int, default=5, help="blocks of each kind, of which the median counts")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Block | Weight scales | " + " | ".join(VARIANTS) + " |\n" + "|---" * (2 + len(VARIANTS)) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, build in (("Pre-activation", pre_activation), ("Parallel branches", parallel_branches)):
            sources = [Path(scratch) / f"{seed}.onnx" for seed in range(args.seeds)]
            for seed, source in enumerate(sources):
                block = Block(seed)
                block.save(build(block), source)
            for scales, per_channel in (("per tensor", False), ("per channel", True)):
                errors = (
                    np.median([measure(source, [args.nn_fold, *flags], per_channel) for source in sources])
                    for flags in VARIANTS.values()
                )
                print(f"| {name} | {scales} | " + " | ".join(f"{error:.1%}" for error in errors) + " |", flush=True)


if __name__ == "__main__":
    main()
