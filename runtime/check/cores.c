// What orders one core after another: FIFOs, flags between cores, and barriers across all blocks.
// The instructions do the waiting; here each signal carries its sender's clock to the receiver.
#include "check/checker.h"

enum { DEPTH = 16, FIFOS = 32, SECOND_CORE_FLAGS = 16 };

// The instructions' own keys for shared memory leave the top bit clear.
typedef enum { FIFO_TALLIES, ENTRIES, FREE_SLOTS, PAIR_FLAG, CLUSTER_FLAG, CARGO } Topic;

static void *shared(Topic topic, int64_t number, size_t size) {
  return pto_block_shared(PTO_SHARE_CLUSTER, UINT64_C(1) << 63 | (uint64_t)number << 8 | topic,
                          size);
}

static void lock(const Checker *checker) { pthread_mutex_lock(&checker->task->lock); }
static void unlock(const Checker *checker) { pthread_mutex_unlock(&checker->task->lock); }

// What a core has put into an entry of a FIFO.
typedef struct {
  int64_t rows, cols;
  const Finding *origin; // NULL if every element is defined
  const uint8_t *undefined_bits;
} Cargo;

typedef struct {
  Clock clock;
  PtoSite site;
  int64_t option; // the instruction's first
  Cargo cargo;
} Signal;

// A sender that is more than DEPTH ahead replaces old signals with later ones, which order more.
typedef struct {
  Signal signals[PTO_CLUSTER_CORES][DEPTH];
  uint64_t sent[PTO_CLUSTER_CORES], taken[PTO_CLUSTER_CORES][PTO_CLUSTER_CORES];
} Channel;

static void send(Checker *checker, const PtoStep *step, PtoPipe pipe, Topic topic, int64_t number,
                 Cargo cargo) {
  Channel *channel = shared(topic, number, sizeof *channel);
  scalars_write_back(checker);
  lock(checker);
  channel->signals[checker->number][channel->sent[checker->number]++ % DEPTH] =
      (Signal){pipes_signal(checker, pipe), step->call->site, step->call->options[0], cargo};
  unlock(checker);
}

// Takes the next signal of each other core that has sent one, on the cube's side or the vectors'.
// Returns how many; `out_signals` may be NULL.
static int receive(Checker *checker, PtoPipe pipe, Topic topic, int64_t number, bool from_cube,
                   Signal out_signals[2]) {
  Channel *channel = shared(topic, number, sizeof *channel);
  int count = 0;
  scalars_write_back(checker);
  lock(checker);
  for (int sender = 0; sender < PTO_CLUSTER_CORES; sender++) {
    uint64_t *taken = &channel->taken[checker->number][sender];
    if (sender == checker->number || (sender == CUBE_CORE) != from_cube ||
        *taken == channel->sent[sender])
      continue;
    const Signal *signal = &channel->signals[sender][(*taken)++ % DEPTH];
    pipes_learn(checker, pipe, &signal->clock);
    if (out_signals) out_signals[count] = *signal;
    count++;
  }
  unlock(checker);
  return count;
}

// FIFOs.

typedef struct {
  PtoTile tile;
  PtoTileType type;
} Slot;

// What one core has done with one FIFO.
typedef struct {
  int64_t allocated, pushed, popped, held;
  PtoSite last_allocation, last_push, last_pop;
  Slot slots[DEPTH]; // of the latest pops
} Tally;

typedef struct {
  int ended;
  Tally *fifos[FIFOS]; // one for each core
} Cluster;

static Tally *tally_of(Checker *checker, int32_t flag) {
  Cluster *cluster = shared(FIFO_TALLIES, FIFOS, sizeof *cluster);
  Tally *tallies = shared(FIFO_TALLIES, flag % FIFOS, PTO_CLUSTER_CORES * sizeof *tallies);
  checker->uses_fifos = true;
  lock(checker);
  cluster->fifos[flag % FIFOS] = tallies;
  unlock(checker);
  return &tallies[checker->number];
}

static bool is_cube(const Checker *checker) { return checker->number == CUBE_CORE; }

