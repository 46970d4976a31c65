nn_add_tool(nn-compare SOURCES Harness.cpp nn-compare.cpp LINK NNRegistration)
