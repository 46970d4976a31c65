//===- PrintPlan.cpp - Prints a model's kernels and memory ----------------===//
//
//   winograd F(4x4) 6x16: 24x24, 48 to 32, window 3x3; out: addf maximumf
//   reduce: 32 over 24x24; in: addf
//   arena: 73792 bytes
//   scratch: 129024 bytes a thread
//   weights: 221376 bytes
//
// It plans a copy of the module, and leaves the IR as it is.
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Passes.h"

#include "CPU/IR/Summary.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PRINTPLANPASS
#include "Pipelines/Passes.h.inc"

static void printPlan(ModuleOp module, raw_ostream &os) {
  for (auto program : module.getOps<cpu::ProgramOp>())
    for (const cpu::StepSummary &step : cpu::summarizeSteps(program))
      os << step.description << "\n";
  cpu::MemoryNeeds needs(module);
  os << "arena: " << needs.typicalArena << " bytes"
     << (needs.typicalArena == needs.arena ? "" : " at the typical sizes")
     << "\nscratch: " << needs.scratch
     << " bytes a thread\nweights: " << needs.weights << " bytes\n";
}

namespace {
struct PrintPlan : impl::PrintPlanPassBase<PrintPlan> {
  using Base::Base;

  OpPassManager getPlanning() const {
    CPUPipelineOptions options;
    options.cpu = cpu.getValue();
    options.winograd = winograd.getValue();
    options.tuning = tuning.getValue();
    options.runtime = true;
    OpPassManager passes(ModuleOp::getOperationName());
    addCPUPlanningPasses(passes, options);
    return passes;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPlanning().getDependentDialects(registry);
  }

  void runOnOperation() override {
    // A pass can run a pipeline only on what lies inside its own op.
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    getOperation().push_back(*copy);
    OpPassManager passes = getPlanning();
    if (failed(runPipeline(passes, *copy)))
      return signalPassFailure();
    printPlan(*copy, llvm::outs());
  }
};
} // namespace

} // namespace mlir::nn
