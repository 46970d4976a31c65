// Stands in for generated code: y = x + STEPS, for an int32 vector of any
// length. Each step is a phase that reverses the vector, so it reads what other
// threads wrote. A first element below 0 asks for a failure.

#include "Model.h"

enum { Steps = 40 };

typedef struct {
  const int32_t *from;
  int32_t *to, *visits;
  int64_t length, batches, kernel;
} Frame;

static void step(int64_t thread, int64_t threads, atomic_long *claims,
                 void *scratch, void *argument) {
  Frame *frame = argument;
  volatile int32_t *own = scratch;
  int64_t length = frame->length, batches = frame->batches, state = 0;
  for (int64_t batch;
       (batch = claimBatch(thread, threads, claims + frame->kernel, batches,
                           &state)) >= 0;) {
    for (int64_t i = batch * length / batches;
         i < (batch + 1) * length / batches; ++i) {
      *own = frame->from[length - 1 - i];
      // A batch that is claimed twice adds too much.
      frame->to[i] = *own + ++frame->visits[i];
    }
    // So that the others get some, even on one core.
    if (batch == 3 && frame->kernel == 0)
      sched_yield();
  }
}

static void run(void *model, const void *constants, const RuntimeTensor *x) {
  int64_t length = x->shape[0], bytes = 4 * length;
  Frame frame = {.from = x->data, .length = length};
  int32_t request = length ? *frame.from : 0, *last = NULL;
  for (int number = 0; number < Steps; ++number) {
    frame.to = number + 1 < Steps ? allocate(model, bytes)
                                  : placeOutput(model, 0, &length);
    frame.visits = __builtin_memset(getArena(model, bytes), 0, bytes);
    frame.batches = length < number + 1 ? length : number + 1;
    frame.kernel = number % KernelsInPhase;
    runPhase(model, step, &frame, number % 7 != 0);
    if (request == -1 && number == 5)
      fail(model, "asked to fail");
    if (request == -2)
      allocate(model, INT64_MAX);
    if (request == -3)
      getArena(model, maxTensorBytes);
    if (request == -4)
      placeOutput(model, 0, &(int64_t){INT64_MAX / 2});
    if (request == -5)
      placeOutput(model, 0, &(int64_t){maxTensorBytes / 4});
    if (request == -6)
      frame.to[(length + 15) / 16 * 16] = 0;
    release(model, last);
    frame.from = last = frame.to;
  }
}

static const int64_t anyLength[] = {-1};
static const TensorInfo tensors[] = {{"x", anyLength, 1, 6, 4},
                                     {"y", anyLength, 1, 6, 4}};
static const struct VariantInfo variant = {.run = run, .scratchBytes = 4};
const struct ModelInfo info = {.tensors = tensors,
                               .variants = &variant,
                               .signature = "{}",
                               .numVariants = 1,
                               .numInputs = 1,
                               .numOutputs = 1,
                               .numSizes = 2,
                               .isThreaded = 1};
const char weights[1];
