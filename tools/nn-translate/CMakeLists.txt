nn_add_tool(nn-translate SOURCES nn-translate.cpp LINK NNTargetONNX NNToolSupport)
