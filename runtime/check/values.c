// Reading bytes that hold no value is harmless until the value matters. So what a step computes
// from them is marked in turn. A copy passes the marks on element for element. Any other
// instruction is rehearsed with different junk in those bytes: the results that change depend on
// them.
#include "check/checker.h"
#include "tile/compute.h"

// Between them, these are NaN, large, and negative in every type, and give each bit both values.
uint8_t values_junk(size_t trial) {
  static const uint8_t junk[VALUES_TRIALS] = {0xff, 0x7b, 0x84};
  return junk[trial % VALUES_TRIALS];
}

static void *allocate(Checker *checker, size_t size) {
  void *memory = calloc(size + sizeof(uint64_t), 1);
  if (!memory) checker->run->findings.exhausted = true;
  return memory;
}

// Marks.

typedef struct {
  Shadow *shadow;
  const Finding *origin;
  uint8_t bits;
} Mark;

static History *mark(void *context, History *old, Patch part) {
  (void)part;
  const Mark *mark = context;
  if (old->serial == mark->shadow->past->serial) return old->next;
  History *new = shadow_new_history(mark->shadow, &old->event, old->earlier);
  if (!new) return old;
  new->origin = mark->origin;
  new->undefined_bits = mark->bits | (old->origin ? old->undefined_bits : 0);
  old->serial = new->serial = mark->shadow->past->serial;
  return old->next = new->next = new;
}

static void mark_patch(void *context, Patch patch) {
  shadow_update(((Mark *)context)->shadow, patch, mark, context);
}

void values_stain(Checker *checker, const PtoAccess *access, const PtoView *view,
                  const uint8_t *bits, int64_t stride, const Finding *origin) {
  Area *area;
  Shadow *shadow = access_lock(checker, access, &area);
  for (int64_t row = 0, rows; row < view->rows; row += rows) {
    const uint8_t *line = bits + row * stride;
    for (rows = 1; row + rows < view->rows; rows++)
      if (memcmp(line, line + rows * stride, (size_t)view->cols) != 0) break;
    for (int64_t col = 0, end = 0; col < view->cols; col = end) {
      while (end < view->cols && line[end] == line[col]) end++;
      if (!line[col]) continue;
      PtoView window = pto_view_window(view, row, col, rows, end - col);
      shadow->past->serial++;
      view_patches(&window, mark_patch, &(Mark){shadow, origin, line[col]});
      if (area && area->is_result) checker->run->has_undefined = true;
    }
  }
  access_unlock(checker, area);
}

// Elements.

static size_t dense_size(const PtoView *view) {
  return (size_t)pto_round_up((view->rows * view->cols * pto_bits(view->element) + 7) / 8, 8);
}

static PtoView dense_like(const PtoView *view, void *data) {
  return pto_view_strided(data, view->element, view->rows, view->cols, view->cols, 1);
}

static void copy(PtoCore *core, const PtoView *dst, const PtoView *src) {
  int used = core->scratch_used;
  pto_copy(core, dst, src, (PtoCast){0});
  core->scratch_used = used;
}

// From the bits of a view's elements, packed, to a byte for each. Only a mask is followed by bits.
static void summarise(const PtoView *view, const void *packed, uint8_t *out_bits) {
  size_t count = (size_t)(view->rows * view->cols);
  if (view->element == PTO_U8) return (void)memcpy(out_bits, packed, count);
  for (size_t i = 0; i < count; i++)
    out_bits[i] = pto_bits_load(view->element, packed, (int64_t)i) ? UINT8_MAX : 0;
}

// Only the stains of `origin`, unless that is NULL.
static const Finding *find_bits(Checker *checker, const PtoView *view, const Finding *origin,
                                uint8_t *out_bits) {
  Range span;
  if (pto_view_empty(view) || !view_range(view, &span)) return NULL;
  const Finding *found = NULL;
  char *image = NULL; // of the view's span, with the undefined bits set
  for (size_t i = 0; i < checker->stains.count; i++) {
    const Stain *stain = &checker->stains.items[i];
    if ((origin && stain->origin != origin) || !range_meets(patch_range(stain->patch), span))
      continue;
    if (!image && !(image = allocate(checker, span.end - span.begin + dense_size(view) + 8)))
      return NULL;
    found = stain->origin;
    for (uintptr_t row = 0; row < stain->patch.rows; row++) {
      int64_t begin = (int64_t)((uintptr_t)patch_row(stain->patch, row) - span.begin);
      int64_t end = pto_min(begin + (int64_t)stain->patch.length, (int64_t)(span.end - span.begin));
      begin = pto_max(begin, 0);
      if (begin < end) memset(image + begin, stain->bits, (size_t)(end - begin));
    }
  }
  if (!image) return NULL;
  PtoView imaged = *view,
          packed = dense_like(view, image + pto_round_up((int64_t)(span.end - span.begin), 8));
  imaged.data = pointer_to((uintptr_t)image + ((uintptr_t)view->data - span.begin));
  copy(checker->tile_core, &packed, &imaged);
  summarise(view, packed.data, out_bits);
  free(image);
  return found;
}

