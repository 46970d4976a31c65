//===- Exporter.h - The state of exporting one function -------------------===//

#ifndef NN_LIB_TARGET_ONNX_EXPORTER_H
#define NN_LIB_TARGET_ONNX_EXPORTER_H

#include "Conversion/ONNXToNN/Node.h"
#include "Target/ONNX/Codec.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace mlir::nn::onnxio {

/// The names that one graph defines.
struct GraphScope {
  GraphScope(pb::GraphProto &graph, Block &block,
             const GraphScope *outer = nullptr)
      : graph(graph), block(block), outer(outer) {}

  bool isVisible(StringRef name) const {
    return defined.contains(name) || (outer && outer->isVisible(name));
  }

  pb::GraphProto &graph;
  Block &block;
  const GraphScope *outer;
  llvm::StringMap<Value> defined;
  llvm::StringSet<> nodeNames;
  /// Outputs and kept tensors have first call on their names.
  DenseMap<Value, std::string> claims;
  llvm::StringSet<> claimed;
};

class Exporter {
public:
  Exporter(func::FuncOp function, Model &model)
      : function(function), model(model), encoder(model) {}

  LogicalResult run();

private:
  void collectNames();
  std::string makeName(const Twine &base);
  std::string define(Value value, StringRef wanted, GraphScope &scope);
  std::string getHint(OpResult result);

  LogicalResult writeGraph(GraphScope &scope);
  LogicalResult writeInputs(GraphScope &scope);
  LogicalResult writeOutputs(GraphScope &scope);
  void listInitializersAsInputs(GraphScope &scope,
                                const pb::GraphProto &source);
  void claimNames(GraphScope &scope);
  bool isInitializer(Operation *op, const GraphScope &scope) const;
  LogicalResult writeInitializer(Operation *op, GraphScope &scope);
  LogicalResult writeNode(Operation *op, GraphScope &scope);
  LogicalResult writeAttribute(Operation *op, NamedAttribute setting,
                               pb::NodeProto &node, GraphScope &scope);
  LogicalResult writeSubgraph(Operation *op, Attribute setting,
                              pb::GraphProto &graph, GraphScope &outer);
  void giveName(Value value, const std::string &name, GraphScope &scope);
  void pruneDescriptions(GraphScope &scope);

  LogicalResult check(Operation *op, const Objection &objection) {
    if (objection)
      return op->emitOpError("cannot be written as ONNX: ")
             << objection->reason;
    return success();
  }

  func::FuncOp function;
  Model &model;
  Encoder encoder;
  /// Every name in the model, and the next number to try after each.
  llvm::StringMap<unsigned> usedNames;
  DenseMap<Value, std::string> names;
  std::set<std::string> domains;
  /// Whether the inputs' sizes are not those that the source declared.
  bool isResized = false;
};

inline StringRef getString(Attribute attribute) {
  auto string = dyn_cast_or_null<StringAttr>(attribute);
  return string ? string.getValue() : "";
}

inline bool isMarker(Operation *op, StringRef kind) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque && opaque.getDomain() == marker::domain &&
         opaque.getKind() == kind;
}

inline bool isGraph(Attribute setting) {
  auto entries = dyn_cast<DictionaryAttr>(setting);
  return entries && entries.contains(entry::region);
}

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EXPORTER_H
