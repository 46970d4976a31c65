//===- SizeAnalysis.cpp - Which dynamic sizes are equal -------------------===//
//
// No op needs a rule of its own here. Its `computeSizes` writes its formula
// into a scratch block, and that is read as a polynomial.
//
//===----------------------------------------------------------------------===//

#include "Dialect/SizeAnalysis.h"

#include "Support/NamedSizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::isScalarArithmetic(Operation *op) {
  return isa<AddOp, SubOp, MulOp, DivOp, NegOp, CastOp, CombineOp, CompareOp,
             SelectOp, ApplyOp, SqrtOp, ReciprocalOp>(op) &&
         llvm::none_of(op->getOperandTypes(),
                       [](Type type) {
                         return getElementTypeOrSelf(type).isUnsignedInteger();
                       }) &&
         !getElementTypeOrSelf(op->getResult(0)).isUnsignedInteger();
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Polynomial SizeAnalysis::makeSymbol(bool isNonNegative) {
  symbols.push_back({isNonNegative, {}});
  return Polynomial::ofSymbol(symbols.size() - 1);
}

Polynomial SizeAnalysis::orSymbol(const std::optional<Polynomial> &result) {
  return result ? *result : makeSymbol(false);
}

Polynomial SizeAnalysis::intern(Kind kind, SmallVector<Polynomial, 2> operands,
                                bool isNonNegative) {
  auto [entry, isNew] = interned.try_emplace({kind, std::move(operands)});
  if (isNew)
    entry->second = makeSymbol(isNonNegative);
  return entry->second;
}

bool SizeAnalysis::isNonNegative(
    const std::optional<Polynomial> &polynomial) const {
  return polynomial && llvm::all_of(polynomial->terms, [&](const auto &term) {
           return term.second > 0 &&
                  llvm::all_of(term.first, [&](unsigned symbol) {
                    return symbols[symbol].isNonNegative;
                  });
         });
}

Polynomial SizeAnalysis::pickExtreme(Kind kind, const Polynomial &lhs,
                                     const Polynomial &rhs) {
  bool isMax = kind == Kind::Max;
  if (isNonNegative(lhs.add(rhs, -1)))
    return isMax ? lhs : rhs;
  if (isNonNegative(rhs.add(lhs, -1)))
    return isMax ? rhs : lhs;
  int count = isNonNegative(lhs) + isNonNegative(rhs);
  return intern(kind, {std::min(lhs, rhs), std::max(lhs, rhs)}, count > !isMax);
}

Polynomial SizeAnalysis::divide(Kind kind, const Polynomial &lhs,
                                const Polynomial &rhs) {
  int64_t divisor = rhs.getConstant().value_or(0);
  if (std::optional<Polynomial> exact =
          divisor > 0 ? lhs.divide(divisor) : std::nullopt)
    return kind == Kind::Rem ? Polynomial() : *exact;
  bool isPlain = isNonNegative(lhs) && isNonNegative(rhs);
  if (kind == Kind::Div && isPlain && divisor > 0)
    kind = Kind::FloorDiv;
  return intern(kind, {lhs, rhs}, isPlain);
}

/// Broadcasting with a size once more changes nothing.
Polynomial SizeAnalysis::broadcast(const Polynomial &lhs,
                                   const Polynomial &rhs) {
  constexpr size_t maxMembers = 16;
  SmallVector<Polynomial, 2> members;
  for (const Polynomial &side : {lhs, rhs}) {
    std::optional<unsigned> symbol = side.getSymbol();
    if (symbol && !symbols[*symbol].members.empty())
      members.append(symbols[*symbol].members);
    else
      members.push_back(side);
  }
  llvm::sort(members);
  members.erase(llvm::unique(members), members.end());
  if (members.size() == 1)
    return members[0];
  Polynomial result = intern(Kind::Broadcast, members, true);
  if (members.size() <= maxMembers)
    symbols[*result.getSymbol()].members.assign(members);
  return result;
}

//===----------------------------------------------------------------------===//
// The sizes of tensors
//===----------------------------------------------------------------------===//

