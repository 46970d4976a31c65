//===- nn-translate.cpp - Converts between ONNX and MLIR ------------------===//

#include "Driver/Files.h"
#include "Driver/Mains.h"
#include "Driver/OnnxFlags.h"
#include "Target/ONNX/Import.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

namespace {
enum class Direction { Import, Export };

struct Options : OnnxFlags {
  cl::opt<std::string> input{cl::Positional, cl::desc("<model>"), cl::init("-"),
                             category};
  cl::opt<std::string> output{"o",
                              cl::desc("The output (default: standard output)"),
                              cl::value_desc("file"), cl::init("-"), category};
  cl::opt<Direction> direction{
      cl::desc("Direction:"), category,
      cl::values(clEnumValN(Direction::Import, "import-onnx",
                            "Read ONNX, and write the nn dialect"),
                 clEnumValN(Direction::Export, "export-onnx",
                            "Read the nn dialect, and write ONNX"))};
  cl::opt<bool> bytecode{
      "emit-bytecode",
      cl::desc("Write MLIR as bytecode, as an output named *.mlirbc does"),
      category};
  cl::opt<bool> inlineFunctions{
      "inline-functions",
      cl::desc("Replace calls of the model's own functions by their bodies"),
      category};
};
} // namespace

static LogicalResult runImport(const Options &options,
                               const std::shared_ptr<MappedFile> &file,
                               MLIRContext &context) {
  auto importOptions = options.getImportOptions(context);
  if (failed(importOptions))
    return failure();
  importOptions->inlineFunctions = options.inlineFunctions;
  std::vector<std::string> dataFiles;
  OwningOpRef<ModuleOp> module =
      importOnnx(file, options.input, &context, *importOptions, &dataFiles);
  if (!module)
    return failure();
  for (const std::string &dataFile : dataFiles)
    if (llvm::sys::fs::equivalent(dataFile, options.output))
      return emitToolError(context) << "cannot write '" << options.output
                                    << "': it holds the input's weights";
  auto output = OutputFile::create(options.output, context);
  if (!output)
    return failure();
  if (options.bytecode ||
      StringRef(options.output).ends_with_insensitive(".mlirbc")) {
    if (failed(writeBytecodeToFile(*module, output->getStream())))
      return failure();
  } else {
    module->print(output->getStream());
  }
  return output->commit();
}

static LogicalResult runExport(const Options &options,
                               const std::shared_ptr<MappedFile> &file,
                               MLIRContext &context) {
  context.loadDialect<arith::ArithDialect>();
  OwningOpRef<ModuleOp> module = parseMlir(file, options.input, context);
  if (!module)
    return failure();
  return exportOnnx(*module, options.output, {options.singleFile});
}

int nn::translateMain(int argc, char **argv) {
  Options options;
  Tool tool(argc, argv, "Converts between ONNX and the nn dialect\n");
  tool.setInput(options.input);
  MLIRContext &context = tool.getContext();
  if (options.direction.getNumOccurrences() == 0) {
    emitToolError(context) << "give --import-onnx or --export-onnx";
    return 1;
  }
  std::shared_ptr<MappedFile> file = openInput(options.input, context);
  auto run = options.direction == Direction::Import ? runImport : runExport;
  return !file || failed(run(options, file, context));
}
