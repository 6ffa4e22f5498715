#include "tile/host.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// Cores outlive their threads, which may have handed out tiles, and serve the next ones.
typedef struct Host {
  struct Host *next_idle;
  PtoCore *core;
  int32_t subblock_index, subblock_count;
} Host;

typedef struct Shared {
  struct Shared *next;
  int32_t block;
  uint64_t key;
  _Alignas(16) char data[];
} Shared;

void (*pto_host_check)(PtoCore *core);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Host *idle;
static Shared *all_shared;
static pthread_key_t host_key;

static void end_kernel(PtoCore *core) {
  if (core->observer) pto_host_check(core);
  if (pto_core_failed(core)) pto_host_fail(core);
}

static void retire(void *host) {
  end_kernel(((Host *)host)->core);
  pthread_mutex_lock(&lock);
  ((Host *)host)->next_idle = idle;
  idle = host;
  pthread_mutex_unlock(&lock);
}

static void end_last_kernel(void) {
  Host *host = pthread_getspecific(host_key);
  if (host) end_kernel(host->core);
}

static void create_key(void) {
  pthread_key_create(&host_key, retire);
  (void)atexit(end_last_kernel);
}

static Host *host_create(void) {
  static const size_t capacity[PTO_SPACE_COUNT] = {[PTO_VEC] = PTO_A5_VEC,
                                                   [PTO_MAT] = PTO_A5_MAT,
                                                   [PTO_LEFT] = PTO_A5_LEFT,
                                                   [PTO_RIGHT] = PTO_A5_RIGHT,
                                                   [PTO_ACC] = PTO_A5_ACC,
                                                   [PTO_BIAS] = PTO_A5_BIAS,
                                                   [PTO_SCALING] = PTO_A5_SCALING,
                                                   [PTO_LEFT_SCALES] = PTO_A5_LEFT_SCALES,
                                                   [PTO_RIGHT_SCALES] = PTO_A5_RIGHT_SCALES};
  Host *host = calloc(1, sizeof *host);
  if (!host || !(host->core = pto_core_create(capacity)))
    pto_host_fail(&(PtoCore){.fault = "no memory for a core"});
  host->core->hosted = true;
  pto_core_enter(host->core, 0, 1);
  if (pto_host_check) pto_host_check(host->core);
  if (pto_core_leave(host->core)) pto_host_fail(host->core);
  return host;
}

static Host *this_host(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  Host *host = pthread_getspecific(host_key);
  if (host) return host;
  pthread_mutex_lock(&lock);
  host = idle;
  if (host) idle = host->next_idle;
  pthread_mutex_unlock(&lock);
  if (!host) host = host_create();
  host->core->block_index = host->subblock_index = 0;
  host->subblock_count = 1;
  pthread_setspecific(host_key, host);
  return host;
}

PtoCore *pto_host_core(void) { return this_host()->core; }

void pto_host_fail(const PtoCore *core) {
  (void)fflush(stdout);
  (void)fprintf(stderr, "error: %s\n", core->fault);
  _exit(1); // other threads may be inside kernels
}

int64_t pto_system_ticks(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 50000000 + now.tv_nsec / 20;
}

void pto_host_identify(int32_t block_index, int32_t subblock_index, int32_t subblock_count) {
  Host *host = this_host();
  end_kernel(host->core);
  host->core->block_index = block_index;
  host->subblock_index = subblock_index;
  host->subblock_count = subblock_count;
}

void pto_host_end_kernel(void) { end_kernel(pto_host_core()); }

void pto_host_clear_memory(void) {
  PtoCore *core = pto_host_core();
  for (int space = 0; space < PTO_TILE_SPACES; space++)
    memset(core->spaces[space].data, 0, core->spaces[space].size);
}

void pto_host_reset_fifos(void) {
  pthread_mutex_lock(&lock);
  for (Shared *next; all_shared; all_shared = next) {
    next = all_shared->next;
    free(all_shared);
  }
  pthread_mutex_unlock(&lock);
}

PtoBlockInfo pto_cluster_info(const PtoCore *core) {
  const PtoBlockInfo *info = pto_block_info();
  if (info) return *info;
  const Host *host = core->hosted ? this_host() : &(Host){.subblock_count = 1};
  return (PtoBlockInfo){.index = core->block_index,
                        .count = core->block_count,
                        .sub_index = host->subblock_index,
                        .vectors = host->subblock_count};
}

int32_t pto_subblock_index(void) { return pto_cluster_info(pto_core_current()).sub_index; }

int32_t pto_subblock_count(void) {
  PtoBlockInfo info = pto_cluster_info(pto_core_current());
  return info.is_cube ? 1 : info.vectors;
}

void *pto_cluster_shared(PtoStep *step, PtoSharing sharing, uint64_t key, size_t size) {
  if (pto_core_failed(step->core)) return NULL;
  if (pto_block_info()) return pto_block_shared(sharing, key, size);
  int32_t block = sharing == PTO_SHARE_CLUSTER ? step->core->block_index : -1;
  pthread_mutex_lock(&lock);
  Shared *shared = all_shared;
  while (shared && (shared->block != block || shared->key != key)) shared = shared->next;
  if (!shared && (shared = calloc(1, sizeof *shared + size))) {
    shared->next = all_shared, shared->block = block, shared->key = key;
    all_shared = shared;
  }
  pthread_mutex_unlock(&lock);
  if (!shared) pto_step_fault(step, "no memory for %zu bytes", size);
  return shared ? shared->data : NULL;
}

bool pto_cluster_wait(PtoStep *step, bool (*ready)(void *context), void *context,
                      const char *what) {
  // Threads of a host program cannot be seen to be deadlocked, so they get a time limit.
  enum { NAP_MICROSECONDS = 100, SECONDS = 20 };
  if (pto_core_failed(step->core)) return false; // suspending would lose the fault
  if (ready(context)) return true;
  char text[512];
  (void)snprintf(text, sizeof text, "%s (%s at %s:%d)", what, step->name, step->call->site.file,
                 step->call->site.line);
  if (pto_block_wait(ready, context, text)) return true;
  for (int naps = 0; naps < SECONDS * 1000000 / NAP_MICROSECONDS; naps++) {
    if (ready(context)) return true;
    usleep(NAP_MICROSECONDS);
  }
  return pto_step_fault(step, "gave up waiting for %s after %d s", what, SECONDS);
}
