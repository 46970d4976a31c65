//===- Node.cpp - How an ONNX node looks in the IR ------------------------===//

#include "Conversion/ONNXToNN/Node.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

#include <cfloat>
#include <cmath>

namespace mlir::nn::onnxio {

Node Node::of(OpaqueOp op) {
  Node node;
  node.kind = op.getKind();
  node.domain = op.getDomain();
  node.opset = getOpset(op);
  node.inputs.assign(op->operand_begin(), op->operand_end());
  if (auto absent = op->getAttrOfType<DenseI64ArrayAttr>(key::absent))
    for (uint64_t position : absent.asArrayRef())
      if (position <= node.inputs.size())
        node.inputs.insert(node.inputs.begin() + position, Value());
  node.settings = op.getSettingsAttr();
  node.numOutputs = op->getNumResults();
  return node;
}

bool Node::hasNewerAttribute() const {
  if (opset <= newestOpset || !settings)
    return false;
  constexpr llvm::StringLiteral known =
      "allowzero alpha antialias approximate auto_pad axes axis batch_dims "
      "beta blocksize ceil_mode coordinate_transformation_mode "
      "count_include_pad cubic_coeff_a dilations end epsilon exclude_outside "
      "extrapolation_value fmod gamma group keep_aspect_ratio_policy keepdims "
      "kernel_shape largest mode nearest_mode noop_with_empty_axes num_groups "
      "num_outputs pads perm saturate seed sorted start stash_type strides to "
      "value";
  return llvm::any_of(settings, [&](NamedAttribute setting) {
    return !llvm::is_contained(llvm::split(known, ' '), setting.getName());
  });
}

int64_t Node::getInt(StringRef name, int64_t otherwise) const {
  auto value = dyn_cast_or_null<IntegerAttr>(get(name));
  return value && value.getType().isSignlessInteger(64) ? value.getInt()
                                                        : otherwise;
}

double Node::getFloat(StringRef name, double otherwise) const {
  auto value = dyn_cast_or_null<FloatAttr>(get(name));
  return value ? value.getValueAsDouble() : otherwise;
}

StringRef Node::getString(StringRef name, StringRef otherwise) const {
  auto value = dyn_cast_or_null<StringAttr>(get(name));
  return value ? value.getValue() : otherwise;
}

std::optional<Ints> Node::getInts(StringRef name) const {
  if (auto values = dyn_cast_or_null<DenseI64ArrayAttr>(get(name)))
    return Ints(values.asArrayRef());
  return std::nullopt;
}

std::optional<Tensor> Node::getConstant(size_t index,
                                        ConstantEvaluator &constants) const {
  constexpr int64_t longestList = 1 << 16;
  RankedTensorType type = getRankedType(getInput(index));
  if (!type || !Tensor::getByteSize(type) ||
      type.getNumElements() > longestList)
    return std::nullopt;
  Outcome<Tensor> tensor = constants.evaluate(getInput(index));
  return tensor ? std::optional(*tensor) : std::nullopt;
}

std::optional<Ints> Node::getList(StringRef name, size_t index,
                                  ConstantEvaluator &constants) const {
  if (!getInput(index))
    return getInts(name);
  std::optional<Tensor> tensor = getConstant(index, constants);
  if (!tensor || !tensor->getElementType().isInteger())
    return std::nullopt;
  return llvm::to_vector(tensor->toInts());
}

int64_t getOpset(Operation *op) {
  for (op = op->getParentOp(); op; op = op->getParentOp())
    if (auto version = op->getAttrOfType<IntegerAttr>(key::opset))
      return version.getValue().getLimitedValue(INT32_MAX);
  return defaultOpset;
}

Type decodeElementType(int64_t code, MLIRContext *context) {
  Builder builder(context);
  switch (code) {
  case 1:
    return builder.getF32Type();
  case 2:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case 3:
    return builder.getI8Type();
  case 4:
    return builder.getIntegerType(16, /*isSigned=*/false);
  case 5:
    return builder.getI16Type();
  case 6:
    return builder.getI32Type();
  case 7:
    return builder.getI64Type();
  case 9:
    return builder.getI1Type();
  case 10:
    return builder.getF16Type();
  case 11:
    return builder.getF64Type();
  case 12:
    return builder.getIntegerType(32, /*isSigned=*/false);
  case 13:
    return builder.getIntegerType(64, /*isSigned=*/false);
  case 16:
    return builder.getBF16Type();
  default:
    return {};
  }
}

int32_t encodeElementType(Type type) {
  for (int32_t code = 1; code <= 16; ++code)
    if (decodeElementType(code, type.getContext()) == type)
      return code;
  return 0;
}

Type getTypeSetting(const Node &node, StringRef name, Type otherwise) {
  int64_t code = node.getInt(name, 0);
  return code ? decodeElementType(code, node.settings.getContext()) : otherwise;
}

std::optional<int64_t> resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

std::optional<Ints> resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints resolved;
  for (int64_t given : axes) {
    std::optional<int64_t> axis = resolveAxis(given, rank);
    if (!axis || llvm::is_contained(resolved, *axis))
      return std::nullopt;
    resolved.push_back(*axis);
  }
  return resolved;
}

RankedTensorType getRankedType(Value value) {
  return value ? dyn_cast<RankedTensorType>(value.getType()) : nullptr;
}

double getDefaultClipBound(const Node &node, Type element) {
  if (!isa<FloatType>(element))
    return HUGE_VAL;
  return node.opset < 11 ? FLT_MAX : getLargestFinite(element);
}

ArrayRef<int64_t> sliceForShapeNode(const Node &node, ArrayRef<int64_t> shape) {
  int64_t rank = shape.size();
  auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = place(node.getInt("start", 0));
  int64_t end = place(node.getInt("end", rank));
  return shape.slice(start, std::max<int64_t>(end - start, 0));
}

bool isSparse(Value value) {
  auto op = value.getDefiningOp<OpaqueOp>();
  if (!op)
    return false;
  Node node = Node::of(op);
  if (node.domain == marker::domain)
    return node.kind == marker::initializer && !node.get("value");
  return node.is("Constant") && node.get("sparse_value");
}

StringRef getTensorName(OpResult result) {
  auto names = result.getOwner()->getAttrOfType<ArrayAttr>(key::outputs);
  if (!names || result.getResultNumber() >= names.size())
    return "";
  auto name = dyn_cast<StringAttr>(names[result.getResultNumber()]);
  return name ? name.getValue() : "";
}

void setTensorName(OpResult result, StringRef name) {
  Operation *op = result.getOwner();
  auto names = llvm::map_to_vector(op->getResults(), getTensorName);
  names[result.getResultNumber()] = name;
  op->setAttr(key::outputs, Builder(op).getStrArrayAttr(names));
}

OpaqueOp createOpaque(OpBuilder &builder, Location loc, const Node &node,
                      TypeRange results, unsigned numRegions) {
  SmallVector<Value> operands;
  Ints absent;
  for (auto [position, input] : llvm::enumerate(node.inputs)) {
    if (input)
      operands.push_back(input);
    else
      absent.push_back(position);
  }
  bool hasSettings = node.settings && !node.settings.empty();
  auto op =
      OpaqueOp::create(builder, loc, results, operands, node.kind, node.domain,
                       hasSettings ? node.settings : nullptr, numRegions);
  if (!absent.empty())
    op->setAttr(key::absent, builder.getDenseI64ArrayAttr(absent));
  return op;
}

} // namespace mlir::nn::onnxio
