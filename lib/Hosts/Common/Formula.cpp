//===- Formula.cpp - What an op computes for each element -----------------===//

#include "Hosts/Common/Formula.h"

#include "Hosts/Common/HostInterface.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

bool hosts::isFloatTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         isa<FloatType>(tensor.getElementType()) &&
         Tensor::supportsElementType(tensor.getElementType());
}

static void addArguments(ArrayRef<Step> steps, BitVector &slice,
                         std::optional<unsigned> stop) {
  for (unsigned index = steps.size(); index-- > 0;)
    if (slice[index] && index != stop)
      for (unsigned argument : steps[index].arguments)
        slice.set(argument);
}

BitVector Formula::getBackwardSlice(unsigned root,
                                    std::optional<unsigned> stop) const {
  BitVector slice(steps.size());
  addArguments(steps, slice.set(root), stop);
  return slice;
}

BitVector Formula::getAssertions() const {
  BitVector slice(steps.size());
  for (auto [index, step] : llvm::enumerate(steps))
    slice[index] = step.opcode == Opcode::Assert;
  addArguments(steps, slice, std::nullopt);
  return slice;
}

const Step &Formula::skipConversions(unsigned index) const {
  while (steps[index].opcode == Opcode::Convert)
    index = steps[index].arguments[0];
  return steps[index];
}

std::optional<Formula> hosts::readElementwise(Operation *op) {
  const HostInterface *host = HostInterface::get(op);
  return host ? host->readFormula(op) : std::nullopt;
}
