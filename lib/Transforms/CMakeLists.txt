nn_tablegen(ActivationRules.inc LocalRules.td -gen-rewriters -DRULES_ACTIVATION)
nn_tablegen(BiasAddRules.inc LocalRules.td -gen-rewriters -DRULES_BIAS_ADD)
nn_tablegen(BinaryRules.inc LocalRules.td -gen-rewriters -DRULES_BINARY)
nn_tablegen(ResolveRules.inc LocalRules.td -gen-rewriters -DRULES_RESOLVE)

nn_add_library(Transforms SOURCES
  Accuracy.cpp
  Branches.cpp
  CancelRearrangements.cpp
  Crossings.cpp
  DeadOps.cpp
  Donors.cpp
  FoldAdjacent.cpp
  FoldEngine.cpp
  FoldPasses.cpp
  Folds.cpp
  FusePad.cpp
  Leftovers.cpp
  LocalRules.cpp
  Magnitude.cpp
  MergeBranches.cpp
  MoveAffine.cpp
  MoveSteps.cpp
  PendingAffine.cpp
  PendingLinear.cpp
  Plan.cpp
  PropagateAffine.cpp
  Shapes.cpp
  LINK NNDialect)
