//===- Probes.cpp - Measures peak arithmetic and bandwidth ----------------===//
//
// All probes are one kernel, written with the code generator's own
// instructions. Each thread works in its scratch memory.
//
//===----------------------------------------------------------------------===//

#include "Driver/Probes.h"

#include "Conversion/CPUToVector/DotStep.h"
#include "Conversion/CPUToVector/Runtime.h"
#include "Driver/Timing.h"
#include "Pipelines/Passes.h"
#include "Target/Object/Object.h"
#include "Target/Object/Parts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::nn;
using cpu::Arithmetic;
using cpu::Emitter;
using cpu::Int;
using cpu::Pointer;
using cpu::Values;

namespace {
/// The entries of the input, which are also the kernel's symbols.
enum ProbeArgument { WhichProbe, ProbeTasks, ProbeBytes, NumProbeArguments };
/// One for each kind of arithmetic follows these.
enum Probe { WriteProbe, ReadProbe, CopyProbe, FirstPeakProbe };

/// The sums that the arithmetic keeps in registers, and the steps of a task.
struct ProbeTile {
  ProbeTile(cpu::TargetAttr target, Arithmetic kind)
      : rows(kind.span > 0 ? 3 : 6), vectors(target.getRegisters() / 8) {}

  static constexpr int64_t steps = 4096;
  int64_t rows, vectors;
};
} // namespace

/// The least fits into any first-level cache, and the most into no cache.
constexpr int64_t leastProbeBytes = 16 << 10, mostProbeBytes = 256 << 20;

static auto *findArithmetic(ArrayRef<Arithmetic> kinds, Arithmetic kind) {
  return llvm::find_if(kinds, [&](Arithmetic other) {
    return other.dot.instruction == kind.dot.instruction &&
           other.isInteger == kind.isInteger && other.span == kind.span;
  });
}

static std::string getArithmeticName(Arithmetic kind) {
  if (kind.span > 0)
    return "i8-span" + std::to_string(kind.span);
  if (kind.dot.depth == 1)
    return kind.isInteger ? "i32" : "f32";
  return !kind.isInteger ? "bf16" : kind.dot.depth == 2 ? "i16" : "i8";
}

/// The innermost loop of a matmul, with its weights in registers.
static void emitPeakProbe(Emitter &e, Arithmetic kind) {
  int64_t lanes = e.target.getLanes(), depth = kind.dot.depth;
  cpu::DotStep step{kind.dot, lanes};
  Type sum = kind.isInteger ? Type(e.getI32Type()) : e.getF32Type();
  Type input = depth == 1       ? sum
               : kind.isInteger ? Type(e.getIntegerType(32 / depth))
                                : e.getBF16Type();
  Type weight = kind.isInteger && depth > 1 ? e.getI8Type() : input;
  step.span = std::max<int64_t>(kind.span, 1);
  ProbeTile tile(e.target, kind);
  constexpr int64_t unrolled = 4, period = 8;
  Value zero =
      arith::ConstantOp::create(e, e.getZeroAttr(VectorType::get(lanes, sum)));
  SmallVector<Values> weights(tile.vectors);
  for (int64_t index : llvm::seq(tile.vectors * step.span))
    weights[index / step.span].push_back(
        step.loadWeights(e, e.getScratch(weight) + index * lanes * depth));
  auto addSteps = [&](Int turn, Values sums) {
    Pointer next =
        e.getScratch(input) + turn % period * unrolled * tile.rows * depth;
    for (int64_t index : llvm::seq(unrolled / step.span * tile.rows)) {
      Values inputs;
      for (int64_t k = 0; k < step.span; ++k, next = next + depth)
        inputs.push_back(step.loadInputs(e, next, depth));
      for (int64_t vector : llvm::seq(tile.vectors)) {
        Value &own = sums[index % tile.rows * tile.vectors + vector];
        own = step.accumulate(e, inputs, weights[vector], own);
      }
    }
    return sums;
  };
  Values sums = e.loop(0, tile.steps / unrolled,
                       Values(tile.rows * tile.vectors, zero), addSteps);
  Pointer results = e.getScratch(sum) + leastProbeBytes / 2 / cpu::floatBytes;
  for (auto [index, result] : llvm::enumerate(sums))
    e.store(result, results + index * lanes);
}

