"""The cache behind nn_mlir.InferenceSession."""

import importlib
import os
from pathlib import Path

import onnx
import pytest
from onnx_support import evaluate
from package import assert_close, make_image, make_model, nn_mlir, start_python
from package import cache as cache

cache_module = importlib.import_module("nn_mlir._cache")
FEED = {"x": make_image()}


def check(model, seed=0, **options):
    assert_close(nn_mlir.InferenceSession(model, **options).run(None, FEED), evaluate(make_model(seed), FEED))


def list_entries(cache):
    return {path.name: path.stat().st_ino for path in cache.glob("*.so")}


def test_key(cache, monkeypatch):
    onnx.save(make_model(), "m.onnx")
    check("m.onnx")
    first = list_entries(cache)
    check(make_model())
    assert list_entries(cache) == first and len(first) == 1
    assert all(path.stat().st_mode & 0o77 == 0 for path in [cache, *cache.iterdir()])

    onnx.save(make_model(1), "m.onnx")
    check("m.onnx", 1)
    check("m.onnx", 1, no_fuse=True)
    assert len(list_entries(cache)) == 3
    keys = {cache_module.compute_key(b"", [])}
    for name, value in ("version", "9.9"), ("describe_processor", list), ("PROGRAM", Path("m.onnx")):
        monkeypatch.setattr(cache_module, name, value)
        keys.add(cache_module.compute_key(b"", []))
    assert len(keys) == 4


def test_external_data_is_part_of_the_key():
    graphs = set()
    for seed in 0, 1:
        Path("m.data").unlink(missing_ok=True)
        onnx.save(make_model(seed), "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
        graphs.add(Path("m.onnx").read_bytes())
        check("m.onnx", seed)
    assert len(graphs) == 1


def test_a_model_that_changes_while_it_compiles_is_not_kept(cache, monkeypatch):
    compile_into = cache_module.compile_into
    monkeypatch.setattr(
        cache_module, "compile_into", lambda *rest: onnx.save(make_model(1), "m.onnx") or compile_into(*rest)
    )
    onnx.save(make_model(), "m.onnx")
    check("m.onnx", 1)
    assert not list_entries(cache)


def test_a_damaged_entry_is_replaced(cache):
    check(make_model())
    [entry] = cache.glob("*.so")
    size = entry.stat().st_size
    for length in size // 2, 0:
        os.truncate(entry, length)
        check(make_model())
        assert entry.stat().st_size > size // 2


def test_the_least_recently_used_go(cache, monkeypatch):
    check(make_model())
    [entry] = cache.glob("*.so")
    older, newer, foreign = cache / f"{'a' * 64}.so", cache / f"{'b' * 64}.so", cache / "mine.so"
    abandoned = cache / "workspace-x"
    abandoned.mkdir()
    (abandoned / "nn-1.tmp").touch()
    for path in older, newer, foreign:
        path.write_bytes(bytes(600_000))
    for moment, path in enumerate([entry, abandoned, foreign, older, newer]):
        os.utime(path, (moment, moment))
    check(make_model())
    assert entry.stat().st_mtime > newer.stat().st_mtime
    monkeypatch.setenv("NN_CACHE_MB", "1")
    check(make_model(1), 1)
    assert [path.exists() for path in (entry, newer, foreign, older, abandoned)] == [True, True, True, False, False]

    monkeypatch.setenv("NN_CACHE_MB", "0")
    check(make_model(2), 2)
    assert list(list_entries(cache)) == ["mine.so"]


def test_an_unusable_folder_is_left_alone(cache, monkeypatch):
    cache.mkdir()
    cache.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        check(make_model())
    assert not os.listdir(cache)
    Path("file").touch()
    monkeypatch.setenv("NN_CACHE_DIR", "file/cache")
    with pytest.warns(UserWarning, match="without a cache"):
        check(make_model())


def test_one_of_many_processes_compiles(cache):
    onnx.save(make_model(), "m.onnx")
    code = """if True:
        import sys, nn_mlir
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("compiles"))
        nn_mlir.InferenceSession("m.onnx")
        """
    processes = [start_python(code) for _ in range(3)]
    assert sorted(process.communicate() for process in processes) == [("", ""), ("", ""), ("compiles\n", "")]
    assert len(list_entries(cache)) == 1 and not list(cache.glob("workspace-*"))
