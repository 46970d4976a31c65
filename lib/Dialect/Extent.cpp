//===- Extent.cpp - Sizes and conditions in formulas ----------------------===//

#include "Dialect/ShapeRules.h"
#include "Dialect/SizeAnalysis.h"
#include "Dialect/Term.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nn;

static Term getOnlyElement(TermBuilder &owner, Term tensor) {
  if (tensor && (!tensor.isStatic() || multiplySizes(tensor.getShape()) != 1))
    return owner.fail(describeTensor(tensor.getValue()) + " is not one number");
  SmallVector<Term> elements = owner.getElements(tensor);
  return elements.empty() ? Term() : elements[0];
}

//===----------------------------------------------------------------------===//
// Condition
//===----------------------------------------------------------------------===//

Condition::Condition(Term scalar) {
  if (!scalar)
    return;
  TermBuilder &owner = *scalar.owner;
  term = getOnlyElement(owner, scalar);
  if (!term)
    return;
  if (std::optional<int64_t> truth =
          owner.getAnalysis().getScalar(term.getValue()).value.getConstant()) {
    known = *truth != 0;
    term = {};
  }
}

Condition Condition::operator!() const {
  return known ? Condition(!*known)
               : Condition(term.compare(Comparison::Equal, term.like(0)));
}

Condition Condition::operator&(Condition rhs) const {
  if (known || rhs.known)
    return is(false) || rhs.is(true) ? *this : rhs;
  return Condition(term.min(rhs.term));
}

Condition Condition::operator|(Condition rhs) const {
  if (known || rhs.known)
    return is(true) || rhs.is(false) ? *this : rhs;
  return Condition(term.max(rhs.term));
}

Extent Condition::select(Extent onTrue, Extent onFalse) const {
  if (known || onTrue.isSame(onFalse))
    return is(false) ? onFalse : onTrue;
  if (!term)
    return Extent(term);
  return Extent(
      term.select(term.owner->scalar(onTrue), term.owner->scalar(onFalse)));
}

//===----------------------------------------------------------------------===//
// Extent
//===----------------------------------------------------------------------===//

Extent::Extent(Term number) {
  if (!number)
    return;
  TermBuilder &owner = *number.owner;
  term = getOnlyElement(owner, number);
  if (term && !term.getElementType().isSignlessInteger(64))
    term = getOnlyElement(owner, term.cast(owner.builder.getI64Type()));
  if (term)
    known = owner.getAnalysis().getScalar(term.getValue()).value.getConstant();
  if (known)
    term = {};
}

std::pair<Term, Term> Extent::getTerms(Extent rhs) const {
  TermBuilder *owner = term ? term.owner : rhs.term.owner;
  if (!owner)
    return {};
  return {owner->scalar(*this), owner->scalar(rhs)};
}

bool Extent::isSame(Extent other) const {
  if (known || other.known || !term || !other.term)
    return known && known == other.known;
  SizeAnalysis &analysis = term.owner->getAnalysis();
  return analysis.getScalar(term.getValue()).value ==
         analysis.getScalar(other.term.getValue()).value;
}

// Constants saturate, so that a size past the limits stays so.

Extent Extent::operator+(Extent rhs) const {
  if (known && rhs.known)
    return llvm::checkedAdd(*known, *rhs.known)
        .value_or(*known < 0 ? -INT64_MAX : INT64_MAX);
  if (is(0) || rhs.is(0))
    return is(0) ? rhs : *this;
  auto [left, right] = getTerms(rhs);
  return Extent(left + right);
}

Extent Extent::operator-(Extent rhs) const {
  if (known && rhs.known)
    return llvm::checkedSub(*known, *rhs.known)
        .value_or(*known < 0 ? -INT64_MAX : INT64_MAX);
  if (rhs.is(0))
    return *this;
  auto [left, right] = getTerms(rhs);
  return Extent(left - right);
}

Extent Extent::operator*(Extent rhs) const {
  if (known && rhs.known)
    return llvm::checkedMul(*known, *rhs.known)
        .value_or((*known < 0) != (*rhs.known < 0) ? -INT64_MAX : INT64_MAX);
  if (is(1) || rhs.is(1))
    return is(1) ? rhs : *this;
  auto [left, right] = getTerms(rhs);
  return Extent(left * right);
}

Extent Extent::operator/(Extent rhs) const {
  if (rhs.is(1) || rhs.is(0) || rhs.is(-1))
    return *this * rhs;
  if (known && rhs.known)
    return *known / *rhs.known;
  auto [left, right] = getTerms(rhs);
  return Extent(left / right);
}

Extent Extent::operator%(Extent rhs) const {
  if (rhs.is(1) || rhs.is(0) || rhs.is(-1))
    return 0;
  if (known && rhs.known)
    return *known % *rhs.known;
  auto [left, right] = getTerms(rhs);
  return Extent(left.combine(BinaryKind::Rem, right));
}

Extent Extent::min(Extent rhs) const {
  if ((*this <= rhs).is(true))
    return *this;
  if ((rhs <= *this).is(true))
    return rhs;
  auto [left, right] = getTerms(rhs);
  return Extent(left.min(right));
}

Extent Extent::max(Extent rhs) const {
  if ((rhs <= *this).is(true))
    return *this;
  if ((*this <= rhs).is(true))
    return rhs;
  auto [left, right] = getTerms(rhs);
  return Extent(left.max(right));
}

std::optional<int64_t> Extent::getRatio(Extent divisor) const {
  auto read = [](Extent size) -> std::optional<Polynomial> {
    if (!size.term)
      return size.known;
    return size.term.owner->getAnalysis().getScalar(size.term.getValue()).value;
  };
  std::optional<Polynomial> whole = read(*this), part = read(divisor);
  if (!whole || !part || part->terms.empty())
    return std::nullopt;
  auto [product, coefficient] = *part->terms.rbegin();
  int64_t have = whole->terms.count(product) ? whole->terms.at(product) : 0;
  if (coefficient <= 0 || !(part->multiply(have / coefficient) == whole))
    return std::nullopt;
  return have / coefficient;
}

Condition Extent::equals(Extent rhs) const {
  if (known && rhs.known)
    return Condition(known == rhs.known);
  auto [left, right] = getTerms(rhs);
  return Condition(left.compare(Comparison::Equal, right));
}

Condition Extent::operator<(Extent rhs) const {
  if (known && rhs.known)
    return Condition(known < rhs.known);
  auto [left, right] = getTerms(rhs);
  return Condition(left < right);
}

Condition Extent::operator<=(Extent rhs) const {
  if (known && rhs.known)
    return Condition(known <= rhs.known);
  auto [left, right] = getTerms(rhs);
  return Condition(left.compare(Comparison::LessOrEqual, right));
}

Extent nn::multiplyExtents(ArrayRef<Extent> sizes) {
  Extent fixed = 1, open = 1;
  for (Extent size : sizes) {
    Extent &product = size.isStatic() ? fixed : open;
    product = product * size;
  }
  return open * fixed;
}

Ints nn::getStaticSizes(ArrayRef<Extent> sizes) {
  return llvm::map_to_vector(sizes,
                             [](Extent size) { return size.getStatic(); });
}
