nn_add_library(Conversion SOURCES
  ConvTranspose.cpp
  Elementwise.cpp
  Emitter.cpp
  EvaluateConstants.cpp
  Movement.cpp
  NNToLinalg.cpp
  Patterns.cpp
  Products.cpp
  Reductions.cpp
  WidenFloats.cpp
  Windows.cpp
  LINK NNONNXToNN NNTransformPasses)
