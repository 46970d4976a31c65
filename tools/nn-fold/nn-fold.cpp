//===- nn-fold.cpp - Folds an ONNX model, and says what happened ----------===//

#include "Driver/EditFlags.h"
#include "Driver/Fold/FoldTool.h"
#include "Driver/Mains.h"
#include "Driver/OnnxFlags.h"

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

namespace {
enum class Format { Text, Json };

struct Options : OnnxFlags {
  cl::opt<std::string> input{cl::Positional, cl::desc("<model.onnx>"),
                             cl::Required, category};
  cl::opt<std::string> output{
      "o", cl::desc("The folded model; without it there is only the report"),
      cl::value_desc("file"), category};
  EditFlags edits;

  std::string onlyHelp = "Apply only these folds: " + onnxio::listFoldNames();
  cl::list<std::string> only{"only", cl::desc(onlyHelp), cl::CommaSeparated,
                             cl::value_desc("folds"), category};
  cl::list<std::string> skip{"skip", cl::desc("Leave out these folds"),
                             cl::CommaSeparated, cl::value_desc("folds"),
                             category};
  cl::list<std::string> keep{"keep",
                             cl::desc("Preserve a tensor's name and value"),
                             cl::value_desc("name"), category};
  cl::opt<bool> simplify{
      "simplify",
      cl::desc("Also remove what is computed twice, for nothing, or from "
               "constants"),
      category};
  cl::opt<bool> forQuantization{
      "for-quantization",
      cl::desc("Skip folds that rescale a value which several nodes read"),
      category};

  cl::opt<Format> report{
      "report", cl::desc("The report's format"), category,
      cl::values(clEnumValN(Format::Text, "text", "For people (the default)"),
                 clEnumValN(Format::Json, "json", "For scripts"))};
  cl::opt<bool> verify{
      "verify",
      cl::desc("Compare the results, and write nothing if they differ"),
      category};
  cl::list<std::string> verifyInputs{
      "verify-input", cl::desc("Verify with this input"),
      cl::value_desc("[name=]file.npy"), category};
  cl::opt<double> tolerance{
      "verify-tolerance",
      cl::desc("Verify with this limit on the relative error"), category};
};
} // namespace

int nn::foldMain(int argc, char **argv) {
  Options options;
  Tool tool(argc, argv,
            "Folds batch norms, constant arithmetic and parallel branches into "
            "the convolutions of an ONNX model\n");
  tool.setInput(options.input);
  auto import = options.getImportOptions(tool.getContext());
  if (failed(import))
    return 1;

  onnxio::FoldRequest request;
  request.input = options.input;
  request.output = options.output;
  request.singleFile = options.singleFile;
  request.import = *import;
  request.import.keptTensors.insert(options.keep.begin(), options.keep.end());
  request.edits = options.edits.get();
  request.only = options.only;
  request.skip = options.skip;
  request.forQuantization = options.forQuantization;
  request.simplify = options.simplify;
  request.reportAsJson = options.report == Format::Json;
  request.verifyInputs = options.verifyInputs;
  if (options.tolerance.getNumOccurrences())
    request.tolerance = options.tolerance;
  request.verify =
      options.verify || !request.verifyInputs.empty() || request.tolerance;
  return failed(onnxio::runFoldTool(request, tool.getContext()));
}
