# The wheel's one program. It has the objects of the ordinary tools, but takes MLIR and LLVM from
# their archives: the shared libraries alone would make a wheel of over 100 MB.

if(NOT NN_ENABLE_LLD)
  message(FATAL_ERROR "The Python package needs LLD's libraries, which Debian has in liblld-22-dev")
endif()
find_package(LLD REQUIRED CONFIG HINTS "${LLVM_LIBRARY_DIR}/cmake/lld")

set(omitted ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM omitted AArch64 X86)
list(TRANSFORM omitted REPLACE ".+" "OMIT(\\0)")
list(JOIN omitted "\n" omitted)
configure_file(Omitted.cpp.in Omitted.cpp @ONLY)

add_executable(nn-multicall multicall.cpp "${CMAKE_CURRENT_BINARY_DIR}/Omitted.cpp")
_nn_configure_target(nn-multicall)
foreach(tool nn-compile nn-fold nn-opt nn-translate)
  target_sources(nn-multicall PRIVATE $<TARGET_OBJECTS:${tool}-body>)
endforeach()
set_target_properties(nn-multicall PROPERTIES
  OUTPUT_NAME multicall UNITY_BUILD OFF
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/nn_mlir/bin")

# The archives are named as files, since their targets would bring in the shared libraries.
get_property(ours GLOBAL PROPERTY NN_LIBRARIES)
get_property(mlir GLOBAL PROPERTY MLIR_ALL_LIBS)
add_dependencies(nn-multicall ${ours})
set(archives)
foreach(library IN LISTS ours mlir LLVM_AVAILABLE_LIBS ITEMS lldCommon lldELF
    MLIROptLib MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses)
  if(TARGET ${library})
    list(APPEND archives
      "$<$<STREQUAL:$<TARGET_PROPERTY:${library},TYPE>,STATIC_LIBRARY>:$<TARGET_FILE:${library}>>")
  endif()
endforeach()
list(REMOVE_DUPLICATES archives)
# Debian lists Polly, but has it in a package of its own. See Omitted.cpp.in.
list(FILTER archives EXCLUDE REGEX "Polly")
find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
target_link_libraries(nn-multicall PRIVATE -Wl,--start-group ${archives} -Wl,--end-group
  onnx_proto $<TARGET_NAME_IF_EXISTS:ZLIB::ZLIB> $<TARGET_NAME_IF_EXISTS:zstd::libzstd_shared>)
target_link_options(nn-multicall PRIVATE LINKER:--gc-sections LINKER:--strip-all)
