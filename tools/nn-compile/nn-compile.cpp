//===- nn-compile.cpp - Compiles a model to a library or an object --------===//

#include "Driver/Mains.h"

int main(int argc, char **argv) { return mlir::nn::compileMain(argc, argv); }
