"""Compiles models, and calls them through nn_model_call.

model = compile_model(path, "--typical-shape=x=1x3x8x8")
[y] = model(x)

Each input is copied to the edge of a page that cannot be touched, and so is each block of the model's own memory.
A stray access thus ends the process.
"""

import ctypes
import itertools
import json
import mmap
import os
from unittest import mock

import numpy as np
from running import tool

# By ONNX's number. NumPy has no bfloat16, which travels as its bits.
DTYPES = {1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?", 10: "f2", 11: "f8"}
DTYPES |= {12: "u4", 13: "u8", 16: "V2"}
NUMBERS = {np.dtype(code): number for number, code in DTYPES.items()}

LIBC = ctypes.CDLL(None)
SERIAL_NUMBERS = itertools.count()


class CallError(Exception):
    """What nn_model_error says."""


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_int32),
        ("type", ctypes.c_int32),
    )

    @classmethod
    def of(cls, array, shape=None):
        """Views a dense array. `shape` may lie about it."""
        shape = array.shape if shape is None else shape
        tensor = cls(array.ctypes.data, (ctypes.c_int64 * len(shape))(*shape), len(shape), NUMBERS[array.dtype])
        tensor.array = array
        return tensor

    def copy(self):
        array = np.empty(self.shape[: self.rank], DTYPES[self.type])
        ctypes.memmove(array.ctypes.data, self.data, array.nbytes)
        return array


def guarded(array, at_end=True):
    """A copy that ends just before a forbidden page, or else starts just after one."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page, mmap.MAP_PRIVATE), np.uint8)
    start = page + (room - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    for offset in 0, page + room:
        assert LIBC.mprotect(ctypes.c_void_p(memory.ctypes.data + offset), ctypes.c_size_t(page), 0) == 0
    return copy


class Model:
    """A handle. With `guards`, calls take turns at guarding the end and the start of the inputs."""

    def __init__(self, path, threads=1, guards=True, prefix="nn_model"):
        self.handle = None
        self.path, self.prefix, self.guards = path, prefix, guards
        self.library = ctypes.CDLL(str(path))
        self.sides = itertools.cycle([True, False])
        self.signature = json.loads(self.function("signature", ctypes.c_char_p)())
        with mock.patch.dict(os.environ, NN_GUARD_PAGES=str(int(guards))):
            self.handle = ctypes.c_void_p(self.function("create", ctypes.c_void_p)(threads))
        assert self.handle, "nn_model_create failed"

    def function(self, name, result=ctypes.c_int):
        function = getattr(self.library, f"{self.prefix}_{name}")
        function.restype = result
        return function

    def error(self):
        return self.function("error", ctypes.c_char_p)(self.handle).decode(errors="replace")

    def call(self, *tensors):
        """Takes and returns Tensors. The results are the handle's."""
        assert len(tensors) == len(self.signature["inputs"])
        outputs = (Tensor * len(self.signature["outputs"]))()
        if self.function("call")(self.handle, (Tensor * len(tensors))(*tensors), outputs):
            raise CallError(self.error())
        return list(outputs)

    def __call__(self, *arrays):
        arrays, at_end = [np.array(array, order="C") for array in arrays], next(self.sides)
        tensors = [Tensor.of(guarded(array, at_end) if self.guards else array) for array in arrays]
        return [output.copy() for output in self.call(*tensors)]

    def close(self):
        if self.handle:
            self.function("destroy", None)(self.handle)
        self.handle = None

    __del__ = close


def compile_model(source, *flags, **options):
    """The library goes beside `source`, under a new name, since the loader caches by path."""
    path = source.with_name(f"{source.stem}{next(SERIAL_NUMBERS)}.so").resolve()
    result = tool("nn-compile", source, "-o", path, *flags)
    assert result.returncode == 0, f"{source}: {result.stderr}"
    return Model(path, **options)
