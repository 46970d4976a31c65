//===- Tuner.cpp - Finds faster schedules by timing them ------------------===//
//
// A kernel is timed inside its model, where the caches hold what they will in
// use. Each round compiles the model with one candidate for every kernel, and
// runs it in turns with the model of the defaults. The search goes on from each
// kernel's best schedule so far.
//
//===----------------------------------------------------------------------===//

#include "Driver/Tuner.h"

#include "CPU/Transforms/Candidates.h"
#include "CPU/Transforms/Tuning.h"
#include "Driver/Model.h"
#include "Driver/Progress.h"
#include "Driver/Timing.h"
#include "Reference/Reference.h"
#include "Support/Files.h"
#include "Support/Text.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Format.h"

#include <deque>

using namespace mlir;
using namespace mlir::nn;
using cpu::JitModel;
using cpu::KernelOpInterface;

namespace {
/// The search for all kernels that have one key.
struct Search {
  /// The next candidate that fits them all, or null.
  Attribute takeCandidate(bool allowsWinograd);

  SmallVector<KernelOpInterface, 1> ops;
  Attribute standard;
  std::deque<Attribute> candidates;
  DenseSet<Attribute> tried;
  /// Null while nothing beats `standard`. `ratio` compares their times.
  Attribute best;
  double ratio = 1;
  /// In a run with the default schedules.
  double seconds = 0;
};

/// All these are by the kernels' location, which names their key.
using Schedules = DenseMap<Location, Attribute>;
/// The seconds for an operation, since sizes may differ from run to run.
using Paces = DenseMap<Location, double>;
/// A challenger's time over the default's in each turn, in ascending order.
using Ratios = DenseMap<Location, SmallVector<double>>;

class Tuner {
public:
  Tuner(CodegenOptions options, const TuningJob &job)
      : options(std::move(options)), job(job) {}

  /// Compiles and runs the defaults. Entries of `known` are tried first.
  LogicalResult start(ModuleOp module, const cpu::Tuning &known);
  void search();
  void update(cpu::Tuning &tuning) const;
  void print(raw_ostream &os) const;

private:
  FailureOr<std::unique_ptr<JitModel>> compile(const Schedules &schedules);
  /// Also runs it once, and fails without an error.
  FailureOr<std::unique_ptr<JitModel>> tryCompiling(const Schedules &schedules);
  FailureOr<Paces> takeTurn(JitModel &model);
  /// Empty if the challenger does not compile or run.
  Ratios compare(const Schedules &schedules, int turns);
  bool tryCandidates();
  void confirm();

  /// A slow model gets fewer turns, since its kernels' times vary less.
  bool isSlow() const { return runSeconds > 0.1; }
  int getSearchTurns() const { return isSlow() ? 3 : 7; }
  int getConfirmingTurns() const { return isSlow() ? 7 : 15; }
  /// Whether a turn starts with a run that takes the caches back from the other
  /// model. A long run leaves little in them that the next could use.
  bool warmsUp() const { return runSeconds < 0.03; }

  void showProgress(StringRef activity);
  double getElapsed() const {
    return std::chrono::duration<double>(Clock::now() - began).count();
  }

  using Clock = std::chrono::steady_clock;
  Clock::time_point began = Clock::now();
  CodegenOptions options;
  const TuningJob &job;
  Progress line;
  OwningOpRef<ModuleOp> kernels;
  cpu::Signature signature;
  Tensors arguments;
  std::unique_ptr<JitModel> baseline;
  llvm::MapVector<Location, Search> searches;
  double runSeconds = 0;
  int rounds = 0;
  bool isConfirmed = false;
};
} // namespace

/// Two handles of the same code differ by a few percent, with the places of
/// their memory.
constexpr double leastGain = 0.03;
constexpr int confirmations = 2;

static StringRef getKey(Location loc) { return cast<NameLoc>(loc).getName(); }

Attribute Search::takeCandidate(bool allowsWinograd) {
  while (!candidates.empty()) {
    Attribute schedule = candidates.front();
    candidates.pop_front();
    if (tried.insert(schedule).second &&
        llvm::none_of(ops, [&](KernelOpInterface op) {
          return cpu::checkSchedule(op, schedule, allowsWinograd).has_value();
        }))
      return schedule;
  }
  return nullptr;
}

void Tuner::showProgress(StringRef activity) {
  constexpr size_t width = 20;
  double elapsed = getElapsed();
  size_t filled = width * std::min(elapsed / std::max(job.seconds, 1U), 1.0);
  line.show("Tuning: [" + std::string(filled, '#') +
                std::string(width - filled, ' ') + "] " + Twine(int(elapsed)) +
                " of " + Twine(job.seconds) + " s, round " + Twine(rounds) +
                ", " + activity,
            /*isSlow=*/true);
}

