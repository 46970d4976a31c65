//===- AttachTarget.cpp - Marks the functions to compile ------------------===//
//
//   func.func @model(%x: tensor<4xf32>) -> tensor<4xf32>
//   func.func @main()
//
// becomes
//
//   func.func @model(%x: tensor<4xf32>) -> tensor<4xf32>
//       attributes {cpu.target = #cpu.target<lanes = 8, registers = 16, ...>}
//   func.func @main()
//
// A function without the attribute is left to upstream's lowerings.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/CPUOps.h"
#include "CPU/IR/Signature.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Processors.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_ATTACHTARGETPASS
#include "CPU/Transforms/Passes.h.inc"

static bool isModel(func::FuncOp function, const SymbolTable &symbols) {
  auto staysOutside = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    auto callee =
        call ? symbols.lookup<func::FuncOp>(call.getCallee()) : nullptr;
    return isa<LaunchOp>(op) || (callee && callee.isExternal())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function.getBody().hasOneBlock() && function.getNumResults() > 0 &&
         llvm::all_of(function.getArgumentTypes(), isTensorOfNumbers) &&
         llvm::all_of(function.getResultTypes(), isTensorOfNumbers) &&
         !function.walk(staysOutside).wasInterrupted();
}

static SmallVector<func::FuncOp> findModels(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::StringSet<> calledByOthers;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (isModel(function, symbols))
      continue;
    bool computes = false;
    function.walk([&](Operation *op) {
      computes |= isa<linalg::LinalgOp>(op);
      if (auto call = dyn_cast<func::CallOp>(op))
        calledByOthers.insert(call.getCallee());
    });
    if (computes && function.isPublic())
      emitWarning(function.getLoc(), "@")
          << function.getName()
          << " gets plain loops, since kernels are for functions of one block "
             "that take and return only ranked tensors, and call "
             "nothing external";
  }
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        return isModel(function, symbols) &&
               (function.isPublic() ||
                calledByOthers.contains(function.getName()));
      });
}

/// Leaves nothing but `entry` and private symbols, for `--symbol-dce`.
static void isolate(ModuleOp module, func::FuncOp entry) {
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  entry.setPublic();
  entry->setAttr(CPUDialect::EntryAttrHelper::getNameStr(),
                 UnitAttr::get(module.getContext()));
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    if (&op == entry)
      continue;
    if (auto symbol = dyn_cast<SymbolOpInterface>(op)) {
      symbol.setPrivate();
      op.removeAttr(CPUDialect::TargetAttrHelper::getNameStr());
      op.removeAttr(CPUDialect::EntryAttrHelper::getNameStr());
    } else {
      op.dropAllUses();
      op.erase();
    }
  }
}

namespace {
struct AttachTarget : impl::AttachTargetPassBase<AttachTarget> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<TargetAttr> target = getTarget(cpu, triple, &getContext());
    if (failed(target))
      return signalPassFailure();
    if (bf16 && !multipliesBF16(*target))
      emitWarning(UnknownLoc::get(&getContext()))
          << "the processor (" << describeInstructions(*target)
          << ") has no instructions for bf16, so the model stays in f32";
    SmallVector<func::FuncOp> models;
    if (entryOnly) {
      FailureOr<func::FuncOp> entry = getEntryFunction(module);
      if (failed(entry))
        return signalPassFailure();
      if (!module.getOps<ProgramOp>().empty()) {
        emitError(module.getLoc(), "has a cpu.program already, but compiling "
                                   "for the runtime starts from linalg");
        return signalPassFailure();
      }
      isolate(module, *entry);
      models.push_back(*entry);
    } else {
      models = findModels(module);
    }
    CPUDialect::TargetAttrHelper attribute(&getContext());
    for (func::FuncOp function : models)
      if (!attribute.isAttrPresent(function))
        attribute.setAttr(function, *target);
  }
};
} // namespace

} // namespace mlir::nn::cpu
