// Intrinsics that move bursts of bytes: to and from global memory, and within a core.
#include "cce/intrinsic.h"

static int64_t burst_count(Cce *cce) { return cce_field(cce, 0, 12, "number of bursts"); }

// Pointer `index` as rows of bytes, with as many `unit`s between them as the field `gap` says.
static PtoView bursts(Cce *cce, int index, int space, int64_t bytes, int gap, int unit) {
  int64_t count = burst_count(cce);
  int bits = unit == 1 ? 32 : 16;
  int64_t stride = pto_round_up(bytes, unit) + unit * cce_stride(cce, gap, bits, count, "gap");
  return pto_view_strided(cce_pointer(cce, index, space, count && bytes ? unit : 1), PTO_U8, count,
                          bytes, stride, 1);
}

static void copy(Cce *cce, int to, PtoView dst, int from, PtoView src) {
  cce_access(cce, from, PTO_READ, src);
  dst = to == CCE_GLOBAL ? cce_destination(cce, dst) : cce_access(cce, to, PTO_WRITE, dst);
  if (!cce_begin(cce)) return;
  if (to == CCE_GLOBAL) cce_store(cce, &dst, &src);
  else cce_move(&dst, &src);
}

void pto_cce_copy_blocks(Cce *cce) {
  static const struct {
    int from, to;
    PtoPipe pipe;
  } routes[] = {[CCE_GLOBAL_TO_VEC] = {CCE_GLOBAL, PTO_VEC, PTO_PIPE_MTE2},
                [CCE_GLOBAL_TO_MAT] = {CCE_GLOBAL, PTO_MAT, PTO_PIPE_MTE2},
                [CCE_VEC_TO_GLOBAL] = {PTO_VEC, CCE_GLOBAL, PTO_PIPE_MTE3},
                [CCE_MAT_TO_GLOBAL] = {PTO_MAT, CCE_GLOBAL, PTO_PIPE_MTE3},
                [CCE_VEC_TO_VEC] = {PTO_VEC, PTO_VEC, PTO_PIPE_V}};
  int from = routes[cce->step.variant].from, to = routes[cce->step.variant].to;
  cce->step.pipe = routes[cce->step.variant].pipe;
  cce_refuse(cce, cce->call->fields[4], "a padding mode");
  int64_t bytes = CCE_BLOCK * cce_field(cce, 1, 16, "burst length");
  copy(cce, to, bursts(cce, 0, to, bytes, 3, CCE_BLOCK), from,
       bursts(cce, 1, from, bytes, 2, CCE_BLOCK));
}

// In global memory, lengths and gaps count bytes. In the vector space each burst starts a block.
void pto_cce_store_bytes(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE3;
  cce_refuse(cce, cce->call->fields[2] || cce->call->fields[3], "padding a store");
  int64_t bytes = cce_field(cce, 1, 21, "burst length");
  copy(cce, CCE_GLOBAL, bursts(cce, 0, CCE_GLOBAL, bytes, 5, 1), PTO_VEC,
       bursts(cce, 1, PTO_VEC, bytes, 4, CCE_BLOCK));
}

// Whole blocks are written. What the burst leaves of them gets the padding, if some is asked for,
// or else the burst's first element.
void pto_cce_load_padded(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE2;
  int64_t size = pto_bits(cce->step.variant) / 8, bytes = cce_field(cce, 1, 21, "burst length");
  int64_t left = size * cce_field(cce, 2, 6, "left padding");
  int64_t right = size * cce_field(cce, 3, 6, "right padding");
  int64_t line = pto_round_up(left + bytes + right, CCE_BLOCK);
  PtoView src = cce_access(cce, CCE_GLOBAL, PTO_READ, bursts(cce, 1, CCE_GLOBAL, bytes, 4, 1));
  PtoView dst = cce_access(cce, PTO_VEC, PTO_WRITE, bursts(cce, 0, PTO_VEC, line, 5, CCE_BLOCK));
  if (cce_begin(cce))
    cce_move_padded(&dst, &src, left, size, left + right ? &cce->registers->copy_padding : NULL);
}

// Between the cube's mat space and a vector core's own, on a5. In a block whose cores are all of
// one kind, each stands for the cube and the first vector core.
void pto_cce_copy_across(Cce *cce) {
  int to = cce->step.variant, from = to == PTO_VEC ? PTO_MAT : PTO_VEC;
  cce->step.pipe = to == PTO_VEC ? PTO_PIPE_MTE1 : PTO_PIPE_MTE3;
  int lane = to == PTO_VEC ? (int)cce_field(cce, 4, 1, "vector core") : 0;
  PtoCore *receiver = pto_block_is_joined() ? pto_block_neighbour(to == PTO_MAT, lane)
                      : lane                ? NULL
                                            : cce->step.core;
  int64_t bytes = CCE_BLOCK * cce_field(cce, 1, 16, "burst length");
  PtoView src = cce_access(cce, from, PTO_READ, bursts(cce, 1, from, bytes, 2, CCE_BLOCK));
  if (!receiver) return;
  cce_access(cce, to, PTO_WRITE, bursts(cce, 0, to, bytes, 3, CCE_BLOCK));
  if (cce->step.access_count < 2) return;
  if (receiver != cce->step.core) pto_step_redirect(&cce->step, receiver);
  PtoView dst = cce->step.accesses[1].view;
  if (cce_begin(cce)) cce_move(&dst, &src);
}

