//===- System.h - The parts of Linux's C library that the runtime uses ----===//
//
// They are declared here so that building for both architectures needs the
// headers of neither. An opaque type is at least as large as any libc's.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_RUNTIME_SYSTEM_H
#define NN_LIB_RUNTIME_SYSTEM_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/// Marks what runs many times in a call. The compiler makes quick work of the
/// other functions, since it generates their code anew for every model.
#define HOT __attribute__((hot))

typedef struct {
  uint64_t opaque[64];
} JumpBuffer;
typedef struct {
  uint64_t opaque[16];
} SignalSet, ThreadAttributes;
typedef struct {
  int64_t seconds, nanoseconds;
} TimeSpec;
typedef struct {
  uint64_t uptime, loads[3], totalRam, freeRam, sharedRam, bufferRam, totalSwap,
      freeSwap, processes, totalHigh, freeHigh;
  uint32_t unit, reserved[65];
} SystemInfo;
typedef uintptr_t Thread;

enum {
  ClockMonotonic = 1,
  FutexWaitPrivate = 128,
  FutexWakePrivate = 129,
  MadviseHugePage = 14,
  MapPrivateAnonymous = 0x22,
  ProtectNone = 0,
  ProtectReadWrite = 3,
  SignalSetMask = 2,
#ifdef __x86_64__
  SyscallFutex = 202,
#else
  SyscallFutex = 98,
#endif
};

int posix_memalign(void **, size_t alignment, size_t);
void free(void *);
void *mmap(void *, size_t, int protection, int flags, int file, long offset);
int mprotect(void *, size_t, int protection);
int munmap(void *, size_t);
int madvise(void *, size_t, int advice);
int sysinfo(SystemInfo *);

char *getenv(const char *);
int getpid(void);
int clock_gettime(int clock, TimeSpec *);
long syscall(long number, ...);
int vsnprintf(char *, size_t, const char *format, va_list);
__attribute__((returns_twice)) int _setjmp(JumpBuffer *);
_Noreturn void _longjmp(JumpBuffer *, int);

int sched_getaffinity(int process, size_t, uint64_t *mask);
int sched_yield(void);
int sigfillset(SignalSet *);
int sigdelset(SignalSet *, int);
int pthread_sigmask(int how, const SignalSet *, SignalSet *old);
int pthread_attr_init(ThreadAttributes *);
int pthread_attr_setstacksize(ThreadAttributes *, size_t);
int pthread_attr_destroy(ThreadAttributes *);
int pthread_create(Thread *, const ThreadAttributes *, void *(*)(void *),
                   void *);
int pthread_join(Thread, void **);

static inline int64_t getNanoseconds(void) {
  TimeSpec now;
  clock_gettime(ClockMonotonic, &now);
  return now.seconds * 1000000000 + now.nanoseconds;
}

#endif // NN_LIB_RUNTIME_SYSTEM_H
