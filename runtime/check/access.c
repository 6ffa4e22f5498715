// Compares each access with what has happened to its bytes before, and records it.
#include "check/checker.h"

typedef enum { SOUND, UNORDERED, UNDEFINED, INVALID, SCRATCH_ON_RESULT } Problem;

typedef struct {
  Checker *checker;
  const PtoStep *step;
  const PtoTile *tile; // NULL for global memory
  Shadow *shadow;
  Event event;
  bool needs_data;   // every byte must hold a value
  bool in_own_order; // it follows all earlier work of its own pipe
  bool in_any_order; // what orders it lies with another core
  History *written;  // the history of all that it overwrites

  // The first problem, and all the bytes that have it.
  Problem problem;
  Event other;
  Range bytes;

  const Checker *receiver; // whose memory the tile is in, if not this core's
} Visit;

static bool is_same(const Event *a, const Event *b) {
  return a->tick == b->tick && a->pipe == b->pipe && a->core == b->core && a->block == b->block;
}

static bool comes_before(const Event *earlier, const Visit *visit) {
  const Event *event = &visit->event;
  const Checker *checker = visit->checker;
  bool same_block = earlier->block == event->block;
  if (same_block && checker->known[event->pipe].done[earlier->core][earlier->pipe] >= earlier->tick)
    return true;
  if (same_block && earlier->core == event->core)
    return checker->sequential || visit->in_any_order ||
           (earlier->has_unit_flag && event->has_unit_flag) ||
           (earlier->pipe == event->pipe &&
            (visit->in_own_order || earlier->is_wait || earlier->tick == event->tick));
  int kind = earlier->core == CUBE_CORE ? MEET_CUBES : MEET_VECTORS;
  return event->meetings[kind] > earlier->meetings[kind] ||
         event->meetings[MEET_ALL] > earlier->meetings[MEET_ALL] || checker->task->polls;
}

static Problem find_problem(const Visit *visit, const History *history, const Event **out_other) {
  const Event *write = *out_other = &history->write;
  if (visit->needs_data && write->effect != WRITES && write->effect != FILLS) return UNDEFINED;
  if (write->effect == SPOILS && visit->event.effect != SPOILS && is_same(write, &visit->event))
    return SCRATCH_ON_RESULT;
  if (write->effect != UNTOUCHED && !comes_before(write, visit)) return UNORDERED;
  for (int i = 0; i < history->sharer_count; i++) {
    const Event *sharer = *out_other = &history->sharers[i];
    if (sharer->effect != visit->event.effect && !comes_before(sharer, visit)) return UNORDERED;
  }
  return SOUND;
}

static void note_problem(Visit *visit, Problem problem, const Event *other, Range part) {
  if (visit->problem == SOUND) {
    visit->problem = problem, visit->other = *other, visit->bytes = part;
  } else if (problem == visit->problem && is_same(other, &visit->other)) {
    if (part.begin < visit->bytes.begin) visit->bytes.begin = part.begin;
    if (part.end > visit->bytes.end) visit->bytes.end = part.end;
  }
}

// Whatever comes after the new access also comes after those that it replaces. When there is still
// no room, the oldest of another block goes, since those that stay will be in the way of any write.
static void add_sharer(const Visit *visit, const History *old, History *new) {
  const Event *event = &visit->event;
  int count = 0, victim = 0;
  for (int i = 0; i < old->sharer_count; i++) {
    const Event *sharer = &old->sharers[i];
    bool same_pipe =
        sharer->block == event->block && sharer->core == event->core && sharer->pipe == event->pipe;
    if (sharer->effect == event->effect && (same_pipe || comes_before(sharer, visit))) continue;
    if (sharer->block != event->block) victim = count;
    new->sharers[count++] = *sharer;
  }
  new->sharers[count < MAX_SHARERS ? count++ : victim] = *event;
  new->sharer_count = count;
  new->write = old->write;
}

