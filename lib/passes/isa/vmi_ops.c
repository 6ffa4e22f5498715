// Each op of VMI, as instructions on the parts of its vectors. A `part` is the number of one.
#include "ops/arith.h"
#include "passes/isa/vmi.h"
#include <inttypes.h>
#include <string.h>

static Register operand(Vmi *v, int index) { return value_register(op_operand(v->op, index)); }
static Register result(Vmi *v, int index) { return value_register(op_result(v->op, index)); }
static Type result_type(Vmi *v) { return part_type(v, value_type(op_result(v->op, 0))); }
static int parts_of(Register r) { return (int)ceil_div(r.lanes, PART_LANES); }
static const char *name_of(Vmi *v) { return op_name(v->op) + strlen("pto.vmi."); }
static bool is_named(Vmi *v, const char *name) { return strcmp(name_of(v), name) == 0; }

static bool check_lanes(Vmi *v, Register r, int64_t lanes) {
  return r.lanes == lanes ||
         op_error(v->op, "has a value of %" PRId64 " lanes, where it needs %" PRId64, r.lanes,
                  lanes);
}

// How many groups it has, or 0 after an error.
static int64_t groups_of(Vmi *v, int64_t lanes) {
  int64_t groups = op_int_attr(v->op, "group", op_int_attr(v->op, "num_groups", 1));
  if (groups > 0 && lanes % groups == 0) return groups;
  return op_error(v->op, "cannot divide %" PRId64 " lanes into %" PRId64 " groups", lanes, groups);
}

// Lanes of 32-bit integers, and masks.

static Type i32(Vmi *v) { return dtype_type(v->b->context, PTO_I32); }
static Type words(Vmi *v) { return vreg_get(i32(v)); }
static Type masks(Vmi *v) { return mask_get(v->b->context, 32); }
static Value all(Vmi *v) { return build_all_lanes(v->b, 32); }
static Value number(Vmi *v, int64_t value) { return build_int(v->b, i32(v), value); }
static Value as(Vmi *v, Value value, Type type) { return build_register_cast(v->b, value, type); }

static Value as_i32(Vmi *v, Value scalar) {
  if (SAME(value_type(scalar), i32(v))) return scalar;
  if (!mlirTypeIsAIndex(value_type(scalar)))
    scalar = BUILD_VALUE(v->b, ARITH_INDEX_CAST, index_type(v->b), .operands = VALUES(scalar));
  return BUILD_VALUE(v->b, ARITH_INDEX_CAST, i32(v), .operands = VALUES(scalar));
}

static Value compute(Vmi *v, const char *mnemonic, Value a, Value b) {
  return BUILD_MICRO(v->b, mnemonic, words(v), as(v, a, words(v)),
                     value_register(b).kind ? as(v, b, words(v)) : b, all(v));
}

static Value spread(Vmi *v, int64_t value) {
  return BUILD_MICRO(v->b, "vbr", words(v), number(v, value));
}

static Value lane_numbers(Vmi *v, int part) {
  return BUILD_MICRO(v->b, "vci", words(v), number(v, (int64_t)part * PART_LANES));
}

static Value quotient(Vmi *v, Value lanes, int64_t divisor) {
  if (divisor & (divisor - 1)) return compute(v, "vdiv", lanes, spread(v, divisor));
  return compute(v, "vshrs", lanes, number(v, __builtin_ctzll((uint64_t)divisor)));
}

static Value modulo(Vmi *v, Value lanes, int64_t divisor) {
  return compute(v, "vsub", lanes,
                 compute(v, "vmuls", quotient(v, lanes, divisor), number(v, divisor)));
}

static Value where(Vmi *v, Value lanes, const char *test, Value limit, Value mask) {
  return op_result(
      build_micro(v->b, "vcmps", VALUES(lanes, limit, mask), TYPES(masks(v)), "cmp_mode", test), 0);
}

