//===- CPUDialect.cpp - The cpu dialect, its attributes and its syntax ----===//

#include "CPU/IR/CPUOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

bool cpu::isTensorOfNumbers(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         Tensor::supportsElementType(tensor.getElementType());
}

bool cpu::isBufferType(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.getLayout().isIdentity() &&
         !memref.getMemorySpace() &&
         (memref.hasStaticShape()
              ? Tensor::getByteSize(memref).value_or(INT64_MAX) <=
                    maxBufferBytes
              : Tensor::supportsElementType(memref.getElementType()));
}

Type cpu::getScalarType(Type shaped) {
  Type type = getElementTypeOrSelf(shaped);
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

SymInt cpu::getBytes(Value buffer) {
  if (auto alloc = buffer.getDefiningOp<AllocOp>())
    return alloc.getNumElements() *
           Tensor::getElementSize(alloc.getType().getElementType());
  return *Tensor::getByteSize(cast<ShapedType>(buffer.getType()));
}

bool cpu::isConstant(Value buffer) {
  return buffer.getDefiningOp<ConstantOp>();
}

bool cpu::isTemporary(Value buffer) { return buffer.getDefiningOp<AllocOp>(); }

bool cpu::isOutput(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto program = argument
                     ? dyn_cast<ProgramOp>(argument.getOwner()->getParentOp())
                     : nullptr;
  return program && argument.getArgNumber() >= program.getNumInputs();
}

bool cpu::isOverwritten(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc && alloc.getOverwritten();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

View cpu::getView(Value buffer, ViewAttr attribute) {
  return {buffer, attribute.getOffset(), SymShape(attribute.getSizes()),
          SymShape(attribute.getStrides())};
}

ViewAttr cpu::getViewAttr(MLIRContext *context, const View &view) {
  return ViewAttr::get(context, view.shape, view.strides, view.offset);
}

Axes cpu::getAxes(AxesAttr attribute) {
  Axes axes;
  for (AxisAttr axis : attribute)
    axes.push_back({axis.getOutputs(), axis.getInputs(), axis.getTaps(),
                    axis.getStride(), axis.getDilation(), axis.getPad()});
  return axes;
}

AxesAttr cpu::getAxesAttr(MLIRContext *context, ArrayRef<Axis> axes) {
  return AxesAttr::get(context, llvm::map_to_vector(axes, [&](const Axis &a) {
                         return AxisAttr::get(context, a.outputs, a.inputs,
                                              a.taps, a.stride, a.dilation,
                                              a.pad);
                       }));
}

void cpu::mapSizes(Operation *op,
                   function_ref<SymInt(const SymInt &)> replace) {
  MLIRContext *context = op->getContext();
  auto replaceAll = [&](ArrayRef<SymInt> sizes) {
    return llvm::map_to_vector<4>(sizes, replace);
  };
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute old = op->getInherentAttr(name).value_or(nullptr), next = old;
    if (auto size = dyn_cast_if_present<SizeAttr>(old)) {
      next = SizeAttr::get(context, replace(size.getValue()));
    } else if (auto sizes = dyn_cast_if_present<SizesAttr>(old)) {
      next = SizesAttr::get(context, replaceAll(sizes.getValue()));
    } else if (auto view = dyn_cast_if_present<ViewAttr>(old)) {
      next = getViewAttr(context, {nullptr, replace(view.getOffset()),
                                   replaceAll(view.getSizes()),
                                   replaceAll(view.getStrides())});
    } else if (auto attribute = dyn_cast_if_present<AxesAttr>(old)) {
      Axes axes = getAxes(attribute);
      for (Axis &axis : axes) {
        axis.outputs = replace(axis.outputs);
        axis.inputs = replace(axis.inputs);
      }
      next = getAxesAttr(context, axes);
    }
    if (next != old)
      op->setInherentAttr(name, next);
  }
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t lanes, int64_t registers, int64_t l1,
                                 int64_t l2, StringRef, StringRef, StringRef,
                                 StringRef) {
  if (!llvm::is_contained({4, 8, 16}, lanes))
    return emitError() << "expected 4, 8 or 16 lanes";
  if (registers < 8 || registers > 64)
    return emitError() << "expected 8 to 64 registers";
  if (std::min(l1, l2) < 1 || std::max(l1, l2) > maxTensorBytes)
    return emitError() << "expected caches of 1 to 2^40 bytes";
  return success();
}

// NOLINTBEGIN(performance-unnecessary-value-param): TableGen declares these.
LogicalResult ViewAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               SymShape sizes, SymShape strides, SymInt) {
  if (sizes.size() != strides.size())
    return emitError() << "expected one stride for each size";
  for (auto [size, stride] : llvm::zip(sizes, strides)) {
    if (size.isConstant() && size.getConstant() < 0)
      return emitError() << "expected sizes that are not negative";
    if (size == 1 && stride != 0)
      return emitError() << "expected stride 0 for a dimension of size 1";
  }
  return success();
}

LogicalResult AxisAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               SymInt outputs, SymInt inputs, int64_t taps,
                               int64_t stride, int64_t dilation, int64_t pad) {
  auto isInRange = [](int64_t count, int64_t step) {
    return count > 0 && step > 0 && count - 1 <= maxTensorBytes / step;
  };
  int64_t length = inputs.isConstant() ? inputs.getConstant() : 0;
  if (!isInRange(outputs.isConstant() ? outputs.getConstant() : 2, stride) ||
      !isInRange(taps, dilation) || length < 0 || length > maxTensorBytes ||
      pad < -maxTensorBytes || pad > maxTensorBytes)
    return emitError() << "expected positive outputs, taps, stride and "
                          "dilation that reach at most 2^40 inputs";
  return success();
}
// NOLINTEND(performance-unnecessary-value-param)

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

