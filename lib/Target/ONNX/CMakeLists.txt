# Only libonnx's message classes are used. Its checker and its shape inference
# do not know operators that are newer than the library.
nn_add_library(TargetONNX SOURCES
  Codec.cpp
  DeadOps.cpp
  Edit.cpp
  Export.cpp
  ExportComposites.cpp
  ExportLayers.cpp
  ExportNames.cpp
  ExportOps.cpp
  ExportRanks.cpp
  ExportTypes.cpp
  Import.cpp
  ImportFile.cpp
  InferTypes.cpp
  InlineFunctions.cpp
  Model.cpp
  Models.cpp
  NodeBuilder.cpp
  OpExporter.cpp
  Order.cpp
  Reader.cpp
  RewriteFunctions.cpp
  Simplify/Idioms.cpp
  Simplify/OnnxRules.cpp
  Simplify/ReduceNodes.cpp
  Simplify/ReduceShapes.cpp
  Simplify/ReplaceIdioms.cpp
  SymbolicSizes.cpp
  UnconvertedTypes.cpp
  Writer.cpp
  LINK NNONNXToNN)
target_link_libraries(NNTargetONNX PRIVATE onnx_proto)
