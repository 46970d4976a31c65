//===- Harness.cpp - Checks that run under mlir-runner --------------------===//

#include "Harness.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Dialect/NNOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static Value makeConstant(ImplicitLocOpBuilder &b, const Tensor &data) {
  return ConstantOp::create(b, cast<ElementsAttr>(data.toDenseAttribute()));
}

static void checkShape(ImplicitLocOpBuilder &b, Value got, const Tensor &want,
                       StringRef message) {
  for (auto [axis, size] : llvm::enumerate(want.getShape())) {
    Value actual = tensor::DimOp::create(b, got, axis);
    Value wanted = arith::ConstantOp::create(b, b.getIndexAttr(size));
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, actual, wanted),
        message);
  }
}

/// True where `got` is near `want`, or is the same infinity, or both are NaN.
static Value findMatches(ImplicitLocOpBuilder &b, Value got, const Tensor &want,
                         double tolerance) {
  RankedTensorType type = want.getType(), flags = type.clone(b.getI1Type());
  Value wanted = makeConstant(b, want);
  Value same = CompareOp::create(b, flags, Comparison::Equal, got, wanted);
  if (!isa<FloatType>(type.getElementType()))
    return same;
  double largest = 0;
  for (double value : want.toDoubles())
    largest =
        std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  Value limit = makeConstant(b, Tensor::fromDoubles(type, tolerance * largest));
  Value error = ApplyOp::create(b, type, UnaryKind::Abs,
                                SubOp::create(b, type, got, wanted));
  Value near =
      CompareOp::create(b, flags, Comparison::LessOrEqual, error, limit);
  return SelectOp::create(
      b, flags,
      CompareOp::create(b, flags, Comparison::NotEqual, wanted, wanted),
      CompareOp::create(b, flags, Comparison::NotEqual, got, got),
      CombineOp::create(b, flags, BinaryKind::Max, same, near));
}

static void checkValues(ImplicitLocOpBuilder &b, Value got, const Tensor &want,
                        double tolerance, StringRef message) {
  Value matches = findMatches(b, IdentityOp::create(b, want.getType(), got),
                              want, tolerance);
  RankedTensorType type = want.getType().clone(b.getI32Type());
  Value least =
      ReduceOp::create(b, type.clone(ArrayRef<int64_t>()), ReduceKind::Min,
                       CastOp::create(b, type, matches),
                       llvm::to_vector(llvm::seq(type.getRank())));
  Value flag = tensor::ExtractOp::create(b, least, ValueRange());
  cf::AssertOp::create(b, arith::TruncIOp::create(b, b.getI1Type(), flag),
                       message);
}

void nn::addHarnessCheck(func::FuncOp function, ArrayRef<Tensor> arguments,
                         ArrayRef<Tensor> expected, double tolerance) {
  function.getContext()
      ->loadDialect<NNDialect, arith::ArithDialect, cf::ControlFlowDialect,
                    tensor::TensorDialect>();
  auto module = function->getParentOfType<ModuleOp>();
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), module.getBody());
  auto harness = module.lookupSymbol<func::FuncOp>("harness");
  if (!harness) {
    harness = func::FuncOp::create(b, "harness", b.getFunctionType({}, {}));
    b.setInsertionPointToEnd(harness.addEntryBlock());
    func::ReturnOp::create(b);
  }
  b.setInsertionPoint(harness.front().getTerminator());

  SmallVector<Value> operands;
  for (auto [data, type] :
       llvm::zip_equal(arguments, function.getArgumentTypes()))
    operands.push_back(IdentityOp::create(b, type, makeConstant(b, data)));
  auto call = func::CallOp::create(b, function, operands);
  for (auto [index, got, want] : llvm::enumerate(call.getResults(), expected)) {
    std::string message =
        ("@" + function.getName() + ": result " + Twine(index) + " differs")
            .str();
    checkShape(b, got, want, message + " in shape");
    checkValues(b, got, want, tolerance, message);
  }
}
