//===- Description.cpp - What a compiled model says about itself ----------===//

#include "Target/Object/Object.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace mlir::nn::cpu {

std::string getTypeName(Type type) {
  if (type.isInteger(1))
    return "bool";
  if (type.isIndex())
    return "int64";
  StringRef kind = type.isBF16()              ? "bfloat"
                   : isa<FloatType>(type)     ? "float"
                   : type.isUnsignedInteger() ? "uint"
                                              : "int";
  return kind.str() + std::to_string(type.getIntOrFloatBitWidth());
}

int32_t getTypeNumber(Type type) {
  static constexpr llvm::StringLiteral names[] = {
      "",       "float32", "uint8", "int8", "uint16",  "int16",
      "int32",  "int64",   "",      "bool", "float16", "float64",
      "uint32", "uint64",  "",      "",     "bfloat16"};
  return llvm::find(names, getTypeName(type)) - names;
}

static std::string toUTF8(const std::string &text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

static void describeTensor(llvm::json::OStream &json, const TensorSpec &spec) {
  Type element = spec.type.getElementType();
  json.attribute("name", toUTF8(spec.name));
  json.attribute("type", getTypeNumber(element));
  json.attribute("dtype", getTypeName(element));
  json.attributeArray("shape", [&] {
    for (auto [size, name] :
         llvm::zip_equal(spec.type.getShape(), spec.sizeNames)) {
      if (ShapedType::isStatic(size))
        json.value(size);
      else if (name.empty())
        json.value(nullptr);
      else
        json.value(toUTF8(name));
    }
  });
}

std::string getSignatureJson(const Signature &signature) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::json::OStream json(os);
  auto list = [&](StringRef role, ArrayRef<TensorSpec> specs) {
    json.attributeArray(role, [&] {
      for (const TensorSpec &spec : specs)
        json.object([&] { describeTensor(json, spec); });
    });
  };
  auto dictionary = [&](StringRef name, const auto &strings) {
    json.attributeObject(name, [&] {
      for (const auto &[key, value] : strings)
        json.attribute(toUTF8(key), toUTF8(value));
    });
  };
  json.object([&] {
    list("inputs", signature.inputs);
    list("outputs", signature.outputs);
    dictionary("metadata", signature.metadata);
    dictionary("about", signature.about);
  });
  return text;
}

static std::string getSuffix(StringRef key) {
  return "_" + llvm::utohexstr(llvm::xxh3_64bits(key), /*LowerCase=*/true,
                               /*Width=*/16);
}

std::vector<std::string> getSymbolSuffixes(const llvm::Module &module,
                                           const LoweredModel &model,
                                           const ObjectOptions &options) {
  if (model.name != "nn_model" || options.weightsPath.empty())
    return {};
  std::string contents = std::to_string(options.outsideHash);
  llvm::raw_string_ostream code(contents);
  llvm::WriteBitcodeToFile(module, code);
  if (options.headerPath.empty())
    return {getSuffix(contents)};

  // A library can be replaced without building its program again, so its own
  // suffix leaves out the code and the weights.
  std::string identity = llvm::sys::path::filename(options.headerPath).str();
  llvm::raw_string_ostream os(identity);
  for (const auto *specs :
       {&model.signature.inputs, &model.signature.outputs}) {
    for (const TensorSpec &spec : *specs) {
      os << " " << getTypeNumber(spec.type.getElementType());
      for (int64_t size : spec.type.getShape())
        os << "x" << size;
    }
    os << ";";
  }
  return {getSuffix(contents), getSuffix(identity)};
}

} // namespace mlir::nn::cpu
