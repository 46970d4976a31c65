//===- Runtime.cpp - Calls into the runtime of a compiled model -----------===//

#include "Conversion/CPUToVector/Runtime.h"

#include "CPU/IR/SizeArithmetic.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "nn/Dialect/NNBitOps.h"

namespace mlir::nn::cpu {

constexpr int64_t entryBytes = 8;

Type HostBuilder::getPointerType() {
  return LLVM::LLVMPointerType::get(context);
}

Value HostBuilder::getNumber(int64_t number) {
  return arith::ConstantIntOp::create(*this, number, 64);
}

Value HostBuilder::toNumber(Value index) {
  return createOrFold<arith::IndexCastOp>(getI64Type(), index);
}

Value HostBuilder::getAddress(Value memref) {
  Value index = memref::ExtractAlignedPointerAsIndexOp::create(*this, memref);
  return LLVM::IntToPtrOp::create(*this, getPointerType(),
                                  ValueRange(toNumber(index)));
}

Value HostBuilder::advance(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), pointer,
                             ValueRange(bytes));
}

Value HostBuilder::createTable(ValueRange entries) {
  Value table = LLVM::AllocaOp::create(*this, getPointerType(), getI64Type(),
                                       getNumber(entries.size()));
  for (auto [number, entry] : llvm::enumerate(entries))
    LLVM::StoreOp::create(*this, entry,
                          advance(table, getNumber(number * entryBytes)));
  return table;
}

Value HostBuilder::loadEntry(Value table, int64_t number, Type type) {
  return LLVM::LoadOp::create(*this, type,
                              advance(table, getNumber(number * entryBytes)));
}

