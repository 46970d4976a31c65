"""The manual stays true: its commands run, it lists every flag, and its links lead somewhere."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_support import Net, evaluate
from running import BIN, needs_codegen, needs_onnx, tool

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FLAG = r"--?[a-z][a-z-]*"

pytestmark = [needs_codegen, needs_onnx]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def run_in_checkout(commands, folder):
    """`folder` stands for the root of a checkout that has been built."""
    (folder / "build").mkdir(exist_ok=True)
    (folder / "build" / "bin").symlink_to(BIN)
    (folder / "docs").symlink_to(DOCS)
    done = subprocess.run(["bash", "-ec", "".join(commands)], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def export_small_repvgg(folder):
    """Writes what the tutorial's export.py does, and gives the scores."""
    net = Net()
    x = net.input(1, 3, 16, 16, name="image")
    for block in range(4):
        stride = [1, 1] if block else [2, 2]
        y = net.node("Add", net.conv(x, 6, 1, strides=stride), net.conv(x, 6, 3, strides=stride, pads=[1] * 4))
        if block:
            y = net.node("Add", y, net.norm(x))
            net.graph.node[-2].name = f"stages.0.{block}.identity"
        x = net.node("Relu", y)
    x = net.node("ReduceMean", x, lists={"axes": [2, 3]}, keepdims=0)
    net.node("Gemm", x, net.weights(40, 6), net.weights(40), transB=1)
    net.graph.node[-1].output[0] = net.declare([1, 40], "scores")
    model = net.model("scores")
    [scores] = evaluate(model, net.feeds)

    folder.mkdir(parents=True)
    onnx.save(model, folder / "repvgg.onnx", save_as_external_data=True, location="repvgg.onnx.data")
    np.save(folder / "image.npy", net.feeds["image"])
    net.feeds["image"].tofile(folder / "image.raw")
    (folder / "labels.txt").write_text("".join(f"class {index}\n" for index in range(40)))
    return scores[0]


def without_numbers(text):
    return {" ".join(re.sub(r"-?\d[\d.e+-]*", "0", line).split()) for line in text.splitlines()}


def test_tutorial(tmp_path):
    scores = export_small_repvgg(tmp_path / "build" / "tutorial")
    printed = run_in_checkout([block for block in blocks("tutorial.md", "sh") if "venv/" not in block], tmp_path)

    *reports, classes = blocks("tutorial.md", "text")
    for shown in without_numbers("".join(reports)) - without_numbers(printed):
        assert shown.endswith("...")
        assert any(line.startswith(shown.removesuffix("...")) for line in without_numbers(printed))
    assert re.search(r"^BatchNormalization +3 +0\nConv +8 +4$", printed, re.MULTILINE)
    lines = printed.splitlines()[-len(classes.splitlines()) :]
    for line, index in zip(lines, np.argsort(-scores)[:5], strict=True):
        score, rest = line.split(maxsplit=1)
        assert rest == f"{index} class {index}"
        assert float(score) == pytest.approx(scores[index], abs=1e-4)


@pytest.mark.parametrize(("language", "files"), [("python", ["export.py", "deploy.py"]), ("c", ["classify.c"])])
def test_tutorial_quotes_its_files(language, files):
    for quoted, file in zip(blocks("tutorial.md", language), files, strict=True):
        assert quoted in (DOCS / "examples" / "tutorial" / file).read_text()


@pytest.mark.parametrize("page", ["compiling.md", "dialect.md", "passes.md"])
def test_commands_run(page, tmp_path):
    commands = blocks(page, "sh")
    assert commands
    commands += [f"nn-opt <<'END'\n{text}END\n" for text in blocks(page, "mlir")]
    run_in_checkout([f'PATH="$PWD/build/bin{os.pathsep}$PATH"\n', *commands], tmp_path)


@pytest.mark.parametrize("page", ["architecture.md", "codegen.md"])
def test_excerpts_are_what_the_commands_print(page, tmp_path):
    pairs = re.findall(r"^```sh\n(.*?)^```\n```\w+\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    assert len(pairs) == len(blocks(page, "sh")) > 0
    commands = [f"{command}echo NEXT COMMAND\n" for command, _ in pairs]
    printed = run_in_checkout([f'set -o pipefail; PATH="$PWD/build/bin{os.pathsep}$PATH"\n', *commands], tmp_path)
    for (_, excerpt), output in zip(pairs, printed.split("NEXT COMMAND"), strict=False):
        rest = " ".join(output.split())
        for piece in excerpt.split("..."):
            _, found, rest = rest.partition(" ".join(piece.split()) or " ")
            assert found, piece


def flags_in_first_cell(row):
    return set(re.findall(rf"`({FLAG})", row.split("|")[1]))


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tools").glob("nn-*")))
def test_flags_are_listed(name):
    general, *sections = re.split(r"^#{2,3} ", (DOCS / "tools.md").read_text(), flags=re.MULTILINE)
    own = "".join(section for section in sections if name in section.splitlines()[0].split())
    listed = {flag for row in own.splitlines() if row.startswith("| `") for flag in flags_in_first_cell(row)}
    # nn-opt indents its passes by 6, and their options by 8.
    depth = 2 if name == "nn-opt" else 6
    offered = set(re.findall(rf"^ {{2,{depth}}}({FLAG})", tool(name, "--help").stdout, re.MULTILINE))
    assert listed <= offered
    assert {flag for flag in offered - listed if f"`{flag}`" not in general + own} == set()
    assert f"[`{name}`]" in general


def test_passes_are_listed():
    rows = [row for row in (DOCS / "passes.md").read_text().splitlines() if row.startswith("| `--")]
    listed = {flag: set(re.findall(r"`(.*?)`", row.split("|")[2])) for row in rows for flag in flags_in_first_cell(row)}
    found = re.findall(rf"^ {{6}}({FLAG}).*\n((?: {{8}}.*\n)*)", tool("nn-opt", "--help").stdout, re.MULTILINE)
    assert listed == {flag: set(re.findall(r"^ +--([a-z0-9-]+)", options, re.MULTILINE)) for flag, options in found}


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
