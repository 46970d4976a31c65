# ASan and UBSan on all of our code, with the coverage that libFuzzer follows. MLIR itself is
# not instrumented. utils/sanitize/sanitize.sh has the run-time settings that this needs.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "NN_ENABLE_SANITIZERS needs clang")
endif()
string(APPEND CMAKE_CXX_FLAGS " -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link"
  " -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
# Unloading the plugin would make what its static variables own look leaked.
string(APPEND CMAKE_MODULE_LINKER_FLAGS " -Wl,-z,nodelete")

# Stock mlir-opt can load the plugin only if ASan's runtime was loaded first. The tests find
# this script ahead of the real one.
execute_process(OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/bin/mlir-opt"
  CONTENT "#!/bin/sh\nLD_PRELOAD='${asan_runtime}' exec '${LLVM_TOOLS_BINARY_DIR}/mlir-opt' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
