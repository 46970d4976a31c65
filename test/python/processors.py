"""Runs a static model as compiled for any processor: natively, under qemu, or through the portable lowering."""

import ctypes
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest
from library import compile_model
from running import tool

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
# What /proc/cpuinfo calls the instructions that each --cpu needs.
X86 = {
    "x86-64": set(),
    "avx2": {"avx2"},
    "avx2+vnni": {"avx_vnni"},
    "avx512": {"avx512vl"},
    "avx512+vnni": {"avx512_vnni"},
    "avx512+bf16": {"avx512_bf16"},
}


def succeed(name, *arguments, **options):
    done = tool(name, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_on_x86(source, cpu, feeds, *flags):
    """On a processor without the instructions, the library must compile, and then refuse to start."""
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86 host")
    if X86[cpu] <= FLAGS:
        return compile_model(source, f"--cpu={cpu}", *flags, threads=2)(*feeds)
    with pytest.raises(AssertionError, match="nn_model_create failed"):
        compile_model(source, f"--cpu={cpu}", *flags)
    pytest.skip(f"this processor cannot run {cpu}")


def run_under_qemu(source, feeds, like, *flags, emulated="max"):
    """`like` has an array with the shape and type of each output."""
    model, program = source.with_suffix(".o"), source.with_suffix(".arm")
    succeed("nn-compile", source, "-o", model, "--target=aarch64-linux-gnu", "--threads=1", *flags)
    driver = Path(__file__).parents[1] / "Target/Object/Inputs/pipe.c"
    subprocess.run(["aarch64-linux-gnu-gcc", "-static", driver, model, "-lm", "-o", program], check=True)
    data = subprocess.run(
        ["qemu-aarch64", "-cpu", emulated, program, str(len(feeds)), *(str(a.nbytes) for a in (*feeds, *like))],
        input=b"".join(array.tobytes() for array in feeds),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    starts = np.cumsum([0, *(want.nbytes for want in like)])
    pairs = zip(like, starts, strict=False)
    return [np.frombuffer(data, want.dtype, want.size, start).reshape(want.shape) for want, start in pairs]


def run_portably(source, options, feeds, like):
    """Without the runtime, `--nn-cpu-pipeline` keeps a processor's tiles and packing, but names no instruction."""
    text = succeed("nn-translate", "--import-onnx", source)
    passes = ["--nn-linalg-pipeline", "--llvm-request-c-wrappers", f"--nn-cpu-pipeline={options}"]
    text = succeed("nn-opt", *passes, input=text)
    assert "call_intrinsic" not in text
    llvm = Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
    code = subprocess.check_output([llvm / "mlir-translate", "--mlir-to-llvmir"], input=text.encode())
    path = source.with_suffix(".portable.so")
    libraries = [f"-L{llvm}/../lib", f"-Wl,-rpath,{llvm}/../lib", "-lmlir_float16_utils", "-lm"]
    subprocess.run(
        [llvm / "clang", "-w", "-xir", "-", "-shared", "-fPIC", *libraries, "-o", path], input=code, check=True
    )

    def describe(array):
        """A memref's descriptor: two pointers, an offset, sizes and strides."""
        strides = [stride // array.itemsize for stride in array.strides]
        return np.array([array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides], np.int64)

    arguments = [np.concatenate([describe(array) for array in like]), *map(describe, feeds)]
    ctypes.CDLL(str(path))._mlir_ciface_main(*(ctypes.c_void_p(argument.ctypes.data) for argument in arguments))
    starts = np.cumsum([0, *(3 + 2 * want.ndim for want in like)])
    return [
        np.frombuffer(ctypes.string_at(int(arguments[0][start + 1]), want.nbytes), want.dtype).reshape(want.shape)
        for want, start in zip(like, starts, strict=False)
    ]
