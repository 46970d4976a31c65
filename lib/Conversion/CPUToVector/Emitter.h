//===- Emitter.h - Writes the body of a kernel function -------------------===//
//
// A thin layer over the builder, so that a kernel reads like its loop nest.
// Kernels are scf, arith and vector ops on plain LLVM pointers.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_EMITTER_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_EMITTER_H

#include "CPU/IR/CPUOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::cpu {

class Emitter;
using Values = SmallVector<Value>;

/// An i64, as `value + constant`. Constants stay apart for as long as they
/// can, and so end up as the displacements of loads and stores.
struct Int {
  Int(int64_t constant = 0) : constant(constant) {}
  Int(Emitter &emitter, Value value, int64_t constant = 0)
      : emitter(&emitter), value(value), constant(constant) {}

  bool isConstant() const { return !value; }

  Emitter *emitter = nullptr;
  Value value;
  int64_t constant;
};

Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
/// For operands that are not negative.
Int operator/(Int a, Int b);
Int operator%(Int a, Int b);
Int min(Int a, Int b);
Int max(Int a, Int b);
inline Int ceilDiv(Int a, Int b) { return (a + (b - 1)) / b; }
Int product(ArrayRef<Int> numbers);
/// The index of element `flat` in a row-major `shape`.
SmallVector<Int> delinearize(Int flat, ArrayRef<Int> shape);

/// The address of an element of `type`.
struct Pointer {
  Pointer operator+(Int elements) const {
    return {base, type, offset + elements};
  }

  /// The same address, as that of an element of `other`.
  Pointer as(Emitter &e, Type other) const;

  Value base;
  Type type;
  Int offset;
};

class Emitter : public ImplicitLocOpBuilder {
public:
  /// The arguments that each kernel has. One for each of `getBindings` follows.
  enum Argument { Thread, Threads, Claims, Scratch };
  /// A buffer and an offset in it, for a pointer. No buffer means an i64.
  using Binding = std::pair<Value, SymInt>;

  /// Starts a function that is in no module yet. `work` is about the number of
  /// scalar operations that it will do. `claim` is null for a single thread,
  /// and else the runtime's function that hands out tasks in batches:
  /// (thread, threads, claims, batches, state) -> batch, or -1 if none is left.
  Emitter(Location loc, SymInt work, func::FuncOp claim);
  func::FuncOp finish();

  /// The address of `view`'s first element, which becomes an argument.
  Pointer getPointer(const View &view);
  /// A size, computed at the start from symbols that become arguments.
  Int get(const SymInt &size);
  SmallVector<Int> getAll(ArrayRef<SymInt> sizes);
  Int dot(ArrayRef<Int> index, ArrayRef<SymInt> strides);
  ArrayRef<Binding> getBindings() const { return bindings; }
  Pointer getScratch(Type type);
  Int getThread() { return {*this, function.getArgument(Thread)}; }
  /// Room for `count` elements on the stack.
  Pointer allocateLocal(Type type, int64_t count);

  Value materialize(Int number);
  Value materialize(const Pointer &pointer);
  Value less(Int a, Int b);
  Value both(Value a, Value b);
  Int select(Value condition, Int a, Int b);

  /// `lanes` = 0 loads a scalar.
  Value load(const Pointer &pointer, int64_t lanes);
  void store(Value value, const Pointer &pointer);
  void prefetch(const Pointer &pointer);
  /// The same address, in a register of its own. x86 splits an instruction that
  /// adds up two registers for its operand.
  Pointer pin(const Pointer &pointer);
  /// Makes later loads read memory again. LLVM would rather keep a value that
  /// it has loaded before, even if it must spill accumulators to do so.
  void forgetLoads();
  /// Leaves a vector as it is.
  Value broadcast(Value value, int64_t lanes);
  Value splat(double value, int64_t lanes);
  /// A vector of floats or integers.
  Value getConstant(Type type, double value);
  /// These three take both.
  Value add(Value a, Value b);
  Value sub(Value a, Value b);
  Value mul(Value a, Value b);
  /// `a * b + c`.
  Value fma(Value a, Value b, Value c);
  /// The same for vectors of any type, after extending `a` and `b` to `c`'s.
  /// Integers are signed.
  Value multiplyAdd(Value a, Value b, Value c);
  /// `sum + term` for integers, in just this order. LLVM would rather add up
  /// the terms of several steps first, even if it must spill accumulators to do
  /// so.
  Value addInOrder(Value sum, Value term);
  Value extend(Value value, Type wide, bool isUnsigned = false);

  /// `count` lanes of a vector.
  Value slice(Value value, int64_t first, int64_t count);
  /// As many vectors as each has lanes, which is a power of 2.
  Values transpose(Values rows);

  using CarryingBody = function_ref<Values(Int, const Values &)>;
  /// Loops over [begin, end). A single iteration needs no loop.
  Values loop(Int begin, Int end, const Values &init, CarryingBody body,
              int64_t step = 1);
  void loop(Int begin, Int end, function_ref<void(Int)> body);
  void when(Value condition, function_ref<void()> then,
            function_ref<void()> otherwise = nullptr);
  /// Runs `body` for the first of `widths` that `length` fills. The last is 1,
  /// and none is emitted that could never run.
  void withWidth(const SymInt &length, ArrayRef<int64_t> widths,
                 function_ref<void(int64_t)> body);
  /// Emits `count` independent pieces of straight code, and deals their ops out
  /// in turns. A core looks too few instructions ahead to overlap long chains
  /// by itself.
  void interleave(int64_t count, function_ref<void(int64_t)> body);
  /// Shares the tasks in `shape` among the threads. Also tells the body whether
  /// its first index differs from that of the thread's previous task.
  void forEachTask(ArrayRef<Int> shape,
                   function_ref<void(ArrayRef<Int>, Value)> body);
  /// Visits the starts of the vectors that cover [begin, end) of a row that has
  /// `length` elements. The last overlaps the one before it if it must, which
  /// computes some elements twice, but needs no masks.
  void forEachVector(Int length, int64_t lanes, Int begin, Int end,
                     function_ref<void(Int)> body);

  /// Null unless the code will be compiled for it, and so may name its
  /// instructions.
  TargetAttr target;
  /// In a chain, each task is one row, and the thread already has those from
  /// the first up to the second.
  std::optional<std::pair<Int, Int>> ownRows;

private:
  Value bind(const Binding &binding, Type type);

  func::FuncOp function, claim;
  SymInt work;
  SmallVector<Binding> bindings;
  /// The sizes are computed in front of this op, which only marks the place.
  Operation *start;
  SmallVector<std::pair<SymInt, Value>> computed;
};

/// The start of vector `number` among those that `forEachVector` visits.
Int getVectorStart(Int number, Int length, int64_t lanes);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_EMITTER_H
