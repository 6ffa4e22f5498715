// Goes before a kernel's C++, and leaves out the set_flag that the variable DROP counts to, from 0,
// with the wait_flag that takes it.
#include "pto/pto-inst.hpp"
#include <stdlib.h>

static int sets;
static bool dropped[PTO_PIPE_COUNT][PTO_PIPE_COUNT][PTO_EVENT_IDS];

static void set_unless_dropped(pipe_t from, pipe_t to, event_t id) {
  dropped[from][to][id] = sets++ == strtol(getenv("DROP"), nullptr, 10);
  if (!dropped[from][to][id]) set_flag(from, to, id);
}

static void wait_unless_dropped(pipe_t from, pipe_t to, event_t id) {
  if (!dropped[from][to][id]) wait_flag(from, to, id);
}

#define set_flag set_unless_dropped
#define wait_flag wait_unless_dropped
