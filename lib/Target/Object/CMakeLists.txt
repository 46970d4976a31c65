nn_add_library(TargetObject SOURCES
  Description.cpp
  Header.cpp
  Jit.cpp
  Library.cpp
  Link.cpp
  LoweredModel.cpp
  Object.cpp
  Parts.cpp
  Runtime.cpp
  SharedWeights.cpp
  LINK NNCPUTransforms ${CMAKE_DL_LIBS})
add_dependencies(NNTargetObject nn-runtime)
target_compile_definitions(NNTargetObject PRIVATE NN_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}")
