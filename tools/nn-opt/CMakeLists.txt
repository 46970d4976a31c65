nn_add_tool(nn-opt SOURCES nn-opt.cpp LINK NNRegistration)
