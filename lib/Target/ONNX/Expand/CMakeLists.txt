nn_add_library(ExpandONNX SOURCES
  DataRules.cpp
  Expand.cpp
  Expansion.cpp
  IndexRules.cpp
  MathRules.cpp
  ReduceRules.cpp
  ResizeRules.cpp
  LINK NNTargetONNX)
target_link_libraries(NNExpandONNX PRIVATE onnx_proto)
