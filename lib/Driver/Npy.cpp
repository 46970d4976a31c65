//===- Npy.cpp - NumPy's file format --------------------------------------===//
//
// A magic string, a version, the header's length, a Python dictionary such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }, and the data.
//
//===----------------------------------------------------------------------===//

#include "Driver/Npy.h"

#include "Dialect/ShapeRules.h"
#include "Reference/Kernels.h"
#include "Support/MappedFile.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::nn;

static constexpr llvm::StringLiteral magic = "\x93NUMPY";
static constexpr char nativeOrder =
    llvm::endianness::native == llvm::endianness::little ? '<' : '>';

/// The header from the value of `key` on. Empty if the key is missing.
static StringRef findValue(StringRef header, StringRef key) {
  for (char quote : {'\'', '"'}) {
    StringRef rest =
        header.split((Twine(quote) + key + Twine(quote)).str()).second.ltrim();
    if (rest.consume_front(":"))
      return rest.ltrim();
  }
  return "";
}

static Type parseElementType(StringRef code, MLIRContext &context) {
  Builder builder(&context);
  unsigned bytes = 0;
  if (code.size() != 2 || code.drop_front().getAsInteger(10, bytes) ||
      !llvm::isPowerOf2_32(bytes))
    return nullptr;
  if (code.front() == 'i')
    return builder.getIntegerType(8 * bytes);
  if (code.front() == 'u')
    return builder.getIntegerType(8 * bytes, /*isSigned=*/false);
  return llvm::StringSwitch<Type>(code)
      .Case("b1", builder.getI1Type())
      .Case("f2", builder.getF16Type())
      .Case("f4", builder.getF32Type())
      .Case("f8", builder.getF64Type())
      .Default(nullptr);
}

static Outcome<Shape> parseShape(StringRef text) {
  Refusal malformed("its header has no valid shape");
  if (!text.consume_front("("))
    return malformed;
  Shape shape;
  uint64_t elements = 1;
  for (text = text.ltrim(); !text.starts_with(")");
       text = text.ltrim(" \t\n")) {
    uint64_t size = 0;
    if (text.consumeInteger(10, size))
      return malformed;
    elements = llvm::SaturatingMultiply(elements, std::max<uint64_t>(size, 1));
    if (elements > maxElements || shape.size() == maxRank)
      return Refusal("its shape is too large");
    shape.push_back(size);
    text.consume_front("L"); // Python 2 wrote these.
    text = text.ltrim();
    if (!text.consume_front(",") && !text.starts_with(")"))
      return malformed;
  }
  return shape;
}

/// NumPy's name for a type that `parseElementType` does not know, or its code.
static std::string describeOtherType(StringRef descr) {
  StringRef code = descr.ltrim("<>|=");
  if (uint16_t bytes = 0; (code.starts_with("c") || code.starts_with("f")) &&
                          !code.drop_front().getAsInteger(10, bytes))
    return (code.front() == 'c' ? "complex" : "float") +
           std::to_string(8 * bytes);
  return code == "O" ? "object" : ("'" + descr.take_front(32) + "'").str();
}

/// Removes the header from `data`.
static Outcome<StringRef> takeHeader(StringRef &data) {
  if (data.starts_with("PK"))
    return Refusal("it is a zip archive, such as .npz, and not a .npy file");
  if (!data.consume_front(magic))
    return Refusal("it is not a .npy file");
  Refusal truncated("its header is cut short");
  if (data.size() < 6)
    return truncated;
  unsigned version = uint8_t(data[0]);
  if (version < 1 || version > 3)
    return Refusal("it has the unknown format version " + Twine(version));
  size_t length = version == 1
                      ? llvm::support::endian::read16le(data.data() + 2)
                      : llvm::support::endian::read32le(data.data() + 2);
  data = data.drop_front(version == 1 ? 4 : 6);
  if (data.size() < length)
    return truncated;
  StringRef header = data.take_front(length);
  data = data.drop_front(length);
  return header;
}

static Tensor copyElements(StringRef data, RankedTensorType type,
                           bool swapBytes) {
  Tensor tensor = Tensor::allocate(type);
  MutableArrayRef<char> bytes = tensor.getMutableBytes();
  llvm::copy(data.take_front(bytes.size()), bytes.begin());
  int64_t size = Tensor::getElementSize(type.getElementType());
  if (swapBytes)
    for (char *element = bytes.begin(); element != bytes.end(); element += size)
      std::reverse(element, element + size);
  if (type.getElementType().isInteger(1))
    for (char &byte : bytes)
      byte = byte != 0;
  return tensor;
}

