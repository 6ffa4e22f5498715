// The routines whose data say which elements move: gather and scatter. They go an element at a
// time, which x86's gather instruction does no faster, or a row at a time where the index repeats.
#include "tile/routine.h"
#include "tile/source.h"

#include <inttypes.h>

#define INLINE static inline __attribute__((always_inline))

// Strides count elements.
typedef struct {
  char *data;
  ptrdiff_t down, across;
} Matrix;

// A plane's elements in their order, and the table's that each is paired with. The table's strides
// leave out the indexed axis.
typedef struct {
  Matrix listed, index, table;
  ptrdiff_t along; // the table's stride on that axis
  int64_t rows, cols, limit;
  PtoElement element;
  bool long_index, scatters, replaces;
  PtoFunction join;
} Pairing;

static Matrix matrix_of(const PtoView *view) {
  return (Matrix){view->data, view->down.stride[0], view->across.stride[0]};
}

INLINE int64_t index_at(Matrix index, bool long_index, int64_t row, int64_t col) {
  int64_t at = row * index.down + col * index.across;
  return long_index ? ((const int64_t *)index.data)[at] : ((const int32_t *)index.data)[at];
}

static void join_bits(const Pairing *p, char *to, const char *from) {
  uint64_t a = pto_bits_load(p->element, to, 0), b = pto_bits_load(p->element, from, 0);
  if (pto_is_integer(p->element))
    a = (uint64_t)pto_function_integer(p->join, pto_bits_to_integer(p->element, a),
                                       pto_bits_to_integer(p->element, b), p->element == PTO_U64);
  else
    a = pto_element_encode(p->element,
                           pto_function_real(p->join, (float)pto_element_decode(p->element, a),
                                             (float)pto_element_decode(p->element, b)));
  pto_bits_store(p->element, to, 0, a);
}

typedef enum { TAKE, REPLACE, ADD_REALS, JOIN } Action;

// False at an index that is outside the table.
INLINE bool pair_elements(const Pairing *given, Action action, int64_t size, bool long_index,
                          int64_t *out_index) {
  const Pairing p = *given;
  for (int64_t row = 0; row < p.rows; row++) {
    char *listed = p.listed.data + row * p.listed.down * size;
    char *table = p.table.data + row * p.table.down * size;
    _Pragma("GCC unroll 4") for (int64_t col = 0; col < p.cols; col++) {
      int64_t at = index_at(p.index, long_index, row, col);
      if (__builtin_expect((uint64_t)at >= (uint64_t)p.limit, 0)) return *out_index = at, false;
      char *near = listed + col * size, *far = table + (col * p.table.across + at * p.along) * size;
      if (action == TAKE) memcpy(near, far, (size_t)size);
      else if (action == REPLACE) memcpy(far, near, (size_t)size);
      else if (action == ADD_REALS) *(float *)far += *(float *)near;
      else join_bits(given, far, near);
    }
  }
  return true;
}

// Constants make each a plain loop. The commonest has unit strides too.
INLINE bool pair_sized(const Pairing *p, Action action, int64_t size, int64_t *out_index) {
  if (p->long_index) return pair_elements(p, action, size, true, out_index);
  if (p->along != 1 || p->table.across || p->index.across != 1)
    return pair_elements(p, action, size, false, out_index);
  Pairing plain = *p;
  plain.along = plain.index.across = 1, plain.table.across = 0;
  return pair_elements(&plain, action, size, false, out_index);
}

INLINE bool move_elements(const Pairing *p, Action action, int64_t *out_index) {
  switch (pto_bits(p->element)) {
  case 8: return pair_sized(p, action, 1, out_index);
  case 16: return pair_sized(p, action, 2, out_index);
  case 32: return pair_sized(p, action, 4, out_index);
  default: return pair_sized(p, action, 8, out_index);
  }
}

