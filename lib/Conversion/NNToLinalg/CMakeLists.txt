nn_add_library(Conversion SOURCES
  Broadcasts.cpp
  ConvTranspose.cpp
  Elementwise.cpp
  Emitter.cpp
  EvaluateConstants.cpp
  Movement.cpp
  NNToLinalg.cpp
  Patterns.cpp
  Products.cpp
  Reductions.cpp
  Sizes.cpp
  WidenFloats.cpp
  Windows.cpp
  LINK NNONNXToNN NNTransformPasses)
