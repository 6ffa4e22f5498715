// A stable merge sort along the last axis. The instructions sort one window. Each level then merges
// pairs of sorted runs: a binary search finds which elements of the two belong in each window of
// the merged run, so that all windows are independent, and sorting each finishes the level.
#include "exec/exec.h"
#include "passes/tensor/grids.h"

enum { KEYS, POSITIONS };
enum { CMP_ORDERED = 7, CMP_UNORDERED_OR_GREATER = 9 }; // of arith.cmpf

typedef struct {
  Builder *b;
  Region rows;
  int col;
  int64_t width;              // of a window
  Value runs[2], gathered[2]; // buffers of keys and positions
  Value kept;                 // how much of a run can reach the result, in whole windows
} Sort;

static Point open_windows(const Sort *s, const Region *region, Op *grid) {
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1, 1, 1};
  steps[s->col] = s->width;
  return open_grid(s->b, region, steps, 0, grid);
}

static Value load_row(const Sort *s, Value buffer, const Point *point) {
  TileType type = {{1, s->width}, value_shape(buffer).elem, NO_SPACE};
  return load_tile(s->b, buffer, point, NO_AXIS, s->col, type);
}

static void store_row(const Sort *s, Value tile, Value buffer, const Point *point) {
  store_tile(s->b, tile, buffer, point, NO_AXIS, s->col);
}

static Op sort_tiles(Builder *b, Value keys, Value positions) {
  return BUILD(b, "pto_tile.sort", .operands = VALUES(keys, positions),
               .results = TYPES(value_type(keys), value_type(positions)));
}

static Op sort_source(const Sort *s, Value source, const Point *point) {
  Value keys = load_row(s, source, point);
  return sort_tiles(s->b, keys,
                    tile_iota(s->b, s->width, point->offsets[s->col], point->sizes[s->col]));
}

static void store_sorted(const Sort *s, Op sorted, const Point *point) {
  for (int i = KEYS; i <= POSITIONS; i++) store_row(s, op_result(sorted, i), s->runs[i], point);
}

// Two neighbouring runs, and the window of their merger that a point makes.
typedef struct {
  Point point;
  Value starts[2], lengths[2];
  Value skipped; // the elements of the merger before the window
  Op grid;
} Merge;

static Merge open_merge(const Sort *s, Value run) {
  Builder *b = s->b;
  Merge m;
  m.point = open_windows(s, &s->rows, &m.grid);
  m.skipped = index_rem(b, m.point.offsets[s->col], index_add(b, run, run));
  m.starts[0] = index_sub(b, m.point.offsets[s->col], m.skipped);
  m.starts[1] = index_add(b, m.starts[0], run);
  for (int i = 0; i < 2; i++) {
    Value rest =
        index_max(b, index_sub(b, s->rows.extents[s->col], m.starts[i]), index_const(b, 0));
    m.lengths[i] = index_min(b, rest, index_min(b, run, s->kept));
  }
  build_if(b, build_compare(b, CMP_SLT, m.skipped, s->kept), (Types){0}, false);
  return m;
}

static void close_merge(const Sort *s, const Merge *m) {
  build_yield(s->b, NO_VALUES);
  build_after(s->b, m->grid);
}

static Value key_at(const Sort *s, const Merge *m, int run, Value index) {
  Point place = m->point;
  place.offsets[s->col] = index_add(s->b, m->starts[run], index);
  return load_scalar(s->b, s->runs[KEYS], place.offsets);
}

static Value compare_keys(Builder *b, int predicate, Value x, Value y) {
  return BUILD_VALUE(b, ARITH_CMPF, bool_type(b), .operands = VALUES(x, y),
                     .attrs = ATTRS({"predicate", attr_int(b, predicate)}));
}

// How many of the merger's first `count` elements come from the first run, which wins ties.
// `halvings` must be enough to narrow a run's length down to nothing.
static Value taken_from_first(const Sort *s, const Merge *m, Value count, Value halvings) {
  Builder *b = s->b;
  Value zero = index_const(b, 0), one = index_const(b, 1);
  Op search = build_for(b, zero, halvings, one,
                        VALUES(index_max(b, index_sub(b, count, m->lengths[1]), zero),
                               index_min(b, count, m->lengths[0])));
  Value low = for_carried(search, 0), high = for_carried(search, 1);
  Op open =
      build_if(b, build_compare(b, CMP_SLT, low, high), TYPES(index_type(b), index_type(b)), true);
  Value middle = index_div(b, index_add(b, low, high), index_const(b, 2));
  Value next = index_add(b, middle, one), first = key_at(s, m, 0, middle);
  Value second = key_at(s, m, 1, index_sub(b, count, next));
  Value overtaken = index_both(b, compare_keys(b, CMP_UNORDERED_OR_GREATER, second, first),
                               compare_keys(b, CMP_ORDERED, first, first));
  Value raised = index_select(b, overtaken, low, next);
  build_yield(b, VALUES(raised, index_select(b, overtaken, middle, high)));
  build_yield(b, VALUES(low, high));
  build_yield(b, VALUES(op_result(open, 0), op_result(open, 1)));
  return op_result(search, 0);
}

