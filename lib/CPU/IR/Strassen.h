//===- Strassen.h - The matrices and layout of Strassen's algorithm -------===//
//
// It multiplies two matrices of 2x2 blocks with 7 products of blocks instead of
// 8 (Strassen, "Gaussian elimination is not optimal"). Here the rows are two
// neighbouring outputs, and the other blocks are halves of the channels and of
// the filters. A second level does the same inside each product: 49 for 64.
//
// The sums mix channels, and filters, whose sizes may differ by many digits. So
// the weights are scaled to a similar size in each row and column, by powers of
// 2, and the inputs and results by the inverse.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_IR_STRASSEN_H
#define NN_LIB_CPU_IR_STRASSEN_H

#include "CPU/IR/Patches.h"

namespace mlir::nn::cpu {

/// For one level. The inputs are numbered by [output, half of the channels],
/// the weights by [half of the channels, half of the filters], and the results
/// by [output, half of the filters].
struct StrassenMatrices {
  StrassenMatrices();

  Matrix input, filter, output;
};

/// Whether Strassen's algorithm can compute `op` on vectors of `lanes`.
bool suitsStrassen(ConvOpInterface op, int64_t levels, int64_t lanes);

PointMatmuls getStrassenMatmuls(const Geometry &geometry, int64_t levels,
                                Type type);

/// The packed weights are followed by a scale for each channel, and one for
/// each filter.
struct StrassenLayout : PatchLayout {
  StrassenLayout(ConvOpInterface op, StrassenScheduleAttr schedule);

  /// Of the channels and of the filters. A patch has as many outputs.
  int64_t parts;
  /// In the packed weights.
  int64_t channelScales, filterScales;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_STRASSEN_H
