nn_add_library(Conversion SOURCES
  Bits.cpp
  Broadcasts.cpp
  ControlFlow.cpp
  ConvTranspose.cpp
  Elementwise.cpp
  Emitter.cpp
  EvaluateConstants.cpp
  Movement.cpp
  NNToLinalg.cpp
  NonMaxSuppression.cpp
  Patterns.cpp
  Products.cpp
  Reductions.cpp
  Reshapes.cpp
  ScalarLoops.cpp
  Selections.cpp
  Sizes.cpp
  TopK.cpp
  WidenFloats.cpp
  Windows.cpp
  LINK NNONNXToNN NNTransformPasses)
