//===- MergeKernels.cpp - Adds the kernels of parallel layers -------------===//

#include "Fold/Branches/MergeKernels.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A branch's kernel, or the merged one.
struct Kernel {
  WeightSizes sizes;
  TapWindow window;

  int64_t getFirst(size_t axis) const { return -window.padBegin[axis]; }
  int64_t getLast(size_t axis) const {
    return getFirst(axis) + (sizes.kernel[axis] - 1) * window.dilations[axis];
  }
  /// Multiplications for each output element.
  double getCost() const {
    return std::accumulate(sizes.kernel.begin(), sizes.kernel.end(),
                           double(sizes.inputs), std::multiplies<>());
  }
};
} // namespace

static Kernel getKernel(const Branch &branch, const LinearForm &target) {
  if (branch.linear) {
    const LinearForm &form = branch.linear->getForm();
    return {WeightSizes(form.weightLayout), *form.window};
  }
  size_t axes = target.window->strides.size();
  SmallVector<int64_t> ones(axes, 1), zeros(axes, 0);
  Kernel identity{WeightSizes({}), {ones, ones, zeros, zeros}};
  identity.sizes.groups = ChannelAffine::countChannels(target.outputAxes);
  identity.sizes.kernel = ones;
  return identity;
}

/// The smallest kernel, with the groups of `target`, that has a tap wherever a
/// branch has one.
static Kernel getCoveringKernel(ArrayRef<Branch> branches,
                                const LinearForm &target) {
  Kernel merged{WeightSizes(target.weightLayout), *target.window};
  auto kernels = llvm::map_to_vector<1>(branches, [&](const Branch &branch) {
    return getKernel(branch, target);
  });
  for (size_t axis = 0; axis < merged.window.strides.size(); ++axis) {
    int64_t first = kernels[0].getFirst(axis), last = INT64_MIN, spacing = 0;
    for (const Kernel &kernel : kernels) {
      spacing = std::gcd(spacing, kernel.getFirst(axis) - first);
      if (kernel.sizes.kernel[axis] > 1)
        spacing = std::gcd(spacing, kernel.window.dilations[axis]);
      first = std::min(first, kernel.getFirst(axis));
      // The branch that reaches furthest decides the number of outputs.
      if (kernel.getLast(axis) > last) {
        last = kernel.getLast(axis);
        merged.window.padEnd[axis] = kernel.window.padEnd[axis];
      }
    }
    merged.window.padBegin[axis] = -first;
    merged.window.dilations[axis] = std::max<int64_t>(spacing, 1);
    merged.sizes.kernel[axis] =
        (last - first) / merged.window.dilations[axis] + 1;
  }
  return merged;
}

/// Whether both kernels give the same output size for any input. Their results
/// are known to have the same `shape`, so only dynamic sizes are in doubt.
static bool haveEqualSizes(const Kernel &lhs, const Kernel &rhs,
                           const LinearForm &form, ArrayRef<int64_t> shape) {
  size_t axes = lhs.window.strides.size();
  bool isStatic = llvm::all_of(llvm::enumerate(shape), [&](auto entry) {
    bool isBatch =
        entry.index() == 0 && shape.size() > axes + form.inputAxes.size();
    return isBatch || ShapedType::isStatic(entry.value());
  });
  return isStatic || llvm::all_of(llvm::seq(axes), [&](size_t axis) {
           return lhs.window.padEnd[axis] - lhs.getLast(axis) ==
                  rhs.window.padEnd[axis] - rhs.getLast(axis);
         });
}

Objection nn::checkMergeable(ArrayRef<Branch> branches,
                             const PendingLinear &target, Operation *sum) {
  const LinearForm &form = target.getForm();
  Kernel own = getKernel({&target, {}}, form);
  auto type = cast<ShapedType>(sum->getResult(0).getType());
  // Each branch but the first also costs one addition for each element.
  double cost = -1;
  for (const Branch &branch : branches) {
    const LinearForm &other = branch.linear ? branch.linear->getForm() : form;
    if (other.inputAxes != form.inputAxes ||
        other.outputAxes != form.outputAxes ||
        (!branch.linear && form.inputAxes != form.outputAxes) ||
        !branch.scale.variesOnlyAlong(form.outputAxes))
      return Refusal("the branches of {op} differ in their channels", sum);
    Kernel kernel = getKernel(branch, form);
    if (kernel.window.strides != own.window.strides)
      return Refusal("the branches of {op} have different strides", sum);
    if (!haveEqualSizes(kernel, own, form, type.getShape()))
      return Refusal("the branches of {op} can differ in size", sum);
    if (kernel.sizes.groups % own.sizes.groups != 0)
      return Refusal("the groups in the branches of {op} do not nest", sum);
    cost += kernel.getCost() + 1;
  }
  if (getCoveringKernel(branches, form).getCost() > cost)
    return Refusal("one kernel would cost more than the branches of {op}", sum);
  return std::nullopt;
}

/// Where each of the branch's taps lies among the merged ones.
static std::vector<int64_t> placeTaps(const Kernel &kernel,
                                      const Kernel &merged) {
  std::vector<int64_t> places{0};
  for (auto [axis, size] : llvm::enumerate(kernel.sizes.kernel)) {
    std::vector<int64_t> finer;
    for (int64_t place : places) {
      for (int64_t tap = 0; tap < size; ++tap) {
        int64_t offset =
            kernel.getFirst(axis) + tap * kernel.window.dilations[axis];
        finer.push_back(place * merged.sizes.kernel[axis] +
                        (offset - merged.getFirst(axis)) /
                            merged.window.dilations[axis]);
      }
    }
    places = std::move(finer);
  }
  return places;
}

PendingLinear nn::mergeKernels(ArrayRef<Branch> branches, PendingLinear target,
                               ChannelAffine shift) {
  const LinearForm &form = target.getForm();
  Kernel merged = getCoveringKernel(branches, form);
  int64_t channels = ChannelAffine::countChannels(form.outputAxes);
  int64_t taps = ShapedType::getNumElements(merged.sizes.kernel);
  std::vector<double> weights(channels * merged.sizes.inputs * taps);

  for (const Branch &branch : branches) {
    Kernel kernel = getKernel(branch, form);
    std::vector<int64_t> places = placeTaps(kernel, merged);
    std::vector<double> scale = branch.scale.getScaleOver(form.outputAxes);
    std::vector<double> source = branch.linear
                                     ? branch.linear->getEffectiveWeights()
                                     : std::vector<double>(channels, 1);
    const double *next = source.data();
    for (int64_t output = 0; output < channels; ++output) {
      // The branch's group is a part of the merged op's.
      int64_t first = output / kernel.sizes.outputs * kernel.sizes.inputs %
                      merged.sizes.inputs;
      for (int64_t input = first; input < first + kernel.sizes.inputs; ++input)
        for (int64_t place : places)
          weights[(output * merged.sizes.inputs + input) * taps + place] +=
              scale[output] * *next++;
    }
    if (branch.linear)
      shift = shift.then(
          branch.linear->getForm().bias.then(branch.scale).withoutScale());
  }
  target.setEffectiveWeights(weights, merged.sizes.kernel, merged.window,
                             shift);
  return target;
}
