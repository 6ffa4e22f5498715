// Gives every op the tile shape that it will be expanded with. Where the program names none, ops
// that feed each other get the same number of rows, so that their grids can fuse.
#include "common/rows.h"
#include "index/linear.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tensor/grids.h"
#include "tensor/tensor.h"
#include "tile/tile.h"

enum {
  WIDE_ELEMENT = 4,         // bytes: any op may have been widened to f32
  UNKNOWN_WIDTH = 1024,     // columns, for a dynamic last axis
  COLUMN_WIDTH = 256,       // columns, for a reduction that runs down them
  LONGEST_COUNT = 512,      // of an iota, which a chip's scalar unit makes
  SQUARE = 64,              // rows and columns of a transpose
  WORTH_A_TILE = 2048,      // elements, on the host
  BOX = 16,                 // rows are padded to so many columns, and matrix tiles in both axes
  MANY = 1024,              // iterations
  STAGE_PRODUCTS = 1 << 25, // about as long for one core as starting a task
};

// What the op iterates over.
static Shape work_shape(Op op) {
  bool source = math_is(op, MATH_REDUCE) || !op_result_count(op);
  return value_shape(source ? source_of(op) : op_result(op, 0));
}

static int64_t within(int64_t step, int64_t size) {
  return size == DYNAMIC ? step : MAX(MIN(step, size), 1);
}

// The axis that the op itself needs a tile's rows along, or NO_AXIS.
static int required_row(Op op) {
  int last = work_shape(op).rank - 1;
  int row = math_is(op, MATH_REDUCE) ? axis_of(op) : transposed_axis(op, last);
  return row == last ? NO_AXIS : row;
}

// Keeps the largest of the leading steps, and fits the steps to the shape.
static Tiling settle(Op op, const Target *target, const int64_t *wanted) {
  Shape shape = work_shape(op);
  Tiling tiling = {.row = required_row(op), .col = shape.rank - 1};
  bool fixed = tiling.row != NO_AXIS;
  for (int d = 0; d < shape.rank; d++) {
    tiling.steps[d] = within(wanted[d], shape.dims[d]);
    if (!fixed && d < tiling.col && (d == 0 || tiling.steps[d] >= tiling.steps[tiling.row]))
      tiling.row = d;
  }
  for (int d = 0; d < tiling.col; d++)
    tiling.steps[d] = d == tiling.row ? MIN(tiling.steps[d], target->max_tile_dim) : 1;
  tiling.steps[tiling.col] = MIN(tiling.steps[tiling.col], 1 << 24);
  return tiling;
}

static int64_t natural_width(Op op, const Target *target) {
  Shape shape = work_shape(op);
  int64_t size = shape.dims[shape.rank - 1];
  int row = required_row(op);
  if (row != NO_AXIS && !math_row(op)) return within(SQUARE, size);
  if (row != NO_AXIS) { // a short axis leaves room for more columns
    int64_t rows = shape.dims[row] > 0 ? shape.dims[row] : INT32_MAX;
    return within(MAX(target->tile_bytes / WIDE_ELEMENT / rows / BOX * BOX, COLUMN_WIDTH), size);
  }
  return size == DYNAMIC ? UNKNOWN_WIDTH : within(target->widest_row / WIDE_ELEMENT, size);
}

static Tiling default_tiling(Op op, const Target *target, int64_t width, int64_t most_rows) {
  int64_t row_bytes = round_up(width, BOX) * WIDE_ELEMENT;
  int64_t rows = MAX(MIN(target->tile_bytes / row_bytes, most_rows), 1), wanted[PTO_MAX_RANK] = {0};
  if (rows > 8) rows -= rows % 8;
  if (is_tensor_transpose(op) && required_row(op) != NO_AXIS) rows = SQUARE;
  if (is_tensor_gather(op) && target->staged) rows = MIN(rows, SQUARE); // it takes one at a time
  for (int d = 0; d < PTO_MAX_RANK; d++) wanted[d] = d == work_shape(op).rank - 1 ? width : rows;
  // Rows that adjoin in memory serve the host's caches better than more rows far apart.
  int inner = work_shape(op).rank - 2;
  if (!target->staged && inner > 0 && required_row(op) == NO_AXIS &&
      within(rows, work_shape(op).dims[inner]) * width >= WORTH_A_TILE)
    for (int d = 0; d < inner; d++) wanted[d] = 1;
  return settle(op, target, wanted);
}

