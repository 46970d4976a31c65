//===- Runtime.cpp - The C interface around the kernels -------------------===//
//
// It is the same few functions for every model, so it is written as LLVM
// assembly with placeholders. A handle is one block of memory: the number of
// threads, the arena, the profile and each thread's claims and scratch.
//
//===----------------------------------------------------------------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::cpu {

static constexpr llvm::StringLiteral interface = R"(
@nn.weights = external $VISIBILITY constant i8
declare i32 @posix_memalign(ptr, i64, i64)
declare i32 @madvise(ptr, i64, i32)
declare void @free(ptr)
declare void @nn.steps(i64, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr)

define ptr @$NAME_create(i32 %asked) "nn.baseline" {
  %slot = alloca ptr
  %supported = call i1 @nn.supported()
  %valid = icmp sge i32 %asked, 0
  %possible = and i1 %supported, %valid
  br i1 %possible, label %allocate, label %fail
allocate:
  %wanted = call i32 @nn.threads(i32 %asked)
  %capped = call i32 @llvm.umin.i32(i32 %wanted, i32 1024)
  %threads = zext i32 %capped to i64
  %own = mul i64 %threads, $THREAD_BYTES
  %used = add i64 %own, $THREADS_OFFSET
  %over = add i64 %used, $PAGE_MASK
  %bytes = and i64 %over, -$PAGE_BYTES
  %error = call i32 @posix_memalign(ptr %slot, i64 $PAGE_BYTES, i64 %bytes)
  %allocated = icmp eq i32 %error, 0
  br i1 %allocated, label %done, label %fail
done:
  %handle = load ptr, ptr %slot
  ; MADV_HUGEPAGE. It is only a hint, so it may fail.
  call i32 @madvise(ptr %handle, i64 %bytes, i32 14)
  store i64 %threads, ptr %handle
  ret ptr %handle
fail:
  ret ptr null
}

define void @$NAME_destroy(ptr %handle) "nn.baseline" {
  call void @free(ptr %handle)
  ret void
}

define void @nn.work(i64 %thread, i64 %threads, ptr %handle, ptr %in, ptr %out) {
  %claims = getelementptr i8, ptr %handle, i64 $THREADS_OFFSET
  %own = getelementptr [$THREAD_BYTES x i8], ptr %claims, i64 %thread
  %scratch = getelementptr i8, ptr %own, i64 $CLAIM_BYTES
  %arena = getelementptr i8, ptr %handle, i64 $ARENA_OFFSET
  %times = getelementptr i8, ptr %handle, i64 $TIMES_OFFSET
  $START
  call void @nn.steps(i64 %thread, i64 %threads, ptr %claims, ptr %scratch,
      ptr %arena, ptr @nn.weights, ptr %in, ptr %out, ptr %times)
  ret void
}

; Each thread owns a run of a kernel's batches, and takes them from the front.
; It then helps its next neighbours from the back, in case their cores are slower
; or busy. An owner's claim counts both: front + (back << 32). `state` counts the
; owners that have nothing left, or the batches if there is one thread.
define i64 @nn.claim(i64 %thread, i64 %threads, ptr %claims, i64 %batches,
                     ptr %state) noinline {
entry:
  %known = load i64, ptr %state
  %alone = icmp eq i64 %threads, 1
  br i1 %alone, label %count, label %visit
count:
  %following = add i64 %known, 1
  store i64 %following, ptr %state
  %first = icmp eq i64 %thread, 0
  %exists = icmp ult i64 %known, %batches
  %mine = and i1 %first, %exists
  %counted = select i1 %mine, i64 %known, i64 -1
  ret i64 %counted
visit:
  %distance = phi i64 [%known, %entry], [%further, %empty]
  %ahead = add i64 %thread, %distance
  %owner = urem i64 %ahead, %threads
  %low = mul i64 %owner, %batches
  %high = add i64 %low, %batches
  %begin = udiv i64 %low, %threads
  %end = udiv i64 %high, %threads
  %owns = icmp eq i64 %distance, 0
  %step = select i1 %owns, i64 1, i64 u0x100000000
  %claim = getelementptr [$THREAD_BYTES x i8], ptr %claims, i64 %owner
  %taken = atomicrmw add ptr %claim, i64 %step monotonic
  %fromFront = and i64 %taken, u0xffffffff
  %fromBack = lshr i64 %taken, 32
  %front = add i64 %begin, %fromFront
  %limit = sub i64 %end, %fromBack
  %any = icmp slt i64 %front, %limit
  br i1 %any, label %found, label %empty
found:
  store i64 %distance, ptr %state
  %back = sub i64 %limit, 1
  %batch = select i1 %owns, i64 %front, i64 %back
  ret i64 %batch
empty:
  %further = add i64 %distance, 1
  %reach = call i64 @llvm.umin.i64(i64 %threads, i64 4)
  %more = icmp ult i64 %further, %reach
  br i1 %more, label %visit, label %none
none:
  ret i64 -1
}

