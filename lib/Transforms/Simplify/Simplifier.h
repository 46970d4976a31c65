//===- Simplifier.h - The steps of --nn-simplify --------------------------===//

#ifndef NN_LIB_TRANSFORMS_SIMPLIFY_SIMPLIFIER_H
#define NN_LIB_TRANSFORMS_SIMPLIFY_SIMPLIFIER_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Support/Tensor.h"

#include <memory>

namespace mlir::nn {

struct SimplifyOptions {
  /// Whether to merge equal weights. Folds should run before that, since they
  /// must copy a shared weight to change it.
  bool mergeWeights = true;
  /// Whether to merge layers that read one input, and matrix products with
  /// their biases. That saves a runtime nodes, and the compiler nothing.
  bool mergeLayers = true;
  /// Whether to use the registered `OpaqueRulesInterface`.
  bool usesOpaqueRules = true;
};

/// Simplifies each function in `root`, and tells whether that changed any.
bool simplify(Operation *root, const SimplifyOptions &options = {});

class Simplifier;

/// What a format knows about the opaque ops of one function. It lives while
/// that function is simplified, and hears of each change. This base class knows
/// nothing.
class OpaqueRules : public RewriterBase::Listener {
public:
  /// Whether `op` may go if nothing reads it, apart from what its regions hold.
  virtual bool hasNoEffects(OpaqueOp) { return false; }
  /// Whether `op` also gives equal results for equal operands.
  virtual bool isDeterministic(OpaqueOp) { return false; }
  /// Whether each element of its result comes from those at the same index of
  /// its broadcast operands.
  virtual bool isElementwise(OpaqueOp) { return false; }
  /// Whether the format can still write `op` after a canonicalization.
  virtual bool mayCanonicalize(Operation *) { return true; }
  /// The result of `op`, or of the op that it is a copy of, is another tensor
  /// from now on.
  virtual void notifyResultChanged(Operation *) {}
  /// The format's own steps, which start each round.
  virtual void simplify(Simplifier &) {}
};

/// A format registers this with the nn dialect.
class OpaqueRulesInterface
    : public DialectInterface::Base<OpaqueRulesInterface> {
public:
  explicit OpaqueRulesInterface(Dialect *dialect) : Base(dialect) {}
  /// Null if `function` must stay as it is.
  virtual std::unique_ptr<OpaqueRules>
  getRules(FunctionOpInterface function) const = 0;
};

/// The state that the steps share. They change the IR through `rewriter`, which
/// is how a round is known to have changed something.
class Simplifier : RewriterBase::ForwardingListener {
public:
  Simplifier(FunctionOpInterface function, const SimplifyOptions &options,
             OpaqueRules &rules);

  /// Repeats the steps until nothing changes. Tells whether anything did.
  bool run();

  /// The nn ops of the function, each before those in its regions.
  std::vector<Operation *> listOps();
  /// `value` as one of `type`, which may say more or less about its shape.
  Value adaptType(Value value, Type type);
  /// Replaces `op` by `values`, whose types are adapted.
  void replace(Operation *op, ValueRange values);
  Value createConstant(Location loc, const Tensor &data, bool asResource);
  bool isElementwise(Operation *op);
  void eraseDeadOps();

  FunctionOpInterface function;
  const SimplifyOptions &options;
  OpaqueRules &rules;
  PatternRewriter rewriter;
  /// How many bytes new constants may still add.
  int64_t spareBytes = 0;
  /// For each large constant, the first that was seen with the same contents.
  DenseMap<Attribute, Attribute> firstEqualWeights;
  DenseMap<std::pair<Type, uint64_t>, Attribute> weightsByHash;

private:
  void notifyOperationModified(Operation *op) override;
  void notifyOperationErased(Operation *op) override;
  bool isRemovable(Operation *op);

  int64_t numChanges = 0;
};

/// The data of `value` if a constant op defines it, or else the null tensor.
Tensor getStoredTensor(Value value);

void storeConstantResults(Simplifier &simplifier);
void mergeEqualOps(Simplifier &simplifier);
void applyCleanups(Simplifier &simplifier);
void cancelTransposes(Simplifier &simplifier);
void mergeLayers(Simplifier &simplifier);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_SIMPLIFY_SIMPLIFIER_H
