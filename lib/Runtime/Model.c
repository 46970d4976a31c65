//===- Model.c - The C interface ------------------------------------------===//

#include "Model.h"

#include "Processor.h"

/// The handle and its tables are one block.
static Model *allocateModel(int64_t threads) {
  int64_t numTensors = info.numInputs + info.numOutputs;
  int64_t numClaims = ClaimTables * threads * KernelsInPhase;
  size_t bytes = sizeof(Model) + numClaims * sizeof(atomic_long) +
                 threads * sizeof(Worker) + numTensors * sizeof(RuntimeTensor) +
                 2 * info.numSizes * sizeof(int64_t) +
                 info.numTimes * sizeof(struct ProfileRow);
  void *start;
  if (posix_memalign(&start, _Alignof(Model), bytes) != 0)
    return NULL;
  Model *model = __builtin_memset(start, 0, bytes);
  model->info = &info;
  model->pool.threads = 1;
  model->pool.wanted = threads;
  model->pool.claims = (atomic_long *)(model + 1);
  model->pool.workers = (Worker *)(model->pool.claims + numClaims);
  model->tensors = (RuntimeTensor *)(model->pool.workers + threads);
  model->sizes = (int64_t *)(model->tensors + numTensors);
  model->returnedSizes = model->sizes + info.numSizes;
  model->times = (struct ProfileRow *)(model->returnedSizes + info.numSizes);
  int64_t *shape = model->sizes;
  for (int64_t i = 0; i < numTensors; shape += info.tensors[i++].rank)
    model->tensors[i] = (RuntimeTensor){NULL, shape, info.tensors[i].rank,
                                        info.tensors[i].type};
  return model;
}

static const struct VariantInfo *chooseVariant(void) {
  for (int64_t i = 0; i < info.numVariants; ++i) {
    const struct VariantInfo *variant = &info.variants[i];
    if (isSupported(variant->x86Level) &&
        (!variant->extensions || !(variant->extensions & ~getExtensions())))
      return variant;
  }
  return NULL;
}

Model *createModel(int threads) {
  const struct VariantInfo *variant = chooseVariant();
  if (threads < 0 || !variant)
    return NULL;
  if (!info.isThreaded)
    threads = 1;
  else if (threads == 0)
    threads = countProcessors();
  Model *model = allocateModel(threads < MaxThreads ? threads : MaxThreads);
  if (!model)
    return NULL;
  model->variant = variant;
  const char *guards = getenv("NN_GUARD_PAGES");
  model->heap.hasGuards = model->scratch.hasGuards = guards && *guards == '1';
  int64_t stride = (variant->scratchBytes + 63) & -64;
  char *scratch = reserveArena(&model->scratch, stride * model->pool.wanted);
  if (!scratch || !reserveArena(&model->heap, variant->arenaBytes)) {
    destroyModel(model);
    return NULL;
  }
  for (int64_t thread = 0; thread < model->pool.wanted; ++thread)
    model->pool.workers[thread].scratch = scratch + thread * stride;
  model->process = getpid();
  if (info.isThreaded)
    startWorkers(&model->pool);
  return model;
}

void destroyModel(Model *model) {
  if (!model)
    return;
  if (info.isThreaded && model->process == getpid())
    stopWorkers(&model->pool);
  // See `acquire`.
  if (!atomic_load(&model->user))
    clearHeap(&model->heap);
  clearHeap(&model->scratch);
  free(model);
}

/// Takes the handle for a call.
static bool acquire(Model *model, bool waits) {
  if (!model)
    return false;
  if (model->info != &info) {
    atomic_store(&model->error, "the handle belongs to another model");
    return false;
  }
  int process = getpid(), user = 0;
  while (!atomic_compare_exchange_strong(&model->user, &user, process)) {
    if (user != process)
      continue;
    if (!waits) {
      atomic_store(&model->error, "the handle is busy with another call");
      return false;
    }
    unsigned ticket = prepareToSleep(&model->released);
    if (atomic_load(&model->user))
      sleepOn(&model->released, ticket);
    user = 0;
  }
  // A `fork` in the middle of a call may have caught the lists half changed.
  if (user)
    model->heap = (Heap){.hasGuards = model->heap.hasGuards};
  if (info.isThreaded && model->process != process) {
    model->process = process;
    startWorkers(&model->pool);
  }
  model->messageLength = 0;
  // A caller that was turned away may have yet to ask why.
  const char *last = model->message;
  atomic_compare_exchange_strong(&model->error, &last, NULL);
  return true;
}

