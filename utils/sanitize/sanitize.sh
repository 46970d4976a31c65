#!/usr/bin/env bash
# Builds with ASan, UBSan and assertions into build-sanitize/, and then:
#
#   utils/sanitize/sanitize.sh test                         runs every test
#   utils/sanitize/sanitize.sh fuzz [TARGET [FLAG...]]      fuzzes for ten minutes; by default, each target in turn
#   utils/sanitize/sanitize.sh threads                      builds only the runtime, and tests it under TSan and ASan
#
# A flag is libFuzzer's, such as -max_total_time=60.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

[[ ${1-} =~ ^(test|threads|fuzz)$ ]] || fail "usage: $0 test | threads | fuzz [TARGET [FLAG...]]"
[[ -z ${2-} || -f test/fuzz/fuzz-$2.cpp ]] || fail "there is no target '$2'; see test/fuzz"

build='build-sanitize'
install_packages build test sanitize
if [[ $1 != fuzz ]]; then
  mkdir -p "$build"
  for sanitizers in thread address,undefined; do
    announce "Testing the runtime with -fsanitize=$sanitizers"
    test/Runtime/Inputs/build.sh clang-22 -fsanitize=$sanitizers -fno-sanitize-recover=all -o "$build/runtime"
    "$build/runtime" --portable >/dev/null
  done
  [[ $1 == test ]] || exit 0
fi
build_project "$build" -DNN_ENABLE_SANITIZERS=ON -DCMAKE_BUILD_TYPE=Debug \
  '-DCMAKE_CXX_FLAGS_DEBUG=-O1 -gline-tables-only'
use_python_packages

# A finding must not pass for a refusal, whose exit code is also 1; handle_abort keeps it from the tools' own
# handler. LLVM's headers poison memory that the uninstrumented libMLIR then hands out.
export ASAN_OPTIONS=abort_on_error=1:handle_abort=1:allow_user_poisoning=0:allocator_may_return_null=1
export UBSAN_OPTIONS=abort_on_error=1:handle_abort=1:print_stacktrace=1
ASAN_SYMBOLIZER_PATH=$(llvm-config-22 --bindir)/llvm-symbolizer
export ASAN_SYMBOLIZER_PATH

fuzz() {
  local corpus=$build/fuzz/$1
  announce "Fuzzing $1; a failing input goes to $corpus-*"
  python test/python/fuzz_seeds.py "$1" "$corpus"
  # The context keeps what it is given, so leaks are looked for once, at the end.
  "$build/bin/fuzz-$1" "$corpus" -artifact_prefix="$corpus-" -max_total_time=600 -max_len=16000 \
    -timeout=60 -rss_limit_mb=4096 -detect_leaks=0 -close_fd_mask=1 -print_final_stats=1 "${@:2}"
}

if [[ $1 == test ]]; then
  cmake --build "$build" --target check-nn
  NN_BIN=$build/bin pytest -q test/python
elif (($# > 1)); then
  fuzz "${@:2}"
else
  for target in npy onnx dialect compile; do
    fuzz "$target"
  done
fi
