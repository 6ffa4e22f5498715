// The loads and stores of rings that lie on the chip. Every core of a block finds a ring at the
// same address, which the one that has it keeps from its planner.
#include "index/index.h"
#include "passes/lower/fitting.h"
#include "passes/tile/residence.h"
#include "pto/attrs.h"

enum { SECOND_CORE = 1 }; // of ENUM_ACC_TO_VEC

void reserve_rings(Lowering *l, Op task) {
  Builder *b = l->b;
  int64_t bytes[2] = {0};
  l->has_rings = op_ints_attr(task, RESIDENCE_ATTR, bytes, COUNT(bytes));
  if (!bytes[l->cube]) return;
  BUILD_VALUE(b, "pto.reserve_buffer", dtype_type(b->context, PTO_I32),
              .attrs =
                  ATTRS({"name", attr_string(b, "rings")}, {"size", attr_i32(b, bytes[l->cube])},
                        {"location", enum_get(b->context, ENUM_SPACE, l->cube ? PTO_MAT : PTO_VEC)},
                        {"auto", mlirBoolAttrGet(b->context, false)}, {"base", attr_i32(b, 0)}));
}

typedef struct {
  Access access;
  Residence ring;
  Type elem;
  Value corner[2]; // in the temporary
} Visit;

static bool read_visit(Lowering *l, Op op, Visit *v) {
  if (!read_residence(op, &v->ring) || !tile_access(op, &v->access) || v->access.window.ptr ||
      !is_tile(v->access.tile) || (v->ring.space != PTO_VEC && v->ring.space != PTO_MAT) ||
      MIN(MIN(v->ring.slots, v->ring.pitch), MIN(v->ring.rows, v->ring.cols)) < 1)
    return false;
  Group offsets = v->access.offsets;
  v->elem = value_shape(v->access.buffer).elem;
  for (int side = ROWS, d = offsets.count - 2; side <= COLS; side++, d++)
    v->corner[side] = d < 0 ? index_const(l->b, 0) : lowered(l, group_at(offsets, d));
  return true;
}

static bool refuse(Op op) {
  return op_error(op, "has an " RESIDENCE_ATTR " that pto-fuse-loops did not give it; remove that");
}

// Of so many rows of its slot. The bounds change nothing, but show the planner where it may be.
static Value address_of(Lowering *l, const Visit *v, Value row, int64_t rows) {
  Builder *b = l->b;
  const Global *global = map_get(&l->globals, v->access.buffer.ptr);
  if (v->ring.slots > 1 && global->skipped.ptr) {
    Value slot = index_rem(b, index_div(b, global->skipped, index_const(b, v->ring.pitch)),
                           index_const(b, v->ring.slots));
    row = index_add(b, row, index_mul(b, slot, index_const(b, v->ring.rows)));
  }
  row = index_min(b, index_max(b, row, index_const(b, 0)),
                  index_const(b, v->ring.slots * v->ring.rows - rows));
  Value bytes = index_mul(b, row, index_const(b, v->ring.cols * elem_bytes(v->elem)));
  return BUILD_VALUE(b, ARITH_INDEX_CAST, dtype_type(b->context, PTO_I64),
                     .operands = VALUES(index_add(b, bytes, index_const(b, v->ring.address))));
}

static Value own_row(Builder *b, const Visit *v) {
  Value row = v->corner[ROWS];
  return v->ring.half ? index_rem(b, row, index_const(b, v->ring.half)) : row;
}

static Value whole_slot(Lowering *l, const Visit *v, bool turned) {
  TileBuf slot =
      storage_for(l, (TileType){{v->ring.rows, v->ring.cols}, v->elem, (int)v->ring.space});
  if (turned) {
    SWAP(slot.rows, slot.cols);
    slot.col_major = false, slot.box = BOX_COL_MAJOR;
  }
  return new_buffer_at(l->b, slot, address_of(l, v, index_const(l->b, 0), v->ring.rows),
                       (Valid){0});
}

// Where a vector core's tile lies in its ring.
static Value tile_in_ring(Lowering *l, const Visit *v) {
  TileBuf storage = storage_for(l, tile_of(v->access.tile));
  return new_buffer_at(l->b, storage, address_of(l, v, own_row(l->b, v), storage.rows),
                       valid_of(l, v->access.tile));
}

static bool lies_in_ring(const Lowering *l, Value tile) {
  TileAlloc alloc;
  return is_tile(tile) && isa_tile_alloc(value_def(lowered(l, tile)), &alloc) && alloc.addr.ptr;
}

