nn_add_command(nn-translate MAIN translateMain SOURCES nn-translate.cpp LINK NNTargetONNX NNToolSupport)
