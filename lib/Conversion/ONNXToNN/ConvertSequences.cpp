//===- ConvertSequences.cpp - Converts sequences and optionals ------------===//
//
// One whose length is known at compile time becomes a SequenceConstruct or an
// Optional node, from which its readers take the tensors, so that in the end
// nothing uses it:
//
//   s = SplitToSequence(x)            s = SequenceConstruct(x[0:1], x[1:2])
//   y = SequenceAt(s, 1)              y = x[1:2]
//
// A SplitToSequence into a dynamic number of equal parts stays, and its readers
// take their slices from its input.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Converter.h"

#include "Conversion/ONNXToNN/Formulas.h"
#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

using Site = Converter::Site;
using Members = SmallVector<Value>;

static constexpr int64_t maxSequenceLength = 4096;

/// The node that defines `value`, if its operator is one of `kinds`.
static OpaqueOp findDefinition(Value value, ArrayRef<StringRef> kinds) {
  auto op = value ? value.getDefiningOp<OpaqueOp>() : nullptr;
  return op && op.getDomain().empty() && llvm::is_contained(kinds, op.getKind())
             ? op
             : nullptr;
}

bool onnxio::isContainer(Value value) {
  return findDefinition(value, {"SequenceConstruct", "SequenceEmpty",
                                "SplitToSequence", "Optional"});
}

namespace {
/// The result of a SplitToSequence whose `split` is no list.
struct EqualParts {
  Extent getLength() const { return whole.size(axis).ceilDiv(step); }
  Term getPart(Extent position) const {
    Extent start = position * step;
    Term part = whole.take(
        axis, start, step.is(1) ? step : step.min(whole.size(axis) - start));
    return dropsAxis ? part.squeeze(axis) : part;
  }

  Term whole;
  int64_t axis;
  Extent step;
  bool dropsAxis;
};
} // namespace

/// The axis of `split` is in range.
static EqualParts getEqualParts(Expansion &e, const Node &split) {
  Term whole = e.wrap(split.getInput(0)), given = e.wrap(split.getInput(1));
  Extent step = given ? Extent(given) : Extent(1);
  // The specification ignores `keepdims` if there is a `split`. ONNX Runtime
  // does not for a scalar 1, and PyTorch exports `unbind` so.
  return {whole, *resolveAxis(split.getInt("axis", 0), whole.getRank()), step,
          step.is(1) && !split.getInt("keepdims", 1)};
}

/// The node's first input, if it is a SplitToSequence that has stayed.
static std::optional<EqualParts> findEqualParts(Expansion &e) {
  if (OpaqueOp op = findDefinition(e.node.getInput(0), {"SplitToSequence"}))
    return getEqualParts(e, Node::of(op));
  return std::nullopt;
}

/// Empty after a failure.
static Members getMembers(Expansion &e, size_t input) {
  if (OpaqueOp op = findDefinition(e.node.getInput(input),
                                   {"SequenceConstruct", "SequenceEmpty"}))
    return op.getInputs();
  e.fail("the length of its sequence is dynamic");
  return {};
}

static Value makeSequence(Expansion &e, ArrayRef<Value> members) {
  if (int64_t(members.size()) > maxSequenceLength)
    e.fail("its sequence is longer than " + Twine(maxSequenceLength));
  if (!llvm::all_of(members, getRankedType))
    e.fail("the type of an input is not supported");
  if (e.hasFailed())
    return nullptr;
  Node node{"SequenceConstruct", "", e.node.opset, Members(members)};
  return createOpaque(e.builder, e.builder.getLoc(), node,
                      e.builder.getNoneType())
      .getResult(0);
}

/// A constant place in a sequence of `length`, at most `last`. That is also the
/// default. None after a failure.
static std::optional<int64_t> getPosition(Expansion &e, size_t input,
                                          int64_t length, int64_t last) {
  Extent given = e.getExtent("position", input, last);
  if (!given.isStatic())
    e.fail("its position is not constant");
  if (e.hasFailed())
    return std::nullopt;
  int64_t position = given.getStatic() + (given.getStatic() < 0 ? length : 0);
  if (position >= 0 && position <= last)
    return position;
  e.reject("its position is outside of its sequence");
  return std::nullopt;
}

/// Bisects `members`, of which the first has the number `first`.
static Value pickMember(Expansion &e, ArrayRef<Value> members, int64_t first,
                        Extent position) {
  if (members.size() == 1)
    return members[0];
  int64_t half = members.size() / 2;
  Condition isEarly = position < first + half;
  auto pickHalf = [&](bool early) {
    return early ? pickMember(e, members.take_front(half), first, position)
                 : pickMember(e, members.drop_front(half), first + half,
                              position);
  };
  if (!isEarly.getTerm())
    return pickHalf(isEarly.is(true));
  auto choice = IfOp::create(e.builder, members[0].getType(),
                             isEarly.getTerm().getValue());
  OpBuilder::InsertionGuard guard(e.builder);
  for (Region *branch : choice.getRegions()) {
    e.builder.createBlock(branch);
    GiveOp::create(e.builder, pickHalf(branch->getRegionNumber() == 0));
  }
  choice.getResult(0).setType(inferControlFlowTypes(choice)->front());
  return choice.getResult(0);
}

