#!/usr/bin/env python3
"""Checks that the folders depend on each other in one direction only.

It reads every #include and TableGen include under include/, lib/ and tools/, and the links between the targets of a
configured build. It prints each one that goes against LAYERS, and then exits with 1.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A folder may use itself and the folders in earlier rows. Those in one row may not use each other.
# An entry covers its subfolders, unless some of them are listed too: then all of them must be.
# A public header belongs to the folder that it lies in or is named after, as nn/Target/ONNX.h to Target/ONNX.
LAYERS = [
    ["."],
    ["Support"],
    ["Interfaces"],
    ["Fold"],
    ["Fold/Algebra"],
    ["Fold/Engine"],
    ["Fold/Planner"],
    ["Fold/Branches", "Fold/Moves"],
    ["Fold/Sweeps"],
    ["Dialect"],
    ["Reference"],
    ["Hosts/Common"],
    ["Hosts/Arith", "Hosts/Tensor"],
    ["Hosts/Linalg", "Hosts/StableHLO", "Hosts/Tosa"],
    ["Hosts"],
    ["Transforms"],
    ["CPU/IR"],
    ["CPU/Transforms"],
    ["Conversion"],
    ["Conversion/ONNXToNN"],
    ["Conversion/NNToLinalg", "Conversion/LinalgToCPU", "Conversion/CPUToVector"],
    ["Runtime"],
    ["Target/ONNX", "Target/Object"],
    ["Pipelines"],
    ["Driver"],
    ["CAPI", "Plugin", "Python"],
    ["tools"],
]
ROWS = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}

PROTOBUF_FOLDER = "Target/ONNX"
PROTOBUF_HEADER = re.compile(r"onnx/|google/protobuf/")
PROTOBUF_LIBRARY = re.compile(r"protobuf|\bonnx(_proto)?\b|libonnx")
# It names our archives as files, and so must repeat what they link.
STATIC_PROGRAM = "nn-multicall"
INCLUDE = re.compile(r'^\s*#?\s*include\s*["<]([^">]+)[">]')


def find_folder(file: Path) -> str | None:
    """The entry of LAYERS that a file belongs to, given its path from the root."""
    top, *rest = file.parts
    if top == "tools":
        return top
    if top == "include":
        if rest[0] == "nn-c":
            return "CAPI"
        rest = rest[1:]
        if (namesake := "/".join([*rest[:-1], rest[-1].split(".")[0]])) in ROWS:
            return namesake
    folder = Path(*rest).parent
    if folder.as_posix() in ROWS:
        return folder.as_posix()
    for parent in (parent.as_posix() for parent in folder.parents[:-1]):
        if parent in ROWS and not any(entry.startswith(parent + "/") for entry in ROWS):
            return parent
    return None


def may_use(user: str, used: str) -> bool:
    return user == used or ROWS[used] < ROWS[user]


def resolve(root: Path, file: Path, name: str) -> Path | None:
    """The file of ours that `file` includes as `name`. A generated one counts as lying beside its source."""
    if (beside := root / file.parent / name).is_file():
        return beside.resolve().relative_to(root)
    for top in ("include", "lib"):
        if (root / top / Path(name).parts[0]).exists():
            return (root / top / name).resolve().relative_to(root)
    return None


def read_includes(root: Path) -> dict[Path, list[tuple[int, str]]]:
    """For each source file, the line and the name of each include."""
    includes = {}
    for top in ("include", "lib", "tools"):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in (".h", ".c", ".cpp", ".td", ".def", ".inc"):
                matches = enumerate(map(INCLUDE.match, path.read_text().splitlines()), 1)
                includes[path.relative_to(root)] = [(line, match[1]) for line, match in matches if match]
    return includes


def check_includes(root: Path) -> Iterator[str]:
    includes = read_includes(root)

    def brings_protobuf(file: Path, name: str, seen: set[Path]) -> bool:
        header = resolve(root, file, name)
        if header is None or header in seen:
            return bool(PROTOBUF_HEADER.match(name))
        seen.add(header)
        return any(brings_protobuf(header, inner, seen) for _, inner in includes.get(header, []))

    for file, names in includes.items():
        user = find_folder(file)
        if user is None:
            yield f"{file}: its folder is not in the table of layers"
            continue
        for line, name in names:
            header = resolve(root, file, name)
            used = find_folder(header) if header else user
            if used is None:
                yield f"{file}:{line}: the folder of {name} is not in the table of layers"
            elif not may_use(user, used):
                yield f"{file}:{line}: {user} may not include {name}, which is in {used}"
            elif user != PROTOBUF_FOLDER and brings_protobuf(file, name, set()):
                yield f"{file}:{line}: {name} brings in protobuf, which only {PROTOBUF_FOLDER} may see"
            elif user.split("/")[0] == "Fold" and name.startswith("mlir/Dialect/"):
                yield f"{file}:{line}: the fold engine may know no dialect, but includes {name}"


def read_links(build: Path) -> dict[str, set[str]]:
    """What each target links directly. CMake's graph has INTERFACE links too, which its file API leaves out."""
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch, "links.dot")
        cmake = subprocess.run(["cmake", f"--graphviz={graph}", build], capture_output=True, text=True)
        if cmake.returncode != 0:
            sys.exit(f"error: cannot configure {build}:\n{cmake.stderr}")
        links = defaultdict(set)
        for user, used in re.findall(r"// (\S+) -> (.+)$", graph.read_text(), re.M):
            links[user].add(used)
        return links


def read_target_folders(root: Path, build: Path) -> dict[str, set[str]]:
    """The folders that each of our compiled targets has sources in."""
    folders = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        target = re.search(r" -o \S*CMakeFiles/([^/]+)\.dir/", entry["command"])
        names = re.findall(r'#include "(.+)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
        for file in (Path(name).resolve() for name in names):
            is_ours = file.is_relative_to(root / "lib") or file.is_relative_to(root / "tools")
            if target and is_ours and (folder := find_folder(file.relative_to(root))):
                folders[target[1]].add(folder)
    return folders


def check_links(root: Path, build: Path) -> Iterator[str]:
    links = read_links(build)
    folders = read_target_folders(root, build)
    if not folders:
        sys.exit(f"error: {build} compiles no source file of {root}")

    def find_linked(target: str, seen: set[str]) -> set[str]:
        """What `target` links, looking through targets without sources, such as INTERFACE libraries."""
        for used in links[target] - seen:
            seen.add(used)
            if used not in folders and not PROTOBUF_LIBRARY.search(used):
                find_linked(used, seen)
        return seen

    for target, own in sorted(folders.items()):
        for used in sorted(find_linked(target, set())):
            if used in folders:
                if not all(may_use(user, other) for user in own for other in folders[used]):
                    where, other = ", ".join(sorted(own)), ", ".join(sorted(folders[used]))
                    yield f"{target}, in {where}, may not link {used}, which is in {other}"
            elif PROTOBUF_LIBRARY.search(used) and own != {PROTOBUF_FOLDER} and target != STATIC_PROGRAM:
                yield f"{target} links {used}, but only {PROTOBUF_FOLDER} may see protobuf"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[2], help="the source tree")
    arguments = parser.parse_args()
    root, build = arguments.root.resolve(), arguments.build.resolve()
    if not (build / "compile_commands.json").is_file():
        sys.exit(f"error: {build} is no configured build: it has no compile_commands.json")
    errors = [*check_includes(root), *check_links(root, build)]
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
