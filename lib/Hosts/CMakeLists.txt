nn_add_library(Hosts SOURCES
  Analysis.cpp
  Constants.cpp
  Elementwise.cpp
  Formula.cpp
  Interpreter.cpp
  Linalg.cpp
  Registration.cpp
  Tensor.cpp
  Tosa.cpp
  LINK NNInterfaces)