// The lanes of a part from `begin` to `end`, which count from the start of the vector.
static Value between(Vmi *v, int part, int64_t begin, int64_t end, Value mask) {
  int64_t first = (int64_t)part * PART_LANES;
  if (begin > first) mask = where(v, lane_numbers(v, part), "ge", number(v, begin), mask);
  if (end < first + PART_LANES) mask = where(v, lane_numbers(v, part), "lt", number(v, end), mask);
  return mask;
}

static Value choose(Vmi *v, Value mask, Value yes, Value no) {
  return as(v, BUILD_MICRO(v->b, "vsel", words(v), as(v, yes, words(v)), as(v, no, words(v)), mask),
            value_type(yes));
}

// The lane of a vector at each index. They all lie from `begin` to `end`.
static Value pick(Vmi *v, const Value *parts, Value indices, int64_t begin, int64_t end) {
  Value picked = {0};
  for (int64_t part = begin / PART_LANES; part * PART_LANES < end; part++) {
    Value within = compute(v, "vand", indices, spread(v, PART_LANES - 1));
    Value here = BUILD_MICRO(v->b, "vselr", words(v), as(v, parts[part], words(v)), within);
    picked = picked.ptr ? choose(v, where(v, indices, "ge", number(v, part * PART_LANES), all(v)),
                                 here, picked)
                        : here;
  }
  return picked;
}

static Value first_lane(Vmi *v, Value lanes) {
  return BUILD_MICRO(v->b, "vdup", words(v), as(v, lanes, words(v)), all(v));
}

// The op's last operand if that is a mask; or else all lanes.
static Value governing(Vmi *v, int part) {
  int last = op_operand_count(v->op) - 1;
  return operand(v, last).kind == MASK ? operand_parts(v, last)[part] : all(v);
}

// The same elements with or without a sign. A register of floats stays as it is.
static Value with_kind(Vmi *v, Value lanes, PtoKind kind) {
  const PtoFormat *format = format_of(value_register(lanes).elem);
  if (format->kind < PTO_KIND_SIGNED) return lanes;
  return as(v, lanes, vreg_get(dtype_type(v->b->context, pto_integer_type(format->bits, kind))));
}

// Lane by lane.

static bool lower_logic(Vmi *v) {
  int sources = is_named(v, "vnot") ? 1 : 2;
  if (op_operand_count(v->op) != sources) return op_error(v->op, "takes no mask to govern masks");
  Value *parts = result_parts(v, 0);
  const char *mnemonic = arena_printf(v->b->arena, "p%s", name_of(v) + 1);
  for (int k = 0; k < parts_of(result(v, 0)); k++)
    parts[k] = sources == 1 ? BUILD_MICRO(v->b, mnemonic, masks(v), operand_parts(v, 0)[k], all(v))
                            : BUILD_MICRO(v->b, mnemonic, masks(v), operand_parts(v, 0)[k],
                                          operand_parts(v, 1)[k], all(v));
  return true;
}

// The instruction of the same name. To a comparison or a shift, a signless integer is unsigned.
static void lower_part(Vmi *v, int part, Value **results) {
  Builder *b = v->b;
  bool compares = op_has_attr(v->op, "cmp");
  Type elem = operand(v, 0).elem;
  bool is_unsigned = (compares || is_named(v, "vshr")) && mlirTypeIsAInteger(elem) &&
                     mlirIntegerTypeIsSignless(elem);
  ValueVec operands = {0};
  TypeVec types = {0};
  for (int i = 0; i < op_operand_count(v->op); i++) {
    Value value = operand(v, i).kind ? operand_parts(v, i)[part] : op_operand(v->op, i);
    if (is_unsigned && operand(v, i).kind == VECTOR) value = with_kind(v, value, PTO_KIND_UNSIGNED);
    VEC_PUSH(b->arena, &operands, value);
  }
  if (operand(v, op_operand_count(v->op) - 1).kind != MASK) VEC_PUSH(b->arena, &operands, all(v));
  for (int i = 0; i < op_result_count(v->op); i++)
    VEC_PUSH(b->arena, &types,
             result(v, i).kind == MASK ? mask_get(b->context, mask_bits(elem))
             : is_unsigned ? value_type(with_kind(v, operand_parts(v, 0)[part], PTO_KIND_UNSIGNED))
                           : result_type(v));
  Op op = build_micro(b, name_of(v), VALUES_OF(operands), TYPES_OF(types),
                      compares ? "cmp_mode" : "part",
                      is_named(v, "vexpdif") ? "EVEN" : op_string_attr(v->op, "cmp"));
  for (int i = 0; i < 2 && results[i]; i++)
    results[i][part] = as(v, op_result(op, i), part_type(v, value_type(op_result(v->op, i))));
}

