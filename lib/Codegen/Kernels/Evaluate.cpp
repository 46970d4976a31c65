//===- Evaluate.cpp - Emits formulas on vectors ---------------------------===//

#include "Codegen/Kernels/Evaluate.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nn::cpu {

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

Value emitOp(Emitter &e, StringRef name, ArrayRef<Value> operands) {
  return e
      .create(e.getLoc(), e.getStringAttr(name), operands,
              operands[0].getType())
      ->getResult(0);
}

bool isLong(const Formula &formula) {
  constexpr int64_t maxInlineOps = 6;
  return formula.countApplies() > maxInlineOps ||
         llvm::any_of(formula.terms, [](const Term &term) {
           return term.name.starts_with("math.") || term.kind == Term::Gather;
         });
}

namespace {
/// A term that is the same in all lanes stays a scalar.
class Evaluator {
public:
  Evaluator(Emitter &e, const Formula &formula, const Points &points)
      : e(e), formula(formula), points(points), lanes(points.lanes) {
    // An FMA rounds once where the model rounds twice. That is harmless unless
    // the last bit can decide which integer comes out.
    mayContract = llvm::all_of(formula.terms, [](const Term &term) {
      return (term.type.isF32() || term.type.isInteger(1)) &&
             term.name != "math.floor" && term.name != "math.ceil" &&
             term.name != "math.trunc" && !term.name.starts_with("math.round");
    });
  }

  Values run(ArrayRef<Value> accumulators) {
    for (const Term &term : formula.terms)
      values.push_back(term.kind == Term::Accumulator
                           ? accumulators[term.number]
                           : emit(term));
    for (const Formula::Store &store : formula.stores)
      emitStore(e.broadcast(values[store.term], lanes), store.view);
    return llvm::map_to_vector(formula.results, [&](int result) {
      return e.broadcast(values[result], lanes);
    });
  }

private:
  Value emit(const Term &term);
  Value emitLoad(const View &view);
  void emitStore(Value value, const View &view);
  Value emitIndex(const View &view);
  Value emitGather(const Term &term);
  Value emitApply(const Term &term);
  Value emitSpecialCase(const Term &term, ArrayRef<Value> operands);

  Pointer getAddress(const View &view) {
    return e.getPointer(view) + dot(points.index, view.strides);
  }
  Value loadLanes(function_ref<Pointer(int64_t)> getLane) {
    Values elements;
    for (int64_t lane = 0; lane < lanes; ++lane)
      elements.push_back(e.load(getLane(lane), 0));
    return vector::FromElementsOp::create(
        e, VectorType::get(lanes, elements[0].getType()), elements);
  }

  Emitter &e;
  const Formula &formula;
  const Points &points;
  int64_t lanes;
  bool mayContract;
  Values values;
};
} // namespace

Value Evaluator::emit(const Term &term) {
  switch (term.kind) {
  case Term::Constant:
    return arith::ConstantOp::create(e, cast<TypedAttr>(term.attribute));
  case Term::Load:
    return emitLoad(term.view);
  case Term::Index:
    return emitIndex(term.view);
  case Term::Gather:
    return emitGather(term);
  default:
    return emitApply(term);
  }
}

Value Evaluator::emitLoad(const View &view) {
  Pointer address = getAddress(view);
  int64_t stride = view.strides[points.dim];
  if (stride == 0 || stride == 1)
    return e.load(address, stride * lanes);
  return loadLanes([&](int64_t lane) { return address + lane * stride; });
}

void Evaluator::emitStore(Value value, const View &view) {
  Pointer address = getAddress(view);
  if (view.isContiguous(points.dim))
    return e.store(value, address);
  for (int64_t lane = 0; lane < lanes; ++lane)
    e.store(vector::ExtractOp::create(e, value, lane),
            address + lane * view.strides[points.dim]);
}

Value Evaluator::emitIndex(const View &view) {
  Value first = arith::IndexCastOp::create(
      e, e.getIndexType(),
      e.materialize(dot(points.index, view.strides) + view.offset));
  if (view.strides[points.dim] == 0)
    return first;
  SmallVector<int64_t> steps;
  for (int64_t lane = 0; lane < lanes; ++lane)
    steps.push_back(lane * view.strides[points.dim]);
  first = e.broadcast(first, lanes);
  return arith::AddIOp::create(
      e, first, arith::ConstantOp::create(e, e.getIndexVectorAttr(steps)));
}