static History *apply(void *context, History *old, Range part) {
  Visit *visit = context;
  uint64_t serial = visit->shadow->serial;
  if (old->serial == serial) return old->next;
  const Event *other;
  Problem problem = find_problem(visit, old, &other);
  if (problem != SOUND) note_problem(visit, problem, other, part);
  History *new = visit->written;
  if (problem != SOUND || (!new && !(new = shadow_new_history(visit->shadow)))) return old;
  if (visit->event.effect >= WRITES) {
    new->write = visit->event;
    new->sharer_count = 0;
    visit->written = new;
  } else {
    add_sharer(visit, old, new);
  }
  old->serial = new->serial = serial;
  return old->next = new->next = new;
}

static void apply_to_run(void *visit, Range run) {
  shadow_update(((Visit *)visit)->shadow, run, apply, visit);
}

static History *expect_padding(void *visit, History *history, Range part) {
  if (history->write.effect != FILLS) note_problem(visit, INVALID, &history->write, part);
  return history;
}

static void expect_padding_in_run(void *visit, Range run) {
  shadow_update(((Visit *)visit)->shadow, run, expect_padding, visit);
}

// Reports.

static const char *verb(const Event *event) {
  static const char *const verbs[] = {
      [READS] = "reads",  [ADDS] = "adds to",           [WRITES] = "writes",
      [FILLS] = "writes", [SPOILS] = "uses as scratch", [FREES] = "frees"};
  return verbs[event->effect];
}

static void append_bytes(const Visit *visit, PtoError *text) {
  if (!visit->tile) return bounds_describe(visit->checker->core, visit->bytes, text);
  const PtoTileType *type = visit->tile->type;
  const Checker *receiver = visit->receiver;
  const PtoCore *home = receiver ? receiver->tile_core : visit->step->core;
  uintptr_t base =
      (uintptr_t)(type->automatic ? visit->tile->address : home->spaces[type->space].data);
  error_append(text, "bytes %" PRIuPTR " to %" PRIuPTR " of %s %s %s", visit->bytes.begin - base,
               visit->bytes.end - base, type->automatic ? "a" : "the", pto_space_name(type->space),
               type->automatic ? "tile" : "space");
  if (receiver && receiver->number == CUBE_CORE) error_append(text, " of the cube core");
  else if (receiver) error_append(text, " of vector core %d", receiver->number);
}

static void append_event(const Visit *visit, const Event *event, PtoError *text) {
  error_append(text, "%s (%s:%d", event->name, event->site.file, event->site.line);
  if (!visit->checker->sequential) error_append(text, ", %s", pipe_name(event->pipe));
  if (event->block != visit->event.block) error_append(text, ", block %d", event->block);
  if (event->core == visit->event.core) error_append(text, ")");
  else if (event->core == CUBE_CORE) error_append(text, ", cube core)");
  else error_append(text, ", vector core %d)", event->core);
}

static void append_remedy(const Visit *visit, PtoError *text) {
  const Event *first = &visit->other, *second = &visit->event;
  if (first->block != second->block)
    error_append(text, "Give each block its own bytes, or put a SYNCALL between the two");
  else if (first->core != second->core)
    error_append(text, "Send a FIFO entry or a flag between the cores, from %s after the first",
                 pipe_name(first->pipe));
  else if (first->pipe == second->pipe)
    error_append(text, "Put pipe_barrier(%s) between the two", pipe_name(first->pipe));
  else
    error_append(
        text, "Put set_flag(%s, %s, EVENT_ID%d) after the %s, and its wait_flag before the %s",
        pipe_name(first->pipe), pipe_name(second->pipe),
        pipes_free_event(visit->checker, first->pipe, second->pipe), first->name, second->name);
}

