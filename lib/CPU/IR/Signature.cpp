//===- Signature.cpp - The functions that can become programs -------------===//

#include "CPU/IR/Signature.h"

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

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

bool Signature::isStatic() const {
  return llvm::all_of(
      llvm::concat<const TensorSpec>(inputs, outputs),
      [](const TensorSpec &spec) { return spec.type.hasStaticShape(); });
}

static std::vector<std::string> getSizeNames(RankedTensorType type,
                                             ArrayAttr given) {
  std::vector<std::string> names(type.getRank());
  if (!given)
    return names;
  for (auto [name, size, label] : llvm::zip(names, type.getShape(), given))
    // Some exporters write "?" for no name.
    if (auto text = dyn_cast<StringAttr>(label);
        text && text != "?" && ShapedType::isDynamic(size))
      name = text.str();
  return names;
}

FailureOr<Signature> getSignature(func::FuncOp function) {
  auto describe = [&](StringRef role, TypeRange types, ArrayAttr attributes,
                      std::vector<TensorSpec> &specs) -> LogicalResult {
    for (auto [number, type] : llvm::enumerate(types)) {
      auto entries = attributes ? cast<DictionaryAttr>(attributes[number])
                                : DictionaryAttr::get(type.getContext());
      auto given = entries.getAs<StringAttr>("nn.name");
      std::string name = given ? given.str() : (role + Twine(number)).str();
      if (!isTensorOfNumbers(type))
        return emitError(function.getLoc())
               << role << " '" << name << "' is " << type
               << ", but must be a tensor of numbers with a known rank";
      auto tensor = cast<RankedTensorType>(type);
      specs.push_back(
          {name, tensor,
           getSizeNames(tensor, entries.getAs<ArrayAttr>("onnx.dim_names"))});
    }
    return success();
  };
  Signature signature;
  if (failed(describe("input", function.getArgumentTypes(),
                      function.getAllArgAttrs(), signature.inputs)) ||
      failed(describe("output", function.getResultTypes(),
                      function.getAllResultAttrs(), signature.outputs)))
    return failure();
  auto copyStrings = [&](StringRef name, auto &strings) {
    if (auto entries = function->getAttrOfType<DictionaryAttr>(name))
      for (NamedAttribute entry : entries)
        if (auto text = dyn_cast<StringAttr>(entry.getValue()))
          strings.emplace_back(entry.getName().str(), text.str());
  };
  copyStrings(metadataAttrName, signature.metadata);
  copyStrings(aboutAttrName, signature.about);
  return signature;
}

} // namespace mlir::nn::cpu