static bool lower_lanewise(Vmi *v) {
  bool is_bitwise = *micro_row(v->op)->operands == '*';
  for (int i = 0; is_bitwise && i < (is_named(v, "vnot") ? 1 : 2); i++)
    if (!operand(v, i).kind ||
        !SAME(value_type(op_operand(v->op, i)), value_type(op_result(v->op, 0))))
      return op_error(v->op, "takes vectors or masks of its result's type");
  for (int i = 0; i < op_operand_count(v->op); i++)
    if (operand(v, i).kind && !check_lanes(v, operand(v, i), result(v, 0).lanes)) return false;
  if (operand(v, 0).kind == MASK) return lower_logic(v);
  Value *results[2] = {result_parts(v, 0), op_result_count(v->op) > 1 ? result_parts(v, 1) : NULL};
  for (int k = 0; k < parts_of(result(v, 0)); k++) lower_part(v, k, results);
  return true;
}

static bool lower_select(Vmi *v) {
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++)
    parts[k] = choose(v, operand_parts(v, 0)[k], operand_parts(v, 1)[k], operand_parts(v, 2)[k]);
  return true;
}

static Value convert_part(Vmi *v, Value lanes) {
  Type to = result_type(v), from = value_register(lanes).elem, elem = register_of(to).elem;
  const char *saturation = op_string_attr(v->op, "saturate");
  if (mlirTypeIsAInteger(from) && mlirTypeIsAInteger(elem)) {
    bool clamps = saturation && strcmp(saturation, "SAT") == 0;
    if (elem_bytes(elem) == elem_bytes(from) || (elem_bytes(elem) < elem_bytes(from) && !clamps))
      return as(v, lanes, to);
    if (is_named(v, "extsi") || is_named(v, "extui"))
      lanes = with_kind(v, lanes, is_named(v, "extsi") ? PTO_KIND_SIGNED : PTO_KIND_UNSIGNED);
    if (!micro_conversion(from, elem)) { // to signed bytes
      lanes = BUILD_MICRO(v->b, "vmins", value_type(lanes), lanes, number(v, INT8_MAX), all(v));
      if (format_of(from)->kind == PTO_KIND_SIGNED)
        lanes = BUILD_MICRO(v->b, "vmaxs", value_type(lanes), lanes, number(v, INT8_MIN), all(v));
      return as(v, lanes, to);
    }
  }
  Op op = build_micro(v->b, "vcvt", VALUES(lanes, all(v)), TYPES(to), "sat", saturation);
  op_set_attr(op, "rnd", op_attr(v->op, "rounding"));
  return op_result(op, 0);
}

static bool lower_conversion(Vmi *v) {
  if (!check_lanes(v, operand(v, 0), result(v, 0).lanes)) return false;
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++)
    parts[k] = convert_part(v, operand_parts(v, 0)[k]);
  return true;
}

