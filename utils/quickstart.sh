#!/usr/bin/env bash
# Installs what the build needs, builds the tools, and folds and runs an example.
# Any arguments go to cmake.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/setup/setup.sh"

install_packages build
build_project build "$@"

example=docs/examples/conv_bn.mlir
folded=build/conv_bn.folded.mlir

announce "Before: $example"
build/bin/nn-opt "$example"

announce "After: nn-opt --fuse-conv-bn $example"
build/bin/nn-opt --fuse-conv-bn "$example" | tee "$folded"

for model in "$example" "$folded"; do
  announce "nn-run --no-fuse $model"
  build/bin/nn-run --no-fuse "$model"
done

announce "The tools are in build/bin"
