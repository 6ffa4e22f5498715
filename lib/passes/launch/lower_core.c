// Gives tile values their buffers. A loop's or a branch's tile has one for all its sources, which
// are computed there when they can be: nothing copies within acc or mat, and vec has no room to
// spare.
#include "index/index.h"
#include "ir/names.h"
#include "passes/launch/lowering.h"

// A buffer, and every tile so far that lies in it.
typedef struct {
  Value buffer;
  ValueVec tenants;
} Home;

static Home *home_of(const Share *s, Value tile) { return map_get(&s->homes, tile.ptr); }

// Only the first may already be there: a loop or a branch says where its result will be.
static void reserve(Share *s, Value tile, Home *home) {
  map_put(s->b->arena, &s->homes, tile.ptr, home);
  set_lowered(s->l, tile, home->buffer);
}

static void move_in(Share *s, Value tile, Home *home) {
  reserve(s, tile, home);
  VEC_PUSH(s->b->arena, &home->tenants, tile);
}

static Home *new_home(Share *s, Value tile, Value buffer) {
  Home *home = ARENA_NEW(s->b->arena, Home, 1);
  const char *name = value_name(tile) ? value_name(tile) : applied_name(value_def(tile));
  value_set_name(home->buffer = buffer, name);
  return home;
}

static Valid as_held(Value tile, Valid valid) {
  if (is_column(tile_of(tile))) SWAP(valid.at[ROWS], valid.at[COLS]);
  return valid;
}

Valid valid_of(Share *s, Value tile) {
  Valid valid = stated_valid(tile);
  for (int axis = ROWS; axis <= COLS; axis++)
    valid.at[axis] = valid.at[axis].ptr ? lowered(s->l, valid.at[axis])
                                        : index_const(s->b, tile_of(tile).dims[axis]);
  return valid;
}

Value held_with(Share *s, Value tile, Valid valid) {
  return with_valid(s->b, lowered(s->l, tile), as_held(tile, valid));
}

Value held(Share *s, Value tile) { return held_with(s, tile, valid_of(s, tile)); }

static Home *fresh_home(Share *s, Value tile) {
  TileBuf storage = launch_storage(s->l->target, tile_of(tile));
  return new_home(s, tile, new_buffer(s->b, storage, as_held(tile, valid_of(s, tile))));
}

// Whether `user` may read a tile after `op` has begun. With `during`, op's own reads do not count.
static bool reads_later(Value tile, Op user, Op op, bool during) {
  Op at = op, beside;
  while (!(beside = op_ancestor_in(user, op_block(at))).ptr) at = op_parent(at);
  if (SAME(at, op) && SAME(beside, op) && !during) return true;
  if (!SAME(at, beside) && mlirOperationIsBeforeInBlock(at, beside)) return true;
  Op loop = op_enclosing(at, "scf.for");
  return loop.ptr && !value_is_inside(tile, loop); // in its next trip
}

static bool is_free(const Home *home, Op op, bool during) {
  FOR_EACH(tenant, home->tenants)
    FOR_USES(use, *tenant)
      if (reads_later(*tenant, use_owner(use), op, during)) return false;
  return true;
}

static bool suits(const Share *s, const Home *home, Value tile) {
  TileBuf has = storage_of(home->buffer), wanted = launch_storage(s->l->target, tile_of(tile));
  return has.space == wanted.space && SAME(has.elem, wanted.elem) && has.rows == wanted.rows &&
         has.cols == wanted.cols && has.box == wanted.box;
}

// The home that holds a tile and nothing besides; or else null.
static Home *whole_home(const Share *s, Value tile) {
  Home *home = home_of(s, tile);
  return home && SAME(home->buffer, lowered(s->l, tile)) && suits(s, home, tile) ? home : NULL;
}

// The home of the loop's or branch's result that the tile will become, if it is known.
static Home *destination(const Share *s, Value tile) {
  FOR_USES(use, tile) {
    Op user = use_owner(use);
    Home *home = op_is(user, "scf.yield") ? home_of(s, op_result(op_parent(user), use_index(use)))
                 : op_is(user, "scf.for") ? destination(s, op_result(user, use_index(use) - 3))
                 : applies(user, "valid") || SAME(updated_tile(user), tile)
                     ? destination(s, op_result(user, 0))
                     : NULL;
    if (home) return home;
  }
  return NULL;
}

