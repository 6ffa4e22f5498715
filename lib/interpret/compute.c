// Ops that compute a tensor or a tile from more than one place of their operands.
#include "common/rows.h"
#include "interpret/machine.h"
#include "tensor/tensor.h"
#include "tile/tile.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Type result_elem(Op op) { return bounds_of(op_result(op, 0)).elem; }

// Lets an axis of size 1 stand for every position; `size` is narrowed to what is valid in it.
static void align_axis(Array *array, Value value, int d, int64_t *size) {
  bool repeats = bounds_of(value).dims[d] == 1;
  if (repeats) array->stride[d] = 0;
  if (!repeats || !array->size[d]) *size = MIN(*size, array->size[d]);
}

// Aligns the first `count` axes of two operands, but for `skipped`.
static Array align(Op op, Array *a, Array *b, int count, int skipped) {
  Array shape = {.rank = a->rank};
  for (int d = 0; d < count; d++) {
    if (d == skipped) continue;
    shape.size[d] = INT64_MAX;
    align_axis(a, op_operand(op, 0), d, &shape.size[d]);
    align_axis(b, op_operand(op, 1), d, &shape.size[d]);
    if (shape.size[d] == INT64_MAX) shape.size[d] = 1;
  }
  return shape;
}

static void step_reduce(Machine *m, Op op) {
  Array in = array_of(m, op, 0), shape = in;
  int axis = axis_of(op);
  shape.size[axis] = 1;
  Array out = make_result(m, op, shape);
  Binary *join = binary_named(math_row(op)->joiner, result_elem(op));
  FOR_POSITIONS(p, out) {
    double total = convert(result_elem(op), math_row(op)->empty, 0, true);
    for (int64_t i = 0; i < in.size[axis]; i++)
      total = join(total, element(&in, p)[i * in.stride[axis]]);
    *element(&out, p) = rounded(result_elem(op), total);
  }
}

// NaN counts as the largest.
static bool precedes(double x, double y, bool descending) {
  if (descending) SWAP(x, y);
  return x < y || (isnan(y) && !isnan(x));
}

static void step_position(Machine *m, Op op) {
  Array in = array_of(m, op, 0), shape = in;
  int axis = axis_of(op);
  shape.size[axis] = 1;
  Array out = make_result(m, op, shape);
  bool largest = is_tensor_argmax(op);
  FOR_POSITIONS(p, out) {
    int64_t best = 0, step = in.stride[axis];
    for (int64_t i = 1; i < in.size[axis]; i++) {
      double x = element(&in, p)[i * step], y = element(&in, p)[best * step];
      if (!isnan(y) && (isnan(x) || precedes(x, y, largest))) best = i;
    }
    *element(&out, p) = in.size[axis] ? (double)best : -1;
  }
}

static void step_scan(Machine *m, Op op) {
  Array in = array_of(m, op, 0), out = make_result(m, op, in);
  int axis = axis_of(op);
  Binary *join = binary_named(is_tensor_cumsum(op) ? "add" : "mul", result_elem(op));
  FOR_POSITIONS(p, out)
    *element(&out, p) =
        p.at[axis] ? join(element(&out, p)[-out.stride[axis]], *element(&in, p)) : *element(&in, p);
  FOR_POSITIONS(p, out) *element(&out, p) = rounded(result_elem(op), *element(&out, p));
}

int64_t sorted_place(const double *x, int64_t at, int64_t count, bool descending) {
  int64_t place = 0;
  for (const double *y = x - at; y < x - at + count; y++)
    place += y < x ? !precedes(*x, *y, descending) : precedes(*y, *x, descending);
  return place;
}

static void step_argsort(Machine *m, Op op) {
  Array in = array_of(m, op, 0), shape = in;
  int last = in.rank - 1;
  shape.size[last] = MIN(in.size[last], op_int_attr(op, "count", INT64_MAX));
  Array out = make_result(m, op, shape);
  bool descending = op_has_attr(op, "descending");
  FOR_POSITIONS(p, in) {
    Position place = p;
    place.at[last] = sorted_place(element(&in, p), p.at[last], in.size[last], descending);
    if (place.at[last] < out.size[last]) *element(&out, place) = (double)p.at[last];
  }
}

static void step_sort(Machine *m, Op op) {
  Array keys = array_of(m, op, 0), positions = array_of(m, op, 1);
  Array sorted = make_result(m, op, keys), moved = make_array(m, op_result(op, 1), 2, keys.size);
  int64_t count = MIN(array_count(positions), MIN(array_count(sorted), array_count(moved)));
  for (int64_t i = 0; i < count; i++) {
    int64_t place = 0;
    for (int64_t j = 0; j < count; j++)
      place += j < i ? !precedes(keys.data[i], keys.data[j], true)
                     : precedes(keys.data[j], keys.data[i], true);
    sorted.data[place] = keys.data[i], moved.data[place] = positions.data[i];
  }
}

