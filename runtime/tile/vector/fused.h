// The loops of TFUSED. The running value is a few vectors, which stay in registers from step to
// step: enough of them that choosing the next step costs less than taking it.
#include "tile/vector/arithmetic.h"
#include "tile/vector/element.h"

enum { RUN = LANES == 16 ? 4 : 8 }; // vectors
enum { CACHE_LINE_BYTES = 64 };

INLINE Words apply_to_integers(PtoFunction f, Words a, Words b) {
  switch (f) {
  case PTO_FN_ADD: return a + b;
  case PTO_FN_SUB: return a - b;
  case PTO_FN_MUL: return a * b;
  case PTO_FN_MAX: return (Words)greater_integer((Ints)a, (Ints)b);
  case PTO_FN_MIN: return (Words)pick((Ints)a < (Ints)b, (Ints)a, (Ints)b);
  case PTO_FN_AND: return a & b;
  case PTO_FN_OR: return a | b;
  case PTO_FN_XOR: return a ^ b;
  case PTO_FN_SHL: return a << (b & 31) & (Words)(b < 32);
  case PTO_FN_SHR: return (Words)((Ints)a >> (((Ints)b | (b > 31)) & 31));
  case PTO_FN_NEG: return -a;
  default: __builtin_unreachable();
  }
}

#define HOLDS(how, a, b)                                                                           \
  ((how) == PTO_EQUAL     ? (a) == (b)                                                             \
   : (how) == PTO_UNEQUAL ? (a) != (b)                                                             \
   : (how) == PTO_LESS    ? (a) < (b)                                                              \
   : (how) == PTO_AT_MOST ? (a) <= (b)                                                             \
   : (how) == PTO_GREATER ? (a) > (b)                                                              \
                          : (a) >= (b))

// Adding 2^23 pushes the fraction out. Larger numbers have none.
INLINE Floats whole_number(PtoRound mode, Floats v) {
  Ints sign = (Ints)v & INT32_MIN, one = (Ints)splat(1);
  Floats size = absolute(v), nearest = choose(size < 0x1p23F, size + 0x1p23F - 0x1p23F, size);
  if (mode == PTO_ROUND_TRUNC) nearest -= (Floats)((nearest > size) & one);
  nearest = (Floats)((Ints)nearest | sign);
  if (mode == PTO_ROUND_FLOOR) nearest -= (Floats)((nearest > v) & one);
  if (mode == PTO_ROUND_CEIL) nearest += (Floats)((nearest < v) & one);
  return (Floats)((Ints)nearest | sign);
}

// What the steps share while they work on one row.
typedef struct {
  const PtoFusedStep *steps;
  int64_t end;
  Floats totals[PTO_FUSED_MAX_FOLDS];
  Ints passed[RUN];
} Row;

// The columns that go through the steps together.
typedef struct {
  int vectors;
  int64_t lanes; // of the only vector, if that is not full; otherwise LANES
  Floats *value;
  Row *row;
} Run;

INLINE Floats read_some(PtoElement element, const char *at, int64_t lanes) {
  if (lanes == LANES) return load_as(element, at);
  if (element == PTO_F32) return load_some((const float *)at, lanes);
  Floats v = {0};
  memcpy(&v, at, (size_t)(2 * lanes));
  return load_as(element, &v);
}

INLINE void write_some(PtoElement element, char *at, Floats v, int64_t lanes) {
  if (lanes == LANES) return store_as(element, at, v);
  if (element == PTO_F32) return store_some((float *)at, v, lanes);
  store_as(element, &v, v);
  memcpy(at, &v, (size_t)(2 * lanes));
}

INLINE Floats read_one(PtoElement element, const char *at) {
  uint32_t bits = 0;
  memcpy(&bits, at, (size_t)size_of(element));
  if (element == PTO_F32) return (Floats)((Words){0} + bits);
  Shorts all = (Shorts){0} + (uint16_t)bits;
  return load_as(element, &all);
}

INLINE void fold_run(PtoFunction f, Run run, Floats *total) {
  Floats part[RUN];
  EACH(run.vectors) part[j] = run.value[j];
  if (run.lanes < LANES)
    part[0] = choose(first_lanes(run.lanes), part[0], splat(pto_fold_start(f, 1)));
  // One test finds a NaN in either of two vectors, so the extremes themselves need none.
  bool is_extreme = f == PTO_FN_MAX || f == PTO_FN_MIN;
  Ints spoilt = {0};
  EACH(is_extreme ? run.vectors / 2 : 0) spoilt |= is_nan(part[2 * j]) | is_nan(part[2 * j + 1]);
  UNROLL for (int half = run.vectors / 2; half; half /= 2) {
    EACH(half)
    part[j] = f == PTO_FN_MAX   ? greater(part[j], part[j + half])
              : f == PTO_FN_MIN ? lesser(part[j], part[j + half])
                                : apply(f, part[j], part[j + half]);
  }
  *total = apply(f, (Floats)((Ints)part[0] | spoilt), *total);
}

