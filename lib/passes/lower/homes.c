// Gives tile values their buffers. A loop's or a branch's tile has one for all its sources, which
// are computed there when they can be: nothing copies within acc or mat, and vec has no room to
// spare.
#include "index/index.h"
#include "ir/names.h"
#include "passes/lower/fitting.h"
#include "passes/passes.h"

// A buffer, and every tile so far that lies in it.
typedef struct {
  Value buffer;
  ValueVec tenants;
} Home;

static Home *home_of(const Lowering *l, Value tile) { return map_get(&l->homes, tile.ptr); }

// Only the first may already be there: a loop or a branch says where its result will be.
static void reserve(Lowering *l, Value tile, Home *home) {
  map_put(l->b->arena, &l->homes, tile.ptr, home);
  set_lowered(l, tile, home->buffer);
}

static void move_in(Lowering *l, Value tile, Home *home) {
  reserve(l, tile, home);
  VEC_PUSH(l->b->arena, &home->tenants, tile);
}

static Home *new_home(Lowering *l, Value tile, Value buffer) {
  Home *home = ARENA_NEW(l->b->arena, Home, 1);
  const char *name = value_name(tile) ? value_name(tile) : op_mnemonic(value_owner(tile));
  value_set_name(home->buffer = buffer, name);
  return home;
}

TileBuf storage_for(const Lowering *l, TileType tile) {
  return (l->packed ? packed_tile : padded_tile)(l->target, tile);
}

// A load by columns fills the mirrored layout.
static TileBuf storage_of_tile(const Lowering *l, Value tile) {
  TileBuf storage = storage_for(l, tile_of(tile));
  Access load;
  if (storage.space == PTO_MAT && tile_access(value_def(tile), &load) &&
      load.axes[ROWS] > load.axes[COLS])
    storage.col_major = false, storage.box = BOX_COL_MAJOR;
  return storage;
}

Valid as_held(const Lowering *l, Value tile, Valid valid) {
  return is_held_as_row(l, tile) ? valid_transposed(valid) : valid;
}

Valid valid_of(Lowering *l, Value tile) {
  Valid valid = tile_valid(tile);
  for (int axis = ROWS; axis <= COLS; axis++)
    valid.at[axis] = valid.at[axis].ptr ? lowered(l, valid.at[axis])
                                        : index_const(l->b, tile_of(tile).dims[axis]);
  return valid;
}

Value held_with(Lowering *l, Value tile, Valid valid) {
  return with_valid(l->b, lowered(l, tile), as_held(l, tile, valid));
}

Value held(Lowering *l, Value tile) { return held_with(l, tile, valid_of(l, tile)); }

static Home *fresh_home(Lowering *l, Value tile) {
  TileBuf storage = storage_of_tile(l, tile);
  return new_home(l, tile, new_buffer(l->b, storage, as_held(l, tile, valid_of(l, tile))));
}

// Whether `user` may read a tile after `op` has begun. With `during`, op's own reads do not count.
static bool reads_later(Value tile, Op user, Op op, bool during) {
  Op at = op, beside;
  while (!(beside = op_ancestor_in(user, op_block(at))).ptr) at = op_parent(at);
  if (SAME(at, op) && SAME(beside, op) && !during) return true;
  if (!SAME(at, beside) && mlirOperationIsBeforeInBlock(at, beside)) return true;
  Op loop = op_enclosing(at, SCF_FOR);
  return loop.ptr && !value_is_inside(tile, loop); // in its next iteration
}

static bool is_free(const Home *home, Op op, bool during) {
  FOR_EACH(tenant, home->tenants)
    FOR_USES(use, *tenant)
      if (reads_later(*tenant, use_owner(use), op, during)) return false;
  return true;
}

static bool suits(const Lowering *l, const Home *home, Value tile) {
  TileBuf has = storage_of(home->buffer), wanted = storage_of_tile(l, tile);
  return has.space == wanted.space && SAME(has.elem, wanted.elem) && has.rows == wanted.rows &&
         has.cols == wanted.cols && has.box == wanted.box;
}

// The home that holds a tile and nothing besides; or else null.
static Home *whole_home(const Lowering *l, Value tile) {
  Home *home = home_of(l, tile);
  return home && SAME(home->buffer, lowered(l, tile)) && suits(l, home, tile) ? home : NULL;
}

// The home of the loop's or branch's result that the tile will become, if it is known.
static Home *destination(const Lowering *l, Value tile) {
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    Home *home = is_scf_yield(user) ? home_of(l, op_result(op_parent(user), use_index(use)))
                 : is_scf_for(user)
                     ? destination(l, op_result(user, use_index(use) - SCF_FOR_INITARGS))
                 : is_tile_set_valid(user) || SAME(updated_tile(user), tile)
                     ? destination(l, op_result(user, 0))
                     : NULL;
    if (home) return home;
  }
  return NULL;
}

