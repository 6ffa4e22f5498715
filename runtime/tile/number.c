#include "tile/number.h"

#include "ptoc/builtins.h"
#include "ptoc/chips.h"

#include <math.h>

static uint64_t ones(int count) { return count == 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }

double pto_round(double value, PtoRound mode) {
  switch (mode) {
  case PTO_ROUND_AWAY: return round(value);
  case PTO_ROUND_FLOOR: return floor(value);
  case PTO_ROUND_CEIL: return ceil(value);
  case PTO_ROUND_TRUNC: return trunc(value);
  case PTO_ROUND_ODD: return value == trunc(value) ? value : 2 * floor(value / 2) + 1;
  default: return rint(value);
  }
}

// Integers

int64_t pto_bits_to_integer(PtoElement from, uint64_t bits) {
  int spare = 64 - pto_bits(from);
  if (pto_formats[from].kind == PTO_KIND_UNSIGNED) return (int64_t)bits;
  return (int64_t)(bits << spare) >> spare;
}

static __int128 integer_value(PtoElement from, uint64_t bits) {
  return from == PTO_U64 ? (__int128)bits : pto_bits_to_integer(from, bits);
}

static uint64_t integer_bits(PtoElement to, __int128 value, bool saturate) {
  bool is_signed = pto_formats[to].kind == PTO_KIND_SIGNED;
  __int128 high = ones(pto_bits(to) - is_signed), low = is_signed ? -high - 1 : 0;
  if (saturate) value = value < low ? low : value > high ? high : value;
  return (uint64_t)value & ones(pto_bits(to));
}

// Keeps a trace of the bits that a double drops, so that rounding it again is still exact.
static double integer_to_real(__int128 value) {
  uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
  if (magnitude >> 53) magnitude = (magnitude & ~ones(11)) | (magnitude & ones(11) ? 1 << 11 : 0);
  return value < 0 ? -(double)magnitude : (double)magnitude;
}

// Formats of a sign, an exponent and a mantissa

// For exponents of normal doubles, where it is much quicker than ldexp.
static double power_of_two(int exponent) {
  double value = 0;
  pto_bits_store(PTO_U64, &value, 0, (uint64_t)(exponent + 1023) << 52);
  return value;
}

static int bias(const PtoFormat *f) {
  return f->exponent_bits == 1 ? 1 : (int)ones(f->exponent_bits - 1);
}

static uint64_t largest_code(const PtoFormat *f) {
  uint64_t all = ones(f->bits - 1);
  if (f->kind == PTO_KIND_IEEE) return all - (UINT64_C(1) << f->mantissa_bits);
  return f->kind == PTO_KIND_NO_INFINITY ? all - 1 : all;
}

static double float_value(const PtoFormat *f, uint64_t bits) {
  uint64_t code = bits & ones(f->bits - 1), mantissa = code & ones(f->mantissa_bits);
  int exponent = (int)(code >> f->mantissa_bits);
  if (exponent) mantissa |= UINT64_C(1) << f->mantissa_bits;
  double value =
      (double)mantissa * power_of_two((exponent ? exponent : 1) - bias(f) - f->mantissa_bits);
  if (code > largest_code(f))
    value = f->kind == PTO_KIND_IEEE && code == largest_code(f) + 1 ? INFINITY : NAN;
  return bits >> (f->bits - 1) ? -value : value;
}

static bool rounds_inwards(PtoRound mode, bool negative) {
  return mode == PTO_ROUND_TRUNC || mode == PTO_ROUND_ODD ||
         mode == (negative ? PTO_ROUND_CEIL : PTO_ROUND_FLOOR);
}

static uint64_t float_bits(const PtoFormat *f, double value, PtoCast cast) {
  uint64_t sign = signbit(value) ? UINT64_C(1) << (f->bits - 1) : 0, largest = largest_code(f);
  bool finite_only = f->kind == PTO_KIND_FINITE;
  if (isnan(value)) return ones(f->bits - 1);
  if (isinf(value)) return sign | (largest + !(finite_only || cast.saturate));

  int lowest = 1 - bias(f), exponent = (int)(pto_bits_load(PTO_U64, &value, 0) >> 52 & 2047) - 1023;
  exponent = exponent < lowest ? lowest : exponent;
  double units = fabs(pto_round(value * power_of_two(f->mantissa_bits - exponent), cast.round));
  uint64_t code = ((uint64_t)(exponent - lowest) << f->mantissa_bits) + (uint64_t)units;
  if (code > largest)
    code = largest + !(finite_only || cast.saturate || rounds_inwards(cast.round, sign));
  return sign | code;
}

static uint64_t power_bits(double value, PtoCast cast) {
  if (!(value >= 0) || isinf(value)) return 255;
  if (value <= 0x1p-127) return 0;
  int exponent = ilogb(value);
  int code = exponent + 126 + (int)pto_round(ldexp(value, -exponent), cast.round);
  return code < 255 ? (uint64_t)code : 255U - cast.saturate;
}

