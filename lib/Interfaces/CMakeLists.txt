nn_add_library(Interfaces SOURCES
  Answers.cpp
  BatchNorm.cpp
  ChannelAffine.cpp
  ConstantEvaluator.cpp
  FoldInterfaces.cpp
  LINK NNSupport)
