nn_add_tool(nn-test-folds SOURCES Inputs/nn-test-folds.cpp Inputs/TestPasses.cpp LINK NNMLIR::Transforms)
# So that the numeric tests can name the same passes.
target_sources(nn-compare PRIVATE Inputs/TestPasses.cpp)
