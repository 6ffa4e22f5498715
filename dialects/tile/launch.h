// Launches and what is inside them, for passes.
//
// Every pto_tile.apply that gives a tile states its valid extents. A tile that comes out of a loop
// or a branch has none until `valid` gives it some.
#ifndef PTO_TILE_LAUNCH_H
#define PTO_TILE_LAUNCH_H

#include "tile/applied.h"
#include "tile/tile.h"

enum { LAUNCH_BLOCKS, LAUNCH_AFTER, LAUNCH_UNTRACKED }; // operand groups
enum { ARG_BLOCK, ARG_BLOCKS, ARG_LANE };               // of its body; a core's has the first two

enum { WINDOW_BUFFER, WINDOW_OFFSET, WINDOW_INSIDE, WINDOW_LISTS }; // operands
static inline Group window_sizes(Op window) {
  return (Group){window, WINDOW_LISTS, (op_operand_count(window) - WINDOW_LISTS) / 2};
}
static inline Group window_strides(Op window) {
  Group sizes = window_sizes(window);
  return (Group){window, sizes.first + sizes.count, sizes.count};
}
Value build_window(Builder *b, Value buffer, Value offset, Value inside, Values sizes,
                   Values strides);

// pto_tile.apply and pto_tile.perform.
static inline Value applied_input(Op op, int i) { return op_operand(op, i); }
Valid stated_valid(Value tile); // null members for a tile that states none
Value build_apply(Builder *b, const char *what, TileType type, Values inputs, Valid valid,
                  Attrs attrs);
Op build_perform(Builder *b, const char *what, Values inputs, Attrs attrs);

// The input whose contents the result starts from, and whose memory it may take; or else null.
Value updated_tile(Op op);
enum { PRODUCT_LHS, PRODUCT_RHS, PRODUCT_SUM, PRODUCT_FIRST }; // the inputs of `matmul`

#endif
