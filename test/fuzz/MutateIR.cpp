//===- MutateIR.cpp - Changes one thing in MLIR text ----------------------===//
//
// Changes to the text exercise the parsers. The text spells each type at every
// use, so few of those reach a verifier, and the others change the parsed IR.
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn::fuzz;

namespace {
class IRMutator {
public:
  IRMutator(func::FuncOp function, Dice &dice)
      : function(function), dice(dice), builder(function.getContext()) {
    function.getBody().walk([&](Operation *op) { ops.push_back(op); });
  }
  void mutate();

private:
  Value pickValueBefore(Operation *op);
  Type changeType(Type type);
  Attribute changeAttribute(Attribute attribute);
  Attribute makeConstant(Type type);
  void changeSetting(Operation *op);
  void changeResult(Operation *op);
  void changeOperands(Operation *op);
  void changeName(Operation *op);
  void openSizes();

  func::FuncOp function;
  Dice &dice;
  OpBuilder builder;
  std::vector<Operation *> ops;
};
} // namespace

Value IRMutator::pickValueBefore(Operation *op) {
  SmallVector<Value> values(op->getBlock()->getArguments());
  for (Operation *other = op; (other = other->getPrevNode());)
    llvm::append_range(values, other->getResults());
  return values.empty() ? nullptr : dice.pick(values);
}

Type IRMutator::changeType(Type type) {
  Type elements[] = {builder.getF32Type(),
                     builder.getF16Type(),
                     builder.getBF16Type(),
                     builder.getF64Type(),
                     builder.getI1Type(),
                     builder.getI64Type(),
                     builder.getIndexType(),
                     builder.getIntegerType(8, false),
                     builder.getType<Float8E5M2Type>(),
                     builder.getIntegerType(128)};
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return RankedTensorType::get({}, dice.pick(elements));
  if (dice.oneIn(5))
    return tensor.clone(dice.pick(elements));
  if (dice.oneIn(12))
    return UnrankedTensorType::get(tensor.getElementType());
  SmallVector<int64_t> shape(tensor.getShape());
  if (shape.empty() || dice.oneIn(8)) {
    shape.insert(shape.begin() + dice.below(shape.size() + 1), 1);
  } else if (dice.oneIn(8)) {
    shape.erase(shape.begin() + dice.below(shape.size()));
  } else {
    int64_t &size = shape[dice.below(shape.size())];
    size = dice.changeInteger(size);
    size = size < 0 ? ShapedType::kDynamic : size;
  }
  return tensor.clone(shape);
}

/// A splat of `type`, or null if it can have none.
Attribute IRMutator::makeConstant(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return nullptr;
  return DenseElementsAttr::get(
      tensor, changeAttribute(builder.getZeroAttr(tensor.getElementType())));
}

Attribute IRMutator::changeAttribute(Attribute attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return FloatAttr::get(real.getType(), dice.pickFloat());
  if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    const APInt &old = integer.getValue();
    APInt value(64, dice.changeInteger(old.getLimitedValue()));
    return IntegerAttr::get(integer.getType(),
                            value.sextOrTrunc(old.getBitWidth()));
  }
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
    SmallVector<int64_t> values(array.asArrayRef());
    if (values.empty() || dice.oneIn(8))
      values.push_back(1);
    int64_t &value = values[dice.below(values.size())];
    value = dice.changeInteger(value);
    values.pop_back_n(dice.oneIn(8));
    return builder.getDenseI64ArrayAttr(values);
  }
  if (auto dense = dyn_cast<DenseFPElementsAttr>(attribute);
      dense && !dense.isSplat() && !dense.empty()) {
    SmallVector<Attribute> values(dense.getValues<Attribute>());
    Attribute &value = values[dice.below(values.size())];
    value = changeAttribute(value);
    return DenseElementsAttr::get(dense.getType(), values);
  }
  auto elements = dyn_cast<ElementsAttr>(attribute);
  Attribute splat = elements ? makeConstant(elements.getType()) : nullptr;
  return splat ? splat : attribute;
}

