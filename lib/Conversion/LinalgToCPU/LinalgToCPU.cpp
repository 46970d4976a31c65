//===- LinalgToCPU.cpp - Makes a program of each function to compile ------===//
//
//   func.func @f(%x: tensor<4x3xf32>) -> tensor<3x4xf32> {
//     %t = linalg.transpose ins(%x) permutation = [1, 0]
//     %y = math.exp %t
//     return %y
//   }
//
// becomes
//
//   cpu.program private @f.program ins(%in) outs(%out) {
//     %tmp = cpu.alloc : memref<12xf32>
//     cpu.map [3, 4] {
//       %0 = cpu.load %in <sizes [3, 4] strides [1, 3]>
//       %1 = math.exp %0
//       cpu.store %1, %tmp <sizes [3, 4] strides [1, 3]>
//     }
//     cpu.map [3, 4] { copies %tmp to %out, which is row-major }
//   }
//   func.func @f(%x: tensor<4x3xf32>) -> tensor<3x4xf32> {
//     cpu.launch @f.program ...
//   }
//
// This is where layouts are chosen. Each tensor is a strided view on a buffer,
// so the transpose costs nothing, and the exp keeps the order of its input.
// Copies are made freely, since fusion removes most of them.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Signature.h"
#include "Conversion/LinalgToCPU/Passes.h"
#include "Conversion/LinalgToCPU/ProgramBuilder.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_CONVERTLINALGTOCPUPASS
#include "Conversion/LinalgToCPU/Passes.h.inc"

static LogicalResult checkSizes(func::FuncOp function) {
  auto isTooLarge = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() ||
        !Tensor::supportsElementType(tensor.getElementType()))
      return false;
    std::optional<int64_t> bytes = Tensor::getByteSize(tensor);
    return !bytes || *bytes > maxTensorBytes;
  };
  for (Operation &op : function.front())
    for (Type type :
         llvm::concat<Type>(op.getResultTypes(), op.getOperandTypes()))
      if (isTooLarge(type))
        return op.emitOpError("has a ") << type << ", which is over the limit "
                                        << "of 1 TiB for a tensor";
  return success();
}

/// Expands the ops that stand for several linalg ops.
static void decompose(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](linalg::SoftmaxOp op) {
    rewriter.setInsertionPoint(op);
    FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
  });
}

/// An empty program in front of `function`, with its inputs and outputs.
static ProgramOp createProgram(func::FuncOp function, TargetAttr target) {
  OpBuilder builder(function);
  auto program = ProgramOp::create(
      builder, function.getLoc(), (function.getName() + ".program").str(),
      builder.getStringAttr("private"), function.getNumArguments(), target);
  Block &body = program.getRegion().emplaceBlock();
  for (ArrayRef<Type> types :
       {function.getArgumentTypes(), function.getResultTypes()})
    for (Type type : types)
      body.addArgument(getBufferType(type), function.getLoc());
  return program;
}

/// Replaces the body of `function` by a launch of `program`.
static void launch(func::FuncOp function, ProgramOp program) {
  function.eraseBody();
  auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                    function.addEntryBlock());
  SmallVector<Value> inputs, outputs, results;
  for (Value argument : function.getArguments())
    inputs.push_back(bufferization::ToBufferOp::create(
        builder, getBufferType(argument.getType()), argument,
        /*read_only=*/true));
  for (Type type : function.getResultTypes())
    outputs.push_back(
        memref::AllocOp::create(builder, getBufferType(type),
                                builder.getI64IntegerAttr(cacheLineBytes)));
  LaunchOp::create(builder, program.getSymName(), inputs, outputs);
  for (auto [output, type] : llvm::zip(outputs, function.getResultTypes()))
    results.push_back(bufferization::ToTensorOp::create(
        builder, type, output, /*restrict=*/true, /*writable=*/true));
  func::ReturnOp::create(builder, results);
}

namespace {
struct ConvertLinalgToCPU
    : impl::ConvertLinalgToCPUPassBase<ConvertLinalgToCPU> {
  using Base::Base;

  LogicalResult convert(func::FuncOp function, TargetAttr target,
                        SymbolTable &symbols, UniqueFunctions &fallbacks) {
    FailureOr<Signature> signature = getSignature(function);
    if (failed(signature))
      return failure();
    for (const TensorSpec &spec :
         llvm::concat<TensorSpec>(signature->inputs, signature->outputs))
      if (!spec.type.hasStaticShape())
        return emitError(function.getLoc())
               << "'" << spec.name << "' is " << spec.type
               << ", but must have a static shape";
    if (!function.getBody().hasOneBlock())
      return function.emitOpError("must have one block; use scf for branches");
    if (failed(checkSizes(function)))
      return failure();
    if (!llvm::all_of(function.getArgumentTypes(), [](Type type) {
          return isBufferType(getBufferType(type));
        }))
      return function.emitOpError("has an input over the limit of 1 TiB");
    decompose(function);
    ProgramOp program = createProgram(function, target);
    symbols.insert(program);
    if (failed(ProgramBuilder(program, fallbacks).build(function)))
      return failure();
    if (keepFunctions) {
      launch(function, program);
    } else {
      program.setPublic();
      symbols.erase(function);
    }
    return success();
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    UniqueFunctions fallbacks(symbols, "nn.loops");
    CPUDialect::TargetAttrHelper attribute(&getContext());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!attribute.isAttrPresent(function))
        continue;
      TargetAttr target = attribute.getAttr(function);
      attribute.removeAttr(function);
      if (failed(convert(function, target, symbols, fallbacks)))
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
