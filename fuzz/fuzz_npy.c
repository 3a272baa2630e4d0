/* Ray and point tables as NumPy arrays. An input is what follows the magic string. */
#include "io/table/table.h"
#include "table_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_table("\x93NUMPY", data, size);
  return 0;
}
