//===- Parts.cpp - Cuts a model into parts that compile side by side ------===//

#include "Target/Object/Parts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/SetVector.h"

#include <mutex>
#include <pthread.h>

namespace mlir::nn::cpu {

namespace {
/// A function that calls none of its module's, as a kernel does.
struct Leaf {
  func::FuncOp function;
  llvm::SmallSetVector<Operation *, 2> declarations;
  int64_t numOps = 0;
};
} // namespace

static std::optional<Leaf> matchLeaf(func::FuncOp function,
                                     const SymbolTable &symbols) {
  auto uses = SymbolTable::getSymbolUses(function);
  if (function.isExternal() || !function.isPrivate() || !uses)
    return std::nullopt;
  Leaf leaf{function, {}};
  for (const SymbolTable::SymbolUse &use : *uses) {
    auto callee =
        symbols.lookup<func::FuncOp>(use.getSymbolRef().getRootReference());
    if (!callee || !callee.isExternal())
      return std::nullopt;
    leaf.declarations.insert(callee);
  }
  function.walk([&](Operation *) { ++leaf.numOps; });
  return leaf;
}

/// Leaves a declaration in the place of each.
static ModuleOp moveToModule(ArrayRef<Leaf> leaves) {
  auto part = ModuleOp::create(leaves.front().function->getLoc());
  DenseSet<Operation *> declared;
  for (const Leaf &leaf : leaves) {
    for (Operation *declaration : leaf.declarations)
      if (declared.insert(declaration).second)
        part.push_back(declaration->clone());
    func::FuncOp source = leaf.function, moved = source.cloneWithoutRegions();
    moved.getBody().takeBody(source.getBody());
    part.push_back(moved);
  }
  return part;
}

OwningOpRef<ModuleOp> splitIntoParts(OwningOpRef<ModuleOp> code) {
  SymbolTable symbols(*code);
  std::vector<Leaf> leaves;
  int64_t total = 0;
  for (auto function : code->getOps<func::FuncOp>())
    if (std::optional<Leaf> leaf = matchLeaf(function, symbols))
      total += leaves.emplace_back(*leaf).numOps;

  OwningOpRef<ModuleOp> parts = ModuleOp::create(code->getLoc());
  parts->push_back(code.release());
  // Each part pays for setting up the passes of MLIR and LLVM.
  constexpr int64_t leastOps = 8000, mostParts = 64;
  int64_t size = std::max(leastOps, total / mostParts);
  for (ArrayRef<Leaf> rest = leaves; total > leastOps && !rest.empty();) {
    size_t count = 0;
    for (int64_t ops = 0; ops < size && count < rest.size();)
      ops += rest[count++].numOps;
    parts->push_back(moveToModule(rest.take_front(count)));
    rest = rest.drop_front(count);
  }
  return parts;
}

/// How many of `wanted` threads can exist at once. LLVM's pool would abort if
/// one did not start.
static size_t countGrantedThreads(size_t wanted) {
  auto wait = [](void *gate) -> void * {
    std::scoped_lock passed(*static_cast<std::mutex *>(gate));
    return nullptr;
  };
  std::mutex gate;
  SmallVector<pthread_t> threads;
  {
    std::scoped_lock closed(gate);
    for (pthread_t thread; threads.size() < wanted &&
                           pthread_create(&thread, nullptr, wait, &gate) == 0;)
      threads.push_back(thread);
  }
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
  return threads.size();
}

CompilerThreads::CompilerThreads(MLIRContext *context, size_t tasks)
    : context(context) {
  size_t count = std::min<size_t>(
      tasks, llvm::hardware_concurrency().compute_thread_count());
  if (count < 2 || context->isMultithreadingEnabled())
    return;
  // Near a limit, leave room for threads that the system has yet to clear away.
  if (size_t granted = countGrantedThreads(2 * count); granted >= 4)
    context->setThreadPool(
        pool.emplace(llvm::hardware_concurrency(granted / 2)));
}

CompilerThreads::~CompilerThreads() {
  if (pool)
    context->disableMultithreading();
}

} // namespace mlir::nn::cpu
