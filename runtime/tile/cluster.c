// Barriers and flags between cores.
#include "tile/handlers.h"
#include "tile/host.h"

#include <inttypes.h>
#include <stdatomic.h>

// FIFOs' keys are all larger.
enum { BARRIER_KEY = 1, PAIR_KEY, CLUSTER_FLAGS_KEY, TASK_FLAGS_KEY };

enum { FLAGS = 16, CUBE = 2 }; // cores are numbered 0 and 1 (vector) and CUBE

typedef struct {
  const atomic_uint_fast64_t *counter;
  uint64_t target;
} Goal;

static bool reached(void *context) {
  const Goal *goal = context;
  return *goal->counter >= goal->target;
}

void pto_run_meet(PtoStep *step) {
  PtoBlockInfo info = pto_cluster_info(step->core);
  int64_t kind = step->call->options[0], cores = step->call->options[1];
  int64_t each = (int64_t[]){info.vectors, info.cubes, info.vectors + info.cubes}[kind];
  int64_t all = info.count * pto_max(each, 1);
  if (cores < 0 || cores > all)
    pto_step_fault(step, "%" PRId64 " cores cannot meet, as %" PRId64 " run", cores, all);
  atomic_uint_fast64_t *arrivals =
      pto_cluster_shared(step, PTO_SHARE_TASK, BARRIER_KEY, 3 * sizeof *arrivals);
  if (!pto_step_begin(step) || (each && info.cubes && kind == !info.is_cube)) return;
  Goal goal = {&arrivals[kind],
               (uint64_t)pto_round_up((int64_t)++arrivals[kind], cores ? cores : all)};
  pto_block_notify();
  pto_cluster_wait(step, reached, &goal, "the other cores");
}

static int64_t flag_option(PtoStep *step, int64_t limit) {
  int64_t flag = step->call->options[1];
  step->pipe = pto_step_pipe(step, 0);
  if (flag >= 0 && flag < limit) return flag;
  return pto_step_fault(step, "the flag is %" PRId64 ", but must be 0 to %" PRId64, flag,
                        limit - 1);
}

// a5: a counter each way between the cube and each vector core. The cube adds 16 to mean the
// second.

typedef struct {
  atomic_uint_fast64_t sent[2][2 * FLAGS]; // by whether the cube sent it
  uint64_t taken[2][2 * FLAGS];
} Pairs;

static Pairs *pairs(PtoStep *step, bool *out_is_cube, int64_t *out_flag) {
  PtoBlockInfo info = pto_cluster_info(step->core);
  *out_is_cube = info.is_cube;
  *out_flag = flag_option(step, 2 * FLAGS);
  if (!info.is_cube) *out_flag = *out_flag % FLAGS + FLAGS * (info.sub_index > 0);
  return pto_cluster_shared(step, PTO_SHARE_CLUSTER, PAIR_KEY, sizeof(Pairs));
}

void pto_run_signal_pair(PtoStep *step) {
  bool is_cube;
  int64_t flag;
  Pairs *state = pairs(step, &is_cube, &flag);
  if (!pto_step_begin(step)) return;
  state->sent[is_cube][flag]++;
  pto_block_notify();
}

void pto_run_await_pair(PtoStep *step) {
  bool is_cube;
  int64_t flag;
  Pairs *state = pairs(step, &is_cube, &flag);
  if (!state) return;
  Goal goal = {&state->sent[!is_cube][flag], ++state->taken[!is_cube][flag]};
  if (pto_cluster_wait(step, reached, &goal, "a flag from another core")) pto_step_begin(step);
}

// a2a3: the sender's mode says who must signal before a wait ends.

enum { ALL_OF_A_KIND, BOTH_VECTORS, CUBE_AND_VECTORS, MODES };

typedef struct {
  atomic_uint_fast64_t sent[FLAGS][MODES][CUBE + 1];
  uint64_t taken[FLAGS][MODES][CUBE + 1];
} Flags;

typedef struct {
  PtoBlockInfo info;
  int me;
  int64_t flag;
  Flags *cluster;
  atomic_uint_fast64_t *everyone; // signals of this core's kind, in all blocks
} Listener;

static bool listener_init(PtoStep *step, Listener *listener) {
  PtoBlockInfo info = pto_cluster_info(step->core);
  *listener = (Listener){.info = info,
                         .me = info.is_cube ? CUBE : info.sub_index > 0,
                         .flag = flag_option(step, FLAGS)};
  listener->cluster = pto_cluster_shared(step, PTO_SHARE_CLUSTER, CLUSTER_FLAGS_KEY, sizeof(Flags));
  listener->everyone = pto_cluster_shared(step, PTO_SHARE_TASK, TASK_FLAGS_KEY,
                                          sizeof *listener->everyone * 2 * FLAGS);
  if (pto_core_failed(step->core)) return false;
  listener->everyone += info.is_cube * FLAGS + listener->flag;
  return true;
}

// The mode in which a signal is complete, or MODES.
static int heard(const Listener *listener) {
  const PtoBlockInfo *info = &listener->info;
  for (int mode = 0; mode < MODES; mode++) {
    const atomic_uint_fast64_t *sent = listener->cluster->sent[listener->flag][mode];
    uint64_t next = listener->cluster->taken[listener->flag][mode][listener->me] + 1;
    bool vectors = sent[0] >= next && (info->vectors < 2 || sent[1] >= next);
    uint64_t peers = (uint64_t)info->count * (uint64_t)(info->is_cube ? 1 : info->vectors);
    if (mode == ALL_OF_A_KIND  ? *listener->everyone >= next * peers
        : mode == BOTH_VECTORS ? !info->is_cube && vectors
        : info->is_cube        ? vectors
                               : sent[CUBE] >= next)
      return mode;
  }
  return MODES;
}

static bool hears(void *listener) { return heard(listener) < MODES; }

void pto_run_signal(PtoStep *step) {
  Listener listener;
  int64_t mode = step->call->options[2];
  if (mode >= MODES) pto_step_fault(step, "the mode is %" PRId64 ", but must be 0 to 2", mode);
  if (!listener_init(step, &listener) || !pto_step_begin(step)) return;
  if (mode == ALL_OF_A_KIND) ++*listener.everyone;
  else listener.cluster->sent[listener.flag][mode][listener.me]++;
  pto_block_notify();
}

void pto_run_await(PtoStep *step) {
  Listener listener;
  if (!listener_init(step, &listener) ||
      !pto_cluster_wait(step, hears, &listener, "a flag from other cores"))
    return;
  listener.cluster->taken[listener.flag][heard(&listener)][listener.me]++;
  pto_step_begin(step);
}

// Kernels that spin on global memory invalidate their cache each time round.
void pto_run_flush(PtoStep *step) {
  atomic_thread_fence(memory_order_seq_cst);
  if (pto_step_begin(step) && step->call->opcode == PTO_OP_dcci) pto_block_yield();
}
