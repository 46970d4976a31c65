//===- Writer.cpp - From a model in memory to files -----------------------===//

#include "Support/Files.h"
#include "Target/ONNX/Model.h"
#include "llvm/Support/FileUtilities.h"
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
  // A Split has a size for each of its outputs.
  if (tensor.data_type() == pb::TensorProto::INT64 && tensor.dims_size() == 1)
    return size > (1 << 16);
  return size > (mayBeShape ? 4096 : 256);
}

namespace {
/// A tensor in the data file.
struct Extent {
  pb::TensorProto *tensor;
  uint64_t offset;
  StringRef bytes;
};
} // namespace

/// Takes the weights out of the model's graph, and gives each a place. Sparse
/// ones stay, since ONNX's checker reads them only from the model.
static std::vector<Extent> takeWeights(Model &model) {
  std::vector<Extent> extents;
  uint64_t end = 0;
  (void)forEachTensor(
      *model.proto.mutable_graph(),
      [&](pb::TensorProto &tensor) {
        StringRef bytes =
            tensor.has_raw_data() ? model.getData(tensor).bytes : "";
        if (!belongsOutside(tensor, bytes.size()))
          return Objection();
        // Runtimes map a large tensor if it starts on a page.
        end = llvm::alignTo(end, bytes.size() >= (1 << 20) ? 4096 : 64);
        extents.push_back({&tensor, end, bytes});
        end += bytes.size();
        tensor.set_data_location(pb::TensorProto::EXTERNAL);
        tensor.clear_raw_data();
        return Objection();
      },
      /*withSparse=*/false);
  return extents;
}

static void setLocation(ArrayRef<Extent> extents, StringRef dataPath) {
  for (const Extent &extent : extents) {
    extent.tensor->clear_external_data();
    for (const auto &[name, value] :
         {std::pair("location", llvm::sys::path::filename(dataPath).str()),
          std::pair("offset", std::to_string(extent.offset)),
          std::pair("length", std::to_string(extent.bytes.size()))}) {
      pb::StringStringEntryProto &entry = *extent.tensor->add_external_data();
      entry.set_key(name);
      entry.set_value(value);
    }
  }
}

static void serialize(const Model &model, Rope &rope) {
  rope.append(rope.keep(model.proto.SerializeAsString()), model.proto,
              [&](StringRef key) { return model.getBlob(key).bytes; });
}

static bool isProtected(StringRef path, const WriteOptions &options) {
  return llvm::any_of(options.protectedFiles, [&](StringRef file) {
    return fs::equivalent(path, file);
  });
}

namespace {
/// Each `write` function gives a finished file that is not yet in place, or
/// null on failure.
class Writer {
public:
  Writer(Model &model, StringRef path, const WriteOptions &options,
         MLIRContext &context)
      : model(model), path(path), options(options), context(context) {}

  FailureOr<std::string> run();

private:
  using File = std::unique_ptr<OutputFile>;

  LogicalResult refuse(const Twine &why) {
    return emitError(UnknownLoc::get(&context))
           << "cannot write '" << path << "': " << why;
  }
  File write(const Rope &rope);
  /// The model, with its weights in the file at `location`.
  File writeGraph(ArrayRef<Extent> extents, StringRef location);
  File writeData(ArrayRef<Extent> extents, StringRef dataPath);
  LogicalResult split(StringRef dataPath);

  Model &model;
  StringRef path;
  const WriteOptions &options;
  MLIRContext &context;
};
} // namespace

Writer::File Writer::write(const Rope &rope) {
  if (rope.size() > maxProtobufBytes) {
    (void)refuse("a single ONNX file cannot hold more than 2 GB");
    return nullptr;
  }
  File file = OutputFile::create(path, context);
  if (!file)
    return nullptr;
  for (StringRef piece : rope.getPieces())
    writeBytes(file->getStream(), piece, options);
  return succeeded(file->finish()) ? std::move(file) : nullptr;
}

Writer::File Writer::writeGraph(ArrayRef<Extent> extents, StringRef location) {
  setLocation(extents, location);
  Rope rope;
  serialize(model, rope);
  return write(rope);
}

Writer::File Writer::writeData(ArrayRef<Extent> extents, StringRef dataPath) {
  File file = OutputFile::create(dataPath, context);
  if (!file)
    return nullptr;
  raw_ostream &os = file->getStream();
  uint64_t end = 0;
  for (const Extent &extent : extents) {
    os.write_zeros(extent.offset - end);
    writeBytes(os, extent.bytes, options);
    end = extent.offset + extent.bytes.size();
  }
  return succeeded(file->finish()) ? std::move(file) : nullptr;
}

LogicalResult Writer::split(StringRef dataPath) {
  std::vector<Extent> extents = takeWeights(model);
  File graph = writeGraph(extents, dataPath);
  File data = graph ? writeData(extents, dataPath) : nullptr;
  if (!data)
    return failure();
  if (!fs::exists(path) || !fs::is_regular_file(dataPath))
    return OutputFile::commitAll({data.get(), graph.get()});

  // No order of two renames would keep the model and its data a pair. So a
  // model that reads a copy of the new data is in place while the data changes.
  // A hard link would be cheaper, but ONNX refuses data that has two names.
  std::string copyPath =
      getUniquePath(llvm::sys::path::parent_path(path), ".data");
  llvm::FileRemover copyRemover(copyPath);
  File copy = writeData(extents, copyPath);
  File interim = copy ? writeGraph(extents, copyPath) : nullptr;
  if (!interim || failed(copy->commit()) || failed(interim->commit()))
    return failure();
  if (succeeded(OutputFile::commitAll({data.get(), graph.get()})))
    return success();
  copyRemover.releaseFile();
  return refuse("it holds the new model, but with its weights in '" + copyPath +
                "'");
}

FailureOr<std::string> Writer::run() {
  if (isProtected(path, options))
    return refuse("it holds the input's weights");
  if (fs::is_directory(path))
    return refuse("it is a folder");
  // Nothing lies beside a pipe or a device.
  bool maySplit = !options.singleFile && !OutputFile::isStream(path);
  if (!maySplit || !model.usesExternalData) {
    Rope rope;
    serialize(model, rope);
    if (!maySplit || rope.size() <= maxProtobufBytes) {
      File file = write(rope);
      if (!file || failed(file->commit()))
        return failure();
      return std::string();
    }
  }

  std::string dataPath = (path + ".data").str();
  for (int number = 1; isProtected(dataPath, options) ||
                       fs::equivalent(dataPath, options.sourceFile);
       ++number)
    dataPath = (path + "." + Twine(number) + ".data").str();
  if (failed(split(dataPath)))
    return failure();
  return dataPath;
}

FailureOr<std::string> writeModel(Model &model, StringRef path,
                                  const WriteOptions &options,
                                  MLIRContext &context) {
  return Writer(model, path, options, context).run();
}

} // namespace mlir::nn::onnxio
