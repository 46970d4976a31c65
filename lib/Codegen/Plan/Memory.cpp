//===- Memory.cpp - Where each buffer lies --------------------------------===//

#include "Codegen/Plan/Plan.h"
#include "Codegen/Plan/Uses.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

namespace mlir::nn::cpu {

/// Moves each element of `from`'s buffer to its partner in `to`, if all nodes
/// can follow without losing a contiguous dimension.
static bool relocate(Uses &uses, const View &from, const View &to) {
  Uses::Nodes nodes = uses.getWriters(from.buffer);
  nodes.insert_range(uses.getReaders(from.buffer));
  SmallVector<std::pair<View *, View>> changes;
  for (Node *node : nodes) {
    for (View *view :
         llvm::concat<View *>(node->getReads(), node->getWrites())) {
      if (view->buffer != from.buffer)
        continue;
      std::optional<View> moved = translate(*view, from, to);
      if (!moved)
        return false;
      bool rigid = node->kind == Node::Opaque ||
                   (view == &node->weights &&
                    (node->kind == Node::Window || node->getTaps() > 1));
      for (auto [before, after] : llvm::zip(view->strides, moved->strides))
        if (before != after && (rigid || before == 1))
          return false;
      changes.emplace_back(view, *moved);
    }
  }
  for (Node *node : nodes)
    uses.remove(*node);
  for (auto &[view, moved] : changes)
    *view = moved;
  for (Node *node : nodes)
    uses.add(*node);
  return true;
}

void elideCopies(Plan &plan) {
  Uses uses(plan);
  for (std::unique_ptr<Node> &node : plan.nodes) {
    if (node->kind != Node::Map || !node->output.isCopy())
      continue;
    View from = *node->output.getPlainLoad(), to = node->output.stores[0].view;
    if (from.buffer->kind == Buffer::Arena && !from.buffer->overwritten &&
        to.buffer->kind == Buffer::Arena && !to.buffer->overwritten &&
        from.buffer != to.buffer && relocate(uses, from, to)) {
      uses.erase(*node);
    }
  }
  llvm::erase_if(plan.nodes, [](const std::unique_ptr<Node> &node) {
    return node->getWrites().empty();
  });
}

/// The distance in floats at which to place rows of `length` floats.
static int64_t choosePitch(int64_t length, const Target &target) {

  if (length < 2 * target.lanes)
    return length;
  int64_t pitch = roundUp(length, target.lanes);
  // A tile walks down a column of rows, which must spread over the cache sets.
  return pitch % (8 * lineFloats) == 0 ? pitch + lineFloats : pitch;
}

void padRows(Plan &plan, const Target &target) {
  Uses uses(plan);
  DenseSet<Buffer *> seen;
  for (std::unique_ptr<Node> &node : plan.nodes) {
    if (node->axes.empty())
      continue;
    for (View *view :
         llvm::concat<View *>(node->getReads(), node->getWrites())) {
      Buffer *buffer = view->buffer;
      if (buffer->kind != Buffer::Arena || view == &node->weights ||
          view->getRank() <= int64_t(node->axes.size()))
        continue;
      int64_t length = view->strides[node->axes.size() - 1];
      if (length <= 0 || buffer->size % length || !seen.insert(buffer).second)
        continue;
      int64_t rows = buffer->size / length, pitch = choosePitch(length, target);
      View from = View::getDense(buffer, {rows, length});
      View to = View::getDense(buffer, {rows, pitch}).slice(1, 0, length);
      if (pitch != length && relocate(uses, from, to))
        buffer->size = rows * pitch;
    }
  }
}

namespace {
/// The parts of the arena that no live buffer takes.
class Gaps {
public:
  /// Taking the lowest gap keeps reusing memory that is still in cache.
  int64_t take(int64_t bytes) {
    auto gap = llvm::find_if(
        ends, [&](auto entry) { return entry.second - entry.first >= bytes; });
    auto [start, end] = *gap;
    ends.erase(gap);
    if (start + bytes < end)
      ends[start + bytes] = end;
    return start;
  }
  void release(int64_t start, int64_t bytes) {
    int64_t end = start + bytes;
    if (auto above = ends.extract(end))
      end = above.mapped();
    auto next = ends.lower_bound(start);
    if (next != ends.begin() && std::prev(next)->second == start)
      start = std::prev(next)->first;
    ends[start] = end;
  }

private:
  /// By their starts.
  std::map<int64_t, int64_t> ends{{0, INT64_MAX}};
};
} // namespace

void planArena(Plan &plan) {
  auto getBuffers = [](Node &node) {
    SmallVector<Buffer *> buffers;
    for (View *view : llvm::concat<View *>(node.getReads(), node.getWrites()))
      if (view->buffer->kind == Buffer::Arena)
        buffers.push_back(view->buffer);
    return buffers;
  };
  DenseMap<Buffer *, Node *> lastUser;
  for (std::unique_ptr<Node> &node : plan.nodes)
    for (Buffer *buffer : getBuffers(*node))
      lastUser[buffer] = node.get();

  auto getRoom = [](const Buffer *buffer) {
    return roundUp(buffer->getBytes() + 1, cacheLineBytes);
  };
  Gaps gaps;
  for (std::unique_ptr<Node> &node : plan.nodes) {
    SmallVector<Buffer *> buffers = getBuffers(*node);
    for (Buffer *buffer : buffers) {
      if (buffer->place >= 0)
        continue;
      buffer->place = gaps.take(getRoom(buffer));
      plan.arenaBytes =
          std::max(plan.arenaBytes, buffer->place + getRoom(buffer));
    }
    // A node may use a buffer twice.
    for (Buffer *buffer : buffers)
      if (lastUser.lookup(buffer) == node.get() && lastUser.erase(buffer))
        gaps.release(buffer->place, getRoom(buffer));
  }
}

} // namespace mlir::nn::cpu
