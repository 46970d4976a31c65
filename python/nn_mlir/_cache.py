"""The libraries that InferenceSession has compiled, each in a file that is named after all that went into it."""

import fcntl
import hashlib
import os
import platform
import re
import stat
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ._errors import Error
from ._library import load_library
from ._runtime import Library, version
from ._tools import PROGRAM, Source, run_tool

DEFAULT_MEGABYTES = 4096
ENTRY = re.compile(r"[0-9a-f]{64}\.so")
# After this many seconds, a workspace is taken to be that of a process that was killed.
WORKSPACE_LIFETIME = 24 * 3600


def describe_processor() -> list[str]:
    fields = ("vendor_id", "cpu family", "model", "flags", "CPU implementer", "CPU part", "Features")
    with open("/proc/cpuinfo") as lines:
        return sorted({line for line in lines if line.partition(":")[0].strip() in fields})


def compute_key(source: Source, flags: list[str]) -> str:
    contents = source.read_bytes() if isinstance(source, Path) else source
    parts: list[object] = [hashlib.sha256(contents).digest()]
    # A tensor with external data has an entry of this name.
    if b"location" in contents:
        for name in run_tool("nn-compile", source, ["--print-data-files"]).split(b"\0")[:-1]:
            with open(name, "rb") as file:
                parts.append(hashlib.file_digest(file, "sha256").digest())
    compiler = PROGRAM.stat()
    parts += [flags, version, compiler.st_size, int(compiler.st_mtime), describe_processor(), platform.libc_ver()]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def get_limit() -> int:
    text = os.environ.get("NN_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise Error(f"NN_CACHE_MB must be a whole number, but is '{text}'")
    return int(text) << 20


def open_folder() -> Path:
    """Whoever can write to it can run code in this process."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("NN_CACHE_DIR") or Path(home, "nn-mlir")).resolve()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise PermissionError(f"other users can write to '{folder}'")
    return folder


@contextmanager
def lock(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        # Closing is not enough if another thread has forked meanwhile.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def load_entry(entry: Path) -> Library | None:
    """None if it is missing or damaged."""
    with suppress(OSError):
        os.utime(entry)
    with suppress(Error, OSError, ValueError):
        return load_library(entry)
    return None


def compile_into(folder: str, source: Source, flags: list[str]) -> Path:
    path = Path(folder, "model.so")
    run_tool("nn-compile", source, ["-o", str(path), *flags])
    return path


def add_entry(entry: Path, source: Source, flags: list[str]) -> Library:
    with tempfile.TemporaryDirectory(prefix="workspace-", dir=entry.parent) as workspace:
        path = compile_into(workspace, source, flags)
        library = load_library(path)
        # The model's files may have changed while the compiler ran.
        if compute_key(source, flags) == entry.stem:
            path.chmod(0o600)
            with path.open("rb") as file:
                os.fsync(file.fileno())
            path.replace(entry)
        return library


def trim(folder: Path, limit: int) -> None:
    """Keeps the entries that were used last. A process that has loaded one of the others is not disturbed."""
    entries = []
    for path in folder.iterdir():
        with suppress(OSError):  # Another process may be trimming too.
            status = path.stat()
            if ENTRY.fullmatch(path.name):
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif path.name.startswith("workspace-") and status.st_mtime < time.time() - WORKSPACE_LIFETIME:
                for file in [*path.glob("nn-*.tmp"), *path.glob("model.so"), *path.glob("model.h")]:
                    file.unlink()
                path.rmdir()
    room = limit
    for _, size, path in sorted(entries, reverse=True):
        if size <= room:
            room -= size
        else:
            path.unlink(missing_ok=True)


def load_compiled(source: Source, flags: list[str]) -> Library:
    key, limit = compute_key(source, flags), get_limit()
    try:
        folder = open_folder()
        entry = folder / f"{key}.so"
        if library := load_entry(entry):
            return library
        # Of many processes that start at once, one compiles. Entries share locks, which thus need no removing.
        with lock(folder / f"lock-{key[:2]}"):
            library = load_entry(entry) or add_entry(entry, source, flags)
        trim(folder, limit)
        return library
    except Error:
        raise
    except (OSError, RuntimeError) as cause:  # The second, if the user has no home.
        warnings.warn(f"compiling without a cache, for which NN_CACHE_DIR can name a folder: {cause}", stacklevel=2)
    with tempfile.TemporaryDirectory() as workspace:
        return load_library(compile_into(workspace, source, flags))
