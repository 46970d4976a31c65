nn_add_library(FoldTool SOURCES
  FoldTool.cpp
  Guards.cpp
  InputShapes.cpp
  NameKeeper.cpp
  PrintReport.cpp
  Report.cpp
  Trace.cpp
  Verify.cpp
  LINK NNTargetONNX NNToolSupport)
