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
  case PTO_FN_MAX: return (Words)pick((Ints)a < (Ints)b, (Ints)b, (Ints)a);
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

// The columns that go through the steps together.
typedef struct {
  int vectors;
  int64_t lanes; // of the only vector, if that is not full; otherwise LANES
  Floats *value, *totals;
  volatile Ints *passed; // volatile, so that it takes no registers from the value
} Run;

INLINE Floats read_some(PtoElement element, const char *at, int64_t lanes) {
  if (lanes == LANES) return load_as(element, at);
  if (element == PTO_AS_F32) return load_some((const float *)at, lanes);
  Floats v = {0};
  memcpy(&v, at, (size_t)(2 * lanes));
  return load_as(element, &v);
}

INLINE void write_some(PtoElement element, char *at, Floats v, int64_t lanes) {
  if (lanes == LANES) return store_as(element, at, v);
  if (element == PTO_AS_F32) return store_some((float *)at, v, lanes);
  store_as(element, &v, v);
  memcpy(at, &v, (size_t)(2 * lanes));
}

INLINE Floats read_one(PtoElement element, const char *at) {
  uint32_t bits = 0;
  memcpy(&bits, at, (size_t)size_of(element));
  if (element == PTO_AS_F32) return (Floats)((Words){0} + bits);
  Shorts all = (Shorts){0} + (uint16_t)bits;
  return load_as(element, &all);
}

INLINE void fold_run(PtoFunction f, Run run, Floats *total) {
  Floats part[RUN];
  EACH(run.vectors) part[j] = run.value[j];
  if (run.lanes < LANES)
    part[0] = choose(first_lanes(run.lanes), part[0], splat(pto_fold_start(f, 1)));
  UNROLL for (int half = run.vectors / 2; half; half /= 2) {
    EACH(half) part[j] = apply(f, part[j], part[j + half]);
  }
  *total = apply(f, part[0], *total);
}

// Steps that take one vector of the value, and one of their operand, at a time.
INLINE Floats combine(PtoFusedKind kind, int variant, Floats v, Floats x, volatile Ints *passed) {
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
  PtoElement element = kind == PTO_FUSED_GET ? (PtoElement)variant : PTO_AS_F32;
  Floats one = repeats ? read_one(element, at) : splat(0);
  EACH(run.vectors) {
    Floats x = repeats ? one : read_some(element, at + j * LANES * size_of(element), run.lanes);
    run.value[j] = combine(kind, variant, run.value[j], x, run.passed + j);
  }
}

INLINE void write_step(PtoFusedKind kind, int variant, Run run, char *at, int fold) {
  if (kind == PTO_FUSED_FOLD) {
    fold_run(variant, run, run.totals + fold);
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
    exponentials(run.value, run.vectors < CHAINS ? run.vectors : CHAINS);
    if (run.vectors > CHAINS) exponentials(run.value + CHAINS, CHAINS);
  } else {
    EACH(run.vectors) run.value[j] = combine(kind, variant, run.value[j], run.value[j], NULL);
  }
}

// Takes the columns of a row from `col` through the steps, in runs, while a run fits before `end`.
// Gives the first column that is left.
INLINE int64_t take_runs(const PtoFusedStep *steps, int64_t row, int64_t col, int64_t end,
                         int vectors, Floats *totals) {
  Floats value[RUN] = {0};
  volatile Ints passed[RUN];
  Run run = {vectors, LANES, value, totals, passed};
  if (vectors == 1 ? col >= end : col + vectors * LANES > end) return col;
  for (const PtoFusedStep *next = steps;;) {
    const PtoFusedStep *step = next++;
    char *at = step->at + row * step->row_stride + col * step->col_stride;
    if (vectors == 1) run.lanes = end - col < LANES ? end - col : LANES;
    switch (step->code) {
#define READER(id, name, kind, variant)                                                            \
  case PTO_DO_##id: read_step(PTO_FUSED_##kind, variant, run, at, false); break;                   \
  case PTO_DO_##id + PTO_DO_SPLAT: read_step(PTO_FUSED_##kind, variant, run, at, true); break;
#define WRITER(id, name, kind, variant)                                                            \
  case PTO_DO_##id: write_step(PTO_FUSED_##kind, variant, run, at, step->fold); break;
#define OTHER(id, name, kind, variant)                                                             \
  case PTO_DO_##id: other_step(PTO_FUSED_##kind, variant, run, at); break;
      PTO_FUSED_READERS(READER)
      PTO_FUSED_WRITERS(WRITER)
      PTO_FUSED_OTHERS(OTHER)
#undef READER
#undef WRITER
#undef OTHER
    case PTO_DO_END:
      col += vectors * run.lanes, next = steps;
      if (vectors == 1 ? col >= end : col + vectors * LANES > end) return col;
      break;
    default: __builtin_unreachable();
    }
  }
}

#define TAKE_RUNS(name, vectors)                                                                   \
  __attribute__((noinline)) static int64_t name(const PtoFusedStep *steps, int64_t row,            \
                                                int64_t col, int64_t end, Floats *totals) {        \
    return take_runs(steps, row, col, end, vectors, totals);                                       \
  }
TAKE_RUNS(take_long_runs, RUN)
TAKE_RUNS(take_short_runs, RUN / 2)
TAKE_RUNS(take_vectors, 1)
#undef TAKE_RUNS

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
  const PtoFusedStep *steps = loop->steps, *stream = loop->stream;
  int64_t cols = loop->cols;
  Floats starts[PTO_FUSED_MAX_FOLDS], totals[PTO_FUSED_MAX_FOLDS];
  for (int i = 0; i < loop->fold_count; i++)
    totals[i] = starts[i] =
        splat(pto_fold_start(pto_fused_rows[loop->folds[i]->code].variant, cols));
  // The order of a fold must not depend on where its row happens to lie.
  bool aligns = stream && cols >= WORTH_ALIGNING && !loop->fold_count;
  for (int64_t row = 0; row < loop->rows; row++) {
    int64_t col = 0;
    if (aligns) {
      uintptr_t start = (uintptr_t)(stream->at + row * stream->row_stride);
      col = take_vectors(steps, row, 0, (int64_t)(-start % CACHE_LINE_BYTES / 4), totals);
    }
    if (cols - col >= RUN * LANES) col = take_long_runs(steps, row, col, cols, totals);
    if (cols - col >= RUN / 2 * LANES) col = take_short_runs(steps, row, col, cols, totals);
    if (col < cols) take_vectors(steps, row, col, cols, totals);
    for (int i = 0; i < loop->fold_count; i++) {
      const PtoFusedStep *fold = loop->folds[i];
      *(float *)(fold->at + row * fold->row_stride) = fold_total(fold->code, totals[i]);
      totals[i] = starts[i];
    }
  }
}
