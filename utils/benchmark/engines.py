"""How each engine prepares and loads an ONNX model that has one f32 input.

An engine is imported only inside its own process, so that its memory is its own.
"""

import ctypes
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Infer = Callable[[Array], Array]

OURS, BASELINE, FOLDED = "nn-mlir", "ONNX Runtime", "ONNX Runtime after nn-fold"


@dataclass(frozen=True)
class Engine:
    # Takes the model, a scratch folder and our tools' folder, and returns the file to load.
    prepare: Callable[[Path, Path, Path], Path]
    # Takes that file, the number of threads and the shape of the first output.
    load: Callable[[Path, int, tuple[int, ...]], Infer]


def keep(model: Path, scratch: Path, tools: Path) -> Path:
    return model


def run_tool(tool: str, result: str) -> Callable[[Path, Path, Path], Path]:
    def prepare(model: Path, scratch: Path, tools: Path) -> Path:
        subprocess.run([tools / tool, model, "-o", scratch / result], check=True, stdout=subprocess.DEVNULL)
        return scratch / result

    return prepare


def compile_iree(model: Path, scratch: Path, tools: Path) -> Path:
    scripts, imported, result = Path(sys.executable).parent, scratch / "iree.mlir", scratch / "iree.vmfb"
    subprocess.run([scripts / "iree-import-onnx", model, "-o", imported], check=True)
    target = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    tuning = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"]
    subprocess.run([scripts / "iree-compile", imported, *target, *tuning, "-o", result], check=True)
    return result


def load_ours(path: Path, threads: int, shape: tuple[int, ...]) -> Infer:
    library = ctypes.CDLL(str(path))
    library.nn_model_create.restype = ctypes.c_void_p
    handle, output = ctypes.c_void_p(library.nn_model_create(threads)), np.empty(shape, np.float32)

    def infer(x: Array) -> Array:
        tables = [ctypes.byref(ctypes.c_void_p(array.ctypes.data)) for array in (x, output)]
        if library.nn_model_run(handle, *tables) != 0:
            raise RuntimeError("nn_model_run failed")
        return output

    return infer


def open_session(path: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def load_onnx_runtime(path: Path, threads: int, shape: tuple[int, ...]) -> Infer:
    session = open_session(path, threads)
    name = session.get_inputs()[0].name
    return lambda x: np.asarray(session.run(None, {name: x})[0])


def open_request(path: Path, threads: int) -> Any:
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    return openvino.Core().compile_model(path, "CPU", settings).create_infer_request()


def load_openvino(path: Path, threads: int, shape: tuple[int, ...]) -> Infer:
    request = open_request(path, threads)
    return lambda x: np.asarray(request.infer([x], share_inputs=True)[0])


def load_iree(path: Path, threads: int, shape: tuple[int, ...]) -> Infer:
    from iree import runtime

    runtime.flags.parse_flags(f"--task_topology_max_group_count={threads}")
    module = runtime.load_vm_flatbuffer_file(str(path), driver="local-sync" if threads == 1 else "local-task")
    entry = next(name for name in module.vm_module.function_names if "$" not in name and not name.startswith("__"))
    return lambda x: np.asarray(module[entry](x).to_host())


ENGINES = {
    OURS: Engine(run_tool("nn-compile", "model.so"), load_ours),
    BASELINE: Engine(keep, load_onnx_runtime),
    FOLDED: Engine(run_tool("nn-fold", "folded.onnx"), load_onnx_runtime),
    "OpenVINO": Engine(keep, load_openvino),
    "IREE": Engine(compile_iree, load_iree),
}
