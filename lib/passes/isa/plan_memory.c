// Gives every tile an address, and checks those that were given. docs/internals/planning.md has the
// policy.
#include "passes/isa/plan_memory.h"
#include "analysis/liveness.h"
#include "bridge/bridge.h"
#include "ir/names.h"
#include "passes/isa/packing.h"
#include "passes/isa/turns.h"
#include "passes/passes.h"
#include "pto/build.h"
#include "support/text.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// How much of each space a function and its callees use, from address 0.
typedef struct {
  int64_t top[PTO_SPACE_COUNT];
} Footprint;

// Something that needs room: a tile, a callee's tiles, or tiles that came with addresses.
typedef struct {
  Op op;
  Item item;
  const Lifetime *tile; // null for the others
  size_t packed;        // its item among those packed, which tiles that work in place share
  bool is_outer;        // its loop holds another that makes tiles in its space
  bool is_margin;       // only read, so no part of the footprint
  const void *matrix;   // the Tenant whose address decides this one's, for MX scales
  int slots;            // that it takes in turn, iteration by iteration; 0 or 1 if it stays
} Tenant;

typedef struct {
  Arena *arena;
  const Target *target;
  bool reuse, rotate;
  CallGraph graph;
  Map footprints; // by Function

  // Of the function in hand.
  const Flow *flow;
  Footprint *footprint;
  VEC(Tenant) tenants[PTO_SPACE_COUNT];
  Tenant **tenant_of; // by a lifetime's id
} Planner;

// A way to arrange the tiles of one space.
typedef struct {
  // Which bytes may serve twice: none, those of dead tiles, and also those of an operand that dies
  // where a result is born, if no other pipe touches either or else always.
  enum { REUSE_NONE, REUSE_DEAD, REUSE_WITHIN_PIPE, REUSE_IN_PLACE } reuse;
  bool spread;
  // Which of the tiles that a loop passes from pipe to pipe get two slots.
  enum { ROTATE_NONE, ROTATE_INNER_INPUTS, ROTATE_INNER, ROTATE_ALL } rotate;
  // Those that come from or go to global memory get a third, which hides its latency.
  bool third_slot;
} Policy;

// From the most generous to the most frugal. Where pipes run side by side, shared bytes make them
// wait for one another; where they do not, only the last two apply.
// clang-format off
static const Policy policies[] = {
    {REUSE_DEAD,        true,  ROTATE_ALL, true},
    {REUSE_DEAD,        true,  ROTATE_ALL, false},
    {REUSE_WITHIN_PIPE, true,  ROTATE_ALL, false},
    {REUSE_WITHIN_PIPE, true,  ROTATE_INNER, false},
    {REUSE_WITHIN_PIPE, true,  ROTATE_INNER_INPUTS, false},
    {REUSE_DEAD,        true,  ROTATE_NONE, false},
    {REUSE_WITHIN_PIPE, true,  ROTATE_NONE, false},
    {REUSE_IN_PLACE,    true,  ROTATE_NONE, false},
    {REUSE_IN_PLACE,    false, ROTATE_NONE, false},
    {REUSE_DEAD,        false, ROTATE_NONE, false},
};
// clang-format on
static const Policy apart = {REUSE_NONE, false, ROTATE_NONE, false};
static const Policy tightest = {REUSE_IN_PLACE, false, ROTATE_NONE, false};

static void add_fixed(Planner *p, PtoSpace space, Op op, Range bytes, int first, int last) {
  int64_t alignment = p->target->spaces[space].alignment, start = bytes.min / alignment * alignment;
  Item item = {round_up(bytes.max + 1, alignment) - start, first, last, 0, true, start};
  VEC_PUSH(p->arena, &p->tenants[space], (Tenant){.op = op, .item = item});
}

// An alloc or a reserve_buffer; false for any other op.
typedef struct {
  PtoSpace space;
  int64_t bytes;
  Linear address; // if it is placed
  bool is_tile, is_placed;
} Request;

static bool read_request(const Flow *flow, Op op, Request *out) {
  TileAlloc alloc;
  ReservedBuffer reserved;
  if (isa_tile_alloc(op, &alloc)) {
    *out = (Request){alloc.tile.space, alloc.bytes,
                     place_of(flow->places, op_result(op, 0))->offset, true, alloc.addr.ptr};
    return true;
  }
  if (!isa_reserved_buffer(op, &reserved)) return false;
  *out = (Request){
      reserved.space, reserved.bytes, {.constant = reserved.base}, false, reserved.base != DYNAMIC};
  return true;
}

