//===- Passes.cpp - The code generator's stages in nn-opt -----------------===//

#include "Codegen/Compiler.h"
#include "Codegen/Program.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

static void addEmittedDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, bufferization::BufferizationDialect,
                  func::FuncDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
                  math::MathDialect, scf::SCFDialect, vector::VectorDialect>();
}

void cpu::loadDialects(MLIRContext &context) {
  DialectRegistry all, emitted;
  registerCodegenDialects(all);
  context.appendDialectRegistry(all);
  addEmittedDialects(emitted);
  for (StringRef name : emitted.getDialectNames())
    context.getOrLoadDialect(name);
}

namespace {
template <typename Derived>
class StagePass : public PassWrapper<Derived, OperationPass<ModuleOp>> {
public:
  void getDependentDialects(DialectRegistry &registry) const override {
    addEmittedDialects(registry);
  }

  void runOnOperation() override {
    CodegenOptions options;
    options.cpu = cpu;
    options.winograd = winograd;
    auto program = Program::create(this->getOperation(), options);
    if (failed(program))
      return this->signalPassFailure();
    static_cast<Derived *>(this)->show(**program);
  }

private:
  StagePass() = default;
  StagePass(const StagePass &other)
      : PassWrapper<Derived, OperationPass<ModuleOp>>(other) {}
  friend Derived;

  Pass::Option<std::string> cpu{
      *this, "cpu", llvm::cl::desc("avx512, avx2, neon or an LLVM processor")};
  Pass::Option<bool> winograd{*this, "winograd", llvm::cl::init(true),
                              llvm::cl::desc("Allow Winograd's algorithm")};
};

struct PlanPass : StagePass<PlanPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlanPass)

  StringRef getArgument() const override { return "nn-cpu-plan"; }
  StringRef getDescription() const override {
    return "Print the CPU kernels and the memory that linalg on tensors needs";
  }
  void show(Program &program) { program.print(llvm::outs()); }
};

struct EmitPass : StagePass<EmitPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)

  StringRef getArgument() const override { return "nn-cpu-emit"; }
  StringRef getDescription() const override {
    return "Replace linalg on tensors by its CPU kernels, without the weights";
  }
  void show(Program &program) {
    getOperation().getBodyRegion().takeBody(program.emit()->getBodyRegion());
  }
};
} // namespace

void nn::registerCodegenPasses() {
  PassRegistration<PlanPass>();
  PassRegistration<EmitPass>();
}
