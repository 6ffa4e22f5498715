// Sorting, in descending order, and the counting step of a radix sort.
#include "tile/handlers.h"

#include <inttypes.h>

// An f32, or an f16 and two bytes of zeros, and where it came from. Tiles hold these as 64 bits.
typedef struct {
  uint32_t value, index;
} Record;

enum { BLOCK = 32, MAX_LISTS = 4 };

typedef struct {
  PtoElement element;
  bool as_chip; // a NaN lies beyond the infinity of its sign; elsewhere every NaN is the greatest
} Key;

// A number that orders values as the instructions do.
static int32_t rank_of(Key key, uint32_t value) {
  bool wide = key.element == PTO_F32;
  uint32_t sign = wide ? 1U << 31 : 1U << 15, size = value & (sign - 1);
  if (!key.as_chip && size > (wide ? 0x7f800000 : 0x7c00)) return INT32_MAX;
  return value & sign ? -(int32_t)size : (int32_t)size;
}

static uint64_t record_bits(Record record) { return record.value | (uint64_t)record.index << 32; }

static Key key_of(PtoStep *step) {
  PtoElement element = pto_step_tile(step, 1)->type->element;
  if (element != PTO_F32 && element != PTO_F16) pto_step_refuse(step, element);
  return (Key){element, step->traits & PTO_ON_DEVICE};
}

// The stable order of at most BLOCK integers.
static void order_of(const PtoCore *core, const int32_t *keys, int64_t count, bool descending,
                     int32_t out[BLOCK]) {
  int32_t spare[4 * (BLOCK + PTO_PANEL)];
  core->kernels->sort(&(PtoSort){out, keys, count, count, true, descending, spare});
}

static void sort_block(const PtoCore *core, Key key, Record *block, int64_t count, uint64_t *out) {
  int32_t keys[BLOCK], order[BLOCK];
  Record by_index[BLOCK];
  bool rising = true;
  for (int64_t i = 1; i < count && !key.as_chip; i++)
    rising &= block[i - 1].index <= block[i].index;
  if (!rising) {
    for (int64_t i = 0; i < count; i++) keys[i] = (int32_t)(block[i].index ^ 1U << 31);
    order_of(core, keys, count, false, order);
    for (int64_t i = 0; i < count; i++) by_index[i] = block[order[i]];
    block = by_index;
  }
  for (int64_t i = 0; i < count; i++) keys[i] = rank_of(key, block[i].value);
  order_of(core, keys, count, true, order);
  for (int64_t i = 0; i < count; i++) out[i] = record_bits(block[order[i]]);
}

// The bits of each element, as a dense array of words.
static const uint32_t *words_of(PtoCore *core, PtoView view) {
  view.element = pto_integer_type(pto_bits(view.element), PTO_KIND_UNSIGNED);
  if (view.element == PTO_U32) view.element = PTO_I32;
  return (const uint32_t *)pto_temporary_copy(core, PTO_I32, &view).data;
}

// Sorts each 32 values of a row. Of equal values, a chip keeps the order; elsewhere the lower index
// comes first.
void pto_run_sort(PtoStep *step) {
  Key key = key_of(step);
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  bool shared = pto_step_tile(step, 2)->valid_rows == 1;
  PtoView *indices =
      pto_step_window(step, 2, PTO_READ, 0, 0, shared ? src->rows > 0 : src->rows, src->cols);
  pto_step_integers(step, indices);
  pto_step_recast_rows(step, 0, PTO_U64);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->rows, src->cols);
  pto_step_scratch(step, 3);
  if (!pto_step_begin(step)) return;
  PtoCore *core = step->core;
  const uint32_t *values = words_of(core, *src), *places = words_of(core, *indices);
  PtoView sorted = pto_temporary(core, PTO_U64, src->rows, src->cols);
  for (int64_t r = 0; r < src->rows && !pto_core_failed(core); r++) {
    for (int64_t first = 0; first < src->cols; first += BLOCK) {
      Record block[BLOCK];
      int64_t count = pto_min(BLOCK, src->cols - first), at = r * src->cols + first;
      for (int64_t i = 0; i < count; i++)
        block[i] = (Record){values[at + i], places[(shared ? first : at) + i]};
      sort_block(core, key, block, count, (uint64_t *)sorted.data + at);
    }
  }
  pto_copy(core, dst, &sorted, (PtoCast){0});
}

