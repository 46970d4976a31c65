nn_add_library(Dialect SOURCES
  AffineModels.cpp
  ArithmeticOps.cpp
  Canonicalizers.cpp
  CompositeOps.cpp
  CrossingModels.cpp
  DataOps.cpp
  Folders.cpp
  GeneralOps.cpp
  Geometry.cpp
  LinearModels.cpp
  NNDialect.cpp
  Resize.cpp
  ShapeRules.cpp
  Size.cpp
  Term.cpp
  TypeInference.cpp
  WindowOps.cpp
  LINK NNInterfaces)
