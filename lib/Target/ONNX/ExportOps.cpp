//===- ExportOps.cpp - From nn ops to ONNX operators ----------------------===//
//
// An op that still says what its source node said is written as that node.
// Any other gets the plainest form that the model's opset has.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Raise.h"
#include "Target/ONNX/OpExporter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "nn/Dialect/NNBitOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

static Value exportOp(OpExporter &exporter, PadOp op) {
  if (op.getMode() == PadMode::Wrap && exporter.opset < 19)
    return exporter.needOpset(19);
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings;
  settings.append(exporter.namedString("mode", stringifyPadMode(op.getMode())));
  exporter.passList("pads", op.getPads(), 11, inputs, settings);
  if (op.getValue() != 0 && exporter.opset < 11)
    settings.append(exporter.namedReal("value", op.getValue()));
  else if (op.getValue() != 0)
    inputs.push_back(
        exporter.addSplat({}, getElementTypeOrSelf(op), op.getValue()));
  return exporter.addMain("Pad", inputs, settings);
}

static Value exportOp(OpExporter &exporter, SliceOp op) {
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings;
  exporter.passList("starts", op.getStarts(), 10, inputs, settings);
  exporter.passList("ends", op.getEnds(), 10, inputs, settings);
  exporter.passList("axes", op.getAxes(), 10, inputs, settings);
  if (op.getSteps() && exporter.opset < 10)
    return exporter.needOpset(10);
  if (op.getSteps())
    inputs.push_back(exporter.addInts(*op.getSteps()));
  return exporter.addMain("Slice", inputs, settings);
}

static Value exportOp(OpExporter &exporter, SplitOp op) {
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings{{exporter.named("axis", op.getAxis())}};
  exporter.passList("split", op.getSizes(), 13, inputs, settings);
  return exporter.addMain("Split", inputs, settings);
}

template <typename OpT>
static Value exportReduction(OpExporter &exporter, OpT op, StringRef kind) {
  // To ONNX, no axes means all of them.
  if (op.getAxes().empty())
    return exporter.addMain("Identity", op.getInput());
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings{{exporter.named("keepdims", op.getKeepDims())}};
  exporter.passList("axes", op.getAxes(), kind == "ReduceSum" ? 13 : 18, inputs,
                    settings);
  return exporter.addMain(kind, inputs, settings);
}

static std::string capitalize(StringRef word) {
  return llvm::toUpper(word.front()) + word.drop_front().str();
}

static Value exportOp(OpExporter &exporter, ApplyOp op) {
  if (op.getKind() != UnaryKind::Log1p)
    return exporter.addMain(capitalize(stringifyUnaryKind(op.getKind())),
                            op.getInput());
  if (exporter.opset < 29)
    return exporter.needOpset(29);
  return exporter.addMain("Log1p", op.getInput());
}

static Value exportOp(OpExporter &exporter, CombineOp op) {
  SmallVector<Value> inputs{op.getLhs(), op.getRhs()};
  if (op.getKind() == BinaryKind::Rem)
    return exporter.addMain("Mod", inputs, {{exporter.named("fmod", 1)}});
  if (getElementTypeOrSelf(op).isInteger(1))
    return exporter.addMain(op.getKind() == BinaryKind::Min ? "And" : "Or",
                            inputs);
  return exporter.addMain(capitalize(stringifyBinaryKind(op.getKind())),
                          inputs);
}

static Value exportOp(OpExporter &exporter, CompareOp op) {
  Comparison kind = op.getKind();
  Value result =
      exporter.addMain(kind == Comparison::Less          ? "Less"
                       : kind == Comparison::LessOrEqual ? "LessOrEqual"
                                                         : "Equal",
                       {op.getLhs(), op.getRhs()});
  result.setType(op.getType());
  return kind == Comparison::NotEqual ? exporter.add("Not", result) : result;
}

