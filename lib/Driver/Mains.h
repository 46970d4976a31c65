//===- Mains.h - The bodies of the tools ----------------------------------===//
//
// Each is a function, so that one program can hold them all.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_MAINS_H
#define NN_LIB_DRIVER_MAINS_H

namespace mlir::nn {

/// Each returns the process's exit code.
int foldMain(int argc, char **argv);
int optMain(int argc, char **argv);
int runMain(int argc, char **argv);
int translateMain(int argc, char **argv);
/// With `isLLD`, this program acts as LLD if it is started as `cpu::lldName`.
int compileMain(int argc, char **argv, bool isLLD);
/// `compileMain`, or LLD if that is built in and `argv[0]` names it.
int compileOrLinkMain(int argc, char **argv);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_MAINS_H
