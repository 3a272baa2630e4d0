/* Stands in for libFuzzer's main: runs each file named on the command line through the target. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    struct stat status;
    FILE *file = fopen(argv[i], "rb");
    if (!file || fstat(fileno(file), &status) != 0) {
      perror(argv[i]);
      abort();
    }
    /* Sized exactly, so that a sanitizer sees any read past the end. */
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size ? size : 1);
    if (!data || fread(data, 1, size, file) != size) abort();
    (void)fclose(file);
    (void)fprintf(stderr, "%s\n", argv[i]);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
  }
  return 0;
}