static Value exportBits(OpExporter &exporter, Operation *op) {
  SmallVector<Value> inputs(op->getOperands());
  bool isShift = isa<ShiftLeftOp, ShiftRightOp>(op);
  // Earlier sets leave a shift past the width open.
  int64_t since = isShift ? 28 : isa<BitcastOp>(op) ? 26 : 18;
  if (exporter.opset < since)
    return exporter.needOpset(since);
  if (isShift)
    return exporter.addMain(
        "BitShift", inputs,
        {{exporter.namedString("direction",
                               isa<ShiftLeftOp>(op) ? "LEFT" : "RIGHT")}});
  if (isa<BitcastOp>(op)) {
    int32_t code = encodeElementType(getElementTypeOrSelf(op->getResult(0)));
    return exporter.addMain("BitCast", inputs, {{exporter.named("to", code)}});
  }
  StringRef word = op->getName().stripDialect().split('_').second;
  return exporter.addMain("Bitwise" + capitalize(word), inputs);
}

/// The ops that compose other layers. No node is raised to them, so they come
/// from hand-written IR.
static Value exportGeneral(OpExporter &exporter, Operation *op) {
  if (!isa<ApplyOp, CombineOp, CompareOp, SelectOp, BroadcastOp, ReduceOp,
           GatherOp, TopKOp>(op))
    return exporter.fail("ONNX has no such operator");
  if (exporter.opset < 13)
    return exporter.needOpset(13);
  SmallVector<Value> inputs(op->getOperands());
  return TypeSwitch<Operation *, Value>(op)
      .Case<ApplyOp, CombineOp, CompareOp>(
          [&](auto op) { return exportOp(exporter, op); })
      .Case([&](BroadcastOp op) {
        return exporter.addMain("Expand",
                                {inputs[0], exporter.addInts(op.getShape())});
      })
      .Case([&](ReduceOp op) {
        StringRef kind = stringifyReduceKind(op.getKind());
        return exportReduction(exporter, op,
                               "Reduce" + capitalize(kind.take_front(4)));
      })
      .Case([&](GatherOp op) {
        return exporter.addMain("Gather", inputs,
                                {{exporter.named("axis", op.getAxis())}});
      })
      .Case([&](TopKOp op) {
        return exporter.addMain(
            "TopK", {inputs[0], exporter.addInts(op.getK())},
            {{exporter.named("axis", op.getAxis()),
              exporter.named("largest", !op.getSmallest())}});
      })
      .Default([&](Operation *) { return exporter.addMain("Where", inputs); });
}