// Steps that take one vector of the value, and one of their operand, at a time.
INLINE Floats combine(PtoFusedKind kind, int variant, Floats v, Floats x, Ints *passed) {
  switch (kind) {
  case PTO_FUSED_GET: return x;
  case PTO_FUSED_REAL: return apply(variant, v, x);
  case PTO_FUSED_REVERSED: return apply(variant, x, v);
  case PTO_FUSED_INTEGER: return (Floats)apply_to_integers(variant, (Words)v, (Words)x);
  case PTO_FUSED_REAL_TEST: *passed = HOLDS(variant, v, x); return v;
  case PTO_FUSED_INTEGER_TEST: *passed = HOLDS(variant, (Ints)v, (Ints)x); return v;
  case PTO_FUSED_ELSE: return choose(*passed, v, x);
  case PTO_FUSED_WHOLE: return whole_number(variant, v);
  case PTO_FUSED_NARROW: store_as(variant, &v, v); return load_as(variant, &v);
  case PTO_FUSED_FLOAT: return __builtin_convertvector((Ints)v, Floats);
  default: return v;
  }
}

INLINE void read_step(PtoFusedKind kind, int variant, Run run, const char *at, bool repeats) {
  PtoElement element = kind == PTO_FUSED_GET ? (PtoElement)variant : PTO_F32;
  Floats one = repeats ? read_one(element, at) : splat(0);
  EACH(run.vectors) {
    Floats x = repeats ? one : read_some(element, at + j * LANES * size_of(element), run.lanes);
    run.value[j] = combine(kind, variant, run.value[j], x, run.row->passed + j);
  }
}

INLINE void write_step(PtoFusedKind kind, int variant, Run run, char *at, int fold) {
  if (kind == PTO_FUSED_FOLD) {
    fold_run(variant, run, run.row->totals + fold);
  } else if (kind == PTO_FUSED_STREAM && run.vectors > 1 && (uintptr_t)at % CACHE_LINE_BYTES == 0) {
    EACH(run.vectors) store_around_cache(at + j * sizeof(Floats), run.value[j]);
  } else {
    int64_t lanes = kind == PTO_FUSED_KEEP ? LANES : run.lanes;
    EACH(run.vectors) write_some(variant, at + j * LANES * size_of(variant), run.value[j], lanes);
  }
}

INLINE void other_step(PtoFusedKind kind, int variant, Run run, const char *at) {
  if (kind == PTO_FUSED_PREFETCH) {
    EACH(run.vectors * LANES / 16) __builtin_prefetch(at + j * CACHE_LINE_BYTES, 0, 2);
  } else if (kind == PTO_FUSED_REAL && variant == PTO_FN_EXP) {
    exponentials(run.value, run.vectors);
  } else {
    EACH(run.vectors) run.value[j] = combine(kind, variant, run.value[j], run.value[j], NULL);
  }
}

// A step is a function that ends by jumping to the next one's, with the value as its arguments.
// Unlike a loop around a switch, that keeps it in registers whatever the compiler thinks of them.
#if __has_attribute(musttail) && (defined(X86) || LANES == 4)
#define JUMP __attribute__((musttail)) return
#else
#define JUMP return
#endif
#define VALUE(T) T v0, T v1, T v2, T v3, T v4, T v5, T v6, T v7
typedef int64_t Taker(const PtoFusedStep *step, int64_t col, Row *row, VALUE(Floats));

// Steps are made for long runs, short ones, and single vectors, which need not be full.
enum { LONG = RUN, SHORT = RUN / 2, SINGLE = 1, CODES = PTO_DO_SPLAT + PTO_DO_PUT };
static Taker *const LONG_takers[CODES], *const SHORT_takers[CODES], *const SINGLE_takers[CODES];

INLINE int64_t lanes_at(int vectors, const Row *row, int64_t col) {
  return vectors == SINGLE && row->end - col < LANES ? row->end - col : LANES;
}

