nn_add_library(Support SOURCES
  Files.cpp
  MappedFile.cpp
  Memory.cpp
  ModelEdits.cpp
  NamedSizes.cpp
  Outcome.cpp
  Shapes.cpp
  Tensor.cpp
  Text.cpp)
