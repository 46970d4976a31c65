//===- Body.cpp - Emits the scalar code of a region on vectors ------------===//

#include "Conversion/CPUToVector/Body.h"

#include "Conversion/CPUToVector/VectorMath.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::nn::cpu {

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

/// An FMA rounds once where the model rounds twice. That is harmless unless the
/// last bit can decide which integer comes out.
static bool mayContract(Block &body) {
  auto isPlain = [](Type type) { return type.isF32() || type.isInteger(1); };
  return llvm::all_of(body.getArgumentTypes(), isPlain) &&
         llvm::all_of(body, [&](Operation &op) {
           return llvm::all_of(op.getResultTypes(), isPlain) &&
                  !isa<math::FloorOp, math::CeilOp, math::TruncOp,
                       math::RoundOp, math::RoundEvenOp, QuantizeOp>(op);
         });
}

namespace {
/// A value that is the same in all lanes stays a scalar.
class BodyEmitter {
public:
  /// Emits all but the stores. Those come last, since LLVM cannot know that
  /// they leave the loads alone.
  BodyEmitter(Emitter &e, Block &body, const Points &points,
              ArrayRef<Value> accumulators, IRMapping loaded = {})
      : e(e), points(points), lanes(points.lanes), contracts(mayContract(body)),
        values(std::move(loaded)) {
    values.map(body.getArguments(), accumulators);
    for (Operation &op : body)
      if (op.getNumResults() != 0 && !values.contains(op.getResult(0)))
        values.map(op.getResult(0), emit(op));
  }

  Value getVector(Value scalar) {
    return e.broadcast(values.lookup(scalar), lanes);
  }
  void emitStore(Value value, const View &view);

private:
  Value emit(Operation &op);
  Value emitLoad(const View &view);
  Value emitIndex(const View &view);
  Value emitGather(GatherOp op);
  Value emitArithmetic(Operation &op);
  Value emitSpecialCase(Operation &op, ArrayRef<Value> operands);

  Pointer getAddress(const View &view) {
    return e.getPointer(view) + e.dot(points.index, view.strides);
  }
  Value loadLanes(function_ref<Pointer(int64_t)> getLane) {
    Values elements;
    for (int64_t lane = 0; lane < lanes; ++lane)
      elements.push_back(e.load(getLane(lane), 0));
    return vector::FromElementsOp::create(
        e, VectorType::get(lanes, elements[0].getType()), elements);
  }

  Emitter &e;
  const Points &points;
  int64_t lanes;
  bool contracts;
  IRMapping values;
};
} // namespace

Value BodyEmitter::emit(Operation &op) {
  if (auto load = dyn_cast<LoadOp>(op))
    return emitLoad(getView(load.getBuffer(), load.getView()));
  if (auto index = dyn_cast<IndexOp>(op))
    return emitIndex(getView(nullptr, index.getView()));
  if (auto gather = dyn_cast<GatherOp>(op))
    return emitGather(gather);
  if (auto quantize = dyn_cast<QuantizeOp>(op))
    return emitQuantize(e, quantize, getVector(quantize.getValue()));
  return emitArithmetic(op);
}

Value BodyEmitter::emitLoad(const View &view) {
  Pointer address = getAddress(view);
  const SymInt &stride = view.strides[points.dim];
  if (stride == 0 || stride == 1)
    return e.load(address, stride.getConstant() * lanes);
  auto loadEach = [&] {
    return loadLanes(
        [&](int64_t lane) { return address + e.get(lane * stride); });
  };
  if (stride.isConstant() || stride.getLeastPositive() != 1 || lanes == 1)
    return loadEach();
  // A size that may be broadcast has the stride 1 or 0, and mostly 1.
  Value actual = e.materialize(e.get(stride));
  Value isContiguous = arith::CmpIOp::create(e, arith::CmpIPredicate::eq,
                                             actual, e.materialize(1));
  auto choice = scf::IfOp::create(e, VectorType::get(lanes, address.type),
                                  isContiguous, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(e, e.load(address, lanes));
  e.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(e, loadEach());
  return choice.getResult(0);
}

void BodyEmitter::emitStore(Value value, const View &view) {
  Pointer address = getAddress(view);
  if (view.isContiguous(points.dim))
    return e.store(value, address);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Pointer place = address + e.get(lane * view.strides[points.dim]);
    e.store(vector::ExtractOp::create(e, value, lane), place);
  }
}

