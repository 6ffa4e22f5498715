// Intrinsics that reduce each repeat, each block or each pair of lanes.
#include "cce/lanes.h"

#include <math.h>

// What a search writes. An index beside its value has the value's width; alone it has 32 bits.
typedef enum { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX } Order;

// Neighbours are added first, and each sum is rounded.
static uint64_t sum(PtoElement element, uint64_t *bits, int count) {
  for (count /= 2; count; count /= 2)
    for (int i = 0; i < count; i++)
      bits[i] = pto_element_encode(element, pto_element_decode(element, bits[2 * i]) +
                                                pto_element_decode(element, bits[2 * i + 1]));
  return bits[0];
}

// Of equal values the first stays, and so does a NaN.
static bool is_better(const Cce *cce, uint64_t bits, uint64_t best_bits) {
  double value = pto_element_decode(cce->from, bits),
         best = pto_element_decode(cce->from, best_bits);
  return !isnan(best) && !(cce->step.variant == CCE_MAX ? value <= best : value >= best);
}

static void write_result(PtoElement element, char *dst, Order order, uint64_t bits, int index) {
  if (order == ONLY_INDEX) return pto_bits_store(PTO_U32, dst, 0, (uint64_t)index);
  pto_bits_store(element, dst, order == INDEX_VALUE, bits);
  if (order != ONLY_VALUE) pto_bits_store(element, dst, order == VALUE_INDEX, (uint64_t)index);
}

// Each `group` of lanes gives a result, unless all are off. The destination's stride counts the
// results of one repeat.
static void reduce(Cce *cce, int group, Order order) {
  Lanes lanes = lanes_masked(cce, 0, cce->from, cce->from);
  int size = order == ONLY_INDEX ? 4 : pto_bits(cce->from) / (order == ONLY_VALUE ? 8 : 4);
  PtoView src = lanes_operand(cce, &lanes, 1, cce->from, PTO_READ, 2, 3, 16);
  char *dst = cce_pointer(cce, 0, PTO_VEC, size);
  int64_t stride =
      cce_stride(cce, 1, 16, lanes.repeats, "repeat stride") * (lanes.width / group) * size;
  for (PtoWindow p = {0}; lanes_next(&lanes, &p);)
    cce_runs(cce, PTO_VEC, PTO_WRITE, dst + p.row * stride + p.col / group * size, p.rows,
             (cce_divide_up(p.col + p.cols, group) - p.col / group) * size, stride);
  if (!cce_begin(cce)) return;
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    LaneBits bits;
    lanes_load(&lanes, &src, repeat, bits);
    for (int first = 0; first < lanes.width; first += group) {
      int best = -1;
      for (int lane = first; lane < first + group; lane++)
        if (lanes_on(&lanes, repeat, lane) &&
            (best < 0 || (cce->step.variant != CCE_ADD && is_better(cce, bits[lane], bits[best]))))
          best = lane;
      if (best < 0) continue;
      write_result(cce->from, dst + repeat * stride + first / group * size, order,
                   cce->step.variant == CCE_ADD ? sum(cce->from, bits + first, group) : bits[best],
                   best);
    }
  }
}

void pto_cce_reduce(Cce *cce) {
  bool adds = cce->step.variant == CCE_ADD;
  cce_refuse(cce, adds && cce->call->fields[4], "summing into the accumulator register");
  reduce(cce, CCE_BLOCKS * cce_per_block(cce->from),
         adds ? ONLY_VALUE : (Order)cce_field(cce, 4, 2, "order"));
}

void pto_cce_reduce_blocks(Cce *cce) { reduce(cce, cce_per_block(cce->from), ONLY_VALUE); }
void pto_cce_reduce_pairs(Cce *cce) { reduce(cce, 2, ONLY_VALUE); }
