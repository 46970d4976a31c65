"""A model with many kernels is compiled in parts, on all cores."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from library import Model
from onnx_support import Net, evaluate, succeed
from running import needs_codegen, needs_onnx, nn_run

pytestmark = [needs_codegen, needs_onnx]


class Layers:
    """Different convolutions. The last kernel makes f16, for which old processors call the runtime."""

    def __init__(self, folder, seed=0):
        net = Net(seed)
        x = net.input(1, 8, 11, 13)
        for channels in range(17, 29):
            x = net.node("Relu", net.conv(x, channels, pads=[1] * 4))
        model = net.model(x, net.node("Cast", x, to=onnx.TensorProto.FLOAT16))
        self.path = folder / f"layers{seed}.onnx"
        onnx.save(model, self.path)
        self.inputs, self.expected = list(net.feeds.values()), evaluate(model, net.feeds)

    def check(self, outputs):
        for actual, expected, tolerance in zip(outputs, self.expected, [1e-4, 1e-2], strict=True):
            np.testing.assert_allclose(actual, expected, atol=tolerance)


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    return Layers(tmp_path_factory.mktemp("layers"))


def list_symbols(path, *flags):
    return subprocess.check_output(["llvm-nm-22", "-j", "--defined-only", *flags, path], text=True).split()


@pytest.mark.parametrize("name", ["model.so", "model.o"])
def test_bytes_do_not_depend_on_the_cores(layers, tmp_path, name):
    cores, written = os.sched_getaffinity(0), []
    for allowed in {max(cores)}, cores:
        command = "nn-compile", layers.path, "-o", tmp_path / name
        succeed(*command, preexec_fn=lambda allowed=allowed: os.sched_setaffinity(0, allowed))
        written.append([(tmp_path / file).read_bytes() for file in (name, "model.h")])
    assert written[0] == written[1]
    assert "nn.kernel0.of0" in list_symbols(tmp_path / name), "the model is too small to be split"


@pytest.mark.parametrize("linker", [{}, {"NN_CC": "cc"}], ids=["lld", "cc"])
def test_library_exports_only_its_interface(layers, tmp_path, linker):
    succeed("nn-compile", layers.path, "-o", tmp_path / "model.so", env=os.environ | linker)
    layers.check(Model(tmp_path / "model.so", threads=2)(*layers.inputs))
    assert {name[:9] for name in list_symbols(tmp_path / "model.so", "-D")} == {"nn_model_"}


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86-64 has lists of processors")
@pytest.mark.parametrize("cpu", ["x86-64", "x86-64,avx2"])
def test_parts_find_the_runtime_and_their_own_variant(layers, tmp_path, cpu):
    succeed("nn-compile", layers.path, "-o", tmp_path / "model.so", f"--cpu={cpu}")
    layers.check(Model(tmp_path / "model.so")(*layers.inputs))
    layers.check(nn_run(layers.path, layers.inputs, 2, f"--cpu={cpu}"))


def test_objects_of_two_models_link(layers, tmp_path):
    models = {"first": layers, "second": Layers(tmp_path, seed=1)}
    for name, model in models.items():
        succeed("nn-compile", model.path, "-o", tmp_path / f"{name}.o", f"--name={name}")
        assert all(symbol.startswith(name) for symbol in list_symbols(tmp_path / f"{name}.o", "-g"))
    subprocess.run(["cc", "-shared", "first.o", "second.o", "-lm", "-o", "both.so"], cwd=tmp_path, check=True)
    for name, model in models.items():
        model.check(Model(tmp_path / "both.so", prefix=name)(*model.inputs))
