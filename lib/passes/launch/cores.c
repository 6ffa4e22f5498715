// A core's share of a launch is its own stores and signals, and all that they are computed from. So
// every core runs the loops and branches around its work, and computes the scalars that it needs.
#include "passes/launch/cores.h"
#include "pto/attrs.h"
#include "pto/isa.h"

enum {
  ON_CUBE = 1 << CORE_CUBE,
  ON_VECTORS = 1 << CORE_VECTOR | 1 << CORE_SECOND_VECTOR,
  ON_ALL = ON_CUBE | ON_VECTORS
};

bool writes_window(Op op, int operand) {
  Applied applied;
  if (!applied_instruction(op, &applied)) return op_is(op, "pto_tile.perform");
  FOR_EACH(slot, applied)
    if (SAME(slot->input, op_operand(op, operand)) && slot->written) return true;
  return false;
}

static bool on_cube(Value value) { return is_tile(value) && tile_of(value).space != PTO_VEC; }

// The cores that perform an op. One that is only done `if_present` calls none of them up.
static unsigned performers(Op op) {
  if (op_has_attr(op, "cores")) return (unsigned)op_int_attr(op, "cores", 0) & ON_ALL;
  if (op_operand_count(op) && on_cube(op_operand(op, 0))) return ON_CUBE;
  return op_has_attr(op, "both_lanes") ? ON_VECTORS : 1 << CORE_VECTOR;
}

// ---- What a core needs: a set of ops and values ----

static bool add(Arena *arena, Map *needed, const void *key) {
  if (map_get(needed, key)) return false;
  map_put(arena, needed, key, key);
  return true;
}

static void need_value(Arena *arena, Map *needed, Value value);

static void need_op(Arena *arena, Map *needed, Op op) {
  if (op_is(op, "pto_tile.launch") || !op_enclosing(op, "pto_tile.launch").ptr ||
      !add(arena, needed, op.ptr))
    return;
  int operands = op_is(op, "scf.for") ? 3 : op_operand_count(op);
  for (int i = 0; i < operands; i++) need_value(arena, needed, op_operand(op, i));
  need_op(arena, needed, op_parent(op));
}

static void need_value(Arena *arena, Map *needed, Value value) {
  Op op = value_owner(value);
  if (!add(arena, needed, value.ptr)) return;
  need_op(arena, needed, op);
  int i = value_index(value) - !value_def(value).ptr;
  if (!map_get(needed, op.ptr) || i < 0) return;
  for (int region = 0; region < op_region_count(op); region++)
    need_value(arena, needed, yielded(op, region, i));
  if (!op_is(op, "scf.for")) return;
  need_value(arena, needed, for_initial(op, i));
  need_value(arena, needed, for_carried(op, i));
}

// A check is for the cores that compute what it tests.
static bool tests_needed_values(const Map *needed, Op require) {
  Op test = value_def(op_operand(require, 0));
  int64_t constant;
  for (int i = 0; test.ptr && i < op_operand_count(test); i++)
    if (!map_get(needed, op_operand(test, i).ptr) &&
        !value_constant(op_operand(test, i), &constant))
      return false;
  return true;
}

static unsigned cores_at_work(Op launch) {
  unsigned cores = 0;
  FOR_NESTED(op, launch)
    if (op_is(op, "pto_tile.perform") && !op_has_attr(op, "if_present")) cores |= performers(op);
  return cores;
}

static Map needs_of(Arena *arena, Op launch, Core core) {
  Map needed = {0};
  bool checks_all = core == CORE_VECTOR || cores_at_work(launch) == 1U << core;
  FOR_NESTED(op, launch)
    if (op_is(op, "pto_tile.perform") && performers(op) & 1U << core) need_op(arena, &needed, op);
  FOR_NESTED(op, launch)
    if (op_is(op, "pto_exec.require") && (checks_all || tests_needed_values(&needed, op)))
      need_op(arena, &needed, op);
  return needed;
}

