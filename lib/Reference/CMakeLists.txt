nn_add_library(Reference SOURCES
  Bits.cpp
  ControlFlow.cpp
  Elementwise.cpp
  Interpreter.cpp
  Layers.cpp
  Models.cpp
  Movement.cpp
  Norms.cpp
  Reductions.cpp
  Resize.cpp
  Samples.cpp
  Selections.cpp
  Sizes.cpp
  LINK NNDialect)
