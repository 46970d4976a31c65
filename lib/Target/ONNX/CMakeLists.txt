find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)

# Only libonnx's message classes are used. Its checker and its shape inference
# do not know operators that are newer than the library.
nn_add_library(TargetONNX SOURCES
  Codec.cpp
  Evaluate.cpp
  Export.cpp
  ExportNames.cpp
  Import.cpp
  Model.cpp
  Models.cpp
  Node.cpp
  NodeBuilder.cpp
  OpaqueTypes.cpp
  Order.cpp
  Raise.cpp
  RaiseLayers.cpp
  RaiseMoves.cpp
  Reader.cpp
  ShapeRules.cpp
  Sizes.cpp
  Spell.cpp
  SpellLayers.cpp
  SpellTypes.cpp
  Writer.cpp
  LINK NNDialect NNToolSupport)
target_link_libraries(NNTargetONNX PRIVATE onnx_proto)

if(NN_ENABLE_CODEGEN)
  add_subdirectory(Expand)
endif()

nn_add_library(FoldTool SOURCES
  Fold/FoldTool.cpp
  Fold/Guards.cpp
  Fold/Report.cpp
  Fold/Verify.cpp
  LINK NNTargetONNX NNTransforms)
target_link_libraries(NNFoldTool PRIVATE onnx_proto)
