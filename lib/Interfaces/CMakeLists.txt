nn_add_library(Interfaces SOURCES
  ChannelAffine.cpp
  ConstantEvaluator.cpp
  FoldInterfaces.cpp
  LINK NNSupport)
