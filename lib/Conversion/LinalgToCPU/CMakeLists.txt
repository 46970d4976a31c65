nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name LinalgToCPU)

nn_add_library(LinalgToCPU SOURCES
  Convolution.cpp
  DataMovement.cpp
  LinalgToCPU.cpp
  LoopNest.cpp
  Loops.cpp
  ProgramBuilder.cpp
  LINK NNCPUDialect)
