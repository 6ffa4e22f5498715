// Gives every tile an address, and checks those that were given. docs/planning.md has the policy.
#include "analysis/liveness.h"
#include "ir/names.h"
#include "passes/isa/packing.h"
#include "passes/passes.h"
#include "pto/attrs.h"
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
} Tenant;

typedef struct {
  Builder *b;
  const Target *target;
  bool reuse;
  Map footprints; // by function

  // Of the function in hand.
  const Flow *flow;
  Footprint *footprint;
  struct {
    Tenant *at;
    size_t len, cap;
  } tenants[PTO_SPACE_COUNT];
  Tenant **tenant_of; // by a lifetime's id
  Map addresses;      // the constants made so far
} Planner;

typedef enum { REUSE_NONE, REUSE_DEAD, REUSE_WITHIN_PIPE, REUSE_IN_PLACE } Reuse;

static void add_fixed(Planner *p, PtoSpace space, Op op, Range bytes, int first, int last) {
  int64_t alignment = p->target->spaces[space].alignment, start = bytes.min / alignment * alignment;
  Item item = {round_up(bytes.max + 1, alignment) - start, first, last, 0, true, start};
  VEC_PUSH(p->b->arena, &p->tenants[space], (Tenant){.op = op, .item = item});
}

static bool check_address(const Planner *p, Op op, PtoSpace space, Linear address, int64_t bytes) {
  const Space *memory = &p->target->spaces[space];
  if (!linear_is_constant(&address)) return true;
  if (address.constant < 0 || address.constant > memory->capacity - bytes)
    return op_error(
        op, "puts %" PRId64 " bytes at address %" PRId64 ", but %s has %" PRId64 " bytes on %s",
        bytes, address.constant, space_name(space), memory->capacity, p->target->name);
  return address.constant % memory->alignment == 0 ||
         op_error(op, "has the address %" PRId64 ", but %s needs a multiple of %" PRId64,
                  address.constant, space_name(space), memory->alignment);
}

// A FIFO's slots are in use for as long as the other core runs.
static bool add_reserved(Planner *p, Op op, PtoSpace space) {
  int64_t bytes = round_up(op_int_attr(op, "size", 0), p->target->spaces[space].alignment);
  Item item = {
      bytes, 0, (int)p->flow->steps.len, 0, op_has_attr(op, "base"), op_int_attr(op, "base", 0)};
  VEC_PUSH(p->b->arena, &p->tenants[space], (Tenant){.op = op, .item = item});
  return !item.fixed || check_address(p, op, space, (Linear){.constant = item.address}, bytes);
}

// Tiles with addresses may stand for one another, so their bytes are theirs throughout.
static bool add_given(Planner *p, Op op) {
  TileAlloc alloc;
  bool is_tile = isa_tile_alloc(op, &alloc);
  if (!is_tile && !op_is(op, "pto.reserve_buffer")) return true;
  PtoSpace space =
      is_tile ? alloc.tile.space : (PtoSpace)enum_read(op_attr(op, "location"), ENUM_SPACE);
  int64_t capacity = p->target->spaces[space].capacity;
  if (!capacity)
    return op_error(op, "is in %s, which %s does not have", space_name(space), p->target->name);
  if (!is_tile) return add_reserved(p, op, space);
  if (!alloc.addr.ptr) return true;
  const Place *place = place_of(p->flow->places, op_result(op, 0));
  if (!check_address(p, op, space, place->offset, alloc.bytes)) return false;
  Range bytes = {MAX(place->hull.min, 0), MIN(place->hull.max, capacity - 1)};
  if (bytes.min <= bytes.max) add_fixed(p, space, op, bytes, 0, (int)p->flow->steps.len);
  return true;
}

