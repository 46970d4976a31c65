//===- CPUOps.td - Programs, buffers and kernels -----------*- tablegen -*-===//

#ifndef NN_LIB_CPU_IR_CPUOPS_TD
#define NN_LIB_CPU_IR_CPUOPS_TD

include "CPU/IR/CPUBase.td"
include "CPU/IR/CPUInterfaces.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class CPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<CPU_Dialect, mnemonic, traits>;

def CPU_Buffer : Type<CPred<"::mlir::nn::cpu::isBufferType($_self)">,
    "dense memref of numbers", "::mlir::MemRefType">;
def CPU_Level : ConfinedAttr<SI32Attr, [
    AttrConstraint<CPred<"::mlir::cast<::mlir::IntegerAttr>($_self).getValue().isSignedIntN(20)">,
                   "of at most 20 bits">]>;
def CPU_HeadSize : ConfinedAttr<I64Attr, [IntPositive,
    AttrConstraint<CPred<"::mlir::cast<::mlir::IntegerAttr>($_self).getInt() <= maxHeadSize">,
                   "of at most 4096">]> {
  let returnType = "int64_t";
}
def CPU_Offset : ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<!shl(1, 62)>]>;

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

def CPU_ProgramOp : CPU_Op<"program", [
    HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoTerminator, SingleBlock,
    Symbol, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "Buffers, and the kernels that run on them";
  let description = [{
    ```mlir
    cpu.program @model ins(%in: memref<?x3xf32>) outs(%out: memref<3x?xf32>)
        target <lanes = 8, registers = 16> typical [128] {
      ...
    }
    ```

    Kernels run in the order written. They never write an input,
    and none loads an element that it stores. `typical` has an entry for
    each symbol, which guides the choice of schedules and nothing else. Whoever
    launches the program makes sure that views with symbols stay in their buffers.

    A program that is `threaded` has its barriers, so all threads may run it
    together. `after` tells people which ops run as plain loops before it.
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name, OptionalAttr<StrAttr>:$sym_visibility,
    I64Attr:$num_inputs, CPU_TargetAttr:$target,
    OptionalAttr<DenseI64ArrayAttr>:$typical, OptionalAttr<StrAttr>:$after,
    UnitAttr:$threaded);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `` custom<Visibility>($sym_visibility) $sym_name
    custom<Program>($num_inputs, $target, $typical, $after, $threaded, $region)
    attr-dict
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ArrayRef<BlockArgument> getInputs() {
      return getBody()->getArguments().take_front(getNumInputs());
    }
    ArrayRef<BlockArgument> getOutputs() {
      return getBody()->getArguments().drop_front(getNumInputs());
    }
    /// The kernels, in order.
    SmallVector<Operation *> getSteps();
    ArrayRef<int64_t> getTypicalSymbols() {
      return getTypical().value_or(ArrayRef<int64_t>());
    }
    /// The value of `size` in a typical call.
    int64_t estimate(const SymInt &size) {
      return size.estimate(getTypicalSymbols());
    }
  }];
}

def CPU_LaunchOp : CPU_Op<"launch", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a program";
  let description = [{
    ```mlir
    cpu.launch @model sizes(%n) ins(%x : memref<?x3xf32>) outs(%y : memref<3x?xf32>)
    ```

    `sizes` are the values of the program's symbols. An output must not overlap
    another operand.
  }];
  let arguments = (ins FlatSymbolRefAttr:$program, Variadic<Index>:$sizes,
    Arg<Variadic<CPU_Buffer>, "", [MemRead]>:$inputs,
    Arg<Variadic<CPU_Buffer>, "", [MemWrite]>:$outputs);
  let assemblyFormat = [{
    $program (`sizes` `(` $sizes^ `)`)? (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    (`outs` `(` $outputs^ `:` type($outputs) `)`)? attr-dict
  }];
}

def CPU_OutputOp : CPU_Op<"output", [MemoryEffects<[MemWrite]>]> {
  let summary = "The memory for one of the model's outputs";
  let description = [{
    ```mlir
    %y = cpu.output 0 (%n) : memref<3x?xf32>
    ```

    A `cpu.entry` function returns nothing. It tells the runtime the dynamic
    sizes of each output, and gets a buffer to fill.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$number,
    Variadic<Index>:$sizes);
  let results = (outs CPU_Buffer:$buffer);
  let assemblyFormat = "$number ` ` `(` $sizes `)` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def CPU_AllocOp : CPU_Op<"alloc", [HasParent<"ProgramOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A buffer for intermediate results";
  let description = [{
    ```mlir
    %tmp = cpu.alloc offset 128 : memref<96xf32>
    %rows = cpu.alloc size 96*s0 slot 1 : memref<?xf32>
    ```

    Each element is written once, unless the buffer is `overwritten`. `offset`
    is its place in the arena, in bytes. A buffer whose `size` has symbols gets a
    `slot` instead. The slots follow the static buffers, and in each launch each
    is as large as its largest buffer.
  }];
  let arguments = (ins UnitAttr:$overwritten, OptionalAttr<CPU_SizeAttr>:$size,
    OptionalAttr<CPU_Offset>:$offset,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<!shl(1, 20)>]>>:$slot);
  let results = (outs Res<CPU_Buffer, "", [MemAlloc]>:$buffer);
  let assemblyFormat = [{
    (`overwritten` $overwritten^)? (`size` $size^)? (`offset` $offset^)?
    (`slot` $slot^)? attr-dict `:` type($buffer)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$element, "const SymInt &":$count)>];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    SymInt getNumElements();
    void setNumElements(const SymInt &count);
    bool isPlaced() { return getOffset() || getSlot(); }
  }];
}

