#!/usr/bin/env bash
# benchmark.sh [FOLDER]: measures the ONNX models in FOLDER beside ONNX Runtime, OpenVINO and IREE. Without FOLDER,
# it installs PyTorch and exports the zoo. Everything goes into build/benchmark.

models=${1:+$(realpath "$1")}
# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/setup/setup.sh"

install_packages build benchmark
build_project build -DNN_ENABLE_CODEGEN=ON -DNN_ENABLE_ONNX=ON

folder=build/benchmark
python=$folder/venv/bin/python
install() {
  announce "Installing into $folder/venv: $*"
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}
[[ -x $python ]] || /usr/bin/python3 -m venv $folder/venv
install -c utils/setup/requirements.txt numpy onnx onnxruntime matplotlib iree-base-{compiler,runtime}==3.14.0
# Its other dependency only reports usage.
install --no-deps openvino==2026.5.1

if [[ -z $models ]]; then
  models=$folder/zoo
  if [[ ! -f $models/complete ]]; then
    install torch torchvision timm
    "$python" utils/benchmark/export_model.py $models
    touch $models/complete
  fi
fi

announce "Measuring. Keep the machine idle."
rm -f $folder/results.json
"$python" utils/benchmark/measure.py "$models"/*.onnx --iree resnet18 mobilenet_v2 --results $folder/results.json
"$python" utils/benchmark/report.py $folder/results.json --chart $folder/performance.svg | tee $folder/report.md
