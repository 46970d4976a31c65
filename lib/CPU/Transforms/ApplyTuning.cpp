//===- ApplyTuning.cpp - Gives kernels the schedules of a tuning file -----===//

#include "CPU/Transforms/Candidates.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Tuning.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_APPLYTUNINGPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
struct ApplyTuning : impl::ApplyTuningPassBase<ApplyTuning> {
  using Base::Base;

  void runOnOperation() override;
};
} // namespace

void ApplyTuning::runOnOperation() {
  FailureOr<Tuning> tuning = readTuning(file, getContext());
  if (failed(tuning))
    return signalPassFailure();
  SmallVector<KernelOpInterface> ops = findUnscheduled(getOperation());
  if (ops.empty() || tuning->empty())
    return;
  std::string prefix =
      getTuningPrefix(ops.front()->getParentOfType<ProgramOp>().getTarget());
  if (llvm::none_of(llvm::make_first_range(*tuning),
                    [&](StringRef key) { return key.starts_with(prefix); }))
    emitWarning(FileLineColLoc::get(&getContext(), file, 0, 0))
        << "it has no schedule for the target '"
        << StringRef(prefix).rtrim("| ") << "'";

  DenseSet<Attribute> reported;
  for (KernelOpInterface op : ops) {
    auto found = tuning->find(getTuningKey(op, winograd));
    if (found == tuning->end())
      continue;
    auto [schedule, loc] = found->second;
    Objection objection = checkSchedule(op, schedule, winograd);
    if (!objection)
      applySchedule(op, schedule);
    else if (reported.insert(loc).second)
      emitWarning(loc) << "using the default schedule, since this one does not "
                          "fit: "
                       << objection->reason;
  }
}

} // namespace mlir::nn::cpu
