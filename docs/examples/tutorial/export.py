"""Writes repvgg.onnx, one input as image.npy and image.raw, and labels.txt. Prints what PyTorch makes of the input."""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pretrained", action="store_true", help="download trained weights (default: seeded ones)")
parser.add_argument("--photo", help="the picture to classify (default: seeded noise)")
args = parser.parse_args()

torch.manual_seed(0)
image = torch.randn(1, 3, 224, 224)
model = timm.create_model("repvgg_a0", pretrained=args.pretrained).eval()
if args.photo:
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    image = prepare(Image.open(args.photo).convert("RGB"))[None]

torch.onnx.export(model, (image,), "repvgg.onnx", input_names=["image"], output_names=["scores"], verbose=False)

np.save("image.npy", image.numpy())
image.numpy().tofile("image.raw")
classes = timm.data.ImageNetInfo()
labels = [classes.index_to_description(index).split(",")[0] for index in range(1000)]
Path("labels.txt").write_text("\n".join(labels) + "\n")

top = model(image)[0].topk(5)
for score, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
    print(f"{score:8.4f} {index:4} {labels[index]}")