def CPU_ConstantOp : CPU_Op<"constant", [HasParent<"ProgramOp">, Pure,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A buffer of weights";
  let description = [{
    ```mlir
    %weights = cpu.constant offset 64 dense<[0.5, 2.0]> : tensor<2xf32> -> memref<2xf32>
    ```

    The buffer has the elements of `value` in row-major order. `offset` is its
    place among the weights of the module, in bytes.
  }];
  let arguments = (ins ElementsAttr:$value, OptionalAttr<CPU_Offset>:$offset);
  let results = (outs CPU_Buffer:$buffer);
  let assemblyFormat = "(`offset` $offset^)? $value attr-dict `->` type($buffer)";
  let builders = [OpBuilder<(ins "::mlir::ElementsAttr":$value)>];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// With every element stored.
    Tensor getData() { return Tensor::fromAttribute(getValue())->expandSplat(); }
  }];
}

def CPU_BarrierOp : CPU_Op<"barrier", [HasParent<"ProgramOp">]> {
  let summary = "Waits until all threads have finished the kernels before it";
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

class CPU_KernelOp<string mnemonic, list<Trait> traits = []>
    : CPU_Op<mnemonic, traits # [
        HasParent<"ProgramOp">, RecursiveMemoryEffects,
        SingleBlockImplicitTerminator<"YieldOp">, CPU_KernelInterface]> {
  dag kernelArguments = (ins UnitAttr:$serial, OptionalAttr<StrAttr>:$label);
  string kernelFormat = [{
    (`schedule` qualified($schedule)^)? (`serial` $serial^)? attr-dict-with-keyword
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    SymShape getLoops(unsigned region);
    SymInt getFlops();
  }];
}

def CPU_MapOp : CPU_KernelOp<"map"> {
  let summary = "Runs its body at each point of a loop nest";
  let description = [{
    ```mlir
    cpu.map [3, 4] {
      %0 = cpu.load %in <sizes [3, 4] strides [1, 3]> : memref<4x3xf32>
      %1 = math.exp %0 : f32
      cpu.store %1, %out <sizes [3, 4] strides [4, 1]> : memref<3x4xf32>
    }
    ```

    A map or reduction that is `chained` takes turns with the kernel before it,
    a few rows at a time. The rows of a map are its loops but the last, and those
    of a reduction its parallel loops.
  }];
  let arguments = !con((ins CPU_SizesAttr:$sizes,
    OptionalAttr<CPU_MapScheduleAttr>:$schedule), kernelArguments,
    (ins UnitAttr:$chained));
  let regions = (region SizedRegion<1>:$epilogue);
  let assemblyFormat = "$sizes (`chained` $chained^)?" # kernelFormat # "$epilogue";
}

def CPU_ReduceOp : CPU_KernelOp<"reduce"> {
  let summary = "Reduces the inner loops of a loop nest";
  let description = [{
    ```mlir
    cpu.reduce [4] over [3] init {
      %zero = arith.constant 0.0 : f32
      cpu.yield %zero : f32
    } update {
    ^bb0(%sum: f32):
      %0 = cpu.load %in <sizes [4, 3] strides [3, 1]> : memref<4x3xf32>
      %1 = arith.addf %sum, %0 : f32
      cpu.yield %1 : f32
    } epilogue {
    ^bb0(%sum: f32):
      cpu.store %sum, %out <sizes [4] strides [1]> : memref<4xf32>
    }
    ```

    `init` yields one or more accumulators, and `update` runs on them at each
    point of the loops `sizes` and `reduced`.
  }];
  let arguments = !con((ins CPU_SizesAttr:$sizes, CPU_SizesAttr:$reduced,
    OptionalAttr<CPU_ReduceScheduleAttr>:$schedule), kernelArguments,
    (ins UnitAttr:$chained));
  let regions = (region SizedRegion<1>:$init, SizedRegion<1>:$update,
    SizedRegion<1>:$epilogue);
  let assemblyFormat = "$sizes `over` $reduced (`chained` $chained^)?" # kernelFormat #
    "`init` $init `update` $update `epilogue` $epilogue";
}

