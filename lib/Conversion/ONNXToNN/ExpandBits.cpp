//===- ExpandBits.cpp - Expands the operators on bits ---------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include "nn/Dialect/NNBitOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

template <typename OpT>
static Term expandBitwise(Expansion &e) {
  return applyToBits<OpT>(e, e[0], e[1]);
}

static Term expandBitwiseNot(Expansion &e) {
  return applyToBits<BitXorOp>(e, e[0],
                               e.scalar(-1).cast(e[0].getElementType()));
}

static Term expandBitShift(Expansion &e) {
  StringRef direction = e.node.getString("direction", "");
  if (direction == "LEFT")
    return expandBitwise<ShiftLeftOp>(e);
  if (direction == "RIGHT")
    return expandBitwise<ShiftRightOp>(e);
  return e.fail("'direction' cannot be '" + direction + "'");
}

static Term expandBitCast(Expansion &e) {
  Type from = e[0].getElementType(), to = getTypeSetting(e.node, "to", {});
  if (!to || Tensor::getElementSize(from) != Tensor::getElementSize(to))
    return e.fail("'to' must be a supported type as wide as its input's");
  // A bool takes a byte.
  if (from.isInteger(1) || to.isInteger(1))
    return e[0].cast(to);
  return e.finish(BitcastOp::create(e.builder, RankedTensorType::get({}, to),
                                    e[0].getValue()));
}

//===----------------------------------------------------------------------===//
// Packed codes
//===----------------------------------------------------------------------===//

namespace {
/// Codes are the digits of a group, and groups lie end to end in the words.
struct Packing {
  int64_t axis = 0, radix = 0, groupBits = 0;
  /// What each digit of a group is worth.
  Ints powers;
};
} // namespace

static std::optional<Packing> readPacking(Expansion &e) {
  Packing packing;
  int64_t bits = e.node.getInt("bits", 0), digits = 1, power = 1;
  if (!e.node.get("bits")) {
    packing.radix = e.node.getInt("radix", 0);
    digits = e.node.getInt("group_size", 0);
  } else if (bits >= 1 && bits <= 8 && !e.node.get("radix") &&
             !e.node.get("group_size")) {
    packing.radix = int64_t(1) << bits;
  }
  bool isValid = packing.radix >= 2 && packing.radix <= 256 && digits >= 1;
  while (isValid && int64_t(packing.powers.size()) < digits) {
    packing.powers.push_back(power);
    isValid = !llvm::MulOverflow(power, packing.radix, power);
  }
  if (!isValid)
    e.fail("it needs valid 'bits', or else a valid 'radix' and 'group_size'");
  std::optional<int64_t> axis = e.getAxis("axis", -1, e[0].getRank());
  if (!isValid || !axis)
    return std::nullopt;
  packing.axis = *axis;
  packing.groupBits = llvm::Log2_64_Ceil(power);
  return packing;
}

static Ints getBitValues(int64_t count) {
  return llvm::map_to_vector<6>(llvm::seq(count),
                                [](int64_t bit) { return int64_t(1) << bit; });
}

/// Makes one number of each run of digits along the last axis.
static Term joinDigits(Expansion &e, Term x, ArrayRef<int64_t> powers) {
  if (!x)
    return {};
  int64_t last = x.getRank() - 1, digits = powers.size();
  Extent size = x.size(last), numbers = size.ceilDiv(digits);
  x = padAxisBy(x, last, 0, numbers * digits - size)
          .reshapeAxesTo(last, 1, {numbers, digits});
  return (x * e.ints(powers)).reduce(ReduceKind::Sum, last + 1, false);
}

/// The reverse.
static Term splitDigits(Expansion &e, Term x, ArrayRef<int64_t> powers,
                        int64_t radix) {
  return (appendAxis(x) / e.ints(powers))
      .combine(BinaryKind::Rem, x.like(radix))
      .mergeAxes(x.getRank() - 1, 2);
}

static bool checkPackedTypes(Expansion &e, Type codes, Type words) {
  return (codes.isUnsignedInteger(8) && words &&
          (words.isUnsignedInteger(8) || words.isUnsignedInteger(32))) ||
         e.fail("codes must be uint8, and words uint8 or uint32");
}

static Term expandPack(Expansion &e) {
  Type type = getTypeSetting(e.node, "output_type", e[0].getElementType());
  std::optional<Packing> packing = readPacking(e);
  if (!packing || !checkPackedTypes(e, e[0].getElementType(), type))
    return {};
  int64_t last = e[0].getRank() - 1;
  Term x = moveAxis(e[0], packing->axis, last).cast(e.builder.getI64Type());
  x = joinDigits(e, x, packing->powers);
  x = splitDigits(e, x, getBitValues(packing->groupBits), 2);
  x = joinDigits(e, x, getBitValues(type.getIntOrFloatBitWidth()));
  return moveAxis(x.cast(type), last, packing->axis);
}

static Term expandUnpack(Expansion &e) {
  Type type = e.builder.getIntegerType(8, /*isSigned=*/false);
  std::optional<Packing> packing = readPacking(e);
  if (!packing || !checkPackedTypes(e, type, e[0].getElementType()))
    return {};
  int64_t last = e[0].getRank() - 1,
          wordBits = e[0].getElementType().getIntOrFloatBitWidth();
  Extent count = e.getExtent("count", 1, 0);
  requireFit(e, 1, (count >= 0) & (count <= maxElements));
  if (e.hasFailed())
    return {};
  Extent bits = count.ceilDiv(packing->powers.size()) * packing->groupBits;
  requireFit(e, 0, e[0].size(packing->axis).equals(bits.ceilDiv(wordBits)));
  Term x = moveAxis(e[0], packing->axis, last).cast(e.builder.getI64Type());
  x = splitDigits(e, x, getBitValues(wordBits), 2).take(last, 0, bits);
  x = joinDigits(e, x, getBitValues(packing->groupBits));
  x = splitDigits(e, x, packing->powers, packing->radix).take(last, 0, count);
  return moveAxis(x.cast(type), last, packing->axis);
}

ArrayRef<ExpansionRule> onnxio::getBitRules() {
  static const ExpansionRule rules[] = {
      {"BitCast", expandBitCast, 1, "to"},
      {"BitShift", expandBitShift, 2, "direction"},
      {"BitwiseAnd", expandBitwise<BitAndOp>, 2},
      {"BitwiseNot", expandBitwiseNot},
      {"BitwiseOr", expandBitwise<BitOrOp>, 2},
      {"BitwiseXor", expandBitwise<BitXorOp>, 2},
      {"Pack", expandPack, 1, "axis bits group_size output_type radix"},
      {"Unpack", expandUnpack, 2, "axis bits group_size radix", "", 1},
  };
  return rules;
}
