//===- Model.cpp - Loads a model, and fixes the sizes of its inputs -------===//

#include "Driver/Model.h"

#include "Conversion/ONNXToNN/Arguments.h"
#include "Dialect/ShapeRules.h"
#include "Driver/Files.h"
#include "Support/NamedSizes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Pipelines/Pipelines.h"
#include "nn/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#if NN_ENABLE_ONNX
#include "Target/ONNX/Import.h"
#endif

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

ModelFlags::ModelFlags()
    : model(cl::Positional, cl::Required, cl::desc("MODEL"),
            cl::cat(getToolCategory())),
      inputShapes("input-shape", cl::value_desc("NAME=SIZES"),
                  cl::cat(getToolCategory()),
                  cl::desc("Fix an input's sizes, as in x=1x3x224x224")),
      noFuse("no-fuse", cl::cat(getToolCategory()), cl::desc("Skip the folds")),
      noWinograd("no-winograd", cl::cat(getToolCategory()),
                 cl::desc("Use only direct convolutions, which round less")),
      processor(
          "cpu", cl::value_desc("NAME"), cl::cat(getToolCategory()),
          cl::desc("avx512, avx2, neon or an LLVM processor name (default: the "
                   "host's)")) {}

CodegenOptions ModelFlags::getCodegenOptions() const {
  CodegenOptions options;
  options.cpu = processor;
  options.fuse = !noFuse;
  options.winograd = !noWinograd;
  return options;
}

LogicalResult ModelFlags::checkOutputs(ArrayRef<StringRef> paths,
                                       MLIRContext &context) const {
  namespace fs = llvm::sys::fs;
  auto exists = [](StringRef path) { return fs::is_regular_file(path); };
  if (!exists(model) || llvm::none_of(paths, exists))
    return success();
  std::vector<std::string> sources{model};
#if NN_ENABLE_ONNX
  llvm::append_range(sources, onnxio::findDataFiles(model));
#endif
  for (StringRef path : paths)
    for (const std::string &source : sources)
      if (fs::equivalent(path, source))
        return emitToolError(context)
               << "the output would replace the model's file '" << source
               << "'";
  return success();
}

std::string nn::getInputName(func::FuncOp function, unsigned index) {
  auto name = function.getArgAttrOfType<StringAttr>(index, "nn.name");
  return name ? name.str() : "input" + std::to_string(index);
}

static void setArgumentTypes(func::FuncOp function, ArrayRef<Type> types) {
  for (auto [argument, type] : llvm::zip_equal(function.getArguments(), types))
    argument.setType(type);
  function.setType(
      function.getFunctionType().clone(types, function.getResultTypes()));
}

/// Upstream's inference casts each result back to the type that is declared.
static LogicalResult inferTosaShapes(func::FuncOp function) {
  auto passes = PassManager::on<func::FuncOp>(function.getContext());
  passes.addPass(tosa::createTosaInferShapesPass());
  if (failed(passes.run(function)))
    return failure();
  auto end = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!end)
    return success();
  for (OpOperand &result : end->getOpOperands())
    if (auto cast = result.get().getDefiningOp<tensor::CastOp>();
        cast && cast.getSource().getType().hasStaticShape())
      result.set(cast.getSource());
  function.setType(function.getFunctionType().clone(function.getArgumentTypes(),
                                                    end.getOperandTypes()));
  return success();
}

LogicalResult nn::setInputTypes(ModuleOp module, ArrayRef<Type> types) {
  func::FuncOp function = *cpu::getEntryFunction(module);
  if (function.getArgumentTypes() == types)
    return success();
  if (!function.getOps<OpaqueOp>().empty()) {
    // Their conversion infers all other types.
    setArgumentTypes(function, types);
    return success();
  }
  if (!function.getOps<tosa::TosaOp>().empty()) {
    setArgumentTypes(function, types);
    return inferTosaShapes(function);
  }
  NNSetInputShapesOptions options;
  options.function = function.getName();
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return emitError(function.getLoc())
             << "an input is " << type << ", but must be a ranked tensor";
    options.shapes.push_back(tensor.getRank() ? formatShape(tensor.getShape())
                                              : "");
  }
  PassManager passes(module.getContext());
  passes.addPass(createNNSetInputShapes(options));
  return passes.run(module);
}

