//===- Exhaustion.h - Ends a tool cleanly when a resource runs out --------===//

#ifndef NN_LIB_DRIVER_EXHAUSTION_H
#define NN_LIB_DRIVER_EXHAUSTION_H

#include <string>

namespace mlir::nn {

/// Makes an error with exit code 1 of running out of memory or stack, and of a
/// limit on file sizes or a closed pipe. Messages start with `subject`, which
/// must outlive the work. Call this before `InitLLVM`, whose stack dump would
/// otherwise come first.
void handleExhaustion(const std::string &subject);

/// Some of upstream's parsers crash on a typo, such as that of linalg.transpose
/// on `permutation = [1, x]`. While this is set, a crash is an error too.
void setParsingMlir(bool isParsing);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_EXHAUSTION_H
