nn_add_library(FoldTool SOURCES
  FoldTool.cpp
  Guards.cpp
  Report.cpp
  Verify.cpp
  LINK NNTargetONNX NNToolSupport)
target_link_libraries(NNFoldTool PRIVATE onnx_proto)