/// Changes or drops a setting of `op`, or gives it one of another op.
void IRMutator::changeSetting(Operation *op) {
  Operation *source = dice.oneIn(4) ? dice.pick(ops) : op;
  ArrayRef<NamedAttribute> settings = source->getAttrDictionary().getValue();
  if (settings.empty())
    return;
  NamedAttribute setting = dice.pick(settings);
  if (dice.oneIn(8))
    op->setAttrs(llvm::filter_to_vector(
        op->getAttrDictionary(),
        [&](NamedAttribute other) { return other != setting; }));
  else
    op->setAttr(setting.getName(), changeAttribute(setting.getValue()));
}

void IRMutator::changeResult(Operation *op) {
  Value value = op->getNumResults() ? op->getResult(0) : pickValueBefore(op);
  if (!value)
    return;
  value.setType(changeType(value.getType()));
  if (op->hasTrait<OpTrait::ConstantLike>())
    if (Attribute splat = makeConstant(value.getType()))
      op->setAttr("value", splat);
}

void IRMutator::changeOperands(Operation *op) {
  Value value = pickValueBefore(op);
  if (!value)
    return;
  if (op->getNumOperands() == 0 || dice.oneIn(6))
    op->insertOperands(op->getNumOperands(), value);
  else if (dice.oneIn(6))
    op->eraseOperand(op->getNumOperands() - 1);
  else
    op->setOperand(dice.below(op->getNumOperands()), value);
}

void IRMutator::changeName(Operation *op) {
  ArrayRef<RegisteredOperationName> names =
      op->getContext()->getRegisteredOperationsByDialect(
          op->getName().getDialectNamespace());
  if (names.empty() || op->getNumRegions() || op->getNumResults() == 0)
    return;
  builder.setInsertionPoint(op);
  op->replaceAllUsesWith(
      builder.create(op->getLoc(), dice.pick(names).getIdentifier(),
                     op->getOperands(), op->getResultTypes()));
  op->erase();
}

/// With open sizes, more of the other changes give valid IR.
void IRMutator::openSizes() {
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (auto type = dyn_cast<RankedTensorType>(result.getType());
          type && op->getNumOperands() > 0)
        result.setType(type.clone(
            SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic)));
}

void IRMutator::mutate() {
  if (ops.empty())
    return;
  Operation *op = dice.pick(ops);
  size_t choice = dice.below(20);
  if (choice < 7)
    changeSetting(op);
  else if (choice < 12)
    changeResult(op);
  else if (choice < 17)
    changeOperands(op);
  else if (choice < 19)
    changeName(op);
  else
    openSizes();
  Block &body = function.front();
  if (!body.empty())
    function.setFunctionType(builder.getFunctionType(
        body.getArgumentTypes(), body.back().getOperandTypes()));
}

static std::string mutateIR(const std::string &text, Dice &dice) {
  Session session;
  ParserConfig config(&session.context, /*verifyAfterParse=*/false);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, config);
  if (!module || module->getBodyRegion().empty())
    return "";
  auto functions = llvm::to_vector(module->getOps<func::FuncOp>());
  if (functions.empty())
    return "";
  do
    IRMutator(dice.pick(functions), dice).mutate();
  while (dice.oneIn(3));
  std::string mutant;
  llvm::raw_string_ostream os(mutant);
  module->print(os, OpPrintingFlags().printGenericOpForm());
  return mutant;
}

/// Replaces a word by another of the text, or a number by an awkward one.
static std::string mutateWord(StringRef text, Dice &dice) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \n,:=()[]<>{}\"");
  if (words.empty())
    return "";
  StringRef word = dice.pick(words);
  int64_t number = 0;
  std::string replacement = word.getAsInteger(10, number)
                                ? dice.pick(words).str()
                                : std::to_string(dice.changeInteger(number));
  return text.str().replace(word.data() - text.data(), word.size(),
                            replacement);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  Dice dice(seed);
  std::string text(asText(data, size)), mutant;
  // The parsers of hosts' ops are MLIR's, and some of them crash on a typo.
  bool hasHostOps =
      StringRef(text).contains("linalg.") || StringRef(text).contains("tosa.");
  if (hasHostOps || !dice.oneIn(4))
    mutant = mutateIR(text, dice);
  else if (dice.oneIn(2))
    mutant = mutateWord(text, dice);
  if (hasHostOps && (mutant.empty() || mutant.size() > maxSize))
    return size;
  return finishMutation(mutant, data, size, maxSize);
}
