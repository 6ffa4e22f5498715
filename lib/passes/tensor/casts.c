// Routes each cast through the conversions that both chips have.
#include "passes/tensor/casts.h"
#include "ptoc/rules.h"

// Only some chips have 8-bit floats at all.
static bool is_direct(PtoDType from, PtoDType to) {
  int chips = 0;
  for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++)
    chips += pto_conversions(from, chip) >> to & 1;
  return ELEMENTS_FP8 & (1U << from | 1U << to) ? chips > 0 : chips == PTO_DEVICE_COUNT;
}

// The host also widens a short integer, and wraps an i32 to one, in a single step.
static bool is_direct_on_host(PtoDType from, PtoDType to, bool saturating) {
  enum { SHORT = 1 << PTO_I8 | 1 << PTO_U8 | 1 << PTO_I16 };
  return SHORT >> from & 1 ? to == PTO_I32 || to == PTO_F32
                           : from == PTO_I32 && SHORT >> to & 1 && !saturating;
}

static bool saturates(Parts p) { return tensor_cast_saturate(p.whole); }

// One step of the way, which rounds and saturates as the whole does.
static Value step(Parts p, Value x, PtoDType to) {
  return part(
      p, "cast", VALUES(x), to,
      ATTRS({"mode", op_attr(p.whole, "mode")}, {"saturate", op_attr(p.whole, "saturate")}));
}

// An i32, clamped or wrapped to the range of so many bits from `low` on.
static Value confine(Parts p, Value x, int64_t low, int bits) {
  int64_t mask = (INT64_C(1) << bits) - 1, high = low + mask;
  if (saturates(p)) return EVAL(p, "minimum(maximum(x, low), high)", x, low, high);
  return EVAL(p, low ? "(x - low & mask) + low" : "x & mask", x, low, mask);
}

static Value from_i32(Parts p, Value x, PtoDType to) {
  switch (to) {
  case PTO_I8:
  case PTO_U8:
    x = confine(p, x, to == PTO_I8 ? INT8_MIN : 0, 8);
    return part_cast(p, x, target_is_host(target_of(p.whole)) ? to : PTO_F16);
  case PTO_U16:
    return part_bitcast(p, part_cast(p, saturates(p) ? confine(p, x, 0, 16) : x, PTO_I16), to);
  case PTO_U32:
  case PTO_U64:
    if (saturates(p)) x = EVAL(p, "maximum(x, 0)", x);
    return part_bitcast(p, to == PTO_U64 ? part_cast(p, x, PTO_I64) : x, to);
  default: return step(p, x, PTO_F32);
  }
}

static Value from_f32(Parts p, Value x, PtoDType to) {
  if (to == PTO_U64) return (Value){0};
  if (to != PTO_U32) return step(p, x, PTO_I32);
  if (saturates(p)) x = EVAL(p, "maximum(x, 0)", x);
  Value bits = part_cast(p, step(p, x, PTO_I64), PTO_I32);
  if (saturates(p)) bits = EVAL(p, "x >= 4294967296 ? -1 : bits", x, bits);
  return part_bitcast(p, bits, to);
}

static Value from_u32(Parts p, Value x, PtoDType to) {
  Value bits = part_bitcast(p, x, PTO_I32);
  if (to == PTO_I64 || to == PTO_U64) { // clears the upper halves, which took the sign
    Value halves = part_bitcast(p, part_cast(p, bits, PTO_I64), PTO_I32);
    Value places = part_positions(p, halves, last_axis(x));
    return part_bitcast(p, EVAL(p, "halves & (places & 1) - 1", halves, places), to);
  }
  if (ELEMENTS_INTEGERS >> to & 1)
    return saturates(p) ? EVAL(p, "bits < 0 ? 2147483647 : bits", bits) : bits;
  if (rounding_of(p.whole) > 1) return part_cast(p, x, PTO_I64); // the sum below rounds to even
  return EVAL(p, "high = real(bits >> 16 & 65535); low = real(bits & 65535); high * 65536 + low",
              bits);
}

static Value from_64_bits(Parts p, Value x, PtoDType to) {
  bool integer = ELEMENTS_INDICES >> to & 1;
  if (dtype_id(x) == PTO_U64)
    return integer && !saturates(p) ? part_bitcast(p, x, PTO_I64) : (Value){0};
  if (saturates(p) && (to == PTO_U32 || to == PTO_U64)) return (Value){0};
  return to == PTO_U64 ? part_bitcast(p, x, to) : step(p, x, integer ? PTO_I32 : PTO_F32);
}

// The value in a type that is nearer to the goal; null when there is no way.
static Value advance(Parts p, Value x, PtoDType to) {
  if (to == PTO_BOOL && element_in(element_of(x), ELEMENTS_NUMBERS)) return EVAL(p, "x != 0", x);
  switch (dtype_id(x)) {
  case PTO_BOOL: return part_bitcast(p, x, PTO_U8);
  case PTO_I8:
  case PTO_U8: return part_cast(p, x, PTO_F16);
  case PTO_U16: return x = part_bitcast(p, x, PTO_I16), EVAL(p, "integer(x) & 65535", x);
  case PTO_I32: return from_i32(p, x, to);
  case PTO_U32: return from_u32(p, x, to);
  case PTO_I64:
  case PTO_U64: return from_64_bits(p, x, to);
  case PTO_F32: return from_f32(p, x, to);
  default: return part_cast(p, x, PTO_F32);
  }
}

bool route_cast(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = source_of(op);
  PtoDType from = dtype_id(x), to = dtype_id(op_result(op, 0));
  if (from == to) return parts_finish(p, x);
  if (ELEMENTS_FP8 & (1U << from | 1U << to) & ~pto_conversions(PTO_F32, r->target->chip))
    return op_error(op, "of 8-bit floats needs a5 or cpu, not %s", r->target->name) ||
           rewrite_fail(r);
  if (is_direct(from, to) ||
      (target_is_host(r->target) && is_direct_on_host(from, to, saturates(p))))
    return false;
  Value nearer = (1U << from | 1U << to) & ~ELEMENTS_CAST ? (Value){0} : advance(p, x, to);
  if (!nearer.ptr)
    return op_error(op, "from %s to %s%s is not supported", type_text(element_of(x)).s,
                    type_text(element_of(op_result(op, 0))).s,
                    saturates(p) ? " with saturation" : "") ||
           rewrite_fail(r);
  return parts_finish(p, step(p, nearer, to));
}

Value part_flip_sign(Parts p, Value x) {
  Value sign = part_integer(p, INT32_MIN);
  if (is_tensor(x)) return part_math(p, "add", VALUES(x, sign));
  return BUILD_VALUE(p.b, ARITH_XORI, value_type(x), .operands = VALUES(x, sign));
}

Value part_widen(Parts p, Value x, Type elem, bool ordered) {
  if (!type_is(elem, PTO_U32)) return part_cast(p, x, type_is_float(elem) ? PTO_F32 : PTO_I32);
  x = part_bitcast(p, x, PTO_I32);
  return ordered ? part_flip_sign(p, x) : x;
}

bool expand_integer_abs(Rewrite *r, Op op) {
  Parts p = parts_of(r, op);
  Value x = op_operand(op, 0);
  if (!element_in(element_of(x), ELEMENTS_INTEGERS)) return false;
  if (dtype_id(x) == PTO_U32) return parts_finish(p, x);
  x = part_cast(p, x, PTO_I32);
  return parts_finish(p, part_math(p, "maximum", VALUES(x, part_math(p, "neg", VALUES(x)))));
}
