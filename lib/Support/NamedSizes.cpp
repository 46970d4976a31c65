//===- NamedSizes.cpp - Dimensions that share a name ----------------------===//

#include "Support/NamedSizes.h"

#include "llvm/ADT/StringMap.h"

using namespace mlir;

StringRef nn::getSizeName(ArrayAttr names, size_t axis) {
  auto name = names && axis < names.size() ? dyn_cast<StringAttr>(names[axis])
                                           : nullptr;
  return name && name.getValue() != "?" ? name.getValue() : "";
}

void nn::carryNamedSizes(MutableArrayRef<Type> types,
                         ArrayRef<ArrayAttr> names) {
  llvm::StringMap<int64_t> sizes;
  for (auto [type, labels] : llvm::zip_equal(types, names)) {
    auto ranked = dyn_cast<RankedTensorType>(type);
    if (!ranked)
      continue;
    for (auto [axis, size] : llvm::enumerate(ranked.getShape())) {
      StringRef name = getSizeName(labels, axis);
      if (!name.empty() && ShapedType::isStatic(size) &&
          sizes.try_emplace(name, size).first->second != size)
        sizes[name] = ShapedType::kDynamic;
    }
  }
  for (auto [type, labels] : llvm::zip_equal(types, names)) {
    auto ranked = dyn_cast<RankedTensorType>(type);
    if (!ranked)
      continue;
    SmallVector<int64_t> shape(ranked.getShape());
    for (auto [axis, size] : llvm::enumerate(shape))
      if (auto found = sizes.find(getSizeName(labels, axis));
          found != sizes.end() && ShapedType::isDynamic(size))
        size = found->second;
    type = ranked.clone(shape);
  }
}
