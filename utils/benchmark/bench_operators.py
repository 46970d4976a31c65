#!/usr/bin/env python3
"""Times single operators beside ONNX Runtime, at sizes from real models, and prints a Markdown table.

An elementwise operator is also timed behind a 1x1 convolution, whose epilogue it becomes.
It needs the nn_mlir package, as in PYTHONPATH=build/python.
"""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from engines import BASELINE, ENGINES, OURS, Array, Feeds, Infer
from onnx import helper, numpy_helper

Shape = tuple[int, ...]

TURNS, SECONDS_PER_TURN = 7, 0.01
RNG = np.random.default_rng(0)
IMAGE, TOKENS, SCORES = (1, 96, 56, 56), (1, 197, 768), (1, 12, 197, 197)

UNARY = """Abs Acos Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Log
    Mish Neg Reciprocal Relu Round Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh"""


@dataclass
class Input:
    """An operand that is fed. Any other is stored in the model."""

    value: Array


def noise(*shape: int) -> Array:
    """Within the domain of every function here."""
    return RNG.uniform(0.05, 0.95, shape).astype(np.float32)


def fed(*shape: int) -> Input:
    return Input(noise(*shape))


def weights(*shape: int) -> Array:
    return RNG.normal(scale=math.prod(shape[1:]) ** -0.5, size=shape).astype(np.float32)


class Case:
    def __init__(self, operator: str, *operands: Any, note: str = "", results: int = 1, **attributes: Any) -> None:
        self.feeds: Feeds = {}
        self.stored: list[onnx.TensorProto] = []
        names = [self.add(operand) for operand in operands]
        sizes = ", ".join("x".join(map(str, value.shape)) for value in self.feeds.values())
        self.operator, self.label = operator, f"{operator} | {sizes}{note and '; '}{note}"
        self.nodes = [helper.make_node(operator, names, [f"y{i}" for i in range(results)], **attributes)]

    def add(self, operand: Any) -> str:
        name = f"v{len(self.feeds) + len(self.stored)}"
        if operand is None:
            return ""
        if isinstance(operand, Input):
            self.feeds[name] = operand.value
        else:
            self.stored.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def behind_convolution(self) -> "Case":
        """Each channel becomes a mean of the channels, and so keeps their range."""
        first, channels = self.nodes[0], self.feeds["v0"].shape[1]
        means = self.add(noise(channels, channels, 1, 1) / channels)
        self.nodes.insert(0, helper.make_node("Conv", [first.input[0], means], ["sums"]))
        first.input[0] = "sums"
        self.label += "; as an epilogue"
        return self

    def save(self, path: Path) -> None:
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in self.feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.nodes[-1].output]
        graph = helper.make_graph(self.nodes, "case", inputs, outputs, self.stored)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)


def list_elementwise() -> Iterator[Case]:
    for operator in UNARY.split():
        yield Case(operator, fed(*IMAGE))
    yield Case("Gelu", fed(*IMAGE), approximate="tanh", note="tanh")
    yield Case("Clip", fed(*IMAGE), np.float32(0.2), np.float32(0.6))
    yield Case("PRelu", fed(*IMAGE), noise(96, 1, 1))
    for exponent in (2, 3, 0.5, 1.7):
        yield Case("Pow", fed(*IMAGE), np.float32(exponent), note=f"to {exponent}")
    for operator in ("Add", "Div", "Max", "Less"):
        yield Case(operator, fed(*IMAGE), fed(*IMAGE))
    yield Case("Mul", fed(*IMAGE), fed(1, 96, 1, 1))
    yield Case("Mod", fed(*IMAGE), np.float32(0.3), fmod=1)
    yield Case("Cast", fed(*IMAGE), to=onnx.TensorProto.FLOAT16, note="to f16")
    yield Case("QuantizeLinear", fed(*IMAGE), np.float32(0.01), np.uint8(3))


