// The ops of pto/micro.h as the chip's intrinsics. Each register is a variable.
#include "pto/micro.h"
#include "emit/tile_impl.h"
#include "ops/func.h"
#include "ops/scf.h"
#include "pto/names.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *vector_type(Writer *w, PtoDType id) {
  const PtoFormat *format = &pto_formats[id];
  bool is_signed = format->kind == PTO_KIND_SIGNED;
  return arena_printf(w->out->arena, "vector_%s%s%s", is_signed ? "s" : "",
                      format->name + is_signed, format->bits == 4 ? "x2" : "");
}

const char *register_type(Writer *w, Type type) {
  Register r = register_of(type);
  if (!r.kind || r.is_vmi) return NULL;
  return r.kind == VECTOR ? vector_type(w, format_of(r.elem)->id)
         : r.kind == MASK ? "vector_bool"
                          : "vector_align";
}

bool is_intrinsic_name(const char *name) {
  static const char *const names[] = {
#define PTO_VF(name, ...) #name,
#define PTO_VF_MODE(family, name, ...) #name,
#include "ptoc/vf.def"
      "POST_UPDATE", "threadIdx", "blockDim"};
  for (size_t i = 0; i < COUNT(names); i++)
    if (*name == *names[i] && strcmp(name, names[i]) == 0) return true;
  if (strncmp(name, "vector_", strlen("vector_")) != 0) return false;
  // A register's type, such as vector_bf16; but a caller may know a function by vector_consumer.
  const char *rest = name + strlen("vector_");
  size_t letters = strcspn(rest, "0123456789_");
  return (letters <= strlen("hif") && isdigit((unsigned char)rest[letters])) ||
         strcmp(rest, "bool") == 0 || strcmp(rest, "align") == 0 || strcmp(rest, "address") == 0;
}

void write_micro_prelude(Text *out, Op root) {
  FOR_NESTED(op, root) {
    bool reaches_vec = (is_pto_load_scalar(op) || is_pto_store_scalar(op)) &&
                       local_ptr_read(value_type(isa_operand(op, "ptr")), NULL, NULL);
    if (!micro_row(op) && !is_pto_vecscope(op) && !is_pto_simt_launch(op) && !reaches_vec) continue;
    return text_printf(
        out, "#ifdef PTO_COMMON_REGISTERS_HPP // the device compiler has the copies built in\n"
             "#include \"ptoc/cce.hpp\"\n#endif\n#ifndef PTO_LOCAL\n"
             "#define PTO_LOCAL(pointer) (pointer)\n#endif\n");
  }
}

// Results.

static bool uses(Op op, Value value) {
  FOR_USES(use, value)
    if (op_contains(op, use_owner(use))) return true;
  return false;
}

// The variable that a loop carries, if a register can go straight there: the loop yields it, and
// has no further use for what the variable holds. Or else null.
static Value carried_home(Value result) {
  Op op = value_def(result), loop = op_parent(op);
  if (!is_scf_for(loop) || !value_register(result).kind) return (Value){0};
  FOR_USES(use, result) {
    if (!SAME(use_owner(use), block_terminator(op_block(op)))) continue;
    Value home = for_carried(loop, use_index(use));
    bool is_free = op_result_count(op) == 1;
    FOR_USES(other, home)
      is_free &=
          !op_is(use_owner(other), "pto.vbitcast") && !op_is(use_owner(other), "pto.pbitcast");
    for (Op later = op_next(op); is_free && later.ptr; later = op_next(later))
      is_free = !uses(later, home);
    if (is_free) return home;
  }
  return (Value){0};
}

// A register that starts as a copy may take a loop's variable only if it is a copy of that.
static void declare(Writer *w, Value result, const char *initial) {
  Value home = carried_home(result);
  if (home.ptr && (!initial || strcmp(initial, cpp_value(w, home)) == 0))
    return cpp_bind(w, result, cpp_value(w, home));
  Register r = value_register(result);
  const char *name = cpp_name(w, result, r.kind == MASK ? "mask" : r.kind ? "reg" : "v");
  text_line(w->out, initial ? "%s = %s;" : "%s;", cpp_declaration(w, cpp_type(w, result), name),
            initial);
}

// Templates.

typedef struct {
  Writer *w;
  Op op;
  Value advanced; // the result that stands in for the pointer, and moves on; or null
} Call;

static bool is_pointer(Value value) {
  return kinds_of(value_type(value)) & (KIND_PTR | KIND_LOCAL_PTR);
}

