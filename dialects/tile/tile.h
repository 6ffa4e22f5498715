// The pto_tile dialect, for passes.
#ifndef PTO_TILE_TILE_H
#define PTO_TILE_TILE_H

#include "bridge/bridge.h"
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
static inline bool is_tile(Value value) { return type_is_tile(value_type(value)); }
TileType tile_of(Value tile);
Type tile_type(TileType tile);

// ---- Valid extents ----

typedef struct {
  Value at[2];
} Valid;

// A null member stands for the whole axis. A tile that a loop carries has the extents that it
// starts with, and one that a branch gives is whole, until `set_valid` says otherwise.
Valid tile_valid(Value tile);
Valid build_valid(Builder *b, Value tile); // the same, without null members
Value build_with_valid(Builder *b, Value tile, Valid valid);
static inline Valid valid_transposed(Valid valid) {
  return (Valid){{valid.at[COLS], valid.at[ROWS]}};
}

// The operand whose contents the result starts from, and whose memory it may take; or else null.
Value updated_tile(Op op);

enum { SORT_NARROWEST = 32, SORT_WIDEST = 4096 }; // columns
static inline int64_t wider_sort(int64_t width) {
  return width * (width == SORT_NARROWEST ? 4 : 2);
}

// ---- Global memory ----

static inline bool is_window(Value value) { return mlirTypeIsAUnrankedMemRef(value_type(value)); }
Value buffer_behind(Value memory);          // of a window; a buffer is its own
bool tile_writes_operand(Op op, int index); // a buffer or a window
bool is_per_lane(Op op);                    // it uses such a window

// A load or a store. For a memref.load, `tile` is the scalar, which lies along no axes.
typedef struct {
  Op op;
  bool writes;
  Value tile, buffer;
  Op window; // on that buffer, in place of offsets; or null
  Group offsets;
  int64_t axes[2];
} Access;
bool tile_access(Op op, Access *out); // false for any other op
Attr attr_axes(Builder *b, int row, int col);

// ---- Tasks ----

Op loop_test(Op loop); // the `again` of a scf.for that may end early; or else null
// A task with that grid. Building continues inside it.
Op build_grid(Builder *b, Values extents, const int64_t *steps);
static inline bool is_grid(Op op) { return is_tile_task(op) && !tile_task_fixed(op); }
// These read a stage as well.
static inline int grid_rank(Op task) { return block_arg_count(op_body(task, 0)) / 2; }
static inline Value grid_extent(Op task, int axis) { return op_operand(task, axis); }
static inline Value grid_offset(Op task, int axis) { return block_arg(op_body(task, 0), 2 * axis); }
static inline Value grid_size(Op task, int axis) {
  return block_arg(op_body(task, 0), 2 * axis + 1);
}
static inline int64_t grid_step(Op task, int axis) {
  return mlirDenseI64ArrayGetElement(tile_task_steps(task), axis);
}

enum { SEMAPHORE_CHANNELS = 5, SEMAPHORE_LIMIT = 15 };
static inline bool is_semaphore(Op op) { return is_tile_signal(op) || is_tile_await(op); }
// Where the vector cores part so many rows between them, if the steps allow.
static inline int64_t vector_half(int64_t rows) {
  return round_up(ceil_div(rows, 2), rows > 32 ? 8 : 1);
}
bool has_matmul(Op grid); // which makes it the cube's

// ---- For this dialect's syntax and verifiers ----

bool parse_grid(BrParser *p, int *rank);
void print_grid(BrPrinter *p, Op task);
bool tile_mismatch(Op op, const char *rule, Value a, Value b); // reports it; always false
bool tile_in_task_verify(Op op);
bool tile_stated_verify(Op op); // and that constant valid extents fit the result

#endif
