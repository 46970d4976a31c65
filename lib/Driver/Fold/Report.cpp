//===- Report.cpp - Says in ONNX's terms what the folds left --------------===//

#include "Driver/Fold/Report.h"

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::onnxio {

using Kind = FoldReport::Leftover::Kind;

std::string getOperatorName(Operation *op) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getKind().str();
  // These are the ops that the folds make.
  if (isa<DenseOp>(op))
    return "Gemm";
  if (auto kind = op->getAttrOfType<StringAttr>(key::kind))
    return kind.str();
  if (isa<AddOp, BiasAddOp>(op))
    return "Add";
  if (isa<MulOp>(op))
    return "Mul";
  return isa<func::ReturnOp, YieldOp>(op) ? "graph output"
                                          : op->getName().getStringRef().str();
}

static std::string getNodeName(Operation *op) {
  auto loc = op->getLoc()->findInstanceOf<NameLoc>();
  return loc ? loc.getName().str() : "";
}

static std::string getDisplayName(Operation *op) {
  auto path = op->getAttrOfType<StringAttr>(key::modulePath);
  return path ? path.str() : getNodeName(op);
}

static bool isKeepMarker(Operation *op) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque && opaque.getDomain() == marker::domain &&
         opaque.getKind() == marker::keep;
}

std::string describeAsNode(Operation *op) {
  if (isKeepMarker(op))
    return "--keep " + getNodeName(op);
  std::string name = getDisplayName(op);
  return name.empty() ? "the " + getOperatorName(op)
                      : getOperatorName(op) + " '" + name + "'";
}

static std::string describeKind(Operation *op) {
  if (isKeepMarker(op))
    return describeAsNode(op);
  std::string name = getOperatorName(op);
  return (StringRef("AEIOU").contains(name.front()) ? "an " : "a ") + name;
}

void Report::addFolds(const FoldReport &folds, ModuleOp module) {
  for (auto [fold, count] : folds.applied)
    applied[fold] += count;
  changedSharedValues += folds.changedSharedValues;
  DenseMap<Operation *, const FoldReport::Leftover *> explained;
  for (const FoldReport::Leftover &leftover : folds.leftovers)
    explained[leftover.op] = &leftover;

  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto add = [&](Kind kind, ArrayRef<Refusal> reasons) {
      auto join = [&](OpDescriber describe) {
        return llvm::join(llvm::map_to_vector(reasons,
                                              [&](const Refusal &reason) {
                                                return reason.str(describe);
                                              }),
                          "; ");
      };
      leftovers.push_back({kind, getDisplayName(op), getNodeName(op),
                           join(describeAsNode), join(describeKind)});
    };
    auto opaque = dyn_cast<OpaqueOp>(op);
    if (const FoldReport::Leftover *leftover = explained.lookup(op)) {
      add(leftover->kind, leftover->reasons);
    } else if (opaque && opaque.getKind() == "BatchNormalization") {
      auto why = op->getAttrOfType<StringAttr>(key::whyOpaque);
      add(Kind::BatchNorm,
          Refusal(why ? why.getValue() : "it belongs to another domain"));
    }
  });
}

} // namespace mlir::nn::onnxio
