//===- Analysis.h - What a formula does to a scale and a shift ------------===//

#ifndef NN_LIB_HOSTS_ANALYSIS_H
#define NN_LIB_HOSTS_ANALYSIS_H

#include "Hosts/Formula.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/Forms.h"

namespace mlir::nn::hosts {

/// Splits a formula into tail(affine(input)), or sees how affines cross it.
class Analysis {
public:
  /// Naming `data`, which is known not to be constant, saves a search.
  Analysis(const Formula &formula, ConstantEvaluator &constants,
           Value data = {});

  /// The steps that read an operand whose elements are not constant.
  SmallVector<unsigned> getDataSteps() const;
  const FormulaInput &getInput(unsigned step) const {
    return formula.inputs[formula.steps[step].number];
  }
  /// Whether each element of the result comes from the same place in `input`.
  bool isAligned(const FormulaInput &input) const;

  /// The last step that is an affine of the data step `data`, and through which
  /// alone the result depends on it.
  std::optional<unsigned> findCut(unsigned data) const;
  /// The affine from `data` to `cut`, over the axes of the result.
  Outcome<ChannelAffine> getAffine(unsigned data, unsigned cut);
  /// What the steps after `cut` amount to.
  FusedActivation classifyTail(unsigned cut);

  Outcome<AffineForm> describeAffine();
  Outcome<Crossing> describeCrossing();

private:
  BitVector findAffineSteps(unsigned data) const;
  std::optional<double> getUniform(unsigned step);
  Objection checkBroadcast(const FormulaInput &data) const;
  Outcome<AffineForm> describeAffine(unsigned data, unsigned cut);
  std::optional<Crossing> describeUnary(unsigned data);
  std::optional<Crossing> describeCombination(ArrayRef<unsigned> data,
                                              unsigned last);

  const Formula &formula;
  ConstantEvaluator &constants;
  BitVector constant;
};

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_ANALYSIS_H
