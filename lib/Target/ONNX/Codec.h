//===- Codec.h - Protobuf messages as MLIR attributes, and back -----------===//

#ifndef NN_LIB_TARGET_ONNX_CODEC_H
#define NN_LIB_TARGET_ONNX_CODEC_H

#include "Conversion/ONNXToNN/Node.h"
#include "Target/ONNX/Model.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::nn::onnxio {

class Decoder {
public:
  Decoder(const Model &model, MLIRContext *context)
      : model(model), builder(context) {}

  /// The bytes of `message` as a resource; null if there are none.
  Attribute pack(const Message &message, StringRef name);
  /// An elements attribute if `Tensor` has the type, or else a dictionary.
  Attribute decodeTensor(const pb::TensorProto &tensor);
  /// As `decodeTensor`, but always a dictionary, which loses nothing.
  Attribute preserveTensor(const pb::TensorProto &tensor);
  /// Not for graphs.
  Attribute decodeAttribute(const pb::AttributeProto &attribute);

  /// What the IR does not hold otherwise; null if that is nothing.
  Attribute packExtra(const pb::TensorProto &tensor);
  Attribute packExtra(const pb::NodeProto &node);

private:
  Attribute makeResource(ShapedType type, const Blob &blob, StringRef name);
  Attribute makeBytes(const Blob &blob, StringRef name);

  const Model &model;
  Builder builder;
  llvm::StringSet<> resourceNames;
};

class Encoder {
public:
  explicit Encoder(Model &model) : model(model) {}

  /// Reads what `Decoder::pack` made. A null attribute leaves `message` alone.
  Objection unpack(Attribute packed, Message &message);
  /// These add to the name and the doc string that the message may have.
  Objection encodeTensor(Attribute value, pb::TensorProto &tensor);
  Objection encodeAttribute(Attribute value, pb::AttributeProto &attribute);

private:
  Model &model;
};

/// A tensor type as far as `type` tells it, and `none` for all else.
Type decodeType(const pb::TypeProto &type, MLIRContext *context);
/// Returns false if ONNX has no such type.
bool encodeType(Type type, pb::TypeProto &encoded);

/// The PyTorch module path that an exporter left on `node`, if any.
std::string findModulePath(const pb::NodeProto &node);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_CODEC_H