/// The maximum in `max(a, b) * min(min(a, b), 1)`, which is how
/// `getBroadcastSizes` writes the broadcast of a and b.
static arith::MaxSIOp matchBroadcast(Operation *op) {
  if (!isa<arith::MulIOp>(op))
    return nullptr;
  auto larger = op->getOperand(0).getDefiningOp<arith::MaxSIOp>();
  auto flag = op->getOperand(1).getDefiningOp<arith::MinSIOp>();
  if (!larger || !flag || !matchPattern(flag.getRhs(), m_One()))
    return nullptr;
  auto smaller = flag.getLhs().getDefiningOp<arith::MinSIOp>();
  return smaller && llvm::equal(smaller->getOperands(), larger->getOperands())
             ? larger
             : nullptr;
}

Polynomial SizeAnalysis::readFormula(Value index,
                                     DenseMap<Value, Polynomial> &known) {
  if (auto found = known.find(index); found != known.end())
    return found->second;
  if (APInt constant; matchPattern(index, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  Operation *op = index.getDefiningOp();
  if (!op || op->getNumOperands() != 2)
    return known[index] = makeSymbol(false);
  arith::MaxSIOp larger = matchBroadcast(op);
  Polynomial lhs = readFormula((larger ? larger : op)->getOperand(0), known),
             rhs = readFormula((larger ? larger : op)->getOperand(1), known),
             result;
  if (larger)
    result = broadcast(lhs, rhs);
  else if (isa<arith::AddIOp, arith::SubIOp>(op))
    result = orSymbol(lhs.add(rhs, isa<arith::AddIOp>(op) ? 1 : -1));
  else if (isa<arith::MulIOp>(op))
    result = orSymbol(lhs.multiply(rhs));
  else if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    result =
        pickExtreme(isa<arith::MinSIOp>(op) ? Kind::Min : Kind::Max, lhs, rhs);
  else if (isa<arith::FloorDivSIOp>(op))
    result = divide(Kind::FloorDiv, lhs, rhs);
  else if (int64_t by = rhs.getConstant().value_or(0);
           isa<arith::CeilDivSIOp>(op) && by > 0)
    result = lhs.divide(by)
                 ? *lhs.divide(by)
                 : divide(Kind::FloorDiv, orSymbol(lhs.add(by - 1)), rhs);
  else
    result = makeSymbol(false);
  return known[index] = result;
}

void SizeAnalysis::applyShapeRule(Operation *op) {
  Block scratch;
  ImplicitLocOpBuilder at(op->getLoc(), op->getContext());
  at.setInsertionPointToEnd(&scratch);
  std::map<Polynomial, Value> arguments;
  DenseMap<Value, Polynomial> known;
  auto toSize = [&](const Polynomial &polynomial) -> Size {
    if (std::optional<int64_t> constant = polynomial.getConstant())
      return std::clamp(*constant, -maxElements, maxElements);
    Value &argument = arguments[polynomial];
    if (!argument)
      argument = scratch.addArgument(at.getIndexType(), at.getLoc());
    known[argument] = polynomial;
    return {at, argument};
  };
  SmallVector<Sizes> operands;
  for (OpOperand &use : op->getOpOperands()) {
    Sizes &operand = operands.emplace_back();
    if (isSizeOperand(use))
      operand.push_back(toSize(getScalar(use.get()).value));
    for (int64_t axis :
         llvm::seq(cast<ShapedType>(use.get().getType()).getRank()))
      operand.push_back(toSize(getSize(use.get(), axis)));
  }
  ResultSizes results = cast<ShapeRuleOpInterface>(op).computeSizes(operands);
  for (auto [result, formulas] : llvm::zip(op->getResults(), results)) {
    SmallVector<Polynomial, 0> list;
    for (Size size : formulas)
      list.push_back(size.isUnknown() ? makeSymbol(true)
                                      : readFormula(size.getValue(at), known));
    if (!list.empty())
      sizes.try_emplace(result, std::move(list));
  }
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

bool SizeAnalysis::exceeds(const Scalar &lhs, const Scalar &rhs,
                           int64_t least) const {
  std::optional<int64_t> bound = rhs.value.getConstant();
  if (lhs.isNonNegative && bound && *bound <= -least)
    return true;
  std::optional<Polynomial> difference = lhs.value.add(rhs.value, -1);
  return difference && isNonNegative(difference->add(-least));
}

std::optional<bool> SizeAnalysis::compare(Comparison kind, const Scalar &lhs,
                                          const Scalar &rhs) const {
  if (kind == Comparison::Less || kind == Comparison::LessOrEqual) {
    bool isStrict = kind == Comparison::Less;
    if (exceeds(rhs, lhs, isStrict))
      return true;
    return exceeds(lhs, rhs, !isStrict) ? std::optional(false) : std::nullopt;
  }
  if (lhs.value == rhs.value)
    return kind == Comparison::Equal;
  if (exceeds(lhs, rhs, 1) || exceeds(rhs, lhs, 1))
    return kind == Comparison::NotEqual;
  return std::nullopt;
}

/// Narrower integers may wrap around where sizes do not.
static bool holdsSizes(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isSignlessInteger(64) || element.isSignlessInteger(32);
}

SizeAnalysis::Scalar SizeAnalysis::computeScalar(Operation *op) {
  if (auto size = dyn_cast<SizeOp>(op))
    return {getSize(size.getInput(), size.getAxis()), true, true};
  if (auto extract = dyn_cast<ExtractOp>(op)) {
    auto [list, isNew] = lists.try_emplace(extract.getInput());
    if (isNew)
      list->second = makeSymbol(false);
    return {intern(Kind::Element, {list->second, extract.getIndex()}, false),
            false, true, false, true};
  }

  auto x = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return getScalar(operand); });
  bool isFromSizes =
      llvm::any_of(x, [](const Scalar &s) { return s.isFromSizes; }) &&
      llvm::all_of(
          x, [](const Scalar &s) { return s.isFromSizes || s.isConstant; });
  bool allSigns =
      llvm::all_of(x, [](const Scalar &s) { return s.isNonNegative; });
  bool isArbitrary = isa<SelectOp>(op) || llvm::any_of(x, [](const Scalar &s) {
                       return s.isArbitrary;
                     });
  auto make = [&](const std::optional<Polynomial> &value, bool sign) {
    return Scalar{orSymbol(value), sign || isNonNegative(value), isFromSizes,
                  false, isArbitrary};
  };
  if (!holdsSizes(op->getOperands().back()))
    return make(std::nullopt, false);
  const Polynomial &lhs = x[0].value, &rhs = x.back().value;
  if (isa<AddOp>(op))
    return make(lhs.add(rhs), allSigns);
  if (isa<SubOp>(op))
    return make(lhs.add(rhs, -1), false);
  if (isa<MulOp>(op))
    return make(lhs.multiply(rhs), allSigns);
  if (isa<DivOp>(op))
    return make(divide(Kind::Div, lhs, rhs), allSigns);
  if (isa<NegOp>(op))
    return make(lhs.multiply(-1), false);
  if (auto combine = dyn_cast<CombineOp>(op)) {
    if (combine.getKind() == BinaryKind::Rem)
      return make(divide(Kind::Rem, lhs, rhs), allSigns);
    if (combine.getKind() == BinaryKind::Min)
      return make(pickExtreme(Kind::Min, lhs, rhs), allSigns);
    return make(pickExtreme(Kind::Max, lhs, rhs),
                x[0].isNonNegative || x[1].isNonNegative);
  }
  if (auto comparison = dyn_cast<CompareOp>(op))
    if (std::optional<bool> truth = compare(comparison.getKind(), x[0], x[1]))
      return make(Polynomial(*truth), true);
  if (isa<SelectOp>(op))
    return make(x[1].value == rhs ? std::optional(rhs) : std::nullopt,
                x[1].isNonNegative && x[2].isNonNegative);
  // Exporters keep shapes in i32, on the grounds that every size fits.
  if (isa<CastOp>(op) && holdsSizes(op->getResult(0)) &&
      (getElementTypeOrSelf(op->getResult(0)).isInteger(64) ||
       op->getOperand(0).getDefiningOp<SizeOp>()))
    return make(lhs, allSigns);
  return make(std::nullopt, false);
}

//===----------------------------------------------------------------------===//
// The search
//===----------------------------------------------------------------------===//

/// Whether there is more to know of `value` than its type says.
static bool isOpen(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && (type.getRank() == 0 || !type.hasStaticShape());
}

/// The op that `value` can be derived from, if any.
static Operation *getRuleFor(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return nullptr;
  bool hasRule = cast<ShapedType>(value.getType()).getRank() == 0
                     ? isa<SizeOp, ExtractOp>(op) || isScalarArithmetic(op)
                     : isa<ShapeRuleOpInterface, IdentityOp>(op);
  return hasRule ? op : nullptr;
}

/// Gives `value` new symbols, apart from what is constant or has a name.
void SizeAnalysis::assume(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  if (type.getRank() == 0) {
    Attribute attribute;
    Scalar scalar{makeSymbol(false)};
    scalar.isConstant = matchPattern(value, m_Constant(&attribute));
    scalar.isArbitrary = !scalar.isConstant;
    if (scalar.isConstant && type.getElementType().isSignlessInteger())
      if (Outcome<Tensor> data = Tensor::fromAttribute(attribute))
        scalar = {data->getInt(0), data->getInt(0) >= 0, false, true};
    scalars[value] = scalar;
    return;
  }
  ArrayAttr names;
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner = argument && argument.getOwner()->getParent() &&
                             argument.getOwner()->isEntryBlock()
                         ? argument.getOwner()->getParentOp()
                         : nullptr;
  if (auto function = dyn_cast_if_present<FunctionOpInterface>(owner))
    names = function.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(),
                                                 "onnx.dim_names");
  SmallVector<Polynomial, 0> list;
  for (int64_t axis : llvm::seq(type.getRank())) {
    list.push_back(makeSymbol(true));
    if (StringRef name = getSizeName(names, axis); !name.empty())
      list.back() = named.try_emplace({owner, name}, list.back()).first->second;
  }
  sizes[value] = std::move(list);
}

