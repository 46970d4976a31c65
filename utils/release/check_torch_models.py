#!/usr/bin/env python3
"""Compares nn-run with ONNX Runtime on a U-Net, LR-ASPP, a YOLO-style head and a Conv1d network.

Each has seeded weights, and goes through both of PyTorch's exporters.
Needs torch, torchvision, onnxscript and onnxruntime.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import torch
import torchvision
from torch import nn
from torch.nn import functional

TOLERANCE = 1e-4


def network(forward: Callable[[Any, Any], Any], **layers: Any) -> Any:
    return type("Network", (nn.ModuleDict,), {"forward": forward})(layers)


def block(inputs: int, outputs: int, activation: Any, stride: int = 1) -> Any:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), activation)


def unet() -> Any:
    def forward(self: Any, x: Any) -> Any:
        top = self.top(x)
        middle = self.middle(functional.max_pool2d(top, 2))
        bottom = self.bottom(functional.max_pool2d(middle, 2))
        x = self.join(torch.cat([self.up(bottom), middle], 1))
        x = functional.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
        x = functional.pad(x, [0, top.shape[3] - x.shape[3], 0, top.shape[2] - x.shape[2]], mode="reflect")
        return self.head(torch.cat([x, top], 1)).log_softmax(1)

    return network(
        forward,
        top=block(3, 12, nn.ReLU()),
        middle=nn.Sequential(block(12, 24, nn.PReLU(24)), nn.InstanceNorm2d(24, affine=True)),
        bottom=block(24, 40, nn.LeakyReLU(0.1)),
        up=nn.ConvTranspose2d(40, 24, 2, 2),
        join=nn.Sequential(block(48, 20, nn.GELU()), nn.GroupNorm(4, 20)),
        head=nn.Conv2d(32, 5, 1),
    )


def lraspp() -> Any:
    body = torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights=None, weights_backbone=None)
    return network(lambda self, x: self.body(x)["out"], body=body)


def yolo() -> Any:
    def decode(x: Any, stride: int) -> Any:
        batch, _, height, width = x.shape
        y = x.view(batch, 3, 9, height, width).permute(0, 1, 3, 4, 2).sigmoid()
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        y[..., 0:2] = (y[..., 0:2] * 2 - 0.5 + torch.stack([columns, rows], 2).float()) * stride / 64
        y[..., 2:4] = (y[..., 2:4] * 2) ** 2
        return y.reshape(batch, -1, 9)

    def forward(self: Any, x: Any) -> Any:
        fine = self.stem(x)
        left, right = self.down(fine).chunk(2, 1)
        coarse = torch.cat([left, functional.max_pool2d(right, 5, 1, 2)], 1)
        fine = torch.cat([functional.interpolate(coarse, scale_factor=2), fine], 1)
        boxes = torch.cat([decode(self.fine(fine), 4), decode(self.coarse(coarse), 8)], 1)
        scores, places = (boxes[..., 5:].amax(2) * boxes[..., 4]).topk(10)
        return boxes, scores, boxes.gather(1, places[..., None].expand(-1, -1, 9)), boxes[..., 5:].argmax(2)

    return network(
        forward,
        stem=nn.Sequential(block(3, 16, nn.SiLU(), 2), block(16, 24, nn.SiLU(), 2)),
        down=block(24, 48, nn.Mish(), 2),
        fine=nn.Conv2d(72, 27, 1),
        coarse=nn.Conv2d(48, 27, 1),
    )


def conv1d() -> Any:
    return nn.Sequential(
        *(nn.Conv1d(5, 18, 7, 2, 3), nn.BatchNorm1d(18), nn.Hardswish(), nn.MaxPool1d(3, 2, ceil_mode=True)),
        *(nn.Conv1d(18, 36, 3, padding=4, dilation=4, groups=18), nn.Softplus(), nn.ConvTranspose1d(36, 14, 4, 2)),
        *(nn.Tanh(), nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.LayerNorm(14), nn.Linear(14, 6), nn.Softmax(1)),
    )


MODELS = {unet: (2, 3, 41, 57), lraspp: (1, 3, 97, 129), yolo: (2, 3, 64, 96), conv1d: (3, 5, 203)}


def measure_error(tools: Path, path: Path, x: Any) -> float:
    """The largest difference in any output, over that output's largest value."""
    session = ort.InferenceSession(str(path))
    expected = session.run(None, {session.get_inputs()[0].name: x})
    np.save(path.with_suffix(".npy"), x)
    outputs = [path.with_suffix(f".{index}.npy") for index in range(len(expected))]
    command = [str(tools / "nn-run"), str(path), f"--input={path.with_suffix('.npy')}"]
    if subprocess.run(command + [f"--output={output}" for output in outputs], check=False).returncode:
        return float("inf")
    pairs = zip(expected, map(np.load, outputs), strict=True)
    return float(np.max([np.abs(want - got).max() / np.abs(want).max() for want, got in pairs]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, default=Path("build/bin"))
    tools = parser.parse_args().tools
    passed = True
    for create, shape in MODELS.items():
        torch.manual_seed(0)
        model, x = create(), torch.randn(shape)
        with torch.no_grad():
            # In training mode, this gives the batch norms statistics that fit.
            for _ in range(20):
                model(torch.randn(2, *shape[1:]))
        for exporter in "torchscript", "dynamo":
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "model.onnx"
                torch.onnx.export(model.eval(), (x,), path, dynamo=exporter == "dynamo", verbose=False)
                error = measure_error(tools, path, x.numpy())
            print(f"{create.__name__:8} {exporter:12} relative error {error:.1e}", flush=True)
            passed &= error <= TOLERANCE
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
