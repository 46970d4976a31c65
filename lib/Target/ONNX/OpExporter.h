//===- OpExporter.h - The state of exporting one op as nodes --------------===//

#ifndef NN_LIB_TARGET_ONNX_OPEXPORTER_H
#define NN_LIB_TARGET_ONNX_OPEXPORTER_H

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

/// Adds opaque nodes before `op`. Their types say no more than the element
/// type, so a rule takes shapes from the op's own operands.
class OpExporter {
public:
  OpExporter(Operation *op, int64_t opset)
      : builder(op), op(op), opset(opset) {}

  /// Adds a helper node, with one result of the first input's element type.
  Value add(StringRef kind, ArrayRef<Value> inputs,
            NamedAttrList settings = {});
  /// Adds the node that stands for the op, and so takes its name and metadata.
  /// Gives its first result.
  Value addMain(StringRef kind, ArrayRef<Value> inputs,
                NamedAttrList settings = {});

  Value addConstant(const Tensor &tensor);
  Value addInts(ArrayRef<int64_t> values);
  Value addSplat(ArrayRef<int64_t> shape, Type element, double value);
  /// These give `input` itself if that is all it takes.
  Value addTranspose(Value input, ArrayRef<int64_t> permutation);
  Value addCast(Value input, Type element);
  /// A constant is reshaped here and now.
  Value addReshape(Value input, ArrayRef<int64_t> shape);
  Value addActivation(Value input, Activation activation, bool isMain = false);

  /// Gives a node a list: as the attribute `name` before opset `since`, and as
  /// its next input from then on.
  void passList(StringRef name, ArrayRef<int64_t> values, int64_t since,
                SmallVectorImpl<Value> &inputs, NamedAttrList &settings);

  NamedAttribute named(StringRef name, int64_t value) {
    return {name, builder.getI64IntegerAttr(value)};
  }
  NamedAttribute namedReal(StringRef name, double value) {
    return {name, builder.getF32FloatAttr(float(value))};
  }
  NamedAttribute namedInts(StringRef name, ArrayRef<int64_t> values) {
    return {name, builder.getDenseI64ArrayAttr(values)};
  }
  NamedAttribute namedString(StringRef name, StringRef value) {
    return {name, builder.getStringAttr(value)};
  }

  /// These emit an error, and give the null value with which a rule fails.
  Value fail(const Twine &why);
  Value needOpset(int64_t since) {
    return fail("it needs opset " + Twine(since) + ", but the model has " +
                Twine(opset));
  }
  /// Emits an error if the opset does not allow the types of the nodes so far.
  LogicalResult checkTypes();

  OpBuilder builder;
  Operation *op;
  int64_t opset;
  OpaqueOp main;
  SmallVector<OpaqueOp> nodes;
};

/// Replaces each nn op in `function`, other than constants and opaque ops, with
/// the opaque ops that stand for it in `opset`. Emits an error on an op that
/// ONNX cannot express.
LogicalResult convertToNodes(Operation *function, int64_t opset);

/// Each rule gives the value for the op's first result, before any activation.
/// Further results are those of the main node.
Value exportOp(OpExporter &exporter, ConvOp op);
Value exportOp(OpExporter &exporter, ConvTransposeOp op);
Value exportOp(OpExporter &exporter, MaxPoolOp op);
Value exportOp(OpExporter &exporter, AvgPoolOp op);
Value exportOp(OpExporter &exporter, DenseOp op);
Value exportOp(OpExporter &exporter, BatchNormOp op);
Value exportOp(OpExporter &exporter, BiasAddOp op);
Value exportOp(OpExporter &exporter, AddNOp op);
Value exportOp(OpExporter &exporter, SoftmaxOp op);
Value exportOp(OpExporter &exporter, LogSoftmaxOp op);
Value exportOp(OpExporter &exporter, LayerNormOp op);
Value exportOp(OpExporter &exporter, RmsNormOp op);
Value exportOp(OpExporter &exporter, GroupNormOp op);
Value exportOp(OpExporter &exporter, InstanceNormOp op);
Value exportOp(OpExporter &exporter, ResizeOp op);
Value exportOp(OpExporter &exporter, QuantizeOp op);
Value exportOp(OpExporter &exporter, DequantizeOp op);
/// Add, Sub, Mul or Div, on operands that still have their shapes.
Value exportArithmetic(OpExporter &exporter, StringRef kind, Value lhs,
                       Value rhs);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_OPEXPORTER_H
