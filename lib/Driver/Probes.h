//===- Probes.h - Measures peak arithmetic and bandwidth of this machine --===//

#ifndef NN_LIB_DRIVER_PROBES_H
#define NN_LIB_DRIVER_PROBES_H

#include "Target/Object/Jit.h"

#include <map>

namespace mlir::nn {

/// Small kernels that run on the runtime's threads, as a model's do. Each
/// figure is the best of a few short runs, and is measured once.
class Probes {
public:
  /// Compiles the probes for `kinds`, and for up to `mostBytes` of memory.
  /// `threads` = 0 uses all cores.
  static FailureOr<Probes> create(cpu::TargetAttr target, unsigned threads,
                                  ArrayRef<cpu::Arithmetic> kinds,
                                  double mostBytes);

  /// The multiply-adds a second, for one of the kinds.
  double getPeak(cpu::Arithmetic kind);
  /// The bytes a second, for data that is as large as `bytes` or up to half as
  /// large, and is touched over and over.
  double getBandwidth(double bytes);

  /// Prints the figures that were asked for.
  void print(raw_ostream &os) const;

private:
  /// The tasks a second.
  double measure(int64_t probe, int64_t bytes);
  /// The bytes that each thread touches.
  int64_t getSlice(double bytes) const;

  std::unique_ptr<cpu::JitModel> model;
  int64_t threads = 1, largestSlice = 0;
  SmallVector<cpu::Arithmetic> kinds;
  /// By the index in `kinds`, and by slice.
  std::map<int64_t, double> peaks, bandwidths;
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_PROBES_H
