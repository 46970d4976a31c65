//===- ImportFile.cpp - From a file to the IR -----------------------------===//

#include "Support/Files.h"
#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Edit.h"
#include "Target/ONNX/Import.h"
#include "Target/ONNX/Translate.h"

namespace mlir::nn::onnxio {

std::vector<std::string> findDataFiles(StringRef path) {
  Model model;
  llvm::ErrorOr<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file || readModel(*file, path, model))
    return {};
  return model.dataFiles;
}

void exposeAnnotations(func::FuncOp function, StringRef metadataName,
                       StringRef aboutName) {
  Model model;
  pb::GraphProto graph;
  Encoder encoder(model);
  if (encoder.unpack(function->getAttr(key::model), model.proto) ||
      encoder.unpack(function->getAttr(key::graph), graph))
    return;
  Builder builder(function.getContext());
  llvm::StringMap<StringRef> metadata;
  for (const pb::StringStringEntryProto &item : model.proto.metadata_props())
    metadata[item.key()] = item.value();
  NamedAttrList entries;
  for (const auto &[name, value] : metadata)
    if (!name.empty())
      entries.append(name, builder.getStringAttr(value));
  if (!entries.empty())
    function->setAttr(metadataName,
                      entries.getDictionary(builder.getContext()));

  NamedAttrList about;
  auto note = [&](StringRef name, StringRef value) {
    if (!value.empty())
      about.append(name, builder.getStringAttr(value));
  };
  note("producer_name", model.proto.producer_name());
  note("domain", model.proto.domain());
  note("description", model.proto.doc_string());
  note("graph_name", graph.name());
  note("graph_description", graph.doc_string());
  if (model.proto.has_model_version())
    note("version", std::to_string(model.proto.model_version()));
  function->setAttr(aboutName, about.getDictionary(builder.getContext()));

  llvm::StringMap<SmallVector<StringRef>> sizeNames;
  for (const pb::ValueInfoProto &output : graph.output())
    for (const auto &size : output.type().tensor_type().shape().dim())
      sizeNames[output.name()].emplace_back(size.dim_param());
  SmallVector<DictionaryAttr> results;
  function.getAllResultAttrs(results);
  for (DictionaryAttr &result : results) {
    auto name = result.getAs<StringAttr>(key::valueName);
    if (!name || !sizeNames.contains(name))
      continue;
    NamedAttrList attributes(result);
    attributes.set(key::sizeNames, builder.getStrArrayAttr(sizeNames[name]));
    result = attributes.getDictionary(builder.getContext());
  }
  function.setAllResultAttrs(results);
}

} // namespace mlir::nn::onnxio

namespace mlir::nn {

OwningOpRef<ModuleOp> importOnnx(const std::shared_ptr<MappedFile> &file,
                                 StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options,
                                 std::vector<std::string> *dataFiles,
                                 const ModelEdits &edits) {
  onnxio::Model model;
  Objection objection = onnxio::readModel(file, path, model);
  if (!objection && options.inlineFunctions)
    objection = onnxio::inlineFunctions(model, path);
  if (dataFiles)
    *dataFiles = model.dataFiles;
  if (!objection)
    objection = onnxio::editModel(model, edits, context);
  if (!objection) {
    auto module = onnxio::importModel(model, context, options);
    if (module)
      return std::move(*module);
    objection = module.getRefusal();
  }
  emitError(FileLineColLoc::get(context, path, 0, 0), objection->reason);
  return nullptr;
}

OwningOpRef<ModuleOp> importOnnx(StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options) {
  std::shared_ptr<MappedFile> file = openInput(path, *context);
  return file ? importOnnx(file, path, context, options) : nullptr;
}

} // namespace mlir::nn
