//===- Node.h - How an ONNX node looks in the IR --------------------------===//
//
// An operator that the dialect does not model is an `nn.opaque` whose settings
// are the node's attributes: INT is i64, FLOAT is f32, STRING is a string, INTS
// and FLOATS are dense arrays, STRINGS is an array, and TENSOR is an elements
// attribute. Graphs and all else are dictionaries; see `entry`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_NODE_H
#define NN_LIB_CONVERSION_ONNXTONN_NODE_H

#include "Dialect/Term.h"
#include "nn/Interfaces/ConstantEvaluator.h"

#include <optional>

namespace mlir::nn::onnxio {

/// The discardable attributes that carry what the nn ops have no place for.
namespace key {
/// On the function: the version of the default operator set.
constexpr llvm::StringLiteral opset = "onnx.opset";
/// On the function: the model, and its graph, less what the IR holds.
constexpr llvm::StringLiteral model = "onnx.model";
constexpr llvm::StringLiteral graph = "onnx.graph";
/// On the function: the weights came from files of their own.
constexpr llvm::StringLiteral externalData = "onnx.external_data";
/// On the function's arguments and results, and on a marker of kind `keep`.
constexpr llvm::StringLiteral valueName = "nn.name";
/// On an argument: the name of each dimension, or an empty string.
constexpr llvm::StringLiteral sizeNames = "onnx.dim_names";
/// On an argument: the initializer that applies unless the caller feeds it.
constexpr llvm::StringLiteral defaultValue = "onnx.default";

/// The node's name, and the names of its outputs.
constexpr llvm::StringLiteral name = "onnx.name";
constexpr llvm::StringLiteral outputs = "onnx.outputs";
/// The PyTorch module that the node came from.
constexpr llvm::StringLiteral modulePath = "onnx.module";
/// The doc string, the metadata and any fields that are newer than this code.
constexpr llvm::StringLiteral extra = "onnx.extra";
/// Nothing read the results in the source either, so the op stays.
constexpr llvm::StringLiteral unused = "onnx.unused";

/// On an nn op: the source's operator, its attributes, and the names of the
/// inputs that became attributes. They are written back while they still say
/// what the op says.
constexpr llvm::StringLiteral kind = "onnx.op";
constexpr llvm::StringLiteral settings = "onnx.settings";
constexpr llvm::StringLiteral parameters = "onnx.parameters";
/// On a reshape: it only stands for the broadcast of an opset 6 operator.
constexpr llvm::StringLiteral implicit = "onnx.implicit";

/// On an opaque op: the positions of the optional inputs that are left out.
constexpr llvm::StringLiteral absent = "onnx.absent";
/// On an opaque op: why it is not the nn op that one would expect.
constexpr llvm::StringLiteral whyOpaque = "onnx.why_opaque";
/// On an opaque reshape: how many leading sizes it is known to keep.
constexpr llvm::StringLiteral keptAxes = "onnx.kept_axes";
} // namespace key

/// Opaque ops of this domain are no nodes.
namespace marker {
constexpr llvm::StringLiteral domain = "nn.marker";
/// An initializer that `nn.constant` cannot hold.
constexpr llvm::StringLiteral initializer = "Initializer";
/// A user that keeps its operand's name and value in the model.
constexpr llvm::StringLiteral keep = "Keep";
/// A constant that the folds may not read, since they would write it anew.
constexpr llvm::StringLiteral hold = "Hold";
} // namespace marker

/// The entries of the dictionaries that stand for what MLIR has no form for.
namespace entry {
/// A tensor: the message less its raw data, and that data.
constexpr llvm::StringLiteral tensor = "tensor";
constexpr llvm::StringLiteral data = "data";
/// A graph: the index of its region, and the rest of the message.
constexpr llvm::StringLiteral region = "region";
constexpr llvm::StringLiteral graph = "graph";
/// Any other attribute: the whole message.
constexpr llvm::StringLiteral attribute = "attribute";
} // namespace entry

/// Operators of older sets pass through, and are never interpreted.
constexpr int64_t oldestOpset = 6;
/// The last set whose definitions this code was checked against. A later one
/// may allow shapes that are errors today.
constexpr int64_t newestOpset = 29;
/// From this set on, Gemm's first input may have any rank.
constexpr int64_t batchedGemmOpset = 29;
/// The first set with RMSNormalization.
constexpr int64_t rmsNormOpset = 23;
/// The set for IR that did not come from ONNX.
constexpr int64_t defaultOpset = 21;

/// A node's operator, inputs and attributes. The getters treat an attribute of
/// the wrong type as missing.
struct Node {
  static Node of(OpaqueOp op);

