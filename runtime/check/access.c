// Takes the accesses of an instruction to their shadows.
#include "check/checker.h"

static void lock_tiles(const Checker *checker) {
  if (checker->is_joined) pthread_mutex_lock(&checker->task->lock);
}

static void unlock_tiles(const Checker *checker) {
  if (checker->is_joined) pthread_mutex_unlock(&checker->task->lock);
}

static uintptr_t first_address(const PtoView *view) {
  return (uintptr_t)pto_view_address(view, pto_view_offset(view, 0, 0));
}

Shadow *access_lock(Checker *checker, const PtoAccess *access, Area **out_area) {
  uintptr_t address = first_address(&access->view);
  *out_area = NULL;
  if (access->tile || bounds_is_private(checker->tile_core, (Range){address, address + 1})) {
    lock_tiles(checker);
    return &(access->receiver ? (Checker *)access->receiver->observer_context : checker)->tiles;
  }
  pthread_mutex_lock(&checker->run->lock);
  *out_area = global_area(checker->run, address);
  return &(*out_area)->bytes;
}

void access_unlock(Checker *checker, const Area *area) {
  if (area) pthread_mutex_unlock(&checker->run->lock);
  else unlock_tiles(checker);
}

static void begin_visit(Visit *visit, Checker *checker, const PtoStep *step,
                        const PtoAccess *access, Effect effect) {
  visit_init(visit, checker, step->name, step->call->site, step->pipe, effect);
  visit->tile = access->tile;
  visit->access = (int)(access - step->accesses);
}

// Tiles.

static bool leaves_valid_region(const PtoAccess *access) {
  return access->window.row + access->window.rows > access->tile->valid_rows ||
         access->window.col + access->window.cols > access->tile->valid_cols;
}

// Looks at the part of a window below the valid region, then at the part to its right.
static void check_padding(Visit *visit, const PtoAccess *access) {
  PtoWindow w = access->window;
  int64_t rows = pto_max(pto_min(access->tile->valid_rows - w.row, w.rows), 0);
  int64_t cols = pto_max(pto_min(access->tile->valid_cols - w.col, w.cols), 0);
  PtoView whole;
  pto_view_init_tile(&whole, access->tile);
  PtoView parts[] = {pto_view_window(&whole, w.row + rows, w.col, w.rows - rows, w.cols),
                     pto_view_window(&whole, w.row, w.col + cols, rows, w.cols - cols)};
  for (size_t i = 0; i < COUNT_OF(parts); i++) visit_padding(visit, &parts[i]);
}

static void check_alignment(const Checker *checker, const PtoStep *step, const PtoTile *tile) {
  int space = tile->type->space;
  ptrdiff_t address = (char *)tile->address - step->core->spaces[space].data;
  int alignment = space == PTO_LEFT || space == PTO_RIGHT || space == PTO_ACC ? 512 : 32;
  if (!checker->sequential && step->pipe != PTO_PIPE_S && address & (alignment - 1))
    REPORT(checker, step, "a tile is at address %td of the %s space, which is no multiple of %d",
           address, pto_space_name(space), alignment);
}

// Where a pipe needs no barrier: the cube keeps its order in an accumulator of ten boxes or more,
// MTE1 fills an operand in order, FIX has its scales before it uses them, and padding in mat goes
// around what has been loaded.
static bool keeps_order(const PtoStep *step, const PtoAccess *access) {
  switch (access->tile->type->space) {
  case PTO_ACC:
    return step->pipe == PTO_PIPE_M &&
           (access->window.rows / 16) * (access->window.cols / 16) >= 10;
  case PTO_LEFT:
  case PTO_RIGHT: return step->pipe == PTO_PIPE_MTE1;
  case PTO_SCALING: return step->pipe == PTO_PIPE_FIX;
  case PTO_MAT: return step->call->opcode == PTO_OP_TFILLPAD;
  default: return false;
  }
}

// With an AccPhase and an STPhase, the cube and the pipe that drains it take turns by themselves.
static bool has_unit_flag(const PtoStep *step) {
  if (step->call->opcode == PTO_OP_TPUSH) return ((const PtoFifo *)step->operands[0])->unit_flag;
  return step->pipe == PTO_PIPE_M ? step->call->options[1]
                                  : step->call->options[0] & PTO_MOVE_UNIT_FLAG;
}

