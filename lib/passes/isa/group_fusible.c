// Prepares vector instructions for the chip's C++ compiler, which fuses neighbours into one loop
// over registers. Instructions that feed one another over the same extents are made neighbours, and
// each says which of its tiles nothing reads again, so that those need never be stored.
#include "analysis/hazards.h"
#include "passes/passes.h"
#include "pto/row.h"

enum { REACH = 64 }; // in instructions: how far one may move, which keeps the time linear

typedef struct Chain Chain;
typedef struct {
  const Step *step;
  Chain *chain; // null if it is not fusible
} Member;

struct Chain {
  int64_t rows, cols; // its valid extents
  Value given[2];     // those that are known only at run time
  int size;
};

typedef struct {
  Builder *b;
  const History *history;
  VEC(Member) run; // the instructions since the last op that nothing may pass, in their new order
  OpVec grouped;
  int groups;
} Grouper;

// ---- Groups ----

// The tile whose elements an instruction loops over; null if the C++ compiler does not fuse it.
static Value domain_of(Op op) {
  static const PtoOpcode maps[] = {PTO_OP_TADD,          PTO_OP_TSUB,         PTO_OP_TMUL,
                                   PTO_OP_TDIV,          PTO_OP_TMAX,         PTO_OP_TMIN,
                                   PTO_OP_TADDS,         PTO_OP_TSUBS,        PTO_OP_TMULS,
                                   PTO_OP_TDIVS,         PTO_OP_TMAXS,        PTO_OP_TMINS,
                                   PTO_OP_TEXP,          PTO_OP_TEXPANDS,     PTO_OP_TROWEXPANDSUB,
                                   PTO_OP_TROWEXPANDMUL, PTO_OP_TROWEXPANDDIV};
  static const PtoOpcode reductions[] = {PTO_OP_TROWSUM, PTO_OP_TROWMAX, PTO_OP_TROWMIN,
                                         PTO_OP_TCOLSUM, PTO_OP_TCOLMAX, PTO_OP_TCOLMIN};
  const IsaRow *row = isa_row(op);
  for (size_t i = 0; row && i < COUNT(maps); i++)
    if (row->opcode == maps[i]) return isa_operand(op, "dst");
  for (size_t i = 0; row && i < COUNT(reductions); i++)
    if (row->opcode == reductions[i]) return isa_operand(op, "src");
  return (Value){0};
}

static Chain *new_chain(Grouper *g, Value domain) {
  TileBuf tile = tile_storage(domain);
  Chain *chain = ARENA_NEW(g->b->arena, Chain, 1);
  *chain = (Chain){tile.valid_rows, tile.valid_cols, .size = 1};
  for (int axis = 0; axis < 2; axis++) {
    if ((axis ? chain->cols : chain->rows) != DYNAMIC) continue;
    Value given = given_extent(domain, !axis);
    if (!given.ptr || !value_constant(given, axis ? &chain->cols : &chain->rows))
      chain->given[axis] = given.ptr ? given : domain;
  }
  return chain;
}

static bool have_same_extents(const Chain *a, const Chain *b) {
  return a->rows == b->rows && a->cols == b->cols && SAME(a->given[0], b->given[0]) &&
         SAME(a->given[1], b->given[1]);
}

static bool feeds(const Step *producer, const Step *consumer) {
  FOR_EACH(written, producer->accesses)
    FOR_EACH(read, consumer->accesses)
      if (written->kind & ACCESS_WRITE && read->kind & ACCESS_READ &&
          SAME(op_operand(producer->op, written->operand), op_operand(consumer->op, read->operand)))
        return true;
  return false;
}

// Moves a chain down to just before the newest one, and makes them one. Only moving down keeps
// every operand defined before its use.
static void join(Grouper *g, size_t last) {
  Member *run = g->run.at;
  Chain *early = run[last].chain, *late = run[g->run.len - 1].chain;
  size_t first = last + 1 - (size_t)early->size, end = g->run.len - (size_t)late->size;
  for (size_t i = first; i <= last; i++)
    for (size_t passed = last + 1; passed < end; passed++)
      if (steps_conflict(g->history, run[i].step, run[passed].step, (Apart){0})) return;
  for (int moved = 0; moved < early->size; moved++) {
    Member member = {run[first].step, late};
    mlirOperationMoveBefore(member.step->op, run[end].step->op);
    for (size_t i = first; i + 1 < end; i++) run[i] = run[i + 1];
    run[end - 1] = member;
  }
  late->size += early->size;
}

static void add(Grouper *g, const Step *step) {
  Value domain = step->pipe == PIPE_V ? domain_of(step->op) : (Value){0};
  Chain *chain = domain.ptr ? new_chain(g, domain) : NULL;
  VEC_PUSH(g->b->arena, &g->run, (Member){step, chain});
  for (size_t i = g->run.len - 1; chain && i-- && g->run.len - i < REACH;) {
    const Chain *other = g->run.at[i].chain;
    if (!other || other == chain || other->size + chain->size > REACH ||
        !have_same_extents(other, chain) || !feeds(g->run.at[i].step, step))
      continue;
    size_t last = i, size = (size_t)other->size;
    while (g->run.at[last + 1].chain == other) last++;
    join(g, last);
    i = last + 1 - size;
  }
}

