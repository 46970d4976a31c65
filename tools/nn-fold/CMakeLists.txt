nn_add_command(nn-fold MAIN foldMain SOURCES nn-fold.cpp LINK NNFoldTool)
