//===- Fuse.cpp - Moves elementwise work into its neighbours --------------===//
//
// A map is pushed into the epilogues of the nodes that write its input, or
// pulled into the nodes that read its output. Both remove a pass over memory.
//
// Throughout, all writers of a buffer run before all of its readers.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Plan/Plan.h"
#include "Codegen/Plan/Uses.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::nn::cpu {

/// Beyond this, the registers that a formula spills cost more than a pass.
constexpr size_t maxFusedTerms = 96;

static bool loads(const Term &term, Buffer *buffer) {
  return term.kind == Term::Load && term.view.buffer == buffer;
}

/// `formula`, whose loops are those of `from`, over the loops of `view`.
static std::optional<Formula> moveFormula(Formula formula, const View &from,
                                          const View &view) {
  for (View *to : formula.getLoopViews()) {
    std::optional<View> moved = translate(view, from, *to);
    if (!moved)
      return std::nullopt;
    *to = *moved;
  }
  return formula;
}

/// Whether vectors along the last loop are loaded and stored whole.
static bool suitsVectors(const Formula &formula) {
  return llvm::all_of(formula.getLoopViews(), [](const View *view) {
    return !view->buffer || view->buffer->kind == Buffer::Constant ||
           view->strides.back() == 0 || view->strides.back() == 1;
  });
}

static bool isTiled(const Node &node) {
  return node.kind == Node::Contraction || node.kind == Node::Window;
}

static bool isMovable(const Node &node) {
  return node.kind == Node::Map && !node.output.stores.empty() &&
         llvm::none_of(node.output.stores, [](const Formula::Store &store) {
           return store.view.buffer->overwritten;
         });
}

namespace {
class Fuser {
public:
  explicit Fuser(Plan &plan) : plan(plan), uses(plan) {
    for (auto [i, node] : llvm::enumerate(plan.nodes))
      times[node.get()] = i;
  }

  void run() {
    pushAll(/*shared=*/false);
    for (std::unique_ptr<Node> &node : llvm::reverse(plan.nodes))
      pull(*node);
    pushAll(/*shared=*/false);
    pushAll(/*shared=*/true);
    llvm::sort(plan.nodes, [&](const auto &a, const auto &b) {
      return times.lookup(a.get()) < times.lookup(b.get());
    });
    plan.removeDeadNodes();
  }

private:
  void pushAll(bool shared);
  Uses::Nodes push(Node &map, bool shared);
  bool pushInto(Node &map, const View &from, bool shared);
  std::optional<int64_t> findTime(Node &writer, Node &map, Buffer *buffer);
  void pull(Node &map);

  int64_t getReadyTime(Buffer *buffer) const {
    int64_t time = -1;
    for (Node *writer : uses.getWriters(buffer))
      time = std::max(time, times.lookup(writer));
    return time;
  }

  Plan &plan;
  Uses uses;
  /// Nodes that share a time do not depend on each other.
  DenseMap<Node *, int64_t> times;
};
} // namespace

/// When `writer` can run with `map` as its epilogue: at its own time if the
/// map's other inputs are ready by then, or else at the map's time.
std::optional<int64_t> Fuser::findTime(Node &writer, Node &map,
                                       Buffer *buffer) {
  if (llvm::all_of(map.getReads(), [&](View *view) {
        return view->buffer == buffer ||
               getReadyTime(view->buffer) < times.lookup(&writer);
      }))
    return times.lookup(&writer);
  for (View *view : writer.getWrites())
    for (Node *reader : uses.getReaders(view->buffer))
      if (times.lookup(reader) <= times.lookup(&map) &&
          (reader != &map || view->buffer != buffer))
        return std::nullopt;
  return times.lookup(&map);
}

/// The epilogue of `writer` followed by `map`, which reads `from`.
static std::optional<Formula> appendEpilogue(const Node &writer,
                                             const Node &map, const View &from,
                                             bool keepStore) {
  Formula fused = writer.output;
  if (writer.kind == Node::Opaque ||
      fused.terms.size() + map.output.terms.size() > maxFusedTerms)
    return std::nullopt;
  fused.stores.clear();
  for (const Formula::Store &store : writer.output.stores) {
    if (store.view.buffer->overwritten)
      return std::nullopt;
    if (store.view.buffer != from.buffer || keepStore)
      fused.stores.push_back(store);
    if (store.view.buffer != from.buffer)
      continue;
    std::optional<Formula> moved = moveFormula(map.output, from, store.view);
    if (!moved || (isTiled(writer) && !suitsVectors(*moved)))
      return std::nullopt;
    SmallVector<int> positions = fused.append(*moved, [&](const Term &term) {
      return loads(term, from.buffer) ? std::optional(store.term)
                                      : std::nullopt;
    });
    for (const Formula::Store &added : moved->stores)
      fused.stores.push_back({positions[added.term], added.view});
  }
  return fused;
}

