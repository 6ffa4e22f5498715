// Elementwise functions and reductions of f32 and i32.
#ifndef PTO_TILE_VECTOR_ARITHMETIC_H
#define PTO_TILE_VECTOR_ARITHMETIC_H

#include "tile/vector/functions.h"

// All of a function but its exponential.
INLINE Floats apply(PtoFunction f, Floats a, Floats b) {
  switch (f) {
  case PTO_FN_ADD: return a + b;
  case PTO_FN_EXPDIF:
  case PTO_FN_SUB: return a - b;
  case PTO_FN_MUL: return a * b;
  case PTO_FN_DIV: return a / b;
  case PTO_FN_MAX: return (Floats)((Ints)greater(a, b) | is_nan(a));
  case PTO_FN_MIN: return (Floats)((Ints)lesser(a, b) | is_nan(a));
  case PTO_FN_NEG: return -a;
  case PTO_FN_ABS: return absolute(a);
  case PTO_FN_RELU: return greater(splat(0), a);
  case PTO_FN_RECIP: return 1 / a;
  case PTO_FN_LEAK: return choose(a > 0, a, a * b);
  case PTO_FN_EXP: return a;
  case PTO_FN_LOG: return logarithm(a);
  case PTO_FN_FMOD: return real_remainder(a, b);
  case PTO_FN_SQRT: return square_root(a);
  case PTO_FN_RSQRT: return 1 / square_root(a);
  default: __builtin_unreachable();
  }
}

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
  case PTO_FN_FMOD: return integer_remainder((Ints)a, (Ints)b);
  case PTO_FN_NOT: return ~a;
  case PTO_FN_NEG: return -a;
  default: __builtin_unreachable();
  }
}

INLINE Floats apply_as(bool integers, PtoFunction f, Floats a, Floats b) {
  return integers ? (Floats)apply_to_integers(f, (Words)a, (Words)b) : apply(f, a, b);
}

INLINE void map_row(bool integers, PtoFunction f, float *dst, const float *a, bool splat_a,
                    const float *b, bool splat_b, int64_t count, const char *ahead) {
  Floats x = load_repeated(a), y = load_repeated(b);
  int64_t i = 0;
  for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
    Floats v[CHAINS];
    EACH(CHAINS) {
      v[j] = apply_as(integers, f, splat_a ? x : load(a + i + j * LANES),
                      splat_b ? y : load(b + i + j * LANES));
      if (pto_function_is_exponential(f) && j * LANES % 16 == 0)
        __builtin_prefetch(ahead + 4 * (i + j * LANES), 0, 2);
    }
    if (pto_function_is_exponential(f)) exponentials(v, CHAINS);
    EACH(CHAINS) store(dst + i + j * LANES, v[j]);
  }
  for (; i < count; i += LANES) {
    int64_t some = count - i < LANES ? count - i : LANES;
    Floats v = apply_as(integers, f, splat_a ? x : load_some(a + i, some),
                        splat_b ? y : load_some(b + i, some));
    if (pto_function_is_exponential(f)) exponentials(&v, 1);
    if (some == LANES) store(dst + i, v);
    else store_some(dst + i, v, some);
  }
}

INLINE void map_rows(bool integers, PtoFunction f, PtoRows dst, PtoRows a, PtoRows b, int64_t rows,
                     int64_t cols) {
  bool binary = !pto_function_is_unary(f);
  for (int64_t r = 0; r < rows; r++) {
    float *to = pto_row(dst, r), *x = pto_row(a, r), *y = pto_row(b, r);
    const char *ahead = dst.ahead ? dst.ahead + 4 * r * cols : (const char *)to;
    if (binary && a.splat) map_row(integers, f, to, x, true, y, false, cols, ahead);
    else if (binary && b.splat) map_row(integers, f, to, x, false, y, true, cols, ahead);
    else map_row(integers, f, to, x, false, y, false, cols, ahead);
  }
}

// Left to the compiler's vectoriser.
INLINE void map_integers(PtoFunction f, PtoRows dst, PtoRows a, PtoRows b, int64_t rows,
                         int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    int64_t *to = pto_row(dst, r), *x = pto_row(a, r), *y = pto_row(b, r), first = *y;
    for (int64_t c = 0; c < cols; c++)
      to[c] = pto_function_integer(f, x[c], b.splat ? first : y[c], false);
  }
}

