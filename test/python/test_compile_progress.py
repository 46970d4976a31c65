"""The status line of nn-compile."""

import os
import pty
import subprocess
import time

import pytest
from running import BIN, needs_codegen
from test_manual import DOCS


@needs_codegen
@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_compile_shows_progress_only_on_a_terminal(tmp_path, on_terminal):
    """The outputs are pipes, which hold the tool up until they are opened."""
    for name in "m.o", "m.h":
        os.mkfifo(tmp_path / name)
    screen, log = pty.openpty() if on_terminal else os.pipe()
    command = [BIN / "nn-compile", DOCS / "examples" / "conv_bn.mlir", "-o", tmp_path / "m.o"]
    with subprocess.Popen(command, stderr=log) as process, (tmp_path / "m.o").open("rb") as code:
        os.close(log)
        time.sleep(0.3)
        with (tmp_path / "m.h").open("rb") as header:
            assert code.read().startswith(b"\x7fELF") and b"nn_model_create" in header.read()
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    assert process.returncode == 0
    assert (b"Compiling: " in shown and shown.endswith(b"\r\x1b[K")) if on_terminal else shown == b""
