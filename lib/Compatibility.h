//===- Compatibility.h - What LLVM 22 has and 21 lacks --------------------===//
//
// A build against 21 includes this before every source file.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_COMPATIBILITY_H
#define NN_LIB_COMPATIBILITY_H

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace llvm {

template <typename Range, typename T, typename Step = std::plus<>>
T accumulate(Range &&range, T first, Step step = {}) {
  return std::accumulate(adl_begin(range), adl_end(range), first, step);
}

template <typename Range, typename T = detail::ValueOfRange<Range>>
T sum_of(Range &&range, T first = T(0)) {
  return llvm::accumulate(range, first);
}

template <typename Range, typename T = detail::ValueOfRange<Range>>
T product_of(Range &&range, T first = T(1)) {
  return llvm::accumulate(range, first, std::multiplies<>());
}

} // namespace llvm

#endif // NN_LIB_COMPATIBILITY_H