// The home of an older tile of which this one will be an update.
static Home *origin(const Share *s, Value tile) {
  if (home_of(s, tile)) return whole_home(s, tile);
  Op def = value_def(tile);
  if (applies(def, "valid")) return origin(s, applied_input(def, 0));
  if (op_is(def, "scf.for")) return origin(s, for_initial(def, value_index(tile)));
  if (!op_is(def, "scf.if")) return updated_tile(def).ptr ? origin(s, updated_tile(def)) : NULL;
  Home *first = origin(s, yielded(def, 0, value_index(tile)));
  return first ? first : origin(s, yielded(def, 1, value_index(tile)));
}

static bool is_empty(Value tile) {
  Op def = value_def(tile);
  return applies(def, "empty") || (applies(def, "valid") && is_empty(applied_input(def, 0)));
}

static bool copy_into(Share *s, Value tile, Value from, const Home *to, Op op) {
  if (is_empty(tile) || SAME(from, to->buffer)) return true;
  if (tile_of(tile).space != PTO_VEC)
    return loc_error(op_loc(op),
                     "a tile in %s is needed both before and after it changes here, but "
                     "nothing copies within that space",
                     space_name((PtoSpace)tile_of(tile).space));
  Valid valid = as_held(tile, valid_of(s, tile));
  copy_tile(s->l, with_valid(s->b, from, valid), with_valid(s->b, to->buffer, valid));
  return true;
}

// A view may be of other elements than an instruction's result, and so is never overwritten by it.
static bool reads_view_of(const Share *s, Op op, const Home *home) {
  for (int i = 0; i < op_operand_count(op); i++)
    if (home_of(s, op_operand(op, i)) == home && !whole_home(s, op_operand(op, i))) return true;
  return false;
}

Value place_result(Share *s, Op op, bool in_place) {
  Value tile = op_result(op, 0);
  Home *home = destination(s, tile);
  if (!home || !suits(s, home, tile) || !is_free(home, op, in_place && !reads_view_of(s, op, home)))
    home = fresh_home(s, tile);
  move_in(s, tile, home);
  return held(s, tile);
}

bool place_update(Share *s, Op op, Value source) {
  Home *home = whole_home(s, source);
  int readers = 0;
  for (int i = 0; i < op_operand_count(op); i++) readers += home_of(s, op_operand(op, i)) == home;
  if (home && readers == 1 && is_free(home, op, true)) {
    move_in(s, op_result(op, 0), home);
    return true;
  }
  place_result(s, op, false);
  return copy_into(s, source, lowered(s->l, source), home_of(s, op_result(op, 0)), op);
}

void place_view(Share *s, Op op, Value source, Value buffer) {
  move_in(s, op_result(op, 0), home_of(s, source));
  set_lowered(s->l, op_result(op, 0), buffer);
}

void place_new(Share *s, Value tile, Value buffer) { move_in(s, tile, new_home(s, tile, buffer)); }

// ---- Loops and branches ----

static bool lower_ops(Share *s, Block block);

static bool is_taken(const Share *s, Op op, int results, const Home *home) {
  for (int i = 0; i < results; i++)
    if (home_of(s, op_result(op, i)) == home) return true;
  return false;
}

// A loop may take over its initial tile if it reads that in no other way.
static bool is_left_to(const Home *home, Op loop, int index) {
  FOR_EACH(tenant, home->tenants)
    FOR_USES(use, *tenant) {
      bool initial = SAME(use_owner(use), loop) && use_index(use) == 3 + index;
      if (reads_later(*tenant, use_owner(use), loop, initial)) return false;
    }
  return true;
}

static bool house_result(Share *s, Op op, int i) {
  Value tile = op_result(op, i);
  bool loop = op_is(op, "scf.for");
  Home *choices[] = {origin(s, tile), destination(s, tile)}, *home = NULL;
  for (size_t c = 0; c < COUNT(choices) && !home; c++)
    if (choices[c] && suits(s, choices[c], tile) && !is_taken(s, op, i, choices[c]) &&
        (loop ? is_left_to(choices[c], op, i) && (!c || is_free(choices[c], op, false))
              : is_free(choices[c], op, true)))
      home = choices[c];
  if (!home) home = fresh_home(s, tile);
  reserve(s, tile, home);
  if (!loop) return true;
  move_in(s, for_carried(op, i), home);
  return copy_into(s, for_initial(op, i), lowered(s->l, for_initial(op, i)), home, op);
}

