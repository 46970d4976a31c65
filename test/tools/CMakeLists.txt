nn_add_tool(nn-compare SOURCES nn-compare.cpp LINK NNRegistration)