Outcome<Tensor> nn::parseNpy(ArrayRef<char> bytes, MLIRContext &context) {
  StringRef data(bytes.data(), bytes.size());
  Outcome<StringRef> header = takeHeader(data);
  if (!header)
    return header.getRefusal();

  StringRef descr = findValue(*header, "descr");
  bool hasFields = descr.starts_with("[");
  if (!hasFields && !descr.consume_front("'") && !descr.consume_front("\""))
    return Refusal("its header names no plain element type");
  descr = descr.take_until(
      [](char c) { return c == '\'' || c == '"' || !llvm::isPrint(c); });
  Type element = parseElementType(descr.ltrim("<>|="), context);
  Outcome<Shape> shape = parseShape(findValue(*header, "shape"));
  if (!shape)
    return shape.getRefusal();
  if (!element)
    return Refusal("it holds " +
                   (hasFields ? "records" : describeOtherType(descr)) + " " +
                   formatShape(*shape) + ", whose type is not supported");
  StringRef order = findValue(*header, "fortran_order");
  bool isFortran = order.starts_with("True");
  if (!isFortran && !order.starts_with("False"))
    return Refusal("its header has no valid fortran_order");

  auto type = RankedTensorType::get(*shape, element);
  if (int64_t needed = *Tensor::getByteSize(type);
      int64_t(data.size()) < needed)
    return Refusal("it holds " + Twine(data.size()) + " bytes of data, but " +
                   describeTensorType(type) + " needs " + Twine(needed));
  bool swapBytes = descr.front() == (nativeOrder == '<' ? '>' : '<');
  if (!isFortran)
    return copyElements(data, type, swapBytes);
  return reference::transpose(
             copyElements(data, type.clone(Shape(llvm::reverse(*shape))),
                          swapBytes),
             Shape(llvm::reverse(llvm::seq(type.getRank()))))
      .expandSplat();
}

/// "float", "int", "uint" or "bool". NumPy's code is the first letter.
static StringRef getKindName(Type element) {
  return isa<FloatType>(element)       ? "float"
         : element.isInteger(1)        ? "bool"
         : element.isUnsignedInteger() ? "uint"
                                       : "int";
}

static std::string describeElementType(Type element) {
  std::string name = element.isBF16() ? "bfloat" : getKindName(element).str();
  if (!element.isInteger(1))
    name += std::to_string(8 * Tensor::getElementSize(element));
  return name;
}

Outcome<Tensor> nn::readNpy(StringRef path, StringRef name, Type expected) {
  Type element = getElementTypeOrSelf(expected);
  if (!isa<TensorType>(expected) || !Tensor::supportsElementType(element))
    return Refusal("input '" + name + "' is not a tensor of a supported type");
  auto ranked = dyn_cast<RankedTensorType>(expected);
  std::string wanted =
      "input '" + name.str() + "' is " +
      (ranked ? describeTensorType(ranked)
              : describeElementType(element) + " of any shape");
  llvm::ErrorOr<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file)
    return Refusal("cannot read '" + path + "': " + file.getError().message());
  Outcome<Tensor> tensor =
      parseNpy((*file)->getBytes(), *expected.getContext());
  if (!tensor)
    return Refusal("cannot read '" + path + "': " + tensor.getRefusal().reason +
                   "; " + wanted);
  // NumPy has no bf16.
  RankedTensorType type = tensor->getType();
  if (element.isBF16() && type.getElementType().isF32())
    tensor = Tensor::fromDoubles(type.clone(element), tensor->toDoubles());
  if (tensor->getElementType() == element &&
      succeeded(verifyCompatibleShape(type, expected)))
    return tensor;
  return Refusal("'" + path + "' holds " + describeTensorType(type) + ", but " +
                 wanted);
}

void nn::writeNpy(const Tensor &tensor, raw_ostream &os) {
  Type element = tensor.getElementType();
  if (element.isBF16())
    return writeNpy(Tensor::fromDoubles(tensor.getType().clone(Float32Type::get(
                                            element.getContext())),
                                        tensor.toDoubles()),
                    os);
  std::string header;
  llvm::raw_string_ostream text(header);
  int64_t size = Tensor::getElementSize(element);
  text << "{'descr': '" << (size == 1 ? '|' : nativeOrder)
       << getKindName(element).front() << size
       << "', 'fortran_order': False, 'shape': (";
  llvm::interleaveComma(tensor.getShape(), text);
  text << (tensor.getShape().size() == 1 ? ",), }" : "), }");
  // With the version, the length and a newline, the data starts at 64 * n.
  text.indent(llvm::offsetToAlignment(magic.size() + 5 + header.size(),
                                      llvm::Align(64)))
      << '\n';

  os << magic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, header.size(),
                                         llvm::endianness::little);
  Tensor whole = tensor.expandSplat();
  os << header << StringRef(whole.getBytes().data(), whole.getBytes().size());
}

std::string nn::describeTensorType(RankedTensorType type) {
  return describeElementType(type.getElementType()) + " " +
         formatShape(type.getShape());
}
