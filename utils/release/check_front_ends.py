#!/usr/bin/env python3
"""Runs the recipes of docs/hosts.md, as they stand there, on whole models.

Each model must lose all its batch norms, and give in XLA or IREE what it gives in its framework.
Needs the packages in front-ends.txt, beside this file.
"""

import argparse
import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from front_end_models import BODIES, draw_images, make_flax, make_keras, make_torch

ROOT = Path(__file__).resolve().parents[2]
TOLERANCE = 1e-5  # Of the largest output.
Names = dict[str, Any]


def follow(title: str, names: Names) -> None:
    """Runs the Python under that heading of the manual, with `names` as its variables."""
    section = (ROOT / "docs" / "hosts.md").read_text().split(f"# {title}\n")[1].split("\n#")[0]
    for code in re.findall(r"^```python\n(.*?)^```$", section, re.MULTILINE | re.DOTALL):
        exec(compile(code, f"hosts.md: {title}", "exec"), names)


def count_steps(module: str) -> int:
    """The ops that are a batch norm or a step of one, other than an addition."""
    steps = (
        r"\b(?:stablehlo\.(?:batch_norm_inference|multiply|r?sqrt|subtract)|tosa\.(?:mul|rsqrt|sub)"
        r"|arith\.(?:mulf|subf)|math\.r?sqrt)\b"
    )
    # In the generic form, a layer of linalg shows its own multiplication. torch-mlir multiplies a bias by 1.
    others = r'"linalg\.\w*(?:conv|matmul|vecmat)\w*"|"stablehlo\.multiply".*-> tensor<\d+xf32>'
    return len(re.findall(steps, module)) - len(re.findall(others, module))


def from_jax(names: Names, model: str, size: int) -> Any:
    import jax

    names.update(predict=make_flax(model, size), image=draw_images(1, size, size, 3))
    follow("JAX", names)
    return jax.jit(names["predict"])(names["image"])


def from_iree(names: Names, model: str, size: int) -> Any:
    import jax

    predict, image = jax.jit(make_flax(model, size)), draw_images(1, size, size, 3)
    names.update(source=jax.export.export(predict)(image).mlir_module(), image=image)
    follow("IREE", names)
    return predict(image)


def from_torch_mlir(form: str) -> Callable[[Names, str, int], Any]:
    def run(names: Names, model: str, size: int) -> Any:
        import torch

        image = torch.from_numpy(draw_images(1, 3, size, size))
        names.update(model=make_torch(model, size), image=image, form=form)
        follow("torch-mlir", names)
        return names["model"].double()(image.double())  # In f32, PyTorch itself is off by nearly the tolerance.

    return run


def from_tflite(names: Names, _: str, size: int) -> Any:
    import tensorflow as tf

    model = make_keras(size)
    Path("model.tflite").write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
    names.update(image=draw_images(1, size, size, 3))
    follow("TFLite", names)
    return model(names["image"])


ROUTES = {
    "jax": from_jax,
    "iree": from_iree,
    "torch-stablehlo": from_torch_mlir("stablehlo"),
    "torch-linalg": from_torch_mlir("linalg-on-tensors"),
    "torch-tosa": from_torch_mlir("tosa"),
    "tflite": from_tflite,
}


def check(route: str, model: str, size: int) -> bool:
    names: Names = {}
    follow("Through generic text", names)
    fold, counts = names["fold"], []

    def fold_and_count(module: str) -> str:
        folded: str = fold(module)
        counts.extend([count_steps(module), count_steps(folded)])
        return folded

    names["fold"] = fold_and_count
    expected = np.asarray(ROUTES[route](names, model, size))
    result = np.asarray(names["result"])
    error = float(np.abs(result - expected).max() / np.abs(expected).max())
    before, after = counts
    print(f"{route} {model}: {before} -> {after} steps of batch norms, error {error:.1e}", flush=True)
    return before > 0 and after == 0 and result.shape == expected.shape and error <= TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=list(ROUTES))
    parser.add_argument("--models", nargs="+", choices=BODIES, default=list(BODIES))
    parser.add_argument("--size", type=int, default=224, help="the image's height and width")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin", help="the folder of nn-opt")
    args = parser.parse_args()
    os.environ["PATH"] = os.pathsep.join(
        [str(args.bin.resolve()), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        passed = [
            check(route, model, args.size)
            for route in args.routes
            for model in (["keras"] if route == "tflite" else args.models)
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
