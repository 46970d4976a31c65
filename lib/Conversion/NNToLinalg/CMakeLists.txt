nn_add_library(Conversion SOURCES
  ConvTranspose.cpp
  Elementwise.cpp
  Emitter.cpp
  EvaluateConstants.cpp
  Movement.cpp
  NNToLinalg.cpp
  Products.cpp
  Reductions.cpp
  Size.cpp
  WidenFloats.cpp
  Windows.cpp
  LINK NNDialect)
