//===- Trace.h - Evaluates a model for nn-fold --verify -------------------===//
//
// The source model runs first, and then the folded one. They meet at their
// outputs, and at places where the folded model compares what it has computed
// and goes on with the source's values:
//
// - An operator that does not compile. No fold changes what goes into it, and
//   its results are made up.
// - A branch, a loop or an operator on sequences. Each subgraph runs once more
//   by itself, where its outputs are compared.
// - An operator that rounds or compares, whose result could jump after the
//   smallest rounding error.
// - A probe: the input of a batch norm, replaced by a sample of its statistics.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_FOLD_TRACE_H
#define NN_LIB_DRIVER_FOLD_TRACE_H

#include "Driver/Fold/Evaluate.h"
#include "Driver/Fold/Sampler.h"
#include "Driver/Fold/Statistics.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::nn::onnxio {

inline func::FuncOp getMain(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

inline std::string getInputName(func::FuncOp function, unsigned index) {
  return function.getArgAttrOfType<StringAttr>(index, key::valueName).str();
}

/// What a run knows about one value.
struct TracedValue {
  /// Null if it could not be computed.
  Tensor tensor;
  /// Stands for the ops and the weights since the models last met. It differs
  /// between them if a fold has changed any.
  llvm::hash_code recipe = 0;
  std::string whyMissing = "";
  /// Set in the place of `tensor` for a sequence or an optional.
  Datum container = {};
};

/// A value that both models must agree on.
struct Checkpoint {
  std::string label;
  TracedValue value;
};

/// One model's run.
class Trace {
public:
  /// Runs the source model. The `sampler` makes up the inputs that are not
  /// `given`. Without one nothing is computed, but the recipes are.
  Trace(func::FuncOp function, const std::map<std::string, Tensor> &given,
        const Sampler *sampler, const Probes &probes);
  /// Runs the folded model on the values of `source`.
  Trace(func::FuncOp function, const Trace &source);

  /// By keys that are the same for both models.
  llvm::MapVector<std::string, Checkpoint, llvm::StringMap<unsigned>> points;
  std::map<std::string, int64_t> steppedOver;
  int64_t numProbed = 0;
  /// How many ops or checkpoints failed for the inputs' sizes, or their values.
  int64_t numBadSizes = 0, numBadValues = 0;

private:
  using Inputs = ArrayRef<TracedValue>;

  void runFunction(func::FuncOp function,
                   const std::map<std::string, Tensor> &given);
  void runBlock(Block &block);
  void runOp(Operation *op, Inputs inputs);
  /// Returns false, and defines nothing, if the op should be stepped over.
  bool evaluate(Operation *op, Inputs inputs);
  void stepOver(Operation *op, Inputs inputs);
  void runSubgraph(Region &region, Inputs inputs, const std::string &key);
  void probe(Value value);

  /// Records the float inputs of `op`, and gives its key.
  std::string recordInputs(Operation *op, Inputs inputs);
  void record(const std::string &key, const Twine &label,
              const TracedValue &value);
  /// Gives `value` what `make` gives it in the source model.
  void share(Value value, const std::string &key,
             function_ref<TracedValue()> make);
  TracedValue makeUp(Value value, StringRef key, RankedTensorType type = {});

  /// Null in the source's own run.
  const Trace *source = nullptr;
  const Sampler *sampler = nullptr;
  const Probes &probes;
  llvm::StringMap<TracedValue> shared;

  DenseMap<Value, TracedValue> values;
  /// The uses that are still to come.
  DenseMap<Value, size_t> pendingUses;
  ConstantEvaluator constants;
  llvm::StringMap<int> occurrences;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_TRACE_H
