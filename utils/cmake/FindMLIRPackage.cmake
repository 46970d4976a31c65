# Finds MLIR: where MLIR_DIR points, or else where llvm-config says it is.

if(NOT MLIR_DIR)
  find_program(NN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
  if(NN_LLVM_CONFIG)
    execute_process(COMMAND "${NN_LLVM_CONFIG}" --prefix
      OUTPUT_VARIABLE NN_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
endif()
find_package(MLIR REQUIRED CONFIG HINTS "${NN_LLVM_PREFIX}/lib/cmake/mlir")

if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "nn-mlir needs MLIR 22, but ${MLIR_DIR} holds ${LLVM_PACKAGE_VERSION}")
endif()
# Static archives would put a second MLIR into the plugin, which can crash its host.
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR "nn-mlir links the shared libMLIR and libLLVM. "
    "Build LLVM with -DLLVM_BUILD_LLVM_DYLIB=ON -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()
set(MLIR_LINK_MLIR_DYLIB ON)