/// A product of integers and symbols.
static FailureOr<SymInt> parseTerm(AsmParser &parser) {
  SymInt::Term term{1, {}};
  do {
    StringRef name;
    SMLoc loc = parser.getCurrentLocation();
    if (failed(parser.parseOptionalKeyword(&name))) {
      if (term.coefficient != 1 || parser.parseInteger(term.coefficient))
        return parser.emitError(loc, "expected one integer in a product");
    } else if (!name.consume_front("s") ||
               name.getAsInteger(10, term.symbols.emplace_back())) {
      return parser.emitError(loc, "expected a symbol, such as s0");
    }
  } while (succeeded(parser.parseOptionalStar()));
  return SymInt(term);
}

static FailureOr<SymInt> parseSize(AsmParser &parser) {
  SymInt sum;
  bool isNegative = succeeded(parser.parseOptionalMinus());
  do {
    FailureOr<SymInt> term = parseTerm(parser);
    if (failed(term))
      return failure();
    sum += *term * (isNegative ? -1 : 1);
    isNegative = succeeded(parser.parseOptionalMinus());
  } while (isNegative || succeeded(parser.parseOptionalPlus()));
  return sum;
}

static FailureOr<SymShape> parseSizes(AsmParser &parser) {
  SymShape sizes;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        FailureOr<SymInt> size = parseSize(parser);
        sizes.push_back(size.value_or(0));
        return ParseResult(LogicalResult(size));
      }))
    return failure();
  return sizes;
}

static void printSizes(AsmPrinter &printer, ArrayRef<SymInt> sizes) {
  printer.getStream() << llvm::interleaved_array(sizes);
}

static ParseResult parseVisibility(OpAsmParser &parser,
                                   StringAttr &visibility) {
  if (succeeded(parser.parseOptionalKeyword("private")))
    visibility = parser.getBuilder().getStringAttr("private");
  return success();
}

static void printVisibility(OpAsmPrinter &printer, ProgramOp op, StringAttr) {
  if (!op.isPublic())
    printer << " private";
}

static ParseResult parseProgram(OpAsmParser &parser, IntegerAttr &numInputs,
                                TargetAttr &target, DenseI64ArrayAttr &typical,
                                StringAttr &after, UnitAttr &threaded,
                                Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  auto parseArguments = [&](StringRef keyword) -> ParseResult {
    return failure(parser.parseKeyword(keyword) ||
                   parser.parseArgumentList(arguments,
                                            AsmParser::Delimiter::Paren,
                                            /*allowType=*/true));
  };
  if (parseArguments("ins"))
    return failure();
  numInputs = parser.getBuilder().getI64IntegerAttr(arguments.size());
  if (parseArguments("outs") || parser.parseKeyword("target") ||
      parser.parseCustomAttributeWithFallback(target))
    return failure();
  if ((succeeded(parser.parseOptionalKeyword("typical")) &&
       parser.parseCustomAttributeWithFallback(typical)) ||
      (succeeded(parser.parseOptionalKeyword("after")) &&
       parser.parseAttribute(after)))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("threaded")))
    threaded = parser.getBuilder().getUnitAttr();
  if (parser.parseRegion(region, arguments))
    return failure();
  if (region.empty())
    region.emplaceBlock();
  return success();
}

static void printProgram(OpAsmPrinter &printer, ProgramOp op, IntegerAttr,
                         TargetAttr target, DenseI64ArrayAttr typical,
                         StringAttr after, UnitAttr threaded, Region &region) {
  auto printArgument = [&](BlockArgument argument) {
    printer.printRegionArgument(argument);
  };
  printer << "ins(";
  llvm::interleaveComma(op.getInputs(), printer, printArgument);
  printer << ") outs(";
  llvm::interleaveComma(op.getOutputs(), printer, printArgument);
  printer << ") target ";
  printer.printStrippedAttrOrType(target);
  if (typical)
    printer << " typical [" << typical.asArrayRef() << "]";
  if (after)
    printer << " after " << after;
  printer << (threaded ? " threaded " : " ");
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

#define GET_ATTRDEF_CLASSES
#include "CPU/IR/CPUAttributes.cpp.inc"
#include "CPU/IR/CPUDialect.cpp.inc"
#include "CPU/IR/CPUInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "CPU/IR/CPUOps.cpp.inc"

//===----------------------------------------------------------------------===//
// The dialect
//===----------------------------------------------------------------------===//

namespace {
/// Keeps `--canonicalize` from hoisting scalar constants out of a kernel.
struct KernelFoldInterface : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;
  bool shouldMaterializeInto(Region *) const override { return true; }
};
} // namespace

void CPUDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "CPU/IR/CPUAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "CPU/IR/CPUOps.cpp.inc"
      >();
  addInterfaces<KernelFoldInterface>();
}

LogicalResult CPUDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  bool isKnown = attribute.getName() == TargetAttrHelper::getNameStr()
                     ? isa<TargetAttr>(attribute.getValue())
                     : attribute.getName() == EntryAttrHelper::getNameStr();
  if (!isKnown || !isa<FunctionOpInterface>(op))
    return op->emitOpError("has the attribute ")
           << attribute.getName()
           << ", but only a function's `cpu.target = #cpu.target<...>` and "
              "`cpu.entry` are known";
  return success();
}
