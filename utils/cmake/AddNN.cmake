# The functions that declare nn-mlir's libraries, tools and generated files.

include(GNUInstallDirs)

# Every TableGen output. Compiled targets wait for it.
add_custom_target(nn-generated)

function(_nn_set_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17 CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # Generated code counts as a system header, so that it raises no warnings.
  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>"
    "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
  target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/lib")
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -fno-exceptions
    -fvisibility-inlines-hidden -fno-semantic-interposition
    $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>
    $<$<BOOL:${NN_ENABLE_WERROR}>:-Werror>)
  if(LLVM_VERSION_MAJOR EQUAL 21)
    target_compile_options(${target} PRIVATE "-include${PROJECT_SOURCE_DIR}/lib/Compatibility.h")
  endif()
endfunction()

if(NN_ENABLE_PCH AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/Precompiled.cpp" CONTENT "")
  add_library(NNPrecompiled OBJECT "${PROJECT_BINARY_DIR}/Precompiled.cpp")
  _nn_set_compile_options(NNPrecompiled)
  target_precompile_headers(NNPrecompiled PRIVATE "${PROJECT_SOURCE_DIR}/lib/Precompiled.h")
endif()

function(_nn_configure_target target)
  _nn_set_compile_options(${target})
  add_dependencies(${target} nn-generated)
  if(TARGET NNPrecompiled)
    target_precompile_headers(${target} REUSE_FROM NNPrecompiled)
    # CMake compiles executables as PIE, which a header built as PIC does not fit.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF DEFINE_SYMBOL "")
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# nn_add_library(Name SOURCES ... [LINK ...]) makes NNName, known as NNMLIR::Name.
function(nn_add_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(NN${name} STATIC ${ARG_SOURCES})
  add_library(NNMLIR::${name} ALIAS NN${name})
  _nn_configure_target(NN${name})
  set_target_properties(NN${name} PROPERTIES
    EXPORT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  target_link_libraries(NN${name} PUBLIC ${ARG_LINK} ${NN_MLIR_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY NN_LIBRARIES NN${name})
endfunction()

# nn_add_tool(name SOURCES ... [LINK ...]) makes bin/name.
function(nn_add_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  _nn_configure_target(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  set_property(GLOBAL APPEND PROPERTY NN_TOOLS ${name})
endfunction()

# nn_add_command(name MAIN function [SOURCES ...] LINK ...) makes bin/name of a function in
# Driver/Mains.h. The sources become the object library name-body, which tools/multicall shares.
function(nn_add_command name)
  cmake_parse_arguments(ARG "" "MAIN" "SOURCES;LINK" ${ARGN})
  if(ARG_SOURCES)
    add_library(${name}-body OBJECT ${ARG_SOURCES})
    _nn_configure_target(${name}-body)
    target_link_libraries(${name}-body PUBLIC ${ARG_LINK})
    set(ARG_LINK ${name}-body)
  endif()
  set(main "${CMAKE_CURRENT_BINARY_DIR}/${name}-main.cpp")
  file(CONFIGURE OUTPUT "${main}" CONTENT [[
#include "Driver/Mains.h"
int main(int argc, char **argv) { return mlir::nn::@ARG_MAIN@(argc, argv); }
]])
  nn_add_tool(${name} SOURCES "${main}" LINK ${ARG_LINK})
  # There is nothing in it to lint.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# nn_tablegen(output input.td flags...) runs mlir-tblgen.
function(nn_tablegen output input)
  set(path "${CMAKE_CURRENT_BINARY_DIR}/${output}")
  set(includes "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/lib" ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  add_custom_command(OUTPUT "${path}"
    COMMAND mlir-tblgen ${ARGN} ${includes} "${CMAKE_CURRENT_SOURCE_DIR}/${input}"
            --write-if-changed -o "${path}" -d "${path}.d"
    DEPENDS "${input}" DEPFILE "${path}.d" VERBATIM)
  file(RELATIVE_PATH name "${PROJECT_BINARY_DIR}" "${path}")
  string(MAKE_C_IDENTIFIER "nn-${name}" name)
  add_custom_target(${name} DEPENDS "${path}")
  add_dependencies(nn-generated ${name})
endfunction()
