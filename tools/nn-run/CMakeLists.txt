nn_add_tool(nn-run SOURCES nn-run.cpp LINK NNCompiler)
