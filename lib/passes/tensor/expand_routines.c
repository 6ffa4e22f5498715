// The host's grids for the ops that one of ptoc/routines.h does whole. A routine works where the
// tensors lie and has no tiles to fit, so its grid only shares the work among threads.
#include "common/rows.h"
#include "exec/exec.h"
#include "passes/tensor/grids.h"
#include "ptoc/routines.h"
#include <string.h>

enum {
  POINT_ELEMENTS = 1 << 15,
  SORTED_ELEMENTS = 1 << 13, // of a point, where each takes longer
  NARROWEST = 512,           // columns: shorter runs of memory are slow to read
  UNKNOWN = 1024,            // what a dynamic axis is taken to be
};

static int64_t guessed(int64_t size) { return size == DYNAMIC ? UNKNOWN : MAX(size, 1); }

// Each point takes about so many elements of `work`, and all of the axis `whole`, if it has one.
static Point open_shares(Builder *b, const Region *work, int whole, int64_t elements, Op *grid) {
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1, 1, 1};
  int last = work->shape.rank - 1;
  if (whole != NO_AXIS) elements /= guessed(work->shape.dims[whole]);
  for (int d = last; d >= 0; d--) {
    if (d == whole) continue;
    int64_t size = guessed(work->shape.dims[d]), most = MAX(elements, d == last ? NARROWEST : 1);
    steps[d] =
        work->shape.dims[d] == DYNAMIC && d != last ? most : ceil_div(size, ceil_div(size, most));
    if (d == last && steps[d] < size) steps[d] = round_up(steps[d], 16);
    elements /= steps[d];
  }
  return whole == NO_AXIS ? open_grid(b, work, steps, 0, grid)
                          : open_across(b, *work, steps, whole, grid);
}

typedef struct {
  Region region;
  Value window;
} Operand;

static Operand operand_of(Builder *b, Region region) {
  return (Operand){region, region_window(b, &region)};
}

// What a point has of an operand. That is all of an axis that repeats, and of those in `whole`, a
// bit mask.
static Value share_of(Builder *b, const Operand *operand, Point point, unsigned whole) {
  int rank = operand->region.shape.rank;
  for (int d = 0; d < rank; d++)
    if (whole >> d & 1 || operand->region.shape.dims[d] == 1)
      point.offsets[d] = index_const(b, 0), point.sizes[d] = operand->region.extents[d];
  int64_t sizes[PTO_MAX_RANK] = {DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC, DYNAMIC};
  return build_exec_view(b, window_type(value_type(operand->window), sizes), operand->window,
                         values_at(point.offsets, rank), values_at(point.sizes, rank));
}

static void call(Builder *b, const char *name, Value dst, Values sources, const int64_t *options,
                 int count) {
  Value given[PTO_CONV_OPTIONS];
  for (int i = 0; i < count; i++) given[i] = index_const(b, options[i]);
  build_tile_routine(b, dst, sources, values_at(given, count), name);
}

static PtoJoin join_named(const char *name) {
  static const char *const names[] = {"add", "mul", "maximum", "minimum"};
  PtoJoin join = PTO_JOIN_ADD;
  while (join < PTO_JOIN_REPLACE && !(name && strcmp(name, names[join]) == 0)) join++;
  return join;
}

static void gather(Builder *b, Op op, const Region *out) {
  Operand dst = operand_of(b, *out), source = operand_of(b, region_of(b, source_of(op)));
  Operand index = operand_of(b, region_of(b, tensor_gather_index(op)));
  int axis = axis_of(op), rank = out->shape.rank;
  Op grid;
  Point point = open_shares(b, out, NO_AXIS, POINT_ELEMENTS, &grid);
  Value sources[] = {share_of(b, &source, point, 1U << axis), share_of(b, &index, point, 0)};
  call(b, "gather", share_of(b, &dst, point, 0), values_at(sources, 2),
       (int64_t[]){axis - rank, rank}, 2);
  build_after(b, grid);
}

