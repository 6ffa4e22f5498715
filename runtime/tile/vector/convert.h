// Copies and conversions.
#include "tile/vector/element.h"

INLINE void copy_rows(PtoRows dst, PtoRows src, int64_t rows, size_t bytes) {
  for (int64_t r = 0; r < rows; r++) memmove(pto_row(dst, r), pto_row(src, r), bytes);
}

static void copy(const PtoRows *dst, const PtoRows *src, int64_t rows, size_t bytes) {
  // The width of a column, a box or a panel is worth a loop of its own.
  if (bytes == 4) copy_rows(*dst, *src, rows, 4);
  else if (bytes == 32) copy_rows(*dst, *src, rows, 32);
  else if (bytes == 64) copy_rows(*dst, *src, rows, 64);
  else copy_rows(*dst, *src, rows, bytes);
}

static void stream(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t bytes) {
  enum { LINE = 64 }; // only whole cache lines go around the cache
  for (int64_t r = 0; r < rows; r++) {
    char *out = pto_row(*dst, r), *in = pto_row(*src, r);
    int64_t i = (int64_t)(-(uintptr_t)out % LINE);
    if (i > bytes) i = bytes;
    memcpy(out, in, (size_t)i);
    for (; i + LINE <= bytes; i += LINE) {
      UNROLL for (int j = 0; j < LINE; j += 4 * LANES)
          store_around_cache(out + i + j, load(in + i + j));
    }
    memcpy(out + i, in + i, (size_t)(bytes - i));
  }
}

static void spread(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols) {
  int bits = pto_bits(src->element);
  int64_t bytes = cols * bits / 8;
  if (bits > 32) return pto_kernels_reference.spread(dst, src, rows, cols);
  uint32_t copies = bits == 8 ? 0x01010101 : bits == 16 ? 0x00010001 : 1;
  for (int64_t r = 0; r < rows; r++) {
    Words v = (Words){0} + (uint32_t)pto_bits_load(src->element, pto_row(*src, r), 0) * copies;
    char *out = pto_row(*dst, r);
    int64_t i = 0;
    for (; i + 4 * LANES <= bytes; i += 4 * LANES) store(out + i, (Floats)v);
    if (i < bytes) memcpy(out + i, &v, (size_t)(bytes - i));
  }
}

// For numbers below 2^31 in size, and any mode but ODD.
INLINE Floats round_to_integer(Floats v, PtoRound mode) {
  Floats whole = __builtin_convertvector(__builtin_convertvector(v, Ints), Floats);
  Floats rest = absolute(v - whole), outwards = (Floats)(((Ints)v & INT32_MIN) | (Ints)splat(1));
  Ints odd = (__builtin_convertvector(v, Ints) & 1) != 0, moves;
  switch (mode) {
  case PTO_ROUND_TRUNC: return whole;
  case PTO_ROUND_FLOOR: moves = v < whole; break;
  case PTO_ROUND_CEIL: moves = v > whole; break;
  case PTO_ROUND_AWAY: moves = rest >= 0.5F; break;
  default: moves = (rest > 0.5F) | ((rest == 0.5F) & odd); break;
  }
  return whole + (Floats)(moves & (Ints)outwards);
}

// Makes `v` what store_as should see. False if it has a lane that is left to the reference.
INLINE bool prepare(PtoElement to, PtoCast cast, Floats *v) {
  if (to == PTO_F16 || to == PTO_BF16) {
    // Setting the lowest bit moves a tie outwards and changes no other result.
    if (cast.round == PTO_ROUND_AWAY) *v = (Floats)((Ints)*v | ((absolute(*v) < INFINITY) & 1));
  } else if (to != PTO_F32) {
    if (merge_lanes(~(absolute(*v) < 0x1p31F))) return false;
    *v = round_to_integer(*v, cast.round);
    float high = to == PTO_U8 ? 255 : to == PTO_I8 ? 127 : 32767;
    if (cast.saturate && to != PTO_I32)
      *v = lesser(greater(*v, splat(to == PTO_U8 ? 0 : -high - 1)), splat(high));
  }
  return true;
}

