// A core's share of a task is its own effects, and all that they are computed from. So every core
// runs the loops and branches around its work, and computes the scalars that it needs.
#include "passes/block/cores.h"
#include "pto/attrs.h"
#include "tile/instruction.h"

enum {
  ON_CUBE = 1 << CORE_CUBE,
  ON_VECTORS = 1 << CORE_VECTOR | 1 << CORE_SECOND_VECTOR,
  ON_ALL = ON_CUBE | ON_VECTORS
};

static bool has_effect(Op op) {
  return op_in_dialect(op, "pto_tile") && !op_result_count(op) && !is_tile_stage(op);
}
static bool on_cube(Value value) { return is_tile(value) && tile_of(value).space != PTO_VEC; }

// A breakpoint counts as one, with the variables that it shows.
static bool is_fence(Op op) {
  return op_is(op, TILE_FENCE) || op_is(op, TILE_INVALIDATE) ||
         (op_is(op, "pto_tile.show") && op_has_attr(op, "every_core"));
}

static unsigned performers(const Target *target, Op op) {
  static const unsigned barriers[] = {ON_VECTORS, ON_CUBE, ON_ALL}; // by sync_core_type
  if (!has_effect(op) || is_tile_again(op)) return 0;
  if (is_tile_sync(op) || is_fence(op)) return ON_ALL;
  if (op_is(op, TILE_SYNCALL))
    return barriers[enum_read(op_attr(op, "core_type"), ENUM_SYNC_CORES)];
  if (target->staged && op_operand_count(op) && on_cube(op_operand(op, 0))) return ON_CUBE;
  return is_per_lane(op) ? ON_VECTORS : 1 << CORE_VECTOR;
}

// A fence, or a barrier of vector cores, is for those that are at work anyway.
unsigned cores_at_work(const Target *target, Op task) {
  unsigned cores = 0;
  FOR_NESTED(op, task) {
    unsigned own = performers(target, op);
    if (!is_fence(op) && !(op_is(op, TILE_SYNCALL) && own == ON_VECTORS)) cores |= own;
  }
  return cores;
}

Cores cores_for(const Target *target, Op task) {
  unsigned cores = cores_at_work(target, task);
  if (cores & (cores - 1)) return FOR_MIXED;
  return cores == ON_CUBE ? FOR_CUBE : FOR_VECTOR;
}

// ---- What a core needs: a set of ops and values ----

static bool add(Arena *arena, Map *needed, const void *key) {
  if (map_get(needed, key)) return false;
  map_put(arena, needed, key, key);
  return true;
}

static void need_value(Arena *arena, Map *needed, Value value);

static void need_op(Arena *arena, Map *needed, Op op) {
  if (!op_enclosing(op, TILE_TASK).ptr || !add(arena, needed, op.ptr)) return;
  int operands = is_scf_for(op) ? SCF_FOR_INITARGS : op_operand_count(op);
  for (int i = 0; i < operands; i++) need_value(arena, needed, op_operand(op, i));
  need_op(arena, needed, op_parent(op));
  if (loop_test(op).ptr) need_op(arena, needed, loop_test(op));
}

static void need_value(Arena *arena, Map *needed, Value value) {
  Op op = value_owner(value);
  if (!add(arena, needed, value.ptr)) return;
  need_op(arena, needed, op);
  int i = carried_index(value);
  if (!map_get(needed, op.ptr) || i < 0) return;
  for (int region = 0; region < op_region_count(op); region++)
    need_value(arena, needed, yielded(op, region, i));
  if (!is_scf_for(op)) return;
  need_value(arena, needed, for_initial(op, i));
  need_value(arena, needed, for_carried(op, i));
}

// A check is for the cores that compute what it tests.
static bool tests_needed_values(const Map *needed, Op require) {
  Op test = value_def(exec_require_condition(require));
  int64_t constant;
  for (int i = 0; test.ptr && i < op_operand_count(test); i++)
    if (!map_get(needed, op_operand(test, i).ptr) &&
        !value_constant(op_operand(test, i), &constant))
      return false;
  return true;
}

static Map needs_of(Arena *arena, const Target *target, Op task, Core core) {
  Map needed = {0};
  bool checks_all = core == CORE_VECTOR || cores_at_work(target, task) == 1U << core;
  FOR_NESTED(op, task)
    if (performers(target, op) & 1U << core) need_op(arena, &needed, op);
  FOR_NESTED(op, task)
    if (is_exec_require(op) && (checks_all || tests_needed_values(&needed, op)))
      need_op(arena, &needed, op);
  return needed;
}

bool keep_share(Builder *b, const Target *target, Op task, Core core) {
  Map needed = needs_of(b->arena, target, task, core);
  OpVec ops = ops_named(b->arena, task, NULL);
  FOR_EACH(at, ops) {
    Op op = *at;
    bool kept = map_get(&needed, op.ptr);
    if (kept && core == CORE_CUBE && is_tile_get(op))
      return loc_error(op_loc(op), "the cube core cannot read a tile of the vector cores, but its "
                                   "work depends on this element; write it to a tensor first");
    for (int i = 0; is_scf_for(op) && i < op_result_count(op); i++)
      if (!map_get(&needed, for_carried(op, i).ptr)) // then all that it fed is plainly dead
        set_operand(b, block_terminator(op_body(op, 0)), i, for_carried(op, i));
    if (!kept && (has_effect(op) || is_exec_require(op))) erase_op(b, op);
  }
  return true;
}

