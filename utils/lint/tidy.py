#!/usr/bin/env python3
"""Runs clang-tidy on every source file of a finished build.

Parsing MLIR's headers takes about ten seconds a file, and most checks are as slow with a precompiled
header. So the files of a target that define no name twice are checked as one translation unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LARGEST_GROUP = 24
LOCAL_NAME = re.compile(
    r"^(?:(?:struct|class|enum class|enum) (\w+)|using (\w+) =|(?:static|constexpr) [^(=;{]*?(\w+) ?[(=;{\[])", re.M
)
UNWANTED_FLAG = re.compile(r" (-Xclang \S+|-Winvalid-pch|-fpch-\S+|-o \S+|-c .*)")


@dataclass
class Group:
    target: str
    flags: str
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def form_groups(build: Path) -> list[Group]:
    groups: list[Group] = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.is_relative_to(build):
            continue
        flags = UNWANTED_FLAG.sub("", entry["command"])
        names = {"".join(match) for match in LOCAL_NAME.findall(file.read_text())}
        target = entry["command"].split(" -o ")[1].split(".dir/")[0]
        has_room = (g for g in groups if (g.target, g.flags) == (target, flags) and len(g.files) < LARGEST_GROUP)
        group = next((g for g in has_room if not g.names & names), Group(target, flags))
        if not group.files:
            groups.append(group)
        group.files.append(file)
        group.names |= names
    return groups


def check(flags: str, files: list[Path]) -> str:
    """Returns the findings. Files that do not compile together are checked in halves."""
    with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as unit:
        unit.writelines(f'#include "{file}" // NOLINT(bugprone-suspicious-include)\n' for file in files)
        unit.flush()
        command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit.name]
        done = subprocess.run([*command, "--", *shlex.split(flags)[1:]], capture_output=True, text=True)
    if "[clang-diagnostic-" in done.stdout and len(files) > 1:
        middle = len(files) // 2
        return check(flags, files[:middle]) + check(flags, files[middle:])
    return (done.stdout or done.stderr) if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    groups = form_groups(parser.parse_args().build.resolve())
    groups.sort(key=lambda group: -len(group.files))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda group: check(group.flags, group.files), groups))
    print(findings, end="")
    return int(bool(findings))


if __name__ == "__main__":
    sys.exit(main())
