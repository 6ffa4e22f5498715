// The functions of a vector that take more than an instruction or two.
#ifndef PTO_TILE_VECTOR_FUNCTIONS_H
#define PTO_TILE_VECTOR_FUNCTIONS_H

#include "tile/vector/simd.h"

enum { CHAINS = 4 }; // enough independent results to hide an operation's latency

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

// Within one unit in the last place. x is 2^n (1 + f), with 1 + f within a factor of sqrt(2) of 1.
// The polynomial is that of Moshier's Cephes library.
INLINE Floats logarithm(Floats x) {
  static const float terms[] = {-1.1514610310e-1F, 1.1676998740e-1F,  -1.2420140846e-1F,
                                1.4249322787e-1F,  -1.6668057665e-1F, 2.0000714765e-1F,
                                -2.4999993993e-1F, 3.3333331174e-1F,  -0.5F};
  const Words least = (Words)splat(0.70710678F);
  Ints subnormal = x < 0x1p-126F;
  Words bits = (Words)choose(subnormal, x * 0x1p23F, x) - least;
  Floats n = __builtin_convertvector(((Ints)bits >> 23) - (subnormal & 23), Floats);
  Floats f = (Floats)((bits & 0x7fffff) + least) - 1, p = splat(7.0376836292e-2F);
  EACH(9) p = multiply_add(p, f, splat(terms[j]));
  p = multiply_add(p, f * f, n * -2.12194440e-4F) + f;
  p = multiply_add(n, splat(0.693359375F), p);
  return choose(x > 0, choose(x < INFINITY, p, x), choose(x == 0, splat(-INFINITY), splat(NAN)));
}

// These two were fitted for the least greatest error, and take half of libmvec's time.

// Within 2 units in the last place. From 0.93 on, erfc(x) is exp(x p(x) - x).
INLINE void error_functions(Floats x[], int count) {
  static const float near[] = {0.00498597138F, -0.026761746F, 0.112816833F, -0.376124799F,
                               0.128379151F};
  static const float far[] = {0.00032662478F, -0.00365801807F, 0.0237950236F,
                              -0.106275208F,  -0.635128081F,   -0.128654227F};
  Floats size[CHAINS], tail[CHAINS];
  EACH(count) size[j] = lesser(splat(4), absolute(x[j])), tail[j] = splat(-1.1612522e-05F);
  UNROLL for (int term = 0; term < 6; term++) {
    EACH(count) tail[j] = in_turn(multiply_add(tail[j], size[j], splat(far[term])));
  }
  EACH(count) tail[j] = multiply_add(tail[j], size[j], -size[j]);
  exponentials_of(tail, count, true);
  EACH(count) {
    Floats square = x[j] * x[j], p = splat(-0.000595386955F);
    UNROLL for (int term = 0; term < 5; term++) p = multiply_add(p, square, splat(near[term]));
    x[j] = choose(size[j] > 0.93F, with_sign(1 - tail[j], x[j]), multiply_add(p, x[j], x[j]));
  }
}

// Within 5 units in the last place.
INLINE Floats hyperbolic_tangent(Floats x) {
  static const float above[] = {2.0534193e-05F, 0.0034912969F, 0.133775055F, 1};
  static const float below[] = {0.000327843125F, 0.0258609392F, 0.46710825F, 1};
  Floats size = lesser(splat(9.1F), absolute(x)), p = splat(1.32429925e-08F),
         q = splat(7.73251998e-07F);
  EACH(4)
  p = multiply_add(p, size * size, splat(above[j])),
  q = multiply_add(q, size * size, splat(below[j]));
  return with_sign(choose(size >= 9.1F, splat(1), lesser(splat(1), size * p / q)), x);
}

// Any mode but AWAY and ODD.
INLINE Floats whole_number(PtoRound mode, Floats v) {
#ifdef X86
#if LANES == 16
#define ROUNDED(how) _mm512_roundscale_ps(v, _MM_FROUND_TO_##how | _MM_FROUND_NO_EXC)
#else
#define ROUNDED(how) _mm256_round_ps(v, _MM_FROUND_TO_##how | _MM_FROUND_NO_EXC)
#endif
  return mode == PTO_ROUND_TRUNC   ? ROUNDED(ZERO)
         : mode == PTO_ROUND_FLOOR ? ROUNDED(NEG_INF)
         : mode == PTO_ROUND_CEIL  ? ROUNDED(POS_INF)
                                   : ROUNDED(NEAREST_INT);
#else // Adding 2^23 pushes the fraction out. Larger numbers have none.
  Ints sign = (Ints)v & INT32_MIN, one = (Ints)splat(1);
  Floats size = absolute(v), nearest = choose(size < 0x1p23F, size + 0x1p23F - 0x1p23F, size);
  if (mode == PTO_ROUND_TRUNC) nearest -= (Floats)((nearest > size) & one);
  nearest = (Floats)((Ints)nearest | sign);
  if (mode == PTO_ROUND_FLOOR) nearest -= (Floats)((nearest > v) & one);
  if (mode == PTO_ROUND_CEIL) nearest += (Floats)((nearest < v) & one);
  return (Floats)((Ints)nearest | sign);
#endif
}

// Toward zero, saturating. NaN gives 0.
INLINE Ints to_integer(Floats v) {
  Ints fits = absolute(v) < 0x1p31F;
  Ints limit = ((v > 0) & INT32_MAX) | ((v < 0) & INT32_MIN);
  return pick(fits, __builtin_convertvector((Floats)((Ints)v & fits), Ints), limit);
}

__attribute__((noinline)) static Floats remainder_by_lanes(Floats a, Floats b) {
  for (int lane = 0; lane < LANES; lane++) a[lane] = fmodf(a[lane], b[lane]);
  return a;
}

// Exact, as fmodf is. A fused multiply-add takes off a multiple that is at most one too large.
INLINE Floats real_remainder(Floats a, Floats b) {
#ifdef X86
  Floats x = absolute(a), y = absolute(b), quotient = x / y;
  if (!any_lane(~((quotient < 0x1p23F) & (y < INFINITY)))) {
    Floats rest = multiply_add(-whole_number(PTO_ROUND_EVEN, quotient), y, x);
    return with_sign(choose(rest < 0, rest + y, rest), a);
  }
#endif
  return remainder_by_lanes(a, b);
}

// A quotient in f64 never rounds to the next integer.
INLINE Words integer_remainder(Ints a, Ints b) {
  typedef double Doubles __attribute__((vector_size(8 * LANES)));
  Ints divisor = pick((b == 0) | (b == -1), (Ints){0} + 1, b);
  Doubles quotient =
      __builtin_convertvector(a, Doubles) / __builtin_convertvector(divisor, Doubles);
  Words multiple = (Words) __builtin_convertvector(quotient, Ints) * (Words)divisor;
  return (Words)a - (multiple & (Words)(b != 0));
}

#endif
