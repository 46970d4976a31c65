nn_add_library(Fold SOURCES
  Algebra/Accuracy.cpp
  Algebra/Crossings.cpp
  Branches/MergeBranches.cpp
  Branches/MergeKernels.cpp
  Engine/DeadOps.cpp
  Engine/FoldEngine.cpp
  Engine/Options.cpp
  Engine/PendingAffine.cpp
  Engine/PendingLinear.cpp
  Planner/AbsorptionCost.cpp
  Planner/Magnitude.cpp
  Planner/Plan.cpp
  Planner/Propagation.cpp
  Planner/PropagationRules.cpp
  Sweeps/CancelRearrangements.cpp
  Sweeps/FoldAdjacent.cpp
  Sweeps/Leftovers.cpp
  Sweeps/PropagateAffines.cpp
  LINK NNInterfaces)
