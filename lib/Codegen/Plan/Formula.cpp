//===- Formula.cpp - Scalar work at each point of a loop nest -------------===//

#include "Codegen/Plan/Formula.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <limits>
#include <utility>

namespace mlir::nn::cpu {

bool Term::operator==(const Term &other) const {
  return kind == other.kind && type == other.type && name == other.name &&
         operands == other.operands && attribute == other.attribute &&
         number == other.number && view == other.view;
}

Formula Formula::getLoad(const View &view) {
  Formula formula;
  formula.results.push_back(formula.add({Term::Load, view.buffer->type, view}));
  return formula;
}

int Formula::add(const Term &term) {
  auto found = llvm::find(terms, term);
  if (found != terms.end())
    return found - terms.begin();
  terms.push_back(term);
  return terms.size() - 1;
}

int Formula::addLoad(const View &view) {
  const Buffer &buffer = *view.buffer;
  if (buffer.kind != Buffer::Constant || buffer.size != 1)
    return add({Term::Load, buffer.type, view});
  if (isa<FloatType>(buffer.type))
    return addConstant(FloatAttr::get(buffer.type, buffer.data.getDouble(0)));
  unsigned width = buffer.type.isIndex() ? IndexType::kInternalStorageBitWidth
                                         : buffer.type.getIntOrFloatBitWidth();
  APInt bits = APInt(64, buffer.data.getInt(0)).trunc(width);
  return addConstant(IntegerAttr::get(buffer.type, bits));
}

int Formula::addConstant(TypedAttr value) {
  return add({Term::Constant, value.getType(), {}, {}, value});
}

int Formula::addAccumulator(Type type, int number) {
  return add({Term::Accumulator, type, {}, {}, {}, {}, number});
}

int Formula::addApply(StringRef name, Type type, ArrayRef<int> operands,
                      DictionaryAttr attributes) {
  return add(
      {Term::Apply, type, {}, SmallVector<int, 3>(operands), attributes, name});
}

SmallVector<int>
Formula::append(const Formula &other,
                function_ref<std::optional<int>(const Term &)> replace) {
  SmallVector<int> positions;
  for (Term term : other.terms) {
    for (int &operand : term.operands)
      operand = positions[operand];
    std::optional<int> replacement = replace ? replace(term) : std::nullopt;
    positions.push_back(replacement ? *replacement : add(term));
  }
  return positions;
}

void Formula::prune() {
  SmallVector<int *> roots(llvm::make_pointer_range(results));
  for (Store &store : stores)
    roots.push_back(&store.term);
  SmallVector<bool> needed(terms.size(), false);
  for (int *root : roots)
    needed[*root] = true;
  for (size_t i = terms.size(); i-- > 0;)
    for (int operand : terms[i].operands)
      needed[operand] |= needed[i];

  std::vector<Term> old = std::exchange(terms, {});
  SmallVector<int> positions;
  for (auto [term, keep] : llvm::zip(old, needed)) {
    for (int &operand : term.operands)
      operand = positions[operand];
    positions.push_back(terms.size());
    if (keep)
      terms.push_back(std::move(term));
  }
  for (int *root : roots)
    *root = positions[*root];
}

const View *Formula::getPlainLoad() const {
  bool plain = terms.size() == 1 && terms[0].kind == Term::Load;
  return plain ? &terms[0].view : nullptr;
}

bool Formula::isCopy() const { return getPlainLoad() && stores.size() == 1; }

int64_t Formula::countApplies() const {
  return llvm::count_if(
      terms, [](const Term &term) { return term.kind == Term::Apply; });
}

SmallVector<View *> Formula::getLoopViews() {
  SmallVector<View *> views;
  for (Store &store : stores)
    views.push_back(&store.view);
  for (Term &term : terms)
    if (term.followsLoops())
      views.push_back(&term.view);
  return views;
}

SmallVector<const View *> Formula::getLoopViews() const {
  return llvm::to_vector_of<const View *>(
      const_cast<Formula *>(this)->getLoopViews());
}

TypedAttr getIdentity(StringRef name, Type type) {
  if (!isa<FloatType>(type))
    return name == "arith.addi" ? IntegerAttr::get(type, 0) : TypedAttr();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  auto value = llvm::StringSwitch<std::optional<double>>(name)
                   .Case("arith.addf", 0.0)
                   .Case("arith.mulf", 1.0)
                   .Case("arith.maximumf", -infinity)
                   .Case("arith.minimumf", infinity)
                   .Cases({"arith.maxnumf", "arith.minnumf"},
                          std::numeric_limits<double>::quiet_NaN())
                   .Default(std::nullopt);
  return value ? FloatAttr::get(type, *value) : TypedAttr();
}

std::optional<int> getReducedTerm(const Formula &formula) {
  if (formula.results.size() != 1)
    return std::nullopt;
  const Term &root = formula.terms[formula.results[0]];
  if (root.kind != Term::Apply || !getIdentity(root.name, root.type))
    return std::nullopt;
  auto isAccumulator = [&](int term) {
    return formula.terms[term].kind == Term::Accumulator;
  };
  int64_t uses = 0;
  for (const Term &term : formula.terms)
    uses += llvm::count_if(term.operands, isAccumulator);
  if (uses != 1 || llvm::none_of(root.operands, isAccumulator))
    return std::nullopt;
  return root.operands[isAccumulator(root.operands[0]) ? 1 : 0];
}

} // namespace mlir::nn::cpu
