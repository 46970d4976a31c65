#!/usr/bin/env python3
"""Turns off each guard of the folds in turn, and reports which test notices. Exits with 1 if one survives.

It builds a scratch copy of the project in which an environment variable turns off one guard; guard_sites.py says what
counts as one. A first run of the tests records which guards each of them fires. Then each guard faces only the tests
that fire it, cheapest first. Run it with the Python that runs the tests:

    build/venv/bin/python utils/guards/check_guards.py [lib/Hosts ...] [--cmake=OPTION]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest
from guard_sites import Guard, add_switches, find_guards

ROOT = Path(__file__).resolve().parents[2]
PROJECT = ["CMakeLists.txt", "README.md", "docs", "include", "lib", "test", "tools", "utils"]
FOLD_TESTS = [
    "test/Fold/*.*",
    "test/Transforms/*.*",
    "test/Hosts/*.*",
    "test/Target/ONNX/*.*",
    "test/python/test_fold_*.py",
    "test/python/test_hosts*.py",
    "test/python/test_onnx_forms.py",
    "test/python/test_opset_folds.py",
    "test/python/test_chains.py::test_folds_keep_results",
    "test/python/test_limits.py::test_constants_share_one_budget",
    "test/python/test_limits.py::test_large_constants_share_one_limit",
    "test/python/test_limits.py::test_splat_weights_share_one_limit",
    "test/python/test_limits.py::test_wide_graphs",
    "test/python/test_nn_graphs.py",
]
CMAKE_OPTIONS = [
    "-GNinja",
    "-DCMAKE_C_COMPILER=clang-22",
    "-DCMAKE_CXX_COMPILER=clang++-22",
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG",
    "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld",
    "-DCMAKE_MODULE_LINKER_FLAGS=-fuse-ld=lld",
]
LIT_PASSES_SWITCHES = """
config.environment.update({k: v for k, v in os.environ.items() if k.startswith(("NN_GUARD_", "LLVM_DISABLE_"))})
"""
MEMORY_LIMIT = 4 << 30
SLOW_SECONDS = 0.5


def build_copy(scratch: Path, guards: list[Guard], cmake_options: list[str]) -> None:
    """Only what has changed is written, so that a second run builds little."""
    by_file = defaultdict(list)
    for guard in guards:
        by_file[guard.file].append(guard)
    for name in PROJECT:
        for old in [*(scratch / name).rglob("*")]:
            if old.is_file() and not (ROOT / old.relative_to(scratch)).exists():
                old.unlink()
        for source in [ROOT / name, *(ROOT / name).rglob("*")]:
            if not source.is_file() or "__pycache__" in source.parts:
                continue
            file, content = str(source.relative_to(ROOT)), source.read_bytes()
            if file in by_file:
                content = add_switches(content.decode(), by_file[file]).encode()
            elif file == "test/lit.cfg.py":
                content += LIT_PASSES_SWITCHES.encode()
            copy = scratch / file
            if not copy.exists() or copy.read_bytes() != content:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
                shutil.copymode(source, copy)
    build = scratch / "build"
    for command in ["-S", scratch, "-B", build, *CMAKE_OPTIONS, *cmake_options], ["--build", build]:
        done = subprocess.run(["cmake", *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"error: the copy in {scratch} does not build:\n{done.stdout}{done.stderr}")


@dataclass
class Test:
    name: str
    passes: Callable[[], bool]
    seconds: float = 0
    fires: set[str] = field(default_factory=set)


def run(test: Test, scratch: Path, variables: dict[str, str], cpu_limit: int) -> tuple[bool, float]:
    """Whether `test` passes, and its CPU time. Without a guard, a tool may never end or may take all memory."""
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        passed = False
        try:
            with open(scratch / "test.log", "w") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            os.environ.update(variables, LLVM_DISABLE_SYMBOLIZATION="1")
            resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            passed = test.passes()
            sys.stdout.flush()
        finally:
            os._exit(not passed)
    _, status, usage = os.wait4(child, 0)
    return status == 0, usage.ru_utime + usage.ru_stime


def record(test: Test, scratch: Path) -> Test:
    """Runs `test` with every guard on, and notes its time and what it fires."""
    log = scratch / "fired.log"
    log.write_text("")
    passed, test.seconds = run(test, scratch, {"NN_GUARD_LOG": str(log)}, cpu_limit=600)
    if not passed:
        sys.exit(f"error: {test.name} fails with every guard on; see {scratch / 'test.log'}")
    test.fires = set(log.read_text().split())
    return test


def record_lit_tests(scratch: Path, files: list[str]) -> Iterator[Test]:
    cache = (scratch / "build" / "CMakeCache.txt").read_text()
    lit = next(line.split("=", 1)[1] for line in cache.splitlines() if line.startswith("NN_LIT:"))

    def passes(file: str) -> bool:
        return subprocess.run([lit, "-v", "-j1", scratch / "build" / file]).returncode == 0

    for file in files:
        if file.endswith((".mlir", ".test")):
            yield record(Test(file, partial(passes, file)), scratch)


def record_python_tests(session: pytest.Session, scratch: Path) -> Iterator[Test]:
    """Each case of a test function is a test. But if the first is slow, they may share its work, and run as one."""

    def passes(items: list[pytest.Item]) -> bool:
        for item, following in zip(items, [*items[1:], None], strict=True):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.testsfailed:
                return False
        return True

    groups: dict[str, list[pytest.Item]] = defaultdict(list)
    for item in session.items:
        groups[item.nodeid.split("[")[0]].append(item)
    for name, (first, *others) in groups.items():
        test = record(Test(first.nodeid, partial(passes, [first])), scratch)
        if others and test.seconds > SLOW_SECONDS:
            yield record(Test(name, partial(passes, [first, *others])), scratch)
        else:
            yield test
            yield from (record(Test(item.nodeid, partial(passes, [item])), scratch) for item in others)


def name_guards(guards: list[Guard]) -> dict[str, Guard]:
    """By names that outlast edits elsewhere in a file."""
    seen: Counter[str] = Counter()
    named = {}
    for guard in guards:
        name = f"{guard.file} {guard.text}"
        seen[name] += 1
        named[f"{name} {seen[name]}"] = guard
    return named


@dataclass
class Trial:
    """A pytest plugin. It takes over once pytest has loaded the tests, and forks for each run of one."""

    scratch: Path
    guards: dict[str, Guard]
    lit_tests: list[Test]
    noticed_by: dict[str, str]
    """The test that noticed each guard when it was last tried."""
    survivors: int | None = None

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            return True
        tests = [*self.lit_tests, *record_python_tests(session, self.scratch)]
        print(f"{len(tests)} tests pass with every guard on, in {sum(test.seconds for test in tests):.0f} s")
        self.survivors = sum(not self.is_noticed(name, tests) for name in self.guards)
        return True

    def is_noticed(self, name: str, tests: list[Test]) -> bool:
        guard, last = self.guards[name], self.noticed_by.pop(name, None)
        firing = [test for test in tests if guard.key in test.fires]
        for test in sorted(firing, key=lambda test: (test.name != last, test.seconds)):
            passed, _ = run(test, self.scratch, {"NN_GUARD_OFF": guard.key}, cpu_limit=3 + int(4 * test.seconds))
            if not passed:
                self.noticed_by[name] = test.name
                print(f"noticed   {guard.key}  {guard.text[:70]}  (by {test.name})")
                return True
        print(f"SURVIVES  {guard.key}  {guard.text[:70]}  (fires in {len(firing)} tests)")
        return False


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", help="try only the guards whose path starts with one of these")
    parser.add_argument("--list", action="store_true", help="list the guards, and build nothing")
    parser.add_argument("--survivors", action="store_true", help="skip the guards that an earlier run saw noticed")
    parser.add_argument("--tests", action="append", metavar="GLOB", help="use these test files, not all fold tests")
    parser.add_argument("--cmake", action="append", default=[], metavar="OPTION", help="a further option for cmake")
    parser.add_argument("--scratch", type=Path, default=ROOT / "build" / "guards", help="the copy's own folder")
    return parser.parse_args()


def main() -> int:
    args, start = parse_arguments(), time.monotonic()
    scratch = args.scratch.resolve()
    all_guards, exempted = find_guards(ROOT)
    memory = scratch / "noticed.json"
    noticed_by = json.loads(memory.read_text()) if memory.exists() else {}
    guards = {
        name: guard
        for name, guard in name_guards(all_guards).items()
        if guard.key.startswith(tuple(args.paths or [""])) and not (args.survivors and name in noticed_by)
    }
    if args.list:
        print(*(f"{guard.key}  {guard.text}" for guard in guards.values()), sep="\n")
        return 0
    patterns = (pattern.partition("::") for pattern in args.tests or FOLD_TESTS)
    files = [
        f"{path.relative_to(ROOT)}{mark}{name}" for glob, mark, name in patterns for path in sorted(ROOT.glob(glob))
    ]
    if not files or not (guards or args.survivors):
        sys.exit(f"error: no {'guard' if files else 'test file'} matches")
    # Files that the project lacks are deleted from the copy.
    if not memory.exists() and scratch.exists() and any(scratch.iterdir()):
        sys.exit(f"error: {scratch} is not empty, and is no earlier run's folder")
    scratch.mkdir(parents=True, exist_ok=True)
    memory.write_text(json.dumps(noticed_by))

    build_copy(scratch, all_guards, args.cmake)
    os.chdir(scratch)
    os.environ["NN_BIN"] = str(scratch / "build" / "bin")
    trial = Trial(scratch, guards, [*record_lit_tests(scratch, files)], noticed_by)
    modules = [file for file in files if file.split("::")[0].endswith(".py")] or ["--ignore-glob=*"]
    options = ["-qq", "--capture=no", "-p", "no:cacheprovider", f"--rootdir={scratch}", "--basetemp=pytest"]
    try:
        pytest.main([*options, *modules], [trial])
    finally:
        memory.write_text(json.dumps(noticed_by, indent=0))
    if trial.survivors is None:
        return 1
    print(
        f"{len(guards)} guards: {len(guards) - trial.survivors} noticed, {trial.survivors} surviving, "
        f"in {time.monotonic() - start:.0f} s. Comments exempt {exempted} further conditions."
    )
    return int(trial.survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
