nn_add_library(Reference SOURCES
  Elementwise.cpp
  Interpreter.cpp
  Layers.cpp
  Models.cpp
  Movement.cpp
  Norms.cpp
  Reductions.cpp
  Resize.cpp
  Samples.cpp
  Sizes.cpp
  LINK NNDialect)