bool has_destination(const Lowering *l, Value tile) {
  return is_tile(tile) && destination(l, tile);
}

// The home of an older tile of which this one will be an update.
static Home *origin(const Lowering *l, Value tile) {
  if (home_of(l, tile)) return whole_home(l, tile);
  Op def = value_def(tile);
  if (is_tile_set_valid(def)) return origin(l, tile_set_valid_source(def));
  if (is_scf_for(def)) return origin(l, for_initial(def, value_index(tile)));
  if (!is_scf_if(def)) return updated_tile(def).ptr ? origin(l, updated_tile(def)) : NULL;
  Home *first = origin(l, yielded(def, 0, value_index(tile)));
  return first ? first : origin(l, yielded(def, 1, value_index(tile)));
}

static bool is_empty(Value tile) {
  Op def = value_def(tile);
  return is_tile_empty(def) || (is_tile_set_valid(def) && is_empty(tile_set_valid_source(def)));
}

static bool copy_into(Lowering *l, Value tile, Value from, const Home *to, Op op) {
  if (is_empty(tile) || SAME(from, to->buffer)) return true;
  if (tile_of(tile).space != PTO_VEC)
    return loc_error(op_loc(op),
                     "a tile in %s is needed both before and after it changes here, but "
                     "nothing copies within that space",
                     space_name((PtoSpace)tile_of(tile).space));
  Valid valid = as_held(l, tile, valid_of(l, tile));
  from = with_valid(l->b, from, valid);
  instruct(l, "tmov", VALUES(from), with_valid(l->b, to->buffer, valid));
  return true;
}

// A view may be of other elements than an instruction's result, and so is never overwritten by it.
static bool reads_view_of(const Lowering *l, Op op, const Home *home) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (home_of(l, op_operand(op, i)) == home && !whole_home(l, op_operand(op, i))) return true;
  return false;
}

Value place_result(Lowering *l, Op op, bool in_place) {
  Value tile = op_result(op, 0);
  Value in_ring = ring_destination(l, op, in_place);
  if (in_ring.ptr) return place_new(l, tile, in_ring), held(l, tile);
  Home *home = destination(l, tile);
  if (!home || !suits(l, home, tile) || !is_free(home, op, in_place && !reads_view_of(l, op, home)))
    home = fresh_home(l, tile);
  move_in(l, tile, home);
  return held(l, tile);
}

Value place_apart(Lowering *l, Value tile) {
  move_in(l, tile, fresh_home(l, tile));
  return held(l, tile);
}

bool place_update(Lowering *l, Op op) {
  Value source = updated_tile(op);
  Home *home = whole_home(l, source);
  int readers = 0;
  for (int i = 0; i < op_operand_count(op); i++) readers += home_of(l, op_operand(op, i)) == home;
  if (home && readers == 1 && is_free(home, op, true)) {
    move_in(l, op_result(op, 0), home);
    return true;
  }
  place_result(l, op, false);
  return copy_into(l, source, lowered(l, source), home_of(l, op_result(op, 0)), op);
}

void place_view(Lowering *l, Op op, Value buffer) {
  move_in(l, op_result(op, 0), home_of(l, op_operand(op, 0)));
  set_lowered(l, op_result(op, 0), buffer);
}

void place_new(Lowering *l, Value tile, Value buffer) {
  move_in(l, tile, new_home(l, tile, buffer));
}

// ---- Loops and branches ----

static bool is_taken(const Lowering *l, Op op, int results, const Home *home) {
  for (int i = 0; i < results; i++)
    if (home_of(l, op_result(op, i)) == home) return true;
  return false;
}

// A loop may take over its initial tile if it reads that in no other way.
static bool is_left_to(const Home *home, Op loop, int index) {
  FOR_EACH(tenant, home->tenants)
    FOR_USES(use, *tenant) {
      bool initial = SAME(use_owner(use), loop) && use_index(use) == SCF_FOR_INITARGS + index;
      if (reads_later(*tenant, use_owner(use), loop, initial)) return false;
    }
  return true;
}

static bool house_result(Lowering *l, Op op, int i) {
  Value tile = op_result(op, i);
  bool loop = is_scf_for(op);
  Home *choices[] = {origin(l, tile), destination(l, tile)}, *home = NULL;
  for (size_t c = 0; c < COUNT(choices) && !home; c++)
    if (choices[c] && suits(l, choices[c], tile) && !is_taken(l, op, i, choices[c]) &&
        (loop ? is_left_to(choices[c], op, i) && (!c || is_free(choices[c], op, false))
              : is_free(choices[c], op, true)))
      home = choices[c];
  if (!home) home = fresh_home(l, tile);
  reserve(l, tile, home);
  if (!loop) return true;
  move_in(l, for_carried(op, i), home);
  return copy_into(l, for_initial(op, i), lowered(l, for_initial(op, i)), home, op);
}

