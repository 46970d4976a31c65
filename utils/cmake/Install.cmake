# Installs the tools, the plugin, the libraries with their headers, and the manual.
# Every path in the result is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)

# Adds to the list `result` those of our libraries that `target` needs, and itself.
function(_nn_collect_libraries result target)
  if(NOT target MATCHES "^NN" OR target IN_LIST ${result})
    return()
  endif()
  list(APPEND ${result} ${target})
  get_target_property(links ${target} LINK_LIBRARIES)
  foreach(link IN LISTS links)
    _nn_collect_libraries(${result} ${link})
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/NNMLIR")
function(_nn_export name)
  install(TARGETS ${ARGN} EXPORT ${name} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT ${name} NAMESPACE NNMLIR:: DESTINATION "${package_dir}")
endfunction()

set(core_libraries NNTransforms)
_nn_collect_libraries(core_libraries NNCAPI)
if(NN_ENABLE_CODEGEN)
  _nn_collect_libraries(core_libraries NNPipelines)
endif()
_nn_export(NNMLIRTargets ${core_libraries})
# Exported apart, so that only those who ask for them need protobuf.
if(NN_ENABLE_ONNX)
  set(onnx_libraries)
  _nn_collect_libraries(onnx_libraries NNTargetONNX)
  _nn_collect_libraries(onnx_libraries NNToolSupport)
  list(REMOVE_ITEM onnx_libraries ${core_libraries})
  _nn_export(NNMLIROnnxTargets ${onnx_libraries})
endif()

foreach(tool nn-compile nn-fold nn-opt nn-run nn-translate NNPlugin)
  if(TARGET ${tool})
    # MLIR usually lies outside the loader's path.
    set_target_properties(${tool} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${tool} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  endif()
endforeach()

install(DIRECTORY include/ "${PROJECT_BINARY_DIR}/include/"
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}"
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/nn-mlir"
  REGEX "/docs/(CMakeLists.txt|CPUPasses.td)$" EXCLUDE)

configure_package_config_file(utils/cmake/NNMLIRConfig.cmake.in NNMLIRConfig.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(NNMLIRConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/NNMLIRConfig.cmake" "${PROJECT_BINARY_DIR}/NNMLIRConfigVersion.cmake"
  DESTINATION "${package_dir}")
