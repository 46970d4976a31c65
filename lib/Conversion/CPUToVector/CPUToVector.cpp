//===- CPUToVector.cpp - Writes the functions that a program becomes ------===//
//
//   cpu.program @model ins(%in) outs(%out) threaded {
//     %tmp = cpu.alloc offset 0
//     cpu.contraction ... %in -> %tmp
//     cpu.barrier
//     cpu.contraction ... %tmp -> %out
//   }
//
// becomes
//
//   func.func @model(%context, %weights, %in, %out) {
//     call @nn.parallel(%context, @nn.phase0, %frame, ...)
//     call @nn.parallel(%context, @nn.phase1, %frame, ...)
//   }
//   func.func private @nn.phase0(%thread, %threads, ..., %frame) {
//     call @nn.kernel0(%thread, %threads, ..., %in, %tmp)
//   }
//   func.func private @nn.kernel0(...) { scf.for ... vector.fma ... }
//
// A kernel's function gets the address of each view and the value of each
// symbol as an argument, so layers of the same shape share their code.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Summary.h"
#include "Conversion/CPUToVector/Passes.h"
#include "Conversion/CPUToVector/Program.h"
#include "Conversion/CPUToVector/Runtime.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_CONVERTCPUTOVECTORPASS
#include "Conversion/CPUToVector/Passes.h.inc"

/// Fails unless the passes before this one have made their decisions.
static LogicalResult checkComplete(ProgramOp program) {
  for (Operation &op : *program.getBody()) {
    if (isa<AllocOp, ConstantOp>(op) && !op.use_empty() &&
        !op.hasAttr("offset") && !op.hasAttr("slot"))
      return op.emitOpError("has no offset; run --cpu-plan-arena first");
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (kernel && !kernel.getScheduleAttr())
      return op.emitOpError("has no schedule; run --cpu-select-schedule first");
    auto conv = dyn_cast<ConvOpInterface>(op);
    Value weights = conv ? conv.getWeightView().buffer : nullptr;
    if (weights && isConstant(weights) && !conv.isPacked())
      return op.emitOpError("has constant weights that are not packed; run "
                            "--cpu-pack-weights first");
  }
  return success();
}

/// The weights of all programs, for when no runtime holds them.
static FailureOr<LLVM::GlobalOp> createWeights(ModuleOp module) {
  OpBuilder builder(module.getContext());
  // LLVM has no constant of zero bytes that MLIR could translate.
  int64_t bytes = MemoryNeeds(module).weights + 1;
  Tensor all =
      Tensor::allocate(RankedTensorType::get(bytes, builder.getI8Type()));
  SmallVector<std::pair<ConstantOp, MutableArrayRef<char>>> places;
  for (ProgramOp program : module.getOps<ProgramOp>())
    for (ConstantOp constant : program.getOps<ConstantOp>())
      if (std::optional<uint64_t> offset = constant.getOffset())
        places.emplace_back(constant,
                            all.getMutableBytes().slice(
                                *offset, getBytes(constant).getConstant()));
  for (auto [constant, place] : places)
    llvm::copy(constant.getData().getBytes(), place.begin());
  for (auto [constant, place] : places)
    if (!place.equals(constant.getData().getBytes()))
      return constant.emitOpError("overlaps other weights of the module");
  return LLVM::GlobalOp::create(
      builder, module.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes), /*isConstant=*/true,
      LLVM::Linkage::Private, "nn.weights", all.toResourceAttribute("weights"),
      cacheLineBytes);
}

static LogicalResult convertLaunch(LaunchOp launch, func::FuncOp entry,
                                   LLVM::GlobalOp weights,
                                   SymbolTable &symbols) {
  HostBuilder b(launch.getLoc(), symbols);
  b.setInsertionPoint(launch);
  SmallVector<Value> arguments;
  if (entry && !entry->isAncestor(launch))
    return launch.emitOpError(
        "must be in the cpu.entry function, if there is one");
  if (entry)
    arguments = {entry.getArgument(unsigned(MainArgument::Context)),
                 entry.getArgument(unsigned(MainArgument::Weights))};
  else
    arguments = {LLVM::ZeroOp::create(b, b.getPointerType()),
                 LLVM::AddressOfOp::create(b, weights)};
  for (Value operand : launch.getOperands())
    arguments.push_back(operand.getType().isIndex() ? b.toNumber(operand)
                                                    : b.getAddress(operand));
  func::CallOp::create(b, launch.getProgram(), TypeRange(), arguments);
  launch.erase();
  return success();
}

static LogicalResult convert(ModuleOp module, bool profile) {
  ModuleLowering lowering(module);
  SmallVector<ProgramOp> programs(module.getOps<ProgramOp>());
  if (!llvm::all_of(programs, [](ProgramOp program) {
        return succeeded(checkComplete(program));
      }))
    return failure();
  func::FuncOp entry;
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!function->hasAttr(CPUDialect::EntryAttrHelper::getNameStr()))
      continue;
    entry = function;
    if (failed(checkRuntimeNames(entry, lowering.symbols)) ||
        failed(convertEntry(entry, lowering.symbols)))
      return failure();
  }
  lowering.hasRuntime = bool(entry);
  lowering.profile = profile && entry;
  FailureOr<LLVM::GlobalOp> weights =
      entry || programs.empty() ? LLVM::GlobalOp() : createWeights(module);
  if (failed(weights))
    return failure();
  if (*weights)
    lowering.symbols.insert(*weights);

  WalkResult result = module.walk([&](LaunchOp launch) -> WalkResult {
    if (launch->getParentOfType<ModuleOp>() != module)
      return WalkResult::advance();
    return convertLaunch(launch, entry, *weights, lowering.symbols);
  });
  if (result.wasInterrupted())
    return failure();
  for (ProgramOp program : programs)
    lowerProgram(program, lowering);
  return success();
}

namespace {
struct ConvertCPUToVector
    : impl::ConvertCPUToVectorPassBase<ConvertCPUToVector> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convert(getOperation(), profile)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nn::cpu
