//===- api.cpp - Uses every public header of release 0.1 ------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "nn-c/Registration.h"
#include "nn/Conversion/Passes.h"
#include "nn/Dialect/Geometry.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Driver/Registration.h"
#include "nn/Hosts/Registration.h"
#include "nn/Interfaces/ChannelAffine.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "nn/Interfaces/Forms.h"
#include "nn/Support/Outcome.h"
#include "nn/Support/Tensor.h"
#include "nn/Target/ONNX.h"
#include "nn/Transforms/Folds.h"
#include "nn/Transforms/Passes.h"
#include "nn/Transforms/Patterns.h"

using namespace mlir;
using llvm::outs;

/// relu(conv(x, [2, -3]) * [0.5, 2]), by the builders that take result types.
static nn::ConvOp buildModel(ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto getType = [&](ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, b.getF32Type());
  };
  auto constant = [&](ArrayRef<int64_t> shape, ArrayRef<double> values) {
    nn::Tensor data = nn::Tensor::fromDoubles(getType(shape), values);
    return nn::ConstantOp::create(b,
                                  cast<ElementsAttr>(data.toDenseAttribute()));
  };
  // It says less than the operands imply.
  Type result = getType({1, 2, ShapedType::kDynamic});
  auto function = func::FuncOp::create(
      b, "main", b.getFunctionType(getType({1, 1, 5}), result));
  b.setInsertionPointToEnd(function.addEntryBlock());
  auto conv = nn::ConvOp::create(
      b, result, function.getArgument(0), constant({2, 1, 1}, {2, -3}),
      /*bias=*/nullptr, nn::ChannelLayout::ChannelsFirst,
      nn::FilterLayout::OIHW, /*groups=*/1, b.getDenseI64ArrayAttr(2),
      /*dilations=*/nullptr, nn::Padding::Explicit, /*pads=*/nullptr,
      nn::Activation::None, nn::Rounding::Floor);
  Value scaled = nn::MulOp::create(b, result, conv, constant({2, 1}, {0.5, 2}));
  func::ReturnOp::create(
      b, nn::createActivation(b, b.getLoc(), nn::Activation::Relu, scaled));
  return conv;
}

int main(int, [[maybe_unused]] char **argv) {
  DialectRegistry registry;
  nn::registerNNDialect(registry);
  nn::registerHostModels(registry);
#ifdef HAS_ONNX
  nn::registerOnnxModels(registry);
#endif
  nn::registerNNPasses();
  mlirNNRegisterPasses();
  MLIRContext context(registry);
  context.loadDialect<func::FuncDialect, nn::NNDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  nn::ConvOp conv = buildModel(*module);
  if (failed(verify(*module)))
    return 1;

  outs() << "width " << (*nn::inferResultShapes(conv))[0][2] << ", of 9 "
         << conv.getWindow()[0].getOutputSize(9) << ", channels "
         << conv.getFilterShape().getOutputChannels() << "\n";
  nn::ConstantEvaluator constants;
  nn::Outcome<nn::LinearForm> form =
      cast<nn::LinearOpInterface>(*conv).describeLinear(constants);
  nn::ChannelAffine affine(form->outputAxes,
                           constants.evaluate(form->weights)->toDoubles(), {0});
  outs() << "squared " << affine.then(affine).getScale()[1] << "\n";

  for (auto [fold, count] : nn::applyFolds(*module).applied)
    if (count)
      outs() << nn::getFoldName(fold) << " " << count << "\n";
#ifdef HAS_ONNX
  if (failed(nn::exportOnnx(*module, argv[1])) ||
      !nn::importOnnx(argv[1], &context))
    return 1;
#endif

  RewritePatternSet patterns(&context);
  for (auto populate :
       {nn::populateFoldAffinePatterns, nn::populateFuseBiasAddPatterns,
        nn::populateFuseAddSubPatterns, nn::populateFuseActivationPatterns,
        nn::populateFusePadPatterns, nn::populateResolveBatchNormPatterns})
    populate(patterns);

  PassManager passes(&context);
  using Create = std::unique_ptr<Pass> (*)();
  for (Create create : std::initializer_list<Create>{
           nn::createNNSetInputShapes, nn::createNNInferShapes,
           nn::createFuseConvBn, nn::createNNFuseBnScale,
           nn::createNNFuseBinary, nn::createNNFuseBiasAdd,
           nn::createNNFuseActivation, nn::createNNFusePad,
           nn::createNNPropagateAffine, nn::createNNMergeBranches,
           nn::createNNFuse, nn::createNNResolveBatchNorm,
           nn::createWidenFloatsPass, nn::createEvaluateConstantsPass,
           nn::createConvertNNToLinalgPass}) {
    std::unique_ptr<Pass> pass = create();
    outs() << "--" << PassInfo::lookup(pass->getArgument())->getPassArgument()
           << " ";
    passes.addPass(std::move(pass));
  }
  if (failed(passes.run(*module)))
    return 1;
  outs() << "\n" << *module;
  return 0;
}
