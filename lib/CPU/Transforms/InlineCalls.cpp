//===- InlineCalls.cpp - Inlines every call in a function to compile ------===//
//
//   func.func @model(%x) attributes {cpu.target = ...} {
//     %y = call @activation(%x)
//   }
//
// becomes
//
//   func.func @model(%x) attributes {cpu.target = ...} {
//     %y = math.tanh %x
//   }
//
// A few nested calls can stand for billions of ops, so the result is measured
// before anything is inlined.
//
//===----------------------------------------------------------------------===//

#include "CPU/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
class CallInliner {
public:
  explicit CallInliner(ModuleOp module)
      : symbols(module), interface(module.getContext()) {}

  LogicalResult run(func::FuncOp function) {
    return success(succeeded(measure(function, 0)) &&
                   succeeded(inlineCalls(function)));
  }

private:
  /// Of a function with its calls inlined.
  struct Size {
    int64_t ops = 0, depth = 0;
    bool isComplete = false;
  };
  static constexpr int64_t maxDepth = 256, maxAddedOps = 1 << 20;

  /// `above` counts the calls that lead to `function`.
  FailureOr<Size> measure(func::FuncOp function, int64_t above);
  LogicalResult inlineCalls(func::FuncOp function);

  SymbolTable symbols;
  InlinerInterface interface;
  DenseMap<Operation *, Size> sizes;
  /// The ops that the functions so far have as they are written.
  int64_t written = 0;
};
} // namespace

FailureOr<CallInliner::Size> CallInliner::measure(func::FuncOp function,
                                                  int64_t above) {
  auto [known, isNew] = sizes.try_emplace(function);
  Size size = known->second;
  if (above + size.depth > maxDepth)
    return emitError(function.getLoc(), "calls of @")
           << function.getName() << " are nested deeper than the limit of "
           << maxDepth;
  if (!isNew)
    return size;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    ++size.ops;
    ++written;
    auto call = dyn_cast<func::CallOp>(op);
    if (!call)
      return WalkResult::advance();
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    FailureOr<Size> inner =
        callee && !callee.isExternal() ? measure(callee, above + 1) : Size();
    if (failed(inner))
      return WalkResult::interrupt();
    if (!inner->isComplete)
      return call.emitOpError("cannot be compiled: ")
             << call.getCalleeAttr() << " is external or recursive";
    size = {size.ops + inner->ops, std::max(size.depth, inner->depth + 1)};
    if (size.ops - written <= maxAddedOps)
      return WalkResult::advance();
    return emitError(call.getLoc(), "inlining the calls of @")
           << function.getName()
           << " would add more than the limit of 2^20 ops";
  });
  if (result.wasInterrupted())
    return failure();
  size.isComplete = true;
  return sizes[function] = size;
}

LogicalResult CallInliner::inlineCalls(func::FuncOp function) {
  InlinerConfig config;
  // Each round brings in the calls of the next level.
  while (true) {
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    if (calls.empty())
      return success();
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (failed(inlineCall(interface, config.getCloneCallback(), call, callee,
                            &callee.getBody())))
        return call.emitOpError("cannot be compiled: ")
               << call.getCalleeAttr() << " cannot be inlined";
      call.erase();
    }
  }
}

namespace {
struct InlineCalls : impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    CallInliner inliner(getOperation());
    CPUDialect::TargetAttrHelper target(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (target.isAttrPresent(function) && failed(inliner.run(function)))
        return signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nn::cpu
