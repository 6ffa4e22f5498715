// Gives each tile a memory space. A tile that is wanted in another is loaded again there if it came
// from a buffer. Otherwise it is stored to workspace and loaded from that, which is how tiles pass
// between the cube and the vector cores.
//
// Matrix operands end in mat, for pto-tile-matmuls to take on. A target that does not stage them
// loads them straight into left and right, as f32.
#include "common/checks.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tile/branches.h"
#include "passes/tile/storage.h"

enum { ANY_SPACE = NO_SPACE }; // of a tile without contents

typedef struct {
  int home;                      // where it is computed
  bool realised;                 // it has that type, and its inputs are where it needs them
  Value copies[PTO_SPACE_COUNT]; // elsewhere
} Placement;

// Each block has a slot of it, for one tile at a time.
typedef struct {
  Type elem;
  bool from_vector;
  Value buffer;
  Op slot_size; // a constant, which grows
} Workspace;

typedef struct {
  Builder *b;
  const Target *target;
  Op task;
  Map placements;
  VEC(Workspace) workspaces;
} Placer;

static Placement *placement(Placer *p, Value tile) {
  Placement *found = map_get(&p->placements, tile.ptr);
  if (found) return found;
  found = ARENA_NEW(p->b->arena, Placement, 1);
  found->home = ANY_SPACE;
  map_put(p->b->arena, &p->placements, tile.ptr, found);
  return found;
}

static int home(Placer *p, Value tile) { return placement(p, tile)->home; }
static Value source_of(Op op) { return op_operand(op, 0); }

static Value unplaced(Value tile) {
  while (is_tile_place(value_def(tile))) tile = source_of(value_def(tile));
  return tile;
}

// ---- Biases ----

static bool is_written_in(Op task, Value buffer) {
  FOR_NESTED(op, task) {
    if (!is_tile_window(op) || !SAME(tile_window_buffer(op), buffer)) continue;
    FOR_USES(use, op_result(op, 0))
      if (!is_tile_load(use_owner(use))) return true;
  }
  return false;
}

// The load of the row that a broadcast repeats, or of a longer one.
static Op load_of_row(Op broadcast) {
  Op def = value_def(unplaced(source_of(broadcast)));
  return is_tile_extract(def) ? value_def(unplaced(source_of(def))) : def;
}

// Whether the op repeats a row that can be read into the bias table, for one matmul to start from.
static bool is_bias(const Placer *p, Op op) {
  Access load;
  if (!is_tile_broadcast(op) || !p->target->staged) return false;
  Value sum = op_result(op, 0);
  Op matmul = value_only_user(sum);
  TileType row = tile_of(source_of(op));
  return is_tile_matmul(matmul) && SAME(tile_matmul_sum(matmul), sum) &&
         value_is(tile_matmul_first(matmul), false) && SAME(op_block(matmul), op_block(op)) &&
         row.dims[COLS] == tile_of(sum).dims[COLS] && row.dims[COLS] > 1 &&
         row.dims[COLS] * element_bytes(row.elem) <= space_usable(&p->target->spaces[PTO_BIAS]) &&
         tile_access(load_of_row(op), &load) && tile_of(load.tile).dims[ROWS] == 1 &&
         load.window.ptr && !load.axes[ROWS] && !is_written_in(p->task, load.buffer);
}

// The table is small, so the row is read again just where it is needed.
static void load_bias(Placer *p, Op broadcast) {
  Builder *b = p->b;
  Value row = unplaced(source_of(broadcast));
  Op window = value_def(tile_load_source(load_of_row(broadcast)));
  mlirRewriterBaseMoveOpBefore(b->rewriter, broadcast, value_only_user(op_result(broadcast, 0)));
  build_before(b, broadcast);
  Valid valid = build_valid(b, row);
  Value offset = tile_window_offset(window);
  if (is_tile_extract(value_def(row)))
    offset = index_add(b, offset, tile_extract_col(value_def(row)));
  Value part = build_tile_window(
      b, value_type(op_result(window, 0)), tile_window_buffer(window), offset,
      tile_window_inside(window), values_at(valid.at, 2),
      .strides = VALUES(index_const(b, tile_of(row).dims[COLS]), index_const(b, 1)));
  TileType type = tile_of(row);
  type.space = PTO_BIAS;
  set_operand(b, broadcast, 0,
              build_tile_load(b, tile_type(type), part, valid.at[ROWS], valid.at[COLS],
                              .axes = attr_axes(b, ROWS, COLS)));
}

