// Copies and conversions.
#include "tile/vector/element.h"
#include "tile/vector/functions.h"

INLINE void copy_rows(PtoRows dst, PtoRows src, int64_t rows, size_t bytes) {
  for (int64_t r = 0; r < rows; r++) memmove(pto_row(dst, r), pto_row(src, r), bytes);
}

// From 2 KiB on, glibc's memmove uses `rep movsb`, which AMD's processors run slowly in the cache.
static void copy_long_rows(PtoRows dst, PtoRows src, int64_t rows, int64_t bytes) {
  enum { STEP = sizeof(Floats), LOOKAHEAD = 2048 };
  for (int64_t r = 0; r < rows; r++) {
    char *to = pto_row(dst, r), *from = pto_row(src, r);
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < bytes - STEP; i += STEP) {
      __builtin_prefetch(from + i + LOOKAHEAD, 0, 2);
      __builtin_prefetch(to + i + LOOKAHEAD, 0, 2);
      store(to + i, as_it_is(load(from + i)));
    }
    store(to + bytes - STEP, load(from + bytes - STEP));
  }
}

static void copy(const PtoRows *dst, const PtoRows *src, int64_t rows, size_t bytes) {
  // The width of a column, a box or a panel is worth a loop of its own.
  if (bytes == 4) copy_rows(*dst, *src, rows, 4);
  else if (bytes == 32) copy_rows(*dst, *src, rows, 32);
  else if (bytes == 64) copy_rows(*dst, *src, rows, 64);
  else if (bytes > 64 && LANES > 4) copy_long_rows(*dst, *src, rows, (int64_t)bytes);
  else copy_rows(*dst, *src, rows, bytes);
}

static void round_rows(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                       PtoRound mode) {
  if (mode == PTO_ROUND_AWAY || mode == PTO_ROUND_ODD)
    return pto_kernels_reference.round(dst, src, rows, cols, mode);
  for (int64_t r = 0; r < rows; r++) {
    float *out = pto_row(*dst, r), *in = pto_row(*src, r);
    int64_t c = 0;
    for (; c + LANES <= cols; c += LANES) store(out + c, whole_number(mode, load(in + c)));
    store_some(out + c, whole_number(mode, load_some(in + c, cols - c)), cols - c);
  }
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
    if (i < bytes) store_bytes(out + i, (Floats)v, bytes - i);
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
  } else if (pto_is_integer(to)) {
    if (any_lane(~(absolute(*v) < 0x1p31F))) return false;
    *v = round_to_integer(*v, cast.round);
    float high = to == PTO_U8 ? 255 : to == PTO_I8 ? 127 : 32767;
    if (cast.saturate && to != PTO_I32)
      *v = lesser(greater(*v, splat(to == PTO_U8 ? 0 : -high - 1)), splat(high));
  }
  return true;
}

INLINE void store_cast(PtoElement to, void *out, Floats v, PtoCast cast) {
  if (to == PTO_F8E4M3) store_float8(out, v, 3, 7, 0x7e, cast);
  else if (to == PTO_F8E5M2) store_float8(out, v, 2, 15, 0x7b, cast);
  else store_as(to, out, v);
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
      if (prepare(to, cast, &v)) store_cast(to, out, v, cast);
      else convert_plainly(to, from, out, in, LANES, cast);
    }
    if (left == 0) continue;
    Floats v = load_bytes(in, left * size_of(from));
    v = load_as(from, &v);
    if (prepare(to, cast, &v)) {
      store_cast(to, &v, v, cast);
      store_bytes(out, v, left * size_of(to));
    } else {
      convert_plainly(to, from, out, in, left, cast);
    }
  }
}

// As C converts them, which the compiler vectorises.
#define RESIZE(TO, To, FROM, From)                                                                 \
  if (dst.element == PTO_##TO && src.element == PTO_##FROM) {                                      \
    for (int64_t r = 0; r < rows; r++)                                                             \
      for (int64_t c = 0; c < cols; c++)                                                           \
        ((To *)pto_row(dst, r))[c] = (To)((From *)pto_row(src, r))[c];                             \
    return true;                                                                                   \
  }

// NOLINTBEGIN(bugprone-signed-char-misuse)
static bool resize_integers(PtoRows dst, PtoRows src, int64_t rows, int64_t cols, PtoCast cast) {
  RESIZE(I64, int64_t, I32, int32_t)
  RESIZE(I64, int64_t, U32, uint32_t)
  RESIZE(I32, int32_t, I16, int16_t)
  RESIZE(I32, int32_t, U16, uint16_t)
  RESIZE(I32, int32_t, I8, int8_t)
  RESIZE(I32, int32_t, U8, uint8_t)
  RESIZE(I16, int16_t, I8, int8_t)
  if (cast.saturate || cast.round > PTO_ROUND_EVEN) return false;
  RESIZE(F32, float, I64, int64_t)
  return false;
}
// NOLINTEND(bugprone-signed-char-misuse)

static bool wrap_integers(PtoRows dst, PtoRows src, int64_t rows, int64_t cols) {
  RESIZE(I32, uint32_t, I64, uint64_t)
  RESIZE(U32, uint32_t, I64, uint64_t)
  RESIZE(I16, uint16_t, I32, uint32_t)
  RESIZE(U16, uint16_t, I32, uint32_t)
  RESIZE(I8, uint8_t, I32, uint32_t)
  RESIZE(U8, uint8_t, I32, uint32_t)
  return false;
}
#undef RESIZE

static void convert(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast) {
  PtoElement to = dst->element, from = src->element;
  if (to == from) return copy(dst, src, rows, (size_t)(cols * pto_bits(to) / 8));
  if (pto_is_integer(from) && (resize_integers(*dst, *src, rows, cols, cast) ||
                               (!cast.saturate && wrap_integers(*dst, *src, rows, cols))))
    return;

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
  CASE(F16, I16, nearest);
  CASE(F16, I8, true);
  CASE(F16, U8, true);
  CASE(BF16, F32, nearest);
  CASE(I32, F32, whole);
  CASE(F8E4M3, F32, cast.round <= PTO_ROUND_AWAY);
  CASE(F8E5M2, F32, cast.round <= PTO_ROUND_AWAY);
  CASE(I32, BF16, whole);
  CASE(I16, F32, whole);
  CASE(I8, F32, whole);
  CASE(U8, F32, whole);
  CASE(I8, F16, whole);
  CASE(U8, F16, whole);
  CASE(I32, F16, whole);
#undef CASE
  pto_kernels_reference.convert(dst, src, rows, cols, cast);
}
