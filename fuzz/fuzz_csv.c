/* Ray and point tables as text. */
#include "io/table/table.h"
#include "table_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_table("", data, size);
  return 0;
}
