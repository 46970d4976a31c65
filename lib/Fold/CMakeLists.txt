nn_add_library(Fold SOURCES
  Algebra/Accuracy.cpp
  Algebra/Cancellation.cpp
  Algebra/Combine.cpp
  Algebra/Crossings.cpp
  Algebra/Reindex.cpp
  Branches/MergeKernels.cpp
  Branches/SumTree.cpp
  Branches/SumTreePruning.cpp
  Engine/DeadOps.cpp
  Engine/FoldEngine.cpp
  Engine/GrowthBudget.cpp
  Engine/Options.cpp
  Engine/PendingAffine.cpp
  Engine/PendingLinear.cpp
  Engine/WeightLayout.cpp
  Engine/WriteWeights.cpp
  Planner/AbsorptionCost.cpp
  Planner/Magnitude.cpp
  Planner/Plan.cpp
  Planner/Propagation.cpp
  Planner/PropagationRules.cpp
  Sweeps/CancelRearrangements.cpp
  Sweeps/FoldAdjacent.cpp
  Sweeps/Leftovers.cpp
  Sweeps/MergeBranches.cpp
  Sweeps/PropagateAffines.cpp
  LINK NNInterfaces)