// Elsewhere a scale is only moved, so it is held as if it were any 8-bit float.
static double scale_of(Type any, double held) {
  uint8_t code;
  write_number(dtype_type(mlirTypeGetContext(any), PTO_F8E8M0), &code, 0, held);
  return code == UINT8_MAX ? NAN : ldexp(1, code - 127);
}

// `scales` are null, or for each side by its own axis and then by k.
static void multiply_into(Array out, Array a, Array b, const Array *scales, Type elem) {
  int row = out.rank - 2, col = row + 1;
  int64_t depth = MIN(a.size[col], b.size[row]), a_step = a.stride[col], b_step = b.stride[row];
  a.stride[col] = b.stride[row] = 0;
  FOR_POSITIONS(p, out) {
    const double *x = element(&a, p), *y = element(&b, p);
    double sum = *element(&out, p);
    for (int64_t k = 0; k < depth; k++) {
      double term = x[k * a_step] * y[k * b_step];
      for (int side = 0; scales && side < 2; side++) {
        Array own = scales[side];
        own.stride[row + side] = own.stride[row], own.stride[col - side] = 0;
        term *= scale_of(elem, element(&own, p)[k / MX_BLOCK * scales[side].stride[col]]);
      }
      sum += term;
    }
    *element(&out, p) = rounded(elem, sum);
  }
}

static void swap_axes(Array *array, int64_t a, int64_t b) {
  SWAP(array->size[a], array->size[b]);
  SWAP(array->stride[a], array->stride[b]);
}

static void start_from_bias(Machine *m, Group extras, Array out) {
  if (!bias_among(extras).ptr) return;
  Array row = array_of(m, extras.op, extras.first);
  int last = out.rank - 1;
  out.size[last] = MIN(out.size[last], row.size[row.rank - 1]);
  FOR_POSITIONS(p, out) *element(&out, p) = row.data[p.at[last] * row.stride[row.rank - 1]];
}

void drain_sums(Op op, Array sums, Array out, Type elem) {
  bool relu = op_has_attr(op, "relu");
  Attr scale = op_attr(op, "scale");
  float factor = scale.ptr ? (float)mlirFloatAttrGetValueDouble(scale) : 1;
  bool real = type_is_float(elem);
  FOR_POSITIONS(p, sums) {
    double sum = relu && *element(&sums, p) < 0 ? 0 : *element(&sums, p);
    if (scale.ptr) sum = (float)sum * factor;
    if (scale.ptr) sum = real ? fmin(fmax(sum, -65504), 65504) : fmin(fmax(rint(sum), -128), 127);
    *element(&out, p) = rounded(elem, sum);
  }
}

static void step_matmul(Machine *m, Op op) {
  Group extras = is_tile_matmul(op) ? tile_matmul_extras(op) : tensor_matmul_extras(op);
  Group given = scales_among(extras);
  Array both[2] = {0}, *scales = given.count ? both : NULL;
  for (int side = 0; side < given.count; side++) {
    both[side] = array_of(m, op, given.first + side);
    for (int d = 0; d < both[side].rank - 2; d++)
      if (value_shape(group_at(given, side)).dims[d] == 1) both[side].stride[d] = 0;
  }
  if (is_tile_matmul(op)) {
    if (scales) swap_axes(&scales[1], ROWS, COLS);
    Array a = array_of(m, op, TILE_MATMUL_LHS), b = array_of(m, op, TILE_MATMUL_RHS);
    Array sum = array_of(m, op, TILE_MATMUL_SUM), out = make_result(m, op, sum);
    if (!index_of(m, op, TILE_MATMUL_FIRST))
      copy_array(whole_of(sum, tile_matmul_sum(op)), whole_of(out, op_result(op, 0)));
    else start_from_bias(m, extras, out);
    return multiply_into(
        array_part(out, (int64_t[]){0, 0}, (int64_t[]){a.size[ROWS], b.size[COLS]}), a, b, scales,
        result_elem(op));
  }
  Array a = array_of(m, op, 0), b = array_of(m, op, 1);
  int row = a.rank - 2, col = row + 1;
  if (op_has_attr(op, "a_trans")) swap_axes(&a, row, col);
  if (op_has_attr(op, "b_trans")) swap_axes(&b, row, col);
  Array shape = align(op, &a, &b, row, NO_AXIS);
  shape.size[row] = a.size[row], shape.size[col] = b.size[col];
  for (int side = 0; side < given.count; side++)
    shape.size[row + side] = MIN(shape.size[row + side], both[side].size[row]);
  Array out = make_result(m, op, shape);
  start_from_bias(m, extras, out);
  multiply_into(out, a, b, scales,
                op_has_attr(op, "scale") ? dtype_type(op_context(op), PTO_I32) : result_elem(op));
  drain_sums(op, out, out, result_elem(op));
}