// Fills `dst` while records last, and returns how many. Of equal values, the earlier list's comes
// first.
static int64_t merge(Key key, const PtoView *dst, const PtoView lists[], int count,
                     bool until_one_ends, int64_t taken[MAX_LISTS]) {
  static const int64_t ENDED = INT64_MIN;
  uint64_t heads[MAX_LISTS] = {0};
  int64_t ranks[MAX_LISTS] = {ENDED, ENDED, ENDED, ENDED};
  for (int64_t done = 0, from = 0, to = count;; done++) {
    for (int64_t i = from; i < to; i++) {
      bool ended = taken[i] == lists[i].cols;
      if (ended && until_one_ends) return done;
      if (!ended) heads[i] = pto_view_get(&lists[i], 0, taken[i]);
      ranks[i] = ended ? ENDED : rank_of(key, (uint32_t)heads[i]);
    }
    int low = ranks[1] > ranks[0], high = 2 + (ranks[3] > ranks[2]);
    from = ranks[high] > ranks[low] ? high : low, to = from + 1;
    if (ranks[from] == ENDED || done == dst->cols) return done;
    pto_view_set(dst, 0, done, heads[from]);
    taken[from]++;
  }
}

// At most `limit` of the records in the valid part of an operand's one row.
static PtoView *records(PtoStep *step, int index, int role, int64_t limit) {
  const PtoTile *tile = pto_step_tile(step, index);
  int64_t count = tile->valid_rows ? tile->valid_cols * pto_bits(tile->type->element) / 64 : 0;
  pto_step_recast(step, index, PTO_U64, 1, pto_min(count, limit));
  return pto_step_valid(step, index, role);
}

// Merges two falling runs of `run` distinct numbers. Going from both ends at once, neither end can
// run out, and nothing branches.
static void merge_pair(const int64_t *from, int64_t run, int64_t *restrict to) {
  const int64_t *a = from, *b = from + run, *last_a = b - 1, *last_b = b + run - 1;
  for (int64_t i = 0; i < run; i++) {
    int64_t front = (int64_t)((uint64_t)(*b - *a) >> 63),
            back = (int64_t)((uint64_t)(*last_a - *last_b) >> 63);
    to[i] = *b + ((*a - *b) & -front),
    to[2 * run - 1 - i] = *last_b + ((*last_a - *last_b) & -back);
    a += front, b += !front, last_a -= back, last_b -= !back;
  }
}

// Does as `merge` for four adjacent runs, if each is sorted. `orders` has room for twice as many.
static bool merge_sorted(Key key, const uint64_t *records, int64_t run, int64_t *orders,
                         uint64_t *out) {
  enum { POSITION_BITS = 30, POSITIONS = (1 << POSITION_BITS) - 1 }; // so differences do not wrap
  const int64_t count = MAX_LISTS * run;
  for (int64_t i = 0; i < count; i++)
    orders[i] =
        rank_of(key, (uint32_t)records[i]) * (INT64_C(1) << POSITION_BITS) + (~i & POSITIONS);
  bool sorted = true;
  for (int64_t first = 0; first < count; first += run)
    for (int64_t i = first + 1; i < first + run; i++) sorted &= orders[i - 1] > orders[i];
  if (!sorted) return false;
  merge_pair(orders, run, orders + count);
  merge_pair(orders + 2 * run, run, orders + count + 2 * run);
  merge_pair(orders + count, 2 * run, orders);
  for (int64_t i = 0; i < count; i++) out[i] = records[~orders[i] & POSITIONS];
  return true;
}

