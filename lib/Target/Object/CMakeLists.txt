nn_add_library(TargetObject SOURCES
  Header.cpp
  Jit.cpp
  Library.cpp
  LoweredModel.cpp
  Object.cpp
  Runtime.cpp
  LINK NNCPUTransforms)
target_compile_definitions(NNTargetObject PRIVATE
  NN_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}" NN_LLVM_LIB_DIR="${LLVM_LIBRARY_DIR}")
