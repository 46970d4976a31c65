//===- PrintCandidates.cpp - Prints the schedules that tuning tries first -===//

#include "CPU/Transforms/Candidates.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Tuning.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PRINTCANDIDATESPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
struct PrintCandidates : impl::PrintCandidatesPassBase<PrintCandidates> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOpInterface op : findUnscheduled(getOperation())) {
      std::string key = getTuningKey(op, winograd);
      Attribute standard = getDefaultSchedule(op, winograd);
      printTuningEntry(llvm::outs(), key, standard);
      for (Attribute candidate : getCandidates(op, standard, winograd))
        printTuningEntry(llvm::outs(), key, candidate);
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
