//===- Spell.cpp - From nn ops to ONNX operators --------------------------===//
//
// An op that still says what its source node said is written as that node.
// Any other gets the plainest form that the model's opset has.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Raise.h"
#include "Target/ONNX/Speller.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Speller
//===----------------------------------------------------------------------===//

static OpaqueOp addNode(Speller &speller, StringRef kind,
                        ArrayRef<Value> inputs, NamedAttrList &settings,
                        size_t numOutputs) {
  Node node{kind, "", speller.opset, SmallVector<Value>(inputs),
            settings.getDictionary(speller.op->getContext())};
  SmallVector<Type> types(
      numOutputs,
      UnrankedTensorType::get(getElementTypeOrSelf(inputs.front())));
  OpaqueOp made =
      createOpaque(speller.builder, speller.op->getLoc(), node, types);
  made->setAttr(key::kind, made.getKindAttr());
  speller.nodes.push_back(made);
  return made;
}

Value Speller::add(StringRef kind, ArrayRef<Value> inputs,
                   NamedAttrList settings) {
  return addNode(*this, kind, inputs, settings, 1)->getResult(0);
}

Value Speller::addMain(StringRef kind, ArrayRef<Value> inputs,
                       NamedAttrList settings) {
  main = addNode(*this, kind, inputs, settings, op->getNumResults());
  for (StringRef name : {key::name, key::extra})
    if (Attribute value = op->getAttr(name))
      main->setAttr(name, value);
  return main->getResult(0);
}

Value Speller::addConstant(const Tensor &tensor) {
  return ConstantOp::create(builder, op->getLoc(), tensor.toDenseAttribute());
}

Value Speller::addInts(ArrayRef<int64_t> values) {
  auto type = RankedTensorType::get(values.size(), builder.getI64Type());
  return ConstantOp::create(builder, op->getLoc(),
                            DenseElementsAttr::get(type, values));
}

Value Speller::addSplat(ArrayRef<int64_t> shape, Type element, double value) {
  return addConstant(
      Tensor::fromDoubles(RankedTensorType::get(shape, element), value));
}

Value Speller::addTranspose(Value input, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return input;
  return add("Transpose", input, {{namedInts("perm", permutation)}});
}

Value Speller::addCast(Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  Value result =
      add("Cast", input, {{named("to", encodeElementType(element))}});
  result.setType(cast<ShapedType>(input.getType()).clone(element));
  return result;
}

Value Speller::addReshape(Value input, ArrayRef<int64_t> shape) {
  RankedTensorType type = getRankedType(input);
  if (type && type.getShape() == shape)
    return input;
  if (auto constant = input.getDefiningOp<ConstantOp>())
    if (auto dense = dyn_cast<DenseElementsAttr>(constant.getValue()))
      return ConstantOp::create(builder, op->getLoc(),
                                dense.reshape(type.clone(shape)));
  Ints target(shape);
  llvm::replace(target, ShapedType::kDynamic, int64_t(-1));
  Value result = add("Reshape", {input, addInts(target)});
  result.setType(RankedTensorType::get(shape, getElementTypeOrSelf(input)));
  return result;
}

Value Speller::addActivation(Value input, Activation activation, bool isMain) {
  if (activation == Activation::None)
    return input;
  SmallVector<Value> inputs{input};
  NamedAttrList settings;
  StringRef kind = activation == Activation::Relu   ? "Relu"
                   : activation == Activation::Tanh ? "Tanh"
                                                    : "Clip";
  if (kind == "Clip") {
    bool isRelu6 = activation == Activation::Relu6;
    for (auto [name, bound] : {std::pair("min", isRelu6 ? 0 : -1),
                               std::pair("max", isRelu6 ? 6 : 1)}) {
      if (opset < 11)
        settings.append(namedReal(name, bound));
      else
        inputs.push_back(addSplat({}, getElementTypeOrSelf(input), bound));
    }
  }
  return isMain ? addMain(kind, inputs, settings) : add(kind, inputs, settings);
}

void Speller::passList(StringRef name, ArrayRef<int64_t> values, int64_t since,
                       SmallVectorImpl<Value> &inputs,
                       NamedAttrList &settings) {
  if (opset < since)
    settings.append(namedInts(name, values));
  else
    inputs.push_back(addInts(values));
}

Value Speller::fail(const Twine &why) {
  op->emitOpError("cannot be written as ONNX: ") << why;
  return {};
}

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

static Value spell(Speller &speller, PadOp op) {
  if (op.getMode() == PadMode::Wrap && speller.opset < 19)
    return speller.needOpset(19);
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings;
  settings.append(speller.namedString("mode", stringifyPadMode(op.getMode())));
  speller.passList("pads", op.getPads(), 11, inputs, settings);
  if (op.getValue() != 0 && speller.opset < 11)
    settings.append(speller.namedReal("value", op.getValue()));
  else if (op.getValue() != 0)
    inputs.push_back(
        speller.addSplat({}, getElementTypeOrSelf(op), op.getValue()));
  return speller.addMain("Pad", inputs, settings);
}

