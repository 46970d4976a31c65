nn_add_library(Codegen SOURCES
  Backend/Files.cpp
  Backend/Header.cpp
  Backend/Jit.cpp
  Backend/LowerToLLVM.cpp
  Backend/Object.cpp
  Backend/Runtime.cpp
  Compiler.cpp
  EmitProgram.cpp
  Kernels/Direct.cpp
  Kernels/Emitter.cpp
  Kernels/Evaluate.cpp
  Kernels/Kernel.cpp
  Kernels/Loops.cpp
  Kernels/Microkernel.cpp
  Kernels/Opaque.cpp
  Kernels/Tiles.cpp
  Kernels/VectorMath.cpp
  Kernels/Window.cpp
  Kernels/Winograd.cpp
  Limits.cpp
  Passes.cpp
  Plan/Formula.cpp
  Plan/Fuse.cpp
  Plan/Memory.cpp
  Plan/Plan.cpp
  Plan/PlanBuilder.cpp
  Plan/ReadConvolution.cpp
  Plan/ReadLinalg.cpp
  Plan/View.cpp
  Program.cpp
  Target.cpp
  LINK NNSupport)
target_compile_definitions(NNCodegen PRIVATE
  NN_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}" NN_LLVM_LIB_DIR="${LLVM_LIBRARY_DIR}")
