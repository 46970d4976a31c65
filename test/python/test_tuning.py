"""nn-compile --tune, its candidates, and its file. No test depends on which schedule is fastest."""

import os
import pty
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from library import Model, compile_model
from onnx_support import Net, evaluate, refuse, run_tool, succeed
from running import BIN, FUSION, needs_codegen, needs_onnx

pytestmark = [needs_codegen, needs_onnx]

HEADER = "nn-mlir tuning 1\n"
OTHER_ENTRY = "x86-64 other | contraction 1, 2 to 8 | #cpu.direct<rows = 1, vectors = 1, lanes = 8>\n"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Case:
    """Writes m.onnx, and m.mlir in linalg."""

    def __init__(self, build):
        net = Net()
        model = net.model(*build(net))
        onnx.save(model, "m.onnx")
        self.inputs, self.expected = list(net.feeds.values()), evaluate(model, net.feeds)
        imported = succeed("nn-translate", "--import-onnx", "m.onnx")
        succeed("nn-opt", "--nn-linalg-pipeline", "-o", "m.mlir", input=imported)

    def check(self, model):
        for actual, expected in zip(model(*self.inputs), self.expected, strict=True):
            np.testing.assert_allclose(actual, expected, atol=2e-4)


def convolution(net, names=()):
    x = net.conv(net.input(1, 3, 14, 17, names=names), 32, 1)
    return [net.node("Relu", net.conv(x, 40, pads=[1] * 4))]


def floats(net, names=()):
    [x] = convolution(net, names)
    y = net.node("Conv", x, net.weights(40, 1, 3, 3), group=40, pads=[1] * 4)
    return [net.node("MaxPool", net.conv(y, 19, strides=[2, 2]), kernel_shape=[2, 2])]


def dynamic(net):
    return floats(net, names=[None, None, "height", "width"])


def fewer_products(net):
    x = net.node("Relu", net.conv(net.input(1, 3, 19, 22), 72, pads=[1] * 4))
    return [net.conv(net.conv(x, 264, 1), 248, 1)]


def products(net):
    bytes_ = net.input(value=net.rng.integers(0, 256, (23, 70), np.uint8))
    # With larger weights, ONNX Runtime's sums may saturate.
    yield net.node("MatMulInteger", bytes_, net.constant(net.rng.integers(-64, 64, (70, 45)), np.int8))
    yield net.node("MatMul", net.input(3, 17, 9), net.input(3, 9, 43))
    yield net.node("MatMul", net.node("Abs", net.input(29, 33)), net.weights(33, 50))


def attention(net):
    for queries, keys in (70, 300), (45, 37), (130, 90):
        scores = net.node("MatMul", net.input(2, queries, 16), net.input(2, 16, keys))
        yield net.node("MatMul", net.node("Softmax", scores), net.input(2, keys, 24))


def integers(net):
    """Two kernels with one key. Winograd has room for the sums of the small weights only."""
    x = net.input(value=net.rng.integers(0, 256, (1, 512, 8, 8), np.uint8))
    for weights in net.rng.integers(0, 4, (16, 512, 3, 3)), net.rng.integers(50, 64, (16, 512, 3, 3)):
        yield net.node("ConvInteger", x, net.constant(weights, np.int8), pads=[1] * 4)


def list_candidates(winograd="true"):
    """The schedules of each key, with the default first."""
    passes = ["--cpu-attach-target=entry-only", "--convert-linalg-to-cpu", *FUSION]
    text = succeed("nn-opt", "m.mlir", *passes, f"--cpu-print-candidates=winograd={winograd}", "-o", os.devnull)
    candidates = defaultdict(list)
    for line in text.decode().splitlines():
        key, _, schedule = line.rpartition(" | ")
        candidates[key].append(schedule)
    return candidates


def write_tuning(schedules):
    Path("m.tuning").write_text(HEADER + "".join(f"{key} | {schedule}\n" for key, schedule in schedules.items()))


def find_window(candidates):
    [key] = [key for key in candidates if "window 3x3" in key]
    return key


