//===- Subgraphs.cpp - Converts copies of a node's subgraphs --------------===//

#include "Conversion/ONNXToNN/Converter.h"

#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

Region *Converter::getSubgraph(Site site, StringRef name) {
  auto graph = dyn_cast_or_null<DictionaryAttr>(site.e.node.get(name));
  auto index = graph ? graph.getAs<IntegerAttr>(entry::region) : IntegerAttr();
  if (index && index.getValue().ult(site.op->getNumRegions())) {
    Region &region = site.op->getRegion(index.getValue().getZExtValue());
    if (!region.front().empty() && isa<YieldOp>(region.front().back()))
      return &region;
  }
  site.e.fail("its subgraph '" + name + "' is missing");
  return nullptr;
}

void Converter::copy(OpBuilder &builder, ArrayRef<Operation *> ops,
                     IRMapping &mapping) {
  for (Operation *op : ops) {
    builder.clone(*op, mapping);
    op->walk([&](Operation *inner) {
      ++numCopies;
      for (Value result : inner->getResults())
        if (shapeSources.contains(result))
          shapeSources.insert(mapping.lookup(result));
    });
  }
}

Operation *Converter::copyForTrial(Operation *op) {
  OpBuilder builder(op);
  IRMapping mapping;
  copy(builder, op, mapping);
  return op->getPrevNode();
}

Obstacles Converter::attempt(Block::iterator begin, Operation *end) {
  Obstacles outer = std::exchange(obstacles, {});
  Operation *outerEnd = std::exchange(trialEnd, end);
  // In a trial, nothing is an error yet.
  (void)convertOps(begin, end->getIterator());
  trialEnd = outerEnd;
  return std::exchange(obstacles, std::move(outer));
}

SmallVector<Value> Converter::inlineCopy(Operation *op, Region &body,
                                         ValueRange arguments,
                                         Obstacles &found) {
  // This op marks where the copy starts, and follows its outputs as they are
  // replaced.
  OpBuilder builder(op);
  auto marker = OpaqueOp::create(builder, op->getLoc(), TypeRange(),
                                 ValueRange(), marker::keep, marker::domain,
                                 nullptr, /*bodiesCount=*/0);
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  copy(builder,
       llvm::to_vector(
           llvm::make_pointer_range(body.front().without_terminator())),
       mapping);
  marker->setOperands(
      llvm::map_to_vector(getGivenValues(body), [&](Value output) {
        return mapping.lookupOrDefault(output);
      }));
  found.merge(attempt(std::next(marker->getIterator()), op));
  SmallVector<Value> outputs = marker->getOperands();
  discard(marker);
  return outputs;
}

void Converter::adoptRegion(Region &to, Region &from) {
  to.takeBody(from);
  Operation *end = &to.front().back();
  OpBuilder builder(end);
  GiveOp::create(builder, end->getLoc(), end->getOperands());
  discard(end);
}

bool Converter::finishControlFlow(Site site, Operation *made) {
  // The evaluator may run it, and must not meet the ops that were replaced.
  discardUnused(made);
  return site.e.finishControlFlow(made);
}