static void report_problem(const Visit *visit) {
  const Event *other = &visit->other;
  PtoError text = {""};
  if (!visit->checker->sequential) error_append(&text, "on %s, ", pipe_name(visit->event.pipe));
  error_append(&text, "%s ", verb(&visit->event));
  append_bytes(visit, &text);
  if (visit->problem == INVALID) {
    error_append(&text, ", outside the tile's valid region of %" PRId64 "x%" PRId64,
                 visit->tile->valid_rows, visit->tile->valid_cols);
  }
  if (other->effect == UNTOUCHED) {
    error_append(&text, ", which nothing has written");
  } else if (other->effect == SPOILS && is_same(other, &visit->event)) {
    error_append(&text, ", which it also uses as scratch");
  } else if (visit->problem == UNORDERED) {
    error_append(&text, ", which ");
    append_event(visit, other, &text);
    error_append(&text, " %s, and nothing orders the two. ", verb(other));
    append_remedy(visit, &text);
  } else if (visit->problem == INVALID) {
    error_append(&text, "; they hold what ");
    append_event(visit, other, &text);
    error_append(&text, " has left there");
  } else {
    error_append(&text, ", which ");
    append_event(visit, other, &text);
    error_append(&text, other->effect == SPOILS ? " has overwritten as scratch"
                                                : " has given back to its FIFO");
  }
  REPORT(visit->step, "%s", text.message);
}

// Accesses.

static Visit visit_of(Checker *checker, const PtoStep *step, const PtoTile *tile, PtoPipe pipe,
                      Effect effect) {
  const uint32_t *meetings = checker->known[pipe].meetings;
  return (Visit){checker,
                 step,
                 tile,
                 tile ? &checker->tiles : &checker->task->global,
                 {.name = step->name,
                  .site = step->call->site,
                  .tick = checker->issued[pipe],
                  .block = checker->block,
                  .meetings = {meetings[0], meetings[1], meetings[2]},
                  .core = (uint8_t)checker->number,
                  .pipe = (uint8_t)pipe,
                  .effect = (uint8_t)effect},
                 .in_own_order =
                     pipe == PTO_PIPE_S || (pipe == PTO_PIPE_V && checker->chip == PTO_CHIP_A5)};
}

static void run_visit(Visit *visit, const PtoView *view) {
  visit->shadow->serial++;
  if (visit->problem == SOUND) view_runs(view, apply_to_run, visit);
  if (visit->problem != SOUND) report_problem(visit);
  if (visit->shadow->exhausted) REPORT(visit->step, "no memory for the checker");
}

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
  for (size_t i = 0; i < COUNT_OF(parts); i++) view_runs(&parts[i], expect_padding_in_run, visit);
}

static void check_alignment(const Checker *checker, const PtoStep *step, const PtoTile *tile) {
  int space = tile->type->space;
  ptrdiff_t address = (char *)tile->address - step->core->spaces[space].data;
  int alignment = space == PTO_LEFT || space == PTO_RIGHT || space == PTO_ACC ? 512 : 32;
  if (!checker->sequential && step->pipe != PTO_PIPE_S && address & (alignment - 1))
    REPORT(step, "a tile is at address %td of the %s space, which is no multiple of %d", address,
           pto_space_name(space), alignment);
}

// Where a pipe needs no barrier: the cube keeps its order in an accumulator of ten boxes or more,
// FIX has its scales before it uses them, and padding in mat goes around what has been loaded.
static bool keeps_order(const PtoStep *step, const PtoAccess *access) {
  switch (access->tile->type->space) {
  case PTO_ACC:
    return step->pipe == PTO_PIPE_M &&
           (access->window.rows / 16) * (access->window.cols / 16) >= 10;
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
  Visit visit = visit_of(checker, step, access->tile, step->pipe, effect);
  visit.needs_data = effect == READS && !(access->role & PTO_SOME);
  visit.event.has_unit_flag = type->space == PTO_ACC && has_unit_flag(step);
  visit.in_own_order |= keeps_order(step, access);
  if (access->receiver) {
    Checker *receiver = access->receiver->observer_context;
    visit.receiver = receiver;
    visit.shadow = &receiver->tiles;
  }
  if (checker->is_joined) pthread_mutex_lock(&checker->task->lock);
  if (visit.needs_data && leaves_valid_region(access)) check_padding(&visit, access);
  run_visit(&visit, &access->view);
  if (checker->is_joined) pthread_mutex_unlock(&checker->task->lock);
}

// Memory that the whole task only reads needs no record. A table is told again, part by part.
static void access_global(Checker *checker, const PtoStep *step, const PtoAccess *access,
                          Effect effect) {
  if ((checker->core && !bounds_check(checker->core, step, access)) || access->role & PTO_SOME)
    return;
  Visit visit = visit_of(checker, step, NULL, step->pipe, effect);
  pthread_mutex_lock(&checker->task->lock);
  run_visit(&visit, &access->view);
  pthread_mutex_unlock(&checker->task->lock);
}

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
  checker->chip = type->chip;
  checker->sequential |= type->automatic || type->chip == PTO_CHIP_CPU;
}

