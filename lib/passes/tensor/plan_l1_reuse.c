// cube_l1_reuse_setting: decides for each matmul how many of its tiles share one operand, which
// then is loaded into L1 once for all of them. Expansion finds the decision in the hints.
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tensor/tiling.h"
#include "passes/tile/storage.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <string.h>

enum {
  AUTOMATIC_COUNT = 4,
  UNKNOWN_TILES = 16, // along a dynamic axis
  MAX_DEPTH = 16384,  // of a tile in L1
};

// What keeping one operand would mean.
typedef struct {
  int64_t tiles; // along the other operand's axis, which could share it
  int64_t bytes; // in L1, of all its k and one step of the other's; INT64_MAX if k is unbounded
} Side;

static int64_t tiles_along(int64_t size, int64_t step) {
  return size == DYNAMIC ? UNKNOWN_TILES : ceil_div(size, step);
}

static void weigh_sides(const Target *target, Op matmul, Side sides[2]) {
  Shape lhs = value_shape(tensor_matmul_lhs(matmul)), rhs = value_shape(tensor_matmul_rhs(matmul));
  MatmulAxes axes = matmul_axes(matmul);
  CubeTile tile = cube_tile_of(matmul, target);
  int64_t k = lhs.dims[axes.lhs_k], own[] = {tile.m[0], tile.n[0]};
  sides[0].tiles = tiles_along(rhs.dims[axes.rhs_n], tile.n[1]);
  sides[1].tiles = tiles_along(lhs.dims[axes.lhs_m], tile.m[1]);
  for (int side = 0; side < 2; side++) {
    sides[side].bytes = INT64_MAX;
    if (k < 1 || k > MAX_DEPTH) continue;
    TileType kept = {{own[side], round_up(k, tile.k[0])}, lhs.elem, PTO_MAT};
    TileType passing = {{own[!side], tile.k[1]}, lhs.elem, PTO_MAT};
    sides[side].bytes =
        tile_buf_bytes(padded_tile(target, kept)) + tile_buf_bytes(padded_tile(target, passing));
  }
}

static void plan(Builder *b, const Target *target, Setting *setting, Op matmul) {
  Choice choice = choose(setting, matmul, (int)hint_int(matmul, "order", 0));
  Side sides[2];
  weigh_sides(target, matmul, sides);
  MatmulSize size = matmul_size(matmul);
  int64_t capacity = space_usable(&target->spaces[PTO_MAT]) - (size.is_biased ? BIAS_ROOM : 0);
  bool fits[] = {sides[0].bytes <= capacity, sides[1].bytes <= capacity};
  int side = fits[0] == fits[1] ? sides[1].tiles > sides[0].tiles : fits[1];
  if (choice.side && strcmp(choice.side, "auto") != 0) side = strcmp(choice.side, "right") == 0;
  // Left to itself, it keeps a point for each cube core.
  int64_t spare = sides[0].tiles * sides[1].tiles / chip_of(target)->clusters;
  spare = size.m == DYNAMIC || size.n == DYNAMIC ? 1 : MIN(spare, AUTOMATIC_COUNT);
  if (is_for_one_core(matmul) && size.k <= SHALLOW) spare = INT64_MAX;
  if (size.is_scaled) spare = 1;
  int64_t count = MIN(choice.count ? choice.count : spare, sides[side].tiles);
  if (count < 2 || hint(matmul, "split_k").ptr) return;
  if (fits[side]) set_hint(b, matmul, side ? "keep_right" : "keep_left", attr_int(b, count));
  else if (choice.named)
    loc_warning(op_loc(matmul),
                "cube_l1_reuse_setting has no effect here: the %s operand, along all "
                "of k, is not known to fit in the %" PRId64 " bytes of L1",
                side ? "right" : "left", capacity);
}

bool plan_l1_reuse(Pass *pass) {
  Setting setting = {.name = "cube_l1_reuse", .arena = pass->builder->arena};
  FOR_NESTED(op, pass->module)
    if (pass->target->staged && is_tensor_matmul(op))
      plan(pass->builder, pass->target, &setting, op);
  warn_of_unmatched_keys(&setting);
  return true;
}
