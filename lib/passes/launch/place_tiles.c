// Gives each tile of a launch a memory space. A tile that is wanted in another is loaded again
// there if it came from a buffer. Otherwise it is stored to workspace and loaded from that, which
// is how tiles pass between the cube and the vector cores.
#include "common/checks.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "tile/launch.h"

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
  Op launch;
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

// ---- Where each tile is computed ----

static int wished_space(Op op, int fallback) {
  const char *name = op_string_attr(op, "space");
  return name ? space_named(string_ref(name)) : fallback;
}

static int natural_space(Placer *p, Op op) {
  if (applies(op, "empty")) return wished_space(op, ANY_SPACE);
  if (applies(op, "valid")) return home(p, applied_input(op, 0));
  if (applies(op, "matmul")) { // nothing leads into acc, so a sum from elsewhere is a vector add
    int sum = updated_tile(op).ptr ? home(p, updated_tile(op)) : ANY_SPACE;
    return sum == ANY_SPACE || sum == PTO_ACC ? PTO_ACC : PTO_VEC;
  }
  bool stays = applies(op, "extract") || applies(op, "transpose") || applies(op, "fetch");
  return wished_space(op, stays && home(p, applied_input(op, 0)) == PTO_MAT ? PTO_MAT : PTO_VEC);
}

static bool join(Placer *p, Value tile, int space) {
  int *held = &placement(p, tile)->home, old = *held;
  if (space != ANY_SPACE) *held = old == ANY_SPACE || old == space ? space : PTO_VEC;
  return *held != old;
}

static bool flow(Placer *p, Op op) {
  bool changed = false, loop = op_is(op, "scf.for");
  for (int i = 0; i < op_result_count(op); i++) {
    Value tile = op_result(op, i);
    if (!is_tile(tile)) continue;
    if (!op_region_count(op)) return join(p, tile, natural_space(p, op));
    changed |= join(p, tile, home(p, yielded(op, 0, i)));
    changed |= join(p, tile, home(p, loop ? for_initial(op, i) : yielded(op, 1, i)));
    if (loop) changed |= join(p, for_carried(op, i), home(p, tile));
  }
  return changed;
}

// ---- Bringing tiles to where they are wanted ----

static Value need(Placer *p, Value tile, int space);

static TileType in_space(Value tile, int space) {
  TileType type = tile_of(tile);
  type.space = space;
  return type;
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
  if (applies(def, "cast") && rounding_of(def) <= 1 && home(p, applied_input(def, 0)) == PTO_ACC &&
      type_is_float(tile_of(applied_input(def, 0)).elem) &&
      element_in(tile_of(tile).elem, ELEMENTS_FLOATS))
    tile = applied_input(def, 0);
  return need(p, tile, settled_home(p, tile));
}

static Workspace *workspace_for(Placer *p, Type elem, bool from_vector) {
  FOR_EACH(known, p->workspaces)
    if (SAME(known->elem, elem) && known->from_vector == from_vector) return known;
  Builder *b = p->b;
  build_before(b, p->launch);
  Value slot = index_const(b, 0);
  Value blocks = index_max(b, op_operand(p->launch, LAUNCH_BLOCKS), index_const(b, 1));
  Value size = BUILD_VALUE(b, "arith.muli", index_type(b), .operands = VALUES(blocks, slot));
  Value buffer = BUILD_VALUE(b, "pto_exec.alloc", buffer_type((Shape){1, {DYNAMIC}, elem}),
                             .operands = VALUES(size));
  value_set_name(buffer, from_vector ? "to_cube" : "from_cube");
  VEC_PUSH(b->arena, &p->workspaces, (Workspace){elem, from_vector, buffer, value_def(slot)});
  return &p->workspaces.at[p->workspaces.len - 1];
}

// Just after `op`; or after `source`, a tile that may have been brought there since.
static void build_after_both(Builder *b, Op op, Value source) {
  Op def = source.ptr ? value_def(source) : (Op){0};
  bool follows =
      def.ptr && SAME(op_block(def), op_block(op)) && mlirOperationIsBeforeInBlock(op, def);
  build_after(b, follows ? def : op);
}