// Merges each four neighbouring runs of one list.
static void merge_runs(PtoStep *step, Key key) {
  int64_t run = step->call->options[0] * pto_bits(key.element) / 64;
  PtoView *src = records(step, 1, PTO_READ, INT64_MAX);
  if (run <= 0)
    pto_step_fault(step, "a run of %" PRId64 " elements holds no record", step->call->options[0]);
  int64_t total = run > 0 ? src->cols / MAX_LISTS / run * MAX_LISTS * run : 0;
  pto_step_recast(step, 0, PTO_U64, 1, total);
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  if (!pto_step_begin(step)) return;
  PtoView saved = pto_temporary_copy(step->core, PTO_U64, src);
  int64_t *orders = pto_core_scratch(step->core, 2 * (size_t)total * sizeof *orders);
  for (int64_t first = 0; first < total && !pto_core_failed(step->core); first += MAX_LISTS * run) {
    if (merge_sorted(key, (uint64_t *)saved.data + first, run, orders,
                     (uint64_t *)pto_view_address(dst, pto_view_offset(dst, 0, first))))
      continue;
    PtoView lists[MAX_LISTS], out = pto_view_window(dst, 0, first, 1, MAX_LISTS * run);
    for (int i = 0; i < MAX_LISTS; i++)
      lists[i] = pto_view_window(&saved, 0, first + i * run, 1, run);
    merge(key, &out, lists, MAX_LISTS, false, (int64_t[MAX_LISTS]){0});
  }
}

void pto_run_merge(PtoStep *step) {
  Key key = key_of(step);
  if (!step->operands[2]) return merge_runs(step, key);
  PtoView lists[MAX_LISTS];
  int count = 0;
  int64_t total = 0, taken[MAX_LISTS] = {0};
  for (; count < MAX_LISTS && step->operands[1 + count]; total += lists[count++].cols)
    lists[count] = *records(step, 1 + count, PTO_READ, INT64_MAX);
  bool stops = step->call->options[1];
  PtoView *dst = records(step, 0, PTO_WRITE | (stops ? PTO_SOME : 0), total);
  pto_step_scratch(step, 5);
  if (!pto_step_begin(step)) return;
  PtoView merged = pto_temporary(step->core, PTO_U64, 1, total);
  PtoView out = pto_view_window(
      dst, 0, 0, 1, pto_min(dst->cols, merge(key, &merged, lists, count, stops, taken)));
  pto_copy(step->core, &out, &merged, (PtoCast){0});
  for (int i = 0; i < MAX_LISTS; i++) ((uint16_t *)step->operands[6])[i] = (uint16_t)taken[i];
}

// For each value of one byte, counts the elements that have at most that there, among those whose
// higher bytes are as given: by a column for 16-bit elements, and by a row a byte for 32-bit ones.
void pto_run_histogram(PtoStep *step) {
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src->cols ? src->rows : 0, 256);
  int64_t byte = step->call->options[0], higher = pto_bits(src->element) / 8 - 1 - byte;
  bool by_row = src->element == PTO_U16;
  if (!by_row && src->element != PTO_U32) pto_step_refuse(step, src->element);
  if (dst->element != PTO_U32) pto_step_refuse(step, dst->element);
  if (higher < 0)
    pto_step_fault(step, "%s has no byte %" PRId64, pto_element_name(src->element), byte);
  PtoView *given =
      pto_step_window(step, 2, PTO_READ, 0, 0, by_row ? src->rows : higher, higher > 0);
  if (!pto_step_begin(step)) return;
  for (int64_t r = 0; r < dst->rows; r++) {
    uint64_t prefix = 0, counts[256] = {0}, sum = 0;
    for (int64_t i = 0; i < higher; i++)
      prefix = prefix << 8 | (pto_view_get(given, by_row ? r : i, 0) & 255);
    for (int64_t c = 0; c < src->cols; c++) {
      uint64_t bits = pto_view_get(src, r, c) >> 8 * byte;
      if (bits >> 8 == prefix) counts[bits & 255]++;
    }
    for (int bin = 0; bin < 256; bin++) pto_view_set(dst, r, bin, sum += counts[bin]);
  }
}
