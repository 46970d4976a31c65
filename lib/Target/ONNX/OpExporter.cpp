//===- OpExporter.cpp - The state of exporting one op as nodes ------------===//

#include "Target/ONNX/OpExporter.h"

namespace mlir::nn::onnxio {

static OpaqueOp addNode(OpExporter &exporter, StringRef kind,
                        ArrayRef<Value> inputs, NamedAttrList &settings,
                        size_t numOutputs) {
  Node node{kind, "", exporter.opset, SmallVector<Value>(inputs),
            settings.getDictionary(exporter.op->getContext())};
  SmallVector<Type> types(
      numOutputs,
      UnrankedTensorType::get(getElementTypeOrSelf(inputs.front())));
  OpaqueOp made =
      createOpaque(exporter.builder, exporter.op->getLoc(), node, types);
  made->setAttr(key::kind, made.getKindAttr());
  exporter.nodes.push_back(made);
  return made;
}

Value OpExporter::add(StringRef kind, ArrayRef<Value> inputs,
                      NamedAttrList settings) {
  return addNode(*this, kind, inputs, settings, 1)->getResult(0);
}

Value OpExporter::addMain(StringRef kind, ArrayRef<Value> inputs,
                          NamedAttrList settings) {
  main = addNode(*this, kind, inputs, settings, op->getNumResults());
  for (StringRef name : {key::name, key::extra})
    if (Attribute value = op->getAttr(name))
      main->setAttr(name, value);
  return main->getResult(0);
}

Value OpExporter::addConstant(const Tensor &tensor) {
  return ConstantOp::create(builder, op->getLoc(), tensor.toDenseAttribute());
}

Value OpExporter::addInts(ArrayRef<int64_t> values) {
  auto type = RankedTensorType::get(values.size(), builder.getI64Type());
  return ConstantOp::create(builder, op->getLoc(),
                            DenseElementsAttr::get(type, values));
}

Value OpExporter::addSplat(ArrayRef<int64_t> shape, Type element,
                           double value) {
  return addConstant(
      Tensor::fromDoubles(RankedTensorType::get(shape, element), value));
}

Value OpExporter::addTranspose(Value input, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return input;
  return add("Transpose", input, {{namedInts("perm", permutation)}});
}

Value OpExporter::addCast(Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  Value result =
      add("Cast", input, {{named("to", encodeElementType(element))}});
  result.setType(cast<ShapedType>(input.getType()).clone(element));
  return result;
}

Value OpExporter::addReshape(Value input, ArrayRef<int64_t> shape) {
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

Value OpExporter::addActivation(Value input, Activation activation,
                                bool isMain) {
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

void OpExporter::passList(StringRef name, ArrayRef<int64_t> values,
                          int64_t since, SmallVectorImpl<Value> &inputs,
                          NamedAttrList &settings) {
  if (opset < since)
    settings.append(namedInts(name, values));
  else
    inputs.push_back(addInts(values));
}

Value OpExporter::fail(const Twine &why) {
  op->emitOpError("cannot be written as ONNX: ") << why;
  return {};
}

} // namespace mlir::nn::onnxio
