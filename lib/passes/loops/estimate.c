#include "passes/loops/estimate.h"
#include "common/rows.h"
#include "index/linear.h"
#include "passes/tile/iterations.h"
#include "passes/tile/residence.h"
#include "ptoc/timing.h"
#include "tile/tile.h"
#include <math.h>

enum { UNKNOWN_ITERATIONS = 16, UNKNOWN_ROWS = 1024, UNBOUNDED_FROM = 1 << 24 };
enum { SCALAR_SLOWNESS = 320 }; // of the scalar unit's counting, beside a vector instruction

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
  if (is_tile_div(op)) work.cost = PTO_COST_DIV;
  if (is_tile_lookup(op) || is_tile_transpose(op)) work.cost = PTO_COST_SHUFFLE;
  if (is_tile_iota(op)) work.line_bytes *= SCALAR_SLOWNESS;
  if (is_tile_sort(op)) { // each merge is of four runs, of records twice as wide as a key
    work.cost = PTO_COST_SORT;
    for (int64_t run = SORT_NARROWEST; run < type.dims[COLS]; run *= 4) work.lines += 2;
  }
  if (!is_tile_matmul(op)) return work;
  work.cost = PTO_COST_MATMUL, work.is_f32 = type_is(type.elem, PTO_F32);
  work.columns = tile_of(tile_matmul_rhs(op)).dims[COLS];
  return work;
}

enum { LOADS, STORES, ARITHMETIC, KINDS };

static double cycles_of(const Estimator *e, PtoWork work) {
  PtoCycles cycles = pto_work_cycles(e->timing, &work);
  return cycles.busy + cycles.latency;
}

// A ring on the chip is reached by moves, if by anything.
static void add_work(const Estimator *e, Op op, PtoWork work, double times, double *cycles) {
  Residence ring;
  if (!read_residence(op, &ring)) {
    cycles[is_tile_load(op)    ? LOADS
           : is_tile_store(op) ? STORES
                               : ARITHMETIC] += times * cycles_of(e, work);
    return;
  }
  bool is_sent = is_tile_store(op) && work.from != ring.space, drains = work.from == PTO_ACC;
  work = (PtoWork){PTO_COST_MOVE, drains ? PTO_ACC : PTO_VEC, PTO_VEC, 1,
                   .line_bytes = work.lines * work.line_bytes};
  if (!ring.in_place && !drains) cycles[ARITHMETIC] += times * cycles_of(e, work);
  work.to = (int)ring.space;
  if (is_sent) cycles[STORES] += times * cycles_of(e, work);
}

// Adds those of so many points, by kind.
static void add_points(Estimator *e, Op grid, double points, double *cycles) {
  FOR_NESTED(op, grid) {
    Value tile = is_tile_matmul(op)    ? tile_matmul_lhs(op)
                 : is_tile_store(op)   ? tile_store_source(op)
                 : op_result_count(op) ? op_result(op, 0)
                                       : (Value){0};
    if (math_is(op, MATH_REDUCE)) tile = tile_reduce_source(op);
    if (!tile.ptr || !is_tile(tile) || op_region_count(op) ||
        (tile_of(tile).space != PTO_VEC && !is_tile_matmul(op) && !tile_access(op, &(Access){0})))
      continue;
    double times = points;
    for (Op loop = op_parent(op); !SAME(loop, grid); loop = op_parent(loop))
      if (is_scf_for(loop)) times *= iterations_of(e, loop);
    add_work(e, op, work_of(op, tile), times, cycles);
  }
}

// The kinds overlap.
static double point_cycles(Estimator *e, Op grid) {
  double cycles[KINDS] = {0};
  add_points(e, grid, 1, cycles);
  return fmax(fmax(cycles[LOADS], cycles[STORES]), cycles[ARITHMETIC]);
}

double task_cycles(const Target *target) {
  const PtoTiming *t = pto_timing(target->chip);
  return (t->dispatch_us + t->start_us + t->resolve_us) * t->clock_ghz * 1000;
}

static int64_t bound_of(Estimator *e, Op grid, int axis) {
  return MAX(MIN(range_of(&e->linears, grid_extent(grid, axis)).max, UINT32_MAX), 1);
}

static double points_from(Estimator *e, Op grid, int first_axis) {
  double points = 1;
  for (int axis = first_axis; axis < grid_rank(grid); axis++)
    points *= (double)ceil_div(bound_of(e, grid, axis), grid_step(grid, axis));
  return points;
}

static Estimate estimate_grid(Estimator *e, Op grid) {
  double points = points_from(e, grid, 0), each = point_cycles(e, grid);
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

// The busiest pipe, and a part of the others, which do not wholly overlap it.
double pipeline_cycles(Arena *arena, const Target *target, Op loop) {
  Estimator e = {{.arena = arena}, target, pto_timing(target->chip)};
  double cycles[2][KINDS] = {0}, vectors = has_matmul(loop) ? 2 : 1, most = 0, all = 0;
  FOR_NESTED(op, loop) {
    if (!is_grid(op)) continue;
    double points = points_from(&e, op, 0) / (has_matmul(op) ? 1 : vectors);
    for (Op outer = op_parent(op); !SAME(outer, loop); outer = op_parent(outer))
      if (is_scf_for(outer)) points *= iterations_of(&e, outer);
    add_points(&e, op, points, cycles[has_matmul(op)]);
  }
  for (int side = 0; side < 2; side++)
    for (int kind = 0; kind < KINDS; kind++)
      most = fmax(most, cycles[side][kind]), all += cycles[side][kind];
  return most + (all - most) / 8;
}

static int64_t likely_rows(Estimator *e, Op grid) {
  int64_t bound = bound_of(e, grid, 0);
  return bound < UNBOUNDED_FROM ? bound : UNKNOWN_ROWS;
}

static double points_in(Estimator *e, Op grid, int64_t rows) {
  return (double)ceil_div(rows, grid_step(grid, 0)) * points_from(e, grid, 1);
}

static double start_cycles(const Estimator *e, double blocks) {
  return task_cycles(e->target) + blocks * e->timing->dispatch_us * e->timing->clock_ghz * 1000;
}

// The first load and the last store overlap nothing.
static double run_cycles(Estimator *e, Op grid, double points) {
  return points * point_cycles(e, grid) + 2 * e->timing->hit_latency;
}

double grid_cycles(Arena *arena, const Target *target, Op grid) {
  Estimator e = {{.arena = arena}, target, pto_timing(target->chip)};
  double points = grid_rank(grid) ? points_in(&e, grid, likely_rows(&e, grid)) : 1;
  double blocks = fmin(points, 2.0 * chip_of(target)->clusters);
  return start_cycles(&e, blocks) + run_cycles(&e, grid, ceil(points / blocks));
}

double stages_cycles(Arena *arena, const Target *target, const Op *grids, size_t count,
                     int64_t unit) {
  Estimator e = {{.arena = arena}, target, pto_timing(target->chip)};
  int64_t units = unit ? ceil_div(likely_rows(&e, grids[0]), unit) : 1;
  int64_t blocks = MIN(units, 2L * chip_of(target)->clusters);
  double cycles = start_cycles(&e, (double)blocks);
  for (const Op *grid = grids; grid < grids + count; grid++)
    cycles += run_cycles(&e, *grid,
                         unit ? points_in(&e, *grid, ceil_div(units, blocks) * unit)
                              : points_from(&e, *grid, 0));
  return cycles;
}