// One tile may be yielded into the home of another, so those are put aside first.
static bool yield(Share *s, Op op, int region) {
  int count = op_result_count(op);
  Value *sources = ARENA_NEW(s->b->arena, Value, count);
  ValueVec scalars = {0};
  for (int i = 0; i < count; i++) {
    Value value = yielded(op, region, i);
    sources[i] = lowered(s->l, value);
    if (!is_tile(value)) VEC_PUSH(s->b->arena, &scalars, sources[i]);
    if (!is_tile(value) || SAME(sources[i], lowered(s->l, op_result(op, i))) ||
        !is_taken(s, op, count, home_of(s, value)))
      continue;
    const Home *aside = fresh_home(s, value);
    if (!copy_into(s, value, sources[i], aside, op)) return false;
    sources[i] = aside->buffer;
  }
  for (int i = 0; i < count; i++)
    if (is_tile(op_result(op, i)) &&
        !copy_into(s, yielded(op, region, i), sources[i], home_of(s, op_result(op, i)), op))
      return false;
  build_yield(s->b, VALUES_OF(scalars));
  return true;
}

static bool lower_control(Share *s, Op op) {
  Lowering *l = s->l;
  bool loop = op_is(op, "scf.for");
  ValueVec initial = {0};
  TypeVec types = {0};
  for (int i = 0; i < op_result_count(op); i++) {
    if (is_tile(op_result(op, i))) {
      if (!house_result(s, op, i)) return false;
      continue;
    }
    VEC_PUSH(s->b->arena, &types, value_type(op_result(op, i)));
    if (loop) VEC_PUSH(s->b->arena, &initial, lowered(l, for_initial(op, i)));
  }
  int regions = loop || !op_body(op, 1).ptr ? 1 : 2;
  Value first = lowered(l, op_operand(op, 0));
  Op copy = loop ? build_for(s->b, first, lowered(l, op_operand(op, 1)),
                             lowered(l, op_operand(op, 2)), VALUES_OF(initial))
                 : build_if(s->b, first, TYPES_OF(types), regions == 2);
  if (loop) {
    set_lowered(l, for_index(op), for_index(copy));
    value_set_name(for_index(copy), value_name(for_index(op)));
  }
  for (int i = 0, kept = 0; i < op_result_count(op); i++) {
    if (is_tile(op_result(op, i))) continue;
    if (loop) set_lowered(l, for_carried(op, i), for_carried(copy, kept));
    set_lowered(l, op_result(op, i), op_result(copy, kept++));
  }
  for (int region = 0; region < regions; region++)
    if (!lower_ops(s, op_body(op, region)) || !yield(s, op, region)) return false;
  for (int i = 0; i < op_result_count(op); i++)
    if (is_tile(op_result(op, i))) move_in(s, op_result(op, i), home_of(s, op_result(op, i)));
  return true;
}

static bool lower_ops(Share *s, Block block) {
  FOR_OPS(op, block) {
    if (op_is(op, "scf.yield") || op_is(op, "pto_tile.window")) continue;
    s->b->loc = loc_named(op_loc(op), NULL);
    bool ok = op_is(op, "scf.for") || op_is(op, "scf.if") ? lower_control(s, op)
              : applied_name(op)                          ? lower_applied(s, op)
                                                          : lower_scalar_op(s->l, op);
    if (!ok) return false;
  }
  return true;
}

// Canonicalisation makes selections of small branches, but only a branch can copy.
static void restore_branches(Builder *b, Op core) {
  OpVec selections = ops_named(b->arena, core, "arith.select");
  FOR_EACH(op, selections) {
    if (!is_tile(op_result(*op, 0))) continue;
    build_before(b, *op);
    Op branch = build_if(b, op_operand(*op, 0), TYPES(value_type(op_result(*op, 0))), true);
    for (int arm = 1; arm <= 2; arm++) build_yield(b, VALUES(op_operand(*op, arm)));
    replace_op(b, *op, VALUES(op_result(branch, 0)));
  }
}

bool lower_core(Lowering *l, Op core, Values arguments) {
  Block into = mlirRewriterBaseGetInsertionBlock(l->b->rewriter);
  restore_branches(l->b, core);
  build_at_end(l->b, into);
  for (size_t i = 0; i < arguments.len; i++)
    set_lowered(l, block_arg(op_body(core, 0), (int)i), arguments.at[i]);
  return lower_ops(&(Share){.l = l, .b = l->b}, op_body(core, 0));
}