Value BodyEmitter::emitIndex(const View &view) {
  auto toIndex = [&](Int number) -> Value {
    return arith::IndexCastOp::create(e, e.getIndexType(),
                                      e.materialize(number));
  };
  Int position = e.dot(points.index, view.strides);
  Value first = toIndex(position + e.get(view.offset));
  const SymInt &stride = view.strides[points.dim];
  if (stride == 0)
    return first;
  SmallVector<int64_t> numbers;
  for (int64_t lane = 0; lane < lanes; ++lane)
    numbers.push_back(lane * (stride.isConstant() ? stride.getConstant() : 1));
  first = e.broadcast(first, lanes);
  Value steps = arith::ConstantOp::create(e, e.getIndexVectorAttr(numbers));
  if (!stride.isConstant())
    steps = arith::MulIOp::create(e, steps,
                                  e.broadcast(toIndex(e.get(stride)), lanes));
  return arith::AddIOp::create(e, first, steps);
}

/// The view of `index`, if that counts along with the loops and so is known to
/// stay below `extent`.
static ViewAttr getCounter(Value index, const SymInt &extent) {
  auto counter = index.getDefiningOp<IndexOp>();
  return counter && getView(nullptr, counter.getView()).liesWithin(extent)
             ? counter.getView()
             : nullptr;
}

Value BodyEmitter::emitGather(GatherOp op) {
  View table = getView(op.getBuffer(), op.getView());
  // Indices that count along with the lanes need no load of their own.
  SymInt laneStride;
  bool irregular = false;
  for (auto [operand, extent, stride] :
       llvm::zip(op.getIndices(), table.shape, table.strides)) {
    if (ViewAttr counter = getCounter(operand, extent))
      laneStride += counter.getStrides()[points.dim] * stride;
    else
      irregular |= isVector(values.lookup(operand));
  }
  auto getLane = [&](int64_t lane) {
    SmallVector<Int> index;
    for (auto [operand, extent] : llvm::zip(op.getIndices(), table.shape)) {
      if (ViewAttr view = getCounter(operand, extent)) {
        Int position = e.dot(points.index, view.getStrides());
        index.push_back(position + e.get(view.getOffset() +
                                         lane * view.getStrides()[points.dim]));
        continue;
      }
      Value value = values.lookup(operand);
      if (isVector(value))
        value = vector::ExtractOp::create(e, value, lane);
      Int position(e, arith::IndexCastOp::create(e, e.getI64Type(), value));
      // The index may come from the model's input, so keep it in the table.
      index.push_back(max(min(position, e.get(extent - 1)), 0));
    }
    return e.getPointer(table) + e.dot(index, table.strides);
  };
  if (!irregular && (laneStride == 0 || laneStride == 1))
    return e.load(getLane(0), laneStride.getConstant() * lanes);
  return loadLanes(getLane);
}

/// The `x` of `1 / (1 + exp(x))`.
static Value matchLogistic(Operation &op) {
  Value x;
  auto power = m_Op<math::ExpOp>(matchers::m_Any(&x));
  auto matches = [&](auto sum) {
    return matchPattern(&op, m_Op<arith::DivFOp>(m_OneFloat(), sum));
  };
  return matches(m_Op<arith::AddFOp>(power, m_OneFloat())) ||
                 matches(m_Op<arith::AddFOp>(m_OneFloat(), power))
             ? x
             : nullptr;
}

/// Ops on vectors of f32 that LLVM would turn into calls or long sequences.
Value BodyEmitter::emitSpecialCase(Operation &op, ArrayRef<Value> operands) {
  if (Value value = emitFunction(e, op, operands))
    return value;
  if (Value exponent = contracts ? matchLogistic(op) : nullptr) {
    auto negation = exponent.getDefiningOp<arith::NegFOp>();
    return emitLogistic(e,
                        getVector(negation ? negation.getOperand() : exponent),
                        negation ? -1 : 1);
  }
  for (auto [i, operand] : llvm::enumerate(op.getOperands())) {
    FloatAttr constant;
    if (!matchPattern(operand, m_Constant(&constant)) ||
        constant.getValue().isNaN())
      continue;
    if (isa<arith::MaximumFOp>(op))
      return emitAtLeast(e, operands[1 - i], operands[i]);
    if (isa<arith::MinimumFOp>(op))
      return emitAtMost(e, operands[1 - i], operands[i]);
    // GELU arrives as erf(x / sqrt(2)), and erf does not amplify the last bit.
    if (isa<arith::DivFOp>(op) && i == 1 &&
        llvm::all_of(op.getUsers(), llvm::IsaPred<math::ErfOp>) &&
        std::abs(std::log2(std::abs(constant.getValueAsDouble()))) < 100)
      return e.mul(operands[0],
                   e.splat(1 / constant.getValueAsDouble(), lanes));
    if (isa<math::PowFOp>(op) && i == 1 && constant.getValueAsDouble() == 2)
      return e.mul(operands[0], operands[0]);
  }
  return nullptr;
}