// On a2a3 it is the scalar unit that waits for another core.
static PtoPipe waiting_pipe(const PtoStep *step, const PtoFifo *fifo) {
  return pto_chips[fifo->chip].joins_cores && step->operands[1] ? step->pipe : PTO_PIPE_S;
}

static void allocate(Checker *checker, const PtoStep *step, const PtoFifo *fifo, Tally *tally) {
  tally->last_allocation = step->call->site;
  if (tally->allocated++ >= fifo->slots)
    receive(checker, waiting_pipe(step, fifo), FREE_SLOTS, fifo->flag, !is_cube(checker), NULL);
}

// Its bits last until their place in the channel is used again.
static Cargo cargo_of(Checker *checker, const PtoStep *step, const PtoFifo *fifo,
                      const Tally *tally) {
  const PtoView *view = &step->accesses[0].view;
  Cargo cargo = {.rows = view->rows, .cols = view->cols};
  if (!checker->stains.count) return cargo;
  int64_t size = view->rows * view->cols,
          place = tally->pushed % DEPTH * PTO_CLUSTER_CORES + checker->number;
  int order = 64 - __builtin_clzll((uint64_t)size); // entries of one FIFO may differ in size
  uint8_t *bits =
      shared(CARGO, (place * FIFOS + fifo->flag % FIFOS) * 64 + order, (size_t)1 << order);
  cargo.origin = values_of(checker, view, bits);
  cargo.undefined_bits = bits;
  return cargo;
}

static void push(Checker *checker, PtoStep *step, const PtoFifo *fifo, Tally *tally) {
  bool of_tile = step->operands[1];
  if (of_tile) allocate(checker, step, fifo, tally);
  access_step(checker, step);
  send(checker, step, !of_tile && is_cube(checker) ? PTO_PIPE_FIX : step->pipe, ENTRIES, fifo->flag,
       of_tile ? cargo_of(checker, step, fifo, tally) : (Cargo){0});
  tally->pushed++;
  tally->last_push = step->call->site;
}

// Lays a cargo over the popped tile, with its first element at (row, col), which may lie outside.
static void unload(Checker *checker, const PtoAccess *tile, Cargo cargo, int64_t row, int64_t col) {
  int64_t top = pto_max(row, 0), left = pto_max(col, 0);
  int64_t rows = pto_min(row + cargo.rows, tile->view.rows) - top;
  int64_t cols = pto_min(col + cargo.cols, tile->view.cols) - left;
  if (!cargo.origin || rows <= 0 || cols <= 0) return;
  PtoView window = pto_view_window(&tile->view, top, left, rows, cols);
  values_stain(checker, tile, &window,
               cargo.undefined_bits + (top - row) * cargo.cols + (left - col), cargo.cols,
               cargo.origin);
}

// The second vector core has the second half of an entry.
static void unload_entry(Checker *checker, const PtoStep *step, const Signal *parts, int count) {
  int64_t axis = is_cube(checker) ? parts[0].option : step->call->options[0];
  bool by_rows = axis % 2, by_cols = axis && !by_rows;
  Cargo first = parts[0].cargo;
  int64_t lane = step->call->options[1] < 0 ? checker->number : step->call->options[1];
  bool is_second = !is_cube(checker) && lane > 0;
  unload(checker, step->accesses, first, is_second && by_rows ? -(first.rows + 1) / 2 : 0,
         is_second && by_cols ? -(first.cols + 1) / 2 : 0);
  if (count > 1 && axis)
    unload(checker, step->accesses, parts[1].cargo, by_rows ? first.rows : 0,
           by_cols ? first.cols : 0);
}

static const char *split_name(int64_t axis) {
  return axis == 0 ? "whole" : axis % 2 ? "split by rows" : "split by columns";
}