static bool check_request(const Target *target, Op op, const Request *request) {
  const Space *memory = &target->spaces[request->space];
  const char *space = space_name(request->space);
  if (!memory->capacity)
    return op_error(op, "is in %s, which %s does not have", space, target->name);
  if (!request->is_placed || request->address.count) return true;
  int64_t address = request->address.constant;
  if (address < 0 || address > memory->capacity - request->bytes)
    return op_error(
        op, "puts %" PRId64 " bytes at address %" PRId64 ", but %s has %" PRId64 " bytes on %s",
        request->bytes, address, space, memory->capacity, target->name);
  return address % memory->alignment == 0 ||
         op_error(op, "has the address %" PRId64 ", but %s needs a multiple of %" PRId64, address,
                  space, memory->alignment);
}

// Tiles with addresses may stand for one another, and a FIFO's slots are in use for as long as the
// other core runs, so the bytes of both are theirs throughout.
static void add_request(Planner *p, Op op, const Request *request) {
  const Space *memory = &p->target->spaces[request->space];
  int end = (int)p->flow->steps.len;
  if (request->is_placed) {
    Range start = linear_range(&request->address);
    Range bytes = {MAX(start.min, 0),
                   MIN(bound_add(start.max, request->bytes), memory->capacity) - 1};
    if (bytes.min <= bytes.max) add_fixed(p, request->space, op, bytes, 0, end);
  } else if (!request->is_tile) {
    Item item = {.bytes = round_up(request->bytes, memory->alignment), .last = end};
    VEC_PUSH(p->arena, &p->tenants[request->space], (Tenant){.op = op, .item = item});
  }
}

static void add_call(Planner *p, const Step *step) {
  const Function *callee = map_get(&p->graph.by_op, step->op.ptr);
  const Footprint *footprint = callee ? map_get(&p->footprints, callee) : NULL;
  for (PtoSpace space = 0; footprint && space < PTO_SPACE_COUNT; space++)
    if (footprint->top[space])
      add_fixed(p, space, step->op, (Range){0, footprint->top[space] - 1}, step->index,
                step->index);
}

// Nothing orders an instruction's hidden scratch against other pipes, so it is taken throughout.
static void add_hidden_scratch(Planner *p) {
  const Step *hungriest = NULL;
  int64_t most = 0;
  FOR_EACH(step, p->flow->steps) {
    int64_t bytes = isa_hidden_scratch((*step)->op, p->target);
    if (bytes > most) most = bytes, hungriest = *step;
  }
  if (hungriest)
    add_fixed(p, PTO_VEC, hungriest->op, (Range){PTO_HIDDEN_SCRATCH, PTO_HIDDEN_SCRATCH + most - 1},
              0, (int)p->flow->steps.len);
}

// What an instruction reads past its operand has to lie in the space, so the top stays free.
static void add_overreach(Planner *p) {
  const Step *furthest = NULL;
  int64_t most = 0, top = p->target->spaces[PTO_VEC].capacity;
  FOR_EACH(step, p->flow->steps) {
    int64_t bytes = isa_overreach((*step)->op, p->target);
    if (bytes > most) most = bytes, furthest = *step;
  }
  if (!furthest) return;
  add_fixed(p, PTO_VEC, furthest->op, (Range){top - most, top - 1}, 0, (int)p->flow->steps.len);
  p->tenants[PTO_VEC].at[p->tenants[PTO_VEC].len - 1].is_margin = true;
}

static bool has_one_pipe(const Lifetime *tile) { return !(tile->pipes & (tile->pipes - 1)); }

// Reuse within a group costs least: one pipe's own tiles need no flags, and a pipe that fills
// tiles for another waits only for those that it filled itself.
static int group_of(const Lifetime *tile) {
  return has_one_pipe(tile) || tile->writer == PIPE_NONE ? PACK_GROUPS - 1 : tile->writer;
}

static int by_tenancy(const void *x, const void *y) {
  const Tenant *a = x, *b = y;
  if (a->item.first != b->item.first) return a->item.first - b->item.first;
  return a->packed < b->packed ? -1 : 1;
}

