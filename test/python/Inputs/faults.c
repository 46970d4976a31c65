// Preloaded into a tool, this injects a fault at step number FAULT_STEP of its
// writing. It raises FAULT_SIGNAL there, or else makes the step fail.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int steps;

static int getSetting(const char *name) {
  const char *text = getenv(name);
  return text ? atoi(text) : 0;
}

static int injectFault(const char *call) {
  if (++steps != getSetting("FAULT_STEP"))
    return 0;
  fprintf(stderr, "fault in %s\n", call);
  if (getSetting("FAULT_SIGNAL")) {
    kill(getpid(), getSetting("FAULT_SIGNAL"));
    return 0;
  }
  errno = ENOSPC;
  return 1;
}

static int isOutput(int file) {
  struct stat status;
  return file > 2 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
         (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

ssize_t write(int file, const void *bytes, size_t count) {
  return isOutput(file) && injectFault(__func__)
             ? -1
             : REAL(write)(file, bytes, count);
}

int fsync(int file) { return injectFault(__func__) ? -1 : 0; }

int close(int file) {
  return isOutput(file) && injectFault(__func__) ? -1 : REAL(close)(file);
}

int rename(const char *from, const char *to) {
  return injectFault(__func__) ? -1 : REAL(rename)(from, to);
}
