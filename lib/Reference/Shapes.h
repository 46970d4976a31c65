//===- Shapes.h - Shape rules on the sizes of one run ---------------------===//

#ifndef NN_LIB_REFERENCE_SHAPES_H
#define NN_LIB_REFERENCE_SHAPES_H

#include "nn/Dialect/NNOps.h"
#include "nn/Support/Tensor.h"

namespace mlir::nn::reference {

/// The result shapes of an nn op whose operands have these shapes. What the
/// shape rule objects to becomes a refusal, not a diagnostic.
Outcome<Shapes> getResultShapes(Operation *op, ArrayRef<Shape> operands);
/// The same for these operands, some of which may be sizes.
Outcome<Shapes> getResultShapesFor(Operation *op, ArrayRef<Tensor> inputs);

} // namespace mlir::nn::reference

#endif // NN_LIB_REFERENCE_SHAPES_H
