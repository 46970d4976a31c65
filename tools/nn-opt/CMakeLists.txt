nn_add_command(nn-opt MAIN optMain SOURCES nn-opt.cpp LINK NNToolSupport)
target_compile_definitions(nn-opt-body PRIVATE NN_VERSION="${PROJECT_VERSION}"
  NN_ENABLE_CODEGEN=$<BOOL:${NN_ENABLE_CODEGEN}> NN_ENABLE_ONNX=$<BOOL:${NN_ENABLE_ONNX}>)
if(NN_ENABLE_ONNX)
  target_link_libraries(nn-opt-body PUBLIC NNTargetONNX)
endif()
if(NN_ENABLE_CODEGEN)
  target_link_libraries(nn-opt-body PUBLIC NNPipelines)
endif()
if(NOT NN_LINK_MLIR_DYLIB)
  target_link_libraries(nn-opt-body PUBLIC
    MLIROptLib MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses)
endif()