static void find_outer_tiles(Planner *p, PtoSpace space) {
  Map outer = {0};
  FOR_EACH(tenant, p->tenants[space]) {
    const Step *loop = tenant->tile ? tenant->tile->loop : NULL;
    while (loop && (loop = loop->parent->owner) && !map_get(&outer, loop))
      map_put(p->arena, &outer, loop, loop);
  }
  FOR_EACH(tenant, p->tenants[space])
    tenant->is_outer = tenant->tile && tenant->tile->loop && map_get(&outer, tenant->tile->loop);
}

static void add_tiles(Planner *p) {
  Liveness liveness = liveness_analyse(p->flow);
  FOR_EACH(each, liveness.tiles) {
    const Lifetime *tile = *each;
    int64_t bytes = round_up(tile->bytes, p->target->spaces[tile->space].alignment);
    Item item = {bytes, tile->first, tile->last, group_of(tile), false, 0};
    // A tile that nothing uses still has to fit, but only by itself.
    if (tile->first > tile->last) item.first = item.last = (int)p->flow->steps.len + 1 + tile->id;
    VEC_PUSH(p->arena, &p->tenants[tile->space],
             (Tenant){.op = tile->alloc, .item = item, .tile = tile});
  }
  p->tenant_of = ARENA_NEW(p->arena, Tenant *, liveness.tiles.len);
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++) {
    Tenant *tenants = p->tenants[space].at;
    if (!tenants) continue;
    find_outer_tiles(p, space);
    FOR_EACH(tenant, p->tenants[space]) tenant->packed = (size_t)(tenant - tenants);
    qsort(tenants, p->tenants[space].len, sizeof *tenants, by_tenancy);
    FOR_EACH(tenant, p->tenants[space])
      if (tenant->tile) p->tenant_of[tenant->tile->id] = tenant;
  }
}

// The cube is not told where MX scales are: it looks at a sixteenth of their matrix's address. So
// the two are planned as one.
enum { SCALES_RATIO = 16 };

static Tenant *tenant_for(const Planner *p, Value tile) {
  for (Op op; (op = value_def(tile)).ptr && !is_pto_alloc_tile(op) && op_operand_count(op);)
    tile = op_operand(op, 0);
  for (PtoSpace space = 0; value_is_tile_buf(tile) && space < PTO_SPACE_COUNT; space++)
    FOR_EACH(tenant, p->tenants[space])
      if (SAME(tenant->op, value_def(tile))) return tenant;
  return NULL;
}

static void pair_scales(Planner *p) {
  static const char *const roles[][2] = {{"lhs", "lhs_scale"}, {"rhs", "rhs_scale"}};
  FOR_EACH(step, p->flow->steps)
    for (size_t i = 0; isa_cost((*step)->op) == PTO_COST_MATMUL && i < COUNT(roles); i++) {
      Value given = isa_operand((*step)->op, roles[i][1]);
      Tenant *scales = given.ptr ? tenant_for(p, given) : NULL;
      Tenant *matrix = scales ? tenant_for(p, isa_operand((*step)->op, roles[i][0])) : NULL;
      if (!matrix || !scales->tile) continue;
      scales->matrix = matrix;
      matrix->item.first = MIN(matrix->item.first, scales->item.first);
      matrix->item.last = MAX(matrix->item.last, scales->item.last);
    }
}

static void follow_matrices(Planner *p, PtoSpace space) {
  FOR_EACH(tenant, p->tenants[space]) {
    const Tenant *matrix = tenant->matrix;
    if (!matrix) continue;
    tenant->item.address = matrix->item.address / SCALES_RATIO;
    tenant->slots = matrix->tile && matrix->tile->loop == tenant->tile->loop ? matrix->slots : 1;
    if (tenant->slots > 1) tenant->item.bytes = matrix->item.bytes / SCALES_RATIO;
  }
}

static int by_address(const void *x, const void *y) {
  const Item *a = x, *b = y;
  return (a->address > b->address) - (a->address < b->address);
}

static bool is_given(const Tenant *tenant) {
  return tenant->item.fixed && !is_func_call(tenant->op);
}

