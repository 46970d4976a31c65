#!/usr/bin/env python3
"""Exports timm and torchvision models to ONNX, as DIR/NAME.onnx.

    export_model.py DIR timm/resnet18.a1_in1k --pretrained
    export_model.py DIR torchvision/resnet50 timm/repvgg_a0 --plain
    export_model.py DIR                     the zoo that the benchmarks use

By default the batch norms stay in the graph, and the weights are seeded values, so nothing is downloaded.
Needs torch, torchvision, timm and, for --plain, onnxscript.
"""

import argparse
from pathlib import Path
from typing import Any

ZOO = [
    *(
        f"torchvision/{name}"
        for name in (
            "densenet121",
            "efficientnet_b0",
            "mobilenet_v2",
            "mobilenet_v3_large",
            "regnet_y_400mf",
            "resnet18",
            "resnet50",
            "resnext50_32x4d",
            "shufflenet_v2_x1_0",
        )
    ),
    *(
        f"timm/{name}"
        for name in (
            "convmixer_768_32",
            "dpn68",
            "fastvit_t8",
            "ghostnet_100",
            "levit_128s",
            "mixnet_s",
            "mobileone_s0",
            "repvgg_a0",
            "repvit_m0_9",
            "resnetv2_50",
        )
    ),
]


def create(name: str, pretrained: bool) -> Any:
    source, _, architecture = name.partition("/")
    if source == "timm":
        import timm

        return timm.create_model(architecture, pretrained=pretrained)
    if source == "torchvision":
        import torchvision

        return torchvision.models.get_model(architecture, weights="DEFAULT" if pretrained else None)
    raise SystemExit(f"'{name}' must start with timm/ or torchvision/")


def imitate_training(model: Any, size: int) -> None:
    """A fresh model's norms are identities and some branches are scaled to nothing, so a wrong fold would not show."""
    import torch

    with torch.no_grad():
        for module in model.modules():
            if hasattr(module, "running_var"):
                module.reset_running_stats()
                module.momentum = None  # a plain average, so that one batch sets the statistics
                if module.weight is not None:
                    module.weight.copy_(0.5 + torch.rand_like(module.weight) / 2)
                    module.bias.copy_(torch.randn_like(module.bias) / 5)
            if isinstance(getattr(module, "gamma", None), torch.nn.Parameter):
                module.gamma.copy_(0.1 + torch.rand_like(module.gamma) / 5)
        model.train()
        model(torch.randn(8, 3, size, size))


def give_convolutions_biases(model: Any) -> None:
    """Some versions of the plain exporter mix up the biases that they create for convolutions with one input."""
    import torch

    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d) and module.bias is None:
            module.bias = torch.nn.Parameter(1e-7 * torch.randn(module.out_channels))


def export(name: str, args: argparse.Namespace) -> Path:
    import torch

    torch.manual_seed(0)
    model = create(name, args.pretrained)
    if not args.pretrained:
        imitate_training(model, args.size)
    settings: dict[str, Any] = {"input_names": ["x"], "output_names": ["y"], "verbose": False}
    if args.dynamic_batch:
        settings["dynamic_axes"] = {"x": {0: "batch"}, "y": {0: "batch"}}
    if not args.plain:
        settings.update(dynamo=False, opset_version=17, do_constant_folding=False)
        settings.update(training=torch.onnx.TrainingMode.PRESERVE)
    elif not args.pretrained:
        give_convolutions_biases(model)
    path: Path = args.folder / f"{name.partition('/')[2]}.onnx"
    images = torch.randn(2 if args.dynamic_batch else 1, 3, args.size, args.size)
    torch.onnx.export(model.eval(), (images,), path, **settings)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("names", nargs="*", default=ZOO, metavar="NAME")
    parser.add_argument("--pretrained", action="store_true", help="download trained weights")
    parser.add_argument("--plain", action="store_true", help="use torch.onnx.export's defaults, which fold some norms")
    parser.add_argument("--dynamic-batch", action="store_true", help="leave the batch size open")
    parser.add_argument("--size", type=int, default=224, help="the image's height and width")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        print(export(name, args), flush=True)


if __name__ == "__main__":
    main()
