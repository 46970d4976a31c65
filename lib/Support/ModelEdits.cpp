//===- ModelEdits.cpp - Changes to a model's inputs and outputs -----------===//

#include "Support/ModelEdits.h"

#include "Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// The shape that `count` values give an input of `type`.
static Outcome<RankedTensorType> fitShape(TensorType type, int64_t count,
                                          bool isList) {
  constexpr int64_t maxFilled = 1 << 24;
  if (!type.hasRank())
    return isList ? type.clone({count}) : type.clone(ArrayRef<int64_t>());
  SmallVector<int64_t> shape(type.getShape());
  uint64_t known = 1;
  for (int64_t size : shape)
    if (ShapedType::isStatic(size))
      known = llvm::SaturatingMultiply<uint64_t>(known, size);
  if (known > maxFilled)
    return Refusal("it has more than 2^24 elements");
  int64_t open = type.getNumDynamicDims(), part = known;
  if (open == 0 && count != 1 && count != part)
    return Refusal("it has " + Twine(part) + " elements");
  if (open > 0 && (part == 0 || count % part != 0))
    return Refusal("its elements are a multiple of " + Twine(part));
  if (open > 1 && count != part)
    return Refusal("the values do not tell its dynamic sizes");
  if (open > 0)
    llvm::replace(shape, ShapedType::kDynamic, count / part);
  return type.clone(shape);
}

/// Fails on a number that the tensor's elements cannot hold.
static bool setElement(Tensor &tensor, int64_t index, StringRef text) {
  Type type = tensor.getElementType();
  if (isa<FloatType>(type)) {
    double value = 0;
    if (text.getAsDouble(value) ||
        (std::isfinite(value) && !std::isfinite(roundTo(type, value))))
      return false;
    tensor.setDouble(index, value);
    return true;
  }
  if (type.isInteger(1) && (text == "true" || text == "false"))
    text = text == "true" ? "1" : "0";
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  int64_t value = 0;
  uint64_t magnitude = 0;
  bool fits =
      type.isUnsignedInteger() || bits == 1
          ? !text.getAsInteger(10, magnitude) && llvm::isUIntN(bits, magnitude)
          : !text.getAsInteger(10, value) && llvm::isIntN(bits, value);
  tensor.setInt(index, value | int64_t(magnitude));
  return fits;
}

static Outcome<Tensor> parseValues(StringRef text, Type declared) {
  auto type = dyn_cast<TensorType>(declared);
  if (!type || !Tensor::supportsElementType(type.getElementType()))
    return Refusal("it is not a tensor of numbers");
  bool hasBrackets = text.starts_with("[") && text.ends_with("]");
  if (hasBrackets)
    text = text.drop_front().drop_back();
  SmallVector<StringRef> words;
  if (!hasBrackets || !text.empty())
    text.split(words, ',');
  Outcome<RankedTensorType> fitted =
      fitShape(type, words.size(), hasBrackets || words.size() > 1);
  if (!fitted)
    return fitted.getRefusal();
  Tensor tensor = Tensor::allocate(*fitted);
  for (int64_t index : llvm::seq(tensor.getNumElements())) {
    StringRef word = words[words.size() == 1 ? 0 : index].trim();
    if (setElement(tensor, index, word))
      continue;
    std::string element;
    llvm::raw_string_ostream(element) << type.getElementType();
    return Refusal("its type, " + element + ", cannot hold '" + word + "'");
  }
  return tensor;
}

Outcome<std::vector<ModelEdits::InputValue>>
ModelEdits::parseInputValues(ArrayRef<std::string> names,
                             ArrayRef<Type> types) const {
  std::vector<InputValue> values;
  for (StringRef given : inputValues) {
    if (!given.contains('='))
      return Refusal("--input-value takes a name and numbers, as in sr=16000 "
                     "or scales=0.5,1, but got '" +
                     given + "'");
    auto [name, text] = given.rsplit('=');
    size_t input = llvm::find(names, name) - names.begin();
    if (input == names.size())
      return Refusal("--input-value names '" + name + "', but the inputs are " +
                     quoteNames(names));
    if (llvm::any_of(values, [&](auto &old) { return old.input == input; }))
      return Refusal("--input-value names '" + name + "' twice");
    Outcome<Tensor> value = parseValues(text, types[input]);
    if (!value)
      return Refusal("--input-value gives '" + text + "' for '" + name +
                     "', but " + value.getRefusal().reason);
    values.push_back({input, *value});
  }
  return values;
}

/// Lists `names`, or of many those most like `wanted`.
static std::string offerNames(StringRef wanted, ArrayRef<std::string> names) {
  constexpr size_t shown = 30;
  if (names.size() <= shown)
    return "the tensors are " + quoteNames(names);
  std::vector<std::pair<unsigned, std::string>> ranked;
  for (const std::string &name : names)
    ranked.emplace_back(StringRef(name).contains_insensitive(wanted)
                            ? 0
                            : wanted.take_back(100).edit_distance(
                                  StringRef(name).take_back(100)),
                        name);
  llvm::sort(ranked);
  ranked.resize(shown);
  return "of the " + std::to_string(names.size()) +
         " tensors, the most similar are " +
         quoteNames(llvm::to_vector(llvm::make_second_range(ranked)));
}

Outcome<std::vector<size_t>>
ModelEdits::findOutputs(ArrayRef<std::string> names) const {
  llvm::StringMap<size_t> places;
  for (auto [place, name] : llvm::enumerate(names))
    places.try_emplace(name, place);
  std::vector<size_t> found;
  std::vector<bool> isFound(names.size());
  for (StringRef given : outputs) {
    SmallVector<StringRef> parts;
    given.split(parts, ',', places.contains(given) ? 0 : -1);
    for (StringRef name : parts) {
      auto place = places.find(name);
      if (place == places.end())
        return Refusal("--outputs names '" + name + "', but " +
                       offerNames(name, names));
      if (isFound[place->second])
        return Refusal("--outputs names '" + name + "' twice");
      isFound[place->second] = true;
      found.push_back(place->second);
    }
  }
  return found;
}
