nn_tablegen(Passes.h.inc Passes.td -gen-pass-decls -name NNTransforms)
