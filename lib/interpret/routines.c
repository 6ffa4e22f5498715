// The routines of ptoc/routines.h, and the convolution that one of them computes.
#include "ptoc/routines.h"
#include "common/rows.h"
#include "interpret/machine.h"
#include "tensor/tensor.h"
#include <string.h>

typedef struct {
  Machine *m;
  Op op;
  Array dst, src, other; // an axis of one element repeats
  Type elem;
  int64_t options[PTO_CONV_OPTIONS];
} Call;

static bool contains(const Array *array, Position p) {
  for (int d = 0; d < array->rank; d++)
    if (p.at[d] < 0 || (p.at[d] >= array->size[d] && array->size[d] != 1)) return false;
  return true;
}

static double *at(const Call *c, const Array *array, Position p) {
  static double nowhere;
  if (contains(array, p)) return element(array, p);
  return fail(c->m, c->op, "the operands' shapes do not agree"), &nowhere;
}

static int axis_at(const Call *c, int option) {
  return (int)MIN(MAX(c->dst.rank + c->options[option], 0), c->dst.rank - 1);
}
static int axis_in(const Call *c) { return axis_at(c, 0); }

static const MathRow *fold_of(const Call *c) {
  static const char *const names[] = {"sum", "prod", "amax", "amin"};
  return (uint64_t)c->options[1] < COUNT(names) ? math_row_named(names[c->options[1]]) : NULL;
}

static double joined(const Call *c, double x, double y) {
  return fold_of(c) ? rounded(c->elem, binary_named(fold_of(c)->joiner, c->elem)(x, y)) : y;
}

static void move_indexed(const Call *c, bool scatters) {
  Array listed = scatters ? c->src : c->dst, table = scatters ? c->dst : c->src;
  FOR_POSITIONS(p, listed) {
    Position place = p;
    double index = *at(c, &c->other, p);
    if (index < 0 || index >= (double)table.size[axis_in(c)])
      return fail(c->m, c->op, "an index is out of range");
    place.at[axis_in(c)] = (int64_t)index;
    double *near = element(&listed, p), *far = at(c, &table, place);
    if (scatters) *far = joined(c, *far, *near);
    else *near = *far;
  }
}

static void run_gather(const Call *c) { move_indexed(c, false); }
static void run_scatter(const Call *c) { move_indexed(c, true); }

static void run_copy(const Call *c) {
  FOR_POSITIONS(p, c->dst) {
    Position from = p;
    SWAP(from.at[axis_at(c, 0)], from.at[axis_at(c, 1)]);
    *element(&c->dst, p) = *at(c, &c->src, from);
  }
}

static void run_scan(const Call *c) {
  int axis = axis_in(c);
  FOR_POSITIONS(p, c->dst) {
    double *to = element(&c->dst, p), x = *at(c, &c->src, p);
    *to = p.at[axis] ? joined(c, to[-c->dst.stride[axis]], x) : x;
  }
}

static void run_fold(const Call *c) {
  if (!fold_of(c)) return fail(c->m, c->op, "there is no such join");
  FOR_POSITIONS(p, c->dst) *element(&c->dst, p) = convert(c->elem, fold_of(c)->empty, 0, true);
  FOR_POSITIONS(p, c->src) *at(c, &c->dst, p) = joined(c, *at(c, &c->dst, p), *element(&c->src, p));
}

static void run_argsort(const Call *c) {
  int last = c->src.rank - 1;
  FOR_POSITIONS(p, c->src) {
    Position place = p;
    place.at[last] =
        sorted_place(element(&c->src, p), p.at[last], c->src.size[last], c->options[0]);
    if (place.at[last] < c->dst.size[last]) *at(c, &c->dst, place) = (double)p.at[last];
  }
}

// The element of the image that an output meets at a place in its filter; 0 in the padding.
static double met(const Call *c, Position output, Position tap) {
  const int64_t *o = c->options;
  int64_t group = (o[PTO_CONV_FIRST_FILTER] + output.at[1]) / MAX(o[PTO_CONV_GROUP_FILTERS], 1);
  int64_t rest = o[PTO_CONV_FIRST_OUTPUT] + output.at[2];
  Position place = {.at = {output.at[0], group * c->other.size[1] + tap.at[1]}};
  for (int d = c->src.rank - 1, own = 2; d >= 2;
       rest /= MAX(o[PTO_CONV_OUTPUTS + own], 1), d--, own--) {
    place.at[d] = rest % MAX(o[PTO_CONV_OUTPUTS + own], 1) * o[PTO_CONV_STRIDES + own] +
                  tap.at[d] * o[PTO_CONV_DILATIONS + own] - o[PTO_CONV_PADDINGS + own];
    if (place.at[d] < 0 || place.at[d] >= c->src.size[d]) return 0;
  }
  return *at(c, &c->src, place);
}

static void run_conv(const Call *c) {
  Array filter = c->other;
  filter.size[0] = 1;
  FOR_POSITIONS(p, c->dst) {
    double sum = 0;
    FOR_POSITIONS(tap, filter) {
      Position own = tap;
      own.at[0] = p.at[1];
      sum += *at(c, &c->other, own) * met(c, p, tap);
    }
    *element(&c->dst, p) = rounded(c->elem, sum);
  }
}

void step_convolve(Machine *m, Op op) {
  Shape shape = bounds_of(op_result(op, 0));
  Call c = {m, op, .src = array_of(m, op, 0), array_of(m, op, 1), shape.elem};
  c.dst = make_array(m, op_result(op, 0), 3,
                     (int64_t[]){c.src.size[0], c.other.size[0], shape.dims[2]});
  describe_conv(op, c.options);
  run_conv(&c);
}

void step_routine(Machine *m, Op op) {
  static const struct {
    const char *name;
    void (*run)(const Call *c);
  } routines[] = {
#define ROUTINE(name, ...) {#name, run_##name},
      PTO_ROUTINES(ROUTINE)};
  Call c = {m, op, .elem = value_shape(tile_routine_buffer(op)).elem};
  Array *arrays[] = {&c.dst, &c.src, &c.other};
  Group options = tile_routine_options(op);
  for (int i = 0; i < options.first && i < (int)COUNT(arrays); i++) {
    *arrays[i] = array_of(m, op, i);
    for (int d = 0; d < arrays[i]->rank; d++) arrays[i]->stride[d] *= arrays[i]->size[d] != 1;
  }
  for (int i = 0; i < options.count; i++) c.options[i] = index_of(m, op, options.first + i);
  for (size_t i = 0; i < COUNT(routines); i++)
    if (strcmp(routines[i].name, tile_routine_routine(op)) == 0) routines[i].run(&c);
}