bool keep_share(Builder *b, Op launch, Core core) {
  Map needed = needs_of(b->arena, launch, core);
  OpVec ops = ops_named(b->arena, launch, NULL);
  FOR_EACH(at, ops) {
    Op op = *at;
    bool kept = map_get(&needed, op.ptr);
    if (kept && core == CORE_CUBE && applies(op, "get"))
      return loc_error(op_loc(op), "the cube core cannot read a tile of the vector cores, but its "
                                   "work depends on this element; write it to a tensor first");
    for (int i = 0; op_is(op, "scf.for") && i < op_result_count(op); i++)
      if (!map_get(&needed, for_carried(op, i).ptr)) // then all that it fed is plainly dead
        set_operand(b, block_terminator(op_body(op, 0)), i, for_carried(op, i));
    if (!kept && (op_is(op, "pto_tile.perform") || op_is(op, "pto_exec.require"))) erase_op(b, op);
  }
  return true;
}

// ---- Signals ----

// A vector core's touch is kept twice: for the cube, and by how the two vector cores share it.
typedef enum {
  FOR_OTHER_SIDE,
  FIRST_LANE, // only that one does it
  EACH_LANE,  // both do the same, as each needs the value
  SPLIT_LANES // each has its own part, which is for the program to keep apart
} Sharing;

typedef struct {
  Value buffer; // null: any, for a signal between chips
  bool cube, writes;
  Pipe pipe;
  Sharing sharing;
} Touch;
typedef VEC(Touch) Touches;

typedef struct {
  Builder *b;
  Map needs[CORE_COUNT];
  Map control; // what steers loops and branches, which any core may come to need for a signal
} Orderer;

static bool is_remote_signal(Op op) {
  return applies(op, "comm.tnotify") || applies(op, "comm.twait");
}

static Pipe pipe_of(Op op, bool writes) {
  if (applies(op, "read") || applies(op, "write") || is_remote_signal(op)) return PIPE_S;
  if (!writes) return PIPE_MTE2;
  return is_tile(op_operand(op, 0)) && tile_of(op_operand(op, 0)).space == PTO_ACC ? PIPE_FIX
                                                                                   : PIPE_MTE3;
}

static void remember(Arena *arena, Touches *touches, Touch touch) {
  FOR_EACH(old, *touches)
    if (SAME(old->buffer, touch.buffer) && old->cube == touch.cube && old->pipe == touch.pipe &&
        old->writes == touch.writes && old->sharing == touch.sharing)
      return;
  VEC_PUSH(arena, touches, touch);
}

static void remember_all(Arena *arena, Touches *touches, Touches more) {
  FOR_EACH(touch, more) remember(arena, touches, *touch);
}

static bool takes_part(const Orderer *o, Core core, Op op) {
  return map_get(&o->needs[core], op.ptr) || map_get(&o->control, op.ptr);
}

// Those of an op, and of all inside it.
static Touches touches_of(const Orderer *o, Op root) {
  Touches touches = {0};
  for (Op op = root; op.ptr; op = op_next_nested(root, op))
    for (int i = 0; i < op_operand_count(op); i++) {
      if (!is_window(op_operand(op, i))) continue;
      Value buffer = op_operand(value_def(op_operand(op, i)), WINDOW_BUFFER);
      bool writes = writes_window(op, i);
      if (is_remote_signal(op)) buffer = (Value){0}, writes = true;
      Touch touch = {buffer, true, writes, pipe_of(op, writes), FOR_OTHER_SIDE};
      if (takes_part(o, CORE_CUBE, op)) remember(o->b->arena, &touches, touch);
      if (!takes_part(o, CORE_VECTOR, op)) continue;
      touch.cube = false;
      remember(o->b->arena, &touches, touch);
      touch.sharing = op_has_attr(op, "both_lanes")           ? SPLIT_LANES
                      : takes_part(o, CORE_SECOND_VECTOR, op) ? EACH_LANE
                                                              : FIRST_LANE;
      remember(o->b->arena, &touches, touch);
    }
  return touches;
}

