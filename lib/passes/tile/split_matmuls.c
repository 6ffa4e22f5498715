// Splits a matmul that is too large for acc, with all that is computed from it element by element.
//
// Its web is every tile of its shape that is joined to it by such ops, by loops or by branches. The
// ops of a web move into two loops over the parts, and its tiles shrink to one part. What they take
// from outside, a factor or a row that is repeated, is made once and cut where it is used. A
// tile that another matmul takes as a factor is gathered in workspace.
#include "common/checks.h"
#include "common/rows.h"
#include "exec/exec.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "passes/tile/pieces.h"
#include "passes/tile/storage.h"

typedef struct {
  Builder *b;
  TileType whole, part;
  Map members; // its tiles and ops
  ValueVec tiles;
  OpVec ops;
  OpVec moved;      // the ops of one block that are, or hold, those
  ValueVec factors; // its tiles that are wanted whole
  bool uses_vectors;
  Value corner[2];
} Web;

static bool has(const Web *w, const void *key) { return map_get(&w->members, key); }

static bool has_shape(const Web *w, Value value) {
  return is_tile(value) && tile_of(value).dims[ROWS] == w->whole.dims[ROWS] &&
         tile_of(value).dims[COLS] == w->whole.dims[COLS];
}

static bool is_factor(Op op, int index) { return is_tile_matmul(op) && index != TILE_MATMUL_SUM; }

static bool is_staged(MlirOpOperand use) {
  Op user = use_owner(use);
  return is_factor(user, use_index(use)) ||
         (is_tile_place(user) && tile_place_space(user) != WANTS_VEC &&
          tile_place_space(user) != WANTS_ACC);
}

// ---- Finding a web ----

static void add_tile(Web *w, Value tile) {
  if (has(w, tile.ptr)) return;
  map_put(w->b->arena, &w->members, tile.ptr, tile.ptr);
  VEC_PUSH(w->b->arena, &w->tiles, tile);
}

static void add_op(Web *w, Op op) {
  if (has(w, op.ptr)) return;
  map_put(w->b->arena, &w->members, op.ptr, op.ptr);
  VEC_PUSH(w->b->arena, &w->ops, op);
}

static void add_carried(Web *w, Op op, int i) {
  add_op(w, op);
  add_tile(w, op_result(op, i));
  for (int region = 0; region < op_region_count(op); region++) add_tile(w, yielded(op, region, i));
  if (!is_scf_for(op)) return;
  add_tile(w, for_initial(op, i));
  add_tile(w, for_carried(op, i));
}

// False if the op needs its tiles whole.
static bool add_neighbour(Web *w, Op op) {
  bool computes = is_arithmetic(op) || is_tile_load(op);
  if (!is_plain_access(op) && !is_arithmetic(op) && !is_tile_matmul(op) && !is_tile_cast(op) &&
      !is_tile_empty(op) && !is_tile_set_valid(op) && !is_tile_place(op))
    return false;
  w->uses_vectors |= computes;
  add_op(w, op);
  if (op_result_count(op)) add_tile(w, op_result(op, 0));
  for (int i = 0; i < op_operand_count(op); i++)
    if (has_shape(w, op_operand(op, i)) && !is_factor(op, i)) add_tile(w, op_operand(op, i));
  return true;
}

static bool find_web(Web *w, Value product) {
  add_tile(w, product);
  for (size_t i = 0; i < w->tiles.len; i++) {
    Value tile = w->tiles.at[i];
    Op owner = value_owner(tile);
    if (!has_shape(w, tile)) return false;
    if (op_region_count(owner)) add_carried(w, owner, carried_index(tile));
    else if (!add_neighbour(w, owner)) return false;
    FOR_USES(use, tile) {
      Op user = use_owner(use);
      if (is_scf_yield(user)) add_carried(w, op_parent(user), use_index(use));
      else if (is_scf_for(user)) add_carried(w, user, use_index(use) - SCF_FOR_INITARGS);
      else if (is_staged(use)) VEC_PUSH(w->b->arena, &w->factors, tile);
      else if (!add_neighbour(w, user)) return false;
    }
  }
  return true;
}

