//===- PrintReport.cpp - Prints nn-fold's report as text or JSON ----------===//

#include "Driver/Fold/Report.h"

#include "Support/Text.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using llvm::formatv;
namespace json = llvm::json;

namespace mlir::nn::onnxio {

using Kind = FoldReport::Leftover::Kind;

namespace {
struct LeftoverNames {
  Kind kind;
  llvm::StringLiteral key, heading;
};
} // namespace

/// In the order of `Kind`.
static constexpr LeftoverNames leftoverNames[] = {
    {Kind::BatchNorm, "batch_norm", "Batch norms that stay"},
    {Kind::MulAdd, "mul_add", "Mul and Add pairs that stay"},
    {Kind::Branches, "branches", "Sums of branches that stay"},
    {Kind::Scale, "scale", "Scales that stay"},
    {Kind::Rearrangement, "rearrangement", "Rearrangements that stay"}};

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

/// Fills lines with `items`, separated by commas.
static void printList(raw_ostream &os, ArrayRef<std::string> items,
                      size_t indent) {
  constexpr size_t width = 100;
  size_t column = 0;
  for (auto [index, item] : llvm::enumerate(items)) {
    if (column > 0 && column + item.size() + 2 > width) {
      os << "\n";
      column = 0;
    }
    size_t lead = column == 0 ? indent : 1;
    os.indent(lead) << escapeText(item)
                    << (index + 1 < items.size() ? "," : "\n");
    column += lead + item.size() + 1;
  }
}

static bool hasChanged(const Report &report) {
  return !report.applied.empty() || report.isSimplified ||
         llvm::any_of(report.operators, [](const auto &entry) {
           return entry.second.before != entry.second.after;
         });
}

static void printTable(raw_ostream &os, const Report &report) {
  auto printRow = [&](StringRef name, auto before, auto after) {
    os << formatv("{0,-22} {1,7} {2,7}\n", escapeText(name), before, after);
  };
  printRow("Operator", "Before", "After");
  Report::Counts total, others;
  for (const auto &[name, counts] : report.operators) {
    total.before += counts.before;
    total.after += counts.after;
    if (counts.before != counts.after || name == "Conv" ||
        name == "BatchNormalization")
      printRow(name, counts.before, counts.after);
    else
      others.before += counts.before;
  }
  if (others.before > 0)
    printRow("Others", others.before, others.before);
  printRow("Total", total.before, total.after);
}

static void printLeftovers(raw_ostream &os, const Report &report, Kind kind,
                           StringRef heading) {
  llvm::MapVector<StringRef, SmallVector<const Report::Leftover *>> groups;
  size_t count = 0;
  for (const Report::Leftover &leftover : report.leftovers) {
    if (leftover.kind == kind) {
      groups[leftover.generalReason].push_back(&leftover);
      ++count;
    }
  }
  if (count > 0)
    os << "\n" << heading << " (" << count << "):\n";
  for (const auto &[general, members] : groups) {
    bool isUniform = llvm::all_equal(llvm::map_range(
        members, [](const Report::Leftover *one) { return one->reason; }));
    os << "  " << members.size() << " x "
       << escapeText(isUniform ? StringRef(members[0]->reason) : general)
       << "\n";
    printList(
        os,
        llvm::map_to_vector(
            members, [](const Report::Leftover *one) { return one->name; }),
        6);
  }
}

static std::string formatShape(ArrayRef<int64_t> shape) {
  return llvm::join(
      llvm::map_range(shape, [](int64_t size) { return std::to_string(size); }),
      "x");
}

static void printVerdict(raw_ostream &os, const Verdict &verdict) {
  os << "\n";
  if (verdict.numCompared == 0 && verdict.isAccurate())
    os << "Not verified: nothing could be compared.\n";
  else if (verdict.missedAllChanges && verdict.isAccurate())
    os << "Not verified: nothing that changed could be compared.\n";
  else
    os << formatv("{0}: the largest error is {1:e1} (limit {2:e1}), in {3}; "
                  "tensors compared: {4}.\n",
                  !verdict.isAccurate()       ? "Verification failed"
                  : verdict.unchecked.empty() ? "Verified"
                                              : "Partly verified",
                  verdict.largestError, verdict.tolerance,
                  escapeText(verdict.worstTensor), verdict.numCompared);
  for (const auto &[name, shape] : verdict.chosenShapes)
    os << "  Chose the sizes " << escapeText(name) << "=" << formatShape(shape)
       << "\n";
  if (verdict.numProbed > 0)
    os << "  Tensors drawn from a batch norm's statistics: "
       << verdict.numProbed << "\n";
  if (!verdict.steppedOver.empty()) {
    os << "  Could not evaluate these, so compared their inputs and made up "
          "their results:\n";
    printList(
        os,
        llvm::map_to_vector(
            verdict.steppedOver,
            [](const auto &entry) {
              return formatv("{0} ({1})", entry.first, entry.second).str();
            }),
        6);
  }
  constexpr size_t mostShown = 10;
  for (StringRef what : ArrayRef(verdict.unchecked).take_front(mostShown))
    os << "  Could not check " << escapeText(what) << "\n";
  if (verdict.unchecked.size() > mostShown)
    os << "  Could not check " << verdict.unchecked.size() - mostShown
       << " more, which --report=json lists\n";
}

/// Whoever quantizes the output must not miss this, so it comes first.
static std::optional<std::string> warnOfQuantization(const Report &report) {
  if (report.changedSharedValues == 0)
    return std::nullopt;
  return formatv("Some folds ({0}) rescaled a value that several nodes read. "
                 "That can harm int8 accuracy: if you quantize next, use "
                 "--for-quantization.",
                 report.changedSharedValues)
      .str();
}

static std::vector<std::string> listHints(const Report &report) {
  std::vector<std::string> hints;
  if (report.foldsIfFrozen > 0)
    hints.push_back(formatv(
        "Some initializers are also inputs, so a caller could override them. "
        "If none does, --freeze-initializers allows more folds ({0}).",
        report.foldsIfFrozen));
  if (report.keptIdioms > 0)
    hints.push_back(formatv("Spelled-out norms and GELUs ({0}) keep their "
                            "constants, since runtimes fuse only whole ones.",
                            report.keptIdioms));
  return hints;
}

void Report::printText(raw_ostream &os) const {
  if (std::optional<std::string> warning = warnOfQuantization(*this))
    os << *warning << "\n\n";
  if (hasChanged(*this))
    printTable(os, *this);
  if (applied.empty()) {
    os << (isSimplified ? "\nThe model was simplified, but no fold applies."
           : hasChanged(*this)
               ? "\nNothing was folded; only shape arithmetic was "
                 "evaluated."
               : "Nothing changed: no fold applies.")
       << " Exporters often fold adjacent batch norms already.\n";
  } else {
    os << "\nFolds:";
    printList(os,
              llvm::map_to_vector(applied,
                                  [](const auto &entry) {
                                    return formatv("{0} {1}",
                                                   getFoldName(entry.first),
                                                   entry.second)
                                        .str();
                                  }),
              1);
  }
  for (const LeftoverNames &names : leftoverNames)
    printLeftovers(os, *this, names.kind, names.heading);
  for (const std::string &hint : listHints(*this))
    os << "\n" << hint << "\n";
  if (verdict)
    printVerdict(os, *verdict);
  if (!writtenFiles.empty())
    os << "\nWrote " << escapeText(llvm::join(writtenFiles, " and ")) << "\n";
  else if (!verdict || verdict->hasPassed())
    os << "\nWrote nothing, since there is no -o\n";
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

/// JSON cannot hold bytes that are not UTF-8.
static std::string toUtf8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

/// Prints JSON `text` with escapes for U+007F to U+009F. These are control
/// characters too, though JSON allows them as they are.
static void printEscapedJson(raw_ostream &os, StringRef text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\xc2' && uint8_t(text[i + 1]) < 0xa0)
      os << "\\u00" << llvm::toHex(text.substr(++i, 1));
    else if (text[i] == '\x7f')
      os << "\\u007F";
    else
      os << text[i];
  }
}

static json::Array toJson(ArrayRef<std::string> texts) {
  return json::Array(llvm::map_range(texts, toUtf8));
}

static json::Object toJson(const Verdict &verdict) {
  json::Object shapes, steppedOver;
  for (const auto &[name, shape] : verdict.chosenShapes)
    shapes[toUtf8(name)] = json::Array(shape);
  for (const auto &[kind, count] : verdict.steppedOver)
    steppedOver[toUtf8(kind)] = count;
  bool hasError =
      verdict.numCompared > 0 && std::isfinite(verdict.largestError);
  return json::Object{{"passed", verdict.hasPassed()},
                      {"complete", verdict.unchecked.empty()},
                      {"compared", verdict.numCompared},
                      {"largest_error", hasError
                                            ? json::Value(verdict.largestError)
                                            : json::Value(nullptr)},
                      {"largest_error_in", toUtf8(verdict.worstTensor)},
                      {"tolerance", verdict.tolerance},
                      {"chosen_shapes", std::move(shapes)},
                      {"probed", verdict.numProbed},
                      {"not_evaluated", std::move(steppedOver)},
                      {"unchecked", toJson(verdict.unchecked)}};
}

void Report::printJson(raw_ostream &os) const {
  json::Object before, after, folds;
  for (const auto &[name, counts] : operators) {
    before[toUtf8(name)] = counts.before;
    after[toUtf8(name)] = counts.after;
  }
  for (auto [fold, count] : applied)
    folds[getFoldName(fold)] = count;
  json::Array staying;
  for (const Leftover &leftover : leftovers)
    staying.push_back(
        json::Object{{"kind", leftoverNames[size_t(leftover.kind)].key},
                     {"name", toUtf8(leftover.name)},
                     {"node", toUtf8(leftover.nodeName)},
                     {"reason", toUtf8(leftover.reason)}});
  std::vector<std::string> hints = listHints(*this);
  if (std::optional<std::string> warning = warnOfQuantization(*this))
    hints.insert(hints.begin(), *warning);
  json::Value whole =
      json::Object{{"changed", hasChanged(*this)},
                   {"before", std::move(before)},
                   {"after", std::move(after)},
                   {"folds", std::move(folds)},
                   {"leftovers", std::move(staying)},
                   {"hints", toJson(hints)},
                   {"verification", verdict ? json::Value(toJson(*verdict))
                                            : json::Value(nullptr)},
                   {"files", toJson(writtenFiles)}};
  printEscapedJson(os, formatv("{0:2}\n", whole).str());
}

} // namespace mlir::nn::onnxio