// Puts side by side the parts of the two runs that belong in the window.
static void gather_window(const Sort *s, const Merge *m, Value halvings) {
  Builder *b = s->b;
  Value size = m->point.sizes[s->col], before = taken_from_first(s, m, m->skipped, halvings);
  Value through = taken_from_first(s, m, index_add(b, m->skipped, size), halvings);
  Value share = index_min(b, index_max(b, index_sub(b, through, before), index_const(b, 0)), size);
  Point from = m->point, to = m->point;
  for (int run = 0; run < 2; run++) {
    from.offsets[s->col] =
        index_add(b, m->starts[run], run ? index_sub(b, m->skipped, before) : before);
    from.sizes[s->col] = to.sizes[s->col] = run ? index_sub(b, size, share) : share;
    if (run) to.offsets[s->col] = index_add(b, to.offsets[s->col], share);
    build_if(b, index_is_at_least(b, from.sizes[s->col], 1), (Types){0}, false);
    for (int i = KEYS; i <= POSITIONS; i++)
      store_row(s, load_row(s, s->runs[i], &from), s->gathered[i], &to);
    build_yield(b, NO_VALUES);
  }
}

static void merge_runs(const Sort *s) {
  Builder *b = s->b;
  int64_t bound = s->rows.shape.dims[s->col], levels = 0;
  while (s->width << levels < (bound == DYNAMIC ? INT32_MAX : bound)) levels++;
  Op loop = build_for(b, index_const(b, 0), index_const(b, levels), index_const(b, 1),
                      VALUES(index_const(b, s->width)));
  Value run = for_carried(loop, 0);
  build_if(b, build_compare(b, CMP_SLT, run, s->rows.extents[s->col]), (Types){0}, false);
  Merge m = open_merge(s, run);
  gather_window(
      s, &m,
      index_add(b, for_index(loop), index_const(b, __builtin_ctzll((uint64_t)s->width) + 1)));
  close_merge(s, &m);

  m = open_merge(s, run);
  Value keys = load_row(s, s->gathered[KEYS], &m.point);
  store_sorted(s, sort_tiles(b, keys, load_row(s, s->gathered[POSITIONS], &m.point)), &m.point);
  close_merge(s, &m);
  build_yield(b, NO_VALUES);
  build_yield(b, VALUES(index_add(b, run, run)));
}

static void sort_one_window(const Sort *s, Value from, Value to, const Region *out) {
  Builder *b = s->b;
  Op grid;
  Point point = open_across(b, *out, (int64_t[]){1, 1, 1, 1, 1}, s->col, &grid);
  point.sizes[s->col] = s->rows.extents[s->col];
  Value all = op_result(sort_source(s, from, &point), POSITIONS);
  Values first = VALUES(all, index_const(b, 1), out->extents[s->col]);
  store_row(s, tile_op(b, "move", tile_of(all), first, (Attrs){0}), to, &point);
  build_after(b, grid);
}

void expand_argsort(Builder *b, const Target *target, Op op, const Region *out) {
  (void)target;
  Sort s = {b, region_of(b, source_of(op)), .col = out->shape.rank - 1, .width = SORT_NARROWEST};
  int64_t bound = s.rows.shape.dims[s.col];
  // The widest leaves no room to load the next, so it is used only where it spares the merging.
  int64_t widest = bound != DYNAMIC && bound <= SORT_WIDEST ? SORT_WIDEST : SORT_WIDEST / 2;
  while (s.width < widest && (bound == DYNAMIC || s.width < bound)) s.width = wider_sort(s.width);
  Value from = region_window(b, &s.rows), to = region_window(b, out),
        width = index_const(b, s.width);
  if (bound != DYNAMIC && bound <= s.width) return sort_one_window(&s, from, to, out);

  s.kept = index_mul(b, index_ceil_div(b, out->extents[s.col], width), width);
  for (int i = KEYS; i <= POSITIONS; i++) {
    Shape shape = s.rows.shape;
    if (i == POSITIONS) shape.elem = out->shape.elem;
    s.runs[i] = region_allocate(b, shape, s.rows.extents).buffer;
    s.gathered[i] = region_allocate(b, shape, s.rows.extents).buffer;
  }
  Op grid;
  Point point = open_windows(&s, &s.rows, &grid);
  store_sorted(&s, sort_source(&s, from, &point), &point);
  build_after(b, grid);
  merge_runs(&s);
  point = open_windows(&s, out, &grid);
  store_row(&s, load_row(&s, s.runs[POSITIONS], &point), to, &point);
  build_after(b, grid);
}