// Some instructions wait for other pipes by themselves, before and after their work.
static void fence(Checker *checker, const PtoStep *step) {
  if (step->pipe == PTO_PIPE_ALL) pipes_barrier(checker, PTO_PIPE_ALL);
  if (step->call->opcode >= PTO_OP_TPUT && step->call->opcode <= PTO_OP_TREDUCE) {
    pipes_barrier(checker, PTO_PIPE_MTE2); // their loads and stores take turns
    pipes_learn(checker, PTO_PIPE_MTE3, &checker->known[PTO_PIPE_MTE2]);
  }
  bool is_indexed = step->call->opcode == PTO_OP_MGATHER || step->call->opcode == PTO_OP_MSCATTER;
  if (!is_indexed || step->pipe != PTO_PIPE_V || checker->chip != PTO_CHIP_A2A3 || step->is_part)
    return;
  Clock clocks[] = {pipes_signal(checker, PTO_PIPE_V), pipes_signal(checker, PTO_PIPE_MTE3)};
  for (size_t i = 0; i < COUNT_OF(clocks); i++) pipes_learn(checker, PTO_PIPE_S, &clocks[i]);
}

// An instruction may spoil its scratch before it reads, and reads before it writes.
void access_step(Checker *checker, const PtoStep *step) {
  static const struct {
    int role;
    Effect effect;
  } order[] = {{PTO_SCRATCH, SPOILS}, {PTO_READ, READS}, {PTO_WRITE, WRITES}};
  if (step->access_count == 0 || has_empty_result(step)) return;
  for (int i = 0; i < step->access_count; i++)
    if (step->accesses[i].tile) note_chip(checker, step->accesses[i].tile->type);
  fence(checker, step);
  checker->issued[step->pipe] += !step->is_part;
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    for (const PtoAccess *access = step->accesses; access < step->accesses + step->access_count;
         access++) {
      if (!(access->role & order[i].role) || pto_view_empty(&access->view)) continue;
      if (access->tile) access_tile(checker, step, access, order[i].effect);
      else if ((access->role & PTO_UPDATE) != PTO_UPDATE)
        access_global(checker, step, access, order[i].effect);
      else if (order[i].effect == WRITES) access_global(checker, step, access, ADDS);
    }
  }
  fence(checker, step);
}

static void visit_slot(Visit *visit) {
  PtoView view;
  pto_view_init_tile(&view, visit->tile);
  pto_view_crop(&view, 0, 0, visit->tile->valid_rows, visit->tile->valid_cols);
  const Checker *checker = visit->checker;
  if (checker->is_joined) pthread_mutex_lock(&checker->task->lock);
  run_visit(visit, &view);
  if (checker->is_joined) pthread_mutex_unlock(&checker->task->lock);
}

void access_receive(Checker *checker, const PtoStep *step, const PtoTile *slot) {
  checker->issued[step->pipe]++;
  Visit visit = visit_of(checker, step, slot, step->pipe, WRITES);
  visit.in_any_order = visit.event.is_wait = true;
  visit_slot(&visit);
}

void access_give_back(Checker *checker, const PtoStep *step, PtoPipe pipe, const PtoTile *slot) {
  checker->issued[pipe]++;
  Visit visit = visit_of(checker, step, slot, pipe, FREES);
  visit.in_own_order = visit.event.is_wait = true;
  visit_slot(&visit);
}
