//===- Pool.c - The threads of a handle -----------------------------------===//
//
// The caller opens a gate, runs the phase, closes the gate, and waits for the
// workers that came in. It can take all the work itself, so a worker that is
// asleep or has no core delays nothing.
//
//===----------------------------------------------------------------------===//

#include "Pool.h"

#include "Processor.h"

/// The gate's low half counts the workers inside. Its high half counts each
/// opening and closing, so it is odd while the gate is open.
static const uint64_t gateTurn = 1UL << 32;
static uint32_t getTurn(uint64_t gate) { return gate >> 32; }
static uint32_t countInside(uint64_t gate) { return gate; }

static atomic_long *getClaims(const Pool *pool, uint32_t turn) {
  return pool->claims + turn / 2 % ClaimTables * pool->threads * KernelsInPhase;
}

/// Longer than most gaps between phases, and between calls in a loop.
static const int64_t spinNanoseconds = 200000;

/// Spins for a moment. Returns for how long `*start`, at first 0, has been set.
HOT static int64_t spin(atomic_ulong *gate, uint64_t seen, int64_t *start) {
  for (int i = 0; i < 64; ++i) {
    if (atomic_load_explicit(gate, memory_order_relaxed) != seen)
      return 0;
    relax();
  }
  int64_t now = getNanoseconds();
  if (!*start)
    *start = now;
  return now - *start;
}

/// Waits for a phase other than that of `lastTurn`. Returns false to stop.
HOT static bool awaitPhase(Pool *pool, uint32_t lastTurn) {
  for (int64_t start = 0;;) {
    uint64_t gate = atomic_load(&pool->gate);
    if (atomic_load(&pool->isStopping))
      return false;
    if (getTurn(gate) & 1 && getTurn(gate) != lastTurn)
      return true;
    int64_t waited = spin(&pool->gate, gate, &start);
    if (waited > spinNanoseconds) {
      unsigned ticket = prepareToSleep(&pool->opened);
      if (getTurn(atomic_load(&pool->gate)) == getTurn(gate) &&
          !atomic_load(&pool->isStopping))
        sleepOn(&pool->opened, ticket);
      start = 0;
    } else if (waited > spinNanoseconds / 32) {
      // The caller may be waiting for this very core.
      sched_yield();
    }
  }
}

HOT static void *work(void *argument) {
  Worker *self = argument;
  Pool *pool = self->pool;
  for (uint32_t turn = 0; awaitPhase(pool, turn);) {
    turn = getTurn(atomic_fetch_add(&pool->gate, 1));
    if (turn & 1) {
      // Results must not depend on which thread computes them.
      if (getFloatMode() != pool->floatMode)
        setFloatMode(pool->floatMode);
      pool->phase(self - pool->workers, pool->threads, getClaims(pool, turn),
                  self->scratch, pool->frame);
    }
    if (countInside(atomic_fetch_sub(&pool->gate, 1)) == 1)
      wakeAll(&pool->emptied);
  }
  return NULL;
}

HOT void sharePhase(Pool *pool, Phase *phase, void *frame) {
  atomic_long *claims = getClaims(pool, pool->turn += 2);
  if (claims == pool->claims)
    __builtin_memset(claims, 0,
                     ClaimTables * pool->threads * KernelsInPhase *
                         sizeof *claims);
  pool->phase = phase;
  pool->frame = frame;
  pool->floatMode = getFloatMode();
  atomic_fetch_add(&pool->gate, gateTurn);
  wakeAll(&pool->opened);

  phase(0, pool->threads, claims, pool->workers->scratch, frame);

  uint64_t gate = atomic_fetch_add(&pool->gate, gateTurn) + gateTurn;
  for (int64_t start = 0; countInside(gate); gate = atomic_load(&pool->gate)) {
    if (spin(&pool->gate, gate, &start) <= spinNanoseconds)
      continue;
    unsigned ticket = prepareToSleep(&pool->emptied);
    if (countInside(atomic_load(&pool->gate)))
      sleepOn(&pool->emptied, ticket);
  }
}

/// Each thread owns a run of a kernel's batches, and takes them from the front.
/// It then helps others from the back: a worker its next neighbours, and the
/// caller all. An owner's counter is front + (back << 32). `*state` counts the
/// owners that have nothing left, or the batches if there is one thread.
HOT int64_t claimBatch(int64_t thread, int64_t threads, atomic_long *claims,
                       int64_t batches, int64_t *state) {
  if (threads == 1)
    return thread == 0 && *state < batches ? (*state)++ : -1;
  for (int64_t reach = thread == 0 || threads < 4 ? threads : 4; *state < reach;
       ++*state) {
    bool isOwn = *state == 0;
    int64_t owner = thread + *state;
    owner -= owner < threads ? 0 : threads;
    int64_t begin = (uint64_t)(owner * batches) / threads;
    int64_t count = (uint64_t)((owner + 1) * batches) / threads - begin;
    atomic_long *counter = claims + owner * KernelsInPhase;
    // Reading first leaves the cache line with an owner that has finished.
    int64_t taken =
        isOwn ? 0 : atomic_load_explicit(counter, memory_order_relaxed);
    if ((uint32_t)taken + (taken >> 32) >= count)
      continue;
    taken = atomic_fetch_add_explicit(counter, isOwn ? 1 : 1L << 32,
                                      memory_order_relaxed);
    int64_t front = (uint32_t)taken, back = taken >> 32;
    if (front + back < count)
      return begin + (isOwn ? front : count - 1 - back);
  }
  return -1;
}

int countProcessors(void) {
  uint64_t mask[128] = {0};
  int count = 0;
  sched_getaffinity(0, sizeof mask, mask);
  for (int word = 0; word < 128; ++word)
    for (; mask[word]; mask[word] &= mask[word] - 1)
      ++count;
  return count ? count : 1;
}

void startWorkers(Pool *pool) {
  atomic_store(&pool->gate, 0);
  pool->turn = -1;
  pool->threads = 1;
  if (pool->wanted == 1)
    return;
  // The program's signals are not for workers. Those that a thread causes
  // itself are: ILL, TRAP, BUS, FPE, SEGV and SYS.
  static const char faults[] = {4, 5, 7, 8, 11, 31};
  SignalSet blocked, old;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults; ++i)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SignalSetMask, &blocked, &old);
  // Kernels need little stack. With the usual 8 MiB each, the threads of a
  // large machine would use up what `ulimit -v` allows.
  ThreadAttributes attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  for (; pool->threads < pool->wanted; ++pool->threads) {
    Worker *worker = &pool->workers[pool->threads];
    worker->pool = pool;
    if (pthread_create(&worker->thread, &attributes, work, worker) != 0)
      break;
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SignalSetMask, &old, NULL);
}

void stopWorkers(Pool *pool) {
  atomic_store(&pool->isStopping, true);
  wakeAll(&pool->opened);
  for (int64_t thread = 1; thread < pool->threads; ++thread)
    pthread_join(pool->workers[thread].thread, NULL);
}