static void map(PtoFunction f, const PtoRows *dst, const PtoRows *a, const PtoRows *b, int64_t rows,
                int64_t cols) {
  if (dst->element == PTO_F32 && !(a->splat && b->splat)) {
    switch (f) {
#define CASE(name)                                                                                 \
  case PTO_FN_##name: map_rows(false, PTO_FN_##name, *dst, *a, *b, rows, cols); return
      CASE(ADD);
      CASE(SUB);
      CASE(MUL);
      CASE(DIV);
      CASE(MAX);
      CASE(MIN);
      CASE(NEG);
      CASE(ABS);
      CASE(RELU);
      CASE(RECIP);
      CASE(LEAK);
      CASE(EXPDIF);
      CASE(EXP);
      CASE(LOG);
      CASE(SQRT);
      CASE(RSQRT);
#undef CASE
    default: break;
    }
  } else if (dst->element == PTO_I32 && !(a->splat && b->splat)) {
    switch (f) {
#define CASE(name)                                                                                 \
  case PTO_FN_##name: map_rows(true, PTO_FN_##name, *dst, *a, *b, rows, cols); return
      CASE(ADD);
      CASE(SUB);
      CASE(MUL);
      CASE(MAX);
      CASE(MIN);
      CASE(AND);
      CASE(OR);
      CASE(XOR);
      CASE(SHL);
      CASE(SHR);
      CASE(NOT);
      CASE(NEG);
#undef CASE
    default: break;
    }
  } else if (dst->element == PTO_I64 && !a->splat) {
    switch (f) {
#define CASE(name)                                                                                 \
  case PTO_FN_##name: map_integers(PTO_FN_##name, *dst, *a, *b, rows, cols); return
      CASE(ADD);
      CASE(SUB);
      CASE(MUL);
      CASE(MAX);
      CASE(MIN);
      CASE(AND);
#undef CASE
    default: break;
    }
  }
  pto_kernels_reference.map(f, dst, a, b, rows, cols);
}

// Into the first lane.
INLINE Floats fold_lanes(bool integers, PtoFunction f, Floats all) {
  UNROLL for (int distance = LANES / 2; distance; distance /= 2) {
    Words other;
    UNROLL for (int lane = 0; lane < LANES; lane++) other[lane] = ((Words)all)[lane ^ distance];
    all = apply_as(integers, f, all, (Floats)other);
  }
  return all;
}

INLINE Floats fold_row(bool integers, PtoFunction f, const float *row, int64_t count) {
#define JOIN(a, b) apply_as(integers, f, a, b)
  Floats none = splat_bits(pto_fold_start(f, integers, 1)), part[CHAINS] = {none, none, none, none};
  int64_t i = 0;
  for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
    EACH(CHAINS) part[j] = JOIN(load(row + i + j * LANES), part[j]);
  }
  Floats all = JOIN(JOIN(part[0], part[1]), JOIN(part[2], part[3]));
  for (; i + LANES <= count; i += LANES) all = JOIN(load(row + i), all);
  if (i < count)
    all = JOIN(choose(first_lanes(count - i), load_some(row + i, count - i), none), all);
  return fold_lanes(integers, f, all);
#undef JOIN
}

INLINE void fold_rows(bool integers, PtoFunction f, PtoRows dst, PtoRows src, int64_t rows,
                      int64_t cols) {
  for (int64_t r = 0; r < rows; r++) {
    Floats total = fold_row(integers, f, pto_row(src, r), cols);
    memcpy(pto_row(dst, r), &total, sizeof(float));
  }
}

static void fold(PtoFunction f, const PtoRows *dst, const PtoRows *src, int64_t rows,
                 int64_t cols) {
#define CASE(ELEMENT, name)                                                                        \
  if (src->element == PTO_##ELEMENT && f == PTO_FN_##name)                                         \
  return fold_rows(PTO_##ELEMENT == PTO_I32, PTO_FN_##name, *dst, *src, rows, cols)
  CASE(F32, ADD);
  CASE(F32, MAX);
  CASE(F32, MIN);
  CASE(I32, ADD);
  CASE(I32, MUL);
  CASE(I32, MAX);
  CASE(I32, MIN);
#undef CASE
  pto_kernels_reference.fold(f, dst, src, rows, cols);
}

#endif
