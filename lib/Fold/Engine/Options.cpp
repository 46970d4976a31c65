//===- Options.cpp - The list of folds, and their names -------------------===//

#include "nn/Fold/Options.h"

using namespace mlir;
using namespace mlir::nn;

std::set<Fold> nn::getAllFolds() {
  return {Fold::ConvBn,        Fold::BnScale,         Fold::Binary,
          Fold::BiasAdd,       Fold::Activation,      Fold::Pad,
          Fold::MergeBranches, Fold::PropagateAffine, Fold::Permutation,
          Fold::Dilation};
}

StringRef nn::getFoldName(Fold fold) {
  switch (fold) {
  case Fold::ConvBn:
    return "conv-bn";
  case Fold::BnScale:
    return "bn-scale";
  case Fold::Binary:
    return "binary";
  case Fold::BiasAdd:
    return "bias-add";
  case Fold::Activation:
    return "activation";
  case Fold::Pad:
    return "pad";
  case Fold::MergeBranches:
    return "merge-branches";
  case Fold::PropagateAffine:
    return "propagate-affine";
  case Fold::Permutation:
    return "permutation";
  case Fold::Dilation:
    return "dilation";
  }
  llvm_unreachable("unknown fold");
}