  /// Whether this is one of ONNX's own operators, from a set that we know.
  bool isStandard() const { return domain.empty() && opset >= oldestOpset; }
  bool is(StringRef name) const { return isStandard() && kind == name; }
  bool isAnyOf(ArrayRef<StringRef> names) const {
    return isStandard() && llvm::is_contained(names, kind);
  }

  /// Whether a set after `newestOpset` has given the node an attribute that the
  /// rules for opaque operators never heard of.
  bool hasNewerAttribute() const;

  /// Null if the input is left out.
  Value getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : Value();
  }
  Attribute get(StringRef name) const {
    return settings ? settings.get(name) : Attribute();
  }
  int64_t getInt(StringRef name, int64_t otherwise) const;
  double getFloat(StringRef name, double otherwise) const;
  StringRef getString(StringRef name, StringRef otherwise) const;
  std::optional<Ints> getInts(StringRef name) const;

  /// The value of an input, if it is constant and no longer than a parameter
  /// list can be.
  std::optional<Tensor> getConstant(size_t index,
                                    ConstantEvaluator &constants) const;
  /// Many lists moved from the attribute `name` to input `index` in some opset.
  bool hasList(StringRef name, size_t index) const {
    return get(name) || getInput(index);
  }
  /// None if the list is missing or not constant.
  std::optional<Ints> getList(StringRef name, size_t index,
                              ConstantEvaluator &constants) const;

  StringRef kind, domain;
  int64_t opset = 0;
  SmallVector<Value> inputs;
  DictionaryAttr settings;
  size_t numOutputs = 1;
};

/// The opset in force at `op`.
int64_t getOpset(Operation *op);

/// The MLIR type for a `TensorProto::DataType`; null if `Tensor` lacks it.
Type decodeElementType(int64_t code, MLIRContext *context);
/// The reverse; 0 if ONNX lacks the type.
int32_t encodeElementType(Type type);

/// The type that the attribute `name` gives by its code, if it is set.
Type getTypeSetting(const Node &node, StringRef name, Type otherwise);

/// Counts a negative axis from the end. None if it is out of range.
std::optional<int64_t> resolveAxis(int64_t axis, int64_t rank);
/// Likewise; none also if an axis repeats.
std::optional<Ints> resolveAxes(ArrayRef<int64_t> axes, int64_t rank);

/// The type of `value` if it is present and ranked, or else null.
RankedTensorType getRankedType(Value value);

/// The upper bound of a Clip that has none. The lower one is its negative.
double getDefaultClipBound(const Node &node, Type element);

/// The part of `shape` that a Shape node gives.
ArrayRef<int64_t> sliceForShapeNode(const Node &node, ArrayRef<int64_t> shape);

/// Whether `value` is a sparse initializer or constant, which is never read.
bool isSparse(Value value);

/// The ONNX name of an op's result; empty if it has none.
StringRef getTensorName(OpResult result);
void setTensorName(OpResult result, StringRef name);

/// Makes the `nn.opaque` for `node`.
OpaqueOp createOpaque(OpBuilder &builder, Location loc, const Node &node,
                      TypeRange results, unsigned numRegions = 0);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_NODE_H