static Value spell(Speller &speller, SliceOp op) {
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings;
  speller.passList("starts", op.getStarts(), 10, inputs, settings);
  speller.passList("ends", op.getEnds(), 10, inputs, settings);
  speller.passList("axes", op.getAxes(), 10, inputs, settings);
  if (op.getSteps() && speller.opset < 10)
    return speller.needOpset(10);
  if (op.getSteps())
    inputs.push_back(speller.addInts(*op.getSteps()));
  return speller.addMain("Slice", inputs, settings);
}

static Value spell(Speller &speller, SplitOp op) {
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings{{speller.named("axis", op.getAxis())}};
  speller.passList("split", op.getSizes(), 13, inputs, settings);
  return speller.addMain("Split", inputs, settings);
}

template <typename OpT>
static Value spellReduction(Speller &speller, OpT op, StringRef kind) {
  // To ONNX, no axes means all of them.
  if (op.getAxes().empty())
    return speller.addMain("Identity", op.getInput());
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings{{speller.named("keepdims", op.getKeepDims())}};
  speller.passList("axes", op.getAxes(), kind == "ReduceSum" ? 13 : 18, inputs,
                   settings);
  return speller.addMain(kind, inputs, settings);
}

static std::string capitalize(StringRef word) {
  return llvm::toUpper(word.front()) + word.drop_front().str();
}

static Value spell(Speller &speller, ApplyOp op) {
  if (op.getKind() != UnaryKind::Log1p)
    return speller.addMain(capitalize(stringifyUnaryKind(op.getKind())),
                           op.getInput());
  if (speller.opset < 29)
    return speller.needOpset(29);
  return speller.addMain("Log1p", op.getInput());
}

static Value spell(Speller &speller, CombineOp op) {
  SmallVector<Value> inputs{op.getLhs(), op.getRhs()};
  if (op.getKind() == BinaryKind::Rem)
    return speller.addMain("Mod", inputs, {{speller.named("fmod", 1)}});
  if (getElementTypeOrSelf(op).isInteger(1))
    return speller.addMain(op.getKind() == BinaryKind::Min ? "And" : "Or",
                           inputs);
  return speller.addMain(capitalize(stringifyBinaryKind(op.getKind())), inputs);
}

static Value spell(Speller &speller, CompareOp op) {
  Comparison kind = op.getKind();
  Value result =
      speller.addMain(kind == Comparison::Less          ? "Less"
                      : kind == Comparison::LessOrEqual ? "LessOrEqual"
                                                        : "Equal",
                      {op.getLhs(), op.getRhs()});
  result.setType(op.getType());
  return kind == Comparison::NotEqual ? speller.add("Not", result) : result;
}

/// The ops that compose other layers. No node is raised to them, so they come
/// from hand-written IR.
static Value spellGeneral(Speller &speller, Operation *op) {
  if (!isa<ApplyOp, CombineOp, CompareOp, SelectOp, BroadcastOp, ReduceOp,
           GatherOp, TopKOp>(op))
    return speller.fail("ONNX has no such operator");
  if (speller.opset < 13)
    return speller.needOpset(13);
  SmallVector<Value> inputs(op->getOperands());
  return TypeSwitch<Operation *, Value>(op)
      .Case<ApplyOp, CombineOp, CompareOp>(
          [&](auto op) { return spell(speller, op); })
      .Case([&](BroadcastOp op) {
        return speller.addMain("Expand",
                               {inputs[0], speller.addInts(op.getShape())});
      })
      .Case([&](ReduceOp op) {
        StringRef kind = stringifyReduceKind(op.getKind());
        return spellReduction(speller, op,
                              "Reduce" + capitalize(kind.take_front(4)));
      })
      .Case([&](GatherOp op) {
        return speller.addMain("Gather", inputs,
                               {{speller.named("axis", op.getAxis())}});
      })
      .Case([&](TopKOp op) {
        return speller.addMain("TopK", {inputs[0], speller.addInts(op.getK())},
                               {{speller.named("axis", op.getAxis()),
                                 speller.named("largest", !op.getSmallest())}});
      })
      .Default([&](Operation *) { return speller.addMain("Where", inputs); });
}

