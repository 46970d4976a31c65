//===- ExportNames.cpp - Names, inputs and outputs of a graph -------------===//

#include "Target/ONNX/Exporter.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

void Exporter::collectNames() {
  auto addGraph = [&](Attribute packed) {
    pb::GraphProto graph;
    // Damage is reported when the graph is written.
    (void)encoder.unpack(packed, graph);
    for (const auto *list :
         {&graph.input(), &graph.output(), &graph.value_info()})
      for (const pb::ValueInfoProto &info : *list)
        usedNames.try_emplace(info.name());
  };
  addGraph(function->getAttr(key::graph));
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    usedNames.try_emplace(getString(function.getArgAttr(i, key::valueName)));
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    usedNames.try_emplace(getString(function.getResultAttr(i, key::valueName)));
  function.walk([&](Operation *op) {
    for (StringRef name : {key::name, key::valueName})
      usedNames.try_emplace(getString(op->getAttr(name)));
    for (OpResult result : op->getResults())
      usedNames.try_emplace(getTensorName(result));
    auto opaque = dyn_cast<OpaqueOp>(op);
    if (opaque && op->getNumRegions() > 0 && opaque.getSettings())
      opaque.getSettingsAttr().walk([&](DictionaryAttr entries) {
        if (isGraph(entries))
          addGraph(entries.get(entry::graph));
      });
  });
}

std::string Exporter::makeName(const Twine &base) {
  std::string stem = base.str(), name = stem;
  while (!usedNames.try_emplace(name).second)
    name = stem + "_" + std::to_string(++usedNames[stem]);
  return name;
}

/// What to call a node's new tensors after.
static std::string getStem(Operation *op) {
  if (StringRef name = getString(op->getAttr(key::name)); !name.empty())
    return name.str();
  if (auto loc = op->getLoc()->findInstanceOf<NameLoc>())
    return loc.getName().str();
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque ? opaque.getKind().lower() : "constant";
}

