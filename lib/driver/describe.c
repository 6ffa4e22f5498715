// From a lowered module to the texts of a program.
#include "driver/program.h"
#include "emit/orchestration.h"
#include "emit/tile.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "migrate/migrate.h"
#include <string.h>

const char *ir_text(Arena *arena, Op op) {
  Text text = {.arena = arena};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
  mlirOpPrintingFlagsAssumeVerified(flags);
  mlirOperationPrintWithFlags(op, flags, text_append_piece, &text);
  mlirOpPrintingFlagsDestroy(flags);
  return text_string(&text);
}

static void add_with_callees(Arena *arena, Block module, Op func, Map *added) {
  if (map_get(added, func.ptr)) return;
  map_put(arena, added, func.ptr, func.ptr);
  FOR_NESTED(op, func)
    if (is_func_call(op)) add_with_callees(arena, module, callee_of(op), added);
  mlirBlockAppendOwnedOperation(module, mlirOperationClone(func));
}

const char *kernel_pto_text(Arena *arena, Op func) {
  MlirModule alone = mlirModuleCreateEmpty(op_loc(func));
  op_set_attr(mlirModuleGetOperation(alone), TARGET_ATTR, op_attr(op_parent(func), TARGET_ATTR));
  add_with_callees(arena, mlirModuleGetBody(alone), func, &(Map){0});
  follow_ptoas_conventions(mlirModuleGetOperation(alone));
  const char *text = ir_text(arena, mlirModuleGetOperation(alone));
  mlirModuleDestroy(alone);
  return text;
}

static bool is_written(Value buffer, Op entry) {
  FOR_NESTED(op, entry) {
    Group writes = written_buffers(op);
    for (int i = 0; i < writes.count; i++) {
      Value root = buffer_root(group_at(writes, i));
      if (SAME(root, buffer) || (SAME(value_type(root), value_type(buffer)) &&
                                 is_passed_on(buffer) && is_passed_on(root)))
        return true;
    }
  }
  return false;
}

static bool is_tagged(Op entry, int index, const char *tag) {
  Attr all = op_attr(entry, "arg_attrs");
  return all.ptr && index < mlirArrayAttrGetNumElements(all) &&
         mlirDictionaryAttrGetElementByName(mlirArrayAttrGetElement(all, index), string_ref(tag))
             .ptr;
}

static Placement placement_of(Op entry, int index) {
  return (Placement){is_tagged(entry, index, "pto.format") ? "nz" : NULL,
                     is_tagged(entry, index, "pto.uncached")   ? "bypass"
                     : is_tagged(entry, index, "pto.prefetch") ? "prefetch"
                                                               : NULL};
}

static bool describe_parameter(Program *program, Op entry, int index) {
  int count = block_arg_count(op_body(entry, 0));
  Value argument = block_arg(op_body(entry, 0), index);
  Type type = value_type(argument);
  Shape shape = shape_of(type);
  bool scalar = mlirTypeIsAIndex(type) || type_is(type, PTO_I64) || type_is(type, PTO_I32) ||
                type_is(type, PTO_F32);
  if (!scalar && !(type_is_buffer(type) && shape.rank && dtype_of(shape.elem) &&
                   SAME(type, buffer_type(shape))))
    return op_error(entry, "cannot take %s: use a dense tensor, index, i64, i32 or f32",
                    type_text(type).s);
  PtoParameter parameter = {.name = value_name(argument)
                                        ? value_name(argument)
                                        : arena_printf(program->arena, "arg%d", index),
                            .dtype = dtype_of(shape.elem)->id,
                            .rank = shape.rank,
                            .written = is_written(argument, entry),
                            .returned = index >= count - op_int_attr(entry, RETURNED_ATTR, 0)};
  for (int d = 0; d < shape.rank; d++)
    parameter.shape[d] = shape.dims[d] == DYNAMIC ? PTO_ANY_SIZE : shape.dims[d];
  VEC_PUSH(program->arena, &program->parameters, parameter);
  VEC_PUSH(program->arena, &program->placements, placement_of(entry, index));
  return true;
}