// Starts an empty list with the bytes that are fixed throughout, each counted once.
static void add_given_items(const Planner *p, PtoSpace space, Items *items) {
  size_t count = 0;
  FOR_EACH(tenant, p->tenants[space])
    if (is_given(tenant)) items->at[count++] = tenant->item;
  qsort(items->at, count, sizeof *items->at, by_address);
  for (const Item *item = items->at; item < items->at + count; item++) {
    Item *last = items->len ? &items->at[items->len - 1] : NULL;
    if (!last || item->address > last->address + last->bytes) items->at[items->len++] = *item;
    else last->bytes = MAX(last->bytes, item->address + item->bytes - last->address);
  }
}

static bool should_rotate(const Tenant *tenant, Policy policy) {
  const Lifetime *tile = tenant->tile;
  if (!policy.rotate || !tile || !tile->loop || has_one_pipe(tile)) return false;
  if (!is_pto_alloc_tile(tile->alloc)) return false;
  if (policy.rotate != ROTATE_ALL && tenant->is_outer) return false;
  return policy.rotate != ROTATE_INNER_INPUTS || tile->writer == PIPE_MTE2 ||
         tile->writer == PIPE_MTE1;
}

static int slots_for(const Tenant *tenant, Policy policy) {
  if (!should_rotate(tenant, policy)) return 1;
  const Lifetime *tile = tenant->tile;
  enum { MOST_SLOTS = 4 }; // that a flag can span
  int stated = (int)MIN(op_int_attr(tile->loop->op, STAGES_ATTR, 0), MOST_SLOTS);
  if (stated > 0) return policy.third_slot ? stated : MIN(stated, 2);
  bool is_far = tile->pipes & (1U << PIPE_MTE2 | 1U << PIPE_MTE3);
  Range count = tile->loop->iterations;
  if (!policy.third_slot || !is_far || count.max <= 2) return 2;
  // The cube's loops run back to back without draining, if each run ends on the last slot.
  bool is_even =
      tile->space == PTO_MAT && count.min == count.max && count.max % 3 && count.max % 2 == 0;
  return !is_even || !tile->loop->parent->owner ? 3 : count.max % 4 ? 2 : 4;
}

static bool works_in_place(const Lifetime *tile, Policy policy) {
  if (!tile->in_place_of) return false;
  return policy.reuse == REUSE_IN_PLACE || (policy.reuse == REUSE_WITHIN_PIPE &&
                                            has_one_pipe(tile) && has_one_pipe(tile->in_place_of));
}

static Items items_for(Planner *p, PtoSpace space, Policy policy) {
  Items items = {ARENA_NEW(p->arena, Item, p->tenants[space].len), 0};
  add_given_items(p, space, &items);
  FOR_EACH(tenant, p->tenants[space]) {
    if (is_given(tenant)) continue;
    const Lifetime *tile = tenant->tile;
    tenant->slots = slots_for(tenant, policy);
    // One that can never have two slots does not keep the others from theirs.
    if (2 * tenant->item.bytes > space_usable(&p->target->spaces[space])) tenant->slots = 1;
    if (tile && works_in_place(tile, policy)) {
      tenant->packed = p->tenant_of[tile->in_place_of->id]->packed;
      items.at[tenant->packed].last = tenant->item.last;
      continue;
    }
    tenant->packed = items.len++;
    Item *item = &items.at[tenant->packed];
    *item = tenant->item;
    if (tenant->slots > 1) {
      item->bytes *= tenant->slots;
      item->first = tile->loop->index, item->last = tile->loop->last;
    } else if (policy.reuse == REUSE_NONE && tile && tile->first <= tile->last) {
      item->first = 0, item->last = (int)p->flow->steps.len;
    }
  }
  return items;
}

static void describe_tenant(Text *text, const Tenant *tenant) {
  const char *name = loc_name(op_loc(tenant->op));
  const char *position = loc_position(text->arena, op_loc(tenant->op));
  if (is_func_call(tenant->op))
    name = arena_printf(text->arena, "the tiles of %s", op_string_attr(tenant->op, "callee"));
  else if (is_pto_reserve_buffer(tenant->op)) name = op_string_attr(tenant->op, "name");
  else if (isa_pipe(tenant->op, target_of(tenant->op)) != PIPE_NONE)
    name = arena_printf(text->arena, "the scratch of a %s without tmp", op_mnemonic(tenant->op));
  text_printf(text, "\n  %s: %" PRId64 " bytes", name ? name : "a tile", tenant->item.bytes);
  if (tenant->item.fixed) text_printf(text, " from address %" PRId64, tenant->item.address);
  if (position) text_printf(text, ", at %s", position);
}

