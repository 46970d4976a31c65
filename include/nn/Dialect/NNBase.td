//===- NNBase.td - The nn dialect, its types and enums -----*- tablegen -*-===//

#ifndef NN_DIALECT_NNBASE_TD
#define NN_DIALECT_NNBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nn/Dialect/NNInterfaces.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::mlir::nn";
  let summary = "Neural networks for inference, as frameworks write them";
  let description = [{
    Ops work on ranked tensors. Batch and spatial sizes may be dynamic, and a
    result's type may say less than its operands imply. Settings follow the
    operands as `name = value`, in any order, and may be left out when they
    have their default.
  }];
  let hasConstantMaterializer = 1;
  // Reified shapes are ops of these.
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"];
}

//===----------------------------------------------------------------------===//
// Types and attributes
//===----------------------------------------------------------------------===//

def NN_Float : AnyTypeOf<[F16, BF16, F32, F64], "f16, bf16, f32 or f64">;
def NN_Number : AnyTypeOf<
    [NN_Float, I8, I16, I32, I64, UI8, UI16, UI32, UI64], "number">;
def NN_Element : AnyTypeOf<[NN_Number, I1], "number or i1">;

def NN_FloatTensor : RankedTensorOf<[NN_Float]>;
def NN_NumberTensor : RankedTensorOf<[NN_Number]>;
def NN_Tensor : RankedTensorOf<[NN_Element]>;
def NN_FloatVector : RankedTensorOf<[NN_Float], [HasAnyRankOfPred<[1]>],
                                    "1-D tensor">;

def NN_Int : TypedSignlessIntegerAttrBase<I64, "int64_t", "64-bit integer"> {
  let convertFromStorage = "$_self.getInt()";
}
def NN_Real : FloatAttrBase<F64, "64-bit float"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}
defvar NN_OptionalInts = OptionalAttr<DenseI64ArrayAttr>;

// Stored IR holds the numbers of the cases, so they never change.
class NN_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::nn";
}

def NN_Activation : NN_Enum<"Activation", "activation applied to the result", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Relu", 1, "relu">,
  I32EnumAttrCase<"Relu6", 2, "relu6">,
  I32EnumAttrCase<"ReluN1To1", 3, "relu_n1_to_1">,
  I32EnumAttrCase<"Tanh", 4, "tanh">]>;

def NN_DataLayout : NN_Enum<"ChannelLayout", "where the channel axis is", [
  I32EnumAttrCase<"ChannelsFirst", 0, "channels_first">,
  I32EnumAttrCase<"ChannelsLast", 1, "channels_last">]>;

def NN_FilterLayout : NN_Enum<"FilterLayout", "order of a filter's axes", [
  I32EnumAttrCase<"OIHW", 0, "oihw">,
  I32EnumAttrCase<"OHWI", 1, "ohwi">,
  I32EnumAttrCase<"HWIO", 2, "hwio">,
  I32EnumAttrCase<"HWIM", 3, "hwim">,
  I32EnumAttrCase<"OneHWO", 4, "1hwo">,
  I32EnumAttrCase<"IOHW", 5, "iohw">,
  I32EnumAttrCase<"HWOI", 6, "hwoi">]>;

def NN_Padding : NN_Enum<"Padding", "how a window's padding is chosen", [
  I32EnumAttrCase<"Explicit", 0, "explicit">,
  I32EnumAttrCase<"Valid", 1, "valid">,
  I32EnumAttrCase<"SameUpper", 2, "same_upper">,
  I32EnumAttrCase<"SameLower", 3, "same_lower">]>;

def NN_Rounding : NN_Enum<"Rounding", "how the number of windows is rounded", [
  I32EnumAttrCase<"Floor", 0, "floor">,
  I32EnumAttrCase<"Ceil", 1, "ceil">,
  I32EnumAttrCase<"Onnx", 2, "onnx">]>;

def NN_PadMode : NN_Enum<"PadMode", "what fills the border", [
  I32EnumAttrCase<"Constant", 0, "constant">,
  I32EnumAttrCase<"Reflect", 1, "reflect">,
  I32EnumAttrCase<"Edge", 2, "edge">,
  I32EnumAttrCase<"Wrap", 3, "wrap">]>;

defvar NN_ActivationAttr =
    DefaultValuedAttr<NN_Activation, "::mlir::nn::Activation::None">;
defvar NN_LayoutAttr = DefaultValuedAttr<NN_DataLayout,
    "::mlir::nn::ChannelLayout::ChannelsFirst">;
defvar NN_PaddingAttr =
    DefaultValuedAttr<NN_Padding, "::mlir::nn::Padding::Explicit">;