static void convert_plainly(PtoElement to, PtoElement from, char *out, char *in, int64_t count,
                            PtoCast cast) {
  pto_kernels_reference.convert(&(PtoRows){.data = out, .element = to},
                                &(PtoRows){.data = in, .element = from}, 1, count, cast);
}

INLINE void convert_rows(PtoElement to, PtoElement from, PtoRows dst, PtoRows src, int64_t rows,
                         int64_t cols, PtoCast cast) {
  for (int64_t r = 0; r < rows; r++) {
    char *out = pto_row(dst, r), *in = pto_row(src, r);
    int64_t left = cols;
    for (; left >= LANES; left -= LANES, out += LANES * size_of(to), in += LANES * size_of(from)) {
      Floats v = load_as(from, in);
      if (prepare(to, cast, &v)) store_as(to, out, v);
      else convert_plainly(to, from, out, in, LANES, cast);
    }
    if (left == 0) continue;
    Floats v = {0};
    memcpy(&v, in, (size_t)(left * size_of(from)));
    v = load_as(from, &v);
    if (prepare(to, cast, &v)) {
      store_as(to, &v, v);
      memcpy(out, &v, (size_t)(left * size_of(to)));
    } else {
      convert_plainly(to, from, out, in, left, cast);
    }
  }
}

// Between 32-bit integers and the 64 bits in which they are computed, and from bytes to factors.
#define RESIZE(name, To, From)                                                                     \
  static void name(PtoRows dst, PtoRows src, int64_t rows, int64_t cols) {                         \
    for (int64_t r = 0; r < rows; r++)                                                             \
      for (int64_t c = 0; c < cols; c++)                                                           \
        ((To *)pto_row(dst, r))[c] = (To)((From *)pto_row(src, r))[c];                             \
  }
RESIZE(widen_signed, int64_t, int32_t)
RESIZE(widen_unsigned, int64_t, uint32_t)
RESIZE(narrow_integers, uint32_t, uint64_t)
RESIZE(widen_bytes, int16_t, int8_t) // NOLINT(bugprone-signed-char-misuse)
#undef RESIZE

static void convert(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast) {
  PtoElement to = dst->element, from = src->element;
  if (to == from) return copy(dst, src, rows, (size_t)(cols * pto_bits(to) / 8));
  if (to == PTO_I64 && from == PTO_I32) return widen_signed(*dst, *src, rows, cols);
  if (to == PTO_I64 && from == PTO_U32) return widen_unsigned(*dst, *src, rows, cols);
  if (to == PTO_I16 && from == PTO_I8) return widen_bytes(*dst, *src, rows, cols);
  if ((to == PTO_I32 || to == PTO_U32) && from == PTO_I64 && !cast.saturate)
    return narrow_integers(*dst, *src, rows, cols);

  bool exact = !cast.saturate, nearest = exact && cast.round <= PTO_ROUND_AWAY;
  bool whole = cast.round != PTO_ROUND_ODD;
#define CASE(TO, FROM, condition)                                                                  \
  if (to == PTO_##TO && from == PTO_##FROM && (condition))                                         \
  return convert_rows(PTO_##TO, PTO_##FROM, *dst, *src, rows, cols, cast)
  CASE(F32, F16, exact);
  CASE(F32, BF16, exact);
  CASE(F32, F8E4M3, exact);
  CASE(F32, F8E5M2, exact);
  CASE(F32, I32, cast.round <= PTO_ROUND_EVEN);
  CASE(F32, I16, true);
  CASE(F32, I8, true);
  CASE(F32, U8, true);
  CASE(F16, F32, nearest);
  CASE(F16, I32, nearest);
  CASE(F16, I8, true);
  CASE(F16, U8, true);
  CASE(BF16, F32, nearest);
  CASE(I32, F32, whole);
  CASE(I32, I8, whole);
  CASE(I16, F32, whole);
  CASE(I8, F32, whole);
  CASE(U8, F32, whole);
  CASE(I8, F16, whole);
  CASE(U8, F16, whole);
  CASE(I32, F16, whole);
#undef CASE
  pto_kernels_reference.convert(dst, src, rows, cols, cast);
}
