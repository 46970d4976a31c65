nn_add_library(ONNXToNN SOURCES
  Arguments.cpp
  AttributeTypes.cpp
  ConvertNode.cpp
  ExpandData.cpp
  ExpandIndex.cpp
  ExpandMath.cpp
  ExpandReduce.cpp
  Expansion.cpp
  Node.cpp
  ONNXToNN.cpp
  Raise.cpp
  RaiseComposites.cpp
  RaiseLayers.cpp
  RaiseMoves.cpp
  RaiseResize.cpp
  TrialConversion.cpp
  LINK NNTransformPasses)