; Whether the table has `count` pointers that are not null.
define i1 @nn.filled(ptr %table, i64 %count) {
entry:
  br label %next
next:
  %i = phi i64 [0, %entry], [%after, %check]
  %done = icmp eq i64 %i, %count
  %missing = icmp eq ptr %table, null
  %stop = or i1 %done, %missing
  br i1 %stop, label %end, label %check
check:
  %slot = getelementptr ptr, ptr %table, i64 %i
  %pointer = load ptr, ptr %slot
  %after = add i64 %i, 1
  %null = icmp eq ptr %pointer, null
  br i1 %null, label %end, label %next
end:
  ret i1 %done
}

define i32 @$NAME_run(ptr %handle, ptr %in, ptr %out) {
  %exists = icmp ne ptr %handle, null
  %inputs = call i1 @nn.filled(ptr %in, i64 $INPUTS)
  %outputs = call i1 @nn.filled(ptr %out, i64 $OUTPUTS)
  %tensors = and i1 %inputs, %outputs
  %valid = and i1 %exists, %tensors
  br i1 %valid, label %run, label %fail
run:
  call void @nn.launch(ptr %handle, ptr %in, ptr %out)
  ret i32 0
fail:
  ret i32 1
}
)";

static constexpr llvm::StringLiteral oneThread = R"(
define i32 @nn.threads(i32 %asked) "nn.baseline" {
  ret i32 1
}

define void @nn.launch(ptr %handle, ptr %in, ptr %out) {
  call void @nn.work(i64 0, i64 1, ptr %handle, ptr %in, ptr %out)
  ret void
}
)";

/// One parallel region a run: the calls that `#pragma omp parallel
/// num_threads(n)` and `#pragma omp barrier` compile to.
static constexpr llvm::StringLiteral openMP = R"(
@nn.source = private constant [23 x i8] c";unknown;unknown;0;0;;\00"
@nn.where = private constant {i32, i32, i32, i32, ptr}
    {i32 0, i32 2, i32 0, i32 22, ptr @nn.source}
declare i32 @omp_get_num_procs()
declare i32 @omp_get_num_threads()
declare i32 @omp_get_thread_num()
declare i32 @__kmpc_global_thread_num(ptr)
declare void @__kmpc_push_num_threads(ptr, i32, i32)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_barrier(ptr, i32)

define i32 @nn.threads(i32 %asked) "nn.baseline" {
  %all = icmp eq i32 %asked, 0
  br i1 %all, label %count, label %given
count:
  %cores = call i32 @omp_get_num_procs()
  ret i32 %cores
given:
  ret i32 %asked
}

define void @nn.barrier(i64 %threads) noinline {
  %alone = icmp eq i64 %threads, 1
  br i1 %alone, label %done, label %wait
wait:
  %self = call i32 @__kmpc_global_thread_num(ptr @nn.where)
  call void @__kmpc_barrier(ptr @nn.where, i32 %self)
  br label %done
done:
  ret void
}

; The team may be smaller than was asked for.
define void @nn.region(ptr %global, ptr %bound, ptr %handle, ptr %in, ptr %out) {
  %number = call i32 @omp_get_thread_num()
  %count = call i32 @omp_get_num_threads()
  %thread = zext i32 %number to i64
  %threads = zext i32 %count to i64
  call void @nn.work(i64 %thread, i64 %threads, ptr %handle, ptr %in, ptr %out)
  ret void
}