// ---- Syncs ----

// A vector core's touch is kept twice: for the cube, and by how the two vector cores share it.
typedef enum {
  FOR_OTHER_SIDE,
  FIRST_LANE,  // only that one does it
  EACH_LANE,   // both do the same, as each needs the value
  SPLIT_LANES, // each has its own part, which is for the program to keep apart
  HALVED       // likewise, but a core's part of one store may be the other's of the next
} Sharing;

typedef struct {
  Value buffer; // null: any, for a signal between chips
  bool cube, writes;
  MemoryPipe pipe;
  Sharing sharing;
} Touch;
typedef VEC(Touch) Touches;

typedef struct {
  Builder *b;
  Map needs[CORE_COUNT];
  Map control; // what steers loops and branches, which any core may come to need for a sync
  OpVec lanes;
} Orderer;

static bool is_remote_signal(Op op) { return op_is(op, TILE_NOTIFY) || op_is(op, TILE_WAIT); }

static MemoryPipe pipe_of(Op op, bool writes) {
  if (is_tile_read(op) || is_tile_write(op) || is_memref_load(op) || is_remote_signal(op))
    return VIA_SCALAR;
  if (!writes) return VIA_MTE2;
  return on_cube(op_operand(op, 0)) ? VIA_FIX : VIA_MTE3;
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
      Value buffer = buffer_root(buffer_behind(op_operand(op, i)));
      if (!type_is_buffer(value_type(buffer)) || is_tile_window(op) || is_buffer_alias(op))
        continue;
      bool writes = tile_writes_operand(op, i);
      if (is_remote_signal(op)) buffer = (Value){0}, writes = true;
      Touch touch = {buffer, true, writes, pipe_of(op, writes), FOR_OTHER_SIDE};
      if (takes_part(o, CORE_CUBE, op)) remember(o->b->arena, &touches, touch);
      if (!takes_part(o, CORE_VECTOR, op)) continue;
      touch.cube = false;
      remember(o->b->arena, &touches, touch);
      touch.sharing = is_tile_window(value_def(op_operand(op, i))) &&
                              tile_window_halved(value_def(op_operand(op, i)))
                          ? HALVED
                      : is_per_lane(op)                       ? SPLIT_LANES
                      : takes_part(o, CORE_SECOND_VECTOR, op) ? EACH_LANE
                                                              : FIRST_LANE;
      remember(o->b->arena, &touches, touch);
    }
  return touches;
}

// Makes the other side wait, before `op`, for all that a side has given one pipe. The vector cores
// have no flags for one another, so the cube passes theirs on.
static void hand_over(Builder *b, Op op, Touch from, Touches *pending) {
  build_before(b, op);
  build_tile_sync(b, from.cube ? SIDE_CUBE : SIDE_VECTOR, from.pipe);
  size_t kept = 0;
  FOR_EACH(touch, *pending)
    if (touch->cube != from.cube || touch->pipe != from.pipe || (touch->sharing && !from.sharing))
      pending->at[kept++] = *touch;
  pending->len = kept;
  if (from.sharing) hand_over(b, op, (Touch){.cube = true, .pipe = VIA_SCALAR}, pending);
}

static bool on_other_cores(Touch a, Touch b) {
  return a.sharing && b.sharing ? a.sharing != b.sharing || a.sharing == HALVED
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

// Whether the two vector cores may take different ways through a loop or a branch. A sync needs
// both, so none may be inside.
static bool diverges(const Orderer *o, Op op) {
  Map steering = {0};
  if (o->lanes.len) need_op(o->b->arena, &steering, op);
  FOR_EACH(lane, o->lanes)
    if (map_get(&steering, lane->ptr)) return true;
  return false;
}

// `pending` holds what either side may still be doing, as far as the other knows.
static void order_block(const Orderer *o, Block block, Touches *pending) {
  Arena *arena = o->b->arena;
  FOR_OPS(op, block) {
    Touches own = touches_of(o, op), after = {0};
    bool as_one = !op_region_count(op) || diverges(o, op);
    if (as_one || !is_scf_if(op)) settle(o->b, op, own, pending);
    if (as_one) remember_all(arena, pending, own);
    for (int region = 0; !as_one && region < op_region_count(op); region++) {
      Touches inner = {0};
      remember_all(arena, &inner, *pending);
      if (is_scf_for(op)) remember_all(arena, &inner, own); // from the iteration before
      order_block(o, op_body(op, region), &inner);
      remember_all(arena, &after, inner);
    }
    remember_all(arena, pending, after);
  }
}

void order_cores(Builder *b, const Target *target, Op task) {
  Orderer orderer = {b, .lanes = ops_named(b->arena, task, TILE_LANE)};
  for (Core core = 0; core < CORE_COUNT; core++)
    orderer.needs[core] = needs_of(b->arena, target, task, core);
  FOR_NESTED(op, task)
    if (op_region_count(op)) need_op(b->arena, &orderer.control, op);
  Touches pending = grid_rank(task) ? touches_of(&orderer, task) : (Touches){0}; // the point before
  order_block(&orderer, op_body(task, 0), &pending);
}
