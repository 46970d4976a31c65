if(NN_ENABLE_ONNX)
  nn_add_tool(nn-test-verify SOURCES Inputs/nn-test-verify.cpp LINK NNFoldTool)
endif()
