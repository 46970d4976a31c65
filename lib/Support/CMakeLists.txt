nn_add_library(Support SOURCES
  Files.cpp
  MappedFile.cpp
  Outcome.cpp
  Shapes.cpp
  Tensor.cpp)
