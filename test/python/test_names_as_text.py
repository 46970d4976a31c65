"""A misspelt name gets a message, and no name from a model reaches the terminal with its control characters."""

import json
import os
import unicodedata

import numpy as np
import onnx
import pytest
from onnx_support import Net, needs_onnx, refuse, run_tool, succeed
from running import needs_codegen

pytestmark = [needs_onnx, needs_codegen]

NAME = "é\x1b[31m\r\nforged\x7f\x9b\u202e"
SHOWN = r"é\x1b[31m\x0d\x0aforged\x7f\xc2\x9b\xe2\x80\xae"
X = np.float32([1, -2])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    graph = "g (float[2] image) => (float[2] scores, float[2] sizes) { scores = Neg(image) sizes = Abs(image) }"
    onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 17]>' + graph), "m.onnx")


@pytest.mark.parametrize("value", ["score=y.npy", "/head/score=y.npy", "score=./y.npy", "=y.npy"])
def test_misspelt_output(value):
    assert "the outputs are 'scores', 'sizes'" in refuse("nn-run", "m.onnx", "--output", value)
    assert sorted(os.listdir()) == ["m.onnx", "x.npy"]


@pytest.mark.parametrize(("tool", "flag"), [("nn-run", "--input"), ("nn-fold", "--verify-input")])
def test_misspelt_input(tool, flag):
    assert f"{flag} names 'img', but the inputs are 'image'" in refuse(tool, "m.onnx", flag, "img=x.npy")
    os.rename("x.npy", "img=x.npy")
    succeed(tool, "m.onnx", flag, "img=x.npy")


@pytest.mark.parametrize(
    ("value", "path"), [("./a=b.npy", "a=b.npy"), ("scores=a=b.npy", "a=b.npy"), ("lr=0.1/y.npy", "lr=0.1/y.npy")]
)
def test_output_path_with_an_equals_sign(value, path):
    os.mkdir("lr=0.1")
    succeed("nn-run", "m.onnx", "--input=x.npy", "--output", value)
    assert np.array_equal(np.load(path), -X)


def test_name_with_an_equals_sign():
    model = onnx.load("m.onnx")
    model.graph.output[1].name = model.graph.node[1].output[0] = "scores=abs"
    onnx.save(model, "m.onnx")
    succeed("nn-run", "m.onnx", "--input=x.npy", "--output=scores=abs=y.npy")
    assert np.array_equal(np.load("y.npy"), abs(X))


def test_one_file_for_two_outputs():
    assert "two outputs" in refuse("nn-run", "m.onnx", "--output=y.npy", "--output=sizes=y.npy")


def save_odd_names(kind):
    net = Net()
    y = net.norm(net.node("Tanh", net.input(1, 2, 3, names=(NAME,), name=NAME), name=NAME))
    net.graph.node[-1].name = NAME + "norm"
    net.node(kind, y, shape=[1, 2, 3], name=NAME + "last")
    net.graph.node[-1].output[0] = net.declare([1, 2, 3], NAME + "y")
    onnx.save(net.model(NAME + "y"), "m.onnx")


def printed_by(*command):
    done = run_tool(*command)
    text = (done.stdout + done.stderr).decode()
    assert {c for c in text if unicodedata.category(c).startswith("C")} == {"\n"}
    return text


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("Neg", "nn-run m.onnx --input-shape=1x2x3"),
        ("Neg", "nn-run m.onnx --input-shape=z=1"),
        ("Neg", "nn-run m.onnx"),
        ("Neg", "nn-translate --import-onnx m.onnx --input-shape=1x5x3"),
        (NAME, "nn-run m.onnx --input-shape=1x2x3"),
        (NAME, "nn-fold m.onnx --verify"),
    ],
    ids=range(6),
)
def test_control_characters_are_escaped(kind, command):
    save_odd_names(kind)
    text = printed_by(*command.split())
    assert SHOWN in text
    assert "\nforged" not in text


@pytest.mark.parametrize("flag", ["--nn-fuse=explain", "--convert-onnx-to-nn"])
def test_control_characters_in_nn_opt(flag):
    save_odd_names(NAME)
    succeed("nn-translate", "--import-onnx", "m.onnx", "-o", "m.mlirbc")
    assert r"é\x1b[31m" in printed_by("nn-opt", "m.mlirbc", flag)


def test_json_keeps_names_and_escapes_them():
    save_odd_names("Neg")
    text = succeed("nn-fold", "m.onnx", "--report=json").decode()
    assert not set(text) & set("\x1b\r\x7f\x9b")
    assert json.loads(text)["leftovers"][0]["name"] == NAME + "norm"