Value BodyEmitter::emitArithmetic(Operation &op) {
  Values operands = llvm::map_to_vector(
      op.getOperands(), [&](Value operand) { return values.lookup(operand); });
  Type type = op.getResult(0).getType();
  if (llvm::any_of(operands, isVector)) {
    for (Value &operand : operands)
      operand = e.broadcast(operand, lanes);
    if (type.isF32())
      if (Value value = emitSpecialCase(op, operands))
        return value;
    type = VectorType::get(lanes, type);
  }
  Operation *copy = e.cloneWithoutRegions(op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  if (contracts && isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
    copy->setAttr("fastmath",
                  arith::FastMathFlagsAttr::get(
                      e.getContext(), arith::FastMathFlags::contract));
  return copy->getResult(0);
}

Values emitBody(Emitter &e, Block &body, const Points &points,
                ArrayRef<Value> accumulators) {
  BodyEmitter emitter(e, body, points, accumulators);
  for (StoreOp store : body.getOps<StoreOp>())
    emitter.emitStore(emitter.getVector(store.getValue()),
                      getView(store.getBuffer(), store.getView()));
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value value) { return emitter.getVector(value); });
}

void emitSquare(Emitter &e, Block &body, const Points &points) {
  int64_t across = points.dim, down = across - 1, lanes = points.lanes;
  auto moveAlong = [&](int64_t dim, int64_t steps) {
    Points moved = points;
    moved.index[dim] = moved.index[dim] + steps;
    return moved;
  };
  // The start of each column, if `op` should take those whole.
  auto getColumns = [&](auto op) {
    View view = getView(op.getBuffer(), op.getView());
    SmallVector<Pointer> columns;
    if (view.strides[down] == 1 && view.strides[across] != 0 &&
        view.strides[across] != 1)
      for (int64_t i = 0; i < lanes; ++i)
        columns.push_back(e.getPointer(view) +
                          e.dot(moveAlong(across, i).index, view.strides));
    return columns;
  };
  SmallVector<IRMapping, 0> loaded(lanes);
  for (LoadOp load : body.getOps<LoadOp>()) {
    Values columns = llvm::map_to_vector(
        getColumns(load), [&](const Pointer &p) { return e.load(p, lanes); });
    for (auto [mapping, row] : llvm::zip(loaded, e.transpose(columns)))
      mapping.map(load.getResult(), row);
  }
  SmallVector<Points, 0> rows;
  std::vector<BodyEmitter> emitters;
  for (int64_t i = 0; i < lanes; ++i)
    rows.push_back(moveAlong(down, i));
  for (auto [row, mapping] : llvm::zip_equal(rows, loaded))
    emitters.emplace_back(e, body, row, ArrayRef<Value>(), mapping);
  for (StoreOp store : body.getOps<StoreOp>()) {
    Values values = llvm::map_to_vector(emitters, [&](BodyEmitter &emitter) {
      return emitter.getVector(store.getValue());
    });
    if (SmallVector<Pointer> columns = getColumns(store); !columns.empty())
      for (auto [column, value] : llvm::zip_equal(columns, e.transpose(values)))
        e.store(value, column);
    else
      for (auto [emitter, value] : llvm::zip_equal(emitters, values))
        emitter.emitStore(value, getView(store.getBuffer(), store.getView()));
  }
}

void prefetchRow(Emitter &e, Block &body, ArrayRef<Int> index, int64_t count) {
  for (const View &view : getLoopViews(body)) {
    if (!view.buffer || view.strides.end()[-3] == 0 || view.strides.back() != 1)
      continue;
    Pointer first = e.getPointer(view);
    first = first + e.dot(index, view.strides);
    for (int64_t i = 0; i < count;
         i += cacheLineBytes / Tensor::getElementSize(first.type))
      e.prefetch(first + i);
  }
}

Value combineLanes(Emitter &e, arith::AtomicRMWKind combiner, Value vector) {
  int64_t lanes = cast<VectorType>(vector.getType()).getNumElements();
  for (int64_t half = lanes / 2; half > 0; half /= 2) {
    Value low = e.slice(vector, 0, half);
    vector = emitCombiner(e, combiner, low, e.slice(vector, half, half));
  }
  return vector;
}

Value emitStoredValue(Emitter &e, Block &body, const Points &points) {
  StoreOp store = *body.getOps<StoreOp>().begin();
  return BodyEmitter(e, body, points, {}).getVector(store.getValue());
}

} // namespace mlir::nn::cpu