// ---- Where each tile is computed ----

static int natural_space(Placer *p, Op op, Value tile) {
  if (tile_of(tile).space != NO_SPACE) return tile_of(tile).space;
  if (is_tile_empty(op)) return ANY_SPACE;
  if (is_bias(p, op)) return PTO_ACC;
  if (is_tile_place(op) && (p->target->staged || tile_place_space(op) == WANTS_ACC))
    return (int)tile_place_space(op);
  if (is_tile_set_valid(op) || is_tile_place(op)) return home(p, source_of(op));
  if (is_tile_matmul(op)) { // nothing leads into acc, so a sum from elsewhere is a vector add
    int sum = home(p, tile_matmul_sum(op));
    return sum == ANY_SPACE || sum == PTO_ACC ? PTO_ACC : PTO_VEC;
  }
  bool stays = is_tile_extract(op) || is_tile_transpose(op) || is_tile_load_into(op);
  return stays && home(p, source_of(op)) == PTO_MAT ? PTO_MAT : PTO_VEC;
}

static bool join(Placer *p, Value tile, int space) {
  int *held = &placement(p, tile)->home, old = *held;
  if (space != ANY_SPACE) *held = old == ANY_SPACE || old == space ? space : PTO_VEC;
  return *held != old;
}

static bool flow(Placer *p, Op op) {
  bool changed = false, loop = is_scf_for(op);
  for (int i = 0; i < op_result_count(op); i++) {
    Value tile = op_result(op, i);
    if (!is_tile(tile)) continue;
    if (!op_region_count(op)) {
      changed |= join(p, tile, natural_space(p, op, tile));
      continue;
    }
    changed |= join(p, tile, home(p, yielded(op, 0, i)));
    changed |= join(p, tile, home(p, loop ? for_initial(op, i) : yielded(op, 1, i)));
    if (loop) changed |= join(p, for_carried(op, i), home(p, tile));
  }
  return changed;
}

// ---- Bringing tiles to where they are wanted ----

static Value need(Placer *p, Value tile, int space);

static bool is_operand_space(int space) { return space == PTO_LEFT || space == PTO_RIGHT; }

static Type in_space(const Placer *p, Value tile, int space) {
  TileType type = tile_of(tile);
  type.space = space;
  if (!p->target->staged && is_operand_space(space) && type_is_float(type.elem))
    type.elem = scalar_type_for(type.elem);
  return tile_type(type);
}

static void need_operand(Placer *p, Op op, int index, int space) {
  set_operand(p->b, op, index, need(p, op_operand(op, index), space));
}

static int settled_home(Placer *p, Value tile) {
  return home(p, tile) == ANY_SPACE ? PTO_VEC : home(p, tile);
}

// What to store for a tile: the way out of acc narrows, rounding to even.
static Value storable(Placer *p, Value tile) {
  Op def = value_def(tile);
  if (is_tile_cast(def) && tile_cast_mode(def) <= ROUND_RINT && !tile_cast_saturate(def) &&
      home(p, source_of(def)) == PTO_ACC && type_is_float(tile_of(source_of(def)).elem) &&
      element_in(tile_of(tile).elem, ELEMENTS_FLOATS))
    tile = source_of(def);
  return need(p, tile, settled_home(p, tile));
}

static Workspace *workspace_for(Placer *p, Type elem, bool from_vector) {
  FOR_EACH(known, p->workspaces)
    if (SAME(known->elem, elem) && known->from_vector == from_vector) return known;
  Builder *b = p->b;
  build_before(b, p->task);
  Value slot = index_const(b, 0), blocks = tile_task_blocks(p->task);
  blocks =
      blocks.ptr ? index_max(b, blocks, index_const(b, 1)) : index_const(b, p->target->max_blocks);
  Value size = BUILD_VALUE(b, ARITH_MULI, index_type(b), .operands = VALUES(blocks, slot));
  Value buffer =
      build_exec_alloc(b, buffer_type((Shape){1, {DYNAMIC}, elem}), .sizes = VALUES(size));
  value_set_name(buffer, from_vector ? "to_cube" : "from_cube");
  if (from_vector) set_hint(b, value_def(buffer), "to_cube", attr_flag(b, true));
  VEC_PUSH(b->arena, &p->workspaces, (Workspace){elem, from_vector, buffer, value_def(slot)});
  return &p->workspaces.at[p->workspaces.len - 1];
}

