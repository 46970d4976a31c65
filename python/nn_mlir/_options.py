"""Keyword arguments, each of which stands for the tools' flag of the same name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

from ._errors import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class EditOptions(TypedDict, total=False):
    input_shape: Mapping[str, Sequence[int]]
    input_value: Mapping[str, "ArrayLike"]
    outputs: Sequence[str]


class FoldOptions(EditOptions, total=False):
    single_file: bool
    freeze_initializers: bool
    only: Sequence[str]
    skip: Sequence[str]
    keep: Sequence[str]
    for_quantization: bool
    verify_tolerance: float


class CodeOptions(EditOptions, total=False):
    typical_shape: Mapping[str, Sequence[int]]
    no_fuse: bool
    no_winograd: bool
    precision: str
    cpu: str | Sequence[str]


class CompileOptions(CodeOptions, total=False):
    name: str
    target: str
    threads: int
    tune: bool
    tune_seconds: int
    tuning: str | PathLike[str]


def spell_numbers(value: "ArrayLike") -> str:
    import numpy as np

    array = np.asarray(value)
    text = ",".join(str(number).lower() for number in array.ravel().tolist())
    return f"[{text}]" if array.ndim else text


def spell_values(name: str, value: Any) -> Iterator[str]:
    """The value of each use of the flag."""
    if name in ("input_shape", "typical_shape", "input_value"):
        if not isinstance(value, Mapping):
            raise Error(f"{name} must be a dict with the names of inputs as its keys, not {type(value).__name__}")
        for tensor, numbers in value.items():
            yield f"{tensor}={spell_numbers(numbers) if name == 'input_value' else 'x'.join(map(str, numbers))}"
    elif isinstance(value, str) or not isinstance(value, Iterable):
        yield str(value)
    elif name == "cpu":
        yield ",".join(value)
    else:
        yield from map(str, value)


def get_flags(options: Mapping[str, Any], allowed: type) -> list[str]:
    """`allowed` is one of the classes above. The order of `options` does not matter."""
    kinds = allowed.__annotations__
    flags = []
    for name, value in sorted(options.items()):
        flag = "--" + name.replace("_", "-")
        if name not in kinds:
            raise Error(f"there is no option '{name}'; the options are {', '.join(kinds)}")
        if kinds[name] is bool:
            flags += [flag] if value else []
        elif value is not None:
            flags += [f"{flag}={text}" for text in spell_values(name, value)]
    return flags
