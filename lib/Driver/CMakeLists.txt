nn_add_library(Registration SOURCES
  Registration.cpp
  LINK
  NNReference
  NNDialect)
