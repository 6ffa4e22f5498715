// The host's performance counters, for one thread. A system may offer any of them, or none.
#ifndef PTO_TASK_COUNTERS_H
#define PTO_TASK_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

enum { HOST_COUNTERS = 5 };

const char *counter_name(int counter);

// All zeros has none.
typedef struct {
  bool is_open[HOST_COUNTERS];
  int files[HOST_COUNTERS];
} Counters;

void counters_open(Counters *counters); // for the calling thread
void counters_close(Counters *counters);

// Leaves alone the counts of those that are not open.
void counters_read(const Counters *counters, uint64_t counts[HOST_COUNTERS]);

#endif
