//===- Converter.h - The state of converting one function -----------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_CONVERTER_H
#define NN_LIB_CONVERSION_ONNXTONN_CONVERTER_H

#include "Conversion/ONNXToNN/Expansion.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace mlir::nn::onnxio {

/// What keeps some ops from being compiled.
struct Obstacles {
  struct Entry {
    int64_t count = 0;
    std::string firstNode;
  };

  bool empty() const { return entries.empty(); }
  void add(const std::string &label, Operation *op);
  void merge(const Obstacles &other);

  /// By the operator and the reason.
  std::map<std::string, Entry> entries;
  /// Set if one of the ops would fail in any runtime, so that a run which
  /// succeeds never gets there.
  std::string whyImpossible;
  /// Set if the branches of an If end in values of different ranks. They may
  /// agree again after the ops that follow.
  bool hasOpenBranches = false;
};

/// Converts the body of one function, or of another op that is isolated from
/// above. No op is freed before the end, since the evaluator and the size
/// analysis know ops by their addresses.
class Converter {
public:
  /// `function` is `scope` if its signature may change, and else null.
  Converter(Operation *scope, func::FuncOp function);

  LogicalResult run();

  /// One node whose rule is a `StructureRule`. It ends in `replace`, `block` or
  /// a failure of `e`.
  struct Site {
    OpaqueOp op;
    Expansion &e;
  };

  // ConvertBranches.cpp

  void convertIf(Site site);

  // ConvertLoops.cpp

  void convertLoop(Site site);
  void convertScan(Site site);

  // ConvertSequences.cpp

  void convertSequenceMap(Site site);

  /// Gives the uses of the node's outputs to `values`.
  void replace(Site site, ValueRange values);

private:
  // ONNXToNN.cpp

  LogicalResult convertOps(Block::iterator begin, Block::iterator end);
  LogicalResult refine(Operation *op);
  void followSizes(Operation *op);
  void visit(OpaqueOp op);
  void convert(Site site);
  /// Notes the obstacles in the subgraphs of a node that is not converted.
  void survey(Operation *op);
  bool isBlocked(ValueRange values) const {
    return llvm::any_of(values,
                        [&](Value value) { return blocked.contains(value); });
  }
  /// Marks the results of `op`, and takes on what `found` says.
  void block(Operation *op, const Obstacles &found = {});
  /// Discards what no result depends on. An ONNX operator has no other effect.
  void discardUnused(Operation *parent);
  void discard(Operation *op);
  LogicalResult report();

  // Subgraphs.cpp. A subgraph is converted as a copy, which can be discarded.

  /// The subgraph in the attribute `name`. Null after a failure.
  Region *getSubgraph(Site site, StringRef name);
  /// Copies `ops` to the place of `builder`.
  void copy(OpBuilder &builder, ArrayRef<Operation *> ops, IRMapping &mapping);
  /// A copy of `op`, just before it.
  Operation *copyForTrial(Operation *op);
  /// Whether a subgraph may be copied more than once.
  bool mayCopyAgain() const { return numCopies < (1 << 18); }
  /// Converts some ops, and keeps what it finds apart.
  Obstacles attempt(Block::iterator begin, Operation *end);
  /// Converts a copy of `body` just before `op`, and gives its outputs. Adds
  /// to `found`.
  SmallVector<Value> inlineCopy(Operation *op, Region &body,
                                ValueRange arguments, Obstacles &found);
  /// Moves the converted ops of `from` to a region of an nn op.
  void adoptRegion(Region &to, Region &from);
  /// Gives a new branch or loop its result types. Returns false after a
  /// failure.
  bool finishControlFlow(Site site, Operation *made);

  // ConvertBranches.cpp

  void inlineBranch(Site site, Region &branch);
  Operation *tryBranches(OpaqueOp op, ArrayRef<Operation *> followers,
                         ValueRange outputs, MutableArrayRef<Obstacles> found);

  // ConvertLoops.cpp

  Operation *tryLoopBody(Site site, Region &body, TypeRange states,
                         Obstacles &found);
  Operation *findLoopTypes(Site site, Region &body, ValueRange states,
                           Obstacles &found);
  bool unroll(Site site, Region &body, int64_t count, ValueRange states);
  /// Replaces the Loop by one that has a scan output for the sequence `state`.
  void collectSequence(Site site, Region &body, size_t state);

  Operation *scope;
  func::FuncOp function;
  Block discarded;
  ConstantEvaluator constants;
  std::shared_ptr<SizeAnalysis> sizes;
  TableBudget tables;
  SetVector<Value> shapeSources;
  /// The results of ops that remain opaque, and all that depends on one.
  DenseSet<Value> blocked;
  Obstacles obstacles;
  /// The op after those of the innermost `attempt`; null outside of any.
  Operation *trialEnd = nullptr;
  int64_t numCopies = 0;
};

/// The rule for an operator with subgraphs, or on sequences or optionals. Only
/// the compiler has these: to the folds, such a node stays unknown.
struct StructureRule {
  StringRef kind;
  void (*convert)(Converter &, Converter::Site);
  /// As in `ExpansionRule`.
  size_t required = 1;
  StringRef attributes = "";
  StringRef limits = "";
};

ArrayRef<StructureRule> getStructureRules();
/// Null if there is none.
const StructureRule *findStructureRule(const Node &node);

/// Whether `op` is or holds an op of another dialect that has operands.
bool hasForeignUses(Operation *op);

/// Whether `value` is a sequence or an optional that compiles.
bool isContainer(Value value);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_CONVERTER_H
