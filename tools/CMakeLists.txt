add_subdirectory(nn-opt)
if(NN_ENABLE_ONNX)
  add_subdirectory(nn-translate)
endif()
