"""Every tool fails, or is killed, at each step of its writing in turn."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
from onnx_support import Net, needs_onnx, refuse, run_tool, succeed
from running import needs_codegen

pytestmark = [needs_onnx, needs_codegen]

# The command, and what it writes. The last file is the one that the others belong to.
COMMANDS = {
    "in place": ("nn-fold m.onnx -o m.onnx", ["m.onnx.data", "m.onnx"]),
    "export": ("nn-translate --export-onnx m.mlir -o m.onnx --single-file", ["m.onnx"]),
    "import": ("nn-translate --import-onnx m.onnx -o old.a", ["old.a"]),
    "opt": ("nn-opt --nn-fuse m.mlir -o m.mlir", ["m.mlir"]),
    "compile": ("nn-compile m.onnx -o old.o", ["old.h", "old.o"]),
    "run": ("nn-run m.onnx --threads=1 --output=new.npy --output=old.a", ["new.npy", "old.a"]),
}


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    compiler = shutil.which("cc") or "clang-22"
    subprocess.run([compiler, "-shared", "-fPIC", Path(__file__).parent / "Inputs/faults.c", "-o", library], check=True)
    return library


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder, net = tmp_path_factory.mktemp("old"), Net()
    y = net.norm(net.conv(net.input(1, 12, 1, 1), 8, 1))
    model = net.model(y, net.node("Neg", y))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.onnx.data", size_threshold=0)
    succeed("nn-translate", "--import-onnx", "m.onnx", "-o", "m.mlir", cwd=folder)
    return read(folder) | dict.fromkeys(["old.a", "old.h", "old.o"], b"old")


def read(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restore(folder, files):
    for path in folder.iterdir():
        path.unlink()
    for name, contents in files.items():
        (folder / name).write_bytes(contents)


def get_command(name):
    return COMMANDS[name][0].split()


def accept_interrupts():
    """A job in the background starts with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def inject_at_each_step(name, folder, old, faults, **settings):
    """Gives the result of each run that met a fault, with its files in `folder`."""
    for step in itertools.count(1):
        restore(folder, old)
        variables = {"LD_PRELOAD": faults, "TMPDIR": folder, "FAULT_STEP": step, **settings}
        environment = os.environ | {key: str(value) for key, value in variables.items()}
        done = run_tool(*get_command(name), cwd=folder, env=environment, preexec_fn=accept_interrupts)
        if b"fault in" not in done.stderr:
            assert done.returncode == 0 and step > 4, done.stderr
            return
        yield done


def run_whole(name, folder, old):
    restore(folder, old)
    succeed(*get_command(name), cwd=folder)
    new = read(folder)
    assert {file for file in new if new[file] != old.get(file)} == set(COMMANDS[name][1])
    return new


def check_old_or_new(name, folder, old, new):
    """After renaming has begun. A model is only ever whole together with its data, which another test checks."""
    files = read(folder)
    assert set(old) <= set(files) and not any(file.endswith(".tmp") for file in files)
    if name != "in place":
        assert all(contents in (old.get(file), new[file]) for file, contents in files.items())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_failed_write_changes_nothing(name, tmp_path, old, faults):
    new = run_whole(name, tmp_path, old)
    for done in inject_at_each_step(name, tmp_path, old, faults):
        assert done.returncode == 1 and b"No space left" in done.stderr
        if read(tmp_path) != old:
            assert b"fault in rename" in done.stderr
            assert b"is already new" in done.stderr or b"holds the new model" in done.stderr
            check_old_or_new(name, tmp_path, old, new)


@pytest.mark.parametrize(("name", "number"), [("in place", signal.SIGINT), ("compile", signal.SIGTERM)])
def test_a_signal_leaves_whole_files(name, number, tmp_path, old, faults):
    new = run_whole(name, tmp_path, old)
    for done in inject_at_each_step(name, tmp_path, old, faults, FAULT_SIGNAL=int(number)):
        assert done.returncode == -number
        assert read(tmp_path) == old or b"fault in rename" in done.stderr
        check_old_or_new(name, tmp_path, old, new)


@pytest.mark.parametrize("name", ["opt", "run"])
def test_a_kill_leaves_whole_files(name, tmp_path, old, faults):
    for _ in inject_at_each_step(name, tmp_path, old, faults, FAULT_SIGNAL=int(signal.SIGKILL)):
        main = COMMANDS[name][1][-1]
        assert (tmp_path / main).read_bytes() == old[main]


@pytest.mark.parametrize("number", [0, signal.SIGINT, signal.SIGKILL], ids=["failure", "interrupt", "kill"])
def test_a_model_always_fits_its_data(number, tmp_path, old, faults):
    models = []
    for files in old, run_whole("in place", tmp_path, old):
        restore(tmp_path, files)
        models.append(onnx.load(tmp_path / "m.onnx"))
    steps = inject_at_each_step("in place", tmp_path, old, faults, FAULT_SIGNAL=int(number))
    ages = [models.index(onnx.load(tmp_path / "m.onnx")) for _ in steps]
    assert ages == [0] * (len(ages) - 2) + [1, 1]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_limit_on_file_sizes(name, tmp_path, old):
    restore(tmp_path, old)
    message = refuse(
        *get_command(name), cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (140, 140))
    )
    assert "File too large" in message
    assert read(tmp_path) == old


def test_a_closed_pipe_leaves_no_file(tmp_path, old):
    restore(tmp_path, old)
    reader, writer = os.pipe()
    os.close(reader)
    command = *get_command("run")[:3], "--output=old.a", "--output=-"
    assert run_tool(*command, cwd=tmp_path, capture_output=False, stdout=writer).returncode == 1
    os.close(writer)
    assert read(tmp_path) == old


def test_bad_input_leaves_the_output_of_nn_opt(tmp_path, old):
    restore(tmp_path, old)
    assert "nn-translate --import-onnx" in refuse("nn-opt", "m.onnx", "-o", "old.a", cwd=tmp_path)
    refuse("nn-opt", "-o", "old.a", input=b"func.func @", cwd=tmp_path)
    assert read(tmp_path) == old
