cmake_minimum_required(VERSION 3.20)
project(fold LANGUAGES C CXX)

find_package(NNMLIR REQUIRED OPTIONAL_COMPONENTS ONNX)
add_executable(fold fold.c)
target_link_libraries(fold PRIVATE $<TARGET_FILE:MLIRCAPIArith> NNMLIR::CAPI)

# Brings in the whole ONNX library, to show that its target names all that it needs.
if(NNMLIR_ONNX_FOUND)
  target_link_libraries(fold PRIVATE
    -Wl,--whole-archive $<TARGET_FILE:NNMLIR::TargetONNX> -Wl,--no-whole-archive
    NNMLIR::TargetONNX)
endif()
