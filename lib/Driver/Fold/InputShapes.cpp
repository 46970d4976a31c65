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

static int64_t countRejectedNodes(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](OpaqueOp op) { count += op->hasAttr(key::whyOpaque); });
  return count;
}

std::optional<InputShapes> chooseShapes(const ModelHandle &model,
                                        ModuleOp dynamic,
                                        const InputShapes &fixed) {
  SmallVector<int64_t> sizes{32, 64, 224, 256, 128, 16, 8};
  llvm::append_range(sizes, llvm::seq_inclusive(1, 640));
  int64_t nodeBudget = 1 << 19, tolerated = countRejectedNodes(dynamic);
  for (int64_t size : sizes) {
    for (int64_t batch : {2, 1}) {
      InputShapes chosen = proposeShapes(getMain(dynamic), fixed, batch, size);
      if (chosen.empty())
        return chosen;
      OnnxImportOptions options{fixed, /*freezeInitializers=*/true};
      options.inputShapes.insert(chosen.begin(), chosen.end());
      auto module = model.importToIR(dynamic.getContext(), options);
      if (module && countRejectedNodes(**module) <= tolerated)
        return chosen;
      nodeBudget -= model.getNumNodes();
      if (nodeBudget < 0)
        return std::nullopt;
    }
  }
  return std::nullopt;
}

} // namespace mlir::nn::onnxio
