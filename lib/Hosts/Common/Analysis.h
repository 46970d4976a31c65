//===- Analysis.h - Finds a formula's role in the folds -------------------===//
//
// As an affine, a formula is split into tail(affine(x)), where x is the one
// input that is not constant:
//
//   max((x - mean) * rsqrt(variance), 0)
//       `-------- the affine -------'         the tail is max(_, 0)
//
// The split point is the last step that is still a scale and a shift of x. The
// interpreter computes that scale and shift for each channel. The tail is then
// classified by whether a positive scale commutes with it.
//
// As an op that affines cross, a formula must be a copy or ReLU-like function
// of one input, or a sum or a product of several.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_ANALYSIS_H
#define NN_LIB_HOSTS_COMMON_ANALYSIS_H

#include "Hosts/Common/Formula.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/Forms.h"

namespace mlir::nn::hosts {

class Analysis {
public:
  /// `data`, if given, is an input that is known not to be constant.
  Analysis(const Formula &formula, ConstantEvaluator &constants,
           Value data = {});

  /// The steps that read an operand whose elements are not constant.
  SmallVector<unsigned> getDataSteps() const;
  const FormulaInput &getInput(unsigned step) const {
    return formula.inputs[formula.steps[step].number];
  }
  /// Whether each element of the result comes from the same place in `input`.
  bool isAligned(const FormulaInput &input) const;

  /// The split point: the last step that is an affine of the step `data`, such
  /// that the result depends on `data` only through it.
  std::optional<unsigned> findSplitPoint(unsigned data) const;
  /// The affine from `data` to `split`, over the axes of the result.
  Outcome<ChannelAffine> getAffine(unsigned data, unsigned split);
  /// The kind of activation that the steps after `split` amount to.
  FusedActivation classifyTail(unsigned split);

  Outcome<AffineForm> describeAffine();
  Outcome<Crossing> describeCrossing();

private:
  /// Whether no element of `input` is skipped, or read along a diagonal.
  static bool isReadWhole(const FormulaInput &input);
  /// Whether the axes of `input` are the result's, or broadcast to them.
  static bool keepsAxes(const FormulaInput &input, size_t rank);
  /// Whether `wide` holds every value of the float type `narrow`.
  static bool isLossless(Type wide, Type narrow);

  /// For an op whose result has other elements than `from`.
  Refusal refuseConversion(Type from) const;
  BitVector findAffineSteps(unsigned data) const;
  std::optional<double> getUniform(unsigned step);
  Objection checkBroadcast(const FormulaInput &data) const;
  Outcome<AffineForm> describeAffine(unsigned data, unsigned split);
  std::optional<Crossing> describeUnary(unsigned data);
  std::optional<Crossing> describeCombination(ArrayRef<unsigned> data,
                                              unsigned last);

  const Formula &formula;
  ConstantEvaluator &constants;
  /// The steps that depend on constants only.
  BitVector constant;
};

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_ANALYSIS_H
