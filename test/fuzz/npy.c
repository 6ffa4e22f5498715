// Reads a .npy file. What was read must survive being written and read again.
#include "ptoc/npy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  PtoArray array, again;
  PtoError error;
  put_file("input.npy", data, size);
  if (!pto_npy_read("input.npy", &array, &error)) return 0;
  (void)remove("copy.npy");
  require(pto_npy_write("copy.npy", &array, &error) && pto_npy_read("copy.npy", &again, &error),
          error.message);
  require(again.rank == array.rank && memcmp(again.shape, array.shape, sizeof array.shape) == 0 &&
              again.size == array.size && memcmp(again.data, array.data, array.size) == 0,
          "the copy differs");
  pto_array_free(&array);
  pto_array_free(&again);
  return 0;
}