static Value convertAt(Expansion &e) {
  std::optional<EqualParts> parts = findEqualParts(e);
  Members members = parts ? Members() : getMembers(e, 0);
  Extent position = e.getExtent("position", 1, 0);
  Extent length = parts ? parts->getLength() : int64_t(members.size());
  if (e.hasFailed())
    return nullptr;
  e.require((length > 0) & (position >= Extent(0) - length) &
                (position < length),
            "the position in " + e.describe(1) + " is outside of its sequence");
  if (!position.isStatic() && !llvm::all_of(members, [&](Value member) {
        return joinTensorTypes(member.getType(), members[0].getType());
      }))
    e.fail("its position is not constant, and its tensors differ in rank");
  if (e.hasFailed())
    return nullptr;
  position = (position < 0).select(position + length, position);
  return parts ? parts->getPart(position).getValue()
               : pickMember(e, members, 0, position);
}

static Value convertInsert(Expansion &e) {
  Members members = getMembers(e, 0);
  if (auto position = getPosition(e, 2, members.size(), members.size()))
    members.insert(members.begin() + *position, e.node.getInput(1));
  return makeSequence(e, members);
}

static Value convertErase(Expansion &e) {
  Members members = getMembers(e, 0);
  int64_t length = members.size();
  if (auto position = getPosition(e, 1, length, length - 1))
    members.erase(members.begin() + *position);
  return makeSequence(e, members);
}

static Value splitByList(Expansion &e, int64_t axis) {
  Extent total = e[0].size(axis), start = 0;
  Extents parts = e.getExtents("split", 1);
  Condition fits(true);
  Extents starts;
  for (Extent part : parts) {
    fits = fits & (part >= 0) & (part <= total);
    starts.push_back(std::exchange(start, start + part));
  }
  e.require(fits & start.equals(total),
            "the parts do not add up to the size of " + e.describe(0));
  if (e.hasFailed())
    return nullptr;
  Members members;
  for (auto [first, count] : llvm::zip_equal(starts, parts))
    members.push_back(e[0].take(axis, first, count).getValue());
  return makeSequence(e, members);
}

static void convertSplit(Converter &converter, Site site) {
  Expansion &e = site.e;
  if (!getRankedType(e.node.getInput(0)) ||
      (e[1] && !getRankedType(e.node.getInput(1))))
    return (void)e.fail("the type of an input is not supported");
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  if (!axis)
    return;
  if (e[1].getRank() > 0)
    return converter.replace(site, splitByList(e, *axis));
  EqualParts parts = getEqualParts(e, e.node);
  e.require((parts.step > 0) & (parts.step <= maxElements),
            "the size in " + e.describe(1) + " is not positive, or too large");
  if (!parts.step.isStatic() && !e.node.getInt("keepdims", 1))
    e.fail("runtimes disagree on its rank, unless its 'split' is constant");
  Extent length = parts.getLength();
  if (e.hasFailed() || !length.isStatic() ||
      length.getStatic() > maxSequenceLength)
    return;
  Members members;
  for (int64_t i : llvm::seq(length.getStatic()))
    members.push_back(parts.getPart(i).getValue());
  converter.replace(site, makeSequence(e, members));
}

/// Joins parts of size 1 by moving their axis.
static Term joinSlices(Expansion &e, const EqualParts &parts) {
  Term x = parts.whole;
  if (!parts.dropsAxis)
    x = insertAxis(x, parts.axis + 1);
  bool addsAxis = e.node.getInt("new_axis", 0);
  std::optional<int64_t> axis =
      e.getAxis("axis", 0, x.getRank() - 1 + addsAxis);
  e.require(parts.getLength() > 0, e.describe(0) + " is an empty sequence");
  if (!axis)
    return {};
  x = moveAxis(x, parts.axis, *axis);
  return addsAxis ? x : x.mergeAxes(*axis, 2);
}

static Value convertConcat(Expansion &e) {
  if (std::optional<EqualParts> parts = findEqualParts(e);
      parts && parts->step.is(1) && e.node.get("axis"))
    return joinSlices(e, *parts).getValue();
  auto members = llvm::map_to_vector(
      getMembers(e, 0), [&](Value member) { return e.wrap(member); });
  if (members.empty() || !e.node.get("axis"))
    return e.fail("it needs an axis and a tensor").getValue();
  bool addsAxis = e.node.getInt("new_axis", 0);
  int64_t rank = members[0].getRank();
  std::optional<int64_t> axis = e.getAxis("axis", 0, rank + addsAxis);
  if (!axis)
    return nullptr;
  for (Term &member : members)
    if (addsAxis && member.getRank() == rank)
      member = member.reshapeAxes(*axis, 0, 1);
    else if (addsAxis)
      return e.reject("its tensors differ in rank").getValue();
  return e.concat(members, *axis).getValue();
}

