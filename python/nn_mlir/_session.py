"""A stand-in for ONNX Runtime's InferenceSession."""

import importlib
import json
import operator
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._cache import load_compiled
from ._errors import Error, as_error
from ._library import ELF_MAGIC, load_library
from ._options import CodeOptions, get_flags
from ._runtime import Library
from ._tools import Model, get_source

PROVIDER = "CPUExecutionProvider"


@dataclass
class SessionOptions:
    intra_op_num_threads: int = 0
    """0 is all cores."""


class HasThreadCount(Protocol):
    """Our SessionOptions, or ONNX Runtime's."""

    @property
    def intra_op_num_threads(self) -> int: ...


@dataclass
class NodeArg:
    """An input or output. A size is a number, the name that the model gives it, or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass
class ModelMetadata:
    custom_metadata_map: dict[str, str] = field(default_factory=dict)
    producer_name: str = ""
    domain: str = ""
    description: str = ""
    graph_name: str = ""
    graph_description: str = ""
    version: int = 0


def describe(tensor: dict[str, Any]) -> NodeArg:
    element = {"float32": "float", "float64": "double"}.get(tensor["dtype"], tensor["dtype"])
    return NodeArg(tensor["name"], f"tensor({element})", list(tensor["shape"]))


def get_spec(tensor: dict[str, Any]) -> tuple[int, np.dtype[Any], tuple[int, ...]]:
    if tensor["dtype"] == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise Error(f"'{tensor['name']}' is bfloat16, for which NumPy needs the package ml_dtypes") from None
    sizes = tuple(size if isinstance(size, int) else -1 for size in tensor["shape"])
    return tensor["type"], np.dtype(tensor["dtype"]), sizes


def convert(name: str, value: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A dense array. An array must have the right type, while Python's numbers take any that holds them."""
    try:
        array = np.asarray(value)
        if not isinstance(value, list | tuple | int | float) or isinstance(value, np.generic):
            fits = array.dtype.newbyteorder("=") == dtype
        elif dtype.kind in "biu":
            fits = array.size == 0 or (array.dtype.kind in "biu" and np.array_equal(array.astype(dtype), array))
        else:
            fits = array.dtype.kind in "biuf"
    except (TypeError, ValueError) as cause:
        raise Error(f"input '{name}' is not an array: {cause}") from cause
    if not fits:
        raise Error(f"input '{name}' has type {array.dtype}, but must have type {dtype}")
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def quote(names: Sequence[object]) -> str:
    return ", ".join(map(repr, names)) or "none"


def open_model(model: Model, flags: list[str]) -> Library:
    source = get_source(model)
    if isinstance(source, Path):
        with source.open("rb") as file:
            if not file.seekable():  # A pipe can be read only once.
                return load_compiled(file.read(), flags)
            is_library = file.read(len(ELF_MAGIC)) == ELF_MAGIC
        if is_library and flags:
            raise Error(f"'{source}' is already compiled, so {flags[0]} cannot apply")
        if is_library:
            return load_library(source)
    elif source.startswith(ELF_MAGIC):
        raise Error("a compiled library must be given by its path")
    return load_compiled(source, flags)


class InferenceSession:
    """Runs an ONNX or MLIR model, which it compiles into a cache, or a library that `compile` wrote.

    The keyword options are nn-compile's flags, as in `typical_shape={"x": (1, 3, 640, 640)}`. Threads may share a
    session.
    """

    @as_error()
    def __init__(
        self,
        model_or_library: Model,
        sess_options: HasThreadCount | None = None,
        providers: Sequence[str | tuple[str, Any]] | None = None,
        provider_options: object = None,
        **options: Unpack[CodeOptions],
    ) -> None:
        threads: Any = 0 if sess_options is None else getattr(sess_options, "intra_op_num_threads", None)
        if not hasattr(threads, "__index__") or not 0 <= threads < 2**31:
            raise Error(f"sess_options.intra_op_num_threads must be 0 or more, but is {threads!r}")
        names = [entry if isinstance(entry, str) else entry[0] for entry in providers or []]
        if names and PROVIDER not in names:
            warnings.warn(f"the model runs on the CPU, though the providers are {quote(names)}", stacklevel=3)

        self._library = open_model(model_or_library, get_flags(options, CodeOptions))
        self._signature = json.loads(self._library.signature())
        inputs, outputs = self._signature["inputs"], self._signature["outputs"]
        specs = [get_spec(tensor) for tensor in inputs]
        self._library.start(operator.index(threads), specs, [get_spec(tensor) for tensor in outputs])
        self._inputs = [(tensor["name"], dtype) for tensor, (_, dtype, _) in zip(inputs, specs, strict=True)]
        self._input_names = {name for name, _ in self._inputs}
        self._output_places = {tensor["name"]: place for place, tensor in enumerate(outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return [describe(tensor) for tensor in self._signature["inputs"]]

    def get_outputs(self) -> list[NodeArg]:
        return [describe(tensor) for tensor in self._signature["outputs"]]

    @as_error()
    def get_modelmeta(self) -> ModelMetadata:
        about = self._signature.get("about", {})
        return ModelMetadata(dict(self._signature["metadata"]), **about | {"version": int(about.get("version", 0))})

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike], run_options: object = None
    ) -> list[NDArray[Any]]:
        """Returns new arrays: those of `output_names`, or else all outputs."""
        # This is the hot path. Entering `as_error` would take a microsecond, so only a failure does.
        try:
            if not hasattr(input_feed, "keys") or input_feed.keys() != self._input_names:
                raise self._explain_feed(input_feed)
            places = self._find_outputs(output_names) if output_names else None
            arrays = []
            for name, dtype in self._inputs:
                value = input_feed[name]
                if type(value) is np.ndarray and value.dtype is dtype and value.flags.carray:
                    arrays.append(value)
                else:
                    arrays.append(convert(name, value, dtype))
            results = self._library.run(arrays)
            return results if places is None else [results[place] for place in places]
        except Exception:
            with as_error():
                raise

    def _find_outputs(self, names: Sequence[str]) -> list[int]:
        if isinstance(names, str):
            raise Error(f"output_names must be a list, as in [{names!r}]")
        try:
            return [self._output_places[name] for name in names]
        except KeyError as wrong:
            raise Error(f"there is no output {wrong}; the outputs are {quote([*self._output_places])}") from None

    def _explain_feed(self, feed: object) -> Error:
        names = [name for name, _ in self._inputs]
        if not isinstance(feed, Mapping):
            return Error(f"input_feed must be a dict with the keys {quote(names)}, not {type(feed).__name__}")
        if unknown := [name for name in feed if name not in self._input_names]:
            return Error(f"there is no input {quote(unknown)}; the inputs are {quote(names)}")
        return Error(f"no value is given for input {quote([name for name in names if name not in feed])}")
