#!/usr/bin/env python3
"""Folds linalg and TOSA with the plugin in stock mlir-opt, and runs each public function before and after.

The files are joined, and private functions are inlined. Then each `dense_resource<random>` becomes seeded numbers of
either sign, and each `dense_resource<positive>` positive ones. A dynamic size of an argument is 2.

Fails if a result changes. Prints what is left of each function, without the ops that only make constants and
destinations, or "unchanged".
"""

import argparse
import math
import random
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

TOSA_TO_LINALG = (
    "func.func(tosa-optional-decompositions,canonicalize,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith,tosa-to-tensor)"
)
TO_LLVM = (
    f"{TOSA_TO_LINALG},convert-elementwise-to-linalg,canonicalize,"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
)
SCAFFOLDING = re.compile(r"\.(broadcast|const|const_shape|constant|dim|empty|fill|generic|yield)\b|^ *(\^bb|}|$)")
TOLERANCE = 5e-5  # Of a result's largest value, or of 1.
SEEDED = random.Random(0)


def run(command, text):
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return done.stdout


def optimize(module, passes, *flags):
    return run(["mlir-opt", *flags, "--mlir-print-local-scope", f"--pass-pipeline=builtin.module({passes})"], module)


def literal(kind, draw):
    """A constant of the static f32 tensor type `kind`."""
    count = math.prod(map(int, re.findall(r"(\d+)x", kind)))
    return f'dense<"0x{struct.pack(f"<{count}f", *(draw() for _ in range(count))).hex()}"> : {kind}'


def fill_constants(module):
    def fill(match):
        signs = [1] if match[1] == "positive" else [1, -1]
        return literal(match[2], lambda: SEEDED.uniform(0.5, 1.5) * SEEDED.choice(signs))

    return re.sub(r"dense_resource<(random|positive)> : (tensor<\w+>)", fill, module)


def split_functions(module):
    """The signature and the body of each function, by its name."""
    found = re.findall(r"func\.func @(\w+)(.*?) {\n(.*?)\n  }\n", module, re.DOTALL)
    return {name: (signature, body) for name, signature, body in found}


def write_main(functions):
    """A function that calls the others and prints their results, and the name of each result."""
    lines, results = [], []
    for name, (signature, _) in functions.items():
        inputs, outputs = (re.findall(r"tensor<.*?>", side) for side in signature.split("->"))
        for i, kind in enumerate(inputs):
            static = kind.replace("?", "2")
            lines.append(f"%{name}.data{i} = arith.constant {literal(static, lambda: SEEDED.gauss(0, 1))}")
            lines.append(f"%{name}.in{i} = tensor.cast %{name}.data{i} : {static} to {kind}")
        arguments = ", ".join(f"%{name}.in{i}" for i in range(len(inputs)))
        lines.append(
            f"%{name}:{len(outputs)} = call @{name}({arguments}) : ({','.join(inputs)}) -> ({','.join(outputs)})"
        )
        for i, kind in enumerate(outputs):
            lines.append(f"%{name}.out{i} = tensor.cast %{name}#{i} : {kind} to tensor<*xf32>")
            lines.append(f"call @printMemrefF32(%{name}.out{i}) : (tensor<*xf32>) -> ()")
            results.append(f"result {i} of @{name}")
    body = "\n".join(lines)
    return f"func.func private @printMemrefF32(tensor<*xf32>)\nfunc.func @main() {{\n{body}\nreturn\n}}\n", results


def execute(module, main, passes=TO_LLVM, *flags):
    """The elements of each tensor that `main` prints."""
    folder = Path(shutil.which("mlir-runner")).resolve().parents[1] / "lib"
    libraries = ",".join(str(folder / f"libmlir_{kind}runner_utils.so") for kind in ("", "c_"))
    whole = module.rstrip().removesuffix("}") + main + "}"
    lowered = run(["mlir-opt", *flags, f"--pass-pipeline=builtin.module({passes})"], whole)
    printed = run(["mlir-runner", "--entry-point-result=void", "-O0", f"--shared-libs={libraries}"], lowered)
    data = [part.split("data =")[1] for part in printed.split("Unranked")[1:]]
    return [[float(number) for number in re.findall(r"[^\s,\[\]]+", each)] for each in data]


def agree(expected, actual):
    limit = TOLERANCE * max([1, *map(abs, expected)])
    return math.isfinite(limit) and all(abs(want - got) <= limit for want, got in zip(expected, actual, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plugin")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--pass", dest="fold", default="nn-fuse", help="the pass that folds")
    parser.add_argument("--lower-tosa", action="store_true", help="fold the linalg that MLIR makes of the TOSA")
    parser.add_argument("--compile", action="store_true", help="run the folded IR through the plugin's pipelines")
    args = parser.parse_args()
    plugin = [f"--load-dialect-plugin={args.plugin}", f"--load-pass-plugin={args.plugin}"]

    module = "".join(path.read_text() for path in args.files)
    module = fill_constants(optimize(module, "inline{default-pipeline=},symbol-dce"))
    before = optimize(module, TOSA_TO_LINALG if args.lower_tosa else "")
    after = optimize(before, args.fold, *plugin)

    old, new = split_functions(before), split_functions(after)
    for name in old:
        left = [line for line in new[name][1].splitlines() if not SCAFFOLDING.search(line)]
        print(f"@{name}:", *(["    unchanged"] if old[name] == new[name] else left), sep="\n")

    caller, results = write_main(old)
    lowering = ["nn-linalg-pipeline,nn-cpu-pipeline", *plugin] if args.compile else []
    outcomes = zip(results, execute(before, caller), execute(after, caller, *lowering), strict=True)
    wrong = [f"{name} differs, or is not finite" for name, expected, actual in outcomes if not agree(expected, actual)]
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
