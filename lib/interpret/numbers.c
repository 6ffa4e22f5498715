// Element types: rounding to them, and their bits.
#include "interpret/machine.h"
#include <math.h>
#include <string.h>

enum { DOUBLE_FRACTION = 52 };

typedef struct {
  int bits, fraction;
  bool finite; // the top exponent holds numbers too, all but one NaN
} Format;

static Format float_format(Type elem) {
  const PtoFormat *row = format_of(elem);
  return (Format){row->bits, row->mantissa_bits, row->kind == PTO_KIND_NO_INFINITY};
}

static int bias(Format f) { return (1 << (f.bits - f.fraction - 2)) - 1; }
static uint64_t low_bits(int count) { return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX; }
static int integer_bits(Type elem) {
  return mlirTypeIsAIndex(elem) ? 64 : (int)mlirIntegerTypeGetWidth(elem);
}
static bool is_unsigned(Type elem) {
  return mlirTypeIsAInteger(elem) && (mlirIntegerTypeIsUnsigned(elem) || integer_bits(elem) == 1);
}

int number_bytes(Type elem) {
  return (type_is_float(elem) ? float_format(elem).bits : integer_bits(elem) + 7) / 8;
}

static double to_odd(double x) {
  return trunc(x) == x || fmod(trunc(x), 2) != 0 ? trunc(x) : trunc(x) + copysign(1, x);
}

static double whole(double x, int mode) {
  static double (*const modes[])(double) = {nearbyint, nearbyint, round, floor,
                                            ceil,      trunc,     to_odd};
  return modes[mode](x);
}

static double to_float(Format f, double x, int mode, bool saturate) {
  if (!isfinite(x) || x == 0) return x;
  int scale = MAX(ilogb(x), 1 - bias(f)) - f.fraction;
  double y = ldexp(whole(ldexp(x, -scale), mode), scale);
  double largest = ldexp(2 - ldexp(1 + f.finite, -f.fraction), bias(f) + f.finite);
  if (fabs(y) <= largest) return y;
  bool inward = fabs(whole(copysign(1.75, x), mode)) == 1;
  return copysign(saturate || inward ? largest : f.finite ? NAN : INFINITY, x);
}

static double to_integer(Type elem, double x, int mode, bool saturate) {
  if (integer_bits(elem) == 1) return x != 0;
  double span = ldexp(1, integer_bits(elem)), lowest = is_unsigned(elem) ? 0 : -span / 2;
  x = isnan(x) ? 0 : mode ? whole(x, mode) : trunc(x);
  if (x >= lowest && x < lowest + span) return x + 0.0;
  if (saturate || isinf(x)) return x < lowest ? lowest : lowest + span - 1;
  x = fmod(x, span);
  return x < lowest ? x + span : x >= lowest + span ? x - span : x + 0.0;
}

double convert(Type elem, double x, int mode, bool saturate) {
  return type_is_float(elem) ? to_float(float_format(elem), x, mode, saturate)
                             : to_integer(elem, x, mode, saturate);
}

// A NaN keeps its payload in the double's, so bits that pass through a float type come out whole.
static double decode(Format f, uint64_t bits) {
  uint64_t magnitude = bits & low_bits(f.bits - 1), fraction = bits & low_bits(f.fraction);
  int exponent = (int)(magnitude >> f.fraction);
  double x = ldexp((double)(fraction | (uint64_t)(exponent > 0) << f.fraction),
                   MAX(exponent, 1) - bias(f) - f.fraction);
  if (f.finite ? magnitude == low_bits(f.bits - 1) : exponent == 2 * bias(f) + 1) {
    uint64_t special = low_bits(11) << DOUBLE_FRACTION | fraction << (DOUBLE_FRACTION - f.fraction);
    memcpy(&x, &special, sizeof x);
  }
  return copysign(x, bits >> (f.bits - 1) ? -1 : 1);
}

static uint64_t encode(Format f, double x) {
  uint64_t sign = (uint64_t)(signbit(x) != 0) << (f.bits - 1), raw;
  memcpy(&raw, &x, sizeof x);
  uint64_t fraction = (raw & low_bits(DOUBLE_FRACTION)) >> (DOUBLE_FRACTION - f.fraction);
  if (isnan(x) && (f.finite || !fraction)) return sign | low_bits(f.bits - 1);
  if (!isfinite(x)) return sign | (uint64_t)(2 * bias(f) + 1) << f.fraction | fraction;
  int exponent = x == 0 ? 0 : MAX(ilogb(x) + bias(f), 0);
  if (!exponent) fraction = (uint64_t)ldexp(fabs(x), bias(f) - 1 + f.fraction);
  return sign | (uint64_t)exponent << f.fraction | fraction;
}

// Every host that we run on is little-endian.
double read_number(Type elem, const void *data, int64_t index) {
  size_t bytes = (size_t)number_bytes(elem);
  uint64_t bits = 0;
  memcpy(&bits, (const char *)data + (size_t)index * bytes, bytes);
  if (type_is_float(elem)) return decode(float_format(elem), bits);
  int spare = 64 - 8 * (int)bytes;
  // The largest 64-bit integers must not round up out of their range.
  if (is_unsigned(elem)) return fmin((double)bits, nextafter(0x1p64, 0));
  return fmin((double)((int64_t)(bits << spare) >> spare), nextafter(0x1p63, 0));
}

void write_number(Type elem, void *data, int64_t index, double x) {
  size_t bytes = (size_t)number_bytes(elem);
  uint64_t bits = type_is_float(elem) ? encode(float_format(elem), x)
                  : x < 0             ? (uint64_t)(int64_t)x
                                      : (uint64_t)fmin(x, nextafter(0x1p64, 0));
  memcpy((char *)data + (size_t)index * bytes, &bits, bytes);
}
