# nn_mlir._runtime. It links nothing of ours and no LLVM.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are neither merged nor linted.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
nanobind_add_module(NNPython STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN nn_mlir Module.cpp)
set_target_properties(NNPython PROPERTIES EXPORT_COMPILE_COMMANDS ON
  OUTPUT_NAME _runtime LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/nn_mlir")
target_include_directories(NNPython PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_compile_definitions(NNPython PRIVATE NN_VERSION="${PROJECT_VERSION}")
target_compile_options(NNPython PRIVATE -Wall -Wextra $<$<BOOL:${NN_ENABLE_WERROR}>:-Werror>)
target_link_libraries(NNPython PRIVATE ${CMAKE_DL_LIBS})
