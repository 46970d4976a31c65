nn_add_library(Registration SOURCES
  Registration.cpp
  LINK
  NNConversion
  NNHosts
  NNReference
  NNTransformPasses
  NNDialect)

# The one target that a host names, to get the passes and their registration.
add_library(NNTransforms INTERFACE)
add_library(NNMLIR::Transforms ALIAS NNTransforms)
set_target_properties(NNTransforms PROPERTIES EXPORT_NAME Transforms)
target_link_libraries(NNTransforms INTERFACE NNRegistration)

nn_add_library(ToolSupport SOURCES
  Exhaustion.cpp
  Files.cpp
  NamedFiles.cpp
  Npy.cpp
  Tool.cpp
  LINK NNRegistration)
target_compile_definitions(NNToolSupport PRIVATE NN_VERSION="${PROJECT_VERSION}")

if(NN_ENABLE_ONNX)
  add_subdirectory(Fold)
endif()

if(NN_ENABLE_CODEGEN)
  nn_add_library(Compiler SOURCES
    CompileMain.cpp
    Compiler.cpp
    Edits.cpp
    Model.cpp
    Probes.cpp
    Profile.cpp
    RunMain.cpp
    Summaries.cpp
    Targets.cpp
    Timing.cpp
    Tuner.cpp
    LINK NNPipelines NNTargetObject NNToolSupport $<$<BOOL:${NN_ENABLE_ONNX}>:NNTargetONNX>)
  target_compile_definitions(NNCompiler PRIVATE NN_ENABLE_ONNX=$<BOOL:${NN_ENABLE_ONNX}>)
endif()
