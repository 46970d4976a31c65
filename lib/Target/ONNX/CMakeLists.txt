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
  LINK NNDialect)
target_link_libraries(NNTargetONNX PRIVATE onnx_proto)

if(NN_ENABLE_CODEGEN)
  add_subdirectory(Expand)
endif()
