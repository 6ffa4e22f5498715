// Refuses a tile shape that the program gave, if the op's own operands cannot fit the chip with it,
// and names one that would. What only the compiler's temporaries overflow, expansion halves.
#include "common/checks.h"
#include "common/rows.h"
#include "passes/passes.h"
#include "passes/tensor/tiling.h"
#include "passes/tile/storage.h"
#include "tensor/tensor.h"
#include <inttypes.h>

static int64_t bytes_in(const Target *target, PtoSpace space, Type elem, int64_t rows,
                        int64_t cols) {
  return tile_buf_bytes(padded_tile(target, (TileType){{rows, cols}, elem, (int)space}));
}

// Of a tensor's part of one tile. Its axes are aligned at the end with those of the tiling.
static int64_t part_bytes(const Target *target, Value tensor, Tiling tiling) {
  Shape shape = value_shape(tensor);
  if (!shape.rank) return 0;
  int row = tiling.row - (tiling.col + 1 - shape.rank);
  return bytes_in(target, PTO_VEC, shape.elem,
                  row < 0 || shape.dims[row] == 1 ? 1 : tiling.steps[tiling.row],
                  shape.dims[shape.rank - 1] == 1 ? 1 : tiling.steps[tiling.col]);
}

static int64_t operand_bytes(const Target *target, Op op, Tiling tiling) {
  int64_t bytes = 0;
  for (int i = 0; i < op_operand_count(op); i++)
    if (!i || !SAME(op_operand(op, i), source_of(op)))
      bytes += part_bytes(target, op_operand(op, i), tiling);
  return bytes;
}

static bool check_vector(const Target *target, Op op) {
  Tiling tiling = tiling_of(op, target), smaller = tiling;
  Value result = op_result(op, 0);
  int64_t capacity = space_usable(&target->spaces[PTO_VEC]);
  int64_t least = MAX(operand_bytes(target, op, tiling), part_bytes(target, result, tiling));
  if (least <= capacity) return true; // the result may take an operand's place
  while (operand_bytes(target, op, smaller) + part_bytes(target, result, smaller) > capacity &&
         halve_tiling(&smaller)) {
  }
  Shape given = {tiling.col + 1, .elem = {0}}, fitting = given;
  for (int d = 0; d < given.rank; d++)
    given.dims[d] = tiling.steps[d], fitting.dims[d] = smaller.steps[d];
  return loc_error(op_loc(op),
                   "with the tile shape %s, %s needs %" PRId64
                   " bytes of vector memory, but %s has %" PRId64 "; %s would fit",
                   shape_text(given).s, op_mnemonic(op), least, target->name, capacity,
                   shape_text(fitting).s);
}

// The first space that a cube tile overflows, or NO_SPACE.
static int overflow(const Target *target, Type elem, CubeTile t, int64_t *out_bytes) {
  const struct {
    PtoSpace space;
    int64_t bytes;
  } needs[] = {
      {PTO_ACC, bytes_in(target, PTO_ACC, scalar_type_for(elem), t.m[0], t.n[0])},
      {PTO_LEFT, bytes_in(target, PTO_LEFT, elem, t.m[0], t.k[0])},
      {PTO_RIGHT, bytes_in(target, PTO_RIGHT, elem, t.k[0], t.n[0])},
      {PTO_MAT, bytes_in(target, PTO_MAT, elem, t.m[0], t.k[1]) +
                    bytes_in(target, PTO_MAT, elem, t.k[1], t.n[0])},
  };
  for (size_t i = 0; i < COUNT(needs); i++) {
    *out_bytes = needs[i].bytes;
    if (needs[i].bytes > space_usable(&target->spaces[needs[i].space])) return (int)needs[i].space;
  }
  return NO_SPACE;
}

// Halves the larger of the L0 sizes that fill the space, or for `mat` the L1 size of k.
static void relieve(CubeTile *t, int space) {
  int64_t *a = space == PTO_RIGHT ? t->k : t->m, *b = space == PTO_LEFT ? t->k : t->n;
  int64_t *pair = space == PTO_MAT ? t->k : a[0] > b[0] ? a : b;
  int64_t steps = pair[1] / pair[0];
  if (space == PTO_MAT && steps > 1) steps /= 2;
  else pair[0] = round_up(pair[0] / 2, 16);
  pair[1] = pair[0] * steps;
}

static bool check_cube(const Target *target, Op op) {
  Type elem = value_shape(source_of(op)).elem;
  CubeTile t = cube_tile_of(op, target);
  int64_t bytes, ignored;
  int space = overflow(target, elem, t, &bytes);
  if (space == NO_SPACE) return true;
  for (int full = space; full != NO_SPACE; full = overflow(target, elem, t, &ignored))
    relieve(&t, full);
  return loc_error(
      op_loc(op),
      "with its tile shapes, matmul needs %" PRId64 " bytes of %s memory, but %s has %" PRId64
      "; m [%d, %d], k [%d, %d], n [%d, %d] would fit",
      bytes, space_name((PtoSpace)space), target->name, space_usable(&target->spaces[space]),
      (int)t.m[0], (int)t.m[1], (int)t.k[0], (int)t.k[1], (int)t.n[0], (int)t.n[1]);
}

bool check_tiles(Pass *pass) {
  FOR_NESTED(op, pass->module) {
    if (!pass->target->user_tiles || !op_in_dialect(op, "pto_tensor") || !op_has_attr(op, "tile"))
      continue;
    if (is_tensor_matmul(op) && !check_cube(pass->target, op)) return false;
    if ((math_row(op) || is_tensor_cast(op)) && !check_vector(pass->target, op)) return false;
  }
  return true;
}