static void pop(Checker *checker, PtoStep *step, const PtoFifo *fifo, Tally *tally) {
  const PtoTile *tile = step->operands[1];
  const char *split = split_name(step->call->options[0]);
  Signal parts[2];
  int count =
      receive(checker, waiting_pipe(step, fifo), ENTRIES, fifo->flag, !is_cube(checker), parts);
  // An a2a3's cube always moves a whole entry, and need not say how it is split.
  int64_t cubes_axis = is_cube(checker) || !count ? step->call->options[0] : parts[0].option;
  if (count && (cubes_axis || pto_chips[fifo->chip].joins_cores) &&
      strcmp(split_name(parts[0].option), split) != 0)
    REPORT(checker, step, "takes an entry of FIFO %d %s, which TPUSH (%s:%d) has sent %s",
           fifo->flag, split, parts[0].site.file, parts[0].site.line, split_name(parts[0].option));
  Slot *slot = &tally->slots[tally->popped++ % DEPTH];
  *slot = (Slot){0};
  tally->last_pop = step->call->site;
  bool holds_slot = !tile || !fifo->through_global;
  tally->held += holds_slot;
  if (!tile) return;
  if (holds_slot) {
    *slot = (Slot){{&slot->type, tile->address, tile->valid_rows, tile->valid_cols}, *tile->type};
    access_receive(checker, step, tile);
  } else {
    access_step(checker, step);
  }
  if (count) unload_entry(checker, step, parts, count);
  if (!holds_slot) send(checker, step, step->pipe, FREE_SLOTS, fifo->flag, (Cargo){0});
}

// The signal goes out on the pipe that normally reads a slot.
static void give_back(Checker *checker, const PtoStep *step, const PtoFifo *fifo, Tally *tally) {
  if (fifo->through_global && !step->operands[2]) return;
  PtoPipe pipe = fifo->through_global ? PTO_PIPE_MTE2
                 : is_cube(checker)   ? PTO_PIPE_MTE1
                                      : PTO_PIPE_V;
  const Slot *slot = &tally->slots[(tally->popped - tally->held) % DEPTH];
  if (tally->held-- <= DEPTH && slot->tile.type) access_give_back(checker, step, pipe, &slot->tile);
  send(checker, step, pipe, FREE_SLOTS, fifo->flag, (Cargo){0});
}

static void check_tallies(const Checker *checker, int flag,
                          const Tally tallies[PTO_CLUSTER_CORES]) {
  bool alone = checker->core->task->member_count == 1;
  for (int core = 0; core < PTO_CLUSTER_CORES; core++) {
    const Tally *own = &tallies[core];
    int64_t popped = alone ? own->popped : tallies[core == CUBE_CORE ? 0 : CUBE_CORE].popped;
    if (core == CUBE_CORE && tallies[1].popped) popped = pto_min(popped, tallies[1].popped);
    if (own->allocated > own->pushed)
      report(checker, "TALLOC", own->last_allocation,
             "the kernel ends with no TPUSH of this slot of FIFO %d", flag);
    if (own->pushed > popped)
      report(checker, "TPUSH", own->last_push,
             "entries are left in FIFO %d: %" PRId64 " pushed, %" PRId64 " popped", flag,
             own->pushed, popped);
    if (own->held)
      report(checker, "TPOP", own->last_pop,
             "slots of FIFO %d are never given back: %" PRId64 " popped, %" PRId64
             " freed by TFREE",
             flag, own->popped, own->popped - own->held);
  }
}

void cores_end(Checker *checker) {
  int cores = checker->core->task->member_count;
  scalars_write_back(checker);
  if (cores == 1 && !checker->uses_fifos) return;
  Cluster *cluster = shared(FIFO_TALLIES, FIFOS, sizeof *cluster);
  lock(checker);
  bool is_last = ++cluster->ended == cores;
  unlock(checker);
  for (int flag = 0; is_last && flag < FIFOS; flag++)
    if (cluster->fifos[flag]) check_tallies(checker, flag, cluster->fifos[flag]);
}

// Flags and barriers.

static void meet(Checker *checker, int kind) {
  Clock clock = {0};
  scalars_write_back(checker);
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
    if (checker->known[pipe].meetings[kind] >= clock.meetings[kind])
      clock.meetings[kind] = checker->known[pipe].meetings[kind] + 1;
  pipes_learn(checker, PTO_PIPE_S, &clock);
}

