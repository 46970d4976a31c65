//===- DotStep.cpp - One step of a sum of products ------------------------===//

#include "Conversion/CPUToVector/DotStep.h"

#include "CPU/IR/Schedule.h"
#include "Conversion/CPUToVector/Body.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

DotStep DotStep::get(Emitter &e, ConvOpInterface op, int64_t lanes) {
  DotStep step{getScheduledDotProduct(op), lanes, op.getUnsignedInput()};
  if (!e.target)
    step.instruction = None;
  if (step.instruction == Pmaddubsw)
    step.span = getStepSpan(op);
  step.spreads = multipliesFloats(op) && lanes == 1 && step.depth > 1 &&
                 llvm::isPowerOf2_64(step.depth);
  return step;
}

Value DotStep::getOffsetInputs(Emitter &e) const {
  return arith::ConstantOp::create(
      e, DenseElementsAttr::get(VectorType::get(lanes * depth, e.getI8Type()),
                                int8_t(-128)));
}

Value DotStep::loadInputs(Emitter &e, const Pointer &first,
                          int64_t count) const {
  if (depth == 1)
    return e.broadcast(e.load(first, 0), lanes);
  auto type = VectorType::get(lanes * depth, first.type);
  if (instruction == None) {
    Value own = e.load(first, count);
    SmallVector<int64_t> mask;
    for (int64_t i : llvm::seq(lanes * depth))
      mask.push_back(std::min(i % depth, count));
    return vector::ShuffleOp::create(
        e, own, arith::ConstantOp::create(e, e.getZeroAttr(own.getType())),
        mask);
  }
  // The inputs that are missing meet weights of zero, so integers may repeat.
  int64_t bits = count * first.type.getIntOrFloatBitWidth();
  Value word = e.load(first.as(e, e.getIntegerType(bits == 24 ? 16 : bits)), 0);
  if (bits == 24 || (bits < 32 && isa<FloatType>(first.type)))
    word = e.extend(word, e.getI32Type(), /*isUnsigned=*/true);
  if (bits == 24) {
    Value last =
        e.extend(e.load(first + 2, 0), e.getI32Type(), /*isUnsigned=*/true);
    word = arith::OrIOp::create(
        e, word,
        arith::ShLIOp::create(e, last,
                              arith::ConstantIntOp::create(e, 16, 32)));
  }
  Value all =
      e.broadcast(word, lanes * 32 / word.getType().getIntOrFloatBitWidth());
  all = vector::BitCastOp::create(e, type, all);
  return offsetsInputs() ? arith::XOrIOp::create(e, all, getOffsetInputs(e))
                         : all;
}

Value DotStep::loadWeights(Emitter &e, const Pointer &first) const {
  Value weights = e.load(first, lanes * depth);
  return instruction == Pmaddwd
             ? e.extend(weights, VectorType::get(lanes * depth, e.getI16Type()))
             : weights;
}

static Value callIntrinsic(Emitter &e, const Twine &name, Type type,
                           ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(e, type, e.getStringAttr("llvm." + name),
                                       operands)
      .getResult(0);
}

/// Adds the products of pairs of i16 to `sum`.
static Value addPairs(Emitter &e, Value a, Value b, Value sum) {
  int64_t lanes = cast<VectorType>(sum.getType()).getNumElements();
  StringRef name = lanes == 4   ? "x86.sse2.pmadd.wd"
                   : lanes == 8 ? "x86.avx2.pmadd.wd"
                                : "x86.avx512.pmaddw.d.512";
  return e.addInOrder(sum, callIntrinsic(e, name, sum.getType(), {a, b}));
}

static Value addBytes(Emitter &e, ArrayRef<Value> inputs,
                      ArrayRef<Value> weights, Value sum) {
  int64_t lanes = cast<VectorType>(sum.getType()).getNumElements();
  StringRef name = lanes == 4   ? "x86.ssse3.pmadd.ub.sw.128"
                   : lanes == 8 ? "x86.avx2.pmadd.ub.sw"
                                : "x86.avx512.pmaddubs.w.512";
  auto words = VectorType::get(2 * lanes, e.getI16Type());
  Value narrow;
  for (auto [input, weight] : llvm::zip_equal(inputs, weights)) {
    Value pairs = callIntrinsic(e, name, words, {input, weight});
    narrow = narrow ? e.add(narrow, pairs) : pairs;
  }
  return addPairs(e, narrow, e.getConstant(words, 1), sum);
}

Value DotStep::accumulate(Emitter &e, ArrayRef<Value> allInputs,
                          ArrayRef<Value> allWeights, Value sum) const {
  auto call = [&](const Twine &name, ValueRange operands) {
    return callIntrinsic(e, name, sum.getType(), operands);
  };
  Value inputs = allInputs.front(), weights = allWeights.front();
  if (spreads)
    return e.fma(inputs, weights, sum);
  std::string bits = std::to_string(32 * lanes);
  switch (instruction) {
  case None:
    break;
  case Pmaddwd:
    return addPairs(e, inputs, weights, sum);
  case Pmaddubsw:
    return addBytes(e, allInputs, allWeights, sum);
  case Vpdpbusd:
    return call("x86.avx512.vpdpbusd." + bits, {sum, inputs, weights});
  case Vdpbf16ps:
    return call("x86.avx512bf16.dpbf16ps." + bits, {sum, inputs, weights});
  case Usdot:
    return call("aarch64.neon.usdot", {sum, inputs, weights});
  case Sdot:
    return call("aarch64.neon.sdot", {sum, inputs, weights});
  case Bfdot:
    return call("aarch64.neon.bfdot", {sum, inputs, weights});
  }

  for (int64_t i : llvm::seq(depth)) {
    auto pick = [&](Value all) -> Value {
      if (depth == 1)
        return all;
      return vector::ShuffleOp::create(
          e, all, all, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
            return lane * depth + i;
          }));
    };
    Value input = e.extend(pick(inputs), sum.getType(), isUnsigned);
    sum = e.multiplyAdd(input, pick(weights), sum);
  }
  return sum;
}

Value DotStep::start(Emitter &e, Value sum) const {
  if (!spreads)
    return sum;
  SmallVector<int64_t> mask(depth, 1);
  mask[0] = 0;
  return vector::ShuffleOp::create(e, sum, e.splat(0, 1), mask);
}

Value DotStep::finish(Emitter &e, Value sum) const {
  return spreads ? combineLanes(e, arith::AtomicRMWKind::addf, sum) : sum;
}

} // namespace mlir::nn::cpu
