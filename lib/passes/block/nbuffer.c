// vec_nbuffer_setting and cube_nbuffer_setting: merges n of a kernel's points into one, so that the
// scheduler can overlap the copies of one with the arithmetic of another.
#include "block/block.h"
#include "exec/exec.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/grid_axes.h"

enum { MAX_BODY = 400 }; // ops in all the copies together, for the sake of compile time

// A kernel as one root function calls it.
typedef struct {
  int64_t root;
  Op kernel, merged;
  int order;
  int64_t count; // that `merged` was made for
} KernelGroup;
typedef VEC(KernelGroup) KernelGroups;

static KernelGroup *group_of(Arena *arena, KernelGroups *groups, Op call, Op kernel) {
  KernelGroup group = {hint_int(call, "root", 0), kernel, .order = 0};
  FOR_EACH(other, *groups) {
    if (other->root != group.root) continue;
    if (SAME(other->kernel, kernel)) return other;
    group.order += !kernel_is_cube(other->kernel);
  }
  VEC_PUSH(arena, groups, group);
  return &groups->at[groups->len - 1];
}

// Merges along the last axes first. False when the grid has no two points to merge.
static bool merge_points(Builder *b, Op grid, int64_t count) {
  bool merged = false;
  for (int axis = grid_rank(grid); axis--;) {
    int64_t step = grid_step(grid, axis), extent, here = MIN(count, INT32_MAX / step);
    here = MIN(here, MAX_BODY / (int64_t)(ops_named(b->arena, grid, NULL).len + 1));
    if (value_constant(grid_extent(grid, axis), &extent)) here = MIN(here, extent / step);
    if (here < 2) continue;
    grid = unroll_axis(b, grid, axis, here);
    count /= here;
    merged = true;
  }
  return merged;
}

static Op merged_copy(Builder *b, MlirSymbolTable symbols, Op kernel, int64_t count) {
  build_after(b, kernel);
  Op copy = mlirRewriterBaseClone(b->rewriter, kernel);
  if (!kernel_task(copy).ptr || !merge_points(b, kernel_task(copy), count)) {
    erase_op(b, copy);
    return kernel;
  }
  const char *name =
      arena_printf(b->arena, "%s_x%d", op_string_attr(kernel, "sym_name"), (int)count);
  op_set_attr(copy, "sym_name", attr_string(b, name));
  mlirSymbolTableInsert(symbols, copy);
  return copy;
}

static void drop_uncalled(Builder *b, MlirSymbolTable symbols, OpVec calls, KernelGroups groups) {
  Map called = {0};
  FOR_EACH(call, calls) map_put(b->arena, &called, op_string_attr(*call, "callee"), call);
  OpVec uncalled = {0};
  FOR_EACH(group, groups) {
    const char *name = op_string_attr(group->kernel, "sym_name");
    if (!map_get(&called, name)) VEC_PUSH(b->arena, &uncalled, group->kernel);
    map_put(b->arena, &called, name, group);
  }
  FOR_EACH(kernel, uncalled) mlirSymbolTableErase(symbols, *kernel);
}

static void describe_group(Builder *b, Op call, Op kernel, int order) {
  op_set_attr(call, KEY_ATTR, attr_string(b, group_key(b->arena, call, order)));
  Op grid = kernel_task(kernel);
  if (!grid.ptr || grid_rank(grid) * GRID_AXIS_FIELDS > GRID_FIELDS) return;
  int64_t fields[GRID_FIELDS], *axis = fields;
  for (int i = 0; i < grid_rank(grid); i++, axis += GRID_AXIS_FIELDS) {
    Value extent = grid_extent(grid, i);
    axis[0] = grid_step(grid, i), axis[1] = 0, axis[2] = -1;
    if (!value_constant(extent, &axis[1]))
      axis[2] = value_index(extent) - op_group(call, SCALARS).first;
  }
  op_set_attr(call, GRID_ATTR, attr_ints(b, fields, (int)(axis - fields)));
}

bool nbuffer(Pass *pass) {
  if (!pass->target->user_tiles) return true;
  Builder *b = pass->builder;
  Setting settings[] = {{.name = "vec_nbuffer", .arena = b->arena},
                        {.name = "cube_nbuffer", .arena = b->arena}};
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  OpVec calls = ops_named(b->arena, pass->module, BLOCK_CALL);
  KernelGroups groups = {0};
  FOR_EACH(call, calls) {
    Op kernel = mlirSymbolTableLookup(symbols, string_ref(op_string_attr(*call, "callee")));
    if (!is_block_kernel(kernel)) continue;
    KernelGroup *group = group_of(b->arena, &groups, *call, kernel);
    bool cube = kernel_is_cube(kernel);
    int order = cube ? (int)hint_int(*call, "order", 0) : group->order;
    int64_t count = MIN(choose(&settings[cube], *call, order).count, MAX_BODY);
    describe_group(b, *call, kernel, order);
    if (count < 2) continue;
    if (group->count != count) group->merged = merged_copy(b, symbols, kernel, count);
    group->count = count;
    if (!SAME(group->merged, kernel)) op_set_attr(*call, MERGED_ATTR, attr_int(b, count));
    op_set_attr(*call, "callee", attr_symbol(b, op_string_attr(group->merged, "sym_name")));
  }
  drop_uncalled(b, symbols, calls, groups);
  mlirSymbolTableDestroy(symbols);
  for (size_t i = 0; i < COUNT(settings); i++) warn_of_unmatched_keys(&settings[i]);
  return true;
}
