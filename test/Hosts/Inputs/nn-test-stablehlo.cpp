//===- nn-test-stablehlo.cpp - A host that has a StableHLO of its own -----===//
//
// No package has StableHLO's library. This dialect has what sets the real one
// apart from the stand-in: its ops are registered, their attributes are
// inherent, and its constant is constant-like. It takes no unknown op.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Hosts/Registration.h"
#include "nn/Transforms/Passes.h"

using namespace mlir;

namespace {
template <typename Self, template <typename> class... Traits>
struct PureOp
    : Op<Self, OpTrait::OneResult, MemoryEffectOpInterface::Trait, Traits...> {
  using Op<Self, OpTrait::OneResult, MemoryEffectOpInterface::Trait,
           Traits...>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}
};

struct ConstantOp
    : PureOp<ConstantOp, OpTrait::ZeroOperands, OpTrait::ConstantLike> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConstantOp)
  using PureOp::PureOp;
  static StringRef getOperationName() { return "stablehlo.constant"; }
  OpFoldResult fold(ArrayRef<Attribute>) { return (*this)->getAttr("value"); }
};

constexpr StringLiteral names[] = {
    "stablehlo.add",         "stablehlo.batch_norm_inference",
    "stablehlo.convolution", "stablehlo.broadcast_in_dim",
    "stablehlo.dot",         "stablehlo.maximum",
    "stablehlo.multiply"};

template <int number>
struct NamedOp : PureOp<NamedOp<number>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NamedOp)
  using PureOp<NamedOp>::PureOp;
  static StringRef getOperationName() { return names[number]; }
};

struct OwnDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OwnDialect)
  explicit OwnDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<OwnDialect>()) {
    addOperations<ConstantOp, NamedOp<0>, NamedOp<1>, NamedOp<2>, NamedOp<3>,
                  NamedOp<4>, NamedOp<5>, NamedOp<6>>();
  }
  static StringRef getDialectNamespace() { return "stablehlo"; }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return StringAttr::get(getContext(), parser.getFullSymbolSpec());
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<OwnDialect, func::FuncDialect>();
  nn::registerHostModels(registry);
  nn::registerStableHLOStandIn(registry); // It must give way.
  registerPass([] { return nn::createNNFuse(); });
  return asMainReturnCode(
      MlirOptMain(argc, argv, "nn-test-stablehlo", registry));
}
