nn_add_library(Dialect SOURCES
  AffineModels.cpp
  ArithmeticOps.cpp
  BitOps.cpp
  Canonicalizers.cpp
  CompositeOps.cpp
  ControlOps.cpp
  CrossingModels.cpp
  DataOps.cpp
  Extent.cpp
  Folders.cpp
  GeneralOps.cpp
  Geometry.cpp
  LinearModels.cpp
  NNDialect.cpp
  Polynomial.cpp
  Resize.cpp
  SelectionOps.cpp
  ShapeArithmetic.cpp
  ShapeRules.cpp
  Size.cpp
  SizeAnalysis.cpp
  SizeOps.cpp
  Term.cpp
  TermSizes.cpp
  TypeInference.cpp
  WindowOps.cpp
  LINK NNInterfaces)
