// Format 1 had two kinds of task, `grid` and `launch`, and two ops to submit them. In a launch, ops
// were named by a string: an instruction's, or one of the steps below.
#include "common/checks.h"
#include "exec/exec.h"
#include "migrate/migrate.h"
#include "pto/rules.h"
#include "tile/instruction.h"
#include <string.h>

bool format1_grid_parse(BrParser *p) {
  return parse_grid(p, &(int){0}) && br_parse_attr_dict(p, true) && br_parse_region(p);
}

void format1_grid_print(BrPrinter *p, Op grid) {
  print_grid(p, grid);
  br_print_attr_dict(p, grid, true, (const char *[]){"steps", NULL});
  br_print_region(p, mlirOperationGetRegion(grid, 0));
}

static Attrs attributes_of(Builder *b, Op op) {
  size_t count = (size_t)mlirOperationGetNumDiscardableAttributes(op);
  NamedAttr *attrs = ARENA_NEW(b->arena, NamedAttr, count);
  for (size_t i = 0; i < count; i++) {
    MlirNamedAttribute attr = mlirOperationGetDiscardableAttribute(op, (intptr_t)i);
    attrs[i] = (NamedAttr){mlirIdentifierStr(attr.name).data, attr.attribute};
  }
  return (Attrs){attrs, count};
}

static void replace_keeping_attributes(Builder *b, Op old, Op fresh) {
  Attrs attrs = attributes_of(b, old);
  FOR_EACH(attr, attrs) op_set_attr(fresh, attr->name, attr->value);
  if (op_result_count(old)) replace_uses(b, op_result(old, 0), op_result(fresh, 0));
  erase_op(b, old);
}

// ---- Tasks ----

// The body of a launch or a core had its block, the number of blocks and its lane as arguments.
static bool migrate_task(Builder *b, Op op) {
  static const char *const positions[] = {TILE_BLOCK_INDEX, TILE_BLOCK_COUNT, TILE_LANE};
  Attr none = attr_ints(b, NULL, 0);
  Op task = is_tile_grid(op) ? build_tile_task(b, (Types){0}, .extents = op_operands(b->arena, op),
                                               .steps = tile_grid_steps(op))
            : is_tile_core(op) ? build_tile_task(b, (Types){0}, .steps = none, .fixed = true)
                               : build_tile_task(b, TYPES(dtype_type(b->context, PTO_I64)),
                                                 NO_VALUES, tile_launch_blocks(op),
                                                 group_values(b->arena, tile_launch_after(op)),
                                                 group_values(b->arena, tile_launch_untracked(op)),
                                                 none, true, tile_launch_label(op),
                                                 tile_launch_manual(op), tile_launch_together(op));
  mlirRegionTakeBody(mlirOperationGetRegion(task, 0), mlirOperationGetRegion(op, 0));
  Block body = op_body(task, 0);
  if (!is_tile_grid(op) &&
      !check_count(op, "arguments of its body", 2 + is_tile_launch(op), block_arg_count(body)))
    return false;
  for (int i = is_tile_grid(op) ? 0 : block_arg_count(body); i--;) {
    build_at_start(b, body);
    replace_uses(b, block_arg(body, i),
                 BUILD_VALUE(b, positions[i], index_type(b), .operands = NO_VALUES));
    mlirBlockEraseArgument(body, (unsigned)i);
  }
  replace_keeping_attributes(b, op, task);
  Op kernel = op_parent(task);
  const Target *target = target_of(task);
  if (is_block_kernel(kernel) && target && !target->staged) // `cube` meant nothing there
    op_set_attr(kernel, "core", attr_string(b, for_words[FOR_VECTOR]));
  return target;
}

static bool migrate_submission(Builder *b, Op op) {
  Op kernel = callee_of(op);
  if (!kernel.ptr) return op_error(op, "names @%s, which is not defined", callee_name(op));
  Values groups[SCALARS + 1];
  for (int group = READS; group <= SCALARS; group++)
    groups[group] = group_values(b->arena, op_group(op, group));
  Op task = build_submit(b, kernel, groups, exec_task_blocks(op), NO_VALUES);
  op_set_attr(task, "ordered", exec_task_ordered(op));
  replace_keeping_attributes(b, op, task);
  return true;
}

