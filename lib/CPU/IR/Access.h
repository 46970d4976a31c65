//===- Access.h - How kernels touch buffers -------------------------------===//

#ifndef NN_LIB_CPU_IR_ACCESS_H
#define NN_LIB_CPU_IR_ACCESS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

/// A use of a buffer inside a program, and the view that goes with it.
class Access {
public:
  Access(OpOperand &operand) : operand(&operand) {}

  Value getBuffer() const { return operand->get(); }
  Operation *getOwner() const { return operand->getOwner(); }
  bool isWrite() const { return isa<StoreOp>(getOwner()); }
  /// Whether these are the weights of a convolution.
  bool isWeights() const { return isa<ConvOpInterface>(getOwner()); }
  View getView() const;
  /// May change the buffer too.
  void setView(const View &view) const;

private:
  OpOperand *operand;
};

/// Those of a kernel, with the reads first.
SmallVector<Access> getAccesses(Operation *step);
SmallVector<Access> getReads(Operation *step);
SmallVector<Access> getWrites(Operation *step);

/// Makes a region that only loads read `view` instead, with its element type.
void setPlainLoad(Region &region, const View &view);

/// Adds a map that stores in `to` what `compute` builds in its body.
void addMap(ImplicitLocOpBuilder b, const View &to,
            function_ref<Value(ImplicitLocOpBuilder &)> compute);

/// The temporary buffers that a step is the first and the last to touch.
struct Lifetimes {
  SmallVector<AllocOp, 1> begin, end;
};
/// One for each chain of steps.
std::vector<Lifetimes> getLifetimes(ProgramOp program);

/// Moves `steps`, which are all that `program` has, behind its buffers and into
/// this order. Any step may then use any buffer.
void orderSteps(ProgramOp program, ArrayRef<Operation *> steps);

/// Erases the stores, steps and buffers that no output needs.
void eraseDeadCode(ProgramOp program);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_ACCESS_H