static int own_kind(const Checker *checker) { return is_cube(checker) ? MEET_CUBES : MEET_VECTORS; }

// The cube tells its two vector cores apart by the flag's number.
static int64_t pair_flag(const Checker *checker, const PtoStep *step) {
  int64_t flag = step->call->options[1];
  return is_cube(checker) ? flag
                          : flag % SECOND_CORE_FLAGS + (int64_t)checker->number * SECOND_CORE_FLAGS;
}

enum { ALL_OF_A_KIND, BOTH_VECTORS, CUBE_AND_VECTORS, MODES }; // who an a2a3's flag is for

static uint64_t count_work(const Checker *checker) {
  uint64_t count = 0;
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++) count += checker->issued[pipe];
  return count;
}

// Cubes that meet as soon as they have heard from their vector cores make a barrier across all.
static void await_cluster_flag(Checker *checker, int64_t flag) {
  bool has_just_heard = checker->heard_after == count_work(checker) + 1;
  checker->heard_after = 0;
  if (receive(checker, PTO_PIPE_S, CLUSTER_FLAG, flag * MODES + CUBE_AND_VECTORS, !is_cube(checker),
              NULL)) {
    if (is_cube(checker)) checker->heard_after = count_work(checker) + 1;
  } else if (is_cube(checker) || !receive(checker, PTO_PIPE_S, CLUSTER_FLAG,
                                          flag * MODES + BOTH_VECTORS, false, NULL)) {
    meet(checker, own_kind(checker));
    if (has_just_heard) meet(checker, MEET_ALL);
  }
}

// Nothing is known of a host program's other threads, so any wait for one counts as a barrier.
static bool host_step(Checker *checker, const PtoStep *step) {
  PtoOpcode opcode = step->call->opcode;
  if (opcode == PTO_OP_TALLOC || opcode == PTO_OP_TPOP || opcode == PTO_OP_SYNCALL ||
      opcode == PTO_OP_wait_flag_dev || opcode == PTO_OP_wait_intra_block)
    pipes_barrier(checker, PTO_PIPE_ALL);
  if (opcode != PTO_OP_TPOP || !step->operands[1]) return false;
  access_receive(checker, step, step->operands[1]);
  return true;
}

bool cores_step(Checker *checker, PtoStep *step) {
  if (!checker->core) return host_step(checker, step);
  const int64_t *options = step->call->options;
  const PtoFifo *fifo = step->operands[0];
  switch (step->call->opcode) {
  case PTO_OP_TALLOC: allocate(checker, step, fifo, tally_of(checker, fifo->flag)); break;
  case PTO_OP_TPUSH: push(checker, step, fifo, tally_of(checker, fifo->flag)); break;
  case PTO_OP_TPOP: pop(checker, step, fifo, tally_of(checker, fifo->flag)); break;
  case PTO_OP_TFREE: give_back(checker, step, fifo, tally_of(checker, fifo->flag)); break;
  case PTO_OP_set_intra_block:
    send(checker, step, step->pipe, PAIR_FLAG, pair_flag(checker, step), (Cargo){0});
    break;
  case PTO_OP_wait_intra_block:
    receive(checker, step->pipe, PAIR_FLAG, pair_flag(checker, step), !is_cube(checker), NULL);
    break;
  case PTO_OP_ffts_cross_core_sync:
    send(checker, step, step->pipe, CLUSTER_FLAG, options[1] * MODES + options[2], (Cargo){0});
    break;
  case PTO_OP_wait_flag_dev: await_cluster_flag(checker, options[1]); break;
  case PTO_OP_SYNCALL:
    pipes_barrier(checker, PTO_PIPE_ALL);
    if (options[0] == MEET_ALL || options[0] == own_kind(checker)) meet(checker, (int)options[0]);
    break;
  case PTO_OP_dcci:
    checker->has_flushed = true;
    if (checker->core->kernel->accesses == UNSEEN) checker->task->polls = true; // as its polls are
    break;
  default: return false;
  }
  return true;
}