// ---- What was applied and performed ----

typedef struct {
  Builder *b;
  Op op;
  const Value *in;
  Type type;   // of the result
  Valid valid; // of a tile that it gives
} Old;

// `= false` turned a flag on in format 1, which nobody can have meant.
static bool flag(Op op, const char *name) {
  Attr given = op_attr(op, name);
  return given.ptr && (!mlirAttributeIsABool(given) || mlirBoolAttrGetValue(given));
}

static Value restated(const Old *o, Value tile) { return build_with_valid(o->b, tile, o->valid); }

// The operands of an op that has its extents after its first.
static Value with_extents(const Old *o, const char *name, Values rest, Attrs attrs) {
  Values first = VALUES(o->in[0], o->valid.at[ROWS], o->valid.at[COLS]);
  return BUILD_VALUE(o->b, name, o->type, .operands = values_join(o->b->arena, first, rest),
                     .attrs = attrs);
}

static bool is_placed(const Old *o) { return tile_of(op_result(o->op, 0)).space != NO_SPACE; }

static Value placed(const Old *o, Value tile) {
  if (is_placed(o) || !op_has_attr(o->op, "space")) return tile;
  return BUILD_VALUE(o->b, TILE_PLACE, o->type, .operands = VALUES(tile),
                     .attrs = ATTRS({"space", op_attr(o->op, "space")}));
}

static Value plain(const Old *o, const char *name, Values operands, Attrs attrs) {
  Op op = BUILD(o->b, name, .operands = operands, .results = {&o->type, o->type.ptr != NULL},
                .attrs = attrs);
  return o->type.ptr ? op_result(op, 0) : (Value){0};
}

static Value step_matmul(const Old *o, int inputs) {
  Builder *b = o->b;
  Value sum = inputs > 2 ? restated(o, o->in[2])
                         : build_tile_empty(b, o->type, o->valid.at[ROWS], o->valid.at[COLS]);
  Value first = inputs > 2 ? o->in[3] : build_int(b, bool_type(b), 1);
  return build_tile_matmul(b, o->type, sum, o->in[0], o->in[1], .first = first);
}

// Its flag was 4 for the cube's side, plus the pipe's number.
static Value step_sync(const Old *o) {
  int64_t number = op_int_attr(o->op, "flag", 0);
  build_tile_sync(o->b, number & 4 ? SIDE_CUBE : SIDE_VECTOR, (MemoryPipe)(number & 3));
  return (Value){0};
}

typedef enum {
  EMPTY,
  VALID,
  MOVE,
  LOAD,
  FETCH,
  STORE,
  EXTRACT,
  INSERT,
  RESHAPE,
  TRANSPOSE,
  CAST,
  FILLPAD,
  MATMUL,
  MATMUL_INTO,
  READ,
  WRITE,
  GET,
  SET,
  SIGNAL,
  AWAIT,
  INSTRUCTION
} Step;

// Inputs, and after a colon the result: a tile, a window, or else a scalar.
// clang-format off
static const struct {
  const char *name, *kinds;
} steps[] = {
    [EMPTY] = {"empty", ":t"},         [VALID] = {"valid", "t:t"},         [MOVE] = {"move", "t:t"},
    [LOAD] = {"load", "w:t"},          [FETCH] = {"fetch", "twss:t"},      [STORE] = {"store", "tw:"},
    [EXTRACT] = {"extract", "tss:t"},  [INSERT] = {"insert", "ttss:t"},    [RESHAPE] = {"reshape", "t:t"},
    [CAST] = {"cast", "t:t"},          [TRANSPOSE] = {"transpose", "t:t"}, [FILLPAD] = {"fillpad", "t:t"},
    [MATMUL] = {"matmul", "tt:t"},     [MATMUL_INTO] = {"matmul", "ttts:t"},
    [READ] = {"read", "w:s"},          [WRITE] = {"write", "ws:"},         [GET] = {"get", "tss:s"},
    [SET] = {"set", "tsss:t"},         [SIGNAL] = {"signal", ":"},         [AWAIT] = {"await", ":"},
};
// clang-format on

static const char *kind_of(Value value) {
  return is_tile(value) ? "t" : is_window(value) ? "w" : "s";
}