// Where the lanes differ in width, several narrow ones make a wide one, from its low end.
static bool lower_reinterpretation(Vmi *v) {
  Register from = operand(v, 0), to = result(v, 0);
  int from_bits = 8 * lane_bytes(from.elem), to_bits = 8 * lane_bytes(to.elem);
  if (!check_lanes(v, to, from.lanes * from_bits / to_bits)) return false;
  Value *parts = result_parts(v, 0);
  const Value *sources = operand_parts(v, 0);
  int64_t ratio = MAX(from_bits, to_bits) / MIN(from_bits, to_bits);
  for (int k = 0; k < parts_of(to); k++) {
    int64_t first = (int64_t)k * PART_LANES;
    Value lanes = ratio == 1 ? sources[k] : (Value){0};
    if (to_bits < from_bits) {
      Value numbers = lane_numbers(v, k);
      lanes =
          compute(v, "vshr",
                  pick(v, sources, quotient(v, numbers, ratio), first / ratio, first / ratio + 1),
                  compute(v, "vmuls", modulo(v, numbers, ratio), number(v, to_bits)));
    }
    for (int64_t i = 0; to_bits > from_bits && i < ratio; i++) {
      Value indices = compute(v, "vadds", compute(v, "vmuls", lane_numbers(v, k), number(v, ratio)),
                              number(v, i));
      Value piece =
          pick(v, sources, indices, first * ratio, MIN((first + PART_LANES) * ratio, from.lanes));
      piece = compute(v, "vand", piece, spread(v, (1 << from_bits) - 1));
      lanes = i ? compute(v, "vor", lanes, compute(v, "vshls", piece, number(v, i * from_bits)))
                : piece;
    }
    parts[k] = as(v, lanes, result_type(v));
  }
  return true;
}

// Making lanes and masks.

static bool lower_broadcast(Vmi *v) {
  Register from = operand(v, 0), to = result(v, 0);
  if (from.kind && (!SAME(from.elem, to.elem) || to.lanes % from.lanes))
    return op_error(v->op,
                    "needs a source of its result's elements, whose lanes divide the result's");
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(to); k++) {
    int64_t each = from.kind ? to.lanes / from.lanes : 0, first = (int64_t)k * PART_LANES;
    if (k && from.lanes <= 1) parts[k] = parts[0];
    else if (!from.kind) parts[k] = BUILD_MICRO(v->b, "vbr", result_type(v), op_operand(v->op, 0));
    else if (from.lanes == 1) parts[k] = first_lane(v, *operand_parts(v, 0));
    else
      parts[k] = pick(v, operand_parts(v, 0), quotient(v, lane_numbers(v, k), each), first / each,
                      MIN((first + PART_LANES - 1) / each + 1, from.lanes));
    parts[k] = as(v, parts[k], result_type(v));
  }
  return true;
}

static bool lower_count(Vmi *v) {
  Register to = result(v, 0);
  int64_t groups = groups_of(v, to.lanes);
  const char *order = op_string_attr(v->op, "order");
  Value *parts = result_parts(v, 0);
  for (int k = 0; groups && k < parts_of(to); k++) {
    Value steps =
        groups > 1 ? modulo(v, lane_numbers(v, k), to.lanes / groups) : lane_numbers(v, k);
    if (order && strcmp(order, "DESC") == 0)
      steps = BUILD_MICRO(v->b, "vneg", words(v), steps, all(v));
    if (!mlirTypeIsAInteger(to.elem))
      steps =
          BUILD_MICRO(v->b, "vcvt", vreg_get(dtype_type(v->b->context, PTO_F32)), steps, all(v));
    steps = mlirTypeIsAInteger(to.elem) || type_is(to.elem, PTO_F32)
                ? as(v, steps, result_type(v))
                : BUILD_MICRO(v->b, "vcvt", result_type(v), steps, all(v));
    parts[k] = BUILD_MICRO(v->b, "vadds", result_type(v), steps, op_operand(v->op, 0), all(v));
  }
  return groups;
}

static bool lower_first_lanes(Vmi *v) {
  int64_t size = op_int_attr(v->op, "group_size", result(v, 0).lanes);
  if (size < 1) return op_error(v->op, "group_size must be positive");
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++) {
    Value lanes =
        size < result(v, 0).lanes ? modulo(v, lane_numbers(v, k), size) : lane_numbers(v, k);
    parts[k] = where(v, lanes, "lt", as_i32(v, op_operand(v->op, 0)), all(v));
  }
  return true;
}