static Value exportAnew(OpExporter &exporter, Operation *op) {
  SmallVector<Value> inputs(op->getOperands());
  auto byName = [&] { return capitalize(op->getName().stripDialect()); };
  return TypeSwitch<Operation *, Value>(op)
      .Case<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp, DenseOp, BatchNormOp,
            BiasAddOp, AddNOp, PadOp, SliceOp, SplitOp, SoftmaxOp, LogSoftmaxOp,
            LayerNormOp, RmsNormOp, GroupNormOp, InstanceNormOp, ResizeOp,
            QuantizeOp, DequantizeOp>(
          [&](auto op) { return exportOp(exporter, op); })
      .Case<BitAndOp, BitOrOp, BitXorOp, ShiftLeftOp, ShiftRightOp, BitcastOp>(
          [&](auto) { return exportBits(exporter, op); })
      .Case<AddOp, SubOp, MulOp, DivOp>([&](auto) {
        return exportArithmetic(exporter, byName(), inputs[0], inputs[1]);
      })
      .Case<ReluOp, TanhOp, SqrtOp, ReciprocalOp, NegOp, IdentityOp>(
          [&](auto) { return exporter.addMain(byName(), inputs); })
      .Case([&](Relu6Op) {
        return exporter.addActivation(inputs[0], Activation::Relu6, true);
      })
      .Case([&](ReluN1To1Op) {
        return exporter.addActivation(inputs[0], Activation::ReluN1To1, true);
      })
      .Case([&](RsqrtOp) {
        return exporter.add("Reciprocal", exporter.addMain("Sqrt", inputs));
      })
      .Case([&](MatMulOp) { return exporter.addMain("MatMul", inputs); })
      .Case([&](MeanOp op) {
        return exportReduction(exporter, op, "ReduceMean");
      })
      .Case([&](LeakyReluOp op) {
        return exporter.addMain("LeakyRelu", inputs,
                                {{exporter.namedReal("alpha", op.getAlpha())}});
      })
      .Case([&](CastOp op) {
        int32_t code = encodeElementType(getElementTypeOrSelf(op));
        return exporter.addMain("Cast", inputs, {{exporter.named("to", code)}});
      })
      .Case([&](ReshapeOp op) {
        return exporter.addMain("Reshape",
                                {inputs[0], exporter.addInts(op.getShape())});
      })
      .Case([&](TransposeOp op) {
        return exporter.addMain(
            "Transpose", inputs,
            {{exporter.namedInts("perm", op.getPermutation())}});
      })
      .Case([&](ConcatOp op) {
        return exporter.addMain("Concat", inputs,
                                {{exporter.named("axis", op.getAxis())}});
      })
      .Default([&](Operation *) { return exportGeneral(exporter, op); });
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

namespace {
/// Works from the last op to the first, so that all which an op reads is still
/// in its nn form.
class NodeConverter {
public:
  explicit NodeConverter(int64_t opset) : opset(opset) {}
  LogicalResult run(Operation *function);

private:
  LogicalResult convert(Operation *op);
  Value exportAsSource(OpExporter &exporter, Operation *op);
  Value findTensor(StringRef name, Operation *user) const;

  int64_t opset;
  ConstantEvaluator constants{1 << 16};
  /// The named results of the ops before the present one.
  DenseMap<std::pair<Block *, StringRef>, Value> earlier;
};
} // namespace

Value NodeConverter::findTensor(StringRef name, Operation *user) const {
  for (; user; user = user->getParentOp())
    if (Value value = earlier.lookup({user->getBlock(), name}))
      return value;
  return {};
}

/// Whether `opset` restricts the operands' shapes in a way that raising
/// ignores.
static bool lacksBroadcasting(Operation *op, StringRef kind, int64_t opset) {
  if (kind != "Sum")
    return opset < 7 && isa<AddOp, SubOp, MulOp, DivOp, DenseOp>(op);
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return opset < 8 && isa<AddOp>(op) && failed(verifyCompatibleShapes(types));
}

/// Null unless raising the source's node gives this very op again, apart from a
/// fused activation.
Value NodeConverter::exportAsSource(OpExporter &exporter, Operation *op) {
  auto kind = op->getAttrOfType<StringAttr>(key::kind);
  if (!kind || lacksBroadcasting(op, kind, opset))
    return {};
  Node node{kind.getValue(),
            "",
            opset,
            op->getOperands(),
            op->getAttrOfType<DictionaryAttr>(key::settings),
            op->getNumResults()};
  if (isa<BatchNormOp>(op) && node.inputs.size() == 5)
    std::rotate(node.inputs.begin() + 1, node.inputs.begin() + 3,
                node.inputs.end());
  if (auto names = op->getAttrOfType<ArrayAttr>(key::parameters)) {
    for (Attribute entry : names) {
      auto name = dyn_cast<StringAttr>(entry);
      node.inputs.push_back(name ? findTensor(name, op) : Value());
      if (!name || (!name.empty() && !node.inputs.back()))
        return {};
    }
  }
  // A new bias takes the place of one that was left out by an empty name.
  if (isa<ConvOp, ConvTransposeOp, DenseOp>(op) && node.inputs.size() == 4 &&
      !node.inputs.back())
    node.inputs.pop_back();

  Operation *probe = raiseNode(node, op->getLoc(), constants).op;
  if (!probe)
    return {};
  auto activated = dyn_cast<ActivatedOpInterface>(op);
  if (activated && activated.getActivation() != Activation::None &&
      probe->getName() == op->getName())
    cast<ActivatedOpInterface>(probe).setActivation(activated.getActivation());
  bool isSame =
      probe->getName() == op->getName() &&
      probe->getOperands() == op->getOperands() &&
      probe->getPropertiesAsAttribute() == op->getPropertiesAsAttribute() &&
      getElementTypeOrSelf(probe->getResult(0)) ==
          getElementTypeOrSelf(op->getResult(0));
  probe->destroy();
  return isSame ? exporter.addMain(node.kind, node.inputs,
                                   NamedAttrList(node.settings))
                : Value();
}

/// A large splat is written as the node that makes one.
static Value exportSplat(OpExporter &exporter, ElementsAttr value) {
  constexpr int64_t mostBytes = 1 << 16;
  auto splat = dyn_cast<SplatElementsAttr>(value);
  if (!splat || exporter.opset < (splat.getElementType().isBF16() ? 20 : 9) ||
      Tensor::getByteSize(splat.getType()).value_or(0) <= mostBytes)
    return {};
  NamedAttribute element("value",
                         splat.resizeSplat(splat.getType().clone({1})));
  return exporter.addMain("ConstantOfShape",
                          exporter.addInts(splat.getType().getShape()),
                          {{element}});
}

LogicalResult NodeConverter::convert(Operation *op) {
  OpExporter exporter(op, opset);
  Value first;
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    first = exportSplat(exporter, constant.getValue());
    if (!first)
      return success();
  } else if (isa<IdentityOp>(op) && !op->hasAttr(key::kind)) {
    // It only changes what the type says.
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
    return success();
  } else {
    first = exportAsSource(exporter, op);
  }
  if (!first) {
    if (opset < oldestOpset)
      return success(bool(exporter.needOpset(oldestOpset)));
    first = exportAnew(exporter, op);
    if (!first)
      return failure();
  }
  if (auto activated = dyn_cast<ActivatedOpInterface>(op))
    first = exporter.addActivation(first, activated.getActivation());

  SmallVector<Value> results(exporter.main->getResults());
  results.front() = first;
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    result.setType(old.getType());
    if (op->hasAttr(key::outputs))
      setTensorName(cast<OpResult>(result), getTensorName(old));
    old.replaceAllUsesWith(result);
  }
  // The types of an imported node are as valid as they were.
  if (!isa<ConstantOp>(op) && !op->hasAttr(key::kind) &&
      failed(exporter.checkTypes()))
    return failure();
  if (Attribute unused = op->getAttr(key::unused))
    first.getDefiningOp()->setAttr(key::unused, unused);
  op->erase();
  return success();
}

LogicalResult NodeConverter::run(Operation *function) {
  // Other dialects' constants, such as arith's, are as good as ours.
  function->walk([](Operation *op) {
    ElementsAttr value;
    if (isa<ConstantOp>(op) || !matchPattern(op, m_Constant(&value)) ||
        !isa<RankedTensorType>(value.getType()))
      return;
    OpBuilder builder(op);
    op->replaceAllUsesWith(ConstantOp::create(builder, op->getLoc(), value));
    op->erase();
  });

  std::vector<Operation *> ops;
  function->walk([&](Operation *op) {
    ops.push_back(op);
    for (OpResult result : op->getResults())
      if (StringRef name = getTensorName(result); !name.empty())
        earlier[{op->getBlock(), name}] = result;
  });
  for (Operation *op : llvm::reverse(ops)) {
    for (OpResult result : op->getResults())
      earlier.erase({op->getBlock(), getTensorName(result)});
    if (op != function && !isa<OpaqueOp, YieldOp, func::ReturnOp>(op) &&
        failed(convert(op)))
      return failure();
  }
  return success();
}

LogicalResult convertToNodes(Operation *function, int64_t opset) {
  return NodeConverter(opset).run(function);
}

} // namespace mlir::nn::onnxio
