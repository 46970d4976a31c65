//===- Edits.cpp - Fixes inputs and chooses outputs of a model in MLIR ----===//

#include "Conversion/ONNXToNN/Node.h"
#include "Driver/Model.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::nn;

static LogicalResult fixInputValues(ModuleOp module, func::FuncOp function,
                                    const ModelEdits &edits) {
  SmallVector<std::string> names;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    names.push_back(getInputName(function, index));
  SmallVector<Type> types(function.getArgumentTypes());
  auto values = edits.parseInputValues(names, types);
  if (!values)
    return emitError(function.getLoc(), values.getRefusal().reason);
  for (const auto &[input, value] : *values)
    types[input] = value.getType();
  if (failed(setInputTypes(module, types)))
    return failure();
  auto builder = OpBuilder::atBlockBegin(&function.front());
  llvm::BitVector fixed(types.size());
  for (const auto &[input, value] : *values) {
    BlockArgument argument = function.getArgument(input);
    argument.replaceAllUsesWith(ConstantOp::create(builder, argument.getLoc(),
                                                   value.toDenseAttribute()));
    fixed.set(input);
  }
  return function.eraseArguments(fixed);
}

static LogicalResult cutAtOutputs(func::FuncOp function,
                                  const ModelEdits &edits) {
  auto end = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!end || !function.getBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "--outputs needs a function with one block");
  std::vector<std::string> names;
  SmallVector<Value> values;
  llvm::StringSet<> seen;
  auto offer = [&](const std::string &name, Value value) {
    if (name.empty() || !seen.insert(name).second)
      return;
    names.push_back(name);
    values.push_back(value);
  };
  for (auto [index, value] : llvm::enumerate(end.getOperands())) {
    auto name =
        function.getResultAttrOfType<StringAttr>(index, onnxio::key::valueName);
    offer(name ? name.str() : "output" + std::to_string(index), value);
  }
  for (BlockArgument input : function.getArguments())
    offer(getInputName(function, input.getArgNumber()), input);
  for (Operation &op : function.front())
    for (OpResult result : op.getResults())
      offer(onnxio::getTensorName(result).str(), result);
  Outcome<std::vector<size_t>> chosen = edits.findOutputs(names);
  if (!chosen)
    return emitError(function.getLoc(), chosen.getRefusal().reason);

  Builder builder(function.getContext());
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> attributes;
  for (size_t place : *chosen) {
    results.push_back(values[place]);
    attributes.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        onnxio::key::valueName, builder.getStringAttr(names[place]))));
  }
  end->setOperands(results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           end.getOperandTypes()));
  function.setAllResultAttrs(attributes);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (op.use_empty() && (isa<OpaqueOp>(op) || wouldOpBeTriviallyDead(&op)))
      op.erase();
  llvm::BitVector unused(function.getNumArguments());
  for (BlockArgument input : function.getArguments())
    unused[input.getArgNumber()] = input.use_empty();
  return function.eraseArguments(unused);
}

LogicalResult nn::applyEdits(ModuleOp module, const ModelEdits &edits) {
  if (edits.inputValues.empty() && edits.outputs.empty())
    return success();
  func::FuncOp function = *cpu::getEntryFunction(module);
  if (!SymbolTable::symbolKnownUseEmpty(function, module))
    return emitError(function.getLoc(), "the function is called, so its inputs "
                                        "and outputs cannot change");
  // An input keeps the name that its old place gave it.
  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);
  for (auto [index, entries] : llvm::enumerate(attributes)) {
    NamedAttrList named(entries);
    named.set(
        onnxio::key::valueName,
        StringAttr::get(module.getContext(), getInputName(function, index)));
    entries = named.getDictionary(module.getContext());
  }
  function.setAllArgAttrs(attributes);
  return success(
      succeeded(fixInputValues(module, function, edits)) &&
      (edits.outputs.empty() || succeeded(cutAtOutputs(function, edits))));
}
