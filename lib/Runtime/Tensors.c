//===- Tensors.c - Checks a call's tensors, and gives them memory ---------===//

#include "Model.h"

/// Adds to the message. Its last byte stays zero.
__attribute__((format(printf, 2, 3), noinline)) static void
say(Model *model, const char *format, ...) {
  size_t room = sizeof model->message - 1 - model->messageLength;
  va_list arguments;
  va_start(arguments, format);
  size_t length =
      vsnprintf(model->message + model->messageLength, room, format, arguments);
  va_end(arguments);
  model->messageLength += length < room ? length : room - 1;
}

void fail(Model *model, const char *message) {
  say(model, "%s", message);
  _longjmp(&model->exit, 1);
}

static void sayName(Model *model, int64_t tensor) {
  say(model, "%s '%.300s'", tensor < info.numInputs ? "input" : "output",
      info.tensors[tensor].name);
}

/// As in "input 'x' is 2x3".
static void sayTensor(Model *model, int64_t tensor) {
  sayName(model, tensor);
  const RuntimeTensor *given = &model->tensors[tensor];
  say(model, given->rank ? " is " : " is a scalar");
  for (int64_t axis = 0; axis < given->rank; ++axis)
    say(model, axis ? "x%ld" : "%ld", given->shape[axis]);
}

static void sayType(Model *model, int32_t type) {
  static const char names[][11] = {
      "undefined", "float32", "uint8",     "int8",       "uint16",  "int16",
      "int32",     "int64",   "string",    "bool",       "float16", "float64",
      "uint32",    "uint64",  "complex64", "complex128", "bfloat16"};
  say(model, "%d", type);
  if ((uint32_t)type < sizeof names / sizeof *names)
    say(model, " (%s)", names[type]);
}

void failOnNull(Model *model, int64_t tensor) {
  sayName(model, tensor);
  fail(model, " is a null pointer");
}

/// Returns a tensor's size in bytes. A size of 0 does not excuse the others,
/// since strides are their products.
static int64_t measure(Model *model, int64_t tensor) {
  const RuntimeTensor *given = &model->tensors[tensor];
  int64_t bytes = info.tensors[tensor].elementBytes;
  bool isEmpty = false;
  for (int64_t axis = 0; axis < given->rank; ++axis) {
    int64_t size = given->shape[axis];
    isEmpty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(bytes, size ? size : 1, &bytes) ||
        bytes > maxTensorBytes) {
      sayTensor(model, tensor);
      fail(model, size < 0 ? ", but a size cannot be negative"
                           : ", which is over the limit of 2^40 bytes");
    }
  }
  return isEmpty ? 0 : bytes;
}

void acceptInput(Model *model, int64_t number, const RuntimeTensor *given) {
  const TensorInfo *expected = &info.tensors[number];
  RuntimeTensor *input = &model->tensors[number];
  if (given->type != expected->type) {
    sayName(model, number);
    say(model, " has type ");
    sayType(model, given->type);
    say(model, ", but must have type ");
    sayType(model, expected->type);
    fail(model, "");
  }
  if (given->rank != expected->rank) {
    sayName(model, number);
    say(model, " has rank %d, but must have rank %ld", given->rank,
        expected->rank);
    fail(model, "");
  }
  if (given->rank && !given->shape) {
    say(model, "the shape of ");
    failOnNull(model, number);
  }
  for (int64_t axis = 0; axis < expected->rank; ++axis)
    ((int64_t *)input->shape)[axis] = given->shape[axis];
  for (int64_t axis = 0; axis < expected->rank; ++axis) {
    int64_t size = expected->shape[axis];
    if (size >= 0 && input->shape[axis] != size) {
      sayTensor(model, number);
      say(model, ", but dimension %ld must be %ld", axis, size);
      fail(model, "");
    }
  }
  // Code for an empty tensor may still form an address, and clamp an index.
  static const _Alignas(64) char nothing[64];
  if (measure(model, number) == 0)
    input->data = (void *)nothing;
  else if (!input->data)
    failOnNull(model, number);
}

void *placeOutput(Model *model, int64_t number, const int64_t *shape) {
  int64_t tensor = info.numInputs + number;
  RuntimeTensor *output = &model->tensors[tensor];
  if (model->hasOutputMemory)
    return output->data;
  for (int64_t axis = 0; axis < output->rank; ++axis)
    ((int64_t *)output->shape)[axis] = shape[axis];
  output->data = allocateTensor(&model->heap, measure(model, tensor));
  if (!output->data) {
    sayTensor(model, tensor);
    fail(model, ", and there is not enough memory for it");
  }
  return output->data;
}

/// Intermediate tensors have no names here, but their sizes come from inputs.
static void *require(Model *model, void *memory, int64_t bytes) {
  if (memory)
    return memory;
  if ((uint64_t)bytes > maxTensorBytes)
    say(model, "there is not enough memory for over 2^40 bytes");
  else
    say(model, "there is not enough memory for %ld bytes", bytes);
  say(model, " of intermediate tensors");
  for (int64_t input = 0; input < info.numInputs; ++input) {
    say(model, input ? ", " : "; ");
    sayTensor(model, input);
  }
  fail(model, "");
}

void *getArena(Model *model, int64_t bytes) {
  return require(model, reserveArena(&model->heap, bytes), bytes);
}

int64_t *getDraws(Model *model) { return &model->numDraws; }

void *allocate(Model *model, int64_t bytes) {
  return require(model, allocateTensor(&model->heap, bytes), bytes);
}

void release(Model *model, void *data) {
  if (data)
    releaseTensor(&model->heap, data);
}
