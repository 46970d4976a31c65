nn_add_library(Reference SOURCES
  Elementwise.cpp
  Interpreter.cpp
  Layers.cpp
  Models.cpp
  Movement.cpp
  Reductions.cpp
  Samples.cpp
  LINK NNDialect)
