nn_tablegen(CPUDialect.h.inc CPUBase.td -gen-dialect-decls)
nn_tablegen(CPUDialect.cpp.inc CPUBase.td -gen-dialect-defs)
nn_tablegen(CPUAttributes.h.inc CPUBase.td -gen-attrdef-decls)
nn_tablegen(CPUAttributes.cpp.inc CPUBase.td -gen-attrdef-defs)
nn_tablegen(CPUInterfaces.h.inc CPUInterfaces.td -gen-op-interface-decls)
nn_tablegen(CPUInterfaces.cpp.inc CPUInterfaces.td -gen-op-interface-defs)
nn_tablegen(CPUOps.h.inc CPUOps.td -gen-op-decls)
nn_tablegen(CPUOps.cpp.inc CPUOps.td -gen-op-defs)

nn_add_library(CPUDialect SOURCES
  Access.cpp
  Body.cpp
  Chains.cpp
  CPUDialect.cpp
  DotProducts.cpp
  KernelOps.cpp
  Patches.cpp
  ProgramOps.cpp
  Schedule.cpp
  Signature.cpp
  SizeArithmetic.cpp
  Sparse.cpp
  Strassen.cpp
  Summary.cpp
  SymInt.cpp
  VerifySchedule.cpp
  View.cpp
  Winograd.cpp
  LINK NNSupport)
