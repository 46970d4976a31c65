//===- MergeTaps.cpp - Makes a row of taps the channels -------------------===//
//
//   cpu.contraction [<outputs = 112, inputs = 224, taps = 7, stride = 2, ...>,
//                    <outputs = 112, inputs = 224, taps = 7, stride = 2, ...>]
//       channels 3 filters 64 ... prologue { cpu.load %image ... }
//
// becomes
//
//   cpu.map ...   three of them copy %image to %rows, between zeros
//   cpu.contraction [<outputs = 112, inputs = 224, taps = 7, stride = 2, ...>,
//                    <outputs = 112, inputs = 112>]
//       channels 21 filters 64 ... prologue { cpu.load %rows ... }
//
// An image's colours fill no vector, so Winograd's algorithm cannot transform
// them. With the channels last, a row of taps is one run of elements that does,
// and the algorithm applies to the axis that is left.
//
//===----------------------------------------------------------------------===//

#include "CPU/Transforms/MergeTaps.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Winograd.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/CostModel.h"
#include "CPU/Transforms/MemoryLimits.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_MERGETAPSPASS
#include "CPU/Transforms/Passes.h.inc"

static Geometry getMerged(Geometry geometry) {
  Axis &last = geometry.axes.back();
  geometry.channels *= last.taps;
  last = {last.outputs, last.outputs};
  return geometry;
}

View mergeTaps(ContractionOp op, const View &input, const Twine &name) {
  ConvOpInterface conv = op;
  Axis last = conv.getGeometry().axes.back();
  Geometry geometry = getMerged(conv.getGeometry());
  int64_t dim = geometry.axes.size() - 1;
  View merged = input.slice(dim, 0, last.outputs, last.stride);
  merged.shape.back() = geometry.channels;
  merged.strides.back() = 1;

  View weights = conv.getWeightView();
  Value dense = addConstant(weights.buffer, readConstant(weights), name);
  weights.shape[dim] = 1;
  weights.shape[dim + 1] = geometry.channels;
  conv.setWeightView(View::getDense(dense, weights.shape));
  conv.setAxesAttr(getAxesAttr(op.getContext(), geometry.axes));
  op.setChannels(geometry.channels);
  return merged;
}

/// Whether `op` is too narrow for Winograd's algorithm, and gains enough from
/// it with merged taps to repay a copy of its input.
static bool gainsFromMerging(ConvOpInterface op, ProgramOp program) {
  constexpr double leastGain = 1.3;
  Geometry geometry = op.getGeometry();
  const Axis &last = geometry.axes.back();
  int64_t lanes = program.getTarget().getLanes();
  std::optional<View> input = op.getInputView();
  if (op.getScheduleAttr() || !input || isOverwritten(input->buffer) ||
      input->getNumElements() == 0 || !op.getInputType().isF32() ||
      !hasWinogradOperands(op) || geometry.groups != 1 ||
      geometry.channels.getConstant() >= lanes || !last.isStatic() ||
      last.dilation != 1 || last.pad < 0 || last.pad >= last.taps)
    return false;
  return chooseWinograd(getMerged(geometry), program, leastGain) != nullptr;
}

/// A dense copy of what `op` reads, with the padding of the last axis.
static View copyWithPadding(ConvOpInterface op) {
  Axis last = op.getGeometry().axes.back();
  View input = *op.getInputView();
  int64_t dim = input.getRank() - 3;
  int64_t width = (last.outputs.getConstant() - 1) * last.stride + last.taps;
  int64_t end = std::min(last.pad + last.inputs.getConstant(), width);
  SymShape shape = input.shape;
  shape[dim] = width;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  View copy =
      View::getDense(AllocOp::create(b, b.getF32Type(), product(shape)), shape);
  auto addZeros = [&](const View &border) {
    if (border.getNumElements() != 0)
      addMap(b, border, [](ImplicitLocOpBuilder &body) -> Value {
        return arith::ConstantOp::create(body, body.getF32FloatAttr(0));
      });
  };
  View source = input.slice(dim, 0, end - last.pad);
  addZeros(copy.slice(dim, 0, last.pad));
  addMap(b, copy.slice(dim, last.pad, end - last.pad),
         [&](ImplicitLocOpBuilder &body) -> Value {
           return LoadOp::create(body, body.getF32Type(), source.buffer,
                                 getViewAttr(body.getContext(), source));
         });
  addZeros(copy.slice(dim, end, width - end));
  return copy;
}

namespace {
struct MergeTaps : impl::MergeTapsPassBase<MergeTaps> {
  void runOnOperation() override {
    ProgramOp program = getOperation();
    if (isPlaced(program))
      return;
    if (failed(checkRoomToPack(program)))
      return signalPassFailure();
    int64_t count = 0;
    for (auto op : program.getOps<ContractionOp>()) {
      if (!gainsFromMerging(op, program))
        continue;
      View merged =
          mergeTaps(op, copyWithPadding(op), "merged" + Twine(count++));
      setPlainLoad(op.getPrologue(), merged);
    }
    if (count > 0)
      eraseDeadCode(program);
  }
};
} // namespace

} // namespace mlir::nn::cpu
