// Checks an op of pto/micro.h against its row.
#include "pto/micro.h"
#include "pto/row.h"
#include "ptoc/rules/element_sets.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const MicroRow *micro_row(Op op) {
  const void *row = br_op_row(op);
  return is_micro_row(row) ? row : NULL;
}

// Attributes.

// clang-format off
#define ROUNDING(letter) {MODES_ROUNDING, #letter, "ROUND_" #letter}
#define SCALAR(word, letter) {MODES_SCALAR_ROUNDING, #word, "ROUND_" #letter}
#define TEST(name) {MODES_TEST, #name, #name}, {MODES_TEST, "o" #name, #name}
#define CACHE(name) {MODES_CACHE, #name, "cache_line_t::" #name}
static const struct Mode {
  ModeFamily family;
  const char *word, *cpp;
} modes[] = {
#define PTO_VF_MODE(family, name, word, value) {MODES_##family, word, #name},
#include "ptoc/vf.def"
    ROUNDING(R), ROUNDING(A), ROUNDING(F), ROUNDING(C), ROUNDING(Z), ROUNDING(O), ROUNDING(H),
    SCALAR(r, R), SCALAR(a, A), SCALAR(f, F), SCALAR(c, C), SCALAR(z, Z), SCALAR(o, O),
    TEST(eq), {MODES_TEST, "ne", "ne"}, TEST(lt), TEST(le), TEST(gt), TEST(ge),
    {MODES_UPDATE, "POST_UPDATE", "POST_UPDATE"}, {MODES_UPDATE, "NO_POST_UPDATE", "NO_POST_UPDATE"},
    {MODES_SPECIAL, "AR", "SPR_AR"},
    CACHE(SINGLE_CACHE_LINE), CACHE(ENTIRE_DATA_CACHE), CACHE(CACHELINE_OUT), CACHE(CACHELINE_ALL), CACHE(CACHELINE_UB),
    {MODES_FENCE, "ALL", "DSB_ALL"}, {MODES_FENCE, "DDR", "DSB_DDR"}, {MODES_FENCE, "UB", "DSB_UB"},
};
// clang-format on

// The C++ name will do for the word.
const char *micro_mode(const MicroAttr *attr, const char *word) {
  for (const struct Mode *mode = modes; word && mode < modes + COUNT(modes); mode++)
    if (attr->families >> mode->family & 1 &&
        (strcmp(mode->word, word) == 0 || strcmp(mode->cpp, word) == 0))
      return mode->cpp;
  return NULL;
}

const MicroAttr *micro_attr(const MicroRow *row, const char *name) {
  for (size_t i = 0; row && i < COUNT(row->attrs); i++)
    if (row->attrs[i].name && strcmp(row->attrs[i].name, name) == 0) return &row->attrs[i];
  return NULL;
}

static Phrase choices(const MicroAttr *attr) {
  Phrase text = {0};
  for (const struct Mode *mode = modes; mode < modes + COUNT(modes); mode++) {
    size_t used = strlen(text.s);
    if (attr->families >> mode->family & 1)
      snprintf(text.s + used, sizeof text.s - used, "%s%s", used ? ", " : "", mode->word);
  }
  return text;
}

// Names with a dot belong to whoever put them there.
static bool verify_attrs(Op op, const MicroRow *row) {
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute given = mlirOperationGetAttribute(op, i);
    const char *name = mlirIdentifierStr(given.name).data;
    const MicroAttr *attr = micro_attr(row, name);
    if (strchr(name, '.') || (row->verify == verify_copy && strcmp(name, CLAUSES_ATTR) == 0))
      continue;
    if (!attr) return op_error(op, "has no attribute '%s'", name);
    if (attr->families && !micro_mode(attr, op_string_attr(op, name)))
      return op_error(op, "%s must be one of %s", name, choices(attr).s);
  }
  for (MicroWord word = {.rest = row->operands}; micro_next(&word);)
    if (word.letter == '"' && !op_has_attr(op, word.name))
      return op_error(op, "needs the attribute '%s'", word.name);
  return true;
}

// Values.

// The first value that has this letter.
static Type type_of_letter(Op op, char letter) {
  const MicroRow *row = micro_row(op);
  for (int results = 0; results < 2; results++) {
    int next = 0, count = results ? op_result_count(op) : op_operand_count(op);
    for (MicroWord word = {.rest = results ? row->results : row->operands};
         next < count && micro_next(&word); next += word.letter != '"')
      if (word.letter == letter || (word.letter == 'z' && letter == 'x'))
        return value_type(results ? op_result(op, next) : op_operand(op, next));
  }
  return (Type){0};
}

