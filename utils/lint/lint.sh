#!/usr/bin/env bash
# Runs the formatters' checks, the linters and the type checker. It needs a finished
# build, and the Python packages on the PATH; test.sh sees to both.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

find include lib tools test docs \( -name '*.cpp' -o -name '*.h' -o -name '*.c' \) -print0 |
  xargs -0 clang-format-22 --dry-run --Werror
find utils test docs -name '*.sh' -print0 | xargs -0 shellcheck -x .ci/run
ruff format --quiet --check .
ruff check --quiet .
mypy --strict --ignore-missing-imports --no-error-summary utils python/nn_mlir
python utils/guards/check_guards.py --list >/dev/null # Fails if a folder that it searches has moved.
utils/lint/check_layers.py build
run-clang-tidy-22 -quiet -hide-progress -j "$(nproc)" -p build '^(?!.*(cmake_pch|Precompiled))'
