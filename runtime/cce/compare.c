// Intrinsics that make a bit for each lane, and that choose by such bits.
#include "cce/lanes.h"

static bool holds(CceTest test, double a, double b) {
  switch (test) {
  case CCE_EQUAL: return a == b;
  case CCE_UNEQUAL: return a != b;
  case CCE_LESS: return a < b;
  case CCE_AT_MOST: return a <= b;
  case CCE_GREATER: return a > b;
  default: return a >= b;
  }
}

// Compares whole repeats, with a scalar if `b` is NULL. Each one's bits go `stride` bytes further.
static void compare(const Cce *cce, const Lanes *lanes, const PtoView *a, const PtoView *b,
                    char *out_bits, int64_t stride) {
  LaneBits left, right;
  lanes_fill(right, cce->call->scalar);
  for (int64_t repeat = 0; repeat < lanes->repeats; repeat++) {
    uint64_t bits[2] = {0};
    lanes_load(lanes, a, repeat, left);
    if (b) lanes_load(lanes, b, repeat, right);
    for (int lane = 0; lane < lanes->width; lane++)
      bits[lane / 64] |=
          (uint64_t)holds(cce->step.variant, pto_element_decode(cce->from, left[lane]),
                          pto_element_decode(cce->from, right[lane]))
          << lane % 64;
    memcpy(out_bits + repeat * stride, bits, (size_t)lanes->width / 8);
  }
}

static Lanes whole_repeats(Cce *cce) {
  return lanes_whole(lanes_masked(cce, 0, cce->from, cce->from).repeats, cce->from);
}

// Whole repeats are compared, so the last one often runs on into another tile, whose bits nothing
// uses. Only its first block is sure to matter; the rest need only lie inside the space.
static PtoView compared(Cce *cce, const Lanes *lanes, int index, int block, int repeat, int bits) {
  int declared = cce->step.access_count;
  lanes_operand(cce, lanes, index, cce->from, PTO_READ, block, repeat, bits);
  cce->step.access_count = declared;
  Lanes sure = *lanes;
  sure.last = cce_per_block(cce->from);
  return lanes_operand(cce, &sure, index, cce->from, PTO_READ, block, repeat, bits);
}

static void compare_to_memory(Cce *cce, const Lanes *lanes, const PtoView *a, const PtoView *b) {
  char *bits = cce_pointer(cce, 0, PTO_VEC, CCE_BLOCK);
  cce_runs(cce, PTO_VEC, PTO_WRITE, bits, lanes->repeats, lanes->width / 8, lanes->width / 8);
  if (cce_begin(cce)) compare(cce, lanes, a, b, bits, lanes->width / 8);
}

void pto_cce_compare(Cce *cce) {
  Lanes lanes = whole_repeats(cce);
  PtoView a = compared(cce, &lanes, 1, 2, 5, 8);
  PtoView b = compared(cce, &lanes, 2, 3, 6, 8);
  compare_to_memory(cce, &lanes, &a, &b);
}

void pto_cce_compare_scalar(Cce *cce) {
  Lanes lanes = whole_repeats(cce);
  PtoView a = compared(cce, &lanes, 1, 2, 4, 16);
  compare_to_memory(cce, &lanes, &a, NULL);
}

// The register keeps the last repeat's bits.
void pto_cce_compare_to_register(Cce *cce) {
  Lanes lanes = lanes_masked(cce, 0, cce->from, cce->from);
  PtoView a = lanes_operand(cce, &lanes, 1, cce->from, PTO_READ, 2, 5, 8);
  PtoView b = lanes_operand(cce, &lanes, 2, cce->from, PTO_READ, 3, 6, 8);
  if (cce_begin(cce)) compare(cce, &lanes, &a, &b, (char *)cce->registers->comparison, 0);
}

// It may hold only an address or a scalar, so not all its bytes need values.
void pto_cce_load_comparison(Cce *cce) {
  char *src = cce_pointer(cce, 0, PTO_VEC, CCE_BLOCK);
  cce_runs(cce, PTO_VEC, PTO_READ | PTO_SOME, src, 1, sizeof cce->registers->comparison, 0);
  if (cce_begin(cce)) memcpy(cce->registers->comparison, src, sizeof cce->registers->comparison);
}

// What the comparison register holds.
enum { THE_BITS, THE_SECOND_VALUE, THE_BITS_ADDRESS };

void pto_cce_select(Cce *cce) {
  int64_t mode = cce->call->fields[7];
  cce_refuse(cce, mode < 0 || mode > THE_BITS_ADDRESS, "a mode other than 0, 1 and 2");
  const uint64_t *held = cce->registers->comparison;
  Lanes lanes = lanes_masked(cce, 0, cce->to, cce->to);
  PtoView a = lanes_operand(cce, &lanes, 1, cce->to, PTO_READ, 2, 5, 8), b = a;
  if (mode != THE_SECOND_VALUE) b = lanes_operand(cce, &lanes, 2, cce->to, PTO_READ, 3, 6, 8);
  char *bits = (char *)held;
  int64_t stride = mode == THE_BITS ? 0 : lanes.width / 8;
  if (mode != THE_BITS) {
    bits = mode == THE_SECOND_VALUE ? cce_pointer(cce, 2, PTO_VEC, CCE_BLOCK)
                                    : cce_locate(cce, PTO_VEC, (uint32_t)held[0]);
    for (PtoWindow p = {0}; lanes_next(&lanes, &p);)
      cce_runs(cce, PTO_VEC, PTO_READ, bits + p.row * stride + p.col / 8, p.rows,
               cce_divide_up(p.col + p.cols, 8) - p.col / 8, stride);
  }
  PtoView dst = lanes_operand(cce, &lanes, 0, cce->to, PTO_WRITE, 1, 4, 8);
  if (!cce_begin(cce)) return;
  LaneBits chosen, others;
  lanes_fill(others, held[0]);
  for (int64_t repeat = 0; repeat < lanes.repeats; repeat++) {
    lanes_load(&lanes, &a, repeat, chosen);
    if (mode != THE_SECOND_VALUE) lanes_load(&lanes, &b, repeat, others);
    for (int lane = 0; lane < lanes.width; lane++)
      if (lanes_on(&lanes, repeat, lane) && !(bits[repeat * stride + lane / 8] >> lane % 8 & 1))
        chosen[lane] = others[lane];
    lanes_store(&lanes, &dst, repeat, chosen);
  }
}
