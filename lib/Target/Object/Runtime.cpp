//===- Runtime.cpp - Links lib/Runtime into a model's module --------------===//

#include "Target/Object/Object.h"

#include "CPU/IR/DotProducts.h"
#include "CPU/Transforms/Processors.h"
#include "Runtime/Interface.h"
#include "Support/Text.h"
#include "nn/Support/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace mlir::nn::cpu {

static const unsigned char x86Bitcode[] = {
#include "Runtime/x86_64.inc"
};
static const unsigned char armBitcode[] = {
#include "Runtime/aarch64.inc"
};

static int64_t getExtensionMask(TargetAttr target) {
  constexpr std::pair<StringLiteral, ::Extension> bits[] = {
      {"avxvnni", AvxVnni},       {"avx512vnni", Avx512Vnni},
      {"avx512bf16", Avx512Bf16}, {"dotprod", ArmDotProduct},
      {"i8mm", ArmI8mm},          {"bf16", ArmBf16}};
  int64_t mask = 0;
  for (auto [name, bit] : bits)
    mask |= hasExtension(target, name) ? bit : 0;
  return mask;
}

/// Defines `nn.info`, a `ModelInfo` of Runtime/Interface.h.
static void defineInfo(llvm::Module &module, Variants variants) {
  const LoweredModel &model = variants.back();
  llvm::LLVMContext &context = module.getContext();
  auto number = [&](int64_t value) {
    return llvm::ConstantInt::getSigned(llvm::Type::getInt64Ty(context), value);
  };
  auto define = [&](llvm::Constant *value) {
    auto *global = new llvm::GlobalVariable(
        module, value->getType(), /*isConstant=*/true,
        llvm::GlobalValue::PrivateLinkage, value, "nn.constant");
    global->setAlignment(llvm::Align(8));
    return global;
  };
  auto text = [&](StringRef value) {
    return define(llvm::ConstantDataArray::getString(context, value));
  };
  auto record = [&](ArrayRef<llvm::Constant *> fields) {
    return llvm::ConstantStruct::getAnon(context, fields);
  };

  const Signature &signature = model.signature;
  SmallVector<llvm::Constant *> tensors;
  int64_t numSizes = 0;
  for (const TensorSpec &spec :
       llvm::concat<const TensorSpec>(signature.inputs, signature.outputs)) {
    Type element = spec.type.getElementType();
    ArrayRef<int64_t> shape = spec.type.getShape();
    numSizes += shape.size();
    tensors.push_back(
        record({text(escapeText(spec.name)),
                define(llvm::ConstantDataArray::get(context, shape)),
                number(shape.size()), number(getTypeNumber(element)),
                number(Tensor::getElementSize(element))}));
  }
  SmallVector<llvm::Constant *> entries;
  for (auto [index, variant] : llvm::enumerate(variants))
    entries.push_back(record(
        {module.getFunction(getMainName(index)), number(variant.arenaBytes),
         number(variant.scratchBytes), number(getX86Level(variant.target)),
         number(getExtensionMask(variant.target))}));
  llvm::GlobalVariable *info = define(
      record({define(record(tensors)), define(record(entries)),
              text(getSignatureJson(signature)), number(variants.size()),
              number(signature.inputs.size()), number(signature.outputs.size()),
              number(numSizes), number(model.threaded),
              number(model.profile ? model.kernels.size() : 0)}));
  info->setName("nn.info");
  info->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

void hideDefinitions(llvm::Module &module) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration() || object.hasLocalLinkage() ||
        object.hasAppendingLinkage())
      continue;
    object.setComdat(nullptr);
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

void shareWithParts(llvm::GlobalValue &value) {
  value.setLinkage(llvm::GlobalValue::ExternalLinkage);
  value.setVisibility(llvm::GlobalValue::HiddenVisibility);
}