class CPU_ConvOp<string mnemonic, Attr schedules>
    : CPU_KernelOp<mnemonic, [CPU_ConvInterface]> {
  dag convArguments = !con((ins
    CPU_AxesAttr:$axes, DefaultValuedAttr<CPU_SizeAttr, "1">:$groups,
    DefaultValuedAttr<CPU_SizeAttr, "1">:$channels,
    DefaultValuedAttr<CPU_SizeAttr, "1">:$filters,
    Arg<Optional<CPU_Buffer>, "", [MemRead]>:$weights,
    OptionalAttr<CPU_ViewAttr>:$view, OptionalAttr<DenseI64ArrayAttr>:$packing,
    OptionalAttr<schedules>:$schedule, UnitAttr:$unsigned_input), kernelArguments);
  string sizesFormat = [{
    $axes (`groups` $groups^)? (`channels` $channels^)? (`filters` $filters^)?
    (`unsigned_input` $unsigned_input^)?
  }];
  string convFormat = [{
    (`packed` $packing^)? (`weights` $weights^ $view `:` type($weights))?
  }] # kernelFormat # "`init` $init `prologue` $prologue `epilogue` $epilogue";
  let regions = (region SizedRegion<1>:$init, SizedRegion<1>:$prologue,
    SizedRegion<1>:$epilogue);
}

def CPU_ContractionOp : CPU_ConvOp<"contraction",
    AnyAttrOf<[CPU_DirectScheduleAttr, CPU_SparseScheduleAttr, CPU_WinogradScheduleAttr,
               CPU_StrassenScheduleAttr]>> {
  let summary = "A convolution or matmul, with vectors along a group's filters";
  let description = [{
    ```mlir
    cpu.contraction [<outputs = 5, inputs = 5>] channels 3 filters 8
        weights %weights <sizes [1, 3, 1, 8] strides [0, 8, 0, 1]> : memref<24xf32>
    init {
      %zero = arith.constant 0.0 : f32
      cpu.yield %zero : f32
    } prologue {
      %0 = cpu.load %in <sizes [5, 1, 3] strides [3, 0, 1]> : memref<5x3xf32>
      cpu.yield %0 : f32
    } epilogue {
    ^bb0(%sum: f32):
      cpu.store %sum, %out <sizes [5, 1, 8] strides [8, 0, 1]> : memref<5x8xf32>
    }
    ```

    `channels` and `filters` count within one group. The loops are:

    | Of | Loops |
    |---|---|
    | `prologue`, which yields the input | the inputs of each axis, groups, channels |
    | `weights` | the taps of each axis, channels, groups, filters |
    | `init` and `epilogue` | the outputs of each axis, groups, filters |

    Sums start from `init`, which is the same all along the last axis. Inputs
    and weights are extended to its type, so they may be narrower; integers are
    signed, apart from an `unsigned_input`. A prologue that does more than load needs one group, static channels
    and no window. Constant weights have static sizes.

    Two hints guide the choice of a schedule, and nothing else. The last
    `spatial` axes are those of an image, whose neighbouring outputs may
    share their rounding errors. `density` is the percentage of inputs that are
    expected not to be zero.

    Weights that are `packed` are one row, in a layout that must be the
    schedule's: `[lanes, vectors]`, then for Winograd `height, width` or for
    Strassen `levels`, and then any `depth` or `sweep` above 1 and any `span`.
  }];
  let arguments = !con(convArguments, (ins
    DefaultValuedOptionalAttr<I64Attr, "0">:$spatial,
    DefaultValuedOptionalAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<100>]>, "100">:$density));
  let assemblyFormat = sizesFormat #
    "(`spatial` $spatial^)? (`density` $density^)?" # convFormat;
}

def CPU_WindowOp : CPU_ConvOp<"window",
    AnyAttrOf<[CPU_SlidingScheduleAttr, CPU_WinogradScheduleAttr]>> {
  let summary = "A pool, or a convolution whose vectors hold whole groups";
  let description = [{
    As `cpu.contraction`, but the regions have one last loop, over groups times
    channels in the prologue and groups times filters elsewhere. The prologue
    only loads, and that loop is static. A pool has no weights, and combines its inputs with `combiner`.
  }];
  let arguments = !con((ins AtomicRMWKindAttr:$combiner), convArguments);
  let assemblyFormat = "$combiner" # sizesFormat # convFormat;
}

