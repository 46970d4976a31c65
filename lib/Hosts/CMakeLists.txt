nn_add_library(Hosts SOURCES
  Registration.cpp
  Arith/Arith.cpp
  Common/Analysis.cpp
  Common/AnalysisAffine.cpp
  Common/AnalysisCrossing.cpp
  Common/Constants.cpp
  Common/DataMovement.cpp
  Common/Descriptions.cpp
  Common/Formula.cpp
  Common/FormulaBuilder.cpp
  Common/Interpreter.cpp
  Linalg/Body.cpp
  Linalg/Crossings.cpp
  Linalg/Elementwise.cpp
  Linalg/Layers.cpp
  Linalg/Registration.cpp
  Tensor/Tensor.cpp
  Tosa/Constants.cpp
  Tosa/DataMovement.cpp
  Tosa/Elementwise.cpp
  Tosa/Layers.cpp
  Tosa/Registration.cpp
  LINK NNFold NNInterfaces)
