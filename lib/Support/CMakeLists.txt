nn_add_library(Support SOURCES
  MappedFile.cpp
  Outcome.cpp
  Tensor.cpp)
