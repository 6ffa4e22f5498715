// The pto_tile dialect, for passes.
#ifndef PTO_TILE_TILE_H
#define PTO_TILE_TILE_H

#include "ir/build.h"
#include "ir/types.h"
#include "ops/tile.h"

enum { NO_SPACE = -1, NO_AXIS = -1 };
enum { ROWS, COLS }; // a tile's axes

typedef struct {
  int64_t dims[2];
  Type elem;
  int space; // a PtoSpace, or NO_SPACE
} TileType;

bool type_is_tile(Type type);
TileType tile_of(Value tile);
Type tile_type(TileType tile);

typedef struct {
  Value at[2];
} Valid;

// Operand positions. An op with a `valid` clause has it after its source.
enum { VALID_ROWS = 1, VALID_COLS, EXTRACT_ROW, EXTRACT_COL };
enum { MATMUL_SUM, MATMUL_LHS, MATMUL_RHS, MATMUL_FIRST };

enum { SORT_NARROWEST = 32, SORT_WIDEST = 2048 }; // columns

// A tile's valid extents; null members stand for 1. They are loop-invariant in a carried tile.
Valid tile_valid(Value tile);

// A load or a store. For a memref.load, `tile` is the scalar, which lies along no axes.
typedef struct {
  Op op;
  bool writes;
  Value tile, buffer;
  Group offsets;
  int64_t axes[2];
} Access;
bool tile_access(Op op, Access *out); // false for any other op

// Grids. Building continues inside the new one.
Op build_grid(Builder *b, Values extents, const int64_t *steps);
static inline int grid_rank(Op grid) { return op_operand_count(grid); }
static inline Value grid_extent(Op grid, int axis) { return op_operand(grid, axis); }
static inline Value grid_offset(Op grid, int axis) { return block_arg(op_body(grid, 0), 2 * axis); }
static inline Value grid_size(Op grid, int axis) {
  return block_arg(op_body(grid, 0), 2 * axis + 1);
}
static inline int64_t grid_step(Op grid, int axis) {
  return mlirDenseI64ArrayGetElement(op_attr(grid, "steps"), axis);
}

#endif
