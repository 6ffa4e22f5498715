// Arithmetic that is not simply the instruction that `instruction_of` gives.
#include "common/rows.h"
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/fitting.h"
#include "passes/tile/elements.h"
#include "pto/attrs.h"

static Value named_buffer(Lowering *l, TileBuf storage, Valid valid, const char *name) {
  Value buffer = new_buffer(l->b, storage, valid);
  value_set_name(buffer, name);
  return buffer;
}

static Value buffer_like(Lowering *l, Value tile, const char *name) {
  return named_buffer(l, storage_for(l, tile_of(tile)), as_held(l, tile, valid_of(l, tile)), name);
}

static TileType held_type(const Lowering *l, Value tile) {
  TileType type = tile_of(tile);
  if (is_held_as_row(l, tile)) SWAP(type.dims[ROWS], type.dims[COLS]);
  return type;
}

// The instruction expects tiles of one shape, and their padding may differ.
static Op convert(Lowering *l, Op op, RoundMode mode) {
  Value tile = op_result(op, 0), in = held(l, op_operand(op, 0)), out = place_result(l, op, false);
  if (storage_of(in).cols == storage_of(out).cols) return build_tcvt(l->b, in, out, mode);
  TileType type = held_type(l, tile);
  Valid valid = as_held(l, tile, valid_of(l, tile));
  in = trimmed(l->b, in, type.dims[ROWS], type.dims[COLS], valid);
  return build_tcvt(l->b, in, trimmed(l->b, out, type.dims[ROWS], type.dims[COLS], valid), mode);
}

// The mode `none` leaves the rounding to the chip.
bool lower_cast(Lowering *l, Op op) {
  Type from = stored_element(tile_of(tile_cast_source(op)).elem);
  Type to = stored_element(tile_of(op_result(op, 0)).elem);
  if (SAME(from, to)) return lower_move(l, op);
  bool real = type_is_float(to), narrows = element_bytes(to) < element_bytes(from);
  RoundMode mode = tile_cast_mode(op);
  if (mode == ROUND_NONE && (!op_has_attr(op, "mode") || target_is_host(l->target)))
    mode = real ? ROUND_RINT : ROUND_TRUNC;
  if (real == type_is_float(from) ? !real || element_bytes(to) > element_bytes(from)
                                  : element_bytes(from) == 1 && real)
    mode = ROUND_NONE; // nothing is rounded
  Op instruction = convert(l, op, mode);
  if (tile_cast_saturate(op) && narrows && (!real || element_bytes(to) == 1))
    op_set_attr(instruction, "sat_mode", enum_get(l->b->context, ENUM_SATURATION, 0));
  else if (target_is_host(l->target) && type_is(from, PTO_I32) && element_bytes(to) == 1)
    op_set_attr(instruction, "sat_mode", enum_get(l->b->context, ENUM_SATURATION, 1)); // it wraps
  return true;
}

static bool lower_bitwise_by_halves(Lowering *l, Op op) {
  Builder *b = l->b;
  Value tile = op_result(op, 0);
  place_result(l, op, false);
  Value rhs = lowered(l, tile_binary_rhs(op));
  if (!is_tile(tile_binary_rhs(op))) { // PTOAS takes no scalar of this width either
    Value scalar = element_of_scalar(b, rhs, signless(tile_of(tile).elem));
    rhs = is_tile_bitwise_xor(op) ? buffer_like(l, tile, "mask") : held(l, tile);
    instruct(l, "texpands", VALUES(scalar), rhs);
  }
  Value tiles[] = {lowered(l, tile), lowered(l, tile_binary_lhs(op)), rhs, {0}};
  int count = 3;
  if (is_tile_bitwise_xor(op)) tiles[count++] = buffer_like(l, tile, "scratch");
  Valid halves = as_held(l, tile, valid_of(l, tile));
  halves.at[COLS] =
      index_mul(b, halves.at[COLS], index_const(b, element_bytes(tile_of(tile).elem) / 2));
  for (int i = 0; i < count; i++)
    tiles[i] = reinterpret(b, tiles[i], dtype_type(b->context, PTO_I16), halves);
  instruct(l, arena_printf(b->arena, "t%s", math_row(op)->isa), values_at(tiles + 1, count - 1),
           tiles[0]);
  return true;
}

