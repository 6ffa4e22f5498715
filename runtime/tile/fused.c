// TFUSED: binds a program's steps to its operands, then runs all its loops on a few rows at a time,
// so that what one loop leaves for the next is still in the nearest cache.
#include "ptoc/block.h"
#include "tile/handlers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  STRIP_ELEMENTS = 4096,
  REGISTER_BYTES = 4 * PTO_FUSED_WIDTH,
  MAX_PREFETCHES = 3,
  LOOKAHEAD = 2048, // bytes
  MAX_BOUND = PTO_FUSED_MAX_STEPS + MAX_PREFETCHES * PTO_FUSED_MAX_LOOPS,
};

// Faults, and is visibly false.
#define REFUSE(...) (pto_step_fault(__VA_ARGS__), false)

// Where a step reads or writes. An axis of one element repeats.
typedef struct {
  char *at; // NULL for a temporary that nothing has written yet
  int64_t rows, cols;
  ptrdiff_t stride;
  PtoElement element;
  bool streams;
} Place;

typedef struct {
  PtoFusedLoop kernel;
  int64_t cols;
  bool is_flat; // the kernel takes all the rows of a strip as one
} Loop;

typedef struct {
  PtoStep *step;
  const PtoFusedProgram *program;
  const PtoFusedOperand *given;
  int64_t given_count, rows, strip; // `strip` rows are done at a time
  char *registers, *spare;          // working memory
  Place operands[PTO_FUSED_MAX_OPERANDS], temporaries[PTO_FUSED_MAX_TEMPORARIES];
  uint32_t scalars[PTO_FUSED_MAX_OPERANDS];
  uint32_t declared; // a bit for each operand
  uint64_t defined;  // and for each temporary
  Loop loops[PTO_FUSED_MAX_LOOPS];
  PtoFusedStep steps[MAX_BOUND];
  ptrdiff_t advances[MAX_BOUND]; // of each step from strip to strip, besides the kernel's
  int loop_count, step_count;
} Fusion;

// The text is compared too, because another program may since have been loaded at its address.
static const PtoFusedProgram *program_of(PtoStep *step) {
  const char *text = step->operands[0], *bad;
  PtoFusedProgram **known = &step->core->programs[(uintptr_t)text / 8 % PTO_KNOWN_PROGRAMS];
  if (*known && strcmp((*known)->text, text) == 0) return *known;
  free(*known);
  if ((*known = pto_fused_parse(text, &bad))) return *known;
  if (bad) pto_step_fault(step, "cannot take the step '%.*s'", (int)strcspn(bad, ";"), bad);
  else pto_step_fault(step, "no memory for its program");
  return NULL;
}

static bool read_extent(Fusion *f, PtoFusedWord word, int64_t *out) {
  bool given = word.number < f->given_count && f->given[word.number].kind == PTO_IS_INTEGER;
  *out = word.mark == '#' ? word.number : given ? f->given[word.number].integer : -1;
  return (*out >= 0 && *out <= INT32_MAX) ||
         REFUSE(f->step, "%c%u is no number of rows or columns", word.mark, word.number);
}

// How far the step that gets or puts such elements is from that for 32 bits; negative if there is
// none.
static int step_offset(PtoElement element) {
  static const PtoElement narrow[] = {PTO_FUSED_NARROW_ELEMENTS};
  if (element == PTO_F32 || element == PTO_I32) return 0;
  for (int i = 0; i < (int)(sizeof narrow / sizeof *narrow); i++)
    if (narrow[i] == element) return i + 1;
  return -1;
}

static bool declare_memory(Fusion *f, int index, int role) {
  PtoStep *step = f->step;
  bool is_global = f->given[index].kind == PTO_IS_GLOBAL;
  if (step->access_count == PTO_FUSED_MAX_MEMORIES)
    return REFUSE(step, "takes at most %d tiles and tensors", PTO_FUSED_MAX_MEMORIES);
  step->operands[0] = f->given[index].memory;
  const PtoView *view = is_global ? pto_step_global(step, 0, role, INT32_MAX, INT32_MAX)
                                  : pto_step_valid(step, 0, role);
  PtoElement element = view->element;
  if (step_offset(element) < 0)
    return REFUSE(step, "%s elements are not supported", pto_element_name(element));
  if (!pto_view_is_rows(view, element) && !pto_view_empty(view))
    return REFUSE(step, "%%%d must be row-major", index);
  PtoRows rows = pto_view_rows(view);
  f->operands[index] =
      (Place){rows.data,   view->rows, view->cols,
              rows.stride, element,    is_global && pto_core_streams(step->core, rows.data)};
  return !pto_core_failed(step->core);
}

