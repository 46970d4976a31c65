//===- FoldInterfaces.h - How ops take part in folds ----------------------===//

#ifndef NN_INTERFACES_FOLDINTERFACES_H
#define NN_INTERFACES_FOLDINTERFACES_H

#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/PatternMatch.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Interfaces/Forms.h"

#include "nn/Interfaces/FoldInterfaces.h.inc"

#endif // NN_INTERFACES_FOLDINTERFACES_H