def CPU_AttentionOp : CPU_KernelOp<"attention"> {
  let summary = "Weighs values by the softmax of the products of queries and keys";
  let description = [{
    ```mlir
    cpu.attention [6, 50] keys 70 depth 32 width 24
    query { ... } score { ^bb0(%product: f32): ... } key { ... } value { ... }
    epilogue {
    ^bb0(%sum: f32, %total: f32):
      %0 = arith.divf %sum, %total : f32
      cpu.store %0, %out <sizes [6, 50, 24] strides [24, 144, 1]> : memref<7200xf32>
    }
    ```

    The last of `sizes` counts the queries, and the others are batches and heads.
    Behind those, the loops are:

    | Of | Loops |
    |---|---|
    | `query` | queries, depth |
    | `score`, which scales or masks a product | keys, queries |
    | `key`, which only loads | keys, depth |
    | `value`, which only loads | keys, width |
    | `epilogue` | queries, width |

    A key's weight is `exp(score - m)`, where `m` is the query's highest score,
    but at least the lowest finite f32. The epilogue gets the weighted sum of the
    values, and the total of the weights, which is 1 if there are no keys.
  }];
  let arguments = !con((ins CPU_SizesAttr:$sizes, CPU_SizeAttr:$keys,
    CPU_HeadSize:$depth, CPU_HeadSize:$width,
    OptionalAttr<CPU_AttentionScheduleAttr>:$schedule), kernelArguments);
  let regions = (region SizedRegion<1>:$query, SizedRegion<1>:$score,
    SizedRegion<1>:$key, SizedRegion<1>:$value, SizedRegion<1>:$epilogue);
  let assemblyFormat = "$sizes `keys` $keys `depth` $depth `width` $width" # kernelFormat #
    "`query` $query `score` $score `key` $key `value` $value `epilogue` $epilogue";
}

//===----------------------------------------------------------------------===//
// The ops inside a kernel
//===----------------------------------------------------------------------===//

defvar CPU_InKernel = ParentOneOf<["MapOp", "ReduceOp", "ContractionOp", "WindowOp", "AttentionOp"]>;

class CPU_HasElement<string value> : TypesMatchWith<
    "has the buffer's element type, without a sign", "buffer", value,
    "::mlir::nn::cpu::getScalarType($_self)">;

def CPU_LoadOp : CPU_Op<"load", [CPU_InKernel, CPU_HasElement<"result">]> {
  let summary = "The element of a view at the current point of the loops";
  let arguments = (ins Arg<CPU_Buffer, "", [MemRead]>:$buffer, CPU_ViewAttr:$view);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer $view attr-dict `:` type($buffer)";
}

def CPU_StoreOp : CPU_Op<"store", [CPU_InKernel, CPU_HasElement<"value">]> {
  let summary = "Writes the element of a view at the current point of the loops";
  let arguments = (ins AnyType:$value, Arg<CPU_Buffer, "", [MemWrite]>:$buffer,
    CPU_ViewAttr:$view);
  let assemblyFormat = "$value `,` $buffer $view attr-dict `:` type($buffer)";
}

def CPU_GatherOp : CPU_Op<"gather", [CPU_InKernel, CPU_HasElement<"result">]> {
  let summary = "The element of a view at computed indices";
  let description = [{
    An index that is out of range reads the nearest element.
  }];
  let arguments = (ins Arg<CPU_Buffer, "", [MemRead]>:$buffer, CPU_ViewAttr:$view,
    Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer $view `[` $indices `]` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def CPU_IndexOp : CPU_Op<"index", [CPU_InKernel, NoMemoryEffect]> {
  let summary = "The position in a view of the current point of the loops";
  let description = [{
    A `linalg.index` in this form survives any change of the loops.
  }];
  let arguments = (ins CPU_ViewAttr:$view);
  let results = (outs Index:$result);
  let assemblyFormat = "$view attr-dict";
}

def CPU_QuantizeOp : CPU_Op<"quantize", [CPU_InKernel, Elementwise, Pure]> {
  let summary = "Rounds to an integer in a narrow range";
  let description = [{
    ```mlir
    %q = cpu.quantize %x plus 120 within 0, 255 : i8
    ```

    Rounds to the nearest even integer, adds `zero`, and keeps the sum between
    `low` and `high`. A NaN gives `low`. The result is an f32, or the low bits
    of the integer.
  }];
  let arguments = (ins F32:$value, CPU_Level:$zero, CPU_Level:$low, CPU_Level:$high);
  let results = (outs AnyTypeOf<[I8, I16, I32, F32]>:$result);
  let assemblyFormat = "$value `plus` $zero `within` $low `,` $high attr-dict `:` type($result)";
}

def CPU_YieldOp : CPU_Op<"yield", [CPU_InKernel, Pure, Terminator]> {
  let summary = "Hands values to the kernel";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, {}); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // NN_LIB_CPU_IR_CPUOPS_TD