// An operand is read or written as its first step does.
static bool declare(Fusion *f, int index, bool writes) {
  if (index >= f->given_count) return REFUSE(f->step, "there is no operand %%%d", index);
  const PtoFusedOperand *given = &f->given[index];
  bool is_scalar = given->kind == PTO_IS_INTEGER || given->kind == PTO_IS_REAL;
  if (is_scalar && writes) return REFUSE(f->step, "cannot write the scalar %%%d", index);
  if (f->declared >> index & 1) return true;
  f->declared |= 1U << index;
  if (!is_scalar) return declare_memory(f, index, writes ? PTO_WRITE : PTO_READ);
  if (given->kind == PTO_IS_REAL) memcpy(&f->scalars[index], &given->real, sizeof given->real);
  else f->scalars[index] = (uint32_t)given->integer;
  f->operands[index] = (Place){(char *)&f->scalars[index], 1, 1, 0, PTO_F32, false};
  return true;
}

// With room for a vector's overhang, and at a distance that keeps temporaries in different sets.
static size_t temporary_bytes(int64_t rows, int64_t cols) {
  return (size_t)pto_round_up(4 * rows * cols, 64) + 192;
}

static bool find_place(Fusion *f, const PtoFusedWord *word, bool writes, int64_t cols, Place *out) {
  int index = (int)word->number;
  if (word->mark == '#') {
    *out = (Place){(char *)&word->number, 1, 1, 0, PTO_F32, false};
  } else if (word->mark == '%') {
    if (!declare(f, index, writes)) return false;
    *out = f->operands[index];
  } else if ((f->defined >> index & 1) == writes) {
    return REFUSE(f->step, "t%d must be written once, before it is read", index);
  } else if (writes) {
    *out = f->temporaries[index] = (Place){f->spare, f->rows, cols, 4 * cols, PTO_F32, false};
    f->spare += temporary_bytes(f->strip, cols);
    f->defined |= UINT64_C(1) << index;
  } else {
    *out = f->temporaries[index];
  }
  bool fits = (out->rows >= f->rows || (out->rows == 1 && !writes)) &&
              (out->cols >= cols || (out->cols == 1 && !writes));
  return fits || !f->rows || !cols ||
         pto_step_fault(f->step,
                        "needs %" PRId64 "x%" PRId64 " elements of %c%d, which has %" PRId64
                        "x%" PRId64,
                        f->rows, cols, word->mark, index, out->rows, out->cols);
}

static PtoFusedStep *add_step(Fusion *f, int code) {
  f->advances[f->step_count] = 0;
  f->steps[f->step_count] = (PtoFusedStep){code, .at = f->registers};
  return &f->steps[f->step_count++];
}

static bool bind_step(Fusion *f, Loop *loop, const PtoFusedWord *word) {
  PtoFusedStep *step = add_step(f, word->code);
  bool writes = word->code >= PTO_DO_PUT, folds = pto_fused_folds(word->code);
  step->number = word->function;
  if (word->code == PTO_DO_PUT && word->mark != '%') step->code = PTO_DO_KEEP;
  if (word->mark == 'r') step->at += (size_t)word->number * REGISTER_BYTES;
  if (word->mark == 'r' || !word->mark) return true;

  Place place = {0};
  if (!find_place(f, word, writes, folds ? 1 : loop->cols, &place)) return false;
  int size = pto_bits(place.element) / 8;
  if (size < 4 && word->code != PTO_DO_GET && word->code != PTO_DO_PUT)
    return pto_step_refuse(f->step, place.element);
  step->code += step_offset(place.element);
  step->at = place.at;
  step->row_stride = place.rows == 1 ? 0 : place.stride;
  step->col_stride = size;
  if (word->mark == '%') f->advances[f->step_count - 1] = f->strip * step->row_stride;

  if (folds) {
    step->col_stride = 0, step->number = loop->kernel.fold_count;
    loop->kernel.folds[loop->kernel.fold_count++] = step;
  } else if (!writes && place.cols == 1 && (loop->cols > 1 || place.rows == 1)) {
    step->col_stride = 0, step->code += PTO_DO_SPLAT;
  } else if (step->code == PTO_DO_PUT && place.streams) {
    step->code = PTO_DO_STREAM, loop->kernel.stream = step;
  }
  loop->is_flat &= !folds && step->row_stride == loop->cols * step->col_stride;
  return true;
}

// Fetches the next strip of the `wanted` operands, a bit each. After the last strip, that is a
// guess at what the next point will read.
static void add_prefetches(Fusion *f, Loop *loop, uint32_t wanted) {
  int added = 0;
  for (int i = 0; i < f->given_count && added < MAX_PREFETCHES; i++) {
    const Place *place = &f->operands[i];
    if (!(wanted >> i & 1) || !place->streams || place->rows < f->rows || place->cols != loop->cols)
      continue;
    added++;
    PtoFusedStep *step = add_step(f, PTO_DO_PREFETCH);
    step->col_stride = pto_bits(place->element) / 8;
    step->row_stride = place->rows == 1 ? place->cols * step->col_stride : place->stride;
    step->at = place->at + (f->advances[f->step_count - 1] = f->strip * step->row_stride);
    loop->is_flat &= step->row_stride == loop->cols * step->col_stride;
  }
}

