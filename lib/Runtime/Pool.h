//===- Pool.h - The threads of a handle -----------------------------------===//

#ifndef NN_LIB_RUNTIME_POOL_H
#define NN_LIB_RUNTIME_POOL_H

#include "Event.h"

#include <stdbool.h>

enum { MaxThreads = 1024, KernelsInPhase = 16 };
/// Phases take turns at this many tables of counters. Clearing all at once
/// overlaps the cache misses.
enum { ClaimTables = 16 };

/// The kernels between two barriers.
typedef void Phase(int64_t thread, int64_t threads, atomic_long *claims,
                   void *scratch, void *frame);

typedef struct {
  struct Pool *pool;
  Thread thread;
  void *scratch;
} Worker;

typedef struct Pool {
  /// What changes with each phase shares one cache line.
  _Alignas(128) atomic_ulong gate;
  Phase *phase;
  void *frame;
  uint64_t floatMode;
  Event opened, emptied;
  atomic_bool isStopping;

  /// The caller is the first of the `threads` that run, and of the `wanted`.
  _Alignas(128) int64_t threads;
  int64_t wanted;
  Worker *workers;
  /// Each table has a row of `KernelsInPhase` counters for each thread.
  atomic_long *claims;

  /// The caller's note of the gate's turn when it was last open.
  _Alignas(128) uint32_t turn;
} Pool;

/// How many processors this thread may run on.
int countProcessors(void);

/// Starts as many workers as the system allows. In a child of `fork`, this
/// replaces those that stayed with the parent.
void startWorkers(Pool *pool);
void stopWorkers(Pool *pool);

/// Runs `phase` on the caller, and on each worker that comes in time.
void sharePhase(Pool *pool, Phase *phase, void *frame);

/// The next of a kernel's batches for `thread`, or -1. `claims` is the kernel's
/// counter in the first row, and `*state` starts at 0.
int64_t claimBatch(int64_t thread, int64_t threads, atomic_long *claims,
                   int64_t batches, int64_t *state) __asm__("nn.claim");

#endif // NN_LIB_RUNTIME_POOL_H