// HiFloat8: a sign; a prefix that gives the exponent's width; the exponent, as a sign and a
// magnitude with a hidden leading one; and the mantissa.

enum { HIF8_NAN = 0x80, HIF8_INFINITY = 0x6f, HIF8_LARGEST = 0x6e };

static double tapered_value(uint64_t bits) {
  int code = (int)bits & 0x7f;
  if (code == 0) return bits ? NAN : 0;
  int width = code >= 0x20 ? (code >> 5) + 1 : code >= 0x10;
  int mantissa_bits = width > 2 ? 5 - width : 3, exponent = 0;
  if (width) {
    int field = code >> mantissa_bits & (int)ones(width), top = 1 << (width - 1);
    exponent = field & top ? -field : field | top;
  }
  double value = ldexp(1 + ldexp(code & (int)ones(mantissa_bits), -mantissa_bits), exponent);
  if (code < 8) value = ldexp(1, code - 23);
  if (code == HIF8_INFINITY) value = INFINITY;
  return bits & 0x80 ? -value : value;
}

static uint64_t tapered_bits(double value, PtoCast cast) {
  if (isnan(value)) return HIF8_NAN;
  int exponent = isinf(value) ? 16 : fabs(value) < 0x1p-22 ? -22 : ilogb(value);
  int size = exponent < 0 ? -exponent : exponent;
  int mantissa_bits = size <= 3 ? 3 : size <= 7 ? 2 : size <= 15;
  double units = fabs(pto_round(ldexp(value, mantissa_bits - exponent), cast.round));
  double rounded = ldexp(units, exponent - mantissa_bits);
  if (rounded == 0) return 0;
  uint64_t code = 1, sign = value < 0 ? 0x80 : 0;
  if (rounded > 0x1p15) return sign | (cast.saturate ? HIF8_LARGEST : HIF8_INFINITY);
  while (tapered_value(code) != rounded) code++;
  return sign | code;
}

// Any format

double pto_element_decode(PtoElement element, uint64_t bits) {
  if (element == PTO_F32) {
    float value = 0;
    pto_bits_store(element, &value, 0, bits);
    return value;
  }
  switch (pto_formats[element].kind) {
  case PTO_KIND_SIGNED:
  case PTO_KIND_UNSIGNED: return integer_to_real(integer_value(element, bits));
  case PTO_KIND_POWER: return bits == 255 ? NAN : ldexp(1, (int)bits - 127);
  case PTO_KIND_TAPERED: return tapered_value(bits);
  default: return float_value(&pto_formats[element], bits);
  }
}

uint64_t pto_bits_from_real(PtoElement to, double value, PtoCast cast) {
  if (to == PTO_F32 && cast.round <= PTO_ROUND_EVEN && !cast.saturate)
    return pto_bits_load(to, &(float){(float)value}, 0);
  switch (pto_formats[to].kind) {
  case PTO_KIND_SIGNED:
  case PTO_KIND_UNSIGNED:
    if (isnan(value)) return 0;
    value = fmax(-0x1p100, fmin(pto_round(value, cast.round), 0x1p100));
    if (pto_bits(to) < 32) value = fmax(INT32_MIN, fmin(value, INT32_MAX)); // the chip goes by i32
    return integer_bits(to, (__int128)value, cast.saturate);
  case PTO_KIND_POWER: return power_bits(value, cast);
  case PTO_KIND_TAPERED: return tapered_bits(value, cast);
  default: return float_bits(&pto_formats[to], value, cast);
  }
}

uint64_t pto_element_encode(PtoElement element, double value) {
  return pto_bits_from_real(element, value, (PtoCast){0});
}

uint64_t pto_bits_convert(PtoElement to, PtoElement from, uint64_t bits, PtoCast cast) {
  if (to == from) return bits;
  if (pto_is_integer(to) && pto_is_integer(from))
    return integer_bits(to, integer_value(from, bits), cast.saturate);
  return pto_bits_from_real(to, pto_element_decode(from, bits), cast);
}

// As C++ converts an argument.
uint64_t pto_bits_from_scalar(PtoElement to, PtoScalar scalar) {
  if (!scalar.is_real) return pto_bits_convert(to, PTO_I64, scalar.integer, (PtoCast){0});
  PtoCast cast = {pto_is_integer(to) ? PTO_ROUND_TRUNC : PTO_ROUND_EVEN, pto_is_integer(to)};
  return pto_bits_from_real(to, scalar.real, cast);
}

double pto_round_factor(double value, PtoChip chip, uint64_t control) {
  if (!isfinite(value) || value == 0) return value;
  int unit = ilogb(value) - (pto_chips[chip].has_registers ? 10 : 11);
  PtoRound ties = control >> PTO_CONTROL_HF32_AWAY & 1 ? PTO_ROUND_AWAY : PTO_ROUND_EVEN;
  return ldexp(pto_round(ldexp(value, -unit), ties), unit);
}
