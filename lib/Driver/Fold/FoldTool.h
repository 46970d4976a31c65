//===- FoldTool.h - What nn-fold does -------------------------------------===//

#ifndef NN_LIB_DRIVER_FOLD_FOLDTOOL_H
#define NN_LIB_DRIVER_FOLD_FOLDTOOL_H

#include "Support/ModelEdits.h"
#include "nn/Target/ONNX.h"

#include <optional>
#include <vector>

namespace mlir::nn::onnxio {

/// The command line, as docs/onnx.md describes it.
struct FoldRequest {
  std::string input;
  /// Empty to write only the report.
  std::string output;
  OnnxImportOptions import;
  ModelEdits edits;
  bool singleFile = false;

  std::vector<std::string> only, skip;
  bool forQuantization = false;
  bool simplify = false;
  bool reportAsJson = false;

  bool verify = false;
  /// Each is "NAME=FILE.npy", or just the file for a model with one input.
  std::vector<std::string> verifyInputs;
  std::optional<double> tolerance;
};

/// Reads, folds, verifies, writes and reports. Emits an error on failure.
LogicalResult runFoldTool(const FoldRequest &request, MLIRContext &context);

/// The names that `only` and `skip` take, separated by commas.
std::string listFoldNames();

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_FOLDTOOL_H
