//===- Outcome.cpp - A result, or the reason why there is none ------------===//

#include "nn/Support/Outcome.h"

#include "Support/Text.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace mlir::nn;

std::string nn::describeOp(Operation *op) {
  std::string text = op->getName().getStringRef().str();
  if (auto name = op->getLoc()->findInstanceOf<NameLoc>())
    text += " '" + escapeText(name.getName()) + "'";
  return text;
}

std::string Refusal::str(OpDescriber describe) const {
  constexpr StringLiteral placeholder = "{op}";
  auto [before, after] = StringRef(reason).split(placeholder);
  if (!blocker || before.size() == reason.size())
    return reason;
  return (before + describe(blocker) + after).str();
}