// Stores `whole` just after `op`, and loads into `space` the part of it that op gives.
static Value pass_through_workspace(Placer *p, Value whole, Op op, int space) {
  Builder *b = p->b;
  Value source = storable(p, whole), part = op_result(op, 0);
  TileType type = tile_of(whole);
  Workspace *workspace = workspace_for(p, type.elem, tile_of(source).space == PTO_VEC);
  int64_t size = MAX(round_up(type.dims[ROWS] * type.dims[COLS], 512),
                     op_int_attr(workspace->slot_size, "value", 0));
  op_set_attr(workspace->slot_size, "value", mlirIntegerAttrGet(index_type(b), size));

  build_after_both(b, op, source);
  Value block = block_arg(op_body(p->launch, 0), ARG_BLOCK), yes = build_int(b, bool_type(b), 1);
  Value start = BUILD_VALUE(b, "arith.muli", index_type(b),
                            .operands = VALUES(block, op_result(workspace->slot_size, 0)));
  Values strides = VALUES(index_const(b, type.dims[COLS]), index_const(b, 1));
  Valid stored = stated_valid(whole), loaded = stated_valid(part);
  Value window = build_window(b, workspace->buffer, start, yes, values_at(stored.at, 2), strides);
  build_perform(b, "store", VALUES(source, window), (Attrs){0});
  if (!SAME(part, whole)) {
    start = index_add(b, start, index_mul(b, applied_input(op, 1), strides.at[ROWS]));
    start = index_add(b, start, applied_input(op, 2));
    window = build_window(b, workspace->buffer, start, yes, values_at(loaded.at, 2), strides);
  }
  return build_apply(b, "load", in_space(part, space), VALUES(window), loaded, (Attrs){0});
}

static bool can_be_made_again(Value tile) {
  Op def = value_def(tile);
  return applies(def, "load") || applies(def, "empty") ||
         (applies(def, "valid") && can_be_made_again(applied_input(def, 0)));
}

// A tile that comes out of a loop or a branch, with extents so that it can be stored.
static Value with_extents(Placer *p, Value tile) {
  Builder *b = p->b;
  if (value_def(tile).ptr) build_after(b, value_def(tile));
  else build_at_start(b, mlirBlockArgumentGetOwner(tile));
  TileType type = tile_of(tile);
  Valid all = {{index_const(b, type.dims[ROWS]), index_const(b, type.dims[COLS])}};
  Value stated = build_apply(b, "valid", type, VALUES(tile), all, (Attrs){0});
  placement(p, stated)->home = settled_home(p, tile);
  return stated;
}

static Value copy_in(Placer *p, Value tile, int space) {
  Builder *b = p->b;
  Op def = value_def(tile);
  if (!applied_name(def)) return need(p, with_extents(p, tile), space);
  bool staged = space != PTO_VEC && space != PTO_MAT && !applies(def, "empty");
  bool again = can_be_made_again(tile) || (applies(def, "transpose") && space == PTO_MAT);
  if (!staged && !again) return pass_through_workspace(p, tile, def, space);
  Values inputs = group_values(b->arena, applied_inputs(def));
  Value source = staged                                ? need(p, tile, PTO_MAT)
                 : inputs.len && is_tile(inputs.at[0]) ? need(p, inputs.at[0], space)
                                                       : (Value){0};
  build_after_both(b, def, source);
  return build_apply(b, staged ? "move" : applied_name(def), in_space(tile, space),
                     source.ptr ? VALUES(source) : inputs, stated_valid(tile), (Attrs){0});
}

static void realise_carried(Placer *p, Op op, int i, int space) {
  bool loop = op_is(op, "scf.for");
  Value twins[] = {op_result(op, i), loop ? for_carried(op, i) : op_result(op, i)};
  for (size_t t = 0; t < COUNT(twins); t++) {
    placement(p, twins[t])->realised = true;
    mlirValueSetType(twins[t], tile_type(in_space(twins[t], space)));
  }
  if (loop) need_operand(p, op, 3 + i, space);
  for (int region = 0; region < op_region_count(op); region++)
    need_operand(p, block_terminator(op_body(op, region)), i, space);
}

