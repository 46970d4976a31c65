"""Loads a library that nn-compile wrote."""

import itertools
import mmap
import os
import re
import struct
from pathlib import Path

from ._errors import Error
from ._runtime import Library

ELF_MAGIC = b"\x7fELF"
SHT_NOBITS, SHT_DYNSYM = 8, 11
load_numbers = itertools.count()


def read_symbol_names(image: mmap.mmap) -> bytes:
    """The dynamic string table of a 64-bit ELF file. Fails on one that is cut short, which would crash the loader."""
    start, size, count = struct.unpack_from("<Q10xHH", image, 0x28)
    sections = [struct.unpack_from("<4xI16xQQI", image, start + index * size) for index in range(count)]
    if any(kind != SHT_NOBITS and offset + length > len(image) for kind, offset, length, _ in sections):
        raise struct.error
    tables = (sections[link] for kind, _, _, link in sections if kind == SHT_DYNSYM)
    return b"".join(image[offset : offset + length] for _, offset, length, _ in tables)


def find_prefix(path: Path) -> str:
    """What --name was."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        try:
            names = set(read_symbol_names(image).split(b"\0"))
        except (struct.error, IndexError, OverflowError):
            raise Error(f"'{path}' is cut short or damaged") from None
    found = (re.fullmatch(rb"(\w+)_signature", name) for name in names)
    prefixes = [match[1] for match in found if match and match[1] + b"_call" in names]
    if len(prefixes) != 1:
        raise Error(f"'{path}' is not a shared library of one model from this version of nn-compile")
    return prefixes[0].decode()


def load_library(path: Path) -> Library:
    # For a name that it has seen, dlopen returns the old library, even if the file has been replaced since.
    # So each load spells the path differently: as a number in binary, whose digits are "/" and "./".
    detour = f"{next(load_numbers):b}".replace("0", "/").replace("1", "./")
    prefix = find_prefix(path)
    try:
        return Library(os.fsencode(f"{path.absolute().parent}/{detour}{path.name}"), prefix)
    except RuntimeError as cause:
        raise Error(f"cannot load '{path}': {str(cause).replace(detour + path.name, path.name)}") from None
