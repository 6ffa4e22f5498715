#include "task/counters.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
  const char *name;
  uint32_t type, config;
} kinds[HOST_COUNTERS] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

const char *counter_name(int counter) { return kinds[counter].name; }

void counters_open(Counters *counters) {
  for (int i = 0; i < HOST_COUNTERS; i++) {
    struct perf_event_attr kind = {.type = kinds[i].type,
                                   .size = sizeof kind,
                                   .config = kinds[i].config,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    counters->files[i] = (int)syscall(SYS_perf_event_open, &kind, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    counters->is_open[i] = counters->files[i] >= 0;
  }
}

void counters_close(Counters *counters) {
  for (int i = 0; i < HOST_COUNTERS; i++)
    if (counters->is_open[i]) close(counters->files[i]);
  *counters = (Counters){0};
}

void counters_read(const Counters *counters, uint64_t counts[HOST_COUNTERS]) {
  for (int i = 0; i < HOST_COUNTERS; i++) {
    uint64_t count;
    if (counters->is_open[i] && read(counters->files[i], &count, sizeof count) == sizeof count)
      counts[i] = count;
  }
}
