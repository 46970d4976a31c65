//===- NNDialect.cpp - The nn dialect and its generated ops ---------------===//

#include "nn/Dialect/NNOps.h"

#include "Dialect/FoldModels.h"
#include "Dialect/ListSyntax.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/Transforms/InliningUtils.h"
#include "nn/Dialect/NNBitOps.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Dialect/NNIntegerOps.h"
#include "nn/Dialect/NNSelectionOps.h"
#include "nn/Dialect/NNSizeOps.h"

using namespace mlir;
using namespace mlir::nn;

#include "nn/Dialect/NNDialect.cpp.inc"
#include "nn/Dialect/NNInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/NNOps.cpp.inc"

namespace {
/// Bytecode holds an op's attributes by position, so a change to any op's list
/// needs a new version, and an upgrade from the old one.
struct BytecodeVersion : BytecodeDialectInterface {
  explicit BytecodeVersion(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}
  static constexpr uint64_t current = 1;

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(current);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t version;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version == current)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "the file has version " << version
                       << " of the nn dialect, but this build reads version "
                       << current;
    return nullptr;
  }
};

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  /// No op depends on the function that it is in. The inliner checks the ops in
  /// the regions of `nn.opaque` as well.
  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }

  /// A region of `nn.opaque` must remain one block.
  bool isLegalToInline(Region *, Region *source, bool,
                       IRMapping &) const override {
    return source->hasOneBlock();
  }
};
} // namespace

void NNDialect::initialize() {
  addInterfaces<BytecodeVersion, Inliner>();
  addOperations<
#define GET_OP_LIST
#include "nn/Dialect/NNOps.cpp.inc"
      >();
  nn::detail::registerBitOps(*this);
  nn::detail::registerIntegerOps(*this);
  nn::detail::registerSizeOps(*this);
  nn::detail::registerControlOps(*this);
  nn::detail::registerSelectionOps(*this);
  attachAffineModels(*getContext());
  attachLinearModels(*getContext());
  attachCrossingModels(*getContext());
  attachNormModels(*getContext());
  attachQuantizedModels(*getContext());
  attachWindowModels(*getContext());
}

Operation *NNDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}
