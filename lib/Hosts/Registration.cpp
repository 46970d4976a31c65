//===- Registration.cpp - Attaches the models to the hosts' ops -----------===//
//
// A host is a compiler whose IR the folds rewrite in place. Each folder here
// implements the fold interfaces for one of its dialects, as external models.
// Common/ has what they share, and uses none of the other folders.
//
// To add a dialect, give it a folder like Tosa/, with
// - a `HostInterface` that reads its elementwise ops as formulas;
// - functions that describe its layers and the ops that affines cross;
// - a function that attaches those (Common/Models.h), called from here.
//
//===----------------------------------------------------------------------===//

#include "nn/Hosts/Registration.h"

#include "Hosts/Arith/Arith.h"
#include "Hosts/Linalg/Linalg.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "Hosts/StableHLO/StandIn.h"
#include "Hosts/Tensor/Tensor.h"
#include "Hosts/Tosa/Tosa.h"

using namespace mlir;

void nn::registerHostModels(DialectRegistry &registry) {
  hosts::registerArithModels(registry);
  hosts::registerTensorModels(registry);
  hosts::registerLinalgModels(registry);
  hosts::registerTosaModels(registry);
  hosts::registerStableHLOModels(registry);
}

void nn::registerStableHLOStandIn(DialectRegistry &registry) {
  hosts::registerStableHLOModels(registry);
  hosts::registerStandIns(registry);
}
