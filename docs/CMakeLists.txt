# The pages under reference/ come from TableGen. `ninja nn-docs` rewrites them, and a
# test fails when they are stale.
set(headers ../include/nn)
nn_tablegen(reference/ops.md Ops.td -gen-dialect-doc)
nn_tablegen(reference/fold-passes.md ${headers}/Transforms/Passes.td -gen-pass-doc)
nn_tablegen(reference/lowering-passes.md ${headers}/Conversion/Passes.td -gen-pass-doc)
nn_tablegen(reference/interfaces.md ${headers}/Interfaces/FoldInterfaces.td -gen-op-interface-docs)
nn_tablegen(reference/cpu-ops.md ../lib/CPU/IR/CPUOps.td -gen-dialect-doc -dialect=cpu)
nn_tablegen(reference/cpu-passes.md CPUPasses.td -gen-pass-doc)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/reference")

set(pages ops.md fold-passes.md lowering-passes.md interfaces.md cpu-ops.md cpu-passes.md)
list(TRANSFORM pages PREPEND "${CMAKE_CURRENT_BINARY_DIR}/reference/")
add_custom_target(nn-docs
  COMMAND "${CMAKE_COMMAND}" -E copy ${pages} "${CMAKE_CURRENT_SOURCE_DIR}/reference"
  VERBATIM)
add_dependencies(nn-docs nn-generated)