static Step step_of(Arena *arena, Op op, Values inputs) {
  const char *kinds = "";
  FOR_EACH(input, inputs) kinds = arena_printf(arena, "%s%s", kinds, kind_of(*input));
  kinds = arena_printf(arena, "%s:%s", kinds, op_result_count(op) ? kind_of(op_result(op, 0)) : "");
  Step step = EMPTY;
  while (step < INSTRUCTION && (strcmp(steps[step].name, tile_apply_what(op)) != 0 ||
                                strcmp(steps[step].kinds, kinds) != 0))
    step++;
  return step;
}

static Value step_instruction(const Old *o, const char *name, Values inputs) {
  Builder *b = o->b;
  int64_t stage[] = {op_int_attr(o->op, "stage_rows", 1), op_int_attr(o->op, "stage_cols", 1)};
  Op op = BUILD(b, name,
                .operands = values_join(b->arena, inputs,
                                        values_at(o->valid.at, o->valid.at[ROWS].ptr ? 2 : 0)),
                .results = {&o->type, o->type.ptr != NULL},
                .attrs = ATTRS({"scratch", attr_flag(b, flag(o->op, "scratch"))},
                               {"by_rows", attr_flag(b, flag(o->op, "by_rows"))},
                               {"stage", op_has_attr(o->op, "stage_rows") ? attr_ints(b, stage, 2)
                                                                          : (Attr){0}}));
  Attr options = op_attr(o->op, "options");
  for (intptr_t i = 0; options.ptr && mlirAttributeIsADictionary(options) &&
                       i < mlirDictionaryAttrGetNumElements(options);
       i++) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(options, i);
    op_set_attr(op, mlirIdentifierStr(entry.name).data, entry.attribute);
  }
  return o->type.ptr ? op_result(op, 0) : (Value){0};
}

static Value take_step(const Old *o, Step step) {
  Builder *b = o->b;
  const Value *in = o->in;
  const Attrs none = {0}, axes = ATTRS({"axes", attr_axes(b, ROWS, COLS)});
  Attr mode = op_has_attr(o->op, "mode") ? op_attr(o->op, "mode") : attr_string(b, "none");
  int64_t pad = op_int_attr(o->op, "pad", 1) - 1;
  switch (step) {
  case EMPTY: return placed(o, plain(o, TILE_EMPTY, values_at(o->valid.at, 2), none));
  case VALID: return with_extents(o, TILE_SET_VALID, NO_VALUES, none);
  case MOVE:
    return is_placed(o) ? with_extents(o, TILE_MOVE, NO_VALUES, none)
                        : placed(o, restated(o, in[0]));
  case LOAD: return placed(o, with_extents(o, TILE_LOAD, NO_VALUES, axes));
  case FETCH:
    return plain(o, TILE_LOAD_INTO, VALUES(restated(o, in[0]), in[1], in[2], in[3]), none);
  case STORE:
    return plain(o, flag(o->op, "atomic") ? TILE_ATOMIC_ADD : TILE_STORE, values_at(in, 2), axes);
  case EXTRACT: return placed(o, with_extents(o, TILE_EXTRACT, values_at(in + 1, 2), none));
  case INSERT: return with_extents(o, TILE_INSERT, values_at(in + 1, 3), none);
  case RESHAPE: return with_extents(o, TILE_RESHAPE, NO_VALUES, none);
  case TRANSPOSE: return restated(o, plain(o, TILE_TRANSPOSE, values_at(in, 1), none));
  case CAST: return plain(o, TILE_CAST, VALUES(restated(o, in[0])), ATTRS({"mode", mode}));
  case FILLPAD:
    return with_extents(
        o, TILE_FILLPAD, NO_VALUES,
        ATTRS({"pad", attr_string(b, pad >= FILL_ZERO && pad <= FILL_MIN ? fill_words[pad] : "")}));
  case MATMUL: return step_matmul(o, 2);
  case MATMUL_INTO: return step_matmul(o, 4);
  case READ: return plain(o, TILE_READ, values_at(in, 1), none);
  case WRITE: return plain(o, TILE_WRITE, values_at(in, 2), none);
  case GET: return plain(o, TILE_GET, values_at(in, 3), none);
  case SET: return plain(o, TILE_SET, VALUES(restated(o, in[0]), in[1], in[2], in[3]), none);
  default: return step_sync(o);
  }
}

