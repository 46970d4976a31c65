nn_add_tool(nn-opt SOURCES nn-opt.cpp LINK NNToolSupport)
target_compile_definitions(nn-opt PRIVATE NN_VERSION="${PROJECT_VERSION}"
  NN_ENABLE_CODEGEN=$<BOOL:${NN_ENABLE_CODEGEN}> NN_ENABLE_ONNX=$<BOOL:${NN_ENABLE_ONNX}>)
if(NN_ENABLE_ONNX)
  target_link_libraries(nn-opt PRIVATE NNTargetONNX)
endif()
if(NN_ENABLE_CODEGEN)
  target_link_libraries(nn-opt PRIVATE NNPipelines)
endif()
if(NOT NN_LINK_MLIR_DYLIB)
  target_link_libraries(nn-opt PRIVATE
    MLIROptLib MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses)
endif()