// Fetches a little ahead in the `wanted` operands, those that are written too. The processor by
// itself sees too few steps ahead to keep the outer cache busy.
static void add_lookaheads(Fusion *f, const Loop *loop, uint32_t wanted) {
  for (int i = 0, added = 0; i < f->given_count && added < MAX_PREFETCHES; i++) {
    const Place *place = &f->operands[i];
    if (!(wanted >> i & 1) || f->given[i].kind != PTO_IS_GLOBAL || place->rows < f->rows ||
        place->cols != loop->cols || pto_bits(place->element) != 32)
      continue;
    added++;
    PtoFusedStep *step = add_step(f, PTO_DO_PREFETCH);
    step->at = place->at + LOOKAHEAD, step->col_stride = sizeof(float);
    step->row_stride = place->rows == 1 ? 0 : place->stride;
    f->advances[f->step_count - 1] = f->strip * step->row_stride;
  }
}

// Settles the loops' columns and the strip, and finds working memory for them.
static bool lay_out(Fusion *f) {
  const PtoFusedWord *words = f->program->words, *end = words + f->program->count;
  int64_t widest = 1, kept = 0, temporaries = 0, cols = 0;
  if (f->given_count > PTO_FUSED_MAX_OPERANDS)
    return REFUSE(f->step, "takes at most %d operands", PTO_FUSED_MAX_OPERANDS);
  PtoFusedWord rows = {.mark = '%'};
  while (rows.number < f->given_count && f->given[rows.number].kind != PTO_IS_INTEGER)
    rows.number++;
  if (!read_extent(f, rows, &f->rows)) return false;
  for (const PtoFusedWord *word = words; word < end; word++) {
    if (word->code == PTO_DO_END) {
      if (!read_extent(f, *word, &cols)) return false;
      f->loops[f->loop_count++] = (Loop){.cols = cols, .is_flat = true};
      widest = pto_max(widest, cols);
    } else if (word->mark == 't' && word->code >= PTO_DO_PUT) {
      temporaries++, kept += word->code == PTO_DO_PUT ? cols : 1;
    }
  }
  f->strip = f->loop_count == 1 && !temporaries ? f->rows : STRIP_ELEMENTS / widest;
  f->strip = pto_max(pto_min(f->strip > 8 ? pto_round_up(f->strip, 8) : f->strip, f->rows), 1);
  size_t registers = (size_t)PTO_FUSED_MAX_REGISTERS * REGISTER_BYTES;
  f->registers = pto_core_scratch(f->step->core, registers + (size_t)(4 * f->strip * kept) +
                                                     (size_t)temporaries * temporary_bytes(1, 1));
  f->spare = f->registers + registers;
  return !pto_core_failed(f->step->core);
}

static bool bind(Fusion *f) {
  const PtoFusedWord *word = f->program->words, *end = word + f->program->count;
  uint32_t fetched = 0;
  for (Loop *loop = f->loops; loop < f->loops + f->loop_count; loop++) {
    loop->kernel.steps = f->steps + f->step_count;
    uint32_t earlier = f->declared;
    bool is_slow = false;
    for (word++; word < end && word->code != PTO_DO_END; word++) {
      if (!bind_step(f, loop, word)) return false;
      is_slow |= word->code == PTO_DO_EXP || word->code == PTO_DO_LOG ||
                 pto_fused_rows[word->code].kind == PTO_FUSED_LIBRARY;
      if (word->mark == '%' && word->code >= PTO_DO_PUT) fetched |= 1U << word->number;
    }
    // Memory is otherwise idle in a loop whose sources an earlier one has read, and only written in
    // one that streams.
    if (f->step->core->stream && loop->cols > 1)
      add_prefetches(f, loop, (loop->kernel.stream ? f->declared : earlier) & ~fetched);
    else if (f->step->core->outgrows_cache && loop->cols > 1)
      add_lookaheads(f, loop, f->declared & ~earlier);
    if (is_slow) fetched |= earlier; // a quick loop outruns memory, so the next one asks again
    for (int i = (int)(loop->kernel.steps - f->steps); i < f->step_count; i++)
      f->advances[i] -= (loop->is_flat ? 1 : f->strip) * f->steps[i].row_stride;
    add_step(f, PTO_DO_END);
  }
  return true;
}

void pto_run_fused(PtoStep *step) {
  Fusion fusion, *f = &fusion; // too large to clear
  f->step = step;
  f->program = program_of(step);
  f->given = step->operands[1], f->given_count = step->call->options[0];
  f->declared = f->defined = f->loop_count = f->step_count = 0;
  if (!pto_core_failed(step->core)) pto_block_poll();
  if (!f->program || !lay_out(f) || !bind(f) || !pto_step_begin(step)) return;
  for (int64_t row = 0; row < f->rows; row += f->strip) {
    int64_t rows = pto_min(f->strip, f->rows - row);
    for (int i = 0; row && i < f->step_count; i++) f->steps[i].at += f->advances[i];
    for (Loop *loop = f->loops; loop < f->loops + f->loop_count; loop++) {
      loop->kernel.rows = loop->is_flat ? 1 : rows;
      loop->kernel.cols = loop->is_flat ? rows * loop->cols : loop->cols;
      step->core->kernels->fused(&loop->kernel);
    }
  }
}