static void access_tile(Checker *checker, const PtoStep *step, const PtoAccess *access,
                        Effect effect) {
  const PtoTileType *type = access->tile->type;
  PtoMemory space = step->core->spaces[type->space];
  if (!type->automatic && (uintptr_t)access->tile->address - (uintptr_t)space.data > space.size)
    return; // a host program's own memory
  check_alignment(checker, step, access->tile);
  if (effect == WRITES && (step->call->opcode == PTO_OP_TEXPANDS || leaves_valid_region(access)))
    effect = FILLS;
  Visit visit;
  begin_visit(&visit, checker, step, access, effect);
  visit.event.has_unit_flag = type->space == PTO_ACC && has_unit_flag(step);
  visit.in_own_order |= keeps_order(step, access);
  visit.in_own_order |= effect != READS && access->role & PTO_IN_TURN;
  if (access->role & PTO_AWAITED) visit.event.is_wait = true;
  if (access->role & PTO_HIDDEN) visit.in_own_order = visit.event.is_wait = true;
  if (access->receiver) {
    Checker *receiver = access->receiver->observer_context;
    visit.receiver = receiver;
    visit.shadow = &receiver->tiles;
    visit.outcome = NOT_YET_KNOWN;
  }
  lock_tiles(checker);
  bool names_its_window = access->role & PTO_SOME || step->call->opcode == PTO_OP_TEXTRACT;
  if (effect == READS && !names_its_window && leaves_valid_region(access))
    check_padding(&visit, access);
  visit_view(&visit, &access->view);
  unlock_tiles(checker);
}

// Global memory.

// Under the run's lock.
static void access_global(Checker *checker, const PtoStep *step, const PtoAccess *access,
                          Effect effect) {
  PtoOpcode opcode = step->call->opcode;
  Visit visit;
  begin_visit(&visit, checker, step, access, effect);
  global_aim(&visit, first_address(&access->view));
  bool awaits = opcode == PTO_OP_TWAIT || opcode == PTO_OP_TTEST;
  if (awaits && !pto_is_rank) checker->task->polls = true;
  visit.event.is_poll = effect == READS && (awaits || checker->has_flushed);
  visit.is_copy = opcode == PTO_OP_TNOTIFY;
  visit.outcome = NOT_YET_KNOWN;
  visit_view(&visit, &access->view);
}

static void access_private(Checker *checker, const PtoStep *step, const PtoAccess *access,
                           Effect effect) {
  Visit visit;
  begin_visit(&visit, checker, step, access, effect);
  visit.needs_value = step->call->opcode == PTO_OP_load_scalar;
  visit_view(&visit, &access->view);
}

// Steps.

// Such an instruction does nothing, whatever its sources are.
static bool has_empty_result(const PtoStep *step) {
  bool writes = false;
  for (int i = 0; i < step->access_count; i++) {
    if (!(step->accesses[i].role & PTO_WRITE)) continue;
    if (!pto_view_empty(&step->accesses[i].view)) return false;
    writes = true;
  }
  return writes;
}

// Only its tiles tell for what a kernel was compiled.
static void note_chip(Checker *checker, const PtoTileType *type) {
  checker->chip = &pto_chips[type->chip];
  checker->sequential |= type->automatic || checker->chip->is_host;
}

static unsigned barriers_of(const Checker *checker, const PtoStep *step) {
  enum {
    MAY_HAVE_BARRIERS =
        PTO_BARRIER_FIRST | PTO_BARRIER_INSIDE | PTO_BARRIER_LAST | PTO_HIDES_SCRATCH
  };
  PtoUsage use;
  if (step->pipe != PTO_PIPE_V || checker->chip->vector_in_order || !step->operands[0])
    return 0; // an intrinsic has no operands, and is one step
  if (!(pto_traits(step->call->opcode, (PtoChip)(checker->chip - pto_chips)) & MAY_HAVE_BARRIERS))
    return 0;
  return pto_step_use(step, &use) ? pto_use_barriers(&use) : 0;
}

// Some instructions wait for other pipes by themselves, before and after their work.
static void fence(Checker *checker, const PtoStep *step) {
  if (step->pipe == PTO_PIPE_ALL) pipes_barrier(checker, PTO_PIPE_ALL);
  if (step->call->opcode >= PTO_OP_TPUT && step->call->opcode <= PTO_OP_TREDUCE) {
    pipes_barrier(checker, PTO_PIPE_MTE2); // their loads and stores take turns
    pipes_learn(checker, PTO_PIPE_MTE3, &checker->known[PTO_PIPE_MTE2]);
  }
  bool is_indexed = step->call->opcode == PTO_OP_MGATHER || step->call->opcode == PTO_OP_MSCATTER;
  if (!is_indexed || step->pipe != PTO_PIPE_V || checker->chip->vector_in_order || step->is_part)
    return;
  Clock clocks[] = {pipes_signal(checker, PTO_PIPE_V), pipes_signal(checker, PTO_PIPE_MTE3)};
  for (size_t i = 0; i < COUNT_OF(clocks); i++) pipes_learn(checker, PTO_PIPE_S, &clocks[i]);
}

