#include "passes/loops/estimate.h"
#include "common/rows.h"
#include "index/linear.h"
#include "passes/tile/iterations.h"
#include "ptoc/timing.h"
#include "tile/tile.h"
#include <math.h>

enum { UNKNOWN_ITERATIONS = 16, UNBOUNDED_FROM = 1 << 24 };

typedef struct {
  Linears linears;
  const Target *target;
  const PtoTiming *timing;
} Estimator;

static double iterations_of(Estimator *e, Op loop) {
  int64_t most = loop_iterations(&e->linears, loop).max;
  return most < UNBOUNDED_FROM / 16 ? (double)most : UNKNOWN_ITERATIONS;
}

static PtoWork work_of(Op op, Value tile) {
  TileType type = tile_of(tile);
  PtoWork work = {PTO_COST_ADD, .lines = type.dims[ROWS], .sources = 2,
                  .line_bytes = type.dims[COLS] * element_bytes(type.elem)};
  if (is_tile_load(op)) work.cost = PTO_COST_LOAD, work.from = PTO_GLOBAL, work.to = type.space;
  if (is_tile_store(op)) work.cost = PTO_COST_STORE, work.from = type.space, work.to = PTO_GLOBAL;
  if (math_is(op, MATH_REDUCE)) work.cost = PTO_COST_REDUCE;
  if (!is_tile_matmul(op)) return work;
  work.cost = PTO_COST_MATMUL, work.is_f32 = type_is(type.elem, PTO_F32);
  work.columns = tile_of(tile_matmul_rhs(op)).dims[COLS];
  return work;
}

// Loads, stores and arithmetic overlap.
static double point_cycles(Estimator *e, Op grid) {
  double loads = 0, stores = 0, arithmetic = 0;
  FOR_NESTED(op, grid) {
    Value tile = is_tile_matmul(op)    ? tile_matmul_lhs(op)
                 : is_tile_store(op)   ? tile_store_source(op)
                 : op_result_count(op) ? op_result(op, 0)
                                       : (Value){0};
    if (math_is(op, MATH_REDUCE)) tile = tile_reduce_source(op);
    if (!tile.ptr || !is_tile(tile) || op_region_count(op) ||
        (tile_of(tile).space != PTO_VEC && !is_tile_matmul(op) && !tile_access(op, &(Access){0})))
      continue;
    PtoWork work = work_of(op, tile);
    PtoCycles cycles = pto_work_cycles(e->timing, &work);
    double time = cycles.busy + cycles.latency;
    for (Op loop = op_parent(op); !SAME(loop, grid); loop = op_parent(loop))
      if (is_scf_for(loop)) time *= iterations_of(e, loop);
    *(is_tile_load(op) ? &loads : is_tile_store(op) ? &stores : &arithmetic) += time;
  }
  return fmax(fmax(loads, stores), arithmetic);
}

double task_cycles(const Target *target) {
  const PtoTiming *t = pto_timing(target->chip);
  return (t->dispatch_us + t->start_us + t->resolve_us) * t->clock_ghz * 1000;
}

static Estimate estimate_grid(Estimator *e, Op grid) {
  double points = 1, each = point_cycles(e, grid);
  for (int axis = 0; axis < grid_rank(grid); axis++) {
    int64_t bound = range_of(&e->linears, grid_extent(grid, axis)).max;
    points *= (double)ceil_div(MAX(MIN(bound, UINT32_MAX), 1), grid_step(grid, axis));
  }
  bool cube = has_matmul(grid);
  double cores = chip_of(e->target)->clusters * (cube ? 1 : 2);
  Estimate estimate = {
      .throughput = fmax(e->timing->submit_us * e->timing->clock_ghz * 1000, points * each / cores),
      .latency = task_cycles(e->target) + ceil(points / cores) * each};
  estimate.work[cube ? SIDE_CUBE : SIDE_VECTOR] = points * each;
  return estimate;
}

// The sides overlap, though not wholly, and two cores share the vector work of a mixed task.
double fused_cycles(Estimate estimate) {
  double cube = estimate.work[SIDE_CUBE], vector = estimate.work[SIDE_VECTOR] / (cube ? 2 : 1);
  return fmax(cube, vector) + fmin(cube, vector) / 4;
}

int blocks_at_once(const Target *target, Estimate estimate) {
  return chip_of(target)->clusters * (estimate.work[SIDE_CUBE] ? 1 : 2);
}

static Estimate estimate_region(Estimator *e, Op owner);

// An inner loop with independent iterations may itself become a task.
static Estimate estimate_loop(Estimator *e, Op loop) {
  Estimate one = estimate_region(e, loop);
  double count = iterations_of(e, loop);
  Estimate all = {{one.work[0] * count, one.work[1] * count},
                  one.throughput * count,
                  fmin(one.latency, fmax(fused_cycles(one), one.throughput)) * count};
  if (!iterations_are_independent(e->linears.arena, loop)) return all;
  double fused =
      task_cycles(e->target) + ceil(count / blocks_at_once(e->target, one)) * fused_cycles(one);
  all.throughput = fmin(all.throughput, fused);
  all.latency = fmin(fmax(all.throughput, one.latency), fused);
  return all;
}

static Estimate estimate_region(Estimator *e, Op owner) {
  Estimate sum = {0};
  for (int region = 0; region < op_region_count(owner); region++)
    FOR_OPS(op, op_body(owner, region)) {
      Estimate own = is_grid(op)      ? estimate_grid(e, op)
                     : is_scf_for(op) ? estimate_loop(e, op)
                                      : estimate_region(e, op);
      sum = (Estimate){{sum.work[0] + own.work[0], sum.work[1] + own.work[1]},
                       sum.throughput + own.throughput,
                       sum.latency + own.latency};
    }
  return sum;
}

Estimate estimate_iteration(Arena *arena, const Target *target, Op loop) {
  return estimate_region(&(Estimator){{.arena = arena}, target, pto_timing(target->chip)}, loop);
}
