//===- Compiler.cpp - Signatures, dialects and passes ---------------------===//

#include "Codegen/Compiler.h"

#include "Codegen/Program.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

FailureOr<func::FuncOp> nn::getEntryFunction(ModuleOp module) {
  SmallVector<func::FuncOp> candidates;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      candidates.push_back(function);
  for (func::FuncOp function : candidates)
    if (candidates.size() == 1 || function.getName() == "main")
      return function;
  return emitError(module.getLoc(), "expected one public function, or one "
                                    "named @main, but found ")
         << candidates.size();
}

FailureOr<ModelSignature> nn::getModelSignature(ModuleOp module) {
  FailureOr<func::FuncOp> entry = getEntryFunction(module);
  if (failed(entry))
    return failure();
  auto describe = [&](StringRef role, TypeRange types, ArrayAttr attributes,
                      std::vector<TensorSpec> &specs) -> LogicalResult {
    for (auto [number, type] : llvm::enumerate(types)) {
      StringAttr given;
      if (attributes)
        given = cast<DictionaryAttr>(attributes[number])
                    .getAs<StringAttr>("nn.name");
      std::string name = given ? given.str() : (role + Twine(number)).str();
      if (!isPlannable(type))
        return emitError(entry->getLoc())
               << role << " '" << name << "' is " << type
               << ", but must be a tensor of numbers with a static shape";
      specs.push_back({name, cast<RankedTensorType>(type)});
    }
    return success();
  };
  ModelSignature signature;
  if (failed(describe("input", entry->getArgumentTypes(),
                      entry->getAllArgAttrs(), signature.inputs)) ||
      failed(describe("output", entry->getResultTypes(),
                      entry->getAllResultAttrs(), signature.outputs)))
    return failure();
  return signature;
}

void nn::registerCodegenDialects(DialectRegistry &registry) {
  // Opaque kernels may hold any op that upstream can bufferize and lower.
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}
