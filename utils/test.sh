#!/usr/bin/env bash
# Installs what is needed, builds, lints, and runs every test.

# shellcheck source=utils/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages build test
build_project -DNN_ENABLE_WERROR=ON

if ! cmp -s utils/requirements.txt build/venv/requirements.txt; then
  announce "Installing Python packages into build/venv: $(grep -v '^#' utils/requirements.txt | xargs)"
  /usr/bin/python3 -m venv build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check -r utils/requirements.txt
  cp utils/requirements.txt build/venv/
fi
export PATH="$PWD/build/venv/bin:$PATH"

announce "Linting"
utils/lint.sh

announce "Running the lit tests"
cmake --build build --target check-nn

announce "Running the Python tests"
pytest -q test/python
