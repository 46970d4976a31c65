//===- DotProducts.cpp - The instructions that multiply narrow types ------===//

#include "CPU/IR/DotProducts.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::cpu {

bool hasExtension(TargetAttr target, StringRef name) {
  return llvm::is_contained(llvm::split(target.getExtensions(), ','), name);
}

DotProduct findDotProduct(TargetAttr target, Type input, bool isUnsigned,
                          Type weights, Type sum) {
  bool hasBytes = weights.isInteger(8) && sum.isInteger(32);
  SmallVector<DotProduct> candidates;
  if (hasBytes && input.isInteger(8) && isUnsigned)
    candidates = {{DotProduct::Vpdpbusd, 4, "avx512vnni"},
                  {DotProduct::Vpdpbusd, 4, "avxvnni"},
                  {DotProduct::Usdot, 4, "i8mm"}};
  if (hasBytes && input.isInteger(8))
    candidates.push_back({DotProduct::Sdot, 4, "dotprod"});
  if (hasBytes && input.isInteger(16) && !isUnsigned && isX86(target))
    return {DotProduct::Pmaddwd, 2};
  if (input.isBF16() && weights.isBF16() && sum.isF32())
    candidates = {{DotProduct::Vdpbf16ps, 2, "avx512bf16"},
                  {DotProduct::Bfdot, 2, "bf16"}};
  for (const DotProduct &candidate : candidates)
    if (hasExtension(target, candidate.extension))
      return candidate;
  return {};
}

static TargetAttr getTargetOf(ConvOpInterface op) {
  return op->getParentOfType<ProgramOp>().getTarget();
}

static bool fillsRegister(int64_t lanes, TargetAttr target) {
  return lanes >= 4 && lanes <= target.getLanes();
}

bool hasPmaddubsw(ConvOpInterface op, int64_t lanes) {
  TargetAttr target = getTargetOf(op);
  return fillsRegister(lanes, target) && hasX86V2(target);
}

bool suitsSpans(ConvOpInterface op) {
  return op.getUnsignedInput() && op.getInputType().isInteger(8) &&
         getScalarType(op.getWeightView().buffer.getType()).isInteger(8) &&
         op.getSumType().isInteger(32);
}

DotProduct findDotProduct(ConvOpInterface op, int64_t lanes) {
  TargetAttr target = getTargetOf(op);
  if (!fillsRegister(lanes, target) || !suitsDotProducts(op))
    return {};
  return findDotProduct(target, op.getInputType(), op.getUnsignedInput(),
                        getScalarType(op.getWeightView().buffer.getType()),
                        op.getSumType());
}

DotProduct getScheduledDotProduct(ConvOpInterface op) {
  auto schedule = dyn_cast<DirectScheduleAttr>(op.getScheduleAttr());
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr());
      winograd && op.getSumType().isInteger()) {
    TargetAttr target = getTargetOf(op);
    bool hasPairs = isX86(target) && fillsRegister(winograd.getLanes(), target);
    return {hasPairs ? DotProduct::Pmaddwd : DotProduct::None, 2};
  }
  if (!schedule)
    return {};
  if (schedule.getSpan() > 0)
    return {hasPmaddubsw(op, schedule.getLanes()) ? DotProduct::Pmaddubsw
                                                  : DotProduct::None,
            4};
  DotProduct found = findDotProduct(op, schedule.getLanes());
  return found.depth == schedule.getDepth()
             ? found
             : DotProduct{DotProduct::None, schedule.getDepth()};
}

bool multipliesFloats(ConvOpInterface op) {
  Value weights = op.getWeightView().buffer;
  return weights && getScalarType(weights.getType()).isF32() &&
         op.getInputType().isF32() && op.getSumType().isF32();
}

bool suitsDotProducts(ConvOpInterface op) {
  std::optional<View> input = op.getInputView();
  return isa<ContractionOp>(op) && isConstant(op.getWeightView().buffer) &&
         op.getGeometry().channels.isConstant() &&
         (!input || input->isContiguous(input->getRank() - 1));
}

} // namespace mlir::nn::cpu
