//===- BlockConverter.cpp - Cuts a block into programs and host code ------===//
//
// The ops of a block go into one program for as long as they can, since only
// there are they fused. What stays in the function is host code:
//
//   %n = tensor.dim %x, %c0           needs no kernel's result, so it runs
//   first %y = linalg.generic ins(%x)       program 1 %k = tensor.extract %y[]
//   waits until after the launch %z = linalg.generic ins(%y)       still
//   program 1 %e = tensor.empty(%k)             needs %k as a size, so program
//   2 begins
//
// An op without a kernel also ends a program, if it uses its results. The
// blocks of `scf.if`, `scf.for` and `scf.while` are converted in the same way.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToCPU/BlockConverter.h"

#include "CPU/IR/Body.h"
#include "Conversion/LinalgToCPU/ProgramBuilder.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::cpu {

namespace {
/// What the blocks of a function share.
struct FunctionState {
  FunctionState(func::FuncOp function, TargetAttr target, SymbolTable &symbols)
      : function(function), target(target), symbols(symbols) {}

  func::FuncOp function;
  TargetAttr target;
  SymbolTable &symbols;
  SizeAnalysis sizes;
  ConstantViews constants;
  /// The ops that nothing needs any more. The analysis may still refer to them.
  DenseSet<Operation *> dead;
  /// The names of the ops without kernels since the last launch.
  SetVector<StringRef> plainLoops;
  int64_t numPrograms = 0;
};

class BlockConverter {
public:
  explicit BlockConverter(FunctionState &state)
      : state(state), sizes(state.sizes) {}

  /// Converts the ops from `first` to the end of its block.
  LogicalResult run(Operation *first);

private:
  LogicalResult visit(Operation *op);
  void visitScalar(Operation *op);
  void guard(tensor::ExtractOp op);
  bool addToProgram(Operation *op);
  LogicalResult visitHostOp(Operation *op);
  void replaceDims(Operation *op);
  ProgramBuilder &getProgram();
  SmallVector<Value> findResults();
  /// Ends the program, and launches it in front of `next`.
  void launch(Operation *next);
  Value createOutput(ImplicitLocOpBuilder &builder, Value tensor,
                     std::optional<int64_t> number);

  bool isComputed(Value value) const {
    return program && program->computes(value);
  }
  bool isWaiting(Value value) const {
    return waiting.contains(value.getDefiningOp());
  }
  /// Whether the host cannot have `value` before the launch.
  bool isLate(Value value) const {
    return isComputed(value) || isWaiting(value);
  }

  FunctionState &state;
  SizeAnalysis &sizes;
  std::optional<ProgramBuilder> program;
  /// The ops that the program stands for and those that wait for it, in order.
  SmallVector<Operation *> pending;
  /// For each of the latter, whether a kernel could compute it for itself.
  DenseMap<Operation *, bool> waiting;
};
} // namespace

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

ProgramBuilder &BlockConverter::getProgram() {
  if (!program)
    program.emplace(state.function.getLoc(), state.target, sizes,
                    state.constants,
                    [this](Value value) { return isWaiting(value); });
  return *program;
}

/// The tensors of the program that the rest of the function needs.
SmallVector<Value> BlockConverter::findResults() {
  auto isNeeded = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      for (; user; user = user->getParentOp())
        if (state.dead.contains(user))
          return false;
      return true;
    });
  };
  SmallVector<Value> results;
  for (Operation *op : llvm::reverse(pending)) {
    bool isLive = isa<cf::AssertOp>(op);
    for (Value result : op->getResults()) {
      if (isNeeded(result) && isComputed(result))
        results.push_back(result);
      else
        isLive |= isNeeded(result);
    }
    if (!isLive)
      state.dead.insert(op);
  }
  std::reverse(results.begin(), results.end());
  return results;
}

/// A buffer for `tensor`, which is the model's output `number` if it has one.
Value BlockConverter::createOutput(ImplicitLocOpBuilder &builder, Value tensor,
                                   std::optional<int64_t> number) {
  MemRefType type = getBufferType(tensor.getType());
  SmallVector<Value> dynamic;
  for (auto [dim, size] : llvm::enumerate(sizes.getShape(tensor)))
    if (type.isDynamicDim(dim))
      dynamic.push_back(sizes.materialize(builder, size));
  if (number)
    return OutputOp::create(builder, type, *number, dynamic);
  return memref::AllocOp::create(builder, type, dynamic,
                                 builder.getI64IntegerAttr(cacheLineBytes));
}

