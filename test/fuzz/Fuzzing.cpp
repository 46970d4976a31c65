//===- Fuzzing.cpp - What the fuzz targets share --------------------------===//

#include "Fuzzing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Diagnostics.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Driver/Registration.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <cstdlib>
#include <tuple>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::fuzz;

Session::Session() {
  DialectRegistry registry;
  registerNNDialect(registry);
  registry.insert<arith::ArithDialect, linalg::LinalgDialect, math::MathDialect,
                  tensor::TensorDialect, tosa::TosaDialect>();
  context.appendDialectRegistry(registry);
  context.loadDialect<NNDialect, func::FuncDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += diagnostic.str() + "\n";
  });
}

void Session::require(bool holds, const Twine &promise) const {
  if (holds)
    return;
  llvm::errs() << errors << "broken promise: " << promise << "\n";
  std::abort();
}

bool Session::checkExplained(bool succeeded) const {
  require(succeeded || !errors.empty(), "a refusal has a message");
  return succeeded;
}

namespace {
struct ScratchFolder {
  ScratchFolder() {
    if (llvm::sys::fs::createUniqueDirectory("nn-fuzz", path))
      llvm::report_fatal_error("cannot make a temporary folder");
  }
  ~ScratchFolder() { std::ignore = llvm::sys::fs::remove_directories(path); }

  SmallString<64> path;
};
} // namespace

std::string fuzz::getScratchPath(StringRef name) {
  static ScratchFolder folder;
  return (folder.path + "/" + name).str();
}

std::string fuzz::writeScratchFile(StringRef name, StringRef bytes) {
  std::string path = getScratchPath(name);
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  if (error)
    llvm::report_fatal_error("cannot write a temporary file");
  file << bytes;
  return path;
}

int64_t Dice::changeInteger(int64_t old) {
  constexpr int exponents[] = {3, 5, 8, 16, 20, 22, 24, 31, 32, 40, 62, 63};
  // Unsigned, so that the edges wrap.
  uint64_t step = below(3) - 1;
  switch (below(8)) {
  case 0:
    return old + step;
  case 1:
    return (uint64_t(1) << pick(exponents)) + step;
  case 2:
    return step - (uint64_t(1) << pick(exponents));
  case 3:
    return below(32);
  default:
    return int64_t(below(7)) - 2;
  }
}

double Dice::pickFloat() {
  constexpr double edges[] = {0,     1,     0.5,   2,    6,    1e-3,     1e-7,
                              1e-30, 1e-44, 65504, 1e10, 3e38, INFINITY, NAN};
  return pick(edges) * (oneIn(3) ? -1 : 1);
}

size_t fuzz::finishMutation(StringRef mutant, uint8_t *data, size_t size,
                            size_t maxSize) {
  if (mutant.empty() || mutant.size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  llvm::copy(mutant, data);
  return mutant.size();
}
