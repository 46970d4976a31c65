nn_add_library(Support SOURCES
  Files.cpp
  MappedFile.cpp
  Memory.cpp
  Outcome.cpp
  Shapes.cpp
  Tensor.cpp)
