nn_add_library(Dialect SOURCES
  AffineModels.cpp
  ArithmeticOps.cpp
  CrossingModels.cpp
  DataOps.cpp
  GeneralOps.cpp
  Geometry.cpp
  LinearModels.cpp
  NNDialect.cpp
  ShapeRules.cpp
  WindowOps.cpp
  LINK NNInterfaces)
