//===- ExportRanks.cpp - Gives known parameters their proper rank ---------===//
//
// Runtimes take a vector of one element as the limit of a Range, and ONNX's
// inference checks that it is a scalar only once it knows the value. So a
// model that loads would stop loading when its shape arithmetic is evaluated.
//
//===----------------------------------------------------------------------===//

#include "Target/ONNX/ExportRanks.h"

#include "Target/ONNX/OpExporter.h"

namespace mlir::nn::onnxio {

namespace {
/// Inputs of `kind` whose rank is checked when all of them are constant.
struct RankRule {
  StringRef kind;
  unsigned first, count;
  int64_t rank;
};
} // namespace

/// Whether a runtime may have `value` as a constant while it loads the model.
/// It replaces an If by one branch if it knows the condition.
static bool isKnownAtLoad(Value value) {
  if (auto op = value.getDefiningOp<OpaqueOp>())
    return Node::of(op).is("If") && op->getNumOperands() == 1 &&
           op->getOperand(0).getDefiningOp<ConstantOp>();
  return value.getDefiningOp<ConstantOp>();
}

static void applyRankRule(OpaqueOp op, const Node &node, const RankRule &rule) {
  ArrayRef<Value> all = node.inputs;
  if (all.size() < rule.first + rule.count ||
      !llvm::all_of(all.slice(rule.first, rule.count),
                    [](Value input) { return input && isKnownAtLoad(input); }))
    return;
  for (unsigned index : llvm::seq(rule.first, rule.first + rule.count)) {
    RankedTensorType type = getRankedType(all[index]);
    bool isStatic = type && type.hasStaticShape();
    int64_t size = isStatic ? type.getNumElements() : ShapedType::kDynamic;
    if ((type && type.getRank() == rule.rank) ||
        (rule.rank == 0 && isStatic && size != 1))
      continue;
    // An input that is left out is no operand.
    unsigned operand = index - llvm::count(all.take_front(index), Value());
    op->setOperand(operand, OpExporter(op, node.opset)
                                .addReshape(all[index], Ints(rule.rank, size)));
  }
}

void correctParameterRanks(Operation *function) {
  static const RankRule rules[] = {{"BlackmanWindow", 0, 1, 0},
                                   {"DFT", 1, 1, 0},
                                   {"DFT", 2, 1, 0},
                                   {"HammingWindow", 0, 1, 0},
                                   {"HannWindow", 0, 1, 0},
                                   {"MelWeightMatrix", 0, 2, 0},
                                   {"Pad", 1, 1, 1},
                                   {"Range", 0, 3, 0},
                                   {"STFT", 3, 1, 0}};
  function->walk([](OpaqueOp op) {
    for (const RankRule &rule : rules)
      if (op.getKind() == rule.kind)
        if (Node node = Node::of(op); node.isStandard())
          applyRankRule(op, node, rule);
  });
}

} // namespace mlir::nn::onnxio