static void end_run(Grouper *g) {
  int order = 0;
  FOR_EACH(member, g->run) {
    if (!member->chain || member->chain->size < 2) continue;
    op_set_attr(member->step->op, "pto.fusion.group_id", attr_int(g->b, g->groups));
    op_set_attr(member->step->op, "pto.fusion.order", attr_int(g->b, order));
    VEC_PUSH(g->b->arena, &g->grouped, member->step->op);
    if (++order == member->chain->size) order = 0, g->groups++;
  }
  g->run.len = 0;
}

static void group_body(Grouper *g, const Body *body) {
  FOR_EACH(each, body->steps) {
    const Step *step = *each;
    if (step_is_instruction(step) && !isa_is_ordered(step->op) && !op_result_count(step->op)) {
      add(g, step);
    } else if (step->kind != STEP_INSTR || step->pipe != PIPE_NONE || isa_is_ordered(step->op) ||
               !op_result_count(step->op)) { // all but a view
      end_run(g);
      FOR_EACH(inner, step->bodies) group_body(g, *inner);
    }
  }
  end_run(g);
}

// ---- Last uses ----

typedef enum { UNTOUCHED, READ, REPLACED } Fate;

// What comes first, among some steps, of a tile that `user` reads.
static Fate fate_in(const Flow *flow, const Step *user, const Access *use, int first, int last) {
  Value tile = op_operand(user->op, use->operand);
  const Place *place = place_widened(flow->places, use->place);
  for (int i = first; i <= last; i++) {
    const Step *step = flow->steps.at[i];
    bool replaces = false;
    FOR_EACH(access, step->accesses) {
      if ((access->kind & ACCESS_READ || is_pto_set_validshape(step->op)) &&
          (!access->place->storage ||
           places_overlap(place, place_widened(flow->places, access->place), (Apart){0})))
        return READ;
      replaces |= SAME(op_operand(step->op, access->operand), tile) && step->kind == STEP_INSTR &&
                  isa_overwrites(step->op, access->operand);
    }
    if (replaces && step->parent == user->parent && !use->place->is_view) return REPLACED;
  }
  return UNTOUCHED;
}

// `ends` has, for each storage, the last step that may read it.
static bool is_last_use(const Flow *flow, const int *ends, const Step *user, const Access *use) {
  const Storage *storage = use->place->storage;
  if (!storage || storage->anywhere || (storage->value.ptr && !value_def(storage->value).ptr))
    return false; // a parameter's contents are the caller's
  Fate fate = fate_in(flow, user, use, user->index + 1, ends[storage->id]);
  bool is_shared = !storage->value.ptr && op_has_attr(flow->func, "sym_visibility"); // with callers
  if (fate == READ || (fate == UNTOUCHED && is_shared)) return false;
  const Step *outermost = NULL;
  for (const Step *owner = user->parent->owner; owner; owner = owner->parent->owner)
    if (step_repeats(owner)) outermost = owner;
  if (fate == REPLACED || !outermost) return true;
  return fate_in(flow, user, use, outermost->index, user->index) == REPLACED;
}

static int *find_last_reads(const Flow *flow) {
  int *ends = ARENA_NEW(flow->arena, int, flow->places->storages.len), anywhere = 0;
  FOR_EACH(step, flow->steps)
    FOR_EACH(access, (*step)->accesses) {
      const Storage *storage = access->place->storage;
      if (access->kind & ACCESS_READ)
        *(storage && !storage->anywhere ? &ends[storage->id] : &anywhere) = (*step)->index;
    }
  for (size_t i = 0; i < flow->places->storages.len; i++) ends[i] = MAX(ends[i], anywhere);
  return ends;
}

static void mark_last_uses(const Flow *flow, const int *ends, Op op) {
  const Step *step = map_get(&flow->step_of, op.ptr);
  int64_t marks[MAX_OPERANDS];
  int count = 0;
  FOR_EACH(access, step->accesses)
    marks[count++] = access->kind == ACCESS_READ && is_last_use(flow, ends, step, access);
  op_set_attr(op, LAST_USE_ATTR, mlirDenseI64ArrayGet(op_context(op), count, marks));
}

bool group_fusible(Pass *pass) {
  Arena *arena = pass->builder->arena;
  CallGraph graph = calls_analyse(arena, pass->module);
  FOR_EACH(function, graph.functions) {
    const Flow *flow = flow_analyse(arena, *function, pass->target);
    if (!flow) return false;
    Grouper g = {pass->builder, .history = history_create(flow)};
    group_body(&g, flow->body);
    flow = flow_analyse(arena, *function, pass->target);
    const int *ends = find_last_reads(flow);
    FOR_EACH(op, g.grouped) mark_last_uses(flow, ends, *op);
  }
  return true;
}