/// One pass over `bytes` of the thread's scratch memory, as two streams.
static void emitMemoryProbe(Emitter &e, Probe probe, Int bytes) {
  constexpr int64_t unrolled = 4;
  int64_t lanes = e.target.getLanes();
  Pointer memory = e.getScratch(e.getF32Type());
  Int half = bytes / (2 * cpu::floatBytes);
  Value ones = e.splat(1, lanes);
  auto visit = [&](Int turn, Values sums) {
    for (int64_t k : llvm::seq(unrolled)) {
      Pointer low = memory + (turn * unrolled + k) * lanes, high = low + half;
      if (probe == WriteProbe) {
        e.store(ones, low);
        e.store(ones, high);
      } else if (probe == CopyProbe) {
        e.store(e.load(low, lanes), high);
      } else {
        sums[2 * k] = e.mul(sums[2 * k], e.load(low, lanes));
        sums[2 * k + 1] = e.mul(sums[2 * k + 1], e.load(high, lanes));
      }
    }
    return sums;
  };
  Values sums =
      e.loop(0, half / (unrolled * lanes),
             Values(probe == ReadProbe ? 2 * unrolled : 0, ones), visit);
  for (auto [index, sum] : llvm::enumerate(sums))
    e.store(sum, memory + index * lanes);
}

static void emitProbes(Emitter &e, ArrayRef<Arithmetic> kinds) {
  auto get = [&](ProbeArgument argument) {
    return e.get(cpu::SymInt::getSymbol(argument));
  };
  Int which = get(WhichProbe);
  for (int64_t probe : llvm::seq<int64_t>(FirstPeakProbe + kinds.size())) {
    auto emitTask = [&](ArrayRef<Int>, Value) {
      if (probe < FirstPeakProbe)
        emitMemoryProbe(e, Probe(probe), get(ProbeBytes));
      else
        emitPeakProbe(e, kinds[probe - FirstPeakProbe]);
    };
    e.when(e.both(e.less(probe - 1, which), e.less(which, probe + 1)),
           [&] { e.forEachTask(get(ProbeTasks), emitTask); });
  }
}

