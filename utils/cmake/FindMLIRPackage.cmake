# Finds MLIR: the one that the enclosing project uses, or where MLIR_DIR points, or else
# where llvm-config says it is. Sets NN_MLIR_LIBRARIES to what our libraries link.

if(NOT TARGET MLIRIR OR NOT MLIR_INCLUDE_DIRS)
  if(NOT MLIR_DIR)
    find_program(NN_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
    if(NN_LLVM_CONFIG)
      execute_process(COMMAND "${NN_LLVM_CONFIG}" --prefix
        OUTPUT_VARIABLE NN_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
    endif()
  endif()
  find_package(MLIR REQUIRED CONFIG HINTS "${NN_LLVM_PREFIX}/lib/cmake/mlir")
endif()

set(found "${MLIR_DIR} holds ${LLVM_PACKAGE_VERSION}")
if(LLVM_VERSION_MAJOR LESS 21)
  message(FATAL_ERROR "nn-mlir needs MLIR 21 or 22, but ${found}")
elseif(LLVM_VERSION_MAJOR EQUAL 21 AND NN_ENABLE_CODEGEN)
  message(FATAL_ERROR "The code generator needs MLIR 22, but ${found}. "
    "Set NN_ENABLE_CODEGEN=OFF to build the rest.")
elseif(LLVM_VERSION_MAJOR GREATER 22)
  message(WARNING "nn-mlir is tested with MLIR 21 and 22, but ${found}. It may not compile.")
endif()

# A process must hold one MLIR only, so we link it the way that the host does.
set(has_shared_mlir OFF)
if(TARGET MLIR AND TARGET LLVM)
  set(has_shared_mlir ON)
endif()
if(DEFINED MLIR_LINK_MLIR_DYLIB)
  set(has_shared_mlir ${MLIR_LINK_MLIR_DYLIB})
endif()
option(NN_LINK_MLIR_DYLIB "Link libMLIR.so, not MLIR's static libraries" ${has_shared_mlir})

if(NN_LINK_MLIR_DYLIB)
  if(NOT TARGET MLIR OR NOT TARGET LLVM)
    message(FATAL_ERROR "This MLIR has no shared library. Build it with "
      "-DLLVM_BUILD_LLVM_DYLIB=ON -DLLVM_LINK_LLVM_DYLIB=ON, or set NN_LINK_MLIR_DYLIB=OFF.")
  endif()
  set(NN_MLIR_LIBRARIES MLIR LLVM)
else()
  if(NN_ENABLE_CODEGEN OR NN_ENABLE_TESTS)
    message(FATAL_ERROR "The code generator and the tests need the shared libMLIR and libLLVM. "
      "With a static MLIR, set NN_ENABLE_CODEGEN=OFF and NN_ENABLE_TESTS=OFF.")
  endif()
  set(NN_MLIR_LIBRARIES
    MLIRArithDialect MLIRBytecodeWriter MLIRControlFlowDialect MLIRFuncDialect MLIRIR
    MLIRLinalgDialect MLIRMathDialect MLIRParser MLIRPass MLIRSCFDialect MLIRTensorDialect
    MLIRTosaDialect MLIRTransforms)
endif()
