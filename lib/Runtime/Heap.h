//===- Heap.h - The memory of a handle ------------------------------------===//

#ifndef NN_LIB_RUNTIME_HEAP_H
#define NN_LIB_RUNTIME_HEAP_H

#include "Interface.h"

#include <stdbool.h>

/// No tensor is larger.
static const int64_t maxTensorBytes = 1L << 40;

typedef struct Block Block;

/// All zeros is an empty heap. Memory is aligned to 64 bytes, and a function
/// returns null if there is too little.
typedef struct {
  /// The tensors in use, and the spare blocks of each power of two.
  Block *used, *spare[42];
  Block *arena;
  /// The size of all blocks.
  int64_t bytes;
  /// Each block ends at a page that cannot be touched, and none is used twice.
  bool hasGuards;
} Heap;

void *allocateTensor(Heap *heap, int64_t bytes);
void releaseTensor(Heap *heap, void *data);
/// Releases each tensor that none of `kept` points into.
void releaseTensorsExcept(Heap *heap, const struct RuntimeTensor *kept,
                          int64_t count);

/// The one block that grows to the largest request. Its contents do not last.
void *reserveArena(Heap *heap, int64_t bytes);

void clearHeap(Heap *heap);

#endif // NN_LIB_RUNTIME_HEAP_H
