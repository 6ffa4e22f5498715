#include "analysis/liveness.h"
#include <limits.h>

// What is gathered about a tile, or about a choice among tiles.
typedef struct {
  Lifetime life;
  const Step *first_touch, *last_touch, *first_write;
  int depth;    // its contents must outlast the iterations of every loop that is deeper than this
  bool exposed; // seen through a view or a choice, so that no one write is known to replace it
  bool chosen;  // or kept in a handle: it is used by steps that do not name it
  bool wanted;  // after its last step: by the next iteration of a loop, or by a tile in its place
} Usage;

static void touch(Usage *usage, const Step *step) {
  if (!step) return;
  if (!usage->first_touch || step->index < usage->first_touch->index) usage->first_touch = step;
  if (!usage->last_touch || step->index > usage->last_touch->index) usage->last_touch = step;
}

// The outermost loop around a step whose body is deeper than `depth`, or else the step itself.
static const Step *outermost_loop(const Step *step, int depth) {
  for (const Body *body = step->parent; body->depth > depth && body->owner;
       body = body->owner->parent)
    if (step_repeats(body->owner)) step = body->owner;
  return step;
}

static bool is_on(const Access *access, const Usage *usage) {
  const Storage *storage = access->place->storage;
  return storage && storage->value.ptr && SAME(value_def(storage->value), usage->life.alloc);
}

// Whether the tile's first step replaces its contents, and comes before the rest on every path.
static bool starts_afresh(const Usage *usage) {
  const Step *step = usage->first_touch;
  if (usage->exposed || step->kind != STEP_INSTR) return false;
  FOR_EACH(access, step->accesses)
    if (is_on(access, usage) && !(access->kind & ACCESS_SCRATCH) &&
        !isa_overwrites(step->op, access->operand))
      return false;
  return usage->last_touch->index <= step->parent->steps.at[step->parent->steps.len - 1]->last;
}

static void close_lifetime(Usage *usage) {
  if (!usage->first_touch) return;
  int depth = starts_afresh(usage) ? usage->first_touch->parent->depth : usage->depth;
  const Step *end = outermost_loop(usage->last_touch, depth);
  usage->life.first = outermost_loop(usage->first_touch, depth)->index;
  usage->life.last = end->last;
  usage->life.writer = usage->first_touch->pipe;
  usage->wanted = end != usage->last_touch;
  if (usage->chosen) return;
  const Step *loop = usage->first_touch;
  while (loop && !(step_repeats(loop) && loop->bodies.at[0]->depth <= usage->depth))
    loop = loop->parent->owner;
  if (loop && is_scf_for(loop->op)) usage->life.loop = loop;
}

// A loop's argument that was made inside the loop is the very buffer that this iteration makes
// again.
static void find_stale_reads(const Step *step, const Access *access, Usage *usages) {
  Value value = op_operand(step->op, access->operand);
  for (TileView view; value_def(value).ptr && isa_tile_view(value_def(value), &view);)
    value = view.source;
  if (value_def(value).ptr || !(access->kind & ACCESS_READ)) return;
  FOR_EACH(option, place_choice(access->place)->options) {
    Usage *usage = &usages[(*option)->storage->id];
    if (!usage->life.alloc.ptr || !usage->first_write || usage->life.stale_read) continue;
    if (usage->first_write->index < step->index &&
        op_contains(value_owner(value), usage->life.alloc))
      usage->life.stale_read = step;
  }
}

static bool may_replace(const Step *step, const Access *written, const Usage *born,
                        const Usage *dead) {
  if (!dead->life.alloc.ptr || dead->chosen || dead->wanted) return false;
  if (dead->life.last != step->index || dead->life.first == step->index) return false;
  if (dead->life.space != born->life.space || dead->life.bytes != born->life.bytes) return false;
  FOR_EACH(access, step->accesses) {
    if (access != written && is_on(access, born)) return false;
    if (is_on(access, dead) &&
        (access->kind != ACCESS_READ || access->place->bytes != dead->life.bytes ||
         access->place->is_loose || !isa_may_alias(step->op, written->operand, access->operand)))
      return false;
  }
  return true;
}

