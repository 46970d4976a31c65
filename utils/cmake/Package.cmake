# `cpack` in the build folder writes a .deb and a .tar.gz.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The nn-mlir developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Folds batch norms into convolutions, with MLIR")
set(CPACK_PACKAGE_DESCRIPTION
"Tools that fold and compile ONNX models, a plugin for mlir-opt, and libraries
that bring the folds to other MLIR compilers.")
set(CPACK_PACKAGE_FILE_NAME
  "nn-mlir-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmlir-22-dev, llvm-22-dev, mlir-22-tools")
if(NN_ENABLE_CODEGEN AND NOT NN_ENABLE_LLD)
  # nn-compile links with a C compiler.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev")
endif()

include(CPack)