void Converter::convertSequenceMap(Site site) {
  auto [op, e] = site;
  Region *body = getSubgraph(site, "body");
  size_t length = getMembers(e, 0).size();
  SmallVector<Members> inputs;
  for (auto [index, input] : llvm::enumerate(e.node.inputs))
    inputs.push_back(getRankedType(input) ? Members(length, input)
                                          : getMembers(e, index));
  if (e.hasFailed())
    return;
  if (body->getNumArguments() != inputs.size() ||
      getGivenValues(*body).size() != op.getNumResults() ||
      llvm::any_of(inputs, [&](auto &input) { return input.size() != length; }))
    return (void)e.fail("its body and its sequences do not fit");
  SmallVector<Members> outputs(op.getNumResults());
  for (size_t i : llvm::seq(length)) {
    if (i > 0 && !mayCopyAgain())
      return (void)e.fail("the copies of its body are past the limit");
    Obstacles found;
    Members given = inlineCopy(
        op, *body,
        llvm::map_to_vector(inputs, [&](auto &input) { return input[i]; }),
        found);
    if (!found.empty() || isBlocked(given))
      return block(op, found);
    for (auto [output, member] : llvm::zip_equal(outputs, given))
      output.push_back(member);
  }
  Members results;
  for (const Members &output : outputs)
    results.push_back(makeSequence(e, output));
  replace(site, results);
}

/// What an optional holds; null if it is empty. A tensor or a sequence counts
/// as an optional that holds it.
static Value getContents(Expansion &e) {
  Value input = e.node.getInput(0);
  if (OpaqueOp optional = findDefinition(input, {"Optional"}))
    return Node::of(optional).getInput(0);
  if (input && !getRankedType(input) && !isContainer(input))
    e.fail("it is not known whether its optional is empty");
  return input;
}

static Value convertHasElement(Expansion &e) {
  auto type = RankedTensorType::get({}, e.builder.getI1Type());
  return e.constant(Tensor::fromInts(type, bool(getContents(e)))).getValue();
}

static Value convertGetElement(Expansion &e) {
  Value contents = getContents(e);
  return contents ? contents : e.reject("its optional is empty").getValue();
}

static Value convertLength(Expansion &e) {
  std::optional<EqualParts> parts = findEqualParts(e);
  return e.scalar(parts ? parts->getLength() : int64_t(getMembers(e, 0).size()))
      .getValue();
}

template <Value (*Convert)(Expansion &)>
static void replaceByResult(Converter &converter, Site site) {
  converter.replace(site, Convert(site.e));
}

template <void (Converter::*Convert)(Site)>
static void callConverter(Converter &converter, Site site) {
  (converter.*Convert)(site);
}

/// For the nodes that the others become.
static void keepSequence(Converter &, Site site) {
  if (!llvm::all_of(site.e.node.inputs, getRankedType))
    site.e.fail("the type of an input is not supported");
}

ArrayRef<StructureRule> onnxio::getStructureRules() {
  constexpr llvm::StringLiteral known = "known length",
                                placed = "known length; constant position";
  static const StructureRule rules[] = {
      {"ConcatFromSequence", replaceByResult<convertConcat>, 1, "axis new_axis",
       "known length, or slices"},
      {"If", callConverter<&Converter::convertIf>, 1,
       "else_branch then_branch"},
      {"Loop", callConverter<&Converter::convertLoop>, 0, "body",
       "constant count if a rank changes, or if it reads a sequence that it "
       "carries"},
      {"Optional", [](Converter &, Site) {}, 0, "type"},
      {"OptionalGetElement", replaceByResult<convertGetElement>},
      {"OptionalHasElement", replaceByResult<convertHasElement>, 0},
      {"Scan", callConverter<&Converter::convertScan>, 0,
       "body directions num_scan_inputs scan_input_axes scan_input_directions "
       "scan_output_axes scan_output_directions",
       "from opset 9 on"},
      {"SequenceAt", replaceByResult<convertAt>, 2},
      {"SequenceConstruct", keepSequence},
      {"SequenceEmpty", keepSequence, 0, "dtype"},
      {"SequenceErase", replaceByResult<convertErase>, 1, "", placed},
      {"SequenceInsert", replaceByResult<convertInsert>, 2, "", placed},
      {"SequenceLength", replaceByResult<convertLength>},
      {"SequenceMap", callConverter<&Converter::convertSequenceMap>, 1, "body",
       known},
      {"SplitToSequence", convertSplit, 1, "axis keepdims"},
  };
  return rules;
}

const StructureRule *onnxio::findStructureRule(const Node &node) {
  for (const StructureRule &rule : getStructureRules())
    if (node.is(rule.kind))
      return &rule;
  return nullptr;
}
