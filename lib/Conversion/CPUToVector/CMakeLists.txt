nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name CPUToVector)

nn_add_library(CPUToVector SOURCES
  Attention.cpp
  Body.cpp
  CPUToVector.cpp
  Direct.cpp
  DotStep.cpp
  Emitter.cpp
  LinearMap.cpp
  LongSums.cpp
  Map.cpp
  Microkernel.cpp
  Patches.cpp
  Program.cpp
  QueryAttention.cpp
  Reduce.cpp
  Runtime.cpp
  Sparse.cpp
  Strassen.cpp
  Tiles.cpp
  UniqueFunctions.cpp
  VectorMath.cpp
  Window.cpp
  Winograd.cpp
  LINK NNCPUDialect)
