nn_add_library(Support SOURCES
  Files.cpp
  MappedFile.cpp
  Outcome.cpp
  Tensor.cpp)