static void find_in_place(const Step *step, Usage *usages) {
  FOR_EACH(written, step->accesses) {
    const Place *place = written->place;
    if (written->kind != ACCESS_WRITE || !place->storage || place->is_view) continue;
    Usage *born = &usages[place->storage->id];
    if (!born->life.alloc.ptr || born->chosen || born->life.first != step->index) continue;
    FOR_EACH(read, step->accesses) {
      if (!read->place->storage) continue;
      Usage *dead = &usages[read->place->storage->id];
      if (!may_replace(step, written, born, dead)) continue;
      born->life.in_place_of = &dead->life;
      dead->wanted = true;
      break;
    }
  }
}

// An op that gives a handle, such as a session of the copy engine, may keep its tiles in it.
static bool gives_handle(Op op) {
  if (!op_result_count(op)) return false;
  Type type = value_type(op_result(op, 0));
  return !mlirTypeIsAInteger(type) && !mlirTypeIsAIndex(type) && !type_is_float(type) &&
         !mlirTypeIsAVector(type);
}

static void gather_touches(const Flow *flow, Usage *usages) {
  Usage *choices = ARENA_NEW(flow->arena, Usage, flow->places->choices.len);
  FOR_EACH(step, flow->steps) {
    FOR_EACH(access, (*step)->accesses) {
      const Choice *choice = place_choice(access->place);
      Usage *usage = choice ? &choices[choice->id] : &usages[access->place->storage->id];
      touch(usage, *step);
      if (!usage->first_write && access_writes(access->kind)) usage->first_write = *step;
      if (choice) find_stale_reads(*step, access, usages);
      usage->exposed |= access->place->is_view || !access->kind;
      if (gives_handle((*step)->op)) {
        touch(usage, flow->steps.at[flow->steps.len - 1]);
        usage->exposed = usage->chosen = true;
        usage->depth = 0;
      }
      if ((*step)->pipe != PIPE_NONE) usage->life.pipes |= 1U << (*step)->pipe;
    }
  }
  // A use of a choice is a use of each tile that it may be.
  FOR_EACH(choice, flow->places->choices) {
    const Usage *uses = &choices[(*choice)->id];
    FOR_EACH(option, (*choice)->options) {
      Usage *usage = &usages[(*option)->storage->id];
      touch(usage, uses->first_touch);
      touch(usage, uses->last_touch);
      usage->life.pipes |= uses->life.pipes;
      usage->depth = MIN(usage->depth, (*choice)->depth);
      usage->exposed = usage->chosen = true;
    }
  }
}

Liveness liveness_analyse(const Flow *flow) {
  size_t count = flow->places->storages.len;
  Liveness liveness = {.by_storage = ARENA_NEW(flow->arena, Lifetime *, count)};
  Usage *usages = ARENA_NEW(flow->arena, Usage, count);
  for (size_t id = 0; id < count; id++) {
    Value value = flow->places->storages.at[id]->value;
    Op def = value.ptr ? value_def(value) : (Op){0};
    TileAlloc alloc;
    if (!def.ptr || !isa_tile_alloc(def, &alloc)) continue;
    usages[id].life = (Lifetime){.alloc = def,
                                 .id = (int)liveness.tiles.len,
                                 .space = alloc.tile.space,
                                 .bytes = alloc.bytes + isa_spill(value),
                                 .first = INT_MAX,
                                 .last = -1};
    usages[id].depth = region_depth(def);
    liveness.by_storage[id] = &usages[id].life;
    VEC_PUSH(flow->arena, &liveness.tiles, &usages[id].life);
  }
  gather_touches(flow, usages);
  for (size_t id = 0; id < count; id++)
    if (usages[id].life.alloc.ptr) close_lifetime(&usages[id]);
  FOR_EACH(step, flow->steps)
    if ((*step)->kind == STEP_INSTR) find_in_place(*step, usages);
  return liveness;
}