FailureOr<std::unique_ptr<JitModel>>
Tuner::compile(const Schedules &schedules) {
  showProgress("compiling");
  OwningOpRef<ModuleOp> copy = kernels->clone();
  for (KernelOpInterface op : cpu::findUnscheduled(*copy))
    if (Attribute schedule = schedules.lookup(op.getLoc()))
      cpu::applySchedule(op, schedule);
  return compileKernelsInMemory(std::move(copy), signature, options,
                                job.threads);
}

FailureOr<Paces> Tuner::takeTurn(JitModel &model) {
  Invocation invocation(model, arguments);
  bool works = !warmsUp() || succeeded(invocation.run());
  model.resetProfile();
  constexpr double shortest = 0.005;
  for (double seconds = 0; works && seconds < shortest;)
    seconds += timeOnce([&] { works = succeeded(invocation.run()); });
  if (!works)
    return failure();
  Paces paces, flops;
  for (const cpu::KernelProfile &kernel : model.getProfile()) {
    if (kernel.flops > 0 && searches.contains(kernel.loc)) {
      paces[kernel.loc] += kernel.seconds;
      flops[kernel.loc] += kernel.flops;
    }
  }
  for (auto &[loc, pace] : paces)
    pace /= flops[loc];
  return paces;
}

FailureOr<std::unique_ptr<JitModel>>
Tuner::tryCompiling(const Schedules &schedules) {
  // A second model may need more memory than there is.
  ScopedDiagnosticHandler silence(kernels->getContext(), [](Diagnostic &) {});
  FailureOr<std::unique_ptr<JitModel>> model = compile(schedules);
  if (failed(model) || failed(Invocation(**model, arguments).run()))
    return failure();
  return model;
}

Ratios Tuner::compare(const Schedules &schedules, int turns) {
  FailureOr<std::unique_ptr<JitModel>> challenger = tryCompiling(schedules);
  if (failed(challenger))
    return Ratios();
  Ratios ratios;
  for (int turn = 0; turn < turns; ++turn) {
    showProgress("timing");
    FailureOr<Paces> usual = takeTurn(*baseline), own = takeTurn(**challenger);
    if (failed(usual) || failed(own))
      return Ratios();
    for (auto [loc, pace] : *own)
      if (schedules.contains(loc) && usual->lookup(loc) > 0)
        ratios[loc].push_back(pace / usual->lookup(loc));
  }
  for (auto &entry : ratios)
    llvm::sort(entry.second);
  return ratios;
}

LogicalResult Tuner::start(ModuleOp module, const cpu::Tuning &known) {
  MLIRContext *context = module.getContext();
  // The real compile will give the warnings.
  ScopedDiagnosticHandler onlyErrors(context, [&](Diagnostic &diagnostic) {
    line.clear();
    return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
  });
  FailureOr<SmallVector<RankedTensorType>> types =
      getExampleTypes(*cpu::getEntryFunction(module), "--typical-shape");
  if (failed(types))
    return failure();
  kernels = module.clone();
  FailureOr<cpu::Signature> lowered = lowerToKernels(*kernels, options);
  if (failed(lowered))
    return failure();
  signature = *lowered;
  options.showProgress = false;
  for (KernelOpInterface op : cpu::findUnscheduled(*kernels)) {
    std::string key = cpu::getTuningKey(op, options.winograd);
    op->setLoc(NameLoc::get(StringAttr::get(context, key)));
    searches[op.getLoc()].ops.push_back(op);
  }

  FailureOr<std::unique_ptr<JitModel>> model = compile(Schedules());
  if (failed(model))
    return failure();
  baseline = std::move(*model);
  for (auto [index, type] : llvm::enumerate(*types))
    arguments.push_back(makeSeededTensor(type, index));
  if (failed(takeTurn(*baseline)))
    return emitError(module.getLoc(),
                     "cannot tune, since the model fails on random inputs: ")
           << baseline->getError();
  for (const cpu::KernelProfile &kernel : baseline->getProfile()) {
    runSeconds += kernel.seconds;
    if (kernel.flops > 0 && searches.contains(kernel.loc))
      searches[kernel.loc].seconds += kernel.seconds;
  }
  searches.remove_if([](auto &entry) { return entry.second.seconds == 0; });

  for (auto &[loc, search] : searches) {
    search.standard = cpu::getDefaultSchedule(search.ops[0], options.winograd);
    search.tried.insert(search.standard);
    if (auto old = known.find(getKey(loc).str()); old != known.end())
      search.candidates.push_back(old->second.schedule);
    llvm::append_range(
        search.candidates,
        cpu::getCandidates(search.ops[0], search.standard, options.winograd));
  }
  return success();
}

