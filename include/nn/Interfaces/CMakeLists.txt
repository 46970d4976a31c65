nn_tablegen(FoldInterfaces.h.inc FoldInterfaces.td -gen-op-interface-decls)
nn_tablegen(FoldInterfaces.cpp.inc FoldInterfaces.td -gen-op-interface-defs)
