//===- ImportFile.cpp - From a file to the IR -----------------------------===//

#include "Support/Files.h"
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

} // namespace mlir::nn::onnxio

namespace mlir::nn {

OwningOpRef<ModuleOp> importOnnx(const std::shared_ptr<MappedFile> &file,
                                 StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options,
                                 std::vector<std::string> *dataFiles) {
  onnxio::Model model;
  Objection objection = onnxio::readModel(file, path, model);
  if (dataFiles)
    *dataFiles = model.dataFiles;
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
