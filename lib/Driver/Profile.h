//===- Profile.h - Prints how near each kernel is to the peak -------------===//

#ifndef NN_LIB_DRIVER_PROFILE_H
#define NN_LIB_DRIVER_PROFILE_H

#include "Target/Object/Jit.h"

namespace mlir::nn {

/// Measures this machine with as many `threads` as `model` has, and prints a
/// row for each kernel of its profile.
LogicalResult printProfile(raw_ostream &os, const cpu::JitModel &model,
                           unsigned threads);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_PROFILE_H
