//===- Ops.cpp - Reads and creates StableHLO's ops by name ----------------===//

#include "Hosts/StableHLO/Ops.h"

#include "Hosts/Common/Constants.h"
#include "Support/Shapes.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

StringRef hlo::getName(Operation *op) { return op->getName().stripDialect(); }

bool hlo::hasSignature(Operation *op, unsigned operands) {
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !tensor.getEncoding();
  };
  return op->getNumOperands() == operands && op->getNumResults() == 1 &&
         llvm::all_of(op->getOperandTypes(), isPlain) &&
         isPlain(op->getResult(0).getType());
}

Refusal hlo::refuseMalformed(Operation *op) {
  return Refusal("{op} has operands or attributes that are not understood", op);
}

std::optional<hlo::Ints> hlo::readInts(Operation *op, StringRef name) {
  // A splat could stand for any number of entries.
  constexpr int64_t mostEntries = 1 << 10;
  Attribute attribute = op->getAttr(name);
  Ints values;
  if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(attribute)) {
    llvm::append_range(values, array.asArrayRef());
  } else if (auto flags = dyn_cast_if_present<DenseBoolArrayAttr>(attribute)) {
    llvm::append_range(values, flags.asArrayRef());
  } else {
    auto dense = dyn_cast_if_present<DenseIntElementsAttr>(attribute);
    if (!dense || dense.getNumElements() > mostEntries)
      return std::nullopt;
    for (const APInt &value : dense)
      values.push_back(value.trySExtValue().value_or(INT64_MAX));
  }
  if (!llvm::all_of(values, llvm::isInt<32>))
    return std::nullopt;
  return values;
}

std::optional<hlo::Ints> hlo::readInts(Operation *op, StringRef name,
                                       size_t count,
                                       std::optional<int64_t> fallback) {
  if (fallback && !op->getAttr(name))
    return Ints(count, *fallback);
  std::optional<Ints> values = readInts(op, name);
  return values && values->size() == count ? values : std::nullopt;
}

std::optional<int64_t> hlo::readInt(Operation *op, StringRef name) {
  auto value = op->getAttrOfType<IntegerAttr>(name);
  return value ? value.getValue().trySExtValue() : std::nullopt;
}

bool hlo::areAxes(ArrayRef<int64_t> axes, size_t rank) {
  llvm::SmallBitVector seen(rank);
  for (int64_t axis : axes) {
    if (size_t(axis) >= rank || seen[axis])
      return false;
    seen.set(axis);
  }
  return true;
}

std::string hlo::printAttribute(Operation *op, StringRef name) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (Attribute attribute = op->getAttr(name))
    os << attribute;
  return text;
}

llvm::StringMap<hlo::Ints> hlo::readFields(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \t\r\n,=[]<>");
  llvm::StringMap<Ints> fields;
  Ints *field = nullptr;
  for (StringRef word : words) {
    if (int64_t number = 0; field && llvm::to_integer(word, number, 10)) {
      field->push_back(number);
      continue;
    }
    auto [entry, isNew] = fields.try_emplace(word);
    if (!isNew)
      return {};
    field = &entry->second;
  }
  return fields;
}

void hlo::setAttribute(Operation *op, StringRef name, Attribute value) {
  // An unregistered op cannot tell which attributes belong among its
  // properties.
  auto properties =
      op->isRegistered()
          ? nullptr
          : dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  if (!properties || op->getAttr(name))
    return op->setAttr(name, value);
  NamedAttrList extended(properties);
  extended.set(name, value);
  (void)op->setPropertiesFromAttribute(extended.getDictionary(op->getContext()),
                                       [&] { return op->emitError(); });
}

Value hlo::create(OpBuilder &builder, Location loc, StringRef name, Type type,
                  ValueRange operands, ArrayRef<NamedAttribute> attributes) {
  OperationState state(loc, ("stablehlo." + name).str(), operands, type);
  if (state.name.isRegistered() || attributes.empty())
    state.addAttributes(attributes);
  else
    state.propertiesAttr = builder.getDictionaryAttr(attributes);
  return builder.create(state)->getResult(0);
}

Value hlo::createConstant(OpBuilder &builder, Location loc,
                          ElementsAttr value) {
  return create(builder, loc, "constant", value.getType(), {},
                builder.getNamedAttr("value", value));
}

/// The sizes of `value`, as a tensor of one dimension.
static Value createShape(OpBuilder &builder, Location loc, Value value) {
  Type i32 = builder.getI32Type();
  SmallVector<Value> sizes;
  for (auto [axis, size] : llvm::enumerate(getShape(value))) {
    if (!ShapedType::isDynamic(size)) {
      sizes.push_back(hlo::createConstant(
          builder, loc, makeAttribute({1}, i32, double(size))));
      continue;
    }
    Value scalar = hlo::create(
        builder, loc, "get_dimension_size", RankedTensorType::get({}, i32),
        value,
        builder.getNamedAttr("dimension", builder.getI64IntegerAttr(axis)));
    sizes.push_back(hlo::create(builder, loc, "reshape",
                                RankedTensorType::get({1}, i32), scalar));
  }
  return hlo::create(
      builder, loc, "concatenate",
      RankedTensorType::get({int64_t(sizes.size())}, i32), sizes,
      builder.getNamedAttr("dimension", builder.getI64IntegerAttr(0)));
}

Value hlo::createBroadcast(OpBuilder &builder, Location loc, ElementsAttr value,
                           ArrayRef<int64_t> axes, Value like, Value shape) {
  auto type = cast<ShapedType>(like.getType());
  Value constant = createConstant(builder, loc, value);
  if (constant.getType() == type)
    return constant;
  NamedAttribute dimensions = builder.getNamedAttr(
      "broadcast_dimensions", builder.getDenseI64ArrayAttr(axes));
  if (type.hasStaticShape())
    return create(builder, loc, "broadcast_in_dim", type, constant, dimensions);
  return create(builder, loc, "dynamic_broadcast_in_dim", type,
                {constant, shape ? shape : createShape(builder, loc, like)},
                dimensions);
}
