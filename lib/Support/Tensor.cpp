//===- Tensor.cpp - Constant data in any storage --------------------------===//

#include "nn/Support/Tensor.h"

#include "Support/MappedFile.h"
#include "Support/Memory.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/ErrorHandling.h"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <sys/mman.h>

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A 16-bit IEEE float. APFloat does the same some twenty times slower.
template <int FractionBits>
struct ShortFloat {
  static constexpr int bias = (1 << (14 - FractionBits)) - 1;
  static constexpr int one = 1 << FractionBits;
  static constexpr int infinity = (2 * bias + 1) << FractionBits;

  ShortFloat() = default;
  explicit ShortFloat(double value)
      : bits((std::signbit(value) ? 0x8000 : 0) | encode(std::abs(value))) {}

  explicit operator double() const {
    int magnitude = bits & 0x7fff, exponent = magnitude >> FractionBits;
    double sign = bits & 0x8000 ? -1 : 1;
    if (magnitude >= infinity)
      return magnitude == infinity ? sign * HUGE_VAL : std::nan("");
    int significand = magnitude % one + (exponent ? one : 0);
    return sign * significand *
           powerOfTwo(std::max(exponent, 1) - bias - FractionBits);
  }

  static double powerOfTwo(int exponent) {
    return llvm::bit_cast<double>(uint64_t(1023 + exponent) << 52);
  }

  static int encode(double magnitude) {
    if (std::isnan(magnitude))
      return infinity | one / 2;
    int exponent = std::max(
        int(llvm::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - bias);
    if (exponent > bias)
      return infinity;
    // A significand that rounds up to two carries into the exponent.
    int significand =
        int(std::rint(magnitude * powerOfTwo(FractionBits - exponent)));
    return ((exponent + bias - 1) << FractionBits) + significand;
  }

  uint16_t bits;
};
using Half = ShortFloat<10>;
using BrainFloat = ShortFloat<7>;

/// An i1 in a byte. MLIR stores a true splat as 0xff.
struct Boolean {
  Boolean() = default;
  explicit Boolean(double value) : byte(value != 0) {}
  explicit operator double() const { return byte != 0; }
  uint8_t byte;
};
} // namespace

/// Calls `visit` with a value of the C++ type that stores `type`.
template <typename Visitor>
static auto visitStorage(Type type, Visitor visit) {
  // This runs for each element, and `isF32` and its like are calls into MLIR.
  if (isa<Float32Type>(type))
    return visit(float());
  if (isa<Float64Type>(type))
    return visit(double());
  if (isa<Float16Type>(type))
    return visit(Half());
  if (isa<BFloat16Type>(type))
    return visit(BrainFloat());
  auto integer = dyn_cast<IntegerType>(type);
  bool isUnsigned = integer && integer.isUnsigned();
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types.
  switch (integer ? integer.getWidth() : 64) {
  case 1:
    return visit(Boolean());
  case 8:
    return isUnsigned ? visit(uint8_t()) : visit(int8_t());
  case 16:
    return isUnsigned ? visit(uint16_t()) : visit(int16_t());
  case 32:
    return isUnsigned ? visit(uint32_t()) : visit(int32_t());
  default:
    return isUnsigned ? visit(uint64_t()) : visit(int64_t());
  }
  // NOLINTEND(bugprone-branch-clone)
}

template <typename T>
static T load(const char *bytes, int64_t index) {
  T element;
  std::memcpy(&element, bytes + index * sizeof(T), sizeof(T));
  return element;
}

template <typename T>
static void store(char *bytes, int64_t index, T element) {
  std::memcpy(bytes + index * sizeof(T), &element, sizeof(T));
}

template <typename T>
static T narrow(double value) {
  if constexpr (std::is_integral_v<T>) {
    if (std::isnan(value))
      return 0;
    if (value <= double(std::numeric_limits<T>::min()))
      return std::numeric_limits<T>::min();
    if (value >= double(std::numeric_limits<T>::max()))
      return std::numeric_limits<T>::max();
  }
  return T(value);
}

