//===- Passes.td - Passes on and around cpu programs -------*- tablegen -*-===//

#ifndef NN_LIB_CPU_TRANSFORMS_PASSES_TD
#define NN_LIB_CPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class CPU_ProgramPass<string name> : Pass<name, "::mlir::nn::cpu::ProgramOp">;

def AttachTargetPass : Pass<"cpu-attach-target", "::mlir::ModuleOp"> {
  let summary = "Marks the functions to compile with a #cpu.target";
  let description = [{
    Marks each function that takes and returns only ranked tensors,
    has one block and calls nothing external, unless it is private and only such
    functions call it. A function that has a `cpu.target` keeps it.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "",
           "avx512, avx2, neon or an LLVM processor (default: the host's)">,
    Option<"triple", "triple", "std::string", "",
           "The platform (default: the host's)">,
    Option<"bf16", "bf16", "bool", "false",
           "Warn if the processor lacks the instructions for bf16">,
    Option<"entryOnly", "entry-only", "bool", "false",
           "Mark the only public function, or @main, as the cpu.entry, and make all else private">];
  let dependentDialects = ["::mlir::nn::cpu::CPUDialect"];
}

def InlineCallsPass : Pass<"cpu-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines every call in the functions that have a cpu.target";
  let description = [{
    Unlike `--inline`, it leaves the calls of those functions alone. A call that
    cannot be inlined is an error.
  }];
}

def FindAttentionPass : CPU_ProgramPass<"cpu-find-attention"> {
  let summary = "Makes one kernel of two matmuls and the softmax between them";
  let description = [{
    The scores may pass through any maps, which scale, mask or cap them. Nothing
    else may read them or their softmax. It runs before `--cpu-fuse`.
  }];
}

def ForwardKeysPass : CPU_ProgramPass<"cpu-forward-keys"> {
  let summary = "Lets attention read keys and values that a model first repeats or scales";
  let description = [{
    Heads that share their keys get a loop of their own. A constant factor of the
    keys, between 2^-10 and 1 in size, moves to the queries.
  }];
}

def PrepareDotProductsPass : CPU_ProgramPass<"cpu-prepare-dot-products"> {
  let summary = "Gives contractions the types and layout of the target's dot products";
  let description = [{
    Bytes get contiguous channels. Where the target multiplies them more slowly as
    they are, they are extended to i16. With one or three channels, a row of taps then
    counts as the channels. Only contractions with constant weights change.
  }];
  let options = [
    Option<"bf16", "bf16", "bool", "false",
           "Round the inputs and weights of f32 contractions to bf16, if the target has its instructions">,
    Option<"winograd", "winograd", "bool", "true",
           "Keep f32 and bytes where Winograd's algorithm is expected to be faster">];
}

def MergeTapsPass : CPU_ProgramPass<"cpu-merge-taps"> {
  let summary = "Makes a row of taps the channels, where that lets Winograd's algorithm gain";
  let description = [{
    It is for a large window on a few channels of f32, as in the first layer of a
    ResNet. The input is copied with its channels last, and needs a static width.
  }];
}

def FusePass : CPU_ProgramPass<"cpu-fuse"> {
  let summary = "Moves maps into the kernels before and after them";
  let description = [{
    A map becomes part of the epilogues of the kernels that write its input, or
    of the kernels that read its output. No element is computed twice,
    unless that takes one cheap operation inside a reduction.
  }];
}

def CombineQuantizersPass : CPU_ProgramPass<"cpu-combine-quantizers"> {
  let summary = "Makes one op of the steps that round, shift and clamp a value";
  let description = [{
    The `cpu.quantize` also takes in the conversions that follow it, so a value
    that is dequantized at once never becomes a byte. No result changes.
  }];
}

def ElideCopiesPass : CPU_ProgramPass<"cpu-elide-copies"> {
  let summary = "Computes the source of a copy in the place of its destination";
  let description = [{
    The operands of a concatenation thus lie inside its result, even if other
    kernels read them.
  }];
}