// A loop that may end early is a scf.while with all its work before the condition. It carries the
// index first, so its block has the arguments of a scf.for.
static Op open_loop(Lowering *l, Op op, ValueVec initial) {
  Builder *b = l->b;
  Value start = lowered(l, scf_for_lowerBound(op)), stop = lowered(l, scf_for_upperBound(op));
  if (!loop_test(op).ptr)
    return build_for(b, start, stop, lowered(l, scf_for_step(op)), VALUES_OF(initial));
  Values carried = values_join(b->arena, VALUES(start), VALUES_OF(initial));
  TypeVec types = {0};
  FOR_EACH(value, carried) VEC_PUSH(b->arena, &types, value_type(*value));
  Op loop = BUILD(b, SCF_WHILE, .operands = carried, .results = TYPES_OF(types), .regions = 2);
  Block back = build_block(b, loop, 1, TYPES_OF(types));
  ValueVec arguments = {0};
  for (int i = 0; i < block_arg_count(back); i++)
    VEC_PUSH(b->arena, &arguments, block_arg(back, i));
  build_at_end(b, back);
  BUILD(b, SCF_YIELD, .operands = VALUES_OF(arguments));
  build_at_end(b, build_block(b, loop, 0, TYPES_OF(types)));
  return loop;
}

static void close_body(Lowering *l, Op op, Values scalars) {
  Builder *b = l->b;
  if (!loop_test(op).ptr) return build_yield(b, scalars);
  Value next = index_add(b, lowered(l, for_index(op)), lowered(l, scf_for_step(op)));
  Value again = index_both(b, lowered(l, tile_again_condition(loop_test(op))),
                           build_compare(b, CMP_SLT, next, lowered(l, scf_for_upperBound(op))));
  Op end = BUILD(b, SCF_CONDITION, .operands = values_join(b->arena, VALUES(again, next), scalars));
  build_after(b, op_parent(end));
}

// One tile may be yielded into the home of another, so those are put aside first.
static bool yield(Lowering *l, Op op, int region) {
  int count = op_result_count(op);
  Value *sources = ARENA_NEW(l->b->arena, Value, count);
  ValueVec scalars = {0};
  for (int i = 0; i < count; i++) {
    Value value = yielded(op, region, i);
    sources[i] = lowered(l, value);
    if (!is_tile(value)) VEC_PUSH(l->b->arena, &scalars, sources[i]);
    if (!is_tile(value) || SAME(sources[i], lowered(l, op_result(op, i))) ||
        !is_taken(l, op, count, home_of(l, value)))
      continue;
    const Home *aside = fresh_home(l, value);
    if (!copy_into(l, value, sources[i], aside, op)) return false;
    sources[i] = aside->buffer;
  }
  for (int i = 0; i < count; i++)
    if (is_tile(op_result(op, i)) &&
        !copy_into(l, yielded(op, region, i), sources[i], home_of(l, op_result(op, i)), op))
      return false;
  close_body(l, op, VALUES_OF(scalars));
  return true;
}

bool lower_control(Lowering *l, Op op) {
  bool loop = is_scf_for(op);
  ValueVec initial = {0};
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(op); i++) {
    if (is_tile(op_result(op, i))) {
      if (!house_result(l, op, i)) return false;
      continue;
    }
    VEC_PUSH(l->b->arena, &types, value_type(op_result(op, i)));
    if (loop) VEC_PUSH(l->b->arena, &initial, lowered(l, for_initial(op, i)));
  }
  int regions = loop || !op_body(op, 1).ptr ? 1 : 2;
  Op copy = loop ? open_loop(l, op, initial)
                 : build_if(l->b, lowered(l, scf_if_condition(op)), TYPES_OF(types), regions == 2);
  if (loop) {
    op_set_attr(copy, STAGES_ATTR, op_attr(op, STAGES_ATTR));
    set_lowered(l, for_index(op), for_index(copy));
    value_set_name(for_index(copy), value_name(for_index(op)));
  }
  for (int i = 0, kept = 0; i < op_result_count(op); i++) {
    if (is_tile(op_result(op, i))) continue;
    if (loop) set_lowered(l, for_carried(op, i), for_carried(copy, kept));
    set_lowered(l, op_result(op, i), op_result(copy, kept++ + is_scf_while(copy)));
  }
  for (int region = 0; region < regions; region++)
    if (!lower_block(l, op_body(op, region)) || !yield(l, op, region)) return false;
  for (int i = 0; i < op_result_count(op); i++)
    if (is_tile(op_result(op, i))) move_in(l, op_result(op, i), home_of(l, op_result(op, i)));
  return true;
}
