find_package(NNMLIR 0.1 REQUIRED OPTIONAL_COMPONENTS ONNX)

add_executable(api api.cpp)
# A name with "::" that is not a target is an error.
foreach(name CAPI Conversion Dialect Hosts Interfaces Reference Registration Support Transforms)
  target_link_libraries(api PRIVATE NNMLIR::${name})
endforeach()
if(NNMLIR_ONNX_FOUND)
  target_link_libraries(api PRIVATE NNMLIR::TargetONNX NNMLIR::ToolSupport)
  target_compile_definitions(api PRIVATE HAS_ONNX)
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(api PRIVATE -fno-rtti)
endif()

foreach(file Conversion/Passes Dialect/NNBase Dialect/NNDataOps Dialect/NNElementwiseOps Dialect/NNGeneralOps
    Dialect/NNInterfaces Dialect/NNLayerOps Dialect/NNOps Interfaces/FoldInterfaces Transforms/Passes)
  if(NOT EXISTS "${NNMLIR_INCLUDE_DIRS}/nn/${file}.td")
    message(SEND_ERROR "nn/${file}.td is not installed")
  endif()
endforeach()