static bool lower_fixed_mask(Vmi *v) {
  Attr value = op_attr(v->op, "value");
  const char *pattern = op_string_attr(v->op, "pattern");
  int64_t lanes = result(v, 0).lanes;
  if (pattern ? strncmp(pattern, "PAT_ALL", strlen("PAT_ALL")) != 0
              : !value.ptr || !mlirAttributeIsADenseIntElements(value) ||
                    mlirElementsAttrGetNumElements(value) != lanes ||
                    !type_is(shape_of(mlirAttributeGetType(value)).elem, PTO_BOOL))
    return op_error(v->op, "needs %s",
                    pattern ? "PAT_ALL or PAT_ALLF" : "a value with an i1 for each lane");
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++) {
    parts[k] = op_result(build_micro(v->b, "pset_b32", NO_VALUES, TYPES(masks(v)), "pattern",
                                     pattern ? pattern : "PAT_ALLF"),
                         0);
    int64_t last = MIN((k + 1L) * PART_LANES, lanes);
    for (int64_t begin = (int64_t)k * PART_LANES, end; !pattern && begin < last; begin = end + 1) {
      for (end = begin; end < last && mlirDenseElementsAttrGetBoolValue(value, end);) end++;
      if (end > begin)
        parts[k] =
            BUILD_MICRO(v->b, "por", masks(v), parts[k], between(v, k, begin, end, all(v)), all(v));
    }
  }
  return true;
}

// Across lanes.

static bool lower_permutation(Vmi *v) {
  if (!check_lanes(v, operand(v, 1), result(v, 0).lanes)) return false;
  int bits = 8 * elem_bytes(operand(v, 1).elem);
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++) {
    Value indices =
        compute(v, "vand", operand_parts(v, 1)[k], spread(v, bits < 32 ? (1 << bits) - 1 : -1));
    parts[k] = as(v, pick(v, operand_parts(v, 0), indices, 0, operand(v, 0).lanes), result_type(v));
  }
  return true;
}

// Lane i of the two results together is lane i / 2 of source i % 2; or, to undo that, lane
// 2 (i % L) + i / L of the two sources together.
static bool lower_interleaving(Vmi *v) {
  int64_t lanes = result(v, 0).lanes;
  bool undoes = is_named(v, "vdintlv");
  for (int half = 0; half < 2; half++) {
    Value *parts = result_parts(v, half);
    for (int k = 0; k < parts_of(result(v, 0)); k++) {
      Value at =
          undoes ? compute(v, "vmuls", lane_numbers(v, k), number(v, 2)) : lane_numbers(v, k);
      at = compute(v, "vadds", at, number(v, undoes ? half : half * lanes));
      Value is_second = undoes ? where(v, at, "ge", number(v, lanes), all(v))
                               : where(v, modulo(v, at, 2), "eq", number(v, 1), all(v));
      Value indices = undoes ? modulo(v, at, lanes) : quotient(v, at, 2);
      Value both = choose(v, is_second, pick(v, operand_parts(v, 1), indices, 0, lanes),
                          pick(v, operand_parts(v, 0), indices, 0, lanes));
      parts[k] = as(v, choose(v, governing(v, k), both, spread(v, 0)), result_type(v));
    }
  }
  return true;
}

// Of the lanes from `begin` to `end`, in lane 0.
static Value reduce(Vmi *v, int64_t begin, int64_t end) {
  const char *fold = is_named(v, "vcmax") ? "max" : is_named(v, "vcmin") ? "min" : "add";
  Type type = part_type(v, value_type(op_operand(v->op, 0)));
  const PtoFormat *format = format_of(register_of(type).elem);
  bool widens = *fold == 'a' && format->kind >= PTO_KIND_SIGNED && format->bits < 32;
  Type made =
      widens ? vreg_get(dtype_type(v->b->context, pto_integer_type(2 * format->bits, format->kind)))
             : type;
  Value total = {0};
  for (int k = (int)(begin / PART_LANES); (int64_t)k * PART_LANES < end; k++) {
    Value one =
        BUILD_MICRO(v->b, arena_printf(v->b->arena, "vc%s", fold), made, operand_parts(v, 0)[k],
                    between(v, k, begin, end, operand_parts(v, 1)[k]));
    total = total.ptr ? BUILD_MICRO(v->b, arena_printf(v->b->arena, "v%s", fold), made, total, one,
                                    all(v))
                      : one;
  }
  return total;
}

