"""External data, safe writing, and files that are not what they should be."""

import os
import resource

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_support import Net, assert_equivalent, count_operators, needs_onnx, refuse, succeed

pytestmark = needs_onnx


def make_net():
    net = Net()
    y = net.node("Tanh", net.norm(net.conv(net.input(1, 24, 6, 7), 40)))
    return net, net.model(net.conv(y, 20))


def save_external(path, location):
    path.parent.mkdir(exist_ok=True)
    onnx.save(make_net()[1], path, save_as_external_data=True, location=location, size_threshold=0)
    return path


def assert_folded(path):
    net, model = make_net()
    onnx.checker.check_model(path)
    assert count_operators(onnx.load(path)) == {"Conv": 2, "Tanh": 1}
    assert_equivalent(model, onnx.load(path), net.feeds)


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_external_data_goes_beside_the_output(tmp_path):
    source, out = save_external(tmp_path / "ein ördner" / "a b.ONNX", "w.bin"), tmp_path / "out"
    out.mkdir()
    succeed("nn-fold", source, "-o", out / "é.onnx")
    first = snapshot(out)
    assert sorted(first) == ["é.onnx", "é.onnx.data"]
    assert len(first["é.onnx"]) < 2000
    assert_folded(out / "é.onnx")
    succeed("nn-fold", source, "-o", out / "é.onnx")
    assert snapshot(out) == first

    succeed("nn-fold", source, "-o", out / "one.onnx", "--single-file")
    assert not (out / "one.onnx.data").exists()
    assert_folded(out / "one.onnx")


def test_output_may_replace_the_input(tmp_path):
    source = save_external(tmp_path / "m.onnx", "m.onnx.data")
    succeed("nn-fold", "m.onnx", "-o", source, cwd=tmp_path)
    assert sorted(snapshot(tmp_path)) == ["m.onnx", "m.onnx.data"]
    assert_folded(source)


def test_the_inputs_data_is_never_overwritten(tmp_path):
    source = save_external(tmp_path / "old.onnx", "m.onnx.data")
    before = snapshot(tmp_path)
    assert "holds the input's weights" in refuse("nn-fold", source, "-o", tmp_path / "m.onnx.data")
    assert "holds the input's weights" in refuse(
        "nn-translate", "--import-onnx", source, "-o", tmp_path / "m.onnx.data"
    )
    succeed("nn-fold", source, "-o", tmp_path / "m.onnx")
    assert before.items() <= snapshot(tmp_path).items()
    assert_folded(tmp_path / "m.onnx")


def test_links_into_a_model_cache(tmp_path):
    blobs, view = tmp_path / "blobs", tmp_path / "snapshot"
    save_external(blobs / "m.onnx", "m.data")
    view.mkdir()
    for name, digest in (("m.onnx", "1f3a"), ("m.data", "9c0d")):
        (blobs / name).rename(blobs / digest)
        (view / name).symlink_to(f"../blobs/{digest}")
    before = snapshot(blobs)
    succeed("nn-fold", view / "m.onnx", "-o", view / "m.onnx")
    assert snapshot(blobs) == before
    assert_folded(view / "m.onnx")


def test_standard_input_and_output(tmp_path):
    (tmp_path / "out.onnx").write_bytes(succeed("nn-fold", "-", "-o", "-", input=make_net()[1].SerializeToString()))
    assert_folded(tmp_path / "out.onnx")


