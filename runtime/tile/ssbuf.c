#include "ptoc/ssbuf.h"
#include "ptoc/block.h"
#include "tile/core_impl.h"

#include <inttypes.h>

enum { KEY = 5, BYTES = 256 }; // the key follows those of cluster.c

volatile int32_t *pto_ssbuf_word(int64_t offset) {
  static _Thread_local int32_t spare;
  bool inside = offset >= 0 && offset < BYTES && offset % 4 == 0;
  int32_t *words = inside ? pto_block_shared(PTO_SHARE_CLUSTER, KEY, BYTES) : NULL;
  if (words) return &words[offset / 4];
  pto_core_fault(pto_core_current(),
                 inside ? "only a block of a task has a scalar buffer (offset %" PRId64 ")"
                        : "the scalar buffer has no word at byte %" PRId64,
                 offset);
  return &spare;
}
