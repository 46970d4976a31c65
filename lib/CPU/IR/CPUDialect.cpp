//===- CPUDialect.cpp - The cpu dialect, its attributes and its syntax ----===//

#include "CPU/IR/CPUOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

bool cpu::isBufferType(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.getLayout().isIdentity() &&
         !memref.getMemorySpace() &&
         Tensor::getByteSize(memref).value_or(INT64_MAX) <= maxBufferBytes;
}

Type cpu::getScalarType(Type shaped) {
  Type type = getElementTypeOrSelf(shaped);
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

int64_t cpu::getBytes(Value buffer) {
  return *Tensor::getByteSize(cast<ShapedType>(buffer.getType()));
}

bool cpu::isConstant(Value buffer) {
  return buffer.getDefiningOp<ConstantOp>();
}

bool cpu::isTemporary(Value buffer) { return buffer.getDefiningOp<AllocOp>(); }

bool cpu::isOverwritten(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc && alloc.getOverwritten();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

View cpu::getView(Value buffer, ViewAttr attribute) {
  return {buffer, attribute.getOffset(), Shape(attribute.getSizes()),
          Shape(attribute.getStrides())};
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

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t lanes, int64_t registers, int64_t l1,
                                 int64_t l2, StringRef, StringRef, StringRef) {
  if (!llvm::is_contained({4, 8, 16}, lanes))
    return emitError() << "expected 4, 8 or 16 lanes";
  if (registers < 8 || registers > 64)
    return emitError() << "expected 8 to 64 registers";
  if (std::min(l1, l2) < 1 || std::max(l1, l2) > maxTensorBytes)
    return emitError() << "expected caches of 1 to 2^40 bytes";
  return success();
}

LogicalResult ViewAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> sizes,
                               ArrayRef<int64_t> strides, int64_t) {
  if (sizes.size() != strides.size())
    return emitError() << "expected one stride for each size";
  for (auto [size, stride] : llvm::zip(sizes, strides)) {
    if (size < 0)
      return emitError() << "expected sizes that are not negative";
    if (size == 1 && stride != 0)
      return emitError() << "expected stride 0 for a dimension of size 1";
  }
  return success();
}

LogicalResult AxisAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               int64_t outputs, int64_t inputs, int64_t taps,
                               int64_t stride, int64_t dilation, int64_t pad) {
  auto isInRange = [](int64_t count, int64_t step) {
    return count > 0 && step > 0 && count - 1 <= maxTensorBytes / step;
  };
  if (!isInRange(outputs, stride) || !isInRange(taps, dilation) || inputs < 0 ||
      inputs > maxTensorBytes || pad < -maxTensorBytes || pad > maxTensorBytes)
    return emitError() << "expected positive outputs, taps, stride and "
                          "dilation that reach at most 2^40 inputs";
  return success();
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

static ParseResult parseNumbers(AsmParser &parser,
                                SmallVectorImpl<int64_t> &numbers) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(numbers.emplace_back());
  });
}

static void printNumbers(AsmPrinter &printer, ArrayRef<int64_t> numbers) {
  printer << "[" << numbers << "]";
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
                                TargetAttr &target, UnitAttr &threaded,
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
  if (succeeded(parser.parseOptionalKeyword("threaded")))
    threaded = parser.getBuilder().getUnitAttr();
  if (parser.parseRegion(region, arguments))
    return failure();
  if (region.empty())
    region.emplaceBlock();
  return success();
}

static void printProgram(OpAsmPrinter &printer, ProgramOp op, IntegerAttr,
                         TargetAttr target, UnitAttr threaded, Region &region) {
  auto printArgument = [&](BlockArgument argument) {
    printer.printRegionArgument(argument);
  };
  printer << "ins(";
  llvm::interleaveComma(op.getInputs(), printer, printArgument);
  printer << ") outs(";
  llvm::interleaveComma(op.getOutputs(), printer, printArgument);
  printer << ") target ";
  printer.printStrippedAttrOrType(target);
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
  if (attribute.getName() != TargetAttrHelper::getNameStr() ||
      !isa<TargetAttr>(attribute.getValue()) || !isa<FunctionOpInterface>(op))
    return op->emitOpError("has the attribute ")
           << attribute.getName()
           << ", but only a function's `cpu.target = #cpu.target<...>` is "
              "known";
  return success();
}