std::string Exporter::getHint(OpResult result) {
  if (!isa<ConstantOp>(result.getOwner()) || result.use_empty())
    return getStem(result.getOwner()) + "_output";
  OpOperand &use = *result.use_begin();
  auto user = dyn_cast<OpaqueOp>(use.getOwner());
  StringRef kind = user ? user.getKind() : "";
  bool isLayer = llvm::is_contained(
      {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization"}, kind);
  const char *roles[] = {"_weight", "_weight", "_bias", "_mean", "_variance"};
  return getStem(use.getOwner()) +
         (isLayer && use.getOperandNumber() < std::size(roles)
              ? roles[use.getOperandNumber()]
              : "_constant");
}

std::string Exporter::define(Value value, StringRef wanted, GraphScope &scope) {
  std::string name = scope.claims.lookup(value);
  if (name.empty() && !wanted.empty())
    name = scope.isVisible(wanted) || scope.claimed.contains(wanted)
               ? makeName(wanted)
               : wanted.str();
  if (name.empty())
    name = makeName(isa<OpResult>(value) ? getHint(cast<OpResult>(value))
                                         : "input");
  scope.defined[name] = value;
  return names[value] = name;
}

void Exporter::claimNames(GraphScope &scope) {
  auto claim = [&](Value value, StringRef name) {
    if (!name.empty() && !scope.isVisible(name) &&
        scope.claimed.insert(name).second && isa<OpResult>(value) &&
        value.getParentBlock() == &scope.block)
      scope.claims.try_emplace(value, name.str());
  };
  for (auto [value, output] : llvm::zip_equal(
           scope.block.getTerminator()->getOperands(), scope.graph.output()))
    claim(value, output.name());
  for (Operation &op : scope.block)
    if (isMarker(&op, marker::keep) && op.getNumOperands() == 1)
      claim(op.getOperand(0), getString(op.getAttr(key::valueName)));
}

/// Makes `name`, which is not defined yet, stand for `value` as well.
void Exporter::giveName(Value value, const std::string &name,
                        GraphScope &scope) {
  pb::NodeProto *node = scope.graph.add_node();
  node->set_op_type("Identity");
  node->add_input(names.lookup(value));
  node->add_output(name);
  scope.defined[name] = value;
  domains.insert("");
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

/// Makes `declared` agree with `type`, keeping the names of sizes that stay
/// dynamic. Returns whether that changed it.
static bool resize(pb::TypeProto &declared, Type type, bool mayLoosen) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked || !declared.has_tensor_type())
    return false;
  const pb::TypeProto::Tensor &tensor = declared.tensor_type();
  if (!tensor.has_shape() || tensor.shape().dim_size() != ranked.getRank())
    return (tensor.has_shape() || ranked.hasStaticShape()) &&
           encodeType(type, declared);
  bool changed = false;
  for (auto [dimension, size] : llvm::zip_equal(
           *declared.mutable_tensor_type()->mutable_shape()->mutable_dim(),
           ranked.getShape())) {
    bool wasStatic = dimension.has_dim_value() && dimension.dim_value() >= 0;
    if (ShapedType::isStatic(size) &&
        !(wasStatic && dimension.dim_value() == size))
      dimension.set_dim_value(size);
    else if (ShapedType::isDynamic(size) && wasStatic && mayLoosen)
      dimension.clear_dim_value();
    else
      continue;
    changed = true;
  }
  return changed;
}

/// Keeps the description of `value` one that ONNX's inference accepts. That may
/// see more in a folded model than in the source: it could not follow the shape
/// arithmetic that is a constant here, and so missed a stale size.
static void updateDescription(pb::ValueInfoProto &info, Value value,
                              bool isResized) {
  if (!info.has_type()) {
    // Inference gives no type to an output that is an initializer.
    if (value.getDefiningOp<ConstantOp>())
      encodeType(value.getType(), *info.mutable_type());
    return;
  }
  Type declared = decodeType(info.type(), value.getContext());
  if (isResized || failed(verifyCompatibleShape(declared, value.getType())))
    resize(*info.mutable_type(), value.getType(), /*mayLoosen=*/false);
}

LogicalResult Exporter::writeInputs(GraphScope &scope) {
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> source;
  source.Swap(scope.graph.mutable_input());
  llvm::StringMap<const pb::ValueInfoProto *> byName;
  for (const pb::ValueInfoProto &info : source)
    byName[info.name()] = &info;

  for (BlockArgument argument : scope.block.getArguments()) {
    int index = argument.getArgNumber();
    StringRef wanted;
    if (!scope.outer)
      wanted = getString(function.getArgAttr(index, key::valueName));
    else if (index < source.size())
      wanted = source[index].name();
    pb::ValueInfoProto &info = *scope.graph.add_input();
    if (const pb::ValueInfoProto *described = byName.lookup(wanted)) {
      info = *described;
      if (!scope.outer && info.has_type())
        isResized |= resize(*info.mutable_type(), argument.getType(), true);
    } else if (!encodeType(argument.getType(), *info.mutable_type())) {
      return function.emitError("ONNX has no input of the type ")
             << argument.getType();
    }
    info.set_name(define(argument, wanted, scope));

    Attribute fallback = scope.outer
                             ? Attribute()
                             : function.getArgAttr(index, key::defaultValue);
    if (!fallback)
      continue;
    pb::TensorProto &initializer = *scope.graph.add_initializer();
    if (failed(check(function, encoder.encodeTensor(fallback, initializer))))
      return failure();
    initializer.set_name(info.name());
  }
  return success();
}

/// Before IR version 4, every initializer is an input too. Those of `source`
/// keep their places.
void Exporter::listInitializersAsInputs(GraphScope &scope,
                                        const pb::GraphProto &source) {
  llvm::StringMap<pb::ValueInfoProto> unlisted;
  for (const pb::TensorProto &tensor : scope.graph.initializer()) {
    pb::TypeProto::Tensor &type =
        *unlisted[tensor.name()].mutable_type()->mutable_tensor_type();
    type.set_elem_type(tensor.data_type());
    type.mutable_shape();
    for (int64_t size : tensor.dims())
      type.mutable_shape()->add_dim()->set_dim_value(size);
  }
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> arguments;
  arguments.Swap(scope.graph.mutable_input());
  for (const pb::ValueInfoProto &argument : arguments)
    unlisted.erase(argument.name());
  auto next = arguments.begin();
  for (const pb::ValueInfoProto &info : source.input()) {
    if (unlisted.erase(info.name()))
      *scope.graph.add_input() = info;
    else if (next != arguments.end() && next->name() == info.name())
      *scope.graph.add_input() = *next++;
  }
  scope.graph.mutable_input()->Add(next, arguments.end());
  for (const pb::TensorProto &tensor : scope.graph.initializer())
    if (auto found = unlisted.find(tensor.name()); found != unlisted.end())
      (*scope.graph.add_input() = found->second).set_name(tensor.name());
}

/// Lists the outputs under the names that they should have.
LogicalResult Exporter::writeOutputs(GraphScope &scope) {
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> source;
  source.Swap(scope.graph.mutable_output());
  llvm::StringMap<const pb::ValueInfoProto *> byName;
  for (const pb::ValueInfoProto &info : source)
    byName[info.name()] = &info;

  for (OpOperand &operand : scope.block.getTerminator()->getOpOperands()) {
    int index = operand.getOperandNumber();
    StringRef wanted;
    if (!scope.outer)
      wanted = getString(function.getResultAttr(index, key::valueName));
    Type type = scope.outer ? operand.get().getType()
                            : function.getResultTypes()[index];
    const pb::ValueInfoProto *described = byName.lookup(wanted);
    if (scope.outer && index < source.size())
      described = &source[index];
    pb::ValueInfoProto &info = *scope.graph.add_output();
    if (described) {
      info = *described;
      updateDescription(info, operand.get(), isResized && !scope.outer);
    } else if (encodeType(type, *info.mutable_type())) {
      info.set_name(wanted.empty() ? makeName("output") : wanted.str());
    } else {
      return function.emitError("ONNX has no output of the type ") << type;
    }
  }
  return success();
}

/// Drops what the graph says about tensors that are gone.
void Exporter::pruneDescriptions(GraphScope &scope) {
  auto &infos = *scope.graph.mutable_value_info();
  infos.erase(llvm::remove_if(infos,
                              [&](const pb::ValueInfoProto &info) {
                                return !scope.isVisible(info.name());
                              }),
              infos.end());
  for (pb::ValueInfoProto &info : infos)
    if (Value value = scope.defined.lookup(info.name()))
      updateDescription(info, value, isResized && !scope.outer);
  auto &notes = *scope.graph.mutable_quantization_annotation();
  notes.erase(llvm::remove_if(notes,
                              [&](const pb::TensorAnnotation &note) {
                                return !scope.isVisible(note.tensor_name());
                              }),
              notes.end());
}

} // namespace mlir::nn::onnxio