bool Tensor::supportsElementType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return llvm::is_contained({1u, 8u, 16u, 32u, 64u}, integer.getWidth());
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type, IndexType>(
      type);
}

int64_t Tensor::getElementSize(Type type) {
  return visitStorage(type, [](auto element) { return sizeof(element); });
}

std::optional<int64_t> Tensor::getByteSize(ShapedType type) {
  if (!type.hasStaticShape() || !supportsElementType(type.getElementType()))
    return std::nullopt;
  std::optional<int64_t> size = getElementSize(type.getElementType());
  for (int64_t extent : type.getShape())
    size = size ? llvm::checkedMul(*size, extent) : size;
  return size;
}

Outcome<Tensor> Tensor::fromAttribute(Attribute attribute) {
  if (isa<FloatAttr, IntegerAttr>(attribute)) {
    auto type = RankedTensorType::get({}, cast<TypedAttr>(attribute).getType());
    attribute = DenseElementsAttr::get(type, attribute);
  }
  if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(attribute))
    return Refusal("it is not stored as dense elements");
  ShapedType shaped = cast<ElementsAttr>(attribute).getShapedType();
  std::optional<int64_t> size = getByteSize(shaped);
  if (!size)
    return Refusal("its type is not supported");

  Tensor tensor;
  tensor.type =
      RankedTensorType::get(shaped.getShape(), shaped.getElementType());
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute)) {
    if (shaped.getElementType().isInteger(1) && !dense.isSplat()) {
      tensor = allocate(tensor.type);
      llvm::copy(dense.getValues<bool>(), tensor.getMutableBytes().begin());
      return tensor;
    }
    tensor.bytes = dense.getRawData();
    tensor.splat = dense.isSplat();
    return tensor;
  }

  auto handle = cast<DenseResourceElementsAttr>(attribute).getRawHandle();
  AsmResourceBlob *blob = handle.getBlob();
  if (!blob)
    return Refusal("resource '" + handle.getKey() + "' is elided");
  // MLIR does not compare a blob's length with its type.
  if (int64_t(blob->getData().size()) != *size)
    return Refusal("resource '" + handle.getKey() + "' holds " +
                   Twine(blob->getData().size()) +
                   " bytes, but its type needs " + Twine(*size));
  tensor.bytes = blob->getData();
  tensor.resource = true;
  return tensor;
}

Tensor Tensor::allocate(RankedTensorType type) {
  size_t size = *getByteSize(type);
  Tensor tensor;
  tensor.type = type;
  void *memory = std::calloc(std::max<size_t>(size, 1), 1);
  if (!memory) {
    std::string reason;
    llvm::raw_string_ostream(reason)
        << "a " << type << " needs " << formatMebibytes(size);
    llvm::report_bad_alloc_error(reason.c_str());
  }
  tensor.owner.reset(static_cast<char *>(memory), std::free);
  tensor.bytes = {tensor.owner.get(), size};
#ifdef MADV_HUGEPAGE
  // Faulting in small pages costs more than computing the weights on them.
  constexpr size_t hugePage = size_t(2) << 20;
  size_t lead =
      llvm::offsetToAlignedAddr(tensor.owner.get(), llvm::Align(hugePage));
  if (size >= lead + hugePage)
    madvise(tensor.owner.get() + lead, size - lead, MADV_HUGEPAGE);
#endif
  return tensor;
}

Tensor Tensor::fromDoubles(RankedTensorType type, ArrayRef<double> values) {
  Tensor tensor = allocate(type.clone({int64_t(values.size())}));
  tensor.write(0, values);
  tensor.type = type;
  tensor.splat = values.size() == 1;
  return tensor;
}

Tensor Tensor::fromInts(RankedTensorType type, ArrayRef<int64_t> values) {
  Tensor tensor = allocate(type.clone({int64_t(values.size())}));
  for (auto [index, value] : llvm::enumerate(values))
    tensor.setInt(index, value);
  tensor.type = type;
  tensor.splat = values.size() == 1;
  return tensor;
}

