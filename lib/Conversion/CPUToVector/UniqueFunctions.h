//===- UniqueFunctions.h - Keeps one of each set of equal functions -------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_UNIQUEFUNCTIONS_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_UNIQUEFUNCTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

#include <unordered_map>

namespace mlir::nn::cpu {

/// Layers of the same shape then share their code, and are compiled once.
class UniqueFunctions {
public:
  UniqueFunctions(SymbolTable &symbols, StringRef prefix)
      : symbols(symbols), prefix(prefix) {}

  /// Takes a function that is in no module. Returns an earlier one with the
  /// same body, or else adds it under `prefix` and a number.
  func::FuncOp insert(func::FuncOp function);

private:
  SymbolTable &symbols;
  StringRef prefix;
  std::unordered_multimap<size_t, func::FuncOp> functions;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_UNIQUEFUNCTIONS_H
