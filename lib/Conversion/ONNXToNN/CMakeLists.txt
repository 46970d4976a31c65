nn_add_library(ONNXToNN SOURCES
  Arguments.cpp
  ConvertNode.cpp
  ExpandData.cpp
  ExpandIndex.cpp
  ExpandMath.cpp
  ExpandReduce.cpp
  ExpandResize.cpp
  Expansion.cpp
  Node.cpp
  ONNXToNN.cpp
  Raise.cpp
  RaiseLayers.cpp
  RaiseMoves.cpp
  Term.cpp
  LINK NNDialect)
