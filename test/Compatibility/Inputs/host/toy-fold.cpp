//===- toy-fold.cpp - A small compiler that borrows nn-mlir's folds -------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Hosts/Registration.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "nn/Transforms/Passes.h"

#include "ToyDialect.h.inc"
#define GET_OP_CLASSES
#include "ToyOps.h.inc"

#include "ToyDialect.cpp.inc"
#define GET_OP_CLASSES
#include "ToyOps.cpp.inc"

using namespace mlir;

void toy::ToyDialect::initialize() { addOperations<ConvOp>(); }

/// Says where the channels are. The algebra and the checks are nn-mlir's.
nn::Outcome<nn::LinearForm>
toy::ConvOp::describeLinear(nn::ConstantEvaluator &constants) {
  nn::Outcome<nn::Tensor> bias = constants.evaluate(getBias(), "bias", *this);
  if (!bias)
    return bias.getRefusal();
  ArrayRef<int64_t> sizes = getFilter().getType().getShape();
  if (ShapedType::isDynamicShape(sizes) || bias->getNumElements() != sizes[2])
    return nn::Refusal("the filter of {op} does not fit its bias", *this);

  nn::LinearForm form;
  form.weights = getFilter();
  form.weightLayout = {{nn::WeightAxis::Kernel, sizes[0]},
                       {nn::WeightAxis::Input, sizes[1]},
                       {nn::WeightAxis::Output, sizes[2]}};
  form.inputAxes = {{/*index=*/1, sizes[1]}};
  form.outputAxes = {{/*index=*/1, sizes[2]}};
  form.bias = {form.outputAxes, /*scale=*/{1}, /*shift=*/bias->toDoubles()};
  return form;
}

/// Constants may be shared, so the op gets new ones.
void toy::ConvOp::setParameters(RewriterBase &rewriter, const nn::LinearForm &,
                                const nn::LinearUpdate &update) {
  auto set = [&](OpOperand &operand, ElementsAttr value) {
    if (!value)
      return;
    Value constant = arith::ConstantOp::create(rewriter, getLoc(), value);
    rewriter.modifyOpInPlace(*this, [&] { operand.set(constant); });
  };
  set(getFilterMutable(), update.weights);
  set(getBiasMutable(), update.bias);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: toy-fold FILE.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, func::FuncDialect, toy::ToyDialect>();
  nn::registerHostModels(registry); // So that arith's ops can fold.
  MLIRContext context(registry);

  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  PassManager passes(&context);
  passes.addPass(nn::createNNFuse());
  if (!module || failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