void BlockConverter::launch(Operation *next) {
  // A function's results are all new buffers, even those that it was given.
  bool returns = next->getParentOp() == state.function &&
                 next->hasTrait<OpTrait::IsTerminator>();
  bool isEntry = returns && state.function->hasAttr(
                                CPUDialect::EntryAttrHelper::getNameStr());
  if (!program && !returns)
    return;
  SmallVector<Value> returned;
  if (returns) {
    returned = next->getOperands();
    next->setOperands({});
  }
  SmallVector<Value> results = returned;
  results.append(findResults());

  ImplicitLocOpBuilder builder(next->getLoc(), next);
  ProgramBuilder::Launch call = getProgram().finish(results);
  if (!results.empty() || returns) {
    ProgramOp op = call.program.release();
    op.setSymName((state.function.getName() + ".program" +
                   (state.numPrograms ? Twine(state.numPrograms) : Twine()))
                      .str());
    ++state.numPrograms;
    if (!state.plainLoops.empty())
      op.setAfter(llvm::join(state.plainLoops.takeVector(), ", "));
    state.symbols.insert(op, Block::iterator(state.function));

    SmallVector<Value> symbols, inputs, outputs;
    for (const SymInt &symbol : call.symbols)
      symbols.push_back(sizes.materialize(builder, symbol));
    for (Value input : call.inputs)
      inputs.push_back(bufferization::ToBufferOp::create(
          builder, getBufferType(input.getType()), input, /*read_only=*/true));
    for (auto [i, result] : llvm::enumerate(results))
      outputs.push_back(createOutput(builder, result,
                                     isEntry && i < returned.size()
                                         ? std::optional<int64_t>(i)
                                         : std::nullopt));
    LaunchOp::create(builder, op.getSymName(), symbols, inputs, outputs);
    for (auto [i, result, output] : llvm::enumerate(results, outputs)) {
      if (isEntry && i < returned.size())
        continue;
      Value tensor = bufferization::ToTensorOp::create(
          builder, result.getType(), output, /*restrict=*/true,
          /*writable=*/true);
      sizes.setShape(tensor, sizes.getShape(result));
      if (i < returned.size())
        next->insertOperands(i, tensor);
      else
        result.replaceAllUsesWith(tensor);
    }
  }
  for (Operation *op : pending)
    if (waiting.contains(op) && !state.dead.contains(op))
      op->moveBefore(next);
  program.reset();
  pending.clear();
  waiting.clear();
}

/// The host cannot ask a program's tensors for their sizes.
void BlockConverter::replaceDims(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (Value result : op->getResults()) {
    SymShape shape = sizes.getShape(result);
    for (Operation *user : result.getUsers()) {
      auto dim = dyn_cast<tensor::DimOp>(user);
      std::optional<int64_t> index =
          dim ? dim.getConstantIndex() : std::nullopt;
      if (!index || uint64_t(*index) >= shape.size())
        continue;
      Value size = sizes.materialize(builder, shape[*index]);
      sizes.set(size, shape[*index]);
      dim.replaceAllUsesWith(size);
      state.dead.insert(dim);
    }
  }
}

void BlockConverter::visitScalar(Operation *op) {
  ValueRange used = op->getOperands();
  for (Value result : op->getResults())
    if (SizeAnalysis::isFollowed(result.getType()))
      sizes.get(result);
  auto check = dyn_cast<cf::AssertOp>(op);
  if (check && sizes.holds(sizes.get(check.getArg()))) {
    state.dead.insert(op);
  } else if (llvm::any_of(used, [&](Value value) { return isLate(value); })) {
    bool fitsKernel = (isLanewise(op) || isa<tensor::ExtractOp>(op)) &&
                      llvm::all_of(used, [&](Value value) {
                        return waiting.lookup_or(value.getDefiningOp(), true);
                      });
    waiting[op] = fitsKernel;
    pending.push_back(op);
  } else if (check && sizes.get(check.getArg()) != 0) {
    sizes.assume(sizes.get(check.getArg()), op->getParentRegion());
  }
}

