//===- InputShapes.cpp - Chooses sizes for dynamic inputs -----------------===//

#include "Driver/Fold/InputShapes.h"

#include "Driver/Fold/Trace.h"
#include "llvm/ADT/Sequence.h"

namespace mlir::nn::onnxio {

/// The size of axis 1 of `input`, if a layer that reads it demands one.
static std::optional<int64_t> findChannels(Value input) {
  for (Operation *user : input.getUsers()) {
    if (auto conv = dyn_cast<ConvOp>(user); conv && conv.getInput() == input)
      return conv.getFilterShape().getInputChannels();
    if (auto norm = dyn_cast<BatchNormOp>(user);
        norm && norm.getInput() == input && !norm.getType().isDynamicDim(1))
      return norm.getType().getDimSize(1);
  }
  return std::nullopt;
}

/// Shapes for the dynamic inputs that are not in `fixed`.
static InputShapes proposeShapes(func::FuncOp function,
                                 const InputShapes &fixed, int64_t batch,
                                 int64_t size) {
  // Dimensions of one name must have one size.
  llvm::StringMap<int64_t> named;
  auto getSizeName = [&](unsigned index, size_t axis) -> StringRef {
    auto names = function.getArgAttrOfType<ArrayAttr>(index, key::sizeNames);
    return names && axis < names.size()
               ? cast<StringAttr>(names[axis]).getValue()
               : "";
  };
  for (unsigned index : llvm::seq(function.getNumArguments()))
    if (auto found = fixed.find(getInputName(function, index));
        found != fixed.end())
      for (auto [axis, given] : llvm::enumerate(found->second))
        named[getSizeName(index, axis)] = given;

  InputShapes shapes;
  for (BlockArgument argument : function.getArguments()) {
    std::string name = getInputName(function, argument.getArgNumber());
    RankedTensorType type = getRankedType(argument);
    if (!type || type.hasStaticShape() || fixed.count(name))
      continue;
    SmallVector<int64_t> &shape = shapes[name];
    for (auto [axis, declared] : llvm::enumerate(type.getShape())) {
      int64_t choice = axis == 0   ? batch
                       : axis == 1 ? findChannels(argument).value_or(size)
                                   : size;
      StringRef sizeName = getSizeName(argument.getArgNumber(), axis);
      if (ShapedType::isDynamic(declared) && !sizeName.empty())
        choice = named.try_emplace(sizeName, choice).first->second;
      shape.push_back(ShapedType::isDynamic(declared) ? choice : declared);
    }
  }
  return shapes;
}

/// The first results of the nodes that are not the nn op one would expect.
static llvm::StringSet<> findRejectedNodes(ModuleOp module) {
  llvm::StringSet<> names;
  // A branch need not fit sizes at which it is not taken.
  for (OpaqueOp op : getMain(module).getOps<OpaqueOp>())
    if (op->hasAttr(key::whyOpaque) && op.getNumResults() > 0)
      names.insert(getValueName(op.getResult(0)));
  return names;
}

/// The types in `module`. Where they leave sizes open, the model's declarations
/// are a better guess than none, even if they are no facts.
static NamedTypes collectTypes(ModuleOp module, const ModelHandle &model) {
  NamedTypes types = model.getDeclaredTypes(module.getContext());
  auto add = [&](Value value) {
    RankedTensorType type = getRankedType(value);
    if (!type || getValueName(value).empty())
      return;
    Type &known = types[getValueName(value)];
    auto declared = dyn_cast_or_null<RankedTensorType>(known);
    Shape shape(type.getShape());
    if (declared && declared.getRank() == type.getRank())
      for (auto [size, guess] : llvm::zip_equal(shape, declared.getShape()))
        size = ShapedType::isDynamic(size) ? guess : size;
    known = type.clone(shape);
  };
  module.walk([&](Block *block) {
    llvm::for_each(block->getArguments(), add);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), add);
  });
  return types;
}

ShapeSearch::ShapeSearch(const ModelHandle &model, ModuleOp dynamic,
                         InputShapes fixed)
    : model(model), dynamic(dynamic), fixed(std::move(fixed)),
      alwaysRejected(findRejectedNodes(dynamic)) {
  auto add = [&](ArrayRef<int64_t> batches, ArrayRef<int64_t> sizes) {
    for (int64_t size : sizes)
      for (int64_t batch : batches)
        candidates.emplace_back(batch, size);
  };
  constexpr int64_t usual[] = {32, 48, 64, 224, 256, 128, 16, 8};
  add({2, 1}, usual);
  // An exporter may have left the batch size of its example in a constant.
  add({3, 4, 8, 16}, usual);
  add({2, 1}, llvm::to_vector(llvm::seq_inclusive<int64_t>(1, 640)));
  std::reverse(candidates.begin(), candidates.end());
}

std::optional<ShapeChoice> ShapeSearch::next() {
  while (!candidates.empty() && nodeBudget >= 0) {
    auto [batch, size] = candidates.pop_back_val();
    InputShapes chosen = proposeShapes(getMain(dynamic), fixed, batch, size);
    if (!tried.insert(chosen).second)
      continue;
    nodeBudget -= model.getNumNodes();
    OnnxImportOptions options{fixed, /*freezeInitializers=*/true};
    options.inputShapes.insert(chosen.begin(), chosen.end());
    auto module = model.importToIR(dynamic.getContext(), options);
    if (!module)
      continue;
    llvm::StringSet<> rejected = findRejectedNodes(**module);
    if (chosen.empty() || llvm::all_of(rejected.keys(), [&](StringRef name) {
          return alwaysRejected.contains(name);
        }))
      return ShapeChoice{chosen, collectTypes(**module, model)};
  }
  return std::nullopt;
}

} // namespace mlir::nn::onnxio