// A longer shape gives its first sizes; a shorter one, the last axes.
Tiling tiling_of(Op op, const Target *target) {
  int64_t given[PTO_MAX_RANK] = {0}, wanted[PTO_MAX_RANK] = {0};
  int rank = work_shape(op).rank, count = op_ints_attr(op, "tile", given, rank);
  if (!count) return default_tiling(op, target, natural_width(op, target), INT64_MAX);
  int missing = MAX(rank - count, 0);
  for (int d = 0; d < rank; d++) wanted[d] = d < missing ? 1 : given[d - missing];
  return settle(op, target, wanted);
}

bool halve_tiling(Tiling *tiling) {
  int64_t *steps = tiling->steps;
  if (tiling->row != NO_AXIS && steps[tiling->row] > 1)
    steps[tiling->row] = ceil_div(steps[tiling->row], 2);
  else if (steps[tiling->col] > BOX) steps[tiling->col] = round_up(steps[tiling->col] / 2, BOX);
  else return false;
  return true;
}

// Fits an [L0, L1] pair to an axis. L0 becomes a multiple of `unit`, unless it covers the axis.
static void settle_pair(int64_t pair[2], int64_t size, int64_t unit, const Target *target) {
  pair[0] = within(MIN(round_up(pair[0], unit), target->max_tile_dim), size);
  pair[1] = round_up(within(MIN(pair[1], target->max_tile_dim), size), pair[0]);
}

MatmulSize matmul_size(Op matmul) {
  Shape lhs = value_shape(tensor_matmul_lhs(matmul)), out = value_shape(op_result(matmul, 0));
  MatmulSize size = {out.dims[out.rank - 2],
                     lhs.dims[matmul_axes(matmul).lhs_k],
                     out.dims[out.rank - 1],
                     .batch = 1,
                     element_bytes(lhs.elem),
                     element_bytes(out.elem),
                     tensor_matmul_a_trans(matmul),
                     tensor_matmul_b_trans(matmul),
                     scales_among(tensor_matmul_extras(matmul)).count,
                     bias_among(tensor_matmul_extras(matmul)).ptr};
  for (int d = 0; d < out.rank - 2; d++)
    size.batch = MIN(size.batch * (out.dims[d] == DYNAMIC ? BOX : out.dims[d]), INT16_MAX);
  return size;
}

static bool follows_index(Value value, Op loop, int depth) {
  Op op = value_def(value);
  bool follows = SAME(value, for_index(loop));
  for (int i = 0; depth && op_in_dialect(op, "arith") && i < op_operand_count(op); i++)
    follows |= follows_index(op_operand(op, i), loop, depth - 1);
  return follows;
}

// A guess, since only the tile level can prove it: the loop writes outer tensors only at places
// that move with its index, and reads none of those.
static bool looks_independent(Op loop) {
  FOR_NESTED(op, loop) {
    if (is_tensor_scatter(op)) return false;
    if (!is_tensor_assemble(op) || value_is_inside(tensor_assemble_buffer(op), loop)) continue;
    bool moves = false;
    for (int d = 0; d < tensor_assemble_offsets(op).count; d++)
      moves |= follows_index(group_at(tensor_assemble_offsets(op), d), loop, 4);
    FOR_USES(use, tensor_assemble_buffer(op))
      moves &= !is_tensor_view(use_owner(use)) || !op_contains(loop, use_owner(use));
    if (!moves) return false;
  }
  return !op_result_count(loop);
}

// Whether it is about one accumulator's worth, in loops that have enough iterations for the cores.
static bool is_block_of_many(Op matmul, MatmulSize s) {
  const Target *target = target_of(matmul);
  int64_t sums = s.batch * round_up(s.m, SQUARE) * round_up(s.n, SQUARE), iterations = 1;
  if (!target->staged || MAX(s.m, s.n) > SHALLOW / 2 ||
      sums * WIDE_ELEMENT > 2 * space_usable(&target->spaces[PTO_ACC]))
    return false;
  Arena arena = {0};
  for (Op loop = op_parent(matmul); is_scf_for(loop) && looks_independent(loop);
       loop = op_parent(loop))
    iterations =
        MIN(iterations * MIN(loop_iterations(&(Linears){.arena = &arena}, loop).max, MANY), MANY);
  arena_free(&arena);
  return iterations >= chip_of(target)->clusters / 2;
}

