// The terms in which rules are written. Like the other files of this folder, it is both C and
// constexpr C++, and only table.h includes it.

enum { BLOCK_BYTES = 32, REPEAT_BYTES = 256, MOST_REPEATS = 255 }; // of the vector unit

PTO_RULE_DATA struct {
  PtoDType id;
  int bits;
} widths[] = {
#define PTO_DTYPE(id, code, name, bits, ...) {PTO_##id, bits},
#include "ptoc/elements.def"
};

// Two elements of four bits count as one byte.
PTO_RULE int64_t size_of(const PtoOperand *x) {
  int i = 0;
  while (widths[i].id != x->element) i++;
  return (widths[i].bits + 7) / 8;
}

PTO_RULE const PtoOperand *dst_of(const PtoUsage *use) { return &use->parts[PTO_DST]; }
PTO_RULE const PtoOperand *src1_of(const PtoUsage *use) { return &use->parts[PTO_SRC1]; }
PTO_RULE const PtoOperand *tmp_of(const PtoUsage *use) { return &use->parts[PTO_TMP]; }
PTO_RULE PtoPart lead_of(const PtoUsage *use) {
  return use->parts[PTO_SRC0].given ? PTO_SRC0 : PTO_DST;
}
PTO_RULE const PtoOperand *src_of(const PtoUsage *use) { return &use->parts[lead_of(use)]; }

PTO_RULE bool holds(const PtoOperand *x, PtoElements elements) {
  return elements >> x->element & 1;
}
PTO_RULE bool differs(int64_t a, int64_t b) {
  return a != PTO_UNKNOWN && b != PTO_UNKNOWN && a != b;
}
PTO_RULE bool may_be(int64_t value, int64_t wanted) { return !differs(value, wanted); }
PTO_RULE bool is_empty(const PtoOperand *x) { return !x->valid_rows || !x->valid_cols; }
PTO_RULE int64_t most_rows(const PtoOperand *x) {
  return x->valid_rows == PTO_UNKNOWN ? x->rows : x->valid_rows;
}
PTO_RULE int64_t most_cols(const PtoOperand *x) {
  return x->valid_cols == PTO_UNKNOWN ? x->cols : x->valid_cols;
}
PTO_RULE int64_t units(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
PTO_RULE int64_t padded(int64_t count, int64_t unit) { return units(count, unit) * unit; }

PTO_RULE PtoBreach breach(PtoBreachKind kind, PtoPart part, const char *must, int64_t wanted,
                          int64_t actual) {
  PtoBreach made = {kind, part, must, wanted, actual};
  return made;
}

// Each of these is no breach if its condition holds, or cannot be known.
PTO_RULE PtoBreach unless(bool kept, PtoBreachKind kind, PtoPart part, const char *must) {
  return breach(kept ? PTO_BREACH_NONE : kind, part, must, 0, PTO_UNKNOWN);
}
PTO_RULE PtoBreach kept(void) { return unless(true, PTO_BREACH_NONE, PTO_DST, ""); }
PTO_RULE PtoBreach at_most(PtoPart part, const char *must, int64_t actual, int64_t limit) {
  return actual > limit ? breach(PTO_BREACH_EXTENT, part, must, limit, actual) : kept();
}
PTO_RULE PtoBreach exactly(PtoPart part, const char *must, int64_t actual, int64_t wanted) {
  return differs(actual, wanted) ? breach(PTO_BREACH_EXTENT, part, must, wanted, actual) : kept();
}
PTO_RULE PtoBreach multiple(PtoPart part, const char *must, int64_t actual, int64_t unit) {
  return actual > 0 && actual % unit ? breach(PTO_BREACH_EXTENT, part, must, unit, actual) : kept();
}
PTO_RULE PtoBreach among(const PtoUsage *use, PtoPart part, PtoElements elements) {
  const PtoOperand *x = &use->parts[part];
  return !x->given || holds(x, elements)
             ? kept()
             : breach(PTO_BREACH_ELEMENT, part, "hold #", elements, x->element);
}
PTO_RULE PtoBreach like(const PtoUsage *use, PtoPart part, PtoPart model) {
  return use->parts[model].given ? among(use, part, 1U << use->parts[model].element) : kept();
}
PTO_RULE PtoBreach by_rows(const PtoUsage *use, PtoPart part) {
  const PtoOperand *x = &use->parts[part];
  return unless(!x->given || !x->col_major, PTO_BREACH_LAYOUT, part, "be row-major");
}

PTO_RULE PtoBreach first(PtoBreach a, PtoBreach b) { return a.kind ? a : b; }
PTO_RULE PtoBreach first3(PtoBreach a, PtoBreach b, PtoBreach c) { return first(a, first(b, c)); }

PTO_RULE PtoBreach check_same_size(const PtoUsage *use) {
  return exactly(PTO_DST, "have elements of # bytes", size_of(dst_of(use)), size_of(src_of(use)));
}

PTO_RULE PtoScratch scratch(int64_t rows, int64_t bytes) {
  PtoScratch made = {rows && bytes ? rows : 0, bytes};
  return made;
}

// An instruction that leaves work to the scalar unit has the two pipes wait for each other.
PTO_RULE PtoEvents by_scalars_if(bool does) {
  return does ? PTO_EVENT(PTO_PIPE_V, PTO_PIPE_S) | PTO_EVENT(PTO_PIPE_S, PTO_PIPE_V) : 0;
}
PTO_RULE PtoEvents by_scalars(const PtoUsage *use) { return by_scalars_if(use->opcode); }
PTO_RULE PtoEvents integers_by_scalars(const PtoUsage *use) {
  return by_scalars_if(holds(src_of(use), PTO_INTEGERS));
}