static bool lower_reduction(Vmi *v) {
  int64_t groups = groups_of(v, operand(v, 0).lanes);
  if (!groups || !check_lanes(v, result(v, 0), groups)) return false;
  int64_t size = operand(v, 0).lanes / groups;
  Value *parts = result_parts(v, 0);
  for (int64_t group = 0; group < groups; group++) {
    Value one = reduce(v, group * size, (group + 1) * size), *part = &parts[group / PART_LANES];
    if (group % PART_LANES)
      one = choose(v, where(v, lane_numbers(v, 0), "eq", number(v, group % PART_LANES), all(v)),
                   first_lane(v, one), *part);
    *part = as(v, one, result_type(v));
  }
  return true;
}

// An instruction counts 128 bins, which make two parts.
static bool lower_histogram(Vmi *v) {
  Register bins = result(v, 0);
  if (!SAME(value_type(op_operand(v->op, 0)), value_type(op_result(v->op, 0))) ||
      elem_bytes(bins.elem) != 2 || (bins.lanes != 128 && bins.lanes != 256))
    return op_error(v->op, "must take and give 128 or 256 bins of 16 bits");
  Value *parts = result_parts(v, 0), counts = {0};
  for (int k = 0; k < parts_of(bins); k++) {
    if (k % 2 == 0) counts = BUILD_MICRO(v->b, "vbr", result_type(v), number(v, 0));
    for (int from = 0; k % 2 == 0 && from < parts_of(operand(v, 1)); from++)
      counts = BUILD_MICRO(v->b, is_named(v, "vchist") ? "chistv2" : "dhistv2", result_type(v),
                           counts, operand_parts(v, 1)[from],
                           between(v, from, 0, operand(v, 1).lanes, operand_parts(v, 2)[from]),
                           number(v, k / 2));
    Value half =
        BUILD_MICRO(v->b, "vzunpack", words(v), counts, build_int(v->b, index_type(v->b), k % 2));
    parts[k] = as(v, compute(v, "vadd", half, operand_parts(v, 0)[k]), result_type(v));
  }
  return true;
}

// Memory.

// Where the lanes of a load or a store are: in rows of `size`, which are `stride` elements apart.
typedef struct {
  Value pointer, offset, stride; // the stride is null for one row
  int64_t lanes, size;
  int bytes; // of an element
} Layout;

static bool read_layout(Vmi *v, int first, Register vector, Layout *out) {
  int64_t groups = groups_of(v, vector.lanes);
  if (!groups) return false;
  const char *mode = op_string_attr(v->op, "dist_mode");
  *out = (Layout){op_operand(v->op, first), op_operand(v->op, first + 1), .lanes = vector.lanes,
                  .size = vector.lanes / groups};
  Type elem;
  local_ptr_read(value_type(out->pointer), &elem, NULL);
  out->bytes = elem_bytes(elem);
  bool has_stride = op_operand_count(v->op) > first + 2 && !operand(v, first + 2).kind;
  if (has_stride) out->stride = op_operand(v->op, first + 2);
  if (has_stride != op_has_attr(v->op, "group") ||
      (has_stride && !mlirTypeIsAIndex(value_type(out->stride))))
    return op_error(v->op, "takes a stride, which is an index, with `group` and only then");
  if (mode && strcmp(mode, "continuous") != 0 && (first || strcmp(mode, "brc") != 0))
    return op_error(v->op, "has the dist_mode '%s', which is not supported", mode);
  bool truncates = first && mlirTypeIsAInteger(vector.elem) && out->bytes < lane_bytes(vector.elem);
  return out->bytes == lane_bytes(vector.elem) || truncates ||
         op_error(v->op, "needs a pointer to %s", type_text(vector.elem).s);
}

