// A logical core: the tile memory that one running block owns.
#ifndef PTOC_CORE_H
#define PTOC_CORE_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PtoCore PtoCore;

// Capacities are in bytes. NULL when memory runs out.
PTO_API PtoCore *pto_core_create(const size_t capacity[PTO_SPACE_COUNT]);
PTO_API void pto_core_destroy(PtoCore *core);

// Between these two calls, tile instructions on the calling thread use `core`. Leaving makes the
// block's stores visible, and returns the first fault of an instruction (NULL if none), which
// lives until the core is next entered.
PTO_API void pto_core_enter(PtoCore *core, int32_t block_index, int32_t block_count);
PTO_API const char *pto_core_leave(PtoCore *core);

// A hint, off until set and kept until changed: the outputs are far larger than the cache, so
// stores to global memory should go around it.
PTO_API void pto_core_stream(PtoCore *core, bool stream);
// Whether what it writes is too large for a core's own cache, and so worth prefetching.
PTO_API void pto_core_outgrow_cache(PtoCore *core, bool outgrows);

#ifdef __cplusplus
}
#endif
#endif
