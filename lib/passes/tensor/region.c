// Where tensors lie: views, slices and reshapes become regions of buffers.
#include "passes/tensor/region.h"
#include "exec/exec.h"
#include "ir/names.h"
#include "ops/exec.h"
#include "tile/tile.h"

bool is_resolved(Value value) {
  Op def = value_def(value);
  return !type_is_tensor(value_type(value)) || (is_tensor_view(def) && tensor_view_in_bounds(def));
}

static Region whole_buffer(Builder *b, Value buffer) {
  Region region = {.buffer = buffer, .shape = value_shape(buffer)};
  for (int d = 0; d < region.shape.rank; d++) {
    region.offsets[d] = index_const(b, 0);
    region.extents[d] = buffer_dim(b, buffer, d);
  }
  return region;
}

Region region_of(Builder *b, Value resolved) {
  Region region = {.shape = value_shape(resolved)};
  Op view = value_def(resolved);
  for (int d = 0; d < region.shape.rank; d++) {
    Group offsets = tensor_slice_offsets(view);
    region.buffer = source_of(view);
    region.offsets[d] = offsets.count ? group_at(offsets, d) : index_const(b, 0);
    region.extents[d] = group_at(given_valid(view), d);
  }
  return region;
}

void replace_with_region(Builder *b, Op op, const Region *region) {
  int rank = region->shape.rank;
  Value view =
      build_tensor_view(b, value_type(op_result(op, 0)), region->buffer,
                        values_at(region->offsets, rank), values_at(region->extents, rank), true);
  replace_op(b, op, VALUES(view));
}

Region region_allocate(Builder *b, Shape shape, const Value *extents) {
  Region region = whole_buffer(
      b, build_exec_alloc(b, buffer_type(shape), dynamic_sizes(b->arena, shape, extents)));
  for (int d = 0; d < shape.rank; d++) region.extents[d] = extents[d];
  return region;
}

void require_offset(Builder *b, Value offset, int axis) {
  build_require(b, index_is_at_least(b, offset, 0),
                arena_printf(b->arena, "the offset on axis %d is {}, which is negative", axis),
                VALUES(offset));
}

void require_same_size(Builder *b, Value given, Value place, int axis) {
  const char *message = arena_printf(
      b->arena, "cannot assign a value of size {} on axis %d to a tensor of size {}", axis);
  build_require(b, index_is_equal(b, given, place), message, VALUES(given, place));
}

// Narrows one axis to what lies from `offset` on, and at most `limit` if that is not null.
static void narrow(Builder *b, Region *region, int axis, Value offset, Value limit) {
  require_offset(b, offset, axis);
  Value rest = index_sub(b, region->extents[axis], offset);
  if (limit.ptr) rest = index_min(b, rest, limit);
  region->extents[axis] = index_max(b, rest, index_const(b, 0));
  region->offsets[axis] = index_add(b, region->offsets[axis], offset);
}

Region region_assembled(Builder *b, Op assemble, const Value *extents) {
  Region region = whole_buffer(b, tensor_assemble_buffer(assemble));
  Shape buffer = region.shape;
  region.shape = value_shape(tensor_assemble_source(assemble));
  for (int d = 0; d < buffer.rank; d++) {
    if (tensor_assemble_offsets(assemble).count) {
      narrow(b, &region, d, group_at(tensor_assemble_offsets(assemble), d), extents[d]);
      continue;
    }
    int64_t bound = region.shape.dims[d];
    Value size = bound == DYNAMIC ? extents[d] : index_const(b, bound);
    require_same_size(b, size, region.extents[d], d);
    region.extents[d] = extents[d];
  }
  return region;
}

static bool starts_at_origin(const Region *region) {
  for (int d = 0; d < region->shape.rank; d++)
    if (!value_is(region->offsets[d], 0)) return false;
  return true;
}

static bool covers_buffer(Builder *b, const Region *region) {
  for (int d = 0; d < region->shape.rank; d++)
    if (!proven_le(buffer_dim(b, region->buffer, d), region->extents[d])) return false;
  return true;
}

