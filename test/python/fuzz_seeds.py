"""Writes the first inputs of a fuzz target into a folder."""

import argparse
import hashlib
import io
import itertools
import re
from pathlib import Path

import numpy as np
import random_graphs
import random_layers
import random_nn_graphs

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = Path("/usr/share/libonnx-testdata/data")
LARGEST = 12000


def npy_seeds():
    types = ["<f4", ">f4", "<f2", ">f8", "<i8", ">i2", "u1", "?"]
    for dtype, shape, order, version in itertools.product(types, [(), (0,), (3,), (2, 1, 3)], "CF", (1, 2, 3)):
        file = io.BytesIO()
        array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype, order=order)
        np.lib.format.write_array(file, array, (version, 0))
        yield file.getvalue()


def dialect_seeds():
    """Each function of the tests and examples by itself, since one error would hide the others."""
    for path in [*ROOT.glob("test/**/*.mlir"), *ROOT.glob("docs/examples/*.mlir")]:
        text = re.sub(r"\n\s*\n", "\n", re.sub(r"//.*", "", path.read_text(errors="ignore")))
        aliases = "".join(dict.fromkeys(re.findall(r"^[#!]\w+ = .*\n", text, re.M)))
        yield text.encode()
        for function in re.findall(r"^func\.func.*?^}", text, re.M | re.S):
            yield (aliases + function).encode()
    for seed in range(200):
        yield random_nn_graphs.Graph(seed).function("main").encode()


def onnx_seeds():
    yield from (path.read_bytes() for path in TESTDATA.glob("*/*/model.onnx"))
    yield from (random_graphs.make_graph(seed)[0].SerializeToString() for seed in range(500))


def compile_seeds():
    yield from onnx_seeds()
    yield from (random_layers.Graph(seed).model().SerializeToString() for seed in range(300))


if __name__ == "__main__":
    sources = {"npy": npy_seeds, "dialect": dialect_seeds, "onnx": onnx_seeds, "compile": compile_seeds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=sources)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for content in sources[args.target]():
        if len(content) <= LARGEST:
            (args.folder / hashlib.sha1(content).hexdigest()).write_bytes(content)