// Just after the tile is made; or after `source`, a tile that may have been brought there since.
static void build_after_both(Builder *b, Value tile, Value source) {
  Op op = value_def(tile), def = source.ptr ? value_def(source) : (Op){0};
  if (!op.ptr) return build_at_start(b, mlirBlockArgumentGetOwner(tile));
  bool follows =
      def.ptr && SAME(op_block(def), op_block(op)) && mlirOperationIsBeforeInBlock(op, def);
  build_after(b, follows ? def : op);
}

// Stores `whole` once `part` is due, and loads that into `space`. It is all, or else an extract.
static Value pass_through_workspace(Placer *p, Value whole, Value part, int space) {
  Builder *b = p->b;
  Value source = storable(p, whole);
  TileType type = tile_of(whole);
  Workspace *workspace = workspace_for(p, type.elem, tile_of(source).space == PTO_VEC);
  int64_t size = MAX(round_up(type.dims[ROWS] * type.dims[COLS], 512),
                     op_int_attr(workspace->slot_size, "value", 0));
  op_set_attr(workspace->slot_size, "value", mlirIntegerAttrGet(index_type(b), size));

  build_after_both(b, part, source);
  Value block = build_tile_block_index(b, index_type(b)), yes = build_int(b, bool_type(b), 1);
  Value start = BUILD_VALUE(b, ARITH_MULI, index_type(b),
                            .operands = VALUES(block, op_result(workspace->slot_size, 0)));
  Values strides = VALUES(index_const(b, type.dims[COLS]), index_const(b, 1));
  Type window = mlirUnrankedMemRefTypeGet(type.elem, (Attr){0});
  Valid stored = build_valid(b, whole), loaded = build_valid(b, part);
  build_tile_store(b, source,
                   build_tile_window(b, window, workspace->buffer, start, yes,
                                     values_at(stored.at, 2), .strides = strides),
                   .axes = attr_axes(b, ROWS, COLS));
  if (!SAME(part, whole)) {
    start = index_add(b, start, index_mul(b, tile_extract_row(value_def(part)), strides.at[ROWS]));
    start = index_add(b, start, tile_extract_col(value_def(part)));
  }
  return build_tile_load(b, in_space(p, part, space),
                         build_tile_window(b, window, workspace->buffer, start, yes,
                                           values_at(loaded.at, 2), .strides = strides),
                         loaded.at[ROWS], loaded.at[COLS], .axes = attr_axes(b, ROWS, COLS));
}

static bool can_be_made_again(Value tile) {
  Op def = value_def(unplaced(tile));
  return is_tile_load(def) || is_tile_empty(def) ||
         (is_tile_set_valid(def) && can_be_made_again(source_of(def)));
}

// Whether all its users take it on from mat to left or right.
static bool is_only_multiplied(Value tile) {
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    bool stages = is_tile_place(user) && is_operand_space((int)tile_place_space(user));
    if (!stages && !(is_tile_matmul(user) && use_index(use) != TILE_MATMUL_SUM)) return false;
  }
  return true;
}

// Whether the op that gives the tile can give it in `space`, from a source that is there.
static bool can_be_made_in(Value tile, int space) {
  Op def = value_def(tile);
  if (can_be_made_again(tile)) return true;
  // Scales in mat are transposed only as they pass to the right side, so never twice.
  if (type_is(tile_of(tile).elem, PTO_F8E8M0) && is_tile_transpose(value_only_user(tile)))
    return space == PTO_MAT && unboxes_scales(def);
  return space == PTO_MAT &&
         (is_tile_transpose(def) || unboxes_scales(def) ||
          (is_tile_extract(def) && can_be_made_again(source_of(def)) && is_only_multiplied(tile)));
}