// The shared accesses of one role are recorded at once, so that two steps meet in one order only.
static void access_role(Checker *checker, const PtoStep *step, const Reach *reaches, int role,
                        Effect effect) {
  uint32_t shared = 0;
  for (int i = 0; i < step->access_count; i++) {
    const PtoAccess *access = &step->accesses[i];
    if (!(access->role & role) || pto_view_empty(&access->view)) continue;
    if (access->receiver) shared |= 1U << i;
    else if (access->tile) access_tile(checker, step, access, effect);
    else if (reaches[i] == PRIVATE) access_private(checker, step, access, effect);
    else if (reaches[i] == SHARED && !(access->role & PTO_SOME))
      shared |= 1U << i; // or part by part
  }
  if (!shared) return;
  pthread_mutex_lock(&checker->run->lock);
  for (; shared; shared &= shared - 1) {
    const PtoAccess *access = &step->accesses[__builtin_ctz(shared)];
    if ((access->role & PTO_UPDATE) == PTO_UPDATE) {
      if (effect == WRITES) access_global(checker, step, access, ADDS);
      continue;
    }
    (access->tile ? access_tile : access_global)(checker, step, access, effect);
    if (effect == WRITES && !checker->is_storing) global_begin_stores(checker);
  }
  pthread_mutex_unlock(&checker->run->lock);
}

// An instruction may spoil its scratch before it reads, and reads before it writes.
void access_step(Checker *checker, PtoStep *step) {
  if (!step->tile_part || !(step->accesses[0].role & PTO_WRITE)) checker->stains.count = 0;
  if (step->access_count == 0 || has_empty_result(step)) return;
  Reach reaches[PTO_MAX_ACCESSES] = {0};
  int roles = 0;
  for (int i = 0; i < step->access_count; i++) {
    const PtoAccess *access = &step->accesses[i];
    roles |= access->role;
    reaches[i] = SHARED;
    if (access->tile) note_chip(checker, access->tile->type);
    else if (checker->core) reaches[i] = bounds_check(checker->core, step, access, &(Range){0});
  }
  if (pto_core_failed(step->core)) return;
  if (checker->pending[0] | checker->pending[1]) pipes_check_events(checker, step);
  fence(checker, step);
  unsigned barriers = barriers_of(checker, step);
  if (barriers & PTO_BARRIER_FIRST) pipes_barrier(checker, PTO_PIPE_V);
  checker->issued[step->pipe] += !step->is_part;
  if (roles & PTO_SCRATCH) access_role(checker, step, reaches, PTO_SCRATCH, SPOILS);
  access_role(checker, step, reaches, PTO_READ, READS);
  access_role(checker, step, reaches, PTO_WRITE, WRITES);
  if (barriers & (PTO_BARRIER_INSIDE | PTO_BARRIER_LAST))
    checker->known[PTO_PIPE_V].done[checker->number][PTO_PIPE_V] =
        checker->issued[PTO_PIPE_V] - !(barriers & PTO_BARRIER_LAST);
  fence(checker, step);
  if (checker->stains.count || checker->held) values_follow(checker, step);
  global_await_rivals(checker);
}

static void visit_slot(Visit *visit, const PtoTile *slot) {
  PtoView view;
  pto_view_init_tile(&view, slot);
  pto_view_crop(&view, 0, 0, slot->valid_rows, slot->valid_cols);
  visit->tile = slot;
  visit->event.is_wait = true;
  lock_tiles(visit->checker);
  visit_view(visit, &view);
  unlock_tiles(visit->checker);
}

void access_receive(Checker *checker, const PtoStep *step, const PtoTile *slot) {
  checker->issued[step->pipe]++;
  Visit visit;
  visit_init(&visit, checker, step->name, step->call->site, step->pipe, WRITES);
  visit.in_any_order = true;
  visit_slot(&visit, slot);
}

void access_give_back(Checker *checker, const PtoStep *step, PtoPipe pipe, const PtoTile *slot) {
  checker->issued[pipe]++;
  Visit visit;
  visit_init(&visit, checker, step->name, step->call->site, pipe, FREES);
  visit.in_own_order = true;
  visit_slot(&visit, slot);
}
