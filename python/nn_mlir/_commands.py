"""The commands that pip installs. Each becomes the native program."""

import os
import signal
import sys
from functools import partial
from typing import NoReturn

from ._tools import PROGRAM


def become(name: str) -> NoReturn:
    # Python ignores this signal, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [name, *sys.argv[1:]])


nn_compile = partial(become, "nn-compile")
nn_fold = partial(become, "nn-fold")
nn_opt = partial(become, "nn-opt")
nn_run = partial(become, "nn-run")
nn_translate = partial(become, "nn-translate")
