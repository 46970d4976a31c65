//===- LocalRules.td - Folds that touch no filter ----------*- tablegen -*-===//
//
// The file is generated once for each RULES_* macro, since each set of rules is
// a pass of its own.
//
//===----------------------------------------------------------------------===//

include "mlir/IR/PatternBase.td"
include "nn/Dialect/NNOps.td"

def HasOneUse : Constraint<CPred<"$0.hasOneUse()">, "has no other user">;
def HasSameType : Constraint<CPred<"$0.getType() == $1.getType()">,
                             "keeps the type">;
def HasNoActivation : Constraint<CPred<"hasNoActivation($0)">,
                                 "has no activation yet">;
class ComesFrom<string ops> : Constraint<
    CPred<"::llvm::isa_and_present<" # ops # ">($0.getDefiningOp())">,
    "comes from " # ops>;

//===----------------------------------------------------------------------===//
// Shifts into biases
//===----------------------------------------------------------------------===//

def ShiftFitsBias : Constraint<CPred<"canAddToBias($0, $1)">,
    "adds a constant for each channel, and the new bias fits its type">;
def AddToBias : NativeCodeCall<"addToBias($_builder, $0, $1)">;

// `source` binds $input, and $shifted to its own result.
class ShiftIntoBias<dag source, string producers> : Pat<source,
  (AddToBias $input, $shifted),
  [(ComesFrom<producers> $input), (HasOneUse $input), (HasNoActivation $input),
   (HasSameType $input, $shifted), (ShiftFitsBias $input, $shifted)]>;

defvar layers = "ConvOp, ConvTransposeOp, DenseOp";

#ifdef RULES_BIAS_ADD
// bias_add(conv(x, w, b), c) = conv(x, w, b + c)
def BiasAddIntoLayer
    : ShiftIntoBias<(NN_BiasAddOp:$shifted $input, $_, $_), layers>;

// bias_add(bias_add(x, b), c) = bias_add(x, b + c)
def BiasAddIntoBiasAdd
    : ShiftIntoBias<(NN_BiasAddOp:$shifted $input, $_, $_), "BiasAddOp">;
#endif

#ifdef RULES_BINARY
defvar biased = layers # ", BiasAddOp";

// conv(x, w, b) + c = conv(x, w, b + c)
def AddIntoBias : ShiftIntoBias<(NN_AddOp:$shifted $input, $_, $_), biased>;

// c + conv(x, w, b) = conv(x, w, b + c)
def SwappedAddIntoBias
    : ShiftIntoBias<(NN_AddOp:$shifted $_, $input, $_), biased>;

// conv(x, w, b) - c = conv(x, w, b - c)
def SubIntoBias : ShiftIntoBias<(NN_SubOp:$shifted $input, $_, $_), biased>;
#endif

//===----------------------------------------------------------------------===//
// Activations into their producers
//===----------------------------------------------------------------------===//

#ifdef RULES_ACTIVATION
// relu(conv(x)) = conv(x) with activation = relu
class ActivationIntoProducer<Op op, string activation> : Pat<
  (op:$activated $input),
  (NativeCodeCall<"setActivation($_builder, $0, Activation::" # activation # ")">
      $input),
  [(ComesFrom<"ActivatedOpInterface"> $input), (HasOneUse $input),
   (HasNoActivation $input), (HasSameType $input, $activated)]>;

def FuseRelu : ActivationIntoProducer<NN_ReluOp, "Relu">;
def FuseRelu6 : ActivationIntoProducer<NN_Relu6Op, "Relu6">;
def FuseReluN1To1 : ActivationIntoProducer<NN_ReluN1To1Op, "ReluN1To1">;
def FuseTanh : ActivationIntoProducer<NN_TanhOp, "Tanh">;
#endif

//===----------------------------------------------------------------------===//
// Batch norm into mul and add
//===----------------------------------------------------------------------===//

#ifdef RULES_RESOLVE
def IsResolvable : Constraint<CPred<"canResolve($0)">,
    "has constant parameters whose scale and shift fit the data's type">;
def Centered : NativeCodeCall<"subtractMean($_builder, $0, $1)">;
def ScaleOf : NativeCodeCall<"createScale($_builder, $0)">;
def ShiftOf : NativeCodeCall<"createShift($_builder, $0)">;
defvar none = ConstantEnumCase<NN_Activation, "none">;

// batch_norm(x) = x * s + (beta - mean * s), s = gamma / sqrt(variance + eps)
def ResolveBatchNorm : Pat<
  (NN_BatchNormOp:$norm $input, $_, $_, $_, $_, $_, $_, $_),
  (NN_AddOp (NN_MulOp (Centered $input, $norm), (ScaleOf $norm), none,
                      (returnType $norm)),
            (ShiftOf $norm), none),
  [(IsResolvable $norm)]>;
#endif