bool lower_math(Lowering *l, Op op) {
  RoundMode mode = is_tile_round(op)   ? ROUND_RINT
                   : is_tile_floor(op) ? ROUND_FLOOR
                   : is_tile_ceil(op)  ? ROUND_CEIL
                   : is_tile_trunc(op) ? ROUND_TRUNC
                                       : ROUND_NONE;
  if (mode) return convert(l, op, mode).ptr;
  bool by_halves = math_row(op)->traits & BITWISE &&
                   element_bytes(tile_of(op_result(op, 0)).elem) > l->target->bitwise_bytes;
  return by_halves ? lower_bitwise_by_halves(l, op) : lower_instruction(l, op);
}

// A tile with the extents of `like`, or a scalar of its element type.
static Value beside(Lowering *l, Value operand, Value like, Valid valid) {
  return is_tile(operand)
             ? held_with(l, operand, valid)
             : element_of_scalar(l->b, lowered(l, operand), signless(tile_of(like).elem));
}

// Without registers, a selection starts anew for each row. Rows without padding can be one row.
static bool may_join_rows(Lowering *l, Op choice) {
  bool dense = !chip_of(l->target)->has_registers && l->target->staged && !l->packed;
  for (int i = -1; i < op_operand_count(choice); i++) {
    Value tile = i < 0 ? op_result(choice, 0) : op_operand(choice, i);
    dense &= !is_tile(tile) || (tile_of(tile).dims[ROWS] > 1 &&
                                storage_for(l, tile_of(tile)).cols == tile_of(tile).dims[COLS] &&
                                value_is(valid_of(l, tile).at[COLS], tile_of(tile).dims[COLS]));
  }
  return dense;
}

static Value as_one_row(Lowering *l, Value buffer, Valid joined) {
  if (!value_is_tile_buf(buffer)) return buffer;
  TileBuf storage = storage_of(buffer);
  storage.cols *= storage.rows, storage.rows = 1;
  return with_valid(l->b, seen_as(l->b, buffer, storage), joined);
}

// Integers may be compared only for equality: x <= y when x is their minimum.
bool lower_choose(Lowering *l, Op op) {
  Builder *b = l->b;
  Value compared = tile_choose_lhs(op), tile = op_result(op, 0);
  Valid valid = valid_of(l, tile);
  Value lhs = held(l, compared), rhs = beside(l, tile_choose_rhs(op), compared, valid);
  Value yes = beside(l, tile_choose_yes(op), tile, valid),
        no = beside(l, tile_choose_no(op), tile, valid);
  Value out = place_result(l, op, false);
  Predicate predicate = tile_choose_predicate(op);
  TileType type = held_type(l, compared);
  valid = as_held(l, tile, valid);
  if (may_join_rows(l, op)) {
    valid = (Valid){{index_const(b, 1), index_mul(b, valid.at[ROWS], valid.at[COLS])}};
    type.dims[COLS] *= type.dims[ROWS], type.dims[ROWS] = 1;
    Value *buffers[] = {&lhs, &rhs, &yes, &no, &out};
    for (size_t i = 0; i < COUNT(buffers); i++) *buffers[i] = as_one_row(l, *buffers[i], valid);
  }
  if (!can_compare(l->target, tile_of(compared).elem, (int)predicate)) {
    Value extreme = named_buffer(l, storage_of(lhs), valid, "extreme");
    if (!value_is_tile_buf(rhs)) instruct(l, "texpands", VALUES(rhs), extreme), rhs = extreme;
    instruct(l, predicate == IS_LE || predicate == IS_GT ? "tmin" : "tmax", VALUES(lhs, rhs),
             extreme);
    rhs = extreme;
    predicate = predicate == IS_LE || predicate == IS_GE ? IS_EQ : IS_NE;
  }
  Valid bytes = valid;
  bytes.at[COLS] = index_ceil_div(b, bytes.at[COLS], index_const(b, 8));
  Value mask = named_buffer(l, mask_for(l->target, type), bytes, "mask");
  build_instr(b, value_is_tile_buf(rhs) ? "tcmp" : "tcmps", VALUES(lhs, rhs), VALUES(mask),
              ATTRS({"cmpMode", enum_get(b->context, ENUM_CMP, (int)predicate)}));
  Value scratch =
      named_buffer(l, select_scratch(l->target, tile_of(tile).elem), (Valid){0}, "scratch");
  if (!value_is_tile_buf(no) && pto_traits(PTO_OP_TSELS, l->target->chip) & PTO_SCALAR_FIRST)
    instruct(l, "texpands", VALUES(no), out), no = out; // tsels would hold up the scalar unit
  if (value_is_tile_buf(no)) instruct(l, "tsel", VALUES(mask, yes, no, scratch), out);
  else instruct(l, "tsels", VALUES(mask, yes, scratch, no), out);
  return true;
}