bool Fuser::pushInto(Node &map, const View &from, bool shared) {
  Buffer *buffer = from.buffer;
  Uses::Nodes writers = uses.getWriters(buffer);
  bool onlyReader = uses.getReaders(buffer).size() == 1;
  // A copy of a shared buffer is better left to `elideCopies`.
  if (!onlyReader && (!shared || writers.size() != 1 || map.output.isCopy()))
    return false;
  for (const Term &term : map.output.terms)
    if (term.view.buffer == buffer &&
        !(loads(term, buffer) && term.view == from))
      return false;

  SmallVector<std::pair<Formula, int64_t>, 1> changes;
  for (Node *writer : writers) {
    std::optional<int64_t> time = findTime(*writer, map, buffer);
    std::optional<Formula> fused =
        time ? appendEpilogue(*writer, map, from, !onlyReader) : std::nullopt;
    if (!fused)
      return false;
    changes.emplace_back(std::move(*fused), *time);
  }
  uses.erase(map);
  for (auto [writer, change] : llvm::zip(writers, changes)) {
    uses.remove(*writer);
    std::tie(writer->output, times[writer]) = std::move(change);
    uses.add(*writer);
  }
  return true;
}

/// Returns the nodes that took `map` in. With `shared`, they may keep storing
/// their old result for other readers.
Uses::Nodes Fuser::push(Node &map, bool shared) {
  if (!isMovable(map))
    return {};
  SmallVector<View> inputs;
  for (const Term &term : map.output.terms)
    if (term.kind == Term::Load && getReadyTime(term.view.buffer) >= 0)
      inputs.push_back(term.view);
  llvm::sort(inputs, [&](const View &a, const View &b) {
    return getReadyTime(a.buffer) > getReadyTime(b.buffer);
  });
  for (const View &input : inputs) {
    Uses::Nodes writers = uses.getWriters(input.buffer);
    if (pushInto(map, input, shared))
      return writers;
  }
  return {};
}

void Fuser::pushAll(bool shared) {
  for (std::unique_ptr<Node> &node : plan.nodes) {
    // A map that takes in another may have become its input's only reader.
    SmallVector<Node *> worklist = {node.get()};
    while (!worklist.empty())
      llvm::append_range(worklist, push(*worklist.pop_back_val(), shared));
  }
}

/// Replaces the loads of `map`'s result in `formula` by `map`'s own terms.
static bool inlineMap(const Node &map, Formula &formula, bool needsVectors) {
  const Formula::Store &store = map.output.stores[0];
  Formula fused;
  bool possible = true;
  SmallVector<int> positions =
      fused.append(formula, [&](const Term &term) -> std::optional<int> {
        if (!loads(term, store.view.buffer))
          return std::nullopt;
        std::optional<Formula> moved =
            moveFormula(map.output, store.view, term.view);
        possible &= moved && (!needsVectors || suitsVectors(*moved));
        if (!possible)
          return std::nullopt;
        return fused.append(*moved)[store.term];
      });
  formula.terms = std::move(fused.terms);
  for (int &result : formula.results)
    result = positions[result];
  for (Formula::Store &own : formula.stores)
    own.term = positions[own.term];
  return possible && formula.terms.size() <= maxFusedTerms;
}

void Fuser::pull(Node &map) {
  if (!isMovable(map) || map.output.stores.size() != 1)
    return;
  Buffer *buffer = map.output.stores[0].view.buffer;
  if (buffer->kind != Buffer::Arena || uses.getWriters(buffer).size() != 1)
    return;
  Uses::Nodes readers = uses.getReaders(buffer);
  // No element may be computed twice.
  int64_t elements = 0;
  for (Node *reader : readers)
    for (View *view : reader->getReads())
      elements += view->buffer == buffer ? view->getNumElements() : 0;
  if (elements > product(map.shape))
    return;

  std::vector<Node> changed;
  for (Node *reader : readers) {
    Node &node = changed.emplace_back(*reader);
    bool hasPrologue =
        node.kind == Node::Reduce || (node.kind == Node::Contraction &&
                                      node.isPointwise() && node.groups == 1);
    if (!inlineMap(map, node.output, isTiled(node)) ||
        (hasPrologue && !inlineMap(map, node.input, isTiled(node))) ||
        llvm::any_of(node.getReads(),
                     [&](View *view) { return view->buffer == buffer; }))
      return;
  }
  uses.erase(map);
  for (auto [reader, node] : llvm::zip(readers, changed)) {
    uses.remove(*reader);
    *reader = std::move(node);
    uses.add(*reader);
  }
}

void fuseNodes(Plan &plan) { Fuser(plan).run(); }

} // namespace mlir::nn::cpu
