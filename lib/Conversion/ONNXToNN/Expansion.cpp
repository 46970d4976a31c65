//===- Expansion.cpp - The state of expanding one node --------------------===//

#include "Conversion/ONNXToNN/Expansion.h"

#include "nn/Dialect/NNControlOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

std::optional<Ints> Expansion::resolve(ArrayRef<int64_t> axes, int64_t rank) {
  std::optional<Ints> resolved = resolveAxes(axes, rank);
  if (!resolved)
    reject("an axis repeats, or is out of range for rank " + Twine(rank));
  return resolved;
}

std::optional<int64_t> Expansion::getAxis(StringRef name, int64_t otherwise,
                                          int64_t rank) {
  std::optional<Ints> axes = resolve(node.getInt(name, otherwise), rank);
  return axes ? std::optional(axes->front()) : std::nullopt;
}

std::vector<double> Expansion::getReals(StringRef name, size_t input) {
  if (auto values = dyn_cast_or_null<DenseF32ArrayAttr>(node.get(name)))
    return {values.asArrayRef().begin(), values.asArrayRef().end()};
  if (std::optional<Tensor> data = node.getConstant(input, constants))
    return data->toDoubles();
  if (node.getInput(input))
    fail("its input '" + name + "' is not constant");
  return {};
}

Ints Expansion::getList(StringRef name, size_t input) {
  std::optional<Ints> list = node.getList(name, input, constants);
  if (!list && node.hasList(name, input))
    fail("its input '" + name + "' is not a constant list of integers");
  return list.value_or(Ints());
}

int64_t Expansion::getNumber(StringRef name, size_t input, int64_t otherwise) {
  if (!node.getInput(input))
    return node.getInt(name, otherwise);
  Ints list = getList(name, input);
  if (list.size() == 1)
    return list[0];
  fail("its input '" + name + "' is not one number");
  return otherwise;
}

Extents Expansion::getExtents(StringRef name, size_t input) {
  Term given = (*this)[input];
  if (!given || !given.getElementType().isInteger() ||
      node.getList(name, input, constants))
    return Extents(ArrayRef<int64_t>(getList(name, input)));
  return llvm::map_to_vector<5>(getElements(given),
                                [](Term element) { return Extent(element); });
}

Extent Expansion::getExtent(StringRef name, size_t input, int64_t otherwise) {
  if (!node.getInput(input))
    return node.getInt(name, otherwise);
  Extents list = getExtents(name, input);
  if (list.size() == 1)
    return list[0];
  fail("its input '" + name + "' is not one number");
  return otherwise;
}

Tensor Expansion::evaluate(Term term) {
  if (!term || isForTypes)
    return {};
  Outcome<Tensor> data = constants.evaluate(term.getValue());
  return data ? *data : Tensor();
}

Condition Expansion::getCondition(Term truth) {
  if (!getRankedType(truth.getValue()) || !truth.getElementType().isInteger(1))
    return Condition(fail("its condition is no tensor of booleans"));
  return Condition(truth.isStatic() ? truth : truth.reshapeTo({}));
}

Term Expansion::concat(ArrayRef<Term> parts, int64_t axis) {
  auto values = llvm::map_to_vector(parts, std::mem_fn(&Term::getValue));
  if (llvm::is_contained(values, nullptr))
    return {};
  return parts.size() == 1 ? parts[0]
                           : finish(ConcatOp::create(
                                 builder, values[0].getType(), values, axis));
}

bool Expansion::finishControlFlow(Operation *op) {
  std::string message;
  DiagnosticCapture capture(op->getContext(), message);
  FailureOr<SmallVector<Type>> types = inferControlFlowTypes(op);
  if (failed(types))
    return bool(fail("its subgraph does not fit: " + message));
  for (auto [result, type] : llvm::zip_equal(op->getResults(), *types))
    result.setType(type);
  return true;
}

bool Expansion::checkForm(StringRef attributes, size_t required) {
  if (node.settings)
    for (NamedAttribute setting : node.settings)
      if (!llvm::is_contained(llvm::split(attributes, ' '), setting.getName()))
        fail("its attribute '" + setting.getName().getValue() +
             "' is not supported");
  for (size_t i : llvm::seq(required))
    if (!node.getInput(i))
      fail("input " + Twine(i) + " is missing");
  return !hasFailed();
}
