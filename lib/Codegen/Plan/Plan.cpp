//===- Plan.cpp - A model as a list of loop nests over buffers ------------===//

#include "Codegen/Plan/Plan.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::nn::cpu {

SmallVector<View *> Node::getReads() {
  SmallVector<View *> views(llvm::make_pointer_range(opaque.argumentViews));
  for (Formula *formula : getFormulas())
    for (Term &term : formula->terms)
      if (term.view.buffer)
        views.push_back(&term.view);
  if (weights.buffer)
    views.push_back(&weights);
  return views;
}

SmallVector<View *> Node::getWrites() {
  SmallVector<View *> views(llvm::make_pointer_range(opaque.resultViews));
  for (Formula::Store &store : output.stores)
    views.push_back(&store.view);
  return views;
}

bool Node::isPointwise() const {
  return llvm::all_of(axes, [](const Axis &a) { return a.isPointwise(); });
}

int64_t Node::getTaps() const {
  int64_t taps = 1;
  for (const Axis &axis : axes)
    taps *= axis.taps;
  return taps;
}

int64_t Node::getFlops() const {
  if (kind == Map)
    return product(shape) * output.countApplies();
  if (kind == Reduce)
    return product(shape) * product(reduced) * input.countApplies();
  if (kind == Opaque)
    return 0;
  return product(shape) * getTaps() * channels * (weights.buffer ? 2 : 1);
}

Buffer *Plan::addBuffer(Buffer::Kind kind, Type type, int64_t size) {
  if (auto integer = dyn_cast<IntegerType>(type))
    type = IntegerType::get(type.getContext(), integer.getWidth());
  return &buffers.emplace_back(Buffer{kind, type, size});
}

View Plan::addConstant(const Tensor &data) {
  Buffer *buffer = addBuffer(Buffer::Constant, data.getElementType(),
                             data.isSplat() ? 1 : data.getNumElements());
  buffer->data = data;
  View view = View::getDense(buffer, data.getShape());
  if (data.isSplat())
    view.strides.assign(view.getRank(), 0);
  return view;
}

Node &Plan::addNode(Node::Kind kind, ArrayRef<int64_t> shape) {
  return *nodes.emplace_back(std::make_unique<Node>(Node{kind, Shape(shape)}));
}

void Plan::removeDeadNodes() {
  DenseSet<Buffer *> read;
  auto isDead = [&](const View &view) {
    return view.getNumElements() == 0 ||
           (view.buffer->kind != Buffer::Output && !read.contains(view.buffer));
  };
  for (std::unique_ptr<Node> &node : llvm::reverse(nodes)) {
    llvm::erase_if(node->output.stores, [&](const Formula::Store &store) {
      return isDead(store.view);
    });
    if (llvm::all_of(node->getWrites(), [&](View *v) { return isDead(*v); })) {
      node.reset();
      continue;
    }
    for (Formula *formula : node->getFormulas())
      formula->prune();
    for (View *view : node->getReads())
      read.insert(view->buffer);
  }
  llvm::erase(nodes, nullptr);
}

} // namespace mlir::nn::cpu
