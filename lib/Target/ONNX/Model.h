//===- Model.h - An ONNX model whose weights stay where they are ----------===//

#ifndef NN_LIB_TARGET_ONNX_MODEL_H
#define NN_LIB_TARGET_ONNX_MODEL_H

#include "Target/ONNX/ModelHandle.h"
#include "mlir/IR/MLIRContext.h"
#include "nn/Support/Outcome.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <deque>
#include <memory>
#include <onnx/onnx_pb.h>
#include <vector>

namespace mlir::nn::onnxio {

namespace pb = ::onnx;
using Message = ::google::protobuf::Message;

/// Protobuf reads no file that is larger.
constexpr int64_t maxProtobufBytes = INT32_MAX;
/// Protobuf reads 100 nested messages, and each graph takes three.
constexpr int maxGraphDepth = 30;

/// Bytes, and what keeps them alive. Without an owner, the context does.
struct Blob {
  static Blob own(std::string bytes);

  StringRef bytes;
  std::shared_ptr<const void> owner;
};

/// Protobuf would copy every weight when it parses, and again when it writes.
/// So in `proto`, each `raw_data` is just the key of a blob.
class Model {
public:
  /// Empty if `tensor` has no raw data.
  const Blob &getData(const pb::TensorProto &tensor) const {
    return getBlob(tensor.raw_data());
  }
  void setData(pb::TensorProto &tensor, Blob blob) {
    tensor.set_raw_data(addBlob(std::move(blob)));
  }
  /// Returns its key.
  std::string addBlob(Blob blob);
  const Blob &getBlob(StringRef key) const;

  /// The wire form of a part of `proto`, with real data for its keys.
  std::string pack(const Message &part) const;
  /// The reverse. Returns false if `bytes` are no such message.
  bool unpack(const Blob &bytes, Message &part);

  pb::ModelProto proto;
  bool usesExternalData = false;
  /// The external data files that were read.
  std::vector<std::string> dataFiles;

private:
  std::deque<Blob> blobs;
};

/// A message's wire form, in pieces that view other memory.
class Rope {
public:
  enum class Fault { None, Truncated, Malformed, TooDeep };

  /// Appends `wire`, a message like `prototype`, with `replace` applied to the
  /// `raw_data` of every tensor in it.
  Fault append(StringRef wire, const Message &prototype,
               function_ref<StringRef(StringRef)> replace);
  /// Keeps `bytes` alive for as long as the rope.
  StringRef keep(std::string bytes);

  ArrayRef<StringRef> getPieces() const { return pieces; }
  int64_t size() const { return total; }
  std::string str() const;

private:
  Fault append(StringRef wire, const ::google::protobuf::Descriptor *type,
               function_ref<StringRef(StringRef)> replace, int depth);
  void push(StringRef piece);

  std::vector<StringRef> pieces;
  std::deque<std::string> kept;
  int64_t total = 0;
};

/// Calls `visit` on every tensor in `message`, until it objects. The parts of
/// sparse tensors count if `withSparse` is set.
Objection forEachTensor(Message &message,
                        function_ref<Objection(pb::TensorProto &)> visit,
                        bool withSparse = true);

/// Reads the model at `path` and its external data, and checks every tensor's
/// size. Typed lists of numbers become raw data.
Objection readModel(const std::shared_ptr<MappedFile> &file, StringRef path,
                    Model &model);

/// Does the same for the tensors in `part`, which `model` has unpacked.
Objection loadTensors(Message &part, StringRef path, Model &model);

/// Writes `model` to `path`, and gives the path of its data file, if it has
/// one. The model is used up.
FailureOr<std::string> writeModel(Model &model, StringRef path,
                                  const WriteOptions &options,
                                  MLIRContext &context);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_MODEL_H
