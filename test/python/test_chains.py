"""Seeded chains of convolutions, norms, arithmetic, pads, pools and activations, in every layout and float type.

NN_CHAINS=1000, or a range such as 40:41, chooses the seeds. A failure names its function, @seedN.
"""

import os
import re
import subprocess
from pathlib import Path

from nn_text import Chain
from running import BIN, needs_codegen, seeds, tool

RUN_STOCK = Path(__file__).parent.parent / "Conversion" / "Inputs" / "run-stock.sh"


def write(folder, functions):
    (folder / "chains.mlir").write_text("".join(functions))
    return folder / "chains.mlir"


def test_reference_agrees_with_numpy(tmp_path):
    chains = {seed: Chain(seed, "f64") for seed in seeds("NN_CHAINS", 200)}
    path = write(tmp_path, (chain.error_function(f"seed{seed}") for seed, chain in chains.items()))
    result = tool("nn-opt", path, "--nn-evaluate-constants")
    assert result.returncode == 0, result.stderr
    errors = re.findall(r"@seed(\d+)\(.*\n.*dense<(.*)> : tensor<f64>\n *return", result.stdout)
    assert len(errors) == len(chains)
    assert not [seed for seed, error in errors if not float(error) < 1e-11]


def compare(path, *flags):
    result = tool("nn-compare", path, *flags)
    assert result.returncode == 0, result.stderr


def test_folds_keep_results(tmp_path):
    path = write(tmp_path, (Chain(seed).function(f"seed{seed}") for seed in seeds("NN_CHAINS", 300)))
    compare(path, "--passes=nn-fuse")
    assert tool("nn-opt", path, "--nn-fuse").stdout.count("batch_norm") < path.read_text().count("batch_norm")


@needs_codegen
def test_compiled_code_before_and_after_folding(tmp_path):
    path = write(tmp_path, (Chain(seed).function(f"seed{seed}") for seed in seeds("NN_CHAINS", 40)))
    compare(path, "--passes=nn-fuse", "--compiled")


def test_dynamic_sizes_in_stock_tools(tmp_path):
    path = write(tmp_path, (Chain(seed, dynamic=True).function(f"seed{seed}") for seed in seeds("NN_CHAINS", 40)))
    cache = (BIN.parent / "test" / "lit.site.cfg.py").read_text()
    llvm_tools = re.search(r'llvm_tools_dir = r"(.*)"', cache)[1]
    environment = {**os.environ, "PATH": os.pathsep.join([str(BIN), llvm_tools, os.environ["PATH"]])}
    result = subprocess.run([RUN_STOCK, path], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
