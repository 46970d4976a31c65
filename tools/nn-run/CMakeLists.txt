nn_add_command(nn-run MAIN runMain LINK NNCompiler)
