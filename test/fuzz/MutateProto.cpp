//===- MutateProto.cpp - Changes one field of an ONNX model ---------------===//
//
// Changing bytes nearly always breaks a length prefix, so it seldom gets past
// the reader.
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cstring>
#include <map>
#include <onnx/onnx_pb.h>
#include <set>

using namespace mlir;
using namespace mlir::nn::fuzz;

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

namespace {
class ProtoMutator {
public:
  ProtoMutator(onnx::ModelProto &model, Dice &dice) : dice(dice) {
    collect(model);
  }
  void mutate();

private:
  /// One value of a field. `index` is -1 if the field is not a list.
  struct Slot {
    Message *owner;
    const Field *field;
    int index;
  };

  void collect(Message &message);
  void setValue(const Slot &slot);
  void addValue(Message &owner);
  void reshape(onnx::TensorProto &tensor);
  std::string changeString(const Field *field, std::string old);

  Dice &dice;
  std::vector<Slot> slots;
  std::vector<std::string> tensorNames{""};
  std::vector<onnx::TensorProto *> tensors;
};
} // namespace

/// Operators, attribute names and modes, from all the models seen so far.
static std::map<const Field *, std::set<std::string>> vocabulary;

static std::string getString(const Message &owner, const Field *field,
                             int index) {
  const auto *access = owner.GetReflection();
  return index < 0 ? access->GetString(owner, field)
                   : access->GetRepeatedString(owner, field, index);
}

static Message *getMessage(Message &owner, const Field *field, int index) {
  const auto *access = owner.GetReflection();
  return index < 0 ? access->MutableMessage(&owner, field)
                   : access->MutableRepeatedMessage(&owner, field, index);
}

static bool namesTensor(const Field *field) {
  const auto *owner = field->containing_type();
  return field->name() == "input" || field->name() == "output" ||
         (field->name() == "name" &&
          (owner == onnx::TensorProto::descriptor() ||
           owner == onnx::ValueInfoProto::descriptor()));
}

void ProtoMutator::collect(Message &message) {
  if (message.GetDescriptor() == onnx::TensorProto::descriptor())
    tensors.push_back(static_cast<onnx::TensorProto *>(&message));
  std::vector<const Field *> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const Field *field : fields) {
    int end = field->is_repeated()
                  ? message.GetReflection()->FieldSize(message, field)
                  : 0;
    for (int index = field->is_repeated() ? 0 : -1; index < end; ++index) {
      slots.push_back({&message, field, index});
      if (field->cpp_type() == Field::CPPTYPE_MESSAGE)
        collect(*getMessage(message, field, index));
      if (field->cpp_type() != Field::CPPTYPE_STRING)
        continue;
      std::string text = getString(message, field, index);
      if (namesTensor(field))
        tensorNames.push_back(text);
      else if (text.size() < 32 && vocabulary[field].size() < 300)
        vocabulary[field].insert(text);
    }
  }
}

std::string ProtoMutator::changeString(const Field *field, std::string old) {
  if (field->name() == "raw_data" && old.size() >= 8 && !dice.oneIn(8)) {
    char *place = &old[dice.below(old.size() / 8) * 8];
    int64_t integer = dice.changeInteger(*place);
    float real = dice.pickFloat();
    if (dice.oneIn(2))
      std::memcpy(place, &integer, sizeof(integer));
    else
      std::memcpy(place, &real, sizeof(real));
    return old;
  }
  if (namesTensor(field) && !dice.oneIn(16))
    return dice.pick(tensorNames);
  if (!vocabulary[field].empty() && !dice.oneIn(16))
    return dice.pick(vocabulary[field]);
  size_t size = old.size();
  old.resize(size + 8);
  old.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(old.data()), size,
                              old.size()));
  return old;
}

