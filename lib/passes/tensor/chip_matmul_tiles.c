// A matmul's tile shape on a chip: the one for which the cost model gives the busiest core least.
#include "common/checks.h"
#include "passes/tensor/tiling.h"
#include "ptoc/timing.h"
#include <math.h>

enum { UNKNOWN_SIZE = 4096, BOX = 16, SUM_BYTES = 4, DEEPEST_L0 = 256, DEEPEST_L1 = 512 };

// The earlier win ties.
static const int64_t sides[] = {256, 128, 192, 96,  64,  48,  32,  16,
                                176, 160, 144, 208, 224, 240, 112, 80};
static const double least_gain = 1.005;

static double cycles(const Target *target, PtoWork work) {
  return pto_work_cycles(pto_timing(target->chip), &work).busy;
}

static double copy_cycles(const Target *target, int from, int to, int64_t lines, int64_t bytes) {
  PtoCost cost = from == PTO_GLOBAL ? PTO_COST_LOAD
                 : to == PTO_GLOBAL ? PTO_COST_STORE
                                    : PTO_COST_MOVE;
  return cycles(target, (PtoWork){cost, from, to, lines, .line_bytes = bytes});
}

// Deep enough for long bursts, and with room to fetch the next step meanwhile.
static int64_t deepest(const Target *target, PtoSpace space, int64_t bytes_for_one, int64_t most) {
  while (most > BOX && 2 * most * bytes_for_one > space_usable(&target->spaces[space])) most /= 2;
  return most;
}

typedef struct {
  double start, work, store; // the first is until the cube can begin
} TileTime;

// Of one tile with so many columns, whose left operand `sharing` tiles load between them.
static TileTime time_tile(const Target *target, MatmulSize s, CubeTile t, int64_t n,
                          double sharing) {
  int64_t m = t.m[0], k0 = MIN(t.k[0], s.k), k1 = MIN(t.k[1], s.k);
  double left =
      copy_cycles(target, PTO_GLOBAL, PTO_MAT, s.a_trans ? k1 : m, (s.a_trans ? m : k1) * s.bytes);
  double right =
      copy_cycles(target, PTO_GLOBAL, PTO_MAT, s.b_trans ? n : k1, (s.b_trans ? k1 : n) * s.bytes);
  double moves = copy_cycles(target, PTO_MAT, PTO_LEFT, 1, m * k0 * s.bytes) +
                 copy_cycles(target, PTO_MAT, PTO_RIGHT, 1, n * k0 * s.bytes);
  double sums = cycles(target, (PtoWork){PTO_COST_MATMUL, .lines = m, .line_bytes = k0 * s.bytes,
                                         .columns = n, .is_f32 = s.bytes == 4});
  return (TileTime){left + right,
                    (double)s.k *
                        fmax((left / sharing + right) / (double)k1, fmax(moves, sums) / (double)k0),
                    copy_cycles(target, PTO_ACC, PTO_GLOBAL, m, n * s.result_bytes)};
}

static double tile_cycles(const Target *target, MatmulSize s, CubeTile t, int64_t cores) {
  const PtoTiming *timing = pto_timing(target->chip);
  int64_t m = t.m[0], n = t.n[0], across = ceil_div(s.n, n), strips = s.batch * ceil_div(s.m, m);
  double sharing = cores == 1 && s.k <= SHALLOW ? (double)across : 1, each[2];
  bool overlaps = 2 * m * n * SUM_BYTES <= space_usable(&target->spaces[PTO_ACC]);
  TileTime times[] = {time_tile(target, s, t, n, sharing),
                      time_tile(target, s, t, s.n - (across - 1) * n, sharing)};
  for (int i = 0; i < 2; i++) // slots hide the rest of the latency
    each[i] = (overlaps ? fmax(times[i].work, times[i].store) : times[i].work + times[i].store) +
              timing->hit_latency / 2;
  double dispatch =
      (double)MIN(strips * across, cores) * timing->dispatch_us * timing->clock_ghz * 1000;
  double saved = cores == 1 && across > 1 ? (double)strips * (each[0] - each[1]) : 0; // at the edge
  return dispatch + times[0].start + times[0].work + times[0].store +
         (double)(ceil_div(strips * across, cores) - 1) * each[0] - saved;
}

// The steps through L0 take two slots in turn, so after an odd number of them the pipes must drain.
static int64_t in_even_steps(int64_t k, int64_t step, int64_t unit) {
  for (int64_t even = step; k > step && 2 * even > step; even -= unit)
    if (k % (2 * even) == 0) return even;
  return step;
}

static int64_t likely(int64_t size) { return size == DYNAMIC ? UNKNOWN_SIZE : MAX(size, 1); }

CubeTile chip_cube_tile(const Target *target, MatmulSize size, int64_t cores) {
  size.m = likely(size.m), size.k = likely(size.k), size.n = likely(size.n);
  CubeTile best = {0};
  double least = INFINITY;
  for (size_t i = 0; i < COUNT(sides) * COUNT(sides); i++) {
    int64_t m = MIN(sides[i % COUNT(sides)], round_up(size.m, BOX));
    int64_t n = MIN(sides[i / COUNT(sides)], round_up(size.n, BOX));
    int64_t unit = size.bytes == 1 ? 2 * BOX : BOX, rows = round_up(m, unit),
            cols = round_up(n, unit);
    if (rows * cols * SUM_BYTES > space_usable(&target->spaces[PTO_ACC])) continue;
    int64_t k0 = deepest(target, PTO_LEFT, MAX(rows, cols) * size.bytes, DEEPEST_L0);
    int64_t k1 = deepest(target, PTO_MAT, (rows + cols) * size.bytes, DEEPEST_L1);
    if (size.is_scaled && (rows + cols) * (2 * k1 + MIN(size.k, KEPT_SCALES) / MX_BLOCK) >
                              space_usable(&target->spaces[PTO_MAT]))
      k1 /= 2;
    int64_t whole = round_up(size.k, k0);
    int64_t room = space_usable(&target->spaces[PTO_MAT]) - (size.is_biased ? BIAS_ROOM : 0);
    if (2 * (rows + cols) * k1 * size.bytes > room) k1 /= 2;
    if (cores == 1 && size.k <= SHALLOW && !size.is_scaled &&
        (rows + 2 * cols) * whole * size.bytes <= room)
      k0 = in_even_steps(size.k, k0, unit), k1 = round_up(size.k, k0);
    CubeTile tile = {{m, m}, {k0, k1}, {n, n}};
    double time = tile_cycles(target, size, tile, cores);
    if (time * least_gain < least) least = time, best = tile;
  }
  return best;
}

double chip_matmul_cycles(const Target *target, MatmulSize size) {
  int64_t cores = chip_of(target)->clusters;
  return tile_cycles(target, size, chip_cube_tile(target, size, cores), cores);
}
