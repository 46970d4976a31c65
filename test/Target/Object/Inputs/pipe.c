/* pipe INPUTS BYTES...: runs a model once, from standard input to standard
 * output. BYTES gives the size of each input, and then of each output. */

#include <stdio.h>
#include <stdlib.h>

typedef struct nn_model nn_model;
nn_model *nn_model_create(int threads);
int nn_model_run(nn_model *, const void *const *inputs, void *const *outputs);
void nn_model_destroy(nn_model *);

int main(int argc, char **argv) {
  int inputs = atoi(argv[1]), count = argc - 2;
  void **tensors = calloc(count, sizeof(void *));
  for (int i = 0; i < count; ++i) {
    size_t bytes = atol(argv[2 + i]);
    tensors[i] = malloc(bytes);
    if (i < inputs && fread(tensors[i], 1, bytes, stdin) != bytes)
      return 1;
  }
  nn_model *model = nn_model_create(1);
  if (!model ||
      nn_model_run(model, (const void *const *)tensors, tensors + inputs) != 0)
    return 1;
  for (int i = inputs; i < count; ++i)
    fwrite(tensors[i], 1, atol(argv[2 + i]), stdout);
  nn_model_destroy(model);
  return 0;
}
