// !pto_tile.tile
#include "bridge/bridge.h"
#include "common/checks.h"
#include "tile/tile.h"

enum { PARAM_ELEMENT = 2, PARAM_SPACE };
bool tile_type_params(Type type, BrParam *params);
Type tile_type_get(Context context, const BrParam *params);

bool tile_type_parse(BrParser *p, BrParam *params) {
  int64_t dims[2];
  int rank;
  if (!br_expect(p, "<") || !br_parse_dims(p, dims, 2, &rank) ||
      !br_parse_type(p, &params[PARAM_ELEMENT].type))
    return false;
  for (int d = 0; d < 2; d++) {
    if (rank != 2 || dims[d] < 1 || dims[d] > 1 << 24)
      return br_error(p, "a tile has two static sizes, from 1 to 16777216");
    params[d].i = dims[d];
  }
  if (!is_element(params[PARAM_ELEMENT].type))
    return br_error(p, "a tile cannot hold elements of this type");
  params[PARAM_SPACE].i = NO_SPACE;
  if (br_accept(p, ",")) {
    MlirStringRef name;
    if (!br_parse_word(p, &name)) return false;
    params[PARAM_SPACE].i = space_named(name);
    if (params[PARAM_SPACE].i < 0) return br_error(p, "unknown memory space");
  }
  return br_expect(p, ">");
}

void tile_type_print(BrPrinter *p, const BrParam *params) {
  br_print(p, "<");
  for (int d = 0; d < 2; d++) {
    br_print_int(p, params[d].i);
    br_print(p, "x");
  }
  br_print_type(p, params[PARAM_ELEMENT].type);
  if (params[PARAM_SPACE].i != NO_SPACE) {
    br_print(p, ", ");
    br_print(p, space_name((PtoSpace)params[PARAM_SPACE].i));
  }
  br_print(p, ">");
}

bool type_is_tile(Type type) {
  BrParam params[BR_MAX_PARAMS];
  return tile_type_params(type, params);
}

TileType tile_of(Value tile) {
  BrParam p[BR_MAX_PARAMS] = {0};
  tile_type_params(value_type(tile), p);
  return (TileType){{p[ROWS].i, p[COLS].i}, p[PARAM_ELEMENT].type, (int)p[PARAM_SPACE].i};
}

Type tile_type(TileType tile) {
  BrParam p[] = {{tile.dims[ROWS]}, {tile.dims[COLS]}, {.type = tile.elem}, {tile.space}};
  return tile_type_get(mlirTypeGetContext(tile.elem), p);
}
