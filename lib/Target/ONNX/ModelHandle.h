//===- ModelHandle.h - An ONNX model, for code outside this folder --------===//

#ifndef NN_LIB_TARGET_ONNX_MODELHANDLE_H
#define NN_LIB_TARGET_ONNX_MODELHANDLE_H

#include "Support/MappedFile.h"
#include "Support/ModelEdits.h"
#include "nn/Support/Outcome.h"
#include "nn/Target/ONNX.h"
#include "llvm/ADT/StringMap.h"

#include <functional>
#include <memory>
#include <vector>

namespace mlir::nn::onnxio {

class Model;

struct WriteOptions {
  bool singleFile = false;
  /// Files that must not be replaced.
  std::vector<std::string> protectedFiles;
  /// A file that only the new model may replace, and not its data.
  std::string sourceFile;
  /// Hears how many bytes a file has reached.
  std::function<void(int64_t)> onProgress;
};

/// What to do with the bodies of a model's own functions.
struct FunctionRewriter {
  /// Gets a body as a module of its own, and says whether it changed that.
  std::function<bool(ModuleOp)> rewrite;
  /// Hears of each node in a function that cannot be rewritten, and why not.
  std::function<void(StringRef kind, StringRef name, StringRef reason)> skip;
};

/// Owns a `Model`, and hides protobuf. It starts empty.
class ModelHandle {
public:
  ModelHandle();

  /// Reads the model at `path` and its external data.
  Objection read(const std::shared_ptr<MappedFile> &file, StringRef path);
  Objection edit(const ModelEdits &edits, MLIRContext *context);
  /// Gives the path of the data file, if there is one. The model is used up.
  FailureOr<std::string> write(StringRef path, const WriteOptions &options,
                               MLIRContext &context);

  Outcome<OwningOpRef<ModuleOp>>
  importToIR(MLIRContext *context, const OnnxImportOptions &options) const;
  /// Emits an error on the op that ONNX cannot express.
  LogicalResult exportFromIR(ModuleOp module);
  /// The same for a `module` that came from `source`, whose functions are
  /// rewritten on the way. A call loses the arguments that its function no
  /// longer needs.
  LogicalResult exportFromIR(ModuleOp module, const ModelHandle &source,
                             const FunctionRewriter &rewriter);
  /// A copy of the model at `path`, in which bodies replace all calls.
  Outcome<ModelHandle> withFunctionsInlined(StringRef path) const;

  /// The external data files that were read.
  ArrayRef<std::string> getDataFiles() const;
  /// The nodes of the main graph.
  int64_t getNumNodes() const;
  /// The types that the model declares for tensors, in subgraphs too.
  llvm::StringMap<Type> getDeclaredTypes(MLIRContext *context) const;
  /// Calls `visit` with the operator of each node, in subgraphs and functions
  /// too.
  void forEachOperator(function_ref<void(StringRef)> visit) const;

private:
  std::shared_ptr<Model> model;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_MODELHANDLE_H