defvar NN_RoundingAttr =
    DefaultValuedAttr<NN_Rounding, "::mlir::nn::Rounding::Floor">;

//===----------------------------------------------------------------------===//
// Op classes
//===----------------------------------------------------------------------===//

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, traits>;

// Adds C++ definitions to an op. Unlike `extraClassDefinition`, these add up.
class NN_Defines<string name, code definitions, code declarations = "">
    : NativeOpTrait<name, [], declarations, definitions> {
  let cppNamespace = "::mlir::nn::detail";
}

// An op without effects whose shape rule is also its verifier, and reifies its
// shapes. It defines `inferShapes` and `computeSizes`.
class NN_ShapedOp<string mnemonic, list<Trait> traits = [],
                  list<Trait> last = []>
    : NN_Op<mnemonic, traits # [Pure,
  DeclareOpInterfaceMethods<ShapeRuleOpInterface, ["computeSizes"]>,
  DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                            ["reifyResultShapes"]>,
  NN_Defines<"ReifiesByRule", [{
    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder, ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      return ::mlir::nn::detail::reifyByRule(*this, builder, shapes);
    }
  }]>] # last>;

// The same for an op whose result types follow from its operands and settings.
// `elementTypes` initializes a C++ vector of the results' element types. It may
// use the settings of `op`, and `element(i)`, the element type of operand i.
class NN_ComputeOp<string mnemonic, list<Trait> traits = [],
                   string elementTypes = "{element(0)}">
    : NN_ShapedOp<mnemonic, traits, [
  DeclareOpInterfaceMethods<InferTypeOpInterface>,
  NN_Defines<"InfersByRule", [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      auto getElementTypes = [](::mlir::Operation *raw) {
        auto op = ::llvm::cast<$cppClass>(raw);
        [[maybe_unused]] auto element = [&](unsigned i) {
          return ::mlir::getElementTypeOrSelf(op->getOperand(i));
        };
        return ::llvm::SmallVector<::mlir::Type>}] # elementTypes # [{;
      };
      return ::mlir::nn::detail::inferByRule(
          ::mlir::OperationName(getOperationName(), context), location, operands,
          attributes, properties, getElementTypes, types);
    }
  }], [{
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs) {
      return ::mlir::nn::detail::areCompatible(lhs, rhs);
    }
  }]>]>;

// Defines `computeSizes` for an op whose result has its first operand's shape.
def NN_KeepsSizes : NN_Defines<"KeepsSizes", [{
  ::mlir::nn::ResultSizes
  $cppClass::computeSizes(::llvm::ArrayRef<::mlir::nn::Sizes> operands) {
    return {operands.front()};
  }
}]>;

// Defines `computeSizes` for an op whose operands broadcast.
def NN_BroadcastsSizes : NN_Defines<"BroadcastsSizes", [{
  ::mlir::nn::ResultSizes
  $cppClass::computeSizes(::llvm::ArrayRef<::mlir::nn::Sizes> operands) {
    return {::mlir::nn::getBroadcastSizes(operands)};
  }
}]>;

// The assembly format `operands name = value ... flag : (types) -> types`.
// `lists` are the settings that are optional dense arrays, for which the generated
// parser would ask for `array<i64: ...>`. They print after `settings`.
class NN_Format<string operands, list<string> settings, list<string> flags = [],
                list<string> lists = [], list<string> last = []> {
  list<string> clauses =
      !foreach(name, settings, "`" # name # "` `=` $" # name) #
      !foreach(name, lists, "`" # name # "` `=` custom<List>($" # name # ")") #
      !foreach(name, last, "`" # name # "` `=` $" # name) #
      !foreach(name, flags, "`" # name # "` $" # name);
  string text = operands #
      !if(!empty(clauses), "", " oilist(" # !interleave(clauses, " | ") # ")") #
      " attr-dict `:` functional-type(operands, results)";
}

// One operand, and a result of the same shape and element type.
class NN_UnaryOp<string mnemonic, string what, Type tensor = NN_FloatTensor>
    : NN_ComputeOp<mnemonic, [SameOperandsAndResultElementType, NN_KeepsSizes]> {
  let summary = what;
  let arguments = (ins tensor:$input);
  let results = (outs tensor:$result);
  let assemblyFormat = NN_Format<"$input", []>.text;
  let extraClassDefinition = [{
    ::mlir::FailureOr<::mlir::nn::Shapes>
    $cppClass::inferShapes(::llvm::ArrayRef<::mlir::nn::Shape> operands) {
      return ::mlir::nn::Shapes{operands.front()};
    }
  }];
}

#endif // NN_DIALECT_NNBASE_TD
