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

static double tile_cycles(const Target *target, MatmulSize s, CubeTile t, int64_t cores) {
  int64_t m = t.m[0], n = t.n[0], k0 = MIN(t.k[0], s.k), k1 = MIN(t.k[1], s.k);
  int64_t across = ceil_div(s.n, n), tiles = s.batch * ceil_div(s.m, m) * across;
  double left =
      copy_cycles(target, PTO_GLOBAL, PTO_MAT, s.a_trans ? k1 : m, (s.a_trans ? m : k1) * s.bytes);
  double right =
      copy_cycles(target, PTO_GLOBAL, PTO_MAT, s.b_trans ? n : k1, (s.b_trans ? k1 : n) * s.bytes);
  double moves = copy_cycles(target, PTO_MAT, PTO_LEFT, 1, m * k0 * s.bytes) +
                 copy_cycles(target, PTO_MAT, PTO_RIGHT, 1, n * k0 * s.bytes);
  double product = cycles(target, (PtoWork){PTO_COST_MATMUL, .lines = m, .line_bytes = k0 * s.bytes,
                                            .columns = n, .is_f32 = s.bytes == 4});
  double sharing = cores == 1 && s.k <= SHALLOW ? (double)across : 1;
  double work =
      (double)s.k * fmax((left / sharing + right) / (double)k1, fmax(moves, product) / (double)k0);
  double store = copy_cycles(target, PTO_ACC, PTO_GLOBAL, m, n * s.result_bytes);
  bool overlaps = 2 * m * n * SUM_BYTES <= space_usable(&target->spaces[PTO_ACC]);
  double each = (overlaps ? fmax(work, store) : work + store) +
                pto_timing(target->chip)->hit_latency / 2; // slots hide the rest
  const PtoTiming *timing = pto_timing(target->chip);
  double dispatch = (double)MIN(tiles, cores) * timing->dispatch_us * timing->clock_ghz * 1000;
  return dispatch + left + right + work + store + (double)(ceil_div(tiles, cores) - 1) * each;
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
      k1 = whole;
    CubeTile tile = {{m, m}, {k0, k1}, {n, n}};
    double time = tile_cycles(target, size, tile, cores);
    if (time * least_gain < least) least = time, best = tile;
  }
  return best;
}
