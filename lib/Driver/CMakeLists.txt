nn_add_library(Registration SOURCES
  Registration.cpp
  LINK
  NNConversion
  NNReference
  NNDialect)

nn_add_library(ToolSupport SOURCES
  Files.cpp
  Npy.cpp
  Tool.cpp
  LINK NNRegistration)
target_compile_definitions(NNToolSupport PRIVATE NN_VERSION="${PROJECT_VERSION}")
