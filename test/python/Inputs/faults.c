// Preloaded into a tool, this strikes at step number FAULT_STEP of its writing.
// It raises FAULT_SIGNAL there, or else makes the step fail. FAULT_NO_SWAP
// imitates a file system that cannot exchange two files.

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

static int steps, failsNextRename;

static int getSetting(const char *name) {
  const char *text = getenv(name);
  return text ? atoi(text) : 0;
}

static int strikes(void) {
  if (++steps != getSetting("FAULT_STEP"))
    return 0;
  fputs("struck\n", stderr);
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
  return isOutput(file) && strikes() ? -1 : REAL(write)(file, bytes, count);
}

int fsync(int file) { return strikes() ? -1 : 0; }

int close(int file) {
  return isOutput(file) && strikes() ? -1 : REAL(close)(file);
}

int rename(const char *from, const char *to) {
  if (failsNextRename) {
    failsNextRename = 0;
    errno = ENOSPC;
    return -1;
  }
  return strikes() ? -1 : REAL(rename)(from, to);
}

int renameat2(int fromFolder, const char *from, int toFolder, const char *to,
              unsigned flags) {
  if (getSetting("FAULT_NO_SWAP")) {
    errno = EINVAL;
    return -1;
  }
  failsNextRename = strikes();
  return failsNextRename
             ? -1
             : REAL(renameat2)(fromFolder, from, toFolder, to, flags);
}
