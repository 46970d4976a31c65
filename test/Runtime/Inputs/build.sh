#!/usr/bin/env bash
# build.sh CLANG FLAG...: builds the runtime as a plain C program, around a model written in C.

set -eu
here=$(dirname "$0")
runtime=$here/../../../lib/Runtime
"$@" -std=gnu11 -O1 -g -fno-builtin -Wall -Werror -I "$runtime" "$runtime"/{Heap,Model,Pool,Tensors}.c \
  "$here"/{main,model}.c -pthread -Wl,--wrap=posix_memalign,--wrap=pthread_create
