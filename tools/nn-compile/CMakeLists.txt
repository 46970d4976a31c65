nn_add_tool(nn-compile SOURCES nn-compile.cpp LINK NNCompiler)
