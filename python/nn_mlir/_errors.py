"""The one exception that the package raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(RuntimeError):
    """Any failure. The message names its cause."""

    __module__ = "nn_mlir"


@contextmanager
def as_error() -> Iterator[None]:
    """Turns what a bad argument or the system causes into an Error. Also a decorator."""
    try:
        yield
    except Error:
        raise
    except (ImportError, MemoryError, OSError, OverflowError, RuntimeError, TypeError, ValueError) as cause:
        raise Error(str(cause) or type(cause).__name__) from cause
