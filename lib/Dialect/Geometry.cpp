//===- Geometry.cpp - Shapes, windows and filters of nn ops ---------------===//

#include "nn/Dialect/Geometry.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include "nn/Dialect/NNEnums.cpp.inc"

using namespace mlir;
using namespace mlir::nn;

int64_t WindowAxis::getOutputSize(int64_t input) const {
  return computeOutputSize(input).getStatic();
}

Size WindowAxis::computeOutputSize(Size input) const {
  if (isSame())
    return transposed ? input * stride : input.ceilDiv(stride);
  int64_t pads = explicitPads.begin + explicitPads.end;
  if (transposed)
    return input * stride +
           (getEffectiveKernel() + outputPadding - pads - stride);

  Size room = input + (pads - getEffectiveKernel());
  if (rounding == Rounding::Floor)
    return room.floorDiv(stride) + 1;
  Size last = room.ceilDiv(stride);
  if (rounding == Rounding::Ceil)
    return last + 1;
  // The last window counts unless it starts in the padding.
  return last + (input + explicitPads.begin - last * stride).clamp(0, 1);
}

std::optional<WindowAxis::Pads> WindowAxis::getPads(int64_t input) const {
  if (!isSame())
    return explicitPads;
  int64_t total = getEffectiveKernel() - stride;
  if (transposed) {
    total += outputPadding;
    if (total < 0)
      return Pads{0, total};
  } else if (ShapedType::isStatic(input)) {
    total += getOutputSize(input) * stride - input;
  } else if (stride > 1 && kernel > 1) {
    return std::nullopt;
  }
  total = std::max<int64_t>(total, 0);
  int64_t begin = padding == Padding::SameUpper ? total / 2 : total - total / 2;
  return Pads{begin, total - begin};
}

int64_t WindowAxis::getOverhang(int64_t input) const {
  Pads pads = *getPads(input);
  int64_t reach = (getOutputSize(input) - 1) * stride + getEffectiveKernel();
  return std::max<int64_t>(0, reach - pads.begin - input - pads.end);
}

/// The roles of a filter's axes, with K for the whole kernel. A lower-case
/// letter shares its axis with the group before it.
static StringRef getAxisRoles(FilterLayout layout) {
  switch (layout) {
  case FilterLayout::OIHW:
    return "GoIK";
  case FilterLayout::OHWI:
    return "GoKI";
  case FilterLayout::HWIO:
    return "KIGo";
  case FilterLayout::HWIM:
    return "KGiO";
  case FilterLayout::OneHWO:
    return "IKGo";
  case FilterLayout::IOHW:
    return "GiOK";
  case FilterLayout::HWOI:
    return "KOGi";
  }
  llvm_unreachable("unknown filter layout");
}

FilterShape::FilterShape(ArrayRef<int64_t> shape, FilterLayout layout,
                         int64_t groupCount)
    : groups(layout == FilterLayout::HWIM ? shape.drop_back().back()
                                          : groupCount) {
  int64_t axis = 0;
  for (char role : getAxisRoles(layout)) {
    if (role == 'G') {
      view.push_back({WeightAxis::Group, groups});
    } else if (role == 'K') {
      firstKernelAxis = axis;
      for (size_t i = 2; i < shape.size(); ++i) {
        kernel.push_back(shape[axis++]);
        view.push_back({WeightAxis::Kernel, kernel.back()});
      }
    } else {
      int64_t size = shape[axis++] / (llvm::isLower(role) ? groups : 1);
      bool isOutput = llvm::toUpper(role) == 'O';
      (isOutput ? outputsPerGroup : inputsPerGroup) = size;
      view.push_back({isOutput ? WeightAxis::Output : WeightAxis::Input, size});
    }
  }
}