// Makes the other side wait, before `op`, for all that a side has given one pipe. The vector cores
// have no flags for one another, so the cube passes theirs on.
static void hand_over(Builder *b, Op op, Touch from, Touches *pending) {
  int64_t slot = from.pipe == PIPE_S ? 0 : from.pipe - PIPE_MTE2 + 1;
  Attr flag = attr_int(b, 4 * from.cube + slot);
  build_before(b, op);
  build_perform(b, "signal", NO_VALUES,
                ATTRS({"flag", flag}, {"pipe", enum_get(b->context, ENUM_PIPE, from.pipe)},
                      {"cores", attr_int(b, from.cube ? ON_CUBE : ON_VECTORS)}));
  build_perform(b, "await", NO_VALUES,
                ATTRS({"flag", flag}, {"cores", attr_int(b, from.cube ? ON_VECTORS : ON_CUBE)}));
  size_t kept = 0;
  FOR_EACH(touch, *pending)
    if (touch->cube != from.cube || touch->pipe != from.pipe || (touch->sharing && !from.sharing))
      pending->at[kept++] = *touch;
  pending->len = kept;
  if (from.sharing) hand_over(b, op, (Touch){.cube = true, .pipe = PIPE_S}, pending);
}

static bool on_other_cores(Touch a, Touch b) {
  return a.sharing && b.sharing ? a.sharing != b.sharing
                                : a.sharing == b.sharing && a.cube != b.cube;
}

static void settle(Builder *b, Op op, Touches touches, Touches *pending) {
  FOR_EACH(touch, touches)
    for (size_t i = pending->len; i--;) {
      if (i >= pending->len) continue;
      Touch earlier = pending->at[i];
      bool meet = !earlier.buffer.ptr || !touch->buffer.ptr || SAME(earlier.buffer, touch->buffer);
      if (meet && on_other_cores(earlier, *touch) && (earlier.writes || touch->writes))
        hand_over(b, op, earlier, pending);
    }
}

// Whether the two vector cores may take different ways through a loop or a branch. A signal needs
// both, so none may be inside.
static bool diverges(Arena *arena, Op op) {
  Value lane = block_arg(op_body(op_enclosing(op, "pto_tile.launch"), 0), ARG_LANE);
  Map steering = {0};
  if (op_region_count(op) && value_is_used(lane)) need_op(arena, &steering, op);
  return map_get(&steering, lane.ptr);
}

// `pending` holds what either side may still be doing, as far as the other knows.
static void order_block(const Orderer *o, Block block, Touches *pending) {
  Arena *arena = o->b->arena;
  FOR_OPS(op, block) {
    Touches own = touches_of(o, op), after = {0};
    bool as_one = !op_region_count(op) || diverges(arena, op);
    if (as_one || !op_is(op, "scf.if")) settle(o->b, op, own, pending);
    if (as_one) remember_all(arena, pending, own);
    for (int region = 0; !as_one && region < op_region_count(op); region++) {
      Touches inner = {0};
      remember_all(arena, &inner, *pending);
      if (op_is(op, "scf.for")) remember_all(arena, &inner, own); // from the trip before
      order_block(o, op_body(op, region), &inner);
      remember_all(arena, &after, inner);
    }
    remember_all(arena, pending, after);
  }
}

unsigned order_cores(Builder *b, Op launch) {
  unsigned cores = cores_at_work(launch);
  if (!(cores & (cores - 1))) return cores;
  Orderer orderer = {.b = b};
  for (Core core = 0; core < CORE_COUNT; core++)
    orderer.needs[core] = needs_of(b->arena, launch, core);
  FOR_NESTED(op, launch)
    if (op_region_count(op)) need_op(b->arena, &orderer.control, op);
  order_block(&orderer, op_body(launch, 0), &(Touches){0});
  return ON_ALL;
}