static int finish(Model *model, int status) {
  if (status != 0) {
    releaseTensorsExcept(&model->heap, model->tensors, info.numInputs);
    atomic_store(&model->error, model->message);
  }
  atomic_store(&model->user, 0);
  wakeAll(&model->released);
  return status;
}

/// The last call's outputs end here, but for those that are inputs now.
static void start(Model *model) {
  releaseTensorsExcept(&model->heap, model->tensors, info.numInputs);
  if (info.numTimes)
    model->lastMark = getNanoseconds();
  model->variant->run(model, weights, model->tensors);
}

int callModel(Model *model, const RuntimeTensor *inputs,
              RuntimeTensor *outputs) {
  // Waiting would overwrite the other call's outputs as soon as it had them.
  if (!acquire(model, /*waits=*/false))
    return 1;
  if (_setjmp(&model->exit))
    return finish(model, 1);
  if (!inputs && info.numInputs)
    failOnNull(model, 0);
  // So that a failure keeps them all.
  for (int64_t i = 0; i < info.numInputs; ++i)
    model->tensors[i].data = inputs[i].data;
  if (!outputs && info.numOutputs)
    failOnNull(model, info.numInputs);
  for (int64_t i = 0; i < info.numInputs; ++i)
    acceptInput(model, i, &inputs[i]);
  model->hasOutputMemory = false;
  start(model);
  __builtin_memcpy(model->returnedSizes, model->sizes,
                   info.numSizes * sizeof(int64_t));
  for (int64_t i = 0; i < info.numOutputs; ++i) {
    outputs[i] = model->tensors[info.numInputs + i];
    outputs[i].shape = model->returnedSizes + (outputs[i].shape - model->sizes);
  }
  return finish(model, 0);
}

int runModel(Model *model, const void *const *inputs, void *const *outputs) {
  if (!acquire(model, /*waits=*/true))
    return 1;
  if (_setjmp(&model->exit))
    return finish(model, 1);
  for (int64_t i = 0; i < info.numInputs + info.numOutputs; ++i) {
    RuntimeTensor *tensor = &model->tensors[i];
    if (i < info.numInputs)
      tensor->data = inputs ? (void *)inputs[i] : NULL;
    else
      tensor->data = outputs ? outputs[i - info.numInputs] : NULL;
    if (!tensor->data)
      failOnNull(model, i);
    __builtin_memcpy((int64_t *)tensor->shape, info.tensors[i].shape,
                     tensor->rank * sizeof(int64_t));
  }
  model->hasOutputMemory = true;
  start(model);
  return finish(model, 0);
}

const char *getError(const Model *model) {
  const char *error = model ? atomic_load(&model->error) : "the handle is null";
  return error ? error : "";
}

const char *getSignature(void) { return info.signature; }

struct ProfileRow *getTimes(Model *model) { return model->times; }

HOT void runPhase(Model *model, Phase *phase, void *frame, int64_t isShared) {
  Pool *pool = &model->pool;
  if (info.isThreaded && isShared && pool->threads > 1)
    sharePhase(pool, phase, frame);
  else
    phase(0, 1, pool->claims, pool->workers->scratch, frame);
}

void mark(Model *model, int64_t row, int64_t flops, int64_t bytes) {
  int64_t now = getNanoseconds();
  struct ProfileRow *totals = &model->times[row];
  totals->nanoseconds += now - model->lastMark;
  totals->launches += 1;
  totals->flops += flops;
  totals->bytes += bytes;
  model->lastMark = now;
}