// One point takes all of the axis in order, so no two write the same element.
static void scatter(Builder *b, Op op, const Region *moved) {
  Operand source = operand_of(b, region_of(b, source_of(op)));
  Operand index = operand_of(b, region_of(b, tensor_scatter_index(op)));
  Value buffer = tensor_scatter_buffer(op);
  Operand dst = {{.shape = value_shape(buffer)}, buffer};
  int axis = axis_of(op), rank = moved->shape.rank;
  for (int d = 0; d < rank; d++) dst.region.extents[d] = buffer_dim(b, buffer, d);
  Op grid;
  Point point = open_shares(b, moved, axis, POINT_ELEMENTS, &grid);
  Value sources[] = {share_of(b, &source, point, 0), share_of(b, &index, point, 0)};
  Value any =
      index_is_at_least(b, moved->extents[axis], 1); // or else the sources' shapes may differ
  if (!value_is(any, true)) build_if(b, any, (Types){0}, false);
  call(b, "scatter", share_of(b, &dst, point, 1U << axis), values_at(sources, 2),
       (int64_t[]){axis - rank, join_named(tensor_scatter_reduce(op)), rank}, 3);
  if (!value_is(any, true)) build_yield(b, NO_VALUES);
  build_after(b, grid);
}

// With two axes swapped, unless they are the same.
static void copy(Builder *b, Op op, const Region *out, const int64_t axes[2]) {
  enum { SQUARE = 128 }; // rows and columns of a point that turns them
  Operand dst = operand_of(b, *out), source = operand_of(b, region_of(b, source_of(op)));
  int rank = out->shape.rank;
  int64_t steps[PTO_MAX_RANK] = {1, 1, 1, 1, 1}, elements = POINT_ELEMENTS;
  for (int i = 0; i < 2 && axes[0] != axes[1]; i++)
    elements /= steps[axes[i]] = MIN(guessed(out->shape.dims[axes[i]]), SQUARE);
  for (int d = rank - 1; d >= 0; d--) {
    int64_t more = MIN(ceil_div(guessed(out->shape.dims[d]), steps[d]), MAX(elements, 1));
    steps[d] *= more, elements /= more;
  }
  Op grid;
  Point point = open_grid(b, out, steps, 0, &grid), from = point;
  SWAP(from.offsets[axes[0]], from.offsets[axes[1]]);
  SWAP(from.sizes[axes[0]], from.sizes[axes[1]]);
  call(b, "copy", share_of(b, &dst, point, 0), VALUES(share_of(b, &source, from, 0)),
       (int64_t[]){axes[0] - rank, axes[1] - rank}, 2);
  build_after(b, grid);
}

// A scan, a fold or a sort. `out` may be less than the source on any axis.
static void along_axis(Builder *b, Op op, const Region *out) {
  Operand dst = operand_of(b, *out), source = operand_of(b, region_of(b, source_of(op)));
  bool sorts = is_tensor_argsort(op), scans = scan_row(op);
  int rank = out->shape.rank, axis = sorts ? rank - 1 : axis_of(op);
  Region work = *out;
  work.shape.dims[axis] = source.region.shape.dims[axis];
  Op grid;
  Point point = open_shares(b, &work, axis, sorts ? SORTED_ELEMENTS : POINT_ELEMENTS, &grid);
  if (scans) source.region.extents[axis] = out->extents[axis];
  Value to = share_of(b, &dst, point, 1U << axis), from = share_of(b, &source, point, 1U << axis);
  if (sorts) call(b, "argsort", to, VALUES(from), (int64_t[]){tensor_argsort_descending(op)}, 1);
  else
    call(b, scans ? "scan" : "fold", to, VALUES(from),
         (int64_t[]){axis - rank, join_named((scans ? scan_row(op) : math_row(op))->joiner)}, 2);
  build_after(b, grid);
}