double Tensor::getDouble(int64_t index) const {
  double value;
  read(index, value);
  return value;
}

int64_t Tensor::getInt(int64_t index) const {
  return visitStorage(getElementType(), [&](auto kind) -> int64_t {
    auto element = load<decltype(kind)>(bytes.data(), splat ? 0 : index);
    if constexpr (std::is_integral_v<decltype(kind)>)
      return element;
    else
      return narrow<int64_t>(double(element));
  });
}

void Tensor::read(int64_t offset, MutableArrayRef<double> values) const {
  visitStorage(getElementType(), [&](auto kind) {
    using T = decltype(kind);
    if (splat)
      return llvm::fill(values, double(load<T>(bytes.data(), 0)));
    const char *source = bytes.data() + offset * sizeof(T);
    double *target = values.data();
    for (size_t i = 0, e = values.size(); i < e; ++i)
      target[i] = double(load<T>(source, i));
  });
}

std::vector<double> Tensor::toDoubles() const {
  std::vector<double> values(getNumElements());
  read(0, values);
  return values;
}

std::vector<int64_t> Tensor::toInts() const {
  std::vector<int64_t> values(getNumElements());
  for (auto [index, value] : llvm::enumerate(values))
    value = getInt(index);
  return values;
}

MutableArrayRef<char> Tensor::getMutableBytes() {
  assert(owner && !splat && "only allocated tensors may be written to");
  return {owner.get(), bytes.size()};
}

void Tensor::setInt(int64_t index, int64_t value) {
  visitStorage(getElementType(), [&](auto kind) {
    store(getMutableBytes().data(), index, decltype(kind)(value));
  });
}

void Tensor::write(int64_t offset, ArrayRef<double> values) {
  visitStorage(getElementType(), [&](auto kind) {
    using T = decltype(kind);
    char *target = getMutableBytes().data() + offset * sizeof(T);
    const double *source = values.data();
    for (size_t i = 0, e = values.size(); i < e; ++i)
      store(target, i, narrow<T>(source[i]));
  });
}

Tensor Tensor::reshape(ArrayRef<int64_t> shape) const {
  Tensor tensor = *this;
  tensor.type = type.clone(shape);
  assert(tensor.getNumElements() == getNumElements());
  return tensor;
}

Tensor Tensor::expandSplat() const {
  if (!splat)
    return *this;
  Tensor tensor = allocate(type);
  MutableArrayRef<char> target = tensor.getMutableBytes();
  visitStorage(getElementType(), [&](auto kind) {
    auto element = load<decltype(kind)>(bytes.data(), 0);
    if constexpr (std::is_same_v<decltype(kind), Boolean>)
      element = Boolean(double(element));
    for (int64_t i = 0, e = getNumElements(); i < e; ++i)
      store(target.data(), i, element);
  });
  return tensor;
}

DenseElementsAttr Tensor::toDenseAttribute() const {
  if (getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, llvm::map_to_vector(bytes, [](char byte) { return byte != 0; }));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

DenseResourceElementsAttr Tensor::toResourceAttribute(StringRef name) const {
  Tensor whole = expandSplat();
  auto keepAlive = [owner = whole.owner](void *, size_t, size_t) {};
  return DenseResourceElementsAttr::get(
      type, name,
      AsmResourceBlob(whole.bytes, getElementSize(getElementType()),
                      std::move(keepAlive), /*dataIsMutable=*/false));
}

void Tensor::dropMappedPages() const {
  if (!owner)
    MappedFile::dropPages(bytes);
}

double nn::roundTo(Type type, double value) {
  return visitStorage(
      type, [&](auto kind) { return double(narrow<decltype(kind)>(value)); });
}

double nn::getLargestFinite(Type type) {
  return APFloat::getLargest(cast<FloatType>(type).getFloatSemantics())
      .convertToDouble();
}

double nn::getSmallestNormal(Type type) {
  return APFloat::getSmallestNormalized(
             cast<FloatType>(type).getFloatSemantics())
      .convertToDouble();
}
