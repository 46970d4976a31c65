//===- Runtime.h - Calls into the runtime of a compiled model -------------===//
//
// lib/Runtime/Model.h says what each of its functions does.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_RUNTIME_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_RUNTIME_H

#include "CPU/IR/CPUOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn::cpu {

/// Builds host code on i64 numbers and plain pointers.
class HostBuilder : public ImplicitLocOpBuilder {
public:
  HostBuilder(Location loc, SymbolTable &symbols)
      : ImplicitLocOpBuilder(loc, loc.getContext()), symbols(symbols) {}

  Type getPointerType();
  Value getNumber(int64_t number);
  Value toNumber(Value index);
  /// The first element of a dense memref.
  Value getAddress(Value memref);
  Value advance(Value pointer, Value bytes);
  /// A table on the stack, whose entries have 8 bytes.
  Value createTable(ValueRange entries);
  Value loadEntry(Value table, int64_t number, Type type);

  /// Adds a private function without a body, under a name like `name`.
  func::FuncOp addFunction(const Twine &name, TypeRange arguments,
                           TypeRange results = {});
  /// The declaration of one of the runtime's functions.
  func::FuncOp declare(StringRef name, TypeRange arguments,
                       TypeRange results = {});
  /// Returns the result, if it has one.
  Value callRuntime(StringRef name, ValueRange arguments,
                    TypeRange results = {});

  SymbolTable &symbols;
};

/// The arguments of `@nn.main`.
enum class MainArgument { Context, Weights, Inputs };

/// Fails if the module uses a name of the runtime's for something else.
LogicalResult checkRuntimeNames(func::FuncOp entry, const SymbolTable &symbols);

/// Makes `@nn.main` of the bufferized `cpu.entry` function. It gets its memory
/// from the runtime, and reports a failed `cf.assert` there.
LogicalResult convertEntry(func::FuncOp entry, SymbolTable &symbols);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_RUNTIME_H