// Stores the tile, and loads it again, for the first use that expects it whole.
static void pass_through_memory(Builder *b, Value tile) {
  MlirOpOperand use = mlirValueGetFirstUse(tile);
  while (!is_staged(use)) use = mlirOpOperandGetNextUse(use);
  Op user = use_owner(use), task = op_enclosing(user, TILE_TASK);
  TileType type = tile_of(tile);
  build_before(b, task);
  Value slot = index_const(b, type.dims[ROWS] * type.dims[COLS]), one = index_const(b, 1);
  Value size = BUILD_VALUE(b, ARITH_MULI, index_type(b),
                           .operands = VALUES(index_max(b, tile_task_blocks(task), one), slot));
  Value buffer =
      build_exec_alloc(b, buffer_type((Shape){1, {DYNAMIC}, type.elem}), .sizes = VALUES(size));
  value_set_name(buffer, "factor");
  build_before(b, user);
  Valid valid = build_valid(b, tile);
  Value start = index_mul(b, build_tile_block_index(b, index_type(b)), slot), windows[2];
  for (int i = 0; i < 2; i++)
    windows[i] = build_tile_window(b, mlirUnrankedMemRefTypeGet(type.elem, (Attr){0}), buffer,
                                   start, build_int(b, bool_type(b), 1), values_at(valid.at, 2),
                                   .strides = VALUES(index_const(b, type.dims[COLS]), one));
  build_tile_store(b, tile, windows[0], .axes = attr_axes(b, ROWS, COLS));
  set_operand(b, user, use_index(use),
              build_tile_load(b, value_type(tile), windows[1], valid.at[ROWS], valid.at[COLS],
                              .axes = attr_axes(b, ROWS, COLS)));
}

// ---- Whether its ops may move, and be repeated for each part ----

static bool moves(const Web *w, Op op) {
  FOR_EACH(moved, w->moved)
    if (op.ptr && op_contains(*moved, op)) return true;
  return false;
}

// What is computed from a loop's scalars, or checks them, can as well be repeated for each part.
static bool follows(const Web *w, Op op) {
  if (!op_in_dialect(op, "arith") && !is_exec_require(op) && !is_tile_window(op)) return false;
  for (int i = 0; i < op_operand_count(op); i++)
    if (moves(w, value_def(op_operand(op, i)))) return true;
  return false;
}

static void find_moved(Web *w) {
  Block block = op_block(w->ops.at[0]);
  FOR_EACH(op, w->ops)
    while (!op_ancestor_in(*op, block).ptr) block = op_block(block_owner(block));
  FOR_OPS(op, block) {
    bool holds = follows(w, op);
    FOR_EACH(member, w->ops) holds |= op_contains(op, *member);
    if (holds) VEC_PUSH(w->b->arena, &w->moved, op);
  }
}

static Op window_of(Op op) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (is_window(op_operand(op, i))) return value_def(op_operand(op, i));
  return (Op){0};
}

static bool has_effect(Op op) { return op_in_dialect(op, "pto_tile") && !op_result_count(op); }

// Of two ops in that order. Those of the web may share a window, since each part has its own.
static bool may_be_exchanged(const Web *w, Op first, Op second) {
  Op a = window_of(first), c = window_of(second);
  if (!moves(w, first)) return true;
  if (!a.ptr || !c.ptr) return !(a.ptr && has_effect(second));
  if (!SAME(tile_window_buffer(a), tile_window_buffer(c))) return true;
  if (!has_effect(first) && !has_effect(second)) return true;
  return has(w, first.ptr) && has(w, second.ptr) &&
         SAME(tile_window_offset(a), tile_window_offset(c)) &&
         SAME(group_at(tile_window_strides(a), ROWS), group_at(tile_window_strides(c), ROWS));
}

static bool can_move(Web *w) {
  OpVec span = {0};
  Op end = op_next(w->moved.at[w->moved.len - 1]);
  for (Op root = w->moved.at[0]; !SAME(root, end); root = op_next(root))
    for (Op op = root; op.ptr; op = op_next_nested(root, op)) {
      if (has_effect(op) && !has(w, op.ptr) && moves(w, op)) return false;
      if (has_effect(op) || window_of(op).ptr) VEC_PUSH(w->b->arena, &span, op);
    }
  for (size_t i = 0; i < span.len; i++)
    for (size_t j = i + 1; j < span.len; j++)
      if (!may_be_exchanged(w, span.at[i], span.at[j])) return false;
  FOR_EACH(op, w->moved)
    for (int i = 0; i < op_result_count(*op); i++)
      FOR_USES(use, op_result(*op, i))
        if (!moves(w, use_owner(use))) return false;
  return true;
}

// ---- Cutting ----

static int64_t sum_bytes(const Target *target, TileType sum) {
  sum.space = PTO_ACC;
  return tile_buf_bytes(packed_tile(target, sum));
}

// Parts divide the whole evenly, in units of the cube's boxes. False if there is no smaller one.
static bool shrink_part(Web *w, int axis, int64_t unit) {
  int64_t size = round_up(w->part.dims[axis], unit) - unit;
  while (size && round_up(w->whole.dims[axis], unit) % size) size -= unit;
  if (size) w->part.dims[axis] = size;
  return size;
}

static bool is_cut(const Web *w, int axis) { return w->part.dims[axis] < w->whole.dims[axis]; }

static Piece piece_along(const Web *w, int axis) {
  return (Piece){axis, w->corner[axis], w->part.dims[axis]};
}

static Value remains(const Web *w, Value extent, int axis) {
  return is_cut(w, axis) ? piece_extent(w->b, piece_along(w, axis), extent) : extent;
}

