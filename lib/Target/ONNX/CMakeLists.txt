find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)

# Only libonnx's message classes are used. Its checker and its shape inference
# do not know operators that are newer than the library.
nn_add_library(TargetONNX SOURCES
  Codec.cpp
  Evaluate.cpp
  Import.cpp
  Model.cpp
  Models.cpp
  Node.cpp
  NodeBuilder.cpp
  Order.cpp
  Raise.cpp
  RaiseLayers.cpp
  RaiseMoves.cpp
  Reader.cpp
  ShapeRules.cpp
  Sizes.cpp
  LINK NNDialect NNToolSupport)
target_link_libraries(NNTargetONNX PRIVATE onnx_proto)

if(NN_ENABLE_CODEGEN)
  add_subdirectory(Expand)
endif()
