nn_add_tool(nn-fold SOURCES nn-fold.cpp LINK NNFoldTool)