// A register, a scalar or a pointer whose integers are of that kind.
static const char *with_sign(Writer *w, Value value, PtoKind kind) {
  Arena *arena = w->out->arena;
  Type type = value_type(value);
  bool is_vector = register_of(type).kind == VECTOR, is_local = local_ptr_read(type, NULL, NULL);
  const PtoFormat *format = format_of(is_vector ? register_of(type).elem : elem_of(type));
  const char *text = cpp_operand(w, value);
  if (is_local) text = arena_printf(arena, "PTO_LOCAL(%s)", text);
  if (format->kind < PTO_KIND_SIGNED || format->kind == kind) return text;
  PtoDType id = pto_integer_type(format->bits, kind);
  if (is_vector) return arena_printf(arena, "(%s &)%s", vector_type(w, id), text);
  if (!is_pointer(value)) return arena_printf(arena, "%s(%s)", pto_formats[id].cpp, text);
  return arena_printf(arena, "(%s %s *)%s", is_local ? "__ubuf__" : "__gm__", pto_formats[id].cpp,
                      text);
}

// NULL for an operand that is absent.
static const char *operand_text(const Call *call, char mark, int index) {
  if (mark == '%') return cpp_value(call->w, op_result(call->op, index));
  if (mark == '@') return cpp_type(call->w, op_result(call->op, index));
  if (index >= op_operand_count(call->op)) return NULL;
  Value value = op_operand(call->op, index);
  if (mark == '$')
    return cpp_operand(call->w, call->advanced.ptr && is_pointer(value) ? call->advanced : value);
  bool is_unsigned = mark == '^' || (mark == '~' && op_has_attr(call->op, "unsigned"));
  return with_sign(call->w, value, is_unsigned ? PTO_KIND_UNSIGNED : PTO_KIND_SIGNED);
}

// NULL for an attribute that is absent.
static const char *attr_text(const Call *call, const char *name) {
  const MicroAttr *attr = micro_attr(micro_row(call->op), name);
  if (attr->families) return micro_mode(attr, op_string_attr(call->op, name));
  if (!op_has_attr(call->op, name)) return NULL;
  return arena_printf(call->w->out->arena, "%d", (int)op_int_attr(call->op, name, 0));
}

static size_t identifier_length(const char *at) {
  size_t length = 0;
  while (isalnum(at[length]) || at[length] == '_') length++;
  return length;
}

static const char *fill_in(const Call *call, const char *at, const char *end) {
  Arena *arena = call->w->out->arena;
  Text text = {.arena = arena};
  while (at < end) {
    char mark = *at++;
    const char *piece = "";
    if (strchr("$%^&~@", mark) && isdigit(*at)) {
      piece = operand_text(call, mark, (int)strtol(at, (char **)&at, 10));
    } else if (mark == '#') {
      size_t length = identifier_length(at);
      piece = attr_text(call, arena_printf(arena, "%.*s", (int)length, at));
      at += length;
      if (*at == '=' && piece) at += 1 + identifier_length(at + 1), at += *at == '@';
      else if (*at == '=') at++, piece = "";
    } else if (mark == '@') {
      text_printf(&text, "%d", mask_bits(micro_elem(call->op)));
    } else if (mark == '+') {
      piece = call->advanced.ptr ? ", POST_UPDATE" : "";
    } else {
      text_append(&text, mark == '\\' ? at++ : &mark, 1);
    }
    if (piece) text_printf(&text, "%s", piece);
    else text.len -= strlen(", ");
  }
  return arena_printf(arena, "%.*s", (int)text.len, text.at);
}

static void write_template(Writer *w, Op op, const char *cpp) {
  Call call = {w, .op = op};
  int count = op_result_count(op);
  if (count && strchr(cpp, '+') && is_pointer(op_result(op, count - 1))) {
    int pointer = 0;
    while (!is_pointer(op_operand(op, pointer))) pointer++;
    declare(w, call.advanced = op_result(op, --count), cpp_value(w, op_operand(op, pointer)));
  }
  for (int i = 0; i < count; i++)
    if (!strstr(cpp, arena_printf(w->out->arena, "%%%d = ", i))) declare(w, op_result(op, i), NULL);
  for (const char *end; *cpp; cpp = end + (*end == ';')) {
    end = cpp + strcspn(cpp, ";");
    bool declares = *cpp == '%';
    const char *code = fill_in(&call, cpp + (declares ? strlen("%0 = ") : 0), end);
    if (!*end) mark_source_line(w, op);
    if (declares) declare(w, op_result(op, cpp[1] - '0'), code);
    else text_line(w->out, "%s;", code);
  }
}

// Ops with code of their own.

