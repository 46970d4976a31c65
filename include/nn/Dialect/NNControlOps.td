//===- NNControlOps.td - Branches and loops ----------------*- tablegen -*-===//
//
// Their regions may use outer values. Wherever a value passes into or out of a
// region, the two types have one rank and may say more or less about the sizes.
//
//===----------------------------------------------------------------------===//

#ifndef NN_DIALECT_NNCONTROLOPS_TD
#define NN_DIALECT_NNCONTROLOPS_TD

include "nn/Dialect/NNBase.td"

class NN_ControlOp<string mnemonic, list<Trait> traits = []>
    : NN_Op<mnemonic, traits # [RecursiveMemoryEffects]> {
  let results = (outs Variadic<NN_Tensor>:$outputs);
  let hasRegionVerifier = 1;
}

def NN_IfOp : NN_ControlOp<"if", [NoRegionArguments]> {
  let summary = "Runs one of two regions";
  let description = [{
    ```mlir
    %y = nn.if %c : (tensor<i1>) -> tensor<?xf32> {
      nn.give %a : tensor<2xf32>
    } else {
      nn.give %b : tensor<3xf32>
    }
    ```
  }];
  let arguments = (ins 0DTensorOf<[I1]>:$condition);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);
  let assemblyFormat = NN_Format<"$condition", []>.text #
      " $then_region `else` $else_region";
}

def NN_LoopOp : NN_ControlOp<"loop"> {
  let summary = "Repeats a region, at most `count` times and while a condition holds";
  let description = [{
    The region takes the iteration's number and the states. It gives the
    condition for the next iteration, the next states, whose sizes may change,
    and any number of slices. The results are the last states, and the slices of
    all iterations along a new first axis. A slice must keep its sizes. Without
    any iteration, its dynamic sizes count as 0.

    ```mlir
    %last, %all = nn.loop %count, %true, %x
        : (tensor<i64>, tensor<i1>, tensor<3xf32>) -> (tensor<3xf32>, tensor<?x3xf32>) {
    ^bb0(%i: tensor<i64>, %state: tensor<3xf32>):
      %next = nn.tanh %state : (tensor<3xf32>) -> tensor<3xf32>
      nn.give %true, %next, %next : tensor<i1>, tensor<3xf32>, tensor<3xf32>
    }
    ```
  }];
  let arguments = (ins
    0DTensorOf<[I64]>:$count,
    0DTensorOf<[I1]>:$condition,
    Variadic<NN_Tensor>:$states);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = NN_Format<"operands", []>.text # " $region";
  let extraClassDeclaration = [{
    /// Whether both conditions are the constant true.
    bool isCounted();
  }];
}

def NN_ScanOp : NN_ControlOp<"scan"> {
  let summary = "Runs a region for each slice of its inputs, as a recurrent layer does";
  let description = [{
    The first `states` operands are states, which keep their sizes. The others
    have first axes of one length. The region takes the states and one slice of
    each of those, and gives the next states and any number of slices. The
    results are as for `nn.loop`. With `reverse` the slices are read and written
    from the last to the first.

    ```mlir
    %total, %sums = nn.scan %zero, %x states = 1
        : (tensor<3xf32>, tensor<?x3xf32>) -> (tensor<3xf32>, tensor<?x3xf32>) {
    ^bb0(%sum: tensor<3xf32>, %row: tensor<3xf32>):
      %next = nn.add %sum, %row : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      nn.give %next, %next : tensor<3xf32>, tensor<3xf32>
    }
    ```
  }];
  let arguments = (ins
    Variadic<NN_Tensor>:$inputs, NN_Int:$num_states, UnitAttr:$reverse);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      NN_Format<"$inputs `states` `=` $num_states", [], ["reverse"]>.text #
      " $region";
  let extraClassDeclaration = [{
    ::mlir::OperandRange getStates() {
      return getInputs().take_front(getNumStates());
    }
    ::mlir::OperandRange getScanned() {
      return getInputs().drop_front(getNumStates());
    }
  }];
}

def NN_GiveOp : NN_Op<"give",
    [Pure, Terminator, ParentOneOf<["IfOp", "LoopOp", "ScanOp"]>]> {
  let summary = "Ends a region of nn.if, nn.loop or nn.scan";
  let arguments = (ins Variadic<NN_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // NN_DIALECT_NNCONTROLOPS_TD
