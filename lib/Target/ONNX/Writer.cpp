//===- Writer.cpp - From a model in memory to files -----------------------===//

#include "Driver/Files.h"
#include "Driver/Tool.h"
#include "Target/ONNX/Model.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;

namespace mlir::nn::onnxio {

/// Writes in steps, and lets go of mapped pages on the way.
static void writeBytes(raw_ostream &os, StringRef bytes,
                       const WriteOptions &options) {
  constexpr size_t step = 1 << 23, worthDropping = 1 << 16;
  for (; !bytes.empty(); bytes = bytes.substr(step)) {
    StringRef part = bytes.take_front(step);
    os << part;
    if (part.size() < worthDropping)
      continue;
    MappedFile::dropPages({part.data(), part.size()});
    if (options.onProgress)
      options.onProgress(os.tell());
  }
}

/// Small tensors stay in the model, since shape inference reads no other file.
static bool belongsOutside(const pb::TensorProto &tensor, size_t size) {
  bool mayBeShape = tensor.data_type() == pb::TensorProto::INT64 ||
                    tensor.data_type() == pb::TensorProto::INT32;
  return size > (mayBeShape ? 4096 : 256);
}

/// Moves the weights of `graph` to `os`, which is the file `location`.
static void writeData(Model &model, raw_ostream &os, StringRef location,
                      const WriteOptions &options) {
  uint64_t offset = 0;
  (void)forEachTensor(
      *model.proto.mutable_graph(), [&](pb::TensorProto &tensor) {
        StringRef bytes =
            tensor.has_raw_data() ? model.getData(tensor).bytes : "";
        if (!belongsOutside(tensor, bytes.size()))
          return Objection();
        // Runtimes map a large tensor if it starts on a page.
        llvm::Align alignment(bytes.size() >= (1 << 20) ? 4096 : 64);
        os.write_zeros(llvm::offsetToAlignment(offset, alignment));
        offset = llvm::alignTo(offset, alignment);
        writeBytes(os, bytes, options);
        for (const auto &[name, value] :
             {std::pair("location", location.str()),
              std::pair("offset", std::to_string(offset)),
              std::pair("length", std::to_string(bytes.size()))}) {
          pb::StringStringEntryProto &entry = *tensor.add_external_data();
          entry.set_key(name);
          entry.set_value(value);
        }
        tensor.set_data_location(pb::TensorProto::EXTERNAL);
        tensor.clear_raw_data();
        offset += bytes.size();
        return Objection();
      });
}

static void serialize(const Model &model, Rope &rope) {
  rope.append(rope.keep(model.proto.SerializeAsString()), model.proto,
              [&](StringRef ticket) { return model.redeem(ticket).bytes; });
}

static bool isProtected(StringRef path, const WriteOptions &options) {
  return llvm::any_of(options.protectedFiles, [&](StringRef file) {
    return fs::equivalent(path, file);
  });
}

FailureOr<std::string> writeModel(Model &model, StringRef path,
                                  const WriteOptions &options,
                                  MLIRContext &context) {
  auto refuse = [&](const Twine &why) -> LogicalResult {
    return emitToolError(context) << "cannot write '" << path << "': " << why;
  };
  if (isProtected(path, options))
    return refuse("it holds the input's weights");
  if (fs::is_directory(path))
    return refuse("it is a folder");
  // Nothing lies beside a pipe or a device.
  bool maySplit = !options.singleFile && !OutputFile::isStream(path);
  std::unique_ptr<OutputFile> file = OutputFile::create(path, context), data;
  if (!file)
    return failure();

  Rope rope;
  bool splits = maySplit && model.usesExternalData;
  if (!splits)
    serialize(model, rope);
  std::string dataPath;
  if (splits || (maySplit && rope.size() > maxProtobufBytes)) {
    dataPath = (path + ".data").str();
    for (int number = 1; isProtected(dataPath, options) ||
                         fs::equivalent(dataPath, options.sourceFile);
         ++number)
      dataPath = (path + "." + Twine(number) + ".data").str();
    data = OutputFile::create(dataPath, context);
    if (!data)
      return failure();
    writeData(model, data->getStream(), llvm::sys::path::filename(dataPath),
              options);
    serialize(model, rope = Rope());
  }
  if (rope.size() > maxProtobufBytes)
    return refuse("a single ONNX file cannot hold more than 2 GB");

  for (StringRef piece : rope.getPieces())
    writeBytes(file->getStream(), piece, options);
  if (failed(file->flush()) || (data && failed(data->commit())) ||
      failed(file->commit()))
    return failure();
  return dataPath;
}

} // namespace mlir::nn::onnxio
