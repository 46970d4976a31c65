"""Folds the exported RepVGG, and classifies the image."""

from pathlib import Path

import nn_mlir
import numpy as np

result = nn_mlir.fold("repvgg.onnx", "folded.onnx", verify=True)
print(result.report["folds"])

session = nn_mlir.InferenceSession("folded.onnx")
[scores] = session.run(None, {"image": np.load("image.npy")})
print(Path("labels.txt").read_text().splitlines()[scores.argmax()])
