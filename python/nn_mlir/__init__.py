"""Folds neural networks, and compiles them to fast CPU code."""

import importlib
from typing import TYPE_CHECKING

from ._compile import compile
from ._errors import Error
from ._fold import FoldResult, fold, fold_mlir
from ._runtime import version as __version__

if TYPE_CHECKING:
    from . import backend as backend
    from ._session import InferenceSession, ModelMetadata, NodeArg, SessionOptions
else:

    def __getattr__(name: str) -> object:
        """Loads these on demand: the commands start faster without NumPy, and only the backend needs onnx."""
        if name == "backend":
            return importlib.import_module(".backend", __name__)
        if name in __all__:
            return getattr(importlib.import_module("._session", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Error",
    "FoldResult",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "SessionOptions",
    "__version__",
    "compile",
    "fold",
    "fold_mlir",
]