func::FuncOp HostBuilder::addFunction(const Twine &name, TypeRange arguments,
                                      TypeRange results) {
  auto function = func::FuncOp::create(getLoc(), name.str(),
                                       getFunctionType(arguments, results));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

func::FuncOp HostBuilder::declare(StringRef name, TypeRange arguments,
                                  TypeRange results) {
  auto function = symbols.lookup<func::FuncOp>(name);
  return function ? function : addFunction(name, arguments, results);
}

Value HostBuilder::callRuntime(StringRef name, ValueRange arguments,
                               TypeRange results) {
  auto call = func::CallOp::create(
      *this, declare(name, arguments.getTypes(), results), arguments);
  return results.empty() ? Value() : call.getResult(0);
}

LogicalResult checkRuntimeNames(func::FuncOp entry,
                                const SymbolTable &symbols) {
  for (StringRef name :
       {"nn.main", "nn.output", "nn.arena", "nn.allocate", "nn.release",
        "nn.fail", "nn.parallel", "nn.claim", "nn.mark", "nn.draws"})
    if (Operation *owner = symbols.lookup(name);
        owner && (owner != entry || name != "nn.main"))
      return entry.emitOpError("is the cpu.entry, so it needs the name @")
             << name << ", which is taken";
  return success();
}

namespace {
class EntryConverter : HostBuilder {
public:
  EntryConverter(func::FuncOp entry, SymbolTable &symbols)
      : HostBuilder(entry.getLoc(), symbols), entry(entry),
        types(entry.getContext()) {}

  LogicalResult run();

private:
  void convertArguments();
  LogicalResult convert(Operation *op);
  /// All sizes of `type`, as i64.
  SmallVector<Value> getSizes(MemRefType type, ValueRange dynamic);
  Value getBytes(MemRefType type, ValueRange sizes);
  Value createMemRef(MemRefType type, Value address, ValueRange sizes);
  Value getText(StringRef text);

  Value get(MainArgument argument) {
    return entry.getArgument(unsigned(argument));
  }

  func::FuncOp entry;
  LLVMTypeConverter types;
  llvm::StringMap<LLVM::GlobalOp> texts;
};
} // namespace

SmallVector<Value> EntryConverter::getSizes(MemRefType type,
                                            ValueRange dynamic) {
  auto next = dynamic.begin();
  return llvm::map_to_vector(type.getShape(), [&](int64_t size) {
    return ShapedType::isDynamic(size) ? toNumber(*next++) : getNumber(size);
  });
}

Value EntryConverter::getBytes(MemRefType type, ValueRange sizes) {
  SymInt bytes = llvm::PowerOf2Ceil(
      DataLayout::closest(entry).getTypeSize(type.getElementType()));
  for (unsigned dim : llvm::seq<unsigned>(sizes.size()))
    bytes *= SymInt::getSymbol(dim);
  auto getSize = [&](unsigned dim) { return sizes[dim]; };
  Value isCountable = isCountableAt(*this, bytes, getSize);
  Value exact = computeAt(*this, bytes, getI64Type(), getSize);
  return arith::SelectOp::create(*this, isCountable, exact,
                                 getNumber(INT64_MAX));
}

Value EntryConverter::createMemRef(MemRefType type, Value address,
                                   ValueRange sizes) {
  Location loc = getLoc();
  auto memref = MemRefDescriptor::poison(*this, loc, types.convertType(type));
  memref.setAllocatedPtr(*this, loc, address);
  memref.setAlignedPtr(*this, loc, address);
  memref.setConstantOffset(*this, loc, 0);
  Value stride = getNumber(1);
  for (int64_t dim = type.getRank() - 1; dim >= 0; --dim) {
    memref.setSize(*this, loc, dim, sizes[dim]);
    memref.setStride(*this, loc, dim, stride);
    stride = createOrFold<arith::MulIOp>(sizes[dim], stride);
  }
  return UnrealizedConversionCastOp::create(*this, type, Value(memref))
      .getResult(0);
}

Value EntryConverter::getText(StringRef text) {
  LLVM::GlobalOp &global = texts[text];
  if (!global) {
    OpBuilder detached(context);
    global = LLVM::GlobalOp::create(
        detached, getLoc(),
        LLVM::LLVMArrayType::get(getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "nn.message" + std::to_string(texts.size()),
        getStringAttr(text.str() + '\0'));
    symbols.insert(global);
  }
  return LLVM::AddressOfOp::create(*this, global);
}

void EntryConverter::convertArguments() {
  // An nn_tensor has the data, the shape, and the rank and type.
  constexpr int64_t entriesOfTensor = 3;
  Block &body = entry.front();
  unsigned count = body.getNumArguments();
  SmallVector<Type> arguments(unsigned(MainArgument::Inputs) + 1,
                              getPointerType());
  for (Type type : arguments)
    body.addArgument(type, getLoc());
  Value inputs = body.getArguments().back();
  setInsertionPointToStart(&body);
  for (BlockArgument input : body.getArguments().take_front(count)) {
    auto type = cast<MemRefType>(input.getType());
    int64_t first = input.getArgNumber() * entriesOfTensor;
    Value shape = loadEntry(inputs, first + 1, getPointerType());
    SmallVector<Value> sizes;
    for (auto [dim, size] : llvm::enumerate(type.getShape()))
      sizes.push_back(ShapedType::isDynamic(size)
                          ? loadEntry(shape, dim, getI64Type())
                          : getNumber(size));
    input.replaceAllUsesWith(
        createMemRef(type, loadEntry(inputs, first, getPointerType()), sizes));
  }
  body.eraseArguments(0, count);
  entry.setType(getFunctionType(arguments, {}));
  entry.removeArgAttrsAttr();
  entry->setDiscardableAttrs(ArrayRef<NamedAttribute>());
}

LogicalResult EntryConverter::convert(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
  Value handle = get(MainArgument::Context);
  if (auto output = dyn_cast<OutputOp>(op)) {
    SmallVector<Value> sizes = getSizes(output.getType(), output.getSizes());
    Value address =
        callRuntime("nn.output",
                    {handle, getNumber(output.getNumber()), createTable(sizes)},
                    getPointerType());
    output.replaceAllUsesWith(createMemRef(output.getType(), address, sizes));
  } else if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    MemRefType type = alloc.getType();
    if (!type.getLayout().isIdentity() || type.getMemorySpace() ||
        !types.convertType(type) || alloc.getAlignment() > cacheLineBytes)
      return op->emitOpError(
          "cannot be compiled, since it is not plain memory");
    SmallVector<Value> sizes = getSizes(type, alloc.getDynamicSizes());
    Value address = callRuntime("nn.allocate", {handle, getBytes(type, sizes)},
                                getPointerType());
    alloc.replaceAllUsesWith(createMemRef(type, address, sizes));
  } else if (auto dealloc = dyn_cast<memref::DeallocOp>(op)) {
    callRuntime("nn.release", {handle, getAddress(dealloc.getMemref())});
  } else if (auto global = dyn_cast<memref::GetGlobalOp>(op);
             global && global.getName() == drawCountName &&
             global.getType() == MemRefType::get({}, getI64Type())) {
    Value address = callRuntime("nn.draws", handle, getPointerType());
    global.replaceAllUsesWith(createMemRef(global.getType(), address, {}));
  } else if (auto check = dyn_cast<cf::AssertOp>(op)) {
    setInsertionPointToStart(
        scf::IfOp::create(*this, check.getArg(), /*withElseRegion=*/true)
            .elseBlock());
    callRuntime("nn.fail", {handle, getText(check.getMsg())});
  } else {
    return success();
  }
  op->erase();
  return success();
}

LogicalResult EntryConverter::run() {
  if (entry.isExternal() || entry.getNumResults() != 0 ||
      !llvm::all_of(entry.getArgumentTypes(), isBufferType))
    return entry.emitOpError(
        "must take memrefs and return nothing; run "
        "--convert-linalg-to-cpu and --cpu-bufferize first");
  convertArguments();
  symbols.remove(entry);
  entry.setName("nn.main");
  symbols.insert(entry);
  return failure(
      entry.getBody()
          .walk([&](Operation *op) -> WalkResult { return convert(op); })
          .wasInterrupted());
}

LogicalResult convertEntry(func::FuncOp entry, SymbolTable &symbols) {
  return EntryConverter(entry, symbols).run();
}

} // namespace mlir::nn::cpu
