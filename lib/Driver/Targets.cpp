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
  std::map<int, StringRef> byLevel;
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
    if (auto [other, isNew] = byLevel.try_emplace(level, name); !isNew)
      return emitToolError(context)
             << "in --cpu, '" << other->second << "' and '" << name
             << "' have the same instructions";
  }
  std::vector<std::string> names;
  for (auto [level, name] : llvm::reverse(byLevel))
    names.push_back(name.str());
  if (!runsHere)
    return names;
  FailureOr<cpu::TargetAttr> host = cpu::getTarget("", "", &context);
  if (failed(host))
    return failure();
  // If none runs, the lowest gives the error.
  auto best = byLevel.upper_bound(cpu::getX86Level(*host));
  return std::vector{(best == byLevel.begin() ? best : --best)->second.str()};
}