// clang-format off
#define TAKER(size, id, work)                                                                      \
  static int64_t size##_##id(const PtoFusedStep *step, int64_t col, Row *row, VALUE(Floats)) {     \
    Floats v[] = {VALUE()};                                                                        \
    Run run = {size, lanes_at(size, row, col), v, row};                                            \
    work;                                                                                          \
    JUMP size##_takers[step->code](step, col, row, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]); \
  }
#define TAKERS(id, work) TAKER(LONG, id, work) TAKER(SHORT, id, work) TAKER(SINGLE, id, work)
#define PLACE (step->at + col * step->col_stride)
#define READER(id, name, kind, variant)                                                            \
  TAKERS(id, read_step(PTO_FUSED_##kind, variant, run, PLACE, false); step++)                      \
  TAKERS(id##_SPLAT, read_step(PTO_FUSED_##kind, variant, run, step->at, true); step++)
#define WRITER(id, name, kind, variant)                                                            \
  TAKERS(id, write_step(PTO_FUSED_##kind, variant, run, PLACE, step->fold); step++)
#define OTHER(id, name, kind, variant)                                                             \
  TAKERS(id, other_step(PTO_FUSED_##kind, variant, run, PLACE); step++)
PTO_FUSED_READERS(READER)
PTO_FUSED_WRITERS(WRITER)
PTO_FUSED_OTHERS(OTHER)
TAKERS(END, col += run.vectors * run.lanes; step = row->steps;
       if (col + (run.vectors == SINGLE ? 1 : run.vectors * LANES) > row->end) return col)

#define ENTRY(id, ...) [PTO_DO_##id] = SIZED(id),
#define SPLAT_ENTRY(id, ...) [PTO_DO_##id + PTO_DO_SPLAT] = SIZED(id##_SPLAT),
#define ENTRIES {PTO_FUSED_STEPS(ENTRY) PTO_FUSED_READERS(SPLAT_ENTRY) ENTRY(END, )}
#define SIZED(id) LONG_##id
static Taker *const LONG_takers[CODES] = ENTRIES;
#undef SIZED
#define SIZED(id) SHORT_##id
static Taker *const SHORT_takers[CODES] = ENTRIES;
#undef SIZED
#define SIZED(id) SINGLE_##id
static Taker *const SINGLE_takers[CODES] = ENTRIES;
// clang-format on

// Takes the columns from `col` through the steps while a run fits before `end`, as the first must.
// Gives the first column that is left.
INLINE int64_t take_runs(Taker *const *takers, Row *row, int64_t col, int64_t end) {
  Floats none = {0};
  row->end = end;
  return takers[row->steps->code](row->steps, col, row, none, none, none, none, none, none, none,
                                  none);
}

static float fold_total(int code, Floats total) {
  switch (code) {
  case PTO_DO_ROW_SUM: return fold_lanes(PTO_FN_ADD, total);
  case PTO_DO_ROW_PROD: return fold_lanes(PTO_FN_MUL, total);
  case PTO_DO_ROW_MAX: return fold_lanes(PTO_FN_MAX, total);
  default: return fold_lanes(PTO_FN_MIN, total);
  }
}

static void fused(const PtoFusedLoop *loop) {
  enum { WORTH_ALIGNING = 256 }; // columns
  int64_t cols = loop->cols;
  Row row;
  Floats starts[PTO_FUSED_MAX_FOLDS];
  row.steps = loop->steps;
  for (int i = 0; i < loop->fold_count; i++)
    row.totals[i] = starts[i] =
        splat(pto_fold_start(pto_fused_rows[loop->folds[i]->code].variant, cols));
  // The order of a fold must not depend on where its row happens to lie.
  bool aligns = loop->stream && cols >= WORTH_ALIGNING && !loop->fold_count;
  for (int64_t r = 0; r < loop->rows; r++, pto_fused_next_row(loop)) {
    int64_t col = aligns ? (int64_t)(-(uintptr_t)loop->stream->at % CACHE_LINE_BYTES / 4) : 0;
    if (col) take_runs(SINGLE_takers, &row, 0, col);
    if (cols - col >= LONG * LANES) col = take_runs(LONG_takers, &row, col, cols);
    if (cols - col >= SHORT * LANES) col = take_runs(SHORT_takers, &row, col, cols);
    if (col < cols) take_runs(SINGLE_takers, &row, col, cols);
    for (int i = 0; i < loop->fold_count; i++) {
      *(float *)loop->folds[i]->at = fold_total(loop->folds[i]->code, row.totals[i]);
      row.totals[i] = starts[i];
    }
  }
}
