nn_add_library(FoldTool SOURCES
  Evaluate.cpp
  FoldTool.cpp
  Guards.cpp
  InputShapes.cpp
  NameKeeper.cpp
  PrintReport.cpp
  Report.cpp
  Sampler.cpp
  Statistics.cpp
  Trace.cpp
  Verify.cpp
  LINK NNTargetONNX NNToolSupport)
