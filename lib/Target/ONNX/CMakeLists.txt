# Only libonnx's message classes are used. Its checker and its shape inference
# do not know operators that are newer than the library.
nn_add_library(TargetONNX SOURCES
  Codec.cpp
  DeadOps.cpp
  Evaluate.cpp
  Export.cpp
  ExportNames.cpp
  Import.cpp
  Model.cpp
  Models.cpp
  NodeBuilder.cpp
  OpaqueTypes.cpp
  Order.cpp
  Reader.cpp
  ShapeRules.cpp
  Sizes.cpp
  Spell.cpp
  SpellLayers.cpp
  SpellTypes.cpp
  Writer.cpp
  LINK NNONNXToNN)
target_link_libraries(NNTargetONNX PRIVATE onnx_proto)

add_library(NNExpandONNX ALIAS NNTargetONNX)
