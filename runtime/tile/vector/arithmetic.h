// Elementwise functions and reductions of f32.
#ifndef PTO_TILE_VECTOR_ARITHMETIC_H
#define PTO_TILE_VECTOR_ARITHMETIC_H

#include "tile/vector/simd.h"

enum { CHAINS = 4 }; // enough independent results to hide an operation's latency

#define EACH(count) UNROLL for (int j = 0; j < (count); j++)

// Within one unit in the last place, subnormal results included. SLEEF's takes twice as long,
// since a call a vector leaves the chain of multiply-adds exposed. Here `count` vectors keep step.
// `moderate` promises normal results, which spares some work and changes no bit.
INLINE void exponentials_of(Floats x[], int count, bool moderate) {
  static const float terms[] = {
      0x1.123bccp-7F, 0x1.555b98p-5F, 0x1.55548ep-3F, 0x1.fffff8p-2F, 1, 1};
  // Adding it leaves the nearest integer in the low bits, biased twice unless `moderate`.
  const float shifter = moderate ? 0x1.8p23F : 0x1.8p23F + 254;
  Floats shifted[CHAINS], p[CHAINS];
  EACH(moderate ? 0 : count) x[j] = lesser(splat(89), greater(splat(-104), x[j]));
  EACH(count) shifted[j] = multiply_add(x[j], splat(0x1.715476p0F), splat(shifter));
  EACH(count) { // x - n ln 2, in two parts
    Floats n = shifted[j] - shifter;
    x[j] = multiply_add(n, splat(-0x1.7f7d1cp-20F), multiply_add(n, splat(-0x1.62e4p-1F), x[j]));
    p[j] = splat(0x1.6850e4p-10F);
  }
  UNROLL for (int term = 0; term < 6; term++) {
    EACH(count) p[j] = in_turn(multiply_add(p[j], x[j], splat(terms[term])));
  }
  EACH(count) { // 2^n as two factors, if it may be no float itself
    Words whole = (Words)shifted[j] << 23, half = (Words)shifted[j] >> 1 << 23;
    x[j] = moderate ? (Floats)((Words)p[j] + whole) : p[j] * (Floats)half * (Floats)(whole - half);
  }
}

// `count` is at most CHAINS, or twice that.
INLINE void exponentials(Floats x[], int count) {
  Ints largest = (Ints)absolute(x[0]);
  EACH(count) largest = greater_integer(largest, (Ints)absolute(x[j]));
  if (any_lane(largest > (Ints)splat(86))) {
    UNROLL for (int i = 0; i < count; i += CHAINS)
        exponentials_of(x + i, count < CHAINS ? count : CHAINS, false);
  } else {
    UNROLL for (int i = 0; i < count; i += CHAINS)
        exponentials_of(x + i, count < CHAINS ? count : CHAINS, true);
  }
}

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
  case PTO_FN_SQRT: return square_root(a);
  case PTO_FN_RSQRT: return 1 / square_root(a);
  default: __builtin_unreachable();
  }
}

INLINE void map_row(PtoFunction f, float *dst, const float *a, bool splat_a, const float *b,
                    bool splat_b, int64_t count, const char *ahead) {
  Floats x = splat(*a), y = splat(*b);
  int64_t i = 0;
  for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
    Floats v[CHAINS];
    EACH(CHAINS) {
      v[j] = apply(f, splat_a ? x : load(a + i + j * LANES), splat_b ? y : load(b + i + j * LANES));
      if (pto_function_is_exponential(f) && j * LANES % 16 == 0)
        __builtin_prefetch(ahead + 4 * (i + j * LANES), 0, 2);
    }
    if (pto_function_is_exponential(f)) exponentials(v, CHAINS);
    EACH(CHAINS) store(dst + i + j * LANES, v[j]);
  }
  for (; i < count; i += LANES) {
    int64_t some = count - i < LANES ? count - i : LANES;
    Floats v = apply(f, splat_a ? x : load_some(a + i, some), splat_b ? y : load_some(b + i, some));
    if (pto_function_is_exponential(f)) exponentials(&v, 1);
    if (some == LANES) store(dst + i, v);
    else store_some(dst + i, v, some);
  }
}

INLINE void map_rows(PtoFunction f, PtoRows dst, PtoRows a, PtoRows b, int64_t rows, int64_t cols) {
  bool binary = !pto_function_is_unary(f);
  for (int64_t r = 0; r < rows; r++) {
    float *to = pto_row(dst, r), *x = pto_row(a, r), *y = pto_row(b, r);
    const char *ahead = dst.ahead ? dst.ahead + 4 * r * cols : (const char *)to;
    if (binary && a.splat) map_row(f, to, x, true, y, false, cols, ahead);
    else if (binary && b.splat) map_row(f, to, x, false, y, true, cols, ahead);
    else map_row(f, to, x, false, y, false, cols, ahead);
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
  case PTO_FN_##name: map_rows(PTO_FN_##name, *dst, *a, *b, rows, cols); return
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
      CASE(SQRT);
      CASE(RSQRT);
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

INLINE float fold_lanes(PtoFunction f, Floats all) {
  UNROLL for (int distance = LANES / 2; distance; distance /= 2) {
    Floats other;
    UNROLL for (int lane = 0; lane < LANES; lane++) other[lane] = all[lane ^ distance];
    all = apply(f, all, other);
  }
  return all[0];
}

INLINE float fold_row(PtoFunction f, float identity, const float *row, int64_t count) {
  Floats none = splat(identity), part[CHAINS] = {none, none, none, none};
  int64_t i = 0;
  for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
    EACH(CHAINS) part[j] = apply(f, load(row + i + j * LANES), part[j]);
  }
  Floats all = apply(f, apply(f, part[0], part[1]), apply(f, part[2], part[3]));
  for (; i + LANES <= count; i += LANES) all = apply(f, load(row + i), all);
  if (i < count)
    all = apply(f, choose(first_lanes(count - i), load_some(row + i, count - i), none), all);
  return fold_lanes(f, all);
}

INLINE void fold_rows(PtoFunction f, float identity, PtoRows dst, PtoRows src, int64_t rows,
                      int64_t cols) {
  for (int64_t r = 0; r < rows; r++)
    *(float *)pto_row(dst, r) = fold_row(f, identity, pto_row(src, r), cols);
}

static void fold(PtoFunction f, const PtoRows *dst, const PtoRows *src, int64_t rows,
                 int64_t cols) {
  bool real = src->element == PTO_F32;
  if (real && f == PTO_FN_ADD) fold_rows(PTO_FN_ADD, -0.0F, *dst, *src, rows, cols);
  else if (real && f == PTO_FN_MAX) fold_rows(PTO_FN_MAX, -INFINITY, *dst, *src, rows, cols);
  else if (real && f == PTO_FN_MIN) fold_rows(PTO_FN_MIN, INFINITY, *dst, *src, rows, cols);
  else pto_kernels_reference.fold(f, dst, src, rows, cols);
}

#endif