static bool pair_rows(PtoCore *core, const Pairing *p, int64_t *out_index) {
  int64_t size = pto_bits(p->element) / 8;
  for (int64_t row = 0; row < p->rows; row++) {
    int64_t at = *out_index = index_at(p->index, p->long_index, row, 0);
    if ((uint64_t)at >= (uint64_t)p->limit) return false;
    char *near = p->listed.data + row * p->listed.down * size,
         *far = p->table.data + at * p->along * size;
    PtoRows to = {p->scatters ? far : near, .element = p->element}, from = to;
    from.data = p->scatters ? near : far;
    if (!p->scatters && pto_core_streams(core, near)) {
      core->kernels->stream(&to, &from, 1, p->cols * size);
    } else if (!p->scatters || p->replaces) {
      core->kernels->convert(&to, &from, 1, p->cols, (PtoCast){0});
    } else {
      PtoView total = pto_view_strided(far, p->element, 1, p->cols, 0, 1), more = total;
      more.data = near;
      pto_map(core, p->join, &total, &total, &more);
    }
  }
  return true;
}

static bool pair(PtoCore *core, const Pairing *p, int64_t *out_index) {
  enum { WORTH_A_CALL = 8 }; // columns
  if (!p->index.across && p->table.across && p->cols >= WORTH_A_CALL)
    return pair_rows(core, p, out_index);
  if (!p->scatters) return move_elements(p, TAKE, out_index);
  if (p->replaces) return move_elements(p, REPLACE, out_index);
  if (p->element == PTO_F32 && p->join == PTO_FN_ADD) return pair_sized(p, ADD_REALS, 4, out_index);
  return pair_elements(p, JOIN, pto_bits(p->element) / 8, p->long_index, out_index);
}

// The message is the one that a chip's kernel prints, in which axes count from the first of `rank`.
static void pair_planes(const PtoRoutine *r, Pairing p, int64_t rank) {
  const int axis = pto_routine_axis(r), listed = p.scatters, table = !p.scatters;
  const PtoGlobal *tensors = r->tensors, *index = &tensors[2];
  PtoCore *core = r->step->core;
  pto_routine_expects(r, tensors[0].element == tensors[1].element,
                      "dst and src of one element type");
  pto_routine_expects(r, index->element == PTO_I32 || index->element == PTO_I64,
                      "indices of i32 or i64");
  pto_routine_expects(r,
                      pto_routine_fits(index, &tensors[listed], -1, true) &&
                          pto_routine_fits(&tensors[table], &tensors[listed], axis, !p.scatters),
                      "shapes that agree");
  if (!pto_step_begin(r->step)) return;
  p.element = tensors[0].element, p.long_index = index->element == PTO_I64;
  p.limit = tensors[table].extents[axis], p.along = tensors[table].strides[axis];
  for (PtoPlanes planes = pto_planes(r, listed, axis); pto_planes_next(&planes);) {
    p.listed = matrix_of(&planes.at[listed]), p.table = matrix_of(&planes.at[table]);
    p.index = matrix_of(&planes.at[2]);
    p.rows = planes.at[listed].rows, p.cols = planes.at[listed].cols;
    *(axis == PTO_LAST_AXIS ? &p.table.across : &p.table.down) = 0;
    int64_t outside;
    if (!pair(core, &p, &outside))
      pto_core_fault(
          core,
          "%s: the index %" PRId64 " is outside axis %" PRId64 ", which has %" PRId64 " elements",
          source_of_step(r->step->call->site).text, outside, rank + r->options[0], p.limit);
  }
}

void pto_routine_gather(const PtoRoutine *r) { pair_planes(r, (Pairing){0}, r->options[1]); }

void pto_routine_scatter(const PtoRoutine *r) {
  Pairing p = {.scatters = true, .replaces = r->options[1] == PTO_JOIN_REPLACE};
  if (!p.replaces) p.join = pto_routine_join(r);
  pair_planes(r, p, r->options[2]);
}
