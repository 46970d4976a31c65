#!/usr/bin/env bash
# wheel.sh [PYTHON...]: writes the wheel for each interpreter to dist/. The default is Debian's Python 3.11.
# From 3.12 on, one wheel serves all later versions too.
#
# The tools are those of build/, so after quickstart.sh or test.sh only the extension module is compiled.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/setup/setup.sh"

(($#)) || set -- /usr/bin/python3
# Before build/venv hides them.
pythons=()
for python in "$@"; do
  pythons+=("$("$python" -c 'import sys; print(sys.executable)')")
done

install_packages build python
use_python_packages
build_project build -DNN_ENABLE_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python -m venv "$work/tools"
export PATH="$work/tools/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet -r utils/setup/wheel-requirements.txt
for python in "${pythons[@]}"; do
  announce "Building the wheel for $python"
  pip --python "$python" wheel --quiet --no-deps --wheel-dir "$work/wheels" . \
    --config-settings cmake.define.NN_PREBUILT_MULTICALL="$PWD/build/python/nn_mlir/bin/multicall"
done

announce "Adding the shared libraries that it needs"
auditwheel repair --wheel-dir dist "$work"/wheels/*.whl
ls -lh dist
