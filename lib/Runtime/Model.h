//===- Model.h - A handle, and the functions that generated code calls ----===//
//
// The compiler links the runtime into each model's module. It exports the C
// interface under the model's prefix, and hides all else. The runtime is built
// for the oldest processor of its architecture.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_RUNTIME_MODEL_H
#define NN_LIB_RUNTIME_MODEL_H

#include "Heap.h"
#include "Pool.h"

typedef struct RuntimeTensor RuntimeTensor;
typedef struct TensorInfo TensorInfo;

typedef struct {
  /// Tells this model's handles from another's.
  const struct ModelInfo *info;
  const struct VariantInfo *variant;
  /// The process whose call is running, or 0.
  atomic_int user;
  Event released;
  /// The process that has the workers.
  int process;
  _Atomic(const char *) error;

  /// The current call's inputs and then its outputs, which point into `sizes`.
  RuntimeTensor *tensors;
  /// The second holds the shapes that the caller was last given.
  int64_t *sizes, *returnedSizes;
  /// Whether the outputs have the caller's memory.
  bool hasOutputMemory;
  JumpBuffer exit;
  struct ProfileRow *times;
  int64_t lastMark;
  int64_t numDraws;
  size_t messageLength;
  char message[1024];

  /// The second holds only the threads' scratch memory, as its arena.
  Heap heap, scratch;
  Pool pool;
} Model;

// The compiler defines these.

extern const struct ModelInfo info __asm__("nn.info");
extern const char weights[] __asm__("nn.weights");

// The C interface. A model's header describes it.

Model *createModel(int threads) __asm__("nn.api.create");
void destroyModel(Model *model) __asm__("nn.api.destroy");
int callModel(Model *model, const RuntimeTensor *inputs,
              RuntimeTensor *outputs) __asm__("nn.api.call");
int runModel(Model *model, const void *const *inputs,
             void *const *outputs) __asm__("nn.api.run");
const char *getError(const Model *model) __asm__("nn.api.error");
const char *getSignature(void) __asm__("nn.api.signature");
/// The rows of the profile. Only the JIT has it.
struct ProfileRow *getTimes(Model *model) __asm__("nn.api.times");

// For generated code, on the calling thread and outside any phase. Those that
// return memory fail the call if there is too little.

/// Notes the shape of an output, and returns its memory.
void *placeOutput(Model *model, int64_t number,
                  const int64_t *shape) __asm__("nn.output");
void *getArena(Model *model, int64_t bytes) __asm__("nn.arena");
void *allocate(Model *model, int64_t bytes) __asm__("nn.allocate");
/// Accepts null.
void release(Model *model, void *data) __asm__("nn.release");
/// Ends the call, and takes back what it has allocated.
_Noreturn void fail(Model *model, const char *message) __asm__("nn.fail");
/// Returns once all threads have left `phase`.
void runPhase(Model *model, Phase *phase, void *frame,
              int64_t isShared) __asm__("nn.parallel");
/// Where the handle counts its draws of random numbers.
int64_t *getDraws(Model *model) __asm__("nn.draws");
/// Adds the time since the last mark to a row of the profile, and the work
/// that was done in it.
void mark(Model *model, int64_t row, int64_t flops,
          int64_t bytes) __asm__("nn.mark");

/// Checks an input, and copies it and its shape into the handle.
void acceptInput(Model *model, int64_t number, const RuntimeTensor *given);
_Noreturn void failOnNull(Model *model, int64_t tensor);

#endif // NN_LIB_RUNTIME_MODEL_H