bool expand_as_routine(Builder *b, Op op, const Region *out) {
  bool folds = math_is(op, MATH_REDUCE) && axis_of(op) != out->shape.rank - 1 &&
               element_bytes(out->shape.elem) == 4 && proven_at_least(out->extents[axis_of(op)], 1);
  int last = out->shape.rank - 1;
  int64_t axes[] = {last, last};
  if (is_tensor_transpose(op)) op_ints_attr(op, "axes", axes, 2);
  // TFUSED would take a column's elements one at a time, where they do not adjoin.
  bool spreads = is_tensor_assemble(op) && last && out->shape.dims[last] == 1 &&
                 value_shape(out->buffer).dims[last] != 1;
  if (spreads || (axes[0] == last) != (axes[1] == last)) copy(b, op, out, axes);
  else if (is_tensor_gather(op)) gather(b, op, out);
  else if (is_tensor_scatter(op)) scatter(b, op, out);
  else if (folds || scan_row(op) || is_tensor_argsort(op)) along_axis(b, op, out);
  else return false;
  return true;
}

// ---- Convolution ----

enum {
  WANTED_POINTS = 8,    // of one image, if there is work enough
  FEWEST_FILTERS = 96,  // of a point, which unfolds its part of the image for them alone
  FEWEST_OUTPUTS = 192, // of a point, which reads its filters for them alone
  LEAST_WORK = 1 << 20, // multiply-adds that are worth another thread's help
};

// An even number of parts suits any even number of threads.
static int64_t step_for(int64_t size, int64_t parts, int64_t unit) {
  return MIN(round_up(ceil_div(size, parts > 1 ? parts / 2 * 2 : 1), unit), size);
}

static void choose_conv_steps(Shape out, Shape weight, int64_t groups, int64_t steps[3]) {
  int64_t filters = out.dims[1], outputs = out.dims[2];
  int64_t work = shape_elements(weight) * outputs * (groups == filters ? 4 : 1); // none is reused
  int64_t parts = MIN(MAX(work / LEAST_WORK, 1), WANTED_POINTS);
  int64_t across = MIN(MAX(outputs / FEWEST_OUTPUTS, 1), parts);
  int64_t down = MIN(MAX(groups, filters / FEWEST_FILTERS), parts / across);
  if (parts > 1 && across * down == 1) down = 2;
  steps[0] = 1;
  steps[1] = step_for(filters, down, groups >= down ? filters / groups : 6);
  steps[2] = step_for(outputs, across, 16);
}

void expand_convolve(Builder *b, const Target *target, Op op, const Region *out) {
  (void)target;
  Operand dst = operand_of(b, *out), image = operand_of(b, region_of(b, source_of(op)));
  Operand weight = operand_of(b, region_of(b, tensor_convolve_weight(op)));
  for (int d = 1; d < image.region.shape.rank; d++)
    for (int i = 0; i < 2; i++) {
      const Region *region = i ? &weight.region : &image.region;
      Value size = index_const(b, region->shape.dims[d]);
      build_require(b, index_is_equal(b, region->extents[d], size),
                    "a convolution expects all {} elements of an axis to be valid, not {}",
                    VALUES(size, region->extents[d]));
    }
  int64_t steps[PTO_MAX_RANK] = {0}, options[PTO_CONV_OPTIONS] = {0};
  choose_conv_steps(out->shape, weight.region.shape, tensor_convolve_groups(op), steps);
  describe_conv(op, options);
  Op grid;
  Point point = open_grid(b, out, steps, 0, &grid), filters = point;
  filters.offsets[0] = point.offsets[1], filters.sizes[0] = point.sizes[1];
  Value sources[] = {share_of(b, &image, point, ~1U), share_of(b, &weight, filters, ~1U)};
  Value given[PTO_CONV_OPTIONS];
  for (int i = 0; i < PTO_CONV_OPTIONS; i++) given[i] = index_const(b, options[i]);
  given[PTO_CONV_FIRST_FILTER] = point.offsets[1], given[PTO_CONV_FIRST_OUTPUT] = point.offsets[2];
  build_tile_routine(b, share_of(b, &dst, point, 0), values_at(sources, 2),
                     values_at(given, PTO_CONV_OPTIONS), "conv");
  build_after(b, grid);
}
