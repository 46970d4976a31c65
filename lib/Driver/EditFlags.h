//===- EditFlags.h - The options that change a model's inputs and outputs -===//

#ifndef NN_LIB_DRIVER_EDITFLAGS_H
#define NN_LIB_DRIVER_EDITFLAGS_H

#include "Driver/Tool.h"
#include "Support/ModelEdits.h"

namespace mlir::nn {

struct EditFlags {
  ModelEdits get() const {
    return {{inputValues.begin(), inputValues.end()},
            {outputs.begin(), outputs.end()}};
  }

  llvm::cl::list<std::string> inputValues{
      "input-value", llvm::cl::value_desc("NAME=NUMBERS"),
      llvm::cl::desc("Make an input a constant, as in sr=16000"),
      llvm::cl::cat(getToolCategory())};
  llvm::cl::list<std::string> outputs{
      "outputs", llvm::cl::value_desc("NAMES"),
      llvm::cl::desc("Cut the graph at these tensors, as in a,b"),
      llvm::cl::cat(getToolCategory())};
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_EDITFLAGS_H