// MX scales go by lines of blocks, each block a box of 16 by 2.
void pto_cce_stage_scales(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE1;
  int to = cce->step.variant;
  int64_t lines = cce_field(cce, 2, 8, "number of lines");
  int64_t bytes = CCE_BLOCK * cce_field(cce, 3, 8, "number of blocks");
  int64_t stride = CCE_BLOCK * cce_field(cce, 4, 16, "source stride");
  char *first = cce_pointer(cce, 1, PTO_MAT, CCE_BLOCK) +
                stride * cce_field(cce, 0, 16, "first line") +
                CCE_BLOCK * cce_field(cce, 1, 16, "first block");
  copy(cce, to,
       pto_view_strided(cce_pointer(cce, 0, to, CCE_BLOCK), PTO_U8, lines, bytes,
                        CCE_BLOCK * cce_field(cce, 5, 16, "destination stride"), 1),
       PTO_MAT, pto_view_strided(first, PTO_U8, lines, bytes, stride, 1));
}

// Cuts row-major matrices into columns one block wide, and fills the last with zeros. The source's
// strides and that between the results count elements.
void pto_cce_load_boxes(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE2;
  PtoElement element = cce->step.variant;
  int64_t size = cce_per_block(element), count = cce_field(cce, 0, 12, "number of matrices");
  int64_t rows = cce_field(cce, 1, 16, "number of rows");
  int64_t cols = cce_field(cce, 2, 16, "number of columns"), width = pto_round_up(cols, size);
  PtoView src = cce_view(cce_pointer(cce, 1, CCE_GLOBAL, 1), element, count * rows, cols,
                         cce_axis(rows, cce_stride(cce, 4, 16, rows, "source's row stride"),
                                  cce_stride(cce, 3, 16, count, "source's matrix stride")),
                         cce_even(1));
  PtoView dst =
      cce_view(cce_pointer(cce, 0, PTO_MAT, CCE_BLOCK), element, count * rows, width,
               cce_axis(rows, size * cce_stride(cce, 6, 16, rows, "row stride"),
                        cce_stride(cce, 7, 16, count, "matrix stride")),
               cce_axis(size, 1, size * cce_stride(cce, 5, 16, width / size, "column stride")));
  cce_access(cce, CCE_GLOBAL, PTO_READ, src);
  cce_access(cce, PTO_MAT, PTO_WRITE, dst);
  if (!cce_begin(cce)) return;
  for (int64_t row = 0; row < dst.rows; row++)
    for (int64_t col = cols; col < width; col++) pto_view_set(&dst, row, col, 0);
  dst.cols = cols;
  cce_move(&dst, &src);
}

// The one field holds the number of bursts, their length and their gap.
void pto_cce_fill_blocks(Cce *cce) {
  cce->step.pipe = PTO_PIPE_MTE2;
  int64_t config = cce->call->fields[0], size = cce_per_block(cce->to);
  int64_t length = size * (config >> 16 & 0x7fff), gap = size * (config >> 32 & 0x7fff);
  PtoView dst = cce_access(cce, PTO_MAT, PTO_WRITE,
                           pto_view_strided(cce_pointer(cce, 0, PTO_MAT, CCE_BLOCK), cce->to,
                                            config & 0x7fff, length, length + gap, 1));
  PtoView src = pto_view_strided((void *)&cce->call->scalar, cce->to, dst.rows, dst.cols, 0, 0);
  if (cce_begin(cce)) cce_move(&dst, &src);
}

// Lengths count 64 bytes of the source, whose f16 elements may be widened.
void pto_cce_copy_bias(Cce *cce) {
  enum { UNIT = 64 };
  cce->step.pipe = PTO_PIPE_MTE1;
  int64_t bytes = UNIT * cce_field(cce, 1, 16, "burst length");
  PtoView src = bursts(cce, 1, PTO_MAT, bytes, 2, CCE_BLOCK);
  if (!cce->call->fields[4])
    return copy(cce, PTO_BIAS, bursts(cce, 0, PTO_BIAS, bytes, 3, UNIT), PTO_MAT, src);
  cce_access(cce, PTO_MAT, PTO_READ, src);
  PtoView dst = cce_access(cce, PTO_BIAS, PTO_WRITE, bursts(cce, 0, PTO_BIAS, 2 * bytes, 3, UNIT));
  if (!cce_begin(cce)) return;
  for (int64_t row = 0; row < src.rows; row++) {
    for (int64_t i = 0; i < bytes / 2; i++) {
      uint64_t bits = pto_bits_load(PTO_F16, src.data + pto_view_offset(&src, row, 0), i);
      pto_bits_store(PTO_F32, dst.data + pto_view_offset(&dst, row, 0), i,
                     pto_bits_convert(PTO_F32, PTO_F16, bits, (PtoCast){0}));
    }
  }
}

void pto_cce_copy_scales(Cce *cce) {
  enum { UNIT = 128 };
  cce->step.pipe = PTO_PIPE_FIX;
  int64_t bytes = UNIT * cce_field(cce, 1, 16, "burst length");
  copy(cce, PTO_SCALING, bursts(cce, 0, PTO_SCALING, bytes, 3, UNIT), PTO_MAT,
       bursts(cce, 1, PTO_MAT, bytes, 2, CCE_BLOCK));
}
