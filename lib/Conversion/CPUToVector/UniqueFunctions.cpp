//===- UniqueFunctions.cpp - Keeps one of each set of equal functions -----===//

#include "Conversion/CPUToVector/UniqueFunctions.h"

namespace mlir::nn::cpu {

func::FuncOp UniqueFunctions::insert(func::FuncOp function) {
  constexpr auto flags = OperationEquivalence::IgnoreLocations;
  llvm::hash_code hash = 0;
  function.walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(
                  op, OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::ignoreHashValue, flags));
  });
  for (auto &[_, known] : llvm::make_range(functions.equal_range(hash))) {
    if (OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &function.getBody(), flags)) {
      function.erase();
      return known;
    }
  }
  function.setName((prefix + Twine(functions.size())).str());
  symbols.insert(function);
  functions.emplace(hash, function);
  return function;
}

} // namespace mlir::nn::cpu
