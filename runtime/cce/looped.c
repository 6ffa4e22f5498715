// a5's copies to and from global memory: bursts of bytes, within two loops that registers give.
#include "cce/intrinsic.h"

enum { BURSTS, BYTES, SRC_STRIDE, DST_STRIDE, LEFT, RIGHT, PADS }; // the fields
enum { COUNT_BITS = 21, GLOBAL_BITS = 40 };

// A count that was never set is 1.
static int64_t iterations(const PtoCopyLoops *loops, int loop) {
  return pto_max((int64_t)(loops->counts >> COUNT_BITS * loop & ((1 << COUNT_BITS) - 1)), 1);
}

// Pointer `index` as a row for each burst. The field `stride` has the bytes from one to the next.
static PtoView rows_of(Cce *cce, int index, int space, int64_t bytes, int64_t stride) {
  const PtoCopyLoops *loops = &cce->registers->loops[cce->step.variant];
  int64_t bursts = cce_field(cce, BURSTS, COUNT_BITS, "number of bursts");
  PtoAxis down = {
      .depth = 2, .size = {pto_max(bursts, 1), iterations(loops, 0)}, .stride = {stride}};
  for (int loop = 0; loop < 2; loop++)
    down.stride[1 + loop] =
        (int64_t)(space == CCE_GLOBAL ? loops->strides[loop] % (UINT64_C(1) << GLOBAL_BITS)
                                      : loops->strides[loop] >> GLOBAL_BITS);
  int64_t repeats = iterations(loops, 0) * iterations(loops, 1);
  return cce_view(cce_pointer(cce, index, space, bursts && bytes ? CCE_BLOCK : 1), PTO_U8,
                  bursts * repeats, bytes, repeats > 1 ? down : cce_even(stride), cce_even(1));
}

static int64_t stride_of(Cce *cce, int field, int space) {
  return cce_stride(cce, field, space == CCE_GLOBAL ? GLOBAL_BITS : COUNT_BITS,
                    cce->call->fields[BURSTS], "stride");
}

// In the core's memory each burst starts a block, unless the bursts follow each other directly.
static bool is_packed(Cce *cce, int64_t stride, int64_t bytes) {
  if (stride % CCE_BLOCK && stride != bytes)
    pto_step_fault(&cce->step,
                   "has bursts %lld bytes apart in the core's memory; expected a multiple of 32, "
                   "or their own length",
                   (long long)stride);
  return stride % CCE_BLOCK;
}

void pto_cce_store_looped(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE3;
  int64_t bytes = cce_field(cce, BYTES, COUNT_BITS, "burst length");
  int64_t stride = stride_of(cce, SRC_STRIDE, PTO_VEC);
  is_packed(cce, stride, bytes);
  PtoView src = cce_access(cce, PTO_VEC, PTO_READ, rows_of(cce, 1, PTO_VEC, bytes, stride));
  PtoView dst = cce_destination(
      cce, rows_of(cce, 0, CCE_GLOBAL, bytes, stride_of(cce, DST_STRIDE, CCE_GLOBAL)));
  if (cce_begin(cce)) cce_store(cce, &dst, &src);
}

// Unless the bursts are packed, whole blocks are written. What a burst leaves of them gets the
// padding, if that is asked for, or else the burst's first element.
void pto_cce_load_looped(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE2;
  int space = cce->step.variant == PTO_LOOPS_TO_VEC ? PTO_VEC : PTO_MAT;
  int64_t size = pto_max(pto_bits(cce->to) / 8, 1), stride = stride_of(cce, DST_STRIDE, space);
  int64_t bytes = cce_field(cce, BYTES, COUNT_BITS, "burst length");
  int64_t left = size * cce_field(cce, LEFT, 6, "left padding");
  int64_t line = left + bytes + size * cce_field(cce, RIGHT, 6, "right padding");
  if (!is_packed(cce, stride, line)) line = pto_round_up(line, CCE_BLOCK);
  PtoView src = rows_of(cce, 1, CCE_GLOBAL, bytes, stride_of(cce, SRC_STRIDE, CCE_GLOBAL));
  cce_access(cce, CCE_GLOBAL, PTO_READ, src);
  PtoView dst = cce_access(cce, space, PTO_WRITE, rows_of(cce, 0, space, line, stride));
  if (!cce_begin(cce)) return;
  const uint64_t *padding =
      space == PTO_VEC ? &cce->registers->copy_padding : &cce->registers->mat_padding;
  cce_move_padded(&dst, &src, left, size, cce->call->fields[PADS] ? padding : NULL);
}
