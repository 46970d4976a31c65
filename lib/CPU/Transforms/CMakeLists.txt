nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name CPUTransforms)

nn_add_library(CPUTransforms SOURCES
  ApplyTuning.cpp
  AttachTarget.cpp
  Bufferize.cpp
  Candidates.cpp
  ChainRows.cpp
  CombineQuantizers.cpp
  Constants.cpp
  CostModel.cpp
  ElideCopies.cpp
  Expression.cpp
  FindAttention.cpp
  ForwardKeys.cpp
  Fuse.cpp
  InlineCalls.cpp
  InsertBarriers.cpp
  MarkSparseInputs.cpp
  MemoryLimits.cpp
  MergeTaps.cpp
  PackWeights.cpp
  PadRows.cpp
  PatchCosts.cpp
  PlanArena.cpp
  PrepareDotProducts.cpp
  PrintCandidates.cpp
  Processors.cpp
  Saturation.cpp
  SelectSchedule.cpp
  SplitReductions.cpp
  StrassenWeights.cpp
  TileCosts.cpp
  Tuning.cpp
  Uses.cpp
  LINK NNCPUDialect)
