// Intrinsics that compute each lane by itself.
#include "cce/lanes.h"

#include <math.h>

static double larger(double a, double b) { return isnan(a) || a > b ? a : b; }
static double smaller(double a, double b) { return isnan(a) || a < b ? a : b; }

// A product is rounded before it is added.
static double product(PtoElement element, double a, double b) {
  return pto_element_decode(element, pto_element_encode(element, a * b));
}

static double real_value(CceFunction f, PtoElement to, double a, double b, double old) {
  switch (f) {
  case CCE_ADD: return a + b;
  case CCE_SUB: return a - b;
  case CCE_MUL: return a * b;
  case CCE_DIV: return a / b;
  case CCE_MAX: return larger(a, b);
  case CCE_MIN: return smaller(a, b);
  case CCE_ABS: return fabs(a);
  case CCE_RELU: return larger(a, 0);
  case CCE_LEAK: return a < 0 ? a * b : a;
  case CCE_EXP: return exp(a);
  case CCE_LOG: return log(a);
  case CCE_SQRT: return sqrt(a);
  case CCE_RSQRT: return 1 / sqrt(a);
  case CCE_RECIPROCAL: return 1 / a;
  case CCE_ADD_RELU: return larger(a + b, 0);
  case CCE_SUB_RELU: return larger(a - b, 0);
  case CCE_ACCUMULATE: return product(to, a, b) + old;
  case CCE_SCALE_RESULT: return product(to, a, old) + b;
  default: return larger(product(to, a, old) + b, 0);
  }
}

// The operands have at most 32 bits, and the result wraps when it is stored.
static int64_t integer_value(CceFunction f, int64_t a, int64_t b) {
  int shift = b < 0 || b > 32 ? 32 : (int)b;
  switch (f) {
  case CCE_ADD: return a + b;
  case CCE_SUB: return a - b;
  case CCE_MUL: return a * b;
  case CCE_MAX: return pto_max(a, b);
  case CCE_MIN: return pto_min(a, b);
  case CCE_AND: return a & b;
  case CCE_OR: return a | b;
  case CCE_NOT: return ~a;
  case CCE_SHIFT_LEFT: return (int64_t)((uint64_t)a << shift);
  case CCE_SHIFT_RIGHT: return a >> shift;
  case CCE_ABS: return a < 0 ? -a : a;
  case CCE_RELU: return pto_max(a, 0);
  case CCE_ADD_RELU: return pto_max(a + b, 0);
  default: return pto_max(a - b, 0);
  }
}

static PtoCast cast_to(const Cce *cce, PtoRound round) {
  bool wraps = cce->step.core->control >> PTO_CONTROL_WRAPS & 1;
  return (PtoCast){round, pto_is_integer(cce->to) && !wraps};
}

static uint64_t apply(const Cce *cce, uint64_t a, uint64_t b, uint64_t old) {
  CceFunction f = cce->step.variant;
  PtoElement to = cce->to, from = cce->from;
  if (f == CCE_FIRST || f == CCE_SECOND) return f == CCE_FIRST ? a : b;
  if (pto_is_integer(from)) {
    uint64_t value =
        (uint64_t)integer_value(f, pto_bits_to_integer(from, a), pto_bits_to_integer(from, b));
    return to == from ? value : pto_bits_convert(to, PTO_I64, value, cast_to(cce, PTO_ROUND_EVEN));
  }
  double value = real_value(f, to, pto_element_decode(from, a), pto_element_decode(from, b),
                            f >= CCE_ACCUMULATE ? pto_element_decode(to, old) : 0);
  if (pto_bits(to) >= pto_bits(from)) return pto_element_encode(to, value);
  return pto_bits_convert(to, from, pto_element_encode(from, value), cast_to(cce, PTO_ROUND_EVEN));
}

