//===- LinearMap.h - Multiplies vectors by a small constant matrix --------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_LINEARMAP_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_LINEARMAP_H

#include "CPU/IR/Patches.h"
#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

/// The sum of `values`, each times its factor. They hold floats, or integers if
/// all factors are whole.
Value emitCombination(Emitter &e, ArrayRef<double> factors,
                      const Values &values);

/// One such sum for each row. Two rows or columns that differ only in signs
/// share their work.
Values emitLinearMap(Emitter &e, const Matrix &matrix, const Values &values);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_LINEARMAP_H
