//===- Models.h - Makes interface models out of functions -----------------===//
//
// Whether a linalg.generic is a convolution or a batch norm depends on the
// instance, not on the op's name. So a host attaches one model of each fold
// interface to all of its ops, and the model answers for each instance. These
// templates make such models from plain functions:
//
//   attach<CrossingModel<describeTosaCrossing>>(dialect);
//
// A function that may be null is for something that not every host's ops do.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_MODELS_H
#define NN_LIB_HOSTS_COMMON_MODELS_H

#include "Hosts/Common/Descriptions.h"
#include "Interfaces/Answers.h"
#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn::hosts {

template <auto describe, auto set, auto replace>
struct AffineModel
    : AffineOpInterface::FallbackModel<AffineModel<describe, set, replace>> {
  Outcome<AffineForm> describeAffine(Operation *op,
                                     ConstantEvaluator &constants) const {
    return describe(op, constants);
  }
  void setAffine(Operation *op, RewriterBase &rewriter, const AffineForm &form,
                 const ChannelAffine &affine) const {
    // Unreachable: the folds give no new affine to an op that holds none.
    if (!form.holdsScale && !form.holdsShift)
      return;
    if constexpr (!std::is_null_pointer_v<decltype(set)>)
      set(op, rewriter, form, affine);
  }
  Value bypass(Operation *op, RewriterBase &rewriter, Value input) const {
    return replace(op, rewriter, input);
  }
};

template <auto describe, auto set>
struct LinearModel
    : LinearOpInterface::FallbackModel<LinearModel<describe, set>> {
  Outcome<LinearForm> describeLinear(Operation *op,
                                     ConstantEvaluator &constants) const {
    return describe(op, constants);
  }
  void setParameters(Operation *op, RewriterBase &rewriter,
                     const LinearForm &form, const LinearUpdate &update) const {
    set(op, rewriter, form, update);
  }
};

template <auto describe, auto set>
struct WindowModel
    : WindowOpInterface::FallbackModel<WindowModel<describe, set>> {
  Outcome<WindowForm> describeWindow(Operation *op) const {
    return describe(op);
  }
  void setWindow(Operation *op, const TapWindow &taps) const { set(op, taps); }
};

template <auto describe, auto isShapeOnly = nullptr>
struct CrossingModel : CrossableOpInterface::FallbackModel<
                           CrossingModel<describe, isShapeOnly>> {
  Outcome<Crossing> describeCrossing(Operation *op,
                                     ConstantEvaluator &constants) const {
    // Shortcut: each way to describe an op would refuse this one too.
    if (op->getNumResults() != 1)
      return refuseUnknown(op);
    return describe(op, constants);
  }
  bool readsOnlyShapeOf(Operation *op, unsigned operand) const {
    if constexpr (std::is_null_pointer_v<decltype(isShapeOnly)>)
      return false;
    else
      return isShapeOnly(op->getOpOperand(operand));
  }
};

template <auto getEvaluation>
struct EvaluationModel
    : EvaluableOpInterface::FallbackModel<EvaluationModel<getEvaluation>> {
  bool isEvaluable(Operation *op) const {
    // Unreachable: no op that we evaluate has several results, and the folds
    // do not ask about one that has none.
    if (op->getNumResults() != 1)
      return false;
    Type type = op->getResult(0).getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    bool fits = tensor ? !tensor.getEncoding() && Tensor::getByteSize(tensor)
                       : Tensor::supportsElementType(type);
    return fits && getEvaluation(op);
  }
  SmallVector<Value> getEvaluationInputs(Operation *op) const {
    return getEvaluation(op)->inputs;
  }
  Outcome<SmallVector<Tensor>> evaluate(Operation *op, ArrayRef<Tensor> inputs,
                                        int64_t budget) const {
    Outcome<Tensor> result = getEvaluation(op)->run(inputs, budget);
    if (!result)
      return result.getRefusal();
    return SmallVector<Tensor>{*result};
  }
};

/// Attaches `Models` to the ops of `dialect` that `accept` picks.
template <typename... Models>
void attach(Dialect *dialect,
            function_ref<bool(OperationName)> accept = nullptr) {
  // In MLIR 22, getRegisteredOperationsByDialect misses ops.
  for (RegisteredOperationName name :
       dialect->getContext()->getRegisteredOperations())
    if (&name.getDialect() == dialect && (!accept || accept(name)))
      name.attachInterface<Models...>();
}

/// The one of `Models` that implements `interface`, or null. A dialect gives
/// this for an op that is not registered.
template <typename... Models>
void *findModel(TypeID interface) {
  static std::tuple<Models...> models;
  void *found = nullptr;
  ((found = interface == Models::Interface::getInterfaceID()
                ? static_cast<typename Models::Interface::Concept *>(
                      &std::get<Models>(models))
                : found),
   ...);
  return found;
}

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_MODELS_H
