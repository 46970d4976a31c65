//===- RewriteFunctions.cpp - Changes a model's own functions -------------===//
//
// A function has no types, and its weights are often arguments:
//
//   y = local.Block(x, w, gamma, ...)            y = local.Block(x)
//   Block(a, w, gamma, ...) => (c) {       ->    Block(a) => (c) {
//     b = Conv(a, w)                               ...  // two Constant nodes
//     c = BatchNormalization(b, gamma, ...) }      c = Conv(a, w', bias) }
//
// So each body is imported as a model of its own, with the types that hold for
// all of its calls. If there is only one call, the body also sees the constants
// that this passes. A body that does not change is not written anew.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Node.h"
#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Translate.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

#include <google/protobuf/unknown_field_set.h>

namespace mlir::nn::onnxio {

/// On a constant in a body: the argument that it stands for.
static constexpr llvm::StringLiteral boundArgument = "onnx.argument";

/// Calls `visit` on `nodes`, and on the nodes of their subgraphs.
static void
visitNodesWithin(const google::protobuf::RepeatedPtrField<pb::NodeProto> &nodes,
                 function_ref<void(const pb::NodeProto &)> visit) {
  for (const pb::NodeProto &node : nodes) {
    visit(node);
    forEachSubgraph(node, [&](const pb::GraphProto &graph) {
      visitNodesWithin(graph.node(), visit);
    });
  }
}

/// The most exact type that values of both types have.
static Type joinArgumentTypes(Type lhs, Type rhs) {
  auto left = dyn_cast<TensorType>(lhs), right = dyn_cast<TensorType>(rhs);
  if (!left || !right || left.getElementType() != right.getElementType())
    return NoneType::get(lhs.getContext());
  if (!left.hasRank() || !right.hasRank() || left.getRank() != right.getRank())
    return UnrankedTensorType::get(left.getElementType());
  Shape shape(left.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, right.getShape()))
    size = size == other ? size : ShapedType::kDynamic;
  return left.clone(shape);
}

namespace {
struct FunctionBody {
  func::FuncOp getFunction() { return *module->getOps<func::FuncOp>().begin(); }

  const pb::FunctionProto *proto = nullptr;
  /// The function's place in the model.
  int index = 0;
  /// How many calls the model has, and those among them that are IR so far.
  size_t numCalls = 0;
  SmallVector<OpaqueOp> calls;
  /// Empty once the body is imported.
  std::string whySkipped =
      "it is in a function that is unused, or is called from one that stays";
  OwningOpRef<ModuleOp> module;
  llvm::BitVector boundArguments;
  bool isChanged = false;
  FunctionBody *caller = nullptr;
};

class FunctionBodies {
public:
  FunctionBodies(const Model &source, MLIRContext *context);

  /// Rewrites each function once all of its calls are IR.
  void rewriteAll(ModuleOp main, const FunctionRewriter &rewriter);
  LogicalResult writeAll(Model &target);

private:
  FunctionBody *find(StringRef domain, StringRef name) {
    auto found = bodies.find({domain, name});
    return found == bodies.end() ? nullptr : &found->second;
  }
  void noteCalls(ModuleOp module, FunctionBody *caller);
  Objection import(FunctionBody &body);

  const Model &source;
  MLIRContext *context;
  std::map<std::pair<StringRef, StringRef>, FunctionBody> bodies;
  /// The functions whose calls are all known. Callers come first.
  std::vector<FunctionBody *> ready;
};
} // namespace

FunctionBodies::FunctionBodies(const Model &source, MLIRContext *context)
    : source(source), context(context) {
  for (auto [index, function] : llvm::enumerate(source.proto.functions())) {
    FunctionBody &body = bodies[{function.domain(), function.name()}];
    // A call more than there is keeps the function from becoming ready.
    if (body.proto) {
      ++body.numCalls;
      body.whySkipped = "it is in a function that has overloads";
    }
    body.proto = &function;
    body.index = int(index);
  }
  auto count = [&](const pb::NodeProto &node) {
    if (FunctionBody *callee = find(node.domain(), node.op_type()))
      ++callee->numCalls;
  };
  visitNodesWithin(source.proto.graph().node(), count);
  for (const pb::FunctionProto &function : source.proto.functions())
    visitNodesWithin(function.node(), count);
}

