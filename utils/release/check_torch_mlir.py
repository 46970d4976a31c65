#!/usr/bin/env python3
"""Folds torch-mlir's linalg and TOSA for torchvision models, and compares them with PyTorch.

Folding uses stock mlir-opt with the plugin, and running uses stock mlir-runner.
Needs torch, torchvision and torch-mlir.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import torchvision
from torch_mlir import fx

LOWER = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),"
    "canonicalize,one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,"
    "reconcile-unrealized-casts)"
)
FORMS = ["linalg-on-tensors", "tosa"]
LLVM = Path(subprocess.check_output(["llvm-config-22", "--prefix"], text=True).strip())


def make_model(name: str, image: torch.Tensor) -> torch.nn.Module:
    """Random weights, with statistics that fit them, and scales of both signs."""
    model: torch.nn.Module = torchvision.models.get_model(name)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.uniform_(0.5, 1.5).mul_(torch.randn_like(layer.weight).sign())
            layer.bias.data.normal_(0, 0.5)
    with torch.no_grad():
        model(torch.randn(8, *image.shape[1:]))
    return model.eval()


def run_tool(name: str, *arguments: str | Path) -> str:
    return subprocess.check_output([LLVM / "bin" / name, *arguments], text=True)


def execute(module: str, image: torch.Tensor, classes: int, folder: Path) -> torch.Tensor:
    argument = f"tensor<{'x'.join(map(str, image.shape))}xf32>"
    result = f"tensor<1x{classes}xf32>"
    harness = f"""
      func.func private @printMemrefF32(tensor<*xf32>)
      func.func @run() {{
        %x = arith.constant dense<"0x{image.numpy().tobytes().hex()}"> : {argument}
        %y = call @main(%x) : ({argument}) -> {result}
        %any = tensor.cast %y : {result} to tensor<*xf32>
        call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
        return
      }}"""
    source, lowered = folder / "run.mlir", folder / "run.mlirbc"
    source.write_text(module.replace("module {", "module {" + harness, 1))
    run_tool("mlir-opt", source, f"--pass-pipeline={LOWER}", "--emit-bytecode", "-o", lowered)
    libraries = ",".join(str(LLVM / "lib" / f"libmlir_{n}runner_utils.so") for n in ("", "c_"))
    flags = ["-e=run", "--entry-point-result=void", "-O1", f"--shared-libs={libraries}"]
    printed = run_tool("mlir-runner", lowered, *flags).split("data =")[1]
    return torch.tensor([float(number) for number in re.findall(r"[^\s,\[\]]+", printed)])


def check(name: str, form: str, plugin: Path, size: int, folder: Path) -> bool:
    torch.manual_seed(0)
    image = torch.randn(1, 3, size, size)
    model = make_model(name, image)
    exported = str(fx.export_and_import(model, image, output_type=form))
    source = folder / "model.mlir"
    source.write_text(exported)
    loads = [f"--load-{kind}-plugin={plugin}" for kind in ("dialect", "pass")]
    folded = run_tool("mlir-opt", source, *loads, "--pass-pipeline=builtin.module(nn-fuse)")

    with torch.no_grad():
        expected = model(image)[0]
    actual = execute(folded, image, len(expected), folder)
    error = float((actual - expected).abs().max() / expected.abs().max())
    norms = sum(isinstance(layer, torch.nn.BatchNorm2d) for layer in model.modules())
    before, left = count_per_channel_ops(exported), count_per_channel_ops(folded)
    print(f"{name} {form}: {norms} batch norms, {before} -> {left} ops, error {error:.1e}")
    return before >= norms and left == 0 and error < 1e-4


def count_per_channel_ops(module: str) -> int:
    """The elementwise ops on an image that have an operand with one value for each channel."""
    image = r"tensor<1x\d+x\d+x\d+xf32>"
    vector = r"tensor<(?:1x)*(?!1x)\d+(?:x1)*xf32>"
    operands = rf"(?:linalg\.generic .* ins\(.* : |tosa\.(?:add|sub|mul) .* : \(){image}, {vector}"
    return len(re.findall(operands, module))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["resnet18", "mobilenet_v2"])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--plugin", type=Path, default=Path("build/lib/NNPlugin.so"))
    parser.add_argument("--size", type=int, default=224, help="the image's height and width")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        passed = [
            check(name, form, args.plugin.resolve(), args.size, Path(folder))
            for name in args.models
            for form in args.forms
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
