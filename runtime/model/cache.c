#include "model/cache.h"

#include <math.h>

enum { LINE_BYTES = 512, GENERATIONS = 256 };

// Addresses wrap around at 16 GiB, long after a line has left.
static const uint64_t MOST_LINES = UINT64_C(1) << 25;

bool cache_init(Cache *cache, const PtoTiming *timing, uint64_t extent) {
  uint64_t lines = 1;
  while (lines < MOST_LINES && lines * LINE_BYTES < extent) lines *= 2;
  *cache = (Cache){.timing = timing,
                   .stamps = calloc(lines, sizeof *cache->stamps),
                   .line_mask = lines - 1,
                   .oldest = 1, // so a line that was never used is absent
                   .capacity = (uint64_t)(timing->l2_mib * (1 << 20) / LINE_BYTES)};
  return cache->stamps && VECTOR_PUSH(&cache->generations, (Generation){0}) &&
         VECTOR_PUSH(&cache->generations, (Generation){0});
}

void cache_free(Cache *cache) {
  free(cache->stamps);
  free(cache->generations.items);
}

// Makes these lines the newest, and gives the number that were absent.
static uint64_t touch(Cache *cache, uint64_t first, uint64_t last, uint32_t writes) {
  Generation *generations = cache->generations.items;
  uint32_t newest = (uint32_t)cache->generations.count - 1, oldest = cache->oldest, dirtied = 0;
  uint64_t absent = 0;
  for (uint64_t line = first; line <= last; line++) {
    uint32_t *stamp = &cache->stamps[line & cache->line_mask], dirty = 0;
    if (*stamp / 2 < oldest) {
      absent++;
    } else {
      dirty = *stamp & 1;
      generations[*stamp / 2].lines--;
      generations[*stamp / 2].dirty -= dirty;
    }
    *stamp = 2 * newest + (dirty | writes);
    dirtied += dirty | writes;
  }
  generations[newest].lines += (uint32_t)(last - first + 1);
  generations[newest].dirty += dirtied;
  cache->held += absent;
  return absent;
}

static uint64_t touch_runs(Cache *cache, const Action *action, uint64_t address) {
  uint64_t runs = action->bytes.runs, size = action->bytes.run_bytes, pitch = action->bytes.pitch;
  if (pitch < size + LINE_BYTES) { // no line lies between two runs
    size += (runs - 1) * pitch;
    runs = 1;
  }
  uint64_t absent = 0;
  for (; runs--; address += pitch)
    absent += touch(cache, address / LINE_BYTES, (address + size - 1) / LINE_BYTES,
                    action->kind == ACT_WRITE);
  return absent;
}

// Gives the lines that are written back. Without memory for a generation, the newest just grows.
static uint64_t evict(Cache *cache) {
  if (cache->generations.items[cache->generations.count - 1].lines > cache->capacity / GENERATIONS)
    (void)VECTOR_PUSH(&cache->generations, (Generation){0});
  uint64_t written = 0;
  while (cache->held > cache->capacity && cache->oldest + 1 < cache->generations.count) {
    Generation leaving = cache->generations.items[cache->oldest++];
    cache->held -= leaving.lines;
    written += leaving.dirty;
  }
  return written;
}

// Half of it is taken to have been written, and so costs time to displace.
void cache_crowd(Cache *cache) {
  uint32_t lines = (uint32_t)(cache->capacity / GENERATIONS);
  while (lines && cache->held + lines <= cache->capacity &&
         VECTOR_PUSH(&cache->generations, (Generation){0})) {
    cache->generations.items[cache->generations.count - 2] = (Generation){lines, lines / 2};
    cache->held += lines;
  }
}

void cache_fill(Cache *cache, uint64_t address, uint64_t size) {
  for (uint64_t line = address / LINE_BYTES; line * LINE_BYTES < address + size; line++) {
    touch(cache, line, line, false);
    evict(cache);
  }
}

static double occupy(double *free_at, double start, double cycles) {
  return *free_at = fmax(*free_at, start) + cycles;
}

// A port has only so many requests in flight. Runs that are shorter than a line and lie apart take
// one each, so it waits far longer for those that miss.
static double stall_of(const PtoTiming *timing, const Action *action, uint64_t missed_bytes) {
  bool is_scattered =
      action->bytes.run_bytes < LINE_BYTES && action->bytes.pitch > action->bytes.run_bytes;
  if (action->kind == ACT_WRITE) return is_scattered * timing->scattered_write * action->bytes.runs;
  return (double)missed_bytes / LINE_BYTES *
         (timing->miss_line + is_scattered * timing->scattered_miss);
}

Passage cache_transfer(Cache *cache, const Action *action, const uint64_t *addresses,
                       double start) {
  const PtoTiming *timing = cache->timing;
  bool reads = action->kind == ACT_READ;
  uint64_t bytes = (uint64_t)action->bytes.runs * action->bytes.run_bytes, far = 0, evicted = 0;
  if (action->l2_use == L2_NORMAL || action->l2_use == L2_PREFETCH) {
    uint64_t absent = touch_runs(cache, action, addresses[action->bytes.address]);
    far = reads ? absent * LINE_BYTES : 0; // a write does not fetch its lines
    evicted = evict(cache) * LINE_BYTES;
  } else if (action->l2_use != L2_ALWAYS_HIT) {
    far = bytes;
  }

  // What is prefetched came while HBM was idle, if it has been for long enough.
  double fetching = (double)far / timing->hbm_rate,
         launched = timing->launch_us * timing->clock_ghz;
  if (action->l2_use == L2_PREFETCH && 1000 * launched + cache->hbm_busy + fetching <= start) {
    cache->hbm_busy += fetching;
    far = 0;
  }

  double end = reads ? occupy(&cache->read_free, start, (double)bytes / timing->l2_read_rate)
                     : occupy(&cache->write_free, start, (double)bytes / timing->l2_write_rate);
  if (far + evicted) {
    double cycles = (double)(far + evicted) / timing->hbm_rate;
    cache->hbm_busy += cycles;
    end = fmax(end, occupy(&cache->hbm_free, start, cycles));
  }
  uint64_t missed = reads ? far : 0;
  return (Passage){end, missed, stall_of(timing, action, missed)};
}
