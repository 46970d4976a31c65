# MLIR's core C API comes as a bare archive, since its target would link a second,
# static MLIR.
nn_add_library(CAPI SOURCES
  Registration.cpp
  LINK NNRegistration $<TARGET_FILE:MLIRCAPIIR>)
