//===- NamedFiles.cpp - Flags of the form [NAME=]FILE ---------------------===//

#include "Driver/NamedFiles.h"

#include "Support/Files.h"
#include "Support/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::nn;

/// The longest name that `value` starts with, before a '='. A name may have a
/// '=' in it too.
static std::optional<size_t> findLeadingName(StringRef value,
                                             ArrayRef<std::string> names) {
  std::optional<size_t> found;
  for (auto [index, name] : llvm::enumerate(names))
    if (value.starts_with(name + "=") &&
        (!found || name.size() > names[*found].size()))
      found = index;
  return found;
}

/// Whether a value that starts with no name is a path, and no misspelt name.
/// Names often have slashes, so those tell nothing.
static bool isPlainPath(StringRef value, FileUse use) {
  if (!value.contains('=') || value.starts_with("./") ||
      value.starts_with("../"))
    return true;
  if (use == FileUse::Input)
    return llvm::sys::fs::exists(value);
  StringRef folder = llvm::sys::path::parent_path(value);
  return folder.contains('=') && llvm::sys::fs::is_directory(folder);
}

Outcome<SmallVector<StringRef>> nn::assignFiles(StringRef flag,
                                                ArrayRef<std::string> values,
                                                ArrayRef<std::string> names,
                                                FileUse use) {
  auto refuse = [&](const Twine &why) { return Refusal("--" + flag + why); };
  SmallVector<StringRef> paths(names.size()), unnamed;
  for (StringRef value : values) {
    std::optional<size_t> index = findLeadingName(value, names);
    StringRef path = index ? value.drop_front(names[*index].size() + 1) : value;
    if (path.empty())
      return refuse(" needs a file");
    if (!index && !isPlainPath(value, use))
      return refuse(" names '" + value.split('=').first + "', but the " +
                    (use == FileUse::Input ? "inputs" : "outputs") + " are " +
                    quoteNames(names) +
                    "; for a path with '=' in it, put the name or './' first");
    if (!index)
      unnamed.push_back(path);
    else if (!std::exchange(paths[*index], path).empty())
      return refuse(" names '" + names[*index] + "' twice");
  }
  for (StringRef path : unnamed) {
    StringRef *place = llvm::find(paths, "");
    if (place == paths.end())
      return refuse(" is given " + Twine(values.size()) +
                    " times, but the model has " + Twine(names.size()) +
                    (names.empty() ? "" : ": " + quoteNames(names)));
    *place = path;
  }
  for (StringRef path : paths)
    if (use == FileUse::Output && !path.empty() &&
        llvm::count(paths, path) > 1 && !OutputFile::isStream(path))
      return refuse(" gives the file '" + path + "' to two outputs");
  return paths;
}