// Of the strides' fields, those of blocks come first, each kind in the order of the pointers.
static void map(Cce *cce, int sources) {
  int strides = sources == 2 ? 3 : 2, bits = sources == 2 ? 8 : 16;
  CceFunction f = cce->step.variant;
  bool updates = f >= CCE_ACCUMULATE;
  cce->is_bitwise = f == CCE_FIRST || f == CCE_AND || f == CCE_OR || f == CCE_NOT;
  Lanes lanes = lanes_masked(cce, 0, cce->to, cce->from);
  PtoView views[3];
  for (int i = sources; i >= 0; i--)
    views[i] = lanes_operand(cce, &lanes, i, i ? cce->from : cce->to,
                             i         ? PTO_READ
                             : updates ? PTO_UPDATE
                                       : PTO_WRITE,
                             1 + i, 1 + strides + i, bits);
  if (!cce_begin(cce)) return;
  LaneBits values[3] = {0};
  lanes_fill(values[2], cce->call->scalar);
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    for (int i = !updates; i <= sources; i++) lanes_load(&lanes, &views[i], repeat, values[i]);
    for (int lane = 0; lane < lanes.width; lane++)
      if (lanes_on(&lanes, repeat, lane))
        values[0][lane] = apply(cce, values[1][lane], values[2][lane], values[0][lane]);
    lanes_store(&lanes, &views[0], repeat, values[0]);
  }
}

void pto_cce_fill(Cce *cce) { map(cce, 0); }
void pto_cce_unary(Cce *cce) { map(cce, 1); }

void pto_cce_with_scalar(Cce *cce) {
  cce_refuse(cce, cce->call->fields[5], "rounding");
  map(cce, 1);
}

void pto_cce_binary(Cce *cce) {
  cce_refuse(cce, cce->call->fields[7], "writing the high half of each block");
  map(cce, 2);
}

// When the mask counts, it gives the length of each repeat, which may be more than eight blocks.
void pto_cce_copy_lanes(Cce *cce) {
  if (!lanes_counting(cce)) return map(cce, 1);
  cce->is_bitwise = true;
  int64_t repeats = cce_field(cce, 0, 8, "repeat count"), size = cce_per_block(cce->to);
  PtoView views[2];
  for (int i = 1; i >= 0; i--) {
    PtoAxis across = cce_axis(size, 1, size * cce_field(cce, 1 + i, 16, "block stride"));
    PtoAxis down = cce_even(size * cce_stride(cce, 3 + i, 16, repeats, "repeat stride"));
    views[i] = cce_access(cce, PTO_VEC, i ? PTO_READ : PTO_WRITE,
                          cce_view(cce_pointer(cce, i, PTO_VEC, CCE_BLOCK), cce->to, repeats,
                                   lanes_count(cce), down, across));
  }
  if (cce_begin(cce)) cce_move(&views[0], &views[1]);
}

static uint64_t convert(const Cce *cce, uint64_t bits) {
  PtoRound round = cce->step.variant;
  if (cce->to == cce->from)
    return pto_element_encode(cce->to, pto_round(pto_element_decode(cce->from, bits), round));
  if (cce->call->intrinsic != PTO_CCE_vconv_deq)
    return pto_bits_convert(cce->to, cce->from, bits, cast_to(cce, round));
  double scale = pto_element_decode(PTO_F16, cce->registers->dequant_scale);
  return pto_element_encode(cce->to, pto_element_decode(cce->from, bits) * scale);
}

void pto_cce_convert(Cce *cce) {
  Lanes lanes = lanes_masked(cce, 0, cce->to, cce->from);
  PtoView src = lanes_operand(cce, &lanes, 1, cce->from, PTO_READ, 2, 4, 16);
  PtoView dst = lanes_operand(cce, &lanes, 0, cce->to, PTO_WRITE, 1, 3, 16);
  if (!cce_begin(cce)) return;
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    LaneBits bits;
    lanes_load(&lanes, &src, repeat, bits);
    for (int lane = 0; lane < lanes.width; lane++) bits[lane] = convert(cce, bits[lane]);
    lanes_store(&lanes, &dst, repeat, bits);
  }
}
