nn_add_tool(nn-test-host SOURCES Inputs/nn-test-host.cpp LINK NNConversion)