Type micro_elem(Op op) {
  Type vector = type_of_letter(op, 'v');
  return vector.ptr ? register_of(vector).elem : vector;
}

static bool points_to_vec(Type type) {
  PtoSpace space;
  return local_ptr_read(type, NULL, &space) && space == PTO_VEC;
}

// NULL if the type is what the letter stands for; or else that, in words.
static const char *expected(Op op, char letter, Type type, Phrase *room) {
  bool is_vmi = !micro_row(op)->cpp;
  Register r = register_of(type);
  if (r.kind && r.kind != ALIGNMENT && r.is_vmi != is_vmi)
    return is_vmi ? "one of VMI's types" : "no type of VMI";
  Type like = type_of_letter(op, strchr("xyz", letter) ? 'x' : 'v');
  Register lead = like.ptr ? register_of(like) : (Register){0};
  switch (letter) {
  case 'v':
    if (r.kind != VECTOR) return "a vreg";
    return SAME(type, like) ? NULL : (*room = type_text(like), room->s);
  case 'w': return r.kind == VECTOR ? NULL : "a vreg";
  case 'i': return r.kind == VECTOR && mlirTypeIsAInteger(r.elem) ? NULL : "a vreg of integers";
  case 'm':
    if (r.kind != MASK || lead.kind != VECTOR) return r.kind == MASK ? NULL : "a mask";
    if (is_vmi) return r.lanes == lead.lanes ? NULL : "a mask with a lane for each of the vector's";
    *room = type_text(mask_get(op_context(op), mask_bits(lead.elem)));
    return r.lanes == 8 * PTO_VF_BYTES / mask_bits(lead.elem) ? NULL : room->s;
  case 'k': return r.kind == MASK ? NULL : "a mask";
  case 'a': return r.kind == ALIGNMENT ? NULL : "!pto.align";
  case 'p': return points_to_vec(type) ? NULL : "a pointer to ub";
  case 'g': return ptr_read(type, NULL) ? NULL : "a pointer to gm";
  case 'q': return ptr_read(type, NULL) || points_to_vec(type) ? NULL : "a pointer to gm or ub";
  case 's':
    if (lead.kind == VECTOR && mlirTypeIsAInteger(lead.elem)) goto integer;
    return type_is_float(type) ? NULL : "a float";
  case 'x':
  case 'y':
  case 'z':
    if (!elem_bit(type)) return "a scalar";
    return SAME(type, like) ? NULL : (*room = type_text(like), room->s);
  case 'o': return mlirTypeIsAIndex(type) ? NULL : "an index";
  case 'b': return kinds_of(type) & KIND_I1 ? NULL : "an i1";
  case 'n':
  integer:
    return kinds_of(type) & KIND_INTEGER ? NULL : "an integer";
  default: return NULL;
  }
}

static bool verify_values(Op op, const char *words, bool results, int count) {
  const char *what = results ? "result" : "operand";
  int next = 0, least = 0, most = 0;
  for (MicroWord word = {.rest = words}; micro_next(&word);) {
    if (word.letter == '"') continue;
    most++, least += !word.is_optional;
    if (next >= count) continue;
    Type type = value_type(results ? op_result(op, next) : op_operand(op, next));
    Phrase room;
    const char *wish = expected(op, word.letter, type, &room);
    if (wish) return op_error(op, "%s %d must be %s, not %s", what, next, wish, type_text(type).s);
    next++;
  }
  return (count >= least && count <= most) ||
         op_error(op, "must have %d %ss, not %d", count < least ? least : most, what, count);
}

static Type pointer_type(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (kinds_of(value_type(op_operand(op, i))) & (KIND_PTR | KIND_LOCAL_PTR))
      return value_type(op_operand(op, i));
  return (Type){0};
}

static bool verify_pointer(Op op) {
  Type pointer = pointer_type(op), scalar = type_of_letter(op, 'x');
  if (!pointer.ptr) return true;
  if (scalar.ptr && format_of(scalar) != format_of(elem_of(pointer)))
    return op_error(op, "has a pointer to %s, but a value of %s", type_text(elem_of(pointer)).s,
                    type_text(scalar).s);
  Type last = op_result_count(op) ? value_type(op_result(op, op_result_count(op) - 1)) : pointer;
  if (points_to_vec(last) && !SAME(last, pointer))
    return op_error(op, "must give back its pointer as %s", type_text(pointer).s);
  return !op_is(op, "pto.vldus") || op_operand_count(op) == op_result_count(op) ||
         op_error(op, "gives its pointer back if it has an increment, and only then");
}

