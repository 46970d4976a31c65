#!/usr/bin/env bash
# benchmark.sh [FOLDER]: measures the ONNX models in FOLDER beside ONNX Runtime, OpenVINO and IREE. Without FOLDER,
# it installs PyTorch, gets the zoo, deployed models and int8 ones, and times single operators too. Everything
# goes into build/benchmark.

models=${1:+$(realpath "$1")}
# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/setup/setup.sh"

install_packages build python
use_python_packages
build_project build -DNN_ENABLE_CODEGEN=ON -DNN_ENABLE_ONNX=ON -DNN_ENABLE_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/build/venv/bin/python"
export PYTHONPATH=$PWD/build/python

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

files=("$models"/*.onnx)
if [[ -z $models ]]; then
  if [[ ! -f $folder/models/complete ]]; then
    install torch torchvision timm transformers
    "$python" utils/benchmark/export_model.py $folder/models/zoo
    "$python" utils/benchmark/deployed_models.py $folder/models
    touch $folder/models/complete
  fi
  files=("$folder"/models/*/*.onnx)
fi

announce "Measuring. Keep the machine idle."
rm -f $folder/results.json
"$python" utils/benchmark/measure.py "${files[@]}" --iree resnet18 mobilenet_v2 --results $folder/results.json
"$python" utils/benchmark/report.py $folder/results.json --chart $folder/performance.svg | tee $folder/report.md
[[ -n $models ]] || "$python" utils/benchmark/bench_operators.py | tee $folder/operators.md
