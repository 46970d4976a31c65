#!/usr/bin/env bash
# Installs what is needed, builds, lints, and runs every test.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/setup/setup.sh"

install_packages build test python
use_python_packages
build_project build -DNN_ENABLE_WERROR=ON -DNN_ENABLE_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python"

announce "Linting"
utils/lint/lint.sh

announce "Running the lit tests"
cmake --build build --target check-nn

announce "Running the Python tests"
OPENBLAS_NUM_THREADS=1 pytest -q --numprocesses "$(nproc)" --dist loadfile test/python
