//===- Model.cpp - Loads a model, and fixes the sizes of its inputs -------===//

#include "Driver/Model.h"

#include "Conversion/ONNXToNN/Arguments.h"
#include "Dialect/ShapeRules.h"
#include "Driver/Files.h"
#include "Support/NamedSizes.h"
#include "Support/Text.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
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
      typicalShapes("typical-shape", cl::value_desc("NAME=SIZES"),
                    cl::cat(getToolCategory()),
                    cl::desc("Tune for these sizes, and still accept others")),
      noFuse("no-fuse", cl::cat(getToolCategory()), cl::desc("Skip the folds")),
      noWinograd("no-winograd", cl::cat(getToolCategory()),
                 cl::desc("Do without Winograd's and Strassen's algorithms, "
                          "which round more")),
      processor(
          "cpu", cl::value_desc("NAME"), cl::cat(getToolCategory()),
          cl::desc(
              "avx512, avx2, neon or an LLVM processor name, or several, as in "
              "avx2,avx512+vnni (default: the host's)")),
      precision(
          "precision", cl::cat(getToolCategory()), cl::init(Precision::F32),
          cl::desc("The type in which layers of f32 multiply"),
          cl::values(
              clEnumValN(Precision::F32, "f32", "As the model says (default)"),
              clEnumValN(Precision::BF16, "bf16",
                         "Faster and less exact, if the processor can"))),
      tuning(
          "tuning", cl::value_desc("FILE"), cl::cat(getToolCategory()),
          cl::desc(
              "Use the schedules that nn-compile --tune keeps in this file")) {}

CodegenOptions ModelFlags::getCodegenOptions() const {
  CodegenOptions options;
  options.cpu = processor;
  options.fuse = !noFuse;
  options.winograd = !noWinograd;
  options.tuning = tuning;
  options.showProgress = true;
  options.bf16 = precision == Precision::BF16;
  return options;
}

std::vector<std::string> ModelFlags::findDataFiles() const {
#if NN_ENABLE_ONNX
  return onnxio::findDataFiles(model);
#else
  return {};
#endif
}