static void step_transpose(Machine *m, Op op) {
  Array in = array_of(m, op, 0);
  int64_t axes[2] = {ROWS, COLS};
  op_ints_attr(op, "axes", axes, 2);
  swap_axes(&in, axes[0], axes[1]);
  copy_array(in, make_result(m, op, in));
}

// A result whose extents are its sizes, or else the op's operands from `first` on.
static Array make_valid(Machine *m, Op op, int first) {
  Shape shape = bounds_of(op_result(op, 0));
  for (int d = 0; d < shape.rank && first < op_operand_count(op); d++) {
    int64_t valid = MAX(index_of(m, op, first + d), 0);
    shape.dims[d] = shape.dims[d] == DYNAMIC ? valid : MIN(valid, shape.dims[d]);
  }
  return make_array(m, op_result(op, 0), shape.rank, shape.dims);
}

static void fill(Array out, double x) {
  FOR_POSITIONS(p, out) *element(&out, p) = x;
}

static void step_full(Machine *m, Op op) {
  fill(make_valid(m, op, 1), rounded(result_elem(op), scalar_of(m, op, 0)));
}

static void step_iota(Machine *m, Op op) {
  bool tile = op_in_dialect(op, "pto_tile"); // which has a start before its extents
  Array out = make_valid(m, op, tile);
  FOR_POSITIONS(p, out) *element(&out, p) = (double)(p.at[tile] + (tile ? index_of(m, op, 0) : 0));
}

static void step_broadcast(Machine *m, Op op) {
  Array in = array_of(m, op, 0);
  Shape shape = bounds_of(op_result(op, 0));
  for (int d = 0; d < in.rank; d++) {
    int64_t size = op_operand_count(op) > 1 ? MAX(index_of(m, op, 1 + d), 0) : INT64_MAX;
    if (shape.dims[d] != DYNAMIC) size = MIN(size, shape.dims[d]);
    align_axis(&in, op_operand(op, 0), d, &size);
    in.size[d] = size;
  }
  copy_array(in, make_result(m, op, in));
}

// The operand's sizes, where its extents may be less.
static Array whole_shape(Machine *m, Op op, int i) {
  Array shape = array_of(m, op, i);
  Shape bounds = bounds_of(op_operand(op, i));
  for (int d = 0; d < shape.rank; d++)
    if (bounds.dims[d] != DYNAMIC) shape.size[d] = bounds.dims[d];
  return shape;
}

static void step_fillpad(Machine *m, Op op) {
  Array out = make_result(m, op, whole_shape(m, op, 0));
  fill(out, rounded(result_elem(op), scalar_of(m, op, 1)));
  copy_array(array_of(m, op, 0), out);
}

static void step_concat(Machine *m, Op op) {
  int axis = axis_of(op);
  Array shape = array_of(m, op, 0);
  int64_t offsets[PTO_MAX_RANK] = {0};
  for (int i = 0; i < op_operand_count(op); i++) {
    Array part = array_of(m, op, i);
    for (int d = 0; d < shape.rank; d++)
      if (d != axis) shape.size[d] = MIN(shape.size[d], part.size[d]);
    shape.size[axis] = offsets[axis] + part.size[axis];
    offsets[axis] += whole_shape(m, op, i).size[axis];
  }
  if (bounds_of(op_result(op, 0)).dims[axis] == DYNAMIC) shape.size[axis] = offsets[axis];
  Array out = make_result(m, op, shape);
  offsets[axis] = 0;
  for (int i = 0; i < op_operand_count(op); i++) {
    copy_array(array_of(m, op, i), array_part(out, offsets, out.size));
    offsets[axis] += whole_shape(m, op, i).size[axis];
  }
}

