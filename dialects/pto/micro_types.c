// The types of registers.
#include "pto/micro.h"
#include <inttypes.h>

// What the bridge gives for each CType of Ops.td.
#define DECLARE_TYPE(prefix)                                                                       \
  bool prefix##_params(Type type, BrParam *params);                                                \
  Type prefix##_get(Context context, const BrParam *params);
DECLARE_TYPE(pto_vreg)
DECLARE_TYPE(pto_vmi_vreg)
DECLARE_TYPE(pto_mask)
DECLARE_TYPE(pto_vmi_mask)

enum { MAX_VMI_LANES = 16384 };

int lane_bytes(Type elem) { return type_is_named(elem, "pto.bf16x2") ? 4 : elem_bytes(elem); }
int mask_bits(Type elem) { return 8 * MIN(lane_bytes(elem), 4); }

Register register_of(Type type) {
  BrParam params[2];
  if (pto_vreg_params(type, params)) return (Register){VECTOR, false, params[0].i, params[1].type};
  if (pto_mask_params(type, params))
    return (Register){MASK, .lanes = 8L * PTO_VF_BYTES / params[0].i};
  if (pto_vmi_vreg_params(type, params))
    return (Register){VECTOR, true, params[0].i, params[1].type};
  if (pto_vmi_mask_params(type, params)) return (Register){MASK, true, .lanes = params[0].i};
  return (Register){.kind = type_is_named(type, "pto.align") ? ALIGNMENT : NO_REGISTER};
}

Type vreg_get(Type elem) {
  return pto_vreg_get(mlirTypeGetContext(elem),
                      (BrParam[]){{PTO_VF_BYTES / lane_bytes(elem)}, {.type = elem}});
}

Type mask_get(Context context, int bits) { return pto_mask_get(context, &(BrParam){bits}); }

// `<64x`
static bool parse_lanes(BrParser *p, int64_t *out) {
  int rank;
  return br_expect(p, "<") && br_parse_dims(p, out, 1, &rank) &&
         ((rank && *out > 0 && *out <= MAX_VMI_LANES) ||
          parse_error(p, "expected a number of lanes, from 1 to %d", MAX_VMI_LANES));
}

bool pto_vmi_vreg_parse(BrParser *p, BrParam *params) {
  return parse_lanes(p, &params[0].i) && br_parse_type(p, &params[1].type) &&
         (lane_bytes(params[1].type) ||
          parse_error(p, "%s cannot be a lane", type_text(params[1].type).s)) &&
         br_expect(p, ">");
}

bool pto_vreg_parse(BrParser *p, BrParam *params) {
  if (!pto_vmi_vreg_parse(p, params)) return false;
  if (!elem_bytes(params[1].type))
    return parse_error(p, "%s cannot be a lane", type_text(params[1].type).s);
  int lanes = PTO_VF_BYTES / lane_bytes(params[1].type);
  return params[0].i == lanes || parse_error(p, "a register has %d lanes of %s, not %" PRId64,
                                             lanes, type_text(params[1].type).s, params[0].i);
}

void pto_vreg_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  br_print_int(p, params[0].i);
  br_print(p, "x");
  br_print_type(p, params[1].type);
  br_print(p, ">");
}

void pto_vmi_vreg_print(BrPrinter *p, const BrParam *params) { pto_vreg_print(p, params); }

static int parse_width(BrParser *p) {
  return br_accept(p, "b32") ? 32 : br_accept(p, "b16") ? 16 : br_accept(p, "b8") ? 8 : 0;
}

bool pto_mask_parse(BrParser *p, BrParam *params) {
  return br_expect(p, "<") &&
         ((params->i = parse_width(p)) || br_error(p, "expected b8, b16 or b32")) &&
         br_expect(p, ">");
}

void pto_mask_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<b");
  br_print_int(p, params->i);
  br_print(p, ">");
}

// Its width is the lowering's to choose.
bool pto_vmi_mask_parse(BrParser *p, BrParam *params) {
  return parse_lanes(p, &params->i) && (parse_width(p) || br_expect(p, "pred")) &&
         br_expect(p, ">");
}

void pto_vmi_mask_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  br_print_int(p, params->i);
  br_print(p, "xpred>");
}