const Finding *values_of(Checker *checker, const PtoView *view, uint8_t *out_bits) {
  return find_bits(checker, view, NULL, out_bits);
}

// Copies.

// The destination may go on, with padding.
static void follow_copy(Checker *checker, const PtoAccess *to, const PtoView *dst,
                        const PtoView *src, const Finding *origin) {
  if (src->rows > dst->rows || src->cols > dst->cols) return;
  uint8_t *bits = allocate(checker, (size_t)(src->rows * src->cols));
  if (bits && find_bits(checker, src, origin, bits)) {
    PtoView window = pto_view_window(dst, 0, 0, src->rows, src->cols);
    values_stain(checker, to, &window, bits, src->cols, origin);
  }
  free(bits);
}

static void follow_copies(Checker *checker, const PtoStep *step, const Finding *origin) {
  const PtoAccess *first = step->accesses, *end = first + step->access_count;
  if (step->tile_part && first->role & PTO_WRITE)
    return follow_copy(checker, first, &first->view, step->tile_part, origin);
  if (step->tile_part) {
    PtoAccess to = {PTO_WRITE, .tile = step->operands[0], .view = *step->tile_part};
    return follow_copy(checker, &to, &to.view, &first->view, origin);
  }
  for (const PtoAccess *to = first; to < end; to++)
    for (const PtoAccess *from = first; from < end; from++)
      if ((to->role & (PTO_WRITE | PTO_SOME)) == PTO_WRITE &&
          (from->role & (PTO_READ | PTO_SOME)) == PTO_READ)
        follow_copy(checker, to, &to->view, &from->view, origin);
}

// Rehearsals.

typedef struct {
  Checker *checker;
  const PtoStep *step;
  const Finding *origin;
  size_t size;            // of all that the step changes, packed
  char *results, *stains; // as they were before
  char *first, *latest, *differences;
} Rehearsal;

static bool is_changed(const PtoAccess *access) {
  return access->role & (PTO_WRITE | PTO_SCRATCH) && !pto_view_empty(&access->view);
}

static void move_results(const Rehearsal *r, char *packed, bool restores) {
  for (int i = 0; i < r->step->access_count; i++) {
    const PtoView *view = &r->step->accesses[i].view;
    if (!is_changed(&r->step->accesses[i])) continue;
    PtoView dense = dense_like(view, packed);
    copy(r->step->core, restores ? view : &dense, restores ? &dense : view);
    packed += dense_size(view);
  }
}

typedef enum { MEASURE, SAVE, SPOIL, RESTORE } Treatment;

// Operands get different junk, lest it cancel. Returns how many bytes the stains have.
static size_t treat_stains(const Rehearsal *r, Treatment treatment, size_t trial) {
  size_t done = 0;
  for (size_t i = 0; i < r->checker->stains.count; i++) {
    const Stain *stain = &r->checker->stains.items[i];
    size_t length = stain->patch.length;
    uint8_t bits = stain->bits, fill = values_junk(trial + (size_t)stain->access) & bits;
    for (uintptr_t row = 0; stain->origin == r->origin && row < stain->patch.rows;
         row++, done += length) {
      uint8_t *bytes = (uint8_t *)patch_row(stain->patch, row);
      if (treatment == SAVE) memcpy(r->stains + done, bytes, length);
      if (treatment == RESTORE) memcpy(bytes, r->stains + done, length);
      for (size_t at = 0; treatment == SPOIL && at < length; at++)
        bytes[at] = (uint8_t)(bytes[at] & ~bits) | fill;
    }
  }
  return done;
}

// An instruction may pass the gate several times, and only one of them is being rehearsed.
static void admit_same(void *rehearsed, PtoStep *step) {
  const PtoView *a = &((const PtoStep *)rehearsed)->accesses[0].view, *b = &step->accesses[0].view;
  step->core->skips = !step->access_count || a->data != b->data || a->start != b->start;
}

// False if the junk makes the instruction fail, as an index does that is out of range.
static bool run_again(const PtoStep *step) {
  PtoCore *core = step->core;
  PtoObserver *observer = core->observer;
  void *context = core->observer_context;
  int used = core->scratch_used;
  core->observer = admit_same, core->observer_context = (void *)step;
  step->rerun(step);
  bool ran = !pto_core_failed(core);
  core->observer = observer, core->observer_context = context;
  core->scratch_used = used;
  core->skips = false;
  core->fault[0] = '\0';
  return ran;
}

