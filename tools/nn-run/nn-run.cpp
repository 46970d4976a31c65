//===- nn-run.cpp - Runs a model through the JIT --------------------------===//

#include "Driver/Mains.h"

int main(int argc, char **argv) { return mlir::nn::runMain(argc, argv); }
