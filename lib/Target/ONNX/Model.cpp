//===- Model.cpp - An ONNX model whose weights stay where they are --------===//

#include "Target/ONNX/Model.h"

#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Translate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

#include <cstring>

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

namespace mlir::nn::onnxio {

Blob Blob::own(std::string bytes) {
  auto owner = std::make_shared<std::string>(std::move(bytes));
  return {*owner, owner};
}

std::string Model::addBlob(Blob blob) {
  blobs.push_back(std::move(blob));
  return std::to_string(blobs.size() - 1);
}

const Blob &Model::getBlob(StringRef key) const {
  static const Blob nothing;
  size_t index = 0;
  return key.getAsInteger(10, index) ? nothing : blobs[index];
}

std::string Model::pack(const Message &part) const {
  Rope rope;
  rope.append(rope.keep(part.SerializeAsString()), part,
              [&](StringRef key) { return getBlob(key).bytes; });
  return rope.str();
}

bool Model::unpack(const Blob &bytes, Message &part) {
  Rope rope;
  Rope::Fault fault = rope.append(bytes.bytes, part, [&](StringRef data) {
    return rope.keep(addBlob({data, bytes.owner}));
  });
  return fault == Rope::Fault::None && part.ParseFromString(rope.str());
}

//===----------------------------------------------------------------------===//
// ModelHandle
//===----------------------------------------------------------------------===//

ModelHandle::ModelHandle() : model(std::make_shared<Model>()) {}

Objection ModelHandle::read(const std::shared_ptr<MappedFile> &file,
                            StringRef path) {
  return readModel(file, path, *model);
}

FailureOr<std::string> ModelHandle::write(StringRef path,
                                          const WriteOptions &options,
                                          MLIRContext &context) {
  return writeModel(*model, path, options, context);
}

Outcome<OwningOpRef<ModuleOp>>
ModelHandle::importToIR(MLIRContext *context,
                        const OnnxImportOptions &options) const {
  return importModel(*model, context, options);
}

LogicalResult ModelHandle::exportFromIR(ModuleOp module) {
  return exportModel(module, *model);
}

ArrayRef<std::string> ModelHandle::getDataFiles() const {
  return model->dataFiles;
}

int64_t ModelHandle::getNumNodes() const {
  return model->proto.graph().node_size();
}

/// Calls `visit` on `graph`, and on all graphs inside it.
static void visitGraphs(const pb::GraphProto &graph,
                        function_ref<void(const pb::GraphProto &)> visit) {
  visit(graph);
  for (const pb::NodeProto &node : graph.node())
    forEachSubgraph(
        node, [&](const pb::GraphProto &inner) { visitGraphs(inner, visit); });
}

llvm::StringMap<Type>
ModelHandle::getDeclaredTypes(MLIRContext *context) const {
  llvm::StringMap<Type> types;
  visitGraphs(model->proto.graph(), [&](const pb::GraphProto &graph) {
    for (const auto *list :
         {&graph.input(), &graph.value_info(), &graph.output()})
      for (const pb::ValueInfoProto &info : *list)
        types[info.name()] = decodeType(info.type(), context);
  });
  return types;
}

void ModelHandle::forEachOperator(function_ref<void(StringRef)> visit) const {
  auto visitNodes = [&](const pb::GraphProto &graph) {
    for (const pb::NodeProto &node : graph.node())
      visit(node.op_type());
  };
  visitGraphs(model->proto.graph(), visitNodes);
  for (const pb::FunctionProto &function : model->proto.functions()) {
    pb::GraphProto body;
    *body.mutable_node() = function.node();
    visitGraphs(body, visitNodes);
  }
}

//===----------------------------------------------------------------------===//
// Rope
//===----------------------------------------------------------------------===//

namespace {
/// One field of protobuf's wire format.
struct Field {
  enum WireType { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };
  uint64_t number, wireType;
  StringRef tag, payload;
};
} // namespace

static Rope::Fault takeVarint(StringRef &wire, uint64_t &value) {
  constexpr size_t longestVarint = 10;
  unsigned length = 0;
  const char *error = nullptr;
  StringRef window = wire.take_front(longestVarint);
  value = llvm::decodeULEB128(window.bytes_begin(), &length, window.bytes_end(),
                              &error);
  if (error)
    return wire.size() < longestVarint ? Rope::Fault::Truncated
                                       : Rope::Fault::Malformed;
  wire = wire.drop_front(length);
  return Rope::Fault::None;
}

static Rope::Fault takeField(StringRef &wire, Field &field) {
  StringRef start = wire;
  uint64_t tag = 0, length = 0;
  Rope::Fault fault = takeVarint(wire, tag);
  if (fault != Rope::Fault::None)
    return fault;
  field = {tag >> 3, tag & 7, start.drop_back(wire.size()), ""};
  if (field.number == 0 || tag > UINT32_MAX)
    return Rope::Fault::Malformed;
  if (field.wireType == Field::Varint)
    return takeVarint(wire, length);
  if (field.wireType == Field::Bytes)
    fault = takeVarint(wire, length);
  else if (field.wireType == Field::Fixed64 || field.wireType == Field::Fixed32)
    length = field.wireType == Field::Fixed64 ? 8 : 4;
  else
    return Rope::Fault::Malformed;
  if (fault == Rope::Fault::None && length > wire.size())
    return Rope::Fault::Truncated;
  field.payload = wire.take_front(length);
  wire = wire.substr(length);
  return fault;
}

static std::string encodeVarint(uint64_t value) {
  uint8_t bytes[10];
  return {bytes, bytes + llvm::encodeULEB128(value, bytes)};
}

/// The type of `field` if it is a message in which tensors can be.
static const Descriptor *getTensorHolder(const FieldDescriptor *field) {
  const Descriptor *type = field ? field->message_type() : nullptr;
  bool holdsNone = type == pb::ValueInfoProto::descriptor() ||
                   type == pb::StringStringEntryProto::descriptor();
  return holdsNone ? nullptr : type;
}

StringRef Rope::keep(std::string bytes) {
  return kept.emplace_back(std::move(bytes));
}

void Rope::push(StringRef piece) {
  pieces.push_back(piece);
  total += piece.size();
}

Rope::Fault Rope::append(StringRef wire, const Message &prototype,
                         function_ref<StringRef(StringRef)> replace) {
  return append(wire, prototype.GetDescriptor(), replace, 0);
}

Rope::Fault Rope::append(StringRef wire, const Descriptor *type,
                         function_ref<StringRef(StringRef)> replace,
                         int depth) {
  // The innermost graph still has nodes, attributes and tensors below it.
  if (depth > 3 * maxGraphDepth + 6 ||
      (type == pb::GraphProto::descriptor() && depth > 3 * maxGraphDepth + 1))
    return Fault::TooDeep;
  const char *copied = wire.begin();
  while (!wire.empty()) {
    Field field;
    if (Fault fault = takeField(wire, field); fault != Fault::None)
      return depth == 0 ? fault : Fault::Malformed;
    if (field.wireType != Field::Bytes)
      continue;
    bool isData = type == pb::TensorProto::descriptor() &&
                  field.number == pb::TensorProto::kRawDataFieldNumber;
    const Descriptor *holder =
        getTensorHolder(type->FindFieldByNumber(field.number));
    if (!isData && !holder)
      continue;

    // The length comes first, but is known last.
    push(StringRef(copied, field.tag.end() - copied));
    copied = wire.begin();
    size_t lengthSlot = pieces.size();
    int64_t start = total;
    pieces.emplace_back();
    if (isData)
      push(replace(field.payload));
    else if (Fault fault = append(field.payload, holder, replace, depth + 1);
             fault != Fault::None)
      return fault;
    pieces[lengthSlot] = keep(encodeVarint(total - start));
    total += pieces[lengthSlot].size();
  }
  push(StringRef(copied, wire.end() - copied));
  return Fault::None;
}

std::string Rope::str() const { return llvm::join(pieces, ""); }

Objection forEachTensor(Message &message,
                        function_ref<Objection(pb::TensorProto &)> visit,
                        bool withSparse) {
  if (message.GetDescriptor() == pb::TensorProto::descriptor())
    return visit(static_cast<pb::TensorProto &>(message));
  const auto *reflection = message.GetReflection();
  std::vector<const FieldDescriptor *> fields;
  reflection->ListFields(message, &fields);
  for (const FieldDescriptor *field : fields) {
    const Descriptor *holder = getTensorHolder(field);
    if (!holder ||
        (!withSparse && holder == pb::SparseTensorProto::descriptor()))
      continue;
    bool repeated = field->is_repeated();
    int count = repeated ? reflection->FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) {
      Message *part =
          repeated ? reflection->MutableRepeatedMessage(&message, field, i)
                   : reflection->MutableMessage(&message, field);
      if (Objection objection = forEachTensor(*part, visit, withSparse))
        return objection;
    }
  }
  return std::nullopt;
}

} // namespace mlir::nn::onnxio