define void @nn.launch(ptr %handle, ptr %in, ptr %out) {
entry:
  %threads = load i64, ptr %handle
  %claims = getelementptr i8, ptr %handle, i64 $THREADS_OFFSET
  %alone = icmp eq i64 %threads, 1
  br i1 %alone, label %direct, label %clear
clear:
  %thread = phi i64 [0, %entry], [%next, %clear]
  %own = getelementptr [$THREAD_BYTES x i8], ptr %claims, i64 %thread
  call void @llvm.memset.p0.i64(ptr %own, i8 0, i64 $CLAIM_BYTES, i1 false)
  %next = add i64 %thread, 1
  %more = icmp ult i64 %next, %threads
  br i1 %more, label %clear, label %fork
direct:
  call void @nn.work(i64 0, i64 1, ptr %handle, ptr %in, ptr %out)
  ret void
fork:
  %self = call i32 @__kmpc_global_thread_num(ptr @nn.where)
  %count = trunc i64 %threads to i32
  call void @__kmpc_push_num_threads(ptr @nn.where, i32 %self, i32 %count)
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(
      ptr @nn.where, i32 3, ptr @nn.region, ptr %handle, ptr %in, ptr %out)
  ret void
}
)";

/// Slot 0 gets the time at the start of a run, and slot n that after kernel n,
/// each as a `timespec` of CLOCK_MONOTONIC.
static constexpr llvm::StringLiteral profiling = R"(
declare i32 @clock_gettime(i32, ptr)

define void @nn.mark(i64 %thread, ptr %times, i64 %number) noinline {
  %first = icmp eq i64 %thread, 0
  br i1 %first, label %read, label %done
read:
  %slot = getelementptr {i64, i64}, ptr %times, i64 %number
  call i32 @clock_gettime(i32 1, ptr %slot)
  br label %done
done:
  ret void
}

define ptr @$NAME_times(ptr %handle) {
  %times = getelementptr i8, ptr %handle, i64 $TIMES_OFFSET
  ret ptr %times
}
)";

static constexpr llvm::StringLiteral anyProcessor = R"(
define i1 @nn.supported() "nn.baseline" {
  ret i1 true
}
)";

/// Each check is made only once the one before has shown that it can be.
static constexpr llvm::StringLiteral x86Processor = R"(
define i1 @nn.cpuid(i32 %leaf, i32 %inB, i32 %inC) "nn.baseline" {
  %all = call {i32, i32, i32, i32} asm sideeffect "cpuid",
      "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 0)
  %b = extractvalue {i32, i32, i32, i32} %all, 1
  %c = extractvalue {i32, i32, i32, i32} %all, 2
  %foundB = and i32 %b, %inB
  %foundC = and i32 %c, %inC
  %hasB = icmp eq i32 %foundB, %inB
  %hasC = icmp eq i32 %foundC, %inC
  %has = and i1 %hasB, %hasC
  ret i1 %has
}

define i1 @nn.supported() "nn.baseline" {
  %basic = call i1 @nn.cpuid(i32 1, i32 0, i32 $LEAF1)
  %avx = and i1 %basic, $NEEDS_AVX
  br i1 %avx, label %more, label %done
more:
  %structured = call i1 @nn.cpuid(i32 7, i32 $LEAF7, i32 0)
  %lzcnt = call i1 @nn.cpuid(i32 u0x80000001, i32 0, i32 32)
  %xcr0 = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  %state = and i32 %xcr0, $SAVED_STATE
  %saved = icmp eq i32 %state, $SAVED_STATE
  %extended = and i1 %structured, %lzcnt
  %all = and i1 %extended, %saved
  ret i1 %all
done:
  ret i1 %basic
}
)";

/// LLVM calls these, and libgcc has them only from version 13. A double first
/// goes to a float that is odd if inexact, so that it is rounded only once.
static constexpr llvm::StringLiteral bfloatHelpers = R"(
@llvm.compiler.used = appending global [2 x ptr]
    [ptr @__truncsfbf2, ptr @__truncdfbf2], section "llvm.metadata"

define internal bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %x, 0.0
  %wide = select i1 %nan, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

