//===- Mains.h - The bodies of nn-compile and nn-run ----------------------===//

#ifndef NN_LIB_DRIVER_MAINS_H
#define NN_LIB_DRIVER_MAINS_H

namespace mlir::nn {

/// Each returns the process's exit code.
/// With `isLLD`, this program acts as LLD if it is started as `cpu::lldName`.
int compileMain(int argc, char **argv, bool isLLD = false);
int runMain(int argc, char **argv);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_MAINS_H
