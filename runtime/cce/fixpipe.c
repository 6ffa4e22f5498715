// Intrinsics that drain the accumulator: they quantise it, and lay it out in columns or in rows.
#include "cce/intrinsic.h"

#include <math.h>

enum {
  QUANT_NoQuant,
#define ENUMERATOR(name, ...) QUANT_##name,
  PTO_QUANT_MODES(ENUMERATOR)
#undef ENUMERATOR
      QUANT_MODES
};

typedef struct {
  const char *name;
  int scaling;
} Naming;

static const Naming names[QUANT_MODES] = {{"NoQuant", 0},
#define ROW(name, type, scaling) {#name, scaling},
                                          PTO_QUANT_MODES(ROW)
#undef ROW
};

// The modes that an a2a3 has. The result of a byte is signed if its quantisation word says so.
static const struct Conversion {
  int mode, by_column;
  PtoElement from, to;
} conversions[] = {
    {QUANT_F322F16, QUANT_F322F16, PTO_F32, PTO_F16},
    {QUANT_F322BF16, QUANT_F322BF16, PTO_F32, PTO_BF16},
    {QUANT_QF322B8_PRE, QUANT_VQF322B8_PRE, PTO_F32, PTO_I8},
    {QUANT_DEQF16, QUANT_VDEQF16, PTO_I32, PTO_F16},
    {QUANT_REQ8, QUANT_VREQ8, PTO_I32, PTO_I8},
    {QUANT_SHIFTS322S16, QUANT_VSHIFTS322S16, PTO_I32, PTO_I16},
};

typedef struct {
  PtoElement from, to;
  int scaling;
  bool relu;
} Drain;

static Drain drain_of(Cce *cce) {
  int64_t mode = cce_field(cce, 5, 8, "quantisation mode"), relu = cce->call->fields[6];
  Drain drain = {cce->from, cce->from, 0, relu != 0};
  cce_refuse(cce, relu < 0 || relu > 1, "a leaky ReLU");
  if (mode == QUANT_NoQuant) return drain;
  for (size_t i = 0; i < sizeof conversions / sizeof *conversions; i++) {
    const struct Conversion *c = &conversions[i];
    if ((c->mode == mode || c->by_column == mode) && c->from == cce->from)
      return (Drain){c->from, c->to, names[mode].scaling, drain.relu};
  }
  pto_step_fault(&cce->step, "the quantisation mode %s is not supported for %s elements",
                 mode < QUANT_MODES ? names[mode].name : "of that number",
                 pto_element_name(cce->from));
  return drain;
}

// A word has the top 19 bits of an f32 scale; from bit 32 a shift, less one; from bit 37 a signed
// offset of nine bits; and in bit 46 whether bytes are signed.
static uint64_t quantise(const Drain *drain, uint64_t bits, uint64_t word) {
  PtoCast saturating = {.saturate = true};
  double value = pto_element_decode(drain->from, bits);
  if (drain->relu && value <= 0) value = 0, bits = 0;
  if (!drain->scaling) return pto_bits_convert(drain->to, drain->from, bits, (PtoCast){0});
  if (drain->to == PTO_I16)
    return pto_bits_from_real(PTO_I16, floor(ldexp(value, -(int)(word >> 32 & 15) - 1)),
                              saturating);
  value = (float)value * (float)pto_element_decode(PTO_F32, word & 0xffffe000);
  if (drain->to == PTO_F16) return pto_bits_from_real(PTO_F16, value, saturating);
  double offset = (double)((int64_t)(word << 18) >> 55);
  return pto_bits_from_real(word >> 46 & 1 ? PTO_I8 : PTO_U8,
                            fmax(-256, fmin(rint(value), 255)) + offset, saturating);
}

// In columns, the stride counts blocks and a line has 16 elements; or else a block of them, if they
// are bytes or the columns are split. In rows, it counts elements.
static PtoView result_of(Cce *cce, int space, PtoElement element, int64_t m, int64_t n) {
  char *data = cce_pointer(cce, 0, space, CCE_BLOCK);
  int64_t stride = cce_field(cce, 2, 32, "destination stride"), size = cce_per_block(element);
  if (cce->call->fields[8]) return pto_view_strided(data, element, m, n, stride, 1);
  int64_t line = cce->call->fields[7] ? size : pto_max(size, CCE_BOX_ROWS);
  return cce_view(data, element, m, n, cce_even(line), cce_axis(line, 1, stride * size));
}

static PtoView quantisation_words(Cce *cce, const Drain *drain, int64_t n) {
  enum { UNIT = 128 };
  if (drain->scaling != PTO_MOVE_VECTOR)
    return pto_view_strided(&cce->registers->quant_word, PTO_U64, 1, n, 0, 0);
  char *words = cce_locate(cce, PTO_SCALING, (cce->registers->quant_address >> 8 & 255) * UNIT);
  return cce_access(cce, PTO_SCALING, PTO_READ, pto_view_strided(words, PTO_U64, 1, n, 0, 1));
}

static void drain_to(Cce *cce, int space) {
  cce->step.pipe = PTO_PIPE_FIX;
  cce->like.options[0] = cce->call->fields[4] ? PTO_MOVE_UNIT_FLAG : 0;
  int64_t n = cce_field(cce, 0, 12, "number of columns"),
          m = cce_field(cce, 1, 16, "number of rows");
  cce_refuse(cce, cce->call->fields[8] && (cce->registers->matrices & 0xffff) != 1,
             "a number of matrices other than 1 in set_nd_para");
  Drain drain = drain_of(cce);
  PtoView src =
      cce_view(cce_pointer(cce, 1, PTO_ACC, 2 * CCE_BLOCK), cce->from, m, n, cce_even(CCE_BOX_ROWS),
               cce_axis(CCE_BOX_ROWS, 1, CCE_BOX_ROWS * cce_field(cce, 3, 16, "source stride")));
  cce_access(cce, PTO_ACC, PTO_READ, src);
  PtoView words = quantisation_words(cce, &drain, n), dst = result_of(cce, space, drain.to, m, n);
  dst = space == CCE_GLOBAL ? cce_destination(cce, dst) : cce_access(cce, space, PTO_WRITE, dst);
  if (!cce_begin(cce)) return;
  char *scratch = pto_core_scratch(cce->step.core, (size_t)(m * n) * sizeof(float));
  if (!scratch) return;
  PtoView values = pto_view_strided(scratch, drain.to, m, n, n, 1);
  for (int64_t row = 0; row < m; row++)
    for (int64_t col = 0; col < n; col++)
      pto_view_set(&values, row, col,
                   quantise(&drain, pto_view_get(&src, row, col), pto_view_get(&words, 0, col)));
  if (space == CCE_GLOBAL) cce_store(cce, &dst, &values);
  else cce_move(&dst, &values);
}

void pto_cce_drain_to_global(Cce *cce) { drain_to(cce, CCE_GLOBAL); }
void pto_cce_drain_to_mat(Cce *cce) { drain_to(cce, PTO_MAT); }
