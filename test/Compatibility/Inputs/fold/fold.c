// fold MODE IR: runs nn-fuse through the C API alone. MODE says how nn-mlir is
// registered: "insert", "load" or "models".

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Pass.h"
#include "nn-c/Registration.h"

#include <stdio.h>
#include <string.h>

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  MlirDialectHandle nn = mlirGetDialectHandle__nn__();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  if (strcmp(argv[1], "insert") == 0)
    mlirDialectHandleInsertDialect(nn, registry);
  if (strcmp(argv[1], "models") == 0)
    mlirNNRegisterHostModels(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirContextSetAllowUnregisteredDialects(context, true);
  // A dialect that is already loaded gets its models too.
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__arith__(), context);
  if (strcmp(argv[1], "load") == 0)
    mlirDialectHandleLoadDialect(nn, context);
  mlirNNRegisterPasses();

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(argv[2]));
  MlirPassManager passes = mlirPassManagerCreate(context);
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(mlirParsePassPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          mlirStringRefCreateFromCString("builtin.module(nn-fuse)"), print,
          stderr)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))))
    return 1;
  print(mlirDialectHandleGetNamespace(nn), stdout);
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return 0;
}
