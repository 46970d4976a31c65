nn_add_library(Interfaces SOURCES
  BatchNorm.cpp
  ChannelAffine.cpp
  ConstantEvaluator.cpp
  FoldInterfaces.cpp
  LINK NNSupport)