// An element keeps its place in the row-major order of the whole shape.
static void step_reshape(Machine *m, Op op) {
  Array in = array_of(m, op, 0), from = whole_shape(m, op, 0), to = {0}, valid;
  Shape shape = bounds_of(op_result(op, 0));
  to.rank = shape.rank;
  memcpy(to.size, shape.dims, sizeof to.size);
  valid = to;
  AxisRuns runs = reshape_runs(bounds_of(op_operand(op, 0)), shape);
  FOR_EACH(run, runs) {
    int64_t all = 1, some = 1, known = 1, rest = 1;
    for (int d = run->from_first; d < run->from_end; d++) all *= from.size[d], some *= in.size[d];
    for (int d = run->to_first; d < run->to_end; d++)
      known *= to.size[d] == DYNAMIC ? 1 : to.size[d];
    for (int d = run->to_end; d-- > run->to_first; rest *= to.size[d]) {
      if (to.size[d] == DYNAMIC) to.size[d] = all / MAX(known, 1);
      valid.size[d] = d > run->to_first || some == all ? to.size[d] : some / MAX(rest, 1);
    }
  }
  for (int d = 0; d < in.rank; d++)
    if (from.size[d] == 1) valid.size[0] *= in.size[d];
  for (int d = 0; d < to.rank && op_operand_count(op) > 1; d++)
    valid.size[d] = MAX(MIN(index_of(m, op, 1 + d), to.size[d]), 0);
  Array out = make_result(m, op, valid);
  FOR_POSITIONS(p, out) {
    int64_t flat = 0;
    for (int d = 0; d < to.rank; d++) flat = flat * to.size[d] + p.at[d];
    Position source = {0};
    for (int d = from.rank; d-- && !source.done; flat /= MAX(from.size[d], 1)) {
      source.at[d] = flat % MAX(from.size[d], 1);
      source.done = source.at[d] >= in.size[d];
    }
    if (!source.done) *element(&out, p) = *element(&in, source);
  }
}

static void step_bitcast(Machine *m, Op op) {
  Array in = array_of(m, op, 0), shape = in;
  Type from = bounds_of(op_operand(op, 0)).elem, to = result_elem(op);
  int last = in.rank - 1, from_bytes = number_bytes(from), to_bytes = number_bytes(to);
  shape.size[last] = in.size[last] * from_bytes / to_bytes;
  for (int d = 0; d < op_operand_count(op) - 1; d++) // a tile's own extents
    shape.size[d] = MIN(shape.size[d], index_of(m, op, TILE_BITCAST_ROWS + d));
  Array out = make_result(m, op, shape);
  FOR_POSITIONS(p, out) {
    char bytes[sizeof(int64_t)] = {0};
    int64_t start = p.at[last] * to_bytes;
    Position source = p;
    source.at[last] = start / from_bytes;
    for (int i = 0; i < MAX(to_bytes / from_bytes, 1); i++)
      write_number(from, bytes, i, element(&in, source)[i]);
    *element(&out, p) = read_number(to, bytes, start % from_bytes / to_bytes);
  }
}

static void step_gather(Machine *m, Op op) {
  Array in = array_of(m, op, 0), index = array_of(m, op, 1);
  int axis = axis_of(op);
  Array shape = align(op, &in, &index, in.rank, axis);
  shape.size[axis] = index.size[axis];
  Array out = make_result(m, op, shape);
  FOR_POSITIONS(p, out) {
    Position source = p;
    double at = *element(&index, p);
    if (at < 0 || at >= (double)in.size[axis]) return fail(m, op, "an index is out of range");
    source.at[axis] = (int64_t)at;
    *element(&out, p) = *element(&in, source);
  }
}

static void step_lookup(Machine *m, Op op) {
  Array positions = array_of(m, op, 0), table = array_of(m, op, 1),
        out = make_result(m, op, positions);
  FOR_POSITIONS(p, out) {
    double at = *element(&positions, p);
    if (at < 0 || at >= (double)array_count(table)) return fail(m, op, "an index is out of range");
    *element(&out, p) = table.data[(int64_t)at];
  }
}

const StepRow compute_steps[] = {
    {"sum", step_reduce},
    {"prod", step_reduce},
    {"amax", step_reduce},
    {"amin", step_reduce},
    {"argmax", step_position},
    {"argmin", step_position},
    {"cumsum", step_scan},
    {"cumprod", step_scan},
    {"argsort", step_argsort},
    {"matmul", step_matmul},
    {"transpose", step_transpose},
    {"full", step_full},
    {"iota", step_iota},
    {"broadcast", step_broadcast},
    {"fillpad", step_fillpad},
    {"concat", step_concat},
    {"reshape", step_reshape},
    {"bitcast", step_bitcast},
    {"gather", step_gather},
    {"sort", step_sort},
    {"lookup", step_lookup},
    {"convolve", step_convolve},
    {"routine", step_routine},
    {"patches", step_patches},
    {"patch_matmul", step_patch_matmul},
    {0},
};
