//===- Signature.cpp - The functions that can become programs -------------===//

#include "CPU/IR/Signature.h"

#include "nn/Support/Tensor.h"

namespace mlir::nn::cpu {

bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && Tensor::getByteSize(tensor);
}

FailureOr<func::FuncOp> getEntryFunction(ModuleOp module) {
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

FailureOr<Signature> getSignature(func::FuncOp function) {
  auto describe = [&](StringRef role, TypeRange types, ArrayAttr attributes,
                      std::vector<TensorSpec> &specs) -> LogicalResult {
    for (auto [number, type] : llvm::enumerate(types)) {
      StringAttr given;
      if (attributes)
        given = cast<DictionaryAttr>(attributes[number])
                    .getAs<StringAttr>("nn.name");
      std::string name = given ? given.str() : (role + Twine(number)).str();
      if (!isStaticTensor(type))
        return emitError(function.getLoc())
               << role << " '" << name << "' is " << type
               << ", but must be a tensor of numbers with a static shape";
      specs.push_back({name, cast<RankedTensorType>(type)});
    }
    return success();
  };
  Signature signature;
  if (failed(describe("input", function.getArgumentTypes(),
                      function.getAllArgAttrs(), signature.inputs)) ||
      failed(describe("output", function.getResultTypes(),
                      function.getAllResultAttrs(), signature.outputs)))
    return failure();
  return signature;
}

} // namespace mlir::nn::cpu
