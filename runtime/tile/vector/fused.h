// The loops of TFUSED. The running value is a few vectors, which stay in registers from step to
// step: enough of them that choosing the next step costs less than taking it.
#include "tile/vector/arithmetic.h"
#include "tile/vector/element.h"
#include "tile/vector/library.h"

enum { RUN = 8 }; // vectors
enum { CACHE_LINE_BYTES = 64 };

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
  int number; // the step's
} Run;

// An integer of any width is held as an i32.
INLINE Floats load_held(PtoElement element, const void *at) {
  return pto_is_integer(element) ? (Floats)load_integers(element, at) : load_as(element, at);
}

INLINE void store_held(PtoElement element, void *at, Floats v) {
  if (pto_is_integer(element)) store_integers(element, at, (Ints)v);
  else store_as(element, at, v);
}

INLINE Floats read_some(PtoElement element, const char *at, int64_t lanes) {
  if (lanes == LANES) return load_held(element, at);
  if (element == PTO_F32) return load_some((const float *)at, lanes);
  Floats v = load_bytes(at, lanes * size_of(element));
  return load_held(element, &v);
}

INLINE void write_some(PtoElement element, char *at, Floats v, int64_t lanes) {
  if (lanes == LANES) return store_held(element, at, v);
  if (element == PTO_F32) return store_some((float *)at, v, lanes);
  store_held(element, &v, v);
  store_bytes(at, v, lanes * size_of(element));
}

INLINE Floats read_one(PtoElement element, const char *at) {
  uint32_t bits = 0, copies = size_of(element) == 1   ? 0x01010101
                              : size_of(element) == 2 ? 0x10001
                                                      : 1;
  memcpy(&bits, at, (size_t)size_of(element));
  Floats all = splat_bits(bits * copies);
  return load_held(element, &all);
}

// The lanes past a row's end would send some functions down their slow paths.
INLINE Floats without_strays(Run run, Floats v) {
  return run.lanes < LANES ? choose(first_lanes(run.lanes), v, splat(v[0])) : v;
}

INLINE void fold_run(bool integers, PtoFunction f, Run run, Floats *total) {
  Floats part[RUN];
  EACH(run.vectors) part[j] = run.value[j];
  if (run.lanes < LANES)
    part[0] = choose(first_lanes(run.lanes), part[0], splat_bits(pto_fold_start(f, integers, 1)));
  // One test finds a NaN in either of two vectors, so the extremes themselves need none.
  bool is_extreme = !integers && (f == PTO_FN_MAX || f == PTO_FN_MIN);
  Ints spoilt = {0};
  EACH(is_extreme ? run.vectors / 2 : 0) spoilt |= is_nan(part[2 * j]) | is_nan(part[2 * j + 1]);
  UNROLL for (int half = run.vectors / 2; half; half /= 2) {
    EACH(half)
    part[j] = !is_extreme       ? apply_as(integers, f, part[j], part[j + half])
              : f == PTO_FN_MAX ? greater(part[j], part[j + half])
                                : lesser(part[j], part[j + half]);
  }
  *total = apply_as(integers, f, (Floats)((Ints)part[0] | spoilt), *total);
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
  case PTO_FUSED_NARROW: store_held(variant, &v, v); return load_held(variant, &v);
  case PTO_FUSED_TO_INTEGER: return (Floats)to_integer(v);
  case PTO_FUSED_FLOAT: return __builtin_convertvector((Ints)v, Floats);
  default: return v;
  }
}

INLINE void read_step(PtoFusedKind kind, int variant, Run run, const char *at, bool repeats) {
  PtoElement element = kind == PTO_FUSED_GET ? (PtoElement)variant : PTO_F32;
  Floats one = repeats ? read_one(element, at) : splat(0);
  EACH(run.vectors) {
    Floats x = repeats ? one : read_some(element, at + j * LANES * size_of(element), run.lanes);
    Floats v = run.value[j];
    if (kind == PTO_FUSED_LIBRARY || (kind == PTO_FUSED_REAL && variant == PTO_FN_FMOD))
      v = without_strays(run, v), x = without_strays(run, x);
    run.value[j] = kind == PTO_FUSED_LIBRARY ? call_library(run.number, v, x)
                                             : combine(kind, variant, v, x, run.row->passed + j);
  }
}

