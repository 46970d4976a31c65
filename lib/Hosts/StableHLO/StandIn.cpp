//===- StandIn.cpp - Dialects that only carry StableHLO's generic form ----===//
//
//   %0 = "stablehlo.dot_general"(%x, %w) <{dot_dimension_numbers =
//            #stablehlo.dot<lhs_contracting_dimensions = [1], ...>}> : ...
//
// A tool without StableHLO's library can still parse, fold and print this. A
// stand-in takes any op, attribute and type in its namespace, and keeps the
// last two as text. Its ops stay unregistered, and get their interfaces through
// the dialect.
//
//===----------------------------------------------------------------------===//

#include "Hosts/StableHLO/StandIn.h"

#include "Hosts/Common/Models.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

static ParseResult rejectCustomSyntax(OpAsmParser &parser,
                                      OperationState &state) {
  // Without a column, the message does not quote the line, which often holds a
  // whole weight.
  Location loc = parser.getEncodedSourceLoc(parser.getNameLoc());
  if (auto place = dyn_cast<FileLineColLoc>(loc))
    loc = FileLineColLoc::get(place.getFilename(), place.getLine(), 0);
  return emitError(loc)
         << "'" << state.name
         << "' is written in StableHLO's own syntax, but this tool reads only "
            "the generic form. Write that with "
            "module.operation.get_asm(print_generic_op_form=True) in Python, "
            "where JAX's module is lowered.compiler_ir(), or convert the file "
            "with stablehlo-opt or iree-opt and --mlir-print-op-generic";
}

/// The ops without a region that the folds read or create.
static bool isKnownToBePure(StringRef name) {
  static constexpr StringLiteral names[] = {
      // clang-format off
      "abs", "add", "batch_norm_inference", "broadcast_in_dim", "clamp",
      "compare", "concatenate", "constant", "convert", "convolution", "divide",
      "dot", "dot_general", "dynamic_broadcast_in_dim", "dynamic_reshape",
      "exponential", "get_dimension_size", "log", "logistic", "maximum",
      "minimum", "multiply", "negate", "pad", "power", "reshape", "reverse",
      "rsqrt", "select", "slice", "sqrt", "subtract", "tanh", "transpose"
      // clang-format on
  };
  return llvm::is_contained(names, name);
}

namespace {
struct EffectsModel : MemoryEffectOpInterface::FallbackModel<EffectsModel> {
  void
  getEffects(Operation *op,
             SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    StringRef name = op->getName().stripDialect();
    bool reduces = name == "reduce" || name == "reduce_window";
    if (reduces ? readStableHLOReducer(op).has_value() : isKnownToBePure(name))
      return;
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
};

/// StableHLO, and the dialects that front ends mix with it.
constexpr StringLiteral standInNames[] = {"stablehlo", "chlo", "mhlo", "sdy"};

template <int number>
struct StandInDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StandInDialect)

  explicit StandInDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<StandInDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
  }
  static StringRef getDialectNamespace() { return standInNames[number]; }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }
  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(rejectCustomSyntax);
  }
  void *getRegisteredInterfaceForOp(TypeID interface,
                                    OperationName name) override {
    if (number != 0)
      return nullptr;
    void *effects = findModel<EffectsModel>(interface);
    return effects ? effects : getStableHLOModel(interface, name);
  }
};
} // namespace

template <int... numbers>
static void insertMissing(DialectRegistry &registry) {
  ((registry.getDialectAllocator(standInNames[numbers])
        ? void()
        : registry.insert<StandInDialect<numbers>>()),
   ...);
}

void hosts::registerStandIns(DialectRegistry &registry) {
  insertMissing<0, 1, 2, 3>(registry);
}
