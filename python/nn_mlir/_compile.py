"""nn-compile as a function."""

from pathlib import Path
from typing import Unpack

from ._errors import as_error
from ._options import CompileOptions, get_flags
from ._tools import Model, PathLike, get_source, run_tool, spell_path


@as_error()
def compile(model: Model, output: PathLike, **options: Unpack[CompileOptions]) -> Path:
    """Compiles ONNX or MLIR to a shared library, or to an object if `output` ends in ".o", and returns its path.

    The C header goes beside it. The options are nn-compile's flags, as in `cpu=["avx2", "avx512"]`.
    """
    run_tool("nn-compile", get_source(model), ["-o", spell_path(output), *get_flags(options, CompileOptions)])
    return Path(output)
