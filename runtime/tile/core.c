#include "tile/core_impl.h"

#include "ptoc/block.h"
#include "tile/host.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static _Thread_local PtoCore *current;

// Mapped rather than allocated: it starts as zeros, and costs nothing until touched.
static bool memory_map(PtoMemory *memory, size_t size) {
  if (size == 0) return true;
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return false;
  *memory = (PtoMemory){data, size};
  return true;
}

static void memory_unmap(PtoMemory *memory) {
  if (memory->data) munmap(memory->data, memory->size);
  *memory = (PtoMemory){0};
}

static size_t aligned_up(size_t size) {
  return (size + PTO_SPACE_ALIGNMENT - 1) / PTO_SPACE_ALIGNMENT * PTO_SPACE_ALIGNMENT;
}

static bool space_map(PtoMemory *space, size_t size) {
  if (size == 0) return true;
  if (size > SIZE_MAX / 2) return false;
  size_t room = aligned_up(size);
  char *all = mmap(NULL, room + PTO_SPACE_ALIGNMENT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED) return false;
  size_t before = aligned_up((uintptr_t)all) - (uintptr_t)all;
  if (before) munmap(all, before);
  munmap(all + before + room, PTO_SPACE_ALIGNMENT - before);
  *space = (PtoMemory){all + before, size};
  return mprotect(space->data, size, PROT_READ | PROT_WRITE) == 0;
}

void pto_core_reset(PtoCore *core) {
  if (core->threads) core->destroy_threads(core);
  core->vf = (struct PtoVfState){0};
  core->control = 0;
  memset(core->flags, 0, sizeof core->flags);
  core->registers = (PtoRegisters){.mask = {UINT64_MAX, UINT64_MAX}};
}

PtoCore *pto_core_create(const size_t capacity[PTO_SPACE_COUNT]) {
  PtoCore *core = calloc(1, sizeof *core);
  if (!core) return NULL;
  pto_core_reset(core);
  core->kernels = pto_kernels_choose(getenv("PTO_KERNELS"));
  for (int space = 0; space < PTO_TILE_SPACES; space++) {
    if (!space_map(&core->spaces[space], space < PTO_SPACE_COUNT ? capacity[space] : 4096)) {
      pto_core_destroy(core);
      return NULL;
    }
  }
  return core;
}

void pto_core_destroy(PtoCore *core) {
  if (!core) return;
  if (core->threads) core->destroy_threads(core);
  for (int space = 0; space < PTO_TILE_SPACES; space++)
    memory_unmap(&(PtoMemory){core->spaces[space].data, aligned_up(core->spaces[space].size)});
  for (int slot = 0; slot < PTO_SCRATCH_SLOTS; slot++) memory_unmap(&core->scratch[slot]);
  memory_unmap(&core->workspace);
  for (int i = 0; i < PTO_KNOWN_PROGRAMS; i++) free(core->programs[i]);
  free(core);
}

void pto_core_enter(PtoCore *core, int32_t block_index, int32_t block_count) {
  core->block_index = block_index;
  core->block_count = block_count;
  core->fault[0] = core->printed[0] = '\0';
  if (!core->kernels)
    pto_core_fault(core, "PTO_KERNELS must be reference, portable, or one of avx2 and avx512 that "
                         "this processor has");
  current = core;
}

const char *pto_core_leave(PtoCore *core) {
#ifdef __x86_64__
  __builtin_ia32_sfence(); // C11 fences do not order streaming stores
#endif
  atomic_thread_fence(memory_order_release);
  current = NULL;
  return core->fault[0] ? core->fault : NULL;
}

void pto_core_stream(PtoCore *core, bool stream) { core->stream = stream; }
void pto_core_outgrow_cache(PtoCore *core, bool outgrows) { core->outgrows_cache = outgrows; }

PtoCore *pto_core_current(void) { return current ? current : pto_host_core(); }

const PtoBlockServices *pto_core_services(void) { return current ? current->services : NULL; }

int32_t pto_block_index(void) { return pto_core_current()->block_index; }
int32_t pto_block_count(void) { return pto_core_current()->block_count; }
uint64_t *pto_control_register(void) { return &pto_core_current()->control; }
PtoRegisters *pto_registers(void) { return &pto_core_current()->registers; }

int pto_core_printf(const char *format, ...) {
  PtoCore *core = pto_core_current();
  if (pto_core_failed(core)) return 0;
  size_t used = strchr(core->printed, '\n') ? 0 : strlen(core->printed);
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  (void)vsnprintf(core->printed + used, sizeof core->printed - used, format, arguments);
  int count = core->silent ? 0 : vprintf(format, again);
  va_end(again);
  va_end(arguments);
  return count;
}

uint64_t pto_tile_offset(const void *address) {
  const PtoMemory *spaces = pto_core_current()->spaces;
  for (int space = 0; space < PTO_TILE_SPACES; space++) {
    uint64_t offset = (uintptr_t)address - (uintptr_t)spaces[space].data;
    if (offset < spaces[space].size) return offset;
  }
  return (uintptr_t)address;
}

int32_t pto_event_next(PtoPipe from, PtoPipe to) {
  return pto_core_current()->next_event[from][to]++ % PTO_EVENT_IDS;
}

bool pto_core_fault(PtoCore *core, const char *format, ...) {
  if (core->fault[0]) return false;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(core->fault, sizeof core->fault, format, arguments);
  va_end(arguments);
  return false;
}

void *pto_core_scratch(PtoCore *core, size_t size) {
  assert(core->scratch_used < PTO_SCRATCH_SLOTS);
  PtoMemory *scratch = &core->scratch[core->scratch_used++];
  if (size > scratch->size) {
    memory_unmap(scratch);
    if (!memory_map(scratch, 2 * size)) pto_core_fault(core, "no memory for %zu bytes", size);
  }
  return scratch->data;
}

void *pto_core_workspace(int64_t offset, int64_t bytes) {
  PtoCore *core = pto_core_current();
  if (offset < 0 || bytes < 0 || bytes > PTO_CORE_WORKSPACE_BYTES - offset) {
    pto_core_fault(core, "a core's workspace has no %" PRId64 " bytes from %" PRId64, bytes,
                   offset);
  } else if (!core->workspace.data && !memory_map(&core->workspace, PTO_CORE_WORKSPACE_BYTES)) {
    pto_core_fault(core, "no memory for a core's workspace");
  } else {
    char *start = core->workspace.data + offset;
    return core->observes_parts ? memset(start, 0xff, (size_t)bytes)
                                : start; // NaN, for the checker
  }
  if (core->hosted) pto_host_fail(core);
  pto_block_yield();
  return NULL;
}