// The load of a matrix whose transposition the tile is; or else null.
static Op transposed_load(Value tile) {
  Access load;
  Op def = value_def(tile);
  bool found = is_tile_transpose(def) && tile_access(value_def(unplaced(source_of(def))), &load) &&
               load.window.ptr && tile_window_sizes(load.window).count == 2 && !load.axes[ROWS];
  return found ? load.op : (Op){0};
}

static Value copy_in(Placer *p, Value tile, int space) {
  Builder *b = p->b;
  Op def = value_def(tile), load = transposed_load(tile);
  Type type = in_space(p, tile, space);
  if (is_operand_space(space) && p->target->staged && !is_tile_empty(def)) {
    Value source = need(p, tile, PTO_MAT);
    build_after_both(b, tile, source);
    Valid valid = build_valid(b, tile);
    return build_tile_move(b, type, source, valid.at[ROWS], valid.at[COLS]);
  }
  if (is_operand_space(space) && load.ptr) {
    build_after(b, load);
    return build_tile_load(b, type, tile_load_source(load), tile_load_cols(load),
                           tile_load_rows(load), .axes = attr_axes(b, COLS, ROWS));
  }
  if (!can_be_made_in(tile, space)) return pass_through_workspace(p, tile, tile, space);
  Value source = is_tile(source_of(def)) ? need(p, source_of(def), space) : (Value){0};
  build_after_both(b, tile, source);
  Op again = mlirRewriterBaseClone(b->rewriter, def);
  if (source.ptr) set_operand(b, again, 0, source);
  mlirValueSetType(op_result(again, 0), type);
  return op_result(again, 0);
}

static void settle(Placer *p, Value tile, int space) {
  placement(p, tile)->realised = true;
  mlirValueSetType(tile, in_space(p, tile, space));
}

static void realise_carried(Placer *p, Op op, int i, int space) {
  settle(p, op_result(op, i), space);
  if (is_scf_for(op)) {
    settle(p, for_carried(op, i), space);
    need_operand(p, op, SCF_FOR_INITARGS + i, space);
  }
  for (int region = 0; region < op_region_count(op); region++)
    need_operand(p, block_terminator(op_body(op, region)), i, space);
}

// sum + lhs * rhs, as a matmul and then an addition.
static Value add_product(Placer *p, Op op) {
  Builder *b = p->b;
  Value result = op_result(op, 0);
  build_before(b, op);
  Valid valid = build_valid(b, result);
  Value product = op_result(mlirRewriterBaseClone(b->rewriter, op), 0);
  build_before(b, value_def(product));
  set_operand(b, value_def(product), TILE_MATMUL_FIRST, build_int(b, bool_type(b), 1));
  set_operand(b, value_def(product), TILE_MATMUL_SUM,
              build_tile_empty(b, in_space(p, result, PTO_ACC), valid.at[ROWS], valid.at[COLS]));
  placement(p, product)->home = PTO_ACC;
  Value addend = need(p, product, PTO_VEC), sum = need(p, tile_matmul_sum(op), PTO_VEC);
  build_before(b, op);
  Op branch = build_if(b, tile_matmul_first(op), TYPES(value_type(addend)), true);
  build_yield(b, VALUES(addend));
  build_yield(b, VALUES(build_tile_binary(b, TILE_ADD, value_type(addend), sum, addend)));
  return build_tile_set_valid(b, value_type(addend), op_result(branch, 0), valid.at[ROWS],
                              valid.at[COLS]);
}

static int input_space(Placer *p, Op op, int index, int result) {
  if (!is_tile_matmul(op)) return result == PTO_VEC || is_tile_set_valid(op) ? result : PTO_MAT;
  if (index == TILE_MATMUL_SUM) return PTO_ACC;
  if (index > TILE_MATMUL_FIRST) return bias_among(tile_matmul_extras(op)).ptr ? PTO_BIAS : PTO_MAT;
  int own = index == TILE_MATMUL_LHS ? PTO_LEFT : PTO_RIGHT;
  Group extras = tile_matmul_extras(op);
  bool is_scaled = extras.count > 1; // a factor and its scales then leave mat together
  bool is_there = !is_scaled && settled_home(p, op_operand(op, index)) == own;
  return !p->target->staged || is_there ? own : PTO_MAT;
}

static void need_inputs(Placer *p, Op op, int result) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_tile(op_operand(op, i))) need_operand(p, op, i, input_space(p, op, i, result));
}