// Each use gets a window of its own, which now tells whether both vector cores take part.
static Values own_windows(Builder *b, Op op, Values inputs) {
  ValueVec own = {0};
  FOR_EACH(input, inputs) {
    Op window = value_def(*input);
    if (is_tile_window(window)) {
      window = mlirRewriterBaseClone(b->rewriter, window);
      op_set_attr(window, "per_lane", attr_flag(b, flag(op, "both_lanes")));
    }
    VEC_PUSH(b->arena, &own, is_tile_window(window) ? op_result(window, 0) : *input);
  }
  return VALUES_OF(own);
}

static bool names_instruction(const char *what, const char *op_name, Context context) {
  for (const IsaFamily *family = isa_families; family->rows; family++)
    for (const IsaRow *row = family->rows; row->name; row++)
      if (strcmp(row->name + strlen("pto."), what) == 0)
        return mlirContextIsRegisteredOperation(context, string_ref(op_name));
  return false;
}

static bool migrate_applied(Builder *b, Op op) {
  bool gives = is_tile_apply(op);
  Values inputs = own_windows(
      b, op, group_values(b->arena, gives ? tile_apply_inputs(op) : tile_perform_inputs(op)));
  Old old = {b, op, inputs.at, .type = gives ? value_type(op_result(op, 0)) : (Type){0}};
  Group valid = gives ? tile_apply_valid(op) : (Group){0};
  if (!check_count(op, "valid extents", gives && type_is_tile(old.type) ? 2 : 0, valid.count))
    return false;
  for (int axis = 0; axis < valid.count; axis++) old.valid.at[axis] = group_at(valid, axis);
  Step step = step_of(b->arena, op, inputs);
  const char *name = arena_printf(b->arena, "pto_tile.%s", tile_apply_what(op));
  if (step == INSTRUCTION && !names_instruction(tile_apply_what(op), name, b->context))
    return op_error(op, "has no '%s' that takes and gives such values", tile_apply_what(op));
  Value result = step == INSTRUCTION ? step_instruction(&old, name, inputs) : take_step(&old, step);
  if (gives) replace_uses(b, op_result(op, 0), result);
  erase_op(b, op);
  return true;
}

static bool migrate_op(Builder *b, Op op) {
  build_before(b, op);
  if (is_exec_task(op)) return migrate_submission(b, op);
  if (is_tile_apply(op) || is_tile_perform(op)) return migrate_applied(b, op);
  if (!is_tile_accumulator(op)) return migrate_task(b, op);
  Value empty = build_tile_empty(b, value_type(op_result(op, 0)), tile_accumulator_rows(op),
                                 tile_accumulator_cols(op));
  replace_op(b, op, VALUES(empty));
  return true;
}

static bool is_of_format1(Op op) {
  return is_tile_grid(op) || is_tile_launch(op) || is_tile_core(op) || is_tile_accumulator(op) ||
         is_tile_apply(op) || is_tile_perform(op) || is_exec_task(op);
}

bool migrate(Op module) {
  int64_t format = op_has_attr(module, FORMAT_ATTR) ? op_int_attr(module, FORMAT_ATTR, 0) : 1;
  if (format < 1 || format > IR_FORMAT)
    return loc_error(op_loc(module),
                     "this ptoc reads IR of formats 1 to %d, and the module's " FORMAT_ATTR
                     " is another",
                     IR_FORMAT);
  Arena arena = {0};
  Context context = op_context(module);
  Builder b = {mlirIRRewriterCreate(context), context, op_loc(module), .arena = &arena};
  OpVec old = {0};
  FOR_NESTED(op, module)
    if (is_of_format1(op)) VEC_PUSH(&arena, &old, op);
  bool ok = format == 1 || !old.len || op_error(old.at[0], "exists only in format 1 of the IR");
  FOR_EACH(op, old) ok = ok && migrate_op(&b, *op);
  if (ok && format < IR_FORMAT && op_has_attr(module, FORMAT_ATTR))
    op_set_attr(module, FORMAT_ATTR, attr_int(&b, IR_FORMAT));
  ok = ok && (!old.len || mlirOperationVerify(module));
  mlirIRRewriterDestroy(b.rewriter);
  arena_free(&arena);
  return ok;
}
