nn_tablegen(ActivationRules.inc Utils/LocalRules.td -gen-rewriters -DRULES_ACTIVATION)
nn_tablegen(BiasAddRules.inc Utils/LocalRules.td -gen-rewriters -DRULES_BIAS_ADD)
nn_tablegen(BinaryRules.inc Utils/LocalRules.td -gen-rewriters -DRULES_BINARY)
nn_tablegen(ResolveRules.inc Utils/LocalRules.td -gen-rewriters -DRULES_RESOLVE)

# The name NNTransforms belongs to the target for hosts, in lib/Driver.
nn_add_library(TransformPasses SOURCES
  Decompose.cpp
  Fuse.cpp
  FuseActivation.cpp
  FuseBiasAdd.cpp
  FuseBinary.cpp
  FuseBnScale.cpp
  FuseConvBn.cpp
  FuseDilation.cpp
  FusePad.cpp
  FusePermutation.cpp
  FuseQuantization.cpp
  InferShapes.cpp
  MergeBranches.cpp
  PropagateAffine.cpp
  ResolveBatchNorm.cpp
  SetInputShapes.cpp
  Simplify.cpp
  Simplify/CancelTransposes.cpp
  Simplify/Cleanups.cpp
  Simplify/MergeEqualOps.cpp
  Simplify/MergeLayers.cpp
  Simplify/Simplifier.cpp
  Simplify/StoreConstants.cpp
  Utils/ApplyFolds.cpp
  Utils/DecomposeResize.cpp
  Utils/Decompositions.cpp
  Utils/FoldAffinePatterns.cpp
  Utils/FoldPass.cpp
  Utils/IntegerLayers.cpp
  Utils/LocalRules.cpp
  Utils/Resample.cpp
  Utils/ShapeInference.cpp
  Utils/Trial.cpp
  Utils/TrialGlobals.cpp
  Utils/TrialInlining.cpp
  LINK NNDialect NNFold NNHosts)