bool is_for_one_core(Op matmul) {
  Op loop = op_enclosing(matmul, SCF_FOR);
  MatmulSize s = matmul_size(matmul);
  if (!loop.ptr || is_tuned_apart(matmul)) return false;
  if (hint(loop, "added").ptr) return true;
  return MIN(MIN(s.m, s.n), s.k) > 0 &&
         ((MAX(MAX(s.m, s.n), s.k) <= SHALLOW && s.batch * s.m * s.n * s.k <= STAGE_PRODUCTS) ||
          is_block_of_many(matmul, s));
}

CubeTile cube_tile_of(Op matmul, const Target *target) {
  MatmulSize size = matmul_size(matmul);
  int64_t s[6];
  CubeTile tile =
      op_ints_attr(matmul, "tile", s, 6) ? (CubeTile){{s[0], s[1]}, {s[2], s[3]}, {s[4], s[5]}}
      : !target->staged
          ? host_cube_tile(target, size.m, size.k, size.n, size.b_trans)
          : chip_cube_tile(target, size, is_for_one_core(matmul) ? 1 : chip_of(target)->clusters);
  settle_pair(tile.m, size.m, 1, target);
  settle_pair(tile.k, size.k, size.is_scaled ? MX_DEPTH : size.bytes == 1 ? 2 * BOX : BOX, target);
  settle_pair(tile.n, size.n, 1, target);
  return tile;
}

// Adds `op` to a family, if it is still without a shape and could share a grid with the others.
static void adopt(Arena *arena, OpVec *family, Map *seen, Op op) {
  if (!op_in_dialect(op, "pto_tensor") || !is_vector_work(op) || op_has_attr(op, "tile") ||
      map_get(seen, op.ptr))
    return;
  Op first = family->len ? family->at[0] : op;
  if (family->len && (required_row(op) != NO_AXIS || required_row(first) != NO_AXIS ||
                      work_shape(op).rank != work_shape(first).rank))
    return;
  map_put(arena, seen, op.ptr, op.ptr);
  VEC_PUSH(arena, family, op);
}

// The host can fuse grids that meet in parts of a value or of a buffer, so those are kin too.
static void adopt_through_parts(Arena *arena, OpVec *family, Map *seen, Op op, Value link) {
  Op def = value_def(link);
  if (map_get(seen, link.ptr)) return;
  map_put(arena, seen, link.ptr, link.ptr);
  if (is_tensor_slice(def) || (is_tensor_view(def) && is_tensor_declare(value_def(source_of(def)))))
    adopt_through_parts(arena, family, seen, op, source_of(def));
  else if (def.ptr && SAME(op_block(def), op_block(op))) adopt(arena, family, seen, def);
  FOR_USES(use, link) {
    Op user = use_owner(use);
    if (!SAME(op_block(user), op_block(op))) continue;
    if (is_tensor_slice(user) || is_tensor_view(user))
      adopt_through_parts(arena, family, seen, op, op_result(user, 0));
    else adopt(arena, family, seen, user);
  }
}

static void set_tile(Builder *b, Op op, Tiling tiling) {
  op_set_attr(op, "tile", attr_ints(b, tiling.steps, work_shape(op).rank));
}

static bool holds_matmul(Op loop) {
  FOR_NESTED(op, loop)
    if (is_tensor_matmul(op) || is_tensor_patch_matmul(op)) return true;
  return false;
}

int64_t even_rows(int64_t size, int64_t step) {
  if (size < 2) return step;
  int64_t half = vector_half(size), even = MIN(step, half);
  while (half % even) even--;
  return 2 * even >= MIN(step, half) ? even : step;
}

// Beside a matmul, a loop's vector work may be shared between a block's two vector cores. If every
// op parts its rows at the same place, neither core has to wait for the other.
static Tiling part_evenly(Op op, const Target *target, Tiling tiling) {
  Op loop = op_enclosing(op, SCF_FOR);
  if (!target->staged || !loop.ptr || tiling.row == NO_AXIS || required_row(op) != NO_AXIS)
    return tiling;
  while (op_enclosing(loop, SCF_FOR).ptr) loop = op_enclosing(loop, SCF_FOR);
  Shape shape = work_shape(op);
  int64_t outer = 1, *step = &tiling.steps[tiling.row];
  for (int d = 0; d < tiling.row; d++) outer *= shape.dims[d] == DYNAMIC ? 1 : shape.dims[d];
  if (shape.dims[tiling.row] < 2 || outer % 2 == 0 || !holds_matmul(loop)) return tiling;
  *step = even_rows(shape.dims[tiling.row], *step);
  return tiling;
}

