//===- Report.h - Tells the user what nn-fold did -------------------------===//

#ifndef NN_LIB_DRIVER_FOLD_REPORT_H
#define NN_LIB_DRIVER_FOLD_REPORT_H

#include "Driver/Fold/Verify.h"
#include "nn/Transforms/Folds.h"

namespace mlir::nn::onnxio {

/// The ONNX operator that `op` came from, or else the op's own name.
std::string getOperatorName(Operation *op);
/// As in "MaxPool 'stem.pool'".
std::string describeAsNode(Operation *op);

struct Report {
  struct Counts {
    int64_t before = 0, after = 0;
  };
  struct Leftover {
    FoldReport::Leftover::Kind kind;
    /// The module path, or else the node's name.
    std::string name, nodeName;
    std::string reason;
    /// The reason without the names of other nodes, which groups it.
    std::string generalReason;
  };

  /// Takes in what the folds did to `module`.
  void addFolds(const FoldReport &folds, ModuleOp module);
  void printText(raw_ostream &os) const;
  void printJson(raw_ostream &os) const;

  std::map<std::string, Counts> operators;
  std::map<Fold, int64_t> applied;
  /// Whether --simplify changed anything.
  bool isSimplified = false;
  std::vector<Leftover> leftovers;
  int64_t changedSharedValues = 0;
  /// The spelled-out norms and GELUs that the folds were kept from.
  int64_t keptIdioms = 0;
  /// How many more folds --freeze-initializers would allow.
  int64_t foldsIfFrozen = 0;
  std::optional<Verdict> verdict;
  std::vector<std::string> writtenFiles;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_REPORT_H