static LogicalResult applyInputShapes(ModuleOp module,
                                      ArrayRef<InputShape> shapes) {
  FailureOr<func::FuncOp> function = cpu::getEntryFunction(module);
  if (failed(function))
    return failure();
  onnxio::freezeDefaults(*function);
  SmallVector<Type> types(function->getArgumentTypes());
  SmallVector<std::string> names;
  for (unsigned index : llvm::seq(function->getNumArguments()))
    names.push_back(getInputName(*function, index));
  for (const InputShape &shape : shapes) {
    bool isOnly = shape.name.empty() && names.size() == 1;
    size_t index = isOnly ? 0 : llvm::find(names, shape.name) - names.begin();
    if (index == names.size())
      return emitToolError(*module.getContext())
             << "--input-shape names '" << shape.name
             << "', but the inputs are '" << llvm::join(names, "', '") << "'";
    auto type = dyn_cast<TensorType>(types[index]);
    if (!type ||
        (type.hasRank() && type.getShape().size() != shape.sizes.size()))
      return emitToolError(*module.getContext())
             << "--input-shape gives " << formatShape(shape.sizes) << " for '"
             << names[index] << "', which is " << types[index];
    types[index] = type.clone(shape.sizes);
  }
  carryNamedSizes(
      types, llvm::map_to_vector(llvm::seq<unsigned>(types.size()),
                                 [&](unsigned index) {
                                   return function->getArgAttrOfType<ArrayAttr>(
                                       index, "onnx.dim_names");
                                 }));
  return setInputTypes(module, types);
}

OwningOpRef<ModuleOp> ModelFlags::load(MLIRContext &context) const {
  FailureOr<std::vector<InputShape>> shapes =
      parseInputShapes(inputShapes, context);
  std::shared_ptr<MappedFile> file =
      succeeded(shapes) ? openInput(model, context) : nullptr;
  if (!file)
    return nullptr;
  if (isMlir(model, *file)) {
    DialectRegistry registry;
    registerPipelineDialects(registry);
    context.appendDialectRegistry(registry);
    OwningOpRef<ModuleOp> module = parseMlir(std::move(file), model, context);
    if (!module || failed(applyInputShapes(*module, *shapes)))
      return nullptr;
    return module;
  }
#if NN_ENABLE_ONNX
  OnnxImportOptions options;
  options.freezeInitializers = true;
  for (const InputShape &shape : *shapes)
    options.inputShapes[shape.name] = shape.sizes;
  OwningOpRef<ModuleOp> module = importOnnx(file, model, &context, options);
  // So that every error names the file.
  if (module)
    module->walk(
        [&, loc = FileLineColLoc::get(&context, model, 0, 0)](Operation *op) {
          if (isa<UnknownLoc>(op->getLoc()))
            op->setLoc(loc);
        });
  return module;
#else
  emitToolError(context) << "'" << model.getValue()
                         << "' is not MLIR, and this build cannot read ONNX";
  return nullptr;
#endif
}

static LogicalResult checkStaticInput(func::FuncOp function, unsigned index) {
  Type type = function.getArgumentTypes()[index];
  std::string name = getInputName(function, index);
  auto error = [&] {
    return emitError(function.getLoc()) << "input '" << name << "' ";
  };
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor || !Tensor::supportsElementType(tensor.getElementType()))
    return error() << "is not a tensor of a supported type";
  if (!tensor.hasRank())
    return error() << "has no declared shape; give one with --input-shape "
                   << name << "=SIZES";
  if (tensor.hasStaticShape())
    return Tensor::getByteSize(tensor) && tensor.getNumElements() <= maxElements
               ? success()
               : error() << "has more than 2^40 elements";

  auto labels = function.getArgAttrOfType<ArrayAttr>(index, "onnx.dim_names");
  SmallVector<std::string> open;
  Shape example(tensor.getShape());
  for (auto [axis, size] : llvm::enumerate(example)) {
    if (ShapedType::isStatic(size))
      continue;
    size = axis == 0 ? 1 : 224;
    open.push_back("dimension " + std::to_string(axis));
    auto label = labels && axis < labels.size()
                     ? dyn_cast<StringAttr>(labels[axis])
                     : nullptr;
    if (label && !label.empty())
      open.back() += " ('" + label.str() + "')";
  }
  return error() << "is dynamic in " << llvm::join(open, ", ")
                 << "; fix its sizes, as in --input-shape " << name << "="
                 << formatShape(example);
}

LogicalResult nn::checkStaticInputs(func::FuncOp function) {
  bool areStatic = true;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    areStatic &= succeeded(checkStaticInput(function, index));
  return success(areStatic);
}
