//===- Codec.cpp - Protobuf messages as MLIR attributes, and back ---------===//

#include "Target/ONNX/Codec.h"

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::onnxio {

using Kind = pb::AttributeProto;

//===----------------------------------------------------------------------===//
// Decoder
//===----------------------------------------------------------------------===//

Attribute Decoder::makeResource(ShapedType type, const Blob &blob,
                                StringRef name) {
  std::string key = llvm::isAlpha(name.empty() ? '0' : name[0]) ? "" : "_";
  for (char c : name.take_back(100))
    key += llvm::isAlnum(c) ? c : '_';
  // MLIR would find a free name too, but in time linear in the clashes.
  if (!resourceNames.insert(key).second)
    resourceNames.insert(key += "_" + std::to_string(resourceNames.size()));
  auto keepAlive = [owner = blob.owner](void *, size_t, size_t) {};
  return DenseResourceElementsAttr::get(
      type, key,
      AsmResourceBlob(ArrayRef(blob.bytes.data(), blob.bytes.size()),
                      Tensor::getElementSize(type.getElementType()),
                      std::move(keepAlive), /*dataIsMutable=*/false));
}

Attribute Decoder::makeBytes(const Blob &blob, StringRef name) {
  if (blob.bytes.empty())
    return {};
  return makeResource(
      RankedTensorType::get(blob.bytes.size(), builder.getI8Type()), blob,
      name);
}

Attribute Decoder::pack(const Message &message, StringRef name) {
  if (message.ByteSizeLong() == 0)
    return {};
  return makeBytes(Blob::own(model.pack(message)), name);
}

Attribute Decoder::preserveTensor(const pb::TensorProto &tensor) {
  pb::TensorProto rest = tensor;
  rest.clear_raw_data();
  NamedAttrList entries;
  entries.set(entry::tensor, pack(rest, "onnx_tensor"));
  if (tensor.has_raw_data())
    if (Attribute data = makeBytes(model.getData(tensor), tensor.name()))
      entries.set(entry::data, data);
  return entries.getDictionary(builder.getContext());
}

Attribute Decoder::decodeTensor(const pb::TensorProto &tensor) {
  Type element = decodeElementType(tensor.data_type(), builder.getContext());
  if (!element || tensor.dims_size() > maxRank)
    return preserveTensor(tensor);
  auto type = RankedTensorType::get(
      ArrayRef(tensor.dims().data(), tensor.dims_size()), element);
  const Blob &blob = model.getData(tensor);
  if (type.getNumElements() > Tensor::maxInlineElements)
    return makeResource(type, blob, tensor.name());
  Tensor small = Tensor::allocate(type);
  llvm::copy(blob.bytes, small.getMutableBytes().begin());
  return small.toDenseAttribute();
}

Attribute Decoder::decodeAttribute(const pb::AttributeProto &attribute) {
  switch (attribute.ref_attr_name().empty() ? attribute.type()
                                            : Kind::UNDEFINED) {
  case Kind::INT:
    return builder.getI64IntegerAttr(attribute.i());
  case Kind::FLOAT:
    return builder.getF32FloatAttr(attribute.f());
  case Kind::STRING:
    return builder.getStringAttr(attribute.s());
  case Kind::INTS:
    return builder.getDenseI64ArrayAttr(
        ArrayRef(attribute.ints().data(), attribute.ints_size()));
  case Kind::FLOATS:
    return builder.getDenseF32ArrayAttr(
        ArrayRef(attribute.floats().data(), attribute.floats_size()));
  case Kind::STRINGS:
    return builder.getStrArrayAttr(
        llvm::to_vector_of<StringRef>(attribute.strings()));
  case Kind::TENSOR:
    if (attribute.has_t())
      return decodeTensor(attribute.t());
    [[fallthrough]];
  default:
    return builder.getDictionaryAttr(builder.getNamedAttr(
        entry::attribute, pack(attribute, "onnx_attribute")));
  }
}

/// The doc string and the fields that are too new to have accessors.
template <typename Proto>
static void copyNotes(const Proto &from, Proto &to) {
  if (from.has_doc_string())
    to.set_doc_string(from.doc_string());
  if (!from.unknown_fields().empty())
    to.mutable_unknown_fields()->MergeFrom(from.unknown_fields());
}

Attribute Decoder::packExtra(const pb::TensorProto &tensor) {
  pb::TensorProto extra;
  copyNotes(tensor, extra);
  return pack(extra, "onnx_extra");
}

Attribute Decoder::packExtra(const pb::NodeProto &node) {
  pb::NodeProto extra;
  copyNotes(node, extra);
  if (node.domain() == "ai.onnx")
    extra.set_domain(node.domain());
  for (const pb::AttributeProto &attribute : node.attribute()) {
    pb::AttributeProto notes;
    copyNotes(attribute, notes);
    pb::TensorProto tensor;
    copyNotes(attribute.t(), tensor);
    if (!attribute.t().name().empty())
      tensor.set_name(attribute.t().name());
    if (attribute.type() == Kind::TENSOR && tensor.ByteSizeLong() != 0)
      *notes.mutable_t() = tensor;
    if (notes.ByteSizeLong() == 0)
      continue;
    notes.set_name(attribute.name());
    *extra.add_attribute() = notes;
  }
  return pack(extra, "onnx_extra");
}

//===----------------------------------------------------------------------===//
// Encoder
//===----------------------------------------------------------------------===//

static Outcome<Blob> getBytes(Attribute value) {
  Outcome<Tensor> tensor = Tensor::fromAttribute(value);
  if (!tensor)
    return tensor.getRefusal();
  if (tensor->isSplat() &&
      *Tensor::getByteSize(tensor->getType()) > maxProtobufBytes)
    return Refusal("it is a splat of more than 2 GB");
  auto whole = std::make_shared<Tensor>(tensor->expandSplat());
  return Blob{StringRef(whole->getBytes().data(), whole->getBytes().size()),
              whole};
}

Objection Encoder::unpack(Attribute packed, Message &message) {
  if (!packed)
    return std::nullopt;
  Outcome<Blob> bytes = getBytes(packed);
  if (!bytes)
    return bytes.getRefusal();
  if (!model.unpack(*bytes, message))
    return Refusal("its stored " + message.GetTypeName() + " is damaged");
  return std::nullopt;
}

Objection Encoder::encodeTensor(Attribute value, pb::TensorProto &tensor) {
  if (auto entries = dyn_cast<DictionaryAttr>(value)) {
    if (Objection objection = unpack(entries.get(entry::tensor), tensor))
      return objection;
    value = entries.get(entry::data);
    if (!value)
      return std::nullopt;
  } else {
    auto elements = dyn_cast<ElementsAttr>(value);
    int32_t code = elements ? encodeElementType(elements.getElementType()) : 0;
    if (!code)
      return Refusal("ONNX has no tensor of its type");
    tensor.set_data_type(code);
    for (int64_t size : elements.getShapedType().getShape())
      tensor.add_dims(size);
  }
  Outcome<Blob> bytes = getBytes(value);
  if (!bytes)
    return bytes.getRefusal();
  model.setData(tensor, *bytes);
  return std::nullopt;
}

Objection Encoder::encodeAttribute(Attribute value,
                                   pb::AttributeProto &attribute) {
  auto entries = dyn_cast<DictionaryAttr>(value);
  auto array = dyn_cast<ArrayAttr>(value);
  auto integer = dyn_cast<IntegerAttr>(value);
  if (integer && integer.getValue().getBitWidth() <= 64) {
    attribute.set_type(Kind::INT);
    attribute.set_i(isa<BoolAttr>(value) ? integer.getValue().getZExtValue()
                                         : integer.getValue().getSExtValue());
  } else if (auto real = dyn_cast<FloatAttr>(value)) {
    attribute.set_type(Kind::FLOAT);
    attribute.set_f(float(real.getValueAsDouble()));
  } else if (auto string = dyn_cast<StringAttr>(value)) {
    attribute.set_type(Kind::STRING);
    attribute.set_s(string.str());
  } else if (auto ints = dyn_cast<DenseI64ArrayAttr>(value)) {
    attribute.set_type(Kind::INTS);
    for (int64_t element : ints.asArrayRef())
      attribute.add_ints(element);
  } else if (auto floats = dyn_cast<DenseF32ArrayAttr>(value)) {
    attribute.set_type(Kind::FLOATS);
    for (float element : floats.asArrayRef())
      attribute.add_floats(element);
  } else if (array && llvm::all_of(array, llvm::IsaPred<StringAttr>)) {
    attribute.set_type(Kind::STRINGS);
    for (StringRef element : array.getAsValueRange<StringAttr>())
      attribute.add_strings(element.str());
  } else if (entries && entries.contains(entry::attribute)) {
    return unpack(entries.get(entry::attribute), attribute);
  } else if (isa<ElementsAttr>(value) ||
             (entries && entries.contains(entry::tensor))) {
    attribute.set_type(Kind::TENSOR);
    return encodeTensor(value, *attribute.mutable_t());
  } else {
    return Refusal("ONNX has no attribute like its '" + attribute.name() + "'");
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Types and metadata
//===----------------------------------------------------------------------===//

Type decodeType(const pb::TypeProto &type, MLIRContext *context) {
  const pb::TypeProto::Tensor &tensor = type.tensor_type();
  Type element = decodeElementType(tensor.elem_type(), context);
  if (!element)
    return NoneType::get(context);
  if (!tensor.has_shape())
    return UnrankedTensorType::get(element);
  Shape shape;
  // Some exporters write -1 for a dynamic size.
  for (const pb::TensorShapeProto::Dimension &size : tensor.shape().dim())
    shape.push_back(size.has_dim_value() && size.dim_value() >= 0
                        ? size.dim_value()
                        : ShapedType::kDynamic);
  return RankedTensorType::get(shape, element);
}

bool encodeType(Type type, pb::TypeProto &encoded) {
  auto tensor = dyn_cast<TensorType>(type);
  int32_t code = tensor ? encodeElementType(tensor.getElementType()) : 0;
  if (!code)
    return false;
  encoded.mutable_tensor_type()->set_elem_type(code);
  if (!tensor.hasRank())
    return true;
  pb::TensorShapeProto *shape = encoded.mutable_tensor_type()->mutable_shape();
  shape->clear_dim();
  for (int64_t size : tensor.getShape()) {
    pb::TensorShapeProto::Dimension *dimension = shape->add_dim();
    if (ShapedType::isStatic(size))
      dimension->set_dim_value(size);
  }
  return true;
}

std::string findModulePath(const pb::NodeProto &node) {
  // `metadata_props` is newer than the oldest libonnx that we build with.
  constexpr int metadataField = 9;
  const auto &fields = node.unknown_fields();
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField &field = fields.field(i);
    pb::StringStringEntryProto item;
    if (field.number() != metadataField ||
        field.type() != google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED ||
        !item.ParseFromString(field.length_delimited()) ||
        item.key() != "pkg.torch.onnx.name_scopes")
      continue;
    // A Python list such as ['', 'stem', 'stem.bn', 'batch_norm_1'], which ends
    // with the module and the call within it.
    SmallVector<StringRef> scopes;
    StringRef(item.value()).trim("[]").split(scopes, ", ");
    if (scopes.size() >= 2)
      return scopes[scopes.size() - 2].trim("'\"").str();
  }
  return "";
}

} // namespace mlir::nn::onnxio
