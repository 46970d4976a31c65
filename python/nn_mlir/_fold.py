"""nn-fold and nn-opt --nn-fuse as functions."""

import json
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ._errors import Error, as_error
from ._options import FoldOptions, get_flags
from ._tools import Model, PathLike, Source, get_source, run_tool, spell_path

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from onnx import ModelProto


class FoldResult:
    """What `fold` returns. A model that went to a file is read from there when it is first asked for."""

    def __init__(self, folded: Source, report: dict[str, Any]) -> None:
        self._folded = folded
        self.report = report
        """nn-fold's JSON report."""

    @cached_property
    @as_error()
    def data(self) -> bytes:
        """The bytes of the ONNX file."""
        return self._folded.read_bytes() if isinstance(self._folded, Path) else self._folded

    @cached_property
    @as_error()
    def model(self) -> "ModelProto":
        """The folded model with all its weights. This needs the package onnx."""
        import onnx

        if isinstance(self._folded, Path):
            return onnx.load(self._folded, format="protobuf")
        return onnx.load_from_string(self._folded)


def save_inputs(inputs: Mapping[str, "ArrayLike"], folder: Path) -> list[str]:
    import numpy as np

    flags = []
    for index, (name, array) in enumerate(dict(inputs).items()):
        np.save(folder / f"{index}.npy", array, allow_pickle=False)
        flags.append(f"--verify-input={name}={folder / f'{index}.npy'}")
    return flags


@as_error()
def fold(
    model: Model,
    output: PathLike | None = None,
    simplify: bool = False,
    verify: bool = False,
    *,
    verify_input: Mapping[str, "ArrayLike"] | None = None,
    **options: Unpack[FoldOptions],
) -> FoldResult:
    """Folds an ONNX model, and writes it to `output` if there is one. `model` stays as it is.

    The other arguments are nn-fold's flags, as in `skip=["merge-branches"]`.
    """
    flags = ["--report=json", *get_flags(options, FoldOptions)]
    flags += [flag for flag, is_set in [("--simplify", simplify), ("--verify", verify)] if is_set]
    with tempfile.TemporaryDirectory() as folder:
        if verify_input:
            flags += save_inputs(verify_input, Path(folder))
        if output is None and "--single-file" not in flags:
            flags.append("--single-file")
        path = Path(folder, "folded.onnx") if output is None else Path(output)
        report = json.loads(run_tool("nn-fold", get_source(model), [*flags, "-o", spell_path(path)]))
        if output is None:
            return FoldResult(path.read_bytes(), report | {"files": []})
        return FoldResult(path.absolute(), report)


@as_error()
def fold_mlir(module: object, explain: bool = False) -> str:
    """Folds linalg, TOSA, StableHLO or nn, given as text or as a module of any MLIR's Python bindings.

    Returns text in the generic form, which does not depend on a dialect's own syntax. With `explain`, a warning
    says why each remaining scale and shift stays.
    """
    if get_asm := getattr(getattr(module, "operation", module), "get_asm", None):
        module = get_asm(print_generic_op_form=True)
    if isinstance(module, str):
        module = module.encode()
    if not isinstance(module, bytes):
        raise Error(f"fold_mlir takes text or an MLIR module, not {type(module).__name__}")
    flags = ["--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-op-on-diagnostic=false"]
    return run_tool("nn-opt", module, [*flags, "--nn-fuse=explain" if explain else "--nn-fuse"]).decode()
