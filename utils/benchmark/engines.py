"""How each engine prepares and loads an ONNX model.

An engine is imported only inside its own process, so that its memory is its own.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]
Infer = Callable[[Feeds], list[Array]]

OURS, BASELINE, OPENVINO, AFTER_FOLD = "nn-mlir", "ONNX Runtime", "OpenVINO", " after nn-fold"


@dataclass(frozen=True)
class Engine:
    # Takes the model, a scratch folder and our tools' folder, and returns the file to load.
    prepare: Callable[[Path, Path, Path], Path]
    # Takes that file and the number of threads.
    load: Callable[[Path, int], Infer]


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


def load_ours(path: Path, threads: int) -> Infer:
    import nn_mlir

    session = nn_mlir.InferenceSession(path, nn_mlir.SessionOptions(intra_op_num_threads=threads))
    return lambda feeds: session.run(None, feeds)


def open_session(path: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def load_onnx_runtime(path: Path, threads: int) -> Infer:
    session = open_session(path, threads)
    return lambda feeds: list(session.run(None, feeds))


def open_request(path: Path, threads: int) -> Any:
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    return openvino.Core().compile_model(path, "CPU", settings).create_infer_request()


def load_openvino(path: Path, threads: int) -> Infer:
    request = open_request(path, threads)
    return lambda feeds: list(request.infer(feeds, share_inputs=True).to_tuple())


def load_iree(path: Path, threads: int) -> Infer:
    """For a model with one output."""
    from iree import runtime

    runtime.flags.parse_flags(f"--task_topology_max_group_count={threads}")
    module = runtime.load_vm_flatbuffer_file(str(path), driver="local-sync" if threads == 1 else "local-task")
    entry = next(name for name in module.vm_module.function_names if "$" not in name and not name.startswith("__"))
    return lambda feeds: [np.asarray(module[entry](*feeds.values()).to_host())]


ENGINES = {
    OURS: Engine(run_tool("nn-compile", "model.so"), load_ours),
    BASELINE: Engine(keep, load_onnx_runtime),
    BASELINE + AFTER_FOLD: Engine(run_tool("nn-fold", "folded.onnx"), load_onnx_runtime),
    OPENVINO: Engine(keep, load_openvino),
    OPENVINO + AFTER_FOLD: Engine(run_tool("nn-fold", "folded.onnx"), load_openvino),
    "IREE": Engine(compile_iree, load_iree),
}