/// Graphs are too deep for recursion, so operands are resolved first.
void SizeAnalysis::resolve(Value root) {
  SmallVector<Value> stack{root};
  DenseSet<Value> entered;
  while (!stack.empty()) {
    Value value = stack.back();
    if (isKnown(value)) {
      stack.pop_back();
      continue;
    }
    Operation *op = getRuleFor(value);
    auto isMissing = [&](Value operand) {
      return isOpen(operand) && !isKnown(operand);
    };
    if (op && llvm::any_of(op->getOperands(), isMissing)) {
      if (int64_t(entered.size()) < searchLimit && entered.insert(value).second)
        llvm::append_range(
            stack, llvm::make_filter_range(op->getOperands(), isMissing));
      else
        assume(value);
      continue;
    }
    int64_t rank = cast<ShapedType>(value.getType()).getRank();
    if (op && rank == 0) {
      Scalar scalar = computeScalar(op);
      scalars[value] = scalar;
    } else if (isa_and_present<IdentityOp>(op)) {
      auto list = llvm::map_to_vector<0>(llvm::seq(rank), [&](int64_t axis) {
        return getSize(op->getOperand(0), axis);
      });
      sizes[value] = list;
    } else if (op) {
      applyShapeRule(op);
    }
    if (!isKnown(value))
      assume(value);
  }
}

Polynomial SizeAnalysis::getSize(Value tensor, int64_t axis) {
  int64_t size = cast<RankedTensorType>(tensor.getType()).getDimSize(axis);
  if (ShapedType::isStatic(size))
    return size;
  resolve(tensor);
  return sizes.at(tensor)[axis];
}

SizeAnalysis::Scalar SizeAnalysis::getScalar(Value tensor) {
  resolve(tensor);
  return scalars.at(tensor);
}

void SizeAnalysis::clear() { *this = SizeAnalysis(searchLimit); }
