//===- Reader.cpp - From files to a checked model -------------------------===//

#include "Support/MappedFile.h"
#include "Target/ONNX/Model.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

namespace mlir::nn::onnxio {

static Blob view(const std::shared_ptr<MappedFile> &file) {
  return {StringRef(file->getBytes().data(), file->getBytes().size()), file};
}

static constexpr llvm::StringLiteral lfsMagic = "version https://git-lfs";
static constexpr llvm::StringLiteral lfsAdvice =
    "a Git LFS pointer; fetch the real file with `git lfs pull`";

/// What `bytes` are, if they are something that people mistake for a model.
static StringRef identify(StringRef bytes) {
  struct Signature {
    size_t offset;
    StringRef magic, what;
  };
  static const Signature signatures[] = {
      {0, lfsMagic, lfsAdvice},
      {0, "PK\3\4",
       "a zip archive, such as a PyTorch checkpoint; export the model with "
       "torch.onnx.export"},
      {4, "TFL3", "a TFLite model; convert it to ONNX first"},
      {4, "ORTM", "in ONNX Runtime's own format"},
      {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
      {0, "GGUF", "a GGUF file"},
      {8, "{\"", "a safetensors file, which holds weights but no graph"},
      {0, "\x93NUMPY", "a NumPy array"},
      {0, "\x1f\x8b", "compressed with gzip"},
      {0, "ML\xefR", "MLIR bytecode"}};
  for (const Signature &signature : signatures)
    if (bytes.substr(signature.offset).starts_with(signature.magic))
      return signature.what;
  if (bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5)
    return "a Python pickle, such as a PyTorch checkpoint; export the model "
           "with torch.onnx.export";
  auto isText = [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); };
  if (llvm::all_of(bytes.take_front(256), isText))
    return bytes.ltrim().starts_with("<") ? "a web page" : "text";
  return "";
}

static Objection parse(const Blob &file, Model &model) {
  if (file.bytes.empty())
    return Refusal("the file is empty");
  Rope rope;
  Rope::Fault fault = rope.append(file.bytes, model.proto, [&](StringRef data) {
    return rope.keep(model.addBlob({data, file.owner}));
  });
  bool parsed = fault == Rope::Fault::None && rope.size() <= maxProtobufBytes &&
                model.proto.ParseFromString(rope.str());
  if (parsed && model.proto.has_graph()) {
    // Writers put the opsets after the graph.
    if (model.proto.opset_import().empty() && model.proto.ir_version() >= 3)
      return Refusal("the model declares no opset; is the file truncated?");
    return std::nullopt;
  }

  if (StringRef what = identify(file.bytes); !what.empty())
    return Refusal("not an ONNX model: the file is " + what);
  if (fault == Rope::Fault::TooDeep)
    return Refusal("subgraphs are nested deeper than the limit of " +
                   Twine(maxGraphDepth));
  // A model starts with its IR version, which is field 1.
  if (fault == Rope::Fault::Truncated && file.bytes.front() == '\x08')
    return Refusal("the file is truncated: it ends within the model, after " +
                   Twine(file.bytes.size()) + " bytes");
  return Refusal(parsed ? "not an ONNX model, or a truncated one: no graph"
                        : "not an ONNX model, or a damaged one: it is not "
                          "valid protobuf");
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// The bits that an element of each `DataType` takes in raw data; 0 if unknown.
static int getElementBits(int32_t type) {
  static constexpr uint8_t bits[] = {0, 32, 8,  8,  16, 16, 32,  64, 0,
                                     8, 16, 64, 32, 64, 64, 128, 16, 8,
                                     8, 8,  8,  4,  4,  4,  8,   2,  2};
  return type > 0 && size_t(type) < std::size(bits) ? bits[type] : 0;
}

/// The low `width` bytes of each value, which empties the list.
template <typename T>
static std::string takeList(google::protobuf::RepeatedField<T> &list,
                            size_t width) {
  width = std::min(width, sizeof(T));
  std::string bytes(list.size() * width, '\0');
  for (int i = 0; i < list.size(); ++i)
    std::memcpy(&bytes[i * width], &list[i], width);
  google::protobuf::RepeatedField<T>().Swap(&list);
  return bytes;
}

static std::string takeTypedList(pb::TensorProto &tensor) {
  size_t width = llvm::divideCeil(getElementBits(tensor.data_type()), 8);
  switch (tensor.data_type()) {
  case pb::TensorProto::FLOAT:
  case pb::TensorProto::COMPLEX64:
    return takeList(*tensor.mutable_float_data(), width);
  case pb::TensorProto::DOUBLE:
  case pb::TensorProto::COMPLEX128:
    return takeList(*tensor.mutable_double_data(), width);
  case pb::TensorProto::INT64:
    return takeList(*tensor.mutable_int64_data(), width);
  case pb::TensorProto::UINT32:
  case pb::TensorProto::UINT64:
    return takeList(*tensor.mutable_uint64_data(), width);
  default:
    return takeList(*tensor.mutable_int32_data(), width);
  }
}

static std::string getRealPath(const Twine &path) {
  SmallString<128> real;
  return fs::real_path(path, real) ? "" : real.str().str();
}

static bool isInside(StringRef path, StringRef folder) {
  return !folder.empty() && path.consume_front(folder) &&
         (folder.ends_with("/") || path.starts_with("/"));
}

namespace {
/// Gives every tensor its bytes as a blob of the right size.
class TensorLoader {
public:
  TensorLoader(StringRef modelPath, Model &model) : model(model) {
    StringRef parent = paths::parent_path(modelPath);
    folders.push_back(getRealPath(parent.empty() ? "." : parent));
    // A model cache links a model, and its data, to files in another folder.
    if (modelPath != "-")
      folders.push_back(paths::parent_path(getRealPath(modelPath)).str());
  }

  Objection load(pb::TensorProto &tensor);

private:
  Objection loadExternal(pb::TensorProto &tensor, std::optional<int64_t> size);
  Outcome<Blob> openDataFile(StringRef location);

  Model &model;
  SmallVector<std::string, 2> folders;
  llvm::StringMap<Blob> files;
};
} // namespace

Outcome<Blob> TensorLoader::openDataFile(StringRef location) {
  if (auto found = files.find(location); found != files.end())
    return found->second;
  auto refuse = [&](const Twine &why) {
    return Refusal("is stored in '" + location + "', which " + why);
  };
  if (location.empty() || location.contains('\0'))
    return Refusal("is external, but names no data file");
  if (paths::is_absolute(location) ||
      paths::is_absolute(location, paths::Style::windows))
    return refuse("is an absolute path; data must be in the model's folder");
  SmallString<128> relative(location);
  paths::remove_dots(relative, /*remove_dot_dot=*/true);
  if (!relative.empty() && *paths::begin(relative) == "..")
    return refuse("is outside the model's folder");

  std::string path;
  for (const std::string &folder : folders)
    if (path.empty() && !folder.empty())
      path = getRealPath(folder + "/" + relative);
  if (path.empty())
    return refuse("is missing: that data file belongs in '" + folders.front() +
                  "'");
  if (!fs::is_regular_file(path))
    return refuse("is not a regular file");
  if (llvm::none_of(folders,
                    [&](StringRef folder) { return isInside(path, folder); }))
    return refuse("links to a file outside the model's folder");

  auto file = MappedFile::open(path);
  if (!file)
    return refuse("cannot be read: " + file.getError().message());
  Blob blob = view(*file);
  if (blob.bytes.size() < 1024 && blob.bytes.starts_with(lfsMagic))
    return refuse(Twine("is ") + lfsAdvice);
  model.dataFiles.push_back(path);
  return files[location] = blob;
}

Objection TensorLoader::loadExternal(pb::TensorProto &tensor,
                                     std::optional<int64_t> size) {
  StringRef location;
  uint64_t offset = 0, length = 0;
  for (const pb::StringStringEntryProto &entry : tensor.external_data()) {
    if (entry.key() == "location")
      location = entry.value();
    else if ((entry.key() == "offset" || entry.key() == "length") &&
             !llvm::to_integer(entry.value(),
                               entry.key() == "offset" ? offset : length, 10))
      return Refusal("has the impossible " + entry.key() + " '" +
                     entry.value() + "' in its data file");
  }
  Outcome<Blob> file = openDataFile(location);
  if (!file)
    return file.getRefusal();
  uint64_t available = file->bytes.size();
  if (length == 0)
    length = size.value_or(available - std::min(offset, available));
  if (offset > available || length > available - offset)
    return Refusal("needs " + Twine(length) + " bytes at offset " +
                   Twine(offset) + " of '" + location + "', which has only " +
                   Twine(available) + "; is that data file truncated?");
  model.setData(tensor, {file->bytes.substr(offset, length), file->owner});
  model.usesExternalData = true;
  tensor.clear_external_data();
  tensor.clear_data_location();
  return std::nullopt;
}

Objection TensorLoader::load(pb::TensorProto &tensor) {
  std::string shape =
      "[" +
      llvm::join(llvm::map_range(tensor.dims(),
                                 [](int64_t d) { return std::to_string(d); }),
                 ", ") +
      "]";
  // A size of zero must not hide the overflow of the others.
  constexpr int64_t mostElements = int64_t(1) << 40;
  int64_t bound = 1, elements = 1;
  for (int64_t size : tensor.dims()) {
    if (size < 0)
      return Refusal("has a negative size in its shape " + shape);
    bound =
        llvm::checkedMul(bound, std::max<int64_t>(size, 1)).value_or(INT64_MAX);
    if (bound > mostElements)
      return Refusal("has the shape " + shape +
                     ", whose size is past the limit of 2^40 elements");
    elements *= size;
  }
  if (tensor.data_type() <= 0)
    return Refusal("has no element type");
  if (tensor.has_segment())
    return Refusal("is stored in segments, which no runtime reads");

  std::optional<int64_t> size;
  if (int bits = getElementBits(tensor.data_type()))
    size = llvm::divideCeil(elements * bits, 8);
  if (tensor.data_location() == pb::TensorProto::EXTERNAL) {
    if (Objection objection = loadExternal(tensor, size))
      return objection;
  } else if (size &&
             (!tensor.has_raw_data() || model.getData(tensor).bytes.empty())) {
    model.setData(tensor, Blob::own(takeTypedList(tensor)));
  }

  if (size && int64_t(model.getData(tensor).bytes.size()) != *size)
    return Refusal("has a size of " +
                   Twine(model.getData(tensor).bytes.size()) +
                   " bytes, but its shape " + shape + " needs " + Twine(*size));
  if (tensor.data_type() == pb::TensorProto::STRING &&
      tensor.string_data_size() != elements)
    return Refusal("has " + Twine(tensor.string_data_size()) +
                   " strings, but its shape " + shape + " needs " +
                   Twine(elements));
  return std::nullopt;
}

Objection loadTensors(Message &part, StringRef path, Model &model) {
  TensorLoader loader(path, model);
  return forEachTensor(part, [&](pb::TensorProto &tensor) {
    Objection objection = loader.load(tensor);
    if (objection)
      objection->reason.insert(0, tensor.name().empty()
                                      ? "a tensor in an attribute "
                                      : "tensor '" + tensor.name() + "' ");
    return objection;
  });
}

Objection readModel(const std::shared_ptr<MappedFile> &file, StringRef path,
                    Model &model) {
  if (Objection objection = parse(view(file), model))
    return objection;
  return loadTensors(model.proto, path, model);
}

} // namespace mlir::nn::onnxio