// The chip has a signature for each pair of types, with just the modes that matter to it.
static void write_conversion(Writer *w, Op op) {
  Type from = micro_elem(op), to = value_register(op_result(op, 0)).elem;
  unsigned takes = micro_conversion(from, to);
  int a = format_of(from)->bits, b = format_of(to)->bits;
  const char *rounding = takes & PTO_VF_ROUNDS
                             ? type_is(to, PTO_HIF8) ? ", #rnd=ROUND_A" : ", #rnd=ROUND_R"
                             : "",
             *saturation = takes & PTO_VF_CLAMPS ? ", #sat=RS_DISABLE" : "";
  if (takes & PTO_VF_CLAMPS_FIRST) SWAP(rounding, saturation);
  const char *part = a == b                     ? ""
                     : a == 4 * b || b == 4 * a ? ", #part=PART_P0"
                                                : ", #part=PART_EVEN";
  const char *name = type_is(to, PTO_I4) ? "_f162s4" // which have names of their own
                     : type_is(from, PTO_I4)
                         ? arena_printf(w->out->arena, "_s42%s",
                                        vector_type(w, format_of(to)->id) + strlen("vector_"))
                         : "";
  write_template(w, op,
                 arena_printf(w->out->arena, "vcvt%s(%%0, $0, $1%s%s%s, MODE_ZEROING)", name,
                              rounding, saturation, part));
}

static void write_scalar_conversion(Writer *w, Op op) {
  const PtoFormat *to = format_of(value_type(op_result(op, 0)));
  if (to->kind == PTO_KIND_SIGNED && op_has_attr(op, "unsigned"))
    to = &pto_formats[pto_integer_type(to->bits, PTO_KIND_UNSIGNED)];
  write_template(w, op,
                 arena_printf(w->out->arena, "%%0 = __convert<%s>(~0, #round=ROUND_R, RS_%s)",
                              to->cpp, op_has_attr(op, "sat") ? "ENABLE" : "DISABLE"));
}

static void write_spread(Writer *w, Op op) {
  write_template(w, op,
                 value_register(op_operand(op, 0)).kind
                     ? "vdup(%0, $0, $1, #position=POS_LOWEST, MODE_ZEROING)"
                     : "vdup(%0, $0, $1, MODE_ZEROING)");
}

static void write_tail(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  const char *left = cpp_name(w, op_result(op, 1), "left");
  text_line(w->out, "uint32_t %s = %s;", left, cpp_value(w, op_operand(op, 0)));
  mark_source_line(w, op);
  declare(w, op_result(op, 0), arena_printf(arena, "%s(%s, POST_UPDATE)", op_mnemonic(op), left));
  cpp_bind(w, op_result(op, 1), arena_printf(arena, "%s(%s)", cpp_type(w, op_result(op, 1)), left));
}

static void write_bitcast(Writer *w, Op op) {
  const char *same = cpp_value(w, op_operand(op, 0)), *type = cpp_type(w, op_result(op, 0));
  bool is_alike = strcmp(type, cpp_type(w, op_operand(op, 0))) == 0;
  cpp_bind(w, op_result(op, 0),
           is_alike ? same : arena_printf(w->out->arena, "(%s &)%s", type, same));
}

static void write_alignment(Writer *w, Op op) {
  text_line(w->out, "vector_align %s;", cpp_name(w, op_result(op, 0), "align"));
}

static void write_merge(Writer *w, Op op) {
  const char *lists = cpp_identifier(w, "lists");
  write_template(w, op,
                 arena_printf(w->out->arena, "%s%s[] = {$1, $2, $3, $4};vmrgsort4($0, %s, $5, $6)",
                              cpp_type(w, op_operand(op, 0)), lists, lists));
}

const char *element_text(Writer *w, Value pointer, Value offset, bool stores) {
  Arena *arena = w->out->arena;
  const char *base = cpp_operand(w, pointer);
  if (local_ptr_read(value_type(pointer), NULL, NULL))
    base = arena_printf(arena, "PTO_LOCAL(%s)", base);
  if (!tile_writer(w)->traced) return arena_printf(arena, "%s[%s]", base, cpp_value(w, offset));
  return arena_printf(arena, "PTO_ELEMENT(%s_scalar, %s, %s)", stores ? "store" : "load", base,
                      cpp_value(w, offset));
}

static void write_load(Writer *w, Op op) {
  mark_source_line(w, op);
  declare(w, op_result(op, 0), element_text(w, op_operand(op, 0), op_operand(op, 1), false));
}

static void write_store(Writer *w, Op op) {
  mark_source_line(w, op);
  text_line(w->out, "%s = %s;", element_text(w, op_operand(op, 1), op_operand(op, 2), true),
            cpp_value(w, op_operand(op, 0)));
}

static bool sets_loops(Op op, const char *route) {
  FOR_NESTED(other, op_enclosing(op, "builtin.module"))
    if (micro_row(other) && strstr(op_name(other), "set_loop_size") &&
        strstr(op_name(other), route))
      return true;
  return false;
}

