// Sums of products as matmuls, whatever the order and the number of their axes.
#include "common/checks.h"
#include "passes/import/import.h"

// One axis of a matrix stands for a set of the loops.
static Axis joined(Importer *im, const Tensor *t, AxisSet set) {
  Value size = index_const(im->b, 1);
  FOR_AXES(axis, set) size = index_mul(im->b, size, t->axes[axis].size);
  return axis_sized(size);
}

typedef struct {
  int order[MAX_AXES], count; // the loops, set after set
  Axis axes[3];
  int rank;
} Matrix;

static Matrix matrix_of(Importer *im, const Tensor *t, AxisSet batch, AxisSet rows,
                        AxisSet columns) {
  Matrix m = {0};
  const AxisSet sets[] = {batch, rows, columns};
  for (int i = !batch; i < 3; i++) {
    FOR_AXES(axis, sets[i]) m.order[m.count++] = axis;
    m.axes[m.rank++] = joined(im, t, sets[i]);
  }
  return m;
}

static Value factor(Importer *im, const Tensor *t, Matrix m) {
  return materialize(im, reshape(im, pick_axes(im, t, m.order, m.count), m.axes, m.rank));
}

// An axis of size 1 may be taken as real.
static AxisSet unit_axes(const Tensor *t) {
  AxisSet set = 0;
  for (int d = 0; d < t->rank; d++) set |= (AxisSet)(t->axes[d].dim == 1) << d;
  return set;
}

bool contract(Importer *im, Tensor x, Tensor y, AxisSet summed, Type elem, Tensor *out) {
  AxisSet in_x = varying_axes(&x), in_y = varying_axes(&y), batch = in_x & in_y & ~summed;
  AxisSet rows = in_x & ~in_y & ~summed, columns = in_y & ~in_x & ~summed;
  if (!(rows | columns) || !in_x || !in_y || summed & ~(in_x & in_y) & ~unit_axes(&x) ||
      !element_in(x.elem, ELEMENTS_FACTORS) || !(type_is_float(elem) || type_is(elem, PTO_I32)))
    return false;
  Value lhs = factor(im, &x, matrix_of(im, &x, batch, rows, summed));
  Value rhs = factor(im, &y, matrix_of(im, &y, batch, summed, columns));
  Matrix m = matrix_of(im, &x, batch, rows, columns);
  Tensor matmul =
      wrap(build_compute(im, "matmul", VALUES(lhs, rhs), elem, (Attrs){0}), m.axes, m.rank);
  matmul = reshape(im, matmul, pick_axes(im, &x, m.order, m.count).axes, m.count);

  *out = x;
  out->value = matmul.value, out->elem = elem;
  for (int d = 0; d < out->rank; d++) out->axes[d].source = REPEATED;
  for (int d = 0; d < m.count; d++) out->axes[m.order[d]] = matmul.axes[d];
  return true;
}