INLINE void write_step(PtoFusedKind kind, int variant, Run run, char *at) {
  if (kind == PTO_FUSED_FOLD || kind == PTO_FUSED_INTEGER_FOLD) {
    fold_run(kind == PTO_FUSED_INTEGER_FOLD, variant, run, run.row->totals + run.number);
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
  } else if (kind == PTO_FUSED_LIBRARY) {
    run.value[0] = without_strays(run, run.value[0]);
    call_on_each(run.number, run.value, run.vectors);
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

// Steps are made for long runs, short ones, and single vectors, which need not be full. Wide
// vectors have pairs too, so that 32 columns are still one run.
enum { LONG = RUN, SHORT = RUN / 2, PAIRED = 2, SINGLE = 1, CODES = PTO_DO_SPLAT + PTO_DO_PUT };
#if defined(X86) && LANES == 16
#define SIZES(X, ...)                                                                              \
  X(LONG, __VA_ARGS__) X(SHORT, __VA_ARGS__) X(PAIRED, __VA_ARGS__) X(SINGLE, __VA_ARGS__)
#else
#define SIZES(X, ...) X(LONG, __VA_ARGS__) X(SHORT, __VA_ARGS__) X(SINGLE, __VA_ARGS__)
#endif
#define DECLARE_TAKERS(size, ...) static Taker *const size##_takers[CODES];
SIZES(DECLARE_TAKERS, )

INLINE int64_t lanes_at(int vectors, const Row *row, int64_t col) {
  return vectors == SINGLE && row->end - col < LANES ? row->end - col : LANES;
}

// clang-format off
#define TAKER(size, id, work)                                                                      \
  static int64_t size##_##id(const PtoFusedStep *step, int64_t col, Row *row, VALUE(Floats)) {     \
    Floats v[] = {VALUE()};                                                                        \
    Run run = {size, lanes_at(size, row, col), v, row, step->number};                              \
    work;                                                                                          \
    JUMP size##_takers[step->code](step, col, row, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]); \
  }
#define TAKERS(id, work) SIZES(TAKER, id, work)
#define PLACE (step->at + col * step->col_stride)
#define READER(id, name, kind, variant)                                                            \
  TAKERS(id, read_step(PTO_FUSED_##kind, variant, run, PLACE, false); step++)                      \
  TAKERS(id##_SPLAT, read_step(PTO_FUSED_##kind, variant, run, step->at, true); step++)
#define WRITER(id, name, kind, variant)                                                            \
  TAKERS(id, write_step(PTO_FUSED_##kind, variant, run, PLACE); step++)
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
#if defined(X86) && LANES == 16
#define SIZED(id) PAIRED_##id
static Taker *const PAIRED_takers[CODES] = ENTRIES;
#undef SIZED
#endif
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

INLINE Floats fold_total(int code, Floats total) {
  switch (code) {
  case PTO_DO_ROW_SUM: return fold_lanes(false, PTO_FN_ADD, total);
  case PTO_DO_ROW_PROD: return fold_lanes(false, PTO_FN_MUL, total);
  case PTO_DO_ROW_MAX: return fold_lanes(false, PTO_FN_MAX, total);
  case PTO_DO_ROW_MIN: return fold_lanes(false, PTO_FN_MIN, total);
  case PTO_DO_ROW_ISUM: return fold_lanes(true, PTO_FN_ADD, total);
  case PTO_DO_ROW_IMAX: return fold_lanes(true, PTO_FN_MAX, total);
  default: return fold_lanes(true, PTO_FN_MIN, total);
  }
}

static void fused(const PtoFusedLoop *loop) {
  enum { WORTH_ALIGNING = 256 }; // columns
  int64_t cols = loop->cols;
  Row row;
  Floats starts[PTO_FUSED_MAX_FOLDS];
  row.steps = loop->steps;
  for (int i = 0; i < loop->fold_count; i++)
    row.totals[i] = starts[i] = splat_bits(pto_fused_fold_start(loop, i));
  // The order of a fold must not depend on where its row happens to lie.
  bool aligns = loop->stream && cols >= WORTH_ALIGNING && !loop->fold_count;
  for (int64_t r = 0; r < loop->rows; r++, pto_fused_next_row(loop)) {
    int64_t col = aligns ? (int64_t)(-(uintptr_t)loop->stream->at % CACHE_LINE_BYTES / 4) : 0;
    if (col) take_runs(SINGLE_takers, &row, 0, col);
#define TAKE(size, ...)                                                                            \
  if (cols - col >= (size == SINGLE ? 1 : size * LANES))                                           \
    col = take_runs(size##_takers, &row, col, cols);
    SIZES(TAKE, )
    for (int i = 0; i < loop->fold_count; i++) {
      Floats total = fold_total(loop->folds[i]->code, row.totals[i]);
      memcpy(loop->folds[i]->at, &total, sizeof(float));
      row.totals[i] = starts[i];
    }
  }
}
