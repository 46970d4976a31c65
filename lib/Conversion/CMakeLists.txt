add_subdirectory(ONNXToNN)
add_subdirectory(NNToLinalg)