void ProtoMutator::setValue(const Slot &slot) {
  auto [owner, field, index] = slot;
  const auto *access = owner->GetReflection();
#define GET(Kind)                                                              \
  (index < 0 ? access->Get##Kind(*owner, field)                                \
             : access->GetRepeated##Kind(*owner, field, index))
#define SET(Kind, value)                                                       \
  (index < 0 ? access->Set##Kind(owner, field, value)                          \
             : access->SetRepeated##Kind(owner, field, index, value))
  switch (field->cpp_type()) {
  case Field::CPPTYPE_INT32:
    return SET(Int32,
               dice.oneIn(2) ? dice.below(28) : dice.changeInteger(GET(Int32)));
  case Field::CPPTYPE_INT64:
    return SET(Int64, dice.changeInteger(GET(Int64)));
  case Field::CPPTYPE_UINT64:
    return SET(UInt64, dice.changeInteger(GET(UInt64)));
  case Field::CPPTYPE_FLOAT:
    return SET(Float, dice.pickFloat());
  case Field::CPPTYPE_DOUBLE:
    return SET(Double, dice.pickFloat());
  case Field::CPPTYPE_ENUM:
    return SET(Enum, field->enum_type()->value(
                         dice.below(field->enum_type()->value_count())));
  case Field::CPPTYPE_STRING:
    return SET(String, changeString(field, GET(String)));
  default:
    return addValue(*getMessage(*owner, field, index));
  }
#undef GET
#undef SET
}

/// Sets any field of `owner`, or lengthens it if it is a list.
void ProtoMutator::addValue(Message &owner) {
  const auto *type = owner.GetDescriptor();
  const auto *access = owner.GetReflection();
  const Field *field = type->field(dice.below(type->field_count()));
  if (!field->is_repeated())
    return setValue({&owner, field, -1});
  int index = access->FieldSize(owner, field);
  switch (field->cpp_type()) {
  case Field::CPPTYPE_INT64:
    access->AddInt64(&owner, field, 1);
    break;
  case Field::CPPTYPE_FLOAT:
    access->AddFloat(&owner, field, 1);
    break;
  case Field::CPPTYPE_STRING:
    access->AddString(&owner, field, "");
    break;
  case Field::CPPTYPE_MESSAGE: {
    // A copy of another such message is nearly right already.
    auto peers = llvm::filter_to_vector(slots, [&](const Slot &slot) {
      return slot.field->message_type() == field->message_type();
    });
    Message *added = owner.GetReflection()
                         ->GetMessageFactory()
                         ->GetPrototype(field->message_type())
                         ->New();
    if (!peers.empty()) {
      Slot peer = dice.pick(peers);
      added->CopyFrom(*getMessage(*peer.owner, peer.field, peer.index));
    }
    access->AddAllocatedMessage(&owner, field, added);
    break;
  }
  default:
    return;
  }
  setValue({&owner, field, index});
}

/// Gives a tensor another shape or type, and data of the right length.
void ProtoMutator::reshape(onnx::TensorProto &tensor) {
  constexpr std::pair<int, int> widths[] = {{1, 4}, {2, 1},  {6, 4},  {7, 8},
                                            {9, 1}, {10, 2}, {11, 8}, {16, 2}};
  const auto *known = llvm::find_if(
      widths, [&](auto entry) { return entry.first == tensor.data_type(); });
  auto [type, width] =
      known == std::end(widths) || dice.oneIn(4) ? dice.pick(widths) : *known;
  auto &dims = *tensor.mutable_dims();
  if (dims.empty() || dice.oneIn(4))
    dims.Add(1);
  else if (dice.oneIn(4))
    dims.erase(dims.begin() + dice.below(dims.size()));
  else
    dims[dice.below(dims.size())] = dice.below(7);
  uint64_t length = width;
  for (int64_t size : dims)
    length *= size;
  if (length > 4096)
    return;
  tensor.set_data_type(type);
  tensor.clear_float_data();
  tensor.clear_int64_data();
  tensor.mutable_raw_data()->resize(length);
}

void ProtoMutator::mutate() {
  if (slots.empty())
    return;
  if (!tensors.empty() && dice.oneIn(8))
    return reshape(*dice.pick(tensors));
  auto [owner, field, index] = dice.pick(slots);
  const auto *access = owner->GetReflection();
  if (!dice.oneIn(6))
    return setValue({owner, field, index});
  if (index < 0)
    return access->ClearField(owner, field);
  access->SwapElements(owner, field, index,
                       access->FieldSize(*owner, field) - 1);
  if (!dice.oneIn(4))
    access->RemoveLast(owner, field);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  google::protobuf::LogSilencer silencer;
  Dice dice(seed);
  // In an arena, a part that is replaced stays valid for the slots in it.
  google::protobuf::Arena arena;
  auto &model =
      *google::protobuf::Arena::CreateMessage<onnx::ModelProto>(&arena);
  if (dice.oneIn(10) || !model.ParseFromArray(data, size))
    return finishMutation("", data, size, maxSize);
  do
    ProtoMutator(model, dice).mutate();
  while (dice.oneIn(3));
  return finishMutation(model.SerializeAsString(), data, size, maxSize);
}