// A kernel that several root functions share has a key in each.
static void describe_group(Arena *arena, Op entry, Op task, Kernel *kernel) {
  int64_t fields[GRID_FIELDS];
  int count = op_ints_attr(task, GRID_ATTR, fields, GRID_FIELDS);
  for (int i = 0; i < MIN(count, GRID_FIELDS); i++) VEC_PUSH(arena, &kernel->grid, fields[i]);
  kernel->merged = op_int_attr(task, MERGED_ATTR, 1);
  Map seen = {0};
  FOR_NESTED(op, entry) {
    const char *key = op_string_attr(op, KEY_ATTR);
    if (!key || callee_name(op) != callee_name(task) || map_get(&seen, key)) continue;
    map_put(arena, &seen, key, key);
    kernel->key = kernel->key ? arena_printf(arena, "%s %s", kernel->key, key) : key;
  }
}

static bool describe_kernel(Program *program, Op entry, Callee callee) {
  Op task = callee.task, func = kernel_named(task, mlirFlatSymbolRefAttrGetValue(callee.name).data);
  Text cpp = {.arena = program->arena};
  Kernel kernel = {.cube = kernel_is_cube(func),
                   .location = loc_position(program->arena, op_loc(task))};
  const char *source = op_string_attr(func, SOURCE_ATTR);
  if (source) {
    kernel.name = op_string_attr(func, "sym_name");
    if (strchr(kernel.name, '/')) return op_error(func, "expects a name that a file can have");
    text_printf(&cpp, "%s\n", source);
    kernel.is_hand_written = true;
    program->is_generated = false;
    program->apart = true; // its names may be any other kernel's
  } else {
    if (!emit_tile_kernel(func, &cpp, &kernel.name)) return false;
    emit_kernel_entry(task, kernel.name, &cpp);
  }
  describe_group(program->arena, entry, task, &kernel);
  kernel.cpp = text_string(&cpp);
  kernel.pto = kernel_pto_text(program->arena, func);
  VEC_PUSH(program->arena, &program->kernels, kernel);
  return true;
}

static bool describe_result_sizes(Program *program, Op entry) {
  Attr steps = op_attr(entry, RESULT_SIZES_ATTR);
  if (!steps.ptr) return true;
  bool sound = mlirAttributeIsAArray(steps);
  for (intptr_t i = 0; sound && i < mlirArrayAttrGetNumElements(steps); i++) {
    Attr step = mlirArrayAttrGetElement(steps, i);
    sound = mlirAttributeIsAString(step) && mlirStringAttrGetValue(step).length;
    if (sound) VEC_PUSH(program->arena, &program->result_sizes, mlirStringAttrGetValue(step).data);
  }
  return sound || op_error(entry, "expects a list of steps for " RESULT_SIZES_ATTR);
}

bool describe_host_program(Program *program, Op entry) {
  FOR_NESTED(op, entry)
    if (op_has_attr(op, "manual") || op_ints_attr(op, "untracked", &(int64_t){0}, 1) > 0)
      program->is_generated = false;
  if (!describe_result_sizes(program, entry)) return false;
  for (int i = 0; i < block_arg_count(op_body(entry, 0)); i++)
    if (!describe_parameter(program, entry, i)) return false;
  Text orchestration = {.arena = program->arena};
  Submits submits = {0};
  if (!emit_orchestration(entry, &orchestration, &submits)) return false;
  FOR_EACH(submit, submits) {
    struct SubmitSource source = {submit->line, loc_position(program->arena, op_loc(submit->task))};
    if (source.location) VEC_PUSH(program->arena, &program->submits, source);
  }
  program->orchestration = text_string(&orchestration);
  Callees callees = callees_of(program->arena, entry);
  FOR_EACH(callee, callees)
    if (!describe_kernel(program, entry, *callee)) return false;
  return true;
}
