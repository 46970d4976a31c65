//===- Program.cpp - Stages 1 to 4 ----------------------------------------===//

#include "Codegen/Program.h"

#include "Codegen/Limits.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"

namespace mlir::nn::cpu {

/// Inlines calls, and expands ops that stand for several linalg ops.
static LogicalResult simplify(ModuleOp module, func::FuncOp entry) {
  if (entry.walk([](func::CallOp) { return WalkResult::interrupt(); })
          .wasInterrupted()) {
    PassManager passes(module.getContext());
    passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    if (failed(checkCalls(entry)) || failed(passes.run(module)))
      return failure();
  }
  WalkResult calls = entry.walk([](func::CallOp call) -> WalkResult {
    return call.emitOpError("cannot be compiled: ")
           << call.getCalleeAttr() << " is external or recursive";
  });
  IRRewriter rewriter(module.getContext());
  entry.walk([&](linalg::SoftmaxOp op) {
    rewriter.setInsertionPoint(op);
    FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
  });
  return failure(calls.wasInterrupted());
}

static bool isIdentifier(StringRef name) {
  constexpr llvm::StringLiteral keywords =
      "auto bool break case char const continue default do double else enum "
      "extern false float for goto if inline int "
      "long register restrict return short signed sizeof static struct switch "
      "true typedef union unsigned void volatile while";
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
         !llvm::is_contained(llvm::split(keywords, ' '), name);
}

static std::string join(ArrayRef<int64_t> extents) {
  return extents.empty() ? "1" : llvm::interleaved(extents, "x").str();
}

static std::string describeShape(const Node &node) {
  auto dropUnits = [](Shape shape) {
    llvm::erase(shape, 1);
    return shape;
  };
  if (node.kind == Node::Opaque)
    return "";
  if (node.axes.empty())
    return join(dropUnits(node.shape)) +
           (node.reduced.empty() ? ""
                                 : " over " + join(dropUnits(node.reduced)));
  Shape outputs, taps;
  for (const Axis &axis : node.axes) {
    outputs.push_back(axis.outputs);
    taps.push_back(axis.taps);
  }
  std::string text =
      llvm::formatv("{0}, {1} to {2}", join(outputs),
                    node.groups * node.channels, node.groups * node.filters);
  if (node.getTaps() > 1)
    text += ", window " + join(taps);
  if (node.axes.back().stride > 1)
    text += ", stride " + std::to_string(node.axes.back().stride);
  if (node.groups > 1 && node.channels > 1)
    text += ", " + std::to_string(node.groups) + " groups";
  return text;
}

/// Lists the ops of `formula`, without their dialect.
static std::string describeOps(StringRef label, const Formula &formula) {
  std::string text;
  for (const Term &term : formula.terms)
    if (term.kind == Term::Apply)
      text += " " + term.name.split('.').second.str();
  return text.empty() ? text : (label + text).str();
}

std::string Program::describe(size_t step) const {
  const Node &node = kernels[step]->node;
  return kernels[step]->getName() + (shapes[step].empty() ? "" : ": ") +
         shapes[step] + describeOps("; in:", node.input) +
         describeOps("; out:", node.output);
}

void Program::print(raw_ostream &os) const {
  for (size_t step = 0; step < kernels.size(); ++step)
    os << describe(step) << "\n";
  os << "arena: " << plan.arenaBytes << " bytes\nscratch: " << scratchBytes
     << " bytes a thread\nweights: " << weightBytes << " bytes\n";
}

static std::unique_ptr<Kernel> chooseKernel(Node &node, const Target &target,
                                            Plan &plan, bool winograd) {
  if (node.kind == Node::Opaque)
    return createOpaqueKernel(node, target);
  if (node.kind == Node::Map)
    return createMapKernel(node, target);
  if (node.kind == Node::Reduce)
    return createReduceKernel(node, target);
  packConstants(node.output, node.shape.size() - 1, plan);

  if (winograd)
    if (auto kernel = createWinogradKernel(node, target, plan))
      return kernel;
  if (node.kind == Node::Window)
    return createWindowKernel(node, target, plan);
  return createDirectKernel(node, target, plan);
}

void Program::chooseKernels() {
  for (std::unique_ptr<Node> &node : plan.nodes) {
    shapes.push_back(describeShape(*node));
    flops.push_back(node->getFlops());
    kernels.push_back(chooseKernel(*node, target, plan, options.winograd));
    int64_t bytes = kernels.back()->getScratchSize() * floatBytes;
    scratchBytes = std::max(scratchBytes, roundUp(bytes, 2 * cacheLineBytes));
  }
}

void Program::placeWeights() {
  for (std::unique_ptr<Node> &node : plan.nodes) {
    for (View *view : node->getReads()) {
      Buffer *buffer = view->buffer;
      if (buffer->kind != Buffer::Constant || buffer->place >= 0)
        continue;
      buffer->place = weightBytes;
      weightBytes += roundUp(buffer->getBytes(), cacheLineBytes);
      weights.push_back(buffer);
    }
  }
}

void Program::takeWeights(function_ref<void(int64_t, ArrayRef<char>)> visit) {
  for (Buffer *buffer : weights) {
    visit(buffer->place, buffer->data.getBytes());
    buffer->data.dropMappedPages();
    buffer->data = {};
  }
}

FailureOr<std::unique_ptr<Program>>
Program::create(ModuleOp module, const CodegenOptions &options) {
  MLIRContext *context = module.getContext();
  StringRef name = options.name;
  if (!isIdentifier(name))
    return emitError(UnknownLoc::get(context), "the name '")
           << name << "' is not a C identifier";
  FailureOr<Target> target = Target::get(options, UnknownLoc::get(context));
  if (failed(target))
    return failure();
  FailureOr<ModelSignature> signature = getModelSignature(module);
  if (failed(signature))
    return failure();
  func::FuncOp entry = *getEntryFunction(module);
  std::unique_ptr<Program> program(new Program(entry.getLoc()));
  program->options = options;
  program->target = *target;
  program->signature = std::move(*signature);

  Plan &plan = program->plan;
  if (failed(simplify(module, entry)) ||
      failed(buildPlan(entry, program->target, plan)))
    return failure();
  fuseNodes(plan);
  elideCopies(plan);
  padRows(plan, program->target);
  if (failed(checkWeights(plan, entry.getLoc())))
    return failure();
  program->chooseKernels();
  program->placeWeights();
  planArena(plan);
  if (program->weightBytes > maxWeightBytes)
    return emitError(entry.getLoc(), "the packed weights take ")
           << (program->weightBytes >> 20)
           << " MiB, over the limit of 2000 MiB";
  return program;
}

} // namespace mlir::nn::cpu