static Value index_op(Vmi *v, const char *name, Value a, int64_t b) {
  return BUILD_VALUE(v->b, name, index_type(v->b),
                     .operands = VALUES(a, build_int(v->b, index_type(v->b), b)));
}

// The offset of a part that fills whole blocks of one row, as an aligned load or store needs; or
// null. An offset that is not constant is taken to be aligned, as PTOAS takes it.
static Value aligned_offset(Vmi *v, const Layout *at, int part) {
  int64_t first = (int64_t)part * PART_LANES, count = MIN(at->lanes - first, PART_LANES), known;
  if (first / at->size != (first + count - 1) / at->size || count * at->bytes % PTO_VF_BLOCK ||
      first % at->size * at->bytes % PTO_VF_BLOCK ||
      (value_constant(at->offset, &known) && known * at->bytes % PTO_VF_BLOCK) ||
      (at->stride.ptr && value_constant(at->stride, &known) && known * at->bytes % PTO_VF_BLOCK))
    return (Value){0};
  Value offset =
      first % at->size ? index_op(v, ARITH_ADDI, at->offset, first % at->size) : at->offset;
  if (first < at->size) return offset;
  return BUILD_VALUE(v->b, ARITH_ADDI, index_type(v->b),
                     .operands =
                         VALUES(offset, index_op(v, ARITH_MULI, at->stride, first / at->size)));
}

static Value start_of(Vmi *v, const Layout *at) {
  return BUILD_VALUE(v->b, "pto.addptr", value_type(at->pointer),
                     .operands = VALUES(at->pointer, at->offset));
}

static Value indices_of(Vmi *v, const Layout *at, int part) {
  Value lanes = lane_numbers(v, part);
  if (!at->stride.ptr) return lanes;
  return compute(v, "vadd",
                 compute(v, "vmuls", quotient(v, lanes, at->size), as_i32(v, at->stride)),
                 modulo(v, lanes, at->size));
}

// Narrow elements go by 16-bit indices, of which the even ones are ours.
static Value narrowed(Vmi *v, Value indices, int bytes) {
  return bytes < 4 ? as(v, indices, vreg_get(dtype_type(v->b->context, PTO_U16))) : indices;
}

static Value gather(Vmi *v, Value pointer, Value indices, Value mask) {
  int bytes = lane_bytes(result(v, 0).elem);
  Type type = bytes == 1 ? vreg_get(dtype_type(v->b->context, PTO_U16)) : result_type(v);
  return as(v, BUILD_MICRO(v->b, "vgather2", type, pointer, narrowed(v, indices, bytes), mask),
            result_type(v));
}

static void scatter(Vmi *v, Value lanes, Value pointer, Value indices, Value mask) {
  Type elem;
  local_ptr_read(value_type(pointer), &elem, NULL);
  build_micro(
      v->b, "vscatter",
      VALUES(as(v, lanes, vreg_get(elem)), pointer, narrowed(v, indices, elem_bytes(elem)), mask),
      (Types){0}, NULL, NULL);
}

// A part that is not full is gathered, lest it read its neighbours.
static bool lower_load(Vmi *v) {
  static const char *const widening[] = {[1] = "UNPK4", [2] = "UNPK_B16", [4] = "NORM"};
  Layout at;
  if (!read_layout(v, 0, result(v, 0), &at)) return false;
  const char *mode = op_string_attr(v->op, "dist_mode");
  bool spreads = mode && strcmp(mode, "brc") == 0;
  Value *parts = result_parts(v, 0);
  for (int k = 0; k < parts_of(result(v, 0)); k++) {
    Value offset = spreads                             ? at.offset
                   : (k + 1L) * PART_LANES <= at.lanes ? aligned_offset(v, &at, k)
                                                       : (Value){0};
    const char *dist =
        spreads ? arena_printf(v->b->arena, "BRC_B%d", 8 * at.bytes) : widening[at.bytes];
    parts[k] = offset.ptr ? op_result(build_micro(v->b, "vlds", VALUES(at.pointer, offset),
                                                  TYPES(result_type(v)), "dist", dist),
                                      0)
                          : gather(v, start_of(v, &at), indices_of(v, &at, k),
                                   between(v, k, 0, at.lanes, all(v)));
  }
  return true;
}

