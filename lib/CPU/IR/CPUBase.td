//===- CPUBase.td - The cpu dialect and its attributes -----*- tablegen -*-===//

#ifndef NN_LIB_CPU_IR_CPUBASE_TD
#define NN_LIB_CPU_IR_CPUBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def CPU_Dialect : Dialect {
  let name = "cpu";
  let cppNamespace = "::mlir::nn::cpu";
  let summary = "A model as a list of CPU kernels over buffers";
  let description = [{
    The stage between linalg and vector code. A `cpu.program` holds buffers and
    the kernels that run on them, in order, and a function launches it. A kernel is a loop nest whose
    regions say what happens at one point of it, with scalar `arith` and `math`
    ops between `cpu.load` and `cpu.store`.

    Passes add each decision to the IR: the schedule of a kernel, its packed
    weights, the place of a buffer, and the barriers between threads. The
    dialect is a stage of the compiler and no storage format, so its syntax may
    change between releases.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let discardableAttrs = (ins "::mlir::nn::cpu::TargetAttr":$target,
                              "::mlir::UnitAttr":$entry);
}

class CPU_Attr<string name, string keyword> : AttrDef<CPU_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

class CPU_Number<string default> : DefaultValuedParameter<"int64_t", default>;

class CPU_Size : AttrParameter<"::mlir::nn::cpu::SymInt", "a size",
                               "const ::mlir::nn::cpu::SymInt &"> {
  let parser = "parseSize($_parser)";
  let printer = "$_printer.getStream() << $_self";
}

class CPU_SizeOrZero : CPU_Size {
  let defaultValue = "0";
}

class CPU_Sizes : AttrParameter<"::mlir::nn::cpu::SymShape", "sizes",
                                "::llvm::ArrayRef<::mlir::nn::cpu::SymInt>"> {
  let parser = "parseSizes($_parser)";
  let printer = "printSizes($_printer, $_self)";
}

def CPU_SizeAttr : CPU_Attr<"Size", "size"> {
  let summary = "A polynomial in the symbols of a program";
  let description = [{
    ```mlir
    64*s0*s1 + 2
    ```

    Each size, stride and offset in the dialect is one. `s0` is the first of the
    sizes that `cpu.launch` gives the program, none of which is negative.
  }];
  let parameters = (ins CPU_Size<>:$value);
  let assemblyFormat = "$value";
  let returnType = "::mlir::nn::cpu::SymInt";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::mlir::nn::cpu::SizeAttr::get($_builder.getContext(), $0)";
}

def CPU_SizesAttr : CPU_Attr<"Sizes", "sizes"> {
  let summary = "The sizes of a loop nest";
  let parameters = (ins CPU_Sizes<>:$value);
  let assemblyFormat = "$value";
  let returnType = "::llvm::ArrayRef<::mlir::nn::cpu::SymInt>";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = [{::mlir::nn::cpu::SizesAttr::get(
      $_builder.getContext(), ::mlir::nn::cpu::SymShape($0))}];
}

def CPU_TargetAttr : CPU_Attr<"Target", "target"> {
  let summary = "The processor that code is generated for";
  let description = [{
    ```mlir
    #cpu.target<lanes = 8, registers = 16, cpu = "x86-64-v3">
    ```

    A vector register holds `lanes` elements of 32 bits. `l1` and `l2` are the
    bytes in the data caches of one core. The strings are LLVM's names for the
    platform, the instruction set, and the processor to order instructions for.
    `extensions` lists LLVM's names, with commas, for the further instructions
    that may multiply narrow types.

    As the attribute `cpu.target` of a function, it asks for that function to
    be compiled. `cpu.entry` beside it says that the runtime of `nn-compile`
    will call the function.
  }];
  let parameters = (ins
    "int64_t":$lanes, "int64_t":$registers,
    CPU_Number<"32768">:$l1, CPU_Number<"524288">:$l2,
    StringRefParameter<"", [{""}]>:$triple,
    StringRefParameter<"", [{""}]>:$cpu,
    StringRefParameter<"", [{""}]>:$tune,
    StringRefParameter<"", [{""}]>:$extensions);
  let genVerifyDecl = 1;
}

def CPU_ViewAttr : CPU_Attr<"View", "view"> {
  let summary = "A strided window on a buffer";
  let description = [{
    ```mlir
    <sizes [4, 3] strides [1, 4] offset 12>
    ```

    Element `i` of the view is element `offset + dot(i, strides)` of the buffer.
    A transpose, slice or broadcast, and most reshapes, only change these
    numbers. A dimension of size 1 has stride 0.
  }];
  let parameters = (ins
    CPU_Sizes<>:$sizes, CPU_Sizes<>:$strides, CPU_SizeOrZero<>:$offset);
  let assemblyFormat =
      "`<` `sizes` $sizes `strides` $strides (`offset` $offset^)? `>`";
  let genVerifyDecl = 1;
}

def CPU_AxisAttr : CPU_Attr<"Axis", "axis"> {
  let summary = "A batch or spatial dimension of a convolution or pool";
  let description = [{
    ```mlir
    <outputs = 56, inputs = 56, taps = 3, pad = 1>
    ```

    Tap `k` of output `i` reads input `i * stride + k * dilation - pad`, and is
    skipped if there is no such input.
  }];
  let parameters = (ins
    CPU_Size<>:$outputs, CPU_Size<>:$inputs, CPU_Number<"1">:$taps,
    CPU_Number<"1">:$stride, CPU_Number<"1">:$dilation, CPU_Number<"0">:$pad);
  let genVerifyDecl = 1;
}

def CPU_AxesAttr : ArrayOfAttr<CPU_Dialect, "Axes", "axes", "AxisAttr"> {
  let summary = "The axes of a convolution or pool, outermost first";
}

//===----------------------------------------------------------------------===//
// Schedules
//===----------------------------------------------------------------------===//

def CPU_MapScheduleAttr : CPU_Attr<"MapSchedule", "elementwise"> {
  let summary = "Schedules a map";
  let description = [{
    Vectors of `lanes` elements run along the last of two or more loops. A map
    that `transposes` takes as many rows at a time. It loads and stores such a
    square along the rows, where those are contiguous instead.
  }];
  let parameters = (ins "int64_t":$lanes, DefaultValuedParameter<"bool", "false">:$transposes);
}

def CPU_ReduceScheduleAttr : CPU_Attr<"ReduceSchedule", "reduction"> {
  let summary = "Schedules a reduction";
  let description = [{
    Vectors of `lanes` elements run along loop `dim`, which counts the parallel
    loops first. It is one of those, or else the last reduced loop, which
    changes the order of the terms.
  }];
  let parameters = (ins "int64_t":$dim, "int64_t":$lanes);
}

def CPU_DirectScheduleAttr : CPU_Attr<"DirectSchedule", "direct"> {
  let summary = "Schedules a contraction as a direct convolution or matmul";
  let description = [{
    A tile of up to `rows` outputs along the last axis, by `vectors` vectors of
    `lanes` filters, stays in registers. Each panel of weights, which is as wide
    as a tile, is used for `block` tiles in a row. Weights that are `resident`
    stay in cache, and need no prefetching. A step adds the products of `depth`
    neighbouring channels to each lane, as a dot-product instruction does.
    For f32 with one lane, vectors thus run along the channels instead.

    With a `span`, the products of bytes are first added in 16 bits, for that
    many steps. Packing moves what could saturate there into further steps.

    A matmul that `copies` packs each panel of weights that are not constant
    into scratch memory, for one block.
  }];
  let parameters = (ins
    "int64_t":$rows, "int64_t":$vectors, "int64_t":$lanes,
    CPU_Number<"1">:$block, DefaultValuedParameter<"bool", "false">:$resident,
    CPU_Number<"1">:$depth, CPU_Number<"0">:$span,
    DefaultValuedParameter<"bool", "false">:$copies);
}

def CPU_SparseScheduleAttr : CPU_Attr<"SparseSchedule", "sparse"> {
  let summary = "Schedules a contraction that skips the zeros of its input";
  let description = [{
    One output by `vectors` vectors of `lanes` filters stays in registers. The
    weights of up to `channels` channels stay in cache, while `block` outputs in
    a row use them.
  }];
  let parameters = (ins
    "int64_t":$vectors, "int64_t":$lanes, "int64_t":$channels,
    CPU_Number<"1">:$block);
}

def CPU_WinogradScheduleAttr : CPU_Attr<"WinogradSchedule", "winograd"> {
  let summary = "Schedules a convolution with Winograd's algorithm";
  let description = [{
    A patch gives `height` by `width` outputs along the last two axes. A
    `sweep` of that many panels takes in the inputs of one point before the next
    point. The rest is as in `#cpu.direct`, with patches for rows.
  }];
  let parameters = (ins
    "int64_t":$height, "int64_t":$width, "int64_t":$rows, "int64_t":$vectors,
    "int64_t":$lanes, CPU_Number<"1">:$block, CPU_Number<"1">:$sweep);
}

def CPU_StrassenScheduleAttr : CPU_Attr<"StrassenSchedule", "strassen"> {
  let summary = "Schedules a matmul with Strassen's algorithm";
  let description = [{
    Each of 1 or 2 `levels` halves the channels and the filters, and doubles the
    outputs of a patch, which lie along the last axis. The rest is as in
    `#cpu.winograd`.
  }];
  let parameters = (ins
    "int64_t":$levels, "int64_t":$rows, "int64_t":$vectors, "int64_t":$lanes,
    CPU_Number<"1">:$block, CPU_Number<"1">:$sweep);
}

def CPU_SlidingScheduleAttr : CPU_Attr<"SlidingSchedule", "sliding"> {
  let summary = "Schedules a window that slides along its last axis";
  let description = [{
    A tile of up to `rows` outputs by one vector of `lanes` filters stays in
    registers, with the weights of `taps` taps at a time. A pass over the image
    computes `block` vectors of each output.
  }];
  let parameters = (ins
    "int64_t":$rows, "int64_t":$lanes, "int64_t":$taps, CPU_Number<"1">:$block);
}

def CPU_AttentionScheduleAttr : CPU_Attr<"AttentionSchedule", "online"> {
  let summary = "Schedules attention with an online softmax";
  let description = [{
    A panel is `vectors` vectors of `lanes` queries. A tile of it by up to `rows`
    keys, or elements of the values, stays in registers. `block` panels in a row
    take in the same `keys` keys.
  }];
  let parameters = (ins
    "int64_t":$rows, "int64_t":$vectors, "int64_t":$lanes, "int64_t":$keys,
    CPU_Number<"1">:$block);
}

#endif // NN_LIB_CPU_IR_CPUBASE_TD