def plan(*options):
    done = run_tool("nn-opt", "m.mlir", f"--nn-cpu-plan={' '.join(options)}", "-o", os.devnull, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("build", [floats, dynamic, fewer_products, products, attention])
def test_candidates_compute_the_same(build):
    case, candidates = Case(build), list_candidates()
    assert len(candidates) >= 3 and any("| attention" in key for key in candidates) == (build is attention)
    assert all(len(set(schedules)) == len(schedules) > 2 for schedules in candidates.values())
    plans = set()
    for turn in range(1, max(map(len, candidates.values()))):
        write_tuning({key: schedules[turn] for key, schedules in candidates.items() if turn < len(schedules)})
        planned = plan("tuning=m.tuning")
        assert planned.stderr == ""
        plans.add(planned.stdout)
        case.check(compile_model(Path("m.onnx"), "--tuning=m.tuning", threads=2))
    assert len(plans) > 2


def test_an_entry_is_checked_against_the_weights():
    case = Case(integers)
    [key] = list_candidates()
    write_tuning({key: "#cpu.winograd<height = 4, width = 4, rows = 2, vectors = 1, lanes = 4>"})
    planned = plan("tuning=m.tuning")
    assert planned.stdout.count("winograd F(4x4)") == 1 and "too large for its patches" in planned.stderr
    for actual, expected in zip(
        compile_model(Path("m.onnx"), "--tuning=m.tuning")(*case.inputs), case.expected, strict=True
    ):
        np.testing.assert_array_equal(actual, expected)


def test_winograd_goes_on_and_off():
    Case(convolution)
    candidates = list_candidates()
    key = find_window(candidates)
    for algorithm in "direct", "winograd":
        write_tuning({key: next(schedule for schedule in candidates[key] if algorithm in schedule)})
        assert re.search(rf"^{algorithm} .* window 3x3", plan("tuning=m.tuning").stdout, re.MULTILINE)
        profile = succeed("nn-run", "m.onnx", "--tuning=m.tuning", "--profile").decode()
        assert re.search(rf" {algorithm} .* window 3x3", profile)
    assert "winograd" not in plan("tuning=m.tuning", "winograd=false").stdout

    direct = list_candidates(winograd="false")
    assert not any("winograd" in schedule for schedules in direct.values() for schedule in schedules)
    write_tuning({find_window(direct): next(schedule for schedule in candidates[key] if "winograd" in schedule)})
    planned = plan("tuning=m.tuning", "winograd=false")
    assert "winograd" not in planned.stdout and "turned off" in planned.stderr


@pytest.mark.parametrize(
    "schedule",
    [
        "direct<rows = 0, vectors = 1, lanes = 4>",
        "direct<rows = 2, vectors = 1, lanes = 0>",
        "direct<rows = 2, vectors = 99, lanes = 4>",
        "direct<rows = 2, vectors = 1, lanes = 4, block = 9999>",
        "direct<rows = 2, vectors = 1, lanes = 4, depth = -1>",
        "winograd<height = 0, width = 99, rows = 2, vectors = 1, lanes = 4>",
        "winograd<height = 2, width = 2, rows = 2, vectors = 1, lanes = 4, sweep = 11>",
        "sparse<vectors = 1, lanes = 4, channels = 68>",
        "sparse<vectors = 1, lanes = 8, channels = 12>",
        "sparse<vectors = 1, lanes = 4, channels = 4, block = 0>",
        "strassen<levels = 1, rows = 2, vectors = 1, lanes = 4>",
        "strassen<levels = 99, rows = 2, vectors = 1, lanes = 4>",
        "online<rows = 2, vectors = 1, lanes = 4, keys = 8>",
        "sliding<rows = 2, lanes = 4, taps = 1>",
    ],
)
def test_an_entry_that_does_not_fit_leaves_the_default(schedule):
    Case(convolution)
    write_tuning({find_window(list_candidates()): f"#cpu.{schedule}"})
    succeed("nn-compile", "m.onnx", "-o", "m.o")
    default = Path("m.o").read_bytes()
    done = run_tool("nn-compile", "m.onnx", "-o", "m.o", "--tuning=m.tuning", text=True)
    assert done.returncode == 0 and done.stderr.startswith("m.tuning:2:1: warning: using the default schedule")
    assert Path("m.o").read_bytes() == default


def test_a_file_for_another_target_is_not_used():
    Case(convolution)
    Path("m.tuning").write_text(HEADER + OTHER_ENTRY)
    planned = plan("tuning=m.tuning")
    assert planned.stdout == plan().stdout and "no schedule for the target" in planned.stderr


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "m.tuning: error: this is not a tuning file"),
        ("\x7fELF\0\1", "m.tuning: error: this is not a tuning file"),
        ("nn-mlir tuning 2\n", "m.tuning: error: this is not a tuning file"),
        (HEADER + OTHER_ENTRY + OTHER_ENTRY[:20], "m.tuning:3:1: error: expected 'TARGET | KERNEL | SCHEDULE'"),
        (HEADER + OTHER_ENTRY[:-5], "m.tuning:2:1: error: expected a whole schedule"),
        (HEADER + OTHER_ENTRY[:-1] + " x", "m.tuning:2:1: error: expected a whole"),
        (HEADER + "a | b | #cpu.elementwise<lanes = 4>", "m.tuning:2:1: error: expected a whole"),
        (HEADER + "a | b | #cpu.size<" + "(" * 100000, "m.tuning:2:1: error: expected a whole"),
    ],
    ids=range(8),
)
def test_a_damaged_file_is_an_error_and_stays(contents, message):
    Case(convolution)
    Path("m.tuning").write_text(contents)
    for command in ["nn-run"], ["nn-compile", "-o", "m.so"], ["nn-compile", "-o", "m.so", "--tune"]:
        [line] = refuse(*command, "m.onnx", "--tuning=m.tuning").splitlines()
        assert line.startswith(message)
    assert Path("m.tuning").read_text() == contents
    assert sorted(os.listdir()) == ["m.mlir", "m.onnx", "m.tuning"]