// The copy's loops become the scalar unit's, so the copy engine's own must run once.
static void write_copy(Writer *w, Op op) {
  Arena *arena = w->out->arena;
  bool loads = op_is(op, "pto.mte_gm_ub");
  const char *route = loads ? "outtoub" : "ubtoout", *steps[2] = {"", ""};
  const char *padding = "0, 0, false", *cache = loads ? "$2" : "0";
  int depth = 0;
  if (sets_loops(op, route)) text_line(w->out, "set_loop_size_%s(1 << 21 | 1);", route);
  VEC(Group) loops = {0};
  for (Clause clause = {0}; micro_next_clause(op, &clause);) {
    int first = clause.operands.first;
    if (strcmp(clause.name, "loop") == 0) VEC_PUSH(arena, &loops, clause.operands);
    if (strcmp(clause.name, "l2_cache_ctl") == 0) cache = arena_printf(arena, "$%d", first);
    if (strcmp(clause.name, "pad") != 0) continue;
    Value value = group_at(clause.operands, 0);
    text_line(w->out, "set_pad_val_outtoub(__builtin_bit_cast(uint%d_t, (%s)%s));",
              8 * elem_bytes(value_type(value)), cpp_type(w, value), cpp_operand(w, value));
    padding = clause.operands.count == 1
                  ? "0, 0, true"
                  : arena_printf(arena, "$%d, $%d, true", first + 1, first + 2);
  }
  for (size_t i = loops.len; i-- > 0; depth++) {
    const char *index = cpp_identifier(w, "i");
    cpp_open(w, "for (int64_t %s = 0; %s < %s; %s++)", index, index,
             cpp_operand(w, group_at(loops.at[i], 0)), index);
    for (int side = 0; side < 2; side++)
      steps[side] =
          arena_printf(arena, "%s \\+ %s * $%d", steps[side], index, loops.at[i].first + 1 + side);
  }
  const char *ends[2] = {"$0", "$1"};
  for (int side = 0; depth && side < 2; side++)
    ends[side] = arena_printf(arena, "(%s)((%s uint8_t *)$%d%s)", cpp_type(w, op_operand(op, side)),
                              side == loads ? "__ubuf__" : "__gm__", side, steps[side]);
  write_template(
      w, op,
      loads ? arena_printf(arena, "copy_gm_to_ubuf_align_v2(%s, %s, 0, $4, $3, %s, %s, $5, $6)",
                           ends[1], ends[0], padding, cache)
            : arena_printf(arena, "copy_ubuf_to_gm_align_v2(%s, %s, 0, $3, $2, %s, $5, $4)",
                           ends[1], ends[0], cache));
  while (depth--) cpp_close(w);
}

static void write_launch(Writer *w, Op op) {
  Text call = {.arena = w->out->arena};
  for (int i = 0; i < op_operand_count(op); i++)
    text_printf(&call, i < 3 ? "%suint32_t(%s)%s" : "%s%s%s", i ? ", " : "",
                cpp_value(w, op_operand(op, i)), i == 2 ? "}" : "");
  mark_source_line(w, op);
  text_line(w->out, "cce::async_invoke<%s>(cce::dim3{%s);", cpp_function_name(w, cpp_callee(op)),
            text_string(&call));
}

bool write_micro_op(Writer *w, Op op) {
  static const struct {
    const char *mnemonic;
    void (*write)(Writer *w, Op op);
  } special[] = {
      {"vcvt", write_conversion},
      {"vdup", write_spread},
      {"plt_b8", write_tail},
      {"plt_b16", write_tail},
      {"plt_b32", write_tail},
      {"vbitcast", write_bitcast},
      {"pbitcast", write_bitcast},
      {"vmrgsort4", write_merge},
      {"init_align", write_alignment},
      {"load", write_load},
      {"ldg", write_load},
      {"store", write_store},
      {"stg", write_store},
      {"mte_gm_ub", write_copy},
      {"mte_ub_gm", write_copy},
      {"convert", write_scalar_conversion},
  };
  const MicroRow *row = micro_row(op);
  if (is_pto_simt_launch(op)) {
    write_launch(w, op);
  } else if (is_pto_vecscope(op)) {
    mark_source_line(w, op);
    cpp_open(w, "__VEC_SCOPE__");
    cpp_block(w, op_body(op, 0));
    cpp_close(w);
  } else if (!row) {
    return false;
  } else if (!row->cpp) {
    cpp_fail(w, op, "has no C++ form; run pto-lower-vmi first");
  } else if (*row->cpp) {
    write_template(w, op, row->cpp);
  } else {
    for (size_t i = 0; i < COUNT(special); i++)
      if (strcmp(special[i].mnemonic, op_mnemonic(op)) == 0) special[i].write(w, op);
  }
  return true;
}