void FunctionBodies::noteCalls(ModuleOp module, FunctionBody *caller) {
  module.walk([&](OpaqueOp op) {
    FunctionBody *callee = find(op.getDomain(), op.getKind());
    if (!callee)
      return;
    callee->calls.push_back(op);
    callee->caller = caller;
    if (callee->calls.size() == callee->numCalls)
      ready.push_back(callee);
  });
}

Objection FunctionBodies::import(FunctionBody &body) {
  const pb::FunctionProto &function = *body.proto;
  // A runtime may use a kernel of its own in place of such a function.
  if (llvm::is_contained({"", "ai.onnx", "com.microsoft"}, function.domain()) ||
      source.proto.training_info_size() > 0)
    return Refusal("it is in a function that defines a standard operator, or "
                   "that training may call");
  bool hasReference = false;
  visitNodesWithin(function.node(), [&](const pb::NodeProto &node) {
    for (const pb::AttributeProto &attribute : node.attribute())
      hasReference |= !attribute.ref_attr_name().empty();
  });
  if (hasReference)
    return Refusal("it is in a function whose calls set its attributes");
  SmallVector<Type> types(body.calls.front()->getOperandTypes());
  for (OpaqueOp call : body.calls) {
    if (call->hasAttr(key::absent) ||
        int(call->getNumOperands()) != function.input_size())
      return Refusal("it is in a function whose calls leave out inputs");
    for (auto [type, own] : llvm::zip_equal(types, call->getOperandTypes()))
      type = joinArgumentTypes(type, own);
  }

  Model model;
  pb::FunctionProto copy;
  if (!model.unpack(Blob::own(source.pack(function)), copy))
    return Refusal("it is in a function that is too large");
  model.proto.set_ir_version(std::max<int64_t>(source.proto.ir_version(), 4));
  *model.proto.mutable_opset_import() = function.opset_import();
  pb::GraphProto &graph = *model.proto.mutable_graph();
  graph.mutable_node()->Swap(copy.mutable_node());
  for (auto [name, type] : llvm::zip_equal(function.input(), types)) {
    pb::ValueInfoProto &input = *graph.add_input();
    input.set_name(name);
    encodeType(type, *input.mutable_type());
  }
  for (const std::string &name : function.output())
    graph.add_output()->set_name(name);
  Outcome<OwningOpRef<ModuleOp>> module = importModel(model, context, {});
  if (!module)
    return Refusal("it is in a function that cannot be read: " +
                   module.getRefusal().reason);
  body.module = std::move(*module);
  return std::nullopt;
}

/// If there is one call, puts its constant arguments into the body. Large ones
/// that the caller also reads elsewhere would be copied by a fold.
static void bindArguments(FunctionBody &body) {
  constexpr int64_t fewElements = 1 << 10;
  func::FuncOp function = body.getFunction();
  body.boundArguments.resize(function.getNumArguments());
  if (body.calls.size() != 1)
    return;
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    auto given = body.calls[0]->getOperand(index).getDefiningOp<ConstantOp>();
    if (!given || argument.use_empty() ||
        given.getType() != argument.getType() ||
        (!given->hasOneUse() && given.getType().getNumElements() > fewElements))
      continue;
    auto constant =
        ConstantOp::create(builder, argument.getLoc(), given.getValue());
    constant->setAttr(boundArgument, builder.getI32IntegerAttr(int32_t(index)));
    argument.replaceAllUsesWith(constant);
    body.boundArguments.set(index);
  }
}

