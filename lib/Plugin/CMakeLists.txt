add_library(NNPlugin MODULE Plugin.cpp)
_nn_configure_target(NNPlugin)
set_target_properties(NNPlugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
target_compile_definitions(NNPlugin PRIVATE NN_VERSION="${PROJECT_VERSION}"
  NN_ENABLE_CODEGEN=$<BOOL:${NN_ENABLE_CODEGEN}>)
target_link_libraries(NNPlugin PRIVATE ${CMAKE_DL_LIBS} NNRegistration $<$<BOOL:${NN_ENABLE_CODEGEN}>:NNPipelines>)
set_property(GLOBAL APPEND PROPERTY NN_TOOLS NNPlugin)