/// The host reads an element without the clamping that a kernel does.
void BlockConverter::guard(tensor::ExtractOp op) {
  if (!isa<RankedTensorType>(op.getTensor().getType()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  for (auto [index, size] :
       llvm::zip(op.getIndices(), sizes.getShape(op.getTensor()))) {
    if (sizes.isNonNegative(sizes.get(index)) &&
        sizes.holds(sizes.less(sizes.get(index), size)))
      continue;
    auto fits = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, index,
                                      sizes.materialize(builder, size));
    visitScalar(fits);
    visitScalar(cf::AssertOp::create(
        builder, fits, "an index at " + describe(op) + " is out of range"));
  }
}

bool BlockConverter::addToProgram(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  // Bodies can compute a scalar for themselves, but the host needs every size.
  bool hasBody = isa<linalg::LinalgOp>(op) || isLanewise(op);
  auto reshape = dyn_cast<tensor::ReshapeOp>(op);
  if ((reshape && !reshape.getType().hasStaticShape() &&
       isComputed(reshape.getShape())) ||
      llvm::any_of(used, [&](Value value) {
        return isWaiting(value) &&
               !(hasBody && waiting.lookup(value.getDefiningOp()));
      }))
    launch(op);
  if (!SizeChecker(sizes, op).check())
    return false;
  // A loop updates the tensors that it carries in place.
  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  if (insert && op->getParentOp() != state.function &&
      !isComputed(insert.getDest()))
    return false;
  if (!getProgram().convert(op))
    return false;
  pending.push_back(op);
  replaceDims(op);
  return true;
}

static bool hasKernelsInside(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op) &&
         op->walk([](linalg::LinalgOp) {
             return WalkResult::interrupt();
           }).wasInterrupted();
}

LogicalResult BlockConverter::visitHostOp(Operation *op) {
  if (op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
      llvm::any_of(op->getOperands(), [&](Value v) { return isLate(v); }))
    launch(op);
  if (!hasKernelsInside(op)) {
    if (llvm::any_of(op->getResults(), isTensor) &&
        !isa<tensor::FromElementsOp>(op))
      state.plainLoops.insert(op->getName().getStringRef());
    return success();
  }
  for (Region &region : op->getRegions())
    if (!region.empty() &&
        failed(BlockConverter(state).run(&region.front().front())))
      return failure();
  return success();
}

LogicalResult BlockConverter::visit(Operation *op) {
  if (state.dead.contains(op))
    return success();
  sizes.setScope(op->getParentRegion());
  // A program takes in a constant when it first uses it.
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (!isTensorOfNumbers(constant.getType()) || op->use_empty())
      return success();
    Outcome<Tensor> data = Tensor::fromAttribute(constant.getValue());
    if (!data)
      return op->emitOpError("cannot be read: ") << data.getRefusal().str();
    return success();
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    guard(extract);
  if (op->getNumRegions() == 0 && llvm::none_of(op->getResults(), isTensor) &&
      (isMemoryEffectFree(op) || isa<cf::AssertOp>(op))) {
    visitScalar(op);
    return success();
  }
  if (ProgramBuilder::mayConvert(op) && addToProgram(op))
    return success();
  return visitHostOp(op);
}

LogicalResult BlockConverter::run(Operation *first) {
  Block &block = *first->getBlock();
  for (Operation *op : SmallVector<Operation *>(llvm::make_pointer_range(
           llvm::make_range(first->getIterator(), std::prev(block.end())))))
    if (failed(visit(op)))
      return failure();
  sizes.setScope(block.getParent());
  launch(block.getTerminator());
  return success();
}

/// Erases what the programs have replaced, and then what is unused.
static void eraseReplaced(FunctionState &state) {
  SmallVector<Operation *> ops;
  state.function.getBody().walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : state.dead)
    op->dropAllReferences();
  // Each op comes after those inside it, which go with it.
  DenseSet<Operation *> erased;
  for (Operation *op : llvm::reverse(ops)) {
    if (erased.contains(op) ||
        !(state.dead.contains(op) || isOpTriviallyDead(op)))
      continue;
    op->walk([&](Operation *inner) { erased.insert(inner); });
    op->erase();
  }
}

LogicalResult outlinePrograms(func::FuncOp function, TargetAttr target,
                              SymbolTable &symbols) {
  FunctionState state(function, target, symbols);
  state.sizes.setScope(&function.getBody());
  Operation *first = &function.front().front();
  SizeChecker::checkInputs(state.sizes, function);
  if (failed(BlockConverter(state).run(first)))
    return failure();
  eraseReplaced(state);

  function.setType(function.getFunctionType().clone(
      function.getArgumentTypes(),
      function.front().getTerminator()->getOperandTypes()));
  if (function.getNumResults() == 0)
    function.removeResAttrsAttr();
  // Bufferization would update an input in place.
  for (BlockArgument input : function.getArguments())
    if (!llvm::all_of(input.getUsers(),
                      llvm::IsaPred<bufferization::ToBufferOp, tensor::DimOp>))
      function.setArgAttr(
          input.getArgNumber(),
          bufferization::BufferizationDialect::kWritableAttrName,
          BoolAttr::get(function.getContext(), false));
  return success();
}

} // namespace mlir::nn::cpu
