// What an orchestration sends to a debugger.
#include "ptoc/record.h"
#include "task/run.h"
#include "tile/record.h"

#include <stdlib.h>

static char *pack(char *to, const char *from, const PtoTensor *tensor, const int64_t *extents,
                  uint32_t axis) {
  size_t size = pto_abi_dtype_size(tensor->dtype);
  if (axis + 1 == tensor->rank) {
    memcpy(to, from, (size_t)extents[axis] * size);
    return to + (size_t)extents[axis] * size;
  }
  for (size_t i = 0; i < (size_t)extents[axis]; i++)
    to = pack(to, from + i * tensor->strides[axis] * size, tensor, extents, axis + 1);
  return to;
}

void pto_record_tensor(const char *label, PtoTaskSite site, const PtoTensor *tensor,
                       const int64_t *extents, int count) {
  if (!record_mode) return;
  RecordHeader header = {site.line, .dtype = PTO_I64};
  if (!tensor) {
    header.rank = count != 1, header.shape[0] = count;
    header.data_length = count * (int64_t)sizeof *extents;
    return record_send(NULL, header, site.file, label, extents);
  }
  size_t size = pto_abi_dtype_size(tensor->dtype), bytes = size;
  header.dtype = tensor->dtype, header.rank = tensor->rank;
  for (uint32_t d = 0; d < tensor->rank; d++)
    bytes *= (size_t)(header.shape[d] = pto_max(pto_min(extents[d], tensor->shape[d]), 0));
  header.data_length = (int64_t)bytes;
  if (bytes) await_tensor(tensor, site);
  const char *first = (const char *)(uintptr_t)tensor->address +
                      tensor->offset * size; // NOLINT(performance-no-int-to-ptr)
  if (bytes == tensor->extent * size) return record_send(NULL, header, site.file, label, first);
  char *packed = malloc(bytes + 1);
  if (!packed) pto_run_abort("there is no memory to record %zu bytes", bytes);
  if (bytes) pack(packed, first, tensor, header.shape, 0);
  record_send(NULL, header, site.file, label, packed);
  free(packed);
}
