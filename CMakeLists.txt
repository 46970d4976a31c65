cmake_minimum_required(VERSION 3.20)
# LLVM's package configuration runs checks that need the C compiler.
project(nn-mlir VERSION 0.1.0 LANGUAGES C CXX)

set(NN_IS_TOP_LEVEL OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(NN_IS_TOP_LEVEL ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

option(NN_ENABLE_ONNX "Build the ONNX reader and writer, which need protobuf" ON)
option(NN_ENABLE_CODEGEN "Build the CPU code generator, nn-compile and nn-run" ON)
option(NN_ENABLE_TESTS "Add the check-nn target" ${NN_IS_TOP_LEVEL})
option(NN_ENABLE_WERROR "Treat warnings as errors" OFF)
option(NN_ENABLE_PCH "Precompile MLIR's headers (clang only)" ON)

include(utils/cmake/FindMLIRPackage.cmake)
include(utils/cmake/AddNN.cmake)

add_subdirectory(include/nn)
add_subdirectory(lib)
add_subdirectory(tools)
if(NN_ENABLE_TESTS)
  add_subdirectory(docs)
  add_subdirectory(test)
endif()
