//===- Translate.h - Between a model in memory and the IR -----------------===//

#ifndef NN_LIB_TARGET_ONNX_TRANSLATE_H
#define NN_LIB_TARGET_ONNX_TRANSLATE_H

#include "Target/ONNX/Model.h"
#include "nn/Target/ONNX.h"

namespace mlir::nn::onnxio {

/// Replaces each call of a model-local function by its body. `path` is the
/// model's file.
Objection inlineFunctions(Model &model, StringRef path);

/// The module views the model's blobs and keeps them alive.
Outcome<OwningOpRef<ModuleOp>> importModel(const Model &model,
                                           MLIRContext *context,
                                           const OnnxImportOptions &options);

/// Fills an empty `model`, which then views the context's constants. Emits an
/// error on the op that ONNX cannot express.
LogicalResult exportModel(ModuleOp module, Model &model);

/// The nodes of `graph`, each after those that it reads, and otherwise in the
/// file's order. Refuses a cycle.
Outcome<std::vector<const pb::NodeProto *>>
sortNodes(const pb::GraphProto &graph);

/// The node's inputs, and the outer values that its subgraphs use.
std::vector<StringRef> listReads(const pb::NodeProto &node);

/// Calls `visit` on the graphs in the attributes of `node`.
void forEachSubgraph(const pb::NodeProto &node,
                     function_ref<void(const pb::GraphProto &)> visit);

/// As in "Conv 'stem'". A node without a name goes by its output's.
std::string describeNode(const pb::NodeProto &node);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_TRANSLATE_H
