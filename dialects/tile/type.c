// !pto_tile.tile, and what can be read off a tile's value.
#include "bridge/bridge.h"
#include "common/checks.h"
#include "common/rows.h"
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

Valid tile_valid(Value tile) {
  if (!type_is_tile(value_type(tile))) return (Valid){0};
  Op op = value_owner(tile);
  while (op_is(op, "scf.for") || op_is(op, "pto_tile.cast") || op_is(op, "pto_tile.matmul") ||
         op_is(op, "pto_tile.choose") || op_is(op, "pto_tile.sort") ||
         op_is(op, "pto_tile.lookup") || math_is(op, MATH_UNARY) || math_is(op, MATH_BINARY)) {
    tile = op_is(op, "scf.for") ? for_initial(op, value_index(tile) - !value_def(tile).ptr)
                                : op_operand(op, 0);
    op = value_owner(tile);
  }
  if (op_is(op, "pto_tile.accumulator")) return (Valid){{op_operand(op, 0), op_operand(op, 1)}};
  if (!op_is(op, "pto_tile.transpose") && !math_is(op, MATH_REDUCE))
    return (Valid){{op_operand(op, VALID_ROWS), op_operand(op, VALID_COLS)}};
  Valid valid = tile_valid(op_operand(op, 0));
  if (math_row(op)) valid.at[op_int_attr(op, "axis", 0)] = (Value){0};
  else SWAP(valid.at[ROWS], valid.at[COLS]);
  return valid;
}

bool tile_access(Op op, Access *out) {
  if (op_is(op, "memref.load")) {
    Group offsets = {op, 1, op_operand_count(op) - 1};
    *out = (Access){op, false, op_result(op, 0), op_operand(op, 0), offsets, {NO_AXIS, NO_AXIS}};
    return true;
  }
  bool writes = op_is(op, "pto_tile.store");
  if (!writes && !op_is(op, "pto_tile.load")) return false;
  int first = writes ? 2 : 3;
  *out = (Access){.op = op,
                  .writes = writes,
                  .tile = writes ? op_operand(op, 0) : op_result(op, 0),
                  .buffer = op_operand(op, writes),
                  .offsets = {op, first, op_operand_count(op) - first}};
  op_ints_attr(op, "axes", out->axes, 2);
  return true;
}