def PadRowsPass : CPU_ProgramPass<"cpu-pad-rows"> {
  let summary = "Pads the channels of each pixel for vectors and caches";
  let description = [{
    Rows get a distance that is a whole number of vectors, and that spreads them
    over the sets of a cache.
  }];
}

def SplitReductionsPass : CPU_ProgramPass<"cpu-split-reductions"> {
  let summary = "Cuts a long reduction with few results into parts for the threads";
  let description = [{
    A second reduction combines the parts. The terms must be free to change their
    order, and the first reduced loop must be known to have a divisor of at most 16.
  }];
}

def MarkSparseInputsPass : CPU_ProgramPass<"cpu-mark-sparse-inputs"> {
  let summary = "Marks the contractions whose input has the zeros of a ReLU";
  let description = [{
    It follows them through copies, upper bounds and scales. `--cpu-select-schedule`
    may then give such a kernel a schedule that skips them.
  }];
}

def ApplyTuningPass : Pass<"cpu-apply-tuning", "::mlir::ModuleOp"> {
  let summary = "Gives kernels the schedules that a tuning file has for them";
  let description = [{
    `nn-compile --tune` writes such a file. A kernel that has a schedule is left
    as it is. So is one whose entry does not verify, with a warning.
  }];
  let options = [
    Option<"file", "file", "std::string", "", "The tuning file">,
    Option<"winograd", "winograd", "bool", "true", "Allow Winograd's and Strassen's algorithms">];
}

def PrintCandidatesPass : Pass<"cpu-print-candidates", "::mlir::ModuleOp"> {
  let summary = "Prints the schedules that tuning starts with, as entries of its file";
  let description = [{
    It lists each convolution, matmul, pool and attention that has no schedule yet,
    with the default first, and changes nothing.
  }];
  let options = [
    Option<"winograd", "winograd", "bool", "true", "Allow Winograd's and Strassen's algorithms">];
}

def SelectSchedulePass : CPU_ProgramPass<"cpu-select-schedule"> {
  let summary = "Chooses the algorithm, loop order and tiles of each kernel";
  let description = [{
    It also merges loops, and moves a bias into the initial value of the sums. A
    kernel that has a schedule is left as it is.
  }];
  let options = [
    Option<"winograd", "winograd", "bool", "true", "Allow Winograd's and Strassen's algorithms">];
}

def ChainRowsPass : CPU_ProgramPass<"cpu-chain-rows"> {
  let summary = "Makes one pass over memory of the kernels of a norm or softmax";
  let description = [{
    Scheduled maps and reductions that follow each other, and work on the same
    rows, are marked as `chained`.
  }];
}

def PackWeightsPass : CPU_ProgramPass<"cpu-pack-weights"> {
  let summary = "Lays out constants in the order that their kernel reads them";
}

def PlanArenaPass : Pass<"cpu-plan-arena", "::mlir::ModuleOp"> {
  let summary = "Gives each buffer its place in the arena or among the weights";
  let description = [{
    Buffers that are never alive together may share their room. So do equal
    constants, also those of different programs.
  }];
}

def InsertBarriersPass : CPU_ProgramPass<"cpu-insert-barriers"> {
  let summary = "Lets several threads run a program together";
  let description = [{
    Marks small kernels as `serial`, puts a barrier between kernels that touch
    the same memory, and marks the program as `threaded`.
  }];
}

def BufferizePass : Pass<"cpu-bufferize", "::mlir::ModuleOp"> {
  let summary = "Bufferizes the functions around the programs";
  let description = [{
    These are the functions that launch programs, and those that call them.
    It runs upstream's one-shot bufferization with dense memrefs in signatures,
    and frees what they allocate, apart from their results. A function with a
    `memref.dealloc` of its own gets no further ones. An op that upstream cannot
    bufferize is an error that names it.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"];
}

#endif // NN_LIB_CPU_TRANSFORMS_PASSES_TD
