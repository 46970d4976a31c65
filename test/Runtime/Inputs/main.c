// Drives the runtime around model.c, as a service would. Link it with
// --wrap=posix_memalign and --wrap=pthread_create.

#define _GNU_SOURCE
#undef NDEBUG
#include "Interface.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct RuntimeTensor Tensor;
void *create(int) __asm__("nn.api.create");
void destroy(void *) __asm__("nn.api.destroy");
int call(void *, const Tensor *, Tensor *) __asm__("nn.api.call");
const char *getError(void *) __asm__("nn.api.error");

enum { Steps = 40, Longest = 3000 };

static atomic_long allocations, allocationsLeft = -1, threadsLeft = -1;
static atomic_bool isDone;

int __real_posix_memalign(void **, size_t, size_t);
int __wrap_posix_memalign(void **start, size_t alignment, size_t bytes) {
  ++allocations;
  if (allocationsLeft == 0)
    return ENOMEM;
  allocationsLeft -= allocationsLeft > 0;
  return __real_posix_memalign(start, alignment, bytes);
}

typedef void *Routine(void *);
int __real_pthread_create(pthread_t *, void *, Routine *, void *);
int __wrap_pthread_create(pthread_t *thread, void *attributes, Routine *routine,
                          void *argument) {
  if (threadsLeft == 0)
    return EAGAIN;
  threadsLeft -= threadsLeft > 0;
  return __real_pthread_create(thread, attributes, routine, argument);
}

static int countThreads(void) {
  DIR *folder = opendir("/proc/self/task");
  int count = -2;
  while (readdir(folder))
    ++count;
  closedir(folder);
  return count;
}

/// Calls with first, first + 1 and so on. The output is null on failure.
static Tensor count(void *model, int64_t length, int32_t first) {
  int32_t x[Longest];
  for (int i = 0; i < length; ++i)
    x[i] = first + i;
  Tensor in = {x, &length, 1, 6}, out = {0};
  assert(!call(model, &in, &out) == !!out.data);
  return out;
}

static void expect(Tensor y, int64_t length, int32_t first) {
  assert(y.data && y.rank == 1 && y.type == 6 && y.shape[0] == length);
  assert((uintptr_t)y.data % 64 == 0);
  for (int i = 0; i < length; ++i)
    assert(((int32_t *)y.data)[i] == first + i);
}

static void check(void *model, int64_t length) {
  expect(count(model, length, 7), length, 7 + Steps);
}

static void testThreads(void) {
  for (int threads = 0; threads < 8; ++threads) {
    void *model = create(threads);
    for (int length = 0; length < 200; length += 1 + length / 4) {
      check(model, length);
      // Long enough for the workers to fall asleep.
      if (length % 16 == 0)
        usleep(2000);
    }
    destroy(model);
  }
  threadsLeft = 2;
  void *model = create(64);
  threadsLeft = -1;
  check(model, Longest);
  destroy(model);
}

static void testAffinity(void) {
  cpu_set_t all, one = {0};
  sched_getaffinity(0, sizeof all, &all);
  CPU_SET(sched_getcpu(), &one);
  int before = countThreads();
  assert(sched_setaffinity(0, sizeof one, &one) == 0);
  void *alone = create(0);
  assert(countThreads() == before);
  sched_setaffinity(0, sizeof all, &all);
  void *team = create(0);
  assert(countThreads() == before + CPU_COUNT(&all) - 1);
  destroy(alone);
  destroy(team);
}

static void testMemory(void) {
  void *model = create(1);
  for (int length = 0; length < Longest; length += 1 + length / 16)
    check(model, length);
  check(model, Longest);
  long before = allocations;
  for (int i = 0; i < 300; ++i) {
    assert(!count(model, 1 + rand() % Longest, -1).data);
    check(model, rand() % Longest);
  }
  assert(allocations == before);
  destroy(model);

  // Each allocation fails in turn.
  for (int left = 0, failures = 0;; ++left) {
    allocationsLeft = left;
    model = create(2);
    int hasWorked = model && count(model, 100, 0).data;
    allocationsLeft = -1;
    if (model && !hasWorked)
      failures += strstr(getError(model), "not enough memory") != NULL;
    if (model)
      check(model, 100);
    destroy(model);
    if (hasWorked) {
      assert(failures > 0);
      break;
    }
  }
}

static void testErrors(void) {
  void *model = create(3);
  for (int request = -1; request >= -5; --request) {
    assert(!count(model, 9, request).data);
    puts(getError(model));
    check(model, 9);
    assert(!*getError(model));
  }
  // An output may be the next input, even after a failure.
  Tensor state = count(model, 500, 0), wrong = state;
  wrong.type = 1;
  assert(call(model, &wrong, &wrong));
  for (int turn = 2; turn < 6; ++turn) {
    assert(!call(model, &state, &state));
    expect(state, 500, turn * Steps);
  }
  destroy(model);
}

static void *keepCalling(void *model) {
  while (!isDone)
    if (!count(model, 100, 0).data) {
      assert(strstr(getError(model), "busy"));
      sched_yield();
    }
  return NULL;
}

static void testSharing(void) {
  void *model = create(2);
  pthread_t threads[3];
  isDone = 0;
  for (int i = 0; i < 3; ++i)
    pthread_create(&threads[i], NULL, keepCalling, model);
  while (!*getError(model))
    usleep(1000);
  usleep(20000);
  isDone = 1;
  for (int i = 0; i < 3; ++i)
    pthread_join(threads[i], NULL);
  check(model, 100);
  destroy(model);
}

static int awaitChild(void) {
  int status;
  wait(&status);
  return status;
}

/// Another thread is nearly always in a call.
static void testFork(void) {
  void *model = create(3), *unused = create(2);
  pthread_t thread;
  isDone = 0;
  pthread_create(&thread, NULL, keepCalling, model);
  for (int i = 0; i < 10; ++i) {
    if (fork() == 0) {
      check(model, Longest);
      assert(countThreads() == 3);
      destroy(model);
      destroy(unused);
      _exit(0);
    }
    assert(awaitChild() == 0);
  }
  isDone = 1;
  pthread_join(thread, NULL);
  destroy(model);
  destroy(unused);
}

static void testGuardPages(void) {
  setenv("NN_GUARD_PAGES", "1", 1);
  void *model = create(1);
  unsetenv("NN_GUARD_PAGES");
  for (int length = 0; length < 40; length += 8)
    check(model, length);
  if (fork() == 0)
    _exit(!count(model, 20, -6).data);
  assert(WTERMSIG(awaitChild()) == SIGSEGV);
  destroy(model);
}

/// An argument leaves out what a sanitizer or an emulator gets in the way of.
int main(int argc, char **argv) {
  testThreads();
  testMemory();
  testErrors();
  fflush(stdout);
  testSharing();
  if (argc == 1) {
    testFork();
    testGuardPages();
    // Threads that have been joined can stay listed for a moment.
    while (countThreads() > 1)
      usleep(1000);
    testAffinity();
  }
  puts("done");
}
