//===- NNBitOps.td - Ops on the bits of numbers ------------*- tablegen -*-===//

#ifndef NN_DIALECT_NNBITOPS_TD
#define NN_DIALECT_NNBITOPS_TD

include "nn/Dialect/NNBase.td"

def NN_IntegerTensor
    : RankedTensorOf<[I8, I16, I32, I64, UI8, UI16, UI32, UI64]>;

class NN_BitOp<string mnemonic, string what>
    : NN_ComputeOp<mnemonic,
                   [SameOperandsAndResultElementType, NN_BroadcastsSizes]> {
  let summary = what # ", with NumPy's broadcasting";
  let arguments = (ins NN_IntegerTensor:$lhs, NN_IntegerTensor:$rhs);
  let results = (outs NN_IntegerTensor:$result);
  let assemblyFormat = NN_Format<"$lhs `,` $rhs", []>.text;
  let extraClassDefinition = [{
    ::mlir::FailureOr<::mlir::nn::Shapes>
    $cppClass::inferShapes(::llvm::ArrayRef<::mlir::nn::Shape> operands) {
      return ::mlir::nn::inferBroadcastShape(*this, operands);
    }
  }];
}

def NN_BitAndOp : NN_BitOp<"bit_and", "lhs & rhs">;
def NN_BitOrOp : NN_BitOp<"bit_or", "lhs | rhs">;
def NN_BitXorOp : NN_BitOp<"bit_xor", "lhs ^ rhs">;

def NN_ShiftLeftOp : NN_BitOp<"shift_left", "lhs << rhs"> {
  let description = [{
    An amount that is negative, or not below the type's width, gives 0.
  }];
}

def NN_ShiftRightOp : NN_BitOp<"shift_right", "lhs >> rhs"> {
  let description = [{
    A signless type shifts its sign in. An amount that is negative, or not below
    the type's width, shifts all bits out, which leaves 0 or -1.

    ```mlir
    %y = nn.shift_right %x, %n : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2x3xi32>
    ```
  }];
}

def NN_BitcastOp : NN_ShapedOp<"bitcast", [NN_KeepsSizes]> {
  let summary = "Reads the bits of each element as another type of that width";
  let arguments = (ins NN_NumberTensor:$input);
  let results = (outs NN_NumberTensor:$result);
  let assemblyFormat = NN_Format<"$input", []>.text;
}

def NN_NextDrawOp : NN_Op<"next_draw", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Counts the draws of random numbers, from 0";
  let description = [{
    Random bits are a hash of this count. It lasts from call to call: in each
    handle of a compiled model, and else in a `memref.global` of the module.

    ```mlir
    %n = nn.next_draw : tensor<i64>
    ```
  }];
  let results = (outs 0DTensorOf<[I64]>:$result);
  let builders = [OpBuilder<(ins), [{
    $_state.addTypes(::mlir::RankedTensorType::get({}, $_builder.getI64Type()));
  }]>];
  let assemblyFormat = "attr-dict `:` type($result)";
}

#endif // NN_DIALECT_NNBITOPS_TD