static void add_call(Planner *p, const Step *step) {
  Op callee = flow_callee(step->op);
  const Footprint *footprint = callee.ptr ? map_get(&p->footprints, callee.ptr) : NULL;
  for (PtoSpace space = 0; footprint && space < PTO_SPACE_COUNT; space++)
    if (footprint->top[space])
      add_fixed(p, space, step->op, (Range){0, footprint->top[space] - 1}, step->index,
                step->index);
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

static void add_tiles(Planner *p) {
  Liveness liveness = liveness_analyse(p->flow);
  FOR_EACH(each, liveness.tiles) {
    const Lifetime *tile = *each;
    int64_t bytes = round_up(tile->bytes, p->target->spaces[tile->space].alignment);
    Item item = {bytes, tile->first, tile->last, group_of(tile), false, 0};
    // A tile that nothing uses still has to fit, but only by itself.
    if (tile->first > tile->last) item.first = item.last = (int)p->flow->steps.len + 1 + tile->id;
    VEC_PUSH(p->b->arena, &p->tenants[tile->space], (Tenant){tile->alloc, item, tile, 0});
  }
  p->tenant_of = ARENA_NEW(p->b->arena, Tenant *, liveness.tiles.len);
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++) {
    Tenant *tenants = p->tenants[space].at;
    if (!tenants) continue;
    FOR_EACH(tenant, p->tenants[space]) tenant->packed = (size_t)(tenant - tenants);
    qsort(tenants, p->tenants[space].len, sizeof *tenants, by_tenancy);
    FOR_EACH(tenant, p->tenants[space])
      if (tenant->tile) p->tenant_of[tenant->tile->id] = tenant;
  }
}

static int by_address(const void *x, const void *y) {
  const Item *a = x, *b = y;
  return (a->address > b->address) - (a->address < b->address);
}

// The bytes that are fixed throughout, each counted once.
static Items given_items(const Planner *p, PtoSpace space) {
  Items given = {0}, merged = {0};
  FOR_EACH(tenant, p->tenants[space])
    if (tenant->item.fixed && !op_is(tenant->op, "func.call"))
      VEC_PUSH(p->b->arena, &given, tenant->item);
  if (given.len) qsort(given.at, given.len, sizeof *given.at, by_address);
  FOR_EACH(item, given) {
    Item *last = merged.len ? &merged.at[merged.len - 1] : NULL;
    if (!last || item->address > last->address + last->bytes) VEC_PUSH(p->b->arena, &merged, *item);
    else last->bytes = MAX(last->bytes, item->address + item->bytes - last->address);
  }
  return merged;
}

static Items items_for(Planner *p, PtoSpace space, Reuse reuse) {
  Items items = given_items(p, space);
  FOR_EACH(tenant, p->tenants[space]) {
    if (tenant->item.fixed && !op_is(tenant->op, "func.call")) continue;
    const Lifetime *tile = tenant->tile, *dead = tile ? tile->in_place_of : NULL;
    if (dead && (reuse == REUSE_IN_PLACE ||
                 (reuse == REUSE_WITHIN_PIPE && has_one_pipe(tile) && has_one_pipe(dead)))) {
      tenant->packed = p->tenant_of[dead->id]->packed;
      items.at[tenant->packed].last = tenant->item.last;
      continue;
    }
    Item item = tenant->item;
    if (reuse == REUSE_NONE && tile && tile->first <= tile->last)
      item.first = 0, item.last = (int)p->flow->steps.len;
    tenant->packed = items.len;
    VEC_PUSH(p->b->arena, &items, item);
  }
  return items;
}

static void describe_tenant(Text *text, const Tenant *tenant) {
  const char *name = loc_name(op_loc(tenant->op));
  const char *position = loc_position(text->arena, op_loc(tenant->op));
  if (op_is(tenant->op, "func.call"))
    name = arena_printf(text->arena, "the tiles of %s", op_string_attr(tenant->op, "callee"));
  else if (op_is(tenant->op, "pto.reserve_buffer")) name = op_string_attr(tenant->op, "name");
  text_printf(text, "\n  %s: %" PRId64 " bytes", name ? name : "a tile", tenant->item.bytes);
  if (tenant->item.fixed) text_printf(text, " from address %" PRId64, tenant->item.address);
  if (position) text_printf(text, ", at %s", position);
}

static bool report_overflow(Planner *p, PtoSpace space, Reuse reuse) {
  enum { MOST_LISTED = 64 };
  Items items = items_for(p, space, reuse);
  int time = 0, listed = 0, steps = (int)p->flow->steps.len;
  int64_t peak = pack_peak(p->b->arena, items, &time);
  int64_t usable = space_usable(&p->target->spaces[space]);
  Text list = {.arena = p->b->arena};
  Op where = p->flow->func;
  FOR_EACH(tenant, p->tenants[space]) {
    const Item *item = &tenant->item;
    bool live = item->first <= time && time <= item->last;
    if (reuse == REUSE_NONE && time < steps) live = item->first <= steps;
    if (!live) continue;
    // Tiles that work in place count once.
    if (tenant->tile && tenant->tile->in_place_of && item->first == time && p->reuse) continue;
    if (listed++ < MOST_LISTED) describe_tenant(&list, tenant);
    where = tenant->op;
  }
  if (listed > MOST_LISTED) text_printf(&list, "\n  and %d more", listed - MOST_LISTED);
  if (reuse != REUSE_NONE && time < steps) where = p->flow->steps.at[time]->op;
  return loc_error(
      op_loc(where), "%s take %" PRId64 " bytes of %s, which has %" PRId64 " on %s%s:%s",
      reuse == REUSE_NONE ? "without reuse, the tiles" : "the tiles that are live here", peak,
      space_name(space), usable, p->target->name,
      peak <= usable ? ", but in no arrangement that the planner could find" : "",
      text_string(&list));
}