static Value part_of_window(const Web *w, Value window) {
  for (int axis = ROWS; axis <= COLS; axis++)
    if (is_cut(w, axis)) window = piece_window(w->b, piece_along(w, axis), window);
  return window;
}

static Value part_of_input(const Web *w, Op op, int index) {
  Builder *b = w->b;
  Value tile = op_operand(op, index), corner[] = {index_const(b, 0), index_const(b, 0)};
  TileType type = tile_of(tile);
  Valid valid = build_valid(b, tile);
  bool differs = false;
  for (int axis = ROWS; axis <= COLS; axis++) {
    bool on_right = index == TILE_MATMUL_RHS ||
                    (index >= TILE_MATMUL_EXTRAS && index == op_operand_count(op) - 1);
    bool along = is_factor(op, index) ? axis == on_right : type.dims[axis] > 1;
    if (!along || !is_cut(w, axis)) continue;
    type.dims[axis] = w->part.dims[axis], corner[axis] = w->corner[axis], differs = true;
    valid.at[axis] = remains(w, valid.at[axis], axis);
  }
  if (!differs) return tile;
  while (is_tile_place(value_def(tile))) tile = tile_place_source(value_def(tile));
  if (is_factor(op, index)) tile = build_tile_place(b, value_type(tile), tile, WANTS_MAT);
  return build_tile_extract(b, tile_type(type), tile, valid.at[ROWS], valid.at[COLS], corner[ROWS],
                            corner[COLS]);
}

static void cut_operands(const Web *w, Op op) {
  Builder *b = w->b;
  build_before(b, op);
  int stated = stated_extents(op);
  for (int i = 0; i < op_operand_count(op); i++) {
    Value x = op_operand(op, i);
    if (is_window(x)) x = part_of_window(w, x);
    else if (is_tile(x) && !has(w, x.ptr)) x = part_of_input(w, op, i);
    else if (stated >= 0 && (i == stated || i == stated + 1)) x = remains(w, x, i - stated);
    set_operand(b, op, i, x);
  }
}

static void cut(Web *w) {
  Builder *b = w->b;
  build_after(b, w->moved.at[w->moved.len - 1]);
  for (int axis = ROWS; axis <= COLS; axis++) {
    w->corner[axis] = for_index(build_for(b, index_const(b, 0), index_const(b, w->whole.dims[axis]),
                                          index_const(b, w->part.dims[axis]), NO_VALUES));
    value_set_name(w->corner[axis], axis == ROWS ? "m" : "n");
  }
  for (int axis = ROWS; axis <= COLS; axis++) build_yield(b, NO_VALUES);
  Op end = block_terminator(mlirBlockArgumentGetOwner(w->corner[COLS]));
  FOR_EACH(op, w->moved) mlirRewriterBaseMoveOpBefore(b->rewriter, *op, end);
  FOR_EACH(op, w->ops)
    if (!op_region_count(*op)) cut_operands(w, *op);
  FOR_EACH(tile, w->tiles) {
    TileType type = w->part;
    type.elem = tile_of(*tile).elem;
    mlirValueSetType(*tile, tile_type(type));
  }
}

static void split_matmul(Builder *b, const Target *target, Op matmul) {
  Value product = op_result(matmul, 0);
  Web w = {b, tile_of(product), .part = tile_of(product)};
  int64_t acc = space_usable(&target->spaces[PTO_ACC]), bytes = sum_bytes(target, w.whole);
  int64_t vec = space_usable(&target->spaces[PTO_VEC]);
  if (bytes <= MIN(acc, vec / 2) || !find_web(&w, product)) return;
  if (!w.uses_vectors && bytes <= acc) return;
  FOR_EACH(tile, w.factors) pass_through_memory(b, *tile);
  if (w.factors.len) return split_matmul(b, target, matmul);
  find_moved(&w);
  if (!can_move(&w)) return;
  int64_t unit = element_bytes(tile_of(tile_matmul_lhs(matmul)).elem) == 1 ? 32 : 16;
  while (sum_bytes(target, w.part) > (w.uses_vectors ? MIN(acc, vec / 4) : acc)) {
    int axis = w.part.dims[COLS] >= w.part.dims[ROWS];
    if (!shrink_part(&w, axis, unit) && !shrink_part(&w, !axis, unit)) return;
  }
  cut(&w);
}

bool split_matmuls(Pass *pass) {
  OpVec products = ops_named(pass->builder->arena, pass->module, TILE_MATMUL);
  FOR_EACH(op, products) {
    Op task = op_enclosing(*op, TILE_TASK);
    if (pass->target->staged && task.ptr && tile_task_fixed(task) &&
        tile_of(op_result(*op, 0)).space == NO_SPACE)
      split_matmul(pass->builder, pass->target, *op);
  }
  return true;
}
