// Operations on whole views, of any layout and element type. They cut a view into rectangles that
// the kernels take, or pass it through working memory. Shapes come from the destination.
#ifndef PTO_TILE_COMPUTE_H
#define PTO_TILE_COMPUTE_H

#include "tile/core_impl.h"
#include "tile/view.h"

// Whether a kernel can use the view where it lies, as rows of `element`.
static inline bool pto_view_is_rows(const PtoView *view, PtoElement element) {
  return view->element == element && view->down.depth == 0 && view->across.depth == 0 &&
         (view->across.stride[0] == 1 || view->cols == 1);
}

static inline PtoRows pto_view_rows(const PtoView *view) {
  return (PtoRows){pto_view_address(view, view->start),
                   view->down.stride[0] * pto_bits(view->element) >> 3, view->element, false, NULL};
}

// The same, as panels.
bool pto_view_as_panels(const PtoView *view, PtoPanels *out);

// A view as a kernel's source, which is copied to working memory if need be.
PtoRows pto_source_rows(PtoCore *core, const PtoView *view, PtoElement element);

// Floats are computed as f32 and rounded once; integers in 64 bits, and wrapped.
static inline PtoElement pto_working_element(PtoElement element) {
  if (element == PTO_U64) return element;
  return pto_is_integer(element) ? PTO_I64 : PTO_F32;
}

// The same, where a result is wrapped to the element anyway: i32 serves for all that it holds.
static inline PtoElement pto_wrapping_element(PtoElement element) {
  bool fits = pto_is_integer(element) && pto_bits(element) <= 32 && element != PTO_U32;
  return fits ? PTO_I32 : pto_working_element(element);
}

// A dense row-major view that lives until the instruction ends. It is empty, and the core has a
// fault, if memory has run out.
PtoView pto_temporary(PtoCore *core, PtoElement element, int64_t rows, int64_t cols);
PtoView pto_temporary_copy(PtoCore *core, PtoElement element, const PtoView *src);

// Whether the spans of two views, which are not empty, meet.
bool pto_views_overlap(const PtoView *a, const PtoView *b);

// The views must not overlap, unless they coincide.
void pto_copy(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

// The same for two tiles' views, which may overlap.
void pto_move(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

// One value, repeated over a shape. The view refers to `storage`.
PtoView pto_constant(uint64_t *storage, PtoElement element, PtoScalar value, int64_t rows,
                     int64_t cols);

// dst = f(dst, src) in global memory, without losing another core's update.
void pto_update_atomically(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src);

// A copy to global memory, which heeds pto_core_stream.
void pto_copy_out(PtoCore *core, const PtoView *dst, const PtoView *src, PtoCast cast);

void pto_fill(PtoCore *core, const PtoView *dst, uint64_t bits);

// dst = f(a, b), in integers if both are. A function of one number takes the same view twice.
void pto_map(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *a, const PtoView *b);

// Folds each row of src into a column, or each column into a row.
void pto_fold_rows(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src);
void pto_fold_cols(PtoCore *core, PtoFunction f, const PtoView *dst, const PtoView *src);

#endif
