nn_add_library(Registration SOURCES
  Registration.cpp
  LINK
  NNConversion
  NNReference
  NNTransforms
  NNDialect)

nn_add_library(ToolSupport SOURCES
  Files.cpp
  Npy.cpp
  Tool.cpp
  LINK NNRegistration)
target_compile_definitions(NNToolSupport PRIVATE NN_VERSION="${PROJECT_VERSION}")