/// An `@nn.main` that has all threads run the probe that its input names.
static OwningOpRef<ModuleOp> buildProbes(cpu::TargetAttr target,
                                         ArrayRef<Arithmetic> kinds) {
  Location loc = UnknownLoc::get(target.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  SymbolTable symbols(*module);
  cpu::HostBuilder b(loc, symbols);
  Type i64 = b.getI64Type(), pointer = b.getPointerType();
  // Enough for many batches, so that no thread waits long for the last.
  constexpr int64_t work = 1 << 25;
  Emitter e(loc, work,
            b.declare("nn.claim", {i64, i64, pointer, i64, pointer}, i64));
  e.target = target;
  emitProbes(e, kinds);
  func::FuncOp kernel = e.finish();
  symbols.insert(kernel);

  func::FuncOp phase =
      b.addFunction("nn.phase", {i64, i64, pointer, pointer, pointer});
  b.setInsertionPointToStart(phase.addEntryBlock());
  Values arguments(phase.getArguments().drop_back());
  for (const Emitter::Binding &bound : e.getBindings())
    arguments.push_back(b.loadEntry(phase.getArguments().back(),
                                    *bound.second.asSymbol(), i64));
  func::CallOp::create(b, kernel, arguments);
  func::ReturnOp::create(b);

  func::FuncOp entry = b.addFunction("nn.main", {pointer, pointer, pointer});
  b.setInsertionPointToStart(entry.addEntryBlock());
  Value address =
      func::ConstantOp::create(b, phase.getFunctionType(), phase.getName());
  Value input = b.loadEntry(entry.getArguments().back(), 0, pointer);
  b.callRuntime("nn.parallel",
                {entry.getArgument(0), address, input, b.getNumber(1)});
  func::ReturnOp::create(b);
  return module;
}

FailureOr<Probes> Probes::create(cpu::TargetAttr target, unsigned threads,
                                 ArrayRef<Arithmetic> kinds, double mostBytes) {
  Probes probes;
  probes.threads = llvm::hardware_concurrency(threads).compute_thread_count();
  probes.largestSlice = probes.getSlice(mostBytes);
  for (Arithmetic kind : kinds)
    if (findArithmetic(probes.kinds, kind) == probes.kinds.end())
      probes.kinds.push_back(kind);

  MLIRContext *context = target.getContext();
  cpu::Signature signature;
  auto type =
      RankedTensorType::get(NumProbeArguments, IntegerType::get(context, 64));
  signature.inputs.push_back({"arguments", type, {""}});
  cpu::LoweredModel lowered(
      cpu::splitIntoParts(buildProbes(target, probes.kinds)), signature,
      target);
  lowered.scratchBytes = probes.largestSlice;
  PassManager passes(context);
  addLLVMLoweringPasses(passes.nest<ModuleOp>());
  if (failed(passes.run(*lowered.code)))
    return failure();
  auto model = cpu::JitModel::create(lowered, probes.threads);
  if (failed(model))
    return failure();
  probes.model = std::move(*model);
  return probes;
}

int64_t Probes::getSlice(double bytes) const {
  uint64_t share = std::min<double>(bytes, mostProbeBytes) / threads;
  return std::max<int64_t>(llvm::bit_floor(share), leastProbeBytes);
}

double Probes::measure(int64_t probe, int64_t bytes) {
  std::array<int64_t, NumProbeArguments> arguments = {probe, threads, bytes};
  RankedTensorType type = model->getSignature().inputs.front().type;
  RuntimeTensor input{arguments.data(), type.getShape().data(), 1,
                      cpu::getTypeNumber(type.getElementType())};
  constexpr double shortest = 1e-3;
  // Memory is slow enough to need few runs, and a core's speed may waver.
  double budget = probe < FirstPeakProbe ? 0.008 : 0.1, best = 0;
  for (int runs = 0; runs < 3 || budget > 0; ++runs) {
    double seconds = timeOnce([&] { (void)model->call(&input, nullptr); });
    best = std::max(best, arguments[ProbeTasks] / seconds);
    budget -= seconds;
    if (seconds < shortest)
      arguments[ProbeTasks] *= 2;
  }
  return best;
}

double Probes::getPeak(Arithmetic kind) {
  int64_t index = findArithmetic(kinds, kind) - kinds.begin();
  auto [entry, isNew] = peaks.try_emplace(index);
  if (isNew) {
    // Whatever else is in the memory may be subnormal, and so slow.
    measure(WriteProbe, leastProbeBytes);
    ProbeTile tile(model->getTarget(), kind);
    entry->second = measure(FirstPeakProbe + index, leastProbeBytes) *
                    tile.steps * tile.rows * tile.vectors *
                    model->getTarget().getLanes() * kind.dot.depth;
  }
  return entry->second;
}

double Probes::getBandwidth(double bytes) {
  int64_t slice = std::min(getSlice(bytes), largestSlice);
  auto [entry, isNew] = bandwidths.try_emplace(slice);
  if (isNew)
    // Writing comes first, since pages that were never written are all one.
    for (Probe probe : {WriteProbe, ReadProbe, CopyProbe})
      entry->second = std::max(entry->second, measure(probe, slice) * slice);
  return entry->second;
}

void Probes::print(raw_ostream &os) const {
  os << "peak GFLOP/s on " << threads
     << (threads == 1 ? " thread:" : " threads:");
  llvm::ListSeparator peakComma(","), bandwidthComma(",");
  for (auto [index, peak] : peaks)
    os << peakComma << " " << getArithmeticName(kinds[index])
       << llvm::format(" %.1f", 2e-9 * peak);
  os << "\npeak GB/s:";
  for (auto [slice, bandwidth] : bandwidths) {
    int64_t kibibytes = slice * threads >> 10;
    bool isWhole = kibibytes % 1024 == 0;
    os << bandwidthComma << llvm::format(" %.1f in ", 1e-9 * bandwidth)
       << (isWhole ? kibibytes >> 10 : kibibytes)
       << (isWhole ? " MiB" : " KiB");
  }
  os << "\n";
}