Value Evaluator::emitGather(const Term &term) {
  // Indices that count along with the lanes need no load of their own.
  int64_t laneStride = 0;
  bool irregular = false;
  SmallVector<Int> steady;
  for (auto [operand, stride] : llvm::zip(term.operands, term.view.strides)) {
    const Term &index = formula.terms[operand];
    if (index.kind == Term::Index)
      laneStride += index.view.strides[points.dim] * stride;
    else
      irregular |= isVector(values[operand]);
  }
  auto getLane = [&](int64_t lane) {
    SmallVector<Int> index;
    for (auto [operand, extent] : llvm::zip(term.operands, term.view.shape)) {
      const Term &source = formula.terms[operand];
      if (source.kind == Term::Index) {
        index.push_back(dot(points.index, source.view.strides) +
                        source.view.offset +
                        lane * source.view.strides[points.dim]);
        continue;
      }
      Value value = values[operand];
      if (isVector(value))
        value = vector::ExtractOp::create(e, value, lane);
      Int position(e, arith::IndexCastOp::create(e, e.getI64Type(), value));
      // The index may come from the model's input, so keep it in the table.
      index.push_back(max(min(position, extent - 1), 0));
    }
    return e.getPointer(term.view) + dot(index, term.view.strides);
  };
  if (!irregular && (laneStride == 0 || laneStride == 1))
    return e.load(getLane(0), laneStride * lanes);
  return loadLanes(getLane);
}

/// Ops on vectors of f32 that LLVM would turn into calls or long sequences.
Value Evaluator::emitSpecialCase(const Term &term, ArrayRef<Value> operands) {
  if (term.name == "math.exp")
    return emitExp(e, operands[0]);
  if (term.name == "math.erf")
    return emitErf(e, operands[0]);
  for (auto [i, operand] : llvm::enumerate(term.operands)) {
    const Term &source = formula.terms[operand];
    // SiLU arrives as x * (1 / y).
    if (term.name == "arith.mulf" && source.name == "arith.divf" &&
        mayContract && matchPattern(values[source.operands[0]], m_OneFloat()))
      return arith::DivFOp::create(
          e, operands[1 - i], e.broadcast(values[source.operands[1]], lanes));
    auto constant = dyn_cast_if_present<FloatAttr>(source.attribute);
    if (!constant || constant.getValue().isNaN())
      continue;
    if (term.name == "arith.maximumf")
      return emitAtLeast(e, operands[1 - i], operands[i]);
    if (term.name == "arith.minimumf")
      return emitAtMost(e, operands[1 - i], operands[i]);
    if (term.name == "math.powf" && i == 1 && constant.getValueAsDouble() == 2)
      return e.mul(operands[0], operands[0]);
  }
  return nullptr;
}

Value Evaluator::emitApply(const Term &term) {
  Values operands = llvm::map_to_vector(
      term.operands, [&](int operand) { return values[operand]; });
  Type type = term.type;
  if (llvm::any_of(operands, isVector)) {
    type = VectorType::get(lanes, type);
    for (Value &operand : operands)
      operand = e.broadcast(operand, lanes);
    if (term.type.isF32())
      if (Value value = emitSpecialCase(term, operands))
        return value;
  }
  OperationState state(e.getLoc(), term.name, operands, type);
  if (term.attribute)
    state.addAttributes(cast<DictionaryAttr>(term.attribute).getValue());
  Operation *op = e.create(state);
  if (mayContract && isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op))
    op->setAttr("fastmath",
                arith::FastMathFlagsAttr::get(e.getContext(),
                                              arith::FastMathFlags::contract));
  return op->getResult(0);
}

Values evaluate(Emitter &e, const Formula &formula, const Points &points,
                ArrayRef<Value> accumulators) {
  return Evaluator(e, formula, points).run(accumulators);
}

} // namespace mlir::nn::cpu