static bool lower_store(Vmi *v) {
  static const char *const narrowing[] = {[1] = "PK4_B32", [2] = "PK_B32", [4] = "NORM_B32"};
  Layout at;
  Register last = operand(v, op_operand_count(v->op) - 1);
  if (!read_layout(v, 1, operand(v, 0), &at) || (last.kind && !check_lanes(v, last, at.lanes)))
    return false;
  for (int k = 0; k < parts_of(operand(v, 0)); k++) {
    Value lanes = operand_parts(v, 0)[k], offset = aligned_offset(v, &at, k);
    Value mask = between(v, k, 0, at.lanes, governing(v, k));
    if (offset.ptr)
      build_micro(v->b, "vsts", VALUES(lanes, at.pointer, offset, mask), (Types){0}, "dist",
                  narrowing[at.bytes]);
    else scatter(v, lanes, start_of(v, &at), indices_of(v, &at, k), mask);
  }
  return true;
}

static bool lower_indexed(Vmi *v) {
  bool stores = is_named(v, "vscatter");
  Register indices = operand(v, 1 + stores);
  if (!check_lanes(v, indices, operand(v, 2 + stores).lanes)) return false;
  Value *parts = stores ? NULL : result_parts(v, 0);
  for (int k = 0; k < parts_of(indices); k++) {
    Value mask = between(v, k, 0, indices.lanes, governing(v, k)),
          at = operand_parts(v, 1 + stores)[k];
    if (elem_bytes(indices.elem) < 4)
      at = compute(v, "vand", at, spread(v, (1 << 8 * elem_bytes(indices.elem)) - 1));
    if (stores) scatter(v, operand_parts(v, 0)[k], op_operand(v->op, 1), at, mask);
    else parts[k] = gather(v, op_operand(v->op, 0), at, mask);
  }
  return true;
}

static bool check_supported(Vmi *v) {
  const char *mode = op_string_attr(v->op, "pmode");
  bool has_old_lanes = op_result_count(v->op) && !is_named(v, "vsel");
  if (mode && strcmp(mode, "zero") != 0 && has_old_lanes)
    return op_error(v->op, "has the pmode '%s', which is not supported; use vsel", mode);
  for (int i = 0; i < op_operand_count(v->op) + op_result_count(v->op); i++) {
    Register r =
        i < op_operand_count(v->op) ? operand(v, i) : result(v, i - op_operand_count(v->op));
    if (r.kind == VECTOR && lane_bytes(r.elem) > 4)
      return op_error(v->op, "has lanes of %s, but VMI's have at most 32 bits",
                      type_text(r.elem).s);
  }
  return true;
}

bool lower_vmi_op(Vmi *v) {
  static const struct {
    const char *names; // each between spaces
    bool (*lower)(Vmi *v);
  } lowerings[] = {
      {" vload load ", lower_load},
      {" vstore store ", lower_store},
      {" vgather vscatter ", lower_indexed},
      {" vbrc group_broadcast ", lower_broadcast},
      {" vci ", lower_count},
      {" create_mask create_group_mask ", lower_first_lanes},
      {" pset constant_mask ", lower_fixed_mask},
      {" vsel ", lower_select},
      {" vselr ", lower_permutation},
      {" vintlv vdintlv ", lower_interleaving},
      {" vcadd vcmax vcmin group_reduce_addi ", lower_reduction},
      {" vdhist vchist ", lower_histogram},
      {" vcvt extsi extui trunci ", lower_conversion},
      {" vinterpret_cast ", lower_reinterpretation},
  };
  const char *name = arena_printf(v->b->arena, " %s ", name_of(v));
  bool (*lower)(Vmi *) = lower_lanewise;
  for (size_t i = 0; i < COUNT(lowerings); i++)
    if (strstr(lowerings[i].names, name)) lower = lowerings[i].lower;
  return check_supported(v) && lower(v);
}