LogicalResult ModelFlags::checkOutputs(ArrayRef<StringRef> paths,
                                       MLIRContext &context) const {
  namespace fs = llvm::sys::fs;
  auto exists = [](StringRef path) { return fs::is_regular_file(path); };
  if (!exists(model) || llvm::none_of(paths, exists))
    return success();
  std::vector<std::string> sources{model};
  llvm::append_range(sources, findDataFiles());
  sources.push_back(tuning);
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

/// The input that `flag` gives `shape` for, which must have its rank.
static FailureOr<unsigned> findInput(func::FuncOp function,
                                     const InputShape &shape, StringRef flag) {
  SmallVector<std::string> names;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    names.push_back(getInputName(function, index));
  bool isOnly = shape.name.empty() && names.size() == 1;
  unsigned index = isOnly ? 0 : llvm::find(names, shape.name) - names.begin();
  if (index == names.size())
    return emitToolError(*function.getContext())
           << flag << " names '" << shape.name << "', but the inputs are "
           << quoteNames(names);
  Type declared = function.getArgumentTypes()[index];
  auto type = dyn_cast<TensorType>(declared);
  if (!type || (type.hasRank() && type.getShape().size() != shape.sizes.size()))
    return emitToolError(*function.getContext())
           << flag << " gives " << formatShape(shape.sizes) << " for '"
           << names[index] << "', which is " << declared;
  return index;
}

static LogicalResult applyTypicalShapes(func::FuncOp function,
                                        ArrayRef<InputShape> shapes) {
  MLIRContext *context = function.getContext();
  for (const InputShape &shape : shapes) {
    FailureOr<unsigned> index = findInput(function, shape, "--typical-shape");
    if (failed(index))
      return failure();
    auto type = cast<TensorType>(function.getArgumentTypes()[*index]);
    auto error = [&] {
      return emitToolError(*context)
             << "--typical-shape gives " << formatShape(shape.sizes) << " for '"
             << getInputName(function, *index) << "', which ";
    };
    if (type.hasRank() &&
        failed(verifyCompatibleShape(type.getShape(), shape.sizes)))
      return error() << "is " << formatShape(type.getShape());
    uint64_t count = 1;
    for (int64_t size : shape.sizes)
      count = llvm::SaturatingMultiply<uint64_t>(count, size);
    if (count > maxElements)
      return error() << "is more than 2^40 elements";
    function.setArgAttr(*index, cpu::typicalShapeAttrName,
                        DenseI64ArrayAttr::get(context, shape.sizes));
  }
  return success();
}

static LogicalResult applyInputShapes(ModuleOp module,
                                      ArrayRef<InputShape> shapes) {
  func::FuncOp function = *cpu::getEntryFunction(module);
  SmallVector<Type> types(function.getArgumentTypes());
  for (const InputShape &shape : shapes) {
    FailureOr<unsigned> index = findInput(function, shape, "--input-shape");
    if (failed(index))
      return failure();
    types[*index] = cast<TensorType>(types[*index]).clone(shape.sizes);
  }
  carryNamedSizes(
      types, llvm::map_to_vector(llvm::seq<unsigned>(types.size()),
                                 [&](unsigned index) {
                                   return function.getArgAttrOfType<ArrayAttr>(
                                       index, "onnx.dim_names");
                                 }));
  return setInputTypes(module, types);
}

static OwningOpRef<ModuleOp> readModel(const std::string &model,
                                       ArrayRef<InputShape> shapes,
                                       const ModelEdits &edits,
                                       MLIRContext &context) {
  std::shared_ptr<MappedFile> file = openInput(model, context);
  if (!file)
    return nullptr;
  if (isMlir(model, *file)) {
    DialectRegistry registry;
    registerPipelineDialects(registry);
    context.appendDialectRegistry(registry);
    OwningOpRef<ModuleOp> module = parseMlir(std::move(file), model, context);
    if (!module)
      return nullptr;
    FailureOr<func::FuncOp> function = cpu::getEntryFunction(*module);
    if (failed(function) || failed(applyEdits(*module, edits)))
      return nullptr;
    onnxio::freezeDefaults(*function);
    if (failed(applyInputShapes(*module, shapes)))
      return nullptr;
    return module;
  }
#if NN_ENABLE_ONNX
  OnnxImportOptions options;
  options.freezeInitializers = true;
  options.inlineFunctions = true;
  for (const InputShape &shape : shapes)
    options.inputShapes[shape.name] = shape.sizes;
  OwningOpRef<ModuleOp> module =
      importOnnx(file, model, &context, options, /*dataFiles=*/nullptr, edits);
  // So that every error names the file.
  if (module)
    module->walk(
        [&, loc = FileLineColLoc::get(&context, model, 0, 0)](Operation *op) {
          if (isa<UnknownLoc>(op->getLoc()))
            op->setLoc(loc);
        });
  return module;
#else
  emitToolError(context) << "'" << model
                         << "' is not MLIR, and this build cannot read ONNX";
  return nullptr;
#endif
}

OwningOpRef<ModuleOp> ModelFlags::load(MLIRContext &context) const {
  auto fixed = parseInputShapes(inputShapes, context);
  auto typical = parseInputShapes(typicalShapes, context, "--typical-shape");
  if (failed(fixed) || failed(typical))
    return nullptr;
  OwningOpRef<ModuleOp> module = readModel(model, *fixed, edits.get(), context);
  if (!module)
    return nullptr;
  func::FuncOp function = *cpu::getEntryFunction(*module);
#if NN_ENABLE_ONNX
  onnxio::exposeAnnotations(function, cpu::metadataAttrName,
                            cpu::aboutAttrName);
#endif
  if (failed(applyTypicalShapes(function, *typical)))
    return nullptr;
  return module;
}

static InFlightDiagnostic emitInputError(func::FuncOp function,
                                         unsigned index) {
  return emitError(function.getLoc())
         << "input '" << getInputName(function, index) << "' ";
}

static LogicalResult checkInput(func::FuncOp function, unsigned index) {
  auto tensor = dyn_cast<TensorType>(function.getArgumentTypes()[index]);
  if (!tensor || !Tensor::supportsElementType(tensor.getElementType()))
    return emitInputError(function, index)
           << "is not a tensor of a supported type";
  if (!tensor.hasRank())
    return emitInputError(function, index)
           << "has no declared shape; give one with --input-shape "
           << getInputName(function, index) << "=SIZES";
  if (tensor.hasStaticShape() &&
      (!Tensor::getByteSize(tensor) || tensor.getNumElements() > maxElements))
    return emitInputError(function, index) << "has more than 2^40 elements";
  Attribute given = function.getArgAttr(index, cpu::typicalShapeAttrName);
  auto typical = dyn_cast_or_null<DenseI64ArrayAttr>(given);
  auto isSize = [](int64_t size) { return size >= 0; };
  if (given && !(typical && typical.size() == tensor.getRank() &&
                 llvm::all_of(typical.asArrayRef(), isSize) &&
                 Tensor::getByteSize(tensor.clone(typical.asArrayRef()))))
    return emitInputError(function, index)
           << "cannot have the typical shape " << given;
  return success();
}

LogicalResult nn::checkInputs(func::FuncOp function) {
  bool areValid = true;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    areValid &= succeeded(checkInput(function, index));
  return success(areValid);
}

/// Null on failure.
static RankedTensorType getExampleType(func::FuncOp function, unsigned index,
                                       StringRef otherFlags) {
  auto tensor = cast<RankedTensorType>(function.getArgumentTypes()[index]);
  if (tensor.hasStaticShape())
    return tensor;
  if (auto typical = function.getArgAttrOfType<DenseI64ArrayAttr>(
          index, cpu::typicalShapeAttrName))
    return tensor.clone(typical.asArrayRef());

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
  emitInputError(function, index)
      << "is dynamic in " << llvm::join(open, ", ")
      << "; fix its sizes, as in --input-shape "
      << getInputName(function, index) << "=" << formatShape(example)
      << ", or give " << otherFlags;
  return nullptr;
}

FailureOr<SmallVector<RankedTensorType>>
nn::getExampleTypes(func::FuncOp function, StringRef otherFlags) {
  if (failed(checkInputs(function)))
    return failure();
  SmallVector<RankedTensorType> types;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    types.push_back(getExampleType(function, index, otherFlags));
  if (llvm::is_contained(types, nullptr))
    return failure();
  return types;
}
