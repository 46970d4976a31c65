nn_add_library(Dialect SOURCES
  AffineModels.cpp
  ArithmeticOps.cpp
  Canonicalizers.cpp
  CrossingModels.cpp
  DataOps.cpp
  Folders.cpp
  GeneralOps.cpp
  Geometry.cpp
  LinearModels.cpp
  NNDialect.cpp
  ShapeRules.cpp
  Size.cpp
  TypeInference.cpp
  WindowOps.cpp
  LINK NNInterfaces)
