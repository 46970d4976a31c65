//===- Header.cpp - The C header of a compiled model ----------------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/TargetParser/Triple.h"

namespace mlir::nn::cpu {

bool isCIdentifier(StringRef name) {
  constexpr llvm::StringLiteral keywords =
      "auto bool break case char const continue default do double else enum "
      "extern false float for goto if inline int "
      "long register restrict return short signed sizeof static struct switch "
      "true typedef union unsigned void volatile while";
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
         !llvm::is_contained(llvm::split(keywords, ' '), name);
}

/// A C string. Only harmless characters appear as themselves, so no name can
/// end the string or the line, or form a trigraph or a comment.
static std::string quote(StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  for (unsigned char c : text) {
    if (llvm::isAlnum(c) || StringRef("_-.:/ ").contains(c))
      os << c;
    else
      os << llvm::format("\\%03o", c);
  }
  return '"' + result + '"';
}

using Macros = std::vector<std::pair<std::string, std::string>>;

static void describeTensors(StringRef role, ArrayRef<TensorSpec> tensors,
                            Macros &macros) {
  macros.emplace_back(("NUM_" + role + "S").str(),
                      std::to_string(tensors.size()));
  for (auto [number, tensor] : llvm::enumerate(tensors)) {
    std::string start = llvm::formatv("{0}{1}_", role, number);
    RankedTensorType type = tensor.type;
    macros.emplace_back(start + "NAME", quote(tensor.name));
    macros.emplace_back(start + "TYPE",
                        quote(getTypeName(type.getElementType())));
    macros.emplace_back(start + "RANK", std::to_string(type.getRank()));
    // C has no empty initializer.
    if (type.getRank() > 0)
      macros.emplace_back(start + "SHAPE",
                          "{" + llvm::interleaved(type.getShape()).str() + "}");
    macros.emplace_back(start + "ELEMENTS",
                        std::to_string(type.getNumElements()));
    macros.emplace_back(start + "BYTES",
                        std::to_string(*Tensor::getByteSize(type)));
  }
}

/// Models whose names differ only in case cannot all have the macros in
/// capitals. So each has them under its exact name, which takes precedence.
static void defineMacros(raw_ostream &os, StringRef name,
                         const Macros &macros) {
  std::string capitals = name.upper();
  if (capitals != name) {
    os << "\n#ifndef " << capitals << "_NUM_INPUTS\n";
    for (const auto &[key, value] : macros)
      os << "#define " << capitals << "_" << key << " " << value << "\n";
    os << "#endif\n\n/* The same, in case another model has those names. */";
  }
  os << "\n";
  for (const auto &[key, value] : macros) {
    if (capitals == name)
      os << "#undef " << name << "_" << key << "\n";
    os << "#define " << name << "_" << key << " " << value << "\n";
  }
}

static constexpr const char *tensorType = R"(
#include <stdint.h>

#ifndef NN_TENSOR_DEFINED
#define NN_TENSOR_DEFINED
/* Dense, row-major, and aligned as its elements are. `type` is ONNX's number:
 * 1 float32, 2 uint8, 3 int8, 4 uint16, 5 int16, 6 int32, 7 int64, 9 bool (one
 * byte), 10 float16, 11 float64, 12 uint32, 13 uint64, 16 bfloat16. */
typedef struct nn_tensor {
  void *data;
  const int64_t *shape;
  int32_t rank;
  int32_t type;
} nn_tensor;
#endif
)";

/// Declares the functions, under the symbols that end in `suffix`.
static void declareFunctions(raw_ostream &os, const LoweredModel &model,
                             StringRef suffix) {
  auto declare = [&](StringRef comment, StringRef result, StringRef function,
                     const Twine &parameters) {
    os << "\n/* " << comment << " */\n"
       << result << model.name << "_" << function << "(" << parameters << ")";
    if (!suffix.empty())
      os << "\n    __asm__(\"" << model.name << "_" << function << suffix
         << "\")";
    os << ";\n";
  };
  std::string handle = model.name + " *";
  std::string threads =
      model.threaded
          ? "`threads` = 0 uses all cores that the calling thread may run on."
          : "The model was compiled to use the calling thread.";
  declare(threads + R"(
 * Returns NULL if memory runs out, or if the processor lacks an instruction
 * that the model needs.)",
          handle, "create", "int threads");
  declare(
      R"(Takes the inputs in the model's order, fills in `outputs`, and returns 0 on
 * success. The outputs' memory belongs to the handle until its next call, of
 * which they may be inputs. Fails if another thread is using the handle.)",
      "int ", "call",
      handle + "model, const nn_tensor *inputs, nn_tensor *outputs");
  if (model.signature.isStatic())
    declare(
        R"(The same with the caller's memory: one pointer for each tensor, none of
 * them NULL. An output must not overlap another tensor. Waits if another thread
 * is using the handle.)",
        "int ", "run",
        handle + "model, const void *const *inputs, void *const *outputs");
  declare("Why the last call failed. The handle stays usable.", "const char *",
          "error", "const " + handle + "model");
  declare("JSON: the inputs, the outputs and the model's metadata.",
          "const char *", "signature", "void");
  declare("Accepts NULL.", "void ", "destroy", handle + "model");
}

static void listTensors(raw_ostream &os, StringRef role,
                        ArrayRef<TensorSpec> tensors) {
  for (auto [number, tensor] : llvm::enumerate(tensors)) {
    os << "\n * " << role << " " << number << ": " << quote(tensor.name) << ", "
       << getTypeName(tensor.type.getElementType()) << " [";
    llvm::interleaveComma(
        llvm::zip_equal(tensor.type.getShape(), tensor.sizeNames), os,
        [&](auto dimension) {
          auto [size, name] = dimension;
          if (ShapedType::isStatic(size))
            os << size;
          else
            os << (name.empty() ? "?" : quote(name));
        });
    os << "]";
  }
}

std::string getHeader(Variants variants, StringRef suffix) {
  const LoweredModel &model = variants.back();
  std::string text;
  llvm::raw_string_ostream os(text);
  const std::string &name = model.name;
  os << "/* Generated by nn-compile for "
     << llvm::Triple(model.target.getTriple()).getArchName() << " (";
  llvm::interleaveComma(variants, os, [&](const LoweredModel &variant) {
    os << describeInstructions(variant.target);
  });
  os << ").\n *";
  listTensors(os, "input", model.signature.inputs);
  listTensors(os, "output", model.signature.outputs);
  os << " */\n\n";
  if (!suffix.empty())
    os << llvm::formatv(
        "#if defined({0}_INCLUDED) && !defined({0}_INCLUDED{1})\n"
        "#error \"To use two models in one file, compile them with --name.\"\n"
        "#endif\n#define {0}_INCLUDED{1}\n\n",
        name, suffix);
  os << "#ifndef " << name << "_INCLUDED\n#define " << name << "_INCLUDED\n"
     << tensorType;
  if (model.signature.isStatic()) {
    Macros macros;
    describeTensors("INPUT", model.signature.inputs, macros);
    describeTensors("OUTPUT", model.signature.outputs, macros);
    defineMacros(os, name, macros);
  }
  os << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
     << "/* A handle runs one call at a time. Separate handles may run "
        "concurrently. */\ntypedef struct "
     << name << " " << name << ";\n";
  declareFunctions(os, model, suffix);
  os << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return text;
}

} // namespace mlir::nn::cpu