/// The reverse. The arguments that were folded away leave the call too.
static void unbindArguments(FunctionBody &body) {
  func::FuncOp function = body.getFunction();
  llvm::BitVector dropped = body.boundArguments;
  function.walk([&](ConstantOp constant) {
    auto index = constant->getAttrOfType<IntegerAttr>(boundArgument);
    if (!index || constant->use_empty())
      return;
    constant.replaceAllUsesWith(function.getArgument(index.getInt()));
    constant.erase();
    dropped.reset(index.getInt());
  });
  if (!body.isChanged || dropped.none() ||
      failed(function.eraseArguments(dropped)))
    return;
  body.calls[0]->eraseOperands(dropped);
  if (body.caller)
    body.caller->isChanged = true;
}

void FunctionBodies::rewriteAll(ModuleOp main,
                                const FunctionRewriter &rewriter) {
  noteCalls(main, nullptr);
  for (size_t next = 0; next < ready.size(); ++next) {
    FunctionBody &body = *ready[next];
    if (Objection objection = import(body)) {
      body.whySkipped = objection->reason;
      continue;
    }
    bindArguments(body);
    body.isChanged = rewriter.rewrite(*body.module);
    noteCalls(*body.module, &body);
  }
  for (FunctionBody *body : llvm::reverse(ready))
    if (body->module)
      unbindArguments(*body);

  for (const pb::FunctionProto &function : source.proto.functions())
    if (FunctionBody *body = find(function.domain(), function.name());
        !body->module)
      visitNodesWithin(function.node(), [&](const pb::NodeProto &node) {
        rewriter.skip(node.op_type(),
                      node.name().empty() && node.output_size() > 0
                          ? node.output(0)
                          : node.name(),
                      body->whySkipped);
      });
}

/// Gives `function` the inputs and the nodes of `graph`. A function has no
/// initializers, so those become nodes.
static void replaceBody(pb::FunctionProto &function, pb::GraphProto &graph) {
  function.clear_input();
  for (const pb::ValueInfoProto &input : graph.input())
    function.add_input(input.name());
  function.clear_node();
  for (pb::TensorProto &tensor : *graph.mutable_initializer()) {
    pb::NodeProto &node = *function.add_node();
    node.set_op_type("Constant");
    node.add_output(tensor.name());
    pb::AttributeProto &value = *node.add_attribute();
    value.set_name("value");
    value.set_type(pb::AttributeProto::TENSOR);
    value.mutable_t()->Swap(&tensor);
  }
  function.mutable_node()->MergeFrom(graph.node());
  // A new tensor may have the name of an old one. The field, `value_info`, is
  // newer than the oldest libonnx that we build with.
  constexpr int valueInfoField = 12;
  function.mutable_unknown_fields()->DeleteByNumber(valueInfoField);
  if (const auto *field =
          pb::FunctionProto::descriptor()->FindFieldByNumber(valueInfoField))
    pb::FunctionProto::GetReflection()->ClearField(&function, field);
}

LogicalResult FunctionBodies::writeAll(Model &target) {
  for (FunctionBody *body : ready) {
    if (!body->isChanged)
      continue;
    Model model;
    if (failed(verify(*body->module)) ||
        failed(exportModel(*body->module, model)))
      return failure();
    pb::GraphProto &graph = *model.proto.mutable_graph();
    (void)forEachTensor(graph, [&](pb::TensorProto &tensor) {
      if (tensor.has_raw_data())
        target.setData(tensor, model.getData(tensor));
      return Objection();
    });
    replaceBody(*target.proto.mutable_functions(body->index), graph);
  }
  return success();
}

LogicalResult ModelHandle::exportFromIR(ModuleOp module,
                                        const ModelHandle &source,
                                        const FunctionRewriter &rewriter) {
  FunctionBodies bodies(*source.model, module.getContext());
  bodies.rewriteAll(module, rewriter);
  return success(succeeded(exportFromIR(module)) &&
                 succeeded(bodies.writeAll(*model)));
}

Outcome<ModelHandle> ModelHandle::withFunctionsInlined(StringRef path) const {
  ModelHandle copy;
  *copy.model = *model;
  if (Objection objection = inlineFunctions(*copy.model, path))
    return *objection;
  return copy;
}

} // namespace mlir::nn::onnxio
