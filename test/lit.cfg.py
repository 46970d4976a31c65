"""lit's settings. `ninja check-nn` runs the suite; `lit build/test/DIR` runs a part."""

import os

import lit.formats

config.name = "nn-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.nn_build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.nn_build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
# Tests build hosts against our libraries, which may need a sanitizer's runtime.
config.environment.update(config.host_environment)
config.substitutions += [
    ("%nn_plugin", os.path.join(config.nn_build_dir, "lib", "NNPlugin.so")),
    ("%examples", os.path.join(config.nn_source_dir, "docs", "examples")),
    ("%nn_source", config.nn_source_dir),
    ("%nn_build", config.nn_build_dir),
    ("%llvm_lib_dir", config.llvm_lib_dir),
    ("%cc", config.c_compiler),
]
# Prints a file in the syntax of this MLIR's own dialects.
respell = os.path.join(config.test_source_root, "Hosts", "Inputs", "mlir-21.sed")
config.substitutions.append(("%respell", f"sed -E -f {respell}" if config.llvm_version == 21 else "cat"))
config.available_features.add(f"mlir-{config.llvm_version}")
for feature, value in config.nn_options.items():
    if value.upper() in ("1", "ON", "TRUE", "YES"):
        config.available_features.add(feature)