static bool compare_trials(const Rehearsal *r) {
  move_results(r, r->results, false);
  treat_stains(r, SAVE, 0);
  bool ran = true;
  for (size_t trial = 0; ran && trial < VALUES_TRIALS; trial++) {
    treat_stains(r, SPOIL, trial);
    ran = run_again(r->step);
    move_results(r, trial ? r->latest : r->first, false);
    move_results(r, r->results, true);
    treat_stains(r, RESTORE, trial);
    char *restrict differences = r->differences;
    for (size_t i = 0; trial && i < r->size; i++)
      differences[i] = (char)(differences[i] | (r->first[i] ^ r->latest[i]));
  }
  return ran;
}

static void stain_differences(const Rehearsal *r) {
  const char *packed = r->differences;
  for (int i = 0; i < r->step->access_count; i++) {
    const PtoAccess *access = &r->step->accesses[i];
    const PtoView *view = &access->view;
    if (!is_changed(access)) continue;
    uint8_t *bits =
        access->role & PTO_WRITE ? allocate(r->checker, (size_t)(view->rows * view->cols)) : NULL;
    if (bits) {
      summarise(view, packed, bits);
      values_stain(r->checker, access, view, bits, view->cols, r->origin);
    }
    free(bits);
    packed += dense_size(view);
  }
}

static void report_index(Checker *checker, const PtoStep *step, const Finding *origin) {
  report_undefined(checker->run, origin, "an index",
                   &(Event){step->name, .site = step->call->site});
}

static void rehearse(Checker *checker, const PtoStep *step, const Finding *origin) {
  Rehearsal r = {checker, step, .origin = origin};
  for (int i = 0; i < step->access_count; i++)
    if (is_changed(&step->accesses[i])) r.size += dense_size(&step->accesses[i].view);
  if (!(r.results = allocate(checker, 4 * r.size + treat_stains(&r, MEASURE, 0)))) return;
  r.first = r.results + r.size, r.latest = r.first + r.size, r.differences = r.latest + r.size;
  r.stains = r.differences + r.size;
  if (compare_trials(&r)) stain_differences(&r);
  else report_index(checker, step, origin);
  free(r.results);
}

// Other cores may be looking at global memory, and a FIFO or a signal cannot be used twice. The cpu
// target computes there, though.
static bool can_rehearse(const PtoStep *step) {
  PtoOpcode opcode = step->call->opcode;
  bool writes = false, is_global = false;
  for (int i = 0; i < step->access_count; i++) {
    writes |= step->accesses[i].role & PTO_WRITE;
    is_global |= !step->accesses[i].tile;
  }
  return step->rerun && writes && !step->is_part && opcode != PTO_OP_TPOP &&
         (!is_global || (!pto_is_rank && (opcode == PTO_OP_TFUSED || opcode == PTO_OP_TGEMM ||
                                          opcode == PTO_OP_TROUTINE)));
}

static bool is_indexed(const PtoStep *step) {
  return step->call->opcode == PTO_OP_MGATHER || step->call->opcode == PTO_OP_MSCATTER;
}

// Scalars. The checker cannot see what C++ does with one, and takes it to go into the next
// SetValue.

void values_drop_scalar(Checker *checker) {
  report_undefined(checker->run, checker->held, "a scalar", &checker->holder);
  checker->held = NULL;
}

static bool follow_scalar(Checker *checker, const PtoStep *step) {
  if (step->call->opcode == PTO_OP_SetValue) {
    values_stain(checker, step->accesses, &step->accesses[0].view, &(uint8_t){UINT8_MAX}, 0,
                 checker->held);
    checker->held = NULL;
  } else if (step->call->opcode != PTO_OP_GetValue) {
    values_drop_scalar(checker);
    return false;
  } else if (!checker->held) {
    checker->held = checker->stains.items->origin;
    checker->holder = (Event){step->name, .site = step->call->site};
  }
  return true;
}

void values_follow(Checker *checker, const PtoStep *step) {
  if (follow_scalar(checker, step)) return;
  const Stain *stains = checker->stains.items;
  for (size_t i = 0; i < checker->stains.count && !pto_core_failed(step->core); i++) {
    const Finding *origin = stains[i].origin;
    if (is_indexed(step) && !step->is_part) {
      if (step->accesses[stains[i].access].operand > 1) report_index(checker, step, origin);
      continue;
    }
    size_t same = i;
    while (same > 0 && stains[same - 1].origin != origin) same--;
    if (same > 0 || !origin) continue;
    if (can_rehearse(step)) rehearse(checker, step, origin);
    else follow_copies(checker, step, origin);
  }
}