// In a pipeline, what takes only a column from wider work is most often in a later stage.
static bool is_other_stage(const Target *target, Op op, Op user, int64_t width) {
  Op loop = op_enclosing(op, SCF_FOR);
  if (!target->staged || !loop.ptr || !is_vector_work(user) || natural_width(op, target) > 1)
    return false;
  int64_t own = natural_width(user, target);
  return own > 1 && own < width && holds_matmul(loop);
}

// A chip takes as long over a short row as over a whole repeat, so many short rows are shared out.
static int64_t rows_for_one_core(Op op, const Target *target) {
  Shape shape = work_shape(op);
  if (!target->staged || !shape_is_static(shape) || required_row(op) != NO_AXIS ||
      op_enclosing(op, SCF_FOR).ptr)
    return INT64_MAX;
  int64_t rows = shape_elements(shape) / MAX(shape.dims[shape.rank - 1], 1), most = SQUARE;
  while (most * 2 * chip_of(target)->clusters < rows) most *= 2;
  return most;
}

static void choose_for_family(Builder *b, const Target *target, Map *seen, Op first) {
  OpVec family = {0};
  int64_t width = 1;
  adopt(b->arena, &family, seen, first);
  for (size_t i = 0; i < family.len; i++) {
    Op op = family.at[i];
    width = MAX(width, natural_width(op, target));
    for (int j = 0; j < op_operand_count(op); j++)
      adopt(b->arena, &family, seen, value_def(op_operand(op, j)));
    if (op_result_count(op)) {
      FOR_USES(use, op_result(op, 0))
        if (!is_other_stage(target, op, use_owner(use), width))
          adopt(b->arena, &family, seen, use_owner(use));
    }
    for (int j = -op_result_count(op); j < op_operand_count(op) && !target->staged; j++) {
      Value link = j < 0 ? op_result(op, 0) : op_operand(op, j);
      if (mlirTypeIsAShaped(value_type(link)))
        adopt_through_parts(b->arena, &family, seen, op, link);
    }
  }
  FOR_EACH(op, family)
    if (is_tensor_iota(*op) && target->staged) width = MIN(width, LONGEST_COUNT);
  int64_t most_rows = 0;
  FOR_EACH(op, family) most_rows = MAX(most_rows, rows_for_one_core(*op, target));
  FOR_EACH(op, family)
    set_tile(b, *op, part_evenly(*op, target, default_tiling(*op, target, width, most_rows)));
}

// A chip's tile shapes would suit the host badly, so it has hints of its own.
static bool take_host_tile(Op op) {
  bool is_matmul = is_tensor_matmul(op);
  const char *name = is_matmul ? "cpu_cube_tile" : "cpu_vec_tile";
  Attr sizes = is_matmul || is_vector_work(op) ? hint(op, name) : (Attr){0};
  intptr_t count =
      sizes.ptr && mlirAttributeIsADenseI64Array(sizes) ? mlirDenseArrayGetNumElements(sizes) : 0;
  bool valid = is_matmul ? count == 6 : count > 0;
  for (intptr_t i = 0; i < count; i++) {
    int64_t size = mlirDenseI64ArrayGetElement(sizes, i);
    valid &= size > 0 && size <= INT32_MAX;
  }
  if (sizes.ptr && !valid)
    return op_error(op, "has a hint %s that is no array<i64> of %spositive sizes", name,
                    is_matmul ? "6 " : "");
  op_set_attr(op, "tile", sizes);
  return true;
}

bool choose_tiles(Pass *pass) {
  Builder *b = pass->builder;
  Map seen = {0};
  FOR_NESTED(op, pass->module)
    if (!pass->target->user_tiles && op_in_dialect(op, "pto_tensor") && !take_host_tile(op))
      return false;
  FOR_NESTED(op, pass->module) {
    if (is_tensor_matmul(op)) {
      CubeTile t = cube_tile_of(op, pass->target);
      int64_t sizes[] = {t.m[0], t.m[1], t.k[0], t.k[1], t.n[0], t.n[1]};
      op_set_attr(op, "tile", attr_ints(b, sizes, COUNT(sizes)));
    } else if (op_in_dialect(op, "pto_tensor") && is_vector_work(op)) {
      choose_for_family(b, pass->target, &seen, op);
      set_tile(b, op, tiling_of(op, pass->target));
    }
  }
  return true;
}
