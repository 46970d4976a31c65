//===- CPUInterfaces.td - What kernels have in common ------*- tablegen -*-===//

#ifndef NN_LIB_CPU_IR_CPUINTERFACES_TD
#define NN_LIB_CPU_IR_CPUINTERFACES_TD

include "mlir/IR/OpBase.td"

def CPU_KernelInterface : OpInterface<"KernelOpInterface"> {
  let cppNamespace = "::mlir::nn::cpu";
  let description = [{
    A loop nest that becomes one function. It stores its results in its last
    region, the epilogue, which runs once at each point of the parallel loops.
  }];
  let methods = [
    InterfaceMethod<"The sizes of the loops of a region.",
      "::mlir::nn::cpu::SymShape", "getLoops", (ins "unsigned":$region)>,
    InterfaceMethod<"The arithmetic of one run, as the model was written.",
      "::mlir::nn::cpu::SymInt", "getFlops">,
    InterfaceMethod<"Null until one is chosen.",
      "::mlir::Attribute", "getScheduleAttr">,
    InterfaceMethod<"Whether the first thread runs the kernel alone.",
      "bool", "getSerial">,
    InterfaceMethod<"", "void", "setSerial", (ins "bool":$serial)>,
    InterfaceMethod<"The shapes for people, from before loops were merged.",
      "::mlir::StringAttr", "getLabelAttr">,
    InterfaceMethod<"", "void", "setLabelAttr", (ins "::mlir::StringAttr":$label)>];
  let extraSharedClassDeclaration = [{
    ::mlir::Block &getEpilogueBlock() { return $_op->getRegions().back().front(); }
    ::mlir::nn::cpu::SymShape getParallelLoops() {
      return $_op.getLoops($_op->getNumRegions() - 1);
    }
  }];
}

def CPU_ConvInterface : OpInterface<"ConvOpInterface", [CPU_KernelInterface]> {
  let cppNamespace = "::mlir::nn::cpu";
  let description = [{
    A kernel that slides a window over its input, and keeps a tile of results in
    registers: a convolution, a matmul or a pool.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::nn::cpu::Geometry", "getGeometry", (ins), "", [{
      return {::mlir::nn::cpu::getAxes($_op.getAxesAttr()),
              $_op.getGroups(), $_op.getChannels(), $_op.getFilters()};
    }]>,
    InterfaceMethod<"", "void", "setAxesAttr", (ins "::mlir::nn::cpu::AxesAttr":$axes)>,
    InterfaceMethod<"", "void", "setScheduleAttr", (ins "::mlir::Attribute":$schedule)>,
    InterfaceMethod<"The layout of packed weights, or null.",
      "::mlir::DenseI64ArrayAttr", "getPackingAttr">,
    InterfaceMethod<"", "void", "setPackingAttr", (ins "::mlir::DenseI64ArrayAttr":$packing)>,
    InterfaceMethod<"", "bool", "getUnsignedInput">,
    InterfaceMethod<"", "::mlir::Region &", "getInit">,
    InterfaceMethod<"", "::mlir::Region &", "getPrologue">];
  let extraClassDeclaration = [{
    bool isPacked() { return getPackingAttr() != nullptr; }
    /// Without a buffer for a pool.
    View getWeightView();
    void setWeightView(const View &view);
    /// The view that the prologue loads, if that is all it does.
    std::optional<View> getInputView();
    Type getInputType();
    /// The type of the accumulators.
    Type getSumType();
  }];
}

#endif // NN_LIB_CPU_IR_CPUINTERFACES_TD