// sum + lhs * rhs, as a product and then an addition.
static Value add_product(Placer *p, Op op) {
  Builder *b = p->b;
  Value result = op_result(op, 0), first = applied_input(op, PRODUCT_FIRST);
  Valid valid = stated_valid(result);
  build_before(b, op);
  Value product = build_apply(
      b, "matmul", tile_of(result),
      VALUES(applied_input(op, PRODUCT_LHS), applied_input(op, PRODUCT_RHS)), valid, (Attrs){0});
  placement(p, product)->home = PTO_ACC;
  Value addend = need(p, product, PTO_VEC), sum = need(p, updated_tile(op), PTO_VEC);
  TileType type = tile_of(addend);
  build_before(b, op);
  Op branch = build_if(b, first, TYPES(value_type(addend)), true);
  build_yield(b, VALUES(addend));
  build_yield(b, VALUES(build_apply(b, "tadd", type, VALUES(sum, addend), valid, (Attrs){0})));
  return build_apply(b, "valid", type, VALUES(op_result(branch, 0)), valid, (Attrs){0});
}

static int input_space(Placer *p, Op op, int index, int result) {
  int held = settled_home(p, applied_input(op, index));
  if (applies(op, "matmul")) {
    int own = index == PRODUCT_LHS ? PTO_LEFT : PTO_RIGHT;
    return index == PRODUCT_SUM ? PTO_ACC : held == own ? own : PTO_MAT;
  }
  return result == PTO_VEC || applies(op, "valid") ? result : PTO_MAT;
}

static void need_inputs(Placer *p, Op op, int result) {
  for (int i = 0; i < applied_inputs(op).count; i++)
    if (is_tile(applied_input(op, i))) need_operand(p, op, i, input_space(p, op, i, result));
}

static Value realise(Placer *p, Value tile, int space) {
  Op op = value_owner(tile);
  if (op_region_count(op)) {
    realise_carried(p, op, value_index(tile) - !value_def(tile).ptr, space);
    return tile;
  }
  if (applies(op, "move")) return need(p, applied_input(op, 0), space);
  if (applies(op, "matmul") && space == PTO_VEC) return add_product(p, op);
  if (applies(op, "extract") && home(p, applied_input(op, 0)) == PTO_ACC && space == PTO_VEC &&
      stated_valid(applied_input(op, 0)).at[ROWS].ptr)
    return pass_through_workspace(p, applied_input(op, 0), op, space);
  placement(p, tile)->realised = true;
  mlirValueSetType(tile, tile_type(in_space(tile, space)));
  need_inputs(p, op, space);
  return tile;
}

static Value need(Placer *p, Value tile, int space) {
  if (!map_get(&p->placements, tile.ptr)) return tile; // made by this pass, where it is wanted
  Placement *place = placement(p, tile);
  bool at_home = space == settled_home(p, tile);
  if (at_home && place->realised) return tile;
  if (!place->copies[space].ptr)
    place->copies[space] = at_home ? realise(p, tile, space) : copy_in(p, tile, space);
  return place->copies[space];
}

static void place_launch(Placer *p) {
  OpVec ops = ops_named(p->b->arena, p->launch, NULL);
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH(op, ops) changed |= flow(p, *op);
  }
  FOR_EACH(op, ops) {
    if (applies(*op, "store")) set_operand(p->b, *op, 0, storable(p, applied_input(*op, 0)));
    else if (op_is(*op, "pto_tile.perform") || applies(*op, "get")) need_inputs(p, *op, PTO_VEC);
    for (int i = 0; op_region_count(*op) && i < op_result_count(*op); i++)
      if (is_tile(op_result(*op, i)))
        need(p, op_result(*op, i), settled_home(p, op_result(*op, i)));
  }
  for (size_t i = ops.len; i--;) // nothing wanted these
    if (op_is(ops.at[i], "pto_tile.apply") && !value_is_used(op_result(ops.at[i], 0)))
      erase_op(p->b, ops.at[i]);
}

static bool check_launch(const Target *target, Op launch) {
  if (!target->staged) return op_error(launch, "needs a2a3 or a5, not %s", target->name);
  FOR_NESTED(op, launch)
    if (op_region_count(op) && !op_is(op, "scf.for") && !op_is(op, "scf.if"))
      return op_error(op, "is not supported in a launch");
    else if (!op_region_count(op) && !applied_name(op) && op_result_count(op) &&
             is_tile(op_result(op, 0)))
      return op_error(op, "cannot give a tile in a launch; use pto_tile.apply");
  return true;
}

bool place_tiles(Pass *pass) {
  OpVec launches = ops_named(pass->builder->arena, pass->module, "pto_tile.launch");
  FOR_EACH(launch, launches) {
    if (!check_launch(pass->target, *launch)) return false;
    place_launch(&(Placer){.b = pass->builder, .launch = *launch});
  }
  return true;
}