define float @nn.roundToOdd(double %x) {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %size = call double @llvm.fabs.f64(double %x)
  %backSize = call double @llvm.fabs.f64(double %back)
  %over = fcmp ogt double %backSize, %size
  %inexact = fcmp one double %back, %x
  %bits = bitcast float %near to i32
  %step = zext i1 %over to i32
  %sticky = zext i1 %inexact to i32
  %toward = sub i32 %bits, %step
  %odd = or i32 %toward, %sticky
  %result = bitcast i32 %odd to float
  ret float %result
}

define internal bfloat @__truncdfbf2(double %x) {
  %odd = call float @nn.roundToOdd(double %x)
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
)";

using Substitutions = std::vector<std::pair<StringRef, std::string>>;

static void addX86Features(int level, Substitutions &values) {
  auto getMask = [](std::initializer_list<int> bits) {
    uint32_t mask = 0;
    for (int bit : bits)
      mask |= uint32_t(1) << bit;
    return mask;
  };
  // SSE3, SSSE3, CX16, SSE4.1, SSE4.2 and POPCNT.
  uint32_t leaf1 = getMask({0, 9, 13, 19, 20, 23});
  // FMA, MOVBE, XSAVE, OSXSAVE, AVX and F16C.
  leaf1 |= level >= 3 ? getMask({12, 22, 26, 27, 28, 29}) : 0;
  // BMI1, AVX2 and BMI2; then AVX-512 F, DQ, CD, BW and VL.
  uint32_t leaf7 =
      getMask({3, 5, 8}) | (level == 4 ? getMask({16, 17, 28, 30, 31}) : 0);
  values.emplace_back("$LEAF1", std::to_string(leaf1));
  values.emplace_back("$LEAF7", std::to_string(int32_t(leaf7)));
  values.emplace_back("$NEEDS_AVX", level >= 3 ? "true" : "false");
  // The register files that the operating system must save.
  values.emplace_back("$SAVED_STATE", std::to_string(level == 4 ? 0xe6 : 0x6));
}

std::string getRuntime(const LoweredModel &model, bool embedsWeights) {
  int level = getX86Level(model.target);
  std::string text =
      llvm::join_items("", interface, model.threaded ? openMP : oneThread,
                       model.profile ? StringRef(profiling) : StringRef(),
                       level > 1 ? x86Processor : anyProcessor, bfloatHelpers);

  constexpr int64_t arenaOffset = 2 * cacheLineBytes, hugePage = 2 << 20;
  int64_t timesOffset = arenaOffset + model.arenaBytes;
  int64_t timesBytes = model.profile ? 16 * (model.kernels.size() + 1) : 0;
  int64_t claimBytes = roundUp(8 * model.kernels.size(), 2 * cacheLineBytes);
  int64_t threadBytes = claimBytes + model.scratchBytes;
  int64_t threadsOffset = roundUp(timesOffset + timesBytes, 2 * cacheLineBytes);
  int64_t page = threadsOffset + threadBytes > hugePage / 8 ? hugePage : 4096;
  Substitutions values = {
      {"$VISIBILITY", embedsWeights ? "hidden" : ""},
      {"$START", model.profile
                     ? "call void @nn.mark(i64 %thread, ptr %times, i64 0)"
                     : ""},
      {"$ARENA_OFFSET", std::to_string(arenaOffset)},
      {"$TIMES_OFFSET", std::to_string(timesOffset)},
      {"$THREADS_OFFSET", std::to_string(threadsOffset)},
      {"$THREAD_BYTES", std::to_string(threadBytes)},
      {"$CLAIM_BYTES", std::to_string(claimBytes)},
      {"$PAGE_BYTES", std::to_string(page)},
      {"$PAGE_MASK", std::to_string(page - 1)},
      {"$INPUTS", std::to_string(model.signature.inputs.size())},
      {"$OUTPUTS", std::to_string(model.signature.outputs.size())},
      {"$NAME", model.name}};
  addX86Features(level, values);
  for (const auto &[key, value] : values)
    for (size_t at; (at = text.find(key)) != std::string::npos;)
      text.replace(at, key.size(), value);
  return text;
}

} // namespace mlir::nn::cpu