Value ring_destination(Lowering *l, Op op, bool in_place) {
  Op store = op_next(op);
  Visit v;
  if (!l->has_rings || !is_tile_store(store) || !SAME(value_only_user(op_result(op, 0)), store) ||
      is_tile_load(op) || !read_visit(l, store, &v) || !v.ring.in_place)
    return (Value){0};
  for (int i = 0; i < op_operand_count(op); i++) {
    Value operand = op_operand(op, i);
    if (lies_in_ring(l, operand) && SAME(tile_load_source(value_def(operand)), v.access.buffer) &&
        !(in_place && SAME(value_type(operand), value_type(v.access.tile))))
      return (Value){0};
  }
  return tile_in_ring(l, &v);
}

bool lower_resident_load(Lowering *l, Op op) {
  Visit v;
  if (!read_visit(l, op, &v)) return refuse(op);
  Value tile = v.access.tile;
  if (v.ring.space == PTO_MAT) {
    bool turned = v.access.axes[ROWS] > v.access.axes[COLS];
    Valid *corner = ARENA_NEW(l->b->arena, Valid, 1);
    *corner = (Valid){{v.corner[turned], v.corner[!turned]}};
    map_put(l->b->arena, &l->corners, tile.ptr, corner);
    place_new(l, tile, whole_slot(l, &v, turned));
  } else if (v.ring.in_place) {
    place_new(l, tile, tile_in_ring(l, &v));
  } else {
    Value from = tile_in_ring(l, &v);
    instruct(l, "tmov", VALUES(from), place_result(l, op, false));
  }
  return true;
}

// So many rows of the accumulator, from `first` on, to the rows of one core from `row` on.
static void drain_to(Lowering *l, const Visit *v, bool second, Value row, int64_t first,
                     int64_t rows) {
  Builder *b = l->b;
  Value sums = v->access.tile, zero = index_const(b, 0), start = index_const(b, first);
  Valid valid = valid_of(l, sums);
  valid.at[ROWS] =
      index_max(b, index_min(b, index_sub(b, valid.at[ROWS], start), index_const(b, rows)), zero);
  build_if(b, index_is_at_least(b, index_min(b, valid.at[ROWS], valid.at[COLS]), 1), (Types){0},
           false);
  Value part = part_at(b, whole_slot(l, v, false), (Valid){{row, v->corner[COLS]}}, rows,
                       tile_of(sums).dims[COLS], valid);
  bool relu = op_has_attr(v->access.op, "relu");
  build_instr(b, "textract", VALUES(held(l, sums), start, zero), VALUES(part),
              ATTRS({"accToVecMode",
                     second ? enum_get(b->context, ENUM_ACC_TO_VEC, SECOND_CORE) : (Attr){0}},
                    {"reluPreMode", relu ? enum_get(b->context, ENUM_RELU, 1) : (Attr){0}}));
  build_yield(b, NO_VALUES);
}

static void drain(Lowering *l, const Visit *v) {
  Builder *b = l->b;
  int64_t rows = tile_of(v->access.tile).dims[ROWS], half = v->ring.half;
  Value row = own_row(b, v);
  if (!half) return drain_to(l, v, false, row, 0, rows);
  if (rows > half)
    return drain_to(l, v, false, row, 0, half),
           drain_to(l, v, true, row, half, MIN(rows - half, half));
  build_if(b, build_compare(b, CMP_SLT, v->corner[ROWS], index_const(b, half)), (Types){0}, true);
  for (int second = 0; second < 2; second++) {
    drain_to(l, v, second, row, 0, rows);
    build_yield(b, NO_VALUES);
  }
}

// Only boxes go to mat. The move that makes them finds their pitch from the valid rows of its
// destination, so all of those are valid.
static void send(Lowering *l, const Visit *v) {
  Builder *b = l->b;
  TileType type = tile_of(v->access.tile);
  Valid valid = valid_of(l, v->access.tile);
  type.space = PTO_MAT;
  TileBuf storage = storage_for(l, type);
  storage.space = PTO_VEC;
  Value boxes = new_buffer(b, storage, (Valid){.at[COLS] = valid.at[COLS]});
  build_if(b, index_is_at_least(b, valid.at[ROWS], 1), (Types){0}, false);
  build_instr(b, "tmov", VALUES(held(l, v->access.tile)), VALUES(boxes), NO_ATTRS);
  build_instr(b, "tinsert", VALUES(with_valid(b, boxes, valid), v->corner[ROWS], v->corner[COLS]),
              VALUES(whole_slot(l, v, false)), NO_ATTRS);
  build_yield(b, NO_VALUES);
}

bool lower_resident_store(Lowering *l, Op op) {
  Visit v;
  if (!read_visit(l, op, &v)) return refuse(op);
  Value tile = v.access.tile;
  if (l->cube) drain(l, &v);
  else if (v.ring.space == PTO_MAT) send(l, &v);
  else if (!lies_in_ring(l, tile) || is_tile_load(value_def(tile)))
    instruct(l, "tmov", VALUES(held(l, tile)), tile_in_ring(l, &v));
  return true;
}
