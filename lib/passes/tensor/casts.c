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

static bool saturates(Parts p) { return op_has_attr(p.whole, "saturate"); }

// One step of the way, which rounds and saturates as the whole does.
static Value step(Parts p, Value x, PtoDType to) {
  return part(
      p, "cast", VALUES(x), to,
      ATTRS({"mode", op_attr(p.whole, "mode")}, {"saturate", op_attr(p.whole, "saturate")}));
}

static Value with(Parts p, const char *mnemonic, Value x, int64_t constant) {
  return part_math(p, mnemonic, VALUES(x, part_integer(p, constant)));
}

// An i32, clamped or wrapped to the range of so many bits from `low` on.
static Value confine(Parts p, Value x, int64_t low, int bits) {
  int64_t mask = (INT64_C(1) << bits) - 1;
  if (saturates(p)) return with(p, "minimum", with(p, "maximum", x, low), low + mask);
  if (!low) return with(p, "bitwise_and", x, mask);
  return with(p, "add", with(p, "bitwise_and", with(p, "sub", x, low), mask), low);
}

static Value from_i32(Parts p, Value x, PtoDType to) {
  switch (to) {
  case PTO_I8:
  case PTO_U8: return part_cast(p, confine(p, x, to == PTO_I8 ? INT8_MIN : 0, 8), PTO_F16);
  case PTO_U16:
    return part_bitcast(p, part_cast(p, saturates(p) ? confine(p, x, 0, 16) : x, PTO_I16), to);
  case PTO_U32:
  case PTO_U64:
    if (saturates(p)) x = with(p, "maximum", x, 0);
    return part_bitcast(p, to == PTO_U64 ? part_cast(p, x, PTO_I64) : x, to);
  default: return step(p, x, PTO_F32);
  }
}

static Value from_f32(Parts p, Value x, PtoDType to) {
  if (to == PTO_U64) return (Value){0};
  if (to != PTO_U32) return step(p, x, PTO_I32);
  if (saturates(p)) x = part_math(p, "maximum", VALUES(x, part_real(p, 0)));
  Value bits = part_cast(p, step(p, x, PTO_I64), PTO_I32);
  if (saturates(p))
    bits = part_choose(p, x, IS_GE, part_real(p, 0x1p32), part_integer(p, -1), bits);
  return part_bitcast(p, bits, to);
}

static Value from_u32(Parts p, Value x, PtoDType to) {
  Value bits = part_bitcast(p, x, PTO_I32);
  if (to == PTO_I64 || to == PTO_U64) { // clears the upper halves, which took the sign
    Value halves = part_bitcast(p, part_cast(p, bits, PTO_I64), PTO_I32);
    Value odd = with(p, "bitwise_and", part_positions(p, halves, value_shape(x).rank - 1), 1);
    return part_bitcast(p, part_math(p, "bitwise_and", VALUES(halves, with(p, "sub", odd, 1))), to);
  }
  if (ELEMENTS_INTEGERS >> to & 1)
    return saturates(p)
               ? part_choose(p, bits, IS_LT, part_integer(p, 0), part_integer(p, INT32_MAX), bits)
               : bits;
  if (rounding_of(p.whole) > 1) return part_cast(p, x, PTO_I64); // the sum below rounds to even
  Value high =
      part_cast(p, with(p, "bitwise_and", with(p, "shift_right", bits, 16), 0xffff), PTO_F32);
  Value low = part_cast(p, with(p, "bitwise_and", bits, 0xffff), PTO_F32);
  return part_math(p, "add", VALUES(part_math(p, "mul", VALUES(high, part_real(p, 65536))), low));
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
  if (to == PTO_BOOL && element_in(element_of(x), ELEMENTS_NUMBERS)) {
    Value zero = type_is_float(element_of(x)) ? part_real(p, 0) : part_integer(p, 0);
    return part(p, "choose", VALUES(x, zero, part_integer(p, 1), part_integer(p, 0)), to,
                ATTRS({"predicate", attr_string(p.b, "ne")}));
  }
  switch (dtype_id(x)) {
  case PTO_BOOL: return part_bitcast(p, x, PTO_U8);
  case PTO_I8:
  case PTO_U8: return part_cast(p, x, PTO_F16);
  case PTO_U16:
    return with(p, "bitwise_and", part_cast(p, part_bitcast(p, x, PTO_I16), PTO_I32), 0xffff);
  case PTO_I32: return from_i32(p, x, to);
  case PTO_U32: return from_u32(p, x, to);
  case PTO_I64:
  case PTO_U64: return from_64_bits(p, x, to);
  case PTO_F32: return from_f32(p, x, to);
  default: return part_cast(p, x, PTO_F32);
  }
}

bool route_cast(Rewrite *r, Op op) {
  Parts p = {r->builder, op};
  Value x = op_operand(op, 0);
  PtoDType from = dtype_id(x), to = dtype_id(op_result(op, 0));
  if (from == to) return parts_finish(p, x);
  if (ELEMENTS_FP8 & (1U << from | 1U << to) & ~pto_conversions(PTO_F32, r->target->chip))
    return op_error(op, "of 8-bit floats needs a5 or cpu, not %s", r->target->name) ||
           rewrite_fail(r);
  if (is_direct(from, to)) return false;
  Value nearer = (1U << from | 1U << to) & ~ELEMENTS_CAST ? (Value){0} : advance(p, x, to);
  if (!nearer.ptr)
    return op_error(op, "from %s to %s%s is not supported", type_text(element_of(x)).s,
                    type_text(element_of(op_result(op, 0))).s,
                    saturates(p) ? " with saturation" : "") ||
           rewrite_fail(r);
  return parts_finish(p, step(p, nearer, to));
}
