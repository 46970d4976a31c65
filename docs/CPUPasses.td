// The passes of cpu-passes.md, which lie in several folders.
include "CPU/Transforms/Passes.td"
include "Conversion/CPUToVector/Passes.td"
include "Conversion/LinalgToCPU/Passes.td"
include "Pipelines/Passes.td"