/// Calls of the functions of Runtime/Floats.c appear only in machine code, so
/// they must be kept by name.
static void keepFloatFunctions(llvm::Module &module, bool hasHalf,
                               bool hasBFloat) {
  SmallVector<llvm::GlobalValue *> kept;
  for (llvm::Function &function : module)
    if (StringRef name = function.getName();
        !function.isDeclaration() && name.starts_with("__") &&
        ((hasHalf && name.contains("hf")) ||
         (hasBFloat && name.contains("bf"))))
      kept.push_back(&function);
  for (llvm::GlobalValue *function : kept)
    shareWithParts(*function);
  llvm::appendToCompilerUsed(module, kept);
}

static llvm::Error exportInterface(llvm::Module &module,
                                   const LoweredModel &model,
                                   const ObjectOptions &options,
                                   ArrayRef<std::string> suffixes) {
  SmallVector<StringRef> functions = {"create", "destroy", "call", "error"};
  if (!options.weightsPath.empty()) {
    functions.push_back("signature");
    if (model.signature.isStatic())
      functions.push_back("run");
  } else if (model.profile) {
    functions.push_back("times");
  }
  for (StringRef part : functions) {
    std::string name = model.name + "_" + part.str();
    if (module.getNamedValue(name))
      return llvm::createStringError("the name '" + name +
                                     "' is taken; choose another prefix");
    llvm::Function *function = module.getFunction("nn.api." + part.str());
    function->setName(name);
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    if (suffixes.empty())
      continue;
    function->setName(name + suffixes.front());
    for (const std::string &suffix : suffixes.drop_front())
      llvm::GlobalAlias::create(name + suffix, function)->setDSOLocal(false);
    llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage, name, function)
        ->setDSOLocal(false);
  }
  return llvm::Error::success();
}

llvm::Expected<std::string> addRuntime(llvm::Module &module,
                                       ArrayRef<llvm::Module *> others,
                                       Variants variants,
                                       const ObjectOptions &options) {
  const LoweredModel &model = variants.back();
  ArrayRef<unsigned char> bitcode = module.getTargetTriple().isX86()
                                        ? ArrayRef(x86Bitcode)
                                        : ArrayRef(armBitcode);
  std::unique_ptr<llvm::Module> runtime;
  if (llvm::Error error =
          llvm::parseBitcodeFile({llvm::toStringRef(bitcode), "runtime"},
                                 module.getContext())
              .moveInto(runtime))
    return error;
  runtime->setTargetTriple(module.getTargetTriple());
  runtime->setDataLayout(module.getDataLayout());
  for (llvm::Function &function : *runtime) {
    if (function.isDeclaration() ||
        function.hasFnAttribute(llvm::Attribute::Hot))
      continue;
    // Clang has optimized the IR. This saves the time of the code generator.
    function.removeFnAttr(llvm::Attribute::OptimizeForSize);
    function.addFnAttr(llvm::Attribute::OptimizeNone);
    function.addFnAttr(llvm::Attribute::NoInline);
  }
  bool hasHalf = false, hasBFloat = false;
  auto findFloats = [&](llvm::Module *part) {
    for (llvm::Function &function : *part) {
      for (llvm::Instruction &instruction : llvm::instructions(function)) {
        hasHalf |= instruction.getType()->getScalarType()->isHalfTy();
        hasBFloat |= instruction.getType()->getScalarType()->isBFloatTy();
      }
    }
  };
  findFloats(&module);
  llvm::for_each(others, findFloats);
  defineInfo(module, variants);
  std::vector<std::string> suffixes = getSymbolSuffixes(module, model, options);
  if (llvm::Linker::linkModules(module, std::move(runtime)))
    return llvm::createStringError("cannot link the kernels with the runtime");
  hideDefinitions(module);
  keepFloatFunctions(module, hasHalf, hasBFloat);
  for (llvm::Module *part : others)
    for (llvm::Function &function : *part)
      if (llvm::Function *own = module.getFunction(function.getName());
          function.isDeclaration() && own && !own->isDeclaration())
        shareWithParts(*own);
  if (!options.weightsPath.empty())
    module.getNamedValue(weightsSymbol)
        ->setVisibility(llvm::GlobalValue::HiddenVisibility);
  if (llvm::Error error = exportInterface(module, model, options, suffixes))
    return error;
  return suffixes.empty() ? "" : suffixes.back();
}

} // namespace mlir::nn::cpu
