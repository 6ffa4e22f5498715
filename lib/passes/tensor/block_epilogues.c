// Pointwise work on the results of matmuls becomes a loop over blocks of them. As a pipeline, the
// vector cores then finish one block while the cube makes the next.
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tensor/blocks.h"
#include "passes/tensor/tiling.h"

enum {
  FARTHEST = 400,  // ops from a matmul to the end of its epilogue
  LARGEST = 1024,  // rows or columns of a block
  MOST_SHARED = 4, // tiles of a block, between which the cube's pipes do not drain
  DRAIN = 64,      // what that takes, as a matmul's depth
};

static bool has_same_dims(Value a, Value b) {
  Shape shape = value_shape(a);
  shape.elem = element_of(b);
  return SAME(tensor_type(shape), value_type(b));
}

// The last tensor through which all that the matmul gives passes, by pointwise ops alone.
static Value end_of_epilogue(Arena *arena, Op matmul) {
  Value end = op_result(matmul, 0);
  Map reached = {0};
  map_put(arena, &reached, end.ptr, end.ptr);
  int unread = count_readers(end), distance = 0;
  for (Op op = op_next(matmul); op.ptr && unread && distance++ < FARTHEST; op = op_next(op)) {
    int reads = 0;
    for (int i = 0; !is_tensor_extent(op) && i < op_operand_count(op); i++)
      reads += map_get(&reached, op_operand(op, i).ptr) != NULL;
    if (!reads) continue;
    if (!is_pointwise_op(op) || !has_same_dims(op_result(op, 0), end)) break;
    if (unread == reads) end = op_result(op, 0);
    unread += count_readers(op_result(op, 0)) - reads;
    map_put(arena, &reached, op_result(op, 0).ptr, op.ptr);
  }
  return end;
}

// Wider blocks drain less often, but are shared less evenly among the cores.
static void widen_block(const Target *target, Op matmul, int64_t count, int64_t *cols) {
  MatmulSize size = matmul_size(matmul);
  int64_t step = *cols, strips = count / MAX(ceil_div(size.n, step), 1), least = INT64_MAX;
  for (int64_t tiles = 1; tiles <= MOST_SHARED && tiles * step <= LARGEST; tiles++) {
    int64_t rounds = ceil_div(strips * ceil_div(size.n, tiles * step), chip_of(target)->clusters);
    int64_t time = rounds * (tiles * MAX(size.k, 1) + DRAIN);
    if (time < least) least = time, *cols = tiles * step;
  }
}

// A block is whole tiles of the matmul, and of the vector work if the program has given those.
// False if there would be too few for the cores.
static bool choose_block(const Target *target, Op matmul, Value end, int64_t *sizes) {
  Shape shape = value_shape(end);
  CubeTile tile = cube_tile_of(matmul, target);
  int64_t steps[] = {tile.m[1], tile.n[1]}, count = 1, clusters = chip_of(target)->clusters;
  for (int d = 0, row = shape.rank - 2; d < shape.rank; d++) {
    sizes[d] = op_has_attr(value_def(end), "tile") ? tiling_of(value_def(end), target).steps[d] : 1;
    if (d >= row) sizes[d] = round_up(sizes[d], steps[d - row]);
    if (sizes[d] > (d >= row ? LARGEST : 1)) return false;
    count *= shape.dims[d] == DYNAMIC ? clusters : ceil_div(shape.dims[d], sizes[d]);
  }
  if (shape_is_static(shape)) widen_block(target, matmul, count, &sizes[shape.rank - 1]);
  return count >= clusters / 2;
}

bool block_epilogues(Pass *pass) {
  Builder *b = pass->builder;
  OpVec matmuls = ops_named(b->arena, pass->module, TENSOR_MATMUL);
  FOR_EACH(matmul, matmuls) {
    if (!pass->target->staged || op_enclosing(*matmul, SCF_FOR).ptr || is_tuned_apart(*matmul) ||
        hint(*matmul, "cube_l1_reuse").ptr || hint(*matmul, "replaced").ptr)
      continue;
    Value end = end_of_epilogue(b->arena, *matmul);
    int64_t sizes[PTO_MAX_RANK];
    if (SAME(value_def(end), *matmul) || is_tuned_apart(value_def(end)) ||
        !choose_block(pass->target, *matmul, end, sizes))
      continue;
    Chain chain = {0};
    chain_back_from(b->arena, &chain, end);
    if (!map_get(&chain.ops, matmul->ptr)) continue;
    build_after(b, value_def(end));
    BlockLoops loops = open_blocks(b, end, sizes, (Value){0});
    close_blocks(&loops, block_of(&(Blocker){loops.p, &chain, .box = loops.box}, end), &chain);
  }
  return true;
}
