//===- Targets.cpp - Reads a list of processors ---------------------------===//

#include "Driver/Targets.h"

#include "CPU/Transforms/Processors.h"
#include "Driver/Tool.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;

FailureOr<std::vector<std::string>> nn::splitProcessors(StringRef list,
                                                        StringRef triple,
                                                        bool runsHere,
                                                        MLIRContext &context) {
  if (!list.contains(','))
    return std::vector{list.str()};
  // By level, number of extensions, and those. The fastest comes first.
  using Rank = std::tuple<int, size_t, StringRef>;
  std::map<Rank, std::pair<StringRef, cpu::TargetAttr>, std::greater<>> ranked;
  for (StringRef name : llvm::split(list, ',')) {
    if (name.empty())
      return emitToolError(context) << "--cpu=" << list << " has an empty name";
    FailureOr<cpu::TargetAttr> target = cpu::getTarget(name, triple, &context);
    if (failed(target))
      return failure();
    int level = cpu::getX86Level(*target);
    if (level == 0)
      return emitToolError(context) << "--cpu takes a list only for x86-64, "
                                       "which '"
                                    << name << "' is not";
    StringRef extensions = target->getExtensions();
    Rank rank(level, extensions.count(',') + !extensions.empty(), extensions);
    if (auto [other, isNew] = ranked.try_emplace(rank, name, *target); !isNew)
      return emitToolError(context)
             << "in --cpu, '" << other->second.first << "' and '" << name
             << "' have the same instructions";
  }
  std::vector<std::string> names;
  for (auto [name, target] : llvm::make_second_range(ranked)) {
    if (runsHere && cpu::runsOnHost(target))
      return std::vector{name.str()};
    names.push_back(name.str());
  }
  // If none runs, the lowest gives the error.
  return runsHere ? std::vector{names.back()} : names;
}