bool micro_verify(Op op) {
  const MicroRow *row = micro_row(op);
  const Target *target = target_of(op);
  if (!target) return false;
  if (!chip_of(target)->has_registers || target_is_host(target))
    return op_error(op, "is not an instruction of %s; it needs a5", target->name);
  int operands = op_operand_count(op);
  for (Clause clause = {0}; micro_next_clause(op, &clause);) operands -= clause.operands.count;
  if (!verify_attrs(op, row) || !verify_values(op, row->operands, false, operands) ||
      !verify_values(op, row->results, true, op_result_count(op)) || !verify_pointer(op))
    return false;
  Type elem = micro_elem(op).ptr ? micro_elem(op) : type_of_letter(op, 'x');
  if (row->elements && elem.ptr && !(elem_bit(elem) & row->elements))
    return op_error(op, "takes %s, not %s", pto_elements_text(row->elements).text,
                    type_text(elem).s);
  return !row->verify || row->verify(op);
}

// What the rows cannot say.

unsigned micro_conversion(Type from, Type to) {
#define PTO_VF_CAST(sources, results, takes)                                                       \
  if (elem_bit(from) & (sources) && elem_bit(to) & (results)) return takes;
#include "ptoc/vf.def"
  return 0;
}

bool verify_conversion(Op op) {
  Type from = micro_elem(op), to = value_register(op_result(op, 0)).elem;
  if (!micro_conversion(from, to))
    return op_error(op, "cannot convert %s to %s", type_text(from).s, type_text(to).s);
  int bits[] = {format_of(from)->bits, format_of(to)->bits};
  int parts = MAX(bits[0], bits[1]) / MIN(bits[0], bits[1]);
  const char *part = micro_mode(micro_attr(micro_row(op), "part"), op_string_attr(op, "part"));
  if (part && (parts == 4) != (strncmp(part, "PART_P", strlen("PART_P")) == 0) && parts > 1)
    return op_error(op, "part must be %s", parts == 4 ? "P0 to P3" : "EVEN or ODD");
  return true;
}

bool verify_same_width(Op op) {
  Register a = value_register(op_operand(op, 0)), b = value_register(op_operand(op, 1));
  return a.lanes == b.lanes ||
         op_error(op, "operand 1 must have %" PRId64 " lanes, not %" PRId64, a.lanes, b.lanes);
}

bool verify_copy(Op op) {
  bool loads = op_is(op, "pto.mte_gm_ub"), stores = op_is(op, "pto.mte_ub_gm");
  Clause clause = {0};
  while (micro_next_clause(op, &clause)) {
    int count = clause.operands.count;
    bool pads = loads && strcmp(clause.name, "pad") == 0;
    bool fits = clause.index == 1 ? strcmp(clause.name, "nburst") == 0 && count == 3
                : strcmp(clause.name, "loop") == 0 ? (loads || stores) && count == 3
                : pads ? count == 1 || count == 3
                       : stores && strcmp(clause.name, "l2_cache_ctl") == 0 && count == 1;
    if (!fits) return op_error(op, "cannot have '%s' with %d operands there", clause.name, count);
    for (int i = 0; i < count; i++)
      if (!(kinds_of(value_type(group_at(clause.operands, i))) &
            (pads && !i ? KIND_SCALAR : KIND_INTEGER)))
        return op_error(op, "must have numbers in '%s'", clause.name);
  }
  return clause.index || op_error(op, "needs nburst(count, source stride, destination stride)");
}

bool pto_simt_launch_verify(Op op, Op callee) {
  const Target *target = target_of(op);
  if (!target) return false;
  if (!chip_of(target)->has_registers || target_is_host(target))
    return op_error(op, "is not an instruction of %s; it needs a5", target->name);
  if (!op_is(callee, "func.func") || !op_has_attr(callee, "pto.simt_entry"))
    return op_error(op, "must name a function that is marked pto.simt_entry");
  Type type = mlirTypeAttrGetValue(op_attr(callee, "function_type"));
  int count = (int)mlirFunctionTypeGetNumInputs(type), given = op_operand_count(op) - 3;
  if (count != given) return op_error(op, "must pass %d arguments, not %d", count, given);
  for (int i = 0; i < count; i++)
    if (!SAME(mlirFunctionTypeGetInput(type, i), value_type(op_operand(op, i + 3))))
      return op_error(op, "must pass %s as argument %d",
                      type_text(mlirFunctionTypeGetInput(type, i)).s, i);
  return true;
}