// PTOAS refuses to gather into a tile that its type says is only partly valid.
static Value gathered(Lowering *l, Value tile) {
  Valid valid = valid_of(l, tile);
  place_new(l, tile,
            build_alloc_tile(l->b, storage_for(l, tile_of(tile)), (Value){0}, valid.at[ROWS],
                             valid.at[COLS]));
  return lowered(l, tile);
}

bool lower_lookup(Lowering *l, Op op) {
  Value positions = tile_lookup_positions(op), table = tile_lookup_table(op);
  Type elem = plain_element(tile_of(table).elem);
  Value from = reinterpret(l->b, held(l, table), elem, (Valid){0});
  Value scratch = buffer_like(l, positions, "scratch");
  instruct(l, "tgather", VALUES(from, held(l, positions), scratch),
           reinterpret(l->b, gathered(l, op_result(op, 0)), elem, (Valid){0}));
  return true;
}

// The scalar unit counts slowly, so it makes only the start of a long row. Each addition then
// doubles what there is, with the row taken as a matrix of such starts.
bool lower_iota(Lowering *l, Op op) {
  enum { START = 32, WORTH_DOUBLING = 4 * START };
  Builder *b = l->b;
  Value tile = op_result(op, 0);
  TileBuf storage = storage_for(l, tile_of(tile));
  if (!l->target->staged || l->packed || storage.cols < WORTH_DOUBLING || storage.cols % START ||
      storage.cols / START > l->target->max_tile_dim || !type_is(storage.elem, PTO_I32))
    return lower_instruction(l, op);
  place_new(l, tile, new_buffer(b, storage, (Valid){0}));
  storage.rows = storage.cols / START, storage.cols = START;
  Value matrix = seen_as(b, lowered(l, tile), storage), zero = index_const(b, 0);
  instruct(l, "tci", VALUES(element_of_scalar(b, lowered(l, tile_iota_start(op)), storage.elem)),
           part_of(b, matrix, zero, 1, START, (Valid){0}));
  for (int64_t done = 1; done < storage.rows; done *= 2) {
    int64_t rows = MIN(done, storage.rows - done);
    instruct(l, "tadds",
             VALUES(part_of(b, matrix, zero, rows, START, (Valid){0}),
                    build_int(b, storage.elem, done * START)),
             part_of(b, matrix, index_const(b, done), rows, START, (Valid){0}));
  }
  return true;
}

static Value filled_up(Lowering *l, Value tile, TilePad pad) {
  TileBuf storage = storage_for(l, tile_of(tile));
  storage.pad = pad;
  Value whole = named_buffer(l, storage, (Valid){0}, "padded");
  instruct(l, "tfillpad", VALUES(held(l, tile)), whole);
  return whole;
}

// The instructions work on (key, position) records: runs of 32, then merges of four runs. Where
// only two are left, each counts as two.
bool lower_sort(Lowering *l, Op op) {
  Builder *b = l->b;
  Value keys = filled_up(l, tile_sort_keys(op), PAD_MIN);
  Value positions = filled_up(l, tile_sort_positions(op), PAD_MAX);
  TileBuf storage = storage_for(l, tile_of(tile_sort_keys(op)));
  storage.cols *= 2;
  Value records = named_buffer(l, storage, (Valid){0}, "records");
  instruct(l, "tsort32",
           VALUES(keys, reinterpret(b, positions, dtype_type(b->context, PTO_U32), (Valid){0})),
           records);
  for (int64_t run = INT64_C(2) * SORT_NARROWEST; run < storage.cols; run *= 4) {
    Value merged = named_buffer(l, storage, (Valid){0}, "records");
    instruct(
        l, "tmrgsort",
        VALUES(records, build_int(b, dtype_type(b->context, PTO_I32), MIN(run, storage.cols / 4))),
        merged);
    records = merged;
  }
  for (int i = 0; i < 2; i++) { // the first two patterns pick the even and the odd elements
    if (!value_is_used(op_result(op, i))) continue;
    Value picked = gathered(l, op_result(op, i));
    if (packs_gathered_rows(l->target)) picked = seen_as(b, picked, storage_of(picked));
    build_instr(b, "tgather", VALUES(records), VALUES(picked),
                ATTRS({"maskPattern", enum_get(b->context, ENUM_MASK, i)}));
  }
  return true;
}
