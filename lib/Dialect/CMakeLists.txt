nn_add_library(Dialect SOURCES
  ArithmeticOps.cpp
  DataOps.cpp
  GeneralOps.cpp
  Geometry.cpp
  NNDialect.cpp
  ShapeRules.cpp
  WindowOps.cpp
  LINK NNInterfaces)