Value region_window(Builder *b, const Region *region) {
  bool temporary = is_exec_alloc(value_def(region->buffer));
  if (starts_at_origin(region) && (temporary || covers_buffer(b, region))) return region->buffer;
  int rank = region->shape.rank;
  int64_t sizes[PTO_MAX_RANK];
  for (int d = 0; d < rank; d++) sizes[d] = DYNAMIC;
  Builder named = *b;
  named.loc = loc_named(b->loc, value_name(region->buffer));
  return build_exec_view(&named, window_type(value_type(region->buffer), sizes), region->buffer,
                         values_at(region->offsets, rank), values_at(region->extents, rank));
}

bool resolve_part(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Value source = source_of(op);
  if (is_resolved(op_result(op, 0)) || !is_resolved(source)) return false;
  Region region =
      type_is_buffer(value_type(source)) ? whole_buffer(b, source) : region_of(b, source);
  region.shape = value_shape(op_result(op, 0));
  Group offsets = tensor_slice_offsets(op), valid = given_valid(op);
  for (int d = 0; d < region.shape.rank; d++) {
    Value limit = valid.count ? group_at(valid, d) : (Value){0};
    if (tensor_slice_in_bounds(op) && offsets.count) {
      region.offsets[d] = index_add(b, region.offsets[d], group_at(offsets, d));
      region.extents[d] = limit;
      continue;
    }
    if (region.shape.dims[d] != DYNAMIC) {
      Value bound = index_const(b, region.shape.dims[d]);
      limit = limit.ptr ? index_min(b, limit, bound) : bound;
    }
    narrow(b, &region, d, offsets.count ? group_at(offsets, d) : index_const(b, 0), limit);
  }
  replace_with_region(b, op, &region);
  return true;
}

bool resolve_extent(Rewrite *r, Op op) {
  if (!is_resolved(source_of(op))) return false;
  Region region = region_of(r->builder, source_of(op));
  replace_op(r->builder, op, VALUES(region.extents[axis_of(op)]));
  return true;
}

// Whether the buffer has exactly the region's shape, so that both number their elements alike.
static bool is_dense(Builder *b, const Region *region) {
  Shape buffer = value_shape(region->buffer);
  for (int d = 0; d < buffer.rank; d++)
    if (buffer.dims[d] != region->shape.dims[d] ||
        (buffer.dims[d] == DYNAMIC &&
         !proven_le(buffer_dim(b, region->buffer, d), region->extents[d])))
      return false;
  return starts_at_origin(region);
}

// Infers the sizes and extents of one run of a reshape's axes. What is valid must be a prefix of
// the run's elements, and whole rows of the result; `checked` is off when the extents are given.
static void reshape_run(Builder *b, const Region *from, AxisRun run, bool checked, Value *sizes,
                        Region *to) {
  Value one = index_const(b, 1), all = one, valid = one, known = one;
  for (int d = run.from_first; d < run.from_end; d++) {
    Value size = buffer_dim(b, from->buffer, d);
    if (checked && !value_is(all, 1) && from->shape.dims[d] != 1)
      build_require(b, index_is_equal(b, from->extents[d], size),
                    arena_printf(b->arena,
                                 "cannot merge axis %d, of which only {} of {} elements "
                                 "are valid; give the valid shape",
                                 d),
                    VALUES(from->extents[d], size));
    all = index_mul(b, all, size);
    valid = index_mul(b, valid, from->extents[d]);
  }
  for (int d = run.to_first; d < run.to_end; d++)
    if (sizes[d].ptr) known = index_mul(b, known, sizes[d]);
  Value rest = one, total = known;
  for (int d = run.to_end; d-- > run.to_first;) {
    if (!sizes[d].ptr) {
      sizes[d] = index_div(b, all, index_max(b, known, one));
      total = index_mul(b, known, sizes[d]);
    }
    to->extents[d] = sizes[d];
    if (d > run.to_first) rest = index_mul(b, rest, sizes[d]);
  }
  build_require(
      b, index_is_equal(b, all, total),
      arena_printf(b->arena, "cannot reshape {} elements to fit %s", shape_text(to->shape).s),
      VALUES(all));
  if (run.to_first == run.to_end || proven_equal(valid, all)) return;
  rest = index_max(b, rest, one);
  Value rows = index_div(b, valid, rest); // a static size bounds it, which proofs cannot see
  bool bounded = to->shape.dims[run.to_first] != DYNAMIC;
  to->extents[run.to_first] = bounded ? index_min(b, rows, sizes[run.to_first]) : rows;
  if (checked)
    build_require(b, index_is_equal(b, index_rem(b, valid, rest), index_const(b, 0)),
                  "cannot split {} valid elements into rows of {}; give the valid shape",
                  VALUES(valid, rest));
}

