nn_add_tool(nn-test-stablehlo SOURCES Inputs/nn-test-stablehlo.cpp LINK NNMLIR::Transforms)