static Value realise(Placer *p, Value tile, int space) {
  Op op = value_owner(tile);
  if (op_region_count(op)) {
    realise_carried(p, op, carried_index(tile), space);
    return tile;
  }
  if (is_tile_matmul(op) && space == PTO_VEC) return add_product(p, op);
  if (is_tile_extract(op) && home(p, source_of(op)) == PTO_ACC && space == PTO_VEC)
    return pass_through_workspace(p, source_of(op), tile, space);
  for (int i = 0; i < op_result_count(op); i++) settle(p, op_result(op, i), space);
  if (is_tile_broadcast(op) && space == PTO_ACC) load_bias(p, op);
  else need_inputs(p, op, space);
  return tile;
}

static Value need(Placer *p, Value tile, int space) {
  tile = unplaced(tile);
  if (!map_get(&p->placements, tile.ptr)) return tile; // made by this pass, where it is wanted
  Placement *place = placement(p, tile);
  bool at_home = space == settled_home(p, tile);
  if (at_home && place->realised) return tile;
  if (!place->copies[space].ptr)
    place->copies[space] = at_home ? realise(p, tile, space) : copy_in(p, tile, space);
  return place->copies[space];
}

static bool gives_tile(Op op) { return op_result_count(op) && is_tile(op_result(op, 0)); }

static bool is_unwanted(Op op) {
  for (int i = 0; i < op_result_count(op); i++)
    if (value_is_used(op_result(op, i))) return false;
  return gives_tile(op) && !op_region_count(op);
}

static void place_task(Placer *p) {
  restore_branches(p->b, p->task);
  OpVec ops = ops_named(p->b->arena, p->task, NULL);
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH(op, ops) changed |= flow(p, *op);
  }
  FOR_EACH(op, ops) {
    if (is_tile_store(*op) || is_tile_atomic_add(*op))
      set_operand(p->b, *op, TILE_STORE_SOURCE, storable(p, tile_store_source(*op)));
    else if (op_in_dialect(*op, "pto_tile") && !gives_tile(*op)) need_inputs(p, *op, PTO_VEC);
    for (int i = 0; op_region_count(*op) && i < op_result_count(*op); i++)
      if (is_tile(op_result(*op, i)))
        need(p, op_result(*op, i), settled_home(p, op_result(*op, i)));
  }
  for (size_t i = ops.len; i--;)
    if (is_unwanted(ops.at[i])) erase_op(p->b, ops.at[i]);
}

// A branch's tile counts as whole, so one that is not must be given its extents again.
static bool check_branch(Op branch) {
  for (int i = 0; i < 2 * op_result_count(branch); i++) {
    Value tile = yielded(branch, i % 2, i / 2);
    Valid valid = tile_valid(tile);
    bool partial = false;
    for (int axis = ROWS; axis <= COLS; axis++)
      partial |= valid.at[axis].ptr && !proven_at_least(valid.at[axis], tile_of(tile).dims[axis]);
    FOR_USES(use, op_result(branch, i / 2))
      if (partial && !is_tile_set_valid(use_owner(use)) && !op_in_dialect(use_owner(use), "scf"))
        return op_error(use_owner(use), "takes a branch's tile, which may be only partly valid; "
                                        "state its extents with " TILE_SET_VALID);
  }
  return true;
}

static bool check_task(Op task) {
  FOR_NESTED(op, task)
    if (is_scf_if(op) && !check_branch(op)) return false;
  FOR_NESTED(op, task)
    if ((op_region_count(op) && !is_scf_for(op) && !is_scf_if(op) && !is_tile_stage(op)) ||
        (gives_tile(op) && !op_region_count(op) && !op_in_dialect(op, "pto_tile") &&
         !is_arith_select(op)))
      return op_error(op, "is not supported in a task");
  return true;
}

bool assign_spaces(Pass *pass) {
  OpVec tasks = ops_named(pass->builder->arena, pass->module, TILE_TASK);
  FOR_EACH(task, tasks) {
    if (op_enclosing(*task, BLOCK_KERNEL).ptr) continue;
    if (!check_task(*task)) return false;
    place_task(&(Placer){pass->builder, pass->target, .task = *task});
  }
  return true;
}