def list_reductions() -> Iterator[Case]:
    for operator in ("Softmax", "LogSoftmax"):
        yield Case(operator, fed(*SCORES))
        yield Case(operator, fed(40, 6625))
    yield Case("Softmax", fed(1, 21, 128, 128), axis=1, note="over channels")
    yield Case("LayerNormalization", fed(*TOKENS), noise(768), noise(768))
    yield Case("RMSNormalization", fed(*TOKENS), noise(768))
    yield Case("GroupNormalization", fed(*IMAGE), noise(96), noise(96), num_groups=8)
    yield Case("InstanceNormalization", fed(*IMAGE), noise(96), noise(96))
    yield Case("BatchNormalization", fed(*IMAGE), *(noise(96) for _ in range(4)))
    yield Case("LRN", fed(*IMAGE), size=5)
    for operator in ("ReduceMean", "ReduceMax", "ReduceL2", "ReduceLogSumExp"):
        yield Case(operator, fed(*TOKENS), [2], note="last axis")
    yield Case("ReduceSum", fed(*TOKENS), [1], note="middle axis")
    yield Case("ReduceSum", fed(*IMAGE), note="all axes")
    yield Case("ArgMax", fed(40, 6625), axis=1)
    yield Case("ArgMax", fed(1, 21, 128, 128), axis=1, note="over channels")
    yield Case("CumSum", fed(*TOKENS), 1)
    yield Case("TopK", fed(1, 24000), [300], results=2, note="300")
    yield Case("GlobalAveragePool", fed(*IMAGE))
    for operator in ("MaxPool", "AveragePool"):
        yield Case(operator, fed(1, 64, 112, 112), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)


def list_movements() -> Iterator[Case]:
    yield Case("Transpose", fed(*IMAGE), perm=[0, 2, 3, 1], note="channels last")
    yield Case("Transpose", fed(1, 197, 12, 64), perm=[0, 2, 1, 3], note="heads")
    yield Case("Transpose", fed(1024, 1024))
    yield Case("Concat", fed(*IMAGE), fed(*IMAGE), axis=1)
    yield Case("Split", fed(*TOKENS), axis=2, num_outputs=3, results=3)
    yield Case("Slice", fed(1, 3, 416, 416), [0, 1], [416, 416], [2, 3], [2, 2], note="every other pixel")
    yield Case("Expand", fed(1, 1, 1, 197), SCORES)
    yield Case("Tile", fed(1, 96, 28, 28), [1, 1, 2, 2])
    yield Case("Where", Input(noise(1, 1, 197, 197) < 0.5), fed(*SCORES), np.float32(-1e4))
    yield Case("Trilu", fed(*SCORES))
    yield Case("DepthToSpace", fed(*IMAGE), blocksize=2, mode="CRD")
    yield Case("SpaceToDepth", fed(*IMAGE), blocksize=2)
    for mode in ("constant", "reflect"):
        yield Case("Pad", fed(*IMAGE), [0, 0, 1, 1] * 2, mode=mode, note=mode)
    for mode in ("nearest", "linear", "cubic"):
        yield Case("Resize", fed(1, 96, 40, 40), None, np.array([1, 1, 2, 2], np.float32), mode=mode, note=mode)
    yield Case("GridSample", fed(1, 32, 64, 64), fed(1, 64, 64, 2))
    yield Case("Gather", noise(8000, 384), Input(RNG.integers(8000, size=(1, 512))), note="rows of 384")
    yield Case("GatherElements", fed(197, 768), Input(RNG.integers(768, size=(197, 768))), axis=1)
    yield Case("ScatterND", fed(512, 768), Input(RNG.permutation(512)[:64, None]), fed(64, 768))


