// Records flags, barriers and FIFOs as waits for earlier actions. The run has already done the
// waiting, so each signal has been recorded before its receiver is.
#include "model/recorder.h"
#include "task/scheduler.h"

enum { DEPTH = 64, CORE_FLAGS = 16, SYNCALL_KINDS = 3 };
enum { ALL_OF_A_KIND, BOTH_VECTORS, CUBE_AND_VECTORS, MODES }; // who an a2a3's flag is for

static PtoPipe queue_of(PtoPipe pipe) { return pipe == PTO_PIPE_ALL ? PTO_PIPE_S : pipe; }

static void await(Recorder *recorder, PtoPipe pipe, int member, uint32_t action, double latency) {
  recorder_add(recorder, (Action){ACT_WAIT, queue_of(pipe), .latency = (float)latency,
                                  .wait = {(uint32_t)member, action}});
}

static void await_own(Recorder *recorder, PtoPipe pipe, uint32_t action) {
  await(recorder, pipe, recorder->core->member, action, recorder->recording->timing.flag_latency);
}

// The scalar unit issues every instruction, so holding it holds them all.
static void drain(Recorder *recorder) {
  for (PtoPipe pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
    if (pipe != PTO_PIPE_S && recorder->state.last[pipe])
      await(recorder, PTO_PIPE_S, recorder->core->member,
            recorder_add(recorder, (Action){.kind = ACT_MARK, .pipe = pipe}), 0);
}

static uint32_t mark(Recorder *recorder, PtoPipe pipe) {
  if (pipe == PTO_PIPE_ALL) drain(recorder);
  return recorder_add(recorder, (Action){.kind = ACT_MARK, .pipe = queue_of(pipe)});
}

// Signals between the cores of a block.

typedef enum { ENTRIES, FREE_SLOTS, PAIR_FLAG, CLUSTER_FLAG } Topic;

// A sender that is more than DEPTH ahead replaces old signals with later ones.
typedef struct {
  uint32_t marks[PTO_CLUSTER_CORES][DEPTH];
  uint64_t sent[PTO_CLUSTER_CORES], taken[PTO_CLUSTER_CORES][PTO_CLUSTER_CORES];
} Channel;

// The checker, whose keys these are like, is off in a recorded run.
static Channel *channel_of(Topic topic, int64_t number) {
  return pto_block_shared(PTO_SHARE_CLUSTER, UINT64_C(1) << 63 | (uint64_t)number << 8 | topic,
                          sizeof(Channel));
}

static void send(Recorder *recorder, PtoPipe pipe, Topic topic, int64_t number) {
  Channel *channel = channel_of(topic, number);
  uint32_t action = mark(recorder, pipe);
  int self = recorder->core->member;
  pthread_mutex_lock(&recorder->recording->lock);
  channel->marks[self][channel->sent[self]++ % DEPTH] = action;
  pthread_mutex_unlock(&recorder->recording->lock);
}

// Takes the next signal of each other core of a kind that has sent one.
static bool receive(Recorder *recorder, PtoPipe pipe, Topic topic, int64_t number, CoreKind from) {
  Channel *channel = channel_of(topic, number);
  const Core *core = recorder->core;
  bool received = false;
  pthread_mutex_lock(&recorder->recording->lock);
  for (int sender = 0; sender < core->task->member_count; sender++) {
    uint64_t *taken = &channel->taken[core->member][sender];
    if (sender == core->member || core->task->members[sender].kernel->core != from ||
        *taken == channel->sent[sender])
      continue;
    await(recorder, pipe, sender, channel->marks[sender][(*taken)++ % DEPTH],
          recorder->recording->timing.signal_latency);
    received = true;
  }
  pthread_mutex_unlock(&recorder->recording->lock);
  return received;
}

static CoreKind other_kind(const Recorder *recorder) {
  return recorder->core->kind == CUBE ? VECTOR_CORE : CUBE;
}

static void use_fifo(Recorder *recorder, const PtoStep *step, PtoCost cost) {
  const PtoFifo *fifo = step->operands[0];
  PtoOpcode opcode = step->call->opcode;
  bool of_tile = step->operands[1], on_cube = recorder->core->kind == CUBE;
  PtoPipe waiting = pto_chips[fifo->chip].joins_cores && of_tile ? step->pipe : PTO_PIPE_S;
  if ((opcode == PTO_OP_TALLOC || (opcode == PTO_OP_TPUSH && of_tile)) &&
      recorder->state.allocated[fifo->flag % FIFOS]++ >= fifo->slots)
    receive(recorder, waiting, FREE_SLOTS, fifo->flag, other_kind(recorder));
  if (opcode == PTO_OP_TPUSH) {
    if (of_tile) record_work(recorder, step, fifo->through_global ? cost : PTO_COST_MOVE);
    send(recorder, !of_tile && on_cube ? PTO_PIPE_FIX : step->pipe, ENTRIES, fifo->flag);
  } else if (opcode == PTO_OP_TPOP) {
    receive(recorder, waiting, ENTRIES, fifo->flag, other_kind(recorder));
    if (!of_tile || !fifo->through_global) return;
    record_work(recorder, step, cost);
    send(recorder, step->pipe, FREE_SLOTS, fifo->flag);
  } else if (opcode == PTO_OP_TFREE && (!fifo->through_global || step->operands[2])) {
    PtoPipe reader = on_cube ? PTO_PIPE_MTE1 : PTO_PIPE_V;
    send(recorder, fifo->through_global ? PTO_PIPE_MTE2 : reader, FREE_SLOTS, fifo->flag);
  }
}

// The cube tells its two vector cores apart by the flag's number.
static int64_t pair_flag(const PtoBlockInfo *info, int64_t flag) {
  return info->is_cube ? flag : flag % CORE_FLAGS + (int64_t)info->sub_index * CORE_FLAGS;
}

// Meetings of all the blocks of a task.

static void arrive(Recorder *recorder, PtoPipe pipe, int64_t kind) {
  if (pipe == PTO_PIPE_ALL) drain(recorder);
  recorder_add(recorder, (Action){ACT_ARRIVE, queue_of(pipe), .meeting = {(uint32_t)kind, 0}});
}

static void meet(Recorder *recorder, int64_t kind, int64_t cores) {
  uint32_t arrivals = recorder->state.meetings[kind] += (uint32_t)cores;
  recorder_add(recorder, (Action){ACT_MEET, PTO_PIPE_S,
                                  .latency = (float)recorder->recording->timing.signal_latency,
                                  .meeting = {(uint32_t)kind, arrivals}});
}

static void meet_all(Recorder *recorder, int64_t kind, int64_t cores) {
  const PtoBlockInfo *info = &recorder->core->info;
  int64_t each = (int64_t[]){info->vectors, info->cubes, info->vectors + info->cubes}[kind];
  if (each && info->cubes && kind == !info->is_cube) return drain(recorder); // not of this kind
  arrive(recorder, PTO_PIPE_ALL, kind);
  meet(recorder, kind, cores ? cores : info->count * pto_max(each, 1));
}

static int64_t flag_meeting(const PtoBlockInfo *info, int64_t flag) {
  return SYNCALL_KINDS + info->is_cube * CORE_FLAGS + flag;
}

static void await_cluster_flag(Recorder *recorder, int64_t flag) {
  const PtoBlockInfo *info = &recorder->core->info;
  if (!receive(recorder, PTO_PIPE_S, CLUSTER_FLAG, flag * MODES + CUBE_AND_VECTORS,
               other_kind(recorder)) &&
      (info->is_cube ||
       !receive(recorder, PTO_PIPE_S, CLUSTER_FLAG, flag * MODES + BOTH_VECTORS, VECTOR_CORE)))
    meet(recorder, flag_meeting(info, flag),
         (int64_t)info->count * (info->is_cube ? 1 : info->vectors));
}

bool record_order(Recorder *recorder, const PtoStep *step, PtoCost cost) {
  const int64_t *options = step->call->options;
  const PtoBlockInfo *info = &recorder->core->info;
  struct RecorderState *state = &recorder->state;
  PtoPipe pipe = step->pipe;
  switch (step->call->opcode) {
  case PTO_OP_set_flag:
    state->flags[options[0]][options[1]][options[2]] = mark(recorder, pipe);
    break;
  case PTO_OP_wait_flag:
    await_own(recorder, pipe, state->flags[options[0]][options[1]][options[2]]);
    break;
  case PTO_OP_rls_buf: state->locks[(uint64_t)options[1] % LOCKS] = mark(recorder, pipe); break;
  case PTO_OP_get_buf: await_own(recorder, pipe, state->locks[(uint64_t)options[1] % LOCKS]); break;
  case PTO_OP_pipe_barrier:
  case PTO_OP_TSYNC:
    if (pipe == PTO_PIPE_ALL) drain(recorder);
    else recorder_add(recorder, (Action){.kind = ACT_BARRIER, .pipe = pipe});
    break;
  case PTO_OP_TALLOC:
  case PTO_OP_TPUSH:
  case PTO_OP_TPOP:
  case PTO_OP_TFREE: use_fifo(recorder, step, cost); break;
  case PTO_OP_set_intra_block: send(recorder, pipe, PAIR_FLAG, pair_flag(info, options[1])); break;
  case PTO_OP_wait_intra_block:
    receive(recorder, pipe, PAIR_FLAG, pair_flag(info, options[1]), other_kind(recorder));
    break;
  case PTO_OP_ffts_cross_core_sync:
    if (options[2] == ALL_OF_A_KIND) arrive(recorder, pipe, flag_meeting(info, options[1]));
    else send(recorder, pipe, CLUSTER_FLAG, options[1] * MODES + options[2]);
    break;
  case PTO_OP_wait_flag_dev: await_cluster_flag(recorder, options[1]); break;
  case PTO_OP_SYNCALL: meet_all(recorder, options[0], options[1]); break;
  case PTO_OP_wait_copies: await_own(recorder, PTO_PIPE_S, mark(recorder, COPY_ENGINE)); break;
  case PTO_OP_TSTORE: // an STPhase stands for a flag from the cube
    if (options[0] & PTO_MOVE_UNIT_FLAG) await_own(recorder, pipe, state->last[PTO_PIPE_M]);
    return false;
  default: return cost == PTO_COST_SYNC;
  }
  return true;
}