def test_a_full_disk_leaves_the_old_output(tmp_path):
    source = save_external(tmp_path / "m.onnx", "m.onnx.data")
    before = snapshot(tmp_path)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    assert "cannot write" in refuse("nn-fold", source, "-o", source, preexec_fn=limit)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "{outside}", "absolute path"),
        ("location", "sub/../../outside.bin", "outside the model's folder"),
        ("location", "link.bin", "links to a file outside"),
        ("location", "gone.bin", "'gone.bin', which is missing"),
        ("location", "pipe", "not a regular file"),
        ("location", "lfs.bin", "Git LFS"),
        ("offset", "99999999", "truncated"),
        ("offset", "-4", "impossible offset"),
        ("length", "8", "has a size of 8 bytes"),
    ],
)
def test_bad_external_data(key, value, message, tmp_path):
    source = save_external(tmp_path / "in" / "m.onnx", "w.bin")
    outside = tmp_path / "outside.bin"
    outside.write_bytes((source.parent / "w.bin").read_bytes())
    (source.parent / "link.bin").symlink_to(outside)
    (source.parent / "lfs.bin").write_text("version https://git-lfs.github.com/spec/v1\n")
    os.mkfifo(source.parent / "pipe")
    model = onnx.load(source, load_external_data=False)
    entry = next(entry for entry in model.graph.initializer[0].external_data if entry.key == key)
    entry.value = value.format(outside=outside)
    source.write_bytes(model.SerializeToString())
    assert message in refuse("nn-fold", source, "-o", tmp_path / "out.onnx")
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (make_net()[1].SerializeToString()[:9000], "truncated"),
        (make_net()[1].SerializeToString()[:-6], "truncated"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"),
        (b"PK\x03\x04" + bytes(60), "PyTorch"),
        (b"\x80\x02\x8a\x0a" + bytes(60), "PyTorch"),
        (b"\x1c\x00\x00\x00TFL3" + bytes(60), "TFLite"),
        (b"<!DOCTYPE html>", "web page"),
        (bytes(range(255, 0, -1)), "not an ONNX model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_model(contents, message, tmp_path):
    (tmp_path / "m.onnx").write_bytes(contents)
    error = refuse("nn-fold", tmp_path / "m.onnx", "-o", tmp_path / "out.onnx")
    assert "m.onnx" in error
    assert message in error.partition("error:")[2]


def give_conv(**attributes):
    return lambda graph: graph.node[0].attribute.extend(helper.make_attribute(*item) for item in attributes.items())


def read_instead(name):
    def damage(graph):
        graph.node[0].input[0] = name or graph.output[0].name

    return damage


def nest_deeply(graph):
    for _ in range(31):
        graph = graph.node.add(op_type="If").attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
    graph.name = "innermost"


def shorten_gamma(graph):
    graph.initializer[2].CopyFrom(onnx.numpy_helper.from_array(np.ones(3, np.float32), graph.initializer[2].name))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda graph: graph.initializer[0].dims.append(2), "but its shape [40, 24, 3, 3, 2] needs"),
        (lambda graph: graph.initializer[0].dims.append(-1), "negative size"),
        (lambda graph: graph.initializer[0].dims.extend([2**40, 2**40, 0]), "limit of 2^40"),
        (lambda graph: graph.node.append(graph.node[0]), "defined twice"),
        (lambda graph: graph.output.add(name="ghost"), "nothing defines the output 'ghost'"),
        (read_instead("ghost"), "reads 'ghost'"),
        (read_instead(None), "cycle"),
        (lambda graph: graph.node.append(helper.make_node("Softmax", ["v0"], ["s"], axis=9)), "axis 9 is out of range"),
        (nest_deeply, "limit of 30"),
        (shorten_gamma, "gamma has 3 values"),
        (give_conv(strides=[0, 1]), "'strides' must be at least 1"),
        (give_conv(strides=[1]), "'strides' has 1 values"),
        (give_conv(strides=1.5), "'strides' must be a list of integers"),
        (give_conv(pads=[-1, 0, 0, 0]), "'pads'"),
        (give_conv(group=0), "'group'"),
        (give_conv(group=7), "7 groups"),
        (give_conv(kernel_shape=[2, 2]), "'kernel_shape'"),
        (give_conv(auto_pad="SOME"), "'auto_pad' cannot be 'SOME'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_models(damage, message, tmp_path):
    model = make_net()[1]
    damage(model.graph)
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "out.onnx").write_bytes(b"old")
    assert message in refuse("nn-fold", tmp_path / "m.onnx", "-o", tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").read_bytes() == b"old"
