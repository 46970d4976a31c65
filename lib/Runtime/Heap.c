//===- Heap.c - The memory of a handle ------------------------------------===//
//
// A tensor gets a block whose size is a power of two, and a released block
// waits for the next tensor of its size. So a call like an earlier one asks the
// system for nothing, and no sequence of calls makes the heap grow without end.
//
//===----------------------------------------------------------------------===//

#include "Heap.h"

#include "System.h"

/// Its data follows it.
struct Block {
  _Alignas(64) Block *next;
  /// What points to it in the list of those in use.
  Block **link;
  /// With this header.
  int64_t bytes;
  /// Where it goes when it is released, or null if back to the system.
  Block **spare;
};

enum { HugePage = 2 << 20, LargestPage = 64 << 10 };

static int64_t roundUp(int64_t value, int64_t unit) {
  return (value + unit - 1) & -unit;
}

/// Linux grants more than it has, and ends the process that then uses it.
static bool exceedsMachine(int64_t bytes) {
  SystemInfo machine;
  return bytes >= 1 << 24 && sysinfo(&machine) == 0 &&
         (uint64_t)bytes / machine.unit > machine.totalRam + machine.totalSwap;
}

static int64_t getGuardedBytes(int64_t bytes) {
  return roundUp(bytes, LargestPage) + LargestPage;
}

/// Floats that are read before they are written will be NaN.
static void *mapGuarded(int64_t bytes) {
  int64_t mapped = getGuardedBytes(bytes);
  char *start =
      mmap(NULL, mapped, ProtectReadWrite, MapPrivateAnonymous, -1, 0);
  if ((intptr_t)start == -1)
    return NULL;
  char *guard = start + mapped - LargestPage;
  mprotect(guard, LargestPage, ProtectNone);
  return __builtin_memset(guard - bytes, 0xff, bytes);
}

static Block *createBlock(Heap *heap, int64_t bytes) {
  void *start = NULL;
  bool isHuge = bytes % HugePage == 0;
  if (exceedsMachine(heap->bytes + bytes))
    return NULL;
  if (heap->hasGuards)
    start = mapGuarded(bytes);
  else if (posix_memalign(&start, isHuge ? HugePage : 64, bytes) != 0)
    return NULL;
  if (!start)
    return NULL;
  // It is only a hint, so it may fail.
  if (isHuge)
    madvise(start, bytes, MadviseHugePage);
  heap->bytes += bytes;
  *(Block *)start = (Block){.bytes = bytes};
  return start;
}

static void destroyBlocks(Heap *heap, Block **list) {
  for (Block *block; (block = *list);) {
    *list = block->next;
    heap->bytes -= block->bytes;
    int64_t mapped = getGuardedBytes(block->bytes);
    if (heap->hasGuards)
      munmap((char *)block + block->bytes + LargestPage - mapped, mapped);
    else
      free(block);
  }
}

static void destroySpareBlocks(Heap *heap) {
  for (size_t i = 0; i < sizeof heap->spare / sizeof(Block *); ++i)
    destroyBlocks(heap, &heap->spare[i]);
}

/// The last resort: a block with no room to spare, in place of all spare ones.
static Block *createTightBlock(Heap *heap, int64_t bytes) {
  destroySpareBlocks(heap);
  return createBlock(heap, roundUp(bytes, 64));
}

HOT void *allocateTensor(Heap *heap, int64_t bytes) {
  if ((uint64_t)bytes > maxTensorBytes)
    return NULL;
  bytes += sizeof(Block);
  int power = 64 - __builtin_clzl(bytes - 1);
  Block **spare = &heap->spare[power], *block = *spare;
  if (block)
    *spare = block->next;
  else if (!heap->hasGuards && (block = createBlock(heap, 1L << power)))
    block->spare = spare;
  else if (!(block = createTightBlock(heap, bytes)))
    return NULL;
  block->link = &heap->used;
  block->next = heap->used;
  if (block->next)
    block->next->link = &block->next;
  heap->used = block;
  return block + 1;
}

HOT void releaseTensor(Heap *heap, void *data) {
  Block *block = (Block *)data - 1;
  *block->link = block->next;
  if (block->next)
    block->next->link = block->link;
  block->next = block->spare ? *block->spare : NULL;
  if (block->spare)
    *block->spare = block;
  else
    destroyBlocks(heap, &block);
}

void releaseTensorsExcept(Heap *heap, const struct RuntimeTensor *kept,
                          int64_t count) {
  for (Block *block = heap->used, *next; block; block = next) {
    next = block->next;
    bool isKept = false;
    for (int64_t i = 0; i < count; ++i)
      isKept |=
          (uintptr_t)kept[i].data - (uintptr_t)block < (uint64_t)block->bytes;
    if (!isKept)
      releaseTensor(heap, block + 1);
  }
}

void *reserveArena(Heap *heap, int64_t bytes) {
  if ((uint64_t)bytes > maxTensorBytes)
    return NULL;
  bytes += sizeof(Block);
  if (heap->arena && heap->arena->bytes >= bytes && !heap->hasGuards)
    return heap->arena + 1;
  destroyBlocks(heap, &heap->arena);
  if (!heap->hasGuards)
    heap->arena = createBlock(
        heap, roundUp(bytes, bytes > HugePage / 8 ? HugePage : 4096));
  if (!heap->arena)
    heap->arena = createTightBlock(heap, bytes);
  return heap->arena ? heap->arena + 1 : NULL;
}

void clearHeap(Heap *heap) {
  destroyBlocks(heap, &heap->used);
  destroyBlocks(heap, &heap->arena);
  destroySpareBlocks(heap);
}