static Value address_constant(Planner *p, int64_t address) {
  const void *key = attr_int(p->b, address).ptr;
  Value value = {map_get(&p->addresses, key)};
  if (value.ptr) return value;
  value = build_int(p->b, mlirIntegerTypeGet(p->b->context, 64), address);
  map_put(p->b->arena, &p->addresses, key, value.ptr);
  return value;
}

static bool try_packing(Planner *p, PtoSpace space, Reuse reuse, bool spread) {
  const Space *memory = &p->target->spaces[space];
  Items items = items_for(p, space, reuse);
  if (spread ? !pack_spread(p->b->arena, items, space_usable(memory), memory->alignment)
             : !pack_tightly(p->b->arena, items, space_usable(memory)))
    return false;
  FOR_EACH(tenant, p->tenants[space])
    if (!tenant->item.fixed) tenant->item.address = items.at[tenant->packed].address;
  return true;
}

static bool plan_space(Planner *p, PtoSpace space) {
  bool movable = false;
  FOR_EACH(tenant, p->tenants[space]) movable |= !tenant->item.fixed;
  if (!movable) return true;
  if (!p->reuse)
    return try_packing(p, space, REUSE_NONE, false) || report_overflow(p, space, REUSE_NONE);
  // Where pipes run side by side, shared bytes make them wait for one another.
  if (p->target->event_ids)
    for (Reuse reuse = REUSE_DEAD; reuse <= REUSE_IN_PLACE; reuse++)
      if (try_packing(p, space, reuse, true)) return true;
  return try_packing(p, space, REUSE_IN_PLACE, false) || try_packing(p, space, REUSE_DEAD, false) ||
         report_overflow(p, space, REUSE_IN_PLACE);
}

static void assign_addresses(Planner *p) {
  Op anchor = block_first(p->flow->body->block);
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++) {
    int64_t *top = &p->footprint->top[space];
    FOR_EACH(tenant, p->tenants[space]) {
      *top = MAX(*top, tenant->item.address + tenant->item.bytes);
      if (tenant->item.fixed) continue;
      if (!tenant->tile) {
        Type i32 = mlirIntegerTypeGet(p->b->context, 32);
        op_set_attr(tenant->op, "base", mlirIntegerAttrGet(i32, tenant->item.address));
        continue;
      }
      build_before(p->b, anchor);
      p->b->loc = loc_named(op_loc(p->flow->func), NULL);
      set_tile_address(p->b, tenant->op, address_constant(p, tenant->item.address));
    }
  }
}

static bool plan_function(Planner *p, Op func) {
  p->flow = flow_analyse(p->b->arena, func, p->target);
  if (!p->flow) return false;
  p->footprint = ARENA_NEW(p->b->arena, Footprint, 1);
  p->addresses = (Map){0};
  memset(p->tenants, 0, sizeof p->tenants);
  FOR_NESTED(op, func)
    if (!add_given(p, op)) return false;
  FOR_EACH(step, p->flow->steps) add_call(p, *step);
  add_tiles(p);
  for (PtoSpace space = 0; space < PTO_SPACE_COUNT; space++)
    if (!plan_space(p, space)) return false;
  assign_addresses(p);
  map_put(p->b->arena, &p->footprints, func.ptr, p->footprint);
  return true;
}

bool plan_memory(Pass *pass) {
  const char *reuse = pass->options[0];
  if (*reuse && strcmp(reuse, "true") != 0 && strcmp(reuse, "false") != 0)
    return loc_error(op_loc(pass->module), "reuse is true or false, not '%s'", reuse);
  Planner planner = {.b = pass->builder, .target = pass->target, .reuse = *reuse != 'f'};
  OpVec functions = flow_functions(pass->builder->arena, pass->module);
  FOR_EACH(func, functions)
    if (!plan_function(&planner, *func)) return false;
  return true;
}