static bool report_overflow(Planner *p, PtoSpace space) {
  enum { MOST_LISTED = 64 };
  Items items = items_for(p, space, p->reuse ? tightest : apart);
  int time = 0, listed = 0, steps = (int)p->flow->steps.len;
  int64_t peak = pack_peak(p->arena, items, &time);
  int64_t usable = space_usable(&p->target->spaces[space]);
  Text list = {.arena = p->arena};
  Op where = p->flow->func;
  FOR_EACH(tenant, p->tenants[space]) {
    const Item *item = &tenant->item;
    bool live = item->first <= time && time <= item->last;
    if (!p->reuse && time < steps) live = item->first <= steps;
    if (!live) continue;
    // Tiles that work in place count once.
    if (tenant->tile && tenant->tile->in_place_of && item->first == time && p->reuse) continue;
    if (listed++ < MOST_LISTED) describe_tenant(&list, tenant);
    where = tenant->op;
  }
  if (listed > MOST_LISTED) text_printf(&list, "\n  and %d more", listed - MOST_LISTED);
  if (p->reuse && time < steps) where = p->flow->steps.at[time]->op;
  return loc_error(op_loc(where),
                   "%s take %" PRId64 " bytes of %s, which has %" PRId64 " on %s%s:%s",
                   p->reuse ? "the tiles that are live here" : "without reuse, the tiles", peak,
                   space_name(space), usable, p->target->name,
                   peak <= usable ? ", but in no arrangement that the planner could find" : "",
                   text_string(&list));
}

static bool try_policy(Planner *p, PtoSpace space, Policy policy) {
  const Space *memory = &p->target->spaces[space];
  Items items = items_for(p, space, policy);
  if (policy.spread ? !pack_spread(p->arena, items, space_usable(memory), memory->alignment)
                    : !pack_tightly(p->arena, items, space_usable(memory)))
    return false;
  FOR_EACH(tenant, p->tenants[space])
    if (!tenant->item.fixed) tenant->item.address = items.at[tenant->packed].address;
  return true;
}

static bool arrange(Planner *p, PtoSpace space) {
  bool movable = false, loops = false;
  FOR_EACH(tenant, p->tenants[space]) {
    movable |= !tenant->item.fixed;
    loops |= should_rotate(tenant, policies[0]);
  }
  if (!movable) return true;
  // Flags that were written by hand know nothing of the bytes that the planner shares.
  bool by_hand = p->flow->has_flags && p->target->event_ids;
  if ((!p->reuse || by_hand) && try_policy(p, space, apart)) return true;
  for (const Policy *policy = policies; p->reuse && policy < policies + COUNT(policies); policy++) {
    if (policy->spread && !p->target->event_ids) continue;
    if (policy->rotate && (!p->rotate || !loops || by_hand)) continue;
    if (!try_policy(p, space, *policy)) continue;
    if (by_hand)
      br_warning(
          op_loc(p->flow->func),
          arena_printf(p->arena,
                       "the tiles fit in %s only by sharing bytes, which flags "
                       "written by hand may not order; give them addresses, or leave the flags out",
                       space_name(space)));
    return true;
  }
  return false;
}

// Constants go before `anchor`, at the start of the function, and `made` remembers them.
static Value address_constant(Builder *b, Map *made, Op anchor, int64_t address) {
  const void *key = attr_int(b, address).ptr;
  Value value = {map_get(made, key)};
  if (value.ptr) return value;
  build_before(b, anchor);
  b->loc = loc_named(op_loc(op_parent(anchor)), NULL);
  value = build_int(b, mlirIntegerTypeGet(b->context, 64), address);
  map_put(b->arena, made, key, value.ptr);
  return value;
}

