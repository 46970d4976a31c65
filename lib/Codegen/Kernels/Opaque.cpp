//===- Opaque.cpp - Ops that have no kernel of ours -----------------------===//
//
// The kernel is a copy of the ops, still on tensors. MLIR's bufferization turns
// it into plain loops later, and one thread runs them.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernels/Kernel.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nn::cpu {

static Value getMemRef(Emitter &e, const View &view, Value tensor) {
  auto shaped = cast<ShapedType>(tensor.getType());
  auto type = MemRefType::get(shaped.getShape(), shaped.getElementType());
  LLVMTypeConverter converter(e.getContext());
  Value descriptor = MemRefDescriptor::fromStaticShape(
      e, e.getLoc(), converter, type, e.getPointer(view).base);
  return UnrealizedConversionCastOp::create(e, type, descriptor).getResult(0);
}

namespace {
class OpaqueKernel : public Kernel {
public:
  using Kernel::Kernel;

  std::string getName() const override {
    return "loops for " +
           node.opaque.ops.back()->getName().getStringRef().str();
  }

  void emit(Emitter &e) const override {
    const OpaqueCode &code = node.opaque;
    e.when(e.less(e.getThread(), 1), [&] {
      IRMapping mapping;
      for (auto [value, view] : llvm::zip(code.arguments, code.argumentViews))
        mapping.map(value, bufferization::ToTensorOp::create(
                               e, value.getType(), getMemRef(e, view, value),
                               /*restrict=*/true, /*writable=*/false));
      for (Operation *op : code.ops)
        e.clone(*op, mapping);
      for (auto [value, view] : llvm::zip(code.results, code.resultViews))
        bufferization::MaterializeInDestinationOp::create(
            e, TypeRange(), mapping.lookup(value), getMemRef(e, view, value),
            /*restrict=*/true, /*writable=*/true);
    });
  }
};
} // namespace

std::unique_ptr<Kernel> createOpaqueKernel(Node &node, const Target &target) {
  return std::make_unique<OpaqueKernel>(node, target);
}

} // namespace mlir::nn::cpu