def test_a_file_as_an_editor_saves_it():
    Case(convolution)
    Path("m.tuning").write_text(HEADER + OTHER_ENTRY, encoding="utf-8-sig", newline="\r\n")
    succeed("nn-compile", "m.onnx", "-o", "m.so", "--tuning=m.tuning")
    assert Path("m.so").exists()


def test_bad_flags():
    Case(dynamic)
    command = "nn-compile", "m.onnx", "-o", "m.so"
    assert "cannot read 'none.tuning'" in refuse(*command, "--tuning=none.tuning")
    assert "--tune-seconds needs --tune" in refuse(*command, "--tune-seconds=1")
    assert refuse(*command, "--tune").endswith("or give --typical-shape\n")
    for path in "./m.so", "-":
        assert f"cannot keep the schedules in '{path}'" in refuse(*command, "--tune", f"--tuning={path}")
    foreign = "neon" if os.uname().machine == "x86_64" else "avx2"
    assert "cannot run code for" in refuse(*command, "--tune", "--typical-shape=1x3x8x8", f"--cpu={foreign}")
    assert sorted(os.listdir()) == ["m.mlir", "m.onnx"]


def test_tune_writes_what_a_later_compile_repeats():
    case = Case(floats)
    Path("m.tuning").write_text(HEADER + OTHER_ENTRY)
    report = succeed("nn-compile", "m.onnx", "-o", "m.so", "--tune", "--tune-seconds=3").decode()
    winners = int(re.search(r"^(\d) of 5 kernels got faster .* --tuning m.tuning$", report, re.MULTILINE)[1])
    header, *entries = Path("m.tuning").read_text().splitlines(keepends=True)
    assert header == HEADER and OTHER_ENTRY in entries and len(entries) == 1 + winners
    tuned = Path("m.so").read_bytes()
    succeed("nn-compile", "m.onnx", "-o", "m.so", "--tuning=m.tuning")
    assert Path("m.so").read_bytes() == tuned
    case.check(Model(Path("m.so").resolve()))


def test_tune_shows_progress_on_a_terminal():
    Case(dynamic)
    screen, log = pty.openpty()
    flags = "--tune", "--tune-seconds=0", "--typical-shape=1x3x20x20", "--no-winograd"
    with subprocess.Popen(
        [BIN / "nn-compile", "m.onnx", "-o", "m.so", *flags], stdout=subprocess.PIPE, stderr=log
    ) as tool:
        report = tool.stdout.read()
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(log)
    assert tool.returncode == 0 and b"in 1 round," in report and b"#cpu.winograd" not in report
    assert b"Tuning: [" in shown and shown.endswith(b"\r\x1b[K")
    assert Path("m.tuning").read_text().startswith(HEADER)