static void assign_addresses(Planner *p, Builder *b) {
  Op anchor = block_first(p->flow->body->block);
  Map constants = {0}, turns = {0};
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++) {
    int64_t *top = &p->footprint->top[space];
    FOR_EACH(tenant, p->tenants[space]) {
      if (tenant->is_margin) continue;
      const Item *item = &tenant->item;
      *top = MAX(*top, item->address + item->bytes * MAX(tenant->slots, 1));
      if (item->fixed) continue;
      if (!tenant->tile) {
        set_reserved_base(b, tenant->op, item->address);
        continue;
      }
      Value address = address_constant(b, &constants, anchor, item->address);
      if (tenant->slots > 1) {
        Value stride = address_constant(b, &constants, anchor, item->bytes);
        Value turn =
            loop_turn(b, &turns, tenant->tile->loop->op, tenant->slots, value_type(address));
        build_before(b, tenant->op);
        b->loc = loc_named(b->loc, NULL);
        address = build_binary(b, ARITH_ADDI, address, build_binary(b, ARITH_MULI, turn, stride));
      }
      set_tile_address(b, tenant->op, address);
    }
  }
}

static void gather_tenants(Planner *p, const Flow *flow) {
  p->flow = flow;
  memset(p->tenants, 0, sizeof p->tenants);
  Request request;
  FOR_NESTED(op, flow->func)
    if (read_request(flow, op, &request)) add_request(p, op, &request);
  FOR_EACH(step, flow->steps) add_call(p, *step);
  add_hidden_scratch(p);
  add_overreach(p);
  add_tiles(p);
  pair_scales(p);
}

bool memory_suffices(const Flow *flow, const Target *target) {
  Planner p = {.arena = flow->arena, .target = target, .reuse = true};
  Request request;
  FOR_NESTED(op, flow->func)
    if (read_request(flow, op, &request) && !target->spaces[request.space].capacity) return false;
  gather_tenants(&p, flow);
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
    if (!arrange(&p, space)) return false;
  return true;
}

// An alloc_tile is one buffer however often it runs, and a function's are free when it returns.
static bool check_escapes(const Planner *p) {
  bool plans = false;
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
    FOR_EACH(tenant, p->tenants[space]) {
      plans |= tenant->tile != NULL;
      if (tenant->tile && tenant->tile->stale_read)
        br_warning(op_loc(tenant->tile->stale_read->op),
                   "this reads a tile from the previous iteration, which this iteration has "
                   "already written: "
                   "an alloc_tile in a loop is the same buffer every time");
    }
  FOR_EACH(step, p->flow->steps)
    for (int i = 0; plans && is_func_call((*step)->op) && i < op_result_count((*step)->op); i++)
      if (value_is_tile_buf(op_result((*step)->op, i)))
        return op_error(
            (*step)->op,
            "gives a tile, whose life the planner cannot follow; pass the tile as an argument");
  return true;
}

static bool plan_function(Planner *p, Builder *b, const Function *function) {
  const Flow *flow = flow_analyse(p->arena, function, p->target);
  if (!flow) return false;
  Request request;
  FOR_NESTED(op, flow->func)
    if (read_request(flow, op, &request) && !check_request(p->target, op, &request)) return false;
  gather_tenants(p, flow);
  if (!check_escapes(p)) return false;
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
    if (!arrange(p, space)) return report_overflow(p, space);
  follow_matrices(p, PTO_LEFT_SCALES), follow_matrices(p, PTO_RIGHT_SCALES);
  p->footprint = ARENA_NEW(p->arena, Footprint, 1);
  assign_addresses(p, b);
  map_put(p->arena, &p->footprints, function, p->footprint);
  return true;
}

// An option that is true unless it says otherwise.
static bool read_switch(const Pass *pass, int index, const char *name, bool *out) {
  const char *text = pass->options[index];
  *out = strcmp(text, "false") != 0;
  return !*out || !*text || strcmp(text, "true") == 0 ||
         loc_error(op_loc(pass->module), "%s is true or false, not '%s'", name, text);
}

bool plan_memory(Pass *pass) {
  Planner p = {.arena = pass->builder->arena, .target = pass->target};
  if (!read_switch(pass, 0, "reuse", &p.reuse) || !read_switch(pass, 1, "double-buffer", &p.rotate))
    return false;
  p.graph = calls_analyse(p.arena, pass->module);
  FOR_EACH(function, p.graph.functions)
    if (!plan_function(&p, pass->builder, *function)) return false;
  return true;
}