def list_products() -> Iterator[Case]:
    for rows in (1, 4, 197):
        yield Case("MatMul", fed(rows, 768), weights(768, 768), note="by constant 768x768")
    for left, right in [((512, 512), (512, 512)), ((197, 768), (768, 3072)), ((1, 768), (768, 1024))]:
        yield Case("MatMul", fed(*left), fed(*right))
    yield Case("MatMul", fed(12, 197, 64), fed(12, 64, 197))
    yield Case("MatMul", fed(12, 1, 64), fed(12, 64, 512))
    yield Case("MatMul", fed(4096, 4, 4), fed(4096, 4, 4))
    yield Case("MatMul", fed(1024, 768), fed(768, 1))
    for rows in (1, 197):
        yield Case("Gemm", fed(rows, 768), fed(1024, 768), transB=1, note="transposed")
    yield Case("Attention", *(fed(1, 12, 197, 64) for _ in range(3)))
    yield Case("Attention", fed(1, 9, 512, 64), fed(1, 3, 512, 64), fed(1, 3, 512, 64), is_causal=1, note="causal")
    yield Case("Attention", fed(1, 12, 1, 64), fed(1, 12, 512, 64), fed(1, 12, 512, 64))
    for operator, gates in (("LSTM", 4), ("GRU", 3)):
        stored = weights(1, gates * 256, 256)
        yield Case(operator, fed(50, 1, 256), stored, stored, hidden_size=256)
    layers: list[tuple[Shape, Shape, dict[str, Any]]] = [
        ((1, 3, 224, 224), (64, 3, 7, 7), {"strides": [2, 2]}),
        ((1, 3, 224, 224), (384, 3, 16, 16), {"strides": [16, 16]}),
        (IMAGE, (96, 96, 3, 3), {}),
        (IMAGE, (96, 96, 3, 3), {"dilations": [2, 2]}),
        (IMAGE, (32, 96, 5, 5), {}),
        (IMAGE, (3, 96, 3, 3), {}),
        (IMAGE, (96, 1, 3, 3), {"group": 96}),
        (IMAGE, (96, 1, 7, 7), {"group": 96}),
        ((1, 32, 16000), (1, 32, 7), {}),
        ((1, 128, 1000), (128, 128, 11), {}),
        ((1, 16, 16, 32, 32), (16, 16, 3, 3, 3), {}),
    ]
    for shape, filters, settings in layers:
        note = ", ".join(["filters " + "x".join(map(str, filters)), *settings])
        yield Case("Conv", fed(*shape), weights(*filters), note=note, **settings)
    yield Case("ConvTranspose", fed(1, 64, 40, 40), weights(64, 32, 4, 4), strides=[2, 2])
    yield Case("ConvTranspose", fed(1, 128, 500), weights(128, 64, 16), strides=[8])


def take_turn(infer: Infer, feeds: Feeds) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_TURN:
        start = time.perf_counter()
        infer(feeds)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(case: Case, tools: Path, scratch: Path) -> float:
    """Prints the row of `case`, and returns our time over ONNX Runtime's."""
    source = scratch / "case.onnx"
    case.save(source)
    library = ENGINES[OURS].prepare(source, scratch, tools)
    engines = [ENGINES[BASELINE].load(source, 1), *(ENGINES[OURS].load(library, threads) for threads in (1, 2))]
    for want, got in zip(engines[0](case.feeds), engines[1](case.feeds), strict=True):
        # A value next to a tie may round the other way.
        if np.isclose(got, want, rtol=1e-3, atol=1e-4 * np.abs(want).max()).mean() < 0.999:
            raise SystemExit(f"error: the results differ for {case.label}")
    theirs, ours = np.array([[take_turn(infer, case.feeds) for infer in engines[:2]] for _ in range(TURNS)]).T
    # Linux may leave a worker that has slept on its caller's core for a while.
    shared = min(take_turn(engines[2], case.feeds) for _ in range(4 * TURNS))
    ratio = float(np.median(ours / theirs))
    print(f"| {case.label} | {np.median(ours) * 1e3:.3f} | {ratio:.2f} | {ours.min() / shared:.1f} |", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="the default is all")
    parser.add_argument("--tools", type=Path, default=Path("build/bin"))
    args = parser.parse_args()
    epilogues = (case.behind_convolution() for case in list_elementwise())
    print("| Operator | Inputs | Our ms | Over ONNX Runtime's | Gain from 2 threads |\n| --- | --- | --: | --: | --: |")
    ratios = []
    for case in [*list_elementwise(), *epilogues, *list_reductions(), *list_movements(), *list_products()]:
        if case.operator in args.operators or not args.operators:
            with tempfile.TemporaryDirectory() as scratch:
                ratios.append(compare(case, args.tools, Path(scratch)))
    print(f"\n{len(ratios)} cases: geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
