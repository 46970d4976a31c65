/* classify IMAGE LABELS: prints the five classes with the highest scores.
 * IMAGE holds the input's floats, and LABELS one name a line. */

#include "repvgg.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLASSES = REPVGG_OUTPUT0_ELEMENTS, SHOWN = 5 };

static float image[REPVGG_INPUT0_ELEMENTS], scores[CLASSES];
static char labels[CLASSES][256];

static void fail(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(1);
}

static void read_image(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fread(image, sizeof image, 1, file) != 1 || fgetc(file) != EOF)
    fail(path, "cannot read an image of the model's size");
  fclose(file);
}

static void read_labels(const char *path) {
  FILE *file = fopen(path, "r");
  for (int i = 0; i < CLASSES; ++i) {
    if (!file || !fgets(labels[i], sizeof labels[i], file))
      fail(path, "cannot read a label for each class");
    labels[i][strcspn(labels[i], "\r\n")] = '\0';
  }
  fclose(file);
}

static int by_falling_score(const void *lhs, const void *rhs) {
  float a = scores[*(const int *)lhs], b = scores[*(const int *)rhs];
  return (a < b) - (a > b);
}

int main(int argc, char **argv) {
  if (argc != 3)
    fail("usage", "classify IMAGE LABELS");
  read_image(argv[1]);
  read_labels(argv[2]);

  repvgg *model = repvgg_create(0); /* 0 threads means all cores. */
  const void *inputs[] = {image};
  void *outputs[] = {scores};
  if (!model || repvgg_run(model, inputs, outputs) != 0)
    fail("repvgg", "cannot run on this machine");
  repvgg_destroy(model);

  int order[CLASSES];
  for (int i = 0; i < CLASSES; ++i)
    order[i] = i;
  qsort(order, CLASSES, sizeof order[0], by_falling_score);
  for (int i = 0; i < SHOWN && i < CLASSES; ++i)
    printf("%8.4f %4d %s\n", scores[order[i]], order[i], labels[order[i]]);
  return 0;
}
