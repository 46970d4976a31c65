# Completes the package in build/python, where lib/Python and tools/multicall put their parts.
# The install component "python" is what a wheel needs beside the sources in nn_mlir/.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" nn_mlir/*.py)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()
add_custom_target(nn-python DEPENDS NNPython)
install(TARGETS NNPython LIBRARY DESTINATION nn_mlir COMPONENT python EXCLUDE_FROM_ALL)

set(NN_PREBUILT_MULTICALL "" CACHE FILEPATH "The tools of another build folder, for the wheel")
if(NN_PREBUILT_MULTICALL)
  install(PROGRAMS "${NN_PREBUILT_MULTICALL}" DESTINATION nn_mlir/bin COMPONENT python EXCLUDE_FROM_ALL)
else()
  add_dependencies(nn-python nn-multicall)
  set_target_properties(nn-multicall PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS nn-multicall RUNTIME DESTINATION nn_mlir/bin COMPONENT python EXCLUDE_FROM_ALL)
endif()

if(SKBUILD)
  include(Notices.cmake)
endif()