static Value spellAnew(Speller &speller, Operation *op) {
  SmallVector<Value> inputs(op->getOperands());
  auto byName = [&] { return capitalize(op->getName().stripDialect()); };
  return TypeSwitch<Operation *, Value>(op)
      .Case<ConvOp, ConvTransposeOp, MaxPoolOp, AvgPoolOp, DenseOp, BatchNormOp,
            BiasAddOp, AddNOp, PadOp, SliceOp, SplitOp>(
          [&](auto op) { return spell(speller, op); })
      .Case<AddOp, SubOp, MulOp, DivOp>([&](auto) {
        return spellArithmetic(speller, byName(), inputs[0], inputs[1]);
      })
      .Case<ReluOp, TanhOp, SqrtOp, ReciprocalOp, NegOp, IdentityOp>(
          [&](auto) { return speller.addMain(byName(), inputs); })
      .Case([&](Relu6Op) {
        return speller.addActivation(inputs[0], Activation::Relu6, true);
      })
      .Case([&](ReluN1To1Op) {
        return speller.addActivation(inputs[0], Activation::ReluN1To1, true);
      })
      .Case([&](RsqrtOp) {
        return speller.add("Reciprocal", speller.addMain("Sqrt", inputs));
      })
      .Case([&](MatMulOp) { return speller.addMain("MatMul", inputs); })
      .Case(
          [&](MeanOp op) { return spellReduction(speller, op, "ReduceMean"); })
      .Case([&](LeakyReluOp op) {
        return speller.addMain("LeakyRelu", inputs,
                               {{speller.namedReal("alpha", op.getAlpha())}});
      })
      .Case([&](CastOp op) {
        int32_t code = encodeElementType(getElementTypeOrSelf(op));
        return speller.addMain("Cast", inputs, {{speller.named("to", code)}});
      })
      .Case([&](ReshapeOp op) {
        return speller.addMain("Reshape",
                               {inputs[0], speller.addInts(op.getShape())});
      })
      .Case([&](TransposeOp op) {
        return speller.addMain(
            "Transpose", inputs,
            {{speller.namedInts("perm", op.getPermutation())}});
      })
      .Case([&](ConcatOp op) {
        return speller.addMain("Concat", inputs,
                               {{speller.named("axis", op.getAxis())}});
      })
      .Default([&](Operation *) { return spellGeneral(speller, op); });
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

namespace {
/// Works from the last op to the first, so that all which an op reads is still
/// in its nn form.
class Walk {
public:
  explicit Walk(int64_t opset) : opset(opset) {}
  LogicalResult run(Operation *function);

private:
  LogicalResult convert(Operation *op);
  Value spellAsSource(Speller &speller, Operation *op);
  Value findTensor(StringRef name, Operation *user) const;

  int64_t opset;
  ConstantEvaluator constants{1 << 16};
  /// The named results of the ops before the present one.
  DenseMap<std::pair<Block *, StringRef>, Value> earlier;
};
} // namespace

Value Walk::findTensor(StringRef name, Operation *user) const {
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
Value Walk::spellAsSource(Speller &speller, Operation *op) {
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
  return isSame ? speller.addMain(node.kind, node.inputs,
                                  NamedAttrList(node.settings))
                : Value();
}

/// A large splat is written as the node that makes one.
static Value spellSplat(Speller &speller, ElementsAttr value) {
  constexpr int64_t mostBytes = 1 << 16;
  auto splat = dyn_cast<SplatElementsAttr>(value);
  if (!splat || speller.opset < (splat.getElementType().isBF16() ? 20 : 9) ||
      Tensor::getByteSize(splat.getType()).value_or(0) <= mostBytes)
    return {};
  NamedAttribute element("value",
                         splat.resizeSplat(splat.getType().clone({1})));
  return speller.addMain("ConstantOfShape",
                         speller.addInts(splat.getType().getShape()),
                         {{element}});
}

LogicalResult Walk::convert(Operation *op) {
  Speller speller(op, opset);
  Value first;
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    first = spellSplat(speller, constant.getValue());
    if (!first)
      return success();
  } else if (isa<IdentityOp>(op) && !op->hasAttr(key::kind)) {
    // It only changes what the type says.
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
    return success();
  } else {
    first = spellAsSource(speller, op);
  }
  if (!first) {
    if (opset < oldestOpset)
      return success(bool(speller.needOpset(oldestOpset)));
    first = spellAnew(speller, op);
    if (!first)
      return failure();
  }
  if (auto activated = dyn_cast<ActivatedOpInterface>(op))
    first = speller.addActivation(first, activated.getActivation());

  SmallVector<Value> results(speller.main->getResults());
  results.front() = first;
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results)) {
    result.setType(old.getType());
    if (op->hasAttr(key::outputs))
      setTensorName(cast<OpResult>(result), getTensorName(old));
    old.replaceAllUsesWith(result);
  }
  // The types of an imported node are as valid as they were.
  if (!isa<ConstantOp>(op) && !op->hasAttr(key::kind) &&
      failed(speller.checkTypes()))
    return failure();
  if (Attribute unused = op->getAttr(key::unused))
    first.getDefiningOp()->setAttr(key::unused, unused);
  op->erase();
  return success();
}

LogicalResult Walk::run(Operation *function) {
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

LogicalResult spellAsNodes(Operation *function, int64_t opset) {
  return Walk(opset).run(function);
}

} // namespace mlir::nn::onnxio
