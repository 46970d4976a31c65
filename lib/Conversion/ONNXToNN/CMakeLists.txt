nn_add_library(ONNXToNN SOURCES
  Arguments.cpp
  AttributeTypes.cpp
  ConvertBranches.cpp
  ConvertLoops.cpp
  ConvertNode.cpp
  ConvertSequences.cpp
  ExpandData.cpp
  ExpandIndex.cpp
  ExpandMath.cpp
  ExpandRecurrent.cpp
  ExpandReduce.cpp
  ExpandSelect.cpp
  ExpandResize.cpp
  ExpandShapes.cpp
  Expansion.cpp
  Node.cpp
  ONNXToNN.cpp
  Raise.cpp
  RaiseComposites.cpp
  RaiseLayers.cpp
  RaiseMoves.cpp
  RaiseResize.cpp
  Subgraphs.cpp
  RunTimeLists.cpp
  TrialConversion.cpp
  LINK NNTransformPasses)
