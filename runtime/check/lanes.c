// Vector functions. Their loads and stores are accesses of the vector pipe, to the active lanes
// alone, and only mem_bar orders them among themselves. A register may hold bits without a value,
// as the end of a row's last load does. As in values.c, an instruction that reads such bits is
// rehearsed with different junk in them, and the bits of its results that change have none either.
#include "check/checker.h"

// Registers with the same undefined bits share one. They last until the block ends.
typedef struct LaneStain {
  struct LaneStain *next;
  const Finding *origin;
  uint8_t bits[PTO_VF_BYTES];
} LaneStain;

enum { UNWRITTEN = 1 }; // in place of a stain
enum { ORDERS_LOADS = PTO_VF_VST_VLD, ORDERS_STORES = PTO_VF_VST_VST };

void lanes_reset(Checker *checker) {
  LaneChecker *lanes = &checker->lanes;
  if (!lanes->is_used) return;
  for (size_t i = 0; i < COUNT_OF(lanes->stains); i++)
    for (LaneStain *stain = lanes->stains[i], *next; stain; stain = next)
      next = stain->next, free(stain);
  *lanes = (LaneChecker){0};
}

static const LaneStain *stain_of(Checker *checker, const Finding *origin, const uint8_t *bits) {
  uint64_t hash = 0, any = 0;
  for (int i = 0; i < PTO_VF_BYTES / 8; i++) {
    uint64_t word = pto_bits_load(PTO_U64, bits, i);
    any |= word, hash = (hash ^ word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
  }
  if (!any || !origin) return NULL;
  LaneStain **bucket = &checker->lanes.stains[(hash >> 32) % COUNT_OF(checker->lanes.stains)];
  LaneStain *stain = *bucket;
  while (stain && (stain->origin != origin || memcmp(stain->bits, bits, PTO_VF_BYTES) != 0))
    stain = stain->next;
  if (stain) return stain;
  if (!(stain = malloc(sizeof *stain))) return checker->run->findings.exhausted = true, NULL;
  *stain = (LaneStain){*bucket, .origin = origin};
  memcpy(stain->bits, bits, PTO_VF_BYTES);
  return *bucket = stain;
}

// Rehearsals.

enum { RESULT, SECOND, A, B, MASK, CARRY, REGISTERS };

// An instruction with copies of its registers.
typedef struct {
  VfRegister registers[REGISTERS];
  VfTrace trace;
} Trial;

typedef struct {
  Checker *checker;
  const VfStep *step;
  const VfRegister *registers[REGISTERS];
  const LaneStain *stains[REGISTERS]; // of those that it reads
} Rehearsal;

static bool is_read(const VfStep *step, int index) {
  if (index == RESULT) return step->row->accumulates || step->modes & PTO_VF_MERGES;
  return index != SECOND || !step->result; // an alignment state
}

static bool find_stains(Rehearsal *r) {
  bool any = false;
  for (int i = 0; i < REGISTERS; i++) {
    uintptr_t note =
        is_read(r->step, i) ? vf_note(&r->checker->lanes.registers, r->registers[i]) : 0;
    const void *stain = pointer_to(note);
    if (note == UNWRITTEN) {
      uint8_t all[PTO_VF_BYTES];
      memset(all, UINT8_MAX, sizeof all);
      stain =
          stain_of(r->checker, report_register(r->checker, r->step->row->name, r->step->site), all);
    }
    any |= (r->stains[i] = stain) != NULL;
  }
  return any;
}

static void spoil(uint8_t *byte, uint8_t bits, size_t trial) {
  *byte = (uint8_t)((*byte & ~bits) | (values_junk(trial) & bits));
}

// With junk in the bits that come from `origin`; with none if that is NULL.
static void try(const Rehearsal *r, const Finding *origin, size_t trial, Trial *out) {
  VfRegister *copies[REGISTERS] = {0};
  for (int i = 0; i < REGISTERS; i++) {
    if (!r->registers[i]) continue;
    *(copies[i] = &out->registers[i]) = *r->registers[i];
    const LaneStain *stain = r->stains[i];
    for (int at = 0; stain && stain->origin == origin && at < PTO_VF_BYTES; at++)
      spoil(&copies[i]->bytes[at], stain->bits[at], trial + (size_t)i);
  }
  VfStep step = *r->step;
  step.result = copies[RESULT], step.second = copies[SECOND];
  step.a = copies[A], step.b = copies[B], step.mask = copies[MASK];
  if (copies[CARRY]) step.number = (intptr_t)copies[CARRY];
  step.trace = &out->trace;
  out->trace.count = 0, out->trace.size = 0, out->trace.writes = out->trace.failed = false;

  // The checker's stains lie in what the instruction loads. A gather may load a byte twice.
  uint8_t saved[2 * PTO_VF_BYTES], *next = saved;
  const Stain *first = r->checker->stains.items, *end = first + r->checker->stains.count;
  for (const Stain *stain = first; origin && stain < end; next += stain++->patch.length) {
    uint8_t *bytes = (uint8_t *)pointer_to(stain->patch.begin);
    memcpy(next, bytes, stain->patch.length);
    for (size_t at = 0; stain->origin == origin && at < stain->patch.length; at++)
      spoil(bytes + at, stain->bits, trial);
  }
  step.row->kernel(&step);
  for (const Stain *stain = end; origin && stain-- > first;)
    memcpy(pointer_to(stain->patch.begin), next -= stain->patch.length, stain->patch.length);
}

// What has no value after the instruction.
typedef struct {
  const Finding *origins[SECOND + 1];
  uint8_t bits[SECOND + 1][PTO_VF_BYTES];
} Verdict;

static bool mark_changes(uint8_t *bits, const uint8_t *a, const uint8_t *b, size_t size) {
  uint8_t any = 0;
  for (size_t i = 0; i < size; i++) any |= a[i] ^ b[i], bits[i] |= a[i] ^ b[i];
  return any;
}

static void stain_stores(Checker *checker, const VfTrace *trace, uint8_t *bits,
                         const Finding *origin) {
  for (size_t i = 0; i < trace->size; i++) bits[i] = bits[i] ? UINT8_MAX : 0;
  char *vec = checker->tile_core->spaces[PTO_VEC].data;
  for (const struct VfRun *run = trace->runs; run < trace->runs + trace->count;
       bits += run++->size) {
    PtoAccess to = {PTO_WRITE, .tile = &(PtoTile){0},
                    .view = pto_view_strided(vec + run->offset, PTO_U8, 1, run->size, 0, 1)};
    values_stain(checker, &to, &to.view, bits, 0, origin);
  }
}

static bool goes_elsewhere(const VfTrace *a, const VfTrace *b) {
  return b->failed || a->count != b->count ||
         memcmp(a->runs, b->runs, (size_t)a->count * sizeof *a->runs) != 0;
}

static void rehearse(const Rehearsal *r, const Trial *plain, const Finding *origin,
                     Verdict *verdict) {
  uint8_t stored[sizeof plain->trace.stored] = {0};
  bool stores_junk = false;
  for (size_t trial = 0; trial < VALUES_TRIALS; trial++) {
    Trial spoilt;
    try(r, origin, trial, &spoilt);
    if (goes_elsewhere(&plain->trace, &spoilt.trace))
      return report_undefined(r->checker->run, origin, "an index or a mask",
                              &(Event){r->step->row->name, .site = r->step->site});
    for (int i = RESULT; i <= SECOND; i++)
      if (r->registers[i] && mark_changes(verdict->bits[i], plain->registers[i].bytes,
                                          spoilt.registers[i].bytes, PTO_VF_BYTES))
        verdict->origins[i] = origin;
    stores_junk |=
        mark_changes(stored, plain->trace.stored, spoilt.trace.stored, plain->trace.size);
  }
  if (stores_junk) stain_stores(r->checker, &plain->trace, stored, origin);
}

static void rehearse_each_origin(const Rehearsal *r, const Trial *plain, Verdict *verdict) {
  const Finding *done[8];
  size_t count = 0;
  for (size_t i = 0; i < REGISTERS + r->checker->stains.count && count < COUNT_OF(done); i++) {
    const Finding *origin = i >= REGISTERS ? r->checker->stains.items[i - REGISTERS].origin
                            : r->stains[i] ? r->stains[i]->origin
                                           : NULL;
    size_t same = 0;
    while (same < count && done[same] != origin) same++;
    if (origin && same == count) rehearse(r, plain, done[count++] = origin, verdict);
  }
}

// Memory.

static void visit_runs(Checker *checker, const VfStep *step, const VfTrace *trace) {
  static const PtoTileType vec = {.space = PTO_VEC};
  const LaneChecker *lanes = &checker->lanes;
  checker->issued[PTO_PIPE_V]++;
  Visit visit;
  visit_init(&visit, checker, step->row->name, step->site, PTO_PIPE_V,
             trace->writes ? FILLS : READS);
  visit.tile = &(PtoTile){.type = &vec};
  visit.in_own_order = true;
  visit.needs_barrier = lanes->is_inside;
  visit.barrier = trace->writes ? lanes->before_stores : lanes->before_loads;
  visit.event.digest = (uintptr_t)(trace->writes ? step->a : step->result);
  if (checker->is_joined) pthread_mutex_lock(&checker->task->lock);
  uintptr_t base = (uintptr_t)step->core->spaces[PTO_VEC].data;
  for (const struct VfRun *run = trace->runs; run < trace->runs + trace->count; run++)
    visit_patch(&visit, (Patch){base + run->offset, run->size, 1, 0});
  if (checker->is_joined) pthread_mutex_unlock(&checker->task->lock);
}

static void order(Checker *checker, int what) {
  if (what & ORDERS_LOADS) checker->lanes.before_loads = checker->issued[PTO_PIPE_V];
  if (what & ORDERS_STORES) checker->lanes.before_stores = checker->issued[PTO_PIPE_V];
}

void lanes_step(Checker *checker, const VfStep *step) {
  VfNotes *notes = &checker->lanes.registers;
  checker->lanes.is_used = true;
  if (step->op == PTO_VF_ASSIGN) return vf_set_note(notes, step->result, vf_note(notes, step->a));
  if (step->op == PTO_VF_DECLARE)
    return vf_set_note(notes, step->result, UNWRITTEN), vf_set_note(notes, step->second, 0);
  if (step->op == PTO_VF_mem_bar) return order(checker, step->modes);
  if (step->op >= PTO_VF_BEGIN) {
    checker->chip = &pto_chips[PTO_CHIP_A5];
    checker->lanes.is_inside = step->op == PTO_VF_BEGIN;
    return order(checker, ORDERS_LOADS | ORDERS_STORES);
  }
  Rehearsal r = {
      checker, step,
      .registers = {step->result, step->second, step->a, step->b, step->mask, vf_carry_in(step)}};
  const void *stains[SECOND + 1] = {0};
  checker->stains.count = 0;
  bool is_stained = find_stains(&r);
  if (is_stained || step->row->touches_memory) {
    Trial plain;
    try(&r, NULL, 0, &plain);
    if (plain.trace.count && !plain.trace.failed) visit_runs(checker, step, &plain.trace);
    if (!plain.trace.failed && (is_stained || checker->stains.count)) {
      Verdict verdict = {0};
      rehearse_each_origin(&r, &plain, &verdict);
      for (int i = RESULT; i <= SECOND; i++)
        stains[i] = stain_of(checker, verdict.origins[i], verdict.bits[i]);
    }
  }
  vf_set_note(notes, step->result, (uintptr_t)stains[RESULT]);
  vf_set_note(notes, step->second, (uintptr_t)stains[SECOND]);
  checker->stains.count = 0;
}
