//===- Toy.td - A dialect with a convolution of its own ----*- tablegen -*-===//

include "mlir/Interfaces/SideEffectInterfaces.td"
include "nn/Interfaces/FoldInterfaces.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
  // The fold creates arith.constant, and a pass may not load a dialect.
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def Toy_ConvOp : Op<Toy_Dialect, "conv",
    [Pure, DeclareOpInterfaceMethods<LinearOpInterface>]> {
  let summary = "A convolution in time, without padding";
  let description = [{
    `result[t, o] = bias[o] + sum(input[t + k, i] * filter[k, i, o])`
  }];
  let arguments = (ins 2DTensorOf<[F32]>:$input, 3DTensorOf<[F32]>:$filter,
                       1DTensorOf<[F32]>:$bias);
  let results = (outs 2DTensorOf<[F32]>);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}
