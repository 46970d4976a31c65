//===- Event.h - Sleeps until another thread has changed something --------===//
//
//   int ticket = prepareToSleep(&event);        isReady = true;
//   if (!isReady)                               wakeAll(&event);
//     sleepOn(&event, ticket);
//
// An event count on a futex. Unlike a condition variable it has no lock, so a
// waker never waits for a sleeper, and `fork` cannot leave it locked.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_RUNTIME_EVENT_H
#define NN_LIB_RUNTIME_EVENT_H

#include "System.h"

#include <stdatomic.h>

/// Odd while a thread may be asleep.
typedef atomic_uint Event;

static inline unsigned prepareToSleep(Event *event) {
  return atomic_fetch_or(event, 1) | 1;
}

/// May return early.
static inline void sleepOn(Event *event, unsigned ticket) {
  syscall(SyscallFutex, event, (long)FutexWaitPrivate, (long)ticket, NULL);
}

/// Makes a system call only if a thread has gone to sleep since the last one.
static inline void wakeAll(Event *event) {
  unsigned seen = atomic_load(event);
  if (seen & 1 && atomic_compare_exchange_strong(event, &seen, seen + 1))
    syscall(SyscallFutex, event, (long)FutexWakePrivate, (long)INT32_MAX);
}

#endif // NN_LIB_RUNTIME_EVENT_H
