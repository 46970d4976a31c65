//===- Launch.cpp - Runs a program without the runtime --------------------===//

#include "Conversion/CPUToVector/Launch.h"

#include "CPU/IR/Schedule.h"
#include "CPU/IR/Summary.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nn::cpu {

static LLVM::GlobalOp createWeights(ProgramOp program) {
  OpBuilder builder(program.getContext());
  // LLVM has no constant of zero bytes that MLIR could translate.
  int64_t bytes = getWeightBytes(program) + 1;
  Tensor all =
      Tensor::allocate(RankedTensorType::get(bytes, builder.getI8Type()));
  for (ConstantOp constant : program.getOps<ConstantOp>())
    if (std::optional<uint64_t> offset = constant.getOffset())
      llvm::copy(constant.getData().getBytes(),
                 all.getMutableBytes().begin() + *offset);
  return LLVM::GlobalOp::create(
      builder, program.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes), /*isConstant=*/true,
      LLVM::Linkage::Private, "nn.weights", all.toResourceAttribute("weights"),
      cacheLineBytes);
}

func::FuncOp createLauncher(ProgramOp program, func::FuncOp steps,
                            SymbolTable &symbols) {
  ImplicitLocOpBuilder b(program.getLoc(), program.getContext());
  LLVM::GlobalOp weights = createWeights(program);
  symbols.insert(weights);
  auto function = func::FuncOp::create(
      b.getLoc(), program.getSymName(),
      b.getFunctionType(program.getBody()->getArgumentTypes(), {}));
  function.setPrivate();
  b.setInsertionPointToStart(function.addEntryBlock());

  Type pointer = LLVM::LLVMPointerType::get(b.getContext());
  auto getNumber = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 64);
  };
  auto getAddress = [&](Value buffer) -> Value {
    Value index = memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
    return LLVM::IntToPtrOp::create(
        b, pointer,
        ValueRange(arith::IndexCastOp::create(b, b.getI64Type(), index)));
  };
  auto advance = [&](Value base, Type type, int64_t count) -> Value {
    return LLVM::GEPOp::create(b, pointer, type, base,
                               ValueRange(getNumber(count)));
  };
  Value table = LLVM::AllocaOp::create(b, pointer, pointer,
                                       getNumber(function.getNumArguments()));
  for (BlockArgument buffer : function.getArguments()) {
    Value address = getAddress(buffer);
    LLVM::StoreOp::create(b, address,
                          advance(table, pointer, buffer.getArgNumber()));
  }
  int64_t arenaBytes = roundUp(getArenaBytes(program), cacheLineBytes);
  Value memory = memref::AllocOp::create(
      b, MemRefType::get(arenaBytes + getScratchBytes(program), b.getI8Type()),
      b.getI64IntegerAttr(cacheLineBytes));
  Value arena = getAddress(memory), unused = LLVM::ZeroOp::create(b, pointer);
  func::CallOp::create(
      b, steps,
      ValueRange{getNumber(0), getNumber(1), unused,
                 advance(arena, b.getI8Type(), arenaBytes), arena,
                 LLVM::AddressOfOp::create(b, weights), table,
                 advance(table, pointer, program.getNumInputs()), unused});
  memref::DeallocOp::create(b, memory);
  func::ReturnOp::create(b);
  return function;
}

} // namespace mlir::nn::cpu
