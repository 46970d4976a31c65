nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name CPUToVector)

nn_add_library(CPUToVector SOURCES
  Body.cpp
  CPUToVector.cpp
  Direct.cpp
  Emitter.cpp
  Launch.cpp
  LongSums.cpp
  Map.cpp
  Microkernel.cpp
  Reduce.cpp
  Tiles.cpp
  VectorMath.cpp
  Window.cpp
  Winograd.cpp
  LINK NNCPUDialect)
