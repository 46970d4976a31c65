"""Runs a tool in a process of its own, so that no model can crash the interpreter."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Protocol, runtime_checkable

from ._errors import Error

PROGRAM = Path(__file__).absolute().with_name("bin") / "multicall"


@runtime_checkable
class Message(Protocol):
    """An onnx.ModelProto."""

    def SerializeToString(self) -> bytes: ...


PathLike = str | os.PathLike[str]
Model = PathLike | bytes | bytearray | memoryview | Message
# A model's file, or its contents.
Source = Path | bytes


def get_source(model: Model) -> Source:
    if isinstance(model, str | os.PathLike):
        return Path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if not isinstance(model, Message):
        raise Error(f"a model must be a path, bytes or a ModelProto, not {type(model).__name__}")
    try:
        return model.SerializeToString()
    except Exception as cause:  # protobuf's exceptions cannot be named without importing it.
        raise Error(f"cannot serialize the model ({cause}); over 2 GB, save it with external data") from cause


def spell_path(path: PathLike) -> str:
    """So that a tool does not take it for a flag, a standard stream or a file of flags."""
    text = os.fsdecode(path)
    return f"./{text}" if text.startswith(("-", "@")) else text


def wait_with_status(process: "subprocess.Popen[bytes]", status: str) -> tuple[bytes, bytes]:
    """The tool's own status line is off, since its messages go to a pipe."""
    if not os.isatty(2):
        return process.communicate()
    start, is_shown = time.monotonic(), False
    try:
        while True:
            try:
                return process.communicate(timeout=1)
            except subprocess.TimeoutExpired:
                print(f"\r\x1b[K{status}: {time.monotonic() - start:.0f} s", end="", file=sys.stderr, flush=True)
                is_shown = True
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def run_tool(tool: str, source: Source, flags: Sequence[str]) -> bytes:
    """Returns the standard output. The tool's messages become an Error, or else a warning."""
    with nullcontext() if isinstance(source, Path) else tempfile.TemporaryFile() as stdin:
        if stdin and isinstance(source, bytes):
            stdin.write(source)
            stdin.seek(0)
        command = [tool, spell_path(source) if isinstance(source, Path) else "-", *flags]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, executable=PROGRAM, stdin=stdin or subprocess.DEVNULL, stdout=pipe, stderr=pipe
        ) as process:
            try:
                output, log = wait_with_status(process, f"Running {tool}")
            except BaseException:
                process.terminate()  # The tool then removes its temporary files.
                process.wait()
                raise

    # MLIR quotes the line of an error, which may hold a whole weight.
    lines = log.decode(errors="replace").replace("<stdin>", "<model>").strip().splitlines()
    message = "\n".join(line if len(line) <= 2000 else f"{line[:2000].rstrip()}..." for line in lines)
    if process.returncode < 0:
        raise Error(f"{tool} was ended by a signal: {signal.strsignal(-process.returncode)}\n{message}".strip())
    if process.returncode:
        raise Error(message)
    if message:
        warnings.warn(message, stacklevel=2)
    return output