// Joins the sizes of two neighbouring axes. False if the result may be more than an axis can hold:
// a last axis of unknown size may then have all of a large tensor's elements.
static bool join_sizes(int64_t *size, int64_t inner, bool last) {
  if (*size == 1) return *size = inner, true;
  if (*size == DYNAMIC || inner == DYNAMIC) return *size = DYNAMIC, !last;
  return !__builtin_mul_overflow(*size, inner, size) && *size <= INT32_MAX;
}

// A part that only gains and loses axes of size 1 stays where it is: the buffer takes a shape in
// which each lost axis is joined with the next. Gives that shape, and where each axis goes.
static bool plan_unit_axes(const Region *from, Shape to, Shape *buffer, int *places) {
  Shape whole = value_shape(from->buffer);
  *buffer = to;
  int64_t joined = 1;
  int first = 0, at = 0;
  for (int d = 0; d < whole.rank; d++) {
    int64_t size = from->shape.dims[d];
    while (size != 1 && at < to.rank && to.dims[at] == 1) at++;
    if (!join_sizes(&joined, whole.dims[d], d == whole.rank - 1)) return false;
    places[d] = NO_AXIS;
    if (at < to.rank && to.dims[at] == size) {
      while (first <= d) places[first++] = at;
      buffer->dims[at++] = joined, joined = 1;
    } else if (size != 1) {
      return false;
    }
  }
  while (at < to.rank && to.dims[at] == 1) at++;
  return at == to.rank && joined == 1;
}

static bool reshape_part(Builder *b, const Region *from, Region *to, Shape *buffer, Value *sizes) {
  int places[PTO_MAX_RANK];
  if (!plan_unit_axes(from, to->shape, buffer, places)) return false;
  for (int d = 0; d < to->shape.rank; d++)
    to->offsets[d] = index_const(b, 0), to->extents[d] = sizes[d] = index_const(b, 1);
  for (int d = 0; d < from->shape.rank && places[d] != NO_AXIS; d++) {
    int at = places[d];
    Value size = buffer_dim(b, from->buffer, d);
    sizes[at] = index_mul(b, sizes[at], size);
    to->offsets[at] = index_add(b, index_mul(b, to->offsets[at], size), from->offsets[d]);
    if (from->shape.dims[d] != 1) to->extents[at] = from->extents[d];
  }
  return true;
}

static void reshape_whole(Builder *b, const Region *from, bool checked, Region *to, Value *sizes) {
  for (int d = 0; d < to->shape.rank; d++) {
    to->offsets[d] = index_const(b, 0);
    if (to->shape.dims[d] != DYNAMIC) to->extents[d] = sizes[d] = index_const(b, to->shape.dims[d]);
  }
  AxisRuns runs = reshape_runs(from->shape, to->shape);
  FOR_EACH(run, runs) reshape_run(b, from, *run, checked, sizes, to);
}

bool resolve_reshape(Rewrite *r, Op op) {
  Builder *b = r->builder;
  Value source = source_of(op);
  if (!is_resolved(source)) return false;
  Region from = region_of(b, source), to = {.shape = value_shape(op_result(op, 0))};
  bool given = given_valid(op).count;
  Shape buffer = to.shape;
  Value sizes[PTO_MAX_RANK] = {0};
  if (is_dense(b, &from)) {
    reshape_whole(b, &from, !given, &to, sizes);
  } else if (given || !reshape_part(b, &from, &to, &buffer, sizes)) {
    set_operand(b, op, TENSOR_RESHAPE_SOURCE,
                build_tensor_unary(b, TENSOR_COPY, value_type(source), .source = source));
    return true;
  }
  for (int d = 0; d < from.shape.rank; d++) // an empty axis of size 1 leaves nothing valid
    if (from.shape.dims[d] == 1) to.extents[0] = index_mul(b, to.extents[0], from.extents[d]);
  for (int d = 0; given && d < to.shape.rank; d++)
    to.extents[d] =
        index_max(b, index_min(b, group_at(given_valid(op), d), sizes[d]), index_const(b, 0));
  to.buffer = build_exec_reshape(b, buffer_type(buffer), from.buffer,
                                 dynamic_sizes(b->arena, buffer, sizes));
  replace_with_region(b, op, &to);
  return true;
}
