// Operations on whole views, of any layout and element type. They cut a view into rectangles that
// the kernels take, or pass it through working memory. Shapes come from the destination.
#ifndef PTO_TILE_COMPUTE_H
#define PTO_TILE_COMPUTE_H

#include "tile/core_impl.h"
#include "tile/view.h"

// Floats are computed as f32 and rounded once; integers in 64 bits, and wrapped.
static inline PtoElement pto_working_element(PtoElement element) {
  if (element == PTO_AS_U64) return element;
  return pto_is_integer(element) ? PTO_AS_I64 : PTO_AS_F32;
}

// A dense row-major view that lives until the instruction ends. It is empty, and the core has a
// fault, if memory has run out.
PtoView pto_temporary(PtoCore *core, PtoElement element, int64_t rows, int64_t cols);
PtoView pto_temporary_copy(PtoCore *core, PtoElement element, const PtoView *src);

// The views must not overlap, unless they coincide.
void pto_copy(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

// The same for two tiles' views, which may overlap.
void pto_move(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

// A copy to global memory, which heeds pto_core_stream.
void pto_copy_out(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

void pto_fill(PtoCore *core, const PtoView *dst, uint64_t bits);

// dst = f(a, b). A function of one number takes the same view twice.
void pto_map(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *a, const PtoView *b);

// Folds each row of src into a column, or each column into a row.
void pto_fold_rows(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src);
void pto_fold_cols(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src);

#endif
