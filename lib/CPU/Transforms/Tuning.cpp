//===- Tuning.cpp - The file in which tuned schedules are kept ------------===//

#include "CPU/Transforms/Tuning.h"

#include "CPU/Transforms/Processors.h"
#include "Support/Files.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::cpu {

constexpr StringLiteral tuningHeader = "nn-mlir tuning 1",
                        fieldSeparator = " | ";

std::string getTuningPrefix(TargetAttr target) {
  return (describeInstructions(target) + " " + target.getTune() +
          fieldSeparator)
      .str();
}

static std::string spellTypical(ArrayRef<SymInt> sizes, ProgramOp program) {
  auto spell = [&](const SymInt &size) {
    return size.isConstant() ? std::to_string(size.getConstant())
                             : "~" + std::to_string(program.estimate(size));
  };
  return llvm::join(llvm::map_range(sizes, spell), "x");
}

static void printGeometry(raw_ostream &os, const Geometry &geometry,
                          ProgramOp program) {
  auto spell = [&](ArrayRef<SymInt> sizes) {
    return spellTypical(sizes, program);
  };
  auto printUnless = [&](StringRef name, const SymShape &sizes,
                         const SymShape &usual) {
    if (sizes != usual)
      os << ", " << name << " " << spell(sizes);
  };
  SymShape outputs = geometry.getSizes(&Axis::outputs);
  SymShape ones(outputs.size(), 1), zeros(outputs.size(), 0);
  os << spell(outputs) << ", " << spell(geometry.channels) << " to "
     << spell(geometry.filters);
  printUnless("groups", {geometry.groups}, {1});
  printUnless("inputs", geometry.getSizes(&Axis::inputs), outputs);
  printUnless("window", geometry.getSizes(&Axis::taps), ones);
  printUnless("stride", geometry.getSizes(&Axis::stride), ones);
  printUnless("dilation", geometry.getSizes(&Axis::dilation), ones);
  printUnless("pad", geometry.getSizes(&Axis::pad), zeros);
}

static void printFusedOps(raw_ostream &os, Block &body) {
  for (Operation &op : body.without_terminator()) {
    if (isa<arith::ConstantOp>(op))
      continue;
    os << " " << op.getName().stripDialect();
    if (isa<LoadOp, StoreOp>(op))
      os << "." << getScalarType(op.getOperands().back().getType());
  }
}

static void printConv(raw_ostream &os, ConvOpInterface op, ProgramOp program) {
  printGeometry(os, op.getGeometry(), program);
  os << "; " << (op.getUnsignedInput() ? "unsigned " : "") << op.getInputType();
  if (Value weights = op.getWeightView().buffer)
    os << (isConstant(weights) ? " by constant " : " by ")
       << getScalarType(weights.getType());
  else
    os << " "
       << arith::stringifyAtomicRMWKind(cast<WindowOp>(*op).getCombiner());
  os << " into " << op.getSumType() << "; in:";
  printFusedOps(os, op.getPrologue().front());
}

static void printAttention(raw_ostream &os, AttentionOp op, ProgramOp program) {
  os << spellTypical(op.getSizes(), program) << " over "
     << spellTypical(op.getKeys(), program) << ", " << op.getDepth() << " to "
     << op.getWidth() << "; in:";
  printFusedOps(os, op.getQuery().front());
  os << "; score:";
  printFusedOps(os, op.getScore().front());
}

std::string getTuningKey(KernelOpInterface op, bool allowsWinograd) {
  auto program = op->getParentOfType<ProgramOp>();
  std::string key = getTuningPrefix(program.getTarget());
  llvm::raw_string_ostream os(key);
  os << op->getName().stripDialect() << " ";
  auto conv = dyn_cast<ConvOpInterface>(*op);
  if (conv)
    printConv(os, conv, program);
  else
    printAttention(os, cast<AttentionOp>(*op), program);
  os << "; out:";
  printFusedOps(os, op.getEpilogueBlock());
  auto contraction = dyn_cast<ContractionOp>(*op);
  bool isSpatial = contraction && contraction.getSpatial() > 0;
  // The best direct schedule may lose against Winograd's or Strassen's default.
  if (!allowsWinograd && conv && conv.getWeightView().buffer &&
      (conv.getGeometry().getTaps() > 1 || isSpatial))
    os << "; no winograd";
  return key;
}

Attribute parseSchedule(StringRef text, MLIRContext *context) {
  // MLIR's parser recurses without a limit, and loads any dialect that it
  // meets.
  constexpr size_t longest = 400;
  if (text.size() > longest || !text.starts_with("#cpu.") ||
      !llvm::all_of(text, llvm::isPrint))
    return nullptr;
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  size_t length = 0;
  Attribute schedule = parseAttribute(text, context, nullptr, &length);
  return length == text.size() &&
                 isa_and_present<DirectScheduleAttr, SparseScheduleAttr,
                                 WinogradScheduleAttr, StrassenScheduleAttr,
                                 SlidingScheduleAttr, AttentionScheduleAttr>(
                     schedule)
             ? schedule
             : nullptr;
}

FailureOr<Tuning> readTuning(StringRef path, MLIRContext &context) {
  std::shared_ptr<MappedFile> file = openInput(path, context);
  if (!file)
    return failure();
  context.loadDialect<CPUDialect>();
  auto [header, rest] =
      StringRef(file->getBytes().data(), file->getBytes().size()).split('\n');
  header.consume_front("\xEF\xBB\xBF");
  if (header.rtrim() != tuningHeader)
    return emitError(FileLineColLoc::get(&context, path, 0, 0))
           << "this is not a tuning file, whose first line is '" << tuningHeader
           << "'";
  Tuning tuning;
  unsigned number = 1;
  for (StringRef line : llvm::split(rest, '\n')) {
    auto loc = FileLineColLoc::get(&context, path, ++number, 1);
    line = line.trim();
    if (line.empty())
      continue;
    if (line.count(fieldSeparator) != 2)
      return emitError(loc, "expected 'TARGET | KERNEL | SCHEDULE'");
    auto [key, text] = line.rsplit(fieldSeparator);
    Attribute schedule = parseSchedule(text.trim(), &context);
    if (!schedule)
      return emitError(loc, "expected a whole schedule, such as "
                            "#cpu.direct<...>, at the end of the line");
    tuning[key.str()] = {schedule, loc};
  }
  return tuning;
}

void printTuningEntry(raw_ostream &os, StringRef key, Attribute schedule) {
  os << key << fieldSeparator << schedule << "\n";
}

void printTuning(raw_ostream &os, const Tuning &tuning) {
  os << tuningHeader << "\n";
  for (const auto &[key, entry] : tuning)
    printTuningEntry(os, key, entry.schedule);
}

} // namespace mlir::nn::cpu
