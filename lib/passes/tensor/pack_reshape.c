// A `packed` reshape that is given as many valid elements as it has holds those, in their order.
// With any other number, the elements keep their places, and the valid extents only narrow.
#include "exec/exec.h"
#include "index/index.h"
#include "passes/tensor/axes.h"

typedef struct {
  Builder *b;
  Value source;
  const AxisFacts *facts;
  Shape from, to; // an axis becomes dynamic once its valid elements have to move
  Value from_sizes[PTO_MAX_RANK], to_sizes[PTO_MAX_RANK], valid[PTO_MAX_RANK];
  bool moves;
} Packing;

static int first_wide(Shape shape, int first, int end) {
  while (first < end - 1 && shape.dims[first] == 1) first++;
  return first;
}

static Value product(Builder *b, const Value *factors, int first, int end) {
  Value all = index_const(b, 1);
  for (int d = first; d < end; d++) all = index_mul(b, all, factors[d]);
  return all;
}

// Settles the sizes of a run's dynamic axis, and keeps its valid extents within the sizes.
static void size_run(Packing *p, AxisRun run) {
  Builder *b = p->b;
  Value count = product(b, p->from_sizes, run.from_first, run.from_end);
  for (int d = run.to_first; d < run.to_end; d++)
    if (p->to.dims[d] > 0) count = index_div(b, count, p->to_sizes[d]);
  for (int d = run.to_first; d < run.to_end; d++) {
    if (p->to.dims[d] == DYNAMIC) p->to_sizes[d] = count;
    p->valid[d] = index_max(b, index_min(b, p->valid[d], p->to_sizes[d]), index_const(b, 0));
  }
}

static void pack_run(Packing *p, AxisRun run, const Value *extents) {
  Builder *b = p->b;
  int source = first_wide(p->from, run.from_first, run.from_end);
  int outer = first_wide(p->to, run.to_first, run.to_end);
  bool has_gaps = false; // between the valid elements, on either side
  for (int d = source + 1; d < run.from_end; d++)
    has_gaps |= p->facts[d].partial && p->from.dims[d] != 1;
  for (int d = outer + 1; d < run.to_end; d++)
    has_gaps |= p->to.dims[d] != 1 && !proven_le(p->to_sizes[d], p->valid[d]);

  Value one = index_const(b, 1), count = product(b, extents, run.from_first, run.from_end);
  Value wanted = product(b, p->valid, run.to_first, run.to_end);
  Value pitch = index_max(b, product(b, p->to_sizes, outer + 1, run.to_end), one);
  Value rows = index_min(b, p->valid[outer], index_div(b, count, pitch));
  Value adjacent =
      index_mul(b, extents[source], product(b, p->from_sizes, source + 1, run.from_end));
  Value whole_rows =
      index_ceil_div(b, index_min(b, count, index_mul(b, p->valid[outer], pitch)), pitch);
  Value packs = index_is_equal(b, count, wanted);
  Value stays = index_both(b, index_is_le(b, whole_rows, rows),
                           has_gaps ? index_is_le(b, adjacent, count) : index_is_le(b, one, one));
  build_require(b, index_either(b, packs, stays),
                "cannot reshape {} valid elements to a valid_shape of {}", VALUES(count, wanted));
  p->valid[outer] = has_gaps ? index_select(b, packs, p->valid[outer], rows) : rows;
  p->moves |= has_gaps;
  for (int d = source; has_gaps && d < run.from_end; d++)
    p->from.dims[d] = DYNAMIC,
    p->from_sizes[d] = index_select(b, packs, extents[d], p->from_sizes[d]);
  for (int d = outer; has_gaps && d < run.to_end; d++)
    p->to.dims[d] = DYNAMIC, p->to_sizes[d] = index_select(b, packs, p->valid[d], p->to_sizes[d]);
}

static Value move_elements(const Packing *p, Type result) {
  Builder *b = p->b;
  ValueVec origin = {0};
  for (int d = 0; d < p->from.rank; d++) VEC_PUSH(b->arena, &origin, index_const(b, 0));
  Value dense = build_tensor_declare(b, buffer_type(p->from),
                                     dynamic_sizes(b->arena, p->from, p->from_sizes));
  build_tensor_assemble(b, p->source, dense, .offsets = VALUES_OF(origin));
  dense =
      build_tensor_alias(b, buffer_type(p->to), dense, dynamic_sizes(b->arena, p->to, p->to_sizes));
  return build_tensor_view(b, result, dense, .valid = values_at(p->valid, p->to.rank));
}

void pack_reshape(Builder *b, Op reshape, const AxisFacts *source) {
  build_before(b, reshape);
  Packing p = {b, source_of(reshape), source, value_shape(source_of(reshape)),
               .to = value_shape(op_result(reshape, 0))};
  Value extents[PTO_MAX_RANK], units = index_const(b, 1);
  for (int d = 0; d < p.from.rank; d++) {
    bool dynamic = p.from.dims[d] == DYNAMIC;
    extents[d] = dynamic || source[d].partial ? build_extent(b, p.source, d) : (Value){0};
    p.from_sizes[d] = dynamic ? extents[d] : index_const(b, p.from.dims[d]);
    if (p.from.dims[d] == 1 && extents[d].ptr) units = index_mul(b, units, extents[d]);
    if (p.from.dims[d] == 1 || !extents[d].ptr) extents[d] = p.from_sizes[d];
  }
  for (int d = 0; d < p.to.rank; d++) {
    p.valid[d] = group_at(given_valid(reshape), d);
    p.to_sizes[d] = index_const(b, p.to.dims[d] == DYNAMIC ? 1 : p.to.dims[d]);
  }
  AxisRuns runs = reshape_runs(p.from, p.to);
  FOR_EACH(run, runs) {
    if (run->from_first == run->from_end || run->to_first == run->to_end) continue;
    size_run(&p, *run);
    pack_run(&p, *run, extents);
  }
  p.valid[0] = index_mul(b, p.valid[0], units);
  if (p.moves)
    return replace_op(b, reshape, VALUES(move_elements(&p, value_type(op_result(reshape, 0)))));
  op_set_attr(reshape, "packed", (Attr){0});
  for (int d = 0; d < p.to.rank; d++) set_operand(b, reshape, TENSOR_RESHAPE_VALID + d, p.valid[d]);
}
