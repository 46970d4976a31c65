//===- nn-test-verify.cpp - Runs nn-fold's check on any two models --------===//
//
// nn-fold makes no wrong fold to order, so the tests of --verify write their
// own.
//
//===----------------------------------------------------------------------===//

#include "Driver/Fold/Report.h"
#include "Driver/Tool.h"
#include "Support/Files.h"
#include "Target/ONNX/ModelHandle.h"

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  cl::opt<std::string> source(cl::Positional, cl::Required, cl::desc("SOURCE"));
  cl::opt<std::string> folded(cl::Positional, cl::Required, cl::desc("FOLDED"));
  Tool tool(argc, argv, "Prints the verdict on a pair of models as JSON\n");
  MLIRContext &context = tool.getContext();
  auto fail = [&](const Refusal &refusal) {
    emitToolError(context) << refusal.reason;
    return 1;
  };
  onnxio::ModelHandle models[2];
  std::string paths[] = {source, folded};
  for (auto [model, path] : llvm::zip_equal(models, paths)) {
    std::shared_ptr<MappedFile> file = openInput(path, context);
    if (!file)
      return 1;
    if (Objection objection = model.read(file, path))
      return fail(*objection);
  }
  Outcome<onnxio::Verdict> verdict =
      onnxio::verifyModels(models[0], models[1], {}, context);
  if (!verdict)
    return fail(verdict.getRefusal());
  onnxio::Report report;
  report.verdict = *verdict;
  report.printJson(llvm::outs());
  return 0;
}
