//===- Plan.h - A model as a list of loop nests over buffers --------------===//
//
// The stages between linalg and kernels work on this form. Each node becomes
// one kernel call.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CODEGEN_PLAN_PLAN_H
#define NN_LIB_CODEGEN_PLAN_PLAN_H

#include "Codegen/Plan/Formula.h"
#include "Codegen/Plan/View.h"
#include "Codegen/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>
#include <memory>
#include <vector>

namespace mlir::nn::cpu {

/// A batch or spatial dimension of a convolution. Tap `k` of output `i` reads
/// input `i * stride + k * dilation - pad`, and is skipped if there is none.
struct Axis {
  int64_t getInput(int64_t output, int64_t tap) const {
    return output * stride + tap * dilation - pad;
  }
  /// Whether no tap of these outputs is skipped.
  bool isInterior(int64_t first, int64_t count) const {
    return getInput(first, 0) >= 0 &&
           getInput(first + count - 1, taps - 1) < inputs;
  }
  /// Whether each output reads just the input of the same index.
  bool isPointwise() const {
    return taps == 1 && stride == 1 && pad == 0 && inputs == outputs;
  }

  int64_t outputs = 1, inputs = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
};

/// Code that only MLIR's stock bufferization and loops can handle.
struct OpaqueCode {
  /// In the order they run.
  SmallVector<Operation *> ops;
  /// The tensors that come in and go out, and their row-major views.
  SmallVector<Value> arguments, results;
  SmallVector<View> argumentViews, resultViews;
};

struct Node {
  enum Kind {
    /// Runs `output` at each point of `shape`.
    Map,
    /// Starts accumulators from `init`, and updates them with `input`, whose
    /// loops are `shape` and then `reduced`.
    Reduce,
    /// A convolution or matmul with vectors along the filters of one group.
    /// `input` is over [axes, groups, channels] and `output` over [axes,
    /// groups, filters].
    Contraction,
    /// A pool, or a convolution whose groups are so narrow that a vector holds
    /// whole groups. `input` is over [axes, groups * channels] and `output`
    /// over [axes, groups * filters].
    Window,
    Opaque
  };

  SmallVector<Formula *, 3> getFormulas() { return {&init, &input, &output}; }
  SmallVector<View *> getReads();
  SmallVector<View *> getWrites();
  bool isPointwise() const;
  int64_t getTaps() const;
  int64_t getFlops() const;

  Kind kind;
  /// The loops of `output`.
  Shape shape;
  Formula init, input;
  /// What happens to the finished accumulators: the epilogue.
  Formula output;

  Shape reduced;

  SmallVector<Axis, 4> axes;
  /// `channels` and `filters` count within one group.
  int64_t groups = 1, channels = 1, filters = 1;
  /// Over [taps of each axis, channels, groups, filters]. A pool has none.
  View weights;
  /// The op with which a pool combines elements.
  StringRef combiner;

  OpaqueCode opaque;
};

struct Plan {
  Buffer *addBuffer(Buffer::Kind kind, Type type, int64_t size);
  /// A splat gives a view without strides on a single element.
  View addConstant(const Tensor &data);
  Node &addNode(Node::Kind kind, ArrayRef<int64_t> shape);
  /// Drops the stores and nodes that no output needs.
  void removeDeadNodes();

  std::deque<Buffer> buffers;
  /// In the order they run.
  std::vector<std::unique_ptr<Node>> nodes;
  int64_t arenaBytes = 0;
};

/// Whether values of this type get a buffer of their own.
bool isPlannable(Type type);

/// The most bytes that a tensor may take.
constexpr int64_t maxBufferBytes = int64_t(1) << 40;

/// Stage 1: reads `function` and gives each tensor a layout. Convolutions put
/// channels last and take in their padding, and other ops follow their inputs.
LogicalResult buildPlan(func::FuncOp function, const Target &target,
                        Plan &plan);

/// Stage 2: moves elementwise work into the kernels before and after it.
void fuseNodes(Plan &plan);
/// Stage 2: removes copies by computing their sources in place.
void elideCopies(Plan &plan);
/// Stage 2: pads rows that would straddle vectors or crowd into few cache sets.
void padRows(Plan &plan, const Target &target);

/// Stage 4: places each arena buffer, reusing the room of dead ones.
void planArena(Plan &plan);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_PLAN_PLAN_H
