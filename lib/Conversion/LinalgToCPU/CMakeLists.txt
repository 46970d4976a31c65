nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name LinalgToCPU)

nn_add_library(LinalgToCPU SOURCES
  BlockConverter.cpp
  Convolution.cpp
  DataMovement.cpp
  LinalgToCPU.cpp
  LoopNest.cpp
  Loops.cpp
  ProgramBuilder.cpp
  Scalars.cpp
  SizeAnalysis.cpp
  SizeChecker.cpp
  Symbols.cpp
  LINK NNCPUDialect)
