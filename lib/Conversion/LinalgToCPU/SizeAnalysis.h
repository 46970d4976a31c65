//===- SizeAnalysis.h - The sizes of a function's tensors -----------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_SIZEANALYSIS_H
#define NN_LIB_CONVERSION_LINALGTOCPU_SIZEANALYSIS_H

#include "Conversion/LinalgToCPU/Symbols.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::nn::cpu {

/// Follows integer arithmetic and `tensor.dim`. Ask for the values of a block
/// in order, which keeps the recursion shallow, and erase no op meanwhile.
class SizeAnalysis : public Symbols {
public:
  /// Whether `get` takes values of this type: index, i64 and i1.
  static bool isFollowed(Type type);

  SymInt get(OpFoldResult scalar);
  void set(Value scalar, const SymInt &number) { scalars[scalar] = number; }

  /// Of a ranked tensor. Its symbols are not negative.
  SymShape getShape(Value tensor);
  void setShape(Value tensor, ArrayRef<SymInt> shape) {
    shapes[tensor] = SymShape(shape);
  }

private:
  std::optional<SymInt> follow(Operation *op);
  std::optional<SymInt> followAffine(AffineExpr expr, ValueRange operands,
                                     unsigned numDims);
  std::optional<SymInt> followSelect(Operation *op);
  std::optional<SymInt> divide(Operation *op);
  SymShape inferShape(Value tensor);

  DenseMap<Value, SymInt> scalars;
  DenseMap<Value, SymShape> shapes;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_SIZEANALYSIS_H
