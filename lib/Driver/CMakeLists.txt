nn_add_library(Registration SOURCES
  Registration.cpp
  LINK
  NNConversion
  NNHosts
  NNReference
  NNTransforms
  NNDialect)
# So that a host needs to name NNMLIR::Transforms only.
target_link_libraries(NNTransforms INTERFACE NNRegistration)

nn_add_library(ToolSupport SOURCES
  Exhaustion.cpp
  Files.cpp
  Npy.cpp
  Tool.cpp
  LINK NNRegistration)
target_compile_definitions(NNToolSupport PRIVATE NN_VERSION="${PROJECT_VERSION}")

if(NN_ENABLE_ONNX)
  add_subdirectory(Fold)
endif()

if(NN_ENABLE_CODEGEN)
  nn_add_library(Pipeline SOURCES
    CompileMain.cpp
    Pipeline.cpp
    RunMain.cpp
    Timing.cpp
    LINK NNCodegen NNToolSupport $<$<BOOL:${NN_ENABLE_ONNX}>:NNExpandONNX>)
  target_compile_definitions(NNPipeline PRIVATE NN_ENABLE_ONNX=$<BOOL:${NN_ENABLE_ONNX}>)
endif()