/// Returns whether there were any left.
bool Tuner::tryCandidates() {
  Schedules schedules;
  for (auto &[loc, search] : searches)
    if (Attribute schedule = search.takeCandidate(options.winograd))
      schedules[loc] = schedule;
  if (schedules.empty())
    return false;
  ++rounds;
  for (auto &[loc, ratios] : compare(schedules, getSearchTurns())) {
    Search &search = searches[loc];
    double median = ratios[ratios.size() / 2];
    if (median > std::min(search.ratio, 1 - leastGain))
      continue;
    search.best = schedules[loc];
    search.ratio = median;
    SmallVector<Attribute> next =
        cpu::getCandidates(search.ops[0], search.best, options.winograd);
    search.candidates.insert(search.candidates.begin(), next.begin(),
                             next.end());
  }
  return true;
}

/// The best of many noisy figures is too good, and so is each figure of a
/// kernel whose default has an unlucky place in memory. So a winner must win
/// again, against new copies of the defaults. Its worst ratio counts.
void Tuner::confirm() {
  Schedules schedules;
  for (auto &[loc, search] : searches) {
    if (search.best)
      schedules[loc] = std::exchange(search.best, nullptr);
    search.ratio = 0;
  }
  for (int count = 0; count < confirmations && !schedules.empty(); ++count) {
    FailureOr<std::unique_ptr<JitModel>> fresh = tryCompiling(Schedules());
    if (failed(fresh))
      return;
    baseline = std::move(*fresh);
    Ratios all = compare(schedules, getConfirmingTurns());
    if (all.empty())
      return;
    for (auto &[loc, ratios] : all) {
      Search &search = searches[loc];
      search.ratio = std::max(search.ratio, ratios[ratios.size() / 2]);
      if (search.ratio > 1 - leastGain || ratios[ratios.size() * 3 / 4] >= 1)
        schedules.erase(loc);
    }
  }
  for (auto [loc, schedule] : schedules)
    if (Search &search = searches[loc]; search.ratio > 0)
      search.best = schedule;
  isConfirmed = true;
}

void Tuner::search() {
  double longest = 0, confirming = 0;
  bool hasMore = true;
  do {
    longest = std::max(longest, timeOnce([&] { hasMore = tryCandidates(); }));
    // It compiles twice as much as a round, and takes about twice the turns.
    confirming = confirmations * 2 * longest;
  } while (hasMore && getElapsed() + longest + confirming < job.seconds);
  confirm();
  line.clear();
}

void Tuner::update(cpu::Tuning &tuning) const {
  for (const auto &[loc, search] : searches) {
    if (search.best)
      tuning[getKey(loc).str()] = {search.best};
    else if (isConfirmed)
      tuning.erase(getKey(loc).str());
  }
}

void Tuner::print(raw_ostream &os) const {
  int winners = 0;
  double saved = 0;
  for (const auto &[loc, search] : searches) {
    if (!search.best)
      continue;
    if (winners++ == 0)
      os << "       ms  ratio  kernel\n";
    saved += search.seconds * (1 - search.ratio);
    os << llvm::format("%9.4f %6.2f  ", 1e3 * search.seconds, search.ratio)
       << getKey(loc).split("| ").second << "\n";
    os.indent(18) << search.standard << " -> " << search.best << "\n";
  }
  os << winners << " of " << searches.size() << " kernels got faster in "
     << rounds << (rounds == 1 ? " round" : " rounds")
     << llvm::format(", which saves %.1f%% of a run. ",
                     runSeconds > 0 ? 100 * saved / runSeconds : 0)
     << "Use them with --tuning " << escapeText(job.path) << "\n";
}

static FailureOr<cpu::Tuning> readIfPresent(StringRef path,
                                            MLIRContext &context) {
  return llvm::sys::fs::exists(path) ? cpu::readTuning(path, context)
                                     : cpu::Tuning();
}

LogicalResult nn::tuneModel(ModuleOp module, CodegenOptions options,
                            const TuningJob &job, raw_ostream &report) {
  MLIRContext &context = *module.getContext();
  FailureOr<cpu::Tuning> tuning = readIfPresent(job.path, context);
  if (failed(tuning))
    return failure();
  std::unique_ptr<OutputFile> file = OutputFile::create(job.path, context);
  if (!file)
    return failure();
  options.tuning.clear();
  options.profile = true;
  Tuner tuner(std::move(options), job);
  if (failed(tuner.start(module, *tuning)))
    return failure();
  tuner.search();

  // The tuning of another model may have added to the file meanwhile.
  tuning = readIfPresent(job.path, context);
  if (failed(tuning))
    return failure();
  tuner.update(*tuning);
  cpu::printTuning(file->getStream(), *tuning);
  if (failed(file->commit()))
    return failure();
  tuner.print(report);
  return success();
}
