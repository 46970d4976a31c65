nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name NNPipelines)

nn_add_library(Pipelines SOURCES
  CPUPipeline.cpp
  LinalgPipeline.cpp
  LowerTosa.cpp
  PrintPlan.cpp
  Registration.cpp
  LINK NNCPUToVector NNLinalgToCPU NNConversion NNCPUTransforms NNTransformPasses)
